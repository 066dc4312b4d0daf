"""Tables as a SQLite file in the cache."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from mr_corpora.atomic import replacing
from mr_corpora.fetch import Files, cache_folder
from mr_corpora.files.text import read_text
from mr_corpora.rows import digest
from mr_forms import MrkitError

# The corpora's SQL was written for MySQL, which compares text without case.
TEXT, NUMBER = "TEXT COLLATE NOCASE", "NUMERIC"


class Table(NamedTuple):
    name: str
    # The type of each column, by name.
    columns: Mapping[str, str]
    rows: Sequence[Sequence[object]]
    # The columns of each index.
    indexes: Sequence[Sequence[str]] = ()


def cached_database(
    files: Files, names: Mapping[str, str], tables: Callable[[dict[str, str]], Iterable[Table]]
) -> Path:
    """`names` has a key for each file, and `tables` gets the files' texts under those keys."""
    texts = {key: read_text(files.pinned(name)) for key, name in names.items()}
    path = cache_folder() / f"{files.corpus}-{digest(texts)}.sqlite"
    if path.exists():
        return path
    try:
        with replacing(path) as draft:
            _write(draft, tables(texts))
    except (OSError, sqlite3.Error, ValueError) as error:
        reason = str(error).removesuffix(".")
        raise MrkitError(f"Cannot build the database of {files.corpus} in {path.parent}: {reason}.") from None
    return path


def _write(path: Path, tables: Iterable[Table]) -> None:
    with closing(sqlite3.connect(path)) as connection, connection:
        for name, columns, rows, indexes in tables:
            declared = ", ".join(f"{_quoted(column)} {kind}" for column, kind in columns.items())
            connection.execute(f"CREATE TABLE {name} ({declared})")
            connection.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", rows)
            for number, index in enumerate(indexes):
                connection.execute(f"CREATE INDEX {name}_index_{number} ON {name} ({', '.join(map(_quoted, index))})")
            if indexes:
                connection.execute(f"ANALYZE {name}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
