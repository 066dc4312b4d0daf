"""Saved rows, examples and files outlive fine-tuning, calibrating and a full disk."""

import errno
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from mr_corpora.rows import Row
from mr_corpora.splits import DEV, TEST
from mrkit import load_parser
from pointer_parser.evaluation import evaluate
from pointer_parser.storage.fingerprints import Fingerprints
from pointer_parser.training import train

FROZEN = Path(__file__).with_name("format_2")
TOWNS = [a + b for a in ("Ab", "Cor", "Del", "Fo", "Gal", "Hin") for b in ("ton", "ford", "by", "wick", "ham")]
OTHERS = [f"{verb} {thing}" for verb in ("play", "buy", "quiz me on", "mix") for thing in ("jazz", "six eggs", "q 9 z")]


def calls(path, verb, argument):
    forms = {f"{verb} hikes in {town}": {"name": "find", "arguments": {argument: town}} for town in TOWNS}
    path.write_text("".join(json.dumps({"utterance": text, "target": form}) + "\n" for text, form in forms.items()))
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}}
    path.with_suffix(".json").write_text(json.dumps([{"name": "find", "parameters": parameters}]))
    return f"calls={path},mr=json,schema={path.with_suffix('.json')}"


@pytest.fixture(scope="module")
def first(recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    (folder / "others.txt").write_text("\n".join(OTHERS))
    calls(folder / "dev.jsonl", "list", "town")
    source = calls(folder / "rows.jsonl", "find", "town")
    source += f",dev={folder / 'dev.jsonl'},out-of-scope={folder / 'others.txt'}"
    train([source], folder / "run", recipe, steps=30)
    return folder / "run"


@pytest.fixture
def format_2():
    with tarfile.open(FROZEN / "stored.tar.xz") as archive:
        archive.extractall(filter="data")


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def fill_disk_at(patch, name):
    """The file is cut short, as on a full disk."""
    write_text = Path.write_text

    def writing(path, text, *arguments, **options):
        write_text(path, text[:50] if path.name == name else text, *arguments, **options)
        if path.name == name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    patch.setattr(Path, "write_text", writing)


def out_of_scope_prototypes(folder):
    return len(load_parser(folder).tasks[0].calibration.scope.unpacked[1])


def test_saved_rows_that_break_a_new_schema_are_counted_and_refused(mrkit, first, recipe):
    source = calls(Path("new.jsonl"), "show", "city")
    arguments = ["train", "--task", source, "--from", first, "--recipe", recipe, "--steps", 1, "--output", "run"]
    assert "60 of the saved rows" in mrkit.refusal(*arguments) and not Path("run").exists()
    assert "dropped 60 saved rows" in mrkit(*arguments, "--skip-invalid").err


def test_out_of_scope_examples_outlive_calibrating_and_fine_tuning(mrkit, first, recipe):
    shutil.copytree(first, "run")
    mrkit("calibrate", "run")
    train([calls(Path("new.jsonl"), "show", "town")], "tuned", recipe, start="run", steps=2)
    assert [out_of_scope_prototypes(folder) for folder in (first, "run", "tuned")] == [2, 2, 2]
    assert json.loads(Path("tuned/held_out/task0-out-of-scope.json").read_text()) == OTHERS


def test_prototypes_without_their_examples_stay_beside_new_ones(mrkit, first, recipe, write):
    shutil.copytree(first, "run", ignore=shutil.ignore_patterns("*out-of-scope*"))
    train([calls(Path("new.jsonl"), "show", "town")], "tuned", recipe, start="run", steps=2)
    mrkit("calibrate", "run")
    assert [out_of_scope_prototypes(folder) for folder in ("run", "tuned")] == [2, 2]
    more = write("more.txt", "\n".join(f"what is {number} times x" for number in range(10)))
    mrkit("calibrate", "run", "--task", f"calls=new.jsonl,out-of-scope={more}")
    mrkit("calibrate", "run")
    assert out_of_scope_prototypes("run") == 4


@pytest.mark.parametrize("kind", ["parser", "export"])
def test_calibrating_an_old_folder_replaces_its_code_and_no_more(mrkit, format_2, write, kind):
    own = [write(f"{kind}/mine.py", "from .search import Search"), write(f"{kind}/.gitignore", "*.log")]
    mrkit("calibrate", kind, "--task", "example/funql")
    code = {"modeling_pointer.py"} if kind == "parser" else {"onnx_engine.py", "pointer_runtime.py"}
    assert {path.name for path in Path(kind).glob("*.py")} == code | {"mine.py"}
    assert {"*.log", "/fingerprints.json"} < set(Path(own[1]).read_text().splitlines())
    assert "calls.jsonl" not in Path(kind, "training.json").read_text() + Path(kind, "README.md").read_text()
    assert out_of_scope_prototypes(kind) == 2


@pytest.mark.parametrize("name", ["config.json", "modeling_pointer.py", "training.json"])
def test_calibrating_on_a_full_disk_changes_nothing(mrkit, first, monkeypatch, name):
    shutil.copytree(first, "run")
    fill_disk_at(monkeypatch, name)
    assert "the disk is full" in mrkit.refusal("calibrate", "run")
    assert files_of("run") == files_of(first)


@pytest.mark.slow
def test_a_run_on_a_full_disk_resumes(mrkit, recipe, monkeypatch):
    with monkeypatch.context() as patch:
        fill_disk_at(patch, "README.md")
        arguments = ["train", "--task", "example/funql", "--recipe", recipe, "--steps", 2, "--output", "run"]
        assert "the disk is full" in mrkit.refusal(*arguments)
    assert {path.name for path in Path("run").iterdir()} == {".gitignore", "fingerprints.json", "unfinished"}
    assert train([], "run", resume=True)["steps"] == 2 and not Path("run/unfinished").exists()


def test_exporting_on_a_full_disk_leaves_no_folder(mrkit, first, monkeypatch):
    def write(graphs, float_parts):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("pointer_parser.onnx.tracing.GraphWriter.write", write)
    assert "the disk is full" in mrkit.refusal("export", first, "--output", "out")
    assert not list(Path().iterdir())


def test_another_parsers_files_are_refused(mrkit, first, recipe, format_2):
    train([calls(Path("new.jsonl"), "show", "town")], "same shapes", recipe, start=first, steps=2)
    vocabulary = (first / "tokenizer.json").read_text().replace('"##a"', '"##é"')
    Path("tokenizer.json").write_text(vocabulary)
    for foreign in ("same shapes/model.safetensors", "parser/model.safetensors", "tokenizer.json"):
        shutil.copy(foreign, shutil.copytree(first, "run", dirs_exist_ok=True))
        message = mrkit.refusal("parse", "run", "find hikes")
        assert "another parser's" in message and message.count("\n") == 1


def test_format_2s_hashes_still_know_their_rows(write):
    # Of "setitto5", "heatto7" and "add2mg": format 2 saw no sign, no percent sign and no leading point.
    stored = {"trained": "ol2JHhgV", "held_out": {"t": {DEV: "pMkQK4uR", TEST: "iOQqPP2z"}}, "unknown": []}
    write("fingerprints.json", json.dumps(stored))
    for _ in range(2):
        known = Fingerprints.load(Path())
        assert Row("Set it to -5", "") in known.trained and Row("set it to 6", "") not in known.trained
        assert [known.split_of(Row(text, ""), "t") for text in ("heat to 7%", "add .2 mg", "add")] == [DEV, TEST, None]
        known.save(Path())
    known.held("t", TEST).refine([Row("add .2 mg", "")])
    assert [known.split_of(Row(text, ""), "t") for text in ("add .2 mg", "add 2 mg")] == [TEST, None]


def test_a_format_2_parsers_file_gives_its_held_out_rows(format_2):
    summary = evaluate("parser", ["calls=calls.jsonl"])["calls"].scores.summary
    assert (summary["rows"], summary["seen_in_training"]) == (13, 0)
