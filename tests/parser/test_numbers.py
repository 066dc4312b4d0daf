import json
import re
import runpy
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointer_parser.runtime.text.numbers import other_languages
from pointer_parser.runtime.text.numbers.spans import as_digits, number_spans

ENGLISH = {
    "-17": [
        "-17",
        "−17",
        "–17",
        "- 17",
        "minus 17",
        "Negative seventeen",
        "17 below zero",
        "-$17",
        "minus £17",
        "$-17",
    ],
    "7": ["007", "+7", "7.0", "seventh", "7th", "７", "٧", " seven ", "7€"],
    "0": ["-0", "zero", "nought"],
    "0.25": [".25", "1/4", "¼", "a quarter", "one-fourth", "point two five", "oh point twenty five", "25e-2"],
    "6.5": ["6 and a half", "six-and-a-half", "6½", "6 1/2", "6-1/2", "6 and a 1/2", "6 point 5", "٦٫٥"],
    "1375.2": ["1,375.20", "1 375.2", "1\u202f375.2", "1'375.2", "1.3752k"],
    "1400": ["fourteen hundred", "one thousand, four hundred", "a thousand and four hundred", "1.4 grand"],
    "3500000": ["3.5 million", "three and a half million", "3 million and a half", "$3.5m", "3.5M", "35,00,000"],
    "500000": ["half a million", "5 lakh", "five hundred k", "5x10^5"],
    "18": ["a dozen and a half", "1.5 dozen"],
    "42": ["forty - two", "forty-second", "42nd"],
    "309": ["three hundred and ninth", "3 hundred nine", "three - hundred nine"],
    "8000000000": ["8bn", "eight thousand million"],
    "0.6666666666666666": ["two thirds", "2/3", "2 over 3"],
    "0.0000001": ["1e-7"],
    "12345678901234567890.1": ["12,345,678,901,234,567,890.1"],
}
NO_ONE_NUMBER = (
    "|a|point|minus|5m|1,5|1.234,5|12,34|5-10|two two|nineteen eighty four|seven thirty|one oh five|8:15|1.2.3|12/25"
    "|1/0|a few hundred|twenty something|half an hour|5 dollars 50|5 kg|minus minus five|120 over 80|1e999|neunzehn"
)


@pytest.mark.parametrize("digits", ENGLISH)
def test_each_way_to_say_a_number_gives_its_digits(digits):
    assert {text: as_digits(text) for text in ENGLISH[digits]} == dict.fromkeys(ENGLISH[digits], digits)


@pytest.mark.parametrize("text", [*NO_ONE_NUMBER.split("|"), pytest.param("9" * 5000, id="5000 digits")])
def test_what_is_not_one_certain_number_has_no_digits(text):
    assert as_digits(text) is None


@pytest.mark.parametrize(
    ("language", "text", "digits"),
    [
        ("de", "19,5", "19.5"),
        ("de-DE", "7.000", "7000"),
        ("de", "19.5", "19.5"),
        ("de-CH", "7.000", None),
        ("de", "minus vierzehn", "-14"),
        ("de", "1,5 Millionen", "1500000"),
        ("de", "eine halbe Million", "500000"),
        ("de", "vierte", "4"),
        ("de", "twenty", None),
        ("de", "minus forty", None),
        ("fr", "sept virgule zéro deux", "7.02"),
        ("fr", "huit et demi", "8.5"),
        ("fr", ",7", "0.7"),
        ("es", "7 mil millones", "7000000000"),
        ("es-MX", "7,000", "7000"),
        ("pt_BR", "quarenta e dois", "42"),
        ("xx", "7,000", None),
        ("xx", "7,25", "7.25"),
        ("xx", "7.000,5", "7000.5"),
        ("xx", "seven", None),
        ("zh", "7万", None),
    ],
)
def test_the_language_decides_separators_and_words(language, text, digits):
    assert as_digits(text, language) == digits


def assert_spans(marked, language="en"):
    """Each expected span is written [text=digits]."""
    span = r"\[(.*?)=(.*?)\]"
    text = re.sub(span, r"\1", marked)
    found = [(text[start:end], digits or "?") for start, end, digits in number_spans(text, language)]
    assert found == re.findall(span, marked)


@pytest.mark.parametrize(
    "marked",
    [
        "cool it to [-6=-6], or to [minus 7=-7], or [8 degrees below zero=-8].",
        "send $[7k=7000], [-$7=-7], $[7m=7000000] or [7m=?]",
        "between [5=5] and [10=10], [5=5]-[10=10], [3=3] - [5=5], $[5=5]-$[9=9], [5=5]pm-[7=7]pm",
        "between [one hundred=100] and [five=5]",
        "between [two hundred=200] and [three hundred=300]",
        "[two=?] or [three hundred=300], [5=?]-[10k=10000], [fifty=50] to [two hundred=200]",
        "covid-[19=19] on a B-[52=52], zone [2=2] [-5=?], at [40.7=40.7],[-74=-74]",
        "[10=10] minus [4=4], but zone [2=2] [minus 4=-4] degrees",
        "room [5=5], [3=3] people, [two=2] [5=5] minute timers and [two=2] [ten=10]-minute breaks",
        "[10=10]km by [7=7]pm with [5=5]kg and [10=10]st",
        "a table for [two=2] and a chair",
        "a [5=5] second timer, the [twenty=20] second timer, [one=1] second, wait a second",
        "the [twenty second=22] of may, the [second=2] alarm, the [twenty second=?] thing",
        "add a [third=?] person and [a third=0.3333333333333333] of it",
        "wait...[5=5] or No.[6=6] or [.5=0.5] or ok[.5=?] or [7=7].",
        "[8:15=?] [12/25/24=?] [1.2.3=?] [2031-04-05=?] [555-0142=?] [8h30=?] [6.30=?] am",
        "[2 hours and a half=2.5], [an hour and a half=1.5], [half an hour=0.5], [half past six=?]",
        "[2=2] eggs and [a half=0.5] cup of milk",
        "[5 dollars and 50 cents=5.5], [5 dollars 50=5.5], [a dollar ten=1.1], [5=5] pounds [10=10] ounces",
        "[a few hundred=?], [tens of thousands=?], [thirty odd=?], [two and a bit=?], [5 to the power of 3=?]",
        "in [nineteen eighty four=?] at [7 thirty=?]",
        "[2 500=?] ml bottles for [30 000=30000] and [2 grand=?] pianos",
        "at that point [five=5] left, so rate it [4=4] out of [5=5]",
        "[2 Millionen=?]",
    ],
)
def test_a_span_holds_all_of_one_number_and_nothing_else(marked):
    assert_spans(marked)


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("de", "zwischen [fünf=5] und [zwanzig=20], um [halb 8=?], [5 Euro 50=?], [4 Grad unter null=?]"),
        ("de", "[dreieinhalb=?] oder [5 thousand=?]"),
        ("fr", "au moins [3=3], [moins 3=-3], [deux heures et demie=?], [dix=10] secondes"),
        ("es", "[dos=2] y [tres=3], [diez y seis=?], [5=5] segundos"),
        ("ru", "[минус 5=?] и [5 тысяч=?]"),
        ("zh", "温度[-5=-5]度，[7 萬5 千=?]元"),
    ],
)
def test_spans_in_other_languages(language, marked):
    assert_spans(marked, language)


def test_without_text2num_digits_still_keep_their_sign_and_scale(monkeypatch):
    monkeypatch.setattr(other_languages, "_text2num", lambda: None)
    monkeypatch.setattr(other_languages, "_is_number_word", other_languages._is_number_word.__wrapped__)
    assert_spans("[minus 2,5 Millionen=-2500000] oder vierzehn", "de")


SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"


def spelled(number, link):
    for size, name in [(10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred")]:
        if number >= size:
            count, rest = divmod(number, size)
            return f"{spelled(count, link)} {name}" + ((link if rest < 100 else " ") + spelled(rest, link)) * bool(rest)
    if number < 20:
        return SMALL.split()[number]
    return TENS.split()[number // 10 - 2] + f"-{SMALL.split()[number % 10]}" * bool(number % 10)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 10**12 - 1), st.sampled_from([" ", " and "]), st.integers(0, 4))
def test_a_number_that_is_written_out_reads_back(number, link, places):
    assert_spans(f"pay [minus {spelled(number, link)}=-{number}] now")
    decimal = Decimal(number).scaleb(-places)
    assert Decimal(as_digits(f"{decimal:,f}")) == decimal
    assert Decimal(as_digits(f"{decimal:,f}".translate(str.maketrans(",.", ".,")), "de")) == decimal


PIECES = "0 5 100 .5 1/2 ½ 0^-1 1e99 ² - + $ , . / k m a and of point minus half thirds second hundred million twenty "
PIECES += "dollars below zero over between zwei und halb komma mil y demi 万"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(PIECES.split()) | st.characters(), st.sampled_from(["", " ", " ", "-"]))),
    st.sampled_from(["en", "de", "es", "fr", "xx"]),
)
def test_spans_are_in_order_and_their_digits_are_json(pieces, language):
    last_end = 0
    for start, end, digits in number_spans("".join(piece + gap for piece, gap in pieces), language):
        assert last_end <= start < end
        assert digits is None or ("e" not in digits and isinstance(json.loads(digits), int | float))
        last_end = end


@pytest.mark.corpora
def test_most_public_english_phrases_are_right_and_few_wrong():
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "spoken_numbers.py"))
    counts, _ = benchmark["verdicts"](benchmark["read_cases"]("English"), "en")
    assert counts["right"] >= 0.8 * counts.total()
    assert counts["wrong"] <= 0.02 * counts.total()
