"""On every corpus, all the rewrites that suit it give each row back."""

from collections import Counter
from contextlib import closing

import pytest

from mr_corpora.databases import own_database
from mr_corpora.source import parse_source
from mr_forms.rewrites import fit_rewrites, rewrite_names
from mr_forms.scoring.database import Database, QueryError
from mr_forms.scoring.matching import same_meaning

pytestmark = pytest.mark.corpora

SOURCES = [f"{name}/{mr}" for name in ("geoquery", "jobs", "atis") for mr in ("sql", "prolog", "lambda", "funql")]


def round_trips(source, splits):
    """Each distinct row's form, with its rewritten and its restored form."""
    training = source.rows("train")
    forms, utterances = [row.target for row in training], [row.utterance for row in training]
    chain = fit_rewrites(rewrite_names(source.formalism), source.formalism, forms, utterances)
    for utterance, form in dict.fromkeys(row[:2] for split in splits for row in source.rows(split)):
        rewritten = chain.apply(form, utterance)
        yield form, rewritten, chain.undo(rewritten)


@pytest.mark.parametrize("name", [*SOURCES, "nlmaps", "cfq"])
def test_every_row_comes_back(name):
    source = parse_source(name)
    formalism, found = source.formalism, list(round_trips(source, source.splits))
    for form, restored in {(form, restored) for form, _, restored in found}:
        assert formalism.notation.same(form, restored) or same_meaning(formalism, form, restored), form
    changed = sum(form != rewritten for form, rewritten, _ in found)
    marked = sum("verbatim" in rewritten[:12].lower() for _, rewritten, _ in found)
    print(f"{name}: {len(found)} rows, {changed} rewritten, {marked} verbatim")
    assert changed > 0 and marked < 0.02 * len(found)


@pytest.mark.parametrize(("name", "split"), [("geoquery/sql", "train"), ("jobs/sql", "train"), ("atis/sql", "dev")])
def test_restored_sql_gives_the_same_rows(name, split):
    source, compared = parse_source(name), 0
    with closing(Database(own_database(source), seconds=1)) as database:
        for form, restored in {(form, restored) for form, _, restored in round_trips(source, [split])}:
            try:
                expected = Counter(database.rows(form, 100_000))
            except QueryError:
                continue
            database.seconds = 20
            assert Counter(database.rows(restored, 100_000)) == expected, form
            database.seconds, compared = 1, compared + 1
    print(f"{name}: {compared} queries give the same rows")
    assert compared > 250
