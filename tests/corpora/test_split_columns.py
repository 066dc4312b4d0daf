"""A file's own splits are kept to by whatever reads it."""

import json

import pytest

import mr_corpora
from mr_corpora.source import parse_source
from mr_forms import MrkitError

FORMS = [f"SELECT {column} FROM hut" for column in "abcd"]


@pytest.fixture
def marked(write):
    def save(cells, column="split", name="rows.csv"):
        lines = [f"question {row},{form},{cell}" for row, (form, cell) in enumerate(zip(FORMS, cells, strict=False))]
        return write(name, "\n".join([f"question,sql,{column}", *lines]))

    return save


def sizes(text):
    source = parse_source(text, "sql")
    return {split: len(source.rows(split, with_utterances=True)) for split in source.splits}


@pytest.mark.parametrize("column", ["split", "Set", "PARTITION", "subset", "data_split", "usage"])
@pytest.mark.parametrize("cells", [["train", "dev", "train", "test"], ["Training", " VALID ", "TRAIN.", "Test set"]])
def test_names_and_spellings(marked, column, cells):
    assert sizes(marked(cells, column)) == {"train": 2, "validation": 1, "test": 1}


@pytest.mark.parametrize(
    ("column", "cells", "options", "expected"),
    [
        ("split", ["", "test", "", ""], "", {"train": 3, "test": 1}),
        ("split", ["train", "test", "unused"], ",splits=split", {"train": 1, "test": 1}),
        ("split", ["train", "", "test"], ",splits=split", {"train": 1, "test": 1}),
        ("split", ["train", "test"], ",splits=none", {"train": 2}),
        ("domain", ["train", "hotel", "test"], "", {"train": 3}),
        ("set", ["easy", "hard"], "", {"train": 2}),
    ],
)
def test_other_cells(marked, column, cells, options, expected):
    assert sizes(marked(cells, column) + options) == expected


@pytest.mark.parametrize(
    ("cells", "cause"), [(["train", "", "test"], "is empty in 1"), (["train", "test", "trian"], "'trian'")]
)
def test_an_unclear_column_is_asked_about(marked, cells, cause):
    with pytest.raises(MrkitError, match=f"{cause}.*splits=subset.*splits=none"):
        sizes(marked(cells, "subset"))


def test_splits_are_no_utterances(write):
    source = parse_source(write("rows.csv", "sql,split\nSELECT 1,train\nSELECT 2,test\n"), "sql")
    assert [(row.utterance, row.target) for row in source.rows()] == [("", "SELECT 1")]


def test_forms_are_no_splits(write):
    source = parse_source(write("rows.csv", "question,target\nby rail,train\nan exam,test\n"), "text")
    assert source.splits == ["train"] and len(source.rows()) == 2


def test_a_file_of_held_out_rows_is_scored_but_not_trained_on(marked, mrkit):
    name = marked(["test"] * 3)
    assert mrkit.json("iss", name, "--mr", "sql")["rows"] == 3
    assert "has no split 'train'" in mrkit.refusal("train", "--task", name, "--mr", "sql", "--output", "parser")


def test_a_dev_or_test_file_keeps_to_its_column_too(marked):
    training = marked(["train"] * 2, name="first.csv")
    assert sizes(f"{training},test={marked(['train', 'test', 'dev'])}") == {"train": 2, "test": 1}
    assert sizes(f"{training},test={marked(['dev'] * 3)}") == {"train": 2, "test": 3}
    with pytest.raises(MrkitError, match="has no test rows"):
        sizes(f"{training},test={marked(['train', 'dev'])}")


def test_the_commands_choose_among_the_splits(marked, mrkit, write):
    name = marked(["train", "test", "train", "train"])
    assert [mrkit.json("iss", name, "--mr", "sql", *flag)["rows"] for flag in ([], ["--split", "test"])] == [3, 1]
    assert mr_corpora.load(name, mr="sql").num_rows == {"train": 3, "test": 1}
    for predictions in ([FORMS[1]], ["SELECT 1", FORMS[1], "SELECT 1", "SELECT 1"]):
        found = mrkit.json("score", write("predicted.txt", "\n".join(predictions)), name, "--mr", "sql")
        assert (found["rows"], found["exact_match"]) == (1, 100)


def test_a_parser_is_given_no_test_row_to_train_on(write):
    from pointer_parser.training.tasks import read_sources

    rows = [{"question": form, "sql": form + " LIMIT 1", "Split": "test" if "b" in form else "train"} for form in FORMS]
    [task] = read_sources([parse_source(write("rows.json", json.dumps(rows)), "sql")], skip_invalid=False)
    assert [row.utterance for row in task.splits["test"]] == [FORMS[1]] and len(task.splits["train"]) == 3
