"""What counts against a whole form, beside its probability. Each penalty is in nats."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

from .copying import Words
from .known_values import SaidValues
from .task import Task
from .task_rewrites import TaskRewrites
from .vocabulary import FIRST_SYMBOL, Vocabulary, table_size

_UNANSWERED_WORD = 3.0
_NO_WAY_BACK = 20.0


def cue_key(word: str) -> str:
    """A task is published, and its rows' words may be people's names. So it stores only their checksums."""
    return f"{zlib.crc32(word.lower().encode(errors='replace')):08x}"


class Penalties:
    def __init__(self, task: Task) -> None:
        self._cues, self._first_pointer = task.cues, table_size(task)
        self._rewrites, self._vocabulary = TaskRewrites(task), Vocabulary(task)

    def at_end(self, actions: Sequence[int], words: Words, said: SaidValues | None = None) -> float:
        penalty = _UNANSWERED_WORD * self._count_unanswered(actions, words) if self._cues else 0.0
        penalty += said.at_end(actions) if said else 0.0
        return penalty + _NO_WAY_BACK if self._rewrites.names and not self._is_restorable(actions, words) else penalty

    def _is_restorable(self, actions: Sequence[int], words: Words) -> bool:
        return self._rewrites.undo(self._vocabulary.to_form(self._vocabulary.from_ids(actions), words)) is not None

    def _count_unanswered(self, actions: Sequence[int], words: Words) -> int:
        """The words that the training forms always answer to, and this one does not. That is a dropped constraint."""
        symbols = {action - FIRST_SYMBOL for action in actions}
        copied = {action - self._first_pointer for action in actions}
        answers = (self._cues.get(cue_key(word)) for index, word in enumerate(words.words) if index not in copied)
        return sum(own is not None and symbols.isdisjoint(own) for own in answers)
