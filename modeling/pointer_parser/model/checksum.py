"""Telling whether a model's weights have changed, other than by rounding."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import torch


def weight_checksums(state: Mapping[str, Any]) -> Iterator[int]:
    """One of the weights in fp16, and then one in bf16. A cast to either precision keeps that one."""
    tensors = [state[name] for name in sorted(state) if isinstance(state[name], torch.Tensor)]
    # An offloaded weight is on the meta device, without its numbers.
    weights = [tensor for tensor in tensors if tensor.is_floating_point() and not tensor.is_meta]
    for precision in (torch.float16, torch.bfloat16):
        checksum = 0
        for weight in weights:
            bits = weight.detach().to("cpu", precision).flatten().view(torch.int16)
            checksum = zlib.crc32(bits.numpy().data, checksum)
        yield checksum


def parser_checksum(state: Mapping[str, Any]) -> str:
    """What tells one parser's weights from another's. The encoder's are left out, as transformers may rename those."""
    own = {name: tensor for name, tensor in state.items() if not name.startswith("encoder.")}
    return "-".join(f"{checksum:08x}" for checksum in weight_checksums(own))


def is_same_parser(checksum: str, other: str) -> bool:
    """Weights that were loaded in half precision keep one of the two parts."""
    return not set(checksum.split("-")).isdisjoint(other.split("-"))
