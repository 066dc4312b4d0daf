"""The base in the repository, and parsers that start from it."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import torch

import mrkit as api
from mr_corpora.source import source_of
from mr_forms import MrkitError
from pointer_parser.evaluation.held_out import ParserRows
from pointer_parser.exporting import export
from pointer_parser.remote_code import checkpoint_code
from pointer_parser.storage import base as base_module
from pointer_parser.storage.loading import load_parts
from pointer_parser.training import from_base, train
from pointer_parser.training.recipe import load_recipe
from pointer_parser.training.tasks import read_sources
from support.parsers import BASE, ROOT
from support.tools import arguments, openai_tools, usual

TEXT = {"type": "string"}
TOOLS = openai_tools(
    {
        "start_vacuum": arguments(room={"enum": ["kitchen", "hall", "attic", "bedroom"], "description": "Where."}),
        "order_flowers": arguments(flowers=TEXT, recipient=TEXT | {"description": "Who gets them."}),
        "keep_quiet": arguments(),
    }
)
CALLS = [
    *((said.format(room), "start_vacuum", {"room": room}) for said, room in [
        ("vacuum the {}", "kitchen"), ("start the vacuum in the {}", "hall"), ("clean the {} floor", "attic"),
        ("can you hoover the {}", "kitchen"), ("send the robot to the {}", "hall"), ("sweep up the {}", "attic"),
    ]),
    *((said, "start_vacuum", {}) for said in ["start the vacuum", "get the robot cleaning", "do the floors please"]),
    *((said.format(what, who), "order_flowers", {"flowers": what, "recipient": who}) for said, what, who in [
        ("send {} to {}", "roses", "Maria"), ("order some {} for {}", "tulips", "Tom"),
        ("get {} delivered to {}", "white lilies", "Aunt Joan"), ("buy {} for {}", "daisies", "Peter"),
        ("have a bunch of {} sent to {}", "sunflowers", "Lucy"), ("I want to send {} to {}", "orchids", "Grandma"),
    ]),
    *((f"order {what}", "order_flowers", {"flowers": what}) for what in ["carnations", "a dozen red roses"]),
    ("I need to order flowers", "order_flowers", {}),
    *((said, "keep_quiet", {}) for said in [
        "don't disturb me", "do not disturb", "don't make any noise", "don't disturb us tonight", "keep quiet",
        "don't bother me for now", "be silent please", "no more notifications", "don't make a sound",
    ]),
]  # fmt: skip


def rows(layout=usual):
    return [{"utterance": said, "target": layout(name, given)} for said, name, given in CALLS]


@pytest.fixture(scope="module")
def base():
    return api.load_parser()


def test_it_parses_with_no_task_named(base, mrkit):
    parse = base("wake me up at seven am tomorrow", now="2025-03-12T22:00")
    assert parse["value"] == usual("alarm_set", {"time": "07:00:00", "date": "2025-03-13"})
    assert parse["task"] == "massive" and parse["in_scope"] and parse["confidence"] > 0.5
    assert base("set an alarm")["missing"] == ["time"]
    assert "[IN:PAUSE_TIMER" in mrkit("parse", "base", "pause my timer", "--task", "timer").out


def test_it_knows_when_not_to_act(base):
    assert base("turn off the kitchen lights")["in_scope"]
    assert not base("don't turn off the kitchen lights")["in_scope"]
    assert not base("why did you turn off the kitchen lights")["in_scope"]
    assert base("turn off the kitchen lights and then play some jazz")["confidence"] < 0.3


def test_it_can_be_pickled_after_use(base):
    parse = base("play some jazz")
    assert pickle.loads(pickle.dumps(base))("play some jazz") == parse


def test_its_code_is_the_source_and_its_card_says_how_it_is_made_and_may_be_used():
    is_current = {path.name: path.read_text(encoding="utf-8") for path in BASE.glob("*.py")} == checkpoint_code()
    assert is_current, "Run: make checkpoint-code"
    card = (BASE / "README.md").read_text(encoding="utf-8")
    assert "python -m pointer_parser.pretraining" in card and "license: cc-by-sa-4.0" in card
    assert base_module.CREDIT in card


@pytest.mark.parametrize(
    ("source", "settings", "expected"),
    [
        ("calls", {}, "base"),
        ("calls", {"base": "none"}, None),
        ("calls", {"name": "plain"}, None),
        ("calls", {"name": "paper-top"}, None),
        ("calls", {"encoder": "sentence-transformers/all-MiniLM-L6-v2"}, None),
        ("calls", {"decoder_layers": 3}, None),
        ("german", {}, None),
        ("example/funql", {}, None),
        ("example/funql", {"base": "base"}, "base"),
    ],
)
def test_which_runs_start_from_it(source, settings, expected):
    (task,) = tasks = read_sources([source_of(source) if "/" in source else source_of(rows(), mr="json")], False)
    task.language = "de" if source == "german" else "en"
    assert from_base.chosen_base(tasks, load_recipe(**settings), settings.keys()) == expected


@pytest.mark.corpora
def test_it_is_not_said_to_have_seen_its_test_rows():
    known = ParserRows(BASE, ["massive"])
    trained = known.fingerprints(["massive"]).trained
    assert not any(row in trained for row in known.public("massive", "test"))
    assert sum(row in trained for row in known.public("massive", "train")) > 11_000


def test_only_scant_rows_keep_the_decoder_near_the_base():
    few, many = (load_recipe().for_base("base", (), count) for count in (299, 300))
    assert (few.decoder_optimizer, many.decoder_optimizer) == ("adamw", "muon")
    assert load_recipe().for_base("base", ["learning_rate"], 10).learning_rate == many.learning_rate


@pytest.mark.slow
def test_a_recipe_file_is_obeyed_and_leaves_a_small_file_whole(write):
    recipe = write("mine.toml", "batch_size = 32\nencoder_learning_rate = 1e-4\ncalibrate = false\nrecombine = 0\n")
    record = train({"home": rows()}, "run", recipe, mr="json", steps=1)
    assert (record["recipe"]["base"], record["recipe"]["batch_size"]) == ("base", 32)
    assert record["tasks"]["home"]["rows"]["train"] == len(CALLS)
    with pytest.raises(MrkitError, match="The base has its own encoder_layers"):
        train({"home": rows()}, "other", write("shape.toml", "encoder_layers = 3"), mr="json", base="base")


def test_it_cannot_have_another_encoder():
    with pytest.raises(MrkitError, match="The base has its own encoder"):
        train({"home": rows()}, "run", mr="json", base="base", encoder="other")


def test_a_missing_base_is_one_error(monkeypatch, tmp_path):
    monkeypatch.setattr(base_module, "__file__", str(tmp_path / "pointer_parser" / "storage" / "base.py"))
    for work in (api.load_parser, lambda: train({"home": rows()}, "run", mr="json")):
        with pytest.raises(MrkitError, match=r"base is missing.*Install mrkit again"):
            work()
    assert not Path("run").exists()


def test_a_damaged_base_is_one_error(monkeypatch):
    shutil.copytree(BASE, "copy", ignore=shutil.ignore_patterns("*.safetensors"))
    Path("copy/model.safetensors").write_bytes((BASE / "model.safetensors").read_bytes()[:100_000])
    monkeypatch.setattr(from_base, "base_folder", lambda: Path("copy"))
    with pytest.raises(MrkitError, match=r"base is damaged.*Install mrkit again"):
        train({"home": rows()}, "run", mr="json")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    train({"home": rows()}, folder, schema=TOOLS)
    return folder


@pytest.mark.slow
def test_a_few_rows_are_all_trained_on_and_give_a_parser_that_knows_when_not_to_act(home):
    record, parser = json.loads((home / "training.json").read_bytes()), api.load_parser(home)
    assert parser.task_names == ["home"] and list(record["tasks"]["home"]["rows"].values()) == [len(CALLS), 0, 0]
    parse = parser("please send some violets to Anna")
    assert parse["value"] == usual("order_flowers", {"flowers": "violets", "recipient": "Anna"})
    assert parse["in_scope"] and parse["confidence"] > 0.5
    # No row has this value. The schema has.
    assert parser("vacuum the bedroom")["value"] == usual("start_vacuum", {"room": "bedroom"})
    for request in ["what is the capital of Peru", "don't start the vacuum", "why did you order roses"]:
        assert parser(request)["in_scope"] is False, request
    assert parser("don't disturb me today")["in_scope"]
    assert parser("vacuum the hall and then send roses to Tom")["confidence"] < 0.3
    assert base_module.CREDIT in (home / "README.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_published_encoder_stays_as_it_was(home):
    tuned, original = (load_parts(folder)[0].state_dict() for folder in (home, BASE))
    same = {name for name in tuned if name in original and torch.equal(tuned[name], original[name])}
    assert {name for name in tuned if name.startswith(("encoder.", "branch.untouched."))} <= same
    assert "branch.layers.0.expand.weight" not in same


@pytest.mark.slow
def test_its_export_answers_alike(home):
    found = export(home, "small")
    assert found["bytes"] < 35e6 and base_module.CREDIT in Path("small/README.md").read_text(encoding="utf-8")
    requests = ["send roses to Anna", "don't start the vacuum", "who won the cup", "clean up and then order tulips"]
    small, large = (api.load_parser(folder)(requests) for folder in ("small", home))
    assert [parse["in_scope"] for parse in small] == [parse["in_scope"] for parse in large]
    assert small[0]["form"] == large[0]["form"] and small[3]["confidence"] < 0.3


@pytest.mark.slow
def test_lists_of_calls_hold_two_commands_though_no_row_does():
    train({"home": rows(lambda *call: [usual(*call)])}, "run", schema=TOOLS)
    parse = api.load_parser("run")("send roses to Tom and then vacuum the kitchen")
    assert [call["name"] for call in parse["value"]] == ["order_flowers", "start_vacuum"]
    assert parse["value"][0]["arguments"] == {"flowers": "roses", "recipient": "Tom"} and parse["confidence"] > 0.5


@pytest.mark.slow
def test_eval_cross_validates_and_fine_tuning_goes_on(mrkit, write, monkeypatch):
    write("home.jsonl", "".join(json.dumps(row) + "\n" for row in rows()))
    assert "Next: mrkit eval" in mrkit("train", "--task", "home.jsonl,mr=json", "--output", "run", "--steps", 2).out
    from pointer_parser.training import cross_validation

    taught, trained = [], cross_validation._trained
    monkeypatch.setattr(cross_validation, "_trained", lambda *given: taught.append(given[2]) or trained(*given))
    outcome = mrkit("eval", "run", "--json", "--update-card")
    found = json.loads(outcome.out)["home"]
    assert (found["rows"], found["seen_in_training"], found["cross_validation_folds"]) == (len(CALLS), 0, 5)
    assert "cross-validation" in outcome.err and "cross-validation" in Path("run/README.md").read_text(encoding="utf-8")
    assert all(sum(said in [row.utterance for row in own] for own in taught) == 4 for said, _, _ in CALLS)

    new = [{"utterance": "water the ferns", "target": usual("water", {"plant": "ferns"})}]
    assert mrkit.json("eval", "run", "--task", write("new.jsonl", json.dumps(new[0])))["home"]["rows"] == 1
    train({"home": new}, "tuned", mr="json", start="run", steps=2)
    parse = api.load_parser("tuned")("vacuum the hall")
    assert parse["in_scope"] and parse["confidence"] is not None and len(taught) == 5


@pytest.mark.slow
@pytest.mark.network
def test_the_wheel_holds_it_in_under_60_megabytes():
    shutil.copytree(ROOT, "clone", ignore=shutil.ignore_patterns(".*", "checkpoint", "tests", "build", "*.egg-info"))
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "./clone"], check=True)
    (wheel,) = Path().glob("*.whl")
    assert wheel.stat().st_size < 60e6
    zipfile.ZipFile(wheel).extractall("installed")
    shutil.rmtree("clone")
    program = "import mrkit, pointer_parser; print(pointer_parser.__file__, mrkit.load_parser()('play jazz')['form'])"
    environment = os.environ | {"PYTHONPATH": "installed", "HF_HUB_OFFLINE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert "installed" in printed and "play_music" in printed
