"""The network as the modules that are traced into ONNX. They take one utterance, and so need no masks."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pointer_parser.model.decoder import Decoder, Layer, sinusoids
from pointer_parser.model.modeling import PointerParser


class EncoderGraph(nn.Module):
    scales: Tensor
    words: Tensor

    def __init__(self, model: PointerParser, is_int8: bool) -> None:
        super().__init__()
        self.model = model
        words = model.get_input_embeddings().weight.detach()
        scales = torch.ones(len(words), 1)
        if is_int8:
            # The embeddings are half of all weights. A scale for each token keeps the small ones apart.
            scales = words.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            words = (words / scales).round().to(torch.int8)
        self.register_buffer("words", words.clone())
        self.register_buffer("scales", scales)

    def forward(self, input_ids: Tensor, shapes: Tensor, word_positions: Tensor, task: Tensor) -> tuple[Tensor, ...]:
        embedded = _rows(self.words, input_ids[0]).float() * _rows(self.scales, input_ids[0])
        encoded = self.model.read_tokens(embedded[None], None, shapes, word_positions, task)
        # Adding the task keeps it an input where no task token uses it.
        return encoded.states, encoded.word_positions + 0 * task, *self.model.summarise(encoded)


class StartGraph(nn.Module):
    """All that a decoder computes once for an utterance."""

    symbols: Tensor
    biases: Tensor

    def __init__(self, model: PointerParser, tasks: Sequence[int]) -> None:
        super().__init__()
        self.decoder = model.decoder_of(tasks[0])
        symbols, biases = zip(*map(model.symbols_of, tasks), strict=True)
        self.register_buffer("symbols", torch.cat(symbols).detach())
        self.register_buffer("biases", torch.cat(biases).detach())

    def forward(self, states: Tensor, word_positions: Tensor, symbol_ids: Tensor) -> tuple[Tensor, ...]:
        symbols, biases = _rows(self.symbols, symbol_ids), _rows(self.biases, symbol_ids)
        memory = self.decoder.remember(states, torch.ones(1, 1), word_positions, symbols, biases)
        scale = math.sqrt(self.decoder.size)
        actions = torch.cat([symbols * scale, memory.as_copied[0]])
        word_keys = memory.word_keys[0] / scale
        attended = [tensor for pair in memory.attended for tensor in pair]
        return actions, memory.as_next[0], symbols.T, biases, word_keys.T, *attended


class StepGraph(nn.Module):
    """`Decoder.forward` for one step of a few beams. At this size each operator costs time, so it uses few."""

    positions: Tensor
    arguments: Tensor
    depths: Tensor

    def __init__(self, decoder: Decoder, max_actions: int) -> None:
        super().__init__()
        self.decoder, size = decoder, decoder.size
        self.register_buffer("positions", sinusoids(torch.arange(max_actions + 1), size))
        self.register_buffer("arguments", decoder.arguments.weight.detach() * math.sqrt(size))
        self.register_buffer("depths", decoder.depths.weight.detach() * math.sqrt(size))

    def forward(self, fed: Tensor, copied: Tensor, position: Tensor, tensors: list[Tensor]) -> tuple[Tensor, ...]:
        """`fed` is (beams, 6). `tensors` are those of `StartGraph`, then each layer's keys and values so far."""
        decoder = self.decoder
        actions, as_next, symbols, biases, word_keys, *pairs = tensors
        attended, past = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
        previous, next_words, parents, siblings, arguments, depths = (fed.select(1, column) for column in range(6))

        states = _rows(actions, previous) + _rows(as_next, next_words) + _rows(self.positions, position)
        states = states + decoder.parent(_rows(actions, parents)) + decoder.sibling(_rows(actions, siblings))
        states = states + _rows(self.arguments, arguments.clamp(max=len(self.arguments) - 1))
        states = states + _rows(self.depths, depths.clamp(max=len(self.depths) - 1))
        cache: list[Tensor] = []
        for index, layer in enumerate(decoder.layers):
            assert isinstance(layer, Layer)
            own = slice(2 * index, 2 * index + 2)
            states, *present = _layer_step(layer, states, *attended[own], *past[own])
            cache += present

        states = decoder.norm(states)
        query, to_next, to_copied = decoder.pointer(states).split([decoder.size, 1, 1], -1)
        is_next = next_words[:, None] == torch.arange(copied.shape[1])
        pointers = query @ word_keys + to_next * is_next + to_copied * copied
        return torch.cat([states @ symbols + biases, pointers], -1).log_softmax(-1), *cache


def _rows(table: Tensor, indices: Tensor) -> Tensor:
    return table.index_select(0, indices)


def _layer_step(
    layer: Layer, states: Tensor, word_keys: Tensor, word_values: Tensor, past_keys: Tensor, past_values: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """`states` is (beams, size). Keys and values are (beams or 1, heads, positions, head size)."""
    size = states.shape[-1]
    head_size = size // layer.heads

    def attend(query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        weights = (query @ keys.transpose(2, 3) / math.sqrt(head_size)).softmax(-1)
        return (weights @ values).reshape(-1, size)

    projected = layer.self_in(layer.norms[0](states)).reshape(-1, 3 * layer.heads, 1, head_size)
    query, key, value = projected.split([layer.heads] * 3, 1)
    keys, values = torch.cat([past_keys, key], 2), torch.cat([past_values, value], 2)
    states = states + layer.self_out(attend(query, keys, values))
    query = layer.cross_query(layer.norms[1](states)).reshape(-1, layer.heads, 1, head_size)
    states = states + layer.cross_out(attend(query, word_keys, word_values))
    return states + layer.contract(layer.expand(layer.norms[2](states)).relu()), keys, values
