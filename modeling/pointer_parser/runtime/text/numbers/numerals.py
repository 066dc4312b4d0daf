"""Numbers in digits, whose separators depend on the language."""

from __future__ import annotations

import math
import re
import unicodedata
from fractions import Fraction

ENGLISH = "en"

# A number whose value is not certain is NaN, which arithmetic passes on to all that it is a part of.
Quantity = Fraction | float
UNCERTAIN = math.nan

VULGAR_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_HAN_SCALES = "十百千拾佰仟万萬亿億兆십백천만억"
HAN_NUMERALS = "〇零一二两兩三四五六七八九壹贰貳叁參肆伍陆陸柒捌玖半" + _HAN_SCALES
_DIGIT_RUN = rf"[负負]?(?:[\d{HAN_NUMERALS}]|(?<=\d)[\s余餘多]{{1,3}}[{_HAN_SCALES}]|(?<=[{_HAN_SCALES}])\s\d)+"
_LEADING_POINT = r"(?:(?<![.\d])(?<!\b(?i:no|nr|rs))\.|(?<![^\s−-]),)"  # not in "wait...5", "No.5" or "so,5"

_DATE_OR_PHONE = r"\d+(?:-\d+){2,}|\d+-0\d+(?![.,:]?\d)|\d{3}-\d{3}[1-9](?![.,]?\d)|\(\d{3}\)[ ]?\d{3}[- ]\d{4}"
_SPACED_THOUSANDS = r"\d{1,3}(?:[ \u00a0\u2009\u202f]\d{3}(?!\d))+(?:[ ]\d{4}(?!\d))?"  # or a phone number's groups
_JOINS_DIGITS = r"[.,:/⁄'’_·٫٬．／点點又h€]|[ ]{0,2}分[ ]{0,2}之[ ]{0,2}|，(?=\d{3}(?!\d))|,[ ](?=000)"
_EXPONENT = rf"[eE][-+−－]?\d+(?!\w)|(?:[ ]?[x×*][ ]?10)?(?:\^[-+−]*\d+(?:\.\d+)?|⁻?[{SUPERSCRIPTS}]+)"

# All that hangs together as digits, be it a number or not: clock times, dates, versions and phone numbers too.
NUMERAL_PATTERN = rf"""
    {_DATE_OR_PHONE}
    | (?:{_SPACED_THOUSANDS} | {_LEADING_POINT}\d+ | {_DIGIT_RUN}) (?:(?:{_JOINS_DIGITS}){_DIGIT_RUN})* (?:{_EXPONENT})?
    | [{VULGAR_FRACTIONS}]
"""

_COMMA_LANGUAGES = (
    "af az be bg bs ca cs da de el es et eu fi fr gl hr hu hy id is it ka kk lt lv mk nb nl nn no pl pt ro ru sk sl sq "
    "sr sv tr uk uz vi"
)
_POINT_LANGUAGES = "am bn cy en fil ga gu he hi ja km kn ko ml mr ms mt my ne pa si sw ta te th tl ur zh"
_POINT_REGIONS = "es-419 es-do es-gt es-hn es-mx es-ni es-pa es-pe es-pr es-sv es-us"
_REGIONS_WITH_BOTH = "de-ch de-li en-za fr-ch it-ch"
_DECIMAL_MARKS = (
    dict.fromkeys(_COMMA_LANGUAGES.split(), ",")
    | dict.fromkeys(f"{_POINT_LANGUAGES} {_POINT_REGIONS}".split(), ".")
    | dict.fromkeys(_REGIONS_WITH_BOTH.split(), "")
)
_PLAIN_MARKS = str.maketrans("\u00a0\u2009\u202f’_٬．，／−－⁻" + SUPERSCRIPTS, "   '''.,/---0123456789")
_USUAL_DENOMINATORS = (2, 3, 4, 5, 6, 8, 16, 32, 64, 100, 1000)

# These keep every value within the range of a float.
_LONGEST_NUMERAL = 100
_LARGEST_EXPONENT = 100


def base_language(language: str) -> str:
    """The code without its region: "pt" for "pt_BR"."""
    return re.split("[-_]", language.lower())[0]


def is_certain(value: Quantity) -> bool:
    return isinstance(value, Fraction)


def numeral_value(numeral: str, language: str) -> Quantity:
    """The value of a match of NUMERAL_PATTERN."""
    if len(numeral) > _LONGEST_NUMERAL:
        return UNCERTAIN
    if numeral.isdecimal():
        return Fraction(int(numeral))
    if numeral in VULGAR_FRACTIONS:
        numeral = unicodedata.normalize("NFKC", numeral)
    numeral = re.sub(f"⁻?[{SUPERSCRIPTS}]+", r"^\g<0>", numeral).translate(_PLAIN_MARKS)
    numeral = "".join(str(unicodedata.decimal(character, character)) for character in numeral)

    if fraction := re.fullmatch(r"([1-9]\d*)([/⁄])([1-9]\d*)", numeral):
        value = Fraction(int(fraction[1]), int(fraction[3]))
        # "12/25" is more likely a date, "7/10" a rating and "24/7" neither.
        is_usual = value < 1 and value.denominator == int(fraction[3]) and value.denominator in _USUAL_DENOMINATORS
        return value if is_usual or fraction[2] == "⁄" else UNCERTAIN
    if scientific := re.fullmatch(r"(.+?)(?:[eE]| ?[x×*] ?10\^)([-+]?\d+)", numeral):
        return _separated_value(scientific[1], language) * _power_of(Fraction(10), int(scientific[2]))
    if power := re.fullmatch(r"(.+?)\^([-+]?\d+)", numeral):
        return _power_of(_separated_value(power[1], language), int(power[2]))
    return _separated_value(numeral, language)


def _power_of(base: Quantity, exponent: int) -> Quantity:
    is_in_range = base > 0 and max(abs(math.log10(base)), 1) * abs(exponent) <= _LARGEST_EXPONENT
    return base**exponent if is_in_range else UNCERTAIN


def _separated_value(numeral: str, language: str) -> Quantity:
    if "٫" in numeral:  # the Arabic decimal mark, which is nothing else
        return _value_with_mark(numeral, "٫")
    code = language.lower().replace("_", "-")
    mark = _DECIMAL_MARKS.get(code, _DECIMAL_MARKS.get(base_language(code), ""))
    with_point, with_comma = _value_with_mark(numeral, "."), _value_with_mark(numeral, ",")
    if mark == ".":
        return with_point
    if mark == ",":  # People type "21.5" everywhere.
        return with_comma if is_certain(with_comma) or "," in numeral else with_point
    readings = {value for value in (with_point, with_comma) if is_certain(value)}
    return readings.pop() if len(readings) == 1 else UNCERTAIN


def _value_with_mark(numeral: str, decimal_mark: str) -> Quantity:
    whole, _, decimals = numeral.partition(decimal_mark)
    in_thousands = r"[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*"
    in_lakhs = r"[1-9]\d?(?:,\d\d)+,\d{3}"
    if not re.fullmatch(rf"\d*|{in_thousands}|{in_lakhs}", whole) or not re.fullmatch(r"\d*", decimals):
        return UNCERTAIN
    return Fraction(int(re.sub(r"\D", "", whole) + decimals), 10 ** len(decimals))


def plain_digits(value: Quantity) -> str | None:
    """The value as a JSON number with no exponent: exact, or as near as a float gets if its decimals never end."""
    if not isinstance(value, Fraction):
        return None
    places = value.denominator.bit_length()  # at least as many as it has factors of 2 or of 5
    if 10**places % value.denominator:
        return plain_digits(Fraction(repr(float(value))))
    whole, decimals = divmod(int(abs(value) * 10**places), 10**places)
    sign = "-" if value < 0 else ""
    return f"{sign}{whole}.{decimals:0{places}}".rstrip("0").rstrip(".")
