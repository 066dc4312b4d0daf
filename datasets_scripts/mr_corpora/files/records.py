"""JSON, JSON Lines and Parquet: files whose rows name their own columns."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from mr_corpora.files.columns import Reading, choose_columns, fold
from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.errors import shorten

_GAP = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder()

# A JSON value, and the line on which it starts if that is known.
_Item = tuple[Any, int | None]


def _forms_are_json(reading: Reading) -> bool:
    return reading.formalism is None or reading.formalism.notation.is_json


def _is_row(item: object, reading: Reading) -> bool:
    """Whether an object has a form in it. If not, and forms are JSON, it is one."""
    if not isinstance(item, dict):
        return False
    if reading.column or not _forms_are_json(reading):
        return True
    known = [value for key, value in item.items() if reading.knows(key)]
    holds_json = any(isinstance(v, dict | list) or str(v).lstrip().startswith(("{", "[")) for v in known)
    return holds_json or (reading.formalism is None and bool(known))


def starts_with_row(text: str, reading: Reading) -> bool:
    try:
        first = _DECODER.raw_decode(text.lstrip())[0]
    except (ValueError, RecursionError):
        return False
    return _is_row(first[0] if isinstance(first, list) and first else first, reading)


def _values(text: str, position: int, path: str, closer: str | None) -> Iterator[_Item]:
    line, counted = 1, 0
    while (position := _GAP.match(text, position).end()) < len(text) and text[position] != closer:  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        try:
            item, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise MrkitError(f"{path}, line {error.lineno}: not valid JSON: {error.msg.lower()}.") from None
        except (RecursionError, ValueError):
            raise MrkitError(f"{path}, line {line}: the JSON is nested too deeply, or a number is too long.") from None
        yield item, line


def read_json(text: str, path: str, reading: Reading) -> list[Row]:
    """An array of rows, rows one after another, an object that holds such an array, or an object of columns."""
    items = list(_values(text, 0, path, None))
    whole = items[0][0] if len(items) == 1 else None
    if isinstance(whole, list):
        items = list(_values(text, text.index("[") + 1, path, "]"))
    elif isinstance(whole, dict):
        lists = {key: value for key, value in whole.items() if isinstance(value, list)}
        if any(map(reading.knows, lists)) and len(lists) == len(whole):
            if len({len(column) for column in lists.values()}) > 1:
                raise MrkitError(f"{path}: the columns differ in length.")
            items = [(dict(zip(lists, row, strict=True)), None) for row in zip(*lists.values(), strict=True)]
        elif len(lists) == 1 and not any(map(reading.knows, whole)):
            items = [(item, None) for item in next(iter(lists.values()))]
    return _rows(items, path, reading)


def read_parquet(content: bytes, path: str, reading: Reading) -> list[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        records = pq.read_table(pa.BufferReader(content)).to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise MrkitError(f"{path} is not a Parquet file: {shorten(str(error), 200)}") from None
    return _rows([(record, None) for record in records], path, reading)


def _cell(value: object) -> str:
    if isinstance(value, str) or value is None:
        return (value or "").strip()
    return json.dumps(value, ensure_ascii=False, default=str)


def _rows(items: Sequence[_Item], path: str, reading: Reading) -> list[Row]:
    if not any(_is_row(item, reading) for item, _ in items[:20]):
        return [Row("", _cell(item), path, line, spans_lines=False) for item, line in items]
    records = []
    for index, (item, line) in enumerate(items):
        if not isinstance(item, dict):
            place = f"line {line}" if line else f"row {index + 1}"
            raise MrkitError(f"{path}, {place}: expected an object like the other rows, but found {_cell(item):.40}.")
        records.append({fold(key): value for key, value in item.items()})
    names = list(dict.fromkeys(key for record in records for key in record))
    if not reading.column and not (reading.formalism and _forms_are_json(reading)):
        # Spider, for one, has its parsed `sql` beside the text of its `query`.
        names = [name for name in names if not isinstance(records[0].get(name), dict | list)] or names
    spoken, target = choose_columns(names, reading, path)
    rows = []
    for record, (_, line) in zip(records, items, strict=True):
        columns = {name: _cell(record.get(name)) for name in names}
        rows.append(
            Row("" if spoken is None else columns[names[spoken]], columns[names[target]], path, line, columns, False)
        )
    return rows
