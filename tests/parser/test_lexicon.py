"""Known values: their file, their part in training, and how the search favours them."""

import json
import math
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_forms import MrkitError, get_formalism
from mrkit import load_parser
from pointer_parser.evaluation import evaluate
from pointer_parser.exporting import export
from pointer_parser.runtime import lexicon_rows
from pointer_parser.runtime.actions.vocabulary import END, Vocabulary
from pointer_parser.runtime.decoding.known_values import PENALTY
from pointer_parser.runtime.decoding.search import Search
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.lexicon_rows import lexicon_of, with_lexicon
from pointer_parser.runtime.text.lexicon import Lexicon
from pointer_parser.runtime.text.segmenter import SEGMENTER
from pointer_parser.runtime.text.words import Words
from pointer_parser.storage.lexicon_file import read_lexicon
from pointer_parser.training import run, train
from pointer_parser.training.augmentation.lexicon_entries import EntrySwapper
from pointer_parser.training.symbols import learn_task
from support.parsers import CHECKPOINT

ROWS = [("city", "New York", "the Big Apple"), ("city", "Oslo", ""), ("seat", "first", "up front")]
NAMED = [dict(zip(("slot", "value", "synonym"), row, strict=True)) for row in ROWS]
FILES = {
    "a.csv": "slot,value,synonym\ncity,New York,the Big Apple\ncity,Oslo\nseat,first,up front\n",
    "b.csv": "\ufeffPlaces\r\n\r\nSynonym;Slot;Value\r\n"
    "the Big Apple;City; New  York\r\n;ＣＩＴＹ;Oslo\r\n;;\r\nup front;SL:SEAT;first",
    "c.tsv": "\n".join(map("\t".join, [("slot", "value", "synonyms"), *ROWS, ROWS[0]])),
    "d.json": json.dumps(NAMED, indent=1),
    "e.jsonl": "\n".join(map(json.dumps, [{"slot": "city", "value": "New York"}, *NAMED])),
}
TOWNS = ["Cork", "Los Angeles", "Lyon", "San Juan"]
SEATS = [("in style", "first"), ("cheaply", "coach")]
FORMS = {
    "term": 'fly(city="{}",seat="{}")',
    "json": '{{"city": "{}", "seat": "{}"}}',
    "sql": "SELECT id FROM flight WHERE city = '{}' AND seat = '{}'",
}


def flights(mr):
    return [(f"fly to {town} {said}", FORMS[mr].format(town, seat)) for town in TOWNS for said, seat in SEATS]


def learned(mr, rows, entries=ROWS):
    task, *_ = learn_task("t", get_formalism(mr), [(Words(text), form) for text, form in rows])
    return with_lexicon([task], lexicon_of(entries))[0]


@pytest.mark.parametrize("name", FILES)
def test_a_file_as_it_is_saved(write, name):
    stored = {"city": "New York\tthe Big Apple\nOslo", "seat": "first\tup front"}
    assert read_lexicon(write(name, FILES[name])).to_data() == stored


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "slot,value\ncity,Oslo\ncity,\n", "row 3: the value is empty"),
        ("a.csv", "slot,value,synonym\ncity,Oslo,home\ncity,Cork,Home", "row 3: .* both 'Oslo' and 'Cork'"),
        ("a.csv", "slot,value,synonym\ncity,Oslo,Cork\ncity,Cork,", "row 3: .* both 'Oslo' and 'Cork'"),
        ("a.csv", "slot,value\ncity," + "x" * 201, "row 2: a cell has 201 characters"),
        ("a.csv", "slot,value\ncity,Oslo,home", "row 2: the row has 3 cells"),
        ("a.csv", "slot,value\n" + "city,Oslo\n" * 4, "row 5: a lexicon may have 3 rows"),
        ("a.csv", "slot,name\ncity,Oslo", "no column 'value'"),
        ("a.csv", "slot,value\n", "no entries"),
        ("a.jsonl", '{"slot": "city", "value": "Oslo", "synonym": ["a", "b"]}', "line 1: .* one synonym a row"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(write, monkeypatch, name, text, cause):
    monkeypatch.setattr(lexicon_rows, "MOST_ROWS", 3)
    with pytest.raises(MrkitError, match=cause):
        read_lexicon(write(name, text))


def test_an_unknown_slot_is_refused_with_those_there_are():
    with pytest.raises(InputError, match=r"'town', which no task has. The slots are: city, fly, seat\."):
        learned("term", flights("term"), [("Town", "Oslo")])


def test_newer_entries_outrank_stored_ones():
    joined = lexicon_of(ROWS) | lexicon_of([("city", "Apple Valley", "the big apple")])
    for lexicon in (joined, Lexicon.from_data(joined.to_data())):
        assert [lexicon.value_of(said, "City") for said in ("THE BIG APPLE", "oslo")] == ["Apple Valley", "Oslo"]


class Torn:
    """A decoder that knows only some sequences of actions, each with its weight."""

    def __init__(self, weights, size):
        self.weights, self.size = weights, size

    def start(self, rows):
        self.beams = None

    def step(self, fed, copied):
        self.beams = [()] if self.beams is None else [(*b, a) for b, a in zip(self.beams, fed[0, :, 0], strict=True)]
        mass = np.full((1, len(self.beams), self.size), 1e-12, np.float32)
        for index, beam in enumerate(self.beams):
            for ids, weight in self.weights.items():
                if ids[: len(beam)] == beam:
                    mass[0, index, (*ids, END)[len(beam)]] += weight
        return np.log(mass / mass.sum(-1, keepdims=True).clip(1e-3))

    def reorder(self, rows, origins):
        self.beams = [self.beams[origin] for origin in origins]


def chosen(task, text, liked, other, odds=5, width=4):
    """The form that is found when the decoder prefers the actions of one form to those of another."""
    words, plain = Words(text), Vocabulary(replace(task, lexicon=Lexicon()))
    weights = {tuple(plain.to_ids(plain.to_actions(form, words))): w for form, w in [(liked, odds), (other, 1)]}
    best = Search(task).run(Torn(weights, plain.size + len(words)), [words], width)[0][0]
    return Vocabulary(task).to_form(plain.from_ids(best.actions), words)


@pytest.mark.parametrize("mr", FORMS)
@pytest.mark.parametrize(
    ("copy", "width"),
    [("Big Apple", 1), ("the Big", 1), ("the Big Apple now", 1), ("the Big", 4), ("to the Big Apple", 4)],
)
def test_a_known_span_is_favoured_and_written_as_its_value(mr, width, copy):
    form, task = FORMS[mr].format, learned(mr, flights(mr))
    asked = "fly to the Big Apple now", form(copy, "coach"), form("the Big Apple", "coach")
    assert chosen(task, *asked, width=width) == form("New York", "coach")
    assert chosen(task, *asked, odds=math.exp(3 * PENALTY), width=width) == form(copy, "coach")


@pytest.mark.parametrize("mr", FORMS)
@pytest.mark.parametrize("width", [1, 4])
def test_the_symbol_of_a_value_that_is_said_is_favoured(mr, width):
    form, task = FORMS[mr].format, learned(mr, flights(mr))
    wanted = form("Cork", "first")
    assert chosen(task, "fly to Cork up front", form("Cork", "coach"), wanted, width=width) == wanted


def test_a_known_span_is_neither_left_out_nor_put_in_another_slot():
    rows = [(f"fly {name}", f'fly({slot}="{name}")') for name in TOWNS for slot in ("city", "line")]
    task = learned("term", rows, [("city", "Oslo"), ("line", "Finnair")])
    for liked in ('fly(line="Oslo")', 'fly(city="soon")'):
        assert chosen(task, "fly Oslo soon", liked, 'fly(city="Oslo")') == 'fly(city="Oslo")'


def test_a_schema_checks_the_value_and_not_its_synonym():
    task = learned("json", [(f"get {n} eggs", f'{{"count": {n}}}') for n in range(2, 9)], [("count", "12", "a dozen")])
    words = Words("get a dozen eggs")
    actions = Vocabulary(task).to_ids(Vocabulary(task).to_actions('{"count": 12}', words))
    best = Search(task).run(Torn({tuple(actions[:-1]): 1}, Vocabulary(task).size + len(words)), [words], 4)[0][0]
    assert Vocabulary(task).to_form(Vocabulary(task).from_ids(best.actions), words) == '{"count": 12}'


def test_forms_that_hold_all_words_keep_a_synonym():
    rows = [(f"to {town} now", f"[IN:FLY to [SL:CITY {town} ] now ]") for town in TOWNS]
    task, wanted = learned("top", rows, [("SL:CITY", *ROWS[0][1:])]), "[IN:FLY to [SL:CITY the Big Apple ] now ]"
    assert chosen(task, "to the Big Apple now", "[IN:FLY to the [SL:CITY Big Apple ] now ]", wanted) == wanted


@pytest.mark.parametrize(
    ("mr", "form"),
    [("sql", "SELECT a FROM t WHERE city = 'Cork' AND c = 'z'"), ("json", '{"city": "Cork"}'),
     ("sexpr", "(find (city Cork) z)"), ("lambda", "(and (city $0 cork:_ci) z)"), ("top", "[IN:GO [SL:CITY Cork ] ]")],
)  # fmt: skip
@given(st.lists(st.sampled_from([*"'\"\\`()[]{},;#%$:", "x", "--", "/*"]), min_size=1, max_size=6).map("".join))
def test_a_mapped_value_stays_one_value(mr, form, value):
    def shape(tree):
        return [shape(child) for child in tree.children]

    vocabulary, words = Vocabulary(learned(mr, [("to Cork", form)], [("city", f"a{value}b", "Cork")])), Words("to Cork")
    plain = Vocabulary(replace(vocabulary.task, lexicon=Lexicon()))
    found = vocabulary.to_form(plain.to_actions(form, words), words)
    assert found != form
    assert shape(get_formalism(mr).parse(found)) == shape(get_formalism(mr).parse(form))


@pytest.mark.parametrize("mr", FORMS)
def test_a_row_that_says_a_synonym_is_a_copy_and_entries_make_new_rows(mr):
    form = FORMS[mr].format
    rows = [*flights(mr), *[("fly to the big apple up front", form("New York", "first"))] * 2]
    examples = [(Words(text), target) for text, target in rows]
    task, actions, _ = learn_task("t", get_formalism(mr), examples, lexicon=lexicon_of(ROWS[:2]))
    assert [action for action in actions[-1] if isinstance(action, int)] == [2, 3, 4]
    assert Vocabulary(task).to_form(actions[-1], examples[-1][0]) == rows[-1][1]
    made = set(EntrySwapper(Vocabulary(task), get_formalism(mr), SEGMENTER, 0).among([], rows[:1], 40))
    meant = [("New York", "New York"), ("the Big Apple", "New York"), ("Oslo", "Oslo")]
    assert made == {(f"fly to {said} in style", form(value, "first")) for said, value in meant}


@pytest.mark.slow
def test_a_trained_parser_keeps_its_lexicon_in_both_engines(mrkit, write, recipe, monkeypatch):
    rows = [f'fly to {town}{n}\tfly(city="{town}{n}")' for town in TOWNS for n in "abcdefgh"]
    source, lexicon = (
        write("rows.tsv", "\n".join(rows)) + ",mr=term",
        write("a.csv", FILES["a.csv"].rpartition("seat")[0]),
    )
    with monkeypatch.context() as patch:
        patch.setattr(run, "_follow", lambda plan, folder, *_: plan.save(folder) or sys.exit())
        with pytest.raises(SystemExit):
            train([source], "run", recipe, lexicon=lexicon, recombine=60, steps=60)
    other = write("b.csv", "slot,value\ncity,Bern")
    assert "has lexicon = sha256:" in mrkit.refusal("train", "--resume", "--output", "run", "--lexicon", other)
    mrkit("train", "--resume", "--output", "run")
    train([source], "tuned", recipe, start="run", lexicon=other, steps=1)
    assert load_parser("tuned").tasks[0].lexicon.to_data() == {"city": "New York\tthe Big Apple\nOslo\nBern"}

    export("run", "small")
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['mrkit', 'pointer_parser', 'mr_forms', 'torch']))\n"
        "from pointer_runtime import load\n"
        "for parse in load(lexicon=[('city', 'Rome', 'roma')])(['fly to the Big Apple', 'fly to roma']):\n"
        "    print(parse['form'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=Path("small"), text=True)
    assert printed.splitlines() == ['fly(city="New York")', 'fly(city="Rome")']
    assert load_parser("run")("fly to the Big Apple")["form"] == 'fly(city="New York")'


def test_the_pipeline_takes_rows():
    from transformers import pipeline

    rows = [{"slot": "stateid", "value": "Nevada", "synonym": "sagebrush"}]
    parser = pipeline("semantic-parsing", model=str(CHECKPOINT), trust_remote_code=True, lexicon=rows)
    assert "stateid('nevada')" in parser("name the rivers in sagebrush", task="geoquery/funql")["form"]


def test_evaluating_in_python_takes_a_lexicon(write):
    form = "answer(river(traverse_2(stateid('nevada'))))"
    rows = write("rows.tsv", f"name the rivers that flow through NV\t{form}\n")
    lexicon = write("a.csv", "slot,value,synonym\nstateid,Nevada,NV")
    found = evaluate(CHECKPOINT, [f"geoquery/funql={rows},test={rows}"], lexicon=lexicon)
    assert found["geoquery/funql"].predictions == [form]


@pytest.mark.parametrize("command", ["parse", "eval", "serve", "demo", "train"])
def test_each_command_refuses_a_bad_lexicon(mrkit, write, command):
    named = {"demo": ["--model", CHECKPOINT], "train": ["--task", "example/sql", "--output", "run"]}
    lexicon = write("a.csv", "slot,value\n,Oslo")
    assert "a.csv, row 2" in mrkit.refusal(command, *named.get(command, [CHECKPOINT]), "--lexicon", lexicon)
    assert not Path("run").exists()
