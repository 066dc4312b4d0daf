"""A file in which no form is valid has the wrong formalism or the wrong column, and no row is to blame."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from mr_corpora.files.columns import SAMPLE
from mr_corpora.files.reading import Reading
from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.errors import Cause
from mr_forms.registry import formalisms_reading

Reader = Callable[[Reading], list[Row]]


def suitable_rows(read: Reader, name: str, reading: Reading) -> list[Row]:
    """The rows, unless another formalism or column would plainly do better. Predictions may all be malformed."""
    if reading.predictions or not reading.can_tell_forms:
        return read(reading)
    try:
        rows = read(reading)
    except MrkitError as error:
        # Under a wrong formalism, bare forms can pass for rows with cells.
        if error.cause in (Cause.FORM_COLUMN, Cause.DELIMITER):
            _refuse_formalism([row for row in _without_formalism(read, reading) if not row.columns], name, reading)
        raise
    if not any(reading.is_form(row.target) for row in rows):
        _refuse_formalism(rows, name, reading)
        _refuse_column(rows, name, reading)
        _refuse_formalism(_without_formalism(read, reading), name, reading)
    return rows


def _without_formalism(read: Reader, reading: Reading) -> list[Row]:
    try:
        return read(replace(reading, formalism=None, with_utterances=False))
    except MrkitError:
        return []


def _refuse_formalism(rows: Sequence[Row], name: str, reading: Reading) -> None:
    assert reading.formalism
    # A number is valid JSON, but says nothing.
    forms = [row.target for row in rows[:SAMPLE] if not row.target.isalnum()]
    if not any(map(reading.is_form, forms)) and (others := formalisms_reading(forms)):
        problem = f"{name}: the forms are not valid {reading.formalism.name}. They parse as: {', '.join(others)}."
        raise MrkitError(problem, cause=Cause.FORMALISM, choices=others) from None


def _refuse_column(rows: Sequence[Row], name: str, reading: Reading) -> None:
    assert reading.formalism
    cells = [(column, cell) for row in rows[:SAMPLE] for column, cell in row.columns.items() if not cell.isalnum()]
    if others := list(dict.fromkeys(column for column, cell in cells if reading.is_form(cell))):
        problem = f"{name}: the column that is read is not valid {reading.formalism.name}, but another is."
        raise MrkitError(problem, cause=Cause.FORM_COLUMN, choices=others)
