"""Lambda calculus as logic. A binder is `(count $0 body)` or `(count (lambda $0 body))`."""

from __future__ import annotations

from mr_forms.logic.formulas import (
    Atom,
    Best,
    Comparison,
    Formula,
    Not,
    Or,
    Question,
    Total,
    Variable,
    both,
    mentions,
)
from mr_forms.logic.predicates import Predicates
from mr_forms.logic.reading import EQUALS, Reader, misused
from mr_forms.tree import Tree

_LAMBDAS = ("lambda", "λ")
_ORDERS = ("<", "<=", ">", ">=")
_CONNECTIVES = ("and", "or", "not", "exists", "forall")
_TERM_BINDERS = ("the", "iota", "count", "sum", "max", "min", "argmax", "argmin")

# The variable of the logic that each of the form's bound variables stands for.
_Scope = dict[str, Variable]


def from_lambda(form: Tree, predicates: Predicates) -> Question:
    return _LambdaReader(predicates).question(form)


class _LambdaReader(Reader):
    def question(self, node: Tree) -> Question:
        scope: _Scope = {}
        while self.is_lambda(node):
            bound, node = node.children
            scope[bound.variable] = self.fresh()
        if scope or self.name(node) in _CONNECTIVES:
            return Question(tuple(scope.values()), self.formula(node, scope))
        if self.is_term(node):
            answer, formula = self.term(node, scope)
            return Question((answer,), formula)
        # As in the other notations, a statement about a thing is answered by that thing, if it is true.
        arguments, formula = self.statement(node, scope)
        return Question(arguments[:1], formula)

    def is_lambda(self, node: Tree) -> bool:
        return self.name(node) in _LAMBDAS and len(node.children) == 2 and bool(node.children[0].variable)

    def is_term(self, node: Tree) -> bool:
        name = self.name(node)
        return not node.children or name in _TERM_BINDERS or self.predicates.has(name, len(node.children) + 1)

    def bodies(self, node: Tree, variable: Variable, scope: _Scope) -> list[tuple[Tree, _Scope]]:
        """What a binder holds, each with the scope in which `variable` is the one that it binds."""
        if node.children and (bound := node.children[0].variable):
            return [(body, scope | {bound: variable}) for body in node.children[1:]]
        if not all(map(self.is_lambda, node.children)):
            raise misused(node)
        return [(child.children[1], scope | {child.children[0].variable: variable}) for child in node.children]

    def formula(self, node: Tree, scope: _Scope) -> Formula:
        match self.name(node), node.children:
            case _, ():
                raise misused(node)
            case "and", parts:
                return both(*(self.formula(part, scope) for part in parts))
            case "or", parts:
                return Or(tuple(self.formula(part, scope) for part in parts))
            case "not", (body,):
                return Not(self.formula(body, scope))
            case "implies", (condition, consequence):
                return Not(both(self.formula(condition, scope), Not(self.formula(consequence, scope))))
            case "exists", _:
                return both(*(self.formula(*body) for body in self.bodies(node, self.fresh(), scope)))
            case "forall", _:
                return self.universal(node, scope)
        return self.statement(node, scope)[1]

    def universal(self, node: Tree, scope: _Scope) -> Formula:
        """Its body must be an implication, whose condition says what the variable ranges over."""
        match [self.formula(*body) for body in self.bodies(node, self.fresh(), scope)]:
            case [Not() as no_exception]:
                return no_exception
        raise misused(node)

    def statement(self, node: Tree, scope: _Scope) -> tuple[tuple[Variable, ...], Formula]:
        """A predicate or a comparison, and its arguments."""
        name = self.name(node)
        arguments, formula = self.terms(node.children, scope)
        if name in (*EQUALS, *_ORDERS) and len(arguments) == 2:
            return arguments, both(formula, Comparison("=" if name in EQUALS else name, *arguments))
        return arguments, both(formula, Atom(name, arguments))

    def terms(self, nodes: tuple[Tree, ...], scope: _Scope) -> tuple[tuple[Variable, ...], Formula]:
        terms = [self.term(node, scope) for node in nodes]
        return tuple(variable for variable, _ in terms), both(*(formula for _, formula in terms))

    def term(self, node: Tree, scope: _Scope) -> tuple[Variable, Formula]:
        """A variable for the thing that the node stands for, and what makes it that thing."""
        if node.variable:
            return scope.get(node.variable, node.variable), both()
        result = self.fresh()
        if not node.children:
            if constant := self.constant(node, result):
                return result, constant
            raise misused(node)
        if self.name(node) in _TERM_BINDERS:
            return result, self.binder(node, result, scope)
        # A function is a predicate whose last argument is its value.
        arguments, formula = self.terms(node.children, scope)
        return result, both(formula, Atom(self.name(node), (*arguments, result)))

    def binder(self, node: Tree, result: Variable, scope: _Scope) -> Formula:
        name = self.name(node)
        bound = self.fresh() if name in ("count", "sum") else result
        match name, self.bodies(node, bound, scope):
            case "the" | "iota", [body]:
                return self.formula(*body)
            case "count", [body]:
                return Total(result, (bound,), self.formula(*body))
            case "sum", [body, measure]:
                amount, measuring = self.term(*measure)
                return Total(result, (bound,), both(self.formula(*body), measuring), amount)
            case "max" | "min", [body]:
                return _best(bound, name == "max", self.formula(*body), scope)
            case "argmax" | "argmin", [body, measure]:
                amount, measuring = self.term(*measure)
                return _best(amount, name == "argmax", both(self.formula(*body), measuring), scope)
        raise misused(node)


def _best(key: Variable, is_greatest: bool, body: Formula, scope: _Scope) -> Best:
    """Each value of the variables that are bound outside it has a best of its own."""
    used = set(mentions(body))
    return Best(key, is_greatest, body, per=tuple(variable for variable in scope.values() if variable in used))
