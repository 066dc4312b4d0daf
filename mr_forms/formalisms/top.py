"""TOP's intents and slots: `[IN:GET_EVENT concerts in [SL:LOCATION Oslo ] ]`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from mr_forms.formalism import Formalism
from mr_forms.frames import NO_NAME, Frame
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


def _slots(intent: Tree) -> list[Tree]:
    """By name. Those of one name keep their order, as the stops on a route must."""
    return sorted((child for child in intent.children if not child.is_value), key=lambda slot: slot.label)


def _filling(node: Tree) -> str:
    """The normal form of what a node holds. An intent that fills a slot and has none itself is known by its words."""
    parts = node.children if node.label.startswith("SL:") else _slots(node) or node.children
    return " ".join([part.label if part.is_value else f"[{part.label} {_filling(part)} ]" for part in parts])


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

    def meaning(self, text: str) -> Tree:
        [frame] = self.frames(text)
        return Tree(frame.intent, tuple(Tree(name, (Tree(filling),)) for name, filling in frame.slots))

    def frames(self, text: str) -> list[Frame]:
        root = self.read(text)
        # A slot may stand alone, in a form without an intent.
        intent, slots = (NO_NAME, [root]) if root.label.startswith("SL:") else (root.label, _slots(root))
        return [Frame(intent, tuple((slot.label, _filling(slot)) for slot in slots))]

    def unordered_parts(self, text: str) -> Iterable[list[str]]:
        [frame] = self.frames(text)
        if len(dict(frame.slots)) > 1:
            yield [f"{name} {filling}" for name, filling in frame.slots]

    def template(self, tree: Tree) -> Tree:
        return super().template(tree).rebuild(_drop_carrier_words)

    def values(self, tree: Tree) -> Iterable[Tree]:
        return super().values(tree.rebuild(_drop_carrier_words))

    def conditions(self, template: Tree) -> Iterable[str]:
        yield template.label
        for node in template.walk():
            yield from (f"{node.label} › {child.label}" for child in node.children if not child.is_value)


FORMALISM = Top()
