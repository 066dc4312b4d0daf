"""Another dialect's query as SQLite's, with the same meaning as far as it can be kept.

sqlglot keeps the order of NULLs and the kind of division. The rules here keep what it would change without a word.
"""

from __future__ import annotations

import math
import re
import sqlite3
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Any

import sqlglot
from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from mr_forms.errors import shorten
from mr_forms.scoring.database import QueryError

_POSTGRES = {"postgres", "redshift", "materialize", "risingwave"}
_MYSQL = {"mysql", "singlestore", "doris", "starrocks"}
_SPARK = {"hive", "spark", "spark2", "databricks"}
# Where the default collation ignores case.
_IGNORES_CASE = {"mysql", "tsql"}
# Where a backslash is LIKE's escape unless another is named.
_LIKE_HAS_BACKSLASH = {*_POSTGRES, *_MYSQL, *_SPARK, "bigquery", "clickhouse"}
# Where `[a-c]` in a LIKE pattern is one of those characters.
_LIKE_HAS_SETS = {"tsql", "fabric"}
# Where a cast to an integer rounds. SQLite drops the fraction.
_CAST_ROUNDS = {*_POSTGRES, "mysql", "duckdb", "bigquery", "snowflake", "oracle", "presto", "trino", "athena"}

_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NullSafeEQ, exp.In, exp.Between)
_DATE_PARTS = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%M"}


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
    """Those that translated queries call."""

    def passing_null(function: Callable[..., object]) -> Callable[..., Any]:
        return lambda *arguments: None if None in arguments else function(*arguments)

    for name, function in _FUNCTIONS.items():
        connection.create_function(name, -1, passing_null(function), deterministic=True)


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))


def _like(node: exp.Expr, dialect: str) -> exp.Expr:
    escape: exp.Expr = exp.Literal.string("\\" if dialect in _LIKE_HAS_BACKSLASH else "")
    if isinstance(node, exp.Escape):
        node, escape = node.this, node.expression
    sides = [node.this, node.expression]
    is_binary = [isinstance(side, exp.Cast) and side.is_type("binary") for side in sides]
    text, pattern = (side.this if binary else side for side, binary in zip(sides, is_binary, strict=True))
    pattern = _call("mrkit_glob", pattern, escape, exp.Literal.number(int(dialect in _LIKE_HAS_SETS)))
    if isinstance(node, exp.ILike) or (dialect in _IGNORES_CASE and not any(is_binary)):
        text, pattern = _call("mrkit_lower", text), _call("mrkit_lower", pattern)
    test = _call("glob", pattern, text)
    return exp.Paren(this=exp.Not(this=test)) if node.args.get("negate") else test


def _ignoring_case(comparison: exp.Expr) -> exp.Expr:
    """Only against a string: between two columns, a collation would keep SQLite from using its indexes."""
    operands = list(comparison.iter_expressions())
    if any(operand.is_string for operand in operands) and not comparison.find(exp.Collate):
        comparison.set("this", exp.Collate(this=exp.Paren(this=comparison.this), expression=exp.var("NOCASE")))
    return comparison


def _cast(node: exp.Cast, dialect: str) -> exp.Expr:
    if node.to.is_type(*exp.DataType.INTEGER_TYPES) and dialect in _CAST_ROUNDS:
        node.set("this", _call("mrkit_round", node.this, exp.Literal.number(0)))
    elif node.to.is_type("decimal") and (sizes := node.to.expressions):
        return _call("mrkit_round", node, sizes[1].this.copy() if len(sizes) > 1 else exp.Literal.number(0))
    return node


def _date_part(part: str, date: exp.Expr) -> exp.Expr:
    return exp.cast(_call("strftime", exp.Literal.string(_DATE_PARTS[part]), date), "int")


def _in_sqlite(node: exp.Expr, dialect: str) -> exp.Expr:
    """One node, whose parts are translated already."""
    match node:
        case exp.Like() | exp.ILike() if not isinstance(node.parent, exp.Escape):
            return _like(node, dialect)
        case exp.Escape(this=exp.Like() | exp.ILike()):
            return _like(node, dialect)
        case _ if isinstance(node, _COMPARISONS) and dialect in _IGNORES_CASE:
            return _ignoring_case(node)
        case exp.Lower() | exp.Upper():
            return _call(f"mrkit_{node.key}", node.this)
        case exp.Length() if node.args.get("binary") and dialect in _MYSQL:
            return _call("length", exp.cast(node.this, "varbinary"))
        case exp.Mod():
            return _call("mrkit_remainder", node.this, node.expression)
        case exp.Cast():
            return _cast(node, dialect)
        case exp.Year() | exp.Month() | exp.Day():
            return _date_part(node.key, node.this)
        case exp.Extract() if node.name.lower() in _DATE_PARTS:
            return _date_part(node.name.lower(), node.expression)
        case exp.Identifier() if node.quoted:
            # Between double quotes, SQLite would take an unknown name for a string.
            return exp.Identifier(this="`" + node.name.replace("`", "``") + "`", quoted=False)
        case exp.Subquery() if isinstance(node.parent, exp.SetOperation) and node.arg_key in ("this", "expression"):
            return exp.Select(expressions=[exp.Star()], from_=exp.From(this=node))
    return node


def _without_brackets(query: exp.Expr) -> exp.Expr:
    while isinstance(query, exp.Subquery) and query.is_wrapper:
        query = query.this
    return query


def translate(query: str, dialect: str) -> str:
    """
    >>> translate("SELECT a / 2 FROM t LIMIT 1, 2", "mysql")
    'SELECT CAST(a AS REAL) / 2 FROM t LIMIT 2 OFFSET 1'
    """
    try:
        statement = _without_brackets(sqlglot.parse_one(query, read=dialect))
        # Locks change no result.
        statement.set("locks", None)
        for node in reversed(list(statement.walk())):
            parent, key, index = node.parent, node.arg_key, node.index
            if parent and key and (changed := _in_sqlite(node, dialect)) is not node:
                parent.set(key, changed, index)
        return statement.sql("sqlite", unsupported_level=ErrorLevel.RAISE)
    except (SqlglotError, RecursionError) as error:
        raise QueryError(f"it cannot be translated: {shorten(str(error), 100)}") from None
