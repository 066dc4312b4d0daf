"""A formalism from a user's Lark grammar, in which names mark the values, variables, conditions and conjunctions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from mr_forms.errors import MrkitError
from mr_forms.formalism import Formalism, as_condition
from mr_forms.grammar.compiling import Parser
from mr_forms.grammar.files import Files
from mr_forms.grammar.symbols import CONJUNCTIONS
from mr_forms.grammar.trees import is_condition, meaning_of, operands_in, trees_of
from mr_forms.meanings import AND
from mr_forms.rewrites.undoing.form_structure import GRAMMAR, Structure
from mr_forms.rewrites.undoing.grammar_syntax import CONJUNCTION_SIGN, VARIABLE_SIGN
from mr_forms.tree import Tree

_NEEDS_CONJUNCTION = "For order and implied, name the rule that joins conditions 'and' or 'conjunction'."
_NEEDS_VARIABLE = "For variables, name a rule or terminal 'variable', or end its name in '_variable'."


class Grammar(Formalism):
    """Rules, aliases and terminals named `value`, `variable` and `condition`, or ending in `_value` and so on.

    The operands of a rule or alias named `and` or `conjunction` may come in any order.
    """

    conjunctions = CONJUNCTIONS

    def __init__(self, path: str, files: Mapping[str, str] | None = None) -> None:
        """With the `files` of an earlier grammar, `path` is only a name among them."""
        self.name = Path(path).name
        self._sources = Files(None if files else Path(path).expanduser().parent, files or {})
        self.files = self._sources.texts
        self._parser = parser = Parser(self.name, self._sources)
        marks = {own.mark for own in parser.productions} | {own.mark for own in parser.rules.terminals}
        if "condition" not in marks:
            raise MrkitError(f"{path} marks no condition. Name a rule 'condition', or end its name in '_condition'.")
        has_variables, has_conjunctions = "variable" in marks, any(own.conjunction for own in parser.productions)
        self.structure = Structure(
            GRAMMAR,
            conjunctions=[CONJUNCTION_SIGN] * has_conjunctions,
            variable=rf"(?s)\{VARIABLE_SIGN}.*" * has_variables,
            grammar=parser.to_data(),
        )
        needs = [_NEEDS_CONJUNCTION] * (not has_conjunctions) + [_NEEDS_VARIABLE] * (not has_variables)
        self.rewrite_hint = " ".join(needs)

    @property
    def paths(self) -> list[Path]:
        """The files that were read: the grammar's, and those that it imports, but for lark's own."""
        return [self._sources.path(name) for name in self.files] if self._sources.folder else []

    def read(self, text: str) -> Tree:
        return trees_of([self._parser.derive(text)])[0]

    def meaning(self, text: str) -> Tree:
        return meaning_of(self._parser.derive(text))

    def same_text(self, one: str, other: str) -> bool:
        """Only the grammar knows where a space is a character like any other, as it is in a regular expression."""
        return one == other or (super().same_text(one, other) and self.meaning(one) == self.meaning(other))

    @property
    def unordered(self) -> frozenset[str]:
        return frozenset({AND})

    def unordered_parts(self, text: str) -> Iterable[list[str]]:
        return operands_in(self._parser.derive(text))

    def conditions(self, template: Tree) -> Iterable[str]:
        return (as_condition(node, is_condition) for node in template.walk() if is_condition(node))
