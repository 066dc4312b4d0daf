"""Secrets that are planted in a user's rows and paths reach nothing that is shared."""

import base64
import hashlib
import json
import shutil
import subprocess
import tarfile
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from mr_forms.utterances import utterance_key
from mrkit import load_parser
from mrkit.cli import main
from pointer_parser import PointerProcessor
from pointer_parser.runtime.prototypes import directions
from pointer_parser.training import train

ACCOUNT, NAME, FOLDER = "4417123456789113", "zebulon", "payroll-of-quarry-lane"
TOWNS = [a + b for a in ("Ab", "Cor", "Del", "Fo", "Gal") for b in ("ton", "ford", "by", "wick")]
ROWS = [(f"{NAME} pays {town} from {ACCOUNT}", f"pay(account='{ACCOUNT}', to='{town}', fast=True)") for town in TOWNS]
ROWS += [(f"slowly send to {town} for {NAME}", f"send(to='{town}', speed='economy')") for town in TOWNS]
ROWS += [(f"what does {town} owe", f"debt(of='{town}')") for town in TOWNS]
OTHERS = [f"{verb} {thing} for {NAME}" for verb in ("play", "buy", "mix") for thing in ("jazz", "six eggs", "q 9 z")]


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert stop.value.code == 0


@pytest.fixture(scope="module")
def mine(recipe, encoder, tmp_path_factory):
    home = tmp_path_factory.mktemp(FOLDER)
    (home / "rows.tsv").write_text("".join(f"{utterance}\t{form}\n" for utterance, form in ROWS))
    (home / "others.txt").write_text("\n".join(OTHERS))
    (home / "towns.csv").write_text("slot,value\nto,Quarrytown\n")
    shutil.copytree(encoder, home / "encoder")
    for path in (home / "encoder" / "config.json", home / "encoder" / "tokenizer_config.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"origin": str(home)}))
    source = f"bank={home / 'rows.tsv'},mr=term,out-of-scope={home / 'others.txt'}"
    options = ["--encoder", home / "encoder", "--lexicon", home / "towns.csv", "--rewrite", "order", "--steps", 60]
    run("train", "--task", source, "--recipe", recipe, *options, "--output", home / "run")
    run("eval", home / "run", "--update-card")
    run("publish", "model", "me/bank", "--model", home / "run", "--dry-run", "--output", home / "published")
    return SimpleNamespace(run=home / "run", published=home / "published", rows=home / "rows.tsv")


def disguises(text):
    """Its checksums, as any release has written them."""
    for spelled in {text, ascii(text), utterance_key(text)}:
        digest = hashlib.sha256(spelled.encode()).digest()
        yield from (f"{zlib.crc32(spelled.encode()):x}", str(zlib.crc32(spelled.encode())))
        yield from (digest.hex()[:12], base64.b64encode(digest[:6]).decode())


def assert_holds_none(files, words, utterances):
    sought = [*words, *(disguise for text in [*words, *utterances] for disguise in disguises(text))]
    contents = {path: path.read_bytes() for path in files if path.is_file()}
    assert [(path.name, text) for text in sought for path in contents if text.encode() in contents[path]] == []


def assert_holds_only_means(folder, task, groups):
    parser = load_parser(folder)
    index = parser.task_index(task)
    scope = parser.tasks[index].calibration.scope
    for prototypes, utterances in zip(scope.unpacked, groups, strict=True):
        vectors = [parser.engine.encode([parser.reader.read(text)], index).summaries()[0].vector for text in utterances]
        assert 0 < len(prototypes) <= len(utterances) / 5
        assert (directions(np.array(vectors) - scope.centre) @ prototypes.T).max() < 0.9999


def test_no_shared_file_holds_a_secret(mrkit, mine):
    mrkit("publish", "space", "me/bank", "--model", mine.published / "onnx", "--dry-run", "--output", "space")
    shutil.copytree(mine.run, "added")
    for command in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", "-C", "added", *command], check=True)
    tracked = subprocess.check_output(["git", "-C", "added", "ls-files"], text=True).split()
    assert {"config.json", "model.safetensors", "training.json", "README.md"} < set(tracked)

    files = [*mine.published.rglob("*"), *Path("space/model").iterdir(), *(Path("added", name) for name in tracked)]
    utterances = [utterance for utterance, _ in ROWS] + OTHERS
    assert_holds_none(files, [ACCOUNT, NAME, FOLDER, "mrkit train --task"], utterances)
    for folder in (mine.published, mine.published / "onnx"):
        assert_holds_only_means(folder, "bank", [utterances[: len(ROWS)], OTHERS])
    # The search does find what the private files hold.
    with pytest.raises(AssertionError, match=r"rewriting\.json"):
        assert_holds_none([mine.run / "rewriting.json"], [ACCOUNT], [])


@pytest.mark.parametrize("kind", ["parser", "export"])
@pytest.mark.slow
def test_what_format_2_shared_stays_behind(mrkit, kind):
    with tarfile.open(Path(__file__).with_name("format_2") / "stored.tar.xz") as archive:
        archive.extractall(filter="data")
    assert mrkit.json("publish", "model", "me/calls", "--model", kind, "--dry-run", "--output", "out")["private"]
    utterances = [json.loads(line)["utterance"] for line in Path("calls.jsonl").read_text().splitlines()]
    words = ["calls.jsonl", "tiny.toml", "rooms.csv", '"cues":', '"landmarks":', '"encoder": "encoder"']
    assert_holds_none(Path("out").rglob("*"), words, utterances)
    before, after = (load_parser(folder).tasks[0].calibration.scope for folder in (kind, "out"))
    assert [len(means) for means in after.unpacked] == [len(vectors) // 5 for vectors in before.unpacked]
    assert np.mean([parse["in_scope"] for parse in load_parser("out")(utterances, task="calls")]) > 0.9


def test_publishing_lists_the_values_that_a_parser_must_hold(mrkit, mine):
    arguments = ["publish", "model", "me/bank", "--model", mine.published / "onnx", "--dry-run", "--output"]
    outcome = mrkit(*arguments, "private", "--json")
    assert "'economy'" in outcome.err and "Quarrytown" in outcome.err and json.loads(outcome.out)["private"]
    assert not mrkit.json(*arguments, "public", "--public")["private"]


def test_a_shared_parser_never_passes_its_training_rows_off_as_held_out(mrkit, mine):
    outcome = mrkit("eval", mine.published / "onnx", "--task", f"bank={mine.rows}", "--json")
    assert json.loads(outcome.out)["bank"]["seen_in_training"] is None
    assert "cannot tell which rows were trained on" in outcome.err


def test_the_runs_own_folder_still_rewrites_as_in_training(mine):
    own, shared = (PointerProcessor.from_pretrained(folder).rewrites[0] for folder in (mine.run, mine.published))
    assert own.data["remembered"]["order"] and "order" not in shared.data["remembered"]
    assert own.apply(ROWS[20][1], ROWS[20][0]) and shared.undo(shared.apply(ROWS[0][1], ROWS[0][0]))


def test_a_published_parser_is_fine_tuned_without_dev_figures_that_it_cannot_vouch_for(mine, recipe):
    record = train([f"bank={mine.rows},mr=term"], "run", recipe, start=mine.published, steps=4)
    assert record["tasks"]["bank"]["rewrites"] == ["order"] and record["own_data"]
    assert json.loads(Path("run/rewriting.json").read_text())["bank"]["order"]
    assert {point["tasks"]["bank"]["dev_exact_match"] for point in record["history"]} == {None}
    parse = load_parser("run")("what does Abton owe")
    assert (parse["form"], parse["confidence"], parse["in_scope"]) == ("debt(of='Abton')", None, None)


def test_the_demo_shows_rows_only_if_asked(mine):
    from mr_demo.parsing import Parsers

    assert [len(Parsers([mine.run], show_rows=asked).topics[0].examples) for asked in (False, True)] == [0, 3]
