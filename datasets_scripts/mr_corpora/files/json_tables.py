"""JSON and JSON Lines as a table: rows one after another, in an array, or inside one object."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from mr_corpora.files.json_forms import WHOLE, are_rows, has_utterance_and_form, is_call
from mr_corpora.files.json_values import as_text, field, values
from mr_corpora.files.reading import Reading
from mr_corpora.files.table import SAMPLE, Table
from mr_corpora.files.text2sql import is_text2sql, sentence_table
from mr_corpora.rows import LINE, ROW
from mr_forms import MrkitError

logger = logging.getLogger("mrkit")

_LINES = (".jsonl", ".ndjson")
_ROW_NUMBER = re.compile(r"[0-9]{1,18}")


def json_table(text: str, path: str, suffix: str, reading: Reading) -> Table | None:
    """None for other text. So it is for JSON forms one after another, among which a malformed one can be skipped."""
    start, is_lines = text.lstrip()[:1], suffix in _LINES
    is_named = suffix in (".json", *_LINES) and (not reading.forms_are_json or start == '"')
    is_named |= suffix == ".json" and start == "["
    if suffix not in (".json", *_LINES) and start not in ("{", "["):
        return None
    if not (is_named or reading.forms_are_json) and reading.is_form(text.lstrip().partition("\n")[0]):
        return None
    items: list[tuple[Any, int]] = []
    try:
        items.extend(values(text, path))
    except MrkitError:
        if is_named or are_rows([item for item, _ in items] or list(_whole_lines(text)), reading, path):
            raise
        return None
    whole = items[0][0] if len(items) == 1 else None
    if isinstance(whole, dict) and not is_text2sql(whole):
        if (inside := _rows_inside(whole, is_lines, reading, path)) is not None:
            return listed_table(inside, None, path, reading)
    elif isinstance(whole, list):
        # In JSON Lines, a form would stand on one line.
        is_array = (is_lines and "\n" in text.strip()) or (reading.can_tell_forms and not reading.forms_are_json)
        if is_named or is_array or are_rows(whole, reading, path):
            items, is_named = list(values(text, path, in_array=True)), True
    if not (is_named or are_rows([item for item, _ in items], reading, path)):
        return None
    lines = [line for _, line in items]
    # Where all rows stand on one line, that says nothing.
    return listed_table([item for item, _ in items], lines if len(set(lines)) == len(lines) else None, path, reading)


def _whole_lines(text: str) -> Iterator[Any]:
    """The values of the first lines that are JSON. After a malformed first line, they tell rows from forms."""
    for line in text.split("\n", SAMPLE)[:SAMPLE]:
        with suppress(MrkitError):
            yield from [item for item, _ in values(line, "")] if line.startswith("{") else ()


def listed_table(items: Sequence[Any], lines: Sequence[int] | None, path: str, reading: Reading) -> Table:
    """Of objects, of lists of cells, or of bare forms."""
    present = [item for item in items if item is not None]
    numbers, unit = (lines, LINE) if lines else (range(1, len(items) + 1), ROW)
    if present and is_text2sql(present[0]) and not reading.forms_are_json:
        return sentence_table(items, numbers, unit, path)
    if are_rows(present, reading, path):
        return Table.of_records(path, [{} if item is None and reading.predictions else item for item in items], lines)
    if present and all(_is_cells(item, reading) for item in present):
        columns = list(zip_longest(*(item or () for item in items)))
        return Table(path, [""] * len(columns), list(zip(*columns, strict=True)), numbers, unit)
    return Table(path, [""], [[item] for item in items], numbers, unit)


def _is_cells(item: object, reading: Reading) -> bool:
    """Whether it is a row without names. Where forms are JSON, a list is a form unless it has text before an object."""
    if not isinstance(item, list) or reading.column == WHOLE:
        return False
    if reading.formalism and not reading.forms_are_json:
        return True
    return len(item) > 1 and isinstance(item[0], str) and (not reading.formalism or reading.is_form(as_text(item[-1])))


def _rows_inside(whole: dict[str, Any], is_line: bool, reading: Reading, path: str) -> list[Any] | None:
    """None if the object is itself one row or form, as the one line of a JSON Lines file (`is_line`) mostly is."""
    if (indexed := _indexed_rows(whole, is_line, reading, path)) is not None:
        return _in_order(indexed, reading, path)
    lists = {key: value for key, value in whole.items() if isinstance(value, list)}
    has_chosen = reading.column == WHOLE or (reading.column and field(whole, reading.column) is not None)
    if any(reading.knows(key) for key in whole if key not in lists) or (has_chosen and "." in str(reading.column)):
        return None
    if len(lists) == 1 and not has_chosen:
        [(key, listed)] = lists.items()
        if reading.forms_are_json and not reading.column:
            # A form may list objects too, so it takes an utterance in each to make them rows.
            if listed and not is_call(whole) and all(map(has_utterance_and_form, listed[:SAMPLE])):
                return listed
        elif not reading.knows(key) or are_rows(listed, reading, path):
            return listed
    if any(map(reading.knows, lists)) and not (is_line and (reading.forms_are_json or len(lists) < len(whole))):
        return column_records(lists, path)
    if is_line or reading.forms_are_json or any(map(reading.knows, whole)):
        return None
    members = list(whole.values())
    are_forms = len(members) > 1 and all(reading.is_form(as_text(member)) for member in members[:2])
    if not (are_forms or all(isinstance(member, dict) for member in members)):
        return None
    if reading.predictions:
        raise MrkitError(
            f"{path}: the keys are not row numbers, so the predictions cannot be matched with their references. "
            "Key them 0, 1, 2 and so on, or list them in the references' order."
        )
    return members


def column_records(columns: Mapping[str, Sequence[Any]], path: str) -> list[dict[str, Any]]:
    if len({len(column) for column in columns.values()}) > 1:
        raise MrkitError(f"{path}: the columns differ in length.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _is_numbered(value: object) -> bool:
    return isinstance(value, dict) and bool(value) and all(map(_ROW_NUMBER.fullmatch, value))


def _indexed_rows(
    whole: dict[str, Any], is_line: bool, reading: Reading, path: str
) -> Iterable[tuple[object, Any]] | None:
    """Each row after its index, in the orients of pandas."""
    members, rows = list(whole.values()), whole.get("data")
    if _is_numbered(whole):
        if not all(map(_is_numbered, members)):
            return whole.items()
        # The columns have numbers too. Only the shape can tell them from the rows.
        if len(members) > 1 and any(len(member) > 1 for member in members):
            raise MrkitError(f"{path}: rows and columns are both numbered, so neither can be told. Name the columns.")
        if len(members) == 1:
            return dict(members[0]).items()
        return [(key, cell) for key, row in whole.items() for cell in row.values()]
    if isinstance(rows, list) and field(whole, "schema.primaryKey") == ["index"]:
        return [(field(row, "index"), row) for row in rows]
    if isinstance(rows, list) and whole.keys() <= {"columns", "name", "index", "data"}:
        try:
            if "columns" in whole:
                rows = [dict(zip(map(str, whole["columns"]), row, strict=True)) for row in rows]
            if whole.keys() & {"columns", "index"}:
                return list(zip(whole.get("index", range(len(rows))), rows, strict=True))
        except (TypeError, ValueError):
            raise MrkitError(f"{path}: the rows under 'data' do not fit its 'columns' or its 'index'.") from None
    if not members or not all(isinstance(member, dict) for member in members):
        return None
    has_names = any(map(reading.knows, whole))
    if all(map(_is_numbered, members)):
        are_columns = has_names or not reading.forms_are_json or bool(reading.column)
    else:
        are_alike = len(members) > 1 and all(member.keys() == members[0].keys() for member in members)
        are_columns = has_names and are_alike and not (is_line or reading.forms_are_json)
    index = dict.fromkeys(key for member in members for key in member)
    return [(key, {name: cells.get(key) for name, cells in whole.items()}) for key in index] if are_columns else None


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
    if not (last < expected if first == 0 else last == expected):
        raise MrkitError(
            f"{path} has predictions numbered {first} to {last}, for {expected:,} references, so they cannot be "
            f"matched. Number them 0 to {expected - 1}, with null for a missing one."
        )
    numbers = range(expected) if first == 0 else range(1, expected + 1)
    if missing := [number for number in numbers if number not in predictions]:
        logger.warning("%s lacks %d predictions, first number %d. They count as wrong.", path, len(missing), missing[0])
    return numbers
