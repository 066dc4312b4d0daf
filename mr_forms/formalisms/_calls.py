"""The reader for notations of the shape `f(a, g(b))`."""

from __future__ import annotations

from abc import abstractmethod

from mr_forms.formalism import Formalism
from mr_forms.scanner import END, Scanner
from mr_forms.tree import Tree


class CallFormalism(Formalism):
    @abstractmethod
    def leaf(self, name: str) -> Tree:
        """The leaf for a bare name."""

    def read(self, text: str) -> Tree:
        scanner = Scanner(text, self.notation)
        if scanner.peek(1) != "(" and scanner.peek() != "[":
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
        return Tree(name, self.arguments(scanner, ")")) if scanner.accept("(") else self.leaf(name)

    def arguments(self, scanner: Scanner, closer: str) -> tuple[Tree, ...]:
        if scanner.accept(closer):
            return ()
        children = [self.argument(scanner)]
        while scanner.accept(","):
            children.append(self.argument(scanner))
        scanner.expect(closer, f"',' or '{closer}'")
        return tuple(children)
