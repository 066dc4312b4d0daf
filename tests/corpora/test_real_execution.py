"""The corpora's logical forms give the right answers, as `benchmarks/execution.py` measures it."""

import runpy
from pathlib import Path

import pytest

from mr_corpora.source import parse_source

pytestmark = pytest.mark.corpora


@pytest.fixture(scope="module")
def benchmark():
    return runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "execution.py"))


def test_geoquerys_forms_give_the_published_answers(benchmark):
    for counts in benchmark["against_published_answers"]().values():
        assert counts["compared"] == 754
        assert counts["agree"] >= 0.97 * 754


@pytest.mark.parametrize(("corpus", "sample"), [("jobs", None), ("atis", 500)])
def test_forms_run_and_agree_with_their_sql(benchmark, corpus, sample):
    figures = benchmark["against_sql"](corpus, sample)
    assert [name for name, counts in figures.items() if counts["run"] < 0.98 * counts["forms"]] == []
    for notation in benchmark["NOTATIONS"]:
        assert figures[notation]["agree"] >= 0.85 * figures[notation]["compared"] > 400


@pytest.mark.parametrize("name", ["geoquery/lambda", "jobs/prolog", "jobs/sql", "atis/funql"])
def test_a_corpus_is_scored_on_its_own_database(mrkit, write, name):
    first, *forms = [row.target for row in parse_source(name).rows("test")]
    summary = mrkit.json("score", write("predicted.txt", "\n".join([first, *["none"] * len(forms)])), name)
    assert summary["failed_references"] <= 2
    assert summary["execution_match"] == 100 / (summary["rows"] - summary["failed_references"])
