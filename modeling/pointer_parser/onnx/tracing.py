"""A parser's modules as ONNX files, in float32 or int8."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import nn
from torch.export import Dim

from pointer_parser.model.modeling import PointerParser
from pointer_parser.onnx.engine import CHECKSUM_KEY, ENCODER, decoder_files, import_onnxruntime
from pointer_parser.onnx.graphs import EncoderGraph, StartGraph, StepGraph

# What can be in int8 or in float32, each by itself.
EMBEDDINGS, ENCODER_LAYERS, DECODER = PARTS = ("embeddings", "encoder", "decoder")

# Sizes of the sample inputs. They differ from each other and from 1, so that none is taken for a constant.
_TOKENS, _WORDS, _SYMBOLS, _BEAMS, _STEPS = 7, 5, 11, 3, 4
_FIRST, _SECOND, _THIRD = ({axis: Dim.DYNAMIC} for axis in range(3))


class GraphWriter:
    """Tracing is slow, so each graph is traced once, however many precisions it is written in."""

    def __init__(self, model: PointerParser, folder: Path, checksum: str) -> None:
        self._model, self._folder, self._checksum = nn.Module.float(model), folder, checksum
        self._traced: dict[str, bytes] = {}
        # By file, whether it was last written in int8.
        self._is_int8: dict[str, bool] = {}
        self._has_int8_embeddings: bool | None = None

    @torch.no_grad()
    def write(self, float_parts: Collection[str]) -> None:
        """Every graph, with these `PARTS` in float32 and the others in int8."""
        has_int8_embeddings = EMBEDDINGS not in float_parts
        if has_int8_embeddings != self._has_int8_embeddings:
            encoded = self._trace_encoder(has_int8_embeddings)
            if self._has_int8_embeddings is None:
                self._trace_decoders(encoded)
            self._has_int8_embeddings = has_int8_embeddings
        for name in self._traced:
            is_int8 = (ENCODER_LAYERS if name == ENCODER else DECODER) not in float_parts
            if is_int8 != self._is_int8.get(name):
                with _quietly():
                    _write(self._traced[name], self._folder / name, is_int8)
                self._is_int8[name] = is_int8

    def _trace(self, module: nn.Module, name: str, inputs: tuple[Any, ...], varying: Sequence[Any]) -> Any:
        with _quietly():
            program = torch.onnx.export(
                module.eval(), inputs, dynamic_shapes=tuple(varying), opset_version=20, verbose=False
            )
        assert program is not None
        graph = program.model_proto
        # The exporter's notes hold stack traces, with this machine's paths.
        values = [*graph.graph.input, *graph.graph.output, *graph.graph.value_info, *graph.graph.initializer]
        parts: list[Any] = [graph, graph.graph, *graph.graph.node, *values]
        for part in parts:
            del part.metadata_props[:]
        graph.metadata_props.add(key=CHECKSUM_KEY, value=self._checksum)
        self._traced[name] = graph.SerializeToString()
        self._is_int8.pop(name, None)
        return module(*inputs)

    def _trace_encoder(self, has_int8_embeddings: bool) -> Any:
        tokens = torch.ones(1, _TOKENS, dtype=torch.long)
        inputs = tokens, tokens.clone(), torch.ones(1, _WORDS, dtype=torch.long), torch.zeros(1, dtype=torch.long)
        encoder = EncoderGraph(self._model, has_int8_embeddings)
        return self._trace(encoder, ENCODER, inputs, [_SECOND, _SECOND, _SECOND, None])

    def _trace_decoders(self, encoded: Any) -> None:
        model = self._model
        tasks = model.config.read_tasks()
        for index in range(len(model.decoders)):
            own = [index] if len(model.decoders) > 1 else range(len(tasks))
            start_file, step_file = decoder_files(index)
            start_inputs = (*encoded[:2], torch.arange(_SYMBOLS))
            memory = self._trace(StartGraph(model, own), start_file, start_inputs, [_SECOND, _SECOND, _FIRST])

            attended = memory[5:]
            _, heads, _, head_size = attended[0].shape
            cache = [torch.zeros(_BEAMS, heads, _STEPS, head_size) for _ in attended]
            tensors = [tensor.contiguous() for tensor in [*memory, *cache]]
            varying = [_FIRST, _FIRST, _SECOND, _FIRST, _SECOND]
            varying += [_THIRD] * len(attended) + [_FIRST | _THIRD] * len(cache)
            fed, copied = torch.zeros(_BEAMS, 6, dtype=torch.long), torch.zeros(_BEAMS, _WORDS, dtype=torch.bool)
            step = StepGraph(model.decoder_of(index), max(tasks[task].max_actions for task in own))
            step_inputs = fed, copied, torch.tensor([0]), tensors
            self._trace(step, step_file, step_inputs, [_FIRST, _FIRST | _SECOND, None, varying])


def _write(traced: bytes, path: Path, is_int8: bool) -> None:
    if not is_int8:
        path.write_bytes(traced)
        return
    graph, quantization = onnx.load_from_string(traced), import_onnxruntime("onnxruntime.quantization")
    del graph.graph.value_info[:]
    # Weights of seven bits cannot overflow the 16-bit sums of processors without VNNI.
    settings = {"per_channel": True, "reduce_range": True, "weight_type": quantization.QuantType.QInt8}
    quantization.quantize_dynamic(graph, path, op_types_to_quantize=["MatMul"], **settings)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantiser log advice that is meant for us, not for the user."""
    level = logging.root.manager.disable
    # Without a handler, the quantiser's first call of `logging.warning` would configure the root logger.
    logging.root.addHandler(silent := logging.NullHandler())
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
        logging.root.removeHandler(silent)
