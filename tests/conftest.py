import os
import tempfile
from pathlib import Path

# Set before any Hugging Face library is imported, since they read these once.
_SCRATCH = tempfile.TemporaryDirectory(prefix="mrkit-tests-")
os.environ |= {
    "HF_MODULES_CACHE": str(Path(_SCRATCH.name, "modules")),
    "HF_DATASETS_CACHE": str(Path(_SCRATCH.name, "datasets")),
    "HF_METRICS_CACHE": str(Path(_SCRATCH.name, "metrics")),
    "MRKIT_CACHE": str(Path(_SCRATCH.name, "mrkit")),
    "HF_EVALUATE_OFFLINE": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "OMP_NUM_THREADS": "1",
    # A tiny model is slower in bf16, and would learn otherwise on a CPU that has it.
    "ACCELERATE_MIXED_PRECISION": "no",
}

import pytest  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

pytest_plugins = ["support.browser", "support.commands", "support.parsers"]


@pytest.fixture(autouse=True)
def _own_folder(request, tmp_path, monkeypatch):
    """Each test works in an empty folder, and sees the real corpora only if it is marked so."""
    monkeypatch.chdir(tmp_path)
    # `Dataset.map` with several processes leaves a copy in its place.
    monkeypatch.setattr(os, "environ", os.environ)
    if not request.node.get_closest_marker("corpora"):
        monkeypatch.delenv("MRKIT_DATA_DIR", raising=False)
    elif "MRKIT_DATA_DIR" not in os.environ:
        pytest.fail("Set MRKIT_DATA_DIR to the folder of the corpora.")


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write
