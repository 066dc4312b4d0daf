"""`--verify`, of `mrkit compare` and `advise`."""

import csv
import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import metric_iss
from mr_corpora.source import parse_source
from mrkit.experiments import verifying
from mrkit.experiments.findings import (
    HELD_OUT_ROWS,
    HELD_OUT_TEMPLATES,
    WITH_ADVICE,
    WITHOUT_ADVICE,
    Findings,
    HeldOut,
    RankingFindings,
)
from pointer_parser.training.loop import Loop
from support.forms import FIVE_FORMS


@pytest.fixture
def runs(monkeypatch):
    """The task and the recipe of each run that is begun, and None for one that is resumed."""
    begun, train = [], verifying.train

    def watched(tasks, folder, recipe=None, **settings):
        begun.append((tasks[0], recipe) if tasks else None)
        record = train(tasks, folder, recipe or "laptop", **settings)
        # The held-out rows stand in as dev rows, which other runs learn from in the end.
        assert not any(task["last_pass_rows"] for task in record["tasks"].values())
        return record

    monkeypatch.setattr(verifying, "train", watched)
    return begun


def templates(source, rows):
    return {source.formalism.template(source.formalism.parse(row.target)) for row in rows}


@pytest.fixture
def two_columns(write):
    """Sixty questions in two notations, of which the second lacks five and has the rest backwards."""
    funql, other = (parse_source(f"example/{mr}").rows("train")[:60] for mr in ("funql", "lambda"))
    for name, rows in [("a.jsonl", funql), ("b.jsonl", other[:4:-1])]:
        write(name, "".join(json.dumps({"utterance": row.utterance, "target": row.target}) + "\n" for row in rows))
    return ["a.jsonl,mr=funql", "b.jsonl,mr=lambda"]


@pytest.mark.slow
def test_advice_trains_with_and_without_and_never_sees_test_rows(mrkit, recipe, runs):
    arguments = ["--verify", "--steps", 3, "--recipe", recipe, "--output", "runs", "--html", "page.html"]
    found = mrkit.json("advise", "example/sql", *arguments)
    assert [recipe.rewrite for _, recipe in runs] == ["none", "joins"] and runs[0][0].given == runs[1][0].given
    used = {row.utterance for rows in runs[0][0].given.values() for row in rows}
    assert used.isdisjoint(row.utterance for row in parse_source("example/sql").rows("test"))
    assert found["verification"]["steps"] == 3 and found["verification"]["held_out_rows"]["rows"] == 40
    assert {"without_advice", "with_advice", "p_value"} <= found["verification"]["held_out_templates"].keys()
    page = Path("page.html").read_text(encoding="utf-8")
    assert "Held-out templates" in page and "prediction" not in page + str(found["verdict"])


def test_notations_get_the_same_questions_and_new_templates_are_new_in_each(mrkit, two_columns, monkeypatch):
    given = {}

    def run(source, sets, recipe, ledger):
        given[source.name, recipe.seed] = (source, sets, recipe)
        return {"steps": recipe.steps} | {kind: "1" * len(rows) for kind, rows in sets.items()}

    monkeypatch.setattr(verifying, "_run", run)
    assert "which another lacks" in mrkit("compare", *two_columns, "--verify", "--seeds", 2).err
    assert list(given) == [("a", 0), ("b", 0), ("a", 1), ("b", 1)]
    assert len({(recipe.steps, recipe.rewrite) for *_, recipe in given.values()}) == 1
    asked = [[[row.utterance for row in rows] for rows in sets.values()] for _, sets, _ in given.values()]
    assert all(own == asked[0] for own in asked) and all(asked[0])
    assert len({question for split in asked[0] for question in split}) == sum(map(len, asked[0]))
    for source, sets, _ in given.values():
        assert templates(source, sets["train"]).isdisjoint(templates(source, sets[HELD_OUT_TEMPLATES]))


@pytest.mark.slow
def test_a_comparison_resumes_and_repeats_only_what_changed(mrkit, recipe, runs, two_columns, monkeypatch):
    command = ["compare", *two_columns, "--verify", "--steps", 2, "--recipe", recipe, "--output", "runs", "--seeds"]
    run = Loop.run

    def stopped_in_the_second(loop):
        if len(runs) == 2:
            raise KeyboardInterrupt
        run(loop)

    monkeypatch.setattr(Loop, "run", stopped_in_the_second)
    assert mrkit.run(*command, 1).status
    found = mrkit.json(*command, 1)["verification"]
    assert len(runs) == 3 and runs[2] is None and found["held_out_rows"]["accuracy"]["b"]["deviation"] is None

    table = list(csv.DictReader(io.StringIO(mrkit(*command, 2, "--format", "csv").out)))
    assert [recipe.seed for _, recipe in runs[3:]] == [1, 1]
    assert len(table) == 2 and {"ISS", "Held-out rows", "Held-out templates deviation"} <= table[0].keys()
    assert {path.suffix for path in Path("runs").iterdir()} == {".json"}

    Path("b.jsonl").write_text(Path("b.jsonl").read_text().replace("$0", "$7"))
    mrkit(*command, 1, "--html", "page.html")
    assert [task.name for task, _ in runs[5:]] == ["b"] and "What training found" in Path("page.html").read_text()


def test_a_changed_grammar_is_another_run(write, recipe):
    def digest(grammar):
        source = parse_source("example/funql", write("mine.lark", grammar))
        return verifying._files_digest(source, verifying.Recipe())

    assert (
        digest('start: condition\ncondition: "a"')
        == digest('start: condition\ncondition: "a"')
        != digest('start: condition\ncondition: "b"')
    )


def held_out(*marks, units=None, names=(WITHOUT_ADVICE, WITH_ADVICE)):
    """Each contender's marks, with a space between its seeds."""
    right = {name: own.split() for name, own in zip(names, marks, strict=True)}
    return HeldOut(units or list(range(len(marks[0].split()[0]))), right)


BETTER, WORSE, CHANCE = held_out("0" * 9, "1" * 9), held_out("1" * 9, "0" * 9), held_out("010", "110")


def test_a_gain_is_clear_only_across_seeds_and_templates():
    def gain(*marks, **options):
        return held_out(*marks, **options).gain(WITHOUT_ADVICE, WITH_ADVICE)

    none, every = "0" * 12, "1" * 12
    assert gain(none, every).clear and not gain(none, every, units=[0] * 6 + [5] * 6).clear
    lucky = gain(f"{none} {none}", f"{every} {none}")
    assert lucky.difference == 50 and lucky.p_value < 0.01 and not lucky.clear
    assert str(held_out("0011 0111", "0000 0000").accuracy(WITHOUT_ADVICE)) == "62.5 ± 17.7"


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
def test_advice_says_what_training_found(mrkit, monkeypatch, rows, templates, verdict, rewrite):
    sets = {HELD_OUT_ROWS: rows} | ({HELD_OUT_TEMPLATES: templates} if templates else {})
    monkeypatch.setattr(verifying, "verify", lambda *_: Findings(5, 1, 100, sets))
    printed = mrkit("advise", "example/sql", "--verify").out
    assert verdict in printed and f"--rewrite {rewrite} " in printed and "Held-out rows" in printed


@pytest.mark.parametrize(
    ("rows", "templates", "iss", "verdict"),
    [
        (BETTER, CHANCE, (1, 2), "Training agrees.*On held-out rows, with the advice is 100.0 points above without"),
        (CHANCE, WORSE, (1, 2), "Training disagrees.*though its ISS is higher"),
        (BETTER, WORSE, (1, 2), "Training partly agrees.* 1 of the 2 "),
        (CHANCE, CHANCE, (1, 2), "Training does not tell the notations apart"),
        (WORSE, WORSE, (1, None), "Training tells apart notations that ISS does not"),
    ],
)
def test_a_ranking_says_what_training_found(rows, templates, iss, verdict):
    sets = {HELD_OUT_ROWS: rows, HELD_OUT_TEMPLATES: templates}
    found = RankingFindings(5, 1, 100, sets, dict(zip([WITH_ADVICE, WITHOUT_ADVICE], iss, strict=True)))
    assert re.match(verdict, " ".join(found.verdict))


def test_the_page_plots_accuracy_against_iss():
    longer = [form.replace("count(", "size(count(") + ")" * ("count" in form) for form in FIVE_FORMS]
    comparison = metric_iss.compare({"<i>": (FIVE_FORMS, "funql"), "long": (longer, "funql")}, k=2)
    rows = held_out("1111 1110", "1000 0000", names=comparison.results)
    iss = {name: result.iss for name, result in comparison.results.items()}
    page = comparison.to_html(RankingFindings(5, 2, 100, {HELD_OUT_ROWS: rows}, iss))
    plot = ElementTree.fromstring(re.search(r'<svg class="scatter".*?</svg>', page, re.DOTALL)[0])
    points = {point.findtext("title"): point.find("circle").attrib for point in plot.iter("g")}
    ticks = {text.text: float(text.get("x")) for text in plot.findall("text[@text-anchor='middle'][@x]")}
    assert float(points["<i>"]["cx"]) == ticks["2"] < float(points["long"]["cx"])
    assert float(points["<i>"]["cy"]) < float(points["long"]["cy"]) and "87.5 ± 17.7" in page


@pytest.mark.parametrize("command", [["advise", "example/sql"], ["compare", "example"]])
@pytest.mark.parametrize("option", [["--steps", 5], ["--seeds", 2], ["--output", "runs"]])
def test_a_budget_without_verify_is_refused(mrkit, command, option):
    assert "Add --verify" in mrkit.refusal(*command, *option)


def test_other_questions_are_refused(mrkit, write):
    other = write("other.tsv", "".join(f"question {index}\t{FIVE_FORMS[index % 5]}\n" for index in range(20)))
    assert "too few questions in common" in mrkit.refusal("compare", "example/funql", f"{other},mr=funql", "--verify")
