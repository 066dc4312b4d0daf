"""Each experiment, at a tiny budget."""

import json
import re
import runpy
from pathlib import Path
from unittest.mock import Mock

import pytest

from mr_corpora.source import parse_source
from mrkit.experiments import lab
from mrkit.experiments.correlation import correlate
from pointer_parser.training.learner import Learner
from support.parsers import ROOT

TABLES = runpy.run_path(str(ROOT / "results" / "tables.py"))


@pytest.fixture
def reproduce(mrkit, recipe, write):
    for mr in ("funql", "lambda", "prolog"):
        rows = parse_source(f"example/{mr}").rows()[:60]
        write(f"{mr}.tsv", "".join(f"{row.utterance}\t{row.target}\n" for row in rows))

    plain = write("plain.toml", recipe.read_text() + "last_pass_share = 0.0\n")

    def run(experiment, *options, tasks=("funql", "lambda"), seeds=1):
        sources = [f"{mr}.tsv,mr={mr}" for mr in tasks]
        arguments = ["reproduce", experiment, *sources, "--recipe", plain, "--steps", 6, "--seeds", seeds, *options]
        found = mrkit.json(*arguments)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(lab, "train", lambda *_, **__: pytest.fail("A finished run was repeated."))
            return found, mrkit(*arguments).out

    return run


@pytest.mark.slow
def test_architectures_see_the_same_rows(reproduce):
    found, printed = reproduce("architectures")
    cost = found["cost"]
    assert cost["single"]["rows_seen"] == cost["1-to-n"]["rows_seen"] == cost["1-to-1"]["rows_seen"]
    assert cost["single"]["parameters"] > cost["1-to-n"]["parameters"] > cost["1-to-1"]["parameters"]
    assert "Fewer than single" in printed and "not the paper's" in printed


@pytest.mark.slow
def test_sampling(reproduce):
    found, printed = reproduce(
        "sampling", "--architecture", "1-to-1", "--sampling", "loss", "--sampling", "power", seeds=2
    )
    assert list(found["accuracy"]) == ["1-to-1, power", "1-to-1, loss"]
    assert len(found["accuracy"]["1-to-1, loss"]["funql"]["runs"]) == 2 and "±" in printed


def test_pairs(reproduce):
    found, _ = reproduce("pairs", "--architecture", "1-to-n")
    assert {row: list(cells) for row, cells in found["accuracy"].items()} == {
        "1-to-n + funql": ["lambda"],
        "1-to-n + lambda": ["funql"],
    }


@pytest.mark.slow
def test_a_task_gets_the_same_steps_alone_and_in_a_pair(reproduce):
    reproduce("pairs", "--architecture", "1-to-1", "--architecture", "single")
    steps = {path.name.split(".")[1]: json.loads(path.read_text())["steps"] for path in Path("runs").glob("*.json")}
    assert steps == {"funql": 3, "lambda": 3, "funql+lambda": 6}


@pytest.mark.slow
def test_recorded_runs_are_printed_with_any_budget(reproduce, mrkit):
    found, _ = reproduce("learnability")
    again = mrkit.json(
        "reproduce",
        "learnability",
        "funql.tsv,mr=funql",
        "lambda.tsv,mr=lambda",
        "--recorded",
        "runs",
        "--output",
        "new",
    )
    assert again["points"] == found["points"]


@pytest.mark.parametrize("keeps_at_first", [False, True])
def test_a_stopped_run_goes_on_if_keep_parsers_changes(recipe, monkeypatch, keeps_at_first):
    def run(keep_parsers):
        bench = lab.Lab(Path("runs"), str(recipe), {"steps": 2}, 1, keep_parsers, test_rows=2)
        return bench.run("single", [parse_source("example/funql")], seed=0)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Learner, "step", Mock(side_effect=KeyboardInterrupt))
        run(keeps_at_first)
    (folder,) = Path("runs").iterdir()
    assert run(not keeps_at_first)["steps"] == 2
    assert folder.exists() != keeps_at_first


@pytest.mark.slow
@pytest.mark.parametrize("study", TABLES["STUDIES"])
def test_the_tables_are_those_of_the_recorded_runs(study):
    assert (ROOT / "results" / f"{study}.md").read_text(encoding="utf-8") == TABLES["page"](study)


def test_a_grid_says_when_its_rows_have_different_numbers_of_seeds(mrkit):
    assert "of 1 to 3 seeds" in mrkit("reproduce", "pairs", "--recorded", ROOT / "results" / "pairs").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("learnability --recipe paper", "no recipe"),
        ("iss --train --epochs 2", "--steps"),
        ("iss --train --test-rows 9", "own test rows"),
    ],
)
def test_what_an_experiment_cannot_use_is_refused(mrkit, arguments, cause):
    assert cause in mrkit.refusal("reproduce", *arguments.split())


@pytest.mark.slow
def test_cfq(reproduce, write):
    write("sparql.tsv", "".join(f"did M{n} sail\tASK {{ M{n} sails ?x }}\n" for n in range(20)))
    found, _ = reproduce("cfq", tasks=("sparql", "funql"))
    assert list(found["accuracy"]) == ["single", "1-to-n", "1-to-1"]
    assert all(list(cells) == ["sparql"] for cells in found["accuracy"].values())


@pytest.mark.slow
def test_learnability(reproduce):
    found, printed = reproduce("learnability", tasks=("funql", "lambda", "prolog"))
    assert [point["name"] for point in found["points"]] == ["funql", "lambda", "prolog"]
    assert found["correlations"]["iss"]["orderings"] == 3 and "learnability.png" in printed


@pytest.mark.slow
def test_learnability_ignores_the_names_of_prolog_variables(reproduce):
    found, printed = reproduce("learnability", tasks=("funql", "prolog"))
    runs = set(Path("runs").glob("*.json"))
    path = Path("prolog.tsv")
    renamed = re.sub(r"(?<=[(,])[A-Z](?=[,)])", lambda name: f"_{ord(name[0])}", path.read_text())
    assert renamed != path.read_text()
    path.write_text(renamed)
    again, _ = reproduce("learnability", tasks=("funql", "prolog"))
    assert set(Path("runs").glob("*.json")) == runs and len(runs) == 2
    assert again["points"][1]["accuracy"] == found["points"][1]["accuracy"] and "renamed A, B, C" in printed


def test_idioms(mrkit):
    steps = mrkit.json("reproduce", "idioms", "example/sql", "--idioms", 3)["steps"]
    sizes = [step["ratios"]["size"] for step in steps]
    assert len(set(sizes)) == 4 and sizes == sorted(sizes, reverse=True) and sizes[0] == 1
    assert steps[0]["iss"] == pytest.approx(mrkit.json("iss", "example/sql")["iss"])
    assert Path("runs/idioms.png").is_file()


def test_correlation():
    points = [
        {"corpus": c, "iss": x, "accuracy": y} for c, x, y in [("a", 1, 4), ("a", 2, 3), ("b", 3, 1), ("b", 4, 2)]
    ]
    found = correlate(points, "iss")
    assert (found["r"], found["orderings_right"], found["orderings"]) == (pytest.approx(-0.8), 1, 2)


@pytest.mark.corpora
def test_the_twelve_values(mrkit):
    found = mrkit.json("reproduce", "iss")
    assert len(found["points"]) == 12 and found["correlations"]["iss"]["r"] == pytest.approx(-0.86, abs=0.02)


@pytest.mark.corpora
def test_the_papers_figures_stand_beside_ours(mrkit, recipe):
    options = ["--recipe", recipe, "--steps", 2, "--seeds", 1, "--architecture", "1-to-1"]
    printed = mrkit("reproduce", "architectures", "geoquery/funql", "nlmaps", *options).out
    assert "(79.8 ± " in printed and "* nlmaps is not comparable" in printed
