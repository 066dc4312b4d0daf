"""The words of an utterance, and the ways in which a form spells a copy of them."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, starmap
from typing import NamedTuple

from pointer_parser.runtime.text.addresses import address_spans
from pointer_parser.runtime.text.dates.durations import TIME_UNIT_WORDS
from pointer_parser.runtime.text.dates.resolving import date_spans
from pointer_parser.runtime.text.numbers.numerals import ENGLISH
from pointer_parser.runtime.text.numbers.spans import as_digits, number_spans
from pointer_parser.runtime.text.segmenter import SEGMENTER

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
CASE_STYLES = tuple(style for style in STYLES if style not in _INFLECTIONS)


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
    """An utterance's words, as character spans of what the user wrote. Only those that start before `limit` count."""

    def __init__(
        self, text: str, limit: int | None = None, segmenter: str = SEGMENTER, language: str = ENGLISH
    ) -> None:
        self.text, self.language, self._pattern = text, language, re.compile(segmenter)
        self.spans = [match.span() for match in self._pattern.finditer(text, 0, len(text) if limit is None else limit)]
        self.words = [text[start:end] for start, end in self.spans]
        self._dates: dict[str, list[range]] = {}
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

    def run_of(self, start: int, end: int) -> range:
        """The words that overlap these characters."""
        first = bisect_right(self.spans, start, key=lambda span: span[1])
        return range(first, bisect_left(self.spans, end, key=lambda span: span[0]))

    def characters(self, run: Sequence[int]) -> tuple[int, int]:
        return self.spans[run[0]][0], self.spans[run[-1]][1]

    def _runs_of(self, spans: Iterable[tuple[int, int]]) -> list[range]:
        return [run for start, end in spans if (run := self.run_of(start, end))]

    @cached_property
    def numbers(self) -> dict[range, str | None]:
        """Each run that is one number, with its digits if its value is certain."""
        runs = ((self.run_of(span.start, span.end), span) for span in number_spans(self.text, self.language))
        return {run: span.digits if self.characters(run) == span[:2] else None for run, span in runs if run}

    def digits(self, indices: Sequence[int]) -> str | None:
        """The value of words that are one number, or a part of one that is a number itself."""
        run = range(indices[0], indices[-1] + 1)
        if list(run) != list(indices):
            return None
        if run in self.numbers:
            return self.numbers[run]
        is_part = any(run[0] in number and run[-1] in number for number in self.numbers)
        return as_digits(self.spell(run), self.language) if is_part else None

    def time_units(self, run: Sequence[int]) -> str:
        """Those of the duration that these words are part of, such as "hour minute". Empty if there is none."""
        units = [TIME_UNIT_WORDS.get(word.lower()) for word in self.words]
        durations = [own for own in self.dates("duration") if run[0] in own] if any(units) else []
        return " ".join(unit[0] for own in durations for unit in units[own.start : own.stop] if unit)

    def cuts_number(self, run: Sequence[int]) -> bool:
        return any(run[0] in number[1:] or run[-1] in number[:-1] for number in self.numbers)

    @cached_property
    def addresses(self) -> list[range]:
        return self._runs_of(address_spans(self.text))

    def dates(self, format: str) -> list[range]:
        """The phrases that a value of one of JSON Schema's formats for time has to take whole."""
        if format not in self._dates:
            self._dates[format] = self._runs_of(date_spans(self.text, format, self.language))
        return self._dates[format]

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
