"""A model to start training from: a pretrained encoder under a new decoder, or a trained parser with more tasks."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from mr_forms import MrkitError
from mr_forms.errors import shorten
from pointer_parser.model.configuration import PointerParserConfig
from pointer_parser.model.decoder import Decoder
from pointer_parser.model.modeling import PointerParser, SymbolTable
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.segmenter import SEGMENTER
from pointer_parser.runtime.text.utterance import WORD_SHAPES
from pointer_parser.training.recipe import Recipe
from pointer_parser.training.symbol_texts import Labels, SymbolReader

Weights = dict[str, torch.Tensor]


def load_encoder(recipe: Recipe) -> tuple[PointerParserConfig, Any, Weights]:
    """A configuration without tasks, the tokenizer, and the pretrained weights under the parser's names."""
    try:
        encoder_config = AutoConfig.from_pretrained(recipe.encoder)
        if encoder_config.is_encoder_decoder or not hasattr(encoder_config, "max_position_embeddings"):
            raise ValueError("it is no BERT- or RoBERTa-style encoder")
        tokenizer = AutoTokenizer.from_pretrained(recipe.encoder)
        if len(tokenizer("")["input_ids"]) != 2:
            raise ValueError("it is no BERT- or RoBERTa-style encoder")
        encoder = AutoModel.from_pretrained(recipe.encoder, dtype=torch.float32)
    except (OSError, ValueError) as error:
        reason = shorten(str(error).strip().splitlines()[0], 300).rstrip(".")
        raise MrkitError(f"Cannot load the encoder '{recipe.encoder}': {reason}.") from None
    _cut_layers(encoder_config, recipe.encoder_layers)
    encoder_config.dtype, encoder_config.name_or_path = torch.float32, ""
    # Dropout inside attention rules out its fused kernel on a CPU.
    for name in {"attention_probs_dropout_prob", "attention_dropout"} & vars(encoder_config).keys():
        setattr(encoder_config, name, 0.0)
    config = PointerParserConfig(
        encoder_config=encoder_config,
        architecture=recipe.architecture,
        decoder_layers=recipe.decoder_layers,
        decoder_size=recipe.decoder_size,
        decoder_heads=recipe.decoder_heads,
        decoder_feedforward=recipe.decoder_feedforward,
        segmenter=SEGMENTER,
        splits_tokens=True,
        max_utterance_tokens=min(256, encoder_config.max_position_embeddings - 5),
    )
    weights = {f"encoder.{name}": tensor for name, tensor in encoder.state_dict().items()}
    shapes = torch.zeros(1, encoder.get_input_embeddings().embedding_dim)
    return config, tokenizer, weights | {"word_shapes.weight": shapes.repeat(WORD_SHAPES, 1)}


def _cut_layers(encoder_config: Any, kept: int) -> None:
    layers = encoder_config.num_hidden_layers
    if not 0 < kept < layers:
        return
    encoder_config.num_hidden_layers = kept
    # ModernBERT, for one, lists a setting for each layer.
    for name in ("layer_types", "attention_window"):
        if isinstance(settings := getattr(encoder_config, name, None), list):
            setattr(encoder_config, name, settings[:kept])


def build_model(
    start: PointerParserConfig,
    tokenizer: Any,
    weights: Weights,
    tasks: Sequence[Task],
    recipe: Recipe,
    labels: Mapping[str, Labels],
) -> PointerParser:
    """A parser for `tasks` that starts from `weights`. Tables that have grown keep their old rows.

    `labels` are by task, for those that may have new symbols.
    """
    config = copy.deepcopy(start)
    config.store_tasks(tasks)
    config.architecture = recipe.architecture
    config.dropout, config.label_smoothing, config.tagging = recipe.dropout, recipe.label_smoothing, recipe.tagging
    torch.manual_seed(recipe.seed)
    model = PointerParser(config)
    for decoder in model.decoders:
        assert isinstance(decoder, Decoder)
        decoder.reset_projections()
    with torch.no_grad():
        for name, tensor in model.state_dict().items():
            # The base has learned to know a symbol by its text alone.
            if config.branch_layers and name.startswith(("symbols.", "task_tokens.")):
                tensor.zero_()
            # In 1-to-N, a new task's decoder starts as a copy of the first.
            old = weights.get(name, weights.get(re.sub(r"^decoders\.\d+", "decoders.0", name)))
            if old is not None:
                tensor[: len(old)] = old
        reader = SymbolReader(model, tokenizer)
        for index, (task, table) in enumerate(zip(tasks, model.symbols, strict=True)):
            assert isinstance(table, SymbolTable)
            if not config.branch_layers:
                table.spellings[:] = reader.spellings(task)
            elif task.name in labels:
                known = len(weights.get(f"symbols.{index}.readings", ()))
                table.readings[known:] = reader.readings(task, labels[task.name])[known:]
    return model
