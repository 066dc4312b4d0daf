import random
from pathlib import Path

import pytest

from metric_iss import advise, compare, iss, trials
from metric_iss.advice import advised_rewrites
from mr_forms import FormError
from support.forms import FIVE_FORMS
from support.rewriting import rows_in, sparql_rows, sql_rows


def advice_on(rows, mr, **options):
    return advise([form for _, form in rows], mr, [said for said, _ in rows], **options)


@pytest.fixture(scope="module")
def on_sql():
    return advice_on(sql_rows(count=80), "sql")


def test_it_finds_the_joins_and_the_repeated_conditions(on_sql):
    assert {"joins", "factor"} <= set(on_sql.advice)
    assert on_sql.iss_before == iss([form for _, form in sql_rows(count=80)], "sql").iss
    assert on_sql.iss_after < 0.7 * on_sql.iss_before
    assert [trial.iss for trial in on_sql.candidates] == sorted(trial.iss for trial in on_sql.candidates)
    joins = next(trial for trial in on_sql.candidates if trial.rewrites == ("joins",))
    assert joins.ci_low < joins.change < joins.ci_high < 0
    # A table that a query names twice comes back with other aliases.
    assert joins.rewritten == 1 and 0 < joins.own_text < 0.97 and "joins" not in on_sql.auto
    assert (joins.example.utterance, joins.example.before) in sql_rows(count=80)
    assert "prediction" in on_sql.verdict[-1]


def test_the_order_of_rows_does_not_count(on_sql):
    assert advice_on(random.Random(0).sample(sql_rows(count=80), 80), "sql") == on_sql


def test_a_sample_of_pairs_gives_much_the_same(on_sql, monkeypatch):
    monkeypatch.setattr(trials, "_LEAST_TEMPLATES", 30)
    sampled = advice_on(sql_rows(count=80), "sql")
    assert sampled.sampled < sampled.pairs and on_sql.sampled is None
    assert sampled.iss_before == on_sql.iss_before
    assert sampled.iss_after == pytest.approx(on_sql.iss_after, rel=0.25)


def test_triples_that_are_only_sorted_follow_the_utterance():
    found = advice_on(sparql_rows(), "sparql")
    assert found.advice == found.auto == ["implied", "factor", "order"]


def test_arbitrary_names_of_variables_are_advised_against_though_iss_cannot_see_them():
    found = advice_on(rows_in("lambda"), "lambda")
    assert "variables" in found.advice and "variables" not in found.auto


def test_auto_leaves_out_what_changes_the_users_text():
    rows = [(said, form.replace("WHERE ", "WHERE (") + ")") for said, form in sql_rows(count=60) if "MIN" not in form]
    forms, utterances = [form for _, form in rows], [said for said, _ in rows]
    assert "joins" in advised_rewrites(forms, "sql", utterances)
    assert "joins" not in advised_rewrites(forms, "sql", utterances, own_text=True)


@pytest.mark.parametrize(
    ("forms", "mr", "k", "words"),
    [
        (FIVE_FORMS, "funql", 2, "No rewrite applies: these forms stay as they are under implied, values, order"),
        (["f(a=1)", "f(b=1, a=1)"], "term", 1, "Nothing helps"),
        (["f(B)", "f(B,g(B))"], "prolog", 9, "undefined"),
        (["[IN:A b ]", "[IN:A [SL:B c ] ]"], "top", 1, "No rewrite applies to top, so none was tried"),
    ],
)
def test_it_says_when_nothing_helps(forms, mr, k, words):
    found = advise(forms, mr, k=k)
    assert found.advice == [] and found.iss_after == found.iss_before
    assert words in found.verdict[0] and words in found.to_html()


def test_the_table_leaves_out_rewrites_that_change_nothing():
    found = advise(["f(A)", "f(B)", "f(B,g(B))", "f(A,g(A))"], "prolog", k=1)
    assert {name for trial in found.candidates for name in trial.rewrites} <= {"variables", "factor"}
    assert found.candidates and all(trial.rewritten for trial in found.candidates)


def test_malformed_forms_are_refused_or_skipped():
    with pytest.raises(FormError, match="row 6"):
        advise([*FIVE_FORMS, "answer("], "funql")
    assert advise([*FIVE_FORMS, "answer("], "funql", k=2, skip_invalid=True).iss_before == 2


def test_the_page_keeps_users_text_as_text():
    rows = [(f"<script>{said}", form) for said, form in sql_rows(count=30)]
    page = advice_on(rows, "sql").to_html("<b>ships")
    assert "&lt;script&gt;" in page and "<script>" not in page and "<b>ships" not in page


def test_aligning_counts_the_questions_that_a_candidate_merges():
    tests = ["", " WHERE a = 1", " WHERE b = 1", " WHERE a = 1 AND b = 1", " WHERE b = 1 AND a = 1"]
    plain = [f"SELECT x FROM t{test}" for test in tests]
    full = [*plain, *(f"{form} ORDER BY x LIMIT 1" for form in plain[:2])]
    said = [f"question {letter}" for letter in "abcdefg"]
    tidy = [form.replace("b = 1 AND a = 1", "a = 1 AND b = 1") for form in full]
    candidates = {"full": full, "lossy": [*plain, *plain[:2]], "tidy": tidy}
    found = compare({name: (forms, "sql", said) for name, forms in candidates.items()}, aligned=True, k=1)
    assert found.merged == {"full": 0, "lossy": 4, "tidy": 0}
    assert {name: result.templates for name, result in found.results.items()} == {"full": 7, "lossy": 5, "tidy": 6}
    warned = [name for name, result in found.results.items() if "tells apart" in " ".join(result.warnings)]
    assert warned == ["lossy"] and "makes 4 questions the same" in found.verdict[0]
    assert compare({name: (forms, "sql") for name, forms in candidates.items()}).merged is None


def test_a_merged_pair_is_shown_without_aligning(mrkit, write):
    said = ["huts", "the <b>highest</b> hut", "big huts", "old huts"]
    full = ["SELECT x FROM t", "SELECT x FROM t ORDER BY y LIMIT 1", *(f"SELECT x FROM t WHERE {c} = 1" for c in "ab")]
    lossy = [full[0], full[0], *full[2:]]
    write("rows.csv", "\n".join(map(",".join, [("question", "full", "lossy"), *zip(said, full, lossy, strict=True)])))
    command = ("compare", "full=rows.csv,column=full", "lossy=rows.csv,column=lossy", "--mr", "sql", "--k", 1)
    found = mrkit.json(*command)
    assert found["merged"] == {"full": 0, "lossy": 2}
    assert found["merged_pairs"] == {
        "lossy": {"utterances": said[:2], "forms": lossy[:2], "told_apart_by": "full", "other_forms": full[:2]}
    }
    assert f"lossy has one template for 'huts' and '{said[1]}'" in mrkit(*command, "--html", "page.html").out
    assert "&lt;b&gt;highest&lt;/b&gt; hut&#39;, which full tells apart" in Path("page.html").read_text()
    # Neither an empty cell nor a candidate without utterances hides it.
    candidates = {"a": (full, "sql", said), "b": (lossy, "sql", [*said[:3], float("nan")]), "c": (full, "sql")}
    assert compare(candidates, k=1).merged == {"a": 0, "b": 2}
