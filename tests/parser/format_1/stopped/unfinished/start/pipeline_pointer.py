"""`pipeline("semantic-parsing", ...)`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from transformers import Pipeline

from .configuration_pointer import InputError
from .processing_pointer import PointerProcessor, Reading
from .search import Hypothesis

PIPELINE_TASK = "semantic-parsing"
MAX_BEAMS = 64
_DEFAULTS = {"task": None, "num_beams": 4, "n_best": None, "batch_size": 64}
# Utterances are sorted by length within a window of this many batches, which bounds the memory of a long input.
_WINDOW = 8

Parse = dict[str, Any]


class SemanticParsingPipeline(Pipeline):
    """Parses a string, a list of strings or, lazily, any other iterable of them.

    Options: `task`, `num_beams`, `batch_size`, and `n_best`, which adds that many `alternatives` to each parse.
    """

    _load_tokenizer: Any = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False  # type: ignore[assignment]

    def __init__(self, model: Any, tokenizer: Any = None, **kwargs: Any) -> None:
        if tokenizer is None:
            raise InputError("Pass the parser's tokenizer with the model, or give the model as a folder or a Hub id.")
        super().__init__(model.eval(), tokenizer, **kwargs)
        self.text_processor = PointerProcessor(model.config, tokenizer)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if strays := options.keys() - _DEFAULTS.keys():
            raise InputError(f"Unknown option '{min(strays)}'. The options are: {', '.join(_DEFAULTS)}.")
        for name, most in [("num_beams", MAX_BEAMS), ("n_best", MAX_BEAMS), ("batch_size", 4096)]:
            given = options.get(name)
            if given is not None and not (isinstance(given, int) and 1 <= given <= most):
                raise InputError(f"{name} must be a whole number from 1 to {most}, not {given!r:.40}.")
        return {}, {name: given for name, given in options.items() if given is not None}, {}

    def __call__(self, inputs: str | Iterable[str], **options: Any) -> Any:  # type: ignore[override]
        chosen = (
            _DEFAULTS
            | self._forward_params
            | self._sanitize_parameters(**{"batch_size": self._batch_size} | options)[1]
        )
        chosen["task"] = self.text_processor.config.task_index(chosen["task"])
        if isinstance(inputs, str | bytes | dict) or not isinstance(inputs, Iterable):
            return next(self._stream([inputs], **chosen))
        parses = self._stream(inputs, **chosen)
        return list(parses) if isinstance(inputs, list | tuple) else parses

    def _stream(
        self, utterances: Iterable[Any], task: int, num_beams: int, n_best: int | None, batch_size: int
    ) -> Iterator[Parse]:
        remaining = iter(utterances)
        while window := list(islice(remaining, _WINDOW * batch_size)):
            readings = [self.preprocess(utterance) for utterance in window]
            order = sorted(range(len(window)), key=lambda index: len(readings[index].input_ids))
            found: dict[int, list[Hypothesis]] = {}
            for start in range(0, len(order), batch_size):
                chosen = order[start : start + batch_size]
                hypotheses = self._forward([readings[index] for index in chosen], task, num_beams, n_best or 1)
                found.update(zip(chosen, hypotheses, strict=True))
            for index, utterance in enumerate(window):
                yield self.postprocess(found[index], utterance, readings[index], task, n_best)

    def preprocess(self, utterance: str) -> Reading:  # type: ignore[override]
        return self.text_processor.read(utterance)

    def _forward(self, readings: list[Reading], task: int, num_beams: int, n_best: int) -> Any:  # type: ignore[override]
        batch = self.text_processor.collate([self.text_processor.features(reading, task) for reading in readings])
        inputs = {key: tensor.to(self.device) for key, tensor in batch.items()}
        # Several sequences can spell one form, so more are sought than are wanted.
        sought = 1 if n_best == 1 else 2 * n_best
        return self.model.generate(**inputs, num_beams=max(num_beams, n_best), num_return_sequences=sought)  # type: ignore[operator]

    def postprocess(  # type: ignore[override]
        self, hypotheses: list[Hypothesis], utterance: str, reading: Reading, task: int, n_best: int | None
    ) -> Parse:
        vocabulary = self.text_processor.vocabularies[task]
        forms: dict[str, dict[str, Any]] = {}
        for ids, log_probability, finished in hypotheses:
            form = vocabulary.to_form(vocabulary.from_ids(ids), reading.words)
            well_formed = finished and vocabulary.notation.is_balanced(form)
            forms.setdefault(form, {"form": form, "score": math.exp(log_probability), "well_formed": well_formed})
        best, *_ = ranked = list(forms.values())
        copied = sorted({action - vocabulary.size for action in hypotheses[0].actions if action >= vocabulary.size})
        parse = {"utterance": utterance, "task": self.text_processor.config.task_names[task], **best}
        parse |= {"truncated": reading.truncated, "copied": _spans(utterance, reading, copied)}
        return parse | {"alternatives": ranked[:n_best]} if n_best else parse


def _spans(utterance: str, reading: Reading, copied: list[int]) -> list[list[int]]:
    """Where the copied words start and end in the utterance as it was given, whose spaces may be wider."""
    spans, end = [], 0
    for word in reading.words.words[: copied[-1] + 1 if copied else 0]:
        start = utterance.index(word, end)
        end = start + len(word)
        spans.append([start, end])
    return [spans[index] for index in copied]
