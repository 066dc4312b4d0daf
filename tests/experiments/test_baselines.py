"""Seq2Seq and Seq2Prod."""

import random

import pytest
import torch

from mr_corpora.rows import Row
from mr_corpora.source import parse_source
from mr_forms import get_formalism
from mrkit.experiments.baselines.copy_styles import CopyStyle, learn_styles, words_of
from mrkit.experiments.baselines.derivations import ROOT, Productions, Tokens
from mrkit.experiments.baselines.learning import train_baseline
from mrkit.experiments.baselines.settings import BASELINES, BaselineSettings
from support.forms import FORMS

FORMALISMS = ["sql", "lambda", "prolog", "funql"]


@pytest.mark.parametrize("mr", FORMALISMS)
def test_a_derivation_gives_its_form_back_and_ends_there(mr):
    notation = get_formalism(mr).notation
    forms = [*FORMS[mr], *(row.target for row in parse_source(f"example/{mr}").rows())]
    for deriver in (Tokens(notation), Productions(notation, forms)):
        for form in forms:
            open_slots = [ROOT]
            for step in (steps := deriver.steps(form)):
                assert open_slots
                deriver.advance(open_slots, step)
            assert not open_slots and notation.same(deriver.form(steps), form)


def test_a_longer_conjunction_needs_no_new_production():
    forms = [f"(and {' '.join(['(big $0)'] * count)})" for count in (2, 3, 4, 9)]
    grammar = Productions(get_formalism("lambda").notation, forms[:3])
    assert set(grammar.steps(forms[3])) == set(grammar.steps(forms[0]))


def test_styles_are_read_off_the_rows():
    towns = ["new ross", "cork", "oban", "la coruna"]
    rows = [
        (words_of(f"Ships in {town}?"), [f"'{town.title()}'", f"{town.replace(' ', '_')}:_t", "ship"]) for town in towns
    ]
    assert set(learn_styles(rows)) == {CopyStyle("'", "title", "'"), CopyStyle("", "lower", ":_t")}


def harbour_rows(names):
    things = ("ship", "crane")
    return [Row(f"list {thing}s in {name} now", f"{thing}(in('{name.upper()}'))") for name in names for thing in things]


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_copies_names_that_it_has_not_seen(name):
    seen = [f"{'new ' * (number % 3 == 0)}p{number}x" for number in range(120)]
    settings, notation = BaselineSettings(size=32, steps=200, learning_rate=0.01), get_formalism("funql").notation
    baseline, rows = train_baseline(name, harbour_rows(seen), notation, settings), harbour_rows(["wick", "new quay"])
    utterances = [row.utterance for row in rows]
    assert baseline.parse(utterances) == [row.target for row in rows]
    assert baseline.parse([*utterances, "", "a much longer one " * 9])[:4] == [row.target for row in rows]


def test_a_baseline_attends_to_each_condition_of_a_new_combination():
    rng = random.Random(0)
    combinations = [rng.sample(range(40), 3) for _ in range(450)]
    rows = [Row(f"ships that are w{a} w{b} and w{c}", f"ship(is{a},is{b},is{c})") for a, b, c in combinations]
    settings = BaselineSettings(size=48, steps=300)
    baseline = train_baseline("seq2seq", rows[:400], get_formalism("funql").notation, settings)
    forms = baseline.parse([row.utterance for row in rows[400:]])
    assert sum(form == row.target for form, row in zip(forms, rows[400:], strict=True)) >= 45


def test_each_step_has_a_distribution_and_the_seed_decides():
    rows, notation = harbour_rows(["cork", "oban", "wick", "vigo"]), get_formalism("funql").notation
    first, again, other = (
        train_baseline("seq2prod", rows, notation, BaselineSettings(size=16, steps=2, seed=seed)) for seed in (0, 0, 1)
    )
    assert torch.equal(first.network.choose.weight, again.network.choose.weight)
    assert not torch.equal(first.network.choose.weight, other.network.choose.weight)
    memory = first.network.remember([first.numbering.encode(text) for text in ("ships", "list ships in hull")])
    start = torch.zeros(2, 3, dtype=torch.long)
    assert torch.allclose(first.network(memory, start, start, memory.first_state)[0].sum(-1), torch.ones(2, 3))
