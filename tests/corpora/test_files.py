"""Files as people really save them read like clean ones."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_corpora.files import Reading, read_content
from mr_corpora.predictions import read_predictions
from mr_forms import MrkitError, get_formalism

ROWS = [
    ("Which boats, if any, sail to Zürich?", "SELECT a, b FROM boat WHERE port = 'Zürich; HB'"),
    ('Who owns "Blue"?', 'SELECT owner FROM boat WHERE name = "Blue"'),
    ("How many boats", "SELECT COUNT(*) FROM boat"),
]
FORMS = [form for _, form in ROWS]
RECORDS = [{"ID": index, "Question": question, "SQL": form} for index, (question, form) in enumerate(ROWS)]


def read(name, content, mr="sql", **options):
    content = content if isinstance(content, bytes) else content.encode()
    return read_content(content, name, Reading(formalism=mr and get_formalism(mr), **options))


def pairs(*arguments, **options):
    return [(row.utterance, row.target) for row in read(*arguments, **options)]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


HEADED = [("question", "sql"), *ROWS]
CLEAN = {
    "bare.tsv": "".join(f"{question}\t{form}\n" for question, form in ROWS),
    "headed.tsv": "".join(f"{question}\t{form}\n" for question, form in HEADED),
    "quoted.tsv": table(HEADED, delimiter="\t"),
    "bare.csv": table(ROWS),
    "headed.csv": table(HEADED),
    "semicolons.csv": table(HEADED, delimiter=";"),
    "all-quoted.csv": table(HEADED, quoting=csv.QUOTE_ALL),
    "titled.csv": table([("Boat questions", ""), ("", ""), *HEADED]),
    "gaps.csv": table([HEADED[0], ("", ""), ROWS[0], (), *ROWS[1:], ("", "")]),
    "padded.csv": table([(f" {question} ", f" {form} ") for question, form in HEADED]),
    "swapped.csv": table([("TARGET", "note", "Utterance"), *((form, "", question) for question, form in ROWS)]),
    "rows.jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "rows.json": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "columns.json": json.dumps({"text": [question for question, _ in ROWS], "query": FORMS}),
    "spider.json": json.dumps([{"question": q, "query": form, "sql": {"from": []}} for q, form in ROWS]),
}
SAVINGS = {
    "plain": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "empty lines around": lambda text: f"\n\n{text}\n\n".encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", CLEAN)
def test_every_format_however_it_is_saved(name, saving):
    assert pairs(name, SAVINGS[saving](CLEAN[name])) == ROWS


@pytest.mark.parametrize("name", CLEAN)
def test_every_format_without_a_formalism(name):
    assert pairs(name, CLEAN[name], mr=None) == ROWS


def test_parquet():
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(RECORDS), sink)
    assert pairs("rows.parquet", sink.getvalue()) == ROWS


@pytest.mark.parametrize("name", ["forms.txt", "forms.sql", "forms.csv", "standard input"])
def test_plain_lines_are_not_split_at_commas(name):
    assert [row.target for row in read(name, "\n".join(FORMS))] == FORMS


@pytest.mark.parametrize(
    ("mr", "forms"),
    [
        (
            "sql",
            ["SELECT a\nFROM t\nWHERE b = 1\n  AND c = 2", "WITH w AS (\n  SELECT 1\n)\nSELECT * FROM w;", FORMS[2]],
        ),
        ("funql", ["answer(\n  boat(all)\n)", "answer(port(all))"]),
        ("json", ['{\n  "name": "go"\n}', '{"name": "stop"}']),
    ],
)
def test_forms_over_several_lines(mr, forms):
    assert [row.target for row in read("forms.txt", "\n".join(forms), mr)] == forms
    rows = read("forms.csv", table([("question", "form"), *(("q", form) for form in forms)]), mr)
    assert [row.target for row in rows] == forms
    assert rows[1].place == "forms.csv, row 3"


PASTED = {
    "json": ['{"name": "go", "arguments": {"to": "Cork"}}', '{\n  "name": "stop"\n}', '[{"name": "wait"}]'],
    "sql": ['SELECT a FROM b WHERE c = "x"', 'SELECT a\nFROM b\nWHERE c = "y"', 'SELECT a\n\tFROM "b"'],
}
ASKED = st.sampled_from(["all boats", 'who owns "Blue"', '"Blue" is whose', "two\nlines"])


@pytest.mark.parametrize("mr", PASTED)
@given(st.data(), st.sampled_from([[1], [0, 1], [1, 0]]), st.booleans())
def test_rows_pasted_from_a_spreadsheet(mr, data, order, has_header):
    rows = data.draw(st.lists(st.tuples(ASKED, st.sampled_from(PASTED[mr])), min_size=1, max_size=4))
    lines = [[row[index] for index in order] for row in [("question", "target")] * has_header + rows]
    copied = [['"' + cell.replace('"', '""') + '"' if "\n" in cell else cell for cell in line] for line in lines]
    found = read("pasted", "".join("\t".join(line) + "\n" for line in copied), mr)
    assert [row[:2] for row in found] == [(question * (0 in order), form) for question, form in rows]
    assert found[-1].line == len(lines)


def test_a_malformed_form_swallows_no_other():
    forms = ["answer(boat(all)", "answer(port(all))", "answer(cargo(all)))"]
    assert [row.target for row in read("forms.txt", "\n".join(forms), "funql")] == forms


def test_penman():
    text = "# a note\n\n# ::id 1\n# ::snt Boys go.\n(g / go-02\n   :ARG0 (b / boy))\n\n# ::snt Hi\n(h / hi)\n"
    rows = read("graphs.txt", text, "amr")
    assert [(row.utterance, row.line) for row in rows] == [("Boys go.", 5), ("Hi", 9)]
    assert rows[0].target == "(g / go-02\n   :ARG0 (b / boy))"


def test_json_forms_may_be_objects_in_their_rows():
    call = {"name": "go", "arguments": {"to": "Cork"}}
    [(question, form)] = pairs("calls.jsonl", json.dumps({"utterance": "go to Cork", "target": call}), "json")
    assert (question, json.loads(form)) == ("go to Cork", call)


def test_options_override():
    content = table([("ask", "old", "new"), ("où", "SELECT 1", "SELECT 2")], delimiter=":").encode("cp1252")
    options = {"encoding": "cp1252", "delimiter": ":", "column": "NEW", "utterance": "ask"}
    assert pairs("a.txt", content, **options) == [("où", "SELECT 2")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "holds no forms"),
        ("a.csv", "question,sql\n", "holds no forms"),
        ("a.csv", "question,query,target\nq,SELECT 1,SELECT 2\n", "'question', 'query', 'target'"),
        ("a.csv", "question,sql\nq,SELECT a, b FROM t\n", "row 2: the row has 3 cells"),
        ("a.csv", 'question,sql\nq,"SELECT 1\nr,SELECT 2\n', "row 2: a cell starts with a quote"),
        ("a.csv", "question,sql\noù,SELECT 1\n".encode("cp1252"), "line 2: the text is not utf-8"),
        ("a.jsonl", '{"sql": "SELECT 1"}\n{"sql": \n', "not valid JSON"),
        ("a.parquet", "SELECT 1", "not a Parquet file"),
        ("a.xlsx", "PK", "Save the sheet as CSV"),
    ],
)
def test_refusals_name_the_cause(name, content, message):
    with pytest.raises(MrkitError, match=message):
        read(name, content)


PIECES = [*'\n\n\t,;"{}[]():# |\\', "question", "sql", "1", "²", "SELECT 1", "f(x)", "# ::snt a", '{"sql": ', "null"]


@pytest.mark.parametrize("name", ["a.txt", "a.tsv", "a.csv", "a.json", "a.jsonl", "a.parquet"])
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text() | st.binary(),
    st.sampled_from([None, "sql", "funql", "json", "amr", "text"]),
    st.fixed_dictionaries(
        {"column": st.sampled_from([None, None, "2", "sql"]), "predictions": st.booleans()},
        optional={"delimiter": st.sampled_from([",", " ", "tab"]), "with_utterances": st.just(True)},
    ),
)
def test_no_content_raises_another_error(name, content, mr, options):
    try:
        assert all(isinstance(row.target, str) for row in read(name, content, mr, **options))
    except MrkitError as error:
        assert name in str(error)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a(x)\n\nb(\n", ["a(x)", "", "b("]),
        ("\na(x)\n\n", ["", "a(x)", ""]),
        ("a(x)\r\nb(x)\r\nc(x)\r\n\r\n", ["a(x)", "b(x)", "c(x)"]),
        ("a(\n  x)\n\nb(x)\n\nc(x)\n", ["a(\n  x)", "b(x)", "c(x)"]),
    ],
)
def test_an_empty_prediction_is_a_row(write, content, expected):
    assert read_predictions(write("out.txt", content), get_formalism("funql"), 3) == expected
