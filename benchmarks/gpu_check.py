"""Train, stop, resume, parse and evaluate on a GPU, in fp16 and bf16. It needs no corpus.

`python benchmarks/gpu_check.py cpu` takes the same steps without one, in bf16 alone.
"""

from __future__ import annotations

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from measuring import timed
from t5_baseline import BATCH, BEAMS, Baseline
from transformers import logging

from mr_corpora.source import parse_source
from mrkit import load_parser
from pointer_parser.evaluation import evaluate
from pointer_parser.training import train

_TASK, _STEPS, _LEAST_SCORE = "example/sql", 300, 80
_DTYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}


def start_and_interrupt(folder: Path, device: str, precision: str) -> None:
    options = f"--task {_TASK} --steps {_STEPS} --device {device} --mixed-precision {precision} --output"
    command = [sys.executable, "-m", "mrkit", "train", *options.split(), str(folder)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        assert run.stderr
        evaluations = (line for line in run.stderr if line.startswith("Step"))
        # By the second evaluation, the state of the first is saved.
        if not (next(evaluations, None) and next(evaluations, None)):
            sys.exit(f"Training failed. To see why, run: {' '.join(command)}")
        run.send_signal(signal.SIGTERM)


def check(device: str, precision: str, folder: Path) -> bool:
    start_and_interrupt(folder, device, precision)
    was_stopped = (folder / "unfinished" / "state.pt").is_file()
    record = train([], folder, resume=True, device=device)
    score = evaluate(folder, device=device)[_TASK].scores.summary["exact_match"]

    rows, baseline = parse_source(_TASK).rows(), Baseline(device)
    parser, utterances = load_parser(folder, device), [row.utterance for row in rows]
    ours, parses = timed(lambda: parser(utterances, num_beams=BEAMS, batch_size=BATCH), repeats=2)
    theirs, _ = timed(lambda: baseline.parse(rows[: 2 * BATCH]))
    on_cpu = load_parser(folder, "cpu")(utterances)
    agreeing = sum(one["form"] == other["form"] for one, other in zip(parses, on_cpu, strict=True)) / len(rows)
    trained = record["tasks"][_TASK]["rows_seen"] / record["seconds"]

    print(f"{precision} on {record['hardware']}")
    print(f"  Exact match after resuming: {score:.1f}. Forms that are the CPU's too: {agreeing:.1%}")
    print(f"  Training rows a second: {trained:.0f}, t5-small {baseline.rows_a_second(rows, _DTYPES[precision]):.0f}")
    print(f"  Utterances parsed a second: {len(rows) / ours:.0f}, t5-small {2 * BATCH / theirs:.1f}", flush=True)
    return was_stopped and record["steps"] == _STEPS and score >= _LEAST_SCORE and agreeing >= 0.98


if __name__ == "__main__":
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    device = sys.argv[1] if sys.argv[1:] else "cuda"
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit("torch finds no GPU. Install a CUDA build of it in .venv, on a machine that has one.")
    has_bf16 = device == "cpu" or torch.cuda.is_bf16_supported()
    with tempfile.TemporaryDirectory() as scratch:
        precisions = ["fp16"] * (device != "cpu") + ["bf16"] * has_bf16
        passed = [check(device, precision, Path(scratch, precision)) for precision in precisions]
    print("Passed." if all(passed) else "FAILED.")
    sys.exit(not all(passed))
