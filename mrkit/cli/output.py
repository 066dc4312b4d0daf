"""Results to standard output, and remarks to standard error. Users' text is never read as markup."""

from __future__ import annotations

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar

from mr_forms.errors import printable
from mrkit.formats import Format, formatted
from mrkit.tables import Table

logger = logging.getLogger("mrkit")

_gathered: ContextVar[list[Table] | None] = ContextVar("tables", default=None)


class StderrHandler(logging.Handler):
    """Looks `sys.stderr` up each time, since a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stdout.flush()
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage()), file=sys.stderr, flush=True)


def print_json(content: object) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1, title: str = "") -> None:
    """The first `left` columns are text, and the others figures. A command `with_format` can give other formats."""
    table = Table(title, header, list(rows), left)
    if (gathered := _gathered.get()) is None:
        print(formatted([table], Format.TEXT), end="")
    else:
        gathered.append(table)


def is_plain_text() -> bool:
    return _gathered.get() is None


@contextmanager
def tables_as(chosen: Format) -> Iterator[None]:
    """In a format other than text, standard output is a file of tables, so all else goes to standard error."""
    if chosen == Format.TEXT:
        yield
        return
    tables: list[Table] = []
    token = _gathered.set(tables)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _gathered.reset(token)
        print(formatted(tables, chosen), end="")
