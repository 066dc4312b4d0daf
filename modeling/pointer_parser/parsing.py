"""Utterances to parses, on any engine: the options, the batches and a parse's fields."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Protocol

import numpy as np

from .search import Hypothesis, Search, StepDecoder
from .task import InputError, Task, task_index
from .transcription import plain_words
from .utterance import Utterance, UtteranceReader
from .vocabulary import Vocabulary

MAX_BEAMS = 64
_DEFAULTS = {"task": None, "num_beams": 4, "n_best": None, "batch_size": 64}
_MOST = {"num_beams": MAX_BEAMS, "n_best": MAX_BEAMS, "batch_size": 4096}
# Utterances are sorted by length within a window of this many batches, which bounds the memory of a long input.
_WINDOW = 8

Parse = dict[str, Any]


class Engine(Protocol):
    """What runs the network."""

    # False if it takes one utterance at a time.
    takes_batches: bool

    def encode(self, utterances: Sequence[Utterance], task: int) -> StepDecoder: ...


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not None."""
    if strays := options.keys() - _DEFAULTS.keys():
        raise InputError(f"Unknown option {min(strays)!r:.100}. The options are: {', '.join(_DEFAULTS)}.")
    given = {name: option for name, option in options.items() if option is not None}
    for name in given.keys() & _MOST.keys():
        if not (isinstance(given[name], int) and 1 <= given[name] <= _MOST[name]):
            raise InputError(f"{name} must be a whole number from 1 to {_MOST[name]}, not {given[name]!r:.40}.")
    return given


class Parser:
    """Parses a string, a list of strings or, lazily, any other iterable of them. It is safe in threads.

    Options: `task`, `num_beams`, `batch_size`, and `n_best`, which adds that many `alternatives` to each parse.
    """

    def __init__(self, tasks: Sequence[Task], reader: UtteranceReader, engine: Engine) -> None:
        self.tasks, self.reader, self.engine = tasks, reader, engine
        self.task_names = [task.name for task in tasks]
        self._vocabularies = [Vocabulary(task) for task in tasks]
        self._searches = [Search(task) for task in tasks]

    def task_index(self, name: str | None) -> int:
        return task_index(self.task_names, name)

    def __call__(self, inputs: str | Iterable[str], **options: Any) -> Any:
        chosen: dict[str, Any] = _DEFAULTS | checked_options(options)
        chosen["task"] = self.task_index(chosen["task"])
        # A torch dataset, such as a KeyDataset, can only be indexed.
        is_many = isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
        if isinstance(inputs, str | bytes | Mapping) or not is_many:
            return next(self._stream([inputs], **chosen))
        parses = self._stream(inputs, **chosen)
        return list(parses) if isinstance(inputs, list | tuple) else parses

    def _stream(
        self, texts: Iterable[Any], task: int, num_beams: int, n_best: int | None, batch_size: int
    ) -> Iterator[Parse]:
        size, window_size = (batch_size, _WINDOW * batch_size) if self.engine.takes_batches else (1, 1)
        remaining = iter(texts)
        while window := [self.reader.read(text) for text in islice(remaining, window_size)]:
            order = sorted(range(len(window)), key=lambda index: len(window[index].input_ids))
            found: dict[int, list[Hypothesis]] = {}
            for start in range(0, len(order), size):
                batch = order[start : start + size]
                hypotheses = self.search([window[index] for index in batch], task, num_beams, n_best or 1)
                found.update(zip(batch, hypotheses, strict=True))
            for index, utterance in enumerate(window):
                yield self.describe(found[index], utterance, task, n_best)

    def search(self, batch: Sequence[Utterance], task: int, num_beams: int, n_best: int) -> list[list[Hypothesis]]:
        plain = np.zeros((len(batch), max(len(utterance.words) for utterance in batch)), bool)
        for flags, utterance in zip(plain, batch, strict=True):
            flags[: len(utterance.words)] = plain_words(utterance.words, self.tasks[task].notation)
        # Several sequences can spell one form, so more are sought than are wanted.
        sought = 1 if n_best == 1 else 2 * n_best
        return self._searches[task].run(self.engine.encode(batch, task), plain, max(num_beams, n_best), sought)

    def describe(self, hypotheses: list[Hypothesis], utterance: Utterance, task: int, n_best: int | None) -> Parse:
        vocabulary = self._vocabularies[task]
        forms: dict[str, dict[str, Any]] = {}
        for ids, log_probability, finished in hypotheses:
            form = vocabulary.to_form(vocabulary.from_ids(ids), utterance.words)
            well_formed = finished and vocabulary.notation.is_balanced(form)
            forms.setdefault(form, {"form": form, "score": math.exp(log_probability), "well_formed": well_formed})
        ranked = list(forms.values())
        copied = {action - vocabulary.size for action in hypotheses[0].actions if action >= vocabulary.size}
        parse = {"utterance": utterance.text, "task": self.task_names[task], **ranked[0]}
        parse |= {"truncated": utterance.truncated, "copied": utterance.spans(sorted(copied))}
        return parse | {"alternatives": ranked[:n_best]} if n_best else parse
