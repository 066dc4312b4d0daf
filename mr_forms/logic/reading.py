"""What the readers of all notations share."""

from __future__ import annotations

from mr_forms.errors import shorten
from mr_forms.logic.formulas import Atom, Best, Constant, Formula, LogicError, Tally, Total, Variable, both
from mr_forms.logic.predicates import Operator, Predicates, plain
from mr_forms.tree import Tree

# The types that a tree gives to a value by its looks alone.
_UNMARKED = ("string", "number", "datetime")
_BUILT_IN = {kind: Operator(kind) for kind in ("max", "min", "sum")}
EQUALS = ("=", "equals")
FREQUENCIES = ("most", "fewest")
# The names that some notation gives a meaning of its own.
RESERVED = frozenset(
    [
        *("and", "or", "not", "implies", "exists", "forall", "lambda", "the", "iota", "answer", "const", "all"),
        *("intersect", "intersection", "union", "exclude", "count", "argmax", "argmin", "<", "<=", ">", ">="),
        *_BUILT_IN,
        *EQUALS,
        *FREQUENCIES,
    ]
)


class Reader:
    def __init__(self, predicates: Predicates) -> None:
        self.predicates = predicates
        self.made: list[Variable] = []

    def fresh(self) -> Variable:
        """The space keeps it apart from the form's own variables."""
        self.made.append(f"new {len(self.made)}")
        return self.made[-1]

    def name(self, node: Tree) -> str:
        return self.predicates.name(node.label)

    def operator(self, name: str) -> Operator | None:
        return self.predicates.operators.get(name) or _BUILT_IN.get(name)

    def constant(self, node: Tree, variable: Variable) -> Constant | None:
        """For `ohio`, `ohio:s`, `stateid(ohio)` or `cityid(austin, _)`."""
        if node.is_value:
            kind = None if node.type in _UNMARKED else self.predicates.type_marked(node.type)
            return Constant(variable, node.label, kind, node.type == "string")
        given = [child for child in node.children if child != Tree("_")]
        if given and all(child.is_value for child in given) and plain(node.label) in self.predicates.marks:
            text = " ".join(child.label for child in given)
            return Constant(variable, text, self.predicates.type_marked(node.label), given[0].type == "string")
        return None

    def most_frequent(self, name: str, group: Variable, counted: Variable, body: Formula) -> Best:
        count = self.fresh()
        return Best(count, name == "most", Tally(count, group, counted, body))

    def sum_of_measure(self, measure: str, thing: Variable, body: Formula, result: Variable) -> Total:
        amount = self.fresh()
        return Total(result, (thing,), both(body, Atom(measure, (thing, amount))), amount)


def misused(node: Tree) -> LogicError:
    return LogicError(f"{shorten(node.label)} cannot be used as it is in {shorten(str(node), 60)}")
