"""When two utterances ask the same thing."""

from __future__ import annotations

import re
import unicodedata

# What NFKC would join to the digit before it: 5² is not 52, and 1½ is not 11/2.
_RAISED = re.compile(r"(?<=\d)[⁺⁻]?[⁰¹²³⁴-⁹]+")
_LOWERED_OR_FRACTION = re.compile(r"(?<=\d)(?=[₀-₉¼-¾⅐-⅟])")
_TOKENISED_NUMBER = re.compile(r"(?<=\d) ([-–:]) (?=\d)")

_MARK = re.compile(r"''|′′|``|[^\w\s]|_")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_ARITHMETIC = re.compile(r"[\d)] ?[-+*/^×÷] ?\(|\) ?[-+*/^×÷] ?\d")
_READ_AS_WORDS = frozenset("%‰‱٪#@&*/\\§")
_DASHES = frozenset("-‐‒–−")
# Each mark that may be a quote, and what it is after a number: feet or minutes, inches or seconds.
_UNITS = dict.fromkeys(["'", "‘", "’", "‚", "`", "′"], "'") | dict.fromkeys(['"', "“", "”", "„", "''", "``", "′′"], '"')

# Tokenised text has "to - 5" for a sign, and "I - 95" for a hyphen. Only the word before tells which.
_BEFORE_A_NUMBER = re.compile(
    r"(?:^|[^\w ]|\b(?:to|at|of|by|from|and|or|than|below|above|under|over|between|is|was|be|plus|minus|times)) ?$"
)

# These are matched at a mark.
_NUMBER_FOLLOWS = re.compile(r".(?P<gap> ?)(?:[$€£¥₹] ?)?\.?\d")
_EXPONENT = re.compile(r"(?<=\de).\d")
_GRADE = re.compile(r"(?:(?<=\b[a-fo])|(?<=\bab))-(?![\w-])")
_CLITIC = re.compile(r".(?:s|m|d|t|re|ve|ll)\b")

_GAP_IN_DIGITS = re.compile(r"(?<=\d) (?=-?\.?\d)")


def utterance_key(utterance: str) -> str:
    """What is left without case, spacing and the punctuation that changes no meaning.

    Utterances with one key are the same utterance.

    >>> utterance_key("What's 5% of it?") == utterance_key("what 's 5 % of it")
    True
    >>> utterance_key("set it to -5") == utterance_key("set it to 5")
    False
    """
    words = _Marks(_folded(utterance)).replaced().split()
    numbers_apart = _GAP_IN_DIGITS.split(" ".join(words))
    return " ".join(part.replace(" ", "") for part in numbers_apart)


def _folded(utterance: str) -> str:
    text = _LOWERED_OR_FRACTION.sub(" ", _RAISED.sub(r"^\g<0> ", utterance))
    text = unicodedata.normalize("NFKC", text).casefold().replace("\N{FRACTION SLASH}", "/")
    # A slash at the end is a question mark without the shift key.
    return _TOKENISED_NUMBER.sub(r"\1", " ".join(text.split())).rstrip("/?!. ")


def _has_case(character: str) -> bool:
    """Scripts without case often have no spaces either, so a number in them starts right after a letter."""
    return character != character.upper()


class _Marks:
    """The marks of one folded utterance, read from left to right."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.in_emails = {index for email in _EMAIL.finditer(text) for index in range(*email.span())}
        self.has_arithmetic = bool(_ARITHMETIC.search(text))
        self.last_quotes = {_UNITS[mark[0]]: mark.start() for mark in _MARK.finditer(text) if mark[0] in _UNITS}
        self.open_quotes: set[str] = set()

    def replaced(self) -> str:
        return _MARK.sub(self._kept, self.text)

    def _kept(self, match: re.Match[str]) -> str:
        """What stands for a mark in the key. A space, if it says nothing."""
        mark, start, end = match[0], match.start(), match.end()
        before, after = self.text[start - 1 : start] if start else "", self.text[end : end + 1]
        if mark in _UNITS:
            return _UNITS[mark] if self._is_unit(match, before, after) else " "
        if before.isdecimal() and after.isdecimal() and mark != "_":
            return mark
        if mark in _DASHES and self._is_sign(start, before):
            return "-"
        is_decimal_point = mark == "." and after.isdecimal() and before != "." and not _has_case(before)
        is_operator = (mark == "!" and after == "=") or (mark in "()" and self.has_arithmetic)
        # Symbols stay, since `c++` is not `c`. So do vowel signs, which are no word characters to `re`.
        is_punctuation = unicodedata.category(mark).startswith("P") and mark not in _READ_AS_WORDS
        return mark if is_decimal_point or is_operator or start in self.in_emails or not is_punctuation else " "

    def _is_sign(self, start: int, before: str) -> bool:
        """As in -5, 1e-5 and the grade A-, but not in covid-19."""
        if _EXPONENT.match(self.text, start) or _GRADE.match(self.text, start):
            return True
        number = _NUMBER_FOLLOWS.match(self.text, start)
        if not number or _has_case(before) or before == "-":
            return False
        return not number["gap"] or bool(_BEFORE_A_NUMBER.search(self.text, max(start - 10, 0), start))

    def _is_unit(self, match: re.Match[str], before: str, after: str) -> bool:
        """As in 5'10", but not in "route 66" or the 90's. Any other such mark opens or closes a quote."""
        unit, start = _UNITS[match[0]], match.start()
        if before.isdecimal() and after.isdecimal():
            return True
        is_apostrophe = unit == "'" and (_CLITIC.match(self.text, start) or (before.isalpha() and after.isalpha()))
        if is_apostrophe:
            return False
        if unit in self.open_quotes:
            self.open_quotes.remove(unit)
            return False
        follows_spaced_number = before == " " and self.text[start - 2].isdecimal()
        is_tokenised = follows_spaced_number and start == self.last_quotes[unit] and not after.isalnum()
        if before.isdecimal() or is_tokenised:
            return True
        if not _has_case(before):
            self.open_quotes.add(unit)
        return False
