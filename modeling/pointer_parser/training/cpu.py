"""What makes training quick on a CPU."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from pointer_parser.model.processing import IGNORED, PointerProcessor

# oneDNN compiles bfloat16 kernels for each shape of batch. That takes time, and keeping them takes memory.
# So batches are padded to multiples of one length, and the cache has room for the kernels that those need.
_MULTIPLE = 4
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "2048")


def computes_in_bf16() -> bool:
    """Whether this CPU has instructions for bfloat16. Others emulate it, which is slower than float32."""
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def is_bf16_on_cpu(accelerator: Accelerator) -> bool:
    return bool(accelerator.device.type == "cpu" and accelerator.mixed_precision == "bf16")


def quick_attention(accelerator: Accelerator) -> AbstractContextManager[object]:
    """In bfloat16, the fused kernel's backward pass is several times slower than the plain one's."""
    return sdpa_kernel(SDPBackend.MATH) if is_bf16_on_cpu(accelerator) else nullcontext()


def padded_to_multiples(batch: Mapping[str, Tensor], processor: PointerProcessor) -> dict[str, Tensor]:
    """The same training batch in one of a few shapes."""
    tokens, words, actions = (batch[key].shape[1] for key in ("input_ids", "word_positions", "labels"))
    length, steps = (_MULTIPLE * math.ceil(count / _MULTIPLE) for count in (tokens, actions))
    # Where each syllable is a word, there are several to a token.
    width = length * math.ceil(words / length)
    # The encoder may have no more positions.
    if length > processor.config.max_utterance_tokens:
        return dict(batch)
    added = dict.fromkeys(("input_ids", "attention_mask", "shapes"), length - tokens)
    added |= {"word_positions": width - words, "labels": steps - actions}
    # These two have several numbers for each word or action.
    if "tags" in batch:
        added["tags"] = (width - words) * batch["tags"].shape[1] // words
    added["places"] = (steps - actions) * batch["places"].shape[1] // actions
    fillers = {"input_ids": processor.tokenizer.pad_token_id or 0, "labels": IGNORED}
    padded = {key: functional.pad(batch[key], (0, count), value=fillers.get(key, 0)) for key, count in added.items()}
    return {**batch, **padded}


class _ByteDropout(nn.Dropout):
    """torch's own takes a tenth of a step. Here one random integer decides eight elements, at a rate in 256ths."""

    def forward(self, input: Tensor) -> Tensor:
        threshold = min(round(self.p * 256), 255)
        if not self.training or not threshold:
            return input
        noise = torch.empty(input.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.uint8)
        kept = noise[: input.numel()].view(input.shape).ge_(threshold).to(input.dtype)
        return input * kept.mul_(256 / (256 - threshold))


def quicken_dropout(model: nn.Module) -> None:
    for parent in model.modules():
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, _ByteDropout(child.p))
