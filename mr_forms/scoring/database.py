"""SQLite files: finding one by its db_id, and querying it read-only within a time limit."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path, PurePath
from urllib.parse import quote

from mr_forms.errors import MrkitError, shorten

Row = tuple[object, ...]

_MAX_VALUE_BYTES = 10_000_000
_SUFFIXES = (".sqlite", ".db", ".sqlite3")
# Where a database's header says whether it keeps a write-ahead log, and the value that says so.
_JOURNAL_BYTE, _WRITE_AHEAD = slice(18, 19), b"\2"

# The file is opened read-only, which stops every write to it. These could reach another file, or affect later queries.
_DENIED_ACTIONS = {sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_SAVEPOINT}
_DENIED_FUNCTIONS = {"load_extension", "fts3_tokenizer"}
# Any other pragma takes its argument as a new setting.
_DESCRIBING_PRAGMAS = {
    *("table_info", "table_xinfo", "table_list", "index_info", "index_xinfo", "index_list"),
    *("foreign_key_list", "foreign_key_check", "integrity_check", "quick_check"),
}


class QueryError(Exception):
    """A query that cannot be translated or run, or that goes past a limit."""


def find_database(folder: Path, db_id: object, row: int) -> Path:
    """`folder/db_id/db_id.sqlite`, as Spider and BIRD have it, or such a file directly in the folder."""
    name = "" if db_id is None else str(db_id).strip()
    if not name:
        raise MrkitError(
            f"Row {row + 1} has no db_id, by which to find its database in the folder {folder}. "
            "Give each reference a db_id (db_ids=[...] in Python), or name one SQLite file."
        )
    if name in (".", "..") or set(name) & set("/\\:\0"):
        raise MrkitError(f"Row {row + 1} has the db_id '{shorten(name)}'. A db_id is a database's name, not a path.")
    paths = [parent / (name + suffix) for parent in (folder / name, folder) for suffix in _SUFFIXES]
    if found := next(filter(os.path.isfile, paths), None):
        return found
    name = shorten(name, 100)
    raise MrkitError(
        f"Row {row + 1} has the db_id '{name}', but there is no {folder / name / name}.sqlite. "
        "Name the folder that holds a folder for each database, such as Spider's database or BIRD's dev_databases."
    )


def file_uri(path: PurePath) -> str:
    """An absolute path as SQLite reads it. It refuses a URI with a host, so a Windows share's host is in the path."""
    # Windows may put \\?\ before a path that it resolves.
    name = path.as_posix()
    if path.drive:
        name = name.replace("//?/UNC/", "//").removeprefix("//?/")
    return f"file://{'' if name.startswith('/') else '/'}{quote(os.fsencode(name), safe='/:')}"


def _open(path: Path, options: str = "") -> sqlite3.Connection:
    return sqlite3.connect(f"{file_uri(path)}?mode=ro{options}", uri=True, isolation_level=None)


def _connect(path: Path) -> sqlite3.Connection:
    """In WAL mode, even a read-only connection would create the log and its index, and leave them behind."""
    if not Path(f"{path}-wal").exists():
        with path.open("rb") as file:
            is_in_wal_mode = file.read(100)[_JOURNAL_BYTE] == _WRITE_AHEAD
        return _open(path, "&immutable=1" if is_in_wal_mode else "")
    if Path(f"{path}-shm").exists():
        return _open(path, "&readonly_shm=1")
    # An exclusive connection keeps the index in memory. It cannot lock a read-only file, so it does without locks.
    connection = _open(path, "&vfs=win32-none" if os.name == "nt" else "&vfs=unix-none")
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    """Writes pass, to fail when they are run: virtual tables prepare some even when they are only read."""
    if action == sqlite3.SQLITE_PRAGMA:
        is_allowed = second is None or str(first).lower() in _DESCRIBING_PRAGMAS
    elif action == sqlite3.SQLITE_FUNCTION:
        is_allowed = second not in _DENIED_FUNCTIONS
    else:
        is_allowed = action not in _DENIED_ACTIONS
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


class Database:
    def __init__(self, path: Path, seconds: float) -> None:
        self.path, self.seconds = path, seconds
        try:
            self.connection = _connect(path.resolve())
            is_empty = not self.connection.execute("SELECT 1 FROM sqlite_master").fetchone()
        except (sqlite3.Error, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise MrkitError(f"Cannot open {path} as a SQLite database: {reason}.") from None
        if is_empty:
            self.close()
            raise MrkitError(f"The database {path} has no tables.")
        # Some of Spider's text is not UTF-8.
        self.connection.text_factory = lambda text: text.decode(errors="surrogateescape")
        self.connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
        self.connection.execute("PRAGMA query_only = ON")
        self.connection.set_authorizer(_authorize)

    def close(self) -> None:
        self.connection.close()

    def rows(self, query: str, most: int, parameters: Sequence[object] = ()) -> list[Row]:
        """The first `most` rows."""
        deadline = time.monotonic() + self.seconds
        self.connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
        try:
            with closing(self.connection.execute(query.rstrip("; \t\r\n"), parameters)) as cursor:
                if cursor.description is None:
                    raise QueryError("it is not a query")
                return list(islice(cursor, most))
        except (sqlite3.Error, ValueError, MemoryError) as error:
            if getattr(error, "sqlite_errorname", "") != "SQLITE_INTERRUPT":
                raise QueryError(str(error)) from None
            if time.monotonic() > deadline:
                raise QueryError(f"it runs past the time limit of {self.seconds:g} s") from None
            # SQLite swallows a Ctrl-C that reaches the progress handler, and reports only that it stopped.
            raise KeyboardInterrupt from None
