"""Which runs of an utterance's words a task may copy."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .actions import written
from .copying import STYLES, Words
from .guiding import Check, Flags
from .task import Task
from .transcription import plain_words

# A copy that has to pass a check is sought among runs of at most this many words.
_LONGEST_CHECKED = 24
_IN_NAMES, _UNIT = "-‐‑'’.&@", "unit"


def inner_marks(words: Words) -> list[str]:
    """For each word: what joins it and the next into one, as in "Ng-Li", "3.5" or "7pm". Else it is empty."""
    marks = [""] * len(words)
    for index, (word, following) in enumerate(pairwise(words.words)):
        if words.gap(index, index + 1) or not word[-1].isalnum():
            continue
        after = words.words[index + 2] if index + 2 < len(words) and not words.gap(index + 1, index + 2) else " "
        is_in_number = word.isdigit() and following in ",:/" and after[0].isdigit()
        # A possessive is no part of a name.
        is_in_name = following in _IN_NAMES and after[0].isalnum() and following + after.lower() not in ("'s", "’s")
        if is_in_number or is_in_name:
            marks[index] = marks[index + 1] = following
        elif word.isdigit() and following.isascii() and following.isalpha():
            marks[index] = _UNIT
    return marks


class Run(NamedTuple):
    """What may follow a run of pointers."""

    pointers: Flags
    # Whether the run may stop as it is, and a flag for each style that it may stop with.
    may_stop: bool
    styles: Sequence[bool]


class Demand(NamedTuple):
    """What is asked of a copy."""

    slot: str
    quote: str
    check: Check | None


class Sources:
    """One utterance, as one task may copy it."""

    def __init__(self, words: Words, task: Task) -> None:
        self.words, self._task, self._rules = words, task, task.copying
        self.plain = np.array(plain_words(words, task.notation), bool)
        self.nothing = np.zeros(len(words), bool)
        self._indices = np.arange(len(words))
        # Whether every form holds all the words, in their order.
        self.copies_all: bool = task.copying.get("all", False)
        self._checked: dict[Demand, dict[int, dict[int, list[bool]]]] = {}

    @cached_property
    def _glued(self) -> list[bool]:
        """For each word, whether a copy of it has to go on to the next."""
        cuts = self._rules.get("cuts")
        return (
            [False] * len(self.words)
            if cuts is None
            else [bool(mark) and mark not in cuts for mark in inner_marks(self.words)]
        )

    @cached_property
    def _may_start(self) -> Flags:
        return ~np.array([False, *self._glued[:-1]], bool)

    def due(self, next_word: int) -> int | None:
        """Where all words are copied: the one whose turn it is."""
        return next((index for index in range(next_word, len(self.plain)) if self.plain[index]), None)

    def _only(self, index: int | None) -> Flags:
        flags: Flags = self.nothing if index is None else self._indices == index
        return flags

    def starts(self, demand: Demand, next_word: int) -> Flags:
        if self.copies_all:
            return self._only(self.due(next_word))
        if (runs := self._runs_that_pass(demand)) is not None:
            return np.isin(self._indices, list(runs)) if runs else self.nothing
        return self._may_start if demand.quote else self._may_start & self.plain

    def going_on(self, demand: Demand, first: int, last: int) -> Run:
        following = last + 1
        if (runs := self._runs_that_pass(demand)) is not None:
            styles = runs[first].get(last, [False] * len(STYLES))
            pointers = self._only(following if max(runs[first]) > last else None)
            return Run(pointers, styles[STYLES.index(self._task.style)], styles)
        can_go_on = following < len(self.plain) and bool(demand.quote or self.plain[following])
        if can_go_on and self._glued[last]:
            return Run(self._only(following), False, [False] * len(STYLES))
        if self.copies_all or self._rules.get("jumps", True):
            return Run(self.starts(demand, following), True, [True] * len(STYLES))
        return Run(self._only(following if can_go_on else None), True, [True] * len(STYLES))

    def _runs_that_pass(self, demand: Demand) -> dict[int, dict[int, list[bool]]] | None:
        """By first and last word, the styles in which a run will do. None where any run will."""
        pattern = self._rules.get("patterns", {}).get(demand.quote + demand.slot)
        if self.copies_all or not (demand.check or pattern):
            return None
        if demand not in self._checked:
            check = demand.check or re.compile(pattern).fullmatch
            runs = self._checked.setdefault(demand, {})
            for first, last in self._whole_runs(bool(demand.quote)):
                said = self.words.spell(range(first, last + 1))
                passing = {style for style in self._styles if check(written(said, style, demand.slot, self._task))}
                if passing:
                    runs.setdefault(first, {})[last] = [style in passing for style in STYLES]
        return self._checked[demand]

    @cached_property
    def _styles(self) -> list[str]:
        return [self._task.style, *self._rules.get("styles", STYLES)]

    def _whole_runs(self, is_in_string: bool) -> list[tuple[int, int]]:
        """Those that cut no name, and no number in words."""
        inside = {index for run in self.words.numbers for index in run[:-1]}
        # Where a number is wanted, "10km" has one.
        glued = [
            is_glued and mark != _UNIT for is_glued, mark in zip(self._glued, inner_marks(self.words), strict=True)
        ]
        glued = self._glued if is_in_string else glued
        runs = []
        for first in np.flatnonzero(self._may_start).tolist():
            for last in range(first, min(first + _LONGEST_CHECKED, len(self.words))):
                if first - 1 in inside or not (is_in_string or self.plain[last]):
                    break
                if not (glued[last] or last in inside):
                    runs.append((first, last))
        return runs
