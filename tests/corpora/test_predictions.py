"""Predictions and references are never taken for each other, and a missing prediction moves no other."""

import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_corpora.predictions import read_predictions
from mr_corpora.source import parse_source
from mr_forms import MrkitError, get_formalism

QUESTIONS = ["which boats, if any", "all ports"]
GOLD = ["SELECT name FROM boat", "SELECT name FROM port"]
WRONG = ["SELECT 1", "SELECT a, b FROM cargo"]
BROKEN = ["SELECT FROM (", "no idea"]

WRITERS = {
    "a.csv": lambda frame: frame.to_csv(index=False),
    "indexed.csv": lambda frame: frame.to_csv(),
    "doubled.csv": lambda frame: frame.to_csv(index=False, lineterminator="\r\r\n"),
    "a.tsv": lambda frame: frame.to_csv(index=False, sep="\t"),
    "a.jsonl": lambda frame: frame.to_json(orient="records", lines=True),
    "a.csv.gz": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "a.parquet": lambda frame: frame.to_parquet(),
    **{
        f"{orient}.json": lambda frame, orient=orient: frame.to_json(orient=orient)
        for orient in ("columns", "index", "split", "table", "records")
    },
}


@pytest.fixture(params=WRITERS)
def save(request, write):
    return lambda **columns: write(request.param, WRITERS[request.param](pd.DataFrame(columns)))


def predictions(name, count=2, mr="sql"):
    return read_predictions(name, get_formalism(mr), count)


def references(name, mr="sql"):
    return [row.target for row in parse_source(name, mr).rows()]


@pytest.mark.parametrize(
    ("gold", "predicted", "forms"),
    [
        ("query", "predicted", WRONG),
        ("SQL", "Predicted SQL", BROKEN),
        ("gold_sql", "predSql", WRONG),
        ("reference", "hypothesis", ["", "SELECT 1"]),
        ("ground_truth", "generated_text", WRONG),
        ("label", "predict", WRONG),
        ("output", "t5_prediction", WRONG),
    ],
)
def test_each_side_reads_its_own_column(save, gold, predicted, forms):
    name = save(question=QUESTIONS, **{predicted: forms, gold: GOLD}, prediction_time=[0.5, 2])
    assert predictions(name) == forms
    assert references(name) == GOLD


def test_what_eval_writes(save):
    name = save(
        task="sql", utterance=QUESTIONS, target=GOLD, prediction=WRONG, form=WRONG, score=-0.1, exact_match=False
    )
    assert predictions(name) == WRONG
    assert references(name) == references(name, None) == references(name, "text") == GOLD
    assert [row.utterance for row in parse_source(name, "sql").rows(with_utterances=True)] == QUESTIONS


@pytest.mark.parametrize(
    "columns",
    [
        {"query": GOLD, "t5": WRONG},
        {"query": GOLD, "t5": BROKEN},
        {"query": GOLD, "t5": ["", ""]},
        {"target": GOLD, "output": WRONG},
        {"gold": GOLD},
        {"pred": WRONG, "t5_prediction": WRONG},
    ],
    ids=str,
)
def test_unclear_predictions_are_asked_for(save, columns):
    name = save(question=QUESTIONS, **columns)
    with pytest.raises(MrkitError, match="say which column holds the predictions"):
        predictions(name)
    chosen = list(columns)[-1]
    assert predictions(f"{name},column={chosen}") == columns[chosen]


def test_the_only_forms_in_a_file_are_its_predictions(save):
    assert predictions(save(id=["a", "b"], db_id="sea", question=QUESTIONS, sql=WRONG, seconds=[1.5, 2])) == WRONG


def test_references_that_are_named_so_outrank_other_forms(save):
    assert references(save(question=QUESTIONS, sql=WRONG, expected=GOLD)) == GOLD
    assert references(save(question=QUESTIONS, sql=GOLD, expected=["two rows", "none"])) == GOLD
    with pytest.raises(MrkitError, match="say which column holds the forms"):
        references(save(question=QUESTIONS, output=WRONG, label=GOLD))


def test_predictions_alone_have_an_iss(write, mrkit):
    write("a.csv", "question,predicted\nboats,SELECT 1\n")
    assert "its predictions are read" in mrkit("iss", "a.csv", "--mr", "sql").err


@pytest.mark.parametrize("delimiter", "\t,")
@pytest.mark.parametrize(
    "columns",
    [
        (GOLD, WRONG),
        (GOLD, BROKEN),
        (["SELECT (", "SELECT )"], GOLD),
        (QUESTIONS, GOLD, BROKEN),
        (QUESTIONS, BROKEN, GOLD),
    ],
)
def test_two_sides_without_a_header_are_asked_for(write, columns, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL if delimiter == "," else csv.QUOTE_MINIMAL).writerows(
        zip(*columns, strict=True)
    )
    with pytest.raises(MrkitError, match="say which column holds the predictions"):
        predictions(write("a.csv" if delimiter == "," else "a.txt", text.getvalue()))


def test_a_nested_prediction_is_not_passed_over_for_its_reference(write):
    write("a.jsonl", json.dumps({"sql": GOLD[0], "prediction": {"text": WRONG[0]}}))
    with pytest.raises(MrkitError, match=r"'prediction\.text'"):
        predictions("a.jsonl", 1)
    assert predictions("a.jsonl,column=prediction.text", 1) == WRONG[:1]


@given(st.permutations(range(12)), st.sets(st.integers(1, 11)), st.sampled_from(["sql", "json"]), st.booleans())
def test_keyed_predictions_find_their_rows(write, order, missing, mr, in_rows):
    forms = [f"SELECT {number}" if mr == "sql" else f'{{"n": {number}}}' for number in range(12)]
    values = forms if mr == "sql" else list(map(json.loads, forms))
    keyed = {n: {"predicted": values[n]} if in_rows else values[n] for n in order if n not in missing}
    expected = ["" if number in missing else form for number, form in enumerate(forms)]
    assert predictions(write("a.json", json.dumps(keyed, indent=1)), 12, mr) == expected


def test_keys_may_count_from_one(write):
    assert predictions(write("a.json", json.dumps({2: WRONG[1], 1: WRONG[0]}))) == WRONG


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"1": "SELECT 1", "2": "SELECT 2"}', "numbered 1 to 2, for 3 references"),
        ('{"0": "SELECT 1", "1": "SELECT 2", "3": "SELECT 3"}', "numbered 0 to 3"),
        ('{"0": "SELECT 1", "1": "SELECT 2", "1": "SELECT 3"}', "two rows numbered 1"),
        ('{"a": {"sql": "SELECT 1"}, "b": {"sql": "SELECT 2"}}', "not row numbers"),
        ('{"a": "SELECT 1", "b": "SELECT 2", "c": "SELECT 3"}', "not row numbers"),
    ],
)
def test_keys_that_fit_no_rows_are_refused(write, content, message):
    with pytest.raises(MrkitError, match=message):
        predictions(write("a.json", content), 3)


@pytest.mark.parametrize("dump", [lambda lines: json.dumps(dict(enumerate(lines))), json.dumps, "\n".join])
def test_birds_suffix_is_no_part_of_a_prediction(write, dump):
    lines = [f"{form}\t----- bird -----\tsea" for form in (" ", WRONG[1])]
    assert predictions(write("out", dump(lines))) == ["", WRONG[1]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("SELECT 1;\nSELECT 2;\n-- end\n", ["SELECT 1;", "SELECT 2;"]),
        ("-- a\nSELECT 1\n\n/* b\n\nc */\nSELECT 2\n", ["SELECT 1", "SELECT 2"]),
        ("-- run 7\n\nSELECT 2\n", ["", "SELECT 2"]),
        ("-- no answer\nSELECT 2\n", ["-- no answer", "SELECT 2"]),
        ("SELECT 1\tsea\nSELECT (\tsea\n", ["SELECT 1", "SELECT ("]),
        ('{"model": "t5", "predictions": ["SELECT 1", null]}', ["SELECT 1", ""]),
    ],
)
def test_layouts_of_predictions(write, content, expected):
    assert predictions(write("out.sql", content)) == expected


@pytest.mark.parametrize("column", ["predicted", "t5Prediction", "model_output", "llm_sql", "output"])
def test_predictions_are_not_scored_against_themselves(write, mrkit, column):
    write("run.csv", f"question,{column}\nboats,SELECT 1\n")
    assert "run.csv" in mrkit.refusal("score", "run.csv", "./run.csv", "--mr", "sql")


def test_predictions_are_references_only_on_the_users_word(write, mrkit):
    write("run.csv", "question,predicted\nboats,SELECT 1\n")
    write("other.txt", "SELECT 1\n")
    assert "no references" in mrkit.refusal("score", "other.txt", "run.csv", "--mr", "sql")
    assert "no references" in mrkit.refusal("train", "--task", "run.csv,mr=sql", "--output", "parser")
    assert mrkit.json("score", "other.txt", "run.csv,column=predicted", "--mr", "sql")["exact_match"] == 100
