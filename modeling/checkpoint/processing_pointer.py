"""Text to the torch model's inputs, and its actions to text."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from transformers import AutoTokenizer

from .configuration_pointer import PointerParserConfig
from .task import InputError, read_tasks
from .task_rewrites import TaskRewrites
from .transcription import plain_words
from .tree_state import TreeTracker
from .utterance import Utterance, UtteranceReader
from .vocabulary import Vocabulary

IGNORED = -100

# One row's inputs, before padding.
Features = dict[str, Any]


class PointerProcessor:
    def __init__(self, config: PointerParserConfig, tokenizer: Any) -> None:
        # Without its file, transformers makes up a tokenizer that knows only its special tokens.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError("The parser's tokenizer has no vocabulary. Put its tokenizer.json back in its folder.")
        self.config, self.tokenizer = config, tokenizer
        self.reader = UtteranceReader(
            copy.deepcopy(tokenizer.backend_tokenizer), config.max_utterance_tokens, config.parts_units
        )
        # Not by the configuration: transformers may load that from another copy of this code, with other classes.
        self.tasks = read_tasks(config.tasks)
        self.vocabularies = [Vocabulary(task) for task in self.tasks]
        self.rewrites = [TaskRewrites(task) for task in self.tasks]
        self._trackers = [TreeTracker(task) for task in self.tasks]

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], **kwargs: Any) -> PointerProcessor:
        config = PointerParserConfig.from_pretrained(name, **kwargs)
        return cls(config, AutoTokenizer.from_pretrained(name, config=config.encoder_config, **kwargs))

    def save_pretrained(self, folder: str | os.PathLike[str], **kwargs: Any) -> None:
        """The rest of the processor is in the model's configuration."""
        self.tokenizer.save_pretrained(folder, **kwargs)

    def read(self, utterance: str) -> Utterance:
        return self.reader.read(utterance)

    def inputs(self, utterance: Utterance, task: int) -> Features:
        """What the encoder takes."""
        return {
            "input_ids": utterance.input_ids,
            "attention_mask": [1] * len(utterance.input_ids),
            "shapes": utterance.shapes,
            "word_positions": utterance.word_positions,
            "task_ids": task,
        }

    def features(self, utterance: Utterance, task: int, labels: list[int] | None = None) -> Features:
        inputs = self.inputs(utterance, task)
        if labels is None:
            words = utterance.words
            characters = list(map(ord, words.text[: words.spans[-1][1]]))
            return inputs | {"plain_words": plain_words(words, self.tasks[task].notation), "characters": characters}
        tracker = self._trackers[task]
        return inputs | {
            "labels": labels,
            "places": tracker.places(labels),
            "tags": tracker.tags(labels, len(utterance.words)),
        }

    def encode(self, utterance: str, form: str | None = None, task: str | None = None) -> Features:
        """One row's features: with a `form` for `forward`, and without for `generate`."""
        index, read = self.config.task_index(task), self.read(utterance)
        if form is None:
            return self.features(read, index)
        vocabulary, rewritten = self.vocabularies[index], self.rewrites[index].apply(form, utterance)
        return self.features(read, index, vocabulary.to_ids(vocabulary.to_actions(rewritten, read.words)))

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
        """The form that action ids spell for this utterance, in the user's own notation if there is a way back."""
        index = self.config.task_index(task)
        vocabulary = self.vocabularies[index]
        written = vocabulary.to_form(vocabulary.from_ids(actions), self.read(utterance).words)
        return self.rewrites[index].undo(written) or written
