"""TOP's intents and slots: `[IN:GET_EVENT concerts in [SL:LOCATION Oslo ] ]`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from mr_forms.formalism import Formalism
from mr_forms.notation import ANY, NOTHING, Notation
from mr_forms.scanner import Scanner
from mr_forms.tree import Tree, value

_LABEL = re.compile(r"(?:IN|SL):.+", re.IGNORECASE)


def _rest_of_node(scanner: Scanner) -> Tree:
    if not _LABEL.fullmatch(scanner.peek()):
        raise scanner.unexpected("a label such as IN:NAME or SL:NAME")
    label = scanner.take().upper()
    children = []
    while not scanner.accept("]"):
        if scanner.accept("["):
            children.append(_rest_of_node(scanner))
            continue
        words = []
        while scanner.peek() not in ("[", "]"):
            words.append(scanner.take())
        children.append(value(" ".join(words), "string"))
    return Tree(label, tuple(children))


def _drop_carrier_words(node: Tree) -> Tree:
    """Words that fill no slot are the question's wording, not its meaning."""
    if node.label.startswith("SL:") and len(node.children) == 1:
        return node
    return node._replace(children=tuple(child for child in node.children if not child.is_value))


class Top(Formalism):
    name = "top"
    notation = Notation(
        name, words=r"[^\s\[\]]+", brackets="[]", tight=((r"\[", ANY),), quotes="", head="after", names=NOTHING
    )
    conjunctions = frozenset()

    def read(self, text: str) -> Tree:
        scanner = Scanner(text, self.notation)
        scanner.expect("[")
        tree = _rest_of_node(scanner)
        scanner.finish()
        return tree

    def template(self, tree: Tree) -> Tree:
        return super().template(tree).rebuild(_drop_carrier_words)

    def conditions(self, template: Tree) -> Iterable[str]:
        yield template.label
        for node in template.walk():
            yield from (f"{node.label} › {child.label}" for child in node.children if not child.is_value)


FORMALISM = Top()
