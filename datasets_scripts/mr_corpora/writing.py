"""Rows as a file that the reader of users' files opens again. The file's name chooses the format."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import Any

from mr_corpora.atomic import write_text
from mr_corpora.files import names
from mr_corpora.files.formulas import guarded
from mr_corpora.files.names import fold
from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.errors import shorten

_TABLES = {".csv": ",", ".tsv": "\t"}
SUFFIXES = (".jsonl", ".json", *_TABLES, ".txt")


def refuse_unknown_format(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise MrkitError(f"Cannot tell in which format to write {path}. End its name in one of: {', '.join(SUFFIXES)}.")


def with_target(rows: Sequence[Row], targets: Sequence[str]) -> list[dict[str, str]]:
    """Records with these targets, and the rows' other columns."""
    has_utterances = any(row.utterance for row in rows)
    return [
        ({"utterance": row.utterance} if has_utterances else {}) | {"target": target} | others
        for row, target, others in zip(rows, targets, other_columns(rows, ("utterance", "target")), strict=True)
    ]


def in_own_columns(rows: Sequence[Row], targets: Sequence[str]) -> list[dict[str, Any]]:
    """Records with these targets, under the names and in the order of the rows' file, if it has a header."""
    column, _ = read_columns(rows)
    if column is None or all(name.isdecimal() for name in rows[0].columns):
        return with_target(rows, targets)
    return [{**row.columns, **row.typed, column: target} for row, target in zip(rows, targets, strict=True)]


def read_columns(rows: Sequence[Row]) -> tuple[str | None, str | None]:
    """Those from which the forms and the utterances were read."""
    columns = list(dict.fromkeys(name for row in rows for name in row.columns))
    forms = _column_of([row.target for row in rows], rows, columns, names.FORMS)
    rest = [name for name in columns if name != forms]
    return forms, _column_of([row.utterance for row in rows], rows, rest, names.UTTERANCES)


def other_columns(rows: Sequence[Row], taken: Iterable[str]) -> list[dict[str, str]]:
    """Each row's cells but those that held its utterance and its form, under names that are not `taken`."""
    new_names = other_names(rows, taken)
    return [{new_name: row.columns.get(name, "") for name, new_name in new_names.items()} for row in rows]


def other_names(rows: Sequence[Row], taken: Iterable[str]) -> dict[str, str]:
    """For each of those columns, its new name."""
    columns, read = dict.fromkeys(name for row in rows for name in row.columns), read_columns(rows)
    return _free_names([name for name in columns if name not in read], taken)


def _column_of(cells: list[str], rows: Sequence[Row], columns: list[str], usual: Container[str]) -> str | None:
    """The one that these cells were read from. Another with the same cells is the user's to keep."""
    alike = [name for name in columns if any(cells) and [row.columns.get(name, "") for row in rows] == cells]
    return max(alike, key=lambda name: fold(name) in usual, default=None)


def _free_names(columns: Sequence[str], ours: Iterable[str]) -> dict[str, str]:
    """A name for each that differs from the others and from ours, to a reader that ignores case."""
    taken, found = set(map(fold, ours)), {}
    for name in columns:
        found[name] = name
        while fold(found[name]) in taken:
            found[name] = f"original_{found[name]}"
        taken.add(fold(found[name]))
    return found


def write_records(records: Sequence[dict[str, str]], path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix in _TABLES:
        text = _table(records, path)
    elif suffix == ".json":
        text = json.dumps(records, ensure_ascii=False, indent=1) + "\n"
    elif suffix == ".jsonl":
        text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    else:
        text = _lines(records, path)
    write_text(path, text, errors="backslashreplace")


def _table(records: Sequence[dict[str, str]], path: Path) -> str:
    lines = [list(records[0]), *(list(record.values()) for record in records)]
    sink = io.StringIO()
    writer = csv.writer(sink, delimiter=_TABLES[path.suffix.lower()], lineterminator="\n")
    writer.writerows(map(guarded, line) for line in lines)
    return sink.getvalue()


def _lines(records: Sequence[dict[str, str]], path: Path) -> str:
    forms = [record["target"] for record in records]
    if broken := next((form for form in forms if re.search(r"[\t\n\r]", form)), None):
        raise MrkitError(
            f"{path} takes one form a line, but '{shorten(broken)}' has a break or tab. Write a .jsonl file."
        )
    return "".join(form + "\n" for form in forms)
