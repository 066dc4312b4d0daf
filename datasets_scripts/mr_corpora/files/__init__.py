"""The one reader of users' files."""

from __future__ import annotations

from pathlib import Path

from mr_corpora.files.columns import Reading
from mr_corpora.files.delimited import Delimited
from mr_corpora.files.penman import is_penman, read_penman
from mr_corpora.files.records import read_json, read_parquet, starts_with_row
from mr_corpora.files.text import decode, describe, read_bytes
from mr_corpora.rows import Row
from mr_forms import MrkitError

__all__ = ["Reading", "read_content", "read_file"]

_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def read_file(path: str, reading: Reading) -> list[Row]:
    """The rows of a file, or of standard input for `-`."""
    return read_content(read_bytes(path), describe(path), reading)


def read_content(content: bytes, name: str, reading: Reading) -> list[Row]:
    suffix = Path(name).suffix.lower()
    if suffix in _WORKBOOKS:
        raise MrkitError(f"{name} is a workbook. Save the sheet as CSV, and give that file.")
    if suffix == ".parquet":
        rows = read_parquet(content, name, reading)
    else:
        rows = _read_text(decode(content, name, reading.encoding), name, suffix, reading)
    if not rows or not content:
        raise MrkitError(f"{name} holds no forms.")
    if reading.with_utterances and not any(row.utterance for row in rows):
        raise MrkitError(f"{name} has no utterances. Put one before each form with a tab, or in a 'question' column.")
    return rows


def _read_text(text: str, name: str, suffix: str, reading: Reading) -> list[Row]:
    notation = reading.formalism.notation.name if reading.formalism else None
    start = text.lstrip()[:1]
    if suffix != ".csv" and start in ("{", "[") and starts_with_row(text, reading):
        return read_json(text, name, reading)
    # Lines of JSON forms are plain lines, so that a malformed one can be skipped like any other.
    if suffix in (".json", ".jsonl", ".ndjson") and (notation != "json" or (suffix == ".json" and start == "[")):
        return read_json(text, name, reading)
    is_graphs = notation == "amr" and start in ("(", "#") and not reading.predictions
    if suffix not in (".csv", ".tsv") and notation in ("amr", "text", None) and (is_graphs or is_penman(text)):
        return read_penman(text, name)
    return Delimited(text, name, suffix, reading).rows()
