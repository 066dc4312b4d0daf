"""The demo as a clone opens it: on the base and the checkpoint."""

import json
import re
import subprocess
from dataclasses import replace
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from mr_corpora.source import parse_sources
from mr_demo import layout, limits
from mr_demo.answers import Answers
from mr_demo.parsing import Parsers
from mr_demo.topics import DESCRIBED
from mr_forms import get_formalism
from mr_forms.utterances import utterance_key
from pointer_parser.runtime.task import ONE_COMMAND, SEVERAL_COMMANDS
from support.browser import ask
from support.parsers import BASE, CHECKPOINT, ROOT

pytestmark = pytest.mark.corpora


@pytest.fixture(scope="module")
def parsers():
    parsers = Parsers([BASE, CHECKPOINT])
    parsers.answers.opening.join()
    return parsers


@pytest.fixture(scope="module")
def address(parsers):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "Parsers", lambda *_: parsers)
        app = layout.launch([], wait=False)
    yield app.local_url
    app.close()


def parse_of(task, form, utterance="", **fields):
    return {"task": task, "form": form, "utterance": utterance, "well_formed": True, "in_scope": True} | fields


@pytest.mark.parametrize("corpus", DESCRIBED)
def test_no_example_is_a_row_of_its_corpus(corpus):
    source = parse_sources([corpus])[0]
    rows = {utterance_key(row.utterance) for split in source.splits for row in source.rows(split)}
    assert not rows & set(map(utterance_key, DESCRIBED[corpus]["examples"]))


def test_every_example_is_in_scope_on_every_card(parsers):
    for topic in parsers.topics:
        assert topic.examples and topic.title != topic.tasks[0]
        for task in topic.tasks:
            parses = [parsers.parse(example, task) for example in topic.examples]
            assert [parse["utterance"] for parse in parses if not parse["in_scope"]] == [], task
            assert not any(parse["answer"] and parse["answer"]["error"] for parse in parses), task
            assert not any(parsers.parse(example, task)["in_scope"] for example in topic.refused)


@pytest.mark.parametrize(
    ("question", "task", "is_covered"),
    [
        ("Play some jazz music", "top", False),
        ("Set an alarm for six", "top", False),
        ("Where can I find a bakery in Berlin?", "nlmaps", True),
        ("find a hospital near Big Ben", "nlmaps", True),
        ("How many schools are there in Madrid?", "nlmaps", True),
        ("What is the longest river in Texas?", "geoquery/lambda", True),
        ("Order me a pizza", "geoquery/prolog", False),
    ],
)
def test_scope(parsers, question, task, is_covered):
    assert {parsers.parse(question, sibling)["in_scope"] for sibling in parsers.topic(task).tasks} == {is_covered}


@pytest.mark.parametrize(("commands", "are_too_many"), [(ONE_COMMAND, True), (SEVERAL_COMMANDS, False), ("", False)])
def test_two_commands_are_too_many_only_where_forms_hold_one(parsers, monkeypatch, commands, are_too_many):
    monkeypatch.setitem(parsers._tasks, "massive", replace(parsers._tasks["massive"], commands=commands))
    assert parsers.has_too_many_commands("turn off the lights and then play some jazz", "massive") == are_too_many


def test_answers_from_the_database(parsers):
    answers, count = parsers.answers, "answer(count(state(next_to_2(stateid('kansas')))))"
    assert answers.of(parse_of("geoquery/funql", count), [])["rows"] == [[4]]
    assert answers.of(parse_of("geoquery/funql", count, in_scope=False), []) is None
    cities = answers.of(parse_of("geoquery/sql", "SELECT city_name FROM city"), [])
    assert len(cities["rows"]) == limits.MAX_ANSWER_ROWS and cities["more"] and cities["count"] == 386
    assert "no such table" in answers.of(parse_of("geoquery/sql", "SELECT a FROM b"), [])["error"]
    assert answers.of(parse_of("top", "[IN:GET_EVENT a ]"), []) is None


@pytest.mark.parametrize(
    ("task", "form", "unknown"),
    [
        ("geoquery/funql", "answer(river(loc_2(stateid('new france'))))", ["new france"]),
        ("geoquery/lambda", "(lambda $0:e (loc:<lo,<lo,t>> $0 new_france:s))", ["new france"]),
        ("geoquery/lambda", "(lambda $0:e (loc:<lo,<lo,t>> $0 ohio_river:r))", []),
        ("geoquery/funql", "answer(cityid('washington', 'dc'))", []),
        ("geoquery/sql", "SELECT area FROM state WHERE state_name = 'ohio' AND area > 12", []),
    ],
)
def test_unknown_names(parsers, task, form, unknown):
    assert parsers.answers.unknown_names(parse_of(task, form, "New France, the Ohio river, DC and 12")) == unknown


def test_without_its_database_a_parse_has_no_answer(monkeypatch, tmp_path):
    monkeypatch.setenv("MRKIT_DATA_DIR", str(tmp_path))
    answers = Answers({"geo": "geoquery"}, {"geo": get_formalism("funql")})
    answers.opening.join()
    assert answers.of(parse_of("geo", "answer(state(all))"), []) is None


def test_the_curl_call_of_the_manual(address):
    page = (ROOT / "docs" / "demo.md").read_text(encoding="utf-8")
    script = re.search(r"```sh\n(URL=.*?)```", page, re.DOTALL)[1].replace("http://127.0.0.1:7860/", address)
    printed = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True, timeout=60).stdout
    assert json.loads(printed.rpartition("data: ")[2])[0]["value"]["name"] == "alarm_set"


@pytest.mark.browser
def test_it_opens_on_a_tool_call(page):
    card = page.locator("#parses .mr-card")
    expect(card.locator(".mr-data")).to_contain_text(f'"date": "{date.today() + timedelta(1)}"')
    expect(card).to_contain_text("Missing: place_name")
    page.locator("#topic").get_by_role("button", name="don't turn off").click()
    expect(card.locator(".mr-trust")).to_have_text("refused")
    expect(ask(page, "turn off the lights and then play some jazz")).to_contain_text("several commands")


@pytest.mark.browser
def test_a_question_out_of_scope_is_pointed_to_its_task(page):
    parses = ask(page, "Play some jazz music", "Traffic and events")
    expect(page.locator("#topic")).to_contain_text("Directions, traffic")
    expect(parses.locator(".mr-trust")).to_have_text("out of scope")
    parses.get_by_role("button", name="Assistant's tool calls").click()
    expect(parses.locator(".mr-data")).to_contain_text("play_music")


@pytest.mark.browser
def test_a_name_that_the_database_lacks_gets_no_answer(page):
    parses = ask(page, "How many rivers are in France?", "US geography")
    expect(parses.locator(".mr-answer")).to_have_text(["Answer None, as the database does not know 'france'."] * 4)
    expect(parses.locator("h3 .mr-trust")).to_have_text(["unknown name"] * 4)


@pytest.mark.browser
def test_an_example_far_down_is_answered_in_view(page):
    page.locator("#topics").get_by_role("button", name="How many museums").click()
    expect(page.locator("#parses .mr-form")).to_contain_text("museum")
    expect(page.locator("#parses .mr-form")).to_be_in_viewport()
