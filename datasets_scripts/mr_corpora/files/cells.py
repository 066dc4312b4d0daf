"""A table's chosen columns as rows."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from mr_corpora.files.columns import choose_columns
from mr_corpora.files.json_forms import WHOLE
from mr_corpora.files.json_values import as_text, field, strings, unlisted
from mr_corpora.files.names import BIRD_MARK
from mr_corpora.files.reading import Reading
from mr_corpora.files.table import SAMPLE, Table
from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.errors import Cause, listing, shorten
from mr_forms.limits import MAX_LENGTH
from mr_forms.registry import formalisms_reading

_LIST_OF_STRINGS = re.compile(r"""\[\s*["'].*["']\s*\]""", re.DOTALL)
_WITH_DATABASE = re.compile(rf"(.*){BIRD_MARK}\t?([\w.-]*)", re.DOTALL)


def table_rows(table: Table, reading: Reading) -> list[Row]:
    if not (table.rows and table.header):
        raise MrkitError(f"{table.name} holds no forms.")
    reading = replace(reading, column=None) if reading.column == WHOLE else reading
    for wanted in (reading.column, reading.utterance):
        if wanted and "." in wanted and any(table.header) and table.cells(wanted) is None:
            table = _with_field(table, wanted)
    spoken, target, database = choose_columns(table, reading)
    may_be_nested = reading.forms_are_json or reading.formalism is None
    forms = _texts(table, target.index, None if may_be_nested else reading.form_column)
    utterances = [""] * len(forms)
    if spoken and (reading.with_utterances or reading.utterance or not spoken.is_nested):
        utterances = _texts(table, spoken.index, Cause.UTTERANCE_COLUMN)
    rows = rows_with(table, utterances, [_unlisted(form, reading) for form in forms])
    for index, row in enumerate(rows):
        if BIRD_MARK in row.target and (marked := _WITH_DATABASE.fullmatch(row.target)):
            rows[index] = row._replace(target=marked[1].strip(), columns={**row.columns, "db_id": marked[2]})
        elif database:
            rows[index] = row._replace(columns={**row.columns, "db_id": as_text(table.rows[index][database.index])})
    refuse_unsuitable(rows, table.name, reading)
    return rows


def rows_with(table: Table, utterances: Sequence[str], forms: Sequence[str]) -> list[Row]:
    """Each with its place and its cells."""
    keys: list[str] = []
    for number, name in enumerate([] if table.header == [""] else table.header, 1):
        keys.append(f"{name} {number}" if name in keys else name or str(number))
    rows = []
    for utterance, form, cells, line in zip(utterances, forms, table.rows, table.lines, strict=True):
        given = dict(zip(keys, cells, strict=False))
        typed = {key: cell for key, cell in given.items() if not isinstance(cell, str)}
        columns = {key: as_text(cell) for key, cell in given.items()}
        rows.append(Row(utterance, form, table.name, line, columns, table.spans_lines, table.unit, typed))
    return rows


def _with_field(table: Table, name: str) -> Table:
    """The table with a nested field as one more column."""
    records = [dict(zip(table.header, cells, strict=True)) for cells in table.rows]
    rows = [[*cells, field(record, name)] for cells, record in zip(table.rows, records, strict=True)]
    if all(cells[-1] is None for cells in rows):
        known = [inner for key, value in records[0].items() for inner, _ in strings(value, key)]
        raise MrkitError(f"{table.name} has no field '{shorten(name)}'. Its first row has: {listing(known)}.")
    return replace(table, header=[*table.header, name], rows=rows)


def _texts(table: Table, column: int, cause: Cause | None) -> list[str]:
    """With a `cause`, a nested cell is asked about. Otherwise it is written as JSON."""
    return [
        _one_string(table, index, column, cause) if cause and not isinstance(row[column], str) else as_text(row[column])
        for index, row in enumerate(table.rows)
    ]


def _one_string(table: Table, index: int, column: int, cause: Cause) -> str:
    value, name = unlisted(table.rows[index][column]), table.header[column]
    if isinstance(value, dict | list) and name and (inner := [inner for inner, _ in strings(value, name)]):
        problem = f"{table.place(index)}: '{shorten(name)}' is not a single string, so say which of its fields to read."
        raise MrkitError(problem, cause=cause, choices=inner)
    return "" if value in ([], {}) else as_text(value)


def _unlisted(form: str, reading: Reading) -> str:
    """The form in a list of one string, as JSON or Python writes it."""
    if form.startswith("[") and len(form) <= 2 * MAX_LENGTH and _LIST_OF_STRINGS.fullmatch(form):
        faults = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
        with suppress(*faults), warnings.catch_warnings(action="ignore"):
            only = unlisted(ast.literal_eval(form))
            if isinstance(only, str) and (
                reading.is_form(only) or not (reading.formalism and reading.formalism.reads(form))
            ):
                return only.strip()
    return form


def refuse_unsuitable(rows: Sequence[Row], name: str, reading: Reading) -> None:
    """Where no form is valid, the formalism or the column is wrong, and no row is to blame. Predictions may all be."""
    if reading.with_utterances and not any(row.utterance for row in rows):
        raise MrkitError(f"{name} has no utterances. Put one before each form with a tab, or in a 'question' column.")
    if reading.predictions or not (reading.formalism and reading.can_tell_forms):
        return
    if any(reading.is_form(row.target) for row in rows):
        return
    if others := formalisms_reading([row.target for row in rows[:SAMPLE]]):
        problem = f"{name}: the forms are not valid {reading.formalism.name}. They parse as: {', '.join(others)}."
        raise MrkitError(problem, cause=Cause.FORMALISM, choices=others)
    columns = [column for row in rows[:SAMPLE] for column, cell in row.columns.items() if reading.tells_form(cell)]
    if columns:
        problem = f"{name}: the column that is read is not valid {reading.formalism.name}, but another is."
        raise MrkitError(problem, cause=Cause.FORM_COLUMN, choices=list(dict.fromkeys(columns)))
