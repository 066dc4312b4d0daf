"""The network in ONNX Runtime: an encoder, and for each decoder a graph that starts it and one that takes a step."""

from __future__ import annotations

import importlib
import json
import os
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from pointer_parser.runtime.actions.vocabulary import table_size
from pointer_parser.runtime.arrays import Flags, Floats, Integers
from pointer_parser.runtime.belonging import check_tokenizer
from pointer_parser.runtime.confidence import Summary
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.lexicon_rows import LexiconRows, lexicon_of, with_lexicon
from pointer_parser.runtime.migrations import stored_segmenter
from pointer_parser.runtime.parser import Parser
from pointer_parser.runtime.task import Task, read_tasks
from pointer_parser.runtime.text.utterance import Utterance, UtteranceReader

ENCODER = "encoder.onnx"
# The key in each graph's metadata that says whose weights it holds.
CHECKSUM_KEY = "weights_checksum"


def import_onnxruntime(module: str = "onnxruntime") -> ModuleType:
    """Unless this is set first, it sends telemetry with an id of the device."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return importlib.import_module(module)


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
    check_tokenizer(tokenizer, config.get("tokenizer_checksum"))
    reader = UtteranceReader(tokenizer, config["max_utterance_tokens"], stored_segmenter(config))
    return Parser(tasks, reader, OnnxEngine(folder, tasks, config["decoders"], threads, config.get(CHECKSUM_KEY)))


class _Graph:
    def __init__(self, path: Path | bytes, threads: int) -> None:
        self._source, self._threads = path if isinstance(path, bytes) else path.absolute(), threads
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Shapes change with every call, so a plan of their memory is never used again.
        options.enable_mem_pattern = False
        try:
            self._session = onnxruntime.InferenceSession(self._source, options, providers=["CPUExecutionProvider"])
        except Exception:  # onnxruntime's errors share no narrower kind
            raise InputError(f"{path!s:.300} is missing or damaged. Export the parser again.") from None
        self.checksum = self._session.get_modelmeta().custom_metadata_map.get(CHECKSUM_KEY)
        self._inputs = [item.name for item in self._session.get_inputs()]
        self.outputs = [item.name for item in self._session.get_outputs()]

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be pickled. Its graph can, so that the pickle needs no folder."""
        graph = self._source if isinstance(self._source, bytes) else self._source.read_bytes()
        return type(self), (graph, self._threads)

    def __call__(self, *inputs: Any) -> list[Any]:
        try:
            outputs: list[Any] = self._session.run(self.outputs, dict(zip(self._inputs, inputs, strict=True)))
        except Exception as error:
            if self.checksum:
                raise
            # Format 2 has no checksums, so only now does it show.
            raise InputError("The export's graphs do not fit each other or its tasks. Export it again.") from error
        return outputs


class OnnxEngine:
    # int8 scales each product by the largest of its inputs, so in a batch a parse would depend on its neighbours.
    takes_batches = False

    def __init__(
        self, folder: Path, tasks: Sequence[Task], decoder_count: int, threads: int, checksum: str | None
    ) -> None:
        def load(name: str) -> _Graph:
            graph = _Graph(folder / name, threads)
            if graph.checksum != checksum:
                raise InputError(f"{folder / name} is another parser's. Export this one again.")
            return graph

        self._encoder = load(ENCODER)
        # Its last output is then the detector's.
        self.is_from_base = len(self._encoder.outputs) == 4
        self._decoders = [list(map(load, decoder_files(index))) for index in range(decoder_count)]
        # A shared decoder has all tasks' symbols in one table.
        sizes = [table_size(task) for task in tasks]
        starts = [0] * len(tasks) if decoder_count > 1 else accumulate(sizes, initial=0)
        self._symbol_ids = [np.arange(size, dtype=np.int64) + start for size, start in zip(sizes, starts, strict=False)]

    def encode(self, utterances: Sequence[Utterance], task: int) -> OnnxSteps:
        (utterance,) = utterances
        inputs = utterance.input_ids, utterance.shapes, utterance.word_positions
        states, word_positions, *summaries = self._encoder(
            *(np.array([ids], np.int64) for ids in inputs), np.array([task], np.int64)
        )
        start, step = self._decoders[task if len(self._decoders) > 1 else 0]
        # The encoder of format 2 gives only its states.
        summary = Summary.of(*(part[0] for part in summaries or [states.mean(1)]))
        return OnnxSteps(step, start(states, word_positions, self._symbol_ids[task]), summary)


class OnnxSteps:
    """One utterance's decoder."""

    def __init__(self, step: _Graph, started: list[Floats], summary: Summary) -> None:
        self._step, self._summary = step, summary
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

    def tags(self) -> Floats:
        actions, _, symbols = self._memory[:3]
        logits: Floats = actions[None, symbols.shape[1] :] @ symbols
        return logits[:, :-1]

    def summaries(self) -> list[Summary]:
        return [self._summary]
