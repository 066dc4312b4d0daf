"""A parser's modules as ONNX files, in float32 or int8."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import nn
from torch.export import Dim

from pointer_parser.exporting.graphs import EncoderGraph, StartGraph, StepGraph
from pointer_parser.modeling_pointer import PointerParser
from pointer_parser.onnx_engine import ENCODER, decoder_files

# Sizes of the sample inputs. They differ from each other and from 1, so that none is taken for a constant.
_TOKENS, _WORDS, _SYMBOLS, _BEAMS, _STEPS = 7, 5, 11, 3, 4
_FIRST, _SECOND, _THIRD = ({axis: Dim.DYNAMIC} for axis in range(3))


@torch.no_grad()
def write_graphs(model: PointerParser, folder: Path, is_int8: bool) -> None:
    def write(module: nn.Module, name: str, inputs: tuple[Any, ...], varying: Sequence[Any]) -> Any:
        with _quietly():
            _write(module.eval(), folder / name, inputs, varying, is_int8)
        return module(*inputs)

    nn.Module.float(model)
    tokens = torch.ones(1, _TOKENS, dtype=torch.long)
    inputs = tokens, tokens.clone(), torch.ones(1, _WORDS, dtype=torch.long), torch.zeros(1, dtype=torch.long)
    encoded = write(EncoderGraph(model, is_int8), ENCODER, inputs, [_SECOND, _SECOND, _SECOND, None])

    tasks = model.config.read_tasks()
    for index in range(len(model.decoders)):
        own = [index] if len(model.decoders) > 1 else range(len(tasks))
        start_file, step_file = decoder_files(index)
        memory = write(
            StartGraph(model, own), start_file, (*encoded, torch.arange(_SYMBOLS)), [_SECOND, _SECOND, _FIRST]
        )

        attended = memory[5:]
        _, heads, _, head_size = attended[0].shape
        cache = [torch.zeros(_BEAMS, heads, _STEPS, head_size) for _ in attended]
        tensors = [tensor.contiguous() for tensor in [*memory, *cache]]
        varying = [_FIRST, _FIRST, _SECOND, _FIRST, _SECOND, *[_THIRD] * len(attended), *[_FIRST | _THIRD] * len(cache)]
        fed, copied = torch.zeros(_BEAMS, 6, dtype=torch.long), torch.zeros(_BEAMS, _WORDS, dtype=torch.bool)
        step = StepGraph(model.decoder_of(index), max(tasks[task].max_actions for task in own))
        write(step, step_file, (fed, copied, torch.tensor([0]), tensors), [_FIRST, _FIRST | _SECOND, None, varying])


def _write(module: nn.Module, path: Path, inputs: tuple[Any, ...], varying: Sequence[Any], is_int8: bool) -> None:
    program = torch.onnx.export(module, inputs, dynamic_shapes=tuple(varying), opset_version=20, verbose=False)
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:
        # These hold stack traces, with the exporting machine's paths.
        del node.metadata_props[:]
    if not is_int8:
        path.write_bytes(graph.SerializeToString())
        return
    del graph.graph.value_info[:]
    # Weights of seven bits cannot overflow the 16-bit sums of processors without VNNI.
    quantize_dynamic(
        graph, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
    )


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
