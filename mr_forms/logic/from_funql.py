"""FunQL as logic. Each call is a set, and becomes the formula that says that a variable is in it."""

from __future__ import annotations

import re

from mr_forms.logic.formulas import (
    Atom,
    Best,
    Comparison,
    Formula,
    LogicError,
    Not,
    Or,
    Question,
    Total,
    Variable,
    both,
)
from mr_forms.logic.predicates import Operator, Predicates
from mr_forms.logic.reading import EQUALS, FREQUENCIES, Reader, misused
from mr_forms.tree import Tree

_INTERSECTIONS = ("and", "intersect", "intersection", *EQUALS)
# `loc_2(x)` is what stands in `loc` to x, with x as the second argument.
_RELATION = re.compile(r"(.+)_(\d)")
# `largest_one(population_1(x))` is the x with the largest population.
_OWNER_SUFFIX = "_one"
_MOST_COLUMNS = 8


def from_funql(form: Tree, predicates: Predicates) -> Question:
    if form.label != "answer" or len(form.children) != 1:
        raise LogicError("it is not of the shape answer(set)")
    return _FunqlReader(predicates).question(form.children[0])


class _FunqlReader(Reader):
    def question(self, node: Tree) -> Question:
        """Only the outermost call may be a function with several values, which make the answer's columns."""
        name = self.name(node)
        arities = [arity for arity in range(1, _MOST_COLUMNS + 2) if self.predicates.has(name, arity)]
        if len(node.children) == 1 and arities and arities[0] > 2:
            thing, *answers = (self.fresh() for _ in range(arities[0]))
            return Question(tuple(answers), both(self.member(thing, node.children[0]), Atom(name, (thing, *answers))))
        answer = self.fresh()
        return Question((answer,), self.member(answer, node))

    def member(self, thing: Variable, node: Tree) -> Formula:
        if constant := self.constant(node, thing):
            return constant
        name = self.name(node)
        match name, node.children:
            case "all", ():
                return both()
            case _, ():
                raise misused(node)
            case _, parts if name in _INTERSECTIONS:
                return both(*(self.member(thing, part) for part in parts))
            case "or" | "union", parts:
                return Or(tuple(self.member(thing, part) for part in parts))
            case "const", (inner,):
                return self.member(thing, inner)
            case "not", (inner,):
                return Not(self.member(thing, inner))
            case "exclude", (kept, dropped):
                return both(self.member(thing, kept), Not(self.member(thing, dropped)))
            case "count", (inner,):
                counted = self.fresh()
                return Total(thing, (counted,), self.member(counted, inner))
            case _, (inner,) if name in FREQUENCIES:
                return self.frequency(name, thing, inner)
            case _, (inner,) if operator := self.operator(name):
                return self.applying(operator, thing, inner)
            case _, (inner,) if (operator := self.operator(name.removesuffix(_OWNER_SUFFIX))) and inner.children:
                return self.owner(operator, thing, inner)
        return self.predicate(thing, node)

    def with_source(self, thing: Variable, node: Tree) -> tuple[Variable, Formula]:
        """Also gives the variable of the set from which the outermost relation leads to `thing`."""
        first = len(self.made)
        formula = self.member(thing, node)
        if len(self.made) == first:
            raise misused(node)
        return self.made[first], formula

    def frequency(self, name: str, thing: Variable, node: Tree) -> Formula:
        outer = self.fresh()
        inner, body = self.with_source(outer, node)
        group, counted = (inner, outer) if self.predicates.most_is_inner else (outer, inner)
        return both(self.most_frequent(name, group, counted, body), Comparison("=", thing, group))

    def applying(self, operator: Operator, thing: Variable, inner: Tree) -> Formula:
        if operator.kind != "sum":
            return Best(thing, operator.kind == "max", self.member(thing, inner), operator.measure)
        part = self.fresh()
        if operator.measure:
            return self.sum_of_measure(operator.measure, part, self.member(part, inner), thing)
        # Two things may have the same amount, and both count.
        owner, body = self.with_source(part, inner)
        return Total(thing, (owner,), body, part)

    def owner(self, operator: Operator, thing: Variable, measured: Tree) -> Formula:
        if operator.kind == "sum" or len(measured.children) != 1:
            raise misused(measured)
        amount = self.fresh()
        body = both(self.member(thing, measured.children[0]), self.relation(amount, thing, measured))
        return Best(amount, operator.kind == "max", body)

    def predicate(self, thing: Variable, node: Tree) -> Formula:
        name, parts = self.name(node), node.children
        has_one_more = len(parts) > 1 and self.predicates.has(name, len(parts) + 1)
        if has_one_more and all(part.is_value for part in parts):
            # `pays_over(100, hour)` is a test with settings.
            settings = [self.fresh() for _ in parts]
            return both(*map(self.member, settings, parts), Atom(name, (thing, *settings)))
        if self.predicates.has(name, len(parts)) and not has_one_more:
            # `river(x)` keeps those of its first set of which it is true.
            arguments = [thing, *(self.fresh() for _ in parts[1:])]
            return both(*map(self.member, arguments, parts), Atom(name, tuple(arguments)))
        arguments = [self.fresh() for _ in parts]
        call = self.relation(thing, arguments[0], node) if len(parts) == 1 else Atom(name, (*arguments, thing))
        return both(*map(self.member, arguments, parts), call)

    def relation(self, thing: Variable, given: Variable, node: Tree) -> Atom:
        """Without a suffix, what is given is the first argument."""
        name = self.name(node)
        suffixed = _RELATION.fullmatch(name)
        if self.predicates.has(name, 2) or not suffixed:
            return Atom(name, (given, thing))
        position = int(suffixed[2]) - self.predicates.first_argument
        if position not in (0, 1):
            raise misused(node)
        return Atom(self.predicates.name(suffixed[1]), (thing, given) if position else (given, thing))
