"""Which column holds the forms, in a table that names none."""

from __future__ import annotations

import re
from collections.abc import Sequence

from mr_corpora.files.columns import Column, find_column, form_column, which_column
from mr_corpora.files.reading import Reading
from mr_forms import MrkitError
from mr_forms.errors import shorten
from mr_forms.utterances import utterance_key

_NAME = re.compile(r"[\w.-]+")


def guess_columns(sample: Sequence[Sequence[str]], reading: Reading, path: str) -> tuple[list[str], int | None, int]:
    """A header for the first rows of a table, and the indices of its utterances and of its forms.

    The forms are in the column that parses, or else the last, after their utterances.
    """
    header = [""] * max(map(len, sample))
    columns = [Column(i, "", [row[i] for row in sample if row[i:] and row[i]], reading) for i in range(len(header))]
    used = [column for column in columns if column.cells] or columns[:1]
    parsed = [column for column in used if column.holds_forms]
    if reading.column and not reading.column.isdecimal():
        find_column(sample[0] if len(used) > 1 else header, reading.column, path)
    if reading.column:
        target = columns[find_column(header, reading.column, path)]
    else:
        target = (
            parsed[0] if parsed else [column for column in used if not column.holds_figures or column is used[0]][-1]
        )
    if used[-1].index > target.index and _holds_databases(used[-1], reading):
        header[used.pop().index] = "db_id"
    others = [column for column in used if column is not target]
    if not reading.column and _is_header(sample, target):
        problem = f"{which_column(reading, path)} Its header has no name that says so."
        raise MrkitError(problem, cause=form_column(reading), choices=sample[0])
    if not reading.column and (len(parsed) > 1 or _has_rival(target, others, reading)):
        first_row = ", ".join(repr(shorten(cell)) for cell in sample[0][:20])
        problem = f"{which_column(reading, path)} The first row is: {first_row}."
        raise MrkitError(problem, cause=form_column(reading), choices=[str(column.index + 1) for column in used])
    if reading.utterance:
        return header, find_column([""] * len(header), reading.utterance, path), target.index
    before = [column.index for column in others if column.index < target.index]
    after = [column.index for column in others if column.index > target.index]
    return header, next(iter(before[-1:] + after), None), target.index


def _holds_databases(column: Column, reading: Reading) -> bool:
    """Spider's and BIRD's gold files have the name of a database after each query."""
    is_query = reading.formalism is not None and reading.formalism.is_executable
    return is_query and not column.holds_figures and all(map(_NAME.fullmatch, column.cells))


def _is_header(sample: Sequence[Sequence[str]], target: Column) -> bool:
    """Whether the first row names the columns after all, in words that are not known."""
    return len(sample[0]) > 1 and target.holds_forms and all(re.fullmatch(r"[\w-]*", cell) for cell in sample[0])


def _has_rival(target: Column, others: Sequence[Column], reading: Reading) -> bool:
    """Whether the table may hold both references and predictions, though only one of them parses."""
    texts = [column for column in others if not column.holds_figures]
    # The utterances before references may begin as those do, as with a tag such as [noise] before TOP's trees.
    alike = [column for column in texts if reading.predictions or column.index > target.index]
    if target.holds_forms and any(column.resembles(target) for column in alike):
        return True
    if not reading.predictions and not (reading.formalism and reading.formalism.reads_anything):
        return False
    if any(column.index > target.index for column in texts):
        return True
    # Before the forms there is room for ids, and then for one utterance, perhaps both raw and tokenised.
    spoken = [column for column in texts if column.index > 0 or not all(map(_NAME.fullmatch, column.cells))]
    return len({tuple(map(utterance_key, column.cells)) for column in spoken}) > 1
