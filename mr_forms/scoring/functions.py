"""The functions that translated queries call, where SQLite's own differ from other databases'."""

from __future__ import annotations

import math
import re
import sqlite3
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=256)
def _glob(pattern: object, escape: str, has_sets: bool) -> str:
    """A LIKE pattern for SQLite's GLOB, which minds case.

    >>> _glob("_ 5!% *%", "!", False)
    '? 5% [*]*'
    """

    def convert(piece: re.Match[str]) -> str:
        if piece.lastgroup == "set":
            return piece[0]
        if piece[0] in ("%", "_"):
            return "*" if piece[0] == "%" else "?"
        character = piece[0][-1]
        return f"[{character}]" if character in "*?[" else character

    escaped = f"{re.escape(escape)}.|" if escape else ""
    sets = r"(?P<set>\[[^\]]+\])|" if has_sets else ""
    return re.sub(f"{escaped}{sets}.", convert, str(pattern), flags=re.DOTALL)


def _rounded(number: object, digits: int) -> object:
    """SQLite's own ROUND would turn a long integer into a float."""
    if not isinstance(number, float):
        return number
    return float(Decimal(str(number)).scaleb(digits).to_integral_value(ROUND_HALF_UP).scaleb(-digits))


def _remainder(number: float, divisor: float) -> float | None:
    """SQLite's own % drops the fractions of both."""
    if not divisor:
        return None
    if isinstance(number, int) and isinstance(divisor, int):
        return abs(number) % abs(divisor) * (-1 if number < 0 else 1)
    return math.fmod(float(number), float(divisor))


_FUNCTIONS: dict[str, Callable[..., object]] = {
    "mrkit_glob": _glob,
    "mrkit_round": _rounded,
    "mrkit_remainder": _remainder,
    # SQLite's own change only the letters of ASCII.
    "mrkit_lower": lambda text: str(text).lower(),
    "mrkit_upper": lambda text: str(text).upper(),
}


def add_functions(connection: sqlite3.Connection) -> None:
    def passing_null(function: Callable[..., object]) -> Callable[..., Any]:
        return lambda *arguments: None if None in arguments else function(*arguments)

    for name, function in _FUNCTIONS.items():
        connection.create_function(name, -1, passing_null(function), deterministic=True)
