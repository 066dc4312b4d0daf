"""Columns are chosen by the user's word, else by their names, else by what the formalism reads."""

import csv
import io

import pytest

from mr_corpora.files import Reading, Table, read_content
from mr_corpora.utterance_files import utterances_in
from mr_forms import MrkitError, get_formalism
from mr_forms.errors import Cause

QUESTIONS = ["all huts", "big huts"]
QUERIES = ["SELECT name FROM hut", "SELECT name FROM hut WHERE beds > 9"]
CALLS = ['{"name": "huts", "arguments": {}}', '{"name": "huts", "arguments": {"beds": 9}}']
GRAMMAR = 'start: NAME condition*\ncondition: "+" NAME\nNAME: /[a-z]+/\n%ignore " "\n'


def sheet(*columns, header=None):
    text = io.StringIO()
    csv.writer(text).writerows([*([header.split(",")] if header else []), *zip(*columns, strict=True)])
    return text.getvalue()


def read(content, mr, **options):
    rows = read_content(content.encode(), "a.csv", Reading(formalism=mr and get_formalism(mr), **options))
    return [row.utterance for row in rows], [row.target for row in rows]


@pytest.mark.parametrize("header", [None, "Question,SQL,Tool call", "Questions,Queries,Calls", "Frage,Abfrage,Aufruf"])
@pytest.mark.parametrize(("mr", "forms"), [("sql", QUERIES), ("json", CALLS)])
def test_each_formalism_reads_its_own_column(header, mr, forms):
    assert read(sheet(QUESTIONS, QUERIES, CALLS, header=header), mr, with_utterances=True) == (QUESTIONS, forms)


def test_forms_are_never_the_utterances():
    assert read(sheet(QUERIES, CALLS), "json") == (["", ""], CALLS)
    with pytest.raises(MrkitError, match="say which column holds the utterances"):
        read(sheet(QUERIES, CALLS), "json", with_utterances=True)


def test_without_a_header_the_utterances_come_before_the_forms():
    assert read(sheet(QUESTIONS, QUERIES, ["to do", "is fine"]), "sql") == (QUESTIONS, QUERIES)


def test_a_plural_names_a_column():
    content = sheet(["to do", "is fine"], QUESTIONS, QUERIES, header="Notes,Questions,SQL queries")
    assert read(content, "sql") == read(content, None) == (QUESTIONS, QUERIES)


@pytest.mark.parametrize("mr", ["sql", "text", None])
def test_ids_and_tokenised_utterances_are_passed_over(mr):
    assert read(sheet(["q1", "q2"], ["All huts!", "Big huts?"], QUESTIONS, QUERIES), mr) == (QUESTIONS, QUERIES)


def test_a_question_shows_each_columns_first_cell():
    malformed = [call.replace('"', "'") for call in CALLS]
    with pytest.raises(MrkitError) as raised:
        read(sheet(QUESTIONS, QUERIES, malformed, header="Question,SQL,Tool call"), "json")
    assert (raised.value.cause, raised.value.choices) == (Cause.FORM_COLUMN, ["Question", "SQL", "Tool call"])
    assert f"Question: all huts\n  SQL: {QUERIES[0]}\n  Tool call: {malformed[0]}\n" in str(raised.value)


def test_a_header_is_no_row_though_it_parses(write):
    grammar, forms = write("words.lark", GRAMMAR), ["hut", "hut + big"]
    for header in (None, "utterance,target"):
        assert read(sheet(QUESTIONS, forms, header=header), grammar, column="2") == (QUESTIONS, forms)
    unknown = sheet(QUESTIONS, forms, header="ask,meaning")
    with pytest.raises(MrkitError, match="could be a form"):
        read(unknown, grammar, column="2")
    with pytest.raises(MrkitError, match="could be a form"):
        read(sheet(forms, header="meaning"), grammar)
    assert read(unknown, grammar, column="meaning") == (QUESTIONS, forms)


def test_a_malformed_first_row_is_no_header():
    forms = ["SELECT FROM hut", QUERIES[1]]
    assert read(sheet(QUESTIONS, forms), "sql") == (QUESTIONS, forms)


def test_a_label_that_reads_like_a_name_is_no_header():
    assert read(sheet(QUESTIONS, ["order", "question"]), "text") == (QUESTIONS, ["order", "question"])


def test_a_query_that_lists_such_names_is_no_header():
    query = "SELECT id, text, query\nFROM log"
    assert [row.target for row in read_content(query.encode(), "a.sql", Reading(formalism=get_formalism("sql")))] == [
        query
    ]


def test_an_error_counts_a_sheets_rows(mrkit, write):
    write("a.csv", 'Huts,\n\nquestion,sql\nall,"SELECT a\nFROM hut"\n,\nbig,"SELECT a\nFROM hut WHERE"\n')
    assert "a.csv, row 6: not valid sql" in mrkit.refusal("iss", "a.csv", "--mr", "sql")


def test_a_source_may_say_where_a_row_is_from():
    for header in ("Request,Source,SQL", "Question,Source,SQL"):
        assert read(sheet(QUESTIONS, ["web", "app"], QUERIES, header=header), "sql") == (QUESTIONS, QUERIES)
    assert read(sheet(QUESTIONS, QUERIES, header="source,target"), "sql") == (QUESTIONS, QUERIES)


def test_an_input_beside_an_instruction_is_asked_about():
    header = "instruction,input,output"
    assert read(sheet(QUESTIONS, ["", ""], QUERIES, header=header), "sql") == (QUESTIONS, QUERIES)
    with pytest.raises(MrkitError, match="say which column holds the utterances"):
        read(sheet(QUESTIONS, ["", "in Saas"], QUERIES, header=header), "sql", with_utterances=True)


def test_ids_are_not_utterances_where_there_are_no_forms():
    records = [{"id": f"q{index}", "source": "web", "request": text} for index, text in enumerate(QUESTIONS)]
    assert utterances_in(Table.of_records("others", records)) == QUESTIONS


@pytest.mark.parametrize("first", ["// exported today", "```jsonl", '{"utterance": "cut o'])
def test_rows_are_not_taken_for_forms_after_a_malformed_first_line(first):
    reading = Reading(formalism=get_formalism("json"), predictions=True)
    rows = [f'{{"utterance": "huts", "target": {call}}}' for call in CALLS]
    with pytest.raises(MrkitError, match="line 1: not valid JSON"):
        read_content("\n".join([first, *rows]).encode(), "a.jsonl", reading)
    assert len(read_content("\n".join([first, *CALLS]).encode(), "a.jsonl", reading)) == 3
