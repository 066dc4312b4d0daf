"""GeoQuery's database, from its published tables."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from pathlib import Path

from mr_corpora.databases.building import NUMBER, Table, cached_database
from mr_corpora.fetch import Files

_TABLES = ("border_info", "city", "highlow", "lake", "mountain", "river", "state")


def database(files: Files) -> Path:
    return cached_database(files, {table: f"{table}.txt" for table in _TABLES}, _tables)


def _tables(texts: dict[str, str]) -> Iterator[Table]:
    for table, text in texts.items():
        names, *rows = filter(None, csv.reader(text.split("\n"), quotechar="'"))
        # Some numbers are quoted in the files. NUMERIC makes them compare as numbers, and leaves names alone.
        yield Table(table, dict.fromkeys(names, NUMBER), rows)
