"""What a parser from the base has beside its encoder, which stays as it was published.

The encoder's own space tells unrelated requests from a task's, and fine-tuning would spoil that. So its last layers
are there twice: untouched, and as a branch that learns.
"""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_DETECTOR_SIZE = 128


class BranchLayer(nn.Module):
    """A layer of BERT."""

    def __init__(self, encoder_config: Any) -> None:
        super().__init__()
        size, self.heads = encoder_config.hidden_size, encoder_config.num_attention_heads
        self.attention_in, self.attention_out = nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.expand = nn.Linear(size, encoder_config.intermediate_size)
        self.contract = nn.Linear(encoder_config.intermediate_size, size)
        self.norms = nn.ModuleList(nn.LayerNorm(size, encoder_config.layer_norm_eps) for _ in range(2))
        self.dropout = nn.Dropout(encoder_config.hidden_dropout_prob)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        projected = torch.unflatten(self.attention_in(states), -1, (3, self.heads, -1))
        query, keys, values = projected.permute(2, 0, 3, 1, 4).unbind()  # each (rows, heads, tokens, head size)
        visible = None if mask is None else mask[:, None, None, :].bool()
        mixed = functional.scaled_dot_product_attention(query, keys, values, attn_mask=visible)
        states = self.norms[0](states + self.dropout(self.attention_out(mixed.transpose(1, 2).flatten(2))))
        outputs: Tensor = self.norms[1](states + self.dropout(self.contract(functional.gelu(self.expand(states)))))
        return outputs


class Branch(nn.Module):
    """The encoder's last layers, twice."""

    # The mean direction of requests of all kinds. What they share says nothing of their scope.
    centre: Tensor

    def __init__(self, encoder_config: Any, layer_count: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(encoder_config.hidden_size))
        self.untouched = nn.ModuleList(BranchLayer(encoder_config) for _ in range(layer_count))
        self.from_top = nn.Linear(encoder_config.hidden_size, encoder_config.hidden_size, bias=False)
        self.layers = nn.ModuleList(BranchLayer(encoder_config) for _ in range(layer_count))

    @torch.no_grad()
    def top(self, states: Tensor, mask: Tensor | None) -> Tensor:
        """The published encoder's last states, from those at the fork."""
        for layer in self.untouched:
            states = layer(states, mask)
        return states

    def forward(self, fork: Tensor, top: Tensor, mask: Tensor | None) -> Tensor:
        states: Tensor = fork + self.from_top(top)
        for layer in self.layers:
            states = layer(states, mask)
        return states


class RequestDetector(nn.Module):
    """Two logits for a request: that it forbids or asks about an action, and that it gives several commands."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.cues, self.verdicts = nn.Linear(2 * size, _DETECTOR_SIZE), nn.Linear(_DETECTOR_SIZE, 2)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        """A cue is a pair of neighbouring tokens, and counts wherever it is strongest."""
        cues = self.cues(torch.cat([states[:, :-1], states[:, 1:]], -1)).relu()  # (rows, pairs, cues)
        if mask is not None:
            cues = cues.masked_fill(mask[:, 1:, None] == 0, -math.inf)
        logits: Tensor = self.verdicts(cues.amax(1))
        return logits
