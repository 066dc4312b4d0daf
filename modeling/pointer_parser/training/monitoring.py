"""How a run is doing: dev loss, and exact match on dev rows and on a sample of training rows."""

from __future__ import annotations

from collections.abc import Sequence

import torch

from pointer_parser.model.modeling import PointerParser
from pointer_parser.model.pipeline import TorchEngine
from pointer_parser.model.processing import PointerProcessor
from pointer_parser.runtime.actions.vocabulary import UNKNOWN
from pointer_parser.runtime.parser import Parser
from pointer_parser.training.plan import TaskDataset

_BATCH = 64


@torch.no_grad()
def measure(
    model: PointerParser, processor: PointerProcessor, task: TaskDataset, is_last_pass: bool
) -> dict[str, float | None]:
    """The dev figures are None where no dev row is left that the model has not been trained on."""
    dev = [] if is_last_pass and task.last_pass else task.dev
    return {
        "dev_loss": _loss(model, processor, task.name, dev) if dev else None,
        "dev_exact_match": _exact_match(model, processor, task.name, dev) if dev else None,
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
    """By greedy search."""
    index = processor.config.task_index(task)
    right = 0
    for chosen in _batches(rows):
        inputs = processor([utterance for utterance, _ in chosen], task=task, return_tensors="pt").to(model.device)
        forms = processor.batch_decode(model.generate(**inputs, num_beams=1), inputs)
        for (utterance, gold), form in zip(chosen, forms, strict=True):
            right += _is_right(form, gold, utterance, processor, index)
    return 100 * right / len(rows)


def _is_right(form: str, gold: str, utterance: str, processor: PointerProcessor, task: int) -> bool:
    """What the parser does not write cannot count against it: a graph's variables, or what rewrites leave out."""
    vocabulary, rewrites = processor.vocabularies[task], processor.rewrites[task]
    if rewrites.names:
        returned = rewrites.undo(rewrites.apply(gold, utterance)) or gold
        return any(rewrites.chain.is_same_text(form, wanted) for wanted in {gold, returned})
    return vocabulary.notation.same(*(vocabulary.notation.join(vocabulary.tokens(text)) for text in (form, gold)))


def parser_of(model: PointerParser, processor: PointerProcessor) -> Parser:
    return Parser(processor.tasks, processor.reader, TorchEngine(model, processor))
