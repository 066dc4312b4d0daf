"""The checkpoint in the repository."""

import json

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

from mr_forms import get_formalism
from pointer_parser.remote_code import checkpoint_code
from pointer_parser.storage.loading import load_pipeline, read_config
from pointer_parser.storage.records import checked_record
from support.parsers import CHECKPOINT

NEVADA = "name the rivers that flow through nevada"
CALL = "call edu.stanford.nlp.sempre.overnight.SimpleWorld."
PARSES = [
    (
        "geoquery/sql",
        NEVADA,
        'SELECT DISTINCT RIVERalias0.RIVER_NAME FROM RIVER AS RIVERalias0 WHERE RIVERalias0.TRAVERSE = "nevada";',
    ),
    ("geoquery/lambda", NEVADA, "(lambda $0:e (and:<t*,t> (river:<r,t> $0) (loc:<lo,<lo,t>> $0 nevada:s)))"),
    ("geoquery/prolog", NEVADA, "answer(A,(river(A),traverse(A,B),const(B,stateid(nevada))))"),
    ("geoquery/funql", NEVADA, "answer(river(traverse_2(stateid('nevada'))))"),
    (
        "top",
        "Find a jazz concert in Portland next Friday",
        "[IN:GET_EVENT Find [SL:CATEGORY_EVENT a jazz concert ] in [SL:LOCATION Portland ] "
        "[SL:DATE_TIME next Friday ] ]",
    ),
    (
        "overnight",
        "show me recipes that take longer to cook than quiche",
        f"({CALL}listValue ({CALL}filter ({CALL}getProperty ({CALL}singleton en.recipe) (string !type)) "
        f"({CALL}ensureNumericProperty (string cooking_time)) (string >) "
        f"({CALL}ensureNumericEntity ({CALL}getProperty en.recipe.quiche (string cooking_time)))))",
    ),
    (
        "nlmaps",
        "How many museums does Lyon have?",
        "query(area(keyval('name','Lyon')),nwr(keyval('tourism','museum')),qtype(count))",
    ),
    (
        "amr",
        "The fox wanted to see the stars .",
        "(w / want-01 :ARG0 (f / fox) :ARG1 (s / see-01 :ARG0 f :ARG1 (s2 / star)))",
    ),
]


@pytest.fixture(scope="module")
def parser():
    return load_pipeline(CHECKPOINT)


@pytest.mark.parametrize(("task", "utterance", "form"), PARSES, ids=[task for task, _, _ in PARSES])
def test_it_parses_as_it_did_when_it_was_stored(parser, task, utterance, form):
    found = parser(utterance, task=task)["form"]
    assert found == form and get_formalism(task.rpartition("/")[2]).reads(found)


def test_it_is_small_and_loads_as_float32():
    assert sum(path.stat().st_size for path in CHECKPOINT.iterdir()) <= 50_000_000
    assert {weight.dtype for weight in AutoModelForSeq2SeqLM.from_pretrained(CHECKPOINT).parameters()} == {
        torch.float32
    }


def test_it_holds_no_own_data_until_its_out_of_scope_examples_change():
    stored, config = json.loads((CHECKPOINT / "training.json").read_bytes()), read_config(CHECKPOINT)
    assert not checked_record(stored, config, CHECKPOINT)["own_data"]
    prototypes = config["tasks"][0]["calibration"]["scope"]["prototypes"]
    prototypes[1] = prototypes[0]
    assert checked_record(stored, config, CHECKPOINT)["own_data"]


def test_its_code_is_the_source():
    shipped = {path.name: path.read_text(encoding="utf-8") for path in CHECKPOINT.glob("*.py")}
    is_current = shipped == checkpoint_code()
    assert is_current, "Run: make checkpoint-code"


def test_its_card_has_the_licence_and_every_result():
    record = json.loads((CHECKPOINT / "training.json").read_bytes())
    card = (CHECKPOINT / "README.md").read_text(encoding="utf-8")
    assert "license: cc-by-nc-sa-4.0" in card and list(record["results"]) == [task for task, _, _ in PARSES]
    assert all(f"| {result['exact_match']:.1f} (" in card for result in record["results"].values())
