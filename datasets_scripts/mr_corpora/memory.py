"""Rows that a Python program holds: a `Dataset`, a `DatasetDict`, a DataFrame, or a list of dicts."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Set
from dataclasses import asdict, is_dataclass
from enum import Enum
from typing import Any

from mr_corpora.files import Reading, Table
from mr_corpora.files.arrow import without_nulls
from mr_corpora.files.json_tables import column_records, listed_table
from mr_corpora.splits import split_named
from mr_forms import MrkitError
from mr_forms.errors import shorten

_KINDS = "a Dataset, a DatasetDict, a DataFrame or a list of dicts"


def is_by_split(rows: object) -> bool:
    """Whether it maps splits to their rows, as a `DatasetDict` does."""
    if _is_instance(rows, "datasets", "DatasetDict") or _is_instance(rows, "datasets", "IterableDatasetDict"):
        return True
    return isinstance(rows, Mapping) and bool(rows) and all(split_named(str(key)) for key in rows)


def by_split(rows: Mapping[str, Any], name: str) -> dict[str, Any]:
    splits = {split_named(str(key)): own for key, own in rows.items()}
    if None in splits or len(splits) < len(rows):
        keys = shorten(", ".join(map(str, rows)), 200)
        raise MrkitError(f"{name} has the splits {keys}. Give at most one each of train, validation and test.")
    return {str(split): own for split, own in splits.items()}


def memory_table(rows: Any, name: str, reading: Reading) -> Table:
    if _is_instance(rows, "datasets", "Dataset") or _is_instance(rows, "datasets", "IterableDataset"):
        records = [_named_labels(record, rows.features or {}) for record in rows.with_format(None)]
        records = [{key: without_nulls(cell) for key, cell in record.items()} for record in records]
    elif _is_instance(rows, "pandas", "DataFrame"):
        if not rows.columns.is_unique:
            raise MrkitError(f"{name} has two columns of one name. Rename one.")
        # A named index is a column that was set aside.
        frame = rows.reset_index() if all(key and key not in rows.columns for key in rows.index.names) else rows
        records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    elif hasattr(rows, "to_pylist") or hasattr(rows, "to_arrow"):
        table = rows if hasattr(rows, "to_pylist") else rows.to_arrow()
        records = [{key: without_nulls(cell) for key, cell in record.items()} for record in table.to_pylist()]
    elif isinstance(rows, Mapping) and all(isinstance(cells, list | tuple) for cells in rows.values()):
        records = column_records(rows, name)
    elif isinstance(rows, Iterable) and not isinstance(rows, Mapping | str | bytes):
        records = list(rows)
    else:
        raise MrkitError(f"The rows of {name} must be {_KINDS}, not {rows!r:.60}.")
    records = list(map(_plain, records))
    if records and isinstance(records[0], dict):
        return Table.of_records(name, records)
    return listed_table(records, None, name, reading)


def _is_instance(item: object, module: str, kind: str) -> bool:
    """Without importing a library that the program has not."""
    return module in sys.modules and isinstance(item, getattr(sys.modules[module], kind))


def _named_labels(record: dict[str, Any], features: Mapping[str, Any]) -> dict[str, Any]:
    """A `ClassLabel` is stored as its number, or as -1 if there is none."""
    labels = {key: feature.names for key, feature in features.items() if hasattr(feature, "int2str")}
    return record | {key: None if record[key] in (None, -1) else names[record[key]] for key, names in labels.items()}


def _plain(value: Any) -> Any:
    """With JSON's types in the place of Python's, numpy's and pydantic's, and None for NaN."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    if isinstance(value, Enum):
        return _plain(value.value)
    if isinstance(value, Set):
        return sorted(map(_plain, value), key=str)
    value = asdict(value) if is_dataclass(value) and not isinstance(value, type) else value
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return _plain(value._asdict()) if hasattr(value, "_asdict") else list(map(_plain, value))
    return None if isinstance(value, float) and value != value else value
