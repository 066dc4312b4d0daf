"""Running SQL on a SQLite file, read-only and within a time limit."""

from __future__ import annotations

import math
import os
import sqlite3
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import sqlglot

from mr_forms.errors import MrkitError
from mr_forms.formalism import Formalism

MAX_ROWS = 1_000_000
_MAX_VALUE_BYTES = 10_000_000
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}


class Database:
    def __init__(self, path: str | os.PathLike[str], formalism: Formalism, seconds: float) -> None:
        if not formalism.is_executable:
            raise MrkitError(f"Only SQL can be run on a database, but the formalism is {formalism.name}.")
        if not 0 < seconds < math.inf:
            raise MrkitError(f"The time limit must be above 0 seconds, not {seconds}.")
        self.formalism, self.seconds = formalism, seconds
        try:
            self._connection = sqlite3.connect(Path(path).expanduser().resolve().as_uri() + "?mode=ro", uri=True)
            is_empty = not self._connection.execute("SELECT 1 FROM sqlite_master").fetchone()
        except sqlite3.Error as error:
            raise MrkitError(f"Cannot open {os.fspath(path)} as a SQLite database: {error}.") from None
        if is_empty:
            raise MrkitError(f"The database {os.fspath(path)} has no tables.")
        self._connection.text_factory = bytes
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
        self._connection.set_authorizer(self._authorize)

    @staticmethod
    def _authorize(action: int, *_: str | None) -> int:
        return sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY

    def close(self) -> None:
        self._connection.close()

    def _run(self, query: str, most: int) -> list[tuple[object, ...]] | None:
        """None if the query fails, runs out of time or gives more than `most` rows."""
        deadline = time.monotonic() + self.seconds
        self._connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
        try:
            if dialect := getattr(self.formalism, "dialect", None):
                query = sqlglot.transpile(query, read=dialect, write="sqlite")[0]
            rows = list(islice(self._connection.execute(query), most + 1))
        except (sqlite3.Error, sqlglot.errors.SqlglotError, ValueError, MemoryError) as error:
            # SQLite swallows a Ctrl-C that reaches the progress handler, and reports only that it stopped.
            if getattr(error, "sqlite_errorname", "") == "SQLITE_INTERRUPT" and time.monotonic() <= deadline:
                raise KeyboardInterrupt from None
            return None
        return rows if len(rows) <= most else None

    def matches(self, prediction: str | None, reference: str) -> bool | None:
        """Whether both give the same rows, in the same order if the reference sorts them. None if it fails."""
        expected = self._run(reference, MAX_ROWS)
        if expected is None:
            return None
        found = None if prediction is None else self._run(prediction, len(expected))
        if any(part.label == "order by" for part in self.formalism.parse(reference).children):
            return found == expected
        return found is not None and Counter(found) == Counter(expected)
