"""The base's weights before it has learned anything."""

from __future__ import annotations

from itertools import product

import torch

from pointer_parser.model.configuration import PointerParserConfig
from pointer_parser.model.decoder import Layer
from pointer_parser.model.modeling import PointerParser
from pointer_parser.training.building import Weights

# By the name of a part in a branch's layer, the parts of BERT's that it is made of.
_FROM_BERT = {
    "attention_in": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attention_out": ["attention.output.dense"],
    "norms.0": ["attention.output.LayerNorm"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
    "norms.1": ["output.LayerNorm"],
}
# How strongly a word calls for a symbol whose text is like it.
_LIKENESS = 0.7


def fork_encoder(config: PointerParserConfig, weights: Weights, layer_count: int) -> None:
    """Move the encoder's last layers into a branch, which has each of them twice."""
    config.branch_layers = layer_count
    config.encoder_config.num_hidden_layers -= layer_count
    size = config.encoder_config.hidden_size
    weights["branch.from_top.weight"] = torch.zeros(size, size)
    for index, (part, originals), kind in product(range(layer_count), _FROM_BERT.items(), ["weight", "bias"]):
        layer = f"encoder.encoder.layer.{config.encoder_config.num_hidden_layers + index}"
        joined = torch.cat([weights.pop(f"{layer}.{original}.{kind}") for original in originals])
        weights |= {f"branch.{copy}.{index}.{part}.{kind}": joined for copy in ("untouched", "layers")}


@torch.no_grad()
def favour_like_texts(model: PointerParser) -> None:
    """Words and symbols reach the decoder through one projection. So likeness counts even where no label teaches it."""
    decoder = model.decoder_of(0)
    identity = torch.eye(decoder.size)
    torch.nn.init.orthogonal_(decoder.bridge.weight)
    decoder.lexical.weight[:, : decoder.bridge.in_features] = _LIKENESS * decoder.bridge.weight
    decoder.lexical.weight[:, decoder.bridge.in_features :] *= 2
    decoder.word_roles.weight[decoder.size :].mul_(0.5).add_(0.7 * identity.repeat(2, 1))
    last = decoder.layers[-1]
    assert isinstance(last, Layer)
    last.cross_memory.weight[decoder.size :] = identity
    last.cross_out.weight[:] = 0.5 * identity
