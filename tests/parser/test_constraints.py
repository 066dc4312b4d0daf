"""Constraints that are learned from rows."""

import pytest

from mr_corpora.source import parse_source
from mr_forms import get_formalism
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.symbols import learn_task
from support.calls import every_row, some_rows
from support.forms import EVERY_FORM
from support.walks import is_allowed, random_forms

NOISY = Words('find a hut in O\'Neill-Ng (east), 4 beds; on "friday" at 7pm')


def learned(mr, rows, known=None):
    return learn_task("task", get_formalism(mr), [(Words(utterance), form) for utterance, form in rows], known)[0]


def walked(task, words=NOISY):
    forms = [form for form, has_ended in random_forms(task, [words] * 400, 120) if has_ended]
    assert len(forms) > 100
    return forms


@pytest.mark.parametrize(("mr", "form"), EVERY_FORM)
def test_a_training_row_is_always_allowed(mr, form):
    for utterance in (form, "nothing to copy"):
        assert is_allowed(learned(mr, [(utterance, form)]), Words(utterance), form)


@pytest.mark.parametrize("mr", ["funql", "lambda", "prolog", "sql"])
def test_new_rows_are_allowed(mr):
    source = parse_source(f"example/{mr}")
    task = learned(mr, [row[:2] for row in source.rows()])
    assert all(is_allowed(task, Words(row.utterance), row.target) for row in source.rows("test")[:15])


@pytest.mark.parametrize(
    ("form", "allowed"),
    [
        ("fan(mode='gale', town='Wick')", True),
        ("oven(heat=4)", True),
        ("oven(town='Wick')", False),
        ("off(town='Wick')", False),
        ("fan(town='Wick', town='Wick')", False),
        ("oven(mode='gale')", False),
        ("oven(mode=auto)", False),
        ("fan(mode=auto)", True),
        ("oven(heat=Wick)", False),
    ],
)
def test_a_call_has_only_its_own_arguments_each_once_and_of_its_type(form, allowed):
    rows = [("blow hard in Cork", "fan(mode='gale', town='Cork')"), ("blow as needed", "fan(mode=auto)")]
    rows += [("brown it", "oven(mode='grill')"), ("stop", "off()")]
    rows += [(f"heat to {n}", f"oven(heat={n})") for n in range(1, 7)]
    assert is_allowed(learned("term", rows), Words("do it in Wick at 4"), form) == allowed


def test_a_combination_that_no_row_has_is_allowed():
    task, utterance = learned("term", some_rows("term")), "find a hut with 2 beds on friday in Abton"
    assert is_allowed(task, Words(utterance), every_row("term")[utterance])


def test_a_copy_has_only_characters_that_the_grammar_takes_there(write):
    grammar = 'start: "huts" condition+\ncondition: "in" NAME | "for" NUMBER\n'
    grammar += 'NAME: /[A-Z][a-z]*/\nNUMBER: /[0-9]+/\n%ignore " "\n'
    towns = ["Abton", "Corford", "Fowick", "Galham"]
    rows = [(f"near {town} with {n} beds", f"huts in {town} for {n}") for town in towns for n in range(1, 7)]
    rows += [(f"near {town}", f"huts in {town}") for town in towns]
    task, words = learned(write("huts.lark", grammar), rows), Words("Near Ely-Ng, Or Wick; 4 Beds!")
    assert is_allowed(task, words, "huts in Wick for 4")
    assert not any(is_allowed(task, words, form) for form in ("huts in Ely-Ng", "huts in Wick for Beds"))


def test_where_rows_hold_all_their_words_every_form_does():
    rows = [
        (f"rain in {town} {day}", f"[IN:RAIN rain in [SL:TOWN {town} ] [SL:DAY {day} ] ]") for town, day in ["ab", "cd"]
    ]
    rows += [("rain at 7pm", "[IN:RAIN rain at [SL:DAY 7 pm ] ]")]
    for form in walked(learned("top", rows), Words("snow near the top hut tonight")):
        assert [word for word in form.split() if word[0] not in "[]"] == [
            "snow",
            "near",
            "the",
            "top",
            "hut",
            "tonight",
        ]


def test_fine_tuning_only_widens_them():
    old, new = ([row for row in some_rows("term") if row[0].startswith(verb)] for verb in ("find", "check"))
    task = learned("term", new, learned("term", old))
    assert all(is_allowed(task, Words(utterance), form) for utterance, form in [*old, *new])
