"""The demo in headless Chromium."""

import json
import re
import subprocess
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mr_corpora.source import parse_source
from mr_demo.layout import launch
from mr_demo.limits import MAX_BYTES
from mr_demo.parsing import Parsers
from support.browser import ask, pick
from support.forms import FIVE_FORMS

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=window.ran=1> ${window.ran=1} {{value}} **bold** `a`"


@pytest.fixture(scope="module")
def address(trained):
    app = launch([trained], wait=False)
    yield app.local_url
    app.close()


@pytest.fixture
def gate(monkeypatch):
    """The second card of a parse waits until this is set."""
    gate, parse = threading.Event(), Parsers.parse

    def waiting(parser, utterance, task, now):
        assert task == "example/funql" or gate.wait(120)
        return parse(parser, utterance, task, now)

    monkeypatch.setattr(Parsers, "parse", waiting)
    yield gate
    gate.set()


def own_rows(page, mr):
    page.get_by_role("tab", name="Compare notations").click()
    page.get_by_role("tab", name="Your own").click()
    choose(page, mr)


def choose(page, mr):
    pick(page, "First formalism", mr)


def compare(page, rows=None):
    if rows is not None:
        page.get_by_label("First rows").fill(rows)
        # A preview that came after the click would push the report out of view.
        expect(page.locator("#first-preview")).to_contain_text("rows read")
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


def test_confidence_answer_and_alternatives(page, monkeypatch):
    answer = {"rows": [["<b>ohio</b>"], [41_300]], "count": 1234, "more": True, "unknown": [], "error": None}
    others = [{"form": form, "score": 0.1, "well_formed": form != "c("} for form in ("a", "b", "c(")]
    fields, parse = {"confidence": 0.874, "in_scope": True, "answer": answer, "alternatives": others}, Parsers.parse
    monkeypatch.setattr(Parsers, "parse", lambda *arguments: parse(*arguments) | fields)
    card = ask(page, "show trails").locator(".mr-card").first
    expect(card.locator("h3 .mr-trust")).to_have_text("confidence 87%")
    expect(card.locator(".mr-answer span")).to_have_text(["<b>ohio</b>", "41,300"])
    expect(card.locator(".mr-answer b")).to_have_text("Answer, 1,234 rows, of which the first 2")
    expect(card.locator(".mr-other")).to_have_text(["0.100b", "0.100c(malformed"])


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
    monkeypatch.setattr(Parsers, "parse", None)
    expect(ask(page, "show trails").get_by_role("alert")).to_contain_text("Try again")
    expect(page.locator(".mr-working")).to_have_count(0)


def test_an_error(page):
    expect(ask(page, " ").get_by_role("alert")).to_contain_text("Type a question")
    own_rows(page, "funql")
    alert = compare(page, "a(x)\nb(").get_by_role("alert")
    expect(alert).to_contain_text(re.compile('line 2: not valid funql.*tick "Skip malformed rows"', re.DOTALL))
    expect(alert).to_be_in_viewport(ratio=1)


def test_each_message_leads_to_a_control_of_the_page_and_then_goes(page):
    own_rows(page, "funql")
    lines = (f"{i}\tquestion {i}\t{form}\t{form}\n" for i, form in enumerate(FIVE_FORMS))
    page.get_by_label("First rows").fill("id\task\tmeaning\tdraft\n" + "".join(lines))
    preview = page.locator("#first-preview")
    expect(preview.locator("th")).to_have_text(["id", "ask", "meaning", "draft"])
    expect(preview).to_contain_text("5 rows read")
    alert = compare(page).get_by_role("alert")
    expect(alert).to_contain_text("\"Column of forms\": 'id', 'ask', 'meaning', 'draft'")
    pick(page, "Column of forms", "meaning")
    expect(alert).to_have_count(0)
    pick(page, "Column of questions", "ask")
    expect(preview.locator("th")).to_have_text(["id", "ask questions", "meaning forms", "draft"])
    choose(page, "sql")
    compare(page)
    expect(alert).to_contain_text(re.compile('They parse as: funql.*under "First formalism"'))
    page.get_by_role("tab", name="A corpus").click()
    expect(alert).to_have_count(0)
    page.get_by_role("tab", name="Your own").click()
    choose(page, "funql")
    page.get_by_role("button", name="Settings").click()
    k = page.get_by_label("number input for K")
    # Gradio resets a control one frame after it first shows it. A click waits for that frame, and a fill does not.
    k.click()
    k.fill("2")
    expect(compare(page).locator("q").first).to_contain_text("question ")
    expect(page.locator("#status")).to_have_text("Read 5 rows of meaning.")


def test_what_was_entered_outlasts_a_loss_of_the_network(page):
    ask(page, "show trails rated easy")
    own_rows(page, "funql")
    page.get_by_label("Skip malformed rows").check()
    page.context.set_offline(True)
    page.get_by_label("First rows").fill("a(x)\nb(y)")
    expect(page.get_by_text("Connection to the server was lost")).to_be_visible()
    page.get_by_label("First rows").fill("a(x)\nb(y)\nc(z)")
    with page.expect_event("load"):
        page.context.set_offline(False)
    expect(page.get_by_label("First rows")).to_be_visible()
    expect(page.get_by_label("First rows")).to_have_value("a(x)\nb(y)\nc(z)")
    expect(page.get_by_label("Skip malformed rows")).to_be_checked()
    expect(compare(page)).to_contain_text("Read 3 rows of funql")
    page.get_by_role("tab", name="Parse").click()
    expect(page.get_by_label("Question", exact=True)).to_have_value("show trails rated easy")


def test_the_api_page_lists_the_routes_with_examples_that_run(page):
    page.get_by_role("button", name="Use via API").click()
    expect(page.get_by_text("4 API endpoints")).to_be_visible()
    expect(page.locator(".api-docs")).to_contain_text('utterance="find hikes')
    printed = page.locator(".api-docs pre").all_inner_texts()
    in_python = [text for text in printed if text.startswith("from gradio_client")]
    in_bash = [text for text in printed if text.startswith("curl")]
    assert len(in_python) == len(in_bash) == 4
    for python, bash in zip(in_python, in_bash, strict=True):
        exec(python, names := {})
        answer = subprocess.run(["bash", "-c", bash], capture_output=True, text=True, check=True, timeout=90).stdout
        assert "error" not in names["result"] and json.loads(answer.rpartition("data: ")[2]) == [names["result"]]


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
    lines = (f"{row.target}\t{number}\t{row.utterance}\n" for number, row in enumerate(rows))
    report = compare(page, "SQL\tTicket\tQuestion\n" + "".join(lines))
    report.get_by_role("tab", name="advice").click()
    expect(page.locator("#advice .verdict").first).to_contain_text("joins")
    expect(page.locator("#advice")).to_contain_text("joins: Leaves out a query's FROM")
    expect(page.locator("#advice details[open] figcaption")).to_have_text(["Before", "After"])
    name, text = download(page, "Download the rewritten rows")
    written = [json.loads(line) for line in text.splitlines()]
    assert name == "rewritten.jsonl" and list(written[0]) == ["SQL", "Ticket", "Question"]
    assert [row["Question"] for row in written] == [row.utterance for row in rows]
    assert "park_id" in rows[0].target and "park_id" not in written[0]["SQL"]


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


def test_on_a_phone_a_long_name_leaves_room_for_its_score(page):
    own_rows(page, "funql")
    page.set_viewport_size({"width": 390, "height": 800})
    name = "the_meaning_representation_that_we_tried_first"
    page.get_by_label("Column of forms").first.fill(name)
    cells = compare(page, "\n".join([name, *FIVE_FORMS])).locator("tr").nth(1).locator("td")
    expect(cells.first).to_contain_text(name[:20])
    assert cells.first.bounding_box()["width"] < 150
    expect(cells.nth(1)).to_be_in_viewport(ratio=0.95)
