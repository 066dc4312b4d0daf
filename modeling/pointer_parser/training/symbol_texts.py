"""Knowing a symbol by its text, so that what was learned of `departure_date` serves a `check_in`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from mr_forms.frames import Frame
from pointer_parser.model.modeling import NAME_LENGTH, SYMBOL_TRAITS, PointerParser
from pointer_parser.runtime.actions.vocabulary import FIRST_SYMBOL, table_size
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task
from pointer_parser.training.schemas.descriptions import Description

# The traits' order is part of the base's weights.
_MARKS = "()[]{},;:=\"'.-<>*$"
_TRAIT_SIZE = 0.3
_AROUND_A_NAME = " \"'()[]{},:="
_TOP_PREFIX = re.compile(r"\b(?:IN|SL):")
_MOST_VALUES, _MOST_DESCRIPTIONS, _MOST_TOKENS, _BATCH = 6, 4, 48, 128


class Labels(NamedTuple):
    """A task's tools and slots by their names, each with what a schema says of it. Several tools may share a slot."""

    tools: Mapping[str, Sequence[str]]
    slots: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, calls: Iterable[Frame], described: Mapping[str | tuple[str, str], Description]) -> Labels:
        tools: defaultdict[str, list[str]] = defaultdict(list)
        slots: defaultdict[str, list[str]] = defaultdict(list)
        for call in calls:
            tools[call.intent] = []
            slots |= {slot: [] for slot, _ in call.slots}
        for name, (text, values) in described.items():
            own = tools[name] if isinstance(name, str) else slots[name[1]]
            said = ": ".join(filter(None, [text, ", ".join(map(str, values[:_MOST_VALUES]))]))
            if said and said not in own:
                own.append(said)
        return cls(dict(tools), dict(slots))


class SymbolReader:
    def __init__(self, model: PointerParser, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        self._vectors: dict[str, Tensor] = {}

    def spellings(self, task: Task) -> Tensor:
        """For each id, the encoder's tokens for the last words in its symbol, which are the most specific."""
        table = torch.zeros(table_size(task), NAME_LENGTH, dtype=torch.int32)
        for index, symbol in enumerate(task.symbols, FIRST_SYMBOL):
            if words := _words(symbol.text):
                pieces = self._tokenizer(" " + words, add_special_tokens=False)["input_ids"][-NAME_LENGTH:]
                table[index, : len(pieces)] = torch.tensor(pieces)
        return table

    def readings(self, task: Task, labels: Labels) -> Tensor:
        """For each id, the direction in which its name and its descriptions lie, and then its traits."""
        size = self._model.config.encoder_config.hidden_size
        table = torch.zeros(table_size(task), size + SYMBOL_TRAITS)
        table[:FIRST_SYMBOL, -FIRST_SYMBOL:] = torch.eye(FIRST_SYMBOL)
        texts = [_texts(symbol, labels) for symbol in task.symbols]
        self._read({text for own in texts for text in own})
        for index, (symbol, own) in enumerate(zip(task.symbols, texts, strict=True), FIRST_SYMBOL):
            if own:
                name, *descriptions = map(self._vectors.__getitem__, own)
                table[index, :size] = functional.normalize(name + sum(descriptions) / max(len(descriptions), 1), dim=0)
            traits = _traits(symbol, labels)
            table[index, size : size + len(traits)] = _TRAIT_SIZE * torch.tensor(traits)
        return table

    def _read(self, texts: set[str]) -> None:
        new = sorted(texts - self._vectors.keys(), key=lambda text: (len(text), text))
        for start in range(0, len(new), _BATCH):
            own = new[start : start + _BATCH]
            batch = self._tokenizer.pad({"input_ids": list(map(self._tokens, own))}, return_tensors="pt")
            embedded, mask = self._model.get_input_embeddings()(batch["input_ids"]), batch["attention_mask"]
            _, states = self._model.train(False).untouched_states(embedded, mask)
            vectors = functional.normalize((states * mask[..., None]).sum(1))
            self._vectors |= dict(zip(own, vectors, strict=True))

    def _tokens(self, text: str) -> list[int]:
        """Cut here, since asking the tokenizer to would change the settings that are saved with it."""
        *tokens, last = self._tokenizer(text[: 20 * _MOST_TOKENS].encode(errors="replace").decode())["input_ids"]
        return [*tokens[:_MOST_TOKENS], last]


def _words(text: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[^\W\d_]+|(?<![\w-])\d+", text[-200:])).lower()


def _texts(symbol: Symbol, labels: Labels) -> list[str]:
    """Its name in words, and then its descriptions. Punctuation has none."""
    name, words = symbol.text.strip(_AROUND_A_NAME), _words(_TOP_PREFIX.sub("", symbol.text))
    descriptions = [*labels.tools.get(name, ()), *labels.slots.get(name, ())]
    return [words, *descriptions[:_MOST_DESCRIPTIONS]] if words else []


def _traits(symbol: Symbol, labels: Labels) -> list[bool]:
    name = symbol.text.strip(_AROUND_A_NAME)
    is_tool, is_slot, has_words = name in labels.tools, name in labels.slots, bool(_words(name))
    roles = [is_tool, is_slot, has_words and not (is_tool or is_slot), not has_words, name[:1].isdigit()]
    effects = [symbol.inside, symbol.leaves, symbol.opens, symbol.closes, symbol.closes[1:]]
    return [*roles, *map(bool, effects), *(mark in symbol.text for mark in _MARKS)]
