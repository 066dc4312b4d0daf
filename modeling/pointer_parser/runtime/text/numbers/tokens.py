"""A text as the tokens that numbers are read from."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from pointer_parser.runtime.text.numbers.numerals import (
    HAN_NUMERALS,
    NUMERAL_PATTERN,
    SUPERSCRIPTS,
    VULGAR_FRACTIONS,
    Quantity,
    numeral_value,
)

# With no spaces between its words, Chinese would run on into a numeral or its sign.
_WORD_LETTER = rf"[^\W\d_{VULGAR_FRACTIONS}{SUPERSCRIPTS}{HAN_NUMERALS}负負]"
_NUMBER_PIECE = re.compile(
    rf"""(?P<numeral>{NUMERAL_PATTERN})
    | {_WORD_LETTER}+ (?:['’]s\b)?
    | (?P<hyphen> (?<=\w)[-‐‑](?={_WORD_LETTER}) )
    | \S | \n""",
    re.VERBOSE,
)


class NumberPart(NamedTuple):
    """A value, and the index of the first token after those that it was read from."""

    value: Quantity
    end: int


class NumberTokens:
    """Numerals, lower-cased words and marks. A hyphen before a word counts as a space.

    Any index may be asked for: outside the text, a token is the empty string.
    """

    def __init__(self, text: str, language: str) -> None:
        self.text = text
        self.language = language
        self.matches = [match for match in _NUMBER_PIECE.finditer(text) if match.lastgroup != "hyphen"]
        self.words = [match[0].lower() for match in self.matches]
        self.stop = len(self.words)  # lowered for a while, to hide the tokens from there on

    def __getitem__(self, at: int) -> str:
        return self.words[at] if 0 <= at < self.stop else ""

    def after(self, at: int, *phrases: str) -> int | None:
        """Where the first of the phrases that stands here ends."""
        for phrase in phrases:
            words = phrase.split()
            if all(self[at + offset] == word for offset, word in enumerate(words)):
                return at + len(words)
        return None

    def gap(self, at: int) -> str:
        """What stands between a token and the one before it. The ends of the text count as spaces."""
        return self.text[self.matches[at - 1].end() : self.matches[at].start()] if 0 < at < self.stop else " "

    def is_numeral(self, at: int) -> bool:
        return 0 <= at < self.stop and self.matches[at].lastgroup == "numeral"

    def is_word(self, at: int) -> bool:
        return self[at][:1].isalpha() and not self.is_numeral(at)

    def is_currency_sign(self, at: int) -> bool:
        return len(self[at]) == 1 and unicodedata.category(self[at]) == "Sc"

    def is_alone(self, start: int, end: int) -> bool:
        """Whether these tokens are all of the text."""
        return start == 0 and end == len(self.words)

    def numeral(self, at: int) -> NumberPart | None:
        """A number in digits, with the fraction of "4½", "1 1/2" or "1-1/2"."""
        if not self.is_numeral(at):
            return None
        value = numeral_value(self[at], self.language)
        fraction_at = at + 2 if self[at + 1] == "-" and not self.gap(at + 1) else at + 1
        if self[at].isdecimal() and self.is_numeral(fraction_at) and self.is_fraction(fraction_at):
            fraction = numeral_value(self[fraction_at], self.language)
            if fraction < 1:
                return NumberPart(value + fraction, fraction_at + 1)
        return NumberPart(value, at + 1)

    def is_fraction(self, at: int) -> bool:
        return self.is_numeral(at) and any(mark in self[at] for mark in "/⁄" + VULGAR_FRACTIONS)
