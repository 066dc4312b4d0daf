"""One optimisation step, and the state that steps change."""

from __future__ import annotations

import copy
import random
import re
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import torch
from accelerate import Accelerator
from torch import nn

from pointer_parser.model.modeling import PointerParser
from pointer_parser.model.processing import Features, PointerProcessor
from pointer_parser.training.cpu import is_bf16_on_cpu, padded_to_multiples, quick_attention, quicken_dropout
from pointer_parser.training.muon import Muon
from pointer_parser.training.recipe import Recipe

# The moving average is updated this often. Every step would cost a twentieth of the time on a CPU.
_AVERAGE_EVERY = 4
_ENCODER = ("encoder.", "branch.")


def _parameter_groups(weights: Mapping[str, nn.Parameter], recipe: Recipe) -> list[dict[str, Any]]:
    """The encoder has its own peak learning rate, and only matrices decay."""
    encoder = [weight for name, weight in weights.items() if name.startswith(_ENCODER)]
    others = [weight for name, weight in weights.items() if not name.startswith(_ENCODER)]
    groups: list[dict[str, Any]] = []
    for part, peak in [(encoder, recipe.encoder_learning_rate), (others, recipe.learning_rate)]:
        matrices = [weight for weight in part if weight.ndim > 1]
        vectors = [weight for weight in part if weight.ndim <= 1]
        groups.append({"params": matrices, "peak": peak, "weight_decay": recipe.weight_decay})
        groups.append({"params": vectors, "peak": peak, "weight_decay": 0.0})
    return groups


def _decoder_matrices(weights: Mapping[str, nn.Parameter]) -> dict[str, nn.Parameter]:
    in_layers = re.compile(r"decoders\.\d+\.layers\.")
    return {name: weight for name, weight in weights.items() if in_layers.match(name) and weight.ndim == 2}


class Learner:
    def __init__(
        self, model: PointerParser, processor: PointerProcessor, recipe: Recipe, accelerator: Accelerator
    ) -> None:
        self.recipe, self.processor, self.accelerator = recipe, processor, accelerator
        model.get_input_embeddings().requires_grad_(not recipe.freeze_word_embeddings)
        for part in model.untouched_parts():
            part.requires_grad_(False)
        if accelerator.device.type == "cpu":
            quicken_dropout(model)
        self.model = model.to(accelerator.device).train()
        # What is evaluated and kept: the moving average of the weights or, without one, their copy.
        # Frozen weights are shared with it.
        frozen = {id(weight): weight for weight in model.parameters() if not weight.requires_grad}
        self.average: PointerParser = copy.deepcopy(model, memo=frozen).train(False)
        self.weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        self.averages = {name: self.average.get_parameter(name).detach() for name in self.weights}
        optimizer = torch.optim.AdamW(_parameter_groups(self.weights, recipe), betas=(0.9, 0.98), fused=True)
        matrices = _decoder_matrices(self.weights) if recipe.decoder_optimizer == "muon" else {}
        self.muon = Muon(matrices, recipe.weight_decay)
        self.prepared, self.optimizer = accelerator.prepare(model, optimizer)

    def step(self, rows: list[Features], step: int, steps: int) -> float:
        """Learn from this process's share of the rows, and return the loss. If it is not finite, nothing changes."""
        accelerator, recipe = self.accelerator, self.recipe
        torch.manual_seed(random.Random(f"dropout {recipe.seed} {step} {accelerator.process_index}").getrandbits(62))
        parts = recipe.accumulation * accelerator.num_processes
        total = torch.zeros((), device=accelerator.device)
        for turn in range(recipe.accumulation):
            part = accelerator.process_index * recipe.accumulation + turn
            batch = self.processor.collate(rows[part::parts] or [rows[part % len(rows)]])
            self._drop_words(batch)
            if is_bf16_on_cpu(accelerator):
                batch = padded_to_multiples(batch, self.processor)
            syncing = nullcontext() if turn == recipe.accumulation - 1 else accelerator.no_sync(self.prepared)
            with syncing, quick_attention(accelerator):
                loss = self.prepared(**{key: tensor.to(accelerator.device) for key, tensor in batch.items()}).loss
                accelerator.backward(loss / recipe.accumulation)
            total += loss.detach() / recipe.accumulation
        norm = accelerator.clip_grad_norm_(self.weights.values(), 1.0)
        # With fp16, an infinite gradient is only the scaler's cue to skip the step.
        total = accelerator.reduce(total if accelerator.scaler else total + 0 * norm, "mean")
        if total.isfinite():
            self._update_weights(recipe.rate_factor(step, steps), has_gradient=bool(norm.isfinite()))
            if (step + 1) % _AVERAGE_EVERY == 0 and recipe.average_share:
                self._update_average(min(_AVERAGE_EVERY / self._average_span(step + 1, steps), 1))
        self.optimizer.zero_grad()
        return float(total)

    def _update_weights(self, rate_factor: float, has_gradient: bool) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * rate_factor
        if has_gradient:
            with self.accelerator.autocast() if self.accelerator.mixed_precision == "bf16" else nullcontext():
                self.muon.step(self.recipe.learning_rate * rate_factor)
        self.optimizer.step()

    def _average_span(self, done: int, steps: int) -> float:
        """How many steps the moving average spans. Early in a run, it is a quarter of those that are done."""
        return min(self.recipe.average_share * steps, done / 4)

    def _drop_words(self, batch: dict[str, torch.Tensor]) -> None:
        """Hide some tokens, so that the parser learns to copy a word for its place and not only for itself."""
        if self.recipe.word_dropout and (unknown := self.processor.tokenizer.unk_token_id) is not None:
            hidden = (torch.rand(batch["shapes"].shape) < self.recipe.word_dropout) & (batch["shapes"] > 0)
            batch["input_ids"] = batch["input_ids"].masked_fill(hidden, unknown)

    @torch.no_grad()
    def _update_average(self, rate: float) -> None:
        torch._foreach_lerp_(list(self.averages.values()), list(self.weights.values()), rate)

    def to_evaluate(self, step: int, steps: int) -> PointerParser:
        if self._average_span(step, steps) <= _AVERAGE_EVERY:
            self._update_average(1.0)
        return self.average

    def state(self) -> dict[str, Any]:
        scaler = self.accelerator.scaler
        return {
            "weights": {name: weight.detach() for name, weight in self.weights.items()},
            "averages": self.averages,
            "optimizer": self.optimizer.state_dict(),
            "momenta": self.muon.momenta,
            "scaler": scaler.state_dict() if scaler else None,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["weights"], strict=False)
        self.average.load_state_dict(state["averages"], strict=False)
        self.optimizer.load_state_dict(state["optimizer"])
        self.muon.restore(state["momenta"])
        if self.accelerator.scaler and state["scaler"]:
            self.accelerator.scaler.load_state_dict(state["scaler"])
