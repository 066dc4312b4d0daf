"""The value of words that a parser copied, in the light of the utterance around them."""

from __future__ import annotations

from datetime import date, datetime

from pointer_parser.runtime.text.dates.chart import PhraseMatch
from pointer_parser.runtime.text.dates.moments import SaidMoment, only_value, written_value
from pointer_parser.runtime.text.dates.phrases import DateText, outermost_phrases
from pointer_parser.runtime.text.dates.tokens import MONTH_WORDS

_BOUND_WORDS = {"before", "after", "since", "between", "to", "in", "starting"}
_RANGE_WORDS = {"to", "until", "through", "and", "-"}
_CLAUSE_WORDS = {*_RANGE_WORDS, "that", "about", "or", "but", "then", "if", "because", "so", "not", ".", ";", "?", "!"}
_LATE_WORDS = {"pm", "afternoon", "evening", "evenings", "night", "nights", "tonight", "dinner", "supper"}
_PAST_WORDS = {"did", "didn", "was", "wasn", "were", "weren", "had", "spent", "paid", "bought", "went", "happened"}
_PAST_WORDS |= {"sent", "received", "made", "got", "came", "ran", "ate", "took", "arrived", "charged"}
_MOVING_WORDS = {"move", "reschedule", "change", "shift", "switch", "bring"}
_RECURRENCE_WORDS = {"every", "everyday", "each", "daily", "nightly", "weekly", "monthly", "weekdays", "weekends"}
_RECURRENCE_WORDS |= {f"{day}days" for day in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")}


class CopiedDate:
    """A copy, the whole phrase that it is part of, and the utterance's other phrases."""

    def __init__(self, said: DateText, format: str) -> None:
        self.said, self.format = said, format
        category, copy = "length" if format == "duration" else "moment", said.core(said.copy)
        if not said.readings(category, copy):
            said.trust_copy()
        self.phrases = said.phrases(category)
        if copy not in self.phrases and len(copy) > 1 and said.words[copy.start] in _BOUND_WORDS:
            copy = said.core(copy[1:])
        around = [phrase for phrase in self.phrases if copy and copy.start in phrase and copy[-1] in phrase]
        self.copy, self.whole = copy, next(outermost_phrases(around), range(0))
        self.before, self.after = said.words[: self.whole.start], said.words[self.whole.stop :]

    def value(self, now: datetime) -> str | None:
        if not self.whole or self.said.is_changed_by_neighbours(self.whole, self.format):
            return None
        readings = self.phrases[self.whole]
        if self._has_doubtful_edge():
            own = written_value(self.phrases.get(self.copy, []), self.format, now)
            if own and own != written_value(readings, self.format, now):
                return None
        if self.format == "duration":
            return written_value(readings, self.format, now)
        apart = [phrase for phrase in self.phrases if not set(phrase) & set(self.whole)]
        others = {place: other for place in outermost_phrases(apart) if (other := self.phrases[place][0].value(now))}
        moments = (self._completed(reading, others, now) for reading in readings)
        return only_value(moment.written(self.format, now) for moment in moments if moment)

    def _has_doubtful_edge(self) -> bool:
        """Whether the phrase goes beyond the copy by a number or a name, which may belong to something else."""
        said, whole, copy = self.said, self.whole, self.copy
        if whole.start < copy.start and said.may_start_with_other_value(whole):
            return True
        additions = [(range(whole.start, copy.start), copy.start), (range(copy.stop, whole.stop), copy.stop)]
        return any(added and said.are_bare_numbers(added) and said.is_seam(seam) for added, seam in additions)

    def _completed(self, reading: PhraseMatch, others: dict[range, SaidMoment], now: datetime) -> SaidMoment | None:
        """With what the utterance says of it in another place, or None if that may or may not be said of it."""
        moment: SaidMoment | None = reading.value(now)
        # "the next day" and "an hour later" count from whatever was named before them.
        is_anaphoric = reading.uses("anaphoric") or self.said.words[self.whole[-1]] in ("later", "earlier")
        if moment is None or (is_anaphoric and any(place.start < self.whole.start for place in others)):
            return None
        if self.format != "time":
            if self.before[-1:] == ["since"] and moment.day and moment.day > now.date():
                return None
            # As in "next week, book it for friday".
            periods = [place for place, other in others.items() if other.names_day and other.day is None]
            is_coming_day = reading.uses("calendar") or reading.uses("coming_weekday")
            if is_coming_day and any(self._is_same_clause(place, self.whole) for place in periods):
                return None
            if reading.uses("numbered") or reading.uses("bare_day"):
                moment = self._with_month(moment, others)
            if moment and moment.day and is_coming_day and self._may_be_another_such_day(moment.day, others, now):
                return None
        if moment and moment.clock is None:
            return self._with_clock(moment, others)
        moment = moment and self._with_day(moment, others)
        return None if moment is None or self._may_be_said_elsewhere(moment, others) else moment

    def _may_be_another_such_day(self, day: date, others: dict[range, SaidMoment], now: datetime) -> bool:
        """A weekday or a day with no year is the coming one, unless it is said of the past, or ends a later range."""
        start = next((place for place in others if place.start < self.whole.start and self._is_range(place)), None)
        first_day = start and others[start].day
        if start and first_day and day < first_day and self._between(start, self.whole)[0] != "and":
            return _MOVING_WORDS.isdisjoint(self.before)
        return day > now.date() and self._follows_past_tense(start or self.whole)

    def _follows_past_tense(self, place: range) -> bool:
        """In "I was thinking friday" and "did you book it for friday", the verb says nothing of the day."""
        words = self.said.words
        if {"next", "coming", "upcoming"} & {*words[place.start : place.stop]} or words[place.start - 1] == "for":
            return False
        for at in reversed(range(place.start)):
            if words[at] in _PAST_WORDS:
                return not words[at + 1].endswith("ing")
            if words[at] in _CLAUSE_WORDS:
                break
        return False

    def _with_month(self, moment: SaidMoment, others: dict[range, SaidMoment]) -> SaidMoment | None:
        """For a day that is only a number, as in "from the 5th to the 9th of May"."""
        words = self.said.words
        months = [place for place in others if any(words[at] in MONTH_WORDS or words[at] == "month" for at in place)]
        if not months or moment.day is None:
            return moment
        other = others[months[0]].day
        if len(months) > 1 or other is None or not self._is_range(months[0]):
            return None
        is_in_order = (moment.day.day < other.day) == (self.whole.start < months[0].start)
        try:
            return moment._replace(day=other.replace(day=moment.day.day)) if is_in_order else None
        except ValueError:
            return None

    def _with_clock(self, moment: SaidMoment, others: dict[range, SaidMoment]) -> SaidMoment:
        """In "tonight wake me at 1", the day is tomorrow."""
        clocks = [place for place, other in others.items() if other.clock and not other.names_day]
        if "night" in moment.parts and len(clocks) == 1 and self._is_same_clause(clocks[0], self.whole):
            return moment.joined(others[clocks[0]])
        return moment

    def _with_day(self, moment: SaidMoment, others: dict[range, SaidMoment]) -> SaidMoment:
        days = [place for place, other in others.items() if other.names_day]
        if moment.names_day or moment.clock is None or len(days) != 1 or self.said.may_start_with_other_value(days[0]):
            return moment
        place, day = days[0], others[days[0]]
        lacks_half_day = len(moment.clock.readings) > 1 and not moment.parts
        parts = day.parts if lacks_half_day or "night" in day.parts else ()
        joined = moment.joined(SaidMoment(names_day=True, day=day.day, parts=parts))
        # In "at 5 pm buy tickets for friday", the day is not the time's.
        may_lend = day.clock is None and (place.start < self.whole.start or self.format == "time")
        if may_lend and self._is_same_clause(place, self.whole):
            return joined
        # The two ends of a range have one day, unless it passes midnight.
        for end, other in others.items():
            has_day = end == place or (may_lend and self._is_same_clause(place, end))
            if other.clock and has_day and self._is_range(end):
                own_time, other_time = moment.clock.during(joined.parts), other.clock.during(other.parts or day.parts)
                if own_time and other_time and (own_time < other_time) == (self.whole.start < end.start):
                    return joined
        return moment

    def _may_be_said_elsewhere(self, moment: SaidMoment, others: dict[range, SaidMoment]) -> bool:
        """Whether the moment's day, or its half of the day, may be in words that were not read with it."""
        words = {*self.before, *self.after}
        is_among_unread = not self.said.is_english and "?" in words
        has_days = is_among_unread or _RECURRENCE_WORDS & words or any(other.names_day for other in others.values())
        if self.format == "date-time" and not moment.names_day and has_days:
            return True
        may_be_later = self.format != "date" and moment.clock and moment.clock.may_be_later and not moment.parts
        return bool(may_be_later and (is_among_unread or _LATE_WORDS & words))

    def _between(self, first: range, second: range) -> list[str]:
        return self.said.words[min(first.stop, second.stop) : max(first.start, second.start)]

    def _is_same_clause(self, first: range, second: range) -> bool:
        return _CLAUSE_WORDS.isdisjoint(self._between(first, second))

    def _is_range(self, place: range) -> bool:
        between = [word for word in self._between(self.whole, place) if word != "the"]
        return len(between) == 1 and between[0] in _RANGE_WORDS
