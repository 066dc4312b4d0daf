"""Where a copy of an utterance's words may start and stop, so that it cuts no value in two."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pointer_parser.runtime.actions.alignment import plain_words
from pointer_parser.runtime.actions.rendering import written
from pointer_parser.runtime.arrays import Flags
from pointer_parser.runtime.task import ANY_SLOT, CopyRules, Task
from pointer_parser.runtime.text.numbers.spans import as_digits
from pointer_parser.runtime.text.words import STYLES, Words

# A copy that has to pass a check is sought among runs of at most this many words.
_LONGEST_CHECKED = 24
_IN_NAMES, BEFORE_UNIT = "-‐‑'’.&@", "unit"

# Whether a copy will do, given its text as the form will write it.
CopyCheck = Callable[[str], object]
# By its first word and its last: a flag for each style in which a run passes a check.
PassingRuns = dict[int, dict[int, list[bool]]]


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
            marks[index] = BEFORE_UNIT
    return marks


def value_joints(words: Words) -> dict[int, str]:
    """By each word after which a number or an address goes on: the kind of joint, which rows may show to be a cut.

    >>> value_joints(Words("minus five at 8:15"))
    {0: 'minus 0', 3: '0 :', 4: ': 0'}
    """
    joints = {index: "address" for address in words.addresses for index in address[:-1]}
    for number in words.numbers:
        parts = [words.words[index] for index in number]
        kinds = ["0" if as_digits(part, words.language) else part.lower() for part in parts]
        joints |= {index: " ".join(pair) for index, pair in zip(number, pairwise(kinds), strict=False)}
    return joints


class Boundaries(NamedTuple):
    """How an utterance may be copied into one slot. The first three have a flag for each word."""

    copyable: Flags
    may_start: Flags
    may_stop: list[bool]
    # The numbers, dates and addresses of several words, which a grammar has found.
    values: list[range]


class CopySpans:
    """One utterance, as one task may copy it."""

    def __init__(self, words: Words, task: Task) -> None:
        self.words, self._task = words, task
        self._boundaries: dict[tuple[str, str], Boundaries] = {}
        self._passing: dict[tuple[str, str, CopyCheck], PassingRuns] = {}

    @cached_property
    def plain(self) -> Flags:
        return np.array(plain_words(self.words, self._task.notation), bool)

    @cached_property
    def _joints(self) -> dict[int, str]:
        # Where nothing was learned, forms that hold all words may well put a bracket inside a number.
        return {} if self._task.holds_all_words and not self._task.copying else value_joints(self.words)

    @cached_property
    def _in_names(self) -> set[int]:
        """The words after which a name goes on, at a mark where no row has cut one."""
        rules = self._task.copying
        marks = inner_marks(self.words) if rules or not self._task.holds_all_words else []
        return {index for index, mark in enumerate(marks) if mark and not (rules and mark in rules.cuts)}

    def boundaries(self, slot: str, quote: str) -> Boundaries:
        if (slot, quote) not in self._boundaries:
            self._boundaries[slot, quote] = self._find_boundaries(slot, quote)
        return self._boundaries[slot, quote]

    def _find_boundaries(self, slot: str, quote: str) -> Boundaries:
        copyable = np.ones(len(self.words), bool) if quote else self.plain.copy()
        in_names = {index for index in self._in_names if copyable[index + 1]}
        if slot in self._task.digit_slots and not quote:
            in_names -= set(self._before_units())
            # A number is written in digits, so its own marks do no harm.
            copyable[[index for number, digits in self.words.numbers.items() if digits for index in number]] = True
        for number in self._in_another_unit(slot):
            copyable[number.start : number.stop] = False
        in_values = self._in_values(slot)
        may_stop = [index not in in_names and index not in in_values for index in range(len(self.words))]
        may_start = copyable & np.array([True, *may_stop[:-1]])
        return Boundaries(copyable, may_start, may_stop, list(_joined(in_values)))

    def _before_units(self) -> Iterator[int]:
        """Where a number is wanted, "10km" and "ten-minute" have one."""
        words = self.words.words
        for number in self.words.numbers:
            after = "".join(words[number.stop : number.stop + 2]).lstrip("-‐‑")
            if after[:1].isalpha():
                yield number.stop - 1

    def _in_another_unit(self, slot: str) -> list[range]:
        """The 2 of "2 hours" is no value for a slot that counts minutes."""
        unit = self._task.copying and self._task.copying.time_units.get(slot)
        return (
            [number for number in self.words.numbers if self.words.time_units(number) not in ("", unit)] if unit else []
        )

    def _in_values(self, slot: str) -> set[int]:
        """The words after which a number, an address or a date goes on."""
        rules = self._task.copying or CopyRules()
        cuts = {*rules.value_cuts.get(slot, ()), *rules.value_cuts.get(ANY_SLOT, ())}
        inside = {index for index, joint in self._joints.items() if joint not in cuts}
        dates = (date for format in rules.date_slots.get(slot, ()) for date in self.words.dates(format))
        return inside.union(*(date[:-1] for date in dates))

    def passing(self, check: CopyCheck, slot: str, quote: str) -> PassingRuns:
        """The whole runs of words whose text passes a check."""
        if (slot, quote, check) not in self._passing:
            task, runs = self._task, PassingRuns()
            styles = {task.style, *(task.copying.styles if task.copying else STYLES)}
            for run in self._whole_runs(self.boundaries(slot, quote)):
                texts = {style: written(self.words, run, style, slot, quote, task) for style in styles}
                good = set(filter(check, set(texts.values())))
                if good:
                    runs.setdefault(run[0], {})[run[-1]] = [texts.get(style) in good for style in STYLES]
            self._passing[slot, quote, check] = runs
        return self._passing[slot, quote, check]

    def _whole_runs(self, boundaries: Boundaries) -> Iterator[range]:
        for first in np.flatnonzero(boundaries.may_start).tolist():
            for last in range(first, min(first + _LONGEST_CHECKED, len(self.words))):
                if not boundaries.copyable[last]:
                    break
                if boundaries.may_stop[last]:
                    yield range(first, last + 1)


def _joined(joints: set[int]) -> Iterator[range]:
    """The runs of words that these joints hold together."""
    for first in sorted(joints):
        if first - 1 not in joints:
            last = first
            while last in joints:
                last += 1
            yield range(first, last + 1)
