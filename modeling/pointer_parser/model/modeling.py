"""The multi-task pointer parser: a pretrained encoder, and a decoder that emits symbols and pointers."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, GenerationConfig, GenerationMixin, PreTrainedModel
from transformers.utils import ModelOutput

from pointer_parser.model.branch import Branch, RequestDetector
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

# How many of the encoder's tokens describe a symbol, where there is no reading of it.
NAME_LENGTH = 6
# How many numbers beside its reading tell a symbol's role and punctuation.
SYMBOL_TRAITS = 48
# How many numbers give an action's place in the tree.
_PLACE_SIZE = 4


@dataclass
class ParserOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None


class Encoded(NamedTuple):
    """A batch of utterances after the encoder."""

    states: Tensor
    mask: Tensor | None
    word_positions: Tensor
    # The states by whose mean an utterance's scope is judged.
    sentence_states: Tensor
    # Those that a `RequestDetector` takes.
    fork_states: Tensor | None = None


class SymbolTable(nn.Module):
    """One task's symbols. Each has a vector of its own, and is also known by its text, which helps with rare ones."""

    # With a branch: the encoder's reading of each symbol's name and description, and then its traits.
    readings: Tensor
    # Without one: the encoder's tokens for its name.
    spellings: Tensor

    def __init__(self, count: int, config: PointerParserConfig) -> None:
        super().__init__()
        self.vectors = nn.Linear(config.decoder_size, count)
        if config.branch_layers:
            self.register_buffer("readings", torch.zeros(count, config.encoder_config.hidden_size + SYMBOL_TRAITS))
        else:
            self.register_buffer("spellings", torch.zeros(count, NAME_LENGTH, dtype=torch.int32))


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
        size, has_branch = config.encoder_config.hidden_size, bool(config.branch_layers)
        self.branch = Branch(config.encoder_config, config.branch_layers) if has_branch else None
        self.detector = RequestDetector(size) if has_branch else None
        text_size = size + SYMBOL_TRAITS if has_branch else embedding_size
        self.decoders = nn.ModuleList(Decoder(config, size, text_size) for _ in range(decoder_count))
        tasks = config.read_tasks()
        self.symbols = nn.ModuleList(SymbolTable(table_size(task), config) for task in tasks)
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

    def untouched_parts(self) -> list[nn.Module]:
        """Those that learning to parse leaves as they are."""
        if self.branch is None or self.detector is None:
            return []
        return [self.encoder, self.branch.untouched, self.detector]

    def read_tokens(
        self, embedded: Tensor, mask: Tensor | None, shapes: Tensor, word_positions: Tensor, task_ids: Tensor
    ) -> Encoded:
        task_tokens = None if self.task_tokens is None else self.task_tokens(task_ids)[:, None]
        if self.branch is not None:
            fork, top = self.untouched_states(embedded, mask)
            inputs = fork + self.word_shapes(shapes) + (0 if task_tokens is None else task_tokens)
            return Encoded(self.branch(inputs, top, mask), mask, word_positions, top, fork)
        inputs = embedded + self.word_shapes(shapes)
        if task_tokens is not None:
            inputs = torch.cat([inputs[:, :1], task_tokens, inputs[:, 1:]], 1)
            mask = None if mask is None else functional.pad(mask, (1, 0), value=1)
            word_positions = word_positions + (word_positions > 0)
        states = self.encoder(inputs_embeds=inputs, attention_mask=mask).last_hidden_state
        return Encoded(states, mask, word_positions, states)

    @torch.no_grad()
    def untouched_states(self, embedded: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """The published encoder's: where the branch leaves it, and after its last layer."""
        assert self.branch is not None
        fork = self.encoder(inputs_embeds=embedded, attention_mask=mask).last_hidden_state
        return fork, self.branch.top(fork, mask)

    def summarise(self, encoded: Encoded) -> tuple[Tensor, ...]:
        """For each utterance its place in the encoder's space and, if there is a detector, what that makes of it."""
        states, mask = encoded.sentence_states.float(), encoded.mask
        places = states.mean(1) if mask is None else (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        if self.branch is None or self.detector is None:
            return (places,)
        return functional.normalize(places) - self.branch.centre, self.detector(
            encoded.fork_states, mask
        ).float().sigmoid()

    def decoder_of(self, task: int) -> Decoder:
        decoder = self.decoders[task if len(self.decoders) > 1 else 0]
        assert isinstance(decoder, Decoder)
        return decoder

    def symbols_of(self, task: int) -> tuple[Tensor, Tensor]:
        """A vector and a bias for each id below the pointers."""
        table, decoder = self.symbols[task], self.decoder_of(task)
        assert isinstance(table, SymbolTable)
        if self.branch is not None:
            texts = decoder.dropout(table.readings)
        else:
            embeddings = self.get_input_embeddings().weight.detach()
            weights = (table.spellings > 0).to(embeddings.dtype)
            bags = functional.embedding_bag(table.spellings, embeddings, None, mode="sum", per_sample_weights=weights)
            texts = functional.normalize(bags, eps=1e-4)
        return table.vectors.weight + decoder.lexical(texts), table.vectors.bias

    def _encode(
        self, input_ids: Tensor, attention_mask: Tensor, shapes: Tensor, word_positions: Tensor, task_ids: Tensor
    ) -> tuple[Decoder, Memory, Encoded]:
        task, *others = set(task_ids.tolist())
        if others:
            raise InputError("A batch must hold one task only.")
        embedded = self.get_input_embeddings()(input_ids)
        encoded = self.read_tokens(embedded, attention_mask, shapes, word_positions, task_ids)
        assert encoded.mask is not None
        decoder = self.decoder_of(task)
        memory = decoder.remember(encoded.states, encoded.mask, encoded.word_positions, *self.symbols_of(task))
        return decoder, memory, encoded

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
        decoder, memory, encoded = self._encode(input_ids, attention_mask, shapes, word_positions, task_ids)
        return TorchSteps(decoder, memory, self.summarise(encoded))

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
