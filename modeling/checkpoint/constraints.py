"""Which actions may come next: those that keep the form balanced, follow its guide, and copy as the rows do."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .actions import written
from .balancing import Balance
from .copy_rules import Demand, Sources
from .copying import STYLES
from .guiding import Flags, Guide, Unguided
from .json_guide import JsonGuide
from .learned_guide import LearnedGuide
from .task import Task
from .tree_state import POINTER, State, TreeTracker
from .vocabulary import END, FIRST_SYMBOL, UNKNOWN, table_size


class Progress(NamedTuple):
    """All that a sequence of actions has settled."""

    guided: Hashable
    tree: State = State()
    # The word after the last one copied.
    next_word: int = 0
    # Of the last run of pointers: its first word, and what was asked of it.
    first_word: int = 0
    demand: Demand = Demand("", "", None)
    after_text: Callable[[str], Hashable] | None = None


class Constraints:
    def __init__(self, task: Task) -> None:
        self._task, self._first_pointer = task, table_size(task)
        self._balance, self._tracker = Balance(task), TreeTracker(task)
        self._closed = np.array([len(symbol.closes) - len(symbol.opens) for symbol in task.symbols], int)

    @cached_property
    def _guide(self) -> Guide:
        if self._task.schema:
            return JsonGuide(self._task.schema, self._task.symbols)
        return LearnedGuide(self._task) if self._task.syntax else Unguided(len(self._task.symbols))

    @property
    def start(self) -> Progress:
        return Progress(self._guide.start)

    def advance(self, progress: Progress, action: int, sources: Sources) -> Progress:
        guided, tree, next_word, first_word, demand, after_text = progress
        if action >= self._first_pointer:
            next_word = action - self._first_pointer + 1
            if tree.edge != POINTER:
                first_word, demand = next_word - 1, self._demand(progress)
                guided, after_text = self._guide.after_copy(guided), self._guide.options(guided).after_text
        elif action >= FIRST_SYMBOL:
            guided, after_text = self._guide.after_symbol(guided, action - FIRST_SYMBOL), None
        if after_text:
            style = STYLES[action - UNKNOWN - 1] if action < FIRST_SYMBOL else self._task.style
            said = sources.words.spell(range(first_word, next_word))
            guided = after_text(written(said, style, demand.slot, self._task))
        return Progress(guided, self._tracker.advance(tree, action), next_word, first_word, demand, after_text)

    def _demand(self, progress: Progress) -> Demand:
        return Demand(progress.tree.slot, progress.tree.quote, self._guide.options(progress.guided).check)

    def allowed(self, progress: Progress, sources: Sources) -> Flags:
        """A flag for each id of an action, the pointers included."""
        tree, options = progress.tree, self._guide.options(progress.guided)
        balanced, may_copy = self._balance.allowed(tree)
        flags = np.concatenate([balanced, sources.nothing])
        styles, symbols = flags[UNKNOWN + 1 : FIRST_SYMBOL], flags[FIRST_SYMBOL : self._first_pointer]
        symbols &= options.symbols
        flags[END] &= options.may_end
        if tree.edge == POINTER:
            run = sources.going_on(progress.demand, progress.first_word, progress.next_word - 1)
            flags[self._first_pointer :] = run.pointers
            styles &= run.styles
            if not run.may_stop:
                flags[END], symbols[:] = False, False
        elif may_copy and options.may_copy:
            flags[self._first_pointer :] = sources.starts(self._demand(progress), progress.next_word)
        if sources.copies_all:
            self._keep_to_the_words(flags, progress, sources)
        return flags

    def _keep_to_the_words(self, flags: Flags, progress: Progress, sources: Sources) -> None:
        """The form ends when its words do: no sooner, and with no bracket opened after them."""
        symbols = flags[FIRST_SYMBOL : self._first_pointer]
        if sources.due(progress.next_word) is not None:
            flags[END] = False
            if self._task.single_root:
                symbols &= self._closed < len(progress.tree.opened)
        elif flags[END]:
            symbols &= self._closed >= 0
