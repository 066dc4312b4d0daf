"""What the second release stored. It made the archive in `format_2`, and the figures beside it. Neither changes."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import torch
from transformers import AutoModel, AutoProcessor, pipeline

from mr_forms import MrkitError
from mrkit import load_parser
from pointer_parser.evaluation import evaluate
from pointer_parser.storage.loading import load_parts
from pointer_parser.training import train

FROZEN = Path(__file__).with_name("format_2")
RELEASED = json.loads((FROZEN / "released.json").read_bytes())
TASKS = ["calls=calls.jsonl,mr=json", "example/funql", "example/sql"]


@pytest.fixture(autouse=True)
def _unpacked(_own_folder):
    with tarfile.open(FROZEN / "stored.tar.xz") as archive:
        archive.extractall(filter="data")


def assert_as_released(parser, kind="parser"):
    for stored in RELEASED["parses"][kind]:
        found = parser(stored["utterance"], task=stored["task"])
        assert found.keys() == stored.keys() and found["in_scope"] == stored["in_scope"]
        if stored["in_scope"]:
            assert (found["form"], found["copied"]) == (stored["form"], stored["copied"])
            assert found["confidence"] == pytest.approx(stored["confidence"], abs=0.01)


def exact_match(folder, tasks=()):
    return {name: found.scores.summary["exact_match"] for name, found in evaluate(folder, tasks).items()}


@pytest.mark.parametrize("kind", ["parser", "export"])
def test_it_parses_and_scores_as_it_did(kind):
    assert json.loads(Path(kind, "config.json").read_bytes())["format_version"] == 2
    assert_as_released(load_parser(kind), kind)
    assert exact_match(kind, TASKS) == pytest.approx(RELEASED["exact_match"][kind], abs=1)


def test_the_pipeline_loads_it_beside_the_package():
    assert_as_released(pipeline("semantic-parsing", model="parser", trust_remote_code=True))


def test_the_auto_classes_load_it():
    model, processor = AutoModel.from_pretrained("parser"), AutoProcessor.from_pretrained("parser")
    for parse in (parse for parse in RELEASED["parses"]["parser"] if parse["in_scope"]):
        inputs = processor(parse["utterance"], task=parse["task"], return_tensors="pt")
        assert processor.batch_decode(model.generate(**inputs), inputs) == [parse["form"]]


def test_the_export_runs_on_its_own_code():
    stored = RELEASED["parses"]["export"][0]
    command = [sys.executable, "export/pointer_runtime.py", "--task", stored["task"], stored["utterance"]]
    assert json.loads(subprocess.check_output(command))["form"] == stored["form"]


def test_saving_it_again_migrates_it():
    assert json.loads(Path("parser/config.json").read_bytes())["tasks"][0]["cues"]
    for part in load_parts("parser"):
        part.save_pretrained("again")
    config = json.loads(Path("again/config.json").read_bytes())
    assert config["format_version"] == 3 and "cues" not in config["tasks"][0]
    # Its prototypes are merged, which can move an utterance near the boundary across it.
    stored = [parse for parse in RELEASED["parses"]["parser"] if parse["in_scope"]]
    parser = load_parser("again")
    found = [parser(parse["utterance"], task=parse["task"]) for parse in stored]
    assert [parse["form"] for parse in found] == [parse["form"] for parse in stored]
    assert [parse["confidence"] for parse in found] == pytest.approx(
        [parse["confidence"] for parse in stored], abs=0.01
    )
    assert sum(not parse["in_scope"] for parse in found) <= 1


@pytest.mark.parametrize("kind", ["parser", "export"])
def test_it_parts_words_as_it_did_after_it_is_migrated(mrkit, kind):
    mrkit("calibrate", kind, "--task", "example/funql")
    assert json.loads(Path(kind, "config.json").read_bytes())["format_version"] == 3
    assert load_parser(kind).reader.read("7pm 서울").words.words == ["7", "pm", "서울"]


def test_it_can_be_fine_tuned(recipe):
    still = {"learning_rate": 1e-9, "encoder_learning_rate": 0.0, "steps": 2, "dev_rows": 2}
    train(TASKS[:1], "run", recipe, start="parser", **still)
    assert exact_match("run") == pytest.approx(RELEASED["exact_match"]["parser"], abs=1)


def test_its_unfinished_run_resumes():
    assert train([], "stopped", resume=True)["steps"] == 300
    assert not Path("stopped/unfinished").exists()
    assert exact_match("stopped") == pytest.approx(RELEASED["exact_match"]["resumed"], abs=1)
    assert '"cues"' not in Path("stopped/config.json").read_text(encoding="utf-8")


def test_a_command_that_leaves_out_a_runs_settings_does_not_resume_it():
    names = torch.load("stopped/unfinished/plan.pt")["about"]["request"]["tasks"]
    with pytest.raises(MrkitError, match="Resume it with the same options"):
        train(dict.fromkeys(names, "example/funql"), "stopped", resume=True)
