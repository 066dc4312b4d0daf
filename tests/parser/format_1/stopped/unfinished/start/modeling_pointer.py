"""The multi-task pointer parser: a pretrained encoder, and a decoder that emits symbols and pointers."""

from __future__ import annotations

import inspect
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, PreTrainedModel
from transformers.dynamic_module_utils import get_relative_import_files
from transformers.utils import ModelOutput

from .configuration_pointer import InputError, PointerParserConfig
from .constraints import Constraints
from .decoder import Decoder, Memory
from .form_tokens import Notation
from .pipeline_pointer import PIPELINE_TASK, SemanticParsingPipeline
from .processing_pointer import IGNORED, WORD_SHAPES
from .search import BeamSearch, Hypothesis
from .vocabulary import END, UNKNOWN, table_size

# How many of the encoder's tokens describe a symbol.
SPELLING_LENGTH = 6


@dataclass
class ParserOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None


class SymbolTable(nn.Module):
    """One task's symbols. Each is also known by the encoder's tokens for its name, which helps with rare ones."""

    spellings: Tensor

    def __init__(self, count: int, size: int) -> None:
        super().__init__()
        self.vectors = nn.Linear(size, count)
        self.register_buffer("spellings", torch.zeros(count, SPELLING_LENGTH, dtype=torch.int32))


class PointerParser(PreTrainedModel):
    """Inputs come from `PointerProcessor`. A batch holds one task."""

    config: PointerParserConfig
    config_class = PointerParserConfig
    base_model_prefix = "parser"
    _supports_sdpa = True

    def __init__(self, config: PointerParserConfig) -> None:
        super().__init__(config)
        self.encoder = AutoModel.from_config(config.encoder_config)
        if getattr(self.encoder, "pooler", None) is not None:
            self.encoder.pooler = None
        embedding_size = self.encoder.get_input_embeddings().embedding_dim
        # Capitals and spacing, which many tokenizers discard, say much about where a name starts.
        self.word_shapes = nn.Embedding(WORD_SHAPES, embedding_size)
        self.task_tokens = nn.Embedding(len(config.tasks), embedding_size) if config.architecture == "1-to-1" else None
        decoder_count = len(config.tasks) if config.architecture == "1-to-n" else 1
        self.decoders = nn.ModuleList(
            Decoder(config, config.encoder_config.hidden_size, embedding_size) for _ in range(decoder_count)
        )
        self.symbols = nn.ModuleList(SymbolTable(table_size(task), config.decoder_size) for task in config.tasks)
        self._constraints = [Constraints(task) for task in config.tasks]
        self.post_init()  # type: ignore[no-untyped-call]

    def get_input_embeddings(self) -> nn.Embedding:
        embeddings: nn.Embedding = self.encoder.get_input_embeddings()
        return embeddings

    def _encode(
        self, input_ids: Tensor, attention_mask: Tensor, shapes: Tensor, word_positions: Tensor, task_ids: Tensor
    ) -> tuple[int, Decoder, Memory]:
        task, *others = set(task_ids.tolist())
        if others:
            raise InputError("A batch must hold one task only.")
        embeddings = self.get_input_embeddings()
        inputs = embeddings(input_ids) + self.word_shapes(shapes)
        if self.task_tokens is not None:
            inputs = torch.cat([inputs[:, :1], self.task_tokens(task_ids)[:, None], inputs[:, 1:]], 1)
            attention_mask = functional.pad(attention_mask, (1, 0), value=1)
            word_positions = word_positions + (word_positions > 0)
        encoded = self.encoder(inputs_embeds=inputs, attention_mask=attention_mask).last_hidden_state
        decoder, table = self.decoders[task if len(self.decoders) > 1 else 0], self.symbols[task]
        assert isinstance(decoder, Decoder) and isinstance(table, SymbolTable)
        weights = (table.spellings > 0).to(embeddings.weight.dtype)
        meanings = functional.embedding_bag(
            table.spellings, embeddings.weight.detach(), None, mode="sum", per_sample_weights=weights
        )
        symbols = table.vectors.weight + decoder.lexical(functional.normalize(meanings, eps=1e-4))
        return task, decoder, decoder.remember(encoded, attention_mask, word_positions, symbols, table.vectors.bias)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        shapes: Tensor,
        word_positions: Tensor,
        task_ids: Tensor,
        labels: Tensor,
        places: Tensor,
        plain_words: Tensor | None = None,
    ) -> ParserOutput:
        """The mean loss per action of `labels`, and the logits from which it comes."""
        _, decoder, memory = self._encode(input_ids, attention_mask, shapes, word_positions, task_ids)
        previous = functional.pad(labels[:, :-1].clamp(min=END), (1, 0), value=END)
        words = previous - len(memory.symbols)
        steps = torch.arange(labels.shape[1], device=labels.device)
        next_words = (words.gather(1, (steps * (words >= 0)).cummax(1).values) + 1).clamp(min=0)
        copied = (words[..., None] == torch.arange(word_positions.shape[1], device=labels.device)).cumsum(1) > 0
        logits, _ = decoder(memory, previous, places.unflatten(1, (len(steps), -1)), next_words, copied)

        counted = (labels != IGNORED) & (labels != UNKNOWN)
        log_probabilities = logits[counted].log_softmax(-1)
        possible = ~log_probabilities.isneginf()
        uniform = -(log_probabilities.where(possible, 0).sum(-1) / possible.sum(-1)).mean()
        smoothing = self.config.label_smoothing if self.training else 0.0
        loss = (1 - smoothing) * functional.nll_loss(log_probabilities, labels[counted]) + smoothing * uniform
        return ParserOutput(loss=loss, logits=logits)

    @torch.no_grad()
    def generate(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        shapes: Tensor,
        word_positions: Tensor,
        task_ids: Tensor,
        plain_words: Tensor,
        num_beams: int = 1,
        num_return_sequences: int = 1,
        max_new_tokens: int | None = None,
    ) -> list[list[Hypothesis]]:
        """Each row's best sequences of action ids, which `PointerProcessor.decode` turns into forms."""
        task, decoder, memory = self._encode(input_ids, attention_mask, shapes, word_positions, task_ids)
        limit = max_new_tokens or self.config.tasks[task]["max_actions"]
        search = BeamSearch(decoder, self._constraints[task], limit, num_beams, num_return_sequences)
        return search.run(memory, plain_words.bool())

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Also writes the code, so that the folder runs where mrkit is not installed."""
        self.config.auto_map = {
            "AutoConfig": "configuration_pointer.PointerParserConfig",
            "AutoModelForSeq2SeqLM": "modeling_pointer.PointerParser",
        }
        pipeline = f"pipeline_pointer.{SemanticParsingPipeline.__name__}"
        self.config.custom_pipelines = {PIPELINE_TASK: {"impl": pipeline, "pt": ["AutoModelForSeq2SeqLM"]}}
        super().save_pretrained(save_directory, *args, **kwargs)
        for name, source in travelling_code().items():
            shutil.copyfile(source, Path(save_directory) / name)


def travelling_code() -> dict[str, Path]:
    """The files of code in a saved parser, and where each comes from."""
    sources = {Path(path).name: Path(path) for path in [__file__, *get_relative_import_files(__file__)]}
    return sources | {"form_tokens.py": Path(inspect.getfile(Notation))}
