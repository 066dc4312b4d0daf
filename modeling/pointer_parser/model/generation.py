"""`generate`'s options and its output, in transformers' terms."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import GenerationConfig
from transformers.utils import ModelOutput

from pointer_parser.runtime.actions.vocabulary import END
from pointer_parser.runtime.decoding.search import Hypothesis
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.parser import MAX_BEAMS

_GENERATE_OPTIONS = ("num_beams", "num_return_sequences", "max_new_tokens", "max_length", "return_dict_in_generate")
# Seq2SeqTrainer passes a batch's labels too. The rest is often passed, and changes nothing in this search.
_WITHOUT_EFFECT = {"labels", "places", "tags", "synced_gpus"}
_WITHOUT_EFFECT |= {"do_sample", "early_stopping", "output_scores", "use_cache", "pad_token_id", "eos_token_id"}


@dataclass
class GeneratedActions(ModelOutput):
    # (rows * num_return_sequences, steps), and the log-probability of each.
    sequences: Tensor
    sequences_scores: Tensor | None = None


class GenerateOptions(NamedTuple):
    num_beams: int
    num_return_sequences: int
    max_new_tokens: int
    return_dict_in_generate: bool


def generate_options(configs: Sequence[GenerationConfig | None], given: Mapping[str, Any]) -> GenerateOptions:
    """Each of `configs` outranks those before it, and the `given` options outrank all."""
    if strays := given.keys() - {*_GENERATE_OPTIONS, *_WITHOUT_EFFECT}:
        raise InputError(f"generate has no option {min(strays)!r:.100}. It has: {', '.join(_GENERATE_OPTIONS)}.")
    chosen: dict[str, Any] = {"num_return_sequences": 1, "return_dict_in_generate": False}
    for options in [*(vars(config) for config in configs if config), given]:
        named = {name: option for name, option in options.items() if option is not None}
        # A sequence holds no prompt, so both lengths mean the same.
        chosen |= ({"max_new_tokens": named["max_length"]} if "max_length" in named else {}) | named
    if chosen.get("do_sample"):
        raise InputError("A parser does not sample. For several forms, give num_return_sequences.")
    for name, most in [("num_beams", MAX_BEAMS), ("num_return_sequences", MAX_BEAMS), ("max_new_tokens", math.inf)]:
        if not (isinstance(chosen[name], int) and 1 <= chosen[name] <= most):
            limits = f"from 1 to {most}" if most < math.inf else "above 0"
            raise InputError(f"{name} must be a whole number {limits}, not {chosen[name]!r:.40}.")
    return GenerateOptions(*(chosen[name] for name in GenerateOptions._fields))


def stack_hypotheses(found: list[list[Hypothesis]], options: GenerateOptions, device: torch.device) -> GeneratedActions:
    """Each row's hypotheses, ended and padded with END. A row that has too few repeats its last, with no chance."""
    hypotheses: list[Hypothesis] = []
    for row in found:
        hypotheses += row + [row[-1]._replace(log_probability=-math.inf)] * (options.num_return_sequences - len(row))
    steps = min(max(len(hypothesis.actions) for hypothesis in hypotheses) + 1, options.max_new_tokens)
    sequences = [[*hypothesis.actions, *[END] * steps][:steps] for hypothesis in hypotheses]
    scores = [hypothesis.log_probability for hypothesis in hypotheses]
    return GeneratedActions(torch.tensor(sequences, device=device), torch.tensor(scores, device=device))
