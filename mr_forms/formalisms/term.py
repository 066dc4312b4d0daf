"""Function calls of any kind: `search(city="Oslo", sort=price, stars=[4, 5])`."""

from __future__ import annotations

from collections.abc import Iterable

from mr_forms.formalism import is_constant
from mr_forms.formalisms._calls import CallFormalism
from mr_forms.formalisms._spellings import TIGHT_CALLS, word_without
from mr_forms.notation import Notation
from mr_forms.scanner import Scanner
from mr_forms.tree import Tree, each_type_once, value


class Term(CallFormalism):
    name = "term"
    notation = Notation(
        name,
        words=word_without(r"(),\[\]="),
        brackets="()[]",
        tight=TIGHT_CALLS,
        head="before",
        bare=r"-?\w+(?:\.\w+)*",
        value_quote='"',
    )

    def leaf(self, name: str) -> Tree:
        if name.lower() in ("true", "false"):
            return value(name, "boolean")
        leaf = value(name)
        return Tree(name) if leaf.type == "string" else leaf

    def argument(self, scanner: Scanner) -> Tree:
        if scanner.accept("["):
            return Tree("[]", self.arguments(scanner, "]"))
        if scanner.peek(1) == "=" and scanner.peek()[0] not in "()],='\"":
            keyword = scanner.take() + scanner.take()
            return Tree(keyword, (self.argument(scanner),))
        return super().argument(scanner)

    def template(self, tree: Tree) -> Tree:
        return super().template(tree).rebuild(_shorten_list)

    def conditions(self, template: Tree) -> Iterable[str]:
        # A call without arguments is a leaf, and is still what a call with them adds to.
        return self.predicates(template, is_constant) if template.children else [template.label]


def _shorten_list(node: Tree) -> Tree:
    return Tree("[]", each_type_once(node.children)) if node.label == "[]" else node


FORMALISM = Term()
