"""Another dialect's query as SQLite's, with the same meaning as far as it can be kept.

sqlglot keeps the order of NULLs and the kind of division. The rules here keep what it would change without a word.
"""

from __future__ import annotations

from functools import reduce

import sqlglot
from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError, UnsupportedError
from sqlglot.transforms import eliminate_distinct_on

from mr_forms.errors import shorten
from mr_forms.scoring.database import QueryError

_POSTGRES = {"postgres", "redshift", "materialize", "risingwave"}
_MYSQL = {"mysql", "singlestore", "doris", "starrocks"}
# In these, `[a-c]` in a LIKE pattern is one of those characters, and `+` joins strings.
_TSQL = {"tsql", "fabric"}
_SPARK = {"hive", "spark", "spark2", "databricks"}
# Where the default collation ignores case.
_IGNORES_CASE = {"mysql", "tsql"}
# Where a backslash is LIKE's escape unless another is named.
_LIKE_HAS_BACKSLASH = {*_POSTGRES, *_MYSQL, *_SPARK, "bigquery", "clickhouse"}
# Where a cast to an integer rounds. SQLite drops the fraction.
_CAST_ROUNDS = {*_POSTGRES, "mysql", "duckdb", "bigquery", "snowflake", "oracle", "presto", "trino", "athena"}

_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NullSafeEQ, exp.In, exp.Between)
_DATE_PARTS = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%M"}


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))


def _like(node: exp.Expr, dialect: str) -> exp.Expr:
    escape: exp.Expr = exp.Literal.string("\\" if dialect in _LIKE_HAS_BACKSLASH else "")
    if isinstance(node, exp.Escape):
        node, escape = node.this, node.expression
    sides = [node.this, node.expression]
    is_binary = [isinstance(side, exp.Cast) and side.is_type("binary") for side in sides]
    text, pattern = (side.this if binary else side for side, binary in zip(sides, is_binary, strict=True))
    pattern = _call("mrkit_glob", pattern, escape, exp.Literal.number(int(dialect in _TSQL)))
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


def _date_part(part: str, date: exp.Expr, kind: str = "int") -> exp.Expr:
    return exp.cast(_call("strftime", exp.Literal.string(_DATE_PARTS[part]), date), kind)


def _joined(texts: list[exp.Expr]) -> exp.Expr:
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right), texts)


def _is_text(node: exp.Expr) -> bool:
    return node.is_string or isinstance(node, exp.DPipe)


def _selected(key: exp.Expr, query: exp.Select) -> exp.Expr:
    """What a sort key stands for, if it is an ordinal or an alias."""
    for ordinal, item in enumerate(query.selects, 1):
        is_alias = isinstance(key, exp.Column) and not key.table and key.name.lower() == item.alias.lower()
        if is_alias or (key.is_int and key.to_py() == ordinal):
            return item.unalias().copy()
    return key


def _distinct_on(query: exp.Select) -> exp.Expr:
    """sqlglot would lose the order, and apply a LIMIT before the rows are made distinct."""
    if query.is_star:
        raise UnsupportedError("DISTINCT ON with * is not supported")
    order = query.args.get("order")
    sort_keys = [ordered.this for ordered in order.expressions] if order else []
    for key in [*query.args["distinct"].args["on"].expressions, *sort_keys]:
        key.replace(_selected(key, query))
    bounds = {name: query.args.pop(name, None) for name in ("limit", "offset")}
    if order:
        query.select(exp.alias_(exp.Window(this=exp.Rank(), order=order.copy()), "_rank"), copy=False)
    outer = eliminate_distinct_on(query.copy())
    if order:
        outer.set("order", exp.Order(expressions=[exp.Ordered(this=outer.expressions.pop(), nulls_first=True)]))
    for name, bound in bounds.items():
        outer.set(name, bound)
    return outer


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
            # Postgres gives a decimal, which matters only in a division.
            is_decimal = dialect == "postgres" and isinstance(node.parent, exp.Div)
            return _date_part(node.name.lower(), node.expression, "double" if is_decimal else "int")
        case exp.Concat() if node.args.get("coalesce"):
            texts = [_call("ifnull", text, exp.Literal.string("")) for text in node.expressions]
            return exp.Paren(this=_joined([exp.Literal.string(""), *texts]))
        case exp.Add() if dialect in _TSQL and (_is_text(node.this) or _is_text(node.expression)):
            return _joined([node.this, node.expression])
        case exp.National():
            return exp.Literal.string(node.name)
        case exp.Select() if node.args.get("distinct") and node.args["distinct"].args.get("on"):
            return _distinct_on(node)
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
        # So that the statement too has a parent in which to be replaced.
        holder = exp.Paren(this=statement)
        for node in reversed(list(statement.walk())):
            parent, key, index = node.parent, node.arg_key, node.index
            if parent and key and (changed := _in_sqlite(node, dialect)) is not node:
                parent.set(key, changed, index)
        return holder.unnest().sql("sqlite", unsupported_level=ErrorLevel.RAISE)
    except (SqlglotError, RecursionError) as error:
        raise QueryError(f"it cannot be translated: {shorten(str(error), 100)}") from None
