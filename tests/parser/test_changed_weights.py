"""Confidence and scope belong to the weights that they were fitted to."""

import pytest
import torch
from transformers import AutoModel, AutoProcessor, Trainer, TrainingArguments, pipeline

from mr_corpora.source import parse_source
from mrkit import load_parser
from pointer_parser import PointerParser

TASK = "example/sql"
ROWS = parse_source(TASK).rows("test")[:4]


@pytest.fixture(scope="module")
def processor(trained):
    return AutoProcessor.from_pretrained(trained)


@pytest.fixture
def model(trained):
    return AutoModel.from_pretrained(trained)


def is_fitted(parser):
    parse = parser(ROWS[0].utterance, task=TASK)
    assert (parse["confidence"] is None) == (parse["in_scope"] is None)
    return parse["confidence"] is not None


def in_memory(model, processor):
    return pipeline("semantic-parsing", model=model, tokenizer=processor.tokenizer)


def saved(model, processor, **options):
    model.save_pretrained("saved", **options)
    processor.save_pretrained("saved")
    return load_parser("saved")


def test_after_trainer_they_are_null_until_they_are_fitted_again(mrkit, model, processor):
    rows = [processor.encode(row.utterance, row.target, TASK) for row in ROWS]
    arguments = TrainingArguments("tuned", max_steps=2, use_cpu=True)
    trainer = Trainer(model, arguments, processor.collate, rows, processing_class=processor)
    trainer.train()
    trainer.save_model()
    assert not is_fitted(load_parser("tuned")) and not is_fitted(load_parser("tuned/checkpoint-2"))
    mrkit("calibrate", "tuned", "--task", TASK)
    assert is_fitted(load_parser("tuned"))


def test_a_pipeline_notices_a_loop_of_the_users_own(model, processor):
    parser = in_memory(model, processor)
    model(**processor(ROWS[0].utterance, ROWS[0].target, TASK, return_tensors="pt")).loss.backward()
    assert is_fitted(parser)
    torch.optim.AdamW(model.parameters(), lr=1e-6, fused=True).step()
    assert not is_fitted(parser)


@pytest.mark.parametrize("use", [in_memory, saved])
def test_one_changed_weight_is_enough(model, processor, use):
    model.decoder_of(0).pointer.weight.data[3, 5] += 0.05
    assert not is_fitted(use(model, processor))


def test_other_weights_than_the_models_own(model, processor):
    others = PointerParser(model.config)
    assert not is_fitted(saved(model, processor, state_dict=others.state_dict()))


@pytest.mark.parametrize("precision", [torch.float32, torch.float16, torch.bfloat16])
def test_the_same_weights_keep_them_in_any_precision(trained, model, processor, precision):
    assert is_fitted(saved(model.to(precision), processor))
    assert is_fitted(in_memory(AutoModel.from_pretrained(trained, dtype=precision).float(), processor))
