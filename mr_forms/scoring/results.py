"""Whether the rows of two results are the same, with a tolerance for floats."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from mr_forms.scoring.database import Row

TOLERANCE = 1e-9
# A sum that should cancel leaves a residue, which no relative tolerance would call zero.
_NEAR_ZERO = 1e-12


def _is_whole(number: float) -> bool:
    """From 2**53 on, a float is whole only because it has been rounded."""
    return isinstance(number, int) or (number.is_integer() and abs(number) < 2**53)


def _same_value(one: object, other: object) -> bool:
    if one == other:
        return True
    if not (isinstance(one, int | float) and isinstance(other, int | float)):
        return False
    # Large ids and timestamps differ by less than the tolerance.
    if _is_whole(one) and _is_whole(other):
        return False
    return math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=_NEAR_ZERO)


def _same_row(one: Row, other: Row) -> bool:
    return len(one) == len(other) and all(map(_same_value, one, other))


def same_sequence(one: Sequence[Row], other: Sequence[Row]) -> bool:
    return len(one) == len(other) and all(map(_same_row, one, other))


def _representatives(column: Iterable[object]) -> dict[object, object]:
    """For each number that is close to the next smaller one, the smallest of their run."""
    numbers = sorted({value for value in column if isinstance(value, int | float)})
    smallest: dict[object, object] = {}
    for lower, higher in pairwise(numbers):
        if _same_value(lower, higher):
            smallest[higher] = smallest.get(lower, lower)
    return smallest


def _grouped(rows: Sequence[Row], columns: Sequence[dict[object, object]]) -> dict[Row, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(column.get(value, value) for column, value in zip(columns, row, strict=True))].append(row)
    return groups


def are_among(rows: Sequence[Row], pool: Sequence[Row]) -> bool:
    """Whether each row has its own counterpart in the pool, in any order.

    Sorting alone would let a float's last bit decide which rows meet, and rounding would part close neighbours.
    """
    if Counter(rows) <= Counter(pool):
        return True
    if not pool or len(rows[0]) != len(pool[0]):
        return False
    columns = [_representatives(column) for column in zip(*rows, *pool, strict=True)]
    offered = _grouped(pool, columns)
    for key, group in _grouped(rows, columns).items():
        # The ends of a long run are not close, so the rows themselves are compared. Each uses up its counterpart.
        unused = iter(sorted(offered.get(key, [])))
        if not all(any(_same_row(row, other) for other in unused) for row in sorted(group)):
            return False
    return True
