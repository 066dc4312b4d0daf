"""The reader for notations of the shape `f(a, g(b))`."""

from __future__ import annotations

from abc import abstractmethod

from mr_forms.formalism import Formalism
from mr_forms.meanings import call, conjunction, normalise_number, string
from mr_forms.scanner import END, Scanner
from mr_forms.tree import Tree


class CallFormalism(Formalism):
    # Predicates that are conditions themselves, but whose arguments all hold at once and so have no order.
    filters: frozenset[str] = frozenset()

    @abstractmethod
    def leaf(self, name: str) -> Tree:
        """The leaf for a bare name."""

    def read(self, text: str) -> Tree:
        scanner = Scanner(text, self.notation)
        if scanner.peek(1) != "(":
            raise scanner.error("a form starts with a name and '('")
        tree = self.argument(scanner)
        scanner.finish()
        return tree

    def argument(self, scanner: Scanner) -> Tree:
        if scanner.at_string():
            return scanner.string()
        if scanner.peek() in ("(", ")", "]", ",", "=", END):
            raise scanner.unexpected("a name or a value")
        name = scanner.take()
        return Tree(name, self.arguments(scanner)) if scanner.accept("(") else self.leaf(name)

    def arguments(self, scanner: Scanner) -> tuple[Tree, ...]:
        if scanner.accept(")"):
            return ()
        children = [self.argument(scanner)]
        while scanner.accept(","):
            children.append(self.argument(scanner))
        scanner.expect(")", "',' or ')'")
        return tuple(children)

    def meaning(self, text: str) -> Tree:
        return self._next_meaning(Scanner(text, self.notation))

    def _next_meaning(self, scanner: Scanner) -> Tree:
        if scanner.at_string():
            return string(scanner.take(), self.notation)
        name = scanner.take()
        if not scanner.accept("("):
            return normalise_number(self.leaf(name))
        arguments = []
        while not scanner.accept(")"):
            arguments.append(self._next_meaning(scanner))
            scanner.accept(",")
        if name.lower() in self.conjunctions or name in self.filters:
            return conjunction(name.lower(), arguments)
        return call(name, arguments)
