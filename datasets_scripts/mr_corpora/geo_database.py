"""GeoQuery's database, built from its published tables."""

from __future__ import annotations

import csv
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from mr_corpora.fetch import Files, cache_folder
from mr_corpora.files.text import read_text
from mr_corpora.rows import digest
from mr_corpora.source import CorpusSource, Source

_TABLES = ("border_info", "city", "highlow", "lake", "mountain", "river", "state")


def database_of(source: Source | None) -> Path | None:
    """The database that comes with a source, if one does."""
    if isinstance(source, CorpusSource) and source.corpus_name == "geoquery" and source.formalism.is_executable:
        return geo_database(source.folder)
    return None


def geo_database(folder: str | None = None) -> Path:
    texts = {table: read_text(Files("geoquery", folder).pinned(f"{table}.txt")) for table in _TABLES}
    path = cache_folder() / f"geoquery-{digest(texts)}.sqlite"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    with closing(sqlite3.connect(partial)) as connection, connection:
        for table, text in texts.items():
            names, *rows = filter(None, csv.reader(text.split("\n"), quotechar="'"))
            # Some numbers are quoted in the files. NUMERIC makes them compare as numbers, and leaves names alone.
            columns = ", ".join('"{}" NUMERIC'.format(name.replace('"', '""')) for name in names)
            connection.execute(f"CREATE TABLE {table} ({columns})")
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})", rows)
    return partial.replace(path)
