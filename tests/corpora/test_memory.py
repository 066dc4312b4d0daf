"""Rows in memory are read as a file of them would be."""

import json
from dataclasses import make_dataclass
from datetime import datetime
from enum import Enum

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import mr_corpora
from mr_corpora.source import named_tasks, source_of
from mr_forms import MrkitError

CALLS = [{"name": "rent", "arguments": {"dock": "Quay"}}, {"name": "ring", "arguments": {"times": 2}}]
RECORDS = [
    {"Question": "a bike at Quay", "call": CALLS[0], "id": 7, "tags": ["a"]},
    {"Question": "ring twice", "call": CALLS[1], "id": 8, "tags": []},
]
KINDS = {
    "dicts": list,
    "generator": iter,
    "DataFrame": pd.DataFrame,
    "indexed DataFrame": lambda records: pd.DataFrame(records).set_index("id"),
    "Dataset": datasets.Dataset.from_list,
    "formatted Dataset": lambda records: datasets.Dataset.from_list(records).with_format("pandas"),
    "DatasetDict": lambda records: datasets.DatasetDict(train=datasets.Dataset.from_list(records)),
    "Arrow": pa.Table.from_pylist,
    "columns": lambda records: pd.DataFrame(records).to_dict("list"),
    "named": lambda records: {"mine": records},
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_keeps_its_other_columns(kind):
    rows = mr_corpora.load(KINDS[kind](RECORDS), mr="json")["train"].to_list()
    assert rows == [
        {"id": f"train-{index}", "utterance": own["Question"], "target": json.dumps(own["call"])}
        | {"original_id": own["id"], "tags": own["tags"]}
        for index, own in enumerate(RECORDS)
    ]


def test_a_file_keeps_its_other_columns_but_an_export_does_not(write, mrkit):
    write("a.csv", "question,sql,Asked by\nall huts,SELECT 1,Ann\n")
    assert mr_corpora.load("a.csv")["train"]["Asked by"] == ["Ann"]
    mrkit("data", "export", "a.csv,mr=sql", "--output", "out")
    assert datasets.load_dataset("out", "a")["train"].column_names == ["id", "utterance", "target"]


def test_a_column_of_several_types_is_text():
    records = [record | {"note": note} for record, note in zip(RECORDS, [1, "a"], strict=True)]
    assert mr_corpora.load(records, mr="json")["train"]["note"] == ["1", "a"]


def test_splits():
    def sizes(rows, **options):
        source = source_of(rows, "mine", "json", **options)
        return {split: len(source.rows(split)) for split in source.splits}

    assert sizes({"dev": RECORDS[:1], "train": RECORDS}) == {"train": 2, "validation": 1}
    assert sizes({"test": RECORDS}) == {"test": 2}
    assert sizes(RECORDS, test=pd.DataFrame(RECORDS[:1])) == {"train": 2, "test": 1}
    marked = datasets.Dataset.from_list(RECORDS).add_column("split", ["train", "test"]).class_encode_column("split")
    assert sizes(marked) == {"train": 1, "test": 1}
    with pytest.raises(MrkitError, match="has the splits train, test_de"):
        sizes(datasets.DatasetDict(train=marked, test_de=marked))


def test_splits_are_never_taken_for_tasks():
    splits = {"train": RECORDS, "test": RECORDS}
    assert named_tasks(splits) == [(None, splits)] and named_tasks(RECORDS) == [(None, RECORDS)]
    assert named_tasks({"a": splits, "b": "example/sql"}) == [("a", splits), ("b", "example/sql")]


def test_cells_as_pandas_holds_them():
    frame = pd.DataFrame({"text": ["ring", None], "form": [{"times": np.int64(2), "at": np.array([1.5])}, np.nan]})
    rows = source_of(frame, "mine", "json", column=2).rows()
    assert [row[:2] for row in rows] == [("ring", '{"times": 2, "at": [1.5]}'), ("", "")]
    assert rows[1].place == "mine, row 2"


def test_pythons_own_types_are_written_as_json():
    stop, size = make_dataclass("Stop", ["dock"])("Quay"), Enum("Size", {"BIG": "big"}).BIG
    form = {"stop": stop, "size": size, "extras": {"lock", "bell"}, "at": datetime(2025, 3, 12, 9)}
    [row] = source_of([{"utterance": "a big bike", "target": form}], "mine", "json").rows()
    expected = {"stop": {"dock": "Quay"}, "size": "big", "extras": ["bell", "lock"], "at": "2025-03-12T09:00:00"}
    assert json.loads(row.target) == expected


def test_other_tools_rows():
    said = [{"role": "user", "content": record["Question"]} for record in RECORDS]
    replies = [{"role": "assistant", "tool_calls": [{"function": call}]} for call in CALLS]
    chats = datasets.Dataset.from_dict({"messages": list(zip(said, replies, strict=True))})
    assert [json.loads(row.target) for row in source_of(chats).rows()] == CALLS


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (3, {}, "must be a Dataset"),
        ([], {}, "mine holds no forms"),
        ([RECORDS[0], "a"], {}, "mine, row 2: expected an object"),
        (RECORDS, {"colum": "call"}, "Did you mean 'column'"),
        (RECORDS, {"column": "sql"}, "mine has no column 'sql'"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(MrkitError, match=message):
        source_of(rows, "mine", "json", **options).rows()
