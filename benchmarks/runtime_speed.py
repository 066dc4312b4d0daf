"""The shipped checkpoint's export on TOP: one utterance at a time, one thread, a beam of 4.

With `--accuracy`, it also compares both exports with the checkpoint on every test row, which takes ten minutes.
"""

from __future__ import annotations

import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false", "ORT_DISABLE_TELEMETRY": "1"}
# An installed package starts from its bytecode.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import ctranslate2
from measuring import report, run_mrkit, run_python, timed
from t5_baseline import BEAMS, T5
from transformers import AutoTokenizer, logging

from mr_corpora.rows import Row
from mr_corpora.source import parse_source
from mrkit import load_parser
from pointer_parser.evaluation import evaluate
from pointer_parser.exporting import export
from pointer_parser.training import train

_ROOT = Path(__file__).parents[1]
_CHECKPOINT = Path("modeling", "checkpoint")
# A checkpoint carries its code, so that of this commit is the first release's torch pipeline.
_FIRST_RELEASE = "b13d419"
_ROWS, _TURN, _ROUNDS = 300, 30, 3
_FROM_BASE = "topv2/weather-25spis"
# In a process of its own, since transformers would take the model from `pointer_parser` where that is imported.
_LOAD_TORCH = """
import statistics, sys, timeit
from transformers import logging, pipeline
logging.disable_progress_bar()
parser = pipeline("semantic-parsing", model=sys.argv[1], trust_remote_code=True)
"""
_START_TORCH = _LOAD_TORCH + 'parser(sys.argv[2], task="top")'
_TIME_TORCH = (
    _LOAD_TORCH
    + """
times = [timeit.timeit(lambda: parser(line.strip(), task="top"), number=1) for line in sys.stdin]
print(1000 * statistics.median(times))
"""
)


def median_milliseconds(parse: Callable[[Row], object], rows: list[Row]) -> float:
    return 1000 * statistics.median(timed(partial(parse, row))[0] for row in rows)


def first_release(scratch: Path) -> str:
    archive = subprocess.check_output(["git", "archive", _FIRST_RELEASE, _CHECKPOINT], cwd=_ROOT)
    subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
    return str(scratch / _CHECKPOINT)


def t5_in_int8(scratch: Path) -> Callable[[Row], object]:
    folder = ctranslate2.converters.TransformersConverter(T5).convert(str(scratch / "t5"), quantization="int8")
    translator = ctranslate2.Translator(folder, compute_type="int8", intra_threads=1)
    tokenizer = AutoTokenizer.from_pretrained(T5)

    def parse(row: Row) -> object:
        length = len(tokenizer(row.target).input_ids)
        tokens = tokenizer.convert_ids_to_tokens(tokenizer(row.utterance).input_ids)
        return translator.translate_batch(
            [tokens], beam_size=BEAMS, min_decoding_length=length, max_decoding_length=length
        )

    return parse


def compare(work: str, ours: float, theirs: float, unit: str, times: int) -> None:
    figures = f"{ours:.2f} {unit} against {theirs:.2f}, {theirs / ours:.1f} times less"
    report(work, figures, f"{times} times", ours * times <= theirs)


def speed(exported: Path, scratch: Path) -> None:
    rows, released = dev_rows("top"), first_release(scratch)
    parser = load_parser(exported)
    ours = median_milliseconds(lambda row: parser(row.utterance, task="top", num_beams=BEAMS), rows)
    lines = "\n".join(row.utterance for row in rows)
    in_torch = float(subprocess.check_output([sys.executable, "-c", _TIME_TORCH, released], input=lines, text=True))
    compare("Median latency, against torch", ours, in_torch, "ms", 5)
    compare("Median latency, against t5-small", ours, median_milliseconds(t5_in_int8(scratch), rows[:100]), "ms", 10)

    first = rows[0].utterance
    torch_start, torch_memory = min(run_python("-c", _START_TORCH, released, first) for _ in range(3))
    for name, start in {
        "the folder alone": partial(run_python, str(exported / "pointer_runtime.py"), "--task", "top", first),
        "mrkit parse": partial(run_mrkit, "parse", str(exported), "--task", "top", first),
    }.items():
        compare(f"Start to first parse, {name}", min(start() for _ in range(3))[0], torch_start, "s", 10)
    _, memory = run_mrkit("parse", str(exported), "--task", "top", text=lines)
    report("Peak memory", f"{memory:.0f} MB against {torch_memory:.0f}", "200 MB", memory <= 200)
    size = sum(path.stat().st_size for path in exported.iterdir() if path.is_file()) / 1e6
    report("Folder", f"{size:.1f} MB", "30 MB", size <= 30)


def in_turns(works: list[tuple[Callable[[str], object], list[Row]]]) -> list[float]:
    """Each one's median in milliseconds. They take turns, so that a machine's changing speed is the same for all."""
    seconds: list[list[float]] = [[] for _ in works]
    for start in list(range(0, _ROWS, _TURN)) * _ROUNDS:
        for own, (parse, rows) in zip(seconds, works, strict=True):
            own += [timed(partial(parse, row.utterance))[0] for row in rows[start : start + _TURN]]
    return [1000 * statistics.median(own) for own in seconds]


def dev_rows(source: str) -> list[Row]:
    return random.Random(0).sample(parse_source(source).rows("dev"), _ROWS)


def from_the_base(checkpoint: Path, scratch: Path) -> None:
    """A user's parser has the base's deeper encoder, and heeds its tags."""
    train([_FROM_BASE], scratch / "trained")
    exported = export(scratch / "trained", scratch / "from-base")
    on_weather = load_parser(exported["folder"]), dev_rows("topv2/weather")
    ours, theirs = in_turns([on_weather, (partial(load_parser(checkpoint), task="top"), dev_rows("top"))])
    figures = f"{ours:.1f} ms against the checkpoint's {theirs:.1f}, {ours / theirs:.2f} times"
    report("Median latency, from the base", figures, "1.5 times", ours <= 1.5 * theirs)
    report("Folder, from the base", f"{exported['bytes'] / 1e6:.1f} MB", "35 MB", exported["bytes"] <= 35e6)


def accuracy(exported: Path, scratch: Path) -> None:
    as_float = export(_ROOT / _CHECKPOINT, scratch / "float", int8=False)["folder"]
    in_torch, in_float, in_int8 = map(evaluate, [_ROOT / _CHECKPOINT, as_float, exported])
    for task, expected in in_torch.items():
        pairs = zip(expected.predictions, in_float[task].predictions, strict=True)
        same = statistics.fmean(one == other for one, other in pairs)
        report(f"{task}, float", f"torch's form on {same:.2%} of rows", "99.5%", same >= 0.995)
        measure = "smatch" if "smatch" in expected.scores.summary else "exact_match"
        before, after = expected.scores.summary[measure], in_int8[task].scores.summary[measure]
        report(f"{task}, int8", f"{after:.1f} against {before:.1f}", "at most a point less", after >= before - 1)


if __name__ == "__main__":
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(export(_ROOT / _CHECKPOINT, Path(name, "int8"))["folder"])
        speed(folder, Path(name))
        from_the_base(folder, Path(name))
        if "--accuracy" in sys.argv:
            accuracy(folder, Path(name))
