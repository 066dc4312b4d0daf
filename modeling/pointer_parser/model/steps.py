"""The torch decoder, one step at a time, for the search."""

from __future__ import annotations

from collections.abc import Sequence

import torch

from pointer_parser.model.decoder import Decoder, KeysValues, Memory
from pointer_parser.runtime.arrays import Flags, Floats, Integers
from pointer_parser.runtime.confidence import Summary


class TorchSteps:
    """A step copies to the host once, for all rows and beams together."""

    def __init__(self, decoder: Decoder, memory: Memory, summaries: Sequence[torch.Tensor]) -> None:
        self._decoder, self._batch, self._summaries = decoder, memory, summaries
        self._device = memory.word_mask.device

    def start(self, rows: Sequence[int]) -> None:
        self._memory = self._batch
        self._cache: list[KeysValues] = []
        self._keep(rows)

    def _keep(self, rows: Sequence[int]) -> None:
        if len(rows) < len(self._memory.word_mask):
            self._memory = self._memory.select(torch.tensor(rows, device=self._device))

    @torch.no_grad()
    def step(self, fed: Integers, copied: Flags) -> Floats:
        inputs, flags = torch.from_numpy(fed).to(self._device), torch.from_numpy(copied).to(self._device)
        previous, next_words, places = inputs[..., 0], inputs[..., 1], inputs[..., 2:]
        logits, self._cache = self._decoder(self._memory, previous, places, next_words, flags, self._cache)
        log_probabilities: Floats = logits.log_softmax(-1).cpu().numpy()
        return log_probabilities

    def reorder(self, rows: Sequence[int], origins: Sequence[int]) -> None:
        self._keep(rows)
        sources = torch.tensor(origins, device=self._device)
        self._cache = [(keys.index_select(0, sources), values.index_select(0, sources)) for keys, values in self._cache]

    def tags(self) -> Floats:
        logits: Floats = (self._batch.as_copied[:, :-1] @ self._batch.symbols.T).detach().float().cpu().numpy()
        return logits

    def summaries(self) -> list[Summary]:
        return list(map(Summary.of, *(part.cpu().numpy() for part in self._summaries)))
