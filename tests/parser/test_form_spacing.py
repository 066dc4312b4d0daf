"""A form is written with the spacing of the user's rows."""

import json
import random
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoProcessor

from mr_corpora.source import parse_source
from mr_forms import get_formalism
from mrkit import load_parser
from pointer_parser.runtime.actions.form_spacing import respace, spacing_keys, tokens_and_gaps
from pointer_parser.runtime.actions.rewrites import TaskRewrites, stored_rewrites
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.text.words import Words
from pointer_parser.training import train
from pointer_parser.training.form_spacing import learn_form_spacing
from pointer_parser.training.symbols import learn_task
from support.forms import EVERY_FORM
from support.rewriting import fitted

NAMES = ["Emma", "Liam", "Noah", "Ava", "Mia", "Leo", "Zoe", "Max", "Ivy", "Eli"]
GRAMMAR = 'start: NAME " ( " condition " )"\ncondition: NAME " = " (NAME | start)\nNAME: /\\w+/\n'


def task_of(mr, rows):
    task = learn_task("t", get_formalism(mr), [(Words(text), form) for text, form in rows])[0]
    return replace(task, form_spacing=learn_form_spacing(task, [form for _, form in rows]))


def written(task, text, form):
    """Through actions, as a parser that is right would write it."""
    vocabulary, words = Vocabulary(task), Words(text)
    return respace(vocabulary.to_form(vocabulary.to_actions(form, words), words), task.notation, task.form_spacing)


@pytest.mark.parametrize(
    ("mr", "pattern"),
    [
        ("term", "see ( agent = NAME )"),
        ("term", 'see(agent="NAME", where=at(home), with=[1, 2])'),
        ("json", '{"name":"see","arguments":{"who":"NAME","seats":[1,2]}}'),
        ("json", '{ "name" : "see", "who" : "NAME" }'),
        ("sql", "SELECT COUNT( * ) FROM people AS p WHERE p.age IN ( 1 , 2 ) AND p.name = 'NAME' ;"),
        ("sql", "select count(*) from people where age in (1,2) and name='NAME' and size>=-1"),
        ("top", "[IN:SEE see [SL:WHO NAME]]"),
        ("lambda", "( lambda $0 e ( see $0 NAME ) )"),
        ("prolog", "answer(A, (see(A, B), const(B, 'NAME')))"),
        ("sparql", 'SELECT ?x WHERE {?x ns:name "NAME". FILTER(?x!=1)}'),
        ("sexpr", '( see ( who "NAME" ) )'),
        ("see.lark", "see ( theme = say ( agent = NAME ) )"),
    ],
)
def test_a_form_with_a_new_value_has_the_rows_spacing(mr, pattern, write):
    write("see.lark", GRAMMAR)
    task = task_of(mr, [(f"see {name}", pattern.replace("NAME", name)) for name in NAMES * 3])
    form = pattern.replace("NAME", "Olga")
    assert written(task, "see Olga", form) == form
    assert not any(name in json.dumps(task.form_spacing) for name in NAMES)


def test_a_grammar_that_spells_out_its_spaces_has_a_way_back(write):
    rules = 'start: condition (" & " condition)* -> and\ncondition: /[a-z]+/ " ( " VALUE " )"\nVALUE: /[A-Z][a-z]+/'
    names = [first + last for first in "ABC" for last in "lmno"]
    rows = [(f"see {name}", f"known ( Ed ) & see ( {name} )") for name in names]
    chain, task = fitted("implied", write("see.lark", rules), rows), task_of("see.lark", rows)
    actions_spell = chain.apply("known ( Ed ) & see ( Olga )").replace(" )", ")")
    restored = TaskRewrites(replace(task, rewrites=stored_rewrites(chain))).undo(actions_spell)
    assert (actions_spell, restored) == ("see ( Olga)", "known ( Ed ) & see ( Olga )")


def test_tokens_that_never_met_go_by_their_kinds():
    task = task_of("json", [("a", '{"a":"b"}')])
    assert respace('{"c": [1, {"d": null}]}', task.notation, task.form_spacing) == '{"c":[1,{"d":null}]}'


@pytest.mark.parametrize("others", [1, 20, 45])
def test_the_majority_wins_even_after_a_token_that_only_the_others_have(others):
    gaps = [", "] * (100 - others) + [","] * others
    forms = [f"f(g{number % 10}{gap}h)" for number, gap in enumerate(gaps)] + ["f(rare,h)"]
    task = task_of("term", [("say", form) for form in forms])
    assert {written(task, "say", form) for form in forms} == {
        form.replace(" ", "").replace(",", ", ") for form in forms
    }


def test_rows_that_agree_teach_an_exception_at_once():
    forms = ["SELECT a FROM t WHERE b IN ( 1 )"] * 9 + ["SELECT MAX( a ) FROM t", "SELECT MIN ( a ) FROM t"]
    task = task_of("sql", [("say", form) for form in forms])
    assert [written(task, "say", form) for form in forms] == forms


def test_line_breaks_teach_nothing():
    assert task_of("json", [("a", json.dumps({"a": [1, 2]}, indent=2))]).form_spacing == {}


@given(st.sampled_from([*EVERY_FORM, ("sql", "SELECT 1 - -1, a < = b, 'c' 'd', 1 . 5 FROM t")]), st.integers())
def test_no_spacing_changes_a_forms_tokens(case, seed):
    notation, chance = get_formalism(case[0]).notation, random.Random(seed)
    tokens = tokens_and_gaps(case[1], notation)[0]
    keys = [key for pair in pairwise(tokens) for key in spacing_keys(*pair, notation) if key]
    spacing = {key: chance.random() < 0.3 for key in keys if chance.random() < 0.5}
    assert notation.split(respace(case[1], notation, spacing)) == notation.split(case[1])


@pytest.mark.slow
def test_a_trained_parser_writes_it_everywhere_and_fine_tuning_keeps_it(recipe, write):
    notation, rows = get_formalism("sql").notation, parse_source("example/sql").rows("train")[:60]

    def spaced(form):
        return " ".join(notation.split(form))

    write("spaced.tsv", "".join(f"{row.utterance}\t{spaced(row.target)}\n" for row in rows))
    write("standard.tsv", "".join(f"{row.utterance}\t{row.target}\n" for row in rows))
    train(["mine=spaced.tsv,mr=sql"], "run", recipe, steps=4, rewrite="joins", calibrate=False, dev_rows=2)
    train(["mine=standard.tsv,mr=sql"], "tuned", recipe, start="run", steps=1, calibrate=False, dev_rows=2)
    for folder in map(Path, ["run", "tuned"]):
        parse = load_parser(folder)(rows[0].utterance, n_best=3)
        assert all(found["form"] == spaced(found["form"]) for found in [parse, *parse["alternatives"]])
        processor = AutoProcessor.from_pretrained(folder)
        joined = next(row for row in rows if len(processor.rewrites[0].apply(row.target, "")) < len(row.target))
        inputs = processor(joined.utterance, joined.target)
        assert processor.decode(inputs["labels"], inputs) == spaced(joined.target) != joined.target
