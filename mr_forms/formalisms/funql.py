"""FunQL: `answer(river(loc_2(stateid('ohio'))))`."""

from __future__ import annotations

from mr_forms.formalisms._calls import CallFormalism
from mr_forms.formalisms._notations import TIGHT_CALLS, word_without
from mr_forms.logic.formulas import Question
from mr_forms.logic.from_funql import from_funql
from mr_forms.logic.predicates import Predicates
from mr_forms.notation import Notation
from mr_forms.rewrites.undoing.form_structure import CALLS, Structure
from mr_forms.tree import Tree, value


class FunQL(CallFormalism):
    name = "funql"
    notation = Notation(
        name,
        words=word_without("(),"),
        tight=TIGHT_CALLS,
        head="before",
        bare=word_without(r"(),=\[\]"),
        value_quote="'",
    )
    conjunctions = frozenset({"and", "intersect", "intersection"})
    structure = Structure(CALLS, sorted(conjunctions))

    def leaf(self, name: str) -> Tree:
        return Tree(name) if name in ("all", "_") else value(name)

    def logic(self, tree: Tree, predicates: Predicates) -> Question:
        return from_funql(tree, predicates)


FORMALISM = FunQL()
