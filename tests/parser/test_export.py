"""Parsers in ONNX Runtime."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from mr_corpora.source import parse_source
from mrkit import load_parser
from pointer_parser.onnx import tracing
from pointer_parser.training import train

TWO = ["example/funql", "example/sql"]
UTTERANCES = [row.utterance for row in parse_source(TWO[0]).rows("test")[:30]] + ["x", "trails " * 200]


@pytest.mark.parametrize("architecture", ["single", "1-to-n", "1-to-1"])
@pytest.mark.slow
def test_float_parses_as_torch_does(mrkit, recipe, architecture):
    tasks = TWO[: 1 if architecture == "single" else 2]
    train(tasks, "run", recipe, architecture=architecture, steps=80)
    assert mrkit.json("export", "run", "--output", "out", "--float")["precision"] == "float32"
    in_torch, in_onnx = load_parser("run"), load_parser("out")
    for task in tasks:
        for options in ({}, {"num_beams": 1}, {"n_best": 3}):
            pairs = zip(*(parser(UTTERANCES, task=task, **options) for parser in (in_torch, in_onnx)), strict=True)
            for expected, found in pairs:
                assert found.keys() == expected.keys()
                assert (found["form"], found["copied"]) == (expected["form"], expected["copied"])
                assert found["score"] == pytest.approx(expected["score"], abs=1e-3)


def test_int8_scores_as_the_checkpoint_does(mrkit, trained, exported):
    expected, found = mrkit.json("eval", trained), mrkit.json("eval", exported)
    for task in TWO:
        assert found[task]["exact_match"] == pytest.approx(expected[task]["exact_match"], abs=3.4)
        assert found[task]["seen_in_training"] == 0


@pytest.mark.slow
def test_a_part_that_int8_harms_stays_in_float(mrkit, trained, exported, monkeypatch):
    write = tracing._write

    def harming(traced, path, is_int8):
        graph = onnx.load_from_string(traced)
        for weights in graph.graph.initializer:
            if is_int8 and path.name == "encoder.onnx" and weights.data_type == weights.FLOAT and weights.raw_data:
                weights.raw_data = np.flip(onnx.numpy_helper.to_array(weights)).tobytes()
        write(graph.SerializeToString(), path, is_int8)

    monkeypatch.setattr(tracing, "_write", harming)
    made = mrkit.json("export", trained, "--output", "out")
    assert made["precision"] == "mixed" and "encoder" in made["float_parts"]
    assert [(check["rows"], check["points_lost"] <= 1) for check in made["checks"].values()] == [(100, True)] * 2
    # Without a record, it has no rows.
    shutil.copytree(trained, "bare", ignore=shutil.ignore_patterns("training.json"))
    made = mrkit.json("export", "bare", "--output", "blind")
    assert "encoder" in made["float_parts"] and made["checks"][TWO[0]] == {"rows": 0, "points_lost": None}


def test_another_parsers_graph_is_refused(mrkit, exported):
    graph = onnx.load(shutil.copytree(exported, Path("mixed")) / "decoder0_step.onnx")
    onnx.helper.set_model_props(graph, {"weights_checksum": "0"})
    onnx.save(graph, "mixed/decoder0_step.onnx")
    assert "decoder0_step.onnx is another parser's" in mrkit.refusal("parse", "mixed", "trails", "--task", TWO[0])


def test_the_folders_own_code_turns_telemetry_off_before_it_imports_onnxruntime(exported):
    code = """
import os, runpy, sys
del os.environ["ORT_DISABLE_TELEMETRY"]
def watch(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(watch)
runpy.run_path(sys.argv[1])["load"]()
"""
    assert without("pointer_parser", code, exported / "pointer_runtime.py") == "1\n"


def without(modules, code, *arguments):
    blocked = f"import sys; sys.modules.update(dict.fromkeys({modules.split()}))\n"
    return subprocess.check_output([sys.executable, "-c", blocked + code, *arguments], text=True)


def test_the_folder_runs_without_mrkit_or_torch(exported):
    code = "import runpy; sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"
    modules = "torch transformers mrkit mr_forms mr_corpora pointer_parser sqlglot penman lark scipy"
    printed = without(modules, code, exported / "pointer_runtime.py", "--task", TWO[0], UTTERANCES[0])
    assert json.loads(printed) == load_parser(exported)(UTTERANCES[0], task=TWO[0])


@pytest.mark.parametrize("command", [["parse", "show trails rated easy"], ["eval"]], ids=lambda words: words[0])
def test_commands_need_no_torch_for_an_export(mrkit, exported, command):
    arguments = [command[0], exported, *command[1:], "--task", TWO[0]]
    printed = without("torch transformers accelerate", "from mrkit.cli import main; main()", *arguments)
    assert printed == mrkit(*arguments).out


def test_the_demo_runs_on_it(exported):
    from mr_demo.cards import cards
    from mr_demo.parsing import Parsers

    *_, shown = cards(Parsers([exported]), "show trails rated easy", TWO[0])
    assert "ratingid" in shown[0]


def test_it_holds_no_path_of_the_machine_and_no_folder_of_rows(exported):
    home = str(Path(__file__).parents[2]).encode()
    assert not [path for path in exported.iterdir() if path.name != "__pycache__" and home in path.read_bytes()]


def test_refusals(mrkit, trained, exported, write):
    write("used/notes.txt", "mine")
    assert "already holds something" in mrkit.refusal("export", trained, "--output", "used")
    assert "is an export" in mrkit.refusal("export", exported, "--output", "out")
    assert "is an export" in mrkit.refusal("train", "--task", TWO[0], "--from", exported, "--output", "out")
    assert "runs on the CPU" in mrkit.refusal("parse", exported, "trails", "--device", "cuda")
    (shutil.copytree(exported, Path("damaged")) / "encoder.onnx").write_bytes(b"cut")
    assert "encoder.onnx is missing or damaged" in mrkit.refusal("parse", "damaged", "trails")


def test_an_export_shortens_a_unigram_tokenizers_scores():
    from tokenizers import Tokenizer
    from tokenizers.models import Unigram

    from pointer_parser.exporting.quantizing import with_short_scores
    from pointer_parser.runtime.text.utterance import UtteranceReader

    pieces = [("?", 0.0), ("a", -2.123456789), ("b", -2.987654321), ("ab", -3.141592653)]
    reader = UtteranceReader(Tokenizer(Unigram(pieces, 0)), 9, ".")
    short = with_short_scores(reader).tokenizer
    assert '["ab",-3.142]' in short.to_str()
    assert short.encode("aabb").tokens == reader.tokenizer.encode("aabb").tokens == ["a", "ab", "b"]
