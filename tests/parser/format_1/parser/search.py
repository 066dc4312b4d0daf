"""Constrained beam search over a batch. A beam of one is greedy search."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor

from .constraints import Constraints, State
from .decoder import Decoder, KeysValues, Memory
from .vocabulary import END


class Hypothesis(NamedTuple):
    actions: tuple[int, ...]
    log_probability: float
    # False if the length limit ended it.
    finished: bool = True


class _Beam(NamedTuple):
    actions: tuple[int, ...] = ()
    score: float = 0.0
    state: State = State()
    next_word: int = 0
    # The beam of the step before from which this one grew.
    origin: int = 0


_DEAD = _Beam(score=-math.inf)


class BeamSearch:
    def __init__(self, decoder: Decoder, constraints: Constraints, max_actions: int, width: int, wanted: int) -> None:
        self.decoder, self.constraints = decoder, constraints
        self.max_actions, self.width, self.wanted = max_actions, width, wanted

    def run(self, memory: Memory, plain_words: Tensor) -> list[list[Hypothesis]]:
        """Each row's hypotheses, best first. `plain_words` flags the words that may be copied outside strings."""
        device, symbol_count = plain_words.device, len(memory.symbols)
        results: list[list[Hypothesis]] = [[] for _ in plain_words]
        live = {row: [_Beam()] for row in range(len(results))}
        copied = torch.zeros_like(plain_words)[:, None]
        words = torch.arange(plain_words.shape[1], device=device) + symbol_count
        cache: list[KeysValues] = []
        for step in range(self.max_actions + 1):
            inputs = [
                [(b.actions[-1] if b.actions else END, b.next_word, *b.state.place) for b in beams]
                for beams in live.values()
            ]
            fed = torch.tensor(inputs, device=device)
            previous, next_words, tree_places = fed[..., 0], fed[..., 1], fed[..., 2:]
            copied = copied | (previous[..., None] == words)
            logits, cache = self.decoder(memory, previous, tree_places, next_words, copied, cache)
            scores = self._scores(logits, list(live.values()), plain_words)
            best, places = scores.flatten(1).topk(min(2 * self.width, scores[0].numel()))
            grown, kept = {}, []
            for slot, (row, *ranked) in enumerate(zip(live, best.tolist(), places.tolist(), strict=True)):
                candidates = [(score, *divmod(place, scores.shape[-1])) for score, place in zip(*ranked, strict=True)]
                beams = self._grow(live[row], candidates, results[row], symbol_count)
                if beams and step < self.max_actions:
                    grown[row] = beams + [_DEAD] * (self.width - len(beams))
                    kept.append(slot)
                elif not results[row]:
                    results[row] = [
                        Hypothesis(beam.actions, beam.score, False) for beam in live[row] if beam is not _DEAD
                    ]
            if not grown:
                break
            stride = previous.shape[1]
            origins = [
                slot * stride + beam.origin for slot, beams in zip(kept, grown.values(), strict=True) for beam in beams
            ]
            sources = torch.tensor(origins, device=device)
            cache = [(keys.index_select(0, sources), values.index_select(0, sources)) for keys, values in cache]
            copied = copied.flatten(0, 1)[sources].unflatten(0, (len(kept), self.width))
            if len(kept) < len(live):
                rows = torch.tensor(kept, device=device)
                memory, plain_words = memory.select(rows), plain_words[rows]
            live = grown
        return [found[: self.wanted] for found in results]

    def _scores(self, logits: Tensor, live: list[list[_Beam]], plain_words: Tensor) -> Tensor:
        masks = [self.constraints.allowed(beam.state) for beams in live for beam in beams]
        flags = torch.stack(masks).to(logits.device).unflatten(0, logits.shape[:2])
        allowed = torch.cat([flags[..., :-2], flags[..., -2:-1] & plain_words[:, None] | flags[..., -1:]], -1)
        so_far = torch.tensor([[beam.score for beam in beams] for beams in live], device=logits.device)
        return logits.log_softmax(-1).masked_fill(~allowed, -math.inf) + so_far[..., None]

    def _grow(
        self, beams: list[_Beam], candidates: list[tuple[float, int, int]], found: list[Hypothesis], symbol_count: int
    ) -> list[_Beam]:
        """The next beams: none once no beam can beat what is found, since a score only falls."""
        grown: list[_Beam] = []
        for score, origin, action in candidates:
            to_beat = found[self.wanted - 1].log_probability if len(found) >= self.wanted else -math.inf
            if not score > to_beat or len(grown) == self.width:
                break
            beam = beams[origin]
            if action == END:
                found.append(Hypothesis(beam.actions, score))
                found.sort(key=lambda hypothesis: -hypothesis.log_probability)
            else:
                next_word = action - symbol_count + 1 if action >= symbol_count else beam.next_word
                state = self.constraints.advance(beam.state, action)
                grown.append(_Beam((*beam.actions, action), score, state, next_word, origin))
        return grown
