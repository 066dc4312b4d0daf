"""Training a baseline, and parsing with it."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional

from mr_corpora.rows import Row
from mr_forms.notation import Notation
from mr_forms.progress import progress
from mrkit.experiments.baselines.derivations import ROOT, Deriver, Productions, Step, Tokens
from mrkit.experiments.baselines.network import Network, padded
from mrkit.experiments.baselines.numbering import Encoded, Numbering
from mrkit.experiments.baselines.settings import SEQ2PROD, BaselineSettings

_NO_TARGET = -1
# Rows are sorted by length within this many batches, so that little of a batch is padding.
_BATCHES_SORTED = 4
_ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class Baseline:
    numbering: Numbering
    network: Network

    @torch.no_grad()
    def parse(self, utterances: Sequence[str]) -> list[str]:
        self.network.eval()
        rows = [self.numbering.encode(utterance) for utterance in utterances]
        batches = (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))
        return [self.numbering.deriver.form(steps) for batch in batches for steps in self._derive(batch)]

    def _derive(self, rows: Sequence[Encoded]) -> list[list[Step]]:
        """Greedily, and for at most half as many steps again as the longest training form."""
        numbering, memory = self.numbering, self.network.remember(rows)
        state, previous = memory.first_state, [self.network.start] * len(rows)
        derivations: list[list[Step]] = [[] for _ in rows]
        open_slots = [[ROOT] for _ in rows]
        for _ in range(numbering.longest * 3 // 2):
            if not any(open_slots):
                break
            slots = [numbering.slots[own[-1] if own else ROOT] for own in open_slots]
            chances, state = self.network(memory, torch.tensor(previous)[:, None], torch.tensor(slots)[:, None], state)
            for index, best in enumerate(chances[:, 0].argmax(-1).tolist()):
                if open_slots[index]:
                    step, previous[index] = numbering.decode(rows[index], best)
                    derivations[index].append(step)
                    numbering.deriver.advance(open_slots[index], step)
        return derivations


def train_baseline(name: str, rows: Sequence[Row], notation: Notation, settings: BaselineSettings) -> Baseline:
    utterances, forms = [row.utterance for row in rows], [row.target for row in rows]
    deriver: Deriver = Productions(notation, forms) if name == SEQ2PROD else Tokens(notation)
    numbering = Numbering(deriver, utterances, forms)
    encoded = list(map(numbering.encode, utterances, forms))
    torch.manual_seed(settings.seed)
    # Arithmetic on the tiny numbers that a well-fitted softmax gives is many times slower.
    torch.set_flush_denormal(True)
    network = Network(numbering, settings.size, settings.dropout, settings.word_dropout)
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.98), fused=True)
    steps, batches = settings.planned_steps(len(rows)), _batches(encoded, settings)
    with progress(f"Training {name}", steps) as advance:
        for step in range(steps):
            optimizer.param_groups[0]["lr"] = settings.learning_rate * min((step + 1) / 20, 1, 2 * (1 - step / steps))
            _loss(network, next(batches)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            advance(1)
    torch.set_flush_denormal(False)
    return Baseline(numbering, network)


def _loss(network: Network, rows: Sequence[Encoded]) -> torch.Tensor:
    memory = network.remember(rows)
    targets = padded([row.targets for row in rows], _NO_TARGET)
    previous = functional.pad(padded([row.fed for row in rows])[:, :-1], (1, 0), value=network.start)
    chances, _ = network(memory, previous, padded([row.slots for row in rows]), memory.first_state)
    of_targets = chances.gather(2, targets.clamp(min=0)[..., None])[targets != _NO_TARGET]
    loss: torch.Tensor = -(of_targets + 1e-9).log().sum() / len(rows)
    return loss


def _batches(rows: Sequence[Encoded], settings: BaselineSettings) -> Iterator[list[Encoded]]:
    rng, size = random.Random(settings.seed), settings.batch_size
    while True:
        shuffled, batches = rng.sample(rows, len(rows)), list[list[Encoded]]()
        for start in range(0, len(rows), size * _BATCHES_SORTED):
            pool = sorted(shuffled[start : start + size * _BATCHES_SORTED], key=lambda row: len(row.targets))
            batches += [pool[index * size : (index + 1) * size] for index in range(math.ceil(len(pool) / size))]
        yield from rng.sample(batches, len(batches))
