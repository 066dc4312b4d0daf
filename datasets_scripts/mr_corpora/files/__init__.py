"""The one reader of users' tables. A file is read into a table, and then its columns are chosen."""

from __future__ import annotations

from mr_corpora.files.arrow import parquet_table
from mr_corpora.files.cells import table_rows
from mr_corpora.files.delimited import text_table
from mr_corpora.files.json_tables import json_table
from mr_corpora.files.penman import holds_graphs, penman_table
from mr_corpora.files.reading import Reading
from mr_corpora.files.table import Table
from mr_corpora.files.text import GZIP_START, decode, describe, read_unpacked, unpacked_name
from mr_corpora.rows import Row
from mr_forms import MrkitError

__all__ = ["Reading", "Table", "read_content", "read_file", "read_table", "table_rows", "text_of"]

_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def read_file(path: str, reading: Reading) -> list[Row]:
    """The rows of a file, which may be compressed with gzip, or of standard input for `-`."""
    return read_content(read_unpacked(path), describe(path), reading)


def read_content(content: bytes, name: str, reading: Reading) -> list[Row]:
    """The rows in a file's bytes. They are not unpacked here, so a caller's limit on their size holds."""
    return table_rows(read_table(content, name, reading), reading)


def read_table(content: bytes, name: str, reading: Reading) -> Table:
    text, suffix = text_of(content, name, reading), unpacked_name(name).suffix.lower()
    if text is None:
        return parquet_table(content, name)
    if suffix != ".csv" and (table := json_table(text, name, suffix, reading)):
        return table
    if suffix not in (".csv", ".tsv") and holds_graphs(text, reading):
        return penman_table(text, name)
    return text_table(text, name, suffix == ".csv", reading)


def text_of(content: bytes, name: str, reading: Reading) -> str | None:
    """None for Parquet."""
    suffix = unpacked_name(name).suffix.lower()
    if content.startswith(GZIP_START):
        raise MrkitError(f"{name} is compressed. Unpack it, and give that file.")
    if suffix in _WORKBOOKS:
        raise MrkitError(f"{name} is a workbook. Save the sheet as CSV, and give that file.")
    return None if suffix == ".parquet" else decode(content, name, reading.encoding, may_name_encoding=True)
