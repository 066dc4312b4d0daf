"""The numbers that dates, times and durations are made of."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache

from pointer_parser.runtime.text.dates.chart import WordReader
from pointer_parser.runtime.text.numbers.spans import as_digits

_ORDINAL_ENDING = re.compile(r"(?:st|(?<!thousa)nd|rd|th)$")
_SMALL_NUMERAL = re.compile(r"\d\d?(?:st|nd|rd|th)?")
_WORDS_IN_AMOUNT = 7
_INSIDE_AMOUNT = ("and", "a", "point", "half", "quarter", "quarters")


@lru_cache(maxsize=4096)
def number_said(text: str) -> Fraction | None:
    if len(text) > 80:
        return None
    digits = text if text.isdecimal() else as_digits(text)
    return None if digits is None else Fraction(digits)


def small_number_reader(lowest: int, highest: int, *, ordinal: bool = False) -> WordReader:
    """Reads a whole number under 100. "twenty one" is never twenty and then one."""

    def read(words: Sequence[str], at: int) -> Iterator[tuple[int, int]]:
        for end in (at + 2, at + 1) if words[at].endswith("ty") and at + 1 < len(words) else (at + 1,):
            number = number_said(" ".join(words[at:end]))
            if number is not None and bool(_ORDINAL_ENDING.search(words[end - 1])) == ordinal:
                if number.denominator == 1 and lowest <= number <= highest:
                    yield end, int(number)
                return

    return WordReader(read, _can_start_small_number)


def _can_start_small_number(word: str) -> bool:
    return number_said(word) is not None if word.isalpha() else bool(_SMALL_NUMERAL.fullmatch(word))


def is_cardinal(text: str) -> bool:
    return not _ORDINAL_ENDING.search(text) and number_said(text) is not None


def can_start_amount(word: str) -> bool:
    return word in ("a", "point") or number_said(word) is not None


def read_amount(words: Sequence[str], at: int) -> Iterator[tuple[int, Fraction]]:
    """The longest number that starts here and counts something, as no ordinal does."""
    end, last = at + 1, min(len(words), at + _WORDS_IN_AMOUNT)
    while end < last and (words[end] in _INSIDE_AMOUNT or number_said(words[end]) is not None):
        end += 1
    for stop in range(end, at, -1):
        if words[stop - 1] != "a" and not _ORDINAL_ENDING.search(words[stop - 1]):
            number = number_said(" ".join(words[at:stop]))
            if number is not None and number >= 0:
                yield stop, number
                return
