"""A run touches only its own files, and a damaged folder is named as such."""

import shutil
from pathlib import Path

import pytest

from mr_forms import MrkitError
from pointer_parser.training import train
from pointer_parser.training.learner import Learner

TASK = ["example/funql"]


@pytest.fixture
def stopped(recipe, monkeypatch):
    step = Learner.step

    def stopping(self, rows, number, steps):
        if number == 8:
            raise KeyboardInterrupt
        return step(self, rows, number, steps)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Learner, "step", stopping)
        train(TASK, "run", recipe)
    return Path("run")


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def test_a_users_folder_is_not_taken_for_a_run(mrkit, recipe, write):
    names = [write("mine/unfinished/draft.txt", "mine"), write("mine/README.md", "mine")]
    arguments = ["train", "--task", *TASK, "--recipe", recipe, "--output", "mine", "--resume"]
    assert "already holds something" in mrkit.refusal(*arguments)
    assert sorted(path.as_posix() for path in Path("mine").rglob("*.*")) == sorted(names)
    assert {Path(name).read_text() for name in names} == {"mine"}


def test_what_a_user_adds_to_a_stopped_run_stays(stopped, write):
    names = [write("run/unfinished/notes.txt", "mine"), write("run/README.md", "mine")]
    assert train([], "run", resume=True)["steps"] == 12
    assert {Path(name).read_text() for name in names} == {"mine"}


def test_a_second_run_is_locked_out(recipe, monkeypatch):
    step, refusals = Learner.step, []

    def intruding(self, rows, number, steps):
        if number == 3:
            with pytest.raises(MrkitError) as refusal:
                train([], "run", resume=True)
            refusals.append(str(refusal.value))
        return step(self, rows, number, steps)

    monkeypatch.setattr(Learner, "step", intruding)
    assert train(TASK, "run", recipe)["steps"] == 12
    assert refusals == ["Another run is training in run. Wait for it, or choose another folder."]


@pytest.mark.parametrize("name", ["state.pt", "plan.pt"])
def test_a_cut_off_state(mrkit, stopped, name):
    cut(stopped / "unfinished" / name)
    assert f"{name} is cut off" in mrkit.refusal("train", "--resume", "--output", stopped)


@pytest.mark.parametrize(
    "name", ["training.json", "fingerprints.json", "config.json", "model.safetensors", "tokenizer.json"]
)
def test_a_cut_off_file_of_a_parser(mrkit, trained, name):
    cut(shutil.copytree(trained, Path("run")) / name)
    message = mrkit.refusal("eval", "run")
    assert f"{name} is cut off" in message or "Cannot load a parser from run" in message


def test_a_missing_tokenizer(mrkit, trained):
    from transformers import pipeline

    (shutil.copytree(trained, Path("run")) / "tokenizer.json").unlink()
    assert "tokenizer.json is missing" in mrkit.refusal("parse", "run", "show trails", "--task", *TASK)
    with pytest.raises(ValueError, match=r"tokenizer\.json"):
        pipeline("semantic-parsing", model="run", trust_remote_code=True)
