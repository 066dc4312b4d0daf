import pytest

import metric_iss
import mr_corpora
from mr_corpora.catalog import CORPORA
from mr_corpora.databases import own_database
from mr_corpora.source import parse_source
from mr_forms.scoring import score

pytestmark = pytest.mark.corpora

PUBLIC = [
    f"{name}/{c}" for name, corpus in CORPORA.items() for c, config in corpus.configs.items() if not config.own_copy
]
# GeoQuery's translations share their forms.
PUBLIC = [name for name in PUBLIC if not name.startswith("mgeoquery/") or "funql" in name or name.endswith("-en")]


@pytest.mark.parametrize("name", PUBLIC)
def test_every_row_loads_and_parses_and_there_is_a_score(name):
    corpus, source = mr_corpora.load(name), parse_source(name)
    assert list(corpus.num_rows.values()) == [size for size in source.config.sizes if size]
    results = [metric_iss.iss(list(split["target"]), source.formalism, max_pairs=5000) for split in corpus.values()]
    assert [result.rows for result in results] == list(corpus.num_rows.values())
    # A form that is only an intent never gains a condition. AMR's sentences are too unlike each other, as are the
    # requests for thousands of tools.
    assert (results[0].iss is None) == name.startswith(("clinc/", "amr/", "seal-tools/"))


def test_the_reference_figures_of_geoquery_funql(mrkit):
    result = mrkit.json("iss", "geoquery/funql")
    assert (result["templates"], result["pairs"]) == (245, 293)
    assert [round(result[key], 5) for key in ("iss", "coverage", "size", "depth")] == [
        2.62457,
        0.81833,
        5.97667,
        5.78833,
    ]


def test_joins_are_the_cost_of_atis_sql(mrkit):
    assert next(iter(mrkit.json("explain", "atis/sql", "--top", 1)["constructs"])) == "joins and their tables"


def test_the_template_split_tests_on_new_templates():
    source = parse_source("geoquery/funql-template")
    template, parse = source.formalism.template, source.formalism.parse
    train, test = ({template(parse(row.target)) for row in source.rows(split)} for split in ("train", "test"))
    assert (len(train), len(test), len(train & test)) == (149, 136, 0)


def test_clinc_has_out_of_scope_requests_for_each_split():
    source = parse_source("clinc")
    assert [len(source.out_of_scope(split)) for split in source.splits] == [100, 100, 1000]
    assert len({row.target for row in source.rows()}) == 150


@pytest.mark.parametrize("name", ["geoquery/sql", "geoquery/sql-template"])
def test_geoquerys_queries_run_on_its_database(name):
    forms = [row.target for row in parse_source(name).rows("test")]
    summary = score(forms, forms, "sql", database=own_database(parse_source(name))).summary
    assert summary["execution_match"] == 100
    assert summary["failed_references"] <= 5
