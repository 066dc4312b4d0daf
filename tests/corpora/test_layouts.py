"""The layouts of benchmarks' files, and of what pandas writes."""

import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_corpora.files import Reading, read_content, text
from mr_corpora.files.columns import column_values
from mr_corpora.source import parse_source
from mr_forms import MrkitError, get_formalism

ROWS = [(f"boats of port {number}", f"SELECT name FROM boat WHERE port = {number}") for number in range(12)]
CALL = {"name": "sail", "arguments": {"to": "Cork"}}


def read(name, content, mr="sql", **options):
    content = content if isinstance(content, str) else json.dumps(content)
    return read_content(content.encode(), name, Reading(formalism=mr and get_formalism(mr), **options))


def pairs(*arguments, **options):
    return [(row.utterance, row.target) for row in read(*arguments, **options)]


def forms(*arguments, **options):
    return [row.target for row in read(*arguments, **options)]


@pytest.mark.parametrize("name", ["a.json", "standard input"])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records", "values"])
@pytest.mark.parametrize("index", [range(12), range(5, 29, 2), [f"q{number}" for number in range(12)]], ids=str)
def test_pandas_json(name, orient, index):
    frame = pd.DataFrame(ROWS, columns=["question", "sql"], index=index)
    assert pairs(name, frame.to_json(orient=orient)) == ROWS


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records"])
def test_pandas_json_of_bare_forms(orient):
    queries = [query for _, query in ROWS]
    assert forms("a.json", pd.Series(queries).to_json(orient=orient)) == queries
    assert forms("a.json", pd.DataFrame(queries).to_json(orient=orient)) == queries


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records", "values"])
def test_pandas_json_of_json_forms(orient):
    frame = pd.DataFrame({"utterance": ["to Cork", "again"], "target": [CALL, CALL]})
    assert forms("a.json", frame.to_json(orient=orient), "json") == [json.dumps(CALL)] * 2


QUESTION = {"id": 1, "question": [{"string": "all boats"}], "query": {"sparql": "ASK { ?b a :Boat }"}, "kind": "yes"}


@pytest.mark.parametrize("content", [QUESTION, [QUESTION], {"dataset": {"id": "x"}, "questions": [QUESTION]}])
def test_nested_fields(content):
    options = {"column": "query.SPARQL", "utterance": "question.0.string"}
    assert pairs("a.json", content, "sparql", **options) == [("all boats", "ASK { ?b a :Boat }")]
    with pytest.raises(MrkitError, match=r",column= after the file: 'query\.sparql'"):
        read("a.json", content, "sparql")
    with pytest.raises(MrkitError, match=r",utterance= after the file: 'question\.0\.string'"):
        read("a.json", content, "sparql", column="query.sparql", with_utterances=True)
    with pytest.raises(MrkitError, match=r"no field 'query\.sql'.*'query\.sparql'"):
        read("a.json", content, "sparql", column="query.sql")


def test_a_key_may_have_a_dot():
    assert forms("a.json", [{"a.b": "SELECT 1", "a": {"b": "SELECT 2"}}], column="a.b") == ["SELECT 1"]


@pytest.mark.parametrize(("mr", "form"), [("term", "sail(to='Cork')"), ("json", json.dumps(CALL)), ("sql", ROWS[0][1])])
def test_a_list_of_one_form_is_that_form(mr, form):
    frame = pd.DataFrame({"question": [["go"]] * 2, "ground_truth": [[form]] * 2})
    assert pairs("a.jsonl", frame.to_json(orient="records", lines=True), mr) == [("go", form)] * 2
    assert forms("a.csv", frame.to_csv(), mr) == [form] * 2
    assert read_content(frame.to_parquet(), "a.parquet", Reading(formalism=get_formalism(mr)))[0].target == form


def test_a_list_of_several_forms_is_asked_about():
    row = {"question": "go", "sql": ["SELECT 1", "SELECT 2"]}
    with pytest.raises(MrkitError, match=r"line 1: 'sql' is not a single string.*'sql\.0', 'sql\.1'"):
        read("a.jsonl", row)
    assert forms("a.jsonl", row, column="sql.1") == ["SELECT 2"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.txt"])
@pytest.mark.parametrize(
    "form",
    [
        CALL,
        [CALL, CALL],
        {"name": "search", "input": {"query": "boats"}},
        {"type": "tool_use", "id": "t1", "name": "sail", "input": {}},
        {"id": "c1", "type": "function", "function": CALL},
        {"name": "say", "text": "ahoy"},
        {"action": "move", "target": "Cork"},
        {"intent": "sail", "slots": [{"text": "Cork", "output": "port"}]},
        {"tool_calls": [CALL]},
        {"query": "boats", "limit": 5},
    ],
    ids=json.dumps,
)
@pytest.mark.parametrize("count", [1, 2])
def test_a_json_form_is_no_row(name, form, count):
    content = json.dumps([form] * count) if name == "a.json" else f"{json.dumps(form)}\n" * count
    assert forms(name, content, "json") == [json.dumps(form)] * count


@pytest.mark.parametrize(
    "row",
    [
        {"utterance": "go", "call": CALL},
        {"id": 3, "text": "go", "tool_call": CALL},
        {"query": "go", "answer": json.dumps(CALL)},
        {"input": "go", "output": CALL},
        {"question": "go", "type": "simple", "target": CALL},
        {"target": CALL},
    ],
    ids=json.dumps,
)
def test_a_json_row_is_no_form(row):
    for name, content in [("a.jsonl", row), ("a.txt", row), ("a.json", [row])]:
        assert forms(name, content, "json") == [json.dumps(CALL)]


def test_a_row_with_a_malformed_json_form_is_still_a_row():
    assert forms("a.jsonl", {"target": "oops"}, "json") == ["oops"]
    assert forms("a.jsonl", '{"target": {"a": 1, "a": 2}}', "json") == ['{"a": 1, "a": 2}']


@pytest.mark.parametrize(
    ("item", "key"),
    [
        ({"query": {"match": {"port": "Cork"}}}, "query"),
        ({"name": "move", "target": {"x": 1}}, "target"),
        ({"verb": "move", "target": {"x": 1}}, "target"),
        ({"action": "say", "text": "ahoy", "output": {"channel": 16}}, "output"),
        ({"text": "ahoy", "channel": {"number": 16}}, "channel"),
        ({"id": 1, "call": CALL}, "call"),
    ],
)
def test_what_could_be_a_row_or_a_form_is_asked_about(item, key):
    for name, content in [("a.jsonl", item), ("a.json", [item])]:
        with pytest.raises(MrkitError, match="could be a form, or a row"):
            read(name, content, "json")
        assert forms(name, content, "json", column=".") == [json.dumps(item)]
        assert forms(name, content, "json", column=key) == [json.dumps(item[key])]


def test_an_array_in_json_lines_is_a_form_only_on_one_line():
    assert forms("a.jsonl", [CALL, CALL], "json") == [json.dumps([CALL, CALL])]
    assert forms("a.jsonl", json.dumps([CALL, CALL], indent=2), "json") == [json.dumps(CALL)] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('```json\n["SELECT 1"]\n```', "line 1: .* at '```json'"),
        ('// boats\n["SELECT 1"]', "line 1: .* at '// boats'"),
        ('[\n"SELECT 1",\n]', "a comma stands before ']'"),
        ('{"sql": "SELECT 1",}', "a comma stands before '}'"),
    ],
)
def test_what_is_not_json_is_shown(content, message):
    with pytest.raises(MrkitError, match=message):
        read("a.json", content)


ENTRIES = [
    {
        "query-split": "test",
        "sql": ['SELECT name FROM boat WHERE port = "port1" AND owner LIKE "%who0%" AND crew = port10 ;', "SELECT 1"],
        "variables": [{"name": "who0", "example": "Ann"}, {"name": "port1", "example": "Cork"}, {"name": "port10"}],
        "sentences": [
            {"question-split": "train", "text": "port10 in port1 ?", "variables": {"port1": 'A"B', "port10": "4"}},
            {"question-split": "dev", "text": "who0 's", "variables": {"who0": "port1", "port1": "", "port10": 2}},
            {"question-split": "exclude", "text": "any", "variables": {"port10": "3"}},
        ],
    },
    {"query-split": "train", "sql": ["SELECT 2"], "sentences": [{"question-split": "test", "text": "two"}]},
]


def test_text2sql_data_has_its_variables_filled_in():
    assert pairs("a.json", ENTRIES)[:2] == [
        ('4 in A"B ?', 'SELECT name FROM boat WHERE port = "A""B" AND owner LIKE "%Ann%" AND crew = 4 ;'),
        ("port1 's", 'SELECT name FROM boat WHERE port = "Cork" AND owner LIKE "%port1%" AND crew = 2 ;'),
    ]
    with pytest.raises(MrkitError, match="line 1: in the layout of text2sql-data"):
        read("a.json", [{"sql": [], "sentences": []}])


def test_a_column_may_name_each_rows_split(write, mrkit):
    def sizes(options):
        source = parse_source(write("a.json", json.dumps(ENTRIES)) + options, "sql")
        return {split: len(source.rows(split, with_utterances=True)) for split in source.splits}

    assert sizes(",splits=none") == {"train": 4}
    assert sizes(",splits=question-split") == {"train": 1, "validation": 1, "test": 1}
    assert sizes(",splits=query-split,dev=a.json") == {"train": 1, "validation": 4, "test": 3}
    assert ",splits=question-split" in mrkit("iss", "a.json", "--mr", "sql").err
    for options, message in [
        ("", "split in several ways"),
        (",splits=sql", "names no train"),
        (",splits=query-split,test=a.json", "of its own"),
    ]:
        with pytest.raises(MrkitError, match=message):
            sizes(options)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gold.sql", 'SELECT a FROM t WHERE b = "x"\tsea_1\n'),
        ("a.tsv", "boats\tSELECT 1\tsea_1\n"),
        ("a.csv", "Database,question,SQL\nsea_1,boats,SELECT 1\n"),
        ("a.json", [{"db_id": "sea_1", "question": "boats", "query": "SELECT 1", "query_toks": ["SELECT"], "sql": {}}]),
        ("a.json", {"0": "SELECT 1\t----- bird -----\tsea_1"}),
    ],
)
def test_a_rows_database_is_under_db_id(name, content):
    [row] = rows = read(name, content)
    assert row.columns["db_id"] == "sea_1" and column_values(rows, "db_id", name) == ["sea_1"]
    assert row.target.startswith("SELECT") and row.utterance in ("", "boats")


def test_gzip(write, monkeypatch):
    packed = gzip.compress(pd.DataFrame(ROWS).to_csv(index=False, header=False).encode())
    source = parse_source(write("boats.CSV.gz", packed), "sql")
    assert (source.name, [row[:2] for row in source.rows()]) == ("boats", ROWS)
    with pytest.raises(MrkitError, match="damaged or cut off"):
        parse_source(write("cut.csv.gz", packed[:-9])).rows()
    with pytest.raises(MrkitError, match="is compressed"):
        read_content(packed, "upload.csv", Reading())
    monkeypatch.setattr(text, "MAX_UNPACKED", 100)
    with pytest.raises(MrkitError, match="unpacks past the limit"):
        parse_source("boats.CSV.gz").rows()


STATEMENTS = [
    "SELECT a FROM t;",
    "SELECT a FROM t WHERE b = '-- /*'",
    "SELECT a FROM t; -- that's all",
    "SELECT a FROM t\t-- grouped by",
    "SELECT a -- first\n-- , b\nFROM t\n\n/* why\n\nnot */\nWHERE c = 1;",
    "SELECT a FROM t; /* on\nSELECT b */",
    "/* two\nlines */ SELECT b FROM u",
]
COMMENTS = [
    "",
    "-- end",
    "  -- id, question, sql",
    "--\tSELECT 1",
    "/* a */",
    "/*\nquestion\tsql\n\nSELECT 1;\n*/",
    "-- it's (",
]


@given(st.lists(st.sampled_from(STATEMENTS) | st.sampled_from(COMMENTS)), st.sampled_from(STATEMENTS))
def test_comments_are_no_statements(pieces, statement):
    pieces.insert(len(pieces) // 2, statement)
    starts = [1 + "".join(piece + "\n" for piece in pieces[:index]).count("\n") for index in range(len(pieces))]
    expected = [(piece, start) for piece, start in zip(pieces, starts, strict=True) if piece in STATEMENTS]
    assert [(row.target, row.line) for row in read("a.sql", "\n".join(pieces))] == expected


def test_a_comment_that_is_never_closed_swallows_nothing():
    assert forms("a.sql", "SELECT 1 /* oops\nSELECT 2\n") == ["SELECT 1 /* oops", "SELECT 2"]


def test_an_utterance_may_look_like_a_comment():
    rows = [("# of boats", "ASK { ?b a <http://a/#b> }"), ("all ports", "ASK { ?p a :Port }")]
    content = "".join(f"{question}\t{query}\n" for question, query in rows)
    assert pairs("a.txt", content + "# end\n", "sparql") == rows
    assert pairs("a.txt", "#\tquestion\tsparql\n1\t# of boats\tASK {}\n", "sparql") == [("# of boats", "ASK {}")]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["all boats", "all\nboats", 'the "Blue"', '"Blue"\n\nboats', "a, b; c"]),
            st.sampled_from(["SELECT 1", 'SELECT "a"', "SELECT a\nFROM t", "SELECT a,\n\tb FROM t"]),
        ),
        min_size=1,
    ),
    st.sampled_from(["\t", ",", ";"]),
    st.booleans(),
)
def test_what_the_csv_module_writes_is_read_back(rows, delimiter, with_ids):
    content = io.StringIO()
    table = [("id", "question", "sql"), *((number, *row) for number, row in enumerate(rows))]
    csv.writer(content, delimiter=delimiter).writerows(row[not with_ids :] for row in table)
    assert pairs("a.tsv" if delimiter == "\t" else "a.csv", content.getvalue()) == rows


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('"all\nboats"\tSELECT 1\n', [("all\nboats", "SELECT 1")]),
        # A spreadsheet's clipboard quotes only the cells with line breaks.
        ('1\t"all\nboats"\tSELECT "a"\n2\tports\tSELECT 1\n', [("all\nboats", 'SELECT "a"'), ("ports", "SELECT 1")]),
        ('"boats\tSELECT 1\nof 12"\tSELECT 2\n', [('"boats', "SELECT 1"), ('of 12"', "SELECT 2")]),
    ],
)
def test_quote_marks_between_tabs(content, expected):
    assert pairs("a.tsv", content) == expected


KEYS = st.sampled_from(["0", "1", "sql", "question", "data", "index", "columns", "sentences", "text", "name", "pred"])
VALUES = st.recursive(
    st.sampled_from([None, 0, "", "SELECT 1", "a b", "{}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.txt"])
@given(
    st.lists(VALUES, min_size=1, max_size=2),
    st.sampled_from([None, "sql", "json", "text"]),
    st.fixed_dictionaries(
        {},
        optional={
            "column": st.sampled_from([".", "2", "sql.0"]),
            "predictions": st.just(True),
            "with_utterances": st.just(True),
        },
    ),
)
def test_no_json_raises_another_error(name, items, mr, options):
    try:
        assert all(isinstance(form, str) for form in forms(name, "\n".join(map(json.dumps, items)), mr, **options))
    except MrkitError as error:
        assert name in str(error)
