"""Text to the torch model's inputs, and its actions to text."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer, BatchFeature
from transformers.utils import CONFIG_NAME, PushToHubMixin

from pointer_parser.model.configuration import PointerParserConfig
from pointer_parser.runtime.actions.form_spacing import respace
from pointer_parser.runtime.actions.rewrites import TaskRewrites, with_private_rewrites
from pointer_parser.runtime.actions.tree_state import TreeTracker
from pointer_parser.runtime.actions.vocabulary import END, UNKNOWN, Vocabulary
from pointer_parser.runtime.belonging import check_tokenizer
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.migrations import FORMAT_VERSION
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import REMOTE_CLASSES, read_tasks
from pointer_parser.runtime.text.utterance import Utterance, UtteranceReader
from pointer_parser.runtime.text.words import Words

IGNORED = -100
# In labels, it stands for a symbol that training never showed.
_UNKNOWN_SYMBOL = Symbol(" UNK ")

# One row's inputs, before padding.
Features = dict[str, Any]


def words_from_characters(characters: Iterable[int], config: PointerParserConfig, task: int) -> Words:
    """A batch holds only numbers, so its utterances are code points. Trainer pads them with IGNORED."""
    text = "".join(chr(code) for code in characters if code != IGNORED).rstrip("\0")
    return Words(text, segmenter=config.segmenter, language=config.tasks[task]["language"])


class PointerProcessor(PushToHubMixin):
    """It is to the parser what a tokenizer is to other models, for Trainer and its collators too."""

    model_input_names = ("input_ids", "attention_mask", "shapes", "word_positions", "task_ids", "characters")
    padding_side = "right"
    # Of actions, not of the encoder's tokens.
    pad_token_id = eos_token_id = END

    def __init__(self, config: PointerParserConfig, tokenizer: Any) -> None:
        # Without its file, transformers makes up a tokenizer that knows only its special tokens.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError("The parser's tokenizer has no vocabulary. Put its tokenizer.json back in its folder.")
        check_tokenizer(tokenizer.backend_tokenizer, config.tokenizer_checksum)
        self.config, self.tokenizer = config, tokenizer
        self.reader = UtteranceReader(
            copy.deepcopy(tokenizer.backend_tokenizer), config.max_utterance_tokens, config.segmenter
        )
        # Not by the configuration: transformers may load that from another copy of this code, with other classes.
        self.tasks = read_tasks(config.tasks, config.format_version or FORMAT_VERSION)
        self.vocabularies = [Vocabulary(task) for task in self.tasks]
        self.rewrites = [TaskRewrites(task) for task in self.tasks]
        self._trackers = [TreeTracker(task) for task in self.tasks]

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the caches, so that `Dataset.map` knows the processor again after it has been used."""
        return type(self), (self.config, self.tokenizer)

    @classmethod
    def register_for_auto_class(cls, auto_class: str = "AutoProcessor") -> None:
        """AutoProcessor calls this on remote code, so that it is saved again. The configuration sees to that."""

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], **kwargs: Any) -> PointerProcessor:
        kwargs.pop("trust_remote_code", None)
        config = PointerParserConfig.from_pretrained(name, **kwargs)
        config.store_tasks(with_private_rewrites(config.read_tasks(), Path(name)))
        return cls(config, AutoTokenizer.from_pretrained(name, config=config.encoder_config, **kwargs))

    def save_pretrained(self, folder: str | os.PathLike[str], **kwargs: Any) -> None:
        """The rest of the processor is in the configuration. One that a model has saved stays as it is."""
        if not Path(folder, CONFIG_NAME).exists():
            self.config.save_pretrained(folder)
        # Without these, AutoProcessor gives a bare tokenizer where it may not run the remote code.
        auto_map = {"AutoProcessor": REMOTE_CLASSES["auto_map"]["AutoProcessor"]}
        self.tokenizer.init_kwargs |= {"processor_class": "PointerProcessor", "auto_map": auto_map}
        self.tokenizer.save_pretrained(folder, **kwargs)

    def __call__(
        self,
        text: str | Iterable[str],
        text_target: str | Iterable[str] | None = None,
        task: str | None = None,
        return_tensors: str | None = None,
        padding: bool | str = False,
        truncation: bool = True,
    ) -> BatchFeature:
        """The model's inputs for one utterance or many, with labels if `text_target` gives their forms.

        Tensors are always padded, and utterances are always cut to what the encoder takes.
        """
        texts = [text] if isinstance(text, str) else list(text)
        targets = [None] * len(texts) if text_target is None else text_target
        forms = [targets] if isinstance(targets, str) else list(targets)
        if not texts:
            raise InputError("There is no utterance. Give the text to parse.")
        if len(forms) != len(texts):
            raise InputError(f"text_target has {len(forms)} forms for {len(texts)} utterances.")
        if text_target is not None and not all(isinstance(form, str) for form in forms):
            raise InputError("Each form in text_target must be a string.")
        rows = [self.encode(utterance, form, task) for utterance, form in zip(texts, forms, strict=True)]
        if return_tensors or (padding and not isinstance(text, str)):
            return self.pad(rows, return_tensors=return_tensors)
        return BatchFeature(rows[0] if isinstance(text, str) else {key: [row[key] for row in rows] for key in rows[0]})

    def read(self, utterance: str, task: int = 0) -> Utterance:
        return self.reader.read(utterance, self.tasks[task].language)

    def inputs(self, utterance: Utterance, task: int) -> Features:
        """What the encoder takes."""
        return {
            "input_ids": utterance.input_ids,
            "attention_mask": [1] * len(utterance.input_ids),
            "shapes": utterance.shapes,
            "word_positions": utterance.word_positions,
            "task_ids": task,
        }

    def features(self, utterance: Utterance, task: int, labels: list[int]) -> Features:
        """What `forward` takes."""
        tracker = self._trackers[task]
        return self.inputs(utterance, task) | {
            "labels": labels,
            "places": tracker.places(labels),
            "tags": tracker.tags(labels, len(utterance.words)),
        }

    def encode(self, utterance: str, form: str | None = None, task: str | None = None) -> Features:
        """One row's features for `generate`, and with a `form` for `forward` too."""
        index = self.config.task_index(task)
        read = self.read(utterance, index)
        words = read.words
        characters = {"characters": list(map(ord, words.text[: words.spans[-1][1]]))}
        if form is None:
            return self.inputs(read, index) | characters
        vocabulary, rewritten = self.vocabularies[index], self.rewrites[index].apply(form, utterance)
        return self.features(read, index, vocabulary.to_ids(vocabulary.to_actions(rewritten, words))) | characters

    def pad(self, rows: Sequence[Mapping[str, Any]], return_tensors: str | None = "pt", **_: Any) -> BatchFeature:
        """Rows of features as one batch, padded to its longest row. transformers' collators call this."""
        fillers = {"input_ids": self.tokenizer.pad_token_id or 0, "labels": IGNORED}
        batch: dict[str, list[Any]] = {"task_ids": [int(row["task_ids"]) for row in rows]}
        for key in (key for key in rows[0] if key != "task_ids"):
            width = max(len(row[key]) for row in rows)
            batch[key] = [_as_list(row[key]) + [fillers.get(key, 0)] * (width - len(row[key])) for row in rows]
        return BatchFeature(batch, return_tensors)

    def collate(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        return dict(self.pad(rows))

    def batch_decode(
        self, sequences: Any, inputs: Any = None, task: str | None = None, skip_special_tokens: bool = True
    ) -> list[str]:
        """The forms of generated ids, or of labels. Each of the `inputs` may have several sequences in a row.

        `inputs` are a batch, a dataset or a list of encoded rows; or else the utterances, as strings or as the
        `characters` that Trainer keeps, and then a parser with several tasks needs the `task`.
        """
        if inputs is None:
            raise InputError("Ids point at words of the inputs, so give those too: batch_decode(outputs, inputs).")
        if isinstance(sequences, Mapping):
            sequences = sequences["sequences"]
        rows = [self._words_and_task(row, task) for row in _rows_of(inputs)]
        if not rows or len(sequences) % len(rows):
            raise InputError(f"These {len(sequences)} sequences cannot come from those {len(rows)} inputs.")
        each = len(sequences) // len(rows)
        return [self._form(_as_list(ids), *rows[index // each]) for index, ids in enumerate(sequences)]

    def decode(
        self, actions: Iterable[int], utterance: Any = None, task: str | None = None, skip_special_tokens: bool = True
    ) -> str:
        """The form of one sequence, for an utterance or its inputs."""
        return self.batch_decode([actions], utterance, task)[0]

    def _words_and_task(self, row: Any, task: str | None) -> tuple[Words, int]:
        if isinstance(row, Mapping):
            if "characters" not in row:
                raise InputError("These inputs are not the processor's. Give what it made, or the utterances.")
            index, row = int(row["task_ids"]), row["characters"]
        else:
            index = self.config.task_index(task)
        if isinstance(row, str):
            return self.read(row, index).words, index
        return words_from_characters(_as_list(row), self.config, index), index

    def _form(self, ids: list[int], words: Words, task: int) -> str:
        """In the user's own notation, if there is a way back."""
        vocabulary = self.vocabularies[task]
        ids = list(takewhile(lambda id: id not in (END, IGNORED), ids))
        if not all(isinstance(id, int) and 0 <= id < vocabulary.size + len(words) for id in ids):
            raise InputError(f"These are not the action ids of {words.text!r:.100} in '{self.tasks[task].name}'.")
        actions = [_UNKNOWN_SYMBOL if id == UNKNOWN else vocabulary.from_ids([id])[0] for id in ids]
        written = vocabulary.to_form(actions, words)
        return respace(self.rewrites[task].undo(written) or written, vocabulary.notation, vocabulary.task.form_spacing)


def _as_list(ids: Any) -> list[Any]:
    return list(ids.tolist() if hasattr(ids, "tolist") else ids)


def _rows_of(inputs: Any) -> Iterable[Any]:
    if not isinstance(inputs, Mapping):
        return [inputs] if isinstance(inputs, str) else inputs
    if torch.as_tensor(inputs.get("task_ids", 0)).ndim == 0:
        return [inputs]
    keys = inputs.keys() & {"characters", "task_ids"}
    return [{key: inputs[key][row] for key in keys} for row in range(len(inputs["task_ids"]))]
