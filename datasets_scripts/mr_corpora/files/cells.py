"""What benchmarks put in a row beside its form, whatever the file's format."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

from mr_corpora.files.names import DATABASES, fold
from mr_corpora.files.reading import Reading
from mr_corpora.rows import Row
from mr_forms.limits import MAX_LENGTH

# BIRD writes it between a prediction and the name of its database.
BIRD_MARK = "----- bird -----"

_LIST_OF_STRINGS = re.compile(r"""\[\s*["'].*["']\s*\]""", re.DOTALL)


def bare_forms(rows: Sequence[Row], reading: Reading) -> list[Row]:
    """The rows with nothing around their forms, and with the name of their database, if any, under `db_id`."""
    names = {fold(name): name for name in {name for row in rows for name in row.columns}}
    database = next((names[name] for name in DATABASES if name in names), None)
    return [_bare_form(_with_database(row, database) if database else row, reading) for row in rows]


def _with_database(row: Row, name: str) -> Row:
    if name not in row.columns:
        return row
    others = {key: cell for key, cell in row.columns.items() if fold(key) != fold("db_id")}
    return row._replace(columns={**others, "db_id": row.columns[name]})


def _bare_form(row: Row, reading: Reading) -> Row:
    if BIRD_MARK in row.target:
        form, _, database = row.target.rpartition(BIRD_MARK)
        if re.fullmatch(r"\t?[\w.-]*", database):
            row = row._replace(target=form.strip(), columns={**row.columns, "db_id": database.strip()})
    if reading.can_tell_forms and (only := _only_string(row.target)) is not None:
        is_listed = reading.is_form(only) or not reading.is_form(row.target)
        return row._replace(target=only.strip()) if is_listed else row
    return row


def _only_string(cell: str) -> str | None:
    """The string in a list of one, as JSON or Python writes it."""
    if len(cell) > 2 * MAX_LENGTH or not _LIST_OF_STRINGS.fullmatch(cell):
        return None
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            match parse(cell):
                case [str(only)]:
                    return only
    return None
