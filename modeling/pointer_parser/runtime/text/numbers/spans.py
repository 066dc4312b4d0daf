"""Finds the numbers of a text, each as one unit with all that bears on its value."""

from __future__ import annotations

import itertools
import re
from fractions import Fraction
from typing import NamedTuple

from pointer_parser.runtime.text.numbers.english import LINK_WORDS, MONEY_WORDS, SCALE_WORDS, scale_size, word_set
from pointer_parser.runtime.text.numbers.english_phrases import english_phrase, holds_unit
from pointer_parser.runtime.text.numbers.numerals import ENGLISH, UNCERTAIN, Quantity, base_language, plain_digits
from pointer_parser.runtime.text.numbers.other_languages import foreign_number
from pointer_parser.runtime.text.numbers.tokens import NumberPart, NumberTokens
from pointer_parser.runtime.text.numbers.unread_words import with_unread_words

_MINUS_SIGNS = word_set("− ﹣ － ➖")
_DASHES = word_set("- ‐ ‑ ‒ – — ―")
_MINUS_WORDS = {
    "da": word_set("minus negativ"),
    "de": word_set("minus negativ"),
    "en": word_set("minus negative neg"),
    "es": word_set("menos negativo"),
    "fr": word_set("moins négatif négative"),
    "it": word_set("meno"),
    "nl": word_set("min minus"),
    "pt": word_set("menos negativo"),
}
# In a language whose words are not read, these still show that the digits alone are not the value.
_LIKE_MINUS = word_set("minus минус miinus mínusz eksi hasi")
_LIKE_SCALE = re.compile(r"(m[ií]l[lj]?[ijy]|bil[lj]?[ijy])(o|ó|ar)[nedr]\w{0,4}|млн|млрд|тыс\w*|милли[оа]\w+")
_NOT_A_SIGN = ("au moins", "al menos", "lo menos", "pelo menos", "ao menos", "o menos", "ou menos", "ou moins")
_FOREIGN_BELOW_ZERO = (
    "unter null", "bajo cero", "sous zéro", "sotto zero", "sottozero", "onder nul", "under nul", "abaixo de zero",
    "negativos", "minus",
)  # fmt: skip
_DEGREE_WORDS = word_set("° º degree degrees deg celsius fahrenheit grad degré degrés grado grados gradi graden graus")
_BEFORE_SIGN = word_set("to at is was of by be than equals auf à a op til para")
_BETWEEN_WORDS = word_set("between zwischen entre tra fra tussen mellem")
_AND_WORDS = word_set("and & und et y e en og")
_RANGE_LINKS = _AND_WORDS | _DASHES | word_set("to or")


class NumberSpan(NamedTuple):
    """A number's place in characters. `digits` is None if its value is not certain."""

    start: int
    end: int
    digits: str | None


class _FoundNumber(NamedTuple):
    """A number's place in tokens."""

    start: int
    end: int
    value: Quantity


def as_digits(text: str, language: str = "en") -> str | None:
    """The value in plain digits, if all of the text but a currency sign is one unambiguous number.

    >>> [as_digits(text) for text in ("minus 18", "2.5 million", "4 and a half", "twenty-first", "$5k", "two two")]
    ['-18', '2500000', '4.5', '21', '5000', None]
    """
    tokens = NumberTokens(text.strip(), language)
    found = _found_numbers(tokens)
    if len(found) != 1 or holds_unit(tokens, found[0].start, found[0].end):
        return None
    outside = [*range(found[0].start), *range(found[0].end, tokens.stop)]
    is_whole = len(outside) <= 1 and all(map(tokens.is_currency_sign, outside))
    return plain_digits(found[0].value) if is_whole else None


def number_spans(text: str, language: str = "en") -> list[NumberSpan]:
    """Every number of the text, from left to right. No part of a span is a value of its own.

    >>> number_spans("between -3 and a few hundred")
    [NumberSpan(start=8, end=10, digits='-3'), NumberSpan(start=15, end=28, digits=None)]
    """
    tokens = NumberTokens(text, language)
    spans: list[NumberSpan] = []
    for first, stop, value in _found_numbers(tokens):
        read = tokens.matches[first].start(), tokens.matches[stop - 1].end()
        start, end = with_unread_words(text, *read, base_language(language))
        # Numbers that such a word joins are one.
        if spans and start < spans[-1].end:
            start = min(start, spans.pop().start)
        spans.append(NumberSpan(start, end, plain_digits(value) if (start, end) == read else None))
    return spans


def _found_numbers(tokens: NumberTokens) -> list[_FoundNumber]:
    read = english_phrase if base_language(tokens.language) == ENGLISH else foreign_number
    found: list[_FoundNumber] = []
    at = 0
    while at < tokens.stop:
        number = read(tokens, at)
        if number is None:
            at += 1
            continue
        last_end = found[-1].end if found else -1
        start, sign = _sign_before(tokens, at, number.end, last_end)
        if range_link := _and_of_range(tokens, start, number.end):
            tokens.stop = range_link
            number = read(tokens, at) or number
            tokens.stop = len(tokens.words)
        if read is foreign_number:
            number = _foreign_below_zero(tokens, number)
        if _LIKE_SCALE.fullmatch(tokens[number.end]) or tokens[number.end] in SCALE_WORDS:  # of another language
            number = NumberPart(UNCERTAIN, number.end + 1)
        is_doubtful = _has_doubtful_numeral(tokens, at, number.end) or (sign < 0 and number.value < 0)
        value = UNCERTAIN if is_doubtful else sign * number.value
        found.append(_FoundNumber(start, number.end, value))
        at = number.end

    for index, (first, second) in enumerate(itertools.pairwise(found)):
        if _may_share_scale(tokens, first, second):
            found[index] = first._replace(value=UNCERTAIN)
    return found


def _sign_before(tokens: NumberTokens, at: int, end: int, last_end: int) -> tuple[int, Quantity]:
    """Where the number from `at` to `end` starts with its sign, and the factor that the sign stands for."""
    unsigned = (at, Fraction(1))
    sign_at = at - 1 - tokens.is_currency_sign(at - 1)
    sign_at -= tokens[sign_at] in MONEY_WORDS or (tokens[sign_at] == "us" and sign_at < at - 1)
    if sign_at < max(last_end, 0):
        return unsigned
    mark = tokens[sign_at]
    follows_number = sign_at == last_end
    code = base_language(tokens.language)

    if mark in _MINUS_WORDS.get(code, ()):
        if tokens.after(sign_at - 1, *_NOT_A_SIGN):
            return unsigned
        is_subtraction = follows_number and tokens[end] not in _DEGREE_WORDS
        return unsigned if is_subtraction else (sign_at, Fraction(-1))
    if mark in _LIKE_MINUS:
        return sign_at, UNCERTAIN
    if mark in _MINUS_SIGNS or mark in _DASHES:
        if tokens[sign_at - 1] == "minus":  # "minus-5" and "minus -5"
            return sign_at - 1, UNCERTAIN if tokens.gap(sign_at) else Fraction(-1)
        factor = _dash_factor(tokens, sign_at, end, last_end)
        return unsigned if factor == 1 else (sign_at, factor)
    is_plus = (mark == "+" and tokens.gap(sign_at) and not follows_number) or (mark == "plus" and sign_at == 0)
    return (sign_at, Fraction(1)) if is_plus else unsigned


def _dash_factor(tokens: NumberTokens, at: int, end: int, last_end: int) -> Quantity:
    """-1 for a dash that is a sign, and 1 for a hyphen, a range's dash or a pause."""
    before, is_true_minus = tokens[at - 1], tokens[at] in _MINUS_SIGNS
    is_open_before, is_open_after = bool(tokens.gap(at)), bool(tokens.gap(at + 1))
    has_suffix = at == last_end + 1 and (
        before in ("am", "pm", "%", "°") or (before.isalpha() and not tokens.gap(last_end))
    )
    follows_number = last_end > 0 and (at == last_end or has_suffix)
    if follows_number:  # "5-10", "5% - 10%" and "3 -5"
        if is_open_before and not is_open_after:
            return Fraction(-1) if is_true_minus else UNCERTAIN
        return Fraction(1)
    if is_true_minus:
        return Fraction(-1)
    if is_open_after:
        if at == 0:  # or a list's bullet
            return Fraction(-1) if tokens.is_alone(at, end) else UNCERTAIN
        if before in _BEFORE_SIGN:
            return Fraction(-1)
        return UNCERTAIN if tokens[end] in _DEGREE_WORDS else Fraction(1)
    if not is_open_before and (before.islower() or before in _DASHES):  # "covid-19", "wait--5"
        is_typo = before in _BEFORE_SIGN - {"a"} and tokens.gap(at - 1).isspace()  # "set it to-18"
        return UNCERTAIN if is_typo or tokens[end] in _DEGREE_WORDS else Fraction(1)
    return UNCERTAIN if tokens[at] in "—―" else Fraction(-1)


def _and_of_range(tokens: NumberTokens, start: int, end: int) -> int | None:
    """The "and" that was read as part of a number in "between one hundred and five"."""
    if tokens[start - 1 - tokens.is_currency_sign(start - 1)] not in _BETWEEN_WORDS:
        return None
    if tokens[end] in _RANGE_LINKS or (tokens[end] not in LINK_WORDS and tokens[end + 1] in _AND_WORDS):
        return None
    return max((at for at in range(start, end) if tokens[at] in _AND_WORDS), default=None)


def _foreign_below_zero(tokens: NumberTokens, number: NumberPart) -> NumberPart:
    at = number.end
    while tokens[at] in _DEGREE_WORDS or tokens[at] == "c":
        at += 1
    end = tokens.after(at, *_FOREIGN_BELOW_ZERO)
    is_subtraction = tokens[at] == "minus" and at == number.end
    return NumberPart(UNCERTAIN, end) if end and not is_subtraction else number


def _has_doubtful_numeral(tokens: NumberTokens, at: int, end: int) -> bool:
    """Whether the digits may be two numbers ("2 500 ml bottles"), a clock's ("6.30 am") or a new sentence ("ok.5")."""
    if "." in tokens[at] and tokens[end] in ("am", "pm", "uhr"):
        return True
    if tokens[at].startswith("."):
        return not tokens.gap(at) and tokens[at - 1].islower()
    groups_by_comma = base_language(tokens.language) == ENGLISH
    may_be_two = re.fullmatch(r"\d+ [1-9]\d\d", tokens[at]) is not None
    return groups_by_comma and may_be_two and not tokens.is_alone(at, end) and not tokens.is_currency_sign(at - 1)


def _may_share_scale(tokens: NumberTokens, first: _FoundNumber, second: _FoundNumber) -> bool:
    """Whether the first may be short for a multiple of the second's scale, as in "two or three hundred"."""
    link_end = second.start - tokens.is_currency_sign(second.start - 1)
    if link_end != first.end + 1 or tokens[first.end] not in _RANGE_LINKS:
        return False
    scale = scale_size(tokens[second.end - 1])
    return scale is not None and first.value > 0 and first.value * scale < second.value
