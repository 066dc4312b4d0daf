"""The baseline for few rows: MiniLM as a BIO tagger, which knows each tool and slot by its reading of the name.

It has no pretraining beyond the encoder's own. It learns from its rows, with values swapped among them.
"""

from __future__ import annotations

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer
from unseen_tools import Call

from pointer_parser.training.cpu import computes_in_bf16, quicken_dropout
from pointer_parser.training.recipe import Recipe

# Chosen on the dev rows at ten rows a tool.
STEPS, _BATCH, _RATE = 200, 16, 2e-4
_SWAPPED, _SHARPNESS, _IGNORED = 0.5, 4.0, -100


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)).lower()


class Tagger(nn.Module):
    def __init__(self, tools: Sequence[dict[str, Any]], seed: int) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.rng, self.tokenizer = random.Random(seed), AutoTokenizer.from_pretrained(Recipe.encoder)
        self.encoder = AutoModel.from_pretrained(Recipe.encoder, attention_probs_dropout_prob=0.0).eval()
        self.encoder.get_input_embeddings().requires_grad_(False)
        quicken_dropout(self)
        self.own_slots = {tool["name"]: list(tool["parameters"]["properties"]) for tool in tools}
        self.tools, self.slots = list(self.own_slots), sorted({s for own in self.own_slots.values() for s in own})
        with torch.no_grad():
            self.tool_vectors, self.slot_vectors = (
                nn.Parameter(functional.normalize(self.eval()._encode(list(map(_words, names)))[1]))
                for names in (self.tools, self.slots)
            )
        size = self.encoder.config.hidden_size
        self.outside, self.begins, self.goes_on = nn.Linear(size, 1), nn.Linear(size, size), nn.Linear(size, size)
        for projection in (self.begins, self.goes_on):
            nn.init.eye_(projection.weight)

    def _encode(self, texts: list[str]) -> tuple[Tensor, Tensor, Any]:
        batch = self.tokenizer(texts, padding=True, pad_to_multiple_of=4, return_tensors="pt")
        states, mask = self.encoder(**batch).last_hidden_state, batch["attention_mask"][..., None]
        return states, (states * mask).sum(1) / mask.sum(1), batch

    def forward(self, texts: list[str]) -> tuple[Tensor, Tensor, Any]:
        """Logits for each text's tool, and for each token's tag: outside, then each slot's B, then each slot's I."""
        states, means, batch = self._encode(texts)
        inside = [projection(states) @ self.slot_vectors.T for projection in (self.begins, self.goes_on)]
        return _SHARPNESS * means @ self.tool_vectors.T, torch.cat([self.outside(states), *inside], -1), batch

    def _swapped(self, call: Call, values: dict[str, list[str]]) -> tuple[str, list[tuple[int, int, str]]]:
        """The utterance with some other values, and each value's span."""
        text, spans, done = "", [], 0
        for start, end, slot in sorted(_span(call.utterance, str(v), slot) for slot, v in call.arguments.items()):
            if start >= done:
                value = self.rng.choice(values[slot]) if self.rng.random() < _SWAPPED else call.utterance[start:end]
                text += call.utterance[done:start] + value
                spans.append((len(text) - len(value), len(text), slot))
                done = end
        return text + call.utterance[done:], spans

    def _tags(self, encoding: Any, spans: list[tuple[int, int, str]]) -> list[int]:
        """On the first token of each word."""
        tags = []
        for index, (word, (at, _)) in enumerate(zip(encoding.word_ids, encoding.offsets, strict=True)):
            own = [
                1 + self.slots.index(s) + len(self.slots) * (at > start) for start, end, s in spans if start <= at < end
            ]
            is_first = word is not None and word != encoding.word_ids[index - 1]
            tags.append((own[0] if own else 0) if is_first else _IGNORED)
        return tags

    def fit(self, calls: Sequence[Call], steps: int = STEPS, rate: float = _RATE) -> None:
        values = defaultdict(list)
        for slot, value in (argument for call in calls for argument in call.arguments.items()):
            values[slot].append(str(value))
        heads = [weight for name, weight in self.named_parameters() if not name.startswith("encoder.")]
        groups = [{"params": self.encoder.parameters()}, {"params": heads, "lr": 1e-3}]
        optimizer = torch.optim.AdamW(groups, rate, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 10, 1 - step / steps))
        self.train()
        for _ in range(steps):
            drawn = self.rng.choices(calls, k=_BATCH)
            texts, spans = zip(*(self._swapped(call, values) for call in drawn), strict=True)
            with (
                torch.autocast("cpu", enabled=computes_in_bf16()),
                nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH),
            ):
                tools, tags, batch = self(list(texts))
                wanted = torch.tensor(list(map(self._tags, batch.encodings, spans)))
                loss = functional.cross_entropy(tags.flatten(0, 1), wanted.flatten())
                loss += functional.cross_entropy(tools, torch.tensor([self.tools.index(call.tool) for call in drawn]))
            loss.backward()
            nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()

    @torch.no_grad()
    def predict(self, texts: list[str]) -> list[tuple[str, dict[str, str]]]:
        """Each tool with its arguments. Only its own slots can be tagged, and a slot's first span counts."""
        calls = []
        for start in range(0, len(texts), 32):
            tools, tags, batch = self.eval()(own := texts[start : start + 32])
            calls += map(self._call, own, tools.argmax(1).tolist(), tags, batch.encodings)
        return calls

    def _call(self, text: str, tool: int, logits: Tensor, encoding: Any) -> tuple[str, dict[str, str]]:
        allowed = torch.tensor([True] + 2 * [slot in self.own_slots[self.tools[tool]] for slot in self.slots])
        tags, spans, last = logits.masked_fill(~allowed, -torch.inf).argmax(1).tolist(), {}, None
        for word in dict.fromkeys(word for word in encoding.word_ids if word is not None):
            (start, end), tag = encoding.word_to_chars(word), tags[encoding.word_to_tokens(word)[0]]
            slot = self.slots[(tag - 1) % len(self.slots)] if tag else None
            if slot and slot == last:
                spans[slot][1] = end
            else:
                last = slot if slot and spans.setdefault(slot, [start, end])[0] == start else None
        return self.tools[tool], {slot: text[start:end] for slot, (start, end) in spans.items()}


def _span(text: str, value: str, slot: str) -> tuple[int, int, str]:
    whole = re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.IGNORECASE)
    start = whole.start() if whole else text.lower().index(value.lower())
    return start, start + len(value), slot
