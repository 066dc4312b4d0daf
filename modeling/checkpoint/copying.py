"""The words of an utterance, and the ways in which a form spells a copy of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, starmap, takewhile
from typing import NamedTuple

from .numbers_in_words import LONGEST, as_digits, may_be_in_number

# Scripts that are written without spaces are copied character by character.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_WORD = re.compile(rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])+|[^\s\x00-\x1f]")
# The same, but a number is parted from a unit after it, as in "7pm". "16th" and "80s" stay whole.
WORD_OR_NUMBER = re.compile(rf"[0-9]+(?!(?i:st|nd|rd|th|s)\b)(?=[A-Za-z]+\b)|{_WORD.pattern}")
_INFLECTIONS = {
    "stem": [
        (re.compile(ending), replacement)
        for ending, replacement in [
            (r"(?<=\w\w)(?:ies|ied|ily)$", "y"),
            (r"(ss|sh|ch|x|z)es$", r"\1"),
            (r"(?<=\w[^s])s$", ""),
            (r"([bdgmnprt])\1(?:ed|ing)$", r"\1"),
            (r"(?<=\w\w)(?:ed|ing|ly)$", ""),
        ]
    ],
    "stem+e": [(re.compile(r"(?<=\w\w)(?:ed|ing|y)$"), "e")],
}
_CASES: dict[str, Callable[[str], str]] = {"lower": str.lower, "same": str, "upper": str.upper, "title": str.title}

# A trailing `_` joins words with underscores. Their order fixes action ids, and so is part of the stored format.
STYLES = ("lower", "same", "upper", "title", "lower_", "same_", "upper_", "title_", "stem", "stem+e")


def restyle(text: str, style: str) -> str:
    """
    >>> restyle("New York", "lower_"), restyle("Car Washes", "stem")
    ('new_york', 'car_wash')
    """
    if style not in _INFLECTIONS:
        text = _CASES[style.rstrip("_")](text)
        return text.replace(" ", "_") if style.endswith("_") else text
    text = restyle(text, "lower_")
    for ending, replacement in _INFLECTIONS[style]:
        if ending.search(text):
            return ending.sub(replacement, text)
    return text


class Copy(NamedTuple):
    words: Sequence[int]
    style: str


class Words:
    """An utterance's words, as the user wrote them. Only those that start before `limit` count."""

    def __init__(self, text: str, limit: int | None = None, parts_units: bool = True) -> None:
        self.text, self._pattern = text, WORD_OR_NUMBER if parts_units else _WORD
        self.spans = [match.span() for match in self._pattern.finditer(text, 0, len(text) if limit is None else limit)]
        self.words = [text[start:end] for start, end in self.spans]
        self._by_initial: dict[str, list[int]] = {}
        for index, word in enumerate(self.words):
            self._by_initial.setdefault(word.casefold()[0], []).append(index)

    def __len__(self) -> int:
        return len(self.words)

    def gap(self, before: int, after: int) -> str:
        """Neighbours keep the utterance's spacing, and other words stand apart."""
        return "" if self.spans[before][1] == self.spans[after][0] else " "

    def spell(self, indices: Sequence[int]) -> str:
        gaps = ["", *starmap(self.gap, pairwise(indices))]
        return "".join(gap + self.words[index] for gap, index in zip(gaps, indices, strict=False))

    @cached_property
    def numbers(self) -> dict[range, str]:
        """Each longest run that is a number in words, with its digits."""
        found, start = {}, 0
        while start < len(self):
            parts = list(takewhile(may_be_in_number, self.words[start : start + LONGEST]))
            ends = range(start + len(parts), start, -1)
            runs = ((run, as_digits(self.spell(run))) for run in (range(start, end) for end in ends))
            run, digits = next((number for number in runs if number[1]), (range(start, start + 1), None))
            if digits:
                found[run] = digits
            start = run.stop
        return found

    def copies(self, value: str, styles: Sequence[str] = STYLES) -> Iterator[Copy]:
        """Every run of words that spells the value, in the order of `styles` and then of the utterance."""
        starts = self._by_initial.get(value.casefold()[:1])
        if not starts:
            return
        lengths = sorted({len(self._pattern.findall(text)) for text in (value, value.replace("_", " "))} - {0})
        runs = [range(start, start + n) for start in starts for n in lengths if start + n <= len(self.words)]
        spelled = [(run, text) for run in runs if abs(len(text := self.spell(run)) - len(value)) <= 4]
        for style in styles:
            yield from (Copy(run, style) for run, text in spelled if restyle(text, style) == value)
