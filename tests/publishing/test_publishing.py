"""Publishing to a stand-in for the Hub, and loading from it with the real clients."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub.constants
import pytest

from support.forms import FIVE_FORMS
from support.hub import TOKEN, Hub
from support.servers import serving


@pytest.fixture
def hub(monkeypatch, tmp_path):
    hub = Hub()
    with serving(hub.handler) as address:
        settings = {"HF_ENDPOINT": address, "HF_TOKEN": TOKEN, "HF_HUB_DISABLE_XET": "1", "HF_EVALUATE_OFFLINE": "0"}
        for name, value in (settings | {"HF_HOME": tmp_path / "home", "HF_MODULES_CACHE": tmp_path / "code"}).items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        constants = {"ENDPOINT": address, "HF_HUB_DISABLE_XET": True, "HF_HUB_OFFLINE": False}
        for name, value in (constants | {"HF_TOKEN_PATH": str(tmp_path / "token")}).items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        yield hub


LOADING = f"""
import json, datasets, evaluate, transformers
datasets.config.USE_PARQUET_EXPORT = False
model = transformers.AutoModelForSeq2SeqLM.from_pretrained("user/parser", trust_remote_code=True)
parser = transformers.pipeline("semantic-parsing", model="user/parser", trust_remote_code=True)
print(json.dumps([
    model.config.task_names,
    parser("show trails rated easy", task="example/funql")["form"],
    datasets.load_dataset("user/trails", "funql").num_rows,
    evaluate.load("user/iss").compute(references={FIVE_FORMS}, mr="funql", k=2)["iss"],
]))
"""


def test_what_is_published_loads(mrkit, hub, trained):
    mrkit("publish", "metric", "user/iss")
    mrkit("publish", "data", "user/trails", "--corpus", "example")
    assert mrkit.json("publish", "model", "user/parser", "--model", trained, "--private")["address"].endswith(
        "user/parser"
    )
    assert [repository.private for repository in hub.repositories.values()] == [False, False, True]
    assert b'model="user/parser"' in hub.repositories["model", "user/parser"].files["README.md"]
    assert json.loads(subprocess.check_output([sys.executable, "-c", LOADING])) == [
        ["example/funql", "example/sql"],
        "answer(trail(rated(ratingid('easy'))))",
        {"train": 320, "validation": 40, "test": 60},
        2.0,
    ]


def test_a_space_has_all_that_it_needs(mrkit, hub, trained):
    mrkit("publish", "space", "user/demo", "--model", trained)
    files = hub.repositories["space", "user/demo"].files
    assert files.keys() >= {"app.py", "mr_demo/layout.py", "mr_corpora/pinned.toml", "model/model.safetensors"}
    assert not any(name.startswith("spaces/") or name.endswith(".pyc") for name in files)
    assert b"sdk: gradio" in files["README.md"] and b"torch==" in files["requirements.txt"]
    assert b"Permission is hereby granted" in files["LICENSE"] and b"mrkit" not in files["requirements.txt"]


def test_a_dry_run_only_assembles_and_leaves_private_files_behind(mrkit, hub, trained, write):
    shutil.copytree(trained, "mine")
    write("mine/held_out/task0-test.jsonl", "{}")
    mrkit("publish", "model", "user/parser", "--model", "mine", "--dry-run", "--output", "out")
    assert {path.name for path in Path("out").iterdir()} == {path.name for path in trained.iterdir()}
    assert not hub.repositories
    assert "already holds" in mrkit.refusal("publish", "metric", "user/iss", "--dry-run", "--output", "out")


@pytest.mark.parametrize(
    ("token", "refusal", "message"),
    [
        ("", None, "not logged in"),
        ("hf_old", None, "refused your token"),
        (TOKEN, 402, "paid plan"),
        (TOKEN, 403, "may not write"),
    ],
)
def test_refusals_say_what_to_do(mrkit, hub, monkeypatch, token, refusal, message):
    monkeypatch.setitem(os.environ, "HF_TOKEN", token)
    hub.refusal = refusal
    assert message in mrkit.refusal("publish", "metric", "user/iss")


def test_a_hub_that_is_down(mrkit, hub, monkeypatch):
    with serving(hub.handler) as closed:
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", closed)
    assert "Cannot reach the Hub" in mrkit.refusal("publish", "metric", "user/iss")


def test_private_files_never_go_to_a_public_repository(mrkit, hub):
    mrkit("publish", "metric", "user/iss")
    assert "is public" in mrkit.refusal("publish", "metric", "user/iss", "--private")


def test_data_without_a_licence_needs_a_flag(mrkit, hub, write):
    arguments = ["publish", "data", "user/mine", "--corpus", write("mine.tsv", "boats\tboat(all)\n")]
    assert "--despite-licence" in mrkit.refusal(*arguments)
    assert "--despite-licence" in mrkit.refusal("publish", "data", "user/mine", "--corpus", "amr")
    assert not hub.repositories
    mrkit(*arguments, "--despite-licence")
    assert "data/mine/train.parquet" in hub.repositories["dataset", "user/mine"].files
