"""No command replaces a file that it reads, or one that it was not told to write."""

import subprocess
import sys
from pathlib import Path

import pytest

from mr_forms import MrkitError
from mrkit.cli.outputs import refuse_overwriting
from mrkit.experiments.plots import plot_ratios
from support.forms import FIVE_FORMS

LINES = "\n".join(FIVE_FORMS)
FILES = {
    "forms.txt": LINES,
    "held.txt": LINES,
    "main.lark": "start: condition+\ncondition: NAME\n%import .names.NAME\n%import common.WS\n%ignore WS\n",
    "names.lark": "NAME: /\\S+/\n",
    "jobs/job_funql_train_fixed.tsv": "jobs\tanswer(job(all))\n",
    "top/deep/train.tsv": "Go\tGo\t[IN:GO Go ]\n",
}


@pytest.fixture
def files(write):
    for name, content in FILES.items():
        write(name, content)
    Path("soft.html").symlink_to("forms.txt")
    Path("hard.html").hardlink_to("forms.txt")
    yield
    assert {name: Path(name).read_text() for name in FILES} == FILES


@pytest.mark.parametrize("command", ["explain", "compare example/funql"])
@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("forms.txt,mr=funql", "forms.txt"),
        ("forms.txt,mr=funql", "jobs/../forms.txt"),
        ("~/forms.txt,mr=funql", "forms.txt"),
        ("forms.txt,mr=funql", "soft.html"),
        ("soft.html,mr=funql", "forms.txt"),
        ("forms.txt,mr=funql", "hard.html"),
        ("forms.txt,mr=funql,test=held.txt", "held.txt"),
        ("forms.txt,mr=main.lark", "main.lark"),
        ("forms.txt,mr=main.lark", "names.lark"),
        ("jobs/funql,dir=jobs", "jobs/job_funql_train_fixed.tsv"),
        ("top/official,dir=top", "top/deep/train.tsv"),
    ],
)
def test_a_page_never_replaces_an_input(mrkit, files, monkeypatch, tmp_path, command, source, output):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "would replace the input" in mrkit.refusal(*command.split(), source, "--html", output)


def test_a_page_never_replaces_standard_input(files):
    command = [sys.executable, "-m", "mrkit", "explain", "-", "--mr", "funql", "--html", "forms.txt"]
    with Path("forms.txt").open() as redirected:
        finished = subprocess.run(command, stdin=redirected, capture_output=True, text=True, check=False)
    assert finished.returncode == 2 and "would replace the input" in finished.stderr


def test_a_page_replaces_the_file_that_is_named_for_it(mrkit, files, write):
    mrkit("explain", "forms.txt,mr=main.lark", "--html", write("page.html", "older"))
    assert "<html" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("other", ["new.jsonl", "jobs/../new.jsonl", "dangling"])
def test_two_outputs_are_never_one_file(files, other):
    Path("dangling").symlink_to("new.jsonl")
    with pytest.raises(MrkitError, match="--predictions and --mistakes both name"):
        refuse_overwriting({"--predictions": Path("new.jsonl"), "--unused": None, "--mistakes": Path(other)}, [])


def test_a_folder_stands_for_the_files_that_are_in_it(write):
    database = write("databases/boats/boats.sqlite", "")
    refuse_overwriting({"--mistakes": Path("databases/new.jsonl")}, [Path("databases")])
    with pytest.raises(MrkitError, match=r"would replace the input .*boats\.sqlite"):
        refuse_overwriting({"--mistakes": Path(database)}, [Path("databases")])


def test_a_plot_replaces_only_an_earlier_plot(write):
    steps, mine = [{"ratios": {"iss": 1.0}}], Path(write("idioms.png", "my own picture"))
    assert plot_ratios(steps, mine) == plot_ratios(steps, mine) == Path("idioms-2.png")
    assert mine.read_text() == "my own picture"
