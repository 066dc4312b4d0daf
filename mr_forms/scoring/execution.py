"""Execution match: whether two queries give the same rows on a SQLite database."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sqlglot

from mr_forms.errors import MrkitError
from mr_forms.formalism import Formalism
from mr_forms.scoring.database import Database, QueryError, Row, find_database
from mr_forms.scoring.functions import add_functions
from mr_forms.scoring.results import TOLERANCE, are_among, same_sequence
from mr_forms.scoring.ties import differ_only_in_ties, sorted_query
from mr_forms.scoring.translation import translate

MAX_ROWS = 1_000_000


class Execution:
    """Runs each row's queries on its database: the one file at `location`, or the one in that folder with its db_id."""

    def __init__(
        self, location: str | os.PathLike[str], db_ids: Sequence[str | None], formalism: Formalism, seconds: float
    ) -> None:
        if not formalism.is_executable:
            raise MrkitError(f"Only SQL can be run on a database, but the formalism is {formalism.name}.")
        self.location, self.seconds = Path(location).expanduser(), seconds
        dialect = getattr(formalism, "dialect", None)
        self.translated_from: str | None = None if dialect in ("", "sqlite") else dialect
        if self.location.is_dir():
            self._paths = [find_database(self.location, db_id, row) for row, db_id in enumerate(db_ids)]
        else:
            self._paths = [self.location] * len(db_ids)
        # A file that is no database is refused before any query is run.
        for path in dict.fromkeys(self._paths):
            Database(path, seconds).close()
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
        return [*parts, f"tolerance:{TOLERANCE:g}"]

    def _database(self, row: int) -> Database:
        """One is open at a time, since a benchmark can have more databases than a process may have open files."""
        if self._open is None or self._open.path != self._paths[row]:
            self.close()
            self._open = Database(self._paths[row], self.seconds)
            if self.translated_from:
                add_functions(self._open.connection)
        return self._open

    def _for_sqlite(self, query: str) -> str:
        return translate(query, self.translated_from) if self.translated_from else query

    def judge(self, row: int, prediction: str, reference: str, is_well_formed: bool) -> dict[str, Any]:
        """The match is None if the reference fails, and `reference_error` says why."""
        database = self._database(row)
        try:
            reference = self._for_sqlite(reference)
            expected = database.rows(reference, MAX_ROWS + 1)
            if len(expected) > MAX_ROWS:
                raise QueryError(f"it gives more than {MAX_ROWS:,} rows")
        except QueryError as error:
            return {"execution_match": None, "reference_error": str(error)}
        # SQLite is the judge of its own text. Translating a malformed query might mend it.
        if not isinstance(prediction, str) or (self.translated_from and not is_well_formed):
            return {"execution_match": False}
        try:
            found = database.rows(self._for_sqlite(prediction), len(expected) + 1)
        except QueryError:
            return {"execution_match": False}
        return {"execution_match": _is_answer(found, database, reference, expected)}


def _is_answer(found: list[Row], database: Database, reference: str, expected: list[Row]) -> bool:
    if len(found) != len(expected):
        return False
    if same_sequence(found, expected):
        return True
    if query := sorted_query(reference):
        return differ_only_in_ties(database, query, expected, found)
    return are_among(found, expected)
