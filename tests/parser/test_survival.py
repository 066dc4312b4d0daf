"""Runs that are stopped, diverge or are shared between processes."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from mr_forms import MrkitError
from pointer_parser import PointerParser
from pointer_parser.storage.loading import load_pipeline
from pointer_parser.training import train
from pointer_parser.training.learner import Learner

TWO = ["example/funql", "example/sql"]


def weights(folder):
    return load_file(f"{folder}/model.safetensors")


@pytest.fixture
def restless(recipe, write):
    """A recipe that uses every source of randomness, and saves at every step."""
    changes = 'dropout = 0.1\nword_dropout = 0.1\nsampling = "loss"\ncheckpoint_seconds = 1e-6\naverage_share = 0.5'
    return write(
        "restless.toml",
        recipe.read_text().replace("dropout = 0.0\nword_dropout = 0", changes).replace("= 12\n", "= 60\n"),
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_run_resumes_to_the_same_weights(mrkit, restless, stop):
    arguments = ["train", "--task", TWO[0], "--task", TWO[1], "--recipe", restless, "--output"]
    # A shell starts a background job with Ctrl-C ignored.
    code = "import signal, mrkit.cli; signal.signal(signal.SIGINT, signal.default_int_handler); mrkit.cli.main()"
    with subprocess.Popen([sys.executable, "-c", code, *arguments, "broken"], stderr=subprocess.PIPE, text=True) as run:
        assert any(line.startswith("Step 30 of 60") for line in run.stderr)
        time.sleep(0.05)
        run.send_signal(stop)
        assert "Traceback" not in run.stderr.read()
    assert "--resume" in mrkit.refusal(*arguments, "broken") and "--resume" in mrkit.refusal("eval", "broken")
    assert "seed = 0, not 1" in mrkit.refusal(*arguments, "broken", "--resume", "--seed", 1)
    mrkit("train", "--resume", "--output", "broken")
    mrkit(*arguments, "whole")
    torch.testing.assert_close(weights("broken"), weights("whole"), atol=0, rtol=0)


@pytest.mark.slow
def test_a_time_budget_becomes_a_saved_number_of_steps(restless, monkeypatch):
    step, planned = Learner.step, set()

    def interrupted(self, rows, number, steps):
        if steps < 10**6:
            planned.add(steps)
            raise KeyboardInterrupt
        return step(self, rows, number, steps)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Learner, "step", interrupted)
        train(TWO, "timed", restless, minutes=0.02)
    assert {train([], "timed", resume=True)["steps"]} == planned
    train(TWO, "counted", restless, steps=planned.pop())
    torch.testing.assert_close(weights("timed"), weights("counted"), atol=0, rtol=0)


@pytest.mark.slow
def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_good_weights(recipe, monkeypatch):
    forward, factors = PointerParser.forward, iter([1.0] * 8 + [float("nan")])

    def diverging(self, **batch):
        output = forward(self, **batch)
        output.loss = output.loss * (next(factors) if self.training else 1)
        return output

    monkeypatch.setattr(PointerParser, "forward", diverging)
    with pytest.raises(MrkitError, match=r"not finite in step 9\. run keeps the best weights"):
        train(TWO, "run", recipe)
    assert all(tensor.isfinite().all() for tensor in load_pipeline("run").model.parameters())
    assert torch.load("run/unfinished/state.pt")["position"]["step"] == 6


SPY = """
import json, os
from mrkit.cli import main
from pointer_parser import PointerParser

forward, log = PointerParser.forward, open(f"rank{os.environ['RANK']}.jsonl", "w", buffering=1)

def logged(self, **batch):
    if self.training:
        rows = [str([token for token in row if token]) for row in batch["input_ids"].tolist()]
        total = sum(weight.double().sum().item() for weight in self.parameters())
        print(json.dumps([batch["task_ids"][0].item(), total, rows]), file=log)
    return forward(self, **batch)

PointerParser.forward = logged
main()
"""


@pytest.mark.slow
def test_two_processes_share_the_task_and_the_weights_but_no_row(recipe, write):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = f"-m torch.distributed.run --nproc_per_node 2 --master_addr 127.0.0.1 --master_port {port}"
    options = "--architecture 1-to-n --sampling loss --accumulation 2 --mixed-precision bf16 --output run --json"
    command = [sys.executable, *launcher.split(), write("spy.py", SPY), "train", *options.split(), "--recipe", recipe]
    environment = os.environ | {"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": "lo"}
    printed = subprocess.check_output([*command, "--task", TWO[0], "--task", TWO[1]], env=environment, timeout=300)
    assert json.loads(printed)["hardware"].startswith("2 processes")
    first, second = (list(map(json.loads, Path(f"rank{rank}.jsonl").read_text().splitlines())) for rank in (0, 1))
    assert len(first) == 24 and {task for task, *_ in first} == {0, 1}
    for one, other in zip(first, second, strict=True):
        assert one[:2] == other[:2] and not set(one[2]) & set(other[2])
    assert load_pipeline("run")("show trails", task=TWO[0])["form"]
