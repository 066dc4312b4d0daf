"""Numbers in languages other than English, without their sign. text2num reads the words.

It reads whole numbers only, so the words around them that change their value are listed here.
"""

from __future__ import annotations

import functools
import importlib
import re
from fractions import Fraction
from types import ModuleType
from typing import NamedTuple

from pointer_parser.runtime.text.numbers.numerals import UNCERTAIN, Quantity, base_language, is_certain, numeral_value
from pointer_parser.runtime.text.numbers.tokens import NumberPart, NumberTokens


class _NumberLanguage(NamedTuple):
    """Each field but `scales` is a regular expression for one word."""

    conjunction: str
    decimal_mark: str
    half: str
    unread: str  # fractions, vague amounts and spellings that text2num does not know
    scales: dict[str, int]


_NUMBER_LANGUAGES = {
    "da": _NumberLanguage(
        "og", "komma", "halvt?", r"halvand\w+|kvart|\w+dele?|par|tusindvis|hundredvis",
        {"dusin": 12, "tusinde?": 10**3, "million(er)?|mio": 10**6, "milliard(er)?|mia": 10**9},
    ),
    "de": _NumberLanguage(
        "und", "komma|punkt", "halb(e[mnrs]?)?|einhalb",
        r"\w+(und|ein)halb\w*|anderthalb\w*|\w*(drit|vier|fünf|sechs|ach|zehn)tel|paar|\w*(hundert|tausend|illion)\w*",
        {"dutzend": 12, "hundert": 100, "tausend|tsd": 10**3, "million(en)?|mio": 10**6, "milliarden?|mrd": 10**9},
    ),
    "es": _NumberLanguage(
        "y|con", "coma|punto", "medi[oa]",
        r"tercios?|medios|\w+(av|[eé]sim)[oa]s?|veinti\w+|dieci\w+|pico|miles|cientos",
        {"docenas?": 12, "mil": 10**3, "mill[oó]n|millones": 10**6, "bill[oó]n|billones": 10**12},
    ),
    "fr": _NumberLanguage(
        "et", "virgule|point", "demie?", r"tiers|quarts?|\w+i[eè]mes?|\w+[tz]aines?|dizaines?|milliers?|quelques",
        {"douzaines?": 12, "mille": 10**3, "millions?": 10**6, "milliards?": 10**9, "billions?": 10**12},
    ),
    "it": _NumberLanguage(
        "e", "virgola|punto", "mezz[oa]?", "migliai[ao]|centinai[ao]|decin[ae]",
        {"dozzin[ae]": 12, "mila": 10**3, "milion[ei]|mln": 10**6, "miliard[oi]|mld": 10**9},
    ),
    "nl": _NumberLanguage(
        "en", "komma|punt", "half|halve", r"\w+(half|halve)|(drie)?kwart|paar|duizenden|honderden",
        {"dozijn": 12, "duizend": 10**3, "miljoen|mln": 10**6, "miljard|mld": 10**9},
    ),
    "pt": _NumberLanguage(
        "e", "v[ií]rgula|ponto", "mei[oa]", "terços?|avos|milhares|centenas?|dezenas?",
        {"d[uú]zias?": 12, "mil": 10**3, "milh[aã]o|milh[oõ]es": 10**6, "bilh[aã]o|bilh[oõ]es": 10**9},
    ),
}  # fmt: skip
_SECOND_AS_UNIT = re.compile("se[cg][ou]nd[aeio]?s?")  # text2num may take it for the ordinal
_LONGEST_NUMBER_WORD = 200
_MOST_NUMBER_WORDS = 40


def foreign_number(tokens: NumberTokens, at: int) -> NumberPart | None:
    """The number that starts here. In a language with no words listed, it is a numeral."""
    code = base_language(tokens.language)
    numeral = tokens.numeral(at)
    if numeral and tokens[numeral.end] == "k":
        return NumberPart(numeral.value * 1000, numeral.end + 1)
    if numeral and tokens[numeral.end] in ("m", "b", "bn") and not tokens.gap(numeral.end):  # metres or millions
        return NumberPart(UNCERTAIN, numeral.end + 1)
    if code not in _NUMBER_LANGUAGES or not (numeral or _is_number_word(tokens[at], code)):
        return numeral

    end = numeral.end if numeral else at + 1
    while next_end := _next_foreign_part(tokens, at, end, code):
        end = next_end
    if end - at > _MOST_NUMBER_WORDS:
        return NumberPart(UNCERTAIN, end)
    words = tokens.words[numeral.end if numeral else at : end]
    return NumberPart(_foreign_value(numeral and numeral.value, words, code), end)


def _next_foreign_part(tokens: NumberTokens, start: int, at: int, code: str) -> int | None:
    """Where the next piece of the same number ends."""
    language = _NUMBER_LANGUAGES[code]
    word, last, following = tokens[at], tokens[at - 1], tokens[at + 1]
    if tokens.is_numeral(at):  # "halb 8", "2 mil 500"
        return at + 1 if re.fullmatch(language.half, last) or _foreign_scale(last, code) else None
    if _is_number_word(word, code):
        is_small = 0 <= _cardinal_value(word, code) < 100
        stands_apart = is_small and (tokens.is_numeral(at - 1) or is_certain(_ordinal_value(last, code)))
        return None if stands_apart and not _is_fraction_word(following, code) else at + 1

    if re.fullmatch(language.decimal_mark, word) and (tokens.is_numeral(at + 1) or _is_number_word(following, code)):
        return at + 2
    if word in ("de", "di") and _foreign_scale(following, code):  # "un quart de million"
        return at + 2
    if word in ("euro", "euros", "€") and 0 < _part_value(tokens, at + 1, code) < 100:  # "5 Euro 50"
        return at + 2
    for link_at in (at, at + 1) if tokens.is_word(at) else ():  # "deux (heures) et (un) quart"
        if re.fullmatch(language.conjunction, tokens[link_at]):
            fraction_at = link_at + 1 + is_certain(_cardinal_value(tokens[link_at + 1], code))
            if _is_fraction_word(tokens[fraction_at], code):
                return fraction_at + 1
    if re.fullmatch(language.conjunction, word) and _is_number_word(following, code):
        left, right = _part_value(tokens, at - 1, code), _cardinal_value(following, code)
        is_one_number = is_certain(_cardinal_value(f"{last} {word} {following}", code))
        may_be_one = word == "con" or (left % 10 == 0 and not right >= left)  # "dos con cinco", "diez y seis"
        return at + 2 if is_one_number or may_be_one else None
    return None


def _foreign_value(numeral: Quantity | None, words: list[str], code: str) -> Quantity:
    """The value of the words, which follow the numeral if there is one."""
    language = _NUMBER_LANGUAGES[code]
    if not words:  # what a bare scale counts
        return Fraction(1) if numeral is None else numeral
    if numeral is None and is_certain(cardinal := _cardinal_value(" ".join(words), code)):
        return cardinal
    if scale := _foreign_scale(words[-1], code):
        count = _foreign_value(numeral, words[:-1], code)
        return count * scale if count < max(scale, 1000) else UNCERTAIN
    if re.fullmatch(language.half, words[-1]):
        before = words[:-2] if words[1:] and _cardinal_value(words[-2], code) == 1 else words[:-1]
        if not before:
            return Fraction(1, 2) if numeral is None else UNCERTAIN
        is_added = re.fullmatch(language.conjunction, before[-1])
        whole = _foreign_value(numeral, before[:-1], code) if is_added else UNCERTAIN
        return whole + Fraction(1, 2) if whole < 100 and not _foreign_scale("".join(before[-2:-1]), code) else UNCERTAIN
    if numeral is not None:
        return UNCERTAIN
    for at, word in enumerate(words):
        if re.fullmatch(language.decimal_mark, word):
            decimals = _transcribed(" ".join(words[at + 1 :]), code).replace(" ", "")
            whole = _cardinal_value(" ".join(words[:at]), code)
            return whole + numeral_value("." + decimals, "en") if decimals.isdecimal() else UNCERTAIN
    return _ordinal_value(words[0], code) if len(words) == 1 else UNCERTAIN


def _part_value(tokens: NumberTokens, at: int, code: str) -> Quantity:
    return numeral_value(tokens[at], tokens.language) if tokens.is_numeral(at) else _cardinal_value(tokens[at], code)


@functools.lru_cache(maxsize=4096)
def _is_number_word(word: str, code: str) -> bool:
    if not word.isalpha() or len(word) > _LONGEST_NUMBER_WORD or _SECOND_AS_UNIT.fullmatch(word):
        return False
    is_known = is_certain(_cardinal_value(word, code)) or _foreign_scale(word, code) is not None
    return is_known or _is_fraction_word(word, code) or _transcribed(word, code) != word


def _is_fraction_word(word: str, code: str) -> bool:
    if len(word) > _LONGEST_NUMBER_WORD or is_certain(_cardinal_value(word, code)):
        return False
    language = _NUMBER_LANGUAGES[code]
    is_like_ordinal = code != "de" and is_certain(_ordinal_value(word, code))  # "tres quintos"
    return is_like_ordinal or re.fullmatch(f"{language.half}|{language.unread}", word) is not None


def _foreign_scale(word: str, code: str) -> int | None:
    return next((size for name, size in _NUMBER_LANGUAGES[code].scales.items() if re.fullmatch(name, word)), None)


def _cardinal_value(words: str, code: str) -> Quantity:
    """The value of a whole number in words."""
    if not words[:1].isalpha() or words == "cientos":  # "hundreds", which text2num takes for 100
        return UNCERTAIN
    digits = _transcribed(re.sub(r"^eine\b", "ein", words), code)  # It does not know "eine Million".
    is_padded = len(digits) > 1 and digits[0] == "0"  # "null fünf"
    return numeral_value(digits, code) if digits.isdecimal() and not is_padded else UNCERTAIN


def _ordinal_value(word: str, code: str) -> Quantity:
    is_word = word.isalpha() and not _SECOND_AS_UNIT.fullmatch(word)
    ordinal = re.fullmatch(r"([0-9]+)[^0-9]+", _transcribed(word, code)) if is_word else None
    return numeral_value(ordinal[1], code) if ordinal else UNCERTAIN


def _transcribed(words: str, code: str) -> str:
    """The words, with digits for those that text2num knows."""
    library = _text2num()
    is_readable = len(words) <= _LONGEST_NUMBER_WORD and words.isprintable()
    return str(library.alpha2digit(words, code, 0)) if library and is_readable else words


@functools.cache
def _text2num() -> ModuleType | None:
    try:
        return importlib.import_module("text_to_num")
    except ImportError:  # A saved parser runs without it, and then reads no words.
        return None
