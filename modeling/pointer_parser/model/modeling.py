"""The multi-task pointer parser: a pretrained encoder, and a decoder that emits symbols and pointers."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, GenerationConfig, GenerationMixin, PreTrainedModel
from transformers.utils import ModelOutput

from pointer_parser.model.checksum import is_same_parser, parser_checksum, weight_checksums
from pointer_parser.model.configuration import PointerParserConfig
from pointer_parser.model.decoder import Decoder, Memory
from pointer_parser.model.generation import GeneratedActions, generate_options, stack_hypotheses
from pointer_parser.model.processing import IGNORED, words_from_characters
from pointer_parser.model.steps import TorchSteps
from pointer_parser.runtime.actions.vocabulary import END, UNKNOWN, table_size
from pointer_parser.runtime.confidence import Calibration
from pointer_parser.runtime.decoding.search import Search
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.parser import DEFAULT_BEAMS
from pointer_parser.runtime.text.utterance import WORD_SHAPES

# How many of the encoder's tokens describe a symbol.
NAME_LENGTH = 6
# How many numbers give an action's place in the tree.
_PLACE_SIZE = 4


@dataclass
class ParserOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None


class SymbolTable(nn.Module):
    """One task's symbols. Each is also known by the encoder's tokens for its name, which helps with rare ones."""

    def __init__(self, count: int, size: int) -> None:
        super().__init__()
        self.vectors = nn.Linear(size, count)
        # This is their key in stored weights.
        self.register_buffer("spellings", torch.zeros(count, NAME_LENGTH, dtype=torch.int32))

    @property
    def name_tokens(self) -> Tensor:
        return self.get_buffer("spellings")


class PointerParser(PreTrainedModel, GenerationMixin):
    """Inputs come from `PointerProcessor`. A batch holds one task."""

    config: PointerParserConfig
    config_class = PointerParserConfig
    base_model_prefix = "parser"
    # Trainer hands this input to `compute_metrics`, where it lets `batch_decode` read the pointers.
    main_input_name = "characters"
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
        tasks = config.read_tasks()
        self.symbols = nn.ModuleList(SymbolTable(table_size(task), config.decoder_size) for task in tasks)
        self._most_actions = max(map(table_size, tasks), default=0) + config.max_utterance_tokens
        self._step_limits = [task.max_actions for task in tasks]
        # By task, each made when `generate` first needs it.
        self._searches: dict[int, Search] = {}
        # The checksums of the weights that the tasks' calibration was fitted to.
        self._calibrated_weights: list[int] = []
        # Whether a loss was computed from which the weights can learn.
        self.may_have_learned = False
        self._fill_generation_config()
        self.post_init()  # type: ignore[no-untyped-call]

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle leaves the caches behind."""
        return {**super().__getstate__(), "_searches": {}}  # type: ignore[no-untyped-call]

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
        weights = (table.name_tokens > 0).to(embeddings.dtype)
        meanings = functional.embedding_bag(table.name_tokens, embeddings, None, mode="sum", per_sample_weights=weights)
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
        self.may_have_learned = self.may_have_learned or torch.is_grad_enabled()
        decoder, memory, _ = self._encode(input_ids, attention_mask, shapes, word_positions, task_ids)
        previous = functional.pad(labels[:, :-1].clamp(min=END), (1, 0), value=END)  # (rows, steps)
        words = previous - len(memory.symbols)  # negative where the action is no pointer
        steps = torch.arange(labels.shape[1], device=labels.device)
        last_copies = (steps * (words >= 0)).cummax(1).values
        next_words = (words.gather(1, last_copies) + 1).clamp(min=0)
        is_copy = words[..., None] == torch.arange(word_positions.shape[1], device=labels.device)
        copied = is_copy.cumsum(1) > 0  # (rows, steps, words)
        # A collator may have padded the labels further than their places.
        places = functional.pad(places, (0, _PLACE_SIZE * len(steps) - places.shape[1]))
        logits, _ = decoder(memory, previous, places.unflatten(1, (-1, _PLACE_SIZE)), next_words, copied)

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
        characters: Tensor,
        generation_config: GenerationConfig | None = None,
        **given: Any,
    ) -> Tensor | GeneratedActions:
        """Each row's best sequences of action ids, which `PointerProcessor.batch_decode` turns into forms.

        By default it searches as the pipeline does.
        """
        self._fill_generation_config()
        options, task = generate_options([self.generation_config, generation_config], given), int(task_ids[0])
        if task not in self._searches:
            self._searches[task] = Search(self.config.read_tasks()[task])
        decoder = self.step_decoder(input_ids, attention_mask, shapes, word_positions, task_ids)
        batch = [words_from_characters(row, self.config, task) for row in characters.tolist()]
        wanted, limit = options.num_return_sequences, min(options.max_new_tokens, self._step_limits[task])
        found = self._searches[task].run(decoder, batch, max(options.num_beams, wanted), wanted, limit)
        output = stack_hypotheses(found, options, input_ids.device)
        return output if options.return_dict_in_generate else output.sequences

    def _fill_generation_config(self) -> None:
        """After its first batch, Seq2SeqTrainer sets what is still unset: to one beam, and to 20 actions."""
        longest = max(self._step_limits, default=0) + 1
        self.generation_config.update(defaults_only=True, num_beams=DEFAULT_BEAMS, max_length=longest)
        # It differs from process to process, and so would the fingerprint by which `Dataset.map` finds its cache.
        vars(self.generation_config).pop("_original_object_hash", None)

    def mark_calibrated(self) -> None:
        """Note that the tasks' confidence and scope belong to the weights as they are now."""
        self._calibrated_weights = list(weight_checksums(self.state_dict()))

    def drop_stale_calibration(self, state_dict: Mapping[str, Any] | None = None) -> None:
        """Confidence and scope say nothing about other weights than those that they were fitted to."""
        if not self.config.is_calibrated:
            return
        checksums = weight_checksums(state_dict or self.state_dict())
        if not any(map(operator.eq, checksums, self._calibrated_weights)):
            self.config.store_tasks(replace(task, calibration=Calibration()) for task in self.config.read_tasks())

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        loaded: Any = super().from_pretrained(*args, **kwargs)
        model = loaded[0] if kwargs.get("output_loading_info") else loaded
        model._refuse_foreign_weights()
        model._fill_generation_config()
        if model.config.is_calibrated:
            model.mark_calibrated()
        return loaded

    def _refuse_foreign_weights(self) -> None:
        """Formats 1 and 2 have no checksum. Quantized or offloaded weights cannot be compared with it."""
        expected = self.config.weights_checksum
        if not expected or getattr(self, "hf_quantizer", None) or any(weight.is_meta for weight in self.parameters()):
            return
        if not is_same_parser(expected, parser_checksum(self.state_dict())):
            raise InputError(
                "The weights are another parser's. Put this one's own model.safetensors back in its folder."
            )

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        self.drop_stale_calibration(kwargs.get("state_dict"))
        self.config.weights_checksum = parser_checksum(kwargs.get("state_dict") or self.state_dict())
        super().save_pretrained(save_directory, *args, **kwargs)


def _tagging_loss(memory: Memory, tags: Tensor) -> Tensor:
    """Each word should name the symbol that it is copied under. That reaches the encoder sooner than decoding does."""
    vectors = torch.stack([memory.as_next[:, :-1], memory.as_copied[:, :-1]], 2)  # (rows, words, 2, size)
    logits = (vectors @ memory.symbols.T)[memory.word_mask]
    return functional.cross_entropy(logits.flatten(0, 1).float(), tags[memory.word_mask].flatten())
