"""Teaching a parser's detector which requests are no command, and which are several.

It reads the untouched encoder, so it learns apart from the parser and in seconds.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from pointer_parser.model.modeling import PointerParser
from pointer_parser.model.processing import PointerProcessor
from pointer_parser.training.augmentation.commands import made_requests

_BATCH = 64
# What the detector should say of each kind of request.
_COMMAND, _NO_COMMAND, _SEVERAL = (0.0, 0.0), (1.0, 0.0), (0.0, 1.0)


def teach_detector(
    model: PointerParser, processor: PointerProcessor, commands: Sequence[str], count: int, steps: int, rate: float
) -> None:
    """From utterances of one command each, and `count` made requests of each kind."""
    assert model.detector is not None
    rng = random.Random(0)
    made = made_requests(commands, count, rng)
    real = rng.sample(commands, min(len(commands), 3 * count))
    # Real commands are drawn most, as to refuse one is the worst mistake.
    kinds = [(real, _COMMAND, 4), (made.commands, _COMMAND, 1), (made.no_commands, _NO_COMMAND, 1.5)]
    kinds += [(made.several_commands, _SEVERAL, 1.5)]
    examples = [
        (states, verdict, weight / len(texts))
        for texts, verdict, weight in kinds
        for states in _fork_states(model, processor, texts)
    ]
    drawn = rng.choices(examples, [weight for _, _, weight in examples], k=steps * _BATCH)

    optimizer = torch.optim.AdamW(model.detector.requires_grad_(True).parameters(), rate)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
    for start in range(0, len(drawn), _BATCH):
        states, verdicts, _ = zip(*drawn[start : start + _BATCH], strict=True)
        padded = pad_sequence(list(states), batch_first=True).float()
        logits = model.detector(padded, padded.any(-1))
        functional.binary_cross_entropy_with_logits(logits, logits.new_tensor(verdicts)).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    model.detector.requires_grad_(False)


def _fork_states(model: PointerParser, processor: PointerProcessor, texts: Sequence[str]) -> Iterator[Tensor]:
    """For each text, in no particular order: (tokens, size)."""
    read = sorted(map(processor.read, texts), key=lambda utterance: len(utterance.input_ids))
    for start in range(0, len(read), _BATCH):
        batch = processor.collate([processor.inputs(utterance, 0) for utterance in read[start : start + _BATCH]])
        ids, mask = batch["input_ids"].to(model.device), batch["attention_mask"].to(model.device)
        with torch.no_grad():
            states = model.encoder(input_ids=ids, attention_mask=mask).last_hidden_state.half()
        yield from (own[:length] for own, length in zip(states, mask.sum(1), strict=True))
