"""Constraints that are learned from rows: they let the right forms through, and no invalid ones."""

import ast

import pytest

from mr_corpora.source import parse_source
from mr_forms import get_formalism
from pointer_parser.copying import Words
from pointer_parser.penalties import Penalties
from pointer_parser.training.symbols import learn_task
from pointer_parser.vocabulary import Vocabulary
from support.calls import TOOLS, every_row, some_rows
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
def test_new_rows_are_allowed_and_random_forms_are_read(mr):
    source = parse_source(f"example/{mr}")
    task = learned(mr, [row[:2] for row in source.rows()])
    assert all(is_allowed(task, Words(row.utterance), row.target) for row in source.rows("test")[:15])
    forms = walked(task)
    assert sum(map(source.formalism.reads, forms)) >= (0.8 if mr == "sql" else 0.97) * len(forms)


def test_a_call_has_only_its_own_arguments_each_once_and_of_its_type():
    task = learned("term", some_rows("term"))
    for form in walked(task):
        call = ast.parse(form, mode="eval").body
        given = [(keyword.arg, ast.literal_eval(keyword.value)) for keyword in call.keywords]
        assert not call.args and len(dict(given)) == len(given) and dict(given).keys() <= {*TOOLS[call.func.id][1]}
        assert all(isinstance(value, int) == (key == "beds") for key, value in given), form


def test_a_combination_that_no_row_has_is_allowed():
    task, utterance = learned("term", some_rows("term")), "find a hut with 2 beds on friday in Abton"
    assert is_allowed(task, Words(utterance), every_row("term")[utterance])


def test_triples_are_whole():
    verbs = ["built", "sold", "named"]
    rows = [
        (
            f"who {one} M0 and {other} M{n}",
            f"SELECT ?x WHERE {{ ?x a ship.owner . ?x ship.{one} M0 . ?x ship.{other} M{n} }}",
        )
        for one in verbs
        for other in verbs
        for n in (1, 2, 3)
    ]
    assert all(map(get_formalism("sparql").reads, walked(learned("sparql", rows), Words(rows[0][0]))))


def test_a_grammars_forms_are_read(write):
    grammar = 'start: "huts" condition+\ncondition: "in" NAME | "for" NUMBER\n'
    grammar += 'NAME: /[A-Z][a-z]*/\nNUMBER: /[0-9]+/\n%ignore " "\n'
    towns = ["Abton", "Corford", "Fowick", "Galham"]
    rows = [(f"near {town} with {n} beds", f"huts in {town} for {n}") for town in towns for n in range(1, 7)]
    rows += [(f"near {town}", f"huts in {town}") for town in towns]
    forms = walked(learned(write("huts.lark", grammar), rows), Words("Near Ely-Ng, Or Wick; 4 Beds!"))
    assert all(map(get_formalism("huts.lark").reads, forms)), forms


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


def test_a_form_that_drops_a_constraint_is_penalised():
    task, words = learned("term", some_rows("term")), Words("find a hut in Abton on friday")
    vocabulary = Vocabulary(task)
    whole, partial = (
        Penalties(task).at_end(vocabulary.to_ids(vocabulary.to_actions(form, words))[:-1], words)
        for form in ("find_hut(town='Abton', day='friday')", "find_hut(town='Abton')")
    )
    assert whole == 0 < partial
