"""Numbers in a meaning. 5 and 5.0 are the same, except where the type shows: in a division, a text, a position."""

from __future__ import annotations

from mr_forms.meanings import plain_number
from mr_forms.tree import Tree

_KINDS = ("integer", "decimal")
_COMPARISONS = frozenset({"=", "<>", "<", "<=", ">", ">=", "<=>", "between", "up to", "in"})
# Given equal numbers, these give equal numbers. Not AVG, which in T-SQL is a whole number for whole numbers.
_BY_VALUE = frozenset({"sum", "min", "max", "abs", "count", "coalesce", "nullif", "iif", "if", "greatest", "least"})
# A float holds every whole number of this many digits.
_EXACT_DIGITS = 15


def number(text: str, has_decimals: bool) -> Tree:
    """Where there is a decimal type, 1.50 is written back with both its places, and 1.5e0 is a float."""
    if text.isdecimal():
        return Tree(text.lstrip("0") or "0", (), "integer")
    places = "float" if "e" in text.lower() else len(text.partition(".")[2])
    return Tree(f"{plain_number(text)} {places if has_decimals else ''}", (), "decimal")


def relax_numbers(statement: Tree) -> Tree:
    """Forget the type of each number of which only the value counts."""
    return _relax(statement, by_value=not _computes_with_outputs(statement))


def _relax(node: Tree, by_value: bool) -> Tree:
    """`by_value` says that whatever uses this node's result minds only its value."""
    if not node.children:
        digits = node.label.partition(" ")[0]
        is_free = by_value and node.type in _KINDS and len(digits) <= _EXACT_DIGITS
        return Tree(digits, (), "number") if is_free else node
    by_value = _passes_on(node, by_value)
    if node.label in ("clause order by", "clause group by"):  # a bare number is a position
        return Tree(node.label, tuple([key if _is_number(key) else _relax(key, True) for key in node.children]))
    return Tree(node.label, tuple([_relax(child, by_value) for child in node.children]))


def _is_number(key: Tree) -> bool:
    return (key.children[0] if key.label == "sorted" and key.children else key).type in _KINDS


def _passes_on(node: Tree, by_value: bool) -> bool:
    """Whether only the values of this node's children count."""
    label, children = node.label, node.children
    if label == "test":
        return all(operator.label in _COMPARISONS for operator in children[1::2])
    if label == "product":
        return by_value and all(operator.label == "*" for operator in children[1::2])
    if label == "phrase":
        is_call = children[0].type == "function" and children[0].label in _BY_VALUE
        is_quantified = children[0].type == "keyword" and children[0].label in ("any", "all", "exists")
        return by_value and len(children) == 2 and (is_call or is_quantified)
    if label.startswith("clause "):
        head = label.removeprefix("clause ")
        return head in ("where", "having", "on", "when") or (by_value and head in ("", "select", "then", "else"))
    return by_value and label in ("query", "compound", "(", "case", "sum", "signed-", "signed+", "sorted")


def _computes_with_outputs(statement: Tree) -> bool:
    """Whether a selected item is used again in more than a comparison or a sort, where its type might show."""
    plain = ("test", "sorted", "clause order by", "clause group by")
    return any(node.label not in plain and any(c.type == "output" for c in node.children) for node in statement.walk())
