"""A row of data, and where it came from."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import MappingProxyType
from typing import NamedTuple

from mr_forms import FormError


class Row(NamedTuple):
    utterance: str
    target: str
    path: str | None = None
    # The line on which the form starts.
    line: int | None = None
    # The row's other columns.
    columns: Mapping[str, str] = MappingProxyType({})
    # Whether a line break in the form is one in the file. In a JSON string it is not.
    spans_lines: bool = True

    def blame(self, error: FormError) -> FormError:
        """Say where in the file this row's form goes wrong."""
        error.path = self.path
        if self.line:
            error.line = self.line + (error.text.count("\n", 0, error.position) if self.spans_lines else 0)
        return error


@contextmanager
def blaming(rows: Sequence[Row] | Mapping[str, Sequence[Row]]) -> Iterator[None]:
    """Turn the row number of a `FormError` that is raised inside into a file's name and line."""
    try:
        yield
    except FormError as error:
        if error.row is not None and error.path is None:
            (rows[str(error.source)] if isinstance(rows, Mapping) else rows)[error.row].blame(error)
        raise


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
