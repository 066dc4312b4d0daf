import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pointer_parser.runtime.task import EXPORT_TYPE
from support.forms import FIVE_FORMS

LINES = "\n".join(FIVE_FORMS)


def test_iss_of_a_file_and_of_standard_input(mrkit, write, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LINES.encode())))
    tabbed = write("rows.tsv", "".join(f"a question\t{form}\n" for form in FIVE_FORMS))
    for source in (write("forms.txt", LINES), tabbed, "-"):
        assert mrkit.json("iss", source, "--mr", "funql", "--k", 2)["iss"] == 2.0


def test_a_malformed_form_is_shown_in_its_place(mrkit, write):
    write("forms.txt", f"{LINES}\n\nanswer(\n  boat(all) all)\n")
    place, excerpt, caret, hint = mrkit.refusal("iss", "forms.txt,mr=funql").splitlines()
    assert "forms.txt, line 8: not valid funql" in place and "--skip-invalid" in hint
    assert excerpt[caret.index("^") :] == "all)"
    outcome = mrkit("iss", "forms.txt,mr=funql", "--k", 2, "--skip-invalid")
    assert "2.00" in outcome.out and "Skipped 1 invalid row" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("iss forms.txt", "The first rows parse as: funql"),
        ("iss forms.txt --mr sql", "the forms are not valid sql. They parse as: funql"),
        ("iss forms.txt --mr funky", "Unknown formalism"),
        ("iss empty.txt --mr funql", "holds no forms"),
        ("iss long.txt --mr funql", "past the limit"),
        ("iss nowhere", "Unknown corpus"),
        ("iss example/sql --delta 0", "delta must be"),
        ("iss example/sql --k 0", "k must be"),
        ("iss example/sql --split other", "has no split"),
        ("iss example/sql --group-by db", "no column 'db'"),
        ("compare example/sql", "two or more"),
        ("compare example --html missing/page.html", "Cannot write"),
        ("compare example/sql forms.txt,mr=funql --aligned", "no utterances"),
        ("score forms.txt titled.txt --mr funql", "titled.txt, line 1: not valid funql"),
        ("score forms.txt example/funql", "5 predictions for 60 references"),
    ],
)
def test_refusals(mrkit, write, arguments, message):
    write("forms.txt", LINES)
    write("empty.txt", "")
    write("titled.txt", f"Gold forms, May\n{LINES}")
    write("long.txt", "f(" + "x," * 200_000 + "x)")
    assert message in mrkit.refusal(*arguments.split())


def test_compare(mrkit):
    found = mrkit.json("compare", "example", "--aligned", "--html", "page.html")
    assert (len(found["ranking"]), found["ranking"][0], found["matched"]) == (4, "example/funql", 320)
    assert "example/prolog" in Path("page.html").read_text(encoding="utf-8")
    assert "320 distinct questions matched" in mrkit("compare", "example", "--aligned").out


def test_group_by(mrkit, write):
    write("rows.tsv", "DB\tform\n" + "".join(f"{db}\t{form}\n" for db, form in zip("aabbb", FIVE_FORMS, strict=True)))
    assert mrkit.json("iss", "rows.tsv,mr=funql", "--k", 1, "--group-by", "db")["pairs"] == 2


def test_brackets_and_escapes_stay_text_in_the_terminal(mrkit, write):
    write("rows.tsv", "[red]go[/red] \x1b[2J\t[IN:GO a ]\n[/bold] there\t[IN:GO a [SL:TO b ] ]\n")
    out = mrkit("explain", "rows.tsv,mr=top", "--k", 1).out
    assert "[red]go[/red]" in out and "[/bold] there" in out and "\x1b" not in out


def test_score(mrkit, write):
    write("gold.txt", LINES)
    write("guess.txt", "\n".join([FIVE_FORMS[0], "", "answer(", *FIVE_FORMS[3:]]))
    summary = mrkit.json("score", "guess.txt", "gold.txt", "--mr", "funql")
    assert (summary["rows"], summary["exact_match"]) == (5, 60)


@pytest.mark.parametrize("arguments", ["--help", "iss example/sql", "score gold.txt gold.txt --mr funql"])
def test_light_commands_import_nothing_heavy(write, arguments):
    write("gold.txt", LINES)
    command = [sys.executable, "-X", "importtime", "-m", "mrkit", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "mrkit.cli" in imported and not imported & {"torch", "evaluate", "datasets", "gradio", "transformers"}


def test_output_is_utf8_in_any_locale(write):
    command = [sys.executable, "-m", "mrkit", "iss", "Zürich=" + write("forms.txt", LINES), "--mr", "funql"]
    finished = subprocess.run(command, capture_output=True, check=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "Zürich" in finished.stdout.decode()


@pytest.mark.parametrize(
    ("arguments", "extra"), [("parse model hello", "parser"), ("serve model", "parser"), ("demo", "demo")]
)
def test_a_missing_extra_is_named(mrkit, monkeypatch, arguments, extra):
    monkeypatch.setattr("mrkit.extras.find_spec", lambda name: None)
    assert f"pip install '.[{extra}]'" in mrkit.refusal(*arguments.split())


def test_serving_an_export_asks_only_for_the_runtime(mrkit, monkeypatch, write):
    monkeypatch.setattr("mrkit.extras.find_spec", lambda name: None)
    write("config.json", json.dumps({"model_type": EXPORT_TYPE}))
    assert "pip install '.[runtime]'" in mrkit.refusal("serve", ".")
