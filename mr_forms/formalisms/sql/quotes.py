"""Whether a "word in double quotes" is a column or a string.

SQLite asks the database, and corpora rely on that in both ways. Without a database, the word's place decides.
"""

from __future__ import annotations

import re

from sqlglot import exp

_COMPARISONS = (exp.Predicate, exp.RegexpLike, exp.Match)
_INEQUALITIES = (exp.GT, exp.GTE, exp.LT, exp.LTE)
# What these work on is a number, or differs from row to row.
_NEED_COLUMNS = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg)
# Unlike a format, a separator or a date.
_LIKE_A_NAME = re.compile(r"(?!now$)[^\W\d](.*[^\s:])?", re.IGNORECASE)


def quoted_strings(statement: exp.Expr, text: str) -> set[int]:
    """Where the double-quoted strings start. A word that is a column in one place is one everywhere, as in SQLite."""
    if '"' not in text:
        return set()
    quoted = [column for column in statement.find_all(exp.Column) if _is_lone_and_quoted(column, text)]
    columns = {column.name for column in quoted if _is_column(column, text)}
    return {column.this.meta["start"] for column in quoted if column.name not in columns}


def _is_lone_and_quoted(node: exp.Expr, text: str) -> bool:
    if not isinstance(node, exp.Column) or node.table:
        return False
    start = node.this.meta.get("start")
    return start is not None and text[start] == '"'


def _is_column(column: exp.Expr, text: str) -> bool:
    node, is_argument = column, False
    while node.parent is not None:
        parent = node.parent
        if isinstance(parent, _COMPARISONS):
            if not _is_compared_column(node, parent, text):
                return False
            break
        if isinstance(parent, exp.If | exp.Case):
            # The results are strings, and so are the values that `CASE x WHEN` lists.
            is_listed = isinstance(parent, exp.If) and isinstance(parent.parent, exp.Case) and parent.parent.this
            if node.arg_key != "this" or is_listed:
                return False
            break
        if isinstance(parent, exp.Values | exp.Escape | exp.Interval):
            return False
        if isinstance(parent, exp.Select) and not parent.args.get("from_") and not parent.parent_select:
            return False
        if isinstance(parent, _NEED_COLUMNS) or (isinstance(parent, exp.AggFunc) and node.arg_key == "this"):
            break
        if isinstance(parent, exp.Func) and not isinstance(parent, exp.Connector):
            if not _is_subject(node, parent):
                return False
            is_argument = is_argument or not isinstance(parent, exp.Cast)
        elif isinstance(parent, exp.DPipe):
            is_argument = True
        elif not isinstance(parent, exp.Paren | exp.Tuple | exp.Alias | exp.Distinct | exp.Collate):
            break
        node = parent
    return bool(_LIKE_A_NAME.fullmatch(column.name) if is_argument else column.name.strip())


def _is_subject(argument: exp.Expr, function: exp.Expr) -> bool:
    """Most functions work on their first argument, and the rest say how."""
    if isinstance(function, exp.Anonymous | exp.Concat | exp.ConcatWs | exp.Greatest | exp.Least | exp.Max | exp.Min):
        return function.name.lower() != "instr" or argument.index == 0
    return argument.arg_key == "this"


def _is_compared_column(side: exp.Expr, comparison: exp.Expr, text: str) -> bool:
    if side.arg_key == "this":
        return True
    left = comparison.this.unnest()
    if isinstance(left, exp.Literal):
        return True
    if not _is_lone_and_quoted(left, text) or not _is_lone_and_quoted(side, text):
        return False
    is_in_join = isinstance(comparison.find_ancestor(exp.Join, exp.Select), exp.Join)
    is_first_in_join = is_in_join and (comparison.arg_key == "on" or comparison.arg_key == "this")
    return (is_first_in_join or isinstance(comparison, _INEQUALITIES)) and bool(_LIKE_A_NAME.fullmatch(side.name))
