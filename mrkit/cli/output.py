"""Results to standard output, and remarks to standard error. Users' text is never read as markup."""

from __future__ import annotations

import json
import logging
import sys
from collections.abc import Iterable, Sequence

from mr_forms.errors import printable

logger = logging.getLogger("mrkit")


class StderrHandler(logging.Handler):
    """Looks `sys.stderr` up each time, since a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stdout.flush()
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage()), file=sys.stderr, flush=True)


def print_json(content: object) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """The first `left` columns are text. Nothing is wrapped or cut, so that every figure can be copied."""
    from rich.cells import cell_len

    lines = [list(header), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        print("  ".join(cell + gaps[i] if i < left else gaps[i] + cell for i, cell in enumerate(line)).rstrip())
