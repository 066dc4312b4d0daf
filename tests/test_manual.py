import doctest
import re
import shlex
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path

import pytest

import mr_forms
from pointer_parser.training import run
from pointer_parser.training.recipe import Recipe, load_recipe
from support.manual import PAGES, blocks, commands
from support.parsers import ROOT
from support.served import served

LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


@pytest.fixture
def as_in_a_clone(page, encoder, recipe, monkeypatch):
    """Training starts from the tiny encoder. It takes two steps, unless the page shows what its parser answers."""
    Path("modeling").symlink_to(ROOT / "modeling")
    # The base needs no download, and these rows are few.
    if page.name == "assistant.md":
        return

    def tiny(name, **changes):
        if page.name == "schemas.md":
            return load_recipe(str(recipe), **changes | {"steps": 300, "recombine": 600})
        return load_recipe(
            name, **changes | {"encoder": str(encoder), "steps": 2, "evaluations": 1, "dev_rows": 4, "recombine": 50}
        )

    monkeypatch.setattr(run, "load_recipe", tiny)
    monkeypatch.setattr("pointer_parser.training.recipe.load_recipe", tiny)


@pytest.fixture
def servers():
    with ExitStack() as stack:
        yield stack


@each_page
@pytest.mark.slow
def test_examples_do_what_they_show(page, mrkit, write, as_in_a_clone, servers):
    mrkit("register")
    names, port = {}, 8000
    for language, file_name, text in blocks(page):
        if file_name:
            write(file_name, text)
        elif language == "python":
            exec(text, names)
        elif language == "pycon":
            text = text.replace("127.0.0.1:8000", f"127.0.0.1:{port}")
            test, report = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0), []
            outcome = doctest.DocTestRunner(optionflags=LOOSELY).run(test, out=report.append, clear_globs=False)
            assert not outcome.failed, "".join(report)
            names = test.globs
        elif language == "console":
            for command, shown in commands(text):
                printed = mrkit(*shlex.split(command)[1:]).out
                assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), f"{command}\n{printed}"
        elif language == "sh" and page.name == "assistant.md":
            port = servers.enter_context(served(*shlex.split(text.removeprefix("mrkit serve"))))
        elif language == "sh":
            for command in re.findall(r"\bmrkit (.+)", text.replace("\\\n", "")):
                assert "Usage" in mrkit(*shlex.split(command, comments=True), "--help").out


@each_page
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8").lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_every_formalism_has_a_rule_and_an_example_that_it_reads():
    page = (ROOT / "docs" / "formalisms.md").read_text(encoding="utf-8").partition("## Equivalence")[0]
    examples = dict(re.findall(r"^\| `([\w-]+)` \| `(.+?)` \|", page, re.MULTILINE))
    assert sorted(examples) == mr_forms.formalism_names()
    assert [name for name, form in examples.items() if not mr_forms.get_formalism(name).reads(form)] == []


def test_every_setting_of_a_recipe_is_described():
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert [field.name for field in fields(Recipe) if f"`{field.name}`" not in page] == []
