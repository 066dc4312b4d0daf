"""`--by`, and `mrkit score` on several systems."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest

from mr_corpora.source import parse_source

KINDS = ["in_domain"] * 4 + ["=deep|er"] * 8


@pytest.fixture
def gold(write):
    write("old.txt", "a(b)\n" * 4 + "a(c)\n" * 8)
    write("new/old.txt", "a(b)\n" * 12)
    return write("gold.csv", "Question,Form,Gen type\n" + "".join(f"q,a(b),{kind}\n" for kind in KINDS)) + ",mr=funql"


@pytest.mark.parametrize("column", ["gen_type", "Gen Type", "3"])
def test_by_a_column(mrkit, gold, column):
    found = mrkit.json("score", "old.txt", gold, "--by", column)
    assert {value: (own["rows"], own["exact_match"]) for value, own in found["by"].items()} == {
        "=deep|er": (8, 0),
        "in_domain": (4, 100),
    }
    table = csv.DictReader(io.StringIO(mrkit("score", "old.txt", gold, "--by", column, "--format", "csv").out))
    shown = [(row[column], row["Exact match"]) for row in table]
    assert shown == [("'=deep|er", "0.0"), ("in_domain", "100.0"), ("(all)", "33.3")]


def test_two_systems_are_tested(mrkit, gold):
    found = mrkit.json("score", "old.txt", "new/old.txt", gold, "--by", "gen type")
    assert found["baseline"] == "old.txt" and found["systems"]["new/old.txt"]["exact_match"] == 100
    test = found["paired"]["new/old.txt"]
    assert test["exact_match"]["p_value"] == pytest.approx(2 / 2**8) and test["exact_match"]["significant"]
    assert [own["exact_match"]["significant"] for own in test["by"].values()] == [True, False]
    assert "b is significantly worse than a" in mrkit("score", "a=new/old.txt", "b=old.txt", gold).out
    assert "do not differ significantly" in mrkit("score", "old.txt", "old.txt", gold).out


def test_a_mistake_names_its_place(mrkit, write, gold):
    message = mrkit.refusal("score", "old.txt", gold, "--by", "kind")
    assert "gold.csv has no column 'kind'" in message and "gen type" in message.lower()
    message = mrkit.refusal("score", "old.txt", write("short.txt", "a(b)\n" * 11), gold)
    assert "short.txt has 11 predictions for 12 references in gold.csv" in message
    assert "add --split validation" in mrkit.refusal("score", write("dev.txt", "a(b)\n" * 40), "example/funql")


def test_eval_by_a_column_and_its_predictions_keep_the_columns(mrkit, trained, write):
    rows = parse_source("example/funql").rows("test")[:6]
    others = [{"Score": f"level {index % 2}", "gpt_prediction": "a(b)"} for index in range(6)]
    lines = [{"text": row.utterance, "target": row.target} | own for row, own in zip(rows, others, strict=True)]
    task = ["--task", "example/funql=" + write("rows.jsonl", "".join(json.dumps(line) + "\n" for line in lines))]
    found = mrkit.json("eval", trained, *task, "--by", "score", "--predictions", "out.jsonl")["example/funql"]
    assert {value: own["rows"] for value, own in found["by"].items()} == {"level 0": 3, "level 1": 3}
    first = json.loads(Path("out.jsonl").read_text().splitlines()[0])
    assert first["original_Score"] == "level 0" and isinstance(first["score"], float) and "text" not in first
    assert mrkit.json("score", "out.jsonl", "out.jsonl,mr=funql", "--by", "original_score")["by"] == found["by"]
    assert "rows.jsonl has no column 'kind'" in mrkit.refusal("eval", trained, *task, "--by", "kind")


@pytest.mark.slow
def test_held_out_rows_are_scored_by_a_column_that_stays_off_the_card(mrkit, recipe, write):
    rows = parse_source("example/funql").rows("train")[:40]
    write("rows.tsv", "".join(f"{row.utterance}\t{row.target}\tcustomer_x\n" for row in rows))
    mrkit("train", "--task", "rows.tsv,mr=funql", "--recipe", recipe, "--steps", 1, "--output", "run")
    assert "customer_x" in mrkit("eval", "run", "--by", 3, "--update-card").out
    shutil.rmtree("run/held_out")
    assert not any(b"customer_x" in path.read_bytes() for path in Path("run").rglob("*") if path.is_file())


def test_predictions_for_other_rows_are_refused(mrkit, write):
    gold = write("gold.csv", "question,form\nwhich huts,hut(all)\nwhich lakes,lake(all)\n")
    turned = write("turned.csv", "question,prediction\nWhich lakes?,lake(all)\nWhich huts?,hut(all)\n")
    assert "prediction 1 is for 'Which lakes?'" in mrkit.refusal("score", turned, gold, "--mr", "funql")
