"""The grammar of English numbers, in words, digits or both, without their sign.

Each function reads as far as it can from one token on, and gives None if its kind of phrase does not start there.
"""

from __future__ import annotations

import math
import re
from fractions import Fraction

from pointer_parser.runtime.text.numbers.numerals import UNCERTAIN, numeral_value
from pointer_parser.runtime.text.numbers.tokens import NumberPart, NumberTokens


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_UNDER_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINAL_WORDS = (
    {word: n for n, word in enumerate(_UNDER_TWENTY.split())}
    | {word: 10 * n for n, word in enumerate(_TENS_WORDS.split(), 2)}
    | {"nought": 0, "naught": 0, "fourty": 40, "ninty": 90}
)
_POWER_WORDS = {"hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7}
_POWER_WORDS |= {"billion": 10**9, "trillion": 10**12, "quadrillion": 10**15}
_ORDINAL_WORDS = {"first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12}
_ORDINAL_WORDS |= {
    re.sub("y$", "ie", word) + "th": n
    for word, n in (_CARDINAL_WORDS | _POWER_WORDS).items()
    if n not in _ORDINAL_WORDS.values()
}
DENOMINATOR_WORDS = {word + s: n for word, n in (_ORDINAL_WORDS | {"quarter": 4}).items() for s in ("", "s") if n > 2}
DENOMINATOR_WORDS |= {"half": 2, "halves": 2}
SCALE_WORDS = {word + s: n for word, n in (_POWER_WORDS | {"dozen": 12}).items() for s in ("", "s")}
_SHORT_SCALES = {
    "k": 10**3,
    "grand": 10**3,
    "thou": 10**3,
    "lac": 10**5,
    "lacs": 10**5,
    "doz": 12,
    "dozs": 12,
    "dz": 12,
}
_SHORT_SCALES |= dict.fromkeys(("m", "mm", "mn", "mil", "mill", "mln", "mio"), 10**6)
_SHORT_SCALES |= dict.fromkeys(("b", "bn", "bil", "bln"), 10**9) | dict.fromkeys(("t", "tn", "trn", "tln"), 10**12)
_SCALES_OF_MONEY_ONLY = word_set("mm t tn")  # otherwise millimetres and tons
_SCALES_OR_UNITS = word_set("m b mil mill")  # "5m" may be metres or minutes, and "12b" a seat
_VAGUE_COUNTS = word_set("few several couple many tens umpteen")

MONEY_WORDS = word_set("dollar dollars buck bucks euro euros pound pounds quid rupee rupees usd eur gbp inr cad aud")
TIME_UNIT_NOUNS = word_set("second sec minute min hour hr day week month year decade century")
UNIT_WORDS = TIME_UNIT_NOUNS | word_set(
    "night dollar euro pound cent degree percent inch foot feet yard mile meter metre kilometer kilometre km cm kilo "
    "kilogram kg gram lb ounce oz ton liter litre gallon pint quart cup teaspoon tablespoon tsp tbsp star bedroom "
    "person piece pack way"
)
# Words that cannot be what a number counts, so that a number before one is complete.
LINK_WORDS = word_set(
    "to from for in into on at of by with and or but is was are be as than per each a an the about around until "
    "please now today tomorrow tonight back over out off up down so if then equals"
)
_MONTH_WORDS = word_set(
    "january february march april may june july august september october november december "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
_LASTS_SECONDS = word_set("timer timers countdown alarm break pause delay interval intervals clip video ad rest long")
_COMES_IN_ORDER = _MONTH_WORDS | word_set("of floor street st avenue birthday anniversary century place")
_KINDS_OF_POINT = word_set("the this that some which what any set bullet access data check price way end decimal")

# A number in words starts at one of these.
ENGLISH_NUMBER_STARTS = frozenset(
    {*_CARDINAL_WORDS, *_ORDINAL_WORDS, *SCALE_WORDS, *_VAGUE_COUNTS, "a", "an", "half", "quarter", "point", "oh"}
)


def english_number(tokens: NumberTokens, at: int) -> NumberPart | None:
    return _vague_number(tokens, at) or _scaled_number(tokens, at, math.inf)


def ends_as_ordinal(tokens: NumberTokens, end: int) -> bool:
    return tokens[end - 1] in _ORDINAL_WORDS or tokens[end - 1] in ("st", "nd", "rd", "th")


def ends_phrase(tokens: NumberTokens, at: int) -> bool:
    return not tokens.is_word(at) or tokens[at] in LINK_WORDS


def scale_size(word: str) -> int | None:
    return SCALE_WORDS.get(word) or _SHORT_SCALES.get(word)


def _vague_number(tokens: NumberTokens, at: int) -> NumberPart | None:
    """As in "a few hundred" and "tens of thousands"."""
    start = at + (tokens[at] == "a")
    if tokens[start] not in _VAGUE_COUNTS and not (tokens[start] in SCALE_WORDS and tokens[start].endswith("s")):
        return None
    end = start + 1
    while tokens[scale_at := end + (tokens[end] == "of")] in SCALE_WORDS or tokens[scale_at] in ("grand", "k"):
        end = scale_at + 1
    return NumberPart(UNCERTAIN, end) if scale_size(tokens[end - 1]) else None


def _scaled_number(tokens: NumberTokens, at: int, below: float) -> NumberPart | None:
    """A count times ever larger scales under `below`, each with its remainder: "two hundred (five) thousand (ten)"."""
    count = _count_of_scale(tokens, at)
    if count is None:
        return None
    value, end = count
    if end > at and ends_as_ordinal(tokens, end):
        return count
    if short := _short_scale(tokens, at, end):
        return NumberPart(value * short.value, short.end)

    end += tokens.is_word(end - 1) and tokens[end] == "-" and tokens[end + 1] in _POWER_WORDS  # "two - hundred"
    last_scale = 1
    while last_scale < (scale := SCALE_WORDS.get(tokens[end]) or _ordinal_scale(tokens[end])) < below:
        if tokens[end] in _ORDINAL_WORDS:
            return NumberPart(value * scale, end + 1)
        remainder = _scale_remainder(tokens, end + 1, scale) or NumberPart(Fraction(0), end + 1)
        value, end, last_scale = value * scale + remainder.value, remainder.end, scale
        if ends_as_ordinal(tokens, end):
            break
    if last_scale == 100 and below > 1000 and tokens[end] in ("k", "grand"):
        return NumberPart(value * 1000, end + 1)
    return NumberPart(value, end) if end > at else None


def _ordinal_scale(word: str) -> int:
    return _ORDINAL_WORDS[word] if _ORDINAL_WORDS.get(word, 0) >= 100 else 0


def _short_scale(tokens: NumberTokens, start: int, at: int) -> NumberPart | None:
    """The factor of an abbreviation or of slang, after the count that runs from `start`."""
    word = tokens[at]
    if word not in _SHORT_SCALES:
        return None
    if tokens.is_numeral(at + 1) and not tokens.gap(at + 1):  # "2k5", "1m80"
        return NumberPart(UNCERTAIN, at + 2)
    scale = NumberPart(Fraction(_SHORT_SCALES[word]), at + 1)
    uncertain = NumberPart(UNCERTAIN, at + 1)
    if tokens.is_currency_sign(start - 1) or tokens[start - 1] in MONEY_WORDS or tokens[at + 1] in MONEY_WORDS:
        return scale
    if word in _SCALES_OF_MONEY_ONLY:
        return None
    if word in _SCALES_OR_UNITS:
        is_shouted = tokens.text.isupper() and not tokens.is_alone(start, at + 1)
        if (tokens.matches[at][0] == "M" and not is_shouted) or (word == "b" and "." in tokens[start]):
            return scale
        return None if len(word) == 1 and tokens.gap(at) else uncertain
    return uncertain if word == "grand" and not ends_phrase(tokens, at + 1) else scale  # "2 grand pianos"


def _scale_remainder(tokens: NumberTokens, at: int, scale: int) -> NumberPart | None:
    """What is added to a multiple of the scale."""
    if added := added_fraction(tokens, at):
        if tokens[added.end] not in SCALE_WORDS:
            # "A million and a half" has half a million more, "a hundred and a half" a half, and a thousand either.
            share_of = UNCERTAIN if scale == 1000 else Fraction(1 if scale == 100 else scale)
            return NumberPart(added.value * share_of, added.end)
    elif decimals := _spoken_decimals(tokens, at):
        return decimals
    link = tokens[at] if tokens[at] in ("and", "&", ",") else ""
    start = at + bool(link)
    if scale == 12 or tokens[start] in SCALE_WORDS:
        return None
    rest = _scaled_number(tokens, start, scale)
    if rest is None or rest.value >= scale or rest.value == 0 or (link == "," and not rest.value >= 100):
        return None
    next_scale = SCALE_WORDS.get(tokens[rest.end], 0)
    if next_scale == scale or (next_scale and scale > 100):
        return None  # The rest starts a number of its own: "one hundred and two hundred".
    is_doubtful = rest.value < 1 or (tokens.is_numeral(start) and not link and rest.value < 100)  # "2 million 3 times"
    return NumberPart(UNCERTAIN, rest.end) if is_doubtful else rest


def _count_of_scale(tokens: NumberTokens, at: int) -> NumberPart | None:
    """A number that has no scale yet. Before a bare "hundred", it is a 1 of no tokens."""
    if tokens[at] in SCALE_WORDS:
        return NumberPart(Fraction(1), at)
    if fraction := _spoken_fraction(tokens, at):
        scale_at = tokens.after(fraction.end, "of a", "a") or fraction.end
        has_scale = tokens[scale_at] in SCALE_WORDS or tokens[scale_at] in ("grand", "mil")
        return NumberPart(fraction.value, scale_at) if has_scale else fraction
    if tokens[at] == "a":
        is_one = tokens[at + 1] in SCALE_WORDS or (tokens[at + 1] == "grand" and ends_phrase(tokens, at + 2))
        return NumberPart(Fraction(1), at + 1) if is_one else None
    if tokens[at] == "point":
        decimals = None if tokens[at - 1] in _KINDS_OF_POINT else _spoken_decimals(tokens, at)
        is_doubtful = decimals and tokens.is_numeral(at + 1) and at > 0  # "go to point 5"
        return NumberPart(UNCERTAIN, decimals.end) if decimals and is_doubtful else decimals

    if tokens.after(at, "oh point"):
        return _spoken_decimals(tokens, at + 1)
    whole = _numeral_or_ordinal(tokens, at) or _ordinal_in_words(tokens, at) or _under_hundred(tokens, at)
    if whole is None or ends_as_ordinal(tokens, whole.end):
        return whole
    part = added_fraction(tokens, whole.end) or _spoken_decimals(tokens, whole.end)
    if part is None:
        return whole
    return NumberPart(whole.value + part.value if whole.value % 1 == 0 else UNCERTAIN, part.end)


def _numeral_or_ordinal(tokens: NumberTokens, at: int) -> NumberPart | None:
    numeral = tokens.numeral(at)
    if numeral is None:
        return None
    suffix = {"1": "st", "2": "nd", "3": "rd"}.get(tokens[at][-1], "th")  # "10st" is a weight
    has_suffix = tokens[numeral.end] in (suffix, "th") and not tokens.gap(numeral.end)
    return NumberPart(numeral.value, numeral.end + has_suffix)


def _under_hundred(tokens: NumberTokens, at: int) -> NumberPart | None:
    if tokens[at] not in _CARDINAL_WORDS:
        return None
    value = Fraction(_CARDINAL_WORDS[tokens[at]])
    ones_at = at + 1 + (tokens[at + 1] == "-")
    ones = _CARDINAL_WORDS.get(tokens[ones_at], 0)
    return NumberPart(value + ones, ones_at + 1) if value >= 20 and 0 < ones < 10 else NumberPart(value, at + 1)


def _ordinal_in_words(tokens: NumberTokens, at: int) -> NumberPart | None:
    before = tokens[at - 1]
    if tokens[at] in _ORDINAL_WORDS:
        is_counted = tokens.is_numeral(at - 1) or before in _CARDINAL_WORDS or before in ("a", "per", "half")
        if tokens[at] == "second" and is_counted:
            return None
        is_doubtful = before == "a" and tokens[at] != "first"  # "a third cup"
        return NumberPart(UNCERTAIN if is_doubtful else Fraction(_ORDINAL_WORDS[tokens[at]]), at + 1)

    ones_at = at + 1 + (tokens[at + 1] == "-")
    tens, ones = _CARDINAL_WORDS.get(tokens[at], 0), _ORDINAL_WORDS.get(tokens[ones_at], 0)
    if tens < 20 or not 0 < ones < 10:
        return None
    end = ones_at + 1
    if ones == 2 and tokens[end] not in _COMES_IN_ORDER:
        if tokens[end] in _LASTS_SECONDS or before == "a":
            return None
        is_ordinal = before in _MONTH_WORDS or before in SCALE_WORDS or before in ("the", "and", "")
        if not (is_ordinal and ends_phrase(tokens, end)):
            return NumberPart(UNCERTAIN, end)
    return NumberPart(Fraction(tens + ones), end)


def _spoken_decimals(tokens: NumberTokens, at: int) -> NumberPart | None:
    """As in "point oh five" and "point twenty five"."""
    if tokens[at] not in ("point", "dot"):
        return None
    if tokens[at + 1].isdecimal():
        return NumberPart(numeral_value("." + tokens[at + 1], "en"), at + 2)
    digits, end = [], at + 1
    while group := NumberPart(Fraction(0), end + 1) if tokens[end] in ("oh", "o") else _under_hundred(tokens, end):
        digits.append(str(group.value))
        end = group.end
    if tokens[end] == "hundred" or (not digits and tokens[end] == "something"):
        return NumberPart(UNCERTAIN, end + 1)
    return NumberPart(numeral_value("." + "".join(digits), "en"), end) if digits else None


def added_fraction(tokens: NumberTokens, at: int) -> NumberPart | None:
    """As in "and a half", "and 3/4" and "and a bit"."""
    if tokens[at] not in ("and", "&"):
        return None
    if end := tokens.after(at + 1, "a bit", "a little bit"):
        return NumberPart(UNCERTAIN, end)
    if tokens.after(at + 1, "half a", "half an", "half of", "half the"):
        return None
    numeral_at = at + 1 + (tokens[at + 1] == "a")
    return tokens.numeral(numeral_at) if tokens.is_fraction(numeral_at) else _spoken_fraction(tokens, at + 1)


def _spoken_fraction(tokens: NumberTokens, at: int) -> NumberPart | None:
    """As in "half", "a third" and "three twenty-firsts"."""
    if tokens[at] == "half":
        return NumberPart(Fraction(1, 2), at + 1)
    if tokens[at] == "quarter":
        following = tokens[at + 1]
        is_fraction = following in SCALE_WORDS or following in UNIT_WORDS or tokens.after(at + 1, "of a", "of an")
        is_fraction = is_fraction or tokens[at - 1] == "and" or tokens.is_alone(at, at + 1)
        return NumberPart(Fraction(1, 4), at + 1) if is_fraction else None

    has_article = tokens[at] in ("a", "an")
    numerator = NumberPart(Fraction(1), at + 1) if has_article else tokens.numeral(at) or _under_hundred(tokens, at)
    if numerator is None:
        return None
    end = numerator.end + (tokens[numerator.end] == "-")
    tens = _CARDINAL_WORDS.get(tokens[end], 0)
    ones = _ORDINAL_WORDS.get(tokens[end + 1].removesuffix("s"), 0)
    if tens >= 20 and 0 < ones < 10 and ones != 2:
        denominator, end = tens + ones, end + 2
    elif tokens[end] in DENOMINATOR_WORDS:
        denominator, end = DENOMINATOR_WORDS[tokens[end]], end + 1
    else:
        return None

    value = numerator.value / denominator
    if tokens[end - 1].endswith("s"):
        return NumberPart(value if value < 1 else UNCERTAIN, end)
    if numerator.value != 1:
        return None  # "twenty fifth", "two half hour slots"
    if tokens[end - 1] in ("half", "quarter") or tokens[end] == "of" or tokens[at - 1] in ("and", "&"):
        return NumberPart(value, end)
    if has_article:
        return NumberPart(value, end) if ends_phrase(tokens, end) else None  # "a third person"
    if denominator >= 100:
        return None  # "one hundredth" is taken for the ordinal
    return NumberPart(value if ends_phrase(tokens, end) or tokens[end] in UNIT_WORDS else UNCERTAIN, end)
