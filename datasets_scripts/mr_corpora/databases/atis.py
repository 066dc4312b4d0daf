"""ATIS's database, from its published tables."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mr_corpora.databases.building import NUMBER, TEXT, Table, cached_database
from mr_corpora.fetch import Files

_COLUMNS = "column_table"
_FILES = {
    _COLUMNS: "COL_TBL",
    "aircraft": "AIRCRAFT",
    "airline": "AIRLINE",
    "airport": "AIRPORT",
    "airport_service": "AIRPTSVC",
    "city": "CITY",
    "class_of_service": "CLS_SVC",
    "code_description": "CODEDESC",
    "compartment_class": "COMP_CLS",
    "date_day": "DATE_DAY",
    "days": "DAYS",
    "dual_carrier": "DUAL_CAR",
    "equipment_sequence": "EQP_SEQ",
    "fare": "FARE",
    "fare_basis": "FARE_BAS",
    "flight": "FLIGHT",
    "flight_fare": "FLT_FARE",
    "flight_leg": "FLT_LEG",
    "flight_stop": "FLT_STOP",
    "food_service": "FOOD_SVC",
    "ground_service": "GRND_SVC",
    "interval": "INTERVAL",
    "month": "MONTH",
    "restriction": "RESTRICT",
    "state": "STATE",
    "time_zone": "TIMEZONE",
}
# Every table is indexed by its first column too.
_INDEXES = {
    "airport_service": [["airport_code"]],
    "city": [["city_name"]],
    "date_day": [["year", "month_number", "day_number"], ["day_name", "year", "day_number"]],
    "fare": [["fare_basis_code"]],
    "flight": [["from_airport", "to_airport"], ["to_airport"], ["airline_code", "flight_number"]],
    "flight_fare": [["fare_id"]],
    "flight_stop": [["stop_airport"]],
}


def database(files: Files) -> Path:
    return cached_database(files, {table: f"db/{name}.TAB" for table, name in _FILES.items()}, _tables)


def _rows(text: str) -> list[list[Any]]:
    """Text is quoted and numbers are not. An empty string is a missing value."""
    lines = filter(None, (line.strip().expandtabs() for line in text.split("\n")))
    rows = csv.reader(lines, skipinitialspace=True, quoting=csv.QUOTE_NONNUMERIC)
    return [[None if cell == "" else cell for cell in row] for row in rows]


def _tables(texts: dict[str, str]) -> Iterator[Table]:
    described = [(table.lower(), column.lower()) for table, column, *_ in _rows(texts[_COLUMNS])]
    for table, text in texts.items():
        rows = _rows(text)
        names = [column for owner, column in described if owner == table]
        is_numeric = [any(isinstance(cell, float) for cell in column) for column in zip(*rows, strict=True)]
        columns = {name: NUMBER if numeric else TEXT for name, numeric in zip(names, is_numeric, strict=True)}
        yield Table(table, columns, rows, [names[:1], *_INDEXES.get(table, [])])
