"""The corpora's databases, built here from a few made-up rows in their files' formats."""

import sqlite3
from contextlib import closing

import pytest

from mr_corpora.databases import atis, corpus_database
from mr_forms import MrkitError
from support.huts import write_huts
from support.parsers import CHECKPOINT

FACTS = """\
raw_city('a(1)@x','oslo').
raw_language('a(1)@x', 'c++').
raw_salary('a(1)@x',900,single,year).
raw_job('a(1)@x',computer_science,'Baker, Senior',
    'Crumb (AS)','n/a',
    2,'n/a','MS \\ BS','n/a',
    '1/01/00').
raw_job('b@x',computer_science,'n/a','n/a','n/a','n/a','n/a','n/a','n/a','2/01/00').
"""
# Two forms with one answer, and one with another.
FORMS = {
    "funql": ["answer(loc_1(const(Oslo)))", "answer(salary_greater_than(900,year))", "answer(not(req_exp(job(all))))"],
    "prolog": ["answer(A,loc(A,oslo))", "answer(A,(language(A,B),const(B,c++)))", "answer(A,job(A))"],
    "lambda": ["(lambda $0:e (loc $0 oslo))", "(lambda $0:e (req_exp $0 2))", "(lambda $0:e (des_deg $0))"],
    "sql": ['SELECT job_id FROM city WHERE city_name = "OSLO"', "SELECT job_id FROM salary", "SELECT job_id FROM job"],
}


def rows(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchall()


@pytest.fixture
def jobs(write, monkeypatch):
    monkeypatch.setenv("MRKIT_DATA_DIR", "data")
    write("data/jobs/jobdata", FACTS)


def test_jobs_is_built_once_from_its_facts(jobs):
    database = corpus_database("jobs")
    assert rows(database, "SELECT job_id, title, company, req_exp, req_deg FROM job") == [
        ("a(1)@x", "Baker, Senior", "Crumb (AS)", 2, "MS \\ BS"),
        ("b@x", None, None, None, None),
    ]
    assert database.stat().st_mtime_ns == corpus_database("jobs").stat().st_mtime_ns


def test_atis_takes_its_columns_from_one_file_and_their_types_from_the_quotes(write, monkeypatch):
    monkeypatch.setattr(atis, "_FILES", {"column_table": "COL_TBL", "aircraft": "AIRCRAFT"})
    columns = ['"COLUMN_TABLE", "OWNER"', '"COLUMN_TABLE", "NAME"', '"AIRCRAFT", "CODE"', '"AIRCRAFT", "SEATS"']
    write("own/db/COL_TBL.TAB", "\n".join(columns))
    write("own/db/AIRCRAFT.TAB", '"1E1",\t\t0040\n"Z, Z",   ""\n\n')
    database = corpus_database("atis", "own")
    assert rows(database, "SELECT code, seats FROM aircraft WHERE code IN ('1e1', 'z, z')") == [
        ("1E1", 40),
        ("Z, Z", None),
    ]


def test_damaged_facts_are_refused_and_leave_no_database(write, monkeypatch, tmp_path):
    monkeypatch.setenv("MRKIT_CACHE", "cache")
    write("own/jobdata", "raw_city('a').")
    with pytest.raises(MrkitError, match="Cannot build the database of jobs"):
        corpus_database("jobs", "own")
    assert list((tmp_path / "cache").iterdir()) == []


@pytest.mark.parametrize("mr", FORMS)
def test_a_corpus_name_brings_its_database_and_predicates(mrkit, write, jobs, mr):
    gold, *predicted = FORMS[mr]
    files = write("predicted.txt", "\n".join(predicted)), write("gold.txt", f"{gold}\n{gold}")
    summary = mrkit.json("score", *files, "--mr", mr, "--database", "jobs")
    assert (summary["execution_match"], summary["failed_references"]) == (50, 0)


def test_a_corpus_brings_them_unasked_and_is_scored_without_them_too(mrkit, write):
    write("own/job_funql_test_fixed.tsv", f"jobs in oslo\t{FORMS['funql'][0]}")
    arguments = ["score", write("predicted.txt", FORMS["funql"][1]), "jobs/funql,dir=own"]
    assert "execution match is left out" in mrkit(*arguments).err
    assert "jobdata is missing" in mrkit.refusal(*arguments, "--database", "jobs")
    write("own/jobdata", FACTS)
    assert mrkit.json(*arguments)["execution_match"] == 100


def test_a_user_names_their_own(mrkit, write):
    write_huts()
    files = write("predicted.txt", "answer(largest(hut(all)))"), write("gold.txt", "answer(beds_2(10))")
    arguments = ["score", *files, "--mr", "funql", "--database", "huts.sqlite"]
    assert mrkit.json(*arguments, "--predicates", "huts.toml")["execution_match"] == 100
    assert "--predicates FILE" in mrkit.refusal(*arguments)
    assert "Cannot read other.toml" in mrkit.refusal(*arguments, "--predicates", "other.toml")


def test_eval_runs_the_tasks_that_can_use_what_is_named(mrkit, write):
    write_huts()
    rows = write("huts.tsv", "utterance\ttarget\nhuts\tanswer(hut(all))\ntents\tanswer(tent(all))\n")
    arguments = ["eval", CHECKPOINT, "--task", f"geoquery/funql={rows}", "--beams", 1]
    [summary] = mrkit.json(*arguments, "--database", "huts.sqlite", "--predicates", "huts.toml").values()
    assert (summary["failed_references"], "predicates:huts-" in summary["signature"]) == (1, True)
    assert "with --predicates" in mrkit.refusal(*arguments, "--database", "huts.sqlite")
    assert "--database" in mrkit.refusal(*arguments, "--predicates", "huts.toml")
