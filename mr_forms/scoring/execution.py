"""Execution match: whether two forms give the same rows on a SQLite database."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlglot

from mr_forms.errors import MrkitError
from mr_forms.formalism import Formalism
from mr_forms.scoring.database import Database, QueryError, Row, find_database
from mr_forms.scoring.functions import add_functions
from mr_forms.scoring.logical_forms import LogicalForms
from mr_forms.scoring.results import TOLERANCE, are_among, same_sequence
from mr_forms.scoring.ties import differ_only_in_ties, sorted_query
from mr_forms.scoring.translation import translate

MAX_ROWS = 1_000_000


class Execution:
    """Runs each row's queries on its database: the one file at `location`, or the one in that folder with its db_id."""

    def __init__(
        self,
        location: str | os.PathLike[str],
        db_ids: Sequence[str | None],
        formalism: Formalism,
        seconds: float,
        predicates: str | os.PathLike[str] | None = None,
    ) -> None:
        _refuse_what_cannot_run(formalism, predicates)
        self._logic = None if predicates is None else LogicalForms(formalism, predicates)
        self.location, self.seconds = Path(location).expanduser(), seconds
        dialect = getattr(formalism, "dialect", None)
        self.translated_from: str | None = None if dialect in ("", "sqlite") else dialect
        if self.location.is_dir():
            self._paths = [find_database(self.location, db_id, row) for row, db_id in enumerate(db_ids)]
        else:
            self._paths = [self.location] * len(db_ids)
        # A file that is no database is refused before any query is run.
        for path in dict.fromkeys(self._paths):
            with closing(Database(path, seconds)) as database:
                if self._logic:
                    self._logic.check(database)
        self._open: Database | None = None

    def close(self) -> None:
        if self._open:
            self._open.close()

    @property
    def signature(self) -> list[str]:
        parts = [f"database:{self.location.resolve().name}", f"sqlite:{sqlite3.sqlite_version}"]
        parts += (
            [f"translated:{self.translated_from}", f"sqlglot:{sqlglot.__version__}"] if self.translated_from else []
        )
        parts += [f"predicates:{self._logic.predicates.signature}"] if self._logic else []
        return [*parts, f"tolerance:{TOLERANCE:g}"]

    def _database(self, row: int) -> Database:
        """One is open at a time, since a benchmark can have more databases than a process may have open files."""
        if self._open is None or self._open.path != self._paths[row]:
            self.close()
            self._open = self._connect(row)
        return self._open

    def _connect(self, row: int) -> Database:
        database = Database(self._paths[row], self.seconds)
        if self.translated_from:
            add_functions(database.connection)
        return database

    def answer(self, form: str, most: int) -> list[Row]:
        """What a well-formed form gives on the first row's database, or `QueryError`. Any thread may ask."""
        with closing(self._connect(0)) as database:
            return self._rows(database, form, most)

    def _for_sqlite(self, query: str) -> str:
        return translate(query, self.translated_from) if self.translated_from else query

    def _rows(self, database: Database, form: str, most: int) -> list[Row]:
        return self._logic.rows(database, form, most) if self._logic else database.rows(self._for_sqlite(form), most)

    def judge(self, row: int, prediction: str, reference: str, is_well_formed: bool) -> dict[str, Any]:
        """The match is None if the reference fails, and `reference_error` says why."""
        database = self._database(row)
        try:
            expected = self._rows(database, reference, MAX_ROWS + 1)
            if len(expected) > MAX_ROWS:
                raise QueryError(f"it gives more than {MAX_ROWS:,} rows")
        except QueryError as error:
            return {"execution_match": None, "reference_error": str(error)}
        # SQLite is the judge of its own text. Translating a malformed query might mend it.
        if not isinstance(prediction, str) or ((self.translated_from or self._logic) and not is_well_formed):
            return {"execution_match": False}
        try:
            found = self._rows(database, prediction, len(expected) + 1)
        except QueryError:
            return {"execution_match": False}
        if self._logic:
            return {"execution_match": len(found) == len(expected) and are_among(found, expected)}
        return {"execution_match": _is_answer(found, database, self._for_sqlite(reference), expected)}


def _refuse_what_cannot_run(formalism: Formalism, predicates: object) -> None:
    if formalism.is_executable and predicates is not None:
        raise MrkitError(f"Forms in {formalism.name} run as they are. Leave out --predicates.")
    if formalism.has_logic and predicates is None:
        raise MrkitError(
            f"To run {formalism.name} on a database, declare what its predicates mean there: "
            "--predicates FILE (predicates=... in Python)."
        )
    if not (formalism.is_executable or formalism.has_logic):
        raise MrkitError(f"Only SQL and logical forms can be run on a database, but the formalism is {formalism.name}.")


def _is_answer(found: list[Row], database: Database, reference: str, expected: list[Row]) -> bool:
    if len(found) != len(expected):
        return False
    if same_sequence(found, expected):
        return True
    if query := sorted_query(reference):
        return differ_only_in_ties(database, query, expected, found)
    return are_among(found, expected)
