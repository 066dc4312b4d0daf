"""Prolog goals as logic. The order of goals does not matter."""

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
    mentions,
)
from mr_forms.logic.predicates import Operator, Predicates
from mr_forms.logic.reading import EQUALS, FREQUENCIES, Reader, misused
from mr_forms.tree import Tree

_COMPARISONS = {"<": "<", ">": ">", "=<": "<=", ">=": ">=", **dict.fromkeys([*EQUALS, "==", "=:="], "=")}
_INEQUALITIES = ("\\=", "\\==", "=\\=")


def from_prolog(form: Tree, predicates: Predicates) -> Question:
    if not re.fullmatch(r"answer(_\d+)?", form.label) or len(form.children) < 2:
        raise LogicError("it is not of the shape answer(Variable, Goal)")
    reader = _PrologReader(predicates, form)
    *answers, goal = form.children
    variables, formula = reader.terms(answers)
    return Question(variables, both(formula, reader.goal(goal)))


class _PrologReader(Reader):
    def __init__(self, predicates: Predicates, form: Tree) -> None:
        super().__init__(predicates)
        self.form = form

    def terms(self, nodes: list[Tree]) -> tuple[tuple[Variable, ...], Formula]:
        """A variable for each argument, and what says that some of them are constants."""
        variables, constants = [], []
        for node in nodes:
            variables.append(node.variable or self.fresh())
            if constant := self.constant(node, variables[-1]):
                constants.append(constant)
            elif not node.variable and node != Tree("_"):
                raise misused(node)
        return tuple(variables), both(*constants)

    def goal(self, node: Tree) -> Formula:
        name, parts = self.name(node), list(node.children)
        if not parts:
            raise misused(node)
        if name in (",", "and"):
            return both(*map(self.goal, parts))
        if name in (";", "or"):
            return Or(tuple(self.branches(parts) if name == "or" else map(self.goal, parts)))
        if name in ("\\+", "not"):
            return Not(both(*map(self.goal, parts)))
        if name == "const" and len(parts) == 2:
            return self.naming(*parts)
        if name in ("count", *FREQUENCIES):
            return self.counting(name, node)
        if operator := self.operator(name):
            return self.applying(operator, node)
        arguments, constants = self.terms(parts)
        if name in _COMPARISONS and len(parts) == 2:
            return both(constants, Comparison(_COMPARISONS[name], *arguments))
        if name in _INEQUALITIES and len(parts) == 2:
            return both(constants, Not(Comparison("=", *arguments)))
        return both(constants, Atom(name, arguments))

    def naming(self, thing: Tree, name: Tree) -> Formula:
        if thing.variable and (constant := self.constant(name, thing.variable)):
            return constant
        arguments, constants = self.terms([thing, name])
        return both(constants, Comparison("=", *arguments))

    def branches(self, parts: list[Tree]) -> list[Formula]:
        """In `or(to(A,B), const(B,x), to(A,C), const(C,y))` each `const` belongs to the goal before it."""
        branches: list[Formula] = []
        constants: set[Variable] = set()
        for part in parts:
            named = _named_by(part)
            if named and named not in constants and branches and named in mentions(branches[-1]):
                branches[-1] = both(branches[-1], self.goal(part))
            else:
                branches.append(self.goal(part))
            constants.add(named)
        return branches

    def counting(self, name: str, node: Tree) -> Formula:
        match name, node.children:
            case "count", (counted, goal, count) if counted.variable:
                (result,), constant = self.terms([count])
                return both(constant, Total(result, (counted.variable,), self.goal(goal)))
            case "most" | "fewest", (group, counted, goal) if group.variable and counted.variable:
                return self.most_frequent(name, group.variable, counted.variable, self.goal(goal))
            case "most" | "fewest", (group, goal) if group.variable:
                # What is counted goes unsaid: it is the goal's first other variable.
                body = self.goal(goal)
                if other := next((variable for variable in mentions(body) if variable != group.variable), None):
                    return self.most_frequent(name, group.variable, other, body)
        raise misused(node)

    def applying(self, operator: Operator, node: Tree) -> Formula:
        match operator.kind, node.children:
            case "max" | "min", (thing, goal) if thing.variable:
                body = self.goal(goal)
                given = self.named_outside(goal) - {thing.variable}
                per = tuple(sorted(given.intersection(mentions(body))))
                return Best(thing.variable, operator.kind == "max", body, operator.measure, per)
            case "sum", (thing, goal, total) if thing.variable:
                body = self.goal(goal)
                (result,), constant = self.terms([total])
                if operator.measure:
                    return both(constant, self.sum_of_measure(operator.measure, thing.variable, body, result))
                # Two things may have the same amount, and both count.
                return both(constant, Total(result, _owners(thing.variable, body), body, thing.variable))
        raise misused(node)

    def named_outside(self, goal: Tree) -> set[Variable]:
        inside = {id(node) for node in goal.walk()}
        return {_named_by(node) for node in self.form.walk() if id(node) not in inside} - {""}


def _named_by(node: Tree) -> Variable:
    """The variable of a `const` goal. For anything else it is empty."""
    return node.children[0].variable if node.label == "const" and node.children else ""


def _owners(amount: Variable, body: Formula) -> tuple[Variable, ...]:
    """The arguments of the predicates that give the amount."""
    atoms = [part for part in both(body).parts if isinstance(part, Atom) and amount in part.arguments]
    return tuple(dict.fromkeys(variable for atom in atoms for variable in atom.arguments))
