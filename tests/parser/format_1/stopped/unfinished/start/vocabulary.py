"""One task's actions: forms to actions, actions to ids, and back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .actions import Action, Symbol, render
from .amr_linear import linearise, restore
from .copying import STYLES, Words
from .form_tokens import NOTATIONS
from .transcription import Transcriber

# Ids: these two, the styles, the task's symbols, and then a pointer for each word. END also starts a sequence.
END, UNKNOWN = 0, 1
FIRST_SYMBOL = 2 + len(STYLES)


def table_size(task: Mapping[str, Any]) -> int:
    return FIRST_SYMBOL + len(task["symbols"])


class Vocabulary:
    def __init__(self, task: Mapping[str, Any]) -> None:
        self.family: str = task["notation"]
        self.notation = NOTATIONS[self.family]
        self.style: str = task["style"]
        self.never_copied = frozenset(task["never_copied"])
        self.symbols = [Symbol.from_code(code) for code in task["symbols"]]
        self.size = table_size(task)
        self._table: list[Symbol | str] = [*STYLES, *self.symbols]
        self._ids = {action: index for index, action in enumerate(self._table, UNKNOWN + 1)}
        self._beginnings = {symbol.text[:end] for symbol in self.symbols for end in range(len(symbol.text) + 1)}

    def tokens(self, form: str) -> list[str]:
        return self.notation.split(linearise(form) if self.family == "amr" else form)

    def transcribe(self, form: str, words: Words) -> list[Action]:
        """The form's actions, token by token."""
        tokens = self.tokens(form)
        actions = Transcriber(words, self.family, self.style).actions(tokens, self.never_copied)
        has_copies = any(isinstance(action, int) for action in actions)
        if has_copies and render(actions, words, self.notation, self.style) != self.notation.join(tokens):
            return Transcriber(words, self.family, self.style).actions(tokens, tokens)
        return actions

    def shorten(self, actions: Sequence[Action]) -> list[Action]:
        """Fuse symbols into the longest that the task knows, and leave the last brackets to END."""
        fused: list[Action] = []
        start = 0
        while start < len(actions):
            best, end = actions[start], start + 1
            joined = best
            for index in range(start + 1, len(actions)):
                following = actions[index]
                if not (isinstance(joined, Symbol) and isinstance(following, Symbol)):
                    break
                joined = joined.fuse(following)
                if joined.text not in self._beginnings:
                    break
                if joined in self._ids:
                    best, end = joined, index + 1
            fused.append(best)
            start = end
        while fused and isinstance(fused[-1], Symbol) and fused[-1].only_closes:
            fused.pop()
        return fused

    def to_actions(self, form: str, words: Words) -> list[Action]:
        return self.shorten(self.transcribe(form, words))

    def to_form(self, actions: Iterable[Action], words: Words) -> str:
        form = render(actions, words, self.notation, self.style)
        return restore(form) if self.family == "amr" else form

    def to_ids(self, actions: Iterable[Action]) -> list[int]:
        """A symbol that training never showed is UNKNOWN, which the decoder cannot emit."""
        return [*(self.size + a if isinstance(a, int) else self._ids.get(a, UNKNOWN) for a in actions), END]

    def from_ids(self, ids: Iterable[int]) -> list[Action]:
        return [id - self.size if id >= self.size else self._table[id - UNKNOWN - 1] for id in ids if id > UNKNOWN]
