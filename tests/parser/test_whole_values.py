"""A copy takes a name, a number, an address or a date whole, and no constant takes a number's place."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

from mr_forms import get_formalism
from mrkit import read_value
from pointer_parser.runtime.actions.vocabulary import Vocabulary, table_size
from pointer_parser.runtime.decoding.constraints import Constraints
from pointer_parser.runtime.text.segmenter import SEGMENTER
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.augmentation.lexicon_entries import EntrySwapper
from pointer_parser.training.schemas.envelopes import schema_for
from pointer_parser.training.schemas.reading import read_schema
from pointer_parser.training.symbols import learn_task
from support.tools import arguments, openai_tools, usual, write_json
from support.walks import are_allowed, is_allowed

SMALL = ["two", "three", "four", "five", "six", "seven", "eight"]
NUMBER, TEXT = {"type": "number"}, {"type": "string"}


def call(mr, name, **given):
    if mr == "json":
        return json.dumps(usual(name, given))
    return f"{name}({','.join(f'{key}={json.dumps(value)}' for key, value in given.items())})"


def learned(rows, mr="term", content=None, known=None):
    file = content and read_schema(write_json("tools.json", content))
    schema = file and schema_for(file, [json.loads(form) for _, form in rows])
    return learn_task("t", get_formalism(mr), [(Words(text), form) for text, form in rows], known, schema)[0]


def values_allowed(task, text, row):
    """Each value that the constraints allow as the only copy in a form like the training row's."""
    words, vocabulary, constraints = Words(text), Vocabulary(task), Constraints(task)
    actions = vocabulary.to_actions(row[1], Words(row[0]))
    places = [index for index, action in enumerate(actions) if isinstance(action, int)]
    values = set()
    for run in (range(start, stop) for stop in range(len(words) + 1) for start in range(stop)):
        changed = [*actions[: places[0]], *run, *actions[places[-1] + 1 :]]
        if are_allowed(task, words, changed, constraints):
            [frame] = get_formalism(task.formalism).frames(vocabulary.to_form(changed, words))
            values |= {value.strip('"') for _, value in frame.slots}
    return values


@pytest.mark.parametrize("mr", ["term", "json"])
@pytest.mark.parametrize(
    ("said", "values"),
    [
        ("twelve", {"12"}),
        ("−7", {"-7"}),
        ("minus 40", {"-40"}),
        (".25", {"0.25"}),
        ("$12k", {"12000"}),
        ("1.5 billion", {"1500000000"}),
        ("6 and a half", {"6.5"}),
        ("3,000.75", {"3000.75"}),
        ("1'200", {"1200"}),
        ("30km", {"30"}),
        ("a ten-step", {"10"}),
        ("4 or 9", {"4", "9"}),
        ("a few hundred", set()),
        ("4-9", set()),
        ("6:40", set()),
    ],
)
def test_a_number_is_copied_whole_though_the_rows_had_only_plain_ones(mr, said, values):
    rows = [(f"move it by {n} now", call(mr, "move", by=n)) for n in range(2, 9)]
    assert values_allowed(learned(rows, mr), f"move it by {said} now", rows[0]) == values


def test_pointing_at_any_word_of_a_number_chooses_all_of_it():
    rows = [(f"go {n}", f"go(by={n})") for n in range(2, 9)]
    task, words = learned(rows), Words("go minus 2 million")
    constraints, first = Constraints(task), table_size(task)
    progress = constraints.start(words)
    *opening, _, _ = Vocabulary(task).to_ids(Vocabulary(task).to_actions(rows[0][1], Words(rows[0][0])))
    for action in opening:
        progress = constraints.advance(progress, action)
    costs = []
    for word in (1, 2, 3):
        scores = np.log([*[1e-6] * first, 1e-6, 0.01, 0.8, 0.09], dtype=np.float32)
        constraints.apply(scores, progress)
        assert scores.argmax() == first + word
        costs.append(scores.max())
        progress = constraints.advance(progress, first + word)
    assert costs == pytest.approx([math.log(0.9), 0, 0], abs=1e-5)


def test_rows_that_take_a_number_apart_allow_that_only_in_their_own_slots():
    rows = [(f"wake at {n}:{n}5", f"wake(hour={n},minute={n}5)") for n in range(1, 6)]
    rows += [(f"chill by minus {n}", f"chill(drop={n})") for n in range(1, 6)]
    rows += [(f"heat to {n}", f"heat(level={n})") for n in range(1, 6)]
    task = learned(rows)
    assert is_allowed(task, Words("wake at 9:40"), "wake(hour=9,minute=40)")
    assert is_allowed(task, Words("chill by minus 8"), "chill(drop=8)")
    assert values_allowed(task, "heat to minus 8 at 9:40", rows[-1]) == {"-8"}


def test_a_slot_that_counts_minutes_takes_no_hours():
    rows = [(f"wait {n} minutes", f"wait(time={n})") for n in range(2, 9)]
    minutes, any_unit = learned(rows), learned([*rows, ("wait 3 days", "wait(time=3)")])
    for said in ("2 hours", "half an hour", "1 hour 30 minutes"):
        assert values_allowed(minutes, said, rows[0]) == set()
    assert values_allowed(minutes, "9 mins, or 11", rows[0]) == {"9", "11"}
    assert values_allowed(any_unit, "2 hours", rows[0]) == {"2"}


def test_a_number_stays_in_words_where_the_rows_keep_it_so():
    rows = [(f"play {word}", f'play(song="{word}")') for word in SMALL]
    assert values_allowed(learned(rows), "twenty one", rows[0]) == {"twenty one"}


def test_digits_stay_as_they_are_typed():
    rows = [(f"code {word}", f'dial(code="{n}")') for n, word in enumerate(SMALL, 2)]
    assert values_allowed(learned(rows), "0041", rows[0]) == {"0041"}


def test_a_name_is_copied_whole_unless_the_rows_cut_names():
    rows = [(f"call {name}", f'call(who="{name}")') for name in ("Ann Lee", "Bo", "Cy Twombly")]
    asked = "Søren O'Malley-Ng", rows[0]
    assert values_allowed(learned(rows), *asked) == {"Søren", "O'Malley-Ng", "Søren O'Malley-Ng"}
    assert "Ng" in values_allowed(learned([*rows, ("call Jo-Ann", 'call(who="Jo")')]), *asked)


def test_an_address_is_copied_whole_though_the_rows_cut_names_at_its_marks():
    rows = [("mail Bo", 'mail(to="Bo")'), ("mail Jo-Ann", 'mail(to="Jo")'), ("mail Dr.Wu", 'mail(to="Wu")')]
    address = "jo-ann.wu+huts@example.org"
    assert values_allowed(learned(rows), address, rows[0]) == {address}


@pytest.mark.parametrize("has_schema", [True, False])
def test_a_date_is_copied_whole(has_schema):
    rows = [(f"book {day}", call("json", "book", day=day)) for day in ("tomorrow", "friday", "may 3")]
    tools = openai_tools({"book": arguments(day=TEXT | {"format": "date"})}) if has_schema else None
    values = values_allowed(learned(rows, "json", tools), "the day after tomorrow at 7 pm", rows[0])
    assert {"the day after tomorrow", "day after tomorrow"} & values
    assert all("day after tomorrow" in value for value in values if "day" in value or "tomorrow" in value)


def test_rows_are_made_with_other_ways_to_say_a_date_unless_they_are_in_another_language():
    tools = openai_tools({"book": arguments(day=TEXT | {"format": "date"})})
    rows = [(f"book {day}", call("json", "book", day=day)) for day in ("tomorrow", "morgen", "3.5.2026")]
    task = learned(rows, "json", tools)
    english, german = (
        EntrySwapper(Vocabulary(replace(task, language=code)), get_formalism("json"), SEGMENTER, 0)
        for code in ("en", "de")
    )
    made = dict(english.among([], rows[:1], 200))
    assert len(made) > 30 and not list(german.among([], rows[1:], 20))
    for text, form in made.items():
        day = json.loads(form)["arguments"]["day"]
        assert text == f"book {day}" and read_value(day, TEXT | {"format": "date"}, now="2024-01-10")


def test_a_name_may_end_inside_what_looks_like_a_date():
    rows = [(f"eat at {name}", call("json", "eat", place=name)) for name in ("Chez Nous", "the Mill", "Pine Hut")]
    assert "Cafe Sunday" in values_allowed(learned(rows, "json"), "Cafe Sunday next week", rows[0])


def shared_definition():
    def tool(name):
        return arguments(["name", "arguments"], name={"const": name}, arguments={"$ref": "#/$defs/sum"})

    return {"oneOf": [tool("tip"), tool("wire")], "$defs": {"sum": arguments(amount=NUMBER, to=TEXT)}}


SUMS = openai_tools(dict.fromkeys(["tip", "wire"], arguments(amount=NUMBER, to=TEXT)))


@pytest.mark.parametrize(
    ("mr", "content"), [("term", None), ("json", None), ("json", SUMS), ("json", shared_definition())]
)
def test_a_constant_stays_with_its_own_tool(mr, content):
    rows = [(f"{tool} {n} to Bo", call(mr, tool, amount=n, to="Bo")) for tool in ("tip", "wire") for n in (3, 4)]
    rows += [("wire the rent home", call(mr, "wire", amount=900, to="landlord"))]
    first = learned(rows, mr, content)
    for task in (first, learned(rows[:4], mr, content, first)):
        assert is_allowed(task, Words("wire it"), call(mr, "wire", amount=900, to="landlord"))
        assert not is_allowed(task, Words("tip Bo"), call(mr, "tip", amount=900, to="Bo"))
        assert not is_allowed(task, Words("tip 3"), call(mr, "tip", amount=3, to="landlord"))


@pytest.mark.parametrize("mr", ["term", "json"])
def test_a_constant_does_not_take_the_place_of_a_number_that_is_said(mr):
    rows = [(f"wait {n} minutes on track {n + 1}", call(mr, "wait", minutes=n, track=n + 1)) for n in range(2, 9)]
    rows += [("wait a while", call(mr, "wait", minutes=30)), ("wait two hours", call(mr, "wait", minutes=120))]
    rows += [("a while on track 9", call(mr, "wait", minutes=30, track=9))]
    first = learned(rows, mr)
    for task in (first, learned(rows[:7], mr, known=first)):

        def allows(text, task=task, **given):
            return is_allowed(task, Words(text), call(mr, "wait", **given))

        assert allows("a while", minutes=30) and allows("a while on track 4", minutes=30, track=4)
        assert allows("2 hours", minutes=120)
        assert not any(allows(text, minutes=30) for text in ("45 minutes", "a few hundred", "two hours", "minus 30"))
        assert not allows("three hours", minutes=120)


def test_neither_does_an_enum_s_number_or_a_time_in_a_string():
    tools = openai_tools({"fan": arguments(speed={"enum": [1, 2, 3]}, until=TEXT)})
    rows = [("fan two until 7 pm", call("json", "fan", speed=2, until="19:00"))]
    task = learned(rows, "json", tools)
    assert is_allowed(task, Words(rows[0][0]), rows[0][1])
    assert not is_allowed(task, Words("fan nine"), call("json", "fan", speed=3))
    assert not is_allowed(task, Words("fan two until 8 pm"), rows[0][1])


def test_a_long_number_beside_a_constant_is_not_stored():
    rows = [(f"pay {n}", call("json", "pay", amount=n)) for n in (3, 4)]
    rows += [("pay account 48213 the usual", call("json", "pay", amount=50))]
    task = learned(rows, "json")
    assert "48213" not in json.dumps(task.to_data())
    assert is_allowed(task, Words("pay account 77001 the usual"), rows[-1][1])
    assert not is_allowed(task, Words("pay 75"), rows[-1][1])
