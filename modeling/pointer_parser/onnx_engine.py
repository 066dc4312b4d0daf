"""The network in ONNX Runtime: an encoder, and for each decoder a graph that starts it and one that takes a step."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from .guiding import Flags
from .lexicon_rows import LexiconRows, lexicon_of, with_lexicon
from .parsing import Parser
from .search import Floats, Integers
from .task import InputError, Task, read_tasks
from .utterance import Utterance, UtteranceReader
from .vocabulary import table_size

ENCODER = "encoder.onnx"


def decoder_files(index: int) -> tuple[str, str]:
    return f"decoder{index}_start.onnx", f"decoder{index}_step.onnx"


def load_export(folder: Path, threads: int = 1, lexicon: LexiconRows | None = None) -> Parser:
    """`threads` work on one utterance. One is best where several utterances are parsed at once."""
    config = json.loads((folder / "config.json").read_bytes())
    tasks = read_tasks(config["tasks"], config["format_version"])
    if lexicon is not None:
        tasks = with_lexicon(tasks, lexicon_of(lexicon))
    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # tokenizers raises no narrower kind
        raise InputError(f"{folder / 'tokenizer.json'} is missing or damaged: {error}") from None
    reader = UtteranceReader(tokenizer, config["max_utterance_tokens"], config.get("parts_units", False))
    return Parser(tasks, reader, OnnxEngine(folder, tasks, config["decoders"], threads))


class _Graph:
    def __init__(self, path: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Shapes change with every call, so a plan of their memory is never used again.
        options.enable_mem_pattern = False
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        except Exception:  # onnxruntime's errors share no narrower kind
            raise InputError(f"{path} is missing or damaged. Export the parser again.") from None
        self._inputs = [item.name for item in self._session.get_inputs()]
        self._outputs = [item.name for item in self._session.get_outputs()]

    def __call__(self, *inputs: Any) -> list[Any]:
        outputs: list[Any] = self._session.run(self._outputs, dict(zip(self._inputs, inputs, strict=True)))
        return outputs


class OnnxEngine:
    # int8 scales each product by the largest of its inputs, so in a batch a parse would depend on its neighbours.
    takes_batches = False

    def __init__(self, folder: Path, tasks: Sequence[Task], decoder_count: int, threads: int) -> None:
        self._encoder = _Graph(folder / ENCODER, threads)
        self._decoders = [
            [_Graph(folder / name, threads) for name in decoder_files(index)] for index in range(decoder_count)
        ]
        # A shared decoder has all tasks' symbols in one table.
        sizes = [table_size(task) for task in tasks]
        starts = [0] * len(tasks) if decoder_count > 1 else accumulate(sizes, initial=0)
        self._symbol_ids = [np.arange(size, dtype=np.int64) + start for size, start in zip(sizes, starts, strict=False)]

    def encode(self, utterances: Sequence[Utterance], task: int) -> OnnxSteps:
        (utterance,) = utterances
        inputs = utterance.input_ids, utterance.shapes, utterance.word_positions
        states, word_positions = self._encoder(
            *(np.array([ids], np.int64) for ids in inputs), np.array([task], np.int64)
        )
        start, step = self._decoders[task if len(self._decoders) > 1 else 0]
        return OnnxSteps(step, start(states, word_positions, self._symbol_ids[task]), states)


class OnnxSteps:
    """One utterance's decoder."""

    def __init__(self, step: _Graph, started: list[Floats], encoded: Floats) -> None:
        self._step, self._encoded = step, encoded
        # Each layer has keys and values for the utterance, and will have them for the actions so far.
        self._memory = started
        attended = [tensor for tensor in started if tensor.ndim == 4]
        _, heads, _, head_size = attended[-1].shape
        self._empty_cache = [np.zeros((1, heads, 0, head_size), np.float32)] * len(attended)

    def start(self, rows: Sequence[int]) -> None:
        self._cache = self._empty_cache

    def step(self, fed: Integers, copied: Flags) -> Floats:
        position = np.array([self._cache[0].shape[2]], np.int64)
        log_probabilities, *self._cache = self._step(fed[0], copied[0], position, *self._memory, *self._cache)
        return log_probabilities[None]  # type: ignore[no-any-return]

    def reorder(self, rows: Sequence[int], origins: Sequence[int]) -> None:
        self._cache = [tensor.take(origins, 0) for tensor in self._cache]

    def summaries(self) -> Floats:
        means: Floats = self._encoded.mean(1)
        return means
