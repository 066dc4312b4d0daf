"""Any string. A parser can be trained on it, but it has no structure for ISS to measure."""

from __future__ import annotations

from collections.abc import Iterable

from mr_forms.errors import MrkitError
from mr_forms.formalism import Formalism
from mr_forms.notation import NOTHING, Notation
from mr_forms.tree import Tree, value


class Text(Formalism):
    name = "text"
    notation = Notation(name, words=r"\s+|\S+", brackets="", tight=None, quotes="", names=NOTHING)
    reads_anything = True

    def read(self, text: str) -> Tree:
        return value(" ".join(text.split()), "string")

    def conditions(self, template: Tree) -> Iterable[str]:
        raise MrkitError("'text' has no trees, so it has no ISS. Name a formalism, or give a .lark grammar.")


FORMALISM = Text()
