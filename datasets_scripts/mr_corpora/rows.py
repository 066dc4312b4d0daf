"""A row of data, and where it came from."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, NamedTuple

from mr_forms import FormError
from mr_forms.errors import Cause
from mr_forms.registry import formalisms_reading, get_formalism, is_built_in

# Up to four words, as a column's name is.
COLUMN_NAME = re.compile(r"[\w#.-]*(?: [\w#.-]+){0,3}")
LINE, ROW = "line", "row"
# How many rows are looked at to tell whether a row's fault is the formalism's.
_SAMPLE = 20


class Row(NamedTuple):
    utterance: str
    target: str
    path: str | None = None
    # The line on which the form starts, or its row in a sheet or a list. `unit` says which.
    line: int | None = None
    # Every cell of the row, by its column's name. They describe the row, and are no part of its equality.
    columns: Mapping[str, str] = MappingProxyType({})
    # Whether a line break in the form is one in the file. In a JSON string or a sheet's cell it is not.
    spans_lines: bool = True
    unit: str = LINE
    # Those of its `columns` that were given as numbers, lists or the like, as they were given.
    typed: Mapping[str, Any] = MappingProxyType({})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and self[:4] == other[:4]

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self[:4])

    @property
    def place(self) -> str:
        return f"{self.path}, {self.unit} {self.line}" if self.line else str(self.path)

    def blame(self, error: FormError) -> FormError:
        """Say where in the file this row's form goes wrong."""
        error.path, error.unit = self.path, self.unit
        if self.line:
            error.line = self.line + (error.text.count("\n", 0, error.position) if self.spans_lines else 0)
        if error.row == 0 and error.formalism and (names := self.as_header()):
            error.suspicion = "This line may be a header, with names that mrkit does not know."
            error.cause, error.choices = Cause.UNKNOWN_HEADER, names
        return error

    def as_header(self) -> list[str]:
        """Its cells, if its file has no header and they could all be the names of columns."""
        if not (self.spans_lines or self.columns) or not all(
            name.isdecimal() or name == "db_id" for name in self.columns
        ):
            return []
        cells = [cell.strip() for cell in self.columns.values() or re.split("[,;|]", self.target[:2000])]
        return cells if all(map(COLUMN_NAME.fullmatch, cells)) else []


@contextmanager
def blaming(rows: Sequence[Row] | Mapping[str, Sequence[Row]]) -> Iterator[None]:
    """Turn the row number of a `FormError` that is raised inside into a file's name and line."""
    try:
        yield
    except FormError as error:
        if error.row is not None and error.path is None:
            own = rows[str(error.source)] if isinstance(rows, Mapping) else rows
            own[error.row].blame(error)
            _suspect_formalism(error, [row.target for row in own[error.row :][:_SAMPLE]])
        raise


def _suspect_formalism(error: FormError, forms: Sequence[str]) -> None:
    """Many forms fail from this one on, and another formalism reads them all."""
    if not (error.formalism and is_built_in(error.formalism)):
        return
    failing = sum(not get_formalism(error.formalism).reads(form) for form in forms)
    if failing >= max(2, len(forms) / 4) and (others := formalisms_reading(forms, share=1)):
        error.suspicion = f"Of the {len(forms)} forms from here on, {failing} fail. All parse as: {', '.join(others)}."
        error.cause, error.choices = Cause.FORMALISM, others


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()[:16]
