"""The study of whether ISS can be trusted."""

from pathlib import Path

import pytest

from metric_iss.inputs import Candidate
from metric_iss.templates import Templates
from metric_iss.track_record import recorded
from mr_forms import MrkitError
from mrkit.experiments.lab import Lab
from mrkit.experiments.ledger import Ledger
from mrkit.experiments.trust.corpora import Corpus, listed_corpora
from mrkit.experiments.trust.rivals import Point, find_rivals, outcomes_by_band, picks, rank_correlation
from mrkit.experiments.trust.study import reproduce_trust
from support.parsers import ROOT

RESULTS = ROOT / "results" / "learnability"
TRAILS = Corpus("trails", "exploring", 2, ["example/sql", "example/sql+joins", "example/funql"])


def point(name, right, iss, corpus="a", templates=range(100)):
    verdicts = {"p": {"k": "1" * right + "0" * (100 - right)}}
    return Point(corpus, "exploring", name, {"iss": iss}, verdicts, {"k": list(templates)})


def test_many_rows_of_one_template_are_no_real_difference():
    templates = [*range(70), *[70] * 30]
    [pair] = find_rivals([point("a", 100, 1, templates=templates), point("b", 70, 2, templates=templates)], "p", ["k"])
    assert pair.gain == 30 and not pair.really_differ


def test_only_real_differences_within_a_corpus_count():
    points = [point("a", 90, 1.0), point("b", 89, 2.0), point("c", 60, 1.2), point("d", 30, 1.2), point("e", 0, 9, "b")]
    rivals = find_rivals(points, "p", ["k"])
    real = {pair.better.name + pair.worse.name for pair in rivals if pair.really_differ}
    assert len(rivals) == 6 and real == {"ac", "ad", "bc", "bd", "cd"}
    found = picks(points, rivals, "iss")
    assert (found["pairs"], found["right"]) == (5, 50) and found["ci_low"] < 50 < found["ci_high"]
    assert [tuple(band.values()) for band in outcomes_by_band(rivals, "iss")] == [(0, 0, 0), (2, 0, 0), (0, 2, 1)]


def test_ranks_are_compared_within_corpora():
    points = [point("a", 90, 5), point("b", 80, 6), point("c", 70, 7), point("d", 20, 2, "b"), point("e", 10, 1, "b")]
    assert rank_correlation(points, "p", ["k"], "iss") == pytest.approx((-2 + 1) / 3)


def test_every_notation_holds_out_the_same_questions():
    folds = {name: TRAILS.fold(name, 0) for name in TRAILS.sources}
    said = [[[row.utterance for row in rows] for rows in (f.train, *f.held_out.values())] for f in folds.values()]
    assert said[0] == said[1] and all(said[0]) and len(set().union(*said[0])) == 320
    assert TRAILS.fold("example/sql", 1).held_out != folds["example/sql"].held_out
    for name, fold in folds.items():
        forms = [row.target for row in (*fold.train, *fold.held_out["template"])]
        units = Templates(Candidate(forms, TRAILS.sources[name].formalism), False).unit_of_row.tolist()
        assert set(units[: len(fold.train)]).isdisjoint(units[len(fold.train) :])


def test_the_list_is_large_enough():
    corpora = listed_corpora()
    assert len(corpora) >= 5 and sum(len(corpus.notations) for corpus in corpora) >= 36


@pytest.mark.slow
def test_recorded_runs_give_the_same_tables(recipe):
    trained = reproduce_trust(Lab(Path("runs"), str(recipe), {"steps": 2}, 1), [TRAILS])
    assert trained.tables == reproduce_trust(Lab(Path("out"), "laptop", {}, 3, recorded=Path("runs")), [TRAILS]).tables
    plain, rewritten, _ = trained.data["points"]
    assert rewritten["aligned_iss"] < plain["aligned_iss"] and rewritten["actions"] < plain["actions"]
    assert {"runs", "deviation", "equivalent_match", "ci_low", "pairs"} <= plain.keys()
    assert not [path for path in Path("runs").iterdir() if path.is_dir()] and Path("out/learnability.png").is_file()


def test_users_are_told_what_the_recorded_runs_show():
    report = reproduce_trust(Lab(Path("out"), "laptop", {}, 3, recorded=RESULTS), listed_corpora())
    assert recorded() == report.data["track_record"], "Copy this into metric_iss/track_record.json."


def test_a_ledger_measures_once_and_never_mixes_settings(tmp_path):
    def figures(ledger, setup, found):
        return ledger.figures(["a/b", 0], lambda: setup, lambda _: {"found": found})["found"]

    ledger, closed = Ledger(tmp_path), Ledger(tmp_path, is_closed=True)
    with pytest.raises(MrkitError, match=r"has no run a-b\.0"):
        figures(closed, 1, 1)
    assert [figures(ledger, 1, 1), figures(ledger, 1, 2), figures(closed, 9, 9), figures(ledger, 2, 3)] == [1, 1, 1, 3]
    with pytest.raises(MrkitError, match="same run with other settings"):
        figures(closed, 1, 1)
