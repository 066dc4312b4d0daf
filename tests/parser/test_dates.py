"""Words for a day, a time or a duration give the right value or none."""

import re
from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointer_parser.runtime.text.dates.resolving import DATE_FORMATS, date_spans, resolve_date, resolve_date_in

NOW = datetime(2025, 3, 12, 10, 30)  # a Wednesday

DATES = {
    "Friday": "2025-03-14",
    "next friday": "2025-03-14",
    "wednesday": "2025-03-19",
    "this wednesday": "2025-03-12",
    "last Friday": "2025-03-07",
    "thursday next week": "2025-03-20",
    "monday week": "2025-03-24",
    "a week on saturday": "2025-03-22",
    "three weeks from tomorrow": "2025-04-03",
    "the day before yesterday": "2025-03-10",
    "eleven days ago": "2025-03-01",
    "in a month's time": "2025-04-12",
    "12 March": "2025-03-12",
    "11 March": "2026-03-11",
    "the 9th": "2025-04-09",
    "Aug. 7th, 2031": "2031-08-07",
    "july twenty one": "2025-07-21",
    "july fourth twenty thirty": "2030-07-04",
    "feb 29": "2028-02-29",
    "the last tuesday of april": "2025-04-29",
    "the end of next month": "2025-04-30",
    "monday 10 march": "2025-03-10",
    "the monday after christmas": "2025-12-29",
    "23/11/27": "2027-11-23",
    "11/23/87": "1987-11-23",
    "2026-01-02": "2026-01-02",
    "tomorrow at 7": "2025-03-13",
    "tonight at 2": "2025-03-13",
}
TIMES = {
    "6:40 p.m.": "18:40:00",
    "06:40": "06:40:00",
    "0:05": "00:05:00",
    "10:45": "10:45:00",
    "21h": "21:00:00",
    "12 am": "00:00:00",
    "12:10 pm": "12:10:00",
    "six oh five pm": "18:05:00",
    "quarter to one pm": "12:45:00",
    "quarter to twelve at night": "23:45:00",
    "twenty past nine in the evening": "21:20:00",
    "3 at night": "03:00:00",
    "friday evening at 6": "18:00:00",
    "in three quarters of an hour": "11:15:00",
    "4pm UTC+5:30": "16:00:00+05:30",
    "07:00:00.25Z": "07:00:00.25Z",
}
MOMENTS = {
    "tonight at 9:40": "2025-03-12T21:40:00",
    "tonight at 12:30": "2025-03-13T00:30:00",
    "last night at 11": "2025-03-11T23:00:00",
    "midnight": "2025-03-13T00:00:00",
    "friday at midnight": "2025-03-15T00:00:00",
    "friday at 12 am": "2025-03-14T00:00:00",
    "8 am": "2025-03-13T08:00:00",
    "noon": "2025-03-12T12:00:00",
    "at 6 on sunday morning": "2025-03-16T06:00:00",
    "40 minutes before 2 pm": "2025-03-12T13:20:00",
    "2 hours after tomorrow at 11 pm": "2025-03-14T01:00:00",
    "an hour and a quarter ago": "2025-03-12T09:15:00",
    "in 2 days at 5 pm": "2025-03-14T17:00:00",
    "this time tomorrow": "2025-03-13T10:30:00",
    "2027-05-06T07:08": "2027-05-06T07:08:00",
}
DURATIONS = {
    "90 minutes": "PT90M",
    "2.5 hours": "PT2H30M",
    "2h05": "PT2H5M",
    "a day and a half": "P1DT12H",
    "a fortnight": "P2W",
    "2 weeks and 3 days": "P17D",
    "1 hour 20 seconds": "PT1H0M20S",
    "a hundred and ten seconds": "PT110S",
    "PT1.25H": "PT1H15M",
}
UNRESOLVED = {
    "date": "01/02/2026; june; next week; friday 13 march; april 31; every monday; monday to friday; 3 may 99999; 9 am",
    "time": "7; 8:15; half past six; tomorrow morning; 2-4 pm; 5 to 7 pm; 7 am in the evening; 7:61 pm; 9 am IST",
    "date-time": "tomorrow; tomorrow morning; friday at 3; in 2 days; in 99999999999 hours; 01/02 at 5 pm; at 10",
    "duration": "5; a few minutes; 2-3 hours; -5 minutes; 2 hours a day; half a month; 0.5 seconds; P1H",
}
EXAMPLES = [
    (text, format, value)
    for format, values in zip(DATE_FORMATS, (DATES, TIMES, MOMENTS, DURATIONS), strict=True)
    for text, value in values.items()
]


@pytest.mark.parametrize(("text", "format", "value"), EXAMPLES)
def test_a_phrase_has_its_value(text, format, value):
    assert resolve_date(text, format, NOW) == value


@pytest.mark.parametrize("format", DATE_FORMATS)
def test_words_that_name_no_one_value_have_none(format):
    assert [text for text in UNRESOLVED[format].split("; ") if resolve_date(text, format, NOW)] == []


@pytest.mark.parametrize(
    ("text", "format", "now", "value"),
    [
        ("8 am", "date-time", datetime(2025, 12, 31, 18), "2026-01-01T08:00:00"),
        ("the 31st", "date", date(2025, 4, 2), "2025-05-31"),
        ("in a month", "date", date(2025, 1, 31), "2025-02-28"),
        ("tonight at 1", "date-time", datetime(2025, 3, 12, 0, 20), None),
        ("tomorrow at 8 am", "date-time", NOW.date(), "2025-03-13T08:00:00"),
        ("8 am", "date-time", NOW.date(), None),
        ("in ten minutes", "time", NOW.date(), None),
        ("8 pm", "time", None, "20:00:00"),
        ("4 June 2027", "date", None, "2027-06-04"),
        ("4 June", "date", None, None),
        ("today", "date", None, None),
    ],
)
def test_a_value_needs_only_as_much_of_now_as_it_depends_on(text, format, now, value):
    assert resolve_date(text, format, now) == value


def test_a_moment_has_the_offset_that_is_then_in_force():
    eve_of_summer_time = datetime(2025, 3, 29, 23, tzinfo=ZoneInfo("Europe/Berlin"))
    assert resolve_date("tomorrow at 9 am", "date-time", eve_of_summer_time) == "2025-03-30T09:00:00+02:00"
    assert resolve_date("in 4 hours", "date-time", eve_of_summer_time) == "2025-03-30T04:00:00+02:00"
    assert resolve_date("tomorrow at 2:30 am", "date-time", eve_of_summer_time) is None


def test_a_named_zone_is_honoured_where_it_is_clear():
    july = datetime(2025, 7, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    assert resolve_date("9 am PDT", "date-time", july) == "2025-07-01T09:00:00-07:00"
    assert resolve_date("tomorrow at 9 am PST", "date-time", july) is None
    assert resolve_date("january 5 at 9 am PST", "date-time", july) == "2026-01-05T09:00:00-08:00"


def test_another_language_is_never_read_as_english():
    assert resolve_date("3 mar", "date", NOW, "en_GB") == "2026-03-03"
    assert resolve_date("3 mar", "date", NOW, "es") is None
    assert resolve_date("25.12.2025", "date", NOW, "de") == "2025-12-25"
    assert resolve_date_in("morgen um 19:30", 10, 15, "time", NOW, "de") == "19:30:00"
    assert resolve_date_in("morgen um 19:30", 10, 15, "date-time", NOW, "de") is None
    assert date_spans("um 7 am Montag", "time", "de") == []


@pytest.mark.parametrize(
    ("marked", "format", "value"),
    [
        # Part of a phrase has the value of the whole.
        ("tonight at [9:40]", "time", "21:40:00"),
        ("[tonight] at 1", "date", "2025-03-13"),
        ("tomorrow evening get us a table at [8]", "time", "20:00:00"),
        ("at [8] on friday evening", "time", "20:00:00"),
        ("the day after [tomorrow]", "date", "2025-03-14"),
        ("the second [friday] in may", "date", "2025-05-09"),
        ("[tomorrow at 7] pm", "date-time", "2025-03-13T19:00:00"),
        ("half [an hour]", "duration", "PT30M"),
        ("twenty [five minutes]", "duration", "PT25M"),
        ("[2 hours] and 15 minutes", "duration", "PT2H15M"),
        ("from the [5th] to the 9th of June", "date", "2025-06-05"),
        ("friday between 2 pm and [4 pm]", "date-time", "2025-03-14T16:00:00"),
        ("on friday wake me [at 7 am]", "date-time", "2025-03-14T07:00:00"),
        # Neighbours that the grammar cannot read, or that may belong to something else.
        ("the [friday] after my birthday", "date", None),
        ("[the day after tomorrow]'s meeting", "date", None),
        ("the night before [christmas]", "date", None),
        ("every [friday]", "date", None),
        ("last [june 3]", "date", None),
        ("what I spent since [june 3]", "date", None),
        ("what did I spend on [june 3]", "date", None),
        ("how cold was it from friday to [sunday]", "date", None),
        ("a room from monday to [friday]", "date", None),
        ("next week put it on [friday]", "date", None),
        ("leave friday and come back [the next day]", "date", None),
        ("a room for 3 days from [friday]", "date", None),
        ("[9 am] Tokyo time", "time", None),
        ("dinner at [10:30]", "time", None),
        ("Ruby Tuesday at [7 pm]", "date-time", None),
        ("remind me [at 5 pm] to call him tomorrow", "date-time", None),
        ("friday from 10 pm to [2 am]", "date-time", None),
        ("every day [at 7 am]", "date-time", None),
        ("2 or [3 hours]", "duration", None),
        # Ordinary neighbours.
        ("from [monday] to friday", "date", "2025-03-17"),
        ("a room from friday to [monday]", "date", "2025-03-17"),
        ("move it from monday to [friday]", "date", "2025-03-14"),
        ("what did I spend on [march 3 2025]", "date", "2025-03-03"),
        ("did you book it for [friday]", "date", "2025-03-14"),
        ("I was thinking [friday]", "date", "2025-03-14"),
        ("I was told to come on [friday]", "date", "2025-03-14"),
        ("from ten to [six pm]", "time", "18:00:00"),
        ("[before 5 pm]", "time", "17:00:00"),
        ("[friday] after 3 pm", "date", "2025-03-14"),
        ("[tomorrow]'s weather", "date", "2025-03-13"),
        ("for [2 hours] tomorrow at 7 pm", "duration", "PT2H"),
        ("run [30 minutes] 3 days a week", "duration", "PT30M"),
        ("a table for 2 [tonight]", "date", "2025-03-12"),
        ("pay 20 [may 3]", "date", "2025-05-03"),
        ("on [may 3] 2000 dollars", "date", "2025-05-03"),
        ("call April [tomorrow]", "date", "2025-03-13"),
        ("Ruby Tuesday at [7 pm]", "time", "19:00:00"),
        ("every day at [7 am]", "time", "07:00:00"),
        ("[7 pm] on the 5th floor", "date-time", "2025-03-12T19:00:00"),
    ],
)
def test_a_copy_is_read_in_its_context(marked, format, value):
    before, copy, after = re.split(r"[\[\]]", marked)
    assert resolve_date_in(before + copy + after, len(before), len(before + copy), format, NOW) == value


@pytest.mark.parametrize(
    ("text", "format", "phrases"),
    [
        ("on the day after tomorrow at 7 in the morning", "date", ["day after tomorrow"]),
        ("on the day after tomorrow at 7 in the morning", "time", ["7 in the morning"]),
        ("a table for 4 tomorrow at 7 p.m.", "date-time", ["tomorrow at 7 p.m"]),
        ("in 2 hours, for an hour and a half.", "date-time", ["in 2 hours"]),
        ("in 2 hours, for an hour and a half.", "duration", ["2 hours", "an hour and a half"]),
        ("next week or 01/02/2026", "date", ["next week", "01/02/2026"]),
        ("tomorrow morning", "date-time", ["tomorrow morning"]),
        ("pay 20 may 3", "date", []),
        ("for 3 days from friday", "date", ["friday"]),
    ],
)
def test_spans_hold_whole_phrases_and_no_doubtful_neighbour(text, format, phrases):
    assert [text[start:end] for start, end in date_spans(text, format)] == phrases


MOMENTS_OF_NOW = st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1)).map(lambda now: now.replace(microsecond=0))
LAYOUTS = ["%B %d, %Y at %I:%M %p", "%H:%M:%S on %A %d %b %Y", "%Y-%m-%d %H:%M", "%I.%M%p, %a %d-%b-%Y"]


@given(MOMENTS_OF_NOW, MOMENTS_OF_NOW, st.sampled_from(LAYOUTS))
def test_a_written_moment_is_read_back_whenever_now_is(now, moment, layout):
    moment = moment.replace(second=0)
    assert resolve_date(moment.strftime(layout), "date-time", now) == moment.isoformat()


@given(MOMENTS_OF_NOW, st.integers(1, 24 * 60 - 1))
def test_a_time_alone_is_the_next_one(now, minutes):
    moment = (now + timedelta(minutes=minutes)).replace(second=0)
    assert resolve_date(moment.strftime("%I:%M %p"), "date-time", now) == moment.isoformat()


@given(MOMENTS_OF_NOW, st.integers(0, 500), st.integers(1, 500))
def test_an_offset_goes_back_only_with_ago(now, hours, minutes):
    words, length = f"{hours} hours and {minutes} minutes", timedelta(hours=hours, minutes=minutes)
    assert resolve_date(f"in {words}", "date-time", now) == (now + length).isoformat()
    assert resolve_date(f"{words} ago", "date-time", now) == (now - length).isoformat()


@given(st.sampled_from(EXAMPLES), st.integers(0, 8), st.sampled_from(["zebra", "not", "morgen", "#"]))
def test_an_unknown_word_anywhere_leaves_no_value(example, place, unknown):
    words = example[0].split()
    words.insert(place, unknown)
    assert resolve_date(" ".join(words), example[1], NOW) is None


PIECES = sorted({word for text, _, _ in EXAMPLES for word in text.split()} | {"from", "-", "0", "9" * 5000, "²", "İ"})
SHAPES = {
    "date": r"\d{4}-\d\d-\d\d",
    "time": r"\d\d:\d\d:\d\d\S*",
    "date-time": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\S*",
    "duration": r"P\d+W|P(?=.)(\d+Y)?(\d+M)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+S)?)?",
}


@given(
    st.text() | st.lists(st.sampled_from(PIECES), max_size=6).map(" ".join),
    st.sampled_from(DATE_FORMATS),
    st.sampled_from([None, NOW, date.max, datetime.min.replace(tzinfo=ZoneInfo("Asia/Tokyo"))]),
)
def test_any_text_gives_a_value_of_the_format_or_none(text, format, now):
    spans = date_spans(text, format)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    copies = [resolve_date_in(text, *span, format, now) for span in [*spans, (0, len(text)), (1, 3)]]
    assert all(re.fullmatch(SHAPES[format], value) for value in [resolve_date(text, format, now), *copies] if value)
