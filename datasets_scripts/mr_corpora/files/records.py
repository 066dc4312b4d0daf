"""JSON, JSON Lines and Parquet: files whose rows name their own columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from mr_corpora.files.columns import SAMPLE, Column, choose_columns, form_column
from mr_corpora.files.headerless import guess_columns
from mr_corpora.files.json_forms import WHOLE, are_rows
from mr_corpora.files.json_layouts import rows_inside
from mr_corpora.files.json_values import Item, as_text, field, strings, values
from mr_corpora.files.names import fold
from mr_corpora.files.reading import Reading
from mr_corpora.files.text2sql import is_text2sql, sentence_rows
from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.errors import Cause, listing, shorten

_LINES = (".jsonl", ".ndjson")


def is_json(text: str, path: str, suffix: str, reading: Reading) -> bool:
    """Lines of JSON forms are not read as JSON but as plain lines, so that a malformed one can be skipped."""
    start = text.lstrip()[:1]
    if suffix in (".json", *_LINES) and (not reading.forms_are_json or start == '"'):
        return True
    if suffix == ".csv" or start not in ("{", "["):
        return False
    if suffix == ".json" and start == "[":
        return True
    items: list[Any] = []
    with suppress(MrkitError):
        for item, _ in islice(values(text, path), SAMPLE):
            items.append(item)
    if not items or (not reading.forms_are_json and reading.is_form(text.lstrip().partition("\n")[0])):
        return False
    whole = items[0] if len(items) == 1 else None
    if isinstance(whole, dict) and rows_inside(whole, suffix in _LINES, replace(reading, predictions=False), path):
        return True
    if isinstance(whole, list):
        # In JSON Lines, a form would stand on one line.
        if suffix in _LINES and "\n" in text.strip():
            return True
        return (reading.can_tell_forms and not reading.forms_are_json) or are_rows(whole, reading, path)
    return are_rows(items, reading, path)


def read_json(text: str, path: str, suffix: str, reading: Reading) -> list[Row]:
    """Rows or forms one after another, or in one array or object."""
    items = list(values(text, path))
    whole = items[0][0] if len(items) == 1 else None
    if isinstance(whole, list):
        items = list(values(text, path, in_array=True))
    elif isinstance(whole, dict) and not is_text2sql(whole):
        inside = rows_inside(whole, suffix in _LINES, reading, path)
        items = items if inside is None else [(item, None) for item in inside]
    return _rows(items, path, reading)


def read_parquet(content: bytes, path: str, reading: Reading) -> list[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        records = pq.read_table(pa.BufferReader(content)).to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise MrkitError(f"{path} is not a Parquet file: {shorten(str(error), 200)}") from None
    return _Table([(record, None) for record in records], path, reading).rows() if records else []


def _rows(items: Sequence[Item], path: str, reading: Reading) -> list[Row]:
    present = [item for item, _ in items if item is not None]
    if present and is_text2sql(present[0]) and not reading.forms_are_json:
        items = sentence_rows(items, path)
        return _Table(items, path, reading).rows() if items else []
    if are_rows(present, reading, path):
        return _Table(items, path, reading).rows()
    if present and all(_is_cells(item, reading) for item in present):
        return _listed_rows(items, path, reading)
    if reading.column and reading.column not in (WHOLE, "1") and present:
        raise MrkitError(f"{path} lists bare forms, so it has no column '{shorten(reading.column)}'.")
    return [Row("", as_text(item), path, line, spans_lines=False) for item, line in items]


def _is_cells(item: object, reading: Reading) -> bool:
    """Whether it is a row without names. Where forms are JSON, a list is a form unless it has text before an object."""
    if not isinstance(item, list) or reading.column == WHOLE:
        return False
    if reading.formalism and not reading.forms_are_json:
        return True
    if len(item) < 2 or not isinstance(item[0], str):
        return False
    return reading.formalism is None or reading.is_form(as_text(item[-1]))


def _listed_rows(items: Sequence[Item], path: str, reading: Reading) -> list[Row]:
    table = [[as_text(cell) for cell in item or [""]] for item, _ in items]
    header, spoken, target = guess_columns(table[:SAMPLE], reading, path)
    rows = []
    for index, (cells, (_, line)) in enumerate(zip(table, items, strict=True)):
        if len(cells) > len(header):
            raise MrkitError(f"{_where(path, index, line)}: the row has {len(cells)} cells, and others {len(header)}.")
        cells += [""] * (len(header) - len(cells))
        columns = {name or str(number): cell for number, (name, cell) in enumerate(zip(header, cells, strict=True), 1)}
        rows.append(Row("" if spoken is None else cells[spoken], cells[target], path, line, columns, False))
    return rows


def _where(path: str, index: int, line: int | None) -> str:
    return f"{path}, line {line}" if line else f"{path}, row {index + 1}"


class _Table:
    """Objects whose keys name their columns."""

    def __init__(self, items: Sequence[Item], path: str, reading: Reading) -> None:
        self.path, self.reading = path, reading
        self.lines = [line for _, line in items]
        self.records = [self._record(index, item) for index, (item, _) in enumerate(items)]
        self.header = list(dict.fromkeys(key for record in self.records for key in record))
        for wanted in (reading.column, reading.utterance):
            if wanted and "." in wanted and fold(wanted) not in self.header:
                self._add_field(fold(wanted))

    def _record(self, index: int, item: object) -> dict[str, Any]:
        if item is None and self.reading.predictions:
            return {}
        if not isinstance(item, dict):
            where = _where(self.path, index, self.lines[index])
            raise MrkitError(
                f"{where}: expected an object like the other rows, but found {as_text(item) or 'null':.40}."
            )
        return {fold(key): value for key, value in item.items()}

    def _add_field(self, name: str) -> None:
        found = [field(record, name) for record in self.records]
        if all(value is None for value in found):
            first = next(filter(None, self.records), {})
            known = [inner for key, value in first.items() for inner, _ in strings(value, key)]
            raise MrkitError(f"{self.path} has no field '{shorten(name)}'. Its first row has: {listing(known)}.")
        self.header.append(name)
        for record, value in zip(self.records, found, strict=True):
            record[name] = value

    def rows(self) -> list[Row]:
        columns = [self._column(index, name) for index, name in enumerate(self.header)]
        spoken, target = choose_columns(columns, self.reading, self.path)
        rows = []
        for index, record in enumerate(self.records):
            utterance = "" if spoken is None else self._utterance(index, self.header[spoken])
            cells = {name: as_text(record.get(name)) for name in self.header}
            rows.append(
                Row(utterance, self._form(index, self.header[target]), self.path, self.lines[index], cells, False)
            )
        return rows

    def _column(self, index: int, name: str) -> Column:
        present = (record[name] for record in self.records if record.get(name) not in (None, ""))
        sample = [_unlisted(value) for value in islice(present, SAMPLE)]
        is_nested = any(isinstance(value, dict | list) for value in sample)
        if is_nested and not self.reading.forms_are_json:
            sample = [text for value in sample for _, text in strings(value, name)]
        return Column(index, name, [as_text(value) for value in sample], self.reading, is_nested)

    def _form(self, index: int, name: str) -> str:
        value = self.records[index].get(name)
        if self.reading.forms_are_json or (self.reading.formalism is None and value == _unlisted(value)):
            return as_text(value)
        return self._one_string(index, name, form_column(self.reading))

    def _utterance(self, index: int, name: str) -> str:
        if self.reading.with_utterances or self.reading.utterance:
            return self._one_string(index, name, Cause.UTTERANCE_COLUMN)
        value = _unlisted(self.records[index].get(name))
        return "" if isinstance(value, dict | list) else as_text(value)

    def _one_string(self, index: int, name: str, cause: Cause) -> str:
        value = _unlisted(self.records[index].get(name))
        if not isinstance(value, Mapping | list):
            return as_text(value)
        if inner := [inner for inner, _ in strings(value, name)]:
            where = _where(self.path, index, self.lines[index])
            problem = f"{where}: '{shorten(name)}' is not a single string, so say which of its fields to read."
            raise MrkitError(problem, cause=cause, choices=inner)
        return as_text(value) if value else ""


def _unlisted(value: Any) -> Any:
    """A list of one string stands for the string."""
    return value[0] if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str) else value
