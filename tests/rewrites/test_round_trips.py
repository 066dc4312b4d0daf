"""Whatever is rewritten comes back with its meaning, and undoing takes any text."""

import json
import random
import subprocess
import sys
from collections import Counter
from contextlib import closing, suppress
from itertools import combinations

import pytest

from mr_forms import get_formalism
from mr_forms.rewrites import RestoreError, rewrite_names, undo
from mr_forms.scoring.matching import same_meaning
from pointer_parser.remote_code import bundle
from support.forms import FORMS
from support.rewriting import fill_database, fitted, rows_in, sql_rows
from support.sql import QUERIES

FORMALISMS = ["sql", "sparql", "prolog", "lambda", "funql", "term", "json"]


def assert_comes_back(chain, mr, utterance, form):
    rewritten = chain.apply(form, utterance)
    restored = undo(rewritten, json.loads(json.dumps(chain.to_data())), get_formalism(mr).notation)
    assert same_meaning(get_formalism(mr), restored, form), (form, rewritten, restored)
    assert rewritten != form or restored == form
    assert chain.formalism.reads(rewritten), rewritten
    return restored


@pytest.mark.parametrize("mr", FORMALISMS)
def test_every_combination_comes_back_on_unseen_rows(mr):
    names = rewrite_names(mr)
    for seed, chosen in enumerate([*combinations(names, 1), *combinations(names, 2), names]):
        chain = fitted(chosen, mr, rows_in(mr, count=40))
        for utterance, form in rows_in(mr, seed + 1, count=6):
            assert_comes_back(chain, mr, utterance, form)


def random_goals(rng, known, depth):
    """Goals that bring in variables, share them at random, and hold further goals."""
    goals = []
    for _ in range(rng.randint(1, 3)):
        old, new = rng.choice(known[-2:]), f"V{len(known)}"
        kind = rng.randrange(7 if depth else 4)
        known.append(new if kind in (1, 2, 4) else old)
        inner = random_goals(rng, known, depth - 1) if kind > 3 else ""
        choices = [f"p({old})", f"q({old},{new})", f"r({new},{old})", f"const({old},id(x,_))"]
        goals.append([*choices, f"count({new},({inner}),{old})", f"not(({inner}))", f"(p({old});{inner})"][kind])
    return ",".join(goals)


def test_random_goals_come_back():
    rng = random.Random(0)
    forms = [f"ask(V0,({random_goals(rng, ['V0'], 2)}))" for _ in range(150)]
    chain = fitted(["factor"], "prolog", [("", form) for form in forms])
    for form in forms:
        assert_comes_back(chain, "prolog", "", form)
    assert sum(chain.apply(form).startswith("ask([") for form in forms) > 140


@pytest.mark.parametrize("style", ["commas", "on", "padded"])
def test_restored_sql_gives_the_same_rows(style):
    chain = fitted(rewrite_names("sql"), "sql", sql_rows(style=style))
    with closing(fill_database()) as database:
        answers = 0
        for utterance, form in sql_rows(seed=1, count=40, style=style):
            assert "FROM" not in chain.apply(form, utterance)
            expected = Counter(database.execute(form))
            assert Counter(database.execute(assert_comes_back(chain, "sql", utterance, form))) == expected
            answers += bool(expected)
    assert answers > 30


@pytest.mark.parametrize("mr", [*FORMALISMS, "nlmaps", "sexpr"])
def test_awkward_forms_come_back(mr):
    forms = FORMS[mr] + QUERIES * (mr == "sql")
    for rows in [[("", form) for form in forms], *([rows_in(mr)] if mr in FORMALISMS else [])]:
        chain = fitted(rewrite_names(mr), mr, rows)
        for form in forms:
            assert_comes_back(chain, mr, "new york oslo cork auk 2 or 5", form)


@pytest.mark.parametrize("mr", FORMALISMS)
def test_damaged_forms_are_restored_or_refused(mr):
    rng, rows, own = random.Random(0), rows_in(mr, count=60), get_formalism(mr).notation
    chain = fitted(rewrite_names(mr), mr, rows)
    texts = [own.split(text) for said, form in rows for text in (form, chain.apply(form, said))]
    spare = [*sorted({token for tokens in texts for token in tokens}), *"..&,_;'\"", "OR", "NOT", "[]", "()"]
    restored = 0
    for _ in range(1500):
        tokens = list(rng.choice(texts))
        for _ in range(rng.randint(1, 4)):
            start = rng.randrange(len(tokens) + 1)
            tokens[start : start + rng.randint(0, 3)] = rng.choices(spare, k=rng.randint(0, 2))
        text = own.join(tokens)
        with suppress(RestoreError):
            restored += isinstance(chain.undo(text), str)
        if restored % 20 == 0 and chain.formalism.original.reads(text):
            assert_comes_back(chain, mr, "", text)
    assert 100 < restored < 1500


@pytest.mark.parametrize(
    ("mr", "text"),
    [
        ("sql", ""),
        ("sql", "(" * 5000 + ")" * 5000),
        ("sql", "SELECT trip.id WHERE nowhere.id = 1"),
        ("sql", "SELECT trip.id WHERE trip.hour = 'teatime'"),
        ("sql", "SELECT trip.id WHERE trip.id = MAX(trip.id) AND trip.id IN (" * 40 + "1" + ")" * 40),
        ("sparql", "ASK { ?x & p M0 }"),
        ("sparql", "ASK { " + " ".join([" & ".join(["x"] * 200)] * 3) + " }"),
    ],
    ids=["empty", "deep", "no table", "no number", "doubling", "no predicate", "product"],
)
def test_what_has_no_way_back_is_refused(mr, text):
    with pytest.raises(RestoreError):
        fitted(rewrite_names(mr), mr, rows_in(mr)).undo(text)


def test_the_way_back_runs_without_mrkit(tmp_path):
    (tmp_path / "saved.py").write_text(bundle(undo.__module__), encoding="utf-8")
    (utterance, form), *_ = rows = sql_rows()
    chain = fitted(rewrite_names("sql"), "sql", rows)
    rewritten = chain.apply(form, utterance)
    program = (
        "import json, sys; from saved import undo, Notation; form, data, notation = json.load(sys.stdin);"
        "print(undo(form, data, Notation.from_data(notation)))"
    )
    given = json.dumps([rewritten, chain.to_data(), get_formalism("sql").notation.to_data()])
    run = subprocess.run([sys.executable, "-ESc", program], input=given, cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.strip() == chain.undo(rewritten) != rewritten, run.stderr
