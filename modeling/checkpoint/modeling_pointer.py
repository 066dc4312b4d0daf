"""The multi-task pointer parser: a pretrained encoder, and a decoder that emits symbols and pointers."""

from __future__ import annotations

import math
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, PreTrainedModel
from transformers.utils import ModelOutput

from .configuration_pointer import PointerParserConfig
from .copying import Words
from .decoder import Decoder, Memory
from .pipeline_pointer import PIPELINE_TASK, SemanticParsingPipeline
from .processing_pointer import IGNORED
from .search import Hypothesis, Search
from .task import InputError, read_tasks
from .torch_steps import TorchSteps
from .travelling import checkpoint_code
from .utterance import WORD_SHAPES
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
        tasks = read_tasks(config.tasks)
        self.symbols = nn.ModuleList(SymbolTable(table_size(task), config.decoder_size) for task in tasks)
        self._searches = [Search(task) for task in tasks]
        self._most_actions = max(map(table_size, tasks), default=0) + config.max_utterance_tokens
        self.post_init()  # type: ignore[no-untyped-call]

    def get_input_embeddings(self) -> nn.Embedding:
        embeddings: nn.Embedding = self.encoder.get_input_embeddings()
        return embeddings

    def read_tokens(
        self, embedded: Tensor, attention_mask: Tensor | None, shapes: Tensor, word_positions: Tensor, task_ids: Tensor
    ) -> tuple[Tensor, Tensor | None, Tensor]:
        """The encoder's states, with the mask and the words' positions that go with them."""
        inputs = embedded + self.word_shapes(shapes)
        if self.task_tokens is not None:
            inputs = torch.cat([inputs[:, :1], self.task_tokens(task_ids)[:, None], inputs[:, 1:]], 1)
            attention_mask = None if attention_mask is None else functional.pad(attention_mask, (1, 0), value=1)
            word_positions = word_positions + (word_positions > 0)
        states = self.encoder(inputs_embeds=inputs, attention_mask=attention_mask).last_hidden_state
        return states, attention_mask, word_positions

    def decoder_of(self, task: int) -> Decoder:
        decoder = self.decoders[task if len(self.decoders) > 1 else 0]
        assert isinstance(decoder, Decoder)
        return decoder

    def symbols_of(self, task: int) -> tuple[Tensor, Tensor]:
        """A vector and a bias for each id below the pointers."""
        table, embeddings = self.symbols[task], self.get_input_embeddings().weight.detach()
        assert isinstance(table, SymbolTable)
        weights = (table.spellings > 0).to(embeddings.dtype)
        meanings = functional.embedding_bag(table.spellings, embeddings, None, mode="sum", per_sample_weights=weights)
        lexical = self.decoder_of(task).lexical(functional.normalize(meanings, eps=1e-4))
        return table.vectors.weight + lexical, table.vectors.bias

    def _encode(
        self, input_ids: Tensor, attention_mask: Tensor, shapes: Tensor, word_positions: Tensor, task_ids: Tensor
    ) -> tuple[Decoder, Memory, Tensor]:
        task, *others = set(task_ids.tolist())
        if others:
            raise InputError("A batch must hold one task only.")
        embedded = self.get_input_embeddings()(input_ids)
        states, mask, positions = self.read_tokens(embedded, attention_mask, shapes, word_positions, task_ids)
        assert mask is not None
        decoder = self.decoder_of(task)
        return decoder, decoder.remember(states, mask, positions, *self.symbols_of(task)), states

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        shapes: Tensor,
        word_positions: Tensor,
        task_ids: Tensor,
        labels: Tensor | None = None,
        places: Tensor | None = None,
        plain_words: Tensor | None = None,
        tags: Tensor | None = None,
        characters: Tensor | None = None,
    ) -> ParserOutput:
        """The mean loss per action of `labels`, and the logits from which it comes.

        Outside training, the logits of every batch have one width, so that Trainer can join them.
        """
        if labels is None or places is None:
            raise InputError(
                "Logits need forms: encode each row with its form. To parse, use generate or the pipeline."
            )
        decoder, memory, _ = self._encode(input_ids, attention_mask, shapes, word_positions, task_ids)
        previous = functional.pad(labels[:, :-1].clamp(min=END), (1, 0), value=END)  # (rows, steps)
        words = previous - len(memory.symbols)  # negative where the action is no pointer
        steps = torch.arange(labels.shape[1], device=labels.device)
        last_copies = (steps * (words >= 0)).cummax(1).values
        next_words = (words.gather(1, last_copies) + 1).clamp(min=0)
        is_copy = words[..., None] == torch.arange(word_positions.shape[1], device=labels.device)
        copied = is_copy.cumsum(1) > 0  # (rows, steps, words)
        logits, _ = decoder(memory, previous, places.unflatten(1, (len(steps), -1)), next_words, copied)

        counted = (labels != IGNORED) & (labels != UNKNOWN)
        log_probabilities = logits[counted].log_softmax(-1)
        possible = ~log_probabilities.isneginf()
        uniform = -(log_probabilities.where(possible, 0).sum(-1) / possible.sum(-1)).mean()
        smoothing = self.config.label_smoothing if self.training else 0.0
        loss = (1 - smoothing) * functional.nll_loss(log_probabilities, labels[counted]) + smoothing * uniform
        if self.training and self.config.tagging and tags is not None:
            loss = loss + self.config.tagging * _tagging_loss(memory, tags.unflatten(1, (-1, 2)))
        if not self.training:
            logits = functional.pad(logits, (0, self._most_actions - logits.shape[-1]), value=-math.inf)
        return ParserOutput(loss=loss, logits=logits)

    @torch.no_grad()
    def step_decoder(
        self, input_ids: Tensor, attention_mask: Tensor, shapes: Tensor, word_positions: Tensor, task_ids: Tensor
    ) -> TorchSteps:
        return TorchSteps(*self._encode(input_ids, attention_mask, shapes, word_positions, task_ids))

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
        characters: Tensor | None = None,
    ) -> list[list[Hypothesis]]:
        """Each row's best sequences of action ids, which `PointerProcessor.decode` turns into forms."""
        decoder = self.step_decoder(input_ids, attention_mask, shapes, word_positions, task_ids)
        if characters is None:
            # A format-1 processor says only which words are plain, and its tasks need no more. A backtick is not.
            rows = zip(plain_words.tolist(), (word_positions > 0).sum(1).tolist(), strict=True)
            texts = [" ".join("x" if is_plain else "`" for is_plain in flags[:count]) for flags, count in rows]
        else:
            texts = ["".join(map(chr, row)) for row in characters.tolist()]
        search = self._searches[int(task_ids[0])]
        batch = [Words(text, parts_units=self.config.parts_units) for text in texts]
        return search.run(decoder, batch, num_beams, num_return_sequences, max_new_tokens)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Also writes the code, so that the folder runs where mrkit is not installed."""
        self.config.store_tasks(self.config.read_tasks())
        self.config.auto_map = {
            "AutoConfig": "configuration_pointer.PointerParserConfig",
            "AutoModelForSeq2SeqLM": "modeling_pointer.PointerParser",
        }
        pipeline = f"pipeline_pointer.{SemanticParsingPipeline.__name__}"
        self.config.custom_pipelines = {PIPELINE_TASK: {"impl": pipeline, "pt": ["AutoModelForSeq2SeqLM"]}}
        super().save_pretrained(save_directory, *args, **kwargs)
        _write_code(save_directory)

    def _upload_modified_files(self, working_dir: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        """With `push_to_hub=True`, transformers uploads from inside `save_pretrained`, before the code is there."""
        _write_code(working_dir)
        return super()._upload_modified_files(working_dir, *args, **kwargs)


def _tagging_loss(memory: Memory, tags: Tensor) -> Tensor:
    """Each word should name the symbol that it is copied under. That reaches the encoder sooner than decoding does."""
    vectors = torch.stack([memory.as_next[:, :-1], memory.as_copied[:, :-1]], 2)  # (rows, words, 2, size)
    logits = vectors[memory.word_mask] @ memory.symbols.T
    return functional.cross_entropy(logits.flatten(0, 1).float(), tags[memory.word_mask].flatten())


def travelling_code() -> dict[str, Path]:
    """The files of code in a saved parser, and where each comes from."""
    return checkpoint_code()


def _write_code(folder: str | os.PathLike[str]) -> None:
    for name, source in travelling_code().items():
        shutil.copyfile(source, Path(folder) / name)
