from html.parser import HTMLParser

import pytest

from metric_iss import Candidate, advise, compare, explain, iss
from mr_forms import FormError, MrkitError
from support.candidates import example
from support.forms import FIVE_FORMS


def test_candidates_are_ranked_by_their_own_scores():
    comparison = compare({mr: example(mr) for mr in ("sql", "funql")})
    assert list(comparison.results) == ["funql", "sql"]
    assert comparison.results["sql"] == iss(example("sql").forms, "sql")
    assert comparison.differences[0].clear and comparison.verdict[0].startswith("funql has the lowest ISS")


def test_a_tie_is_not_trusted():
    comparison = compare({"a": example("funql", slice(0, 200)), "b": example("funql", slice(100, 300))})
    assert not comparison.differences[0].clear
    assert "cannot be trusted" in comparison.verdict[0]


def test_aligned_candidates_share_their_pairs():
    forms, _, utterances, _ = example("sql", slice(None, 19, -1))
    shouted = Candidate(forms, "sql", [utterance.upper() + "?" for utterance in utterances])
    comparison = compare({"sql": shouted, "funql": example("funql", slice(300))}, aligned=True)
    one, other = comparison.results.values()
    assert comparison.matched == one.rows == other.rows == 280
    assert one.pairs == other.pairs > 0 and "aligned" in one.signature


def test_aligning_a_candidate_with_itself_changes_nothing():
    comparison = compare({"a": example("prolog"), "b": example("prolog")}, aligned=True)
    [difference] = comparison.differences
    assert comparison.results["a"].iss == iss(example("prolog").forms, "prolog").iss
    assert (difference.difference, difference.ci_low, difference.ci_high) == (0, 0, 0)


def test_refusals_name_the_candidate():
    with pytest.raises(FormError, match="new, row 1"):
        compare({"old": (FIVE_FORMS, "funql"), "new": (FIVE_FORMS, "sql")})
    with pytest.raises(MrkitError, match="old has none"):
        compare({"old": (FIVE_FORMS, "funql"), "new": example("sql")}, aligned=True)


def test_a_score_near_chance_suggests_strict_sql():
    forms = [
        f"SELECT {item} FROM {table}{test}"
        for item, table in zip("abcdef", "uvwxyz", strict=True)
        for test in ("", " WHERE k = 1")
    ]
    assert any("sql-strict" in warning for warning in iss(forms, "sql").warnings)


def test_contributions_add_up_to_the_score_and_edits_to_the_distance():
    found = explain(*example("sql")[:3], top=1000)
    assert sum(addition.contribution for addition in found.additions) == pytest.approx(found.result.iss)
    assert sum(addition.pairs for addition in found.additions) == found.result.pairs
    assert sum(distance * share for distance, share in found.histogram.items()) == pytest.approx(found.result.iss)
    for addition in found.additions:
        assert sum(edit.cost for edit in addition.example.edits) == addition.example.distance
    assert found.constructs["joins and their tables"] > 0.25


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_the_page_stands_alone_and_users_text_stays_text():
    markup = "<img/src=x/onerror=alert>"
    forms = [form.replace("loc", markup) for form in FIVE_FORMS]
    candidate = Candidate(forms, "funql", ["</q><script>"] * 5)
    for html in (
        explain(*candidate[:3], k=2).to_html(markup),
        compare({markup: candidate, "b": candidate}, k=2).to_html(),
    ):
        page = Page(html)
        assert "svg" in page.tags and not page.tags & {"img", "script", "link"}
        assert not page.attributes & {"src", "href", "onerror"}
        assert markup in page.text and "</q><script>" in page.text


def test_a_page_without_pairs_says_why():
    assert "no pairs" in Page(explain(FIVE_FORMS, "funql").to_html()).text


def test_a_notebook_shows_each_result_as_its_page_and_keeps_its_own_style():
    forms, asked = FIVE_FORMS, [f"<script>{index}" for index in range(5)]
    for found, heading in [
        (compare({"a": (forms, "funql", asked), "<script>": (forms, "funql", asked)}, k=2), "Ranking"),
        (explain(forms, "funql", asked, k=2), "The costliest conditions"),
        (advise(forms, "funql", asked, k=2), "Advice on"),
    ]:
        shown = found._repr_html_()
        assert heading in shown and heading in found.to_html() and ".mr-report {" in shown
        assert not any(part in shown for part in ["<script", "<html", "body {", ":root"])
