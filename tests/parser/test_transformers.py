"""What users of transformers and Accelerate expect."""

from pathlib import Path

import pytest
import torch
from accelerate import tracking
from transformers import BertTokenizer, ModernBertConfig, ModernBertModel, Trainer, TrainingArguments
from transformers.pipelines.pt_utils import KeyDataset
from transformers.utils import PushToHubMixin

from mr_corpora.source import parse_source
from mr_forms import MrkitError
from pointer_parser import PointerParser, PointerProcessor
from pointer_parser.remote_code import checkpoint_code
from pointer_parser.storage.loading import load_parts, load_pipeline
from pointer_parser.training import train
from pointer_parser.training.recipe import load_recipe

TASK = "example/sql"
ROWS = parse_source(TASK).rows("test")[:20]


def test_trainer_predicts_and_computes_metrics(trained):
    def accuracy(output):
        counted = output.label_ids != -100
        return {"accuracy": (output.predictions.argmax(-1) == output.label_ids)[counted].mean()}

    processor = PointerProcessor.from_pretrained(trained)
    arguments = TrainingArguments("out", per_device_eval_batch_size=3, use_cpu=True, disable_tqdm=True)
    trainer = Trainer(PointerParser.from_pretrained(trained), arguments, processor.collate, compute_metrics=accuracy)
    output = trainer.predict([processor.encode(row.utterance, row.target, TASK) for row in ROWS])
    assert len(output.predictions) == 20 and output.metrics["test_accuracy"] > 0.9


def test_the_pipeline_takes_a_key_dataset(trained):
    parser, texts = load_pipeline(trained), [row.utterance for row in ROWS]
    parses = parser(KeyDataset([{"text": text} for text in texts], "text"), task=TASK)
    assert [parse["form"] for parse in parses] == [parse["form"] for parse in parser(texts, task=TASK)]


def test_the_code_is_there_when_a_save_is_pushed(trained, monkeypatch):
    uploaded = []
    monkeypatch.setattr(
        PushToHubMixin, "_upload_modified_files", lambda _, folder, *__, **___: uploaded.extend(Path(folder).iterdir())
    )
    monkeypatch.setattr("transformers.modeling_utils.create_and_tag_model_card", lambda *_, **__: Card())
    monkeypatch.setattr("huggingface_hub.HfApi.create_repo", lambda *_, **__: Card())
    load_parts(trained)[0].save_pretrained("out", push_to_hub=True, repo_id="me/parser")
    assert {path.name for path in uploaded} >= {"model.safetensors", *checkpoint_code()}


class Card:
    repo_id = "me/parser"

    def save(self, path):
        Path(path).write_text("A card")


@pytest.mark.slow
def test_modernbert_with_fewer_layers(encoder, recipe):
    tokenizer = BertTokenizer.from_pretrained(encoder)
    tokenizer.save_pretrained("modern")
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 16}
    ids = {"pad_token_id": 0, "bos_token_id": 2, "cls_token_id": 2, "eos_token_id": 3, "sep_token_id": 3}
    ModernBertModel(ModernBertConfig(vocab_size=len(tokenizer), **sizes, **ids)).save_pretrained("modern")
    train([TASK], "run", recipe, encoder="modern", encoder_layers=2, steps=2)
    parser = load_pipeline("run")
    assert len(parser.model.encoder.layers) == 2 and parser("show trails")["task"] == TASK


def test_a_tracker_that_is_not_installed_is_refused(mrkit, recipe, monkeypatch):
    monkeypatch.setattr(tracking, "_available_trackers", [])
    arguments = ["--task", TASK, "--recipe", recipe, "--tracker", "tensorboard", "--output", "run"]
    assert "pip install tensorboard" in mrkit.refusal("train", *arguments)


@pytest.mark.slow
def test_settings_beside_a_recipe_object_count(recipe):
    assert train([TASK], "run", load_recipe(recipe), steps=3)["steps"] == 3


def test_fine_tuning_refuses_another_architecture(trained, recipe):
    with pytest.raises(MrkitError, match="keeps architecture = 1-to-1, so it cannot be 1-to-n"):
        train([TASK], "run", recipe, start=trained, architecture="1-to-n")


@pytest.mark.slow
def test_each_run_has_its_own_precision(recipe, monkeypatch):
    forward, precisions = PointerParser.forward, []

    def watched(self, **batch):
        if self.training:
            precisions.append(torch.is_autocast_enabled("cpu"))
        return forward(self, **batch)

    monkeypatch.setattr(PointerParser, "forward", watched)
    for index, precision in enumerate(["no", "bf16", "no"]):
        train([TASK], f"run{index}", recipe, steps=1, mixed_precision=precision)
    assert precisions == [False, True, False]


@pytest.mark.parametrize("command", [["train", "--task", TASK], ["reproduce", "pairs"]], ids=lambda words: words[0])
def test_processes_that_have_not_joined_are_refused(mrkit, monkeypatch, command):
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert "torchrun" in mrkit.refusal(*command, "--output", "run")
    assert not Path("run").exists()
