"""The phrases of dates, times and durations in running text, and what their neighbours do to them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pointer_parser.runtime.text.dates.chart import PhraseChart, PhraseMatch
from pointer_parser.runtime.text.dates.clock import PARTS_OF_DAY
from pointer_parser.runtime.text.dates.counts import is_cardinal
from pointer_parser.runtime.text.dates.moments import date_grammar
from pointer_parser.runtime.text.dates.tokens import MONTH_WORDS, WEEKDAY_WORDS, date_tokens
from pointer_parser.runtime.text.numbers.numerals import ENGLISH, base_language

_LEADING_WORDS = {"on", "at", "the", "for", "by", "until", "from", "around", "about", "approximately", "exactly", ","}
_LEADING_WORDS |= {"early", "late", "earlier", "later", "another"}
_TRAILING_MARKS = {"'s", ".", ",", "!", "?", ";"}
_SPAN_CATEGORIES = {"date": "day_words", "time": "time", "date-time": "moment", "duration": "length"}
_ANY_WEEKDAY, _ANY_MONTH = "|".join(WEEKDAY_WORDS), "|".join(MONTH_WORDS)
_ANY_DAYS = r"(?:day|night|eve|week|weekend|fortnight|month|year)s?"
_NO_PLACE = r"(?:in|on|at|for|to|is|it|the|a|an|my|our|local|this|next|every|each|what|any|and)"
_TIME_OF_DAY = r"\d|noon|mid|lunch|dinner|breakfast|work|school|class|dark|\w+\ [ap]m\b"
_TIME_OF_DAY += r"|(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b"
_LONE_NUMBER = r"(?:and\ )?\d+\ ?(?:$|[.,!?]|please|for\b|to\b)"  # as in "2 hours 30"
_RELATED_TO = r"(?:before|after|prior to|ahead of|following|preceding)"

# Each pattern finds words that change a value in a way that the grammar does not read. The phrase is in [brackets].
_CHANGED_DAY = re.compile(
    rf"""
      \b(?:every|each|other|alternate|following|previous|preceding|that|same|last|next|first|second|third|fourth|fifth
          |[1-5](?:st|nd|rd|th))\ \[(?:{_ANY_WEEKDAY})\b
    | \b(?:every|each|ago)\ \[ | \b(?:last|next|previous|past)\ \[(?!to|yesterday|this|in\b|after|within)
    | \b{_ANY_DAYS}\ {_RELATED_TO}\ \[ | \b(?:{_ANY_WEEKDAY}|days?|weeks?|months?)\ (?:from|before|after)\ \[
    | \b(?:{_ANY_WEEKDAY})\]\ {_RELATED_TO}\ (?!{_TIME_OF_DAY})
    | \b(?:{_ANY_WEEKDAY}|\d+(?:st|nd|rd|th))\]\ (?:of\b|in\ (?:{_ANY_MONTH})\b)
    | \]\ (?:of\ )?(?:the\ )?(?:every|each|next|last|following|that)\ {_ANY_DAYS}\b
    | \[[^]]*\b(?:before|after|from)\b[^]]*\]\ 's
    | \[[^]]*\b(?:day|year|month|week)\]\ (?:of|{_RELATED_TO})\b
    """,
    re.VERBOSE,
)
_CHANGED_TIME = re.compile(
    rf"""
      \b(?:hour|hr|minute|min|second|sec|quarter|half|bit|little)s?\ (?:{_RELATED_TO}|past)\ \[
    | \b(?:before|after)\ (?:\w+\ )?(?:hour|minute)s?\ \[
    | \]\ (?:\(\ )?(?:(?!{_NO_PLACE}\b)\w+\ ){{1,2}}time\b(?!\ (?:to|for)\b)
    | \]\ \(?\ ?(?:utc|gmt|[ap]m|[ap]\ \.\ m|(?:[ecmp]|a[ecwk]|nz|[ew]e)[sd]t|[ew]et|msk|sgt|hkt|kst|sast|brt)\b
    | [\[\ ]\d+\]\ \d | \b(?:hour|minute)s?\]\ {_LONE_NUMBER}
    """,
    re.VERBOSE,
)
_CHANGED_LENGTH = re.compile(
    rf"""
      \d\ (?:-|or)\ \[ | (?:^|\ )(?:-|minus|negative)\ \[\d | \b(?:one|two|three|four|five)\ or\ \[
    | \]\ {_LONE_NUMBER} | \]\ (?:and\ a\ bit|plus|minus|less)\b
    """,
    re.VERBOSE,
)
_CHANGED_BY_FORMAT = {
    "date": [_CHANGED_DAY],
    "time": [_CHANGED_TIME],
    "date-time": [_CHANGED_DAY, _CHANGED_TIME],
    "duration": [_CHANGED_LENGTH],
}


class DateText:
    """A text's words and phrases. Positions count words. `copy` holds the characters that are known to be a value."""

    def __init__(self, text: str, language: str, copy: range = range(0)) -> None:
        self.text, self.tokens = text, date_tokens(text)
        self.is_english = base_language(language) == ENGLISH
        self.words = [token.word for token in self.tokens]
        if not self.is_english:
            self.words = ["?" if word.isalpha() else word for word in self.words]
        for at in range(2, len(self.words)):
            if self.words[at] in ("to", "until") and self.words[at - 2] == "from":
                self.words[at] = "through"  # "from ten to six" is a range
        inside = [at for at, token in enumerate(self.tokens) if token.start < copy.stop and token.end > copy.start]
        self.copy = range(inside[0], inside[-1] + 1) if inside else range(0)
        self.chart = PhraseChart(date_grammar(), self.words)

    def trust_copy(self) -> None:
        """From here on, a bare number in the copy may be a day or an hour."""
        if self.is_english:
            self.chart = PhraseChart(date_grammar(), self.words, self.copy)

    def core(self, words: range) -> range:
        """Without the words and marks at either end that add nothing."""
        start, stop = words.start, words.stop
        while start < stop and self._is_idle(start):
            start += 1
        while start < stop and self.words[stop - 1] in _TRAILING_MARKS:
            stop -= 1
        return range(start, stop)

    def _is_idle(self, at: int) -> bool:
        is_before_month = not MONTH_WORDS.keys().isdisjoint(self.words[at + 1 : at + 2])
        return self.words[at] in _LEADING_WORDS or (self.words[at] == "in" and is_before_month)

    def readings(self, category: str, core: range) -> list[PhraseMatch]:
        """Those that account for every word of the core, and take no others but idle ones before it."""
        first = core.start
        while first > 0 and self._is_idle(first - 1):
            first -= 1
        starts = range(first, min(core.start + 1, core.stop))
        matches = (match for start in starts for match in self.chart.matches(category, start))
        return [match for match in matches if match.end == core.stop]

    def phrases(self, category: str) -> dict[range, list[PhraseMatch]]:
        """Each phrase's core, with its readings."""
        found: dict[range, list[PhraseMatch]] = {}
        for start in range(len(self.words)):
            for match in self.chart.matches(category, start):
                found.setdefault(self.core(range(match.start, match.end)), []).append(match)
        return found

    def is_changed_by_neighbours(self, phrase: range, format: str) -> bool:
        before = " ".join(self.words[max(phrase.start - 5, 0) : phrase.start])
        after = " ".join(self.words[phrase.stop : phrase.stop + 5])
        marked = f"{before.removesuffix(' the')} [{' '.join(self.words[phrase.start : phrase.stop])}] {after}"
        return any(pattern.search(marked) for pattern in _CHANGED_BY_FORMAT[format])

    def may_start_with_other_value(self, phrase: range) -> bool:
        """A length after "for" may be a value of its own, as in "for 3 days from friday". A weekday may be a name."""
        start = phrase.start
        if self.words[max(start - 1, 0)] in ("for", "stay", "staying", "lasting", "off"):
            ends = (match.end for match in self.chart.matches("duration", start))
            following = (self.words[end : end + 2] for end in ends if end < phrase.stop)
            return any(words[0] in ("from", "after", "before") and words[-1] != "now" for words in following)
        if start > 0 and (self.words[start] in WEEKDAY_WORDS or self.words[start] in MONTH_WORDS):
            are_capitals = all(
                self.text[token.start : token.end].istitle() for token in self.tokens[start - 1 : start + 1]
            )
            return are_capitals and self.words[start - 1] not in _LEADING_WORDS
        return False

    def are_bare_numbers(self, words: range) -> bool:
        return all(
            word == "," or (word != "half" and is_cardinal(word)) for word in self.words[words.start : words.stop]
        )

    def is_seam(self, at: int) -> bool:
        """Whether one value can end and another start here, as none can within "1h30" or "twenty five"."""
        is_spaced = self.tokens[at - 1].end < self.tokens[at].start or self.words[at] == ","
        return is_spaced and not is_cardinal(" ".join(self.words[at - 1 : at + 1]))


def outermost_phrases(phrases: list[range]) -> Iterator[range]:
    """In order. Of two that overlap, the longer; if neither is, as in "20 may 3", neither."""
    longest_at: dict[int, list[range]] = {}
    for phrase in sorted(phrases, key=len, reverse=True):
        for at in phrase:
            longest_at.setdefault(at, []).append(phrase)
    for phrase in sorted(phrases, key=lambda phrase: phrase.start):
        if phrase and all(other is phrase or len(other) < len(phrase) for at in phrase for other in longest_at[at][:2]):
            yield phrase


def phrase_spans(text: str, format: str, language: str) -> list[tuple[int, int]]:
    said = DateText(text, language)
    phrases = [phrase for phrase in said.phrases(_SPAN_CATEGORIES[format]) if phrase]
    if format == "time":
        # In "tomorrow morning at eight", rows may give the morning to the day.
        phrases = [phrase for phrase in phrases if said.words[phrase.start] not in PARTS_OF_DAY]
    certain = [phrase for phrase in phrases if not said.may_start_with_other_value(phrase)]
    return [(said.tokens[phrase.start].start, said.tokens[phrase[-1]].end) for phrase in outermost_phrases(certain)]
