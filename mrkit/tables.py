"""Figures as text, and the tables and notes that an experiment reports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

NO_FIGURE = "–"


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    # How many columns hold text and not figures.
    left: int = 1


@dataclass(frozen=True)
class Report:
    """`data` has the figures of the tables, for a program."""

    tables: list[Table]
    notes: list[str]
    data: dict[str, Any]


def number(figure: float | None, digits: int = 2) -> str:
    return NO_FIGURE if figure is None else f"{figure:z.{digits}f}"


def interval(low: float | None, high: float | None, *, digits: int = 2) -> str:
    return NO_FIGURE if low is None else f"{number(low, digits)} to {number(high, digits)}"
