"""A loaded parser goes to other processes, as `Dataset.map` and multiprocessing need."""

import multiprocessing
import pickle
from functools import partial

import pytest
from datasets import Dataset
from datasets.fingerprint import Hasher
from transformers import AutoModel, AutoProcessor, pipeline

from mrkit import load_parser
from support.parsers import fingerprints

TASK = "example/funql"
TEXTS = ["show trails rated easy", "show trails in [SEP] park", "which are the trails that pass a cave"]


@pytest.fixture(params=["pipeline", "checkpoint", "export"])
def load(request, trained):
    if request.param == "pipeline":
        return partial(pipeline, "semantic-parsing", model=trained, lexicon=[("parkid", "juniper", "jp")])
    return partial(load_parser, trained if request.param == "checkpoint" else request.getfixturevalue("exported"))


def test_a_parser_is_the_same_after_it_has_parsed_and_after_pickling(load):
    parser = load()
    fingerprint = Hasher.hash(parser)
    parses = parser(TEXTS, task=TASK)
    twice = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(parser))))
    # Weights at other addresses may be summed in another order.
    for again, parse in zip(twice(TEXTS, task=TASK), parses, strict=True):
        assert again == parse | {key: pytest.approx(parse[key], rel=1e-4) for key in ("score", "confidence")}
    assert Hasher.hash(parser) == Hasher.hash(load()) == fingerprint


def test_so_are_the_model_and_the_processor(trained):
    def forms(model, processor):
        inputs = processor(TEXTS, task=TASK, return_tensors="pt")
        return processor.batch_decode(model.generate(**inputs), inputs)

    parts = AutoModel.from_pretrained(trained), AutoProcessor.from_pretrained(trained)
    fingerprint, before = Hasher.hash(parts), forms(*parts)
    assert forms(*pickle.loads(pickle.dumps(parts))) == before and Hasher.hash(parts) == fingerprint


@pytest.mark.slow
def test_in_other_processes(trained, exported):
    processor, parser = AutoProcessor.from_pretrained(trained), load_parser(exported)
    parses = parser(TEXTS, task=TASK)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map_async(partial(parser, task=TASK), TEXTS).get(120) == parses
        assert pool.apply_async(fingerprints, [trained, exported]).get(120) == fingerprints(trained, exported)
    rows = Dataset.from_dict({"text": TEXTS})
    rows = rows.map(lambda row: processor(row["text"], task=TASK) | parser(row["text"], task=TASK), num_proc=2)
    assert list(rows["form"]) == [parse["form"] for parse in parses]
    assert list(rows["input_ids"]) == processor(TEXTS, task=TASK)["input_ids"]
