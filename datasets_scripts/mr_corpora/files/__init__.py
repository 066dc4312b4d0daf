"""The one reader of users' files."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from mr_corpora.files.cells import bare_forms
from mr_corpora.files.delimited import Delimited
from mr_corpora.files.json_forms import WHOLE
from mr_corpora.files.penman import is_penman, read_penman
from mr_corpora.files.reading import Reading
from mr_corpora.files.records import is_json, read_json, read_parquet
from mr_corpora.files.suitability import suitable_rows
from mr_corpora.files.text import GZIP_START, decode, describe, read_unpacked, unpacked_name
from mr_corpora.rows import Row
from mr_forms import MrkitError

__all__ = ["Reading", "read_content", "read_file"]

_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def read_file(path: str, reading: Reading) -> list[Row]:
    """The rows of a file, which may be compressed with gzip, or of standard input for `-`."""
    return read_content(read_unpacked(path), describe(path), reading)


def read_content(content: bytes, name: str, reading: Reading) -> list[Row]:
    """The rows in a file's bytes. They are not unpacked here, so a caller's limit on their size holds."""
    suffix = unpacked_name(name).suffix.lower()
    if content.startswith(GZIP_START):
        raise MrkitError(f"{name} is compressed. Unpack it, and give that file.")
    if suffix in _WORKBOOKS:
        raise MrkitError(f"{name} is a workbook. Save the sheet as CSV, and give that file.")
    rows = suitable_rows(partial(_read_rows, content, name, suffix), name, reading)
    if reading.with_utterances and not any(row.utterance for row in rows):
        raise MrkitError(f"{name} has no utterances. Put one before each form with a tab, or in a 'question' column.")
    return rows


def _read_rows(content: bytes, name: str, suffix: str, reading: Reading) -> list[Row]:
    if suffix == ".parquet":
        rows = read_parquet(content, name, reading)
    else:
        rows = _read_text(decode(content, name, reading.encoding, may_name_encoding=True), name, suffix, reading)
    if not rows or not content:
        raise MrkitError(f"{name} holds no forms.")
    return bare_forms(rows, reading)


def _read_text(text: str, name: str, suffix: str, reading: Reading) -> list[Row]:
    if is_json(text, name, suffix, reading):
        return read_json(text, name, suffix, reading)
    if reading.column == WHOLE:
        reading = replace(reading, column=None)
    if suffix not in (".csv", ".tsv") and _holds_graphs(text, reading):
        return read_penman(text, name)
    return Delimited(text, name, suffix, reading).rows()


def _holds_graphs(text: str, reading: Reading) -> bool:
    if reading.formalism and reading.formalism.notation.is_graph:
        return is_penman(text) or (text.lstrip().startswith(("(", "#")) and not reading.each_line_is_a_row)
    return not reading.can_tell_forms and is_penman(text)
