"""Where a parser runs. The Mac here is make-believe: torch says that it has MPS, and a tensor sent there fails."""

import shutil
from pathlib import Path

import pytest
from accelerate import PartialState
from transformers import pipeline
from transformers.utils import is_torch_mps_available

from mrkit import load_parser
from pointer_parser.training import processes, train

TASK = "example/sql"


@pytest.fixture
def mac(monkeypatch):
    for probe in ("backends.mps.is_available", "backends.mps.is_built", "mps.is_available", "accelerator.is_available"):
        monkeypatch.setattr(f"torch.{probe}", lambda: True)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("accelerate.state.get_torch_accelerator_backend", lambda: ("mps", None))
    # Accelerate sets this where it takes MPS.
    monkeypatch.setenv("PYTORCH_ENABLE_MPS_FALLBACK", "1")
    is_torch_mps_available.cache_clear()
    PartialState._reset_state()
    yield
    is_torch_mps_available.cache_clear()
    PartialState._reset_state()


def test_a_mac_parses_on_the_cpu(trained, mac):
    assert is_torch_mps_available()
    assert pipeline("semantic-parsing", model=trained).device.type == "cpu"
    assert load_parser(trained).engine.model.device.type == "cpu"


def test_a_mac_trains_on_the_cpu_and_leaves_the_programs_own_device(mac):
    assert PartialState().device.type == "mps"
    with processes.processes() as group:
        assert group.accelerator("no", [], Path("logs")).device.type == "cpu"
    assert PartialState().device.type == "mps"


def test_mps_is_taken_when_it_is_asked_for(trained, mac, monkeypatch):
    monkeypatch.setattr(processes, "check_device", lambda _: None)
    with processes.processes("mps") as group:
        assert group.accelerator("no", [], Path("logs")).device.type == "mps"
    monkeypatch.setattr("pointer_parser.PointerParser.to", lambda self, _: self)
    assert pipeline("semantic-parsing", model=trained, device="mps").device.type == "mps"


@pytest.mark.parametrize("device", ["cuda:9", "gpu", "meta", ""])
def test_a_device_that_is_not_there(mrkit, trained, recipe, device):
    assert f"no device '{device}'" in mrkit.refusal("parse", trained, "trails", "--task", TASK, "--device", device)
    options = ["--task", TASK, "--recipe", recipe, "--output", "run", "--device", device]
    assert f"no device '{device}'" in mrkit.refusal("train", *options) and not Path("run").exists()


def test_a_run_resumes_on_a_device_that_it_did_not_name():
    shutil.copytree(Path(__file__).with_name("format_1") / "stopped", "run")
    assert "CPU" in train([], "run", resume=True, device="cpu")["hardware"]
