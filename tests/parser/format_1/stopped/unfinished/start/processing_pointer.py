"""Text to the model's inputs, and its actions to text."""

from __future__ import annotations

import copy
import os
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from transformers import AutoTokenizer

from .configuration_pointer import InputError, PointerParserConfig
from .constraints import Constraints
from .copying import Words
from .transcription import is_safe_outside_strings
from .vocabulary import Vocabulary

IGNORED = -100
# None, then lower case, a capital, capitals, digits and the rest: each after a space, and joined to the word before.
WORD_SHAPES = 11
# No tokenizer makes tokens longer than this on average, so more of an utterance is never looked at.
_CHARACTERS_PER_TOKEN = 40

# One row's inputs, before padding.
Features = dict[str, Any]


class Reading(NamedTuple):
    """An utterance as the encoder sees it."""

    words: Words
    input_ids: list[int]
    shapes: list[int]
    word_positions: list[int]
    truncated: bool


def _shape(words: Words, index: int) -> int:
    word = words.words[index]
    if word[0].isupper() or (word.isupper() and len(word) > 1):
        kind = 3 if word.isupper() and len(word) > 1 else 2
    else:
        kind = 1 if word.islower() else 4 if word[0].isdigit() else 5
    return kind + 5 * (index > 0 and not words.gap(index - 1, index))


class PointerProcessor:
    def __init__(self, config: PointerParserConfig, tokenizer: Any) -> None:
        self.config, self.tokenizer = config, tokenizer
        self.vocabularies = [Vocabulary(task) for task in config.tasks]
        self._constraints = [Constraints(task) for task in config.tasks]
        # A copy whose settings never change is safe in threads. To it, "[SEP]" in an utterance is plain text.
        self._backend = copy.deepcopy(tokenizer.backend_tokenizer)
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], **kwargs: Any) -> PointerProcessor:
        config = PointerParserConfig.from_pretrained(name, **kwargs)
        return cls(config, AutoTokenizer.from_pretrained(name, config=config.encoder_config, **kwargs))

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        """The rest of the processor is in the model's configuration."""
        self.tokenizer.save_pretrained(folder)

    def read(self, utterance: str) -> Reading:
        if not isinstance(utterance, str):
            raise InputError(f"An utterance must be a string, not {type(utterance).__name__}.")
        limit = self.config.max_utterance_tokens
        whole = " ".join(utterance.split())
        text = whole[: limit * _CHARACTERS_PER_TOKEN]
        encoding = self._backend.encode(text.encode(errors="replace").decode())
        ids, ends = encoding.ids, [end for _, end in encoding.offsets[1:-1]]
        is_cut = len(ends) > limit
        if is_cut:
            ids, ends = [*ids[: limit + 1], ids[-1]], ends[:limit]
        words = Words(text, ends[-1] if is_cut else None)
        if not words or not ends:
            raise InputError("An utterance is empty. Give the text to parse.")
        positions = [min(bisect_right(ends, start), len(ends) - 1) + 1 for start, _ in words.spans]
        shapes = [0] * len(ids)
        for index in reversed(range(len(words))):
            shapes[positions[index]] = _shape(words, index)
        return Reading(words, ids, shapes, positions, is_cut or len(text) < len(whole))

    def features(self, reading: Reading, task: int, labels: list[int] | None = None) -> Features:
        words, notation = reading.words, self.vocabularies[task].notation
        features: Features = {
            "input_ids": reading.input_ids,
            "attention_mask": [1] * len(reading.input_ids),
            "shapes": reading.shapes,
            "word_positions": reading.word_positions,
            "task_ids": task,
        }
        if labels is None:
            return features | {"plain_words": [is_safe_outside_strings(words, i, notation) for i in range(len(words))]}
        return features | {"labels": labels, "places": self._constraints[task].places(labels)}

    def encode(self, utterance: str, form: str | None = None, task: str | None = None) -> Features:
        """One row's features: with a `form` for `forward`, and without for `generate`."""
        index, reading = self.config.task_index(task), self.read(utterance)
        vocabulary = self.vocabularies[index]
        labels = None if form is None else vocabulary.to_ids(vocabulary.to_actions(form, reading.words))
        return self.features(reading, index, labels)

    def collate(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        """Rows of features as one padded batch."""
        fillers = {"input_ids": self.tokenizer.pad_token_id or 0, "labels": IGNORED}
        batch = {"task_ids": torch.tensor([row["task_ids"] for row in rows])}
        for key in rows[0].keys() - batch.keys():
            width = max(len(row[key]) for row in rows)
            padded = [[*row[key], *[fillers.get(key, 0)] * (width - len(row[key]))] for row in rows]
            batch[key] = torch.tensor(padded, dtype=torch.long)
        return batch

    def decode(self, actions: Iterable[int], utterance: str, task: str | None = None) -> str:
        """The form that action ids spell for this utterance."""
        vocabulary = self.vocabularies[self.config.task_index(task)]
        return vocabulary.to_form(vocabulary.from_ids(actions), self.read(utterance).words)
