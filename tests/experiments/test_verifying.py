"""`mrkit advise --verify`."""

from pathlib import Path

import pytest

from mr_corpora.source import parse_source
from mrkit.experiments import verifying
from mrkit.experiments.verifying import Outcome, Verification


@pytest.mark.slow
def test_it_trains_twice_and_scores_rows_and_templates_that_neither_saw(mrkit, recipe, monkeypatch):
    runs, train = [], verifying.train

    def watched(tasks, *arguments, **settings):
        runs.append((settings["rewrite"], tasks[0]))
        return train(tasks, *arguments, **settings)

    monkeypatch.setattr(verifying, "train", watched)
    found = mrkit.json("advise", "example/sql", "--verify", "--steps", 3, "--recipe", recipe, "--html", "page.html")
    assert [rewrite for rewrite, _ in runs] == ["none", "joins"] and runs[0][1] is runs[1][1]
    source, given = parse_source("example/sql"), runs[0][1].given
    seen, new = (
        {source.formalism.template(source.formalism.parse(row.target)) for row in given[split]}
        for split in ("train", "test")
    )
    assert new and seen.isdisjoint(new)
    assert {row.utterance for row in source.rows("test")}.isdisjoint(
        row.utterance for rows in given.values() for row in rows
    )
    assert found["verification"]["steps"] == 3 and found["verification"]["held_out_templates"]["rows"] == len(
        given["test"]
    )
    page = Path("page.html").read_text(encoding="utf-8")
    assert "Held-out templates" in page and "prediction" not in page + str(found["verdict"])


BETTER, WORSE = Outcome.of([False] * 9, [True] * 9), Outcome.of([True] * 9, [False] * 9)
CHANCE = Outcome.of([False, True, False], [True, True, False])


@pytest.mark.parametrize(
    ("rows", "templates", "verdict", "rewrite"),
    [
        (CHANCE, BETTER, "Training agrees: the rewrites do better on held-out templates.", "joins"),
        (WORSE, None, "Training disagrees: the rewrites do worse on held-out rows.", "none"),
        (WORSE, BETTER, "Training partly disagrees", "joins"),
        (CHANCE, CHANCE, "Training does not bear the advice out", "joins"),
    ],
)
@pytest.mark.slow
def test_it_says_what_training_found(mrkit, monkeypatch, rows, templates, verdict, rewrite):
    monkeypatch.setattr(verifying, "verify", lambda *_: Verification(["joins"], 5, rows, templates))
    printed = mrkit("advise", "example/sql", "--verify").out
    assert verdict in printed and f"--rewrite {rewrite} " in printed and "Held-out rows" in printed


def test_a_budget_without_verify_is_refused(mrkit):
    assert "Add --verify" in mrkit.refusal("advise", "example/sql", "--steps", 5)
