import io
import json
import shutil
import sys
from pathlib import Path

import pytest

TASK = ("--task", "example/funql")


def test_parse(mrkit, trained, monkeypatch):
    parses = mrkit.json("parse", trained, "show trails rated easy", "count the hikes rated hard", *TASK)
    assert parses[0]["form"] == "answer(trail(rated(ratingid('easy'))))"
    assert parses[1].keys() >= {"utterance", "task", "form", "score", "well_formed", "truncated"}
    piped = "\ufeffshow trails rated easy\r\ncount the hikes rated hard\r\n\r\n".encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
    assert mrkit("parse", trained, *TASK).out.splitlines() == [parse["form"] for parse in parses]
    assert len(mrkit("parse", trained, "show trails", "--n-best", 3, *TASK).out.splitlines()) == 3


def test_a_form_that_the_parser_cannot_produce_is_a_miss(mrkit, trained, write):
    write(
        "rows.tsv", "show trails rated easy\tanswer( trail(rated(ratingid('easy'))) )\nshow trails\tanswer(new(all))\n"
    )
    found = mrkit.json("eval", trained, "--task", "example/funql=rows.tsv", "--mistakes", "wrong.jsonl")
    assert (found["example/funql"]["rows"], found["example/funql"]["exact_match"]) == (2, 50)
    assert json.loads(Path("wrong.jsonl").read_text())["target"] == "answer(new(all))"


def test_score_agrees_with_eval(mrkit, trained):
    found = mrkit.json("eval", trained, *TASK, "--predictions", "all.jsonl")["example/funql"]
    scored = mrkit.json("score", "all.jsonl", "example/funql")
    assert scored == {name: found[name] for name in scored}
    first = json.loads(Path("all.jsonl").read_text().splitlines()[0])
    assert first.keys() > mrkit.json("parse", trained, first["utterance"], *TASK)[0].keys()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["parse", "hello"], "several tasks"),
        (["parse", "hello", "--task", "top"], "Unknown task"),
        (["parse", " ", *TASK], "empty"),
        (["eval", "--task", "example/prolog"], "no task 'example/prolog'"),
        (["eval", "--split", "other"], "Unknown split"),
    ],
)
def test_refusals(mrkit, trained, arguments, message):
    assert message in mrkit.refusal(arguments[0], trained, *arguments[1:])


def test_a_folder_without_a_parser(mrkit, encoder):
    assert "no such folder" in mrkit.refusal("parse", "nowhere", "hello")
    assert "another kind of model" in mrkit.refusal("parse", encoder, "hello")


def test_a_missing_folder_that_looks_like_a_hub_id(mrkit, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError("404")

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    assert "no folder here and was sought on the Hub: 404" in mrkit.refusal("parse", "models/mine", "hello")


@pytest.mark.parametrize(
    "outputs",
    [
        "--mistakes ./rows.tsv",
        "--predictions link.tsv",
        "--predictions run/config.json",
        "--predictions run/training.json",
        "--predictions out.jsonl --mistakes out.jsonl",
    ],
)
def test_eval_writes_over_none_of_its_inputs(mrkit, trained, write, outputs):
    shutil.copytree(trained, "run")
    Path("link.tsv").symlink_to(write("rows.tsv", "show trails\tanswer(new(all))\n"))
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert outputs.split()[0] in mrkit.refusal("eval", "run", "--task", "example/funql=rows.tsv", *outputs.split())
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before
