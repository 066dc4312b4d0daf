"""The English words after a number that change its value: "5 dollars 50", "18 below zero", "twenty something"."""

from __future__ import annotations

from fractions import Fraction

from pointer_parser.runtime.text.numbers.english import (
    DENOMINATOR_WORDS,
    ENGLISH_NUMBER_STARTS,
    MONEY_WORDS,
    SCALE_WORDS,
    TIME_UNIT_NOUNS,
    UNIT_WORDS,
    added_fraction,
    ends_as_ordinal,
    ends_phrase,
    english_number,
    word_set,
)
from pointer_parser.runtime.text.numbers.numerals import UNCERTAIN
from pointer_parser.runtime.text.numbers.tokens import NumberPart, NumberTokens

_CENT_WORDS = word_set("cent cents pence p paise c ¢")
_TEMPERATURE_WORDS = word_set("° º degree degrees deg c f celsius centigrade fahrenheit")
_PLURAL_UNITS = {word + "s": word for word in UNIT_WORDS} | {"inches": "inch", "centuries": "century"}
_INNER_UNITS = frozenset({*UNIT_WORDS, *_PLURAL_UNITS, *MONEY_WORDS, *_CENT_WORDS, *_TEMPERATURE_WORDS})


def english_phrase(tokens: NumberTokens, at: int) -> NumberPart | None:
    """The number that starts here, with all that follows and bears on it."""
    if tokens[at] not in ENGLISH_NUMBER_STARTS and not tokens.is_numeral(at):
        return None
    number = english_number(tokens, at)
    if number is None:
        one = NumberPart(Fraction(1), at + 1)  # only in "an hour and a half" and "a dollar fifty"
        is_article = tokens[at] in ("a", "an")
        return (_with_fraction_after_unit(tokens, one) or _with_cents(tokens, one)) if is_article else None
    while end := _run_on(tokens, number):
        number = NumberPart(UNCERTAIN, end)
    if ends_as_ordinal(tokens, number.end) and not number.value < 1:
        return number
    return (
        _with_cents(tokens, number, has_sign=tokens.is_currency_sign(at - 1))
        or _below_zero(tokens, number)
        or _with_fraction_after_unit(tokens, number)
        or _fraction_of(tokens, number)
        or _over_denominator(tokens, number)
        or number
    )


def _run_on(tokens: NumberTokens, number: NumberPart) -> int | None:
    """The end of the next words, if they belong to the number in a way that the grammar does not know."""
    at, word = number.end, tokens[number.end]
    is_round = number.value >= 10 and number.value % 10 == 0
    if word in SCALE_WORDS or (word in ("something", "odd") and is_round):
        return at + 1
    if ends_as_ordinal(tokens, at):
        return None
    if word in DENOMINATOR_WORDS and (word.endswith("s") or ends_phrase(tokens, at + 1)):
        return at + 1
    if exponent_at := tokens.after(at, "to the power of", "to the power"):
        exponent = english_number(tokens, exponent_at + (tokens[exponent_at] in ("minus", "-")))
        return exponent and exponent.end

    following = None if word in ("a", "an") else english_number(tokens, at + (word in ("oh", "o")))
    if following is None or (ends_as_ordinal(tokens, following.end) and not following.value >= 100):
        return None  # "two first class seats", unlike "one one-hundredth"
    is_hyphenated = tokens.gap(following.end) == "-" and tokens.gap(at) != "-"
    if is_hyphenated or tokens[following.end] in UNIT_WORDS - {"degree", "percent", "feet"}:
        return None  # "two five minute timers"
    if tokens.is_numeral(at):  # "twenty 5", "half 8"
        runs_on = tokens.is_word(at - 1) and ((is_round and following.value < 10) or tokens[at - 1] == "half")
    else:  # "7 thirty", "nineteen eighty four"
        runs_on = tokens.is_word(at - 1) or not following.value < 10 or word in ("oh", "o", "point")
    return following.end if runs_on else None


def _with_cents(tokens: NumberTokens, number: NumberPart, has_sign: bool = False) -> NumberPart | None:
    """As in "5 dollars and 50 cents" and "5 dollars 50"."""
    currency = tokens[number.end] if tokens[number.end] in MONEY_WORDS else ""
    if not currency and not has_sign:
        return None
    link_at = number.end + bool(currency)
    has_link = tokens[link_at] in ("and", "&", ",")
    cents = english_number(tokens, link_at + has_link)
    if cents is None or not 1 <= cents.value < 100 or ends_as_ordinal(tokens, cents.end):
        return None
    value = number.value + cents.value / 100
    following = tokens[cents.end]
    if following in _CENT_WORDS:
        return NumberPart(value, cents.end + 1)
    if not currency or tokens[link_at] == "," or following.endswith("s") or following in {*UNIT_WORDS, "am", "pm"}:
        return None  # "5 pounds 10 ounces"
    is_sure = cents.value >= 10 and not has_link and ends_phrase(tokens, cents.end) and "pound" not in currency
    return NumberPart(value if is_sure else UNCERTAIN, cents.end)


def _below_zero(tokens: NumberTokens, number: NumberPart) -> NumberPart | None:
    at = number.end
    while tokens[at] in _TEMPERATURE_WORDS:
        at += 1
    if end := tokens.after(at, "below zero", "below 0", "under zero", "sub zero"):
        return NumberPart(-number.value, end)
    if end := tokens.after(at, "below freezing"):  # which is 0 or 32
        return NumberPart(UNCERTAIN, end)
    is_bare = tokens[at] == "below" and ends_phrase(tokens, at + 1) and tokens[at + 1] not in ("the", "a")
    return NumberPart(UNCERTAIN, at + 1) if is_bare and not tokens.is_numeral(at + 1) else None


def _with_fraction_after_unit(tokens: NumberTokens, number: NumberPart) -> NumberPart | None:
    """As in "2 hours and a half"."""
    unit = tokens[number.end]
    fraction = added_fraction(tokens, number.end + 1) if tokens.is_word(number.end) else None
    if fraction is None or tokens[fraction.end] in SCALE_WORDS or tokens[fraction.end] == "of":
        return None
    if _is_unit(tokens[fraction.end]):  # "2 eggs and a half cup of milk"
        return None
    is_sure = _is_unit(unit) and number.value < 1000  # "a million dollars and a half"
    return NumberPart(number.value + fraction.value if is_sure else UNCERTAIN, fraction.end)


def _fraction_of(tokens: NumberTokens, number: NumberPart) -> NumberPart | None:
    """As in "half an hour", where "an hour" is no value of its own, and "half of 30" and "half past eight"."""
    if tokens[number.end - 1] not in DENOMINATOR_WORDS or not number.value < 1:
        return None
    unit_at = tokens.after(number.end, "of an", "of a", "an", "a")
    if unit_at and tokens[unit_at] in TIME_UNIT_NOUNS:
        return NumberPart(number.value, unit_at + 1)
    is_linked = tokens[number.end] in ("of", "past", "after") or tokens.after(number.end - 1, "quarter to")
    whole = english_number(tokens, number.end + 1) if is_linked else None
    return whole and NumberPart(UNCERTAIN, whole.end)


def _over_denominator(tokens: NumberTokens, number: NumberPart) -> NumberPart | None:
    """As in "1 over 3", but not "120 over 80" or "pay 2 over 3 months"."""
    denominator = english_number(tokens, number.end + 1) if tokens[number.end] == "over" else None
    if denominator and 0 < number.value < denominator.value and ends_phrase(tokens, denominator.end):
        return NumberPart(number.value / denominator.value, denominator.end)
    return None


def _is_unit(word: str) -> bool:
    return word in UNIT_WORDS or word in _PLURAL_UNITS


def holds_unit(tokens: NumberTokens, start: int, end: int) -> bool:
    """Whether a unit stands inside the number. "Second" at its end is the ordinal, unless an article is before it."""
    words = tokens.words[start:end]
    if words[-1] == "second" and words[-2:-1] != ["a"]:
        words = words[:-1]
    return any(word in _INNER_UNITS for word in words)
