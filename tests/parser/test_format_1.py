"""What the first release stored. The folders in `format_1` were made by it, and never change."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from transformers import AutoModel, AutoProcessor, pipeline

from mrkit import load_parser
from pointer_parser.evaluation import evaluate
from pointer_parser.model import SemanticParsingPipeline
from pointer_parser.storage.loading import load_parts
from pointer_parser.training import train

FROZEN = Path(__file__).with_name("format_1")
PARSES = [json.loads(line) for line in (FROZEN / "parses.jsonl").read_text(encoding="utf-8").splitlines()]

ALONE = """
import json, sys
sys.modules.update(dict.fromkeys(["mrkit", "mr_forms", "mr_corpora", "pointer_parser"]))
from transformers import pipeline
parser = pipeline("semantic-parsing", model=sys.argv[1], trust_remote_code=True)
print(json.dumps([parser(parse["utterance"], task=parse["task"]) for parse in json.load(sys.stdin)]))
"""


def assert_as_stored(parses):
    for found, stored in zip(parses, PARSES, strict=True):
        kept = stored.keys() - {"score", "well_formed"}
        assert {key: found[key] for key in kept} == {key: stored[key] for key in kept}
        assert found["score"] == pytest.approx(stored["score"], abs=1e-3)


def parses_of(folder):
    parser = load_parser(folder)
    return [parser(parse["utterance"], task=parse["task"]) for parse in PARSES]


@pytest.mark.slow
def test_it_parses_alone_as_it_did():
    command = [sys.executable, "-c", ALONE, FROZEN / "parser"]
    assert_as_stored(json.loads(subprocess.check_output(command, input=json.dumps(PARSES).encode())))


def test_it_parses_through_the_package_as_it_did():
    assert json.loads((FROZEN / "parser" / "config.json").read_bytes())["format_version"] == 1
    assert_as_stored(parses_of(FROZEN / "parser"))


def test_the_pipeline_loads_it_beside_the_package():
    parser = pipeline("semantic-parsing", model=str(FROZEN / "parser"), trust_remote_code=True)
    assert type(parser) is SemanticParsingPipeline
    assert_as_stored([parser(parse["utterance"], task=parse["task"]) for parse in PARSES])


def test_the_auto_classes_load_it():
    model, processor = AutoModel.from_pretrained(FROZEN / "parser"), AutoProcessor.from_pretrained(FROZEN / "parser")
    for parse in PARSES:
        inputs = processor(parse["utterance"], task=parse["task"], return_tensors="pt")
        assert processor.batch_decode(model.generate(**inputs), inputs) == [parse["form"]]


def test_saving_it_again_migrates_it():
    for part in load_parts(FROZEN / "parser"):
        part.save_pretrained("again")
    assert json.loads(Path("again/config.json").read_bytes())["format_version"] == 3
    assert_as_stored(parses_of("again"))


def test_its_held_out_rows_are_scored():
    results = evaluate(FROZEN / "parser", ["json", "example/funql"])
    assert [(found.scores.summary["rows"], found.scores.summary["seen_in_training"]) for found in results.values()] == [
        (4, None),
        (60, 0),
    ]


def test_it_can_be_fine_tuned(recipe):
    start, still = FROZEN / "parser", {"learning_rate": 1e-9, "encoder_learning_rate": 0.0, "steps": 2, "dev_rows": 2}
    record = train([f"json={FROZEN / 'json.jsonl'},mr=json"], "run", recipe, start=start, **still)
    assert list(record["tasks"]) == load_parser(start).task_names
    assert [parse["form"] for parse in parses_of("run")] == [parse["form"] for parse in PARSES]


def test_its_unfinished_run_resumes():
    shutil.copytree(FROZEN / "stopped", "run")
    assert train([], "run", resume=True)["steps"] == 6
    assert not Path("run/unfinished").exists()
    assert [found.scores.summary["rows"] for found in evaluate("run").values()] == [4]
