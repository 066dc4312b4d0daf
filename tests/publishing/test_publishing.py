"""Publishing to a stand-in for the Hub, and loading from it with the real clients."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub.constants
import pytest

from mrkit.publishing import assembling
from support.forms import FIVE_FORMS
from support.hub import STORAGE_TOKEN, TOKEN, Hub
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
        constants["HUGGINGFACE_CO_URL_TEMPLATE"] = address + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in (constants | {"HF_TOKEN_PATH": str(tmp_path / "token")}).items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        yield hub


@pytest.fixture
def quick_export(exported, monkeypatch):
    """Exporting takes long, so it is done once. The test of a Space in a fresh environment does it itself."""
    copy = lambda model, folder: shutil.copytree(exported, folder, ignore=shutil.ignore_patterns("__pycache__"))  # noqa: E731
    monkeypatch.setattr("pointer_parser.exporting.export", copy)


LOADING = f"""
import json, runpy, datasets, evaluate, huggingface_hub, transformers
datasets.config.USE_PARQUET_EXPORT = False
model = transformers.AutoModelForSeq2SeqLM.from_pretrained("user/parser", trust_remote_code=True)
parser = transformers.pipeline("semantic-parsing", model="user/parser", trust_remote_code=True)
huggingface_hub.snapshot_download("user/parser", allow_patterns="onnx/*", local_dir="parser")
runtime = runpy.run_path("parser/onnx/pointer_runtime.py")["load"]()
print(json.dumps([
    runtime("show trails rated easy", task="example/funql")["form"],
    model.config.task_names,
    parser("show trails rated easy", task="example/funql")["form"],
    datasets.load_dataset("user/trails", "funql").num_rows,
    evaluate.load("user/iss").compute(references={FIVE_FORMS}, mr="funql", k=2)["iss"],
]))
"""


@pytest.mark.slow
def test_what_is_published_loads(mrkit, hub, trained, quick_export):
    mrkit("publish", "metric", "user/iss")
    mrkit("publish", "data", "user/trails", "--corpus", "example")
    assert mrkit.json("publish", "model", "user/parser", "--model", trained, "--private")["address"].endswith(
        "user/parser"
    )
    assert [repository.private for repository in hub.repositories.values()] == [False, False, True]
    card = hub.repositories["model", "user/parser"].files["README.md"]
    assert b'model="user/parser"' in card and b'hf download user/parser --include "onnx/*"' in card
    assert json.loads(subprocess.check_output([sys.executable, "-c", LOADING])) == [
        "answer(trail(rated(ratingid('easy'))))",
        ["example/funql", "example/sql"],
        "answer(trail(rated(ratingid('easy'))))",
        {"train": 320, "validation": 40, "test": 60},
        2.0,
    ]


def test_a_space_has_all_that_it_needs(mrkit, hub, exported, write):
    shutil.copytree(exported, "mine")
    write("mine/rows.json", "[]")
    mrkit("publish", "space", "user/demo", "--model", "mine")
    files = hub.repositories["space", "user/demo"].files
    assert files.keys() >= {"app.py", "mr_demo/layout.py", "mr_corpora/pinned.toml", "model/encoder.onnx"}
    assert not any(name.startswith("spaces/") or name.endswith((".pyc", "rows.json")) for name in files)
    assert b"sdk: gradio" in files["README.md"] and b"torch" not in files["requirements.txt"]
    assert b"Permission is hereby granted" in files["LICENSE"] and b"mrkit" not in files["requirements.txt"]


def test_a_space_has_the_base_and_the_checkpoint(mrkit, monkeypatch):
    exported = {}
    monkeypatch.setattr(assembling, "_assemble_export", lambda folder, source: exported.update({folder.name: source}))
    monkeypatch.setattr("mrkit.cli.sharing._list_own_values", lambda *_: None)
    mrkit("publish", "space", "user/demo", "--dry-run", "--output", "space")
    assert {name: source.name for name, source in exported.items()} == {"base-model": "base", "model": "checkpoint"}
    assert '["base-model", "model"]' in Path("space/app.py").read_text(encoding="utf-8")


def test_a_space_names_the_python_of_its_requirements(tmp_path, monkeypatch, exported):
    monkeypatch.setattr(assembling, "sys", SimpleNamespace(version_info=(3, 12, 1)))
    assembling.assemble_space(tmp_path, [exported])
    assert huggingface_hub.SpaceCard.load(tmp_path / "README.md").data.python_version == "3.12"


def test_a_dry_run_only_assembles_and_leaves_private_files_behind(mrkit, hub, trained, write, quick_export):
    shutil.copytree(trained, "mine")
    write("mine/held_out/task0-test.jsonl", "{}")
    mrkit("publish", "model", "user/parser", "--model", "mine", "--dry-run", "--output", "out")
    changed = {"onnx", ".mrkit-files", ".gitignore", "fingerprints.json"}
    assert {path.name for path in Path("out").iterdir()} == {path.name for path in trained.iterdir()} ^ changed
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


def test_a_card_is_checked_before_the_repository_is_made(mrkit, hub):
    hub.card_fault = "license must be one of: mit"
    assert "license must be one of" in mrkit.refusal("publish", "metric", "user/iss")
    assert not hub.repositories


def test_a_card_with_broken_front_matter(mrkit, hub, exported, write):
    shutil.copytree(exported, "mine")
    write("mine/README.md", "---\ntags: [a\n---\n")
    assert "front matter" in mrkit.refusal("publish", "model", "user/parser", "--model", "mine")
    assert not hub.repositories


@pytest.mark.parametrize("route", ["validate-yaml", "repos/create", "/tree/", "/preupload/", "/commit/"])
def test_a_page_of_html_from_a_proxy(mrkit, hub, monkeypatch, route):
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(**vars(time) | {"sleep": lambda _: None}))
    hub.breaks_at = route
    message = mrkit.refusal("publish", "data", "user/trails", "--corpus", "example/sql").splitlines()[-1]
    assert "502: Bad Gateway. Try again later" in message
    assert ("user/trails exists" in message) == bool(hub.repositories)


def test_a_page_of_html_where_the_client_expects_json(mrkit, hub, monkeypatch):
    """It checks the card once more as it uploads."""
    monkeypatch.setattr("mrkit.publishing.uploading._check_card", lambda *_: None)
    hub.breaks_at = "validate-yaml"
    assert "no JSON. Try again later. user/iss exists" in mrkit.refusal("publish", "metric", "user/iss")


def test_dropped_files_are_deleted_and_the_owners_own_stay(mrkit, hub):
    mrkit("publish", "data", "user/trails", "--corpus", "example")
    files = hub.repositories["dataset", "user/trails"].files
    files |= {"NOTES.md": b"mine", ".gitattributes": b""}
    remarks = mrkit("publish", "data", "user/trails", "--corpus", "example/sql").err
    assert {name.split("/")[1] for name in files if name.startswith("data/")} == {"sql"}
    assert files.keys() >= {"NOTES.md", ".gitattributes"} and "no record of publishing them: 'NOTES.md'." in remarks


@pytest.mark.parametrize("refusal", [None, 403])
def test_large_files_go_through_xet(hub, refusal):
    """In a process of its own, as Xet reads its settings once."""
    hub.storage_refusal = refusal
    command = [sys.executable, "-m", "mrkit", "publish", "data", "user/trails", "--corpus", "example/sql"]
    done = subprocess.run(
        [*command, "--output", "out"], env=os.environ | {"HF_HUB_DISABLE_XET": "0"}, capture_output=True, text=True
    )
    files = hub.repositories["dataset", "user/trails"].files
    assert done.returncode == (2 if refusal else 0) and "Traceback" not in done.stderr, done.stderr
    if refusal:
        assert "The upload failed" in done.stderr and not files
        return
    checksum = hashlib.sha256(Path("out/data/sql/train.parquet").read_bytes()).hexdigest()
    assert files["data/sql/train.parquet"] == checksum.encode() and not hub.blobs
    assert any("/xorbs/" in path for path in hub.stored) and hub.storage_tokens == {f"Bearer {STORAGE_TOKEN}"}


def test_private_files_never_go_to_a_public_repository(mrkit, hub):
    mrkit("publish", "metric", "user/iss")
    assert "is public" in mrkit.refusal("publish", "metric", "user/iss", "--private")


@pytest.mark.parametrize("kind", ["model", "space"])
def test_a_parser_of_unknown_origin_is_private_unless_it_is_asked_to_be_public(mrkit, hub, exported, kind):
    shutil.copytree(exported, "mine", ignore=shutil.ignore_patterns("training.json"))
    mrkit("publish", kind, "user/corpora", "--model", exported)
    assert "ratingid" in mrkit("publish", kind, "user/mine", "--model", "mine").err
    mrkit("publish", kind, "user/asked", "--model", "mine", "--public")
    assert [repository.private for repository in hub.repositories.values()] == [False, True, False]
    before = hub.repositories[kind, "user/corpora"].commit
    outcome = mrkit.run("publish", kind, "user/corpora", "--model", "mine")
    assert outcome.status == 2 and "give --public" in outcome.err
    assert hub.repositories[kind, "user/corpora"].commit == before


def test_data_without_a_licence_needs_a_flag(mrkit, hub, write):
    arguments = ["publish", "data", "user/mine", "--corpus", write("mine.tsv", "boats\tboat(all)\n")]
    assert "--despite-licence" in mrkit.refusal(*arguments)
    assert "--despite-licence" in mrkit.refusal("publish", "data", "user/mine", "--corpus", "amr")
    assert not hub.repositories
    mrkit(*arguments, "--despite-licence")
    assert "data/mine/train.parquet" in hub.repositories["dataset", "user/mine"].files
