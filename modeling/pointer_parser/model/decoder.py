"""The Transformer decoder, whose one softmax covers a task's symbols and the utterance's words."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from pointer_parser.model.configuration import PointerParserConfig

# Keys and values, each of shape (rows, heads, positions, head size).
KeysValues = tuple[Tensor, Tensor]
_PLACES_IN_A_TOKEN = 8


@dataclass
class Memory:
    """All that decoding needs from a batch of utterances, computed once."""

    symbols: Tensor
    symbol_bias: Tensor
    attended: list[KeysValues]
    attention_mask: Tensor
    word_keys: Tensor
    word_mask: Tensor
    # What the decoder is fed for a copy of each word, and while each word (or none) is the next to be copied.
    as_copied: Tensor
    as_next: Tensor

    def select(self, rows: Tensor) -> Memory:
        attended = [(keys[rows], values[rows]) for keys, values in self.attended]
        per_row = (self.attention_mask, self.word_keys, self.word_mask, self.as_copied, self.as_next)
        return Memory(self.symbols, self.symbol_bias, attended, *(tensor[rows] for tensor in per_row))


def pick(states: Tensor, indices: Tensor) -> Tensor:
    return states.gather(1, indices[..., None].expand(-1, -1, states.shape[-1]))


def sinusoids(positions: Tensor, size: int) -> Tensor:
    angles = positions[:, None] * torch.exp(
        torch.arange(0, size, 2, device=positions.device) * (-math.log(2000) / size)
    )
    return 0.5 * torch.cat([angles.sin(), angles.cos()], -1)[:, :size]


def places_in_tokens(word_positions: Tensor) -> Tensor:
    """For each word, one number for how far into its token it is, and whether another word follows it there."""
    order = torch.arange(word_positions.shape[1], device=word_positions.device)
    shares_token = word_positions[:, :, None] == word_positions[:, None, :]  # (rows, words, words)
    before = (shares_token & (order < order[:, None])).sum(-1)
    after = (shares_token & (order > order[:, None])).sum(-1)
    return (2 * before.clamp(max=_PLACES_IN_A_TOKEN // 2 - 1) + after.clamp(max=1)) * (word_positions > 0)


class Layer(nn.Module):
    def __init__(self, config: PointerParserConfig) -> None:
        super().__init__()
        size = config.decoder_size
        self.heads = config.decoder_heads
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(3))
        self.self_in, self.self_out = nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.cross_query, self.cross_out = nn.Linear(size, size), nn.Linear(size, size)
        self.cross_memory = nn.Linear(size, 2 * size)
        self.expand = nn.Linear(size, config.decoder_feedforward)
        self.contract = nn.Linear(config.decoder_feedforward, size)
        self.dropout = nn.Dropout(config.dropout)

    def split(self, states: Tensor, parts: int) -> tuple[Tensor, ...]:
        return torch.unflatten(states, -1, (parts, self.heads, -1)).permute(2, 0, 3, 1, 4).unbind()

    def forward(
        self, states: Tensor, attended: KeysValues, mask: Tensor, cache: KeysValues | None, stepwise: bool
    ) -> tuple[Tensor, KeysValues]:
        """The second axis of `states` runs over positions, or with `stepwise` over the beams at one position."""
        normed = self.norms[0](states)
        query, keys, values = self.split(self.self_in(normed.flatten(0, 1)[:, None] if stepwise else normed), 3)
        if cache:
            keys, values = torch.cat([cache[0], keys], 2), torch.cat([cache[1], values], 2)
        mixed = functional.scaled_dot_product_attention(query, keys, values, is_causal=not stepwise)
        states = states + self.dropout(self.self_out(mixed.transpose(1, 2).reshape(states.shape)))
        (query,) = self.split(self.cross_query(self.norms[1](states)), 1)
        mixed = functional.scaled_dot_product_attention(query, *attended, attn_mask=mask)
        states = states + self.dropout(self.cross_out(mixed.transpose(1, 2).flatten(2)))
        return states + self.dropout(self.contract(self.expand(self.norms[2](states)).relu())), (keys, values)


class Decoder(nn.Module):
    def __init__(self, config: PointerParserConfig, encoder_size: int, text_size: int) -> None:
        super().__init__()
        self.size = size = config.decoder_size
        self.bridge, self.bridge_norm = nn.Linear(encoder_size, size), nn.LayerNorm(size)
        self.lexical = nn.Linear(text_size, size, bias=False)
        self.in_token = nn.Embedding(_PLACES_IN_A_TOKEN, size, padding_idx=0) if config.splits_tokens else None
        self.word_roles = nn.Linear(size, 3 * size)
        self.parent, self.sibling = nn.Linear(size, size, bias=False), nn.Linear(size, size, bias=False)
        self.arguments, self.depths = nn.Embedding(12, size), nn.Embedding(16, size)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.decoder_layers))
        self.norm = nn.LayerNorm(size)
        # A query for the words, and how much to favour the next word and those that are copied already.
        self.pointer = nn.Linear(size, size + 2)
        self.dropout = nn.Dropout(config.dropout)

    def reset_projections(self) -> None:
        """Scaled by their inputs. At transformers' usual 0.02, so narrow a decoder is slow to start learning."""
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear) and module is not self.lexical:
                is_added = name.endswith(("_out", "contract", "parent", "sibling"))
                nn.init.normal_(module.weight, std=module.in_features**-0.5 * (0.4 if is_added else 0.8))
        if self.in_token is not None:
            nn.init.normal_(self.in_token.weight[1:], std=0.5)

    def remember(self, encoded: Tensor, mask: Tensor, word_positions: Tensor, symbols: Tensor, bias: Tensor) -> Memory:
        states = self.dropout(self.bridge_norm(self.bridge(encoded)))
        # Position 0 pads the words, so the first token's state stands for "no next word".
        positions = functional.pad(word_positions, (0, 1))
        words = pick(states, positions)
        if self.in_token is not None:
            words = words + self.in_token(places_in_tokens(positions))
        keys, as_copied, as_next = self.word_roles(words).chunk(3, -1)
        attended = [layer.split(layer.cross_memory(states), 2) for layer in self.layers]  # type: ignore[operator]
        word_mask = word_positions > 0
        return Memory(
            symbols, bias, attended, mask[:, None, None, :].bool(), keys[:, :-1], word_mask, as_copied, as_next
        )

    def _embed(self, memory: Memory, actions: Tensor) -> Tensor:
        count = len(memory.symbols)
        symbols = functional.embedding(actions.clamp(max=count - 1), memory.symbols) * math.sqrt(self.size)
        return torch.where(
            (actions >= count)[..., None], pick(memory.as_copied, (actions - count).clamp(min=0)), symbols
        )

    def _embed_places(self, memory: Memory, places: Tensor) -> Tensor:
        parents, siblings, arguments, depths = places.unbind(-1)
        counts = self.arguments(arguments.clamp(max=self.arguments.num_embeddings - 1))
        counts = counts + self.depths(depths.clamp(max=self.depths.num_embeddings - 1))
        relatives: Tensor = self.parent(self._embed(memory, parents)) + self.sibling(self._embed(memory, siblings))
        return torch.add(relatives, counts * math.sqrt(self.size))

    def forward(
        self,
        memory: Memory,
        previous: Tensor,
        places: Tensor,
        next_words: Tensor,
        copied: Tensor,
        cache: list[KeysValues] | None = None,
    ) -> tuple[Tensor, list[KeysValues]]:
        """Logits for whole sequences or, given a `cache` (empty at first), for one more step of each beam.

        `next_words` are the words after those copied last, and `copied` flags every word copied so far.
        """
        start = cache[0][0].shape[2] if cache else 0
        positions = torch.arange(start, start + (previous.shape[1] if cache is None else 1), device=previous.device)
        states = self._embed(memory, previous) + self._embed_places(memory, places)
        states = states + pick(memory.as_next, next_words) + sinusoids(positions, self.size).to(states.dtype)
        states, kept = self.dropout(states), []
        for index, layer in enumerate(self.layers):
            past = cache[index] if cache else None
            states, present = layer(states, memory.attended[index], memory.attention_mask, past, cache is not None)
            kept.append(present)
        states = self.norm(states)
        query, to_next, to_copied = self.pointer(states).split([self.size, 1, 1], -1)
        is_next = next_words[..., None] == torch.arange(copied.shape[-1], device=copied.device)
        pointers = query @ memory.word_keys.mT / math.sqrt(self.size) + to_next * is_next + to_copied * copied
        pointers = pointers.float().masked_fill(~memory.word_mask[:, None], -math.inf)
        return torch.cat([functional.linear(states, memory.symbols, memory.symbol_bias).float(), pointers], -1), kept
