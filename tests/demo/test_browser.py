"""The demo in headless Chromium."""

import json
import re
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from mr_corpora.source import parse_source
from mr_demo.layout import launch
from mr_demo.limits import MAX_BYTES
from mr_demo.parsing import Parser
from support.forms import FIVE_FORMS

pytestmark = pytest.mark.browser
expect.set_options(timeout=90_000)

MARKUP = "<img src=x onerror=window.ran=1> ${window.ran=1} {{value}} **bold** `a`"


@pytest.fixture(scope="module")
def address(trained):
    app = launch(trained, wait=False)
    yield app.local_url
    app.close()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, address):
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(address)
        yield page


@pytest.fixture
def gate(monkeypatch):
    """The second card of a parse waits until this is set."""
    gate, parse = threading.Event(), Parser.parse

    def waiting(parser, utterance, task):
        assert task == "example/funql" or gate.wait(120)
        return parse(parser, utterance, task)

    monkeypatch.setattr(Parser, "parse", waiting)
    yield gate
    gate.set()


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.get_by_role("button", name="Parse").click()
    return page.locator("#parses")


def own_rows(page, mr):
    page.get_by_role("tab", name="Compare notations").click()
    page.get_by_role("tab", name="Your own").click()
    choose(page, mr)


def choose(page, mr):
    page.get_by_label("First formalism").click()
    page.get_by_role("option", name=mr, exact=True).click()


def compare(page, rows=None):
    if rows is not None:
        page.get_by_label("First rows").fill(rows)
    page.get_by_role("button", name="Compare mine").click()
    return page.locator("#report")


def download(page, link):
    with page.expect_download() as started:
        page.get_by_text(link).click()
    return started.value.suggested_filename, Path(started.value.path()).read_text(encoding="utf-8")


def test_parse(page):
    parses = ask(page, "show trails in juniper park")
    expect(parses.locator(".mr-form").first).to_have_text("answer(trail(in_park(parkid('juniper'))))")
    expect(parses.locator(".mr-said mark")).to_have_text(["juniper", "juniper"])
    expect(parses.locator("svg")).to_have_count(2)
    page.get_by_role("button", name="how many trails are there with a cave").click()
    expect(parses.locator(".mr-form").first).to_contain_text("count(")


def test_confidence_scope_and_answer(page, monkeypatch):
    answer, parse = {"rows": [["<b>ohio</b>"], [41_300]], "more": False, "error": None}, Parser.parse
    fields = {
        "example/funql": {"confidence": 0.874, "in_scope": True, "answer": answer},
        "example/sql": {"in_scope": False},
    }
    monkeypatch.setattr(Parser, "parse", lambda parser, text, task: parse(parser, text, task) | fields[task])
    parses = ask(page, "show trails")
    expect(parses.locator(".mr-trust")).to_have_text(["confidence 87%", "out of scope"])
    expect(parses.locator(".mr-answer span")).to_have_text(["<b>ohio</b>", "41,300"])
    expect(parses.locator(".mr-card").last).to_contain_text("outside what the task covers")


def test_a_running_parse_shows_and_leaves_alternatives_open(page, gate):
    parses = ask(page, "show trails in juniper park")
    parses.get_by_text("Alternatives").click()
    expect(parses.get_by_role("status")).to_have_text("Parsing…")
    gate.set()
    expect(parses.locator(".mr-form")).to_have_count(2)
    expect(parses.locator(".mr-other").first).to_be_visible()
    expect(parses.get_by_role("status")).to_have_count(0)


def test_a_question_sent_while_cards_arrive_is_answered(page, gate):
    parses = ask(page, "show trails in juniper park")
    expect(parses.locator(".mr-form")).to_have_count(1)
    ask(page, "show trails rated easy")
    expect(parses).not_to_contain_text("juniper")
    gate.set()
    expect(parses.locator(".mr-form")).to_contain_text(["easy", "easy"])
    expect(parses.locator(".mr-said")).to_have_text(["show trails rated easy"] * 2)


def test_a_request_that_fails_does_not_spin_on(page, monkeypatch):
    monkeypatch.setattr(Parser, "parse", None)
    expect(ask(page, "show trails").get_by_role("alert")).to_contain_text("Try again")
    expect(page.locator(".mr-working")).to_have_count(0)


def test_an_error(page):
    expect(ask(page, " ").get_by_role("alert")).to_contain_text("Type a question")
    own_rows(page, "funql")
    alert = compare(page, "a(x)\nb(").get_by_role("alert")
    expect(alert).to_contain_text(re.compile('line 2: not valid funql.*tick "Skip malformed rows"', re.DOTALL))
    expect(alert).to_be_in_viewport(ratio=1)


def test_each_message_leads_to_a_control_of_the_page(page):
    own_rows(page, "sql")
    lines = (f"{i}\tquestion {i}\t{form}\t{form}\n" for i, form in enumerate(FIVE_FORMS))
    rows = "id\task\tmeaning\tdraft\n" + "".join(lines)
    page.get_by_label("Column of forms").first.fill("meaning")
    alert = compare(page, rows).get_by_role("alert")
    expect(alert).to_contain_text(re.compile('They parse as: funql.*under "First formalism"'))
    choose(page, "funql")
    page.get_by_label("Column of forms").first.fill("")
    compare(page)
    expect(alert).to_contain_text("\"Column of forms\": 'id', 'ask', 'meaning', 'draft'")
    page.get_by_label("Column of forms").first.fill("meaning")
    page.get_by_label("Column of questions").first.fill("ask")
    page.get_by_role("button", name="Settings").click()
    k = page.get_by_label("number input for K")
    # Gradio resets a control one frame after it first shows it. A click waits for that frame, and a fill does not.
    k.click()
    k.fill("2")
    expect(compare(page).locator("q").first).to_contain_text("question ")


DRAGGED = """size => {
    const dragged = new DataTransfer();
    dragged.items.add(new File(["a".repeat(size)], "dropped.csv"));
    return dragged;
}"""


def test_a_file_that_is_too_large_or_not_utf_8_gets_a_next_step(page, write):
    own_rows(page, "funql")
    upload = page.locator("#first-file input[type=file]")
    upload.set_input_files(write("large.csv", "a" * (MAX_BYTES + 1)))
    expect(page.get_by_role("alert")).to_contain_text("large.csv is past the limit of 2 MB. Keep only the first rows")
    dragged = page.evaluate_handle(DRAGGED, MAX_BYTES + 1)
    page.locator("#first-file").get_by_text("Drop File Here").dispatch_event("drop", {"dataTransfer": dragged})
    expect(page.get_by_role("alert")).to_contain_text("dropped.csv is past the limit")
    upload.set_input_files(write("old.csv", "question,form\noù,a(x)\n".encode("cp1252")))
    expect(page.locator("#first-file").get_by_role("link")).to_be_visible()
    compare(page)
    expect(page.get_by_role("alert")).to_contain_text('that is "CSV UTF-8"')


def test_rows_from_a_spreadsheet_give_a_result_in_view(page):
    own_rows(page, "json")
    report = compare(page, '{"name": "go"}\n"{\n  ""name"": ""go"",\n  ""to"": ""Cork""\n}"\n{"name": "stop"}\n')
    expect(report.get_by_role("status")).to_be_in_viewport()
    expect(report.locator("table")).to_be_in_viewport(ratio=1)
    expect(report.locator("tr").last.locator("td").nth(5)).to_have_text("3")
    expect(report).not_to_contain_text("--")


def test_comparing_leads_on_to_advice(page):
    own_rows(page, "sql")
    rows = parse_source("example/sql").rows()[:80]
    report = compare(page, "".join(f"{row.utterance}\t{row.target}\n" for row in rows))
    report.get_by_role("tab", name="advice").click()
    expect(page.locator("#advice .verdict").first).to_contain_text("joins")
    expect(page.locator("#advice details[open] figcaption")).to_have_text(["Before", "After"])
    name, text = download(page, "Download the rewritten rows")
    written = [json.loads(line) for line in text.splitlines()]
    assert name == "rewritten.jsonl" and [row["utterance"] for row in written] == [row.utterance for row in rows]
    assert "park_id" in rows[0].target and "park_id" not in written[0]["target"]


def test_markup_stays_text(page):
    expect(ask(page, MARKUP).locator(".mr-said").first).to_have_text(MARKUP)
    own_rows(page, "funql")
    page.get_by_label("First rows").fill(
        "".join(f"{MARKUP}\t{form.replace('boat', name)}\n" for name in "abc" for form in FIVE_FORMS)
    )
    page.get_by_role("button", name="Compare mine").click()
    expect(page.locator("#report q").first).to_have_text(MARKUP)
    assert page.evaluate("window.ran") is None and page.locator("#parses img, #report img").count() == 0


def test_upload_and_download(page, write):
    own_rows(page, "funql")
    rows = "".join(f"q;{form.replace('boat', name)}\r\n" for name in "abc" for form in FIVE_FORMS)
    page.locator("#first-file input[type=file]").set_input_files(write("mine.csv", "\ufeffQuestion;Form\r\n" + rows))
    expect(page.locator("#first-file").get_by_role("link")).to_be_visible()
    page.get_by_role("button", name="Compare mine").click()
    expect(page.locator("#report .mr-tree .inserted").last).to_be_attached()
    assert "The costliest conditions" in download(page, "Download the report")[1]


SMALLEST_LABEL = """() => Math.min(...[...document.querySelectorAll(".mr-tree")]
    .filter(tree => tree.checkVisibility())
    .map(tree => 12 * tree.getBoundingClientRect().width / tree.viewBox.baseVal.width))"""


def test_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    expect(ask(page, "find hikes in otter lake park with a beach rated hard").locator("svg").last).to_be_visible()
    assert 10 <= page.evaluate(SMALLEST_LABEL) <= 12.1 and page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("tab", name="Compare notations").click()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.locator("#report .verdict").first).to_contain_text("example/funql")
    assert 10 <= page.evaluate(SMALLEST_LABEL) <= 12.1 and page.evaluate("document.documentElement.scrollWidth") <= 390
    # The ranking scrolls to its last column, and its names stay.
    cells = page.locator("#report tr").nth(1).locator("td")
    cells.last.scroll_into_view_if_needed()
    expect(cells.last).to_be_in_viewport(ratio=0.95)
    expect(cells.first).to_be_in_viewport(ratio=0.95)
