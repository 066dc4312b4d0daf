"""Rows as a file that the reader of users' files opens again. The file's name chooses the format."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path

from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.errors import shorten

_TABLES = {".csv": ",", ".tsv": "\t"}
SUFFIXES = (".jsonl", ".json", *_TABLES, ".txt")
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![\d.]+$|$))")


def refuse_unknown_format(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise MrkitError(f"Cannot tell in which format to write {path}. End its name in one of: {', '.join(SUFFIXES)}.")


def with_target(rows: Sequence[Row], targets: Sequence[str]) -> list[dict[str, str]]:
    """Records with these targets. They keep the rows' other columns, but those that held the utterance or the form."""
    names = dict.fromkeys(name for row in rows for name in row.columns if name not in ("utterance", "target"))
    kept = [name for name in names if any(row.columns.get(name) not in (row.utterance, row.target) for row in rows)]
    has_utterances = any(row.utterance for row in rows)
    return [
        ({"utterance": row.utterance} if has_utterances else {})
        | {"target": target}
        | {name: row.columns.get(name, "") for name in kept}
        for row, target in zip(rows, targets, strict=True)
    ]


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
    path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def _table(records: Sequence[dict[str, str]], path: Path) -> str:
    lines = [list(records[0]), *(list(record.values()) for record in records)]
    sink = io.StringIO()
    # A spreadsheet would run a cell that starts like a formula. It shows one after an apostrophe as text.
    guarded = ([f"'{cell}" if _FORMULA.match(cell) else cell for cell in line] for line in lines)
    csv.writer(sink, delimiter=_TABLES[path.suffix.lower()], lineterminator="\n").writerows(guarded)
    return sink.getvalue()


def _lines(records: Sequence[dict[str, str]], path: Path) -> str:
    forms = [record["target"] for record in records]
    if broken := next((form for form in forms if re.search(r"[\t\n\r]", form)), None):
        raise MrkitError(
            f"{path} takes one form a line, but '{shorten(broken)}' has a break or tab. Write a .jsonl file."
        )
    return "".join(form + "\n" for form in forms)
