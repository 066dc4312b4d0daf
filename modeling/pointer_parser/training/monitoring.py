"""How a run is doing: dev loss, and exact match on dev rows and on a sample of training rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from pointer_parser.modeling_pointer import PointerParser
from pointer_parser.parsing import Parser
from pointer_parser.pipeline_pointer import TorchEngine
from pointer_parser.processing_pointer import PointerProcessor
from pointer_parser.training.plan import TaskData
from pointer_parser.vocabulary import UNKNOWN

_BATCH = 64


@torch.no_grad()
def measure(model: PointerParser, processor: PointerProcessor, task: TaskData) -> dict[str, float]:
    return {
        "dev_loss": _loss(model, processor, task.name, task.dev),
        "dev_exact_match": _exact_match(model, processor, task.name, task.dev),
        "train_exact_match": _exact_match(model, processor, task.name, task.train_sample),
    }


def _batches(rows: Sequence[tuple[str, str]]) -> list[list[tuple[str, str]]]:
    ordered = sorted(rows, key=lambda row: len(row[0]))
    return [ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH)]


def _loss(model: PointerParser, processor: PointerProcessor, task: str, rows: Sequence[tuple[str, str]]) -> float:
    total = count = 0.0
    for chosen in _batches(rows):
        features = [processor.encode(utterance, form, task) for utterance, form in chosen]
        actions = sum(label != UNKNOWN for row in features for label in row["labels"])
        batch = {key: tensor.to(model.device) for key, tensor in processor.collate(features).items()}
        total, count = total + actions * float(model(**batch).loss), count + actions
    return total / count


def _exact_match(
    model: PointerParser, processor: PointerProcessor, task: str, rows: Sequence[tuple[str, str]]
) -> float:
    """By greedy search. Graphs are compared without their variables, as the parser writes them."""
    vocabulary = processor.vocabularies[processor.config.task_index(task)]
    right = 0
    for chosen in _batches(rows):
        batch = processor.collate([processor.encode(utterance, task=task) for utterance, _ in chosen])
        inputs: dict[str, Any] = {key: tensor.to(model.device) for key, tensor in batch.items()}
        for (utterance, gold), (best, *_) in zip(chosen, model.generate(**inputs), strict=True):
            forms = processor.decode(best.actions, utterance, task), gold
            right += vocabulary.notation.same(*(vocabulary.notation.join(vocabulary.tokens(form)) for form in forms))
    return 100 * right / len(rows)


def parser_of(model: PointerParser, processor: PointerProcessor) -> Parser:
    return Parser(processor.tasks, processor.reader, TorchEngine(model, processor))
