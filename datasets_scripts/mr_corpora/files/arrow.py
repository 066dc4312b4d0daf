"""Parquet, and whatever else Arrow holds."""

from __future__ import annotations

from typing import Any

from mr_corpora.files.table import Table
from mr_forms import MrkitError
from mr_forms.errors import shorten


def parquet_table(content: bytes, name: str) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        records = pq.read_table(pa.BufferReader(content)).to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise MrkitError(f"{name} is not a Parquet file: {shorten(str(error), 200)}") from None
    return Table.of_records(name, [{key: without_nulls(cell) for key, cell in row.items()} for row in records])


def without_nulls(value: Any) -> Any:
    """Arrow gives the objects of a column the same keys, so a call would have every other call's arguments as null."""
    if isinstance(value, dict):
        return {key: without_nulls(member) for key, member in value.items() if member is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value
