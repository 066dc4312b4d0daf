"""The demo without a browser."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from html import escape
from pathlib import Path

import pytest
from gradio_client import Client

from metric_iss import iss
from mr_corpora.source import parse_source, parse_sources
from mr_demo import comparing, jobs, layout, limits, notations, parsing, wording
from mr_demo.cards import cards
from mr_demo.given import Given
from mr_demo.notations import COMPARABLE, Notation
from mr_demo.rendering import render
from mr_forms import MrkitError
from mr_forms.errors import Cause
from mrkit import load_parser
from support.forms import FIVE_FORMS
from support.parsers import ROOT

NOTHING = Given("", "", "", None)
LINES = "\n".join(FIVE_FORMS)


def compared(first, second=NOTHING):
    """What the page shows."""
    options = {"aligned": False, "delta": 3, "k": 2, "skip_invalid": False}
    try:
        return comparing.compared_given(first, second, options).outcome.html
    except MrkitError as error:
        return render("mistake", str(error))


@pytest.fixture(scope="module")
def client(trained):
    app = layout.launch([trained], wait=False)
    assert app.local_url.startswith("http://127.0.0.1:")
    yield Client(app.local_url, verbose=False, analytics_enabled=False)
    app.close()


def test_twenty_requests_at_once_get_their_own_answers(client, trained):
    utterances = [row.utterance for row in parse_source("example/sql").rows("test")[:20]]
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda text: client.predict(text, "example/sql", api_name="/parse_json"), utterances))
    parser = parsing.Parsers([trained])
    parses = [parser.parse(utterance, "example/sql") for utterance in utterances]
    assert answers == json.loads(json.dumps(parses))
    *_, shown = cards(parser, utterances[0], "example/sql")
    assert "".join(shown).count('class="mr-card"') == 2


def test_the_routes_are_those_of_the_manual(client):
    named = client.view_api(print_info=False, return_format="dict")["named_endpoints"]
    page = (ROOT / "docs" / "demo.md").read_text(encoding="utf-8")
    assert set(named) == set(re.findall(r"`(/\w+)`", page))


def test_a_notation_needs_a_formalism_and_rows():
    assert "Choose the formalism" in compared(Given("", "", LINES, None))
    assert "Paste or upload" in compared(Given("sql", "", "", None))


def test_a_parse_as_json(client, trained):
    task = client.predict(api_name="/tasks_json")["tasks"][1]
    assert (task["name"], task["formalism"]) == ("example/sql", "sql") and task["about"].startswith("Trails by park")
    parse = client.predict("show trails rated easy", task="example/funql", api_name="/parse_json")
    assert parse == load_parser(trained)("show trails rated easy", task="example/funql", n_best=4) | {"answer": None}


def test_a_comparison_as_json(client):
    sent = {"mine": {"mr": "funql", "forms": FIVE_FORMS}, "other": {"mr": "funql", "forms": FIVE_FORMS[:2]}}
    found = client.predict(sent, k=2, api_name="/compare_json")
    assert found["ranking"] == ["mine", "other"] and found["results"]["mine"]["iss"] == 2.0 and found["verdict"]
    assert "Try k = 1, or" in found["results"]["other"]["warnings"][0]


def test_advice_as_json_has_the_rows_that_mrkit_rewrite_writes(client, mrkit, write):
    rows = parse_source("example/sql").rows()[:80]
    sent = {"mr": "sql", "forms": [row.target for row in rows], "utterances": [row.utterance for row in rows]}
    found = client.predict(sent, api_name="/advise_json")
    assert "joins" in found["advice"] and found["iss_after"] < found["iss_before"]
    write("a.tsv", "question\tsql\n" + "".join(f"{row.utterance}\t{row.target}\n" for row in rows))
    mrkit("rewrite", "a.tsv", "--mr", "sql", "--rewrite", ",".join(found["advice"]), "--output", "b.json")
    assert found["rewritten"] == json.loads(Path("b.json").read_bytes())


@pytest.mark.parametrize(
    ("route", "arguments", "message", "cause"),
    [
        ("parse", [3, "example/sql"], "utterance: Input should be a valid string", None),
        ("parse", ["a", "top"], "Unknown task", None),
        ("compare", ["forms.txt"], "Choose one of", None),
        ("compare", [{}], "Give 1 to 4 notations", None),
        ("compare", [{"a": ["b"]}], "A notation: Input should be a valid dictionary.", None),
        ("compare", [{"a": {"mr": "my.lark", "forms": ["b"]}}], "Unknown formalism", None),
        ("compare", [{"a": {"mr": "sql", "forms": ["b"] * 5001}}], "past the limit of 5,000", None),
        ("advise", [{"mr": "sql", "forms": "SELECT 1"}], "forms: Input should be a valid list", None),
        ("advise", [{"mr": "sql", "forms": ["SELECT 1"], "utterances": []}], "0 utterances for 1 forms", None),
        ("advise", [{"mr": "sql", "forms": FIVE_FORMS}], "Give the right one as mr", "formalism"),
        ("advise", ["example/top"], "Unknown notation", None),
    ],
)
def test_a_route_answers_a_mistake_as_data(client, route, arguments, message, cause):
    found = client.predict(*arguments, api_name=f"/{route}_json")
    assert message in found["error"] and found["cause"] == cause


def test_rows_are_not_handed_out_against_their_licence():
    assert [name for name in COMPARABLE if not parse_sources([name])[0].licence.allows_sharing] == ["atis"]
    rows = parse_source("example/sql").rows()[:80]
    data, page = jobs.advise("mine", Notation("sql", rows, "mine", may_share=False), {})
    assert data["advice"] and data["rewritten"] is None
    assert "Download" not in page and "--output rewritten.jsonl" in page


def test_the_page_has_a_fix_for_every_cause_and_names_no_flag():
    fixes = wording.page_fixes("first")
    assert fixes.keys() == set(Cause) and not re.search("--|=", " ".join(fixes.values()))
    results = [iss(FIVE_FORMS, "funql", k=2, max_pairs=1), iss(FIVE_FORMS, "funql"), iss(["a(x)", "b(x)"], "funql")]
    warnings = " ".join(warning for result in results for warning in result.warnings)
    assert warnings.count("--") == 3 and not re.search("--|max_pairs", wording.without_flags(warnings))


def test_no_public_tunnel_is_asked_for(monkeypatch, trained):
    """Left to itself, Gradio opens one in a hosted notebook."""
    asked = {}
    monkeypatch.setattr("gradio.Blocks.launch", lambda app, **options: asked.update(options))
    layout.launch([trained])
    assert asked["share"] is False


@pytest.mark.parametrize(
    ("utterance", "task", "message"),
    [
        ("", "example/sql", "Type a question"),
        ("a" * 1001, "example/sql", "past the limit"),
        ("a", "top", "Unknown task"),
    ],
)
def test_mistakes_in_parsing(trained, utterance, task, message):
    assert message in next(cards(parsing.Parsers([trained]), utterance, task))[0]


def test_two_columns_of_one_table():
    table = "old\tnew\n" + "".join(f"{form}\t{form.replace('count', 'tally')}\n" for form in FIVE_FORMS)
    page = compared(Given("funql", "old", table, None), Given("funql", "new", "", None))
    assert "<b>old</b>" in page and "<b>new</b>" in page and "Download the report" in page


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (NOTHING, "Paste or upload"),
        (Given("my.lark", "", LINES, None), "Choose the formalism"),
        (Given("funql", "", "forms.txt", None), "line 1: not valid funql"),
        (Given("funql", "", "a(x)\n" * (limits.MAX_ROWS + 1), None), "past the limit of 5,000"),
        (Given("funql", "", "x" * (limits.MAX_BYTES + 1), None), "past the limit of 2 MB"),
    ],
)
def test_mistakes_in_comparing(write, given, message):
    write("forms.txt", LINES)
    assert escape(message) in compared(given)


def test_only_listed_corpora_can_be_named(write):
    with pytest.raises(MrkitError, match="Choose one of"):
        comparing.compared_corpus(write("forms.txt", LINES), aligned=False, delta=3, k=3)


def test_work_is_limited_in_time(monkeypatch):
    monkeypatch.setattr(comparing, "MAX_SECONDS", 0.001)
    assert "takes longer than" in compared(Given("funql", "", LINES, None))


@pytest.mark.parametrize(
    ("text", "header", "size"),
    [
        ("id,ask,old,new\n1,who,a(x),b(x)\n2,what,a(y),b(y)\n", ["id", "ask", "old", "new"], 2),
        (LINES, ["Question", "Form"], 5),
        ('{"Query": "who", "Form": "a(x)"}\n', ["Query", "Form"], 1),
    ],
)
def test_a_preview_needs_no_formalism(text, header, size):
    preview = Given("", "", text, None).preview()
    assert (preview.header, preview.size, len(preview.lines)) == (header, size, min(size, 3))


def test_rows_that_cannot_be_read_have_no_preview(write):
    assert Given("", "", "", write("book.xlsx", b"PK")).preview() is None


def test_a_corpus_that_cannot_be_had_names_no_setting_of_the_server(monkeypatch, tmp_path):
    monkeypatch.setenv("MRKIT_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(notations, "_read", notations._read.__wrapped__)
    with pytest.raises(MrkitError, match=r"^This server cannot get the rows of jobs\. Choose another corpus\.$"):
        notations.corpus_notations("jobs")


def test_a_split_column_is_kept_to():
    text = "sql,split\nSELECT a FROM t,train\nSELECT b FROM t,test\n"
    assert [row.target for row in Given("sql", "", text, None).rows("the first", False)] == ["SELECT a FROM t"]
