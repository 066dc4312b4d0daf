import random

import datasets
import pytest

import mr_corpora
from mr_corpora.catalog import CORPORA
from mr_corpora.export import licence_of
from mr_corpora.rows import Row
from mr_corpora.source import parse_source, parse_sources
from mr_corpora.splits import drop_leaks, hold_out
from mr_forms import MrkitError
from mr_forms.utterances import utterance_key

TABLE = "question,old,new\nall boats,a(all),b(all)\n"


def test_the_whole_syntax(write):
    for name in ("my, data.csv", "dev.csv"):
        write(name, TABLE)
    source = parse_source("mine=my, data.csv,mr=funql,column=new,dev=dev.csv")
    assert (source.name, source.formalism.name, source.splits) == ("mine", "funql", ["train", "validation"])
    assert [row.target for row in source.rows("dev")] == ["b(all)"]


def test_sources_get_names_of_their_own(write):
    write("a.csv", TABLE)
    names = [source.name for source in parse_sources(["example", "top", "a.csv,column=old", "a.csv,column=new"])]
    assert names == ["example/sql", "example/lambda", "example/prolog", "example/funql", "top", "a:old", "a:new"]


def test_a_corpus_stands_for_its_standard_configs_only():
    assert [source.config_name for source in parse_sources(["geoquery"])] == ["sql", "lambda", "prolog", "funql"]
    assert parse_source("geoquery", "funql").config_name == "funql"


@pytest.mark.parametrize(
    ("name", "tag", "may_be_shared"),
    [("atis/sql", "other", False), ("geoquery/sql-tmcd", "gpl-2.0", True), ("overnight", "cc-by-sa-4.0", True)],
)
def test_a_corpus_has_the_licence_of_its_original(name, tag, may_be_shared):
    licence = licence_of(parse_source(name))
    assert (licence.tag, licence.allows_sharing) == (tag, may_be_shared)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("geoqery/sql", "Did you mean 'geoquery'"),
        ("geoquery/sequel", "Unknown geoquery config"),
        ("geoquery", "geoquery/sql"),
        ("missing.csv", "There is no file"),
        ("top,colum=a", "Did you mean 'column'"),
        ("top,column=a", "option for files"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(MrkitError, match=message):
        parse_source(text)


@pytest.mark.parametrize("config", ["sql", "lambda", "prolog", "funql"])
def test_the_example_corpus_loads_and_parses(config):
    corpus, formalism = mr_corpora.load("example", config), parse_source(f"example/{config}").formalism
    assert corpus.num_rows == {"train": 320, "validation": 40, "test": 60}
    assert corpus["train"].column_names == ["id", "utterance", "target"]
    assert all(formalism.reads(form) for split in corpus.values() for form in split["target"])
    assert "Synthetic" in mr_corpora.builder("example", config).info.description


def test_a_changed_file_is_not_answered_from_a_cache(write, mrkit):
    for form in ("a(all)", "b(all)"):
        write("mine.tsv", f"all boats\t{form}\n")
        assert mr_corpora.load("mine.tsv")["train"]["target"] == [form]
        mrkit("data", "export", "mine.tsv,mr=funql", "--output", "out")
        assert datasets.load_dataset("out", "mine")["train"]["target"] == [form]


def test_an_export_opens_with_plain_datasets(mrkit, write):
    mrkit("data", "export", "example", "--output", "out")
    exported, loaded = datasets.load_dataset("out", "prolog"), mr_corpora.load("example", "prolog")
    assert {name: split.to_list() for name, split in exported.items()} == {n: s.to_list() for n, s in loaded.items()}
    write("out/notes.txt", "mine")
    assert "already holds something" in mrkit.refusal("data", "export", "example", "--output", "out")


def test_data_list(mrkit):
    assert "CC BY-NC-SA 4.0" in mrkit("data", "list").out
    assert {entry["corpus"] for entry in mrkit.json("data", "list")} == set(CORPORA)


def test_held_out_rows_depend_on_the_utterances_alone():
    rows = [Row(wording.format(number), "") for number in range(100) for wording in ("boat {}", "Boat {}?")]
    one, other = (hold_out({"train": order}, "a") for order in (rows, random.Random(0).sample(rows, len(rows))))
    keys = {split: {utterance_key(row.utterance) for row in found} for split, found in one.items()}
    assert [len(found) for found in keys.values()] == [80, 10, 10]
    assert len(set.union(*keys.values())) == 100
    assert {row.utterance for row in one["test"]} == {row.utterance for row in other["test"]}


def test_what_one_task_holds_out_no_other_trains_on():
    tasks = {
        "a": {"train": [Row("one", ""), Row("two", "")], "validation": [], "test": [Row("Three!", "")]},
        "b": {"train": [Row("three", ""), Row("one", "")], "validation": [], "test": []},
    }
    assert drop_leaks(tasks) == {"a": 0, "b": 1}
    assert tasks["b"]["train"] == [Row("one", "")]


def test_other_columns_are_no_part_of_a_rows_equality():
    assert len({Row("a", "b", columns={"kind": "easy"}), Row("a", "b"), Row("a", "c")}) == 2
