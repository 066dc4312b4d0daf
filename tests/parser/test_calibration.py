"""`confidence` and `in_scope`, and the last pass that has to come after them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_corpora.utterance_files import read_utterances
from mrkit import load_parser
from pointer_parser.evaluation import evaluate
from pointer_parser.evaluation.reliability import reliability
from pointer_parser.training import train
from support.calls import some_rows

TASK = "example/funql"
FROZEN = Path(__file__).with_name("format_1")
OTHERS = [f"{verb} {thing}" for verb in ("play", "buy", "quiz me on", "mix") for thing in ("jazz", "six eggs", "q 9 z")]


def test_a_trained_parser_knows_how_sure_it_is(mrkit, trained, write):
    source = f"{TASK},out-of-scope={write('others.txt', chr(10).join(OTHERS))}"
    found = mrkit.json("eval", trained, "--task", source)[TASK]
    assert found["calibration_error"] < 0.2 and found["answered_at_95"] >= 50
    assert found["in_scope_kept"] >= 85 and found["out_of_scope_caught"] > 100 - found["in_scope_kept"]
    assert "Calibration error" in mrkit("eval", trained, "--task", TASK).out
    assert "out of this task's scope" in mrkit("parse", trained, "quiz me on q 9 z", "--task", TASK).err


def test_calibrating_a_format_1_parser_leaves_its_weights_and_forms(mrkit, write):
    shutil.copytree(FROZEN / "parser", "old")
    before = load_parser("old")("show trails rated easy", task=TASK)
    assert (before["confidence"], before["in_scope"]) == (None, None)
    source = f"{TASK},out-of-scope={write('others.txt', chr(10).join(OTHERS))}"
    assert mrkit.json("calibrate", "old", "--task", source, "--task", "json") == {
        TASK: {"rows": 40},
        "json": {"rows": 4},
    }
    after = load_parser("old")("show trails rated easy", task=TASK)
    assert after["form"] == before["form"] and 0 < after["confidence"] < 1 and after["in_scope"] is True
    assert Path("old/model.safetensors").read_bytes() == (FROZEN / "parser" / "model.safetensors").read_bytes()
    assert json.loads(Path("old/config.json").read_bytes())["format_version"] == 3


def test_drawn_dev_rows_are_trained_on_last_and_that_is_told(mrkit, recipe, write, caplog):
    caplog.set_level("INFO", "mrkit")
    write("rows.tsv", "".join(f"{utterance}\t{form}\n" for utterance, form in some_rows("term")))
    record = train(["rows.tsv,mr=term"], "run", recipe, steps=20)
    assert [(point["step"], "trained_on_dev" in point) for point in record["history"]] == [
        (7, False),
        (14, False),
        (20, True),
    ]
    assert "The last 6 steps learn from the dev rows too." in caplog.messages
    assert [point["tasks"]["rows"]["dev_exact_match"] is None for point in record["history"]] == [False, False, True]
    assert evaluate("run")["rows"].scores.summary["seen_in_training"] == 0
    assert "Every dev row was trained on" in mrkit.refusal("eval", "run", "--split", "dev")
    parse = load_parser("run")("find a hut")
    assert parse["confidence"] is not None and parse["in_scope"] is not None
    assert "exact match at step 14" in Path("run/README.md").read_text(encoding="utf-8")
    assert mrkit.json("calibrate", "run") == {"rows": {"rows": None}}
    assert "not trained on" in mrkit.refusal("calibrate", "run", "--task", "rows")


@pytest.mark.slow
def test_a_parser_that_is_not_calibrated_has_the_same_weights(recipe, write):
    write("rows.tsv", "".join(f"{utterance}\t{form}\n" for utterance, form in some_rows("term")))
    train(["rows.tsv,mr=term"], "with", recipe, steps=10)
    train(["rows.tsv,mr=term"], "without", recipe, steps=10, calibrate=False)
    assert Path("with/model.safetensors").read_bytes() == Path("without/model.safetensors").read_bytes()
    parse = load_parser("without")("find a hut")
    assert (parse["confidence"], parse["in_scope"]) == (None, None)


def test_fine_tuning_without_calibration_has_neither_confidence_nor_scope(trained, recipe):
    train([TASK], "tuned", recipe, start=trained, steps=2, calibrate=False)
    parse = load_parser("tuned")("show trails rated easy", task=TASK)
    assert (parse["confidence"], parse["in_scope"]) == (None, None)


def test_named_dev_rows_are_never_trained_on(trained):
    assert evaluate(trained, [TASK], split="dev")[TASK].scores.summary["seen_in_training"] == 0


@given(st.lists(st.tuples(st.sampled_from([0.0, 0.05, 0.31, 0.39, 0.9, 0.99, 1.0]), st.booleans()), min_size=1))
def test_reliability_by_its_definition(rows):
    found = reliability(*zip(*rows, strict=True))
    bins = [[row for row in rows if min(int(row[0] * 10), 9) == index] for index in range(10)]
    error = sum(len(own) * abs(np.subtract(*np.mean(own, 0))) for own in bins if own) / len(rows)
    answered = {cut: [right for sure, right in rows if sure >= cut] for cut, _ in rows}
    threshold = min((cut for cut, rights in answered.items() if np.mean(rights) >= 0.95), default=None)
    assert found["calibration_error"] == pytest.approx(error, abs=1e-5) and found["threshold_at_95"] == threshold
    assert found["answered_at_95"] == pytest.approx(100 * len(answered.get(threshold, ())) / len(rows))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeffplay jazz, loudly\r\n\r\nbuy eggs\r\n"),
        ("a.csv", 'id,Text\n1,"play jazz, loudly"\n2,buy eggs\n'),
        ("a.csv", 'utterance\n"play jazz, loudly"\nbuy eggs\n'),
        ("a.tsv", "play jazz, loudly\toos\nbuy eggs\toos\n"),
        ("a.json", '["play jazz, loudly", "buy eggs"]'),
        ("a.jsonl", '{"utterance": "play jazz, loudly"}\n{"utterance": "buy eggs"}\n'),
    ],
)
def test_a_file_of_utterances(write, name, content):
    assert read_utterances(write(name, content)) == ["play jazz, loudly", "buy eggs"]
