"""A spreadsheet would run a cell that starts like a formula. It shows one after an apostrophe as text."""

from __future__ import annotations

import re

_FORMULA = re.compile(r"'*\s*(?:[=@]|[-+](?![\d.]+$|$))")


def guarded(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
