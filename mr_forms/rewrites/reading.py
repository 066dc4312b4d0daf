"""Reading rewritten forms into trees, so that ISS can measure them."""

from __future__ import annotations

from collections.abc import Iterable

from mr_forms.formalism import Formalism
from mr_forms.frames import Frame
from mr_forms.rewrites.undoing.form_conjuncts import map_conjunctions
from mr_forms.rewrites.undoing.form_items import Items, flatten, join_with, nest
from mr_forms.rewrites.undoing.form_structure import TRIPLES, Syntax
from mr_forms.rewrites.undoing.restoring import kept_verbatim
from mr_forms.rewrites.undoing.undo_factor import AMPERSAND, Statement
from mr_forms.tree import Tree

_FACTORED = "factored"


class Rewritten(Formalism):
    """A formalism that also reads verbatim marks and factored triples. It reads all other rewritten forms itself."""

    def __init__(self, original: Formalism) -> None:
        self.original = original
        self.name, self.notation, self.structure = original.name, original.notation, original.structure
        self.conjunctions, self.stricter, self.files = original.conjunctions, original.stricter, original.files

    def read(self, text: str) -> Tree:
        if kept := kept_verbatim(text, self.notation):
            return self.original.read(kept)
        tokens = self.notation.split(text)
        if not (self.structure and self.structure.family == TRIPLES and AMPERSAND in tokens):
            return self.original.read(text)
        items = map_conjunctions(nest(tokens, self.notation), Syntax(self.notation, self.structure), _as_graphs)
        return self.original.read(self.notation.join(flatten(items))).rebuild(_share)

    def frames(self, text: str) -> list[Frame] | None:
        return self.original.frames(kept_verbatim(text, self.notation) or text)

    def template(self, tree: Tree) -> Tree:
        return self.original.template(tree)

    def conditions(self, template: Tree) -> Iterable[str]:
        return self.original.conditions(template)

    def constructs(self, template: Tree) -> Iterable[str]:
        return self.original.constructs(template)


def _as_graphs(statements: list[Items], is_outermost: bool) -> list[Items]:
    """Each factored statement as a named graph of its triples, which the formalism can read."""

    def as_graph(items: Items) -> Items:
        statement = Statement.read(items) if AMPERSAND in items else None
        return ("GRAPH", _FACTORED, ("{", *join_with(statement.triples(), "."), "}")) if statement else items

    return [as_graph(items) for items in statements]


def _share(node: Tree) -> Tree:
    """A node for each predicate, one above the other, over a leaf for each subject and object."""
    if node.label != "graph" or not node.children or node.children[0].label != _FACTORED:
        return node
    triples = node.children[1].children
    subjects, objects = (tuple(dict.fromkeys(triple.children[side] for triple in triples)) for side in (0, -1))
    children = (subjects[0] if len(subjects) == 1 else Tree(AMPERSAND, subjects), *objects)
    for predicate in reversed(dict.fromkeys(triple.label for triple in triples)):
        children = (Tree(predicate, children),)
    return children[0]
