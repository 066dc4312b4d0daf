"""Numbers in a meaning. 5 and 5.0 are the same, except where the type shows: in a division, a text, a position."""

from __future__ import annotations

from collections.abc import Container

from sqlglot import exp

from mr_forms.meanings import plain_number
from mr_forms.tree import Tree

# These compare a number, or take it for true or false.
_TESTS = (
    *(exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NullSafeEQ, exp.Between, exp.In),
    *(exp.Where, exp.Having, exp.Connector, exp.Not),
)
# Given equal numbers, these give equal numbers. Not AVG, which in T-SQL is a whole number for whole numbers.
_BY_VALUE = (
    *(exp.Add, exp.Sub, exp.Mul, exp.Neg, exp.BitwiseNot, exp.Paren, exp.Tuple, exp.Case, exp.If),
    *(exp.Sum, exp.Min, exp.Max, exp.Abs, exp.Count, exp.Coalesce, exp.Nullif, exp.Greatest, exp.Least),
    *(exp.Alias, exp.Ordered, exp.Query, exp.SubqueryPredicate),
)
# A float holds every whole number of this many digits.
_EXACT_DIGITS = 15


def number(literal: exp.Expr, reused_items: Container[int], has_decimals: bool) -> Tree:
    """Where there is a decimal type, 1.50 is written back with both its places, and 1.5e0 is a float."""
    text = literal.name
    digits = (text.lstrip("0") or "0") if text.isdecimal() else plain_number(text)
    if len(digits) <= _EXACT_DIGITS and _only_value_counts(literal, reused_items):
        return Tree(digits, (), "number")
    if text.isdecimal():
        return Tree(digits, (), "integer")
    places = "float" if "e" in text.lower() else len(text.partition(".")[2])
    return Tree(f"{digits} {places if has_decimals else ''}", (), "decimal")


def _only_value_counts(literal: exp.Expr, reused_items: Container[int]) -> bool:
    node, is_bare = literal, True
    while (parent := node.parent) is not None:
        if isinstance(parent, exp.Order | exp.Group):
            return not is_bare  # a bare number is a position
        if isinstance(parent, _TESTS):
            return True
        if not isinstance(parent, _BY_VALUE) or id(parent) in reused_items:
            return False
        node, is_bare = parent, is_bare and isinstance(parent, exp.Paren | exp.Ordered)
    return True
