"""Text as the words that the grammar of dates reads."""

from __future__ import annotations

import re
from typing import NamedTuple

_MONTH_NAMES = "january february march april may june july august september october november december"
_WEEKDAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
MONTH_WORDS = {word: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for word in (name, name[:3])} | {"sept": 9}
WEEKDAY_WORDS = {word: n for n, name in enumerate(_WEEKDAY_NAMES.split()) for word in (name, name[:3])}
WEEKDAY_WORDS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}

ISO_MOMENT = r"\d{4}-\d\d-\d\dt\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[-+]\d\d(?::?\d\d)?)?"
ISO_DURATION = r"p(?=t?\d)(?:[\d.]+[ymwd])*(?:t(?:[\d.]+[hms])+)?"
_DATE_TOKEN = re.compile(
    rf"""
      {ISO_MOMENT} | {ISO_DURATION}\b
    | (?P<half_day> [ap]\.\ ?m\b | [ap]\ m\b | (?<=\d)[ap]\b )
    | \d{{1,4}}-\d\d?-\d+
    | \.?\d+ (?: [:./]\d+ | ,\d{{3}}\b )* (?: (?:st|nd|rd|th)\b )?
    | o['’\ ]?\ ?clock\b | ['’]s\b
    | [^\W\d_]+ | \S
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SPELLINGS = {"tmrw": "tomorrow", "tmr": "tomorrow", "tomorow": "tomorrow", "tommorow": "tomorrow"}
_SPELLINGS |= {
    "tommorrow": "tomorrow",
    "tonite": "tonight",
    "nite": "night",
    "xmas": "christmas",
    "@": "at",
    "&": "and",
}
_SPELLINGS |= {"til": "until", "till": "until", "–": "-", "—": "-", "−": "-", "’s": "'s", "’": "'"}
_SHORTENED = {word for word in (*MONTH_WORDS, *WEEKDAY_WORDS) if len(word) < 5} - {"may", "june", "july"}
_SHORTENED |= {"hr", "hrs", "min", "mins", "sec", "secs"}


class DateToken(NamedTuple):
    word: str
    start: int
    end: int


def date_tokens(text: str) -> list[DateToken]:
    """The words in lower case and one spelling, without the marks that only join or shorten them."""
    found = [DateToken(_one_spelling(match), *match.span()) for match in _DATE_TOKEN.finditer(text)]
    edge = DateToken("", -1, -1)
    neighbours = zip([edge, *found], found, [*found[1:], edge], strict=False)
    return [token for before, token, after in neighbours if not _is_idle_mark(text, before, token, after)]


def _one_spelling(match: re.Match[str]) -> str:
    word = match[0].lower()
    if match["half_day"]:
        return f"{word[0]}m"
    if word[0] == "o" and word[1:].lstrip("'’ ") == "clock":
        return "o'clock"
    if word[0] == "." and match.string[: match.start()][-1:].isalpha():
        return word[1:] or word  # "Oct.23" has no fraction
    return _SPELLINGS.get(word, word)


def _is_idle_mark(text: str, before: DateToken, mark: DateToken, after: DateToken) -> bool:
    if mark.word == ".":
        ends_half_day = before.word in ("am", "pm") and "." in text[before.start : before.end]
        ends_ordinal = before.word.isdecimal() and after.word in MONTH_WORDS
        return ends_half_day or ends_ordinal or before.word in _SHORTENED
    if mark.word in ("-", "/") and before.end == mark.start and mark.end == after.start:
        if before.word in MONTH_WORDS or after.word in MONTH_WORDS:
            return True
        # A hyphen before digits may make a range, as in "2-4" and "30min-1h".
        return mark.word == "-" and after.word.isalpha() and before.word not in ("am", "pm", *WEEKDAY_WORDS)
    return False
