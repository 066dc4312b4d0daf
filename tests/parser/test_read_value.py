from datetime import date, datetime, timedelta, timezone

import pytest

from mrkit import read_value

NOW = "2024-01-31T18:00"
NUMBER, TEXT = {"type": "number"}, {"type": "string"}


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        (" Minus four. ", NUMBER, -4),
        ("€2.5k", NUMBER, 2500),
        ("two and a half", NUMBER, 2.5),
        ("two and a half", {"type": "integer"}, None),
        ("zero", {"type": "integer"}, 0),
        ("ninety", NUMBER | {"maximum": 60}, None),
        *((text, NUMBER, None) for text in ("", "not 5", "5 or 6", "5 hours", "plenty")),
        ("seven", {"type": ["integer", "null"]}, 7),
        ("seven", {"anyOf": [TEXT, NUMBER]}, 7),
        ("seven", {"type": "integer", "anyOf": [{"maximum": 2}, {"minimum": 5}]}, 7),
        ("seven", {"type": "integer", "minimum": 9, "anyOf": [{"minimum": 5}]}, None),
        ("seven", {"minimum": 5}, 7),
        ("seven", {"enum": [3, 7], "maximum": 5}, None),
        ("seven", {"type": ["integer", "null"], "enum": [3, 7, None]}, 7),
        ("no", {"enum": [False, "ask"]}, False),
        ("jo+huts@example.org.", TEXT | {"format": "email"}, "jo+huts@example.org"),
        *((text, TEXT | {"format": "email"}, None) for text in ("it is jo@example.org", "example.org", "no idea")),
        ("Yes!", {"type": "boolean"}, True),
        ("no", {"type": "boolean"}, False),
        ("maybe", {"type": "boolean"}, None),
        ("Living Room", {"enum": ["hall", "living_room"]}, "living_room"),
        ("one", {"enum": [True, 1, 2]}, 1),
        ("attic", {"enum": ["hall"]}, None),
        (" St. Anton ", TEXT, "St. Anton"),
        (" ", TEXT, None),
        ("a" * 60 + "!", TEXT | {"pattern": "^([a-z]+ ?)+$"}, None),
        ("8 am", TEXT | {"format": "date-time"}, "2024-02-01T08:00:00"),
        ("Tomorrow.", TEXT | {"format": "date", "pattern": r"^\d{4}-\d\d-\d\d$"}, "2024-02-01"),
        ("tomorrow", TEXT | {"format": "date", "pattern": "^2023"}, None),
        ("7 pm", TEXT | {"format": "time", "maxLength": 5}, "19:00"),
        ("two and a half hours", TEXT | {"format": "duration"}, "PT2H30M"),
    ],
)
def test_the_value_or_none(text, schema, value):
    assert repr(read_value(text, schema, now=NOW)) == repr(value)


def test_a_moment_is_in_utc_if_the_pattern_wants_that():
    schema = TEXT | {"format": "date-time", "pattern": r"^[\dT:.-]+Z$"}
    now = datetime(2024, 1, 31, 18, tzinfo=timezone(timedelta(hours=2)))
    assert read_value("tomorrow at 1 am", schema, now) == "2024-01-31T23:00:00Z"
    assert read_value("tomorrow at 1 am", schema, NOW) is None


def test_a_day_as_now_does_not_say_what_time_it_is():
    for now in (date(2024, 1, 31), "2024-01-31"):
        assert read_value("in an hour", TEXT | {"format": "time"}, now) is None
        assert read_value("in 2 days", TEXT | {"format": "date"}, now) == "2024-02-02"


def test_the_language_governs_words_and_separators():
    assert [read_value(text, NUMBER, language="de") for text in ("1.200", "zwölf", "twelve")] == [1200, 12, None]
    assert read_value("3 am", TEXT | {"format": "time"}, NOW, "de") is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((5, NUMBER), "must be strings"),
        (("5", "number"), "JSON Schema of one"),
        (("5", {"type": "array"}), "not as 'array'"),
        (("5", TEXT | {"pattern": "("}), "pattern cannot be"),
        (("5", NUMBER | {"minimum": "3"}), "minimum cannot be '3'"),
        (("5", NUMBER | {"multipleOf": 0}), "multipleOf cannot be 0"),
        (("5", {"enum": "56"}), "enum cannot be"),
        (("5", {"not": {"const": "5"}}), "JSON Schema of one"),
        (("5", NUMBER, "friday"), "now must be"),
        (("5" * 10_001, NUMBER), "10,000 at most"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        read_value(*arguments)
