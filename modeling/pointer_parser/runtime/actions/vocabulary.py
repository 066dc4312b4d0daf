"""One task's actions: forms to actions, actions to ids, and back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from pointer_parser.runtime.actions.alignment import Aligner
from pointer_parser.runtime.actions.amr import linearise, restore
from pointer_parser.runtime.actions.rendering import Action, render
from pointer_parser.runtime.actions.spacing import with_usual_spaces, without_usual_spaces
from pointer_parser.runtime.actions.transcription import Transcriber
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import STYLES, Words

# Ids: these two, the styles, the task's symbols, and then a pointer for each word. END also starts a sequence.
END, UNKNOWN, FIRST_STYLE = 0, 1, 2
FIRST_SYMBOL = FIRST_STYLE + len(STYLES)


def table_size(task: Task) -> int:
    return FIRST_SYMBOL + len(task.symbols)


class Vocabulary:
    def __init__(self, task: Task) -> None:
        self.task, self.notation = task, task.notation
        self.size = table_size(task)
        self._table: list[Symbol | str] = [*STYLES, *task.symbols]
        self._ids = {action: index for index, action in enumerate(self._table, FIRST_STYLE)}

    @cached_property
    def _beginnings(self) -> set[str]:
        return {symbol.text[:end] for symbol in self.task.symbols for end in range(len(symbol.text) + 1)}

    def tokens(self, form: str) -> list[str]:
        return self.notation.split(
            linearise(form, self.notation) if self.notation.is_graph else self.notation.plain(form)
        )

    def transcribe(self, form: str, words: Words) -> list[Action]:
        """The form's actions, token by token."""
        tokens = self.tokens(form)
        return Transcriber(words, self.task).actions(tokens, Aligner(words, self.task).align(tokens))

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
        return without_usual_spaces(self.shorten(self.transcribe(form, words)), words, self.task.spacing)

    def to_form(self, actions: Iterable[Action], words: Words) -> str:
        form = render(with_usual_spaces(list(actions), words, self.task.spacing), words, self.task)
        return restore(form, self.notation) if self.notation.is_graph else form

    def to_ids(self, actions: Iterable[Action]) -> list[int]:
        """A symbol that training never showed is UNKNOWN, which the decoder cannot emit."""
        return [*(self.size + a if isinstance(a, int) else self._ids.get(a, UNKNOWN) for a in actions), END]

    def from_ids(self, ids: Iterable[int]) -> list[Action]:
        return [id - self.size if id >= self.size else self._table[id - FIRST_STYLE] for id in ids if id > UNKNOWN]
