"""NLMaps' queries to OpenStreetMap: `query(nwr(keyval('amenity','cafe')),qtype(count))`."""

from __future__ import annotations

from collections.abc import Iterable

from mr_forms.formalism import is_constant
from mr_forms.formalisms._calls import CallFormalism
from mr_forms.formalisms._notations import TIGHT_CALLS
from mr_forms.notation import Notation
from mr_forms.rewrites.undoing.form_structure import CALLS, Structure
from mr_forms.tree import Tree, is_number, value


class NLMaps(CallFormalism):
    name = "nlmaps"
    notation = Notation(
        name,
        words=r"[^\s(),']+",
        tight=TIGHT_CALLS,
        quotes="'",
        strings="'.*?'",
        backslashed="",
        # It escapes nothing: a string ends at the quote that ends its argument.
        after_string=r"\s*(?:,\s*(?:'|\w+\s*[(),])|\)\s*(?:[,)]|$))",
        head="before",
        bare=r"[^\s(),'=\[\]]+",
        value_quote="'",
    )
    filters = frozenset({"nwr", "area"})
    structure = Structure(CALLS, sorted(filters))

    def leaf(self, name: str) -> Tree:
        return value(name) if is_number(name) else Tree(name)

    def read(self, text: str) -> Tree:
        return super().read(text).rebuild(_mark_keys)

    def conditions(self, template: Tree) -> Iterable[str]:
        return self.predicates(template, is_constant)


def _mark_keys(node: Tree) -> Tree:
    """A tag's key is quoted like a value, but plays the part of a column."""
    if node.children and node.label in ("keyval", "findkey", "key"):
        key = node.children[0].rebuild(lambda part: Tree(part.label, part.children))
        return Tree(node.label, (key, *node.children[1:]))
    return node


FORMALISM = NLMaps()
