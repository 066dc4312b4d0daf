"""Seeded changes to SQL statements, with SQLite as the judge of their syntax and their answers."""

import random
import sqlite3
from contextlib import closing

import pytest

from mr_forms import get_formalism
from mr_forms.scoring.matching import same_meaning
from support.sql import QUERIES, SCHEMA

SQL = get_formalism("sql")
WORDS = sorted({word for query in QUERIES for word in SQL.notation.split(query)})
ALIASES = {"s", "p", "t", "n", "big", "load", "size", "top", "least"}
# Words whose loss may change nothing: defaults, names that nothing uses, and the marks that go with them.
OPTIONAL = {"AS", "INNER", "size", "n"}


def answer(query):
    """The rows that it gives and the tables that it leaves, or SQLite's complaint."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(SCHEMA)
        try:
            rows = database.execute(query).fetchall()
        except sqlite3.Error as error:
            return str(error)
        tables = [database.execute(f"SELECT * FROM {table}").fetchall() for table in ("ship", "port")]
        return rows if "ORDER BY" in query else sorted(rows, key=repr), tables


def small_changes(words):
    """Each word dropped, and each swapped with the next."""
    for index in range(len(words)):
        yield [*words[:index], *words[index + 1 :]]
        yield [*words[:index], *words[index : index + 2][::-1], *words[index + 2 :]]


def random_changes(words, seed, count):
    generator = random.Random(seed)
    for _ in range(count):
        changed, (one, other) = list(words), generator.sample(range(len(words)), 2)
        yield [*words[:one], generator.choice(WORDS), *words[one + generator.randrange(2) :]]
        changed[one], changed[other] = changed[other], changed[one]
        yield changed


def is_equivalent(one, other):
    return SQL.reads(other) and same_meaning(SQL, one, other)


@pytest.mark.parametrize("query", QUERIES)
def test_equivalent_statements_give_the_same_answer(query):
    words, expected = SQL.notation.split(query), answer(query)
    assert not isinstance(expected, str)
    for changed in map(" ".join, [*small_changes(words), *random_changes(words, seed=11, count=100)]):
        # Other dialects need no AS before the alias of a table that is changed.
        adds_alias = words[0] in ("UPDATE", "DELETE") and len(SQL.notation.split(changed)) > len(words)
        if is_equivalent(query, changed) and not adds_alias:
            assert answer(changed) == expected, changed


@pytest.mark.parametrize("query", QUERIES)
def test_every_word_counts(query):
    words = SQL.notation.split(query)
    for index, word in enumerate(words):
        before, after = words[:index], words[index + 1 :]
        is_spare = word in OPTIONAL or words[index : index + 3] == ["IS", "NOT", "NULL"]  # SQLite needs no IS there
        if not is_spare:
            assert not is_equivalent(query, " ".join([*before, *after])), word
            assert not is_equivalent(query, " ".join([*before, "97" if word.isdigit() else "other", *after])), word


@pytest.mark.parametrize("query", QUERIES)
def test_a_small_change_that_sqlite_refuses_is_malformed(query):
    for changed in map(" ".join, small_changes(SQL.notation.split(query))):
        complaint = answer(changed)
        # Other dialects have OFFSET without LIMIT.
        if isinstance(complaint, str) and "syntax error" in complaint and '"OFFSET"' not in complaint:
            assert not SQL.reads(changed), changed


@pytest.mark.parametrize("query", QUERIES)
def test_what_sqlite_reads_has_no_fault(query):
    """With an ILIKE, SQLite refuses the whole, so that the outline alone decides."""
    if query.startswith(("SELECT", "WITH")):
        assert SQL.parse(f"SELECT * FROM ({query}) AS whole WHERE a ILIKE 'x'")
    else:
        assert SQL.parse(f"{query} RETURNING a ILIKE 'x'")


def respell(word, generator):
    if word in ALIASES:
        word += "_renamed"
    if word[0].isalpha():
        word = generator.choice([str.lower, str.upper, str.title])(word)
    return {"<>": "!=", "10.5": "1.05e1", "20": "20.0", "15": "(15)"}.get(word, word)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("query", QUERIES)
def test_respelling_changes_nothing(query, seed):
    generator = random.Random(seed)
    gaps = [" ", "\n", "\t ", " /* or; 'not */ ", " -- AND 1\n"]
    words = [respell(word, generator) for word in SQL.notation.split(query)]
    respelled = "".join(word + generator.choice(gaps) for word in words) + generator.choice(["", ";", "; -- end"])
    assert is_equivalent(query, respelled), respelled
