"""The rows inside one JSON object: keyed by their numbers, in columns as pandas writes them, or in a wrapper."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Mapping
from typing import Any

from mr_corpora.files.columns import SAMPLE
from mr_corpora.files.json_forms import WHOLE, are_rows, has_utterance_and_form, is_call
from mr_corpora.files.json_values import field
from mr_corpora.files.reading import Reading
from mr_forms import MrkitError

logger = logging.getLogger("mrkit")

_ROW_NUMBER = re.compile(r"[0-9]{1,18}")


def rows_inside(whole: dict[str, Any], is_line: bool, reading: Reading, path: str) -> list[Any] | None:
    """None if the object is itself one row or form, as the one line of a JSON Lines file (`is_line`) mostly is."""
    if _is_numbered(whole):
        return _keyed_rows(whole, reading, path)
    if isinstance(whole.get("data"), list) and (indexed := _pandas_data(whole, path)) is not None:
        return _in_order(indexed, reading, path)
    if _is_pandas_columns(whole, is_line, reading):
        return _in_order(_transposed(whole).items(), reading, path)
    if reading.column and "." in reading.column and field(whole, reading.column) is not None:
        return None
    lists = {key: value for key, value in whole.items() if isinstance(value, list)}
    if any(reading.knows(key) for key in whole if key not in lists):
        return None
    if len(lists) == 1 and _wraps_rows(whole, next(iter(lists)), reading, path):
        return next(iter(lists.values()))
    if any(map(reading.knows, lists)) and not (is_line and (reading.forms_are_json or len(lists) < len(whole))):
        if len({len(column) for column in lists.values()}) > 1:
            raise MrkitError(f"{path}: the columns differ in length.")
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return None if is_line else _rows_by_id(whole, reading, path)


def _is_numbered(value: object) -> bool:
    return isinstance(value, dict) and bool(value) and all(map(_ROW_NUMBER.fullmatch, value))


def _keyed_rows(whole: dict[str, Any], reading: Reading, path: str) -> list[Any]:
    if not all(map(_is_numbered, whole.values())):
        return _in_order(whole.items(), reading, path)
    # A table whose columns have numbers too. Only its shape can tell them from its rows.
    for table in (whole, _transposed(whole)):
        if all(len(row) == 1 for row in table.values()):
            return _in_order([(key, next(iter(row.values()))) for key, row in table.items()], reading, path)
    raise MrkitError(f"{path}: rows and columns are both numbered, so neither can be told. Give the columns names.")


def _pandas_data(whole: dict[str, Any], path: str) -> list[tuple[object, Any]] | None:
    """Each row after its index, in pandas' orients `table` and `split`."""
    rows = whole["data"]
    if field(whole, "schema.primaryKey") == ["index"] and all(isinstance(row, dict) for row in rows):
        return [(row.get("index"), row) for row in rows]
    index, header = whole.get("index", range(len(rows))), whole.get("columns")
    if not whole.keys() <= {"columns", "name", "index", "data"} or not isinstance(index, list | range):
        return None
    if isinstance(header, list):
        if not all(isinstance(row, list) and len(row) == len(header) for row in rows):
            raise MrkitError(f"{path}: the rows under 'data' do not fit the {len(header)} 'columns'.")
        rows = [dict(zip(map(str, header), row, strict=True)) for row in rows]
    elif "index" not in whole:
        return None
    if len(index) != len(rows):
        raise MrkitError(f"{path}: 'index' and 'data' differ in length.")
    return list(zip(index, rows, strict=True))


def _is_pandas_columns(whole: dict[str, Any], is_line: bool, reading: Reading) -> bool:
    """Whether each member maps the same index to its cells."""
    columns = list(whole.values())
    if columns and all(map(_is_numbered, columns)):
        return any(map(reading.knows, whole)) or not reading.forms_are_json or bool(reading.column)
    if is_line or reading.forms_are_json or len(columns) < 2 or not any(map(reading.knows, whole)):
        return False
    return all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns)


def _transposed(columns: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    index = dict.fromkeys(key for column in columns.values() for key in column)
    return {key: {name: column.get(key) for name, column in columns.items()} for key in index}


def _wraps_rows(whole: dict[str, Any], key: str, reading: Reading, path: str) -> bool:
    """Whether the list under the key is the rows, and not a column or a part of a form."""
    if reading.column == WHOLE or (reading.column and field(whole, reading.column) is not None):
        return False
    if reading.forms_are_json and not reading.column:
        # A form may list objects too, so it takes an utterance in each to make them rows.
        return bool(whole[key]) and not is_call(whole) and all(map(has_utterance_and_form, whole[key][:SAMPLE]))
    return not reading.knows(key) or are_rows(whole[key], reading, path)


def _rows_by_id(whole: dict[str, Any], reading: Reading, path: str) -> list[Any] | None:
    """Rows, or forms, under keys that are no row numbers."""
    members = list(whole.values())
    if not members or reading.forms_are_json or any(map(reading.knows, whole)):
        return None
    are_forms = len(members) > 1 and all(isinstance(member, str) and reading.is_form(member) for member in members[:2])
    if not (are_forms or all(isinstance(member, dict) for member in members)):
        return None
    if reading.predictions:
        raise MrkitError(
            f"{path}: the keys are not row numbers, so the predictions cannot be matched with their references. "
            "Key them 0, 1, 2 and so on, or list them in the references' order."
        )
    return members


def _in_order(keyed: Iterable[tuple[object, Any]], reading: Reading, path: str) -> list[Any]:
    """Rows in the order of their numbers, or as they stand if their keys are no numbers."""
    pairs = list(keyed)
    if not all(_ROW_NUMBER.fullmatch(str(key)) for key, _ in pairs):
        return [row for _, row in pairs]
    rows: dict[int, Any] = {}
    for key, row in pairs:
        if int(str(key)) in rows:
            raise MrkitError(f"{path} has two rows numbered {key}. Give each row a number of its own.")
        rows[int(str(key))] = row
    numbers = _row_numbers(rows, reading.expected or len(rows), path) if reading.predictions and rows else sorted(rows)
    return [rows.get(number) for number in numbers]


def _row_numbers(predictions: Mapping[int, Any], expected: int, path: str) -> range:
    """The number of each reference's prediction. A gap is a missing prediction, and moves no other."""
    first, last = min(predictions), max(predictions)
    if first == 0 and last < expected:
        numbers = range(expected)
    elif first > 0 and last == expected:
        numbers = range(1, expected + 1)
    else:
        raise MrkitError(
            f"{path} has predictions numbered {first} to {last}, for {expected:,} references, so they cannot be "
            f"matched. Number them 0 to {expected - 1}, with null for a missing one."
        )
    if missing := [number for number in numbers if number not in predictions]:
        logger.warning("%s lacks %d predictions, first number %d. They count as wrong.", path, len(missing), missing[0])
    return numbers
