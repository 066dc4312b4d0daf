"""The network of both baselines: an LSTM encoder and decoder, with attention and copying."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from mrkit.experiments.baselines.copy_styles import LONGEST_SPAN
from mrkit.experiments.baselines.numbering import PADDING, UNKNOWN, Encoded, Numbering

State = tuple[Tensor, Tensor]


def padded(rows: Sequence[Sequence[int]], filler: int = PADDING) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=filler)


class Memory(NamedTuple):
    states: Tensor  # (rows, words, size)
    is_padding: Tensor  # (rows, 1, words)
    spans: Tensor  # (rows, spans, size)
    copies: Tensor  # (rows, spans, styles): the id of the step that each copy gives, or -1
    first_state: State


class Network(nn.Module):
    allowed: Tensor

    def __init__(self, numbering: Numbering, size: int, dropout: float, word_dropout: float) -> None:
        super().__init__()
        half, self.known, self.word_dropout = size // 2, len(numbering.steps), word_dropout
        # The choices are the known steps, and then a copy in each style. The id after those starts a form.
        self.start = self.known + len(numbering.styles)
        self.words = nn.Embedding(len(numbering.words) + 2, half)
        self.stems = nn.Embedding(len(numbering.stems) + 2, half)
        self.steps = nn.Embedding(self.start + 1, half)
        self.slots = nn.Embedding(len(numbering.slots), half)
        self.span_lengths = nn.Embedding(LONGEST_SPAN, size)
        for table in (self.words, self.stems, self.steps, self.slots, self.span_lengths):
            nn.init.normal_(table.weight, std=0.2)
        self.forwards, self.backwards = (nn.LSTM(half, half, batch_first=True) for _ in range(2))
        self.decoder = nn.LSTM(half, size, batch_first=True)
        self.own_word, self.norm = nn.Linear(half, size), nn.LayerNorm(size)
        self.span_ends = nn.Linear(size, 2 * size)
        self.attention, self.mix = nn.Linear(size, size, bias=False), nn.Linear(2 * size, size)
        self.choose = nn.Linear(size, self.start)
        self.dropout = nn.Dropout(dropout)
        self.register_buffer("allowed", torch.tensor(numbering.allowed))

    def remember(self, rows: Sequence[Encoded]) -> Memory:
        words, stems = padded([row.words for row in rows]), padded([row.stems for row in rows])
        is_padding = words == PADDING
        if self.training:
            # So that the vector of an unknown word is trained, and such words can be copied.
            hidden = torch.rand(words.shape) < self.word_dropout
            words, stems = words.masked_fill(hidden, UNKNOWN), stems.masked_fill(hidden, UNKNOWN)
        embedded = self.dropout(self.words(words) + self.stems(stems))

        # Each row is mirrored within its own length. Packing the rows would do the same, but slowly on a CPU.
        last = (~is_padding).sum(1, keepdim=True) - 1
        mirror = (last - torch.arange(words.shape[1])).clamp(min=0)[..., None].expand_as(embedded)
        ahead, _ = self.forwards(embedded)
        back, _ = self.backwards(embedded.gather(1, mirror))
        summary = torch.cat([ahead, back], -1)[torch.arange(len(rows)), last[:, 0]][None]
        # A state also gets its own word's vector. Without it, attention is slow to find what a symbol stands for.
        states = self.dropout(self.norm(torch.cat([ahead, back.gather(1, mirror)], -1) + self.own_word(embedded)))

        as_first, as_last = self.span_ends(states).chunk(2, -1)
        ends = functional.pad(as_last, (0, 0, 0, LONGEST_SPAN - 1)).unfold(1, LONGEST_SPAN, 1).mT
        spans = (as_first[:, :, None] + ends + self.span_lengths.weight).flatten(1, 2)
        copies = pad_sequence([torch.tensor(row.copies).T for row in rows], batch_first=True, padding_value=-1)
        return Memory(states, is_padding[:, None], spans, copies, (summary, summary))

    def forward(self, memory: Memory, previous: Tensor, slots: Tensor, state: State) -> tuple[Tensor, State]:
        """The probability of each step id, after each of the `previous` steps. A step may be chosen or copied."""
        outputs, state = self.decoder(self.dropout(self.steps(previous) + self.slots(slots)), state)
        scale = outputs.shape[-1] ** -0.5
        scores = scale * self.attention(outputs) @ memory.states.mT
        weights = scores.masked_fill(memory.is_padding, -math.inf).softmax(-1)
        mixed = self.dropout(self.mix(torch.cat([outputs, weights @ memory.states], -1)).tanh())
        choices = self.choose(mixed).masked_fill(~self.allowed[slots], -math.inf).softmax(-1)
        no_span = memory.copies[:, None, :, 0] < 0
        spans = (scale * mixed @ memory.spans.mT).masked_fill(no_span, -math.inf).softmax(-1)  # (rows, steps, spans)
        copied = (spans[..., None] * choices[:, :, None, self.known :]).flatten(2)
        ids = memory.copies.clamp(min=0).flatten(1)[:, None].expand_as(copied)
        chosen = functional.pad(choices[..., : self.known], (0, copied.shape[-1]))
        return chosen.scatter_add(2, ids, copied), state
