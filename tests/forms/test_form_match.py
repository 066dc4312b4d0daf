import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import evaluate
import numpy
import pandas
import pytest

from mr_corpora.source import parse_source
from mr_forms import MrkitError
from mr_forms.scoring import score
from mrkit.registering import METRICS

FOLDER = str(METRICS["form_match"].folder)
PREDICTED, GOLD = ["f(b=2, a=1)", "f(a=1)", "g(a=1)", "f("], ["f(a=1, b=2)", "f(a=1)", "f(a=1)", "f(a=3)"]
BOTH = {"predictions": PREDICTED, "references": GOLD}


@pytest.fixture
def metric():
    return evaluate.load(FOLDER)


def test_it_gives_the_figures_of_score(metric):
    found, summary = metric.compute(**BOTH, mr="term"), score(PREDICTED, GOLD, "term").summary
    assert (found["exact_match"], found["equivalent_match"], found["slot_precision"]) == (25, 50, 100)
    assert all(found[name] == figure for name, figure in summary.items() if "interval" not in name)
    assert [found["slot_f1_ci_low"], found["slot_f1_ci_high"]] == summary["slot_f1_interval"]
    assert metric.compute(**BOTH, mr="term", by=[1, 1, 2, 2])["by"]["1"]["equivalent_match"] == 100


def test_smatch_and_execution(metric):
    assert metric.compute(predictions=["(a / cat)"], references=["(b / dog)"], mr="amr")["smatch"] == 50
    with closing(sqlite3.connect("huts.db")) as connection:
        connection.executescript("CREATE TABLE hut (beds); INSERT INTO hut VALUES (4)")
    both = {"predictions": ["SELECT 4"], "references": ["SELECT beds FROM hut"]}
    found = metric.compute(**both, mr="sql", dialect="sqlite", database="huts.db")
    assert (found["equivalent_match"], found["execution_match"]) == (0, 100) and "sql:sqlite" in found["signature"]


def test_a_missing_prediction_is_a_miss(metric):
    for missing in (pandas.Series([None, "a(b)"]), numpy.array(["", "a(b)"]), [float("nan"), "a(b)"]):
        assert metric.compute(predictions=missing, references=["a(b)"] * 2, mr="funql")["well_formed"] == 50


class Length(evaluate.Metric):
    """Like most metrics, it takes no `mr`."""

    def _info(self):
        return evaluate.load(FOLDER).info

    def _compute(self, predictions, references):
        return {"length": len(predictions)}


def test_it_combines_with_other_metrics(write):
    assert evaluate.combine([FOLDER]).compute(**BOTH, mr="term")["equivalent_match"] == 50
    for ours in (evaluate.load(FOLDER, "term"), evaluate.load(FOLDER, mr="term", keep_in_memory=True)):
        combined = evaluate.combine([ours, Length()])
        combined.add_batch(PREDICTED[:3], GOLD[:3])
        ours.add(prediction=PREDICTED[3], reference=GOLD[3])
        found = combined.compute()
        assert (found["equivalent_match"], found["length"]) == (50, 3)
    alone = evaluate.combine(
        [evaluate.load(FOLDER, str(Path(write("a.lark", 'start: condition\ncondition: "a"')).resolve()))]
    )
    alone.add("a", "a")
    assert alone.compute()["exact_match"] == 100


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"predictions": None}, "both predictions"),
        ({"predictions": "f(a)"}, r"predictions=\["),
        ({"predictions": numpy.ones((4, 2), int)}, "batch_decode"),
        ({"predictions": PREDICTED[:3]}, "3 predictions for 4 references"),
        ({"references": [[form] for form in GOLD]}, "one form a row"),
        ({"references": PREDICTED}, "row 4"),
        ({"databse": "a"}, "database"),
        ({"mr": "trem"}, "term"),
    ],
)
def test_a_mistake_names_its_cause_and_leaves_nothing_behind(metric, changes, message):
    with pytest.raises(MrkitError, match=message):
        metric.compute(**BOTH | {"mr": "term"} | changes)
    assert metric.compute(**BOTH, mr="term")["rows"] == 4


def test_the_formalism_is_asked_for(metric):
    with pytest.raises(MrkitError, match="mr="):
        metric.compute(**BOTH)


@pytest.mark.slow
def test_as_compute_metrics(recipe):
    from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments

    from pointer_parser import PointerParser, PointerProcessor
    from pointer_parser.training import train

    train(["example/funql"], "start", recipe, steps=1, calibrate=False)
    processor, rows = PointerProcessor.from_pretrained("start"), parse_source("example/funql").rows("test")[:4]
    encoded, metric = [processor.encode(row.utterance, row.target) for row in rows], evaluate.load(FOLDER, "funql")

    def compute_metrics(output):
        forms = processor.batch_decode(output.predictions, encoded)
        return metric.compute(predictions=forms, references=[row.target for row in rows])

    best = {"eval_strategy": "epoch", "save_strategy": "epoch", "metric_for_best_model": "equivalent_match"}
    arguments = Seq2SeqTrainingArguments("out", num_train_epochs=1, predict_with_generate=True, use_cpu=True, **best)
    model = PointerParser.from_pretrained("start")
    trainer = Seq2SeqTrainer(model, arguments, processor.collate, encoded, encoded, compute_metrics=compute_metrics)
    trainer.train()
    figures = trainer.evaluate()
    trainer.log_metrics("eval", figures)
    assert figures["eval_rows"] == 4 and trainer.state.best_metric == figures["eval_equivalent_match"]


@pytest.mark.slow
def test_by_name_after_registering(mrkit):
    mrkit("register")
    code = f"import evaluate; print(evaluate.combine(['form_match']).compute(**{BOTH}, mr='term')['exact_match'])"
    assert json.loads(subprocess.check_output([sys.executable, "-c", code])) == 25


@pytest.mark.parametrize("arguments", [["user/form_match"], ["user/scores", "--metric", "form_match"]])
def test_a_published_copy_loads(mrkit, arguments):
    name = arguments[0].removeprefix("user/")
    mrkit("publish", "metric", *arguments, "--dry-run", "--output", name)
    assert evaluate.load(f"./{name}").compute(**BOTH, mr="term")["exact_match"] == 25
    card = Path(name, "README.md").read_text(encoding="utf-8")
    assert card.count("evaluate.load(") == card.count(f'evaluate.load("user/{name}"') > 1
    assert [path.name for path in Path(name, "src").iterdir() if path.is_dir()] == ["mr_forms"]
