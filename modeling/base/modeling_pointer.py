"""A semantic parser's code, which mrkit generated from its own modules. It is under the MIT licence.

Its parts, in the order in which they follow:

pointer_parser.model.branch
    What a parser from the base has beside its encoder, which stays as it was published.
pointer_parser.model.checksum
    Telling whether a model's weights have changed, other than by rounding.
pointer_parser.remote_code
    This file's own part: saving the parser again copies it, and a pickle refers to it by name.
mr_forms.notation
    How a formalism's forms are written: their tokens, brackets, strings and spacing.
pointer_parser.runtime.symbol
    The pieces of text from which a task's forms are put together.
pointer_parser.runtime.arrays
    The kinds of array that pass between an engine and the search.
pointer_parser.runtime.prototypes
    Prototypes: the directions in the encoder's space in which a task's utterances gather.
pointer_parser.runtime.confidence
    How likely a parse is to be right, and whether its utterance is one that the task covers.
pointer_parser.runtime.errors
    The one error that a saved parser raises.
pointer_parser.runtime.migrations
    A task as any release stored it, brought to today's format one step at a time.
pointer_parser.runtime.text.dates.chart
    Find every way in which a grammar's rules match a run of words.
pointer_parser.runtime.text.numbers.numerals
    Numbers in digits, whose separators depend on the language.
pointer_parser.runtime.text.numbers.tokens
    A text as the tokens that numbers are read from.
pointer_parser.runtime.text.numbers.english
    The grammar of English numbers, in words, digits or both, without their sign.
pointer_parser.runtime.text.numbers.english_phrases
    The English words after a number that change its value: "5 dollars 50", "18 below zero", "twenty something".
pointer_parser.runtime.text.numbers.other_languages
    Numbers in languages other than English, without their sign. text2num reads the words.
pointer_parser.runtime.text.numbers.unread_words
    Scales and signs of languages whose number words are not read. Beside one, the digits alone are not the value.
pointer_parser.runtime.text.numbers.spans
    Finds the numbers of a text, each as one unit with all that bears on its value.
pointer_parser.runtime.text.dates.counts
    The numbers that dates, times and durations are made of.
pointer_parser.runtime.text.dates.clock
    Times of day, such as "quarter to eight", with their half of the day and their zone.
pointer_parser.runtime.text.dates.tokens
    Text as the words that the grammar of dates reads.
pointer_parser.runtime.text.dates.durations
    Lengths of time, such as "an hour and a half".
pointer_parser.runtime.text.dates.days
    Days, by the calendar ("the 6th of May") or counted from today ("a week on Friday").
pointer_parser.runtime.text.dates.moments
    A day and a time of day put together, and written in ISO 8601.
pointer_parser.runtime.text.dates.phrases
    The phrases of dates, times and durations in running text, and what their neighbours do to them.
pointer_parser.runtime.text.dates.context
    The value of words that a parser copied, in the light of the utterance around them.
pointer_parser.runtime.text.dates.resolving
    Words such as "next friday" as values in ISO 8601.
pointer_parser.runtime.text.pattern_tree
    A regular expression as a tree, read by the parser of `re`. Its leaves are matched by `re` too.
pointer_parser.runtime.text.patterns
    Regular expressions that cannot hang.
pointer_parser.runtime.schema.rules
    What a JSON task's forms may be: its schema, compiled to a table of rules.
pointer_parser.runtime.text.segmenter
    The pattern that parts an utterance into the character spans that pointers choose from. A parser stores its own.
pointer_parser.runtime.text.addresses
    Finds the email addresses and URLs of a text, so that a copy takes all of one or none.
pointer_parser.runtime.text.words
    The words of an utterance, and the ways in which a form spells a copy of them.
pointer_parser.runtime.text.lexicon
    Known values by slot, with their synonyms, and where an utterance says them.
pointer_parser.runtime.task
    What a parser stores about each of its tasks.
pointer_parser.runtime.actions.rendering
    What the decoder emits, and the text that it stands for.
pointer_parser.runtime.schema.atoms
    JSON text in atoms, the smallest parts of which a task's symbols are made.
pointer_parser.runtime.schema.matching
    A JSON value against a schema: the rule that each part meets and the arguments that are missing, or the fault.
pointer_parser.runtime.actions.alignment
    Which of a form's tokens its utterance spells, and with which words.
pointer_parser.runtime.actions.amr
    AMR without variables and wiki links, after van Noord and Bos (2017), and the way back.
pointer_parser.runtime.actions.spacing
    Words that touch in the utterance and stand apart in the form, as "5pm?" and "5 pm ?" do in a tokenised corpus.
pointer_parser.runtime.actions.transcription
    An aligned form as actions: pointers for what is copied, and symbols for the rest.
pointer_parser.runtime.actions.vocabulary
    One task's actions: forms to actions, actions to ids, and back.
pointer_parser.model.configuration
    The parser's configuration.
pointer_parser.model.decoder
    The Transformer decoder, whose one softmax covers a task's symbols and the utterance's words.
pointer_parser.runtime.actions.tree_state
    Where a sequence of actions stands in its form: which brackets and strings are open, and under what.
pointer_parser.runtime.decoding.copy_spans
    Where a copy of an utterance's words may start and stop, so that it cuts no value in two.
pointer_parser.runtime.decoding.constraint
    The one interface of all that steers the search.
pointer_parser.runtime.decoding.brackets
    A form's brackets and strings are balanced, and its tokens meet as they do in the rows.
pointer_parser.runtime.decoding.copy_checks
    Copies whose text has to pass a check, such as the pattern that the rows show for a slot.
pointer_parser.runtime.decoding.copy_order
    Copies keep to the order of the utterance as far as the rows do.
pointer_parser.runtime.schema.automaton
    Which actions keep a JSON form within its schema.
pointer_parser.runtime.decoding.json_schema
    A JSON form keeps to its schema.
pointer_parser.runtime.lexicon_rows
    A user's rows as a lexicon, and each task's share of it.
pointer_parser.runtime.decoding.known_values
    Favouring the values of a lexicon that an utterance says. A score may only fall, so all else is penalised.
pointer_parser.runtime.decoding.own_arguments
    A call such as `book(town="Saas")` has only its own keywords, and each only the constants that its rows showed.
mr_forms.rewrites.undoing.form_items
    A form's tokens, nested by their brackets.
mr_forms.rewrites.undoing.form_queries
    The parts of a SQL statement, found in its tokens.
mr_forms.rewrites.undoing.form_structure
    What a formalism tells rewrites about its forms.
mr_forms.rewrites.undoing.derivation
    How a user's grammar derives a form, and the conjunctions in that derivation.
mr_forms.rewrites.undoing.earley
    Earley's parser, which derives a form by a user's grammar where lark is not installed.
mr_forms.rewrites.undoing.grammar_syntax
    A grammar's forms as rewrites see them: as lists, in which conjunctions, variables and values are plain to see.
mr_forms.rewrites.undoing.form_conjuncts
    Finding a form's conjunctions in its tokens, and changing their conjuncts.
mr_forms.rewrites.undoing.undo_conventions
    Writing a restored form as the training forms are written: the order of conjuncts, and the names of variables.
mr_forms.rewrites.undoing.undo_descriptions
    Giving a variable back to goals that describe one thing: `[lake(_),deep(_)]` is `lake(A),deep(A)`.
mr_forms.rewrites.undoing.undo_factor
    Writing out again what conjuncts share.
mr_forms.rewrites.undoing.undo_implied
    Putting back the conjuncts that always come with another.
mr_forms.rewrites.undoing.undo_joins
    Putting back a query's tables and join conditions.
mr_forms.rewrites.undoing.undo_values
    Turning the words of an utterance back into constants.
mr_forms.rewrites.undoing.restoring
    The way back from a rewritten form to the user's own notation.
pointer_parser.runtime.actions.form_spacing
    Writing a form with the spacing of the user's rows, as in `see ( agent = Emma )` or `{"a":1}`.
pointer_parser.runtime.actions.rewrites
    Between a user's forms and the rewritten ones that a task has learned. Only the way there needs mrkit.
pointer_parser.runtime.decoding.restorable
    A task that learned rewritten forms prefers those that have a way back to the user's notation.
pointer_parser.runtime.decoding.spoken_numbers
    A constant is never written in place of a number that the utterance gives.
pointer_parser.runtime.decoding.tags
    A form agrees with the tags: each word's own say in which slot, if any, it belongs to.
pointer_parser.runtime.decoding.whole_values
    A copy takes all of a name, a number, an address or a date, or none of it.
pointer_parser.runtime.decoding.constraints
    All of a task's constraints, applied in turn.
pointer_parser.runtime.decoding.search
    Constrained beam search over a batch, for any engine. A beam of one is greedy search.
pointer_parser.runtime.schema.calls
    The tools that a schema's forms call.
pointer_parser.runtime.schema.values
    Words as the value of one argument.
pointer_parser.runtime.schema.fields
    What a JSON parse adds to its form: `value`, `missing` and `unresolved`.
pointer_parser.runtime.text.utterance
    An utterance as the encoder sees it: its tokens, and where each word starts among them.
pointer_parser.runtime.well_formed
    Whether a form is well formed: by its formalism's own reader, wherever mrkit is installed.
pointer_parser.runtime.parser
    Utterances to parses, on any engine: the options, the batches and a parse's fields.
pointer_parser.model.generation
    `generate`'s options and its output, in transformers' terms.
pointer_parser.runtime.belonging
    Whether a tokenizer belongs to a parser's weights.
pointer_parser.model.processing
    Text to the torch model's inputs, and its actions to text.
pointer_parser.model.steps
    The torch decoder, one step at a time, for the search.
pointer_parser.model.modeling
    The multi-task pointer parser: a pretrained encoder, and a decoder that emits symbols and pointers.
pointer_parser.model.devices
    Where a parser runs when no device is named.
pointer_parser.model.pipeline
    `pipeline("semantic-parsing", ...)`.
"""

from __future__ import annotations

import base64
from bisect import bisect_left, bisect_right
from calendar import monthrange
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
import copy
from dataclasses import MISSING, asdict, dataclass, field, fields, replace
from datetime import UTC, date, datetime, time, timedelta, timezone
from fractions import Fraction
from functools import cache, cached_property, lru_cache, partial
import functools
import heapq
import importlib
from importlib.util import find_spec
from itertools import count, islice, pairwise, product, starmap, takewhile, zip_longest
import itertools
import json
import math
import operator
import os
from pathlib import Path, PureWindowsPath
import re
from string import ascii_uppercase
import string
import sys
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, NotRequired, Protocol, TypeAlias, TypedDict
import unicodedata
import zlib

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
import torch
from torch.nn import functional
from transformers import AutoConfig, AutoModel, AutoTokenizer, BatchFeature, GenerationConfig, GenerationMixin, Pipeline, PreTrainedConfig, PreTrainedModel
from transformers.utils import CONFIG_NAME, ModelOutput, PushToHubMixin


# ======================================================================================================================
# pointer_parser.model.branch
# ======================================================================================================================
# What a parser from the base has beside its encoder, which stays as it was published.
#
# The encoder's own space tells unrelated requests from a task's, and fine-tuning would spoil that. So its last layers
# are there twice: untouched, and as a branch that learns.

_DETECTOR_SIZE = 128


class BranchLayer(nn.Module):
    """A layer of BERT."""

    def __init__(self, encoder_config: Any) -> None:
        super().__init__()
        size, self.heads = encoder_config.hidden_size, encoder_config.num_attention_heads
        self.attention_in, self.attention_out = nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.expand = nn.Linear(size, encoder_config.intermediate_size)
        self.contract = nn.Linear(encoder_config.intermediate_size, size)
        self.norms = nn.ModuleList(nn.LayerNorm(size, encoder_config.layer_norm_eps) for _ in range(2))
        self.dropout = nn.Dropout(encoder_config.hidden_dropout_prob)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        projected = torch.unflatten(self.attention_in(states), -1, (3, self.heads, -1))
        query, keys, values = projected.permute(2, 0, 3, 1, 4).unbind()  # each (rows, heads, tokens, head size)
        visible = None if mask is None else mask[:, None, None, :].bool()
        mixed = functional.scaled_dot_product_attention(query, keys, values, attn_mask=visible)
        states = self.norms[0](states + self.dropout(self.attention_out(mixed.transpose(1, 2).flatten(2))))
        outputs: Tensor = self.norms[1](states + self.dropout(self.contract(functional.gelu(self.expand(states)))))
        return outputs


class Branch(nn.Module):
    """The encoder's last layers, twice."""

    # The mean direction of requests of all kinds. What they share says nothing of their scope.
    centre: Tensor

    def __init__(self, encoder_config: Any, layer_count: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(encoder_config.hidden_size))
        self.untouched = nn.ModuleList(BranchLayer(encoder_config) for _ in range(layer_count))
        self.from_top = nn.Linear(encoder_config.hidden_size, encoder_config.hidden_size, bias=False)
        self.layers = nn.ModuleList(BranchLayer(encoder_config) for _ in range(layer_count))

    @torch.no_grad()
    def top(self, states: Tensor, mask: Tensor | None) -> Tensor:
        """The published encoder's last states, from those at the fork."""
        for layer in self.untouched:
            states = layer(states, mask)
        return states

    def forward(self, fork: Tensor, top: Tensor, mask: Tensor | None) -> Tensor:
        states: Tensor = fork + self.from_top(top)
        for layer in self.layers:
            states = layer(states, mask)
        return states


class RequestDetector(nn.Module):
    """Two logits for a request: that it forbids or asks about an action, and that it gives several commands."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.cues, self.verdicts = nn.Linear(2 * size, _DETECTOR_SIZE), nn.Linear(_DETECTOR_SIZE, 2)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        """A cue is a pair of neighbouring tokens, and counts wherever it is strongest."""
        cues = self.cues(torch.cat([states[:, :-1], states[:, 1:]], -1)).relu()  # (rows, pairs, cues)
        if mask is not None:
            cues = cues.masked_fill(mask[:, 1:, None] == 0, -math.inf)
        logits: Tensor = self.verdicts(cues.amax(1))
        return logits


# ======================================================================================================================
# pointer_parser.model.checksum
# ======================================================================================================================
# Telling whether a model's weights have changed, other than by rounding.


def weight_checksums(state: Mapping[str, Any]) -> Iterator[int]:
    """One of the weights in fp16, and then one in bf16. A cast to either precision keeps that one."""
    tensors = [state[name] for name in sorted(state) if isinstance(state[name], torch.Tensor)]
    # An offloaded weight is on the meta device, without its numbers.
    weights = [tensor for tensor in tensors if tensor.is_floating_point() and not tensor.is_meta]
    for precision in (torch.float16, torch.bfloat16):
        checksum = 0
        for weight in weights:
            bits = weight.detach().to("cpu", precision).flatten().view(torch.int16)
            checksum = zlib.crc32(bits.numpy().data, checksum)
        yield checksum


def parser_checksum(state: Mapping[str, Any]) -> str:
    """What tells one parser's weights from another's. The encoder's are left out, as transformers may rename those."""
    own = {name: tensor for name, tensor in state.items() if not name.startswith("encoder.")}
    return "-".join(f"{checksum:08x}" for checksum in weight_checksums(own))


def is_same_parser(checksum: str, other: str) -> bool:
    """Weights that were loaded in half precision keep one of the two parts."""
    return not set(checksum.split("-")).isdisjoint(other.split("-"))


# ======================================================================================================================
# pointer_parser.remote_code
# ======================================================================================================================
# This file's own part: saving the parser again copies it, and a pickle refers to it by name.

# transformers runs this file without putting it in its package, which is where `Dataset.map` seeks a class.
if __package__:
    setattr(importlib.import_module(__package__), "modeling_pointer", sys.modules[__name__])


def checkpoint_code() -> dict[str, str]:
    return {"modeling_pointer.py": Path(__file__).read_text(encoding="utf-8")}


# ======================================================================================================================
# mr_forms.notation
# ======================================================================================================================
# How a formalism's forms are written: their tokens, brackets, strings and spacing.
#
# A notation is plain data, which a parser stores with its task. Every saved parser carries a copy of this module, so use
# the standard library only.

OPENER = {")": "(", "]": "[", "}": "{"}
CLOSER = {opener: closer for closer, opener in OPENER.items()}

# Patterns that many notations share.
ANY, NOTHING = ".*", "(?!)"
DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*"'
SINGLE_QUOTED = r"'(?:[^'\\]|\\.|'')*'"
NUMBER = r"(?:\d+\.\d+|\.\d+|\d+)(?:[eE][-+]?\d+)?(?!\w)"
# A backslash that is escaped starts no escape. Half of a surrogate pair is no character.
_JSON_ESCAPE = re.compile(r"\\[\\/]|\\u(?i:d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?!d[89a-f])[0-9a-f]{4})")


@dataclass(frozen=True)
class Notation:
    """A pattern is a regular expression in which `.` also matches a line break. It must have no capturing group."""

    name: str
    # A token that is no string. Any other character but a space is a token too.
    words: str
    brackets: str = "()"
    comment: str = NOTHING
    # Patterns for two tokens that have no space between them. None makes the form's own spaces tokens.
    tight: tuple[tuple[str, str], ...] | None = ()

    # The marks that open a string, and the pattern of a whole one.
    quotes: str = "'\""
    strings: str = f"{SINGLE_QUOTED}|{DOUBLE_QUOTED}"
    # The quote marks between which a backslash escapes, and those that are escaped by writing them twice.
    backslashed: str = "'\""
    doubled: str = ""
    # For strings without escapes: the pattern of what follows a quote mark that ends one.
    after_string: str = ""

    # Whether a predicate's name stands "before" its bracket or "after" it.
    head: str = ""
    # Tokens that are never values, and the token that makes a name of the one before it.
    names: str = "[,;.:]"
    key_mark: str = ""
    # The pattern of one value outside a string. A copy that does not match it goes between two `value_quote` marks.
    bare: str = ANY
    value_quote: str = ""

    # Its variables join the nodes of a graph, as in PENMAN.
    is_graph: bool = False
    # A form is a JSON value.
    is_json: bool = False
    # A form goes on, clause by clause, after its brackets have closed. The `terminator` token ends it.
    has_clauses: bool = False
    terminator: str = ""

    def to_data(self) -> dict[str, Any]:
        """What differs from the defaults, which are therefore part of a parser's stored format."""
        return {key: item for key, item in asdict(self).items() if item != getattr(Notation, key, ...)}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Notation:
        tight = data.get("tight", ())
        return cls(**{**data, "tight": tight and tuple(map(tuple, tight))})

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Its one group is a token, or empty for a comment. An unclosed string runs to the end."""
        closed = f"(?:{self.strings})(?={self.after_string})" if self.after_string else self.strings
        strings = f"{closed}|[{self.quotes}].*|" if self.quotes else ""
        return re.compile(rf"{self.comment}|({strings}{self.words}|\S)", re.DOTALL)

    @cached_property
    def bracket_tokens(self) -> frozenset[str]:
        return frozenset(self.brackets)

    @property
    def space(self) -> str:
        """What is sure to part two tokens."""
        return "" if self.tight is None else " "

    def split(self, form: str) -> list[str]:
        """The tokens of any text, without comments."""
        tokens = [token for token in self.pattern.findall(form.strip()) if token]
        return tokens if self.space else [" " if token.isspace() else token for token in tokens]

    @cached_property
    def _is_tight(self) -> Callable[[str, str], bool]:
        rules = [(re.compile(left, re.DOTALL), re.compile(right, re.DOTALL)) for left, right in self.tight or ()]

        @lru_cache(maxsize=1 << 14)
        def is_tight(before: str, after: str) -> bool:
            return any(left.fullmatch(before) and right.fullmatch(after) for left, right in rules)

        return is_tight

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle leaves the caches behind."""
        return self.from_data, (self.to_data(),)

    def join(self, tokens: Sequence[str]) -> str:
        if not self.space:
            return "".join(tokens)
        rest = (token if self._is_tight(before, token) else " " + token for before, token in pairwise(tokens))
        return "".join([*tokens[:1], *rest])

    def tidy(self, form: str) -> str:
        """The form with standard spacing outside its strings.

        >>> Notation("lists", words=r"\\w+", tight=((r"\\(", ANY), (ANY, r"\\)"))).tidy("( say  'a  b'(now) )")
        "(say 'a  b' (now))"
        """
        return self.join(self.split(form))

    def plain(self, form: str) -> str:
        """Without the escapes that JSON does not need, which Python writes for every letter outside ASCII."""
        if not self.is_json:
            return form
        return _JSON_ESCAPE.sub(lambda found: json.dumps(json.loads(f'"{found[0]}"'), ensure_ascii=False)[1:-1], form)

    def same(self, one: str, other: str) -> bool:
        """Exact match: whether two forms differ in nothing but spacing outside strings, and needless escapes."""
        left, right = ([token for token in self.split(self.plain(form)) if token != " "] for form in (one, other))
        return left == right

    def is_balanced(self, form: str) -> bool:
        """Whether every bracket and string is closed. Characters inside a string do not count."""
        stack: list[str] = []
        for token in self.split(form):
            if token[0] in self.quotes and not self.is_string(token):
                return False
            if token in self.bracket_tokens:
                if token in CLOSER:
                    stack.append(token)
                elif not stack or stack.pop() != OPENER[token]:
                    return False
        return not stack

    def is_string(self, token: str) -> bool:
        return token[0] in self.quotes and re.fullmatch(self.strings, token, re.DOTALL) is not None

    def is_name(self, token: str) -> bool:
        return re.fullmatch(self.names, token, re.DOTALL) is not None

    def is_bare_value(self, text: str) -> bool:
        return re.fullmatch(self.bare, text, re.DOTALL) is not None

    def escape(self, text: str, quote: str, following: str = "") -> str:
        """Text as it is written between two `quote` marks. `following` is what is written next."""
        if quote in self.backslashed:
            text = text.replace("\\", "\\\\")
        if quote in self.doubled:
            return text.replace(quote, quote * 2)
        if quote in self.backslashed:
            return text.replace(quote, "\\" + quote)
        # Without escapes, a mark that might end the string becomes a typographer's apostrophe.
        return re.sub(rf"{quote}(?=\s*[,)])", "’", text + following)[: len(text)]

    def unquote(self, token: str) -> str:
        """The text of a string."""
        quote, written = token[0], token[1:-1]
        if quote in self.backslashed:
            return re.sub(rf"\\([\\'\"])|{quote}({quote})", lambda match: match[1] or match[2], written)
        return written.replace(quote * 2, quote) if quote in self.doubled else written


# ======================================================================================================================
# pointer_parser.runtime.symbol
# ======================================================================================================================
# The pieces of text from which a task's forms are put together.

_CODE = re.compile(r"""(['"]?)([)\]}]*)([(\[{]*)>(['"]?)\|(.*)""", re.DOTALL)

# A single letter is more likely a variable than a name.
_NAME = re.compile(r"[^\W\d][\w-]*\w")
_CLOSED = re.compile(r".*[)\]}]", re.DOTALL)


class Symbol(NamedTuple):
    """A stretch of a form's text, with spaces where its tokens end, and what it does to brackets and strings."""

    text: str
    # The quote mark of the string that is open before it, and after it.
    inside: str = ""
    leaves: str = ""
    # The brackets of earlier symbols that it closes, and those that it leaves open.
    closes: str = ""
    opens: str = ""

    def fuse(self, other: Symbol) -> Symbol:
        shares_space = self.text[-1:] == other.text[:1] == " " and not self.leaves
        text = self.text + other.text[shares_space:]
        matched = min(len(self.opens), len(other.closes))
        closes = self.closes + other.closes[matched:]
        opens = self.opens[: len(self.opens) - matched] + other.opens
        return Symbol(text, self.inside, other.leaves, closes, opens)

    @property
    def only_closes(self) -> bool:
        return not self.leaves and not self.opens and "".join(self.text.split()) == self.inside + self.closes != ""

    def slot_after(self, slot: str) -> str:
        """What a copy after it is the value of: the last name before it, unless a bracket has closed since."""
        text = _CLOSED.sub("", self.text) if self.closes else self.text
        names = _NAME.findall(text)
        return names[-1] if names else "" if self.closes else slot

    @property
    def code(self) -> str:
        """How `config.json` stores it."""
        return f"{self.inside}{self.closes}{self.opens}>{self.leaves}|{self.text}"

    @classmethod
    def from_code(cls, code: str) -> Symbol:
        match = _CODE.fullmatch(code)
        if match is None:
            raise ValueError(f"{code!r} is not the code of a symbol.")
        inside, closes, opens, leaves, text = match.groups()
        return cls(text, inside, leaves, closes, opens)


# ======================================================================================================================
# pointer_parser.runtime.arrays
# ======================================================================================================================
# The kinds of array that pass between an engine and the search.

Flags = NDArray[np.bool_]
Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


# ======================================================================================================================
# pointer_parser.runtime.prototypes
# ======================================================================================================================
# Prototypes: the directions in the encoder's space in which a task's utterances gather.
#
# They are shared with a parser, and one utterance's vector would give it away. So each is a mean over five or more.

LEAST_IN_A_MEAN = 5
MOST_PROTOTYPES = 300


def directions(vectors: NDArray[Any]) -> Floats:
    unit: Floats = (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)).astype(np.float32)
    return unit


def pack_directions(vectors: Floats) -> str:
    """In a byte a number."""
    scaled = 127 * vectors / np.abs(vectors).max(-1, keepdims=True).clip(1e-9)
    return base64.b64encode(scaled.round().astype(np.int8).tobytes()).decode()


def unpack_directions(packed: str, size: int) -> Floats:
    return directions(np.frombuffer(base64.b64decode(packed), np.int8).reshape(-1, size))


def prototypes_of(points: Floats, size: int = LEAST_IN_A_MEAN) -> Floats:
    """Means of `size` unit vectors, if there are so many. No point counts twice, or towards two means."""
    distinct = np.unique(points, axis=0)
    if len(distinct) < LEAST_IN_A_MEAN:
        return distinct[:0]
    size = max(min(size, len(distinct)), LEAST_IN_A_MEAN, math.ceil(len(distinct) / MOST_PROTOTYPES))
    groups = _tightest_groups(distinct, size)
    sums = np.array([distinct[group].sum(0) for group in groups])
    left_over = np.delete(distinct, np.concatenate(groups), axis=0)
    np.add.at(sums, (left_over @ directions(sums).T).argmax(1), left_over)
    return directions(sums)


def _tightest_groups(points: Floats, size: int) -> list[Integers]:
    """Microaggregation: again and again, the point with the nearest free neighbours makes a group with them."""
    similarities, is_free = points @ points.T, np.ones(len(points), bool)
    groups: list[Integers] = []
    # A group only gets looser as neighbours are taken, so one that still leads the queue is the tightest.
    queue = [(-math.inf, point) for point in range(len(points))]
    while len(groups) < len(points) // size:
        _, point = heapq.heappop(queue)
        if not is_free[point]:
            continue
        distances = np.where(is_free, 1 - similarities[point], np.inf)
        group = np.argpartition(distances, size - 1)[:size]
        looseness = float(distances[group].sum())
        if not queue or looseness <= queue[0][0]:
            groups.append(group)
            is_free[group] = False
        heapq.heappush(queue, (looseness, point))
    return groups


# ======================================================================================================================
# pointer_parser.runtime.confidence
# ======================================================================================================================
# How likely a parse is to be right, and whether its utterance is one that the task covers.

_MERGING_FOLDS = 5


class Summary(NamedTuple):
    """What the encoder makes of an utterance as a whole."""

    # The mean of its states.
    vector: Floats
    # The probabilities that it forbids or asks about an action, and that it gives several commands.
    is_no_command: float = 0.0
    has_several_commands: float = 0.0

    @classmethod
    def of(cls, vector: Floats, probabilities: Iterable[float] = ()) -> Summary:
        return cls(vector, *map(float, probabilities))


def confidence_features(log_probability: float, action_count: int) -> list[float]:
    """A long form is less probable for its length alone, so that counts too."""
    log_probability = min(max(log_probability, -30), -1e-4)
    return [1.0, log_probability - math.log(-math.expm1(log_probability)), math.log(action_count + 1)]


@dataclass(frozen=True)
class Scope:
    """How like the nearest prototypes an utterance has to be."""

    # The mean of the training utterances. Prototypes are directions from it.
    centre: Sequence[float]
    # Packed: those of the training utterances, and then those of any out-of-scope examples.
    prototypes: Sequence[str]
    # For a form's probability, which only format 2 counted, and for the likenesses. The sum must reach `threshold`.
    weights: Sequence[float] = ()
    threshold: float = 0.0
    # How much more an utterance may be like an out-of-scope prototype than like any other.
    margin: float | None = None
    # This many of the out-of-scope prototypes come from examples that are no longer at hand. They stand first.
    inherited: int = 0
    # In format 2 a prototype could be a single utterance.
    are_means: bool = True

    @cached_property
    def unpacked(self) -> list[Floats]:
        return [unpack_directions(packed, len(self.centre)) for packed in self.prototypes]

    def likeness(self, vector: Floats) -> list[float]:
        """To the nearest prototype of each kind."""
        direction = directions(vector - np.array(self.centre))
        return [float((prototypes @ direction).max()) for prototypes in self.unpacked]

    def holds(self, vector: Floats, log_probability: float, action_count: int) -> bool:
        likeness = self.likeness(vector)
        features = [math.exp(log_probability / math.sqrt(action_count + 1)), *likeness]
        is_near = np.dot(self.weights, features[: len(self.weights)]) >= self.threshold
        return bool(is_near and (self.margin is None or likeness[-1] - likeness[0] <= self.margin))

    def shareable(self) -> Scope | None:
        """With prototypes that are all means. None if there are too few to merge."""
        if self.are_means:
            return self
        inside, *outside = (np.unique(prototypes, axis=0) for prototypes in self.unpacked)
        if len(inside) - math.ceil(len(inside) / _MERGING_FOLDS) < LEAST_IN_A_MEAN:
            return None
        merged_outside = [means for means in map(prototypes_of, outside) if len(means)]

        # Merging makes every utterance less like its nearest prototype. Some old ones stand in to show by how much.
        shift, folds = 0.0, np.arange(len(inside)) % _MERGING_FOLDS
        for fold in range(_MERGING_FOLDS):
            probes, rest = inside[folds == fold], inside[folds != fold]
            shift += self._summed_likeness(probes, [prototypes_of(rest), *merged_outside])
            shift -= self._summed_likeness(probes, [rest, *outside])
        merged = [prototypes_of(inside), *merged_outside]
        return replace(
            self,
            prototypes=list(map(pack_directions, merged)),
            weights=self.weights[: 1 + len(merged)],
            threshold=round(self.threshold + shift / len(inside), 4),
            are_means=True,
        )

    def _summed_likeness(self, probes: Floats, groups: Sequence[Floats]) -> float:
        weighted = zip(self.weights[1:], groups, strict=False)
        return sum(weight * float((probes @ prototypes.T).max(1).sum()) for weight, prototypes in weighted)


@dataclass(frozen=True)
class Calibration:
    """Each part is None until it has been fitted to the parser's present weights."""

    confidence_weights: Sequence[float] | None = None
    scope: Scope | None = None

    def confidence(self, log_probability: float, action_count: int) -> float | None:
        if self.confidence_weights is None:
            return None
        logit = float(np.dot(self.confidence_weights, confidence_features(log_probability, action_count)))
        return 1 / (1 + math.exp(-logit))

    def shareable(self) -> Calibration:
        return replace(self, scope=self.scope and self.scope.shareable())

    def to_data(self) -> dict[str, Any]:
        """Empty if nothing is fitted."""
        parts = {"confidence": self.confidence_weights, "scope": self.scope and asdict(self.scope)}
        return {name: part for name, part in parts.items() if part}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Calibration:
        return cls(data.get("confidence"), Scope(**data["scope"]) if data.get("scope") else None)


# ======================================================================================================================
# pointer_parser.runtime.errors
# ======================================================================================================================
# The one error that a saved parser raises.


class InputError(ValueError):
    """A mistake in what the parser was given. The message names the cause and the fix."""


# ======================================================================================================================
# pointer_parser.runtime.migrations
# ======================================================================================================================
# A task as any release stored it, brought to today's format one step at a time.

FORMAT_VERSION = 3

StoredTask = dict[str, Any]


def migrate_task(stored: Mapping[str, Any], format_version: int) -> StoredTask:
    if format_version > FORMAT_VERSION:
        raise InputError(
            f"This parser is stored in format {format_version}, but this mrkit reads formats up to {FORMAT_VERSION}. "
            "Upgrade mrkit."
        )
    task = dict(stored)
    for version in range(format_version, FORMAT_VERSION):
        task = _MIGRATIONS[version](task)
    return task


def stored_segmenter(config: Mapping[str, Any]) -> str:
    """Before format 3 a parser stored only whether "7pm" is two words, and its code held the pattern."""
    if config.get("segmenter"):
        return str(config["segmenter"])
    unspaced = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
    word = rf"(?:[^\W{unspaced}]|[\u0300-\u036f\u0900-\u0dff])+|[^\s\x00-\x1f]"
    return rf"[0-9]+(?!(?i:st|nd|rd|th|s)\b)(?=[A-Za-z]+\b)|{word}" if config.get("parts_units") else word


def _from_format_1(task: StoredTask) -> StoredTask:
    """Format 1 stored only a notation's name. Its folders carry their own code, so only mrkit itself gets here."""
    registry = importlib.import_module("mr_forms.registry")
    name = task["formalism"] if registry.is_built_in(task["formalism"]) else task["notation"]
    notation: Notation = registry.notation_named(name)
    # These learned to copy operators, and several neighbouring values in one run.
    if notation.name in ("lambda", "prolog", "sexpr", "sparql"):
        notation = replace(notation, bare=Notation.bare)
    return task | {"notation": notation.to_data(), "formalism": PureWindowsPath(task["formalism"]).name}


def _from_format_2(task: StoredTask) -> StoredTask:
    # These were checksums of the rows' words.
    task.pop("cues", None)
    # Of what the rows showed about the order of tokens, only a call's keywords still steer the search.
    syntax = task.pop("syntax", None)
    if syntax and syntax["keys"] and task["notation"]["name"] == "term":
        task["arguments"] = {"keys": syntax["keys"], "repeated_keys": syntax["repeated_keys"]}
    task["calibration"] = migrate_calibration(task.get("calibration") or {})
    if schema := task.get("schema"):
        renamed = [
            {key.replace("spellings", "literals"): part for key, part in rule.items()} for rule in schema["rules"]
        ]
        task["schema"] = schema | {"rules": renamed}
    if task.get("copying"):
        rules = task["copying"] = dict(task["copying"])
        rules["all_words"] = rules.pop("all")
        # Numbers had no rule of their own. Rows that took "8:15" or "5/6" apart did so at any such mark.
        marks = [mark for mark in rules["cuts"] if rules["all_words"] or mark in ":/"]
        rules["value_cuts"] = {"*": [joint for mark in marks for joint in (f"0 {mark}", f"{mark} 0")]}
    return task


def migrate_calibration(stored: Mapping[str, Any]) -> dict[str, Any]:
    """An unfinished run stores these outside its tasks, with no format beside them."""
    scope = dict(stored.get("scope") or {})
    if "landmarks" in scope:
        scope |= {"prototypes": scope.pop("landmarks"), "are_means": False}
    return {**stored, "scope": scope}


# By the format that each starts from.
_MIGRATIONS: dict[int, Callable[[StoredTask], StoredTask]] = {1: _from_format_1, 2: _from_format_2}


# ======================================================================================================================
# pointer_parser.runtime.text.dates.chart
# ======================================================================================================================
# Find every way in which a grammar's rules match a run of words.

_MOST_PHRASE_MATCHES = 200  # far more than any real phrase has; it bounds the time


class WordReader(NamedTuple):
    """A category that is read by code. From the words and a position, `read` gives each reading's end and value."""

    read: Callable[[Sequence[str], int], Iterable[tuple[int, Any]]]
    can_start: Callable[[str], bool]


class PhraseRule(NamedTuple):
    """A pattern is words, `<categories>` and `either|or`; a final `?` makes one optional.

    `build` takes `now` and the categories' values. Where they name nothing, it returns None or raises as `date` does,
    and the value is `fallback`. A `loose` rule also fits much that is no date, such as a bare number, so it applies
    only to words that are known to be the value.
    """

    category: str
    pattern: str
    build: Callable[..., Any] = lambda now, value: value
    loose: bool = False
    fallback: Any = None


class PhraseMatch(NamedTuple):
    start: int
    end: int
    rule: PhraseRule | None  # None for a reader's match, whose one part is its value
    parts: tuple[Any, ...]

    def value(self, now: datetime) -> Any:
        if self.rule is None:
            return self.parts[0]
        values = [part.value(now) for part in self.parts]
        try:
            value = None if None in values else self.rule.build(now, *values)
        except (ValueError, OverflowError):
            value = None
        return self.rule.fallback if value is None else value

    def uses(self, category: str) -> bool:
        return bool(self.rule and (self.rule.category == category or any(part.uses(category) for part in self.parts)))


@dataclass(eq=False)
class _RuleTrie:
    words: dict[str, _RuleTrie] = field(default_factory=dict)
    categories: dict[str, _RuleTrie] = field(default_factory=dict)
    complete: list[PhraseRule] = field(default_factory=list)

    def add(self, elements: Sequence[str], rule: PhraseRule) -> None:
        if not elements:
            self.complete.append(rule)
            return
        if elements[0].endswith("?"):
            self.add(elements[1:], rule)
        for choice in elements[0].removesuffix("?").split("|"):
            branches = self.categories if choice.startswith("<") else self.words
            branches.setdefault(choice.strip("<>"), _RuleTrie()).add(elements[1:], rule)


class PhraseGrammar:
    """No rule may start with its own category, even by way of another."""

    def __init__(self, rules: Sequence[PhraseRule], readers: Mapping[str, WordReader]) -> None:
        self.readers = readers
        self.tries = {rule.category: _RuleTrie() for rule in rules}
        for rule in rules:
            self.tries[rule.category].add(rule.pattern.split(), rule)
        self.branches = lru_cache(maxsize=16384)(self._branches)

    def can_start(self, category: str, word: str) -> bool:
        if category in self.readers:
            return self.readers[category].can_start(word)
        return word in self.tries[category].words or bool(self.branches(self.tries[category], word))

    def _branches(self, trie: _RuleTrie, word: str) -> list[tuple[str, _RuleTrie]]:
        """The categories that are worth trying at this word. It makes matching three times as quick."""
        return [(category, rest) for category, rest in trie.categories.items() if self.can_start(category, word)]


class PhraseChart:
    """The matches in one text, each found once. Loose rules apply within the `trusted` positions."""

    def __init__(self, grammar: PhraseGrammar, words: Sequence[str], trusted: range = range(0)) -> None:
        self.grammar, self.words, self.trusted = grammar, words, trusted
        self._found: dict[tuple[str, int], list[PhraseMatch]] = {}

    def matches(self, category: str, start: int) -> list[PhraseMatch]:
        found = self._found.get((category, start))
        if found is None:
            found = self._found[category, start] = []
            if category in self.grammar.tries:
                self._follow(self.grammar.tries[category], start, start, (), found)
            else:
                for end, value in self.grammar.readers[category].read(self.words, start):
                    found.append(PhraseMatch(start, end, None, (value,)))
        return found

    def _follow(self, trie: _RuleTrie, start: int, at: int, parts: tuple[Any, ...], found: list[PhraseMatch]) -> None:
        for rule in trie.complete:
            if not rule.loose or (start in self.trusted and at - 1 in self.trusted):
                found.append(PhraseMatch(start, at, rule, parts))
        if at == len(self.words) or len(found) > _MOST_PHRASE_MATCHES:
            return
        if rest := trie.words.get(self.words[at]):
            self._follow(rest, start, at + 1, parts, found)
        for category, rest in self.grammar.branches(trie, self.words[at]):
            for part in self.matches(category, at):
                self._follow(rest, start, part.end, (*parts, part), found)


def one_word_reader(value_of: Callable[[str], Any]) -> WordReader:
    """`value_of` gives None for a word that it does not know."""

    def read(words: Sequence[str], at: int) -> list[tuple[int, Any]]:
        value = value_of(words[at])
        return [] if value is None else [(at + 1, value)]

    return WordReader(read, lambda word: value_of(word) is not None)


# ======================================================================================================================
# pointer_parser.runtime.text.numbers.numerals
# ======================================================================================================================
# Numbers in digits, whose separators depend on the language.

ENGLISH = "en"

# A number whose value is not certain is NaN, which arithmetic passes on to all that it is a part of.
Quantity = Fraction | float
UNCERTAIN = math.nan

VULGAR_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_HAN_SCALES = "十百千拾佰仟万萬亿億兆십백천만억"
HAN_NUMERALS = "〇零一二两兩三四五六七八九壹贰貳叁參肆伍陆陸柒捌玖半" + _HAN_SCALES
_DIGIT_RUN = rf"[负負]?(?:[\d{HAN_NUMERALS}]|(?<=\d)[\s余餘多]{{1,3}}[{_HAN_SCALES}]|(?<=[{_HAN_SCALES}])\s\d)+"
_LEADING_POINT = r"(?:(?<![.\d])(?<!\b(?i:no|nr|rs))\.|(?<![^\s−-]),)"  # not in "wait...5", "No.5" or "so,5"

_DATE_OR_PHONE = r"\d+(?:-\d+){2,}|\d+-0\d+(?![.,:]?\d)|\d{3}-\d{3}[1-9](?![.,]?\d)|\(\d{3}\)[ ]?\d{3}[- ]\d{4}"
_SPACED_THOUSANDS = r"\d{1,3}(?:[ \u00a0\u2009\u202f]\d{3}(?!\d))+(?:[ ]\d{4}(?!\d))?"  # or a phone number's groups
_JOINS_DIGITS = r"[.,:/⁄'’_·٫٬．／点點又h€]|[ ]{0,2}分[ ]{0,2}之[ ]{0,2}|，(?=\d{3}(?!\d))|,[ ](?=000)"
_EXPONENT = rf"[eE][-+−－]?\d+(?!\w)|(?:[ ]?[x×*][ ]?10)?(?:\^[-+−]*\d+(?:\.\d+)?|⁻?[{SUPERSCRIPTS}]+)"

# All that hangs together as digits, be it a number or not: clock times, dates, versions and phone numbers too.
NUMERAL_PATTERN = rf"""
    {_DATE_OR_PHONE}
    | (?:{_SPACED_THOUSANDS} | {_LEADING_POINT}\d+ | {_DIGIT_RUN}) (?:(?:{_JOINS_DIGITS}){_DIGIT_RUN})* (?:{_EXPONENT})?
    | [{VULGAR_FRACTIONS}]
"""

_COMMA_LANGUAGES = (
    "af az be bg bs ca cs da de el es et eu fi fr gl hr hu hy id is it ka kk lt lv mk nb nl nn no pl pt ro ru sk sl sq "
    "sr sv tr uk uz vi"
)
_POINT_LANGUAGES = "am bn cy en fil ga gu he hi ja km kn ko ml mr ms mt my ne pa si sw ta te th tl ur zh"
_POINT_REGIONS = "es-419 es-do es-gt es-hn es-mx es-ni es-pa es-pe es-pr es-sv es-us"
_REGIONS_WITH_BOTH = "de-ch de-li en-za fr-ch it-ch"
_DECIMAL_MARKS = (
    dict.fromkeys(_COMMA_LANGUAGES.split(), ",")
    | dict.fromkeys(f"{_POINT_LANGUAGES} {_POINT_REGIONS}".split(), ".")
    | dict.fromkeys(_REGIONS_WITH_BOTH.split(), "")
)
_PLAIN_MARKS = str.maketrans("\u00a0\u2009\u202f’_٬．，／−－⁻" + SUPERSCRIPTS, "   '''.,/---0123456789")
_USUAL_DENOMINATORS = (2, 3, 4, 5, 6, 8, 16, 32, 64, 100, 1000)

# These keep every value within the range of a float.
_LONGEST_NUMERAL = 100
_LARGEST_EXPONENT = 100


def base_language(language: str) -> str:
    """The code without its region: "pt" for "pt_BR"."""
    return re.split("[-_]", language.lower())[0]


def is_certain(value: Quantity) -> bool:
    return isinstance(value, Fraction)


def numeral_value(numeral: str, language: str) -> Quantity:
    """The value of a match of NUMERAL_PATTERN."""
    if len(numeral) > _LONGEST_NUMERAL:
        return UNCERTAIN
    if numeral.isdecimal():
        return Fraction(int(numeral))
    if numeral in VULGAR_FRACTIONS:
        numeral = unicodedata.normalize("NFKC", numeral)
    numeral = re.sub(f"⁻?[{SUPERSCRIPTS}]+", r"^\g<0>", numeral).translate(_PLAIN_MARKS)
    numeral = "".join(str(unicodedata.decimal(character, character)) for character in numeral)

    if fraction := re.fullmatch(r"([1-9]\d*)([/⁄])([1-9]\d*)", numeral):
        value = Fraction(int(fraction[1]), int(fraction[3]))
        # "12/25" is more likely a date, "7/10" a rating and "24/7" neither.
        is_usual = value < 1 and value.denominator == int(fraction[3]) and value.denominator in _USUAL_DENOMINATORS
        return value if is_usual or fraction[2] == "⁄" else UNCERTAIN
    if scientific := re.fullmatch(r"(.+?)(?:[eE]| ?[x×*] ?10\^)([-+]?\d+)", numeral):
        return _separated_value(scientific[1], language) * _power_of(Fraction(10), int(scientific[2]))
    if power := re.fullmatch(r"(.+?)\^([-+]?\d+)", numeral):
        return _power_of(_separated_value(power[1], language), int(power[2]))
    return _separated_value(numeral, language)


def _power_of(base: Quantity, exponent: int) -> Quantity:
    is_in_range = base > 0 and max(abs(math.log10(base)), 1) * abs(exponent) <= _LARGEST_EXPONENT
    return base**exponent if is_in_range else UNCERTAIN


def _separated_value(numeral: str, language: str) -> Quantity:
    if "٫" in numeral:  # the Arabic decimal mark, which is nothing else
        return _value_with_mark(numeral, "٫")
    code = language.lower().replace("_", "-")
    mark = _DECIMAL_MARKS.get(code, _DECIMAL_MARKS.get(base_language(code), ""))
    with_point, with_comma = _value_with_mark(numeral, "."), _value_with_mark(numeral, ",")
    if mark == ".":
        return with_point
    if mark == ",":  # People type "21.5" everywhere.
        return with_comma if is_certain(with_comma) or "," in numeral else with_point
    readings = {value for value in (with_point, with_comma) if is_certain(value)}
    return readings.pop() if len(readings) == 1 else UNCERTAIN


def _value_with_mark(numeral: str, decimal_mark: str) -> Quantity:
    whole, _, decimals = numeral.partition(decimal_mark)
    in_thousands = r"[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*"
    in_lakhs = r"[1-9]\d?(?:,\d\d)+,\d{3}"
    if not re.fullmatch(rf"\d*|{in_thousands}|{in_lakhs}", whole) or not re.fullmatch(r"\d*", decimals):
        return UNCERTAIN
    return Fraction(int(re.sub(r"\D", "", whole) + decimals), 10 ** len(decimals))


def plain_digits(value: Quantity) -> str | None:
    """The value as a JSON number with no exponent: exact, or as near as a float gets if its decimals never end."""
    if not isinstance(value, Fraction):
        return None
    places = value.denominator.bit_length()  # at least as many as it has factors of 2 or of 5
    if 10**places % value.denominator:
        return plain_digits(Fraction(repr(float(value))))
    whole, decimals = divmod(int(abs(value) * 10**places), 10**places)
    sign = "-" if value < 0 else ""
    return f"{sign}{whole}.{decimals:0{places}}".rstrip("0").rstrip(".")


# ======================================================================================================================
# pointer_parser.runtime.text.numbers.tokens
# ======================================================================================================================
# A text as the tokens that numbers are read from.

# With no spaces between its words, Chinese would run on into a numeral or its sign.
_WORD_LETTER = rf"[^\W\d_{VULGAR_FRACTIONS}{SUPERSCRIPTS}{HAN_NUMERALS}负負]"
_NUMBER_PIECE = re.compile(
    rf"""(?P<numeral>{NUMERAL_PATTERN})
    | {_WORD_LETTER}+ (?:['’]s\b)?
    | (?P<hyphen> (?<=\w)[-‐‑](?={_WORD_LETTER}) )
    | \S | \n""",
    re.VERBOSE,
)


class NumberPart(NamedTuple):
    """A value, and the index of the first token after those that it was read from."""

    value: Quantity
    end: int


class NumberTokens:
    """Numerals, lower-cased words and marks. A hyphen before a word counts as a space.

    Any index may be asked for: outside the text, a token is the empty string.
    """

    def __init__(self, text: str, language: str) -> None:
        self.text = text
        self.language = language
        self.matches = [match for match in _NUMBER_PIECE.finditer(text) if match.lastgroup != "hyphen"]
        self.words = [match[0].lower() for match in self.matches]
        self.stop = len(self.words)  # lowered for a while, to hide the tokens from there on

    def __getitem__(self, at: int) -> str:
        return self.words[at] if 0 <= at < self.stop else ""

    def after(self, at: int, *phrases: str) -> int | None:
        """Where the first of the phrases that stands here ends."""
        for phrase in phrases:
            words = phrase.split()
            if all(self[at + offset] == word for offset, word in enumerate(words)):
                return at + len(words)
        return None

    def gap(self, at: int) -> str:
        """What stands between a token and the one before it. The ends of the text count as spaces."""
        return self.text[self.matches[at - 1].end() : self.matches[at].start()] if 0 < at < self.stop else " "

    def is_numeral(self, at: int) -> bool:
        return 0 <= at < self.stop and self.matches[at].lastgroup == "numeral"

    def is_word(self, at: int) -> bool:
        return self[at][:1].isalpha() and not self.is_numeral(at)

    def is_currency_sign(self, at: int) -> bool:
        return len(self[at]) == 1 and unicodedata.category(self[at]) == "Sc"

    def is_alone(self, start: int, end: int) -> bool:
        """Whether these tokens are all of the text."""
        return start == 0 and end == len(self.words)

    def numeral(self, at: int) -> NumberPart | None:
        """A number in digits, with the fraction of "4½", "1 1/2" or "1-1/2"."""
        if not self.is_numeral(at):
            return None
        value = numeral_value(self[at], self.language)
        fraction_at = at + 2 if self[at + 1] == "-" and not self.gap(at + 1) else at + 1
        if self[at].isdecimal() and self.is_numeral(fraction_at) and self.is_fraction(fraction_at):
            fraction = numeral_value(self[fraction_at], self.language)
            if fraction < 1:
                return NumberPart(value + fraction, fraction_at + 1)
        return NumberPart(value, at + 1)

    def is_fraction(self, at: int) -> bool:
        return self.is_numeral(at) and any(mark in self[at] for mark in "/⁄" + VULGAR_FRACTIONS)


# ======================================================================================================================
# pointer_parser.runtime.text.numbers.english
# ======================================================================================================================
# The grammar of English numbers, in words, digits or both, without their sign.
#
# Each function reads as far as it can from one token on, and gives None if its kind of phrase does not start there.


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_UNDER_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINAL_WORDS = (
    {word: n for n, word in enumerate(_UNDER_TWENTY.split())}
    | {word: 10 * n for n, word in enumerate(_TENS_WORDS.split(), 2)}
    | {"nought": 0, "naught": 0, "fourty": 40, "ninty": 90}
)
_POWER_WORDS = {"hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7}
_POWER_WORDS |= {"billion": 10**9, "trillion": 10**12, "quadrillion": 10**15}
_ORDINAL_WORDS = {"first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12}
_ORDINAL_WORDS |= {
    re.sub("y$", "ie", word) + "th": n
    for word, n in (_CARDINAL_WORDS | _POWER_WORDS).items()
    if n not in _ORDINAL_WORDS.values()
}
DENOMINATOR_WORDS = {word + s: n for word, n in (_ORDINAL_WORDS | {"quarter": 4}).items() for s in ("", "s") if n > 2}
DENOMINATOR_WORDS |= {"half": 2, "halves": 2}
SCALE_WORDS = {word + s: n for word, n in (_POWER_WORDS | {"dozen": 12}).items() for s in ("", "s")}
_SHORT_SCALES = {
    "k": 10**3,
    "grand": 10**3,
    "thou": 10**3,
    "lac": 10**5,
    "lacs": 10**5,
    "doz": 12,
    "dozs": 12,
    "dz": 12,
}
_SHORT_SCALES |= dict.fromkeys(("m", "mm", "mn", "mil", "mill", "mln", "mio"), 10**6)
_SHORT_SCALES |= dict.fromkeys(("b", "bn", "bil", "bln"), 10**9) | dict.fromkeys(("t", "tn", "trn", "tln"), 10**12)
_SCALES_OF_MONEY_ONLY = word_set("mm t tn")  # otherwise millimetres and tons
_SCALES_OR_UNITS = word_set("m b mil mill")  # "5m" may be metres or minutes, and "12b" a seat
_VAGUE_COUNTS = word_set("few several couple many tens umpteen")

MONEY_WORDS = word_set("dollar dollars buck bucks euro euros pound pounds quid rupee rupees usd eur gbp inr cad aud")
TIME_UNIT_NOUNS = word_set("second sec minute min hour hr day week month year decade century")
UNIT_WORDS = TIME_UNIT_NOUNS | word_set(
    "night dollar euro pound cent degree percent inch foot feet yard mile meter metre kilometer kilometre km cm kilo "
    "kilogram kg gram lb ounce oz ton liter litre gallon pint quart cup teaspoon tablespoon tsp tbsp star bedroom "
    "person piece pack way"
)
# Words that cannot be what a number counts, so that a number before one is complete.
LINK_WORDS = word_set(
    "to from for in into on at of by with and or but is was are be as than per each a an the about around until "
    "please now today tomorrow tonight back over out off up down so if then equals"
)
_MONTH_WORDS = word_set(
    "january february march april may june july august september october november december "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
_LASTS_SECONDS = word_set("timer timers countdown alarm break pause delay interval intervals clip video ad rest long")
_COMES_IN_ORDER = _MONTH_WORDS | word_set("of floor street st avenue birthday anniversary century place")
_KINDS_OF_POINT = word_set("the this that some which what any set bullet access data check price way end decimal")

# A number in words starts at one of these.
ENGLISH_NUMBER_STARTS = frozenset(
    {*_CARDINAL_WORDS, *_ORDINAL_WORDS, *SCALE_WORDS, *_VAGUE_COUNTS, "a", "an", "half", "quarter", "point", "oh"}
)


def english_number(tokens: NumberTokens, at: int) -> NumberPart | None:
    return _vague_number(tokens, at) or _scaled_number(tokens, at, math.inf)


def ends_as_ordinal(tokens: NumberTokens, end: int) -> bool:
    return tokens[end - 1] in _ORDINAL_WORDS or tokens[end - 1] in ("st", "nd", "rd", "th")


def ends_phrase(tokens: NumberTokens, at: int) -> bool:
    return not tokens.is_word(at) or tokens[at] in LINK_WORDS


def scale_size(word: str) -> int | None:
    return SCALE_WORDS.get(word) or _SHORT_SCALES.get(word)


def _vague_number(tokens: NumberTokens, at: int) -> NumberPart | None:
    """As in "a few hundred" and "tens of thousands"."""
    start = at + (tokens[at] == "a")
    if tokens[start] not in _VAGUE_COUNTS and not (tokens[start] in SCALE_WORDS and tokens[start].endswith("s")):
        return None
    end = start + 1
    while tokens[scale_at := end + (tokens[end] == "of")] in SCALE_WORDS or tokens[scale_at] in ("grand", "k"):
        end = scale_at + 1
    return NumberPart(UNCERTAIN, end) if scale_size(tokens[end - 1]) else None


def _scaled_number(tokens: NumberTokens, at: int, below: float) -> NumberPart | None:
    """A count times ever larger scales under `below`, each with its remainder: "two hundred (five) thousand (ten)"."""
    count = _count_of_scale(tokens, at)
    if count is None:
        return None
    value, end = count
    if end > at and ends_as_ordinal(tokens, end):
        return count
    if short := _short_scale(tokens, at, end):
        return NumberPart(value * short.value, short.end)

    end += tokens.is_word(end - 1) and tokens[end] == "-" and tokens[end + 1] in _POWER_WORDS  # "two - hundred"
    last_scale = 1
    while last_scale < (scale := SCALE_WORDS.get(tokens[end]) or _ordinal_scale(tokens[end])) < below:
        if tokens[end] in _ORDINAL_WORDS:
            return NumberPart(value * scale, end + 1)
        remainder = _scale_remainder(tokens, end + 1, scale) or NumberPart(Fraction(0), end + 1)
        value, end, last_scale = value * scale + remainder.value, remainder.end, scale
        if ends_as_ordinal(tokens, end):
            break
    if last_scale == 100 and below > 1000 and tokens[end] in ("k", "grand"):
        return NumberPart(value * 1000, end + 1)
    return NumberPart(value, end) if end > at else None


def _ordinal_scale(word: str) -> int:
    return _ORDINAL_WORDS[word] if _ORDINAL_WORDS.get(word, 0) >= 100 else 0


def _short_scale(tokens: NumberTokens, start: int, at: int) -> NumberPart | None:
    """The factor of an abbreviation or of slang, after the count that runs from `start`."""
    word = tokens[at]
    if word not in _SHORT_SCALES:
        return None
    if tokens.is_numeral(at + 1) and not tokens.gap(at + 1):  # "2k5", "1m80"
        return NumberPart(UNCERTAIN, at + 2)
    scale = NumberPart(Fraction(_SHORT_SCALES[word]), at + 1)
    uncertain = NumberPart(UNCERTAIN, at + 1)
    if tokens.is_currency_sign(start - 1) or tokens[start - 1] in MONEY_WORDS or tokens[at + 1] in MONEY_WORDS:
        return scale
    if word in _SCALES_OF_MONEY_ONLY:
        return None
    if word in _SCALES_OR_UNITS:
        is_shouted = tokens.text.isupper() and not tokens.is_alone(start, at + 1)
        if (tokens.matches[at][0] == "M" and not is_shouted) or (word == "b" and "." in tokens[start]):
            return scale
        return None if len(word) == 1 and tokens.gap(at) else uncertain
    return uncertain if word == "grand" and not ends_phrase(tokens, at + 1) else scale  # "2 grand pianos"


def _scale_remainder(tokens: NumberTokens, at: int, scale: int) -> NumberPart | None:
    """What is added to a multiple of the scale."""
    if added := added_fraction(tokens, at):
        if tokens[added.end] not in SCALE_WORDS:
            # "A million and a half" has half a million more, "a hundred and a half" a half, and a thousand either.
            share_of = UNCERTAIN if scale == 1000 else Fraction(1 if scale == 100 else scale)
            return NumberPart(added.value * share_of, added.end)
    elif decimals := _spoken_decimals(tokens, at):
        return decimals
    link = tokens[at] if tokens[at] in ("and", "&", ",") else ""
    start = at + bool(link)
    if scale == 12 or tokens[start] in SCALE_WORDS:
        return None
    rest = _scaled_number(tokens, start, scale)
    if rest is None or rest.value >= scale or rest.value == 0 or (link == "," and not rest.value >= 100):
        return None
    next_scale = SCALE_WORDS.get(tokens[rest.end], 0)
    if next_scale == scale or (next_scale and scale > 100):
        return None  # The rest starts a number of its own: "one hundred and two hundred".
    is_doubtful = rest.value < 1 or (tokens.is_numeral(start) and not link and rest.value < 100)  # "2 million 3 times"
    return NumberPart(UNCERTAIN, rest.end) if is_doubtful else rest


def _count_of_scale(tokens: NumberTokens, at: int) -> NumberPart | None:
    """A number that has no scale yet. Before a bare "hundred", it is a 1 of no tokens."""
    if tokens[at] in SCALE_WORDS:
        return NumberPart(Fraction(1), at)
    if fraction := _spoken_fraction(tokens, at):
        scale_at = tokens.after(fraction.end, "of a", "a") or fraction.end
        has_scale = tokens[scale_at] in SCALE_WORDS or tokens[scale_at] in ("grand", "mil")
        return NumberPart(fraction.value, scale_at) if has_scale else fraction
    if tokens[at] == "a":
        is_one = tokens[at + 1] in SCALE_WORDS or (tokens[at + 1] == "grand" and ends_phrase(tokens, at + 2))
        return NumberPart(Fraction(1), at + 1) if is_one else None
    if tokens[at] == "point":
        decimals = None if tokens[at - 1] in _KINDS_OF_POINT else _spoken_decimals(tokens, at)
        is_doubtful = decimals and tokens.is_numeral(at + 1) and at > 0  # "go to point 5"
        return NumberPart(UNCERTAIN, decimals.end) if decimals and is_doubtful else decimals

    if tokens.after(at, "oh point"):
        return _spoken_decimals(tokens, at + 1)
    whole = _numeral_or_ordinal(tokens, at) or _ordinal_in_words(tokens, at) or _under_hundred(tokens, at)
    if whole is None or ends_as_ordinal(tokens, whole.end):
        return whole
    part = added_fraction(tokens, whole.end) or _spoken_decimals(tokens, whole.end)
    if part is None:
        return whole
    return NumberPart(whole.value + part.value if whole.value % 1 == 0 else UNCERTAIN, part.end)


def _numeral_or_ordinal(tokens: NumberTokens, at: int) -> NumberPart | None:
    numeral = tokens.numeral(at)
    if numeral is None:
        return None
    suffix = {"1": "st", "2": "nd", "3": "rd"}.get(tokens[at][-1], "th")  # "10st" is a weight
    has_suffix = tokens[numeral.end] in (suffix, "th") and not tokens.gap(numeral.end)
    return NumberPart(numeral.value, numeral.end + has_suffix)


def _under_hundred(tokens: NumberTokens, at: int) -> NumberPart | None:
    if tokens[at] not in _CARDINAL_WORDS:
        return None
    value = Fraction(_CARDINAL_WORDS[tokens[at]])
    ones_at = at + 1 + (tokens[at + 1] == "-")
    ones = _CARDINAL_WORDS.get(tokens[ones_at], 0)
    return NumberPart(value + ones, ones_at + 1) if value >= 20 and 0 < ones < 10 else NumberPart(value, at + 1)


def _ordinal_in_words(tokens: NumberTokens, at: int) -> NumberPart | None:
    before = tokens[at - 1]
    if tokens[at] in _ORDINAL_WORDS:
        is_counted = tokens.is_numeral(at - 1) or before in _CARDINAL_WORDS or before in ("a", "per", "half")
        if tokens[at] == "second" and is_counted:
            return None
        is_doubtful = before == "a" and tokens[at] != "first"  # "a third cup"
        return NumberPart(UNCERTAIN if is_doubtful else Fraction(_ORDINAL_WORDS[tokens[at]]), at + 1)

    ones_at = at + 1 + (tokens[at + 1] == "-")
    tens, ones = _CARDINAL_WORDS.get(tokens[at], 0), _ORDINAL_WORDS.get(tokens[ones_at], 0)
    if tens < 20 or not 0 < ones < 10:
        return None
    end = ones_at + 1
    if ones == 2 and tokens[end] not in _COMES_IN_ORDER:
        if tokens[end] in _LASTS_SECONDS or before == "a":
            return None
        is_ordinal = before in _MONTH_WORDS or before in SCALE_WORDS or before in ("the", "and", "")
        if not (is_ordinal and ends_phrase(tokens, end)):
            return NumberPart(UNCERTAIN, end)
    return NumberPart(Fraction(tens + ones), end)


def _spoken_decimals(tokens: NumberTokens, at: int) -> NumberPart | None:
    """As in "point oh five" and "point twenty five"."""
    if tokens[at] not in ("point", "dot"):
        return None
    if tokens[at + 1].isdecimal():
        return NumberPart(numeral_value("." + tokens[at + 1], "en"), at + 2)
    digits, end = [], at + 1
    while group := NumberPart(Fraction(0), end + 1) if tokens[end] in ("oh", "o") else _under_hundred(tokens, end):
        digits.append(str(group.value))
        end = group.end
    if tokens[end] == "hundred" or (not digits and tokens[end] == "something"):
        return NumberPart(UNCERTAIN, end + 1)
    return NumberPart(numeral_value("." + "".join(digits), "en"), end) if digits else None


def added_fraction(tokens: NumberTokens, at: int) -> NumberPart | None:
    """As in "and a half", "and 3/4" and "and a bit"."""
    if tokens[at] not in ("and", "&"):
        return None
    if end := tokens.after(at + 1, "a bit", "a little bit"):
        return NumberPart(UNCERTAIN, end)
    if tokens.after(at + 1, "half a", "half an", "half of", "half the"):
        return None
    numeral_at = at + 1 + (tokens[at + 1] == "a")
    return tokens.numeral(numeral_at) if tokens.is_fraction(numeral_at) else _spoken_fraction(tokens, at + 1)


def _spoken_fraction(tokens: NumberTokens, at: int) -> NumberPart | None:
    """As in "half", "a third" and "three twenty-firsts"."""
    if tokens[at] == "half":
        return NumberPart(Fraction(1, 2), at + 1)
    if tokens[at] == "quarter":
        following = tokens[at + 1]
        is_fraction = following in SCALE_WORDS or following in UNIT_WORDS or tokens.after(at + 1, "of a", "of an")
        is_fraction = is_fraction or tokens[at - 1] == "and" or tokens.is_alone(at, at + 1)
        return NumberPart(Fraction(1, 4), at + 1) if is_fraction else None

    has_article = tokens[at] in ("a", "an")
    numerator = NumberPart(Fraction(1), at + 1) if has_article else tokens.numeral(at) or _under_hundred(tokens, at)
    if numerator is None:
        return None
    end = numerator.end + (tokens[numerator.end] == "-")
    tens = _CARDINAL_WORDS.get(tokens[end], 0)
    ones = _ORDINAL_WORDS.get(tokens[end + 1].removesuffix("s"), 0)
    if tens >= 20 and 0 < ones < 10 and ones != 2:
        denominator, end = tens + ones, end + 2
    elif tokens[end] in DENOMINATOR_WORDS:
        denominator, end = DENOMINATOR_WORDS[tokens[end]], end + 1
    else:
        return None

    value = numerator.value / denominator
    if tokens[end - 1].endswith("s"):
        return NumberPart(value if value < 1 else UNCERTAIN, end)
    if numerator.value != 1:
        return None  # "twenty fifth", "two half hour slots"
    if tokens[end - 1] in ("half", "quarter") or tokens[end] == "of" or tokens[at - 1] in ("and", "&"):
        return NumberPart(value, end)
    if has_article:
        return NumberPart(value, end) if ends_phrase(tokens, end) else None  # "a third person"
    if denominator >= 100:
        return None  # "one hundredth" is taken for the ordinal
    return NumberPart(value if ends_phrase(tokens, end) or tokens[end] in UNIT_WORDS else UNCERTAIN, end)


# ======================================================================================================================
# pointer_parser.runtime.text.numbers.english_phrases
# ======================================================================================================================
# The English words after a number that change its value: "5 dollars 50", "18 below zero", "twenty something".

_CENT_WORDS = word_set("cent cents pence p paise c ¢")
_TEMPERATURE_WORDS = word_set("° º degree degrees deg c f celsius centigrade fahrenheit")
_PLURAL_UNITS = {word + "s": word for word in UNIT_WORDS} | {"inches": "inch", "centuries": "century"}
_INNER_UNITS = frozenset({*UNIT_WORDS, *_PLURAL_UNITS, *MONEY_WORDS, *_CENT_WORDS, *_TEMPERATURE_WORDS})


def english_phrase(tokens: NumberTokens, at: int) -> NumberPart | None:
    """The number that starts here, with all that follows and bears on it."""
    if tokens[at] not in ENGLISH_NUMBER_STARTS and not tokens.is_numeral(at):
        return None
    number = english_number(tokens, at)
    if number is None:
        one = NumberPart(Fraction(1), at + 1)  # only in "an hour and a half" and "a dollar fifty"
        is_article = tokens[at] in ("a", "an")
        return (_with_fraction_after_unit(tokens, one) or _with_cents(tokens, one)) if is_article else None
    while end := _run_on(tokens, number):
        number = NumberPart(UNCERTAIN, end)
    if ends_as_ordinal(tokens, number.end) and not number.value < 1:
        return number
    return (
        _with_cents(tokens, number, has_sign=tokens.is_currency_sign(at - 1))
        or _below_zero(tokens, number)
        or _with_fraction_after_unit(tokens, number)
        or _fraction_of(tokens, number)
        or _over_denominator(tokens, number)
        or number
    )


def _run_on(tokens: NumberTokens, number: NumberPart) -> int | None:
    """The end of the next words, if they belong to the number in a way that the grammar does not know."""
    at, word = number.end, tokens[number.end]
    is_round = number.value >= 10 and number.value % 10 == 0
    if word in SCALE_WORDS or (word in ("something", "odd") and is_round):
        return at + 1
    if ends_as_ordinal(tokens, at):
        return None
    if word in DENOMINATOR_WORDS and (word.endswith("s") or ends_phrase(tokens, at + 1)):
        return at + 1
    if exponent_at := tokens.after(at, "to the power of", "to the power"):
        exponent = english_number(tokens, exponent_at + (tokens[exponent_at] in ("minus", "-")))
        return exponent and exponent.end

    following = None if word in ("a", "an") else english_number(tokens, at + (word in ("oh", "o")))
    if following is None or (ends_as_ordinal(tokens, following.end) and not following.value >= 100):
        return None  # "two first class seats", unlike "one one-hundredth"
    is_hyphenated = tokens.gap(following.end) == "-" and tokens.gap(at) != "-"
    if is_hyphenated or tokens[following.end] in UNIT_WORDS - {"degree", "percent", "feet"}:
        return None  # "two five minute timers"
    if tokens.is_numeral(at):  # "twenty 5", "half 8"
        runs_on = tokens.is_word(at - 1) and ((is_round and following.value < 10) or tokens[at - 1] == "half")
    else:  # "7 thirty", "nineteen eighty four"
        runs_on = tokens.is_word(at - 1) or not following.value < 10 or word in ("oh", "o", "point")
    return following.end if runs_on else None


def _with_cents(tokens: NumberTokens, number: NumberPart, has_sign: bool = False) -> NumberPart | None:
    """As in "5 dollars and 50 cents" and "5 dollars 50"."""
    currency = tokens[number.end] if tokens[number.end] in MONEY_WORDS else ""
    if not currency and not has_sign:
        return None
    link_at = number.end + bool(currency)
    has_link = tokens[link_at] in ("and", "&", ",")
    cents = english_number(tokens, link_at + has_link)
    if cents is None or not 1 <= cents.value < 100 or ends_as_ordinal(tokens, cents.end):
        return None
    value = number.value + cents.value / 100
    following = tokens[cents.end]
    if following in _CENT_WORDS:
        return NumberPart(value, cents.end + 1)
    if not currency or tokens[link_at] == "," or following.endswith("s") or following in {*UNIT_WORDS, "am", "pm"}:
        return None  # "5 pounds 10 ounces"
    is_sure = cents.value >= 10 and not has_link and ends_phrase(tokens, cents.end) and "pound" not in currency
    return NumberPart(value if is_sure else UNCERTAIN, cents.end)


def _below_zero(tokens: NumberTokens, number: NumberPart) -> NumberPart | None:
    at = number.end
    while tokens[at] in _TEMPERATURE_WORDS:
        at += 1
    if end := tokens.after(at, "below zero", "below 0", "under zero", "sub zero"):
        return NumberPart(-number.value, end)
    if end := tokens.after(at, "below freezing"):  # which is 0 or 32
        return NumberPart(UNCERTAIN, end)
    is_bare = tokens[at] == "below" and ends_phrase(tokens, at + 1) and tokens[at + 1] not in ("the", "a")
    return NumberPart(UNCERTAIN, at + 1) if is_bare and not tokens.is_numeral(at + 1) else None


def _with_fraction_after_unit(tokens: NumberTokens, number: NumberPart) -> NumberPart | None:
    """As in "2 hours and a half"."""
    unit = tokens[number.end]
    fraction = added_fraction(tokens, number.end + 1) if tokens.is_word(number.end) else None
    if fraction is None or tokens[fraction.end] in SCALE_WORDS or tokens[fraction.end] == "of":
        return None
    if _is_unit(tokens[fraction.end]):  # "2 eggs and a half cup of milk"
        return None
    is_sure = _is_unit(unit) and number.value < 1000  # "a million dollars and a half"
    return NumberPart(number.value + fraction.value if is_sure else UNCERTAIN, fraction.end)


def _fraction_of(tokens: NumberTokens, number: NumberPart) -> NumberPart | None:
    """As in "half an hour", where "an hour" is no value of its own, and "half of 30" and "half past eight"."""
    if tokens[number.end - 1] not in DENOMINATOR_WORDS or not number.value < 1:
        return None
    unit_at = tokens.after(number.end, "of an", "of a", "an", "a")
    if unit_at and tokens[unit_at] in TIME_UNIT_NOUNS:
        return NumberPart(number.value, unit_at + 1)
    is_linked = tokens[number.end] in ("of", "past", "after") or tokens.after(number.end - 1, "quarter to")
    whole = english_number(tokens, number.end + 1) if is_linked else None
    return whole and NumberPart(UNCERTAIN, whole.end)


def _over_denominator(tokens: NumberTokens, number: NumberPart) -> NumberPart | None:
    """As in "1 over 3", but not "120 over 80" or "pay 2 over 3 months"."""
    denominator = english_number(tokens, number.end + 1) if tokens[number.end] == "over" else None
    if denominator and 0 < number.value < denominator.value and ends_phrase(tokens, denominator.end):
        return NumberPart(number.value / denominator.value, denominator.end)
    return None


def _is_unit(word: str) -> bool:
    return word in UNIT_WORDS or word in _PLURAL_UNITS


def holds_unit(tokens: NumberTokens, start: int, end: int) -> bool:
    """Whether a unit stands inside the number. "Second" at its end is the ordinal, unless an article is before it."""
    words = tokens.words[start:end]
    if words[-1] == "second" and words[-2:-1] != ["a"]:
        words = words[:-1]
    return any(word in _INNER_UNITS for word in words)


# ======================================================================================================================
# pointer_parser.runtime.text.numbers.other_languages
# ======================================================================================================================
# Numbers in languages other than English, without their sign. text2num reads the words.
#
# It reads whole numbers only, so the words around them that change their value are listed here.


class _NumberLanguage(NamedTuple):
    """Each field but `scales` is a regular expression for one word."""

    conjunction: str
    decimal_mark: str
    half: str
    unread: str  # fractions, vague amounts and spellings that text2num does not know
    scales: dict[str, int]


_NUMBER_LANGUAGES = {
    "da": _NumberLanguage(
        "og", "komma", "halvt?", r"halvand\w+|kvart|\w+dele?|par|tusindvis|hundredvis",
        {"dusin": 12, "tusinde?": 10**3, "million(er)?|mio": 10**6, "milliard(er)?|mia": 10**9},
    ),
    "de": _NumberLanguage(
        "und", "komma|punkt", "halb(e[mnrs]?)?|einhalb",
        r"\w+(und|ein)halb\w*|anderthalb\w*|\w*(drit|vier|fünf|sechs|ach|zehn)tel|paar|\w*(hundert|tausend|illion)\w*",
        {"dutzend": 12, "hundert": 100, "tausend|tsd": 10**3, "million(en)?|mio": 10**6, "milliarden?|mrd": 10**9},
    ),
    "es": _NumberLanguage(
        "y|con", "coma|punto", "medi[oa]",
        r"tercios?|medios|\w+(av|[eé]sim)[oa]s?|veinti\w+|dieci\w+|pico|miles|cientos",
        {"docenas?": 12, "mil": 10**3, "mill[oó]n|millones": 10**6, "bill[oó]n|billones": 10**12},
    ),
    "fr": _NumberLanguage(
        "et", "virgule|point", "demie?", r"tiers|quarts?|\w+i[eè]mes?|\w+[tz]aines?|dizaines?|milliers?|quelques",
        {"douzaines?": 12, "mille": 10**3, "millions?": 10**6, "milliards?": 10**9, "billions?": 10**12},
    ),
    "it": _NumberLanguage(
        "e", "virgola|punto", "mezz[oa]?", "migliai[ao]|centinai[ao]|decin[ae]",
        {"dozzin[ae]": 12, "mila": 10**3, "milion[ei]|mln": 10**6, "miliard[oi]|mld": 10**9},
    ),
    "nl": _NumberLanguage(
        "en", "komma|punt", "half|halve", r"\w+(half|halve)|(drie)?kwart|paar|duizenden|honderden",
        {"dozijn": 12, "duizend": 10**3, "miljoen|mln": 10**6, "miljard|mld": 10**9},
    ),
    "pt": _NumberLanguage(
        "e", "v[ií]rgula|ponto", "mei[oa]", "terços?|avos|milhares|centenas?|dezenas?",
        {"d[uú]zias?": 12, "mil": 10**3, "milh[aã]o|milh[oõ]es": 10**6, "bilh[aã]o|bilh[oõ]es": 10**9},
    ),
}  # fmt: skip
_SECOND_AS_UNIT = re.compile("se[cg][ou]nd[aeio]?s?")  # text2num may take it for the ordinal
_LONGEST_NUMBER_WORD = 200
_MOST_NUMBER_WORDS = 40


def foreign_number(tokens: NumberTokens, at: int) -> NumberPart | None:
    """The number that starts here. In a language with no words listed, it is a numeral."""
    code = base_language(tokens.language)
    numeral = tokens.numeral(at)
    if numeral and tokens[numeral.end] == "k":
        return NumberPart(numeral.value * 1000, numeral.end + 1)
    if numeral and tokens[numeral.end] in ("m", "b", "bn") and not tokens.gap(numeral.end):  # metres or millions
        return NumberPart(UNCERTAIN, numeral.end + 1)
    if code not in _NUMBER_LANGUAGES or not (numeral or _is_number_word(tokens[at], code)):
        return numeral

    end = numeral.end if numeral else at + 1
    while next_end := _next_foreign_part(tokens, at, end, code):
        end = next_end
    if end - at > _MOST_NUMBER_WORDS:
        return NumberPart(UNCERTAIN, end)
    words = tokens.words[numeral.end if numeral else at : end]
    return NumberPart(_foreign_value(numeral and numeral.value, words, code), end)


def _next_foreign_part(tokens: NumberTokens, start: int, at: int, code: str) -> int | None:
    """Where the next piece of the same number ends."""
    language = _NUMBER_LANGUAGES[code]
    word, last, following = tokens[at], tokens[at - 1], tokens[at + 1]
    if tokens.is_numeral(at):  # "halb 8", "2 mil 500"
        return at + 1 if re.fullmatch(language.half, last) or _foreign_scale(last, code) else None
    if _is_number_word(word, code):
        is_small = 0 <= _cardinal_value(word, code) < 100
        stands_apart = is_small and (tokens.is_numeral(at - 1) or is_certain(_ordinal_value(last, code)))
        return None if stands_apart and not _is_fraction_word(following, code) else at + 1

    if re.fullmatch(language.decimal_mark, word) and (tokens.is_numeral(at + 1) or _is_number_word(following, code)):
        return at + 2
    if word in ("de", "di") and _foreign_scale(following, code):  # "un quart de million"
        return at + 2
    if word in ("euro", "euros", "€") and 0 < _part_value(tokens, at + 1, code) < 100:  # "5 Euro 50"
        return at + 2
    for link_at in (at, at + 1) if tokens.is_word(at) else ():  # "deux (heures) et (un) quart"
        if re.fullmatch(language.conjunction, tokens[link_at]):
            fraction_at = link_at + 1 + is_certain(_cardinal_value(tokens[link_at + 1], code))
            if _is_fraction_word(tokens[fraction_at], code):
                return fraction_at + 1
    if re.fullmatch(language.conjunction, word) and _is_number_word(following, code):
        left, right = _part_value(tokens, at - 1, code), _cardinal_value(following, code)
        is_one_number = is_certain(_cardinal_value(f"{last} {word} {following}", code))
        may_be_one = word == "con" or (left % 10 == 0 and not right >= left)  # "dos con cinco", "diez y seis"
        return at + 2 if is_one_number or may_be_one else None
    return None


def _foreign_value(numeral: Quantity | None, words: list[str], code: str) -> Quantity:
    """The value of the words, which follow the numeral if there is one."""
    language = _NUMBER_LANGUAGES[code]
    if not words:  # what a bare scale counts
        return Fraction(1) if numeral is None else numeral
    if numeral is None and is_certain(cardinal := _cardinal_value(" ".join(words), code)):
        return cardinal
    if scale := _foreign_scale(words[-1], code):
        count = _foreign_value(numeral, words[:-1], code)
        return count * scale if count < max(scale, 1000) else UNCERTAIN
    if re.fullmatch(language.half, words[-1]):
        before = words[:-2] if words[1:] and _cardinal_value(words[-2], code) == 1 else words[:-1]
        if not before:
            return Fraction(1, 2) if numeral is None else UNCERTAIN
        is_added = re.fullmatch(language.conjunction, before[-1])
        whole = _foreign_value(numeral, before[:-1], code) if is_added else UNCERTAIN
        return whole + Fraction(1, 2) if whole < 100 and not _foreign_scale("".join(before[-2:-1]), code) else UNCERTAIN
    if numeral is not None:
        return UNCERTAIN
    for at, word in enumerate(words):
        if re.fullmatch(language.decimal_mark, word):
            decimals = _transcribed(" ".join(words[at + 1 :]), code).replace(" ", "")
            whole = _cardinal_value(" ".join(words[:at]), code)
            return whole + numeral_value("." + decimals, "en") if decimals.isdecimal() else UNCERTAIN
    return _ordinal_value(words[0], code) if len(words) == 1 else UNCERTAIN


def _part_value(tokens: NumberTokens, at: int, code: str) -> Quantity:
    return numeral_value(tokens[at], tokens.language) if tokens.is_numeral(at) else _cardinal_value(tokens[at], code)


@functools.lru_cache(maxsize=4096)
def _is_number_word(word: str, code: str) -> bool:
    if not word.isalpha() or len(word) > _LONGEST_NUMBER_WORD or _SECOND_AS_UNIT.fullmatch(word):
        return False
    is_known = is_certain(_cardinal_value(word, code)) or _foreign_scale(word, code) is not None
    return is_known or _is_fraction_word(word, code) or _transcribed(word, code) != word


def _is_fraction_word(word: str, code: str) -> bool:
    if len(word) > _LONGEST_NUMBER_WORD or is_certain(_cardinal_value(word, code)):
        return False
    language = _NUMBER_LANGUAGES[code]
    is_like_ordinal = code != "de" and is_certain(_ordinal_value(word, code))  # "tres quintos"
    return is_like_ordinal or re.fullmatch(f"{language.half}|{language.unread}", word) is not None


def _foreign_scale(word: str, code: str) -> int | None:
    return next((size for name, size in _NUMBER_LANGUAGES[code].scales.items() if re.fullmatch(name, word)), None)


def _cardinal_value(words: str, code: str) -> Quantity:
    """The value of a whole number in words."""
    if not words[:1].isalpha() or words == "cientos":  # "hundreds", which text2num takes for 100
        return UNCERTAIN
    digits = _transcribed(re.sub(r"^eine\b", "ein", words), code)  # It does not know "eine Million".
    is_padded = len(digits) > 1 and digits[0] == "0"  # "null fünf"
    return numeral_value(digits, code) if digits.isdecimal() and not is_padded else UNCERTAIN


def _ordinal_value(word: str, code: str) -> Quantity:
    is_word = word.isalpha() and not _SECOND_AS_UNIT.fullmatch(word)
    ordinal = re.fullmatch(r"([0-9]+)[^0-9]+", _transcribed(word, code)) if is_word else None
    return numeral_value(ordinal[1], code) if ordinal else UNCERTAIN


def _transcribed(words: str, code: str) -> str:
    """The words, with digits for those that text2num knows."""
    library = _text2num()
    is_readable = len(words) <= _LONGEST_NUMBER_WORD and words.isprintable()
    return str(library.alpha2digit(words, code, 0)) if library and is_readable else words


@functools.cache
def _text2num() -> ModuleType | None:
    try:
        return importlib.import_module("text_to_num")
    except ImportError:  # A saved parser runs without it, and then reads no words.
        return None


# ======================================================================================================================
# pointer_parser.runtime.text.numbers.unread_words
# ======================================================================================================================
# Scales and signs of languages whose number words are not read. Beside one, the digits alone are not the value.

# By language: the scales that follow a numeral. A word may go on after each, as in "tuhatta" and "พันบาท".
_SCALES = {
    "af": "honderd|duisend",
    "am": "መቶ|ሺ|ሚሊዮን",
    "ar": "مئة|مائة|ألف|الف|آلاف|الاف|مليون|ملايين|مليار",
    "az": r"yüz\b|min\b",
    "bg": "хил|милион",
    "bn": "শত|হাজার|লাখ|লক্ষ|কোটি",
    "bs": "hiljad|tisuć",
    "ca": r"mil\b|cents\b",
    "cs": r"tisíc|st[oa]\b|set\b",
    "cy": r"cant?\b|mil\b|fil\b",
    "el": "χιλιάδ|εκατομμ|δισεκατομμ",
    "et": "sada|tuhat",
    "fa": "صد|هزار|میلیون|میلیارد",
    "fi": "sata|tuhat",
    "gu": "હજાર|લાખ|કરોડ",
    "he": "מאות|אלף|אלפים|מיליון|מיליארד",
    "hi": "सौ|हज़ार|हज़ार|हजार|लाख|करोड|करोड़|अरब|मिलियन",
    "hr": "tisuć|stotin",
    "hu": "száz|ezer",
    "hy": "հարյուր|հազար|միլիոն",
    "id": r"ratus|ribu|rb\b|juta|jt\b|miliar",
    "is": "hundr|þúsund",
    "ka": "ათას|მილიონ",
    "km": "រយ|ពាន់|ម៉ឺន|លាន",
    "kn": "ನೂರು|ಸಾವಿರ|ಲಕ್ಷ|ಕೋಟಿ",
    "lt": "šimt|tūkst",
    "lv": "simt|tūkst",
    "ml": "നൂറ|ആയിരം|ലക്ഷ|കോടി",
    "mn": "зуу|мянга|сая",
    "mr": "हजार|लाख|कोटी",
    "ms": "ratus|ribu|juta",
    "my": "ရာ|ထောင်|သောင်း|သိန်း|သန်း",
    "nb": "hundre|tusen",
    "no": "hundre|tusen",
    "pl": r"tys",
    "ro": r"sute\b|mii\b|de mii\b|de milioane",
    "sk": "tisíc",
    "sl": "tisoč",
    "sq": "qind|mijë",
    "sr": "hiljad|хиљад|милион",
    "sv": "hundra|tusen",
    "ta": "நூறு|ஆயிர|லட்ச|கோடி",
    "te": "వంద|వేల|లక్ష|కోట్ల|కోటి",
    "th": "ร้อย|พัน|หมื่น|แสน|ล้าน",
    "tl": "daan|raan|libo|milyon",
    "tr": r"yüz\b|bin\b",
    "uk": "тис|мільйон|мільярд",
    "ur": "سو|ہزار|لاکھ|کروڑ",
    "vi": "trăm|nghìn|ngàn|triệu|tỷ|tỉ",
}
# The signs, and Swahili's scales, that stand before one.
_BEFORE = {
    "ar": "سالب|ناقص",
    "az": "mənfi",
    "bn": "মাইনাস",
    "ca": r"\bmenys",
    "el": "μείον|πλην",
    "fa": "منفی",
    "gu": "માઈનસ",
    "he": "מינוס",
    "hi": "माइनस|ऋण",
    "hy": "մինուս",
    "ja": "マイナス|零下|氷点下",
    "ka": "მინუს",
    "kn": "ಮೈನಸ್",
    "ko": "영하|마이너스",
    "lv": "mīnus",
    "ml": "മൈനസ്",
    "mn": "хасах",
    "mr": "उणे|मायनस",
    "sw": r"\b(?:mia|elfu|laki|milioni|bilioni)",
    "ta": "மைனஸ்",
    "te": "మైనస్",
    "th": "ติดลบ|ลบ",
    "uk": "мінус",
    "ur": "منفی",
    "vi": r"\bâm",
    "zh": "零下",
}
_LONGEST = 16


@functools.cache
def _patterns(language: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    never = "(?!)"
    before = re.compile(rf"(?:{_BEFORE.get(language, never)})\s?\Z", re.IGNORECASE)
    return before, re.compile(rf"\s?(?:{_SCALES.get(language, never)})", re.IGNORECASE)


def with_unread_words(text: str, start: int, end: int, language: str) -> tuple[int, int]:
    """The characters of a number, with any such word beside it.

    >>> with_unread_words("kirim 5 ribu", 6, 7, "id")
    (6, 12)
    """
    before, after = _patterns(language)
    sign, scale = before.search(text, max(start - _LONGEST, 0), start), after.match(text, end)
    return sign.start() if sign else start, scale.end() if scale else end


# ======================================================================================================================
# pointer_parser.runtime.text.numbers.spans
# ======================================================================================================================
# Finds the numbers of a text, each as one unit with all that bears on its value.

_MINUS_SIGNS = word_set("− ﹣ － ➖")
_DASHES = word_set("- ‐ ‑ ‒ – — ―")
_MINUS_WORDS = {
    "da": word_set("minus negativ"),
    "de": word_set("minus negativ"),
    "en": word_set("minus negative neg"),
    "es": word_set("menos negativo"),
    "fr": word_set("moins négatif négative"),
    "it": word_set("meno"),
    "nl": word_set("min minus"),
    "pt": word_set("menos negativo"),
}
# In a language whose words are not read, these still show that the digits alone are not the value.
_LIKE_MINUS = word_set("minus минус miinus mínusz eksi hasi")
_LIKE_SCALE = re.compile(r"(m[ií]l[lj]?[ijy]|bil[lj]?[ijy])(o|ó|ar)[nedr]\w{0,4}|млн|млрд|тыс\w*|милли[оа]\w+")
_NOT_A_SIGN = ("au moins", "al menos", "lo menos", "pelo menos", "ao menos", "o menos", "ou menos", "ou moins")
_FOREIGN_BELOW_ZERO = (
    "unter null", "bajo cero", "sous zéro", "sotto zero", "sottozero", "onder nul", "under nul", "abaixo de zero",
    "negativos", "minus",
)  # fmt: skip
_DEGREE_WORDS = word_set("° º degree degrees deg celsius fahrenheit grad degré degrés grado grados gradi graden graus")
_BEFORE_SIGN = word_set("to at is was of by be than equals auf à a op til para")
_BETWEEN_WORDS = word_set("between zwischen entre tra fra tussen mellem")
_AND_WORDS = word_set("and & und et y e en og")
_RANGE_LINKS = _AND_WORDS | _DASHES | word_set("to or")


class NumberSpan(NamedTuple):
    """A number's place in characters. `digits` is None if its value is not certain."""

    start: int
    end: int
    digits: str | None


class _FoundNumber(NamedTuple):
    """A number's place in tokens."""

    start: int
    end: int
    value: Quantity


def as_digits(text: str, language: str = "en") -> str | None:
    """The value in plain digits, if all of the text but a currency sign is one unambiguous number.

    >>> [as_digits(text) for text in ("minus 18", "2.5 million", "4 and a half", "twenty-first", "$5k", "two two")]
    ['-18', '2500000', '4.5', '21', '5000', None]
    """
    tokens = NumberTokens(text.strip(), language)
    found = _found_numbers(tokens)
    if len(found) != 1 or holds_unit(tokens, found[0].start, found[0].end):
        return None
    outside = [*range(found[0].start), *range(found[0].end, tokens.stop)]
    is_whole = len(outside) <= 1 and all(map(tokens.is_currency_sign, outside))
    return plain_digits(found[0].value) if is_whole else None


def number_spans(text: str, language: str = "en") -> list[NumberSpan]:
    """Every number of the text, from left to right. No part of a span is a value of its own.

    >>> number_spans("between -3 and a few hundred")
    [NumberSpan(start=8, end=10, digits='-3'), NumberSpan(start=15, end=28, digits=None)]
    """
    tokens = NumberTokens(text, language)
    spans: list[NumberSpan] = []
    for first, stop, value in _found_numbers(tokens):
        read = tokens.matches[first].start(), tokens.matches[stop - 1].end()
        start, end = with_unread_words(text, *read, base_language(language))
        # Numbers that such a word joins are one.
        if spans and start < spans[-1].end:
            start = min(start, spans.pop().start)
        spans.append(NumberSpan(start, end, plain_digits(value) if (start, end) == read else None))
    return spans


def _found_numbers(tokens: NumberTokens) -> list[_FoundNumber]:
    read = english_phrase if base_language(tokens.language) == ENGLISH else foreign_number
    found: list[_FoundNumber] = []
    at = 0
    while at < tokens.stop:
        number = read(tokens, at)
        if number is None:
            at += 1
            continue
        last_end = found[-1].end if found else -1
        start, sign = _sign_before(tokens, at, number.end, last_end)
        if range_link := _and_of_range(tokens, start, number.end):
            tokens.stop = range_link
            number = read(tokens, at) or number
            tokens.stop = len(tokens.words)
        if read is foreign_number:
            number = _foreign_below_zero(tokens, number)
        if _LIKE_SCALE.fullmatch(tokens[number.end]) or tokens[number.end] in SCALE_WORDS:  # of another language
            number = NumberPart(UNCERTAIN, number.end + 1)
        is_doubtful = _has_doubtful_numeral(tokens, at, number.end) or (sign < 0 and number.value < 0)
        value = UNCERTAIN if is_doubtful else sign * number.value
        found.append(_FoundNumber(start, number.end, value))
        at = number.end

    for index, (first, second) in enumerate(itertools.pairwise(found)):
        if _may_share_scale(tokens, first, second):
            found[index] = first._replace(value=UNCERTAIN)
    return found


def _sign_before(tokens: NumberTokens, at: int, end: int, last_end: int) -> tuple[int, Quantity]:
    """Where the number from `at` to `end` starts with its sign, and the factor that the sign stands for."""
    unsigned = (at, Fraction(1))
    sign_at = at - 1 - tokens.is_currency_sign(at - 1)
    sign_at -= tokens[sign_at] in MONEY_WORDS or (tokens[sign_at] == "us" and sign_at < at - 1)
    if sign_at < max(last_end, 0):
        return unsigned
    mark = tokens[sign_at]
    follows_number = sign_at == last_end
    code = base_language(tokens.language)

    if mark in _MINUS_WORDS.get(code, ()):
        if tokens.after(sign_at - 1, *_NOT_A_SIGN):
            return unsigned
        is_subtraction = follows_number and tokens[end] not in _DEGREE_WORDS
        return unsigned if is_subtraction else (sign_at, Fraction(-1))
    if mark in _LIKE_MINUS:
        return sign_at, UNCERTAIN
    if mark in _MINUS_SIGNS or mark in _DASHES:
        if tokens[sign_at - 1] == "minus":  # "minus-5" and "minus -5"
            return sign_at - 1, UNCERTAIN if tokens.gap(sign_at) else Fraction(-1)
        factor = _dash_factor(tokens, sign_at, end, last_end)
        return unsigned if factor == 1 else (sign_at, factor)
    is_plus = (mark == "+" and tokens.gap(sign_at) and not follows_number) or (mark == "plus" and sign_at == 0)
    return (sign_at, Fraction(1)) if is_plus else unsigned


def _dash_factor(tokens: NumberTokens, at: int, end: int, last_end: int) -> Quantity:
    """-1 for a dash that is a sign, and 1 for a hyphen, a range's dash or a pause."""
    before, is_true_minus = tokens[at - 1], tokens[at] in _MINUS_SIGNS
    is_open_before, is_open_after = bool(tokens.gap(at)), bool(tokens.gap(at + 1))
    has_suffix = at == last_end + 1 and (
        before in ("am", "pm", "%", "°") or (before.isalpha() and not tokens.gap(last_end))
    )
    follows_number = last_end > 0 and (at == last_end or has_suffix)
    if follows_number:  # "5-10", "5% - 10%" and "3 -5"
        if is_open_before and not is_open_after:
            return Fraction(-1) if is_true_minus else UNCERTAIN
        return Fraction(1)
    if is_true_minus:
        return Fraction(-1)
    if is_open_after:
        if at == 0:  # or a list's bullet
            return Fraction(-1) if tokens.is_alone(at, end) else UNCERTAIN
        if before in _BEFORE_SIGN:
            return Fraction(-1)
        return UNCERTAIN if tokens[end] in _DEGREE_WORDS else Fraction(1)
    if not is_open_before and (before.islower() or before in _DASHES):  # "covid-19", "wait--5"
        is_typo = before in _BEFORE_SIGN - {"a"} and tokens.gap(at - 1).isspace()  # "set it to-18"
        return UNCERTAIN if is_typo or tokens[end] in _DEGREE_WORDS else Fraction(1)
    return UNCERTAIN if tokens[at] in "—―" else Fraction(-1)


def _and_of_range(tokens: NumberTokens, start: int, end: int) -> int | None:
    """The "and" that was read as part of a number in "between one hundred and five"."""
    if tokens[start - 1 - tokens.is_currency_sign(start - 1)] not in _BETWEEN_WORDS:
        return None
    if tokens[end] in _RANGE_LINKS or (tokens[end] not in LINK_WORDS and tokens[end + 1] in _AND_WORDS):
        return None
    return max((at for at in range(start, end) if tokens[at] in _AND_WORDS), default=None)


def _foreign_below_zero(tokens: NumberTokens, number: NumberPart) -> NumberPart:
    at = number.end
    while tokens[at] in _DEGREE_WORDS or tokens[at] == "c":
        at += 1
    end = tokens.after(at, *_FOREIGN_BELOW_ZERO)
    is_subtraction = tokens[at] == "minus" and at == number.end
    return NumberPart(UNCERTAIN, end) if end and not is_subtraction else number


def _has_doubtful_numeral(tokens: NumberTokens, at: int, end: int) -> bool:
    """Whether the digits may be two numbers ("2 500 ml bottles"), a clock's ("6.30 am") or a new sentence ("ok.5")."""
    if "." in tokens[at] and tokens[end] in ("am", "pm", "uhr"):
        return True
    if tokens[at].startswith("."):
        return not tokens.gap(at) and tokens[at - 1].islower()
    groups_by_comma = base_language(tokens.language) == ENGLISH
    may_be_two = re.fullmatch(r"\d+ [1-9]\d\d", tokens[at]) is not None
    return groups_by_comma and may_be_two and not tokens.is_alone(at, end) and not tokens.is_currency_sign(at - 1)


def _may_share_scale(tokens: NumberTokens, first: _FoundNumber, second: _FoundNumber) -> bool:
    """Whether the first may be short for a multiple of the second's scale, as in "two or three hundred"."""
    link_end = second.start - tokens.is_currency_sign(second.start - 1)
    if link_end != first.end + 1 or tokens[first.end] not in _RANGE_LINKS:
        return False
    scale = scale_size(tokens[second.end - 1])
    return scale is not None and first.value > 0 and first.value * scale < second.value


# ======================================================================================================================
# pointer_parser.runtime.text.dates.counts
# ======================================================================================================================
# The numbers that dates, times and durations are made of.

_ORDINAL_ENDING = re.compile(r"(?:st|(?<!thousa)nd|rd|th)$")
_SMALL_NUMERAL = re.compile(r"\d\d?(?:st|nd|rd|th)?")
_WORDS_IN_AMOUNT = 7
_INSIDE_AMOUNT = ("and", "a", "point", "half", "quarter", "quarters")


@lru_cache(maxsize=4096)
def number_said(text: str) -> Fraction | None:
    if len(text) > 80:
        return None
    digits = text if text.isdecimal() else as_digits(text)
    return None if digits is None else Fraction(digits)


def small_number_reader(lowest: int, highest: int, *, ordinal: bool = False) -> WordReader:
    """Reads a whole number under 100. "twenty one" is never twenty and then one."""

    def read(words: Sequence[str], at: int) -> Iterator[tuple[int, int]]:
        for end in (at + 2, at + 1) if words[at].endswith("ty") and at + 1 < len(words) else (at + 1,):
            number = number_said(" ".join(words[at:end]))
            if number is not None and bool(_ORDINAL_ENDING.search(words[end - 1])) == ordinal:
                if number.denominator == 1 and lowest <= number <= highest:
                    yield end, int(number)
                return

    return WordReader(read, _can_start_small_number)


def _can_start_small_number(word: str) -> bool:
    return number_said(word) is not None if word.isalpha() else bool(_SMALL_NUMERAL.fullmatch(word))


def is_cardinal(text: str) -> bool:
    return not _ORDINAL_ENDING.search(text) and number_said(text) is not None


def can_start_amount(word: str) -> bool:
    return word in ("a", "point") or number_said(word) is not None


def read_amount(words: Sequence[str], at: int) -> Iterator[tuple[int, Fraction]]:
    """The longest number that starts here and counts something, as no ordinal does."""
    end, last = at + 1, min(len(words), at + _WORDS_IN_AMOUNT)
    while end < last and (words[end] in _INSIDE_AMOUNT or number_said(words[end]) is not None):
        end += 1
    for stop in range(end, at, -1):
        if words[stop - 1] != "a" and not _ORDINAL_ENDING.search(words[stop - 1]):
            number = number_said(" ".join(words[at:stop]))
            if number is not None and number >= 0:
                yield stop, number
                return


# ======================================================================================================================
# pointer_parser.runtime.text.dates.clock
# ======================================================================================================================
# Times of day, such as "quarter to eight", with their half of the day and their zone.

_HOUR_SECONDS = 3600
_HALF_DAY_SECONDS, _DAY_SECONDS = 12 * _HOUR_SECONDS, 24 * _HOUR_SECONDS
# From which hour until which. A night runs on into the next day.
PARTS_OF_DAY = {
    "morning": (0, 12),
    "lunchtime": (11, 15),
    "afternoon": (12, 20),
    "evening": (15, 24.01),
    "night": (17, 28),
}
_DIGITAL_CLOCK = re.compile(r"(\d\d?)(:|\.|)(\d\d)(?::(\d\d)(?:\.0+)?)?")

_UNIVERSAL_ZONES = {"utc": 0, "gmt": 0, "z": 0, "jst": 9, "hst": -10}
_SUMMER_ZONES = {"edt": -4, "cdt": -5, "mdt": -6, "pdt": -7, "cest": 2}
_WINTER_ZONES = {"est": -5, "mst": -7, "pst": -8, "cet": 1}
# Each has several meanings, or an offset that changes with the season.
_UNCLEAR_ZONES = "cst|ist|bst|ast|et|ct|mt|pt|aest|aedt|eastern|central|mountain|pacific"


class ClockTime(NamedTuple):
    """The seconds since midnight that the words can mean. If no more is said, they mean the first or are unclear."""

    readings: tuple[int, ...]
    is_unclear: bool = False
    may_be_later: bool = False  # as "10:30" may, where "07:30" may not

    def moved(self, seconds: int) -> ClockTime:
        return self._replace(readings=tuple(reading + seconds for reading in self.readings))

    def during(self, parts: tuple[str, ...]) -> timedelta | None:
        """The one reading that is in all these parts of the day."""
        if not parts:
            return None if self.is_unclear else timedelta(seconds=self.readings[0])
        fitting = {reading + days * _DAY_SECONDS for reading in self.readings for days in (0, 1)}
        for start, end in (PARTS_OF_DAY[part] for part in parts):
            fitting = {reading for reading in fitting if start <= reading / _HOUR_SECONDS < end}
        return timedelta(seconds=fitting.pop()) if len(fitting) == 1 else None


class NamedZone(NamedTuple):
    zone: timezone
    is_winter_time: bool = False

    def applies(self, moment: datetime, now: datetime) -> bool:
        """In summer, many say "PST" for what is then PDT."""
        return not self.is_winter_time or moment.month in (12, 1, 2) or now.utcoffset() == self.zone.utcoffset(None)


def _clock_face(hour: int, minute: int = 0, second: int = 0, *, is_24_hour: bool = False) -> ClockTime | None:
    seconds = hour * _HOUR_SECONDS + minute * 60 + second
    if minute > 59 or second > 59 or seconds > _DAY_SECONDS:
        return None
    if not 1 <= hour <= 12:
        return ClockTime((seconds,))
    readings = (seconds, (seconds + _HALF_DAY_SECONDS) % _DAY_SECONDS)
    # The 24-hour clock has no other way to write 10:30, but it has 07:30 for 7:30.
    return ClockTime(readings) if is_24_hour else ClockTime(readings, is_unclear=hour < 10, may_be_later=True)


def _digital_reader(separator: str) -> WordReader:
    def read(word: str) -> ClockTime | None:
        match = _DIGITAL_CLOCK.fullmatch(word)
        if not match or match[2] != separator:
            return None
        hour, _, minute, second = match.groups("0")
        return _clock_face(int(hour), int(minute), int(second), is_24_hour=hour[0] == "0" or bool(match[4]))

    return one_word_reader(read)


def _in_half_day(now: datetime, clock: ClockTime, half: str) -> ClockTime | None:
    wanted = [reading for reading in clock.readings if reading // _HALF_DAY_SECONDS == (half == "pm")]
    return ClockTime(tuple(wanted)) if wanted else None


def _minutes_to(now: datetime, minutes: int, clock: ClockTime) -> ClockTime | None:
    # "ten to 12 am" is said of both 11:50 and 23:50.
    return None if clock.readings == (0,) else clock.moved(-60 * minutes)


def _zone_at_offset(now: datetime, sign: int, offset: ClockTime) -> NamedZone:
    return NamedZone(timezone(sign * timedelta(seconds=offset.readings[0])))


_NOON_TIME, _MIDNIGHT_TIME = ClockTime((_HALF_DAY_SECONDS,)), ClockTime((_DAY_SECONDS,))
_ZONE_WORDS = {
    name: NamedZone(timezone(timedelta(hours=hours)), name in _WINTER_ZONES)
    for name, hours in (_UNIVERSAL_ZONES | _SUMMER_ZONES | _WINTER_ZONES).items()
}
CLOCK_READERS: dict[str, WordReader] = {
    "hour": small_number_reader(0, 24),
    "hour_of_12": small_number_reader(1, 12),
    "minute": small_number_reader(1, 59),
    "digit": small_number_reader(1, 9),
    "two_digits": one_word_reader(lambda word: int(word) if re.fullmatch(r"[0-5]\d", word) else None),
    "tens_of_minutes": small_number_reader(10, 59),
    "late_minute": small_number_reader(13, 29),
    "with_colon": _digital_reader(":"),
    "with_dot": _digital_reader("."),
    "run_together": _digital_reader(""),
    "half_day": one_word_reader({"am": "am", "pm": "pm"}.get),
    "part": one_word_reader(lambda word: word if word in PARTS_OF_DAY else None),
    "sign": one_word_reader({"+": 1, "-": -1}.get),
    "zone_name": one_word_reader(_ZONE_WORDS.get),
}
CLOCK_RULES = [
    PhraseRule("oh_digit", "oh|o|zero <digit>"),
    PhraseRule("minutes", "<two_digits>|<tens_of_minutes>|<oh_digit>"),
    # A face is numbers that are a time only if the words around them say so.
    PhraseRule("long_face", "<hour> <minutes>", lambda now, hour, minute: _clock_face(hour, minute)),
    PhraseRule("long_face", "<with_dot>"),
    PhraseRule("face", "<hour>", lambda now, hour: _clock_face(hour)),
    PhraseRule("face", "<long_face>|<run_together>"),
    PhraseRule("marked", "<with_colon> h|hrs|hours?"),
    PhraseRule("marked", "<face> o'clock"),
    PhraseRule("marked", "<hour> h <two_digits>?", lambda now, *said: _clock_face(*said, is_24_hour=True), loose=True),
    PhraseRule("marked", "<run_together> h|hrs|hours", loose=True),
    PhraseRule("marked", "<hour> hundred hours?", lambda now, hour: _clock_face(hour), loose=True),
    PhraseRule("exact", "<marked>"),
    PhraseRule("exact", "<face>|<marked> <half_day>", _in_half_day),
    PhraseRule("twelve", "12|twelve|12:00 o'clock|pm|am?", lambda now: 12),
    PhraseRule("exact", "<twelve>? noon|midday|noontime|noonish", lambda now, *twelve: _NOON_TIME),
    PhraseRule("exact", "<twelve>? mid day", lambda now, *twelve: _NOON_TIME),
    PhraseRule("exact", "<twelve>? midnight", lambda now, *twelve: _MIDNIGHT_TIME),
    PhraseRule("exact", "<twelve>? mid night", lambda now, *twelve: _MIDNIGHT_TIME),
    PhraseRule("some_minutes", "<share>", lambda now, share: int(60 * share)),
    PhraseRule("some_minutes", "<minute> minute|minutes|min|mins"),
    PhraseRule("minutes_short", "<some_minutes>|<late_minute>"),
    # "5 to 7 pm" may be a range.
    PhraseRule("minutes_short", "five", lambda now: 5),
    PhraseRule("minutes_short", "ten", lambda now: 10),
    PhraseRule("minutes_short", "5|10", lambda now: None),
    PhraseRule("clock", "<exact>"),
    PhraseRule("clock", "<some_minutes>|<minute> past <exact>|<face>", lambda now, n, clock: clock.moved(60 * n)),
    PhraseRule("clock", "<some_minutes> after <exact>|<face>", lambda now, n, clock: clock.moved(60 * n)),
    PhraseRule("clock", "<minutes_short> to|until <exact>|<face>", _minutes_to),
    PhraseRule("clock", "half <exact>|<face>", lambda now, clock: clock.moved(1800), loose=True),
    PhraseRule("clock", "at|around|about <face>"),
    # After a day, "twenty twenty" is a year.
    PhraseRule("clock", "<hour_of_12> <minutes>?", lambda now, *said: _clock_face(*said), loose=True),
    PhraseRule("clock", "<with_dot>", loose=True),
    PhraseRule("clock", "<face>|<exact> ish|sharp"),
    PhraseRule("in_part", "in|during the? early|late? <part>"),
    PhraseRule("in_part", "at <part>"),
    PhraseRule("zone", "<zone_name>"),
    PhraseRule("zone", "utc|gmt <sign> <with_colon>|<face>", _zone_at_offset),
    # After a time, "-08:00" may as well be the end of a range, so only ISO 8601 itself has it.
    PhraseRule("zone", "+ <with_colon>|<run_together>", lambda now, offset: _zone_at_offset(now, 1, offset)),
    PhraseRule("zone", f"{_UNCLEAR_ZONES} standard|daylight? time?", lambda now: None),
]


# ======================================================================================================================
# pointer_parser.runtime.text.dates.tokens
# ======================================================================================================================
# Text as the words that the grammar of dates reads.

_MONTH_NAMES = "january february march april may june july august september october november december"
_WEEKDAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
MONTH_WORDS = {word: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for word in (name, name[:3])} | {"sept": 9}
WEEKDAY_WORDS = {word: n for n, name in enumerate(_WEEKDAY_NAMES.split()) for word in (name, name[:3])}
WEEKDAY_WORDS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}

ISO_MOMENT = r"\d{4}-\d\d-\d\dt\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[-+]\d\d(?::?\d\d)?)?"
ISO_DURATION = r"p(?=t?\d)(?:[\d.]+[ymwd])*(?:t(?:[\d.]+[hms])+)?"
_DATE_TOKEN = re.compile(
    rf"""
      {ISO_MOMENT} | {ISO_DURATION}\b
    | (?P<half_day> [ap]\.\ ?m\b | [ap]\ m\b | (?<=\d)[ap]\b )
    | \d{{1,4}}-\d\d?-\d+
    | \.?\d+ (?: [:./]\d+ | ,\d{{3}}\b )* (?: (?:st|nd|rd|th)\b )?
    | o['’\ ]?\ ?clock\b | ['’]s\b
    | [^\W\d_]+ | \S
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SPELLINGS = {"tmrw": "tomorrow", "tmr": "tomorrow", "tomorow": "tomorrow", "tommorow": "tomorrow"}
_SPELLINGS |= {
    "tommorrow": "tomorrow",
    "tonite": "tonight",
    "nite": "night",
    "xmas": "christmas",
    "@": "at",
    "&": "and",
}
_SPELLINGS |= {"til": "until", "till": "until", "–": "-", "—": "-", "−": "-", "’s": "'s", "’": "'"}
_SHORTENED = {word for word in (*MONTH_WORDS, *WEEKDAY_WORDS) if len(word) < 5} - {"may", "june", "july"}
_SHORTENED |= {"hr", "hrs", "min", "mins", "sec", "secs"}


class DateToken(NamedTuple):
    word: str
    start: int
    end: int


def date_tokens(text: str) -> list[DateToken]:
    """The words in lower case and one spelling, without the marks that only join or shorten them."""
    found = [DateToken(_one_spelling(match), *match.span()) for match in _DATE_TOKEN.finditer(text)]
    edge = DateToken("", -1, -1)
    neighbours = zip([edge, *found], found, [*found[1:], edge], strict=False)
    return [token for before, token, after in neighbours if not _is_idle_mark(text, before, token, after)]


def _one_spelling(match: re.Match[str]) -> str:
    word = match[0].lower()
    if match["half_day"]:
        return f"{word[0]}m"
    if word[0] == "o" and word[1:].lstrip("'’ ") == "clock":
        return "o'clock"
    if word[0] == "." and match.string[: match.start()][-1:].isalpha():
        return word[1:] or word  # "Oct.23" has no fraction
    return _SPELLINGS.get(word, word)


def _is_idle_mark(text: str, before: DateToken, mark: DateToken, after: DateToken) -> bool:
    if mark.word == ".":
        ends_half_day = before.word in ("am", "pm") and "." in text[before.start : before.end]
        ends_ordinal = before.word.isdecimal() and after.word in MONTH_WORDS
        return ends_half_day or ends_ordinal or before.word in _SHORTENED
    if mark.word in ("-", "/") and before.end == mark.start and mark.end == after.start:
        if before.word in MONTH_WORDS or after.word in MONTH_WORDS:
            return True
        # A hyphen before digits may make a range, as in "2-4" and "30min-1h".
        return mark.word == "-" and after.word.isalpha() and before.word not in ("am", "pm", *WEEKDAY_WORDS)
    return False


# ======================================================================================================================
# pointer_parser.runtime.text.dates.durations
# ======================================================================================================================
# Lengths of time, such as "an hour and a half".

# How many of each unit.
TimeAmounts = dict[str, Fraction]

_UNIT_LETTERS = {"year": "Y", "month": "M", "week": "W", "day": "D", "hour": "H", "minute": "M", "second": "S"}
_TIME_UNITS = list(_UNIT_LETTERS)
_CALENDAR_UNITS, _CLOCK_UNITS = _TIME_UNITS[:4], _TIME_UNITS[4:]
# A month is no fixed number of days, so half of one has no value.
_SMALLER_UNIT = {"year": ("month", 12), "week": ("day", 7), "day": ("hour", 24), "hour": ("minute", 60)}
_SMALLER_UNIT["minute"] = ("second", 60)

_UNIT_NAMES = {unit: (unit, 1) for unit in _TIME_UNITS} | {"fortnight": ("week", 2), "decade": ("year", 10)}
_UNIT_NAMES |= {"yr": ("year", 1), "mo": ("month", 1), "wk": ("week", 1), "hr": ("hour", 1), "min": ("minute", 1)}
_UNIT_NAMES["sec"] = ("second", 1)
TIME_UNIT_WORDS = _UNIT_NAMES | {f"{name}s": unit for name, unit in _UNIT_NAMES.items()}
_UNIT_INITIALS = {"y": "year", "w": "week", "d": "day", "h": "hour", "m": "minute", "s": "second"}


def _in_unit(count: Fraction | int, unit: tuple[str, int]) -> TimeAmounts:
    name, size = unit
    return {name: Fraction(count * size)}


def _in_any_order(first: TimeAmounts, second: TimeAmounts) -> TimeAmounts | None:
    return None if first.keys() == second.keys() else first | second


def _hours_and_minutes(now: datetime, hours: Fraction | int, minutes: int) -> TimeAmounts:
    return {"hour": Fraction(hours), "minute": Fraction(minutes)}


def whole_units(amounts: TimeAmounts) -> dict[str, int]:
    """The same length with each fraction in smaller units. Raises ValueError if there are none for it."""
    left, whole = dict(amounts), {}
    for unit in _TIME_UNITS:
        if unit in left:
            count, fraction = divmod(left[unit], 1)
            if count or not fraction:
                whole[unit] = int(count)
            if fraction:
                if unit not in _SMALLER_UNIT:
                    raise ValueError(f"a fraction of a {unit}")
                smaller, size = _SMALLER_UNIT[unit]
                left[smaller] = left.get(smaller, 0) + fraction * size
    return whole


def iso_duration(amounts: TimeAmounts) -> str | None:
    """As RFC 3339 writes it: no fraction, weeks only alone, and no unit skipped between two others."""
    try:
        whole = whole_units(amounts)
    except ValueError:
        return None
    if "week" in whole:
        if len(whole) == 1:
            return f"P{whole['week']}W"
        whole["day"] = whole.get("day", 0) + 7 * whole.pop("week")

    def written(units: Sequence[str]) -> str:
        said = [index for index, unit in enumerate(units) if unit in whole]
        wanted = units[said[0] : said[-1] + 1] if said else []
        return "".join(f"{whole.get(unit, 0)}{_UNIT_LETTERS[unit]}" for unit in wanted)

    return f"P{written(['year', 'month', 'day'])}T{written(_CLOCK_UNITS)}".removesuffix("T")


def clock_length(amounts: TimeAmounts) -> timedelta:
    """The hours, minutes and seconds alone."""
    whole = whole_units(amounts)
    return timedelta(**{f"{unit}s": whole.get(unit, 0) for unit in _CLOCK_UNITS})


def has_clock_units(amounts: TimeAmounts) -> bool:
    return any(unit in _CLOCK_UNITS for unit in whole_units(amounts))


def has_calendar_units(amounts: TimeAmounts) -> bool:
    return any(unit in _CALENDAR_UNITS for unit in whole_units(amounts))


def moved_on_calendar(day: date, amounts: TimeAmounts, direction: int) -> date:
    """By the years, months, weeks and days alone. A month from January 31 is the last day of February."""
    whole = whole_units(amounts)
    months = 12 * whole.get("year", 0) + whole.get("month", 0)
    year, month = divmod(12 * day.year + day.month - 1 + direction * months, 12)
    first = date(year, month + 1, 1)
    in_month = first.replace(day=min(day.day, monthrange(first.year, first.month)[1]))
    return in_month + direction * timedelta(weeks=whole.get("week", 0), days=whole.get("day", 0))


def _read_iso_duration(word: str) -> TimeAmounts | None:
    if word[0] != "p" or len(word) > 40 or not re.fullmatch(ISO_DURATION, word):
        return None
    number = r"(\d+(?:\.\d+)?)"
    days, clock = ("".join(f"(?:{number}{letter})?" for letter in letters) for letters in ("ymwd", "hms"))
    match = re.fullmatch(f"p{days}(?:t{clock})?", word)
    return match and {unit: Fraction(count) for unit, count in zip(_TIME_UNITS, match.groups(), strict=True) if count}


def _follows_larger_unit(words: Sequence[str], at: int) -> list[tuple[int, bool]]:
    """Matches no words, where the next unit is smaller than the last: "30 minutes 3 days a week" is two lengths."""

    def ranks(nearby: Sequence[str]) -> list[int]:
        units = (TIME_UNIT_WORDS[word][0] if word in TIME_UNIT_WORDS else _UNIT_INITIALS.get(word) for word in nearby)
        return [_TIME_UNITS.index(unit) for unit in units if unit]

    last, following = ranks(words[max(at - 4, 0) : at])[-1:], ranks(words[at : at + 8])[:1]
    return [(at, True)] if last < following else []


_HALF_UNIT, _QUARTER_UNIT = Fraction(1, 2), Fraction(1, 4)
DURATION_READERS: dict[str, WordReader] = {
    "amount": WordReader(read_amount, can_start_amount),
    "unit": one_word_reader(TIME_UNIT_WORDS.get),
    "initial": one_word_reader({letter: (unit, 1) for letter, unit in _UNIT_INITIALS.items()}.get),
    "smaller": WordReader(_follows_larger_unit, lambda word: True),
    "iso_duration": one_word_reader(_read_iso_duration),
}
DURATION_RULES = [
    PhraseRule("share", "a|one? half", lambda now: _HALF_UNIT),
    PhraseRule("share", "a|one? quarter", lambda now: _QUARTER_UNIT),
    PhraseRule("share", "three|3 quarter|quarters", lambda now: 3 * _QUARTER_UNIT),
    PhraseRule("count", "<amount>"),
    PhraseRule("count", "a? couple of?", lambda now: 2),
    PhraseRule("count", "a? few|several", lambda now: None),
    PhraseRule("count", "<share> of? a|an?"),
    PhraseRule("count", "<amount> of? a|an", lambda now, amount: amount if amount < 1 else None, loose=True),
    PhraseRule("counted", "<count> more|full|whole? <unit>", lambda now, count, unit: _in_unit(count, unit)),
    PhraseRule("counted", "<amount> <initial>", lambda now, count, unit: _in_unit(count, unit)),
    PhraseRule("counted", "<count> <unit> and <share>", lambda now, n, unit, share: _in_unit(n + share, unit)),
    PhraseRule("one_unit", "a|an full|whole? <unit>", lambda now, unit: _in_unit(1, unit)),
    PhraseRule("one_unit", "a|an? <unit> and <share>", lambda now, unit, share: _in_unit(1 + share, unit)),
    PhraseRule("duration", "<counted>|<one_unit>|<iso_duration>"),
    PhraseRule("duration", "<counted>|<one_unit> <smaller> ,? and? <duration>", lambda now, big, _, rest: big | rest),
    PhraseRule("duration", "<counted> ,? and? <counted>", lambda now, *both: _in_any_order(*both), loose=True),
    PhraseRule("duration", "<amount> h <two_digits>", _hours_and_minutes),
    PhraseRule("duration", "<amount> hr|hrs|hour|hours <minute>", _hours_and_minutes, loose=True),
    PhraseRule("duration", "an hour <minute>", lambda now, minutes: _hours_and_minutes(now, 1, minutes), loose=True),
    # These are lengths, but nothing is counted from them: there is no "in all day".
    PhraseRule("length", "<duration>"),
    PhraseRule("length", "all|another|whole|full|entire <unit>", lambda now, unit: _in_unit(1, unit)),
    PhraseRule("length", "<amount> night|nights", lambda now, count: {"day": count}),
]


# ======================================================================================================================
# pointer_parser.runtime.text.dates.days
# ======================================================================================================================
# Days, by the calendar ("the 6th of May") or counted from today ("a week on Friday").

# What words such as "may" or "the 6th" can mean, earliest first, from the present year or month on.
_Months = list[tuple[int, int]]
_Days = list[date]

_FIRST_SHORT_YEAR = 1940
_NUMERIC_DAY = re.compile(r"(\d{1,4})([-/.])(\d\d?)(?:\2(\d{1,4}))?")
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_PERIOD_STEPS = {"last": -1, "previous": -1, "this": 0, "current": 0, "next": 1}
_FIXED_HOLIDAYS = {
    "christmas day?": (12, 25),
    "christmas eve": (12, 24),
    "boxing day": (12, 26),
    "new year|years 's? eve": (12, 31),
    "new year|years 's? day": (1, 1),
    "valentine|valentines 's? day": (2, 14),
    "halloween": (10, 31),
}
# After one of these, a number is neither a year nor a day of the month.
_COUNTED_THINGS = {*TIME_UNIT_WORDS, "dollars", "euros", "pounds", "usd", "eur", "gbp", "people", "%", "$", "€"}
_COUNTED_THINGS |= {"floor", "street", "avenue", "ave", "grade", "birthday", "anniversary", "time", "one"}


def _days_ahead(now: datetime, count: int) -> date:
    return now.date() + timedelta(count)


def _week_later(now: datetime, day: date) -> date:
    return day + timedelta(7)


def _weekday_after(day: date, weekday: int) -> date:
    return date.fromordinal(day.toordinal() + (weekday - day.weekday() - 1) % 7 + 1)


def _weekday_before(day: date, weekday: int) -> date:
    return _weekday_after(day - timedelta(8), weekday)


def _weekday_in_week(day: date, weekday: int) -> date:
    return day + timedelta(weekday - day.weekday())


def _moved_day(day: date, amounts: TimeAmounts, direction: int) -> date | None:
    return None if has_clock_units(amounts) else moved_on_calendar(day, amounts, direction)


def _weekday_weeks_away(now: datetime, weekday: int, offset: tuple[TimeAmounts, int]) -> date | None:
    day = _moved_day(now.date(), *offset)
    if day and (offset[0].keys() == {"week"} or day.weekday() == weekday):
        return _weekday_in_week(day, weekday)
    return None


def _full_year(year: int) -> int:
    return _FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100


def _months_from(now: datetime, steps: Sequence[int]) -> _Months:
    counts = (divmod(12 * now.year + now.month - 1 + step, 12) for step in steps)
    return [(year, month + 1) for year, month in counts]


def _month_in_any_year(now: datetime, month: int) -> _Months:
    return [(year, month) for year in range(now.year, now.year + 9)]  # leap years can be eight apart


def _in_months(months: _Months, pick: Callable[[int, int], int]) -> _Days | None:
    days = []
    for year, month in months:
        with suppress(ValueError):
            days.append(date(year, month, pick(year, month)))
    return days or None


def _numbered_day(now: datetime, day: int, months: _Months | None = None) -> _Days | None:
    return _in_months(months or _months_from(now, range(4)), lambda year, month: day)


def _month_and_day(now: datetime, month: int, day: int, year: int | None = None) -> _Days | None:
    return _numbered_day(now, day, _month_in_any_year(now, month) if year is None else [(year, month)])


def _nth_weekday(now: datetime, nth: int, weekday: int, months: _Months) -> _Days | None:
    """The last one is the -1st."""

    def pick(year: int, month: int) -> int:
        first_weekday, length = monthrange(year, month)
        days = range(1 + (weekday - first_weekday) % 7, length + 1, 7)
        return days[-1] if nth < 0 else days.start + 7 * (nth - 1)

    return _in_months(months[:2], pick)


def _last_day_of(now: datetime, months: _Months) -> _Days | None:
    return _in_months(months, lambda year, month: monthrange(year, month)[1])


def _last_day_of_year(now: datetime, year: int | None = None) -> _Days:
    return [date(year or now.year, 12, 31)]


def _numeric_day(now: datetime, numbers: Sequence[str]) -> _Days | None:
    if len(numbers[0]) == 4:
        return [date(*map(int, numbers))] if len(numbers) == 3 else None
    first, second, *rest = numbers
    smaller, larger = sorted((int(first), int(second)))
    # 01/02 is in January or in February, depending on who says it.
    if smaller != larger <= 12 or any(len(year) not in (2, 4) for year in rest):
        return None
    years = [int(year) if len(year) == 4 else _full_year(int(year)) for year in rest]
    return _month_and_day(now, smaller, larger, *years)


def _coming_day(now: datetime, days: _Days) -> date:
    return next((day for day in days if day >= now.date()), days[0])


def _on_weekday(now: datetime, weekday: int, days: _Days) -> date | None:
    """The weekday may show that the day meant has just passed."""
    return next((day for day in (_coming_day(now, days), days[0]) if day.weekday() == weekday), None)


def _coming_numbered_day(now: datetime, day: int) -> date | None:
    days = _numbered_day(now, day)
    return _coming_day(now, days) if days else None


def _numbered_weekday(now: datetime, weekday: int, day: int) -> date | None:
    days = _numbered_day(now, day)
    return _on_weekday(now, weekday, days) if days else None


def _numeric_day_reader(*, firm: bool) -> WordReader:
    """8.30 is more often a time or a price, so it is not firm."""

    def read(word: str) -> list[str] | None:
        match = _NUMERIC_DAY.fullmatch(word)
        if not match or firm != bool(match[4] or match[2] == "/") or (not firm and len(match[3]) < 2):
            return None
        return word.split(match[2])

    return one_word_reader(read)


def _read_year(words: Sequence[str], at: int) -> Iterator[tuple[int, int]]:
    if words[at].isalpha() or (len(words[at]) == 4 and words[at].isdecimal()):
        yield from ((end, int(year)) for end, year in read_amount(words, at) if year % 1 == 0 and 1700 <= year < 2200)


def _counting_nothing(reader: WordReader) -> WordReader:
    def read(words: Sequence[str], at: int) -> list[tuple[int, Any]]:
        readings = reader.read(words, at)
        return [(end, value) for end, value in readings if _COUNTED_THINGS.isdisjoint(words[end : end + 1])]

    return WordReader(read, reader.can_start)


def _read_lone_month(words: Sequence[str], at: int) -> list[tuple[int, int]]:
    has_number = any(word == "the" or can_start_amount(word) for word in words[at + 1 : at + 2])
    return [] if has_number else [(at + 1, MONTH_WORDS[words[at]])]


def _holiday_rule(name: str, month: int, day: int) -> PhraseRule:
    return PhraseRule("calendar", f"{name} <in_year>?", lambda now, *year: _month_and_day(now, month, day, *year))


DAY_READERS: dict[str, WordReader] = {
    "month": one_word_reader(MONTH_WORDS.get),
    "lone_month": WordReader(_read_lone_month, MONTH_WORDS.__contains__),
    "weekday": one_word_reader(WEEKDAY_WORDS.get),
    "near": one_word_reader(_NEAR_DAYS.get),
    "step": one_word_reader(_PERIOD_STEPS.get),
    "direction": one_word_reader({"after": 1, "before": -1}.get),
    "cardinal": _counting_nothing(small_number_reader(1, 31)),
    "ordinal": small_number_reader(1, 31, ordinal=True),
    "lone_ordinal": _counting_nothing(small_number_reader(1, 31, ordinal=True)),
    "short_year": one_word_reader(lambda word: _full_year(int(word)) if re.fullmatch(r"\d\d", word) else None),
    "spoken_year": small_number_reader(10, 99),
    "whole_year": _counting_nothing(WordReader(_read_year, can_start_amount)),
    "numeric_day": _numeric_day_reader(firm=True),
    "dotted_day": _numeric_day_reader(firm=False),
}
_CALENDAR_RULES = [
    PhraseRule("year", "<whole_year>"),
    PhraseRule("year", "' <short_year>"),
    PhraseRule("year", "nineteen <spoken_year>|<oh_digit>", lambda now, year: 1900 + year),
    PhraseRule("year", "twenty <spoken_year>|<oh_digit>", lambda now, year: 2000 + year),
    PhraseRule("year", "<step> year", lambda now, step: now.year + step),
    PhraseRule("in_year", ",|of|in? <year>"),
    PhraseRule("in_year", ",? <short_year>", loose=True),
    PhraseRule("months", "next? <month>", _month_in_any_year),
    PhraseRule("months", "<month> <in_year>", lambda now, month, year: [(year, month)]),
    PhraseRule("near_month", "the? <step> month", lambda now, step: _months_from(now, [step])),
    PhraseRule("months", "<near_month>"),
    PhraseRule("months", "the month", lambda now: _months_from(now, range(4))),
    PhraseRule("nth", "<ordinal>"),
    PhraseRule("nth", "last", lambda now: -1),
    PhraseRule("in_month", "the? <ordinal>|<cardinal> of? <months>", _numbered_day),
    PhraseRule("in_month", "the? <ordinal> day? of|in <months>", _numbered_day),
    PhraseRule("in_month", "<month> the? <ordinal>|<cardinal> <in_year>?", _month_and_day),
    PhraseRule("in_month", "<near_month> on? the? <ordinal>", lambda now, months, day: _numbered_day(now, day, months)),
    PhraseRule("in_month", "<whole_year> ,? <month> <ordinal>|<cardinal>", lambda now, *ymd: [date(*ymd)], loose=True),
    PhraseRule("in_month", "<numeric_day>", _numeric_day),
    PhraseRule("in_month", "<dotted_day>", _numeric_day, loose=True),
    PhraseRule(
        "in_month", "<cardinal> - <cardinal>", lambda now, *said: _numeric_day(now, [*map(str, said)]), loose=True
    ),
    PhraseRule("calendar", "<in_month>|<numbered>"),
    PhraseRule("calendar", "the? end of the? year|<year>", _last_day_of_year),
    PhraseRule("calendar", "the? <nth> <weekday> of|in <months>", _nth_weekday),
    PhraseRule("calendar", "the? last day of|in <months>", _last_day_of),
    PhraseRule("calendar", "the? end of <months>", _last_day_of),
    PhraseRule("numbered", "the <lone_ordinal>", _numbered_day),
    PhraseRule("numbered", "<ordinal>", _numbered_day, loose=True),
    PhraseRule("numbered", "the <cardinal>", _numbered_day, loose=True),
    *(_holiday_rule(name, *day) for name, day in _FIXED_HOLIDAYS.items()),
    PhraseRule("bare_day", "<cardinal>", _coming_numbered_day),
    PhraseRule("plain_day", "this? <calendar>", _coming_day),
    # What is said twice must agree.
    PhraseRule("plain_day", "this|next? coming? <weekday> ,? <calendar>", _on_weekday),
    PhraseRule("plain_day", "this|next? coming? <weekday> <lone_ordinal>", _numbered_weekday),
    PhraseRule("plain_day", "<weekday> <cardinal>", _numbered_weekday, loose=True),
    PhraseRule("plain_day", "<in_month> ,? <weekday>", lambda now, days, n: _on_weekday(now, n, days), loose=True),
    PhraseRule("plain_day", "<near_day> ,? <calendar>", lambda now, day, days: day if day in days else None),
    PhraseRule("plain_day", "<near_day> ,? <weekday>", lambda now, day, n: _on_weekday(now, n, [day]), loose=True),
]
_COUNTED_DAY_RULES = [
    PhraseRule("near_day", "<near>", _days_ahead),
    PhraseRule("near_day", "this day", lambda now: now.date(), loose=True),
    PhraseRule("coming_weekday", "next? <weekday>", _weekday_after),
    PhraseRule("coming_weekday", "this|the? coming|upcoming <weekday>", _weekday_after),
    PhraseRule("coming_weekday", "this? <weekday> coming", _weekday_after, loose=True),
    PhraseRule("plain_day", "<near_day>|<coming_weekday>|<anaphoric>"),
    PhraseRule("plain_day", "this <weekday>", lambda now, weekday: _weekday_after(_days_ahead(now, -1), weekday)),
    PhraseRule("plain_day", "this? last|past <weekday>", _weekday_before),
    PhraseRule("plain_day", "the? <coming_weekday> after next", _week_later),
    PhraseRule("plain_day", "the? <weekday> before last", lambda now, n: _weekday_before(_days_ahead(now, -7), n)),
    PhraseRule("plain_day", "<near_day>|<coming_weekday> week", _week_later),
    PhraseRule("plain_day", "a week on? <near_day>|<coming_weekday>", _week_later),
    PhraseRule("plain_day", "a fortnight on? <near_day>|<coming_weekday>", lambda now, day: day + timedelta(14)),
    PhraseRule("week", "the? <step> week", lambda now, step: _days_ahead(now, 7 * step)),
    PhraseRule("week", "the? week after next", lambda now: _days_ahead(now, 14)),
    PhraseRule("week", "the? week before last", lambda now: _days_ahead(now, -14)),
    PhraseRule("plain_day", "<weekday> of|,? <week>", lambda now, weekday, week: _weekday_in_week(week, weekday)),
    PhraseRule("plain_day", "<week> ,|on? <weekday>", lambda now, week, weekday: _weekday_in_week(week, weekday)),
    # An offset is a length, and 1 or -1 for its direction from now.
    PhraseRule("offset", "in|within|after about|around|exactly? <duration>", lambda now, length: (length, 1)),
    PhraseRule("offset", "in <duration> '|'s? time", lambda now, length: (length, 1)),
    PhraseRule("offset", "in? <duration> from right? now", lambda now, length: (length, 1)),
    PhraseRule("offset", "<duration> later|hence", lambda now, length: (length, 1)),
    PhraseRule("offset", "<duration> ago|earlier", lambda now, length: (length, -1)),
    PhraseRule("offset", "<duration> <direction> now", lambda now, length, sign: (length, sign)),
    PhraseRule("plain_day", "<offset>", lambda now, offset: _moved_day(now.date(), *offset)),
    PhraseRule("plain_day", "<weekday> <offset>", _weekday_weeks_away),
    PhraseRule("plain_day", "<offset> on <weekday>", lambda now, offset, n: _weekday_weeks_away(now, n, offset)),
    # With nothing else to count from, these count from today.
    PhraseRule("anaphoric", "the? next|following day", lambda now: _days_ahead(now, 1)),
    PhraseRule("anaphoric", "the? previous day", lambda now: _days_ahead(now, -1)),
    PhraseRule("anaphoric", "the day <direction>", _days_ahead, loose=True),
    # These name no one day, yet a copy must not split them.
    PhraseRule("plain_day", "<week>|<near_month>", lambda now, period: None),
    PhraseRule("plain_day", "<step> year|weekend", lambda now, step: None),
    PhraseRule("plain_day", "<month> <year>", lambda now, month, year: None),
    PhraseRule("plain_day", "in <lone_month>|<whole_year>", lambda now, period: None),
    PhraseRule("plain_day", "the weekend", lambda now: None),
]
# A move is a function from one day to another.
_MOVED_DAY_RULES = [
    PhraseRule("move", "<duration> <direction>", lambda now, length, sign: lambda day: _moved_day(day, length, sign)),
    PhraseRule("move", "in? <duration> from", lambda now, length: lambda day: _moved_day(day, length, 1)),
    PhraseRule("move", "week from", lambda now: lambda day: day + timedelta(7), loose=True),
    PhraseRule("move", "the? day <direction>", lambda now, sign: lambda day: day + timedelta(sign)),
    PhraseRule("move", "the <weekday> after", lambda now, weekday: lambda day: _weekday_after(day, weekday)),
    PhraseRule("move", "the <weekday> before", lambda now, weekday: lambda day: _weekday_before(day, weekday)),
    PhraseRule("moved_day", "<move> <plain_day>", lambda now, move, day: move(day)),
    PhraseRule("day", "<plain_day>|<moved_day>"),
    PhraseRule("day", "<move> <moved_day>", lambda now, move, day: move(day)),
]
DAY_RULES = _CALENDAR_RULES + _COUNTED_DAY_RULES + _MOVED_DAY_RULES


# ======================================================================================================================
# pointer_parser.runtime.text.dates.moments
# ======================================================================================================================
# A day and a time of day put together, and written in ISO 8601.

_WHOLE_DAY = timedelta(days=1)
_ISO_MOMENT_WORD = re.compile(ISO_MOMENT)


class SaidMoment(NamedTuple):
    """What a phrase says of a moment."""

    names_day: bool = False
    day: date | None = None  # None also where the words name no one day
    clock: ClockTime | None = None
    parts: tuple[str, ...] = ()
    zone: NamedZone | None = None
    shift: timedelta | None = None
    instant: datetime | None = None  # all of it at once, as in "in 2 hours"

    def joined(self, other: SaidMoment) -> SaidMoment:
        either = (mine or theirs for mine, theirs in zip(self, other, strict=True))
        return SaidMoment._make(either)._replace(parts=self.parts + other.parts)

    def written(self, format: str, now: datetime) -> str | None:
        try:
            return self._written(format, now)
        except (ValueError, OverflowError):
            return None

    def _written(self, format: str, now: datetime) -> str | None:
        if format == "date" and not self.instant and not self._may_leave_its_day():
            return self.day.isoformat() if self.day else None
        moment = self.instant or self._placed(now, needs_day=format != "time")
        if moment is None:
            return None
        if format == "date":
            # Whoever wants only the day of "friday at midnight" may mean either.
            is_between_days = not self.instant and moment.time() == time() and moment.date() != self.day
            return None if is_between_days else moment.date().isoformat()
        return moment.isoformat() if format == "date-time" else moment.isoformat().partition("T")[2]

    def _may_leave_its_day(self) -> bool:
        since_midnight = self.clock and self.clock.during(self.parts)
        if since_midnight is None or not self.names_day:
            return False
        return not timedelta() <= since_midnight + (self.shift or timedelta()) < _WHOLE_DAY

    def _placed(self, now: datetime, *, needs_day: bool) -> datetime | None:
        since_midnight = self.clock and self.clock.during(self.parts)
        if self.clock is None or since_midnight is None or (needs_day and self.names_day and not self.day):
            return None
        zone = self.zone.zone if self.zone else now.tzinfo
        if self.day:
            moment = datetime.combine(self.day, time(), zone) + since_midnight
            # Said just after midnight, "tonight at 1" may be within the hour.
            if needs_day and self.day == now.date() and since_midnight - _WHOLE_DAY > _since_midnight(now):
                return None
        elif self.zone and now.tzinfo is None and needs_day:
            return None
        else:
            here = now.astimezone(zone) if now.tzinfo else now.replace(tzinfo=zone)
            wait = (since_midnight - _since_midnight(here)) % _WHOLE_DAY
            moment = here + (wait or _WHOLE_DAY)
            # Said in the evening, "at 11" may be tonight.
            if needs_day and self.clock.may_be_later and not self.parts and moment - here > _WHOLE_DAY / 2:
                return None
        # When the clocks change, an hour is skipped or comes twice.
        is_unclear = moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset()
        if is_unclear or (self.zone and not self.zone.applies(moment, now)):
            return None
        return _after_elapsed(moment, self.shift) if self.shift else moment


def _since_midnight(moment: datetime) -> timedelta:
    return timedelta(hours=moment.hour, minutes=moment.minute, seconds=moment.second)


def _after_elapsed(moment: datetime, length: timedelta) -> datetime:
    if moment.tzinfo is None:
        return moment + length
    return (moment.astimezone(UTC) + length).astimezone(moment.tzinfo)


def _offset_from_now(now: datetime, offset: tuple[TimeAmounts, int]) -> SaidMoment | None:
    amounts, direction = offset
    if not has_clock_units(amounts):
        return None
    on_day = datetime.combine(moved_on_calendar(now.date(), amounts, direction), now.timetz())
    return SaidMoment(instant=_after_elapsed(on_day, direction * clock_length(amounts)))


def _shifted_moment(now: datetime, amounts: TimeAmounts, direction: int, said: SaidMoment) -> SaidMoment | None:
    return None if has_calendar_units(amounts) else said._replace(shift=direction * clock_length(amounts))


def _iso_moment(now: datetime, word: str) -> SaidMoment:
    moment = datetime.fromisoformat(word.upper())
    return SaidMoment(instant=moment.replace(tzinfo=moment.tzinfo or now.tzinfo))


def _on_day(now: datetime, day: date, *parts: str) -> SaidMoment:
    return SaidMoment(names_day=True, day=day, parts=parts)


def _at_clock(now: datetime, clock: ClockTime, *parts: str) -> SaidMoment:
    return SaidMoment(clock=clock, parts=parts)


def _joined_moments(now: datetime, first: SaidMoment, second: SaidMoment) -> SaidMoment:
    return first.joined(second)


def _as_in_logs(now: datetime, weekday: int, month: int, day: int, at: SaidMoment, year: int) -> SaidMoment | None:
    on = date(year, month, day)
    return _on_day(now, on).joined(at) if on.weekday() == weekday else None


def _same_time_on(now: datetime, day: date) -> SaidMoment:
    return SaidMoment(names_day=True, day=day, clock=ClockTime((_since_midnight(now).seconds,)))


def _end_of_day(now: datetime, day: date | None = None) -> SaidMoment:
    return SaidMoment(names_day=True, day=day or now.date(), clock=ClockTime((24 * 3600 - 1,)))


_SOME_DAY, _SOME_TIME = SaidMoment(names_day=True), SaidMoment(clock=ClockTime((), is_unclear=True))
_MOMENT_RULES = [
    PhraseRule("dated", "<day>", _on_day, fallback=_SOME_DAY),
    PhraseRule("dated", "<day> early|late? <part>", _on_day, fallback=_SOME_DAY),
    PhraseRule("dated", "<day> ,? <in_part>", _on_day, fallback=_SOME_DAY),
    PhraseRule("dated", "the? <part> of|on <day>", lambda now, part, day: _on_day(now, day, part), fallback=_SOME_DAY),
    PhraseRule("dated", "<in_part> on? <day>", lambda now, part, day: _on_day(now, day, part), fallback=_SOME_DAY),
    PhraseRule("near_part", "this <part>", lambda now, part: _on_day(now, now.date(), part)),
    PhraseRule("near_part", "tonight", lambda now: _on_day(now, now.date(), "night")),
    PhraseRule("near_part", "last night", lambda now: _on_day(now, now.date() - _WHOLE_DAY, "night")),
    PhraseRule("dated", "<near_part>"),
    PhraseRule("day_words", "<day>|<near_part>"),
    PhraseRule("local_time", "<clock>", _at_clock),
    PhraseRule("local_time", "<clock> ,? <in_part>", _at_clock),
    PhraseRule("local_time", "<clock> <part>", _at_clock),
    PhraseRule("local_time", "<face> <in_part>", _at_clock),
    PhraseRule(
        "local_time", "<in_part>|<part> ,? at|around? <clock>", lambda now, part, clock: _at_clock(now, clock, part)
    ),
    PhraseRule("zoned_time", "<local_time>"),
    PhraseRule("zoned_time", "<local_time> <zone>", lambda now, said, zone: said._replace(zone=zone)),
    PhraseRule("time", "<zoned_time>", fallback=_SOME_TIME),
    PhraseRule("time", "<duration> <direction> <zoned_time>", _shifted_moment),
    PhraseRule("day_and_time", "<dated> ,|-? at|for|by|around? around|about? <time>", _joined_moments),
    PhraseRule("day_and_time", "<time> ,? on|for|of? <dated>", _joined_moments),
    PhraseRule("moment", "<dated>|<time>|<day_and_time>"),
    PhraseRule("moment", "<time> ,? on? <dated> <zone>", lambda now, at, on, zone: at.joined(on)._replace(zone=zone)),
    PhraseRule("moment", "<duration> <direction> <day_and_time>", _shifted_moment),
    PhraseRule("moment", "<offset>", _offset_from_now),
    PhraseRule("moment", "right? now", lambda now: SaidMoment(instant=now)),
    PhraseRule("moment", "<iso_moment>", _iso_moment),
    PhraseRule("moment", "<in_part>", lambda now, part: SaidMoment(parts=(part,))),
    PhraseRule("moment", "this time <day>", _same_time_on),
    PhraseRule("moment", "the? end of the? day <day>?", _end_of_day),
    PhraseRule("moment", "the? eod <day>?", _end_of_day),
    PhraseRule("moment", "the? end of the? <day>", _end_of_day),
    PhraseRule("moment", "<weekday> <month> <cardinal> <time> <whole_year>", _as_in_logs),
    # Bare numbers, which could be anything if they were not known to be the value.
    PhraseRule("moment", "<face>", _at_clock, loose=True),
    PhraseRule("moment", "<bare_day>", _on_day, loose=True),
    PhraseRule("moment", "<bare_day> at|, <time>", lambda now, day, at: _on_day(now, day).joined(at), loose=True),
    PhraseRule("moment", "<time> on <bare_day>", lambda now, at, day: _on_day(now, day).joined(at), loose=True),
]


@cache
def date_grammar() -> PhraseGrammar:
    """A whole phrase is of the category "moment" or "length"."""
    iso = one_word_reader(lambda word: word if _ISO_MOMENT_WORD.fullmatch(word) else None)
    readers = DURATION_READERS | DAY_READERS | CLOCK_READERS | {"iso_moment": iso}
    return PhraseGrammar(DURATION_RULES + DAY_RULES + CLOCK_RULES + _MOMENT_RULES, readers)


def only_value(values: Iterable[str | None]) -> str | None:
    """Of the readings of a phrase, those that have a value must agree."""
    distinct = set(values) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def written_value(readings: Iterable[PhraseMatch], format: str, now: datetime) -> str | None:
    values = filter(None, (reading.value(now) for reading in readings))
    return only_value(iso_duration(value) if format == "duration" else value.written(format, now) for value in values)


# ======================================================================================================================
# pointer_parser.runtime.text.dates.phrases
# ======================================================================================================================
# The phrases of dates, times and durations in running text, and what their neighbours do to them.

_LEADING_WORDS = {"on", "at", "the", "for", "by", "until", "from", "around", "about", "approximately", "exactly", ","}
_LEADING_WORDS |= {"early", "late", "earlier", "later", "another"}
_TRAILING_MARKS = {"'s", ".", ",", "!", "?", ";"}
_SPAN_CATEGORIES = {"date": "day_words", "time": "time", "date-time": "moment", "duration": "length"}
_ANY_WEEKDAY, _ANY_MONTH = "|".join(WEEKDAY_WORDS), "|".join(MONTH_WORDS)
_ANY_DAYS = r"(?:day|night|eve|week|weekend|fortnight|month|year)s?"
_NO_PLACE = r"(?:in|on|at|for|to|is|it|the|a|an|my|our|local|this|next|every|each|what|any|and)"
_TIME_OF_DAY = r"\d|noon|mid|lunch|dinner|breakfast|work|school|class|dark|\w+\ [ap]m\b"
_TIME_OF_DAY += r"|(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b"
_LONE_NUMBER = r"(?:and\ )?\d+\ ?(?:$|[.,!?]|please|for\b|to\b)"  # as in "2 hours 30"
_RELATED_TO = r"(?:before|after|prior to|ahead of|following|preceding)"

# Each pattern finds words that change a value in a way that the grammar does not read. The phrase is in [brackets].
_CHANGED_DAY = re.compile(
    rf"""
      \b(?:every|each|other|alternate|following|previous|preceding|that|same|last|next|first|second|third|fourth|fifth
          |[1-5](?:st|nd|rd|th))\ \[(?:{_ANY_WEEKDAY})\b
    | \b(?:every|each|ago)\ \[ | \b(?:last|next|previous|past)\ \[(?!to|yesterday|this|in\b|after|within)
    | \b{_ANY_DAYS}\ {_RELATED_TO}\ \[ | \b(?:{_ANY_WEEKDAY}|days?|weeks?|months?)\ (?:from|before|after)\ \[
    | \b(?:{_ANY_WEEKDAY})\]\ {_RELATED_TO}\ (?!{_TIME_OF_DAY})
    | \b(?:{_ANY_WEEKDAY}|\d+(?:st|nd|rd|th))\]\ (?:of\b|in\ (?:{_ANY_MONTH})\b)
    | \]\ (?:of\ )?(?:the\ )?(?:every|each|next|last|following|that)\ {_ANY_DAYS}\b
    | \[[^]]*\b(?:before|after|from)\b[^]]*\]\ 's
    | \[[^]]*\b(?:day|year|month|week)\]\ (?:of|{_RELATED_TO})\b
    """,
    re.VERBOSE,
)
_CHANGED_TIME = re.compile(
    rf"""
      \b(?:hour|hr|minute|min|second|sec|quarter|half|bit|little)s?\ (?:{_RELATED_TO}|past)\ \[
    | \b(?:before|after)\ (?:\w+\ )?(?:hour|minute)s?\ \[
    | \]\ (?:\(\ )?(?:(?!{_NO_PLACE}\b)\w+\ ){{1,2}}time\b(?!\ (?:to|for)\b)
    | \]\ \(?\ ?(?:utc|gmt|[ap]m|[ap]\ \.\ m|(?:[ecmp]|a[ecwk]|nz|[ew]e)[sd]t|[ew]et|msk|sgt|hkt|kst|sast|brt)\b
    | [\[\ ]\d+\]\ \d | \b(?:hour|minute)s?\]\ {_LONE_NUMBER}
    """,
    re.VERBOSE,
)
_CHANGED_LENGTH = re.compile(
    rf"""
      \d\ (?:-|or)\ \[ | (?:^|\ )(?:-|minus|negative)\ \[\d | \b(?:one|two|three|four|five)\ or\ \[
    | \]\ {_LONE_NUMBER} | \]\ (?:and\ a\ bit|plus|minus|less)\b
    """,
    re.VERBOSE,
)
_CHANGED_BY_FORMAT = {
    "date": [_CHANGED_DAY],
    "time": [_CHANGED_TIME],
    "date-time": [_CHANGED_DAY, _CHANGED_TIME],
    "duration": [_CHANGED_LENGTH],
}


class DateText:
    """A text's words and phrases. Positions count words. `copy` holds the characters that are known to be a value."""

    def __init__(self, text: str, language: str, copy: range = range(0)) -> None:
        self.text, self.tokens = text, date_tokens(text)
        self.is_english = base_language(language) == ENGLISH
        self.words = [token.word for token in self.tokens]
        if not self.is_english:
            self.words = ["?" if word.isalpha() else word for word in self.words]
        for at in range(2, len(self.words)):
            if self.words[at] in ("to", "until") and self.words[at - 2] == "from":
                self.words[at] = "through"  # "from ten to six" is a range
        inside = [at for at, token in enumerate(self.tokens) if token.start < copy.stop and token.end > copy.start]
        self.copy = range(inside[0], inside[-1] + 1) if inside else range(0)
        self.chart = PhraseChart(date_grammar(), self.words)

    def trust_copy(self) -> None:
        """From here on, a bare number in the copy may be a day or an hour."""
        if self.is_english:
            self.chart = PhraseChart(date_grammar(), self.words, self.copy)

    def core(self, words: range) -> range:
        """Without the words and marks at either end that add nothing."""
        start, stop = words.start, words.stop
        while start < stop and self._is_idle(start):
            start += 1
        while start < stop and self.words[stop - 1] in _TRAILING_MARKS:
            stop -= 1
        return range(start, stop)

    def _is_idle(self, at: int) -> bool:
        is_before_month = not MONTH_WORDS.keys().isdisjoint(self.words[at + 1 : at + 2])
        return self.words[at] in _LEADING_WORDS or (self.words[at] == "in" and is_before_month)

    def readings(self, category: str, core: range) -> list[PhraseMatch]:
        """Those that account for every word of the core, and take no others but idle ones before it."""
        first = core.start
        while first > 0 and self._is_idle(first - 1):
            first -= 1
        starts = range(first, min(core.start + 1, core.stop))
        matches = (match for start in starts for match in self.chart.matches(category, start))
        return [match for match in matches if match.end == core.stop]

    def phrases(self, category: str) -> dict[range, list[PhraseMatch]]:
        """Each phrase's core, with its readings."""
        found: dict[range, list[PhraseMatch]] = {}
        for start in range(len(self.words)):
            for match in self.chart.matches(category, start):
                found.setdefault(self.core(range(match.start, match.end)), []).append(match)
        return found

    def is_changed_by_neighbours(self, phrase: range, format: str) -> bool:
        before = " ".join(self.words[max(phrase.start - 5, 0) : phrase.start])
        after = " ".join(self.words[phrase.stop : phrase.stop + 5])
        marked = f"{before.removesuffix(' the')} [{' '.join(self.words[phrase.start : phrase.stop])}] {after}"
        return any(pattern.search(marked) for pattern in _CHANGED_BY_FORMAT[format])

    def may_start_with_other_value(self, phrase: range) -> bool:
        """A length after "for" may be a value of its own, as in "for 3 days from friday". A weekday may be a name."""
        start = phrase.start
        if self.words[max(start - 1, 0)] in ("for", "stay", "staying", "lasting", "off"):
            ends = (match.end for match in self.chart.matches("duration", start))
            following = (self.words[end : end + 2] for end in ends if end < phrase.stop)
            return any(words[0] in ("from", "after", "before") and words[-1] != "now" for words in following)
        if start > 0 and (self.words[start] in WEEKDAY_WORDS or self.words[start] in MONTH_WORDS):
            are_capitals = all(
                self.text[token.start : token.end].istitle() for token in self.tokens[start - 1 : start + 1]
            )
            return are_capitals and self.words[start - 1] not in _LEADING_WORDS
        return False

    def are_bare_numbers(self, words: range) -> bool:
        return all(
            word == "," or (word != "half" and is_cardinal(word)) for word in self.words[words.start : words.stop]
        )

    def is_seam(self, at: int) -> bool:
        """Whether one value can end and another start here, as none can within "1h30" or "twenty five"."""
        is_spaced = self.tokens[at - 1].end < self.tokens[at].start or self.words[at] == ","
        return is_spaced and not is_cardinal(" ".join(self.words[at - 1 : at + 1]))


def outermost_phrases(phrases: list[range]) -> Iterator[range]:
    """In order. Of two that overlap, the longer; if neither is, as in "20 may 3", neither."""
    longest_at: dict[int, list[range]] = {}
    for phrase in sorted(phrases, key=len, reverse=True):
        for at in phrase:
            longest_at.setdefault(at, []).append(phrase)
    for phrase in sorted(phrases, key=lambda phrase: phrase.start):
        if phrase and all(other is phrase or len(other) < len(phrase) for at in phrase for other in longest_at[at][:2]):
            yield phrase


def phrase_spans(text: str, format: str, language: str) -> list[tuple[int, int]]:
    said = DateText(text, language)
    phrases = [phrase for phrase in said.phrases(_SPAN_CATEGORIES[format]) if phrase]
    if format == "time":
        # In "tomorrow morning at eight", rows may give the morning to the day.
        phrases = [phrase for phrase in phrases if said.words[phrase.start] not in PARTS_OF_DAY]
    certain = [phrase for phrase in phrases if not said.may_start_with_other_value(phrase)]
    return [(said.tokens[phrase.start].start, said.tokens[phrase[-1]].end) for phrase in outermost_phrases(certain)]


# ======================================================================================================================
# pointer_parser.runtime.text.dates.context
# ======================================================================================================================
# The value of words that a parser copied, in the light of the utterance around them.

_BOUND_WORDS = {"before", "after", "since", "between", "to", "in", "starting"}
_RANGE_WORDS = {"to", "until", "through", "and", "-"}
_CLAUSE_WORDS = {*_RANGE_WORDS, "that", "about", "or", "but", "then", "if", "because", "so", "not", ".", ";", "?", "!"}
_LATE_WORDS = {"pm", "afternoon", "evening", "evenings", "night", "nights", "tonight", "dinner", "supper"}
_PAST_WORDS = {"did", "didn", "was", "wasn", "were", "weren", "had", "spent", "paid", "bought", "went", "happened"}
_PAST_WORDS |= {"sent", "received", "made", "got", "came", "ran", "ate", "took", "arrived", "charged"}
_MOVING_WORDS = {"move", "reschedule", "change", "shift", "switch", "bring"}
_RECURRENCE_WORDS = {"every", "everyday", "each", "daily", "nightly", "weekly", "monthly", "weekdays", "weekends"}
_RECURRENCE_WORDS |= {f"{day}days" for day in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")}


class CopiedDate:
    """A copy, the whole phrase that it is part of, and the utterance's other phrases."""

    def __init__(self, said: DateText, format: str) -> None:
        self.said, self.format = said, format
        category, copy = "length" if format == "duration" else "moment", said.core(said.copy)
        if not said.readings(category, copy):
            said.trust_copy()
        self.phrases = said.phrases(category)
        if copy not in self.phrases and len(copy) > 1 and said.words[copy.start] in _BOUND_WORDS:
            copy = said.core(copy[1:])
        around = [phrase for phrase in self.phrases if copy and copy.start in phrase and copy[-1] in phrase]
        self.copy, self.whole = copy, next(outermost_phrases(around), range(0))
        self.before, self.after = said.words[: self.whole.start], said.words[self.whole.stop :]

    def value(self, now: datetime) -> str | None:
        if not self.whole or self.said.is_changed_by_neighbours(self.whole, self.format):
            return None
        readings = self.phrases[self.whole]
        if self._has_doubtful_edge():
            own = written_value(self.phrases.get(self.copy, []), self.format, now)
            if own and own != written_value(readings, self.format, now):
                return None
        if self.format == "duration":
            return written_value(readings, self.format, now)
        apart = [phrase for phrase in self.phrases if not set(phrase) & set(self.whole)]
        others = {place: other for place in outermost_phrases(apart) if (other := self.phrases[place][0].value(now))}
        moments = (self._completed(reading, others, now) for reading in readings)
        return only_value(moment.written(self.format, now) for moment in moments if moment)

    def _has_doubtful_edge(self) -> bool:
        """Whether the phrase goes beyond the copy by a number or a name, which may belong to something else."""
        said, whole, copy = self.said, self.whole, self.copy
        if whole.start < copy.start and said.may_start_with_other_value(whole):
            return True
        additions = [(range(whole.start, copy.start), copy.start), (range(copy.stop, whole.stop), copy.stop)]
        return any(added and said.are_bare_numbers(added) and said.is_seam(seam) for added, seam in additions)

    def _completed(self, reading: PhraseMatch, others: dict[range, SaidMoment], now: datetime) -> SaidMoment | None:
        """With what the utterance says of it in another place, or None if that may or may not be said of it."""
        moment: SaidMoment | None = reading.value(now)
        # "the next day" and "an hour later" count from whatever was named before them.
        is_anaphoric = reading.uses("anaphoric") or self.said.words[self.whole[-1]] in ("later", "earlier")
        if moment is None or (is_anaphoric and any(place.start < self.whole.start for place in others)):
            return None
        if self.format != "time":
            if self.before[-1:] == ["since"] and moment.day and moment.day > now.date():
                return None
            # As in "next week, book it for friday".
            periods = [place for place, other in others.items() if other.names_day and other.day is None]
            is_coming_day = reading.uses("calendar") or reading.uses("coming_weekday")
            if is_coming_day and any(self._is_same_clause(place, self.whole) for place in periods):
                return None
            if reading.uses("numbered") or reading.uses("bare_day"):
                moment = self._with_month(moment, others)
            if moment and moment.day and is_coming_day and self._may_be_another_such_day(moment.day, others, now):
                return None
        if moment and moment.clock is None:
            return self._with_clock(moment, others)
        moment = moment and self._with_day(moment, others)
        return None if moment is None or self._may_be_said_elsewhere(moment, others) else moment

    def _may_be_another_such_day(self, day: date, others: dict[range, SaidMoment], now: datetime) -> bool:
        """A weekday or a day with no year is the coming one, unless it is said of the past, or ends a later range."""
        start = next((place for place in others if place.start < self.whole.start and self._is_range(place)), None)
        first_day = start and others[start].day
        if start and first_day and day < first_day and self._between(start, self.whole)[0] != "and":
            return _MOVING_WORDS.isdisjoint(self.before)
        return day > now.date() and self._follows_past_tense(start or self.whole)

    def _follows_past_tense(self, place: range) -> bool:
        """In "I was thinking friday" and "did you book it for friday", the verb says nothing of the day."""
        words = self.said.words
        if {"next", "coming", "upcoming"} & {*words[place.start : place.stop]} or words[place.start - 1] == "for":
            return False
        for at in reversed(range(place.start)):
            if words[at] in _PAST_WORDS:
                return not words[at + 1].endswith("ing")
            if words[at] in _CLAUSE_WORDS:
                break
        return False

    def _with_month(self, moment: SaidMoment, others: dict[range, SaidMoment]) -> SaidMoment | None:
        """For a day that is only a number, as in "from the 5th to the 9th of May"."""
        words = self.said.words
        months = [place for place in others if any(words[at] in MONTH_WORDS or words[at] == "month" for at in place)]
        if not months or moment.day is None:
            return moment
        other = others[months[0]].day
        if len(months) > 1 or other is None or not self._is_range(months[0]):
            return None
        is_in_order = (moment.day.day < other.day) == (self.whole.start < months[0].start)
        try:
            return moment._replace(day=other.replace(day=moment.day.day)) if is_in_order else None
        except ValueError:
            return None

    def _with_clock(self, moment: SaidMoment, others: dict[range, SaidMoment]) -> SaidMoment:
        """In "tonight wake me at 1", the day is tomorrow."""
        clocks = [place for place, other in others.items() if other.clock and not other.names_day]
        if "night" in moment.parts and len(clocks) == 1 and self._is_same_clause(clocks[0], self.whole):
            return moment.joined(others[clocks[0]])
        return moment

    def _with_day(self, moment: SaidMoment, others: dict[range, SaidMoment]) -> SaidMoment:
        days = [place for place, other in others.items() if other.names_day]
        if moment.names_day or moment.clock is None or len(days) != 1 or self.said.may_start_with_other_value(days[0]):
            return moment
        place, day = days[0], others[days[0]]
        lacks_half_day = len(moment.clock.readings) > 1 and not moment.parts
        parts = day.parts if lacks_half_day or "night" in day.parts else ()
        joined = moment.joined(SaidMoment(names_day=True, day=day.day, parts=parts))
        # In "at 5 pm buy tickets for friday", the day is not the time's.
        may_lend = day.clock is None and (place.start < self.whole.start or self.format == "time")
        if may_lend and self._is_same_clause(place, self.whole):
            return joined
        # The two ends of a range have one day, unless it passes midnight.
        for end, other in others.items():
            has_day = end == place or (may_lend and self._is_same_clause(place, end))
            if other.clock and has_day and self._is_range(end):
                own_time, other_time = moment.clock.during(joined.parts), other.clock.during(other.parts or day.parts)
                if own_time and other_time and (own_time < other_time) == (self.whole.start < end.start):
                    return joined
        return moment

    def _may_be_said_elsewhere(self, moment: SaidMoment, others: dict[range, SaidMoment]) -> bool:
        """Whether the moment's day, or its half of the day, may be in words that were not read with it."""
        words = {*self.before, *self.after}
        is_among_unread = not self.said.is_english and "?" in words
        has_days = is_among_unread or _RECURRENCE_WORDS & words or any(other.names_day for other in others.values())
        if self.format == "date-time" and not moment.names_day and has_days:
            return True
        may_be_later = self.format != "date" and moment.clock and moment.clock.may_be_later and not moment.parts
        return bool(may_be_later and (is_among_unread or _LATE_WORDS & words))

    def _between(self, first: range, second: range) -> list[str]:
        return self.said.words[min(first.stop, second.stop) : max(first.start, second.start)]

    def _is_same_clause(self, first: range, second: range) -> bool:
        return _CLAUSE_WORDS.isdisjoint(self._between(first, second))

    def _is_range(self, place: range) -> bool:
        between = [word for word in self._between(self.whole, place) if word != "the"]
        return len(between) == 1 and between[0] in _RANGE_WORDS


# ======================================================================================================================
# pointer_parser.runtime.text.dates.resolving
# ======================================================================================================================
# Words such as "next friday" as values in ISO 8601.

DATE_FORMATS = ("date", "time", "date-time", "duration")

_LONGEST_DATE_PHRASE = 200
_ISO_CLOCK = r"\d\d:\d\d:\d\d(?:\.\d+)?(Z|[-+]\d\d:\d\d)?"
_ISO_TIMES = {"time": _ISO_CLOCK, "date-time": rf"\d{{4}}-\d\d-\d\dT{_ISO_CLOCK}"}
_EXACT_ISO_ENDING = re.compile(r"Z|:\d\d[-+.]")  # no neighbour changes such a time
# Two moments with no part in common.
_FAR_APART_MOMENTS = (datetime(2001, 1, 1), datetime(2050, 8, 17, 23, 59, 59))


def resolve_date(text: str, format: str, now: date | datetime | None, language: str = "en") -> str | None:
    """The value of all of the text, or None if it does not name exactly one."""
    if len(text) > _LONGEST_DATE_PHRASE:
        return None
    if _is_final_iso(text.strip(), format, now):
        return text.strip()
    # Alone, "5" may be a day, a month or a count of days.
    if format == "date" and re.fullmatch(r"\s*\d\d?\s*", text):
        return None
    said = DateText(text, language, range(len(text)))
    said.trust_copy()
    readings = said.readings("length" if format == "duration" else "moment", said.core(said.copy))
    return _whatever_now_is(partial(written_value, readings, format), now)


def resolve_date_in(
    utterance: str, start: int, end: int, format: str, now: date | datetime | None, language: str = "en"
) -> str | None:
    """The value of the phrase that `utterance[start:end]` is, or is a part of."""
    if end - start > _LONGEST_DATE_PHRASE:
        return None
    if _is_final_iso(utterance[start:end], format, now) and _EXACT_ISO_ENDING.search(utterance[start:end]):
        return utterance[start:end]
    said = DateText(utterance, language, range(start, end))
    return _whatever_now_is(CopiedDate(said, format).value, now)


def date_spans(text: str, format: str, language: str = "en") -> list[tuple[int, int]]:
    """The characters of each phrase that a copy into an argument of that format takes whole or not at all."""
    return phrase_spans(text, format, language)


def _whatever_now_is(resolve: Callable[[datetime], str | None], now: date | datetime | None) -> str | None:
    """What is not known of `now` is tried at both extremes. A value that depends on it comes out twice, differently."""
    if isinstance(now, datetime):
        return resolve(now.replace(microsecond=0))
    moments = [moment if now is None else datetime.combine(now, moment.time()) for moment in _FAR_APART_MOMENTS]
    first, second = map(resolve, moments)
    return first if first == second else None


def _is_final_iso(text: str, format: str, now: date | datetime | None) -> bool:
    """Whether it is in the format already, and lacks no offset that `now` has."""
    match = re.fullmatch(_ISO_TIMES[format], text, re.ASCII) if format in _ISO_TIMES else None
    kind = time if format == "time" else datetime
    with suppress(ValueError):
        return bool(match and kind.fromisoformat(text) and (match[1] or not getattr(now, "tzinfo", None)))
    return False


# ======================================================================================================================
# pointer_parser.runtime.text.pattern_tree
# ======================================================================================================================
# A regular expression as a tree, read by the parser of `re`. Its leaves are matched by `re` too.

# These have no public name, but have been in place since Python 3.11.
_RE_PARSER = importlib.import_module("re._parser")
_RE_COMPILER = importlib.import_module("re._compiler")


class CharacterDigits(dict[int, str]):
    """A table for `str.translate` that writes 1 for the characters that a leaf matches, and 0 for the rest."""

    def __init__(self, leaf: re.Pattern[str]) -> None:
        self.leaf = leaf

    def __missing__(self, code: int) -> str:
        self[code] = digit = "1" if self.leaf.match(chr(code)) else "0"
        return digit


@dataclass(eq=False)
class PatternNode:
    """`kind` says which of the fields count."""

    # character, anchor, sequence, choice, repeat, ahead, behind, group, atomic, reference or condition
    kind: str
    children: list[PatternNode] = field(default_factory=list)
    leaf: re.Pattern[str] = field(default=re.compile(""))  # character and anchor; a reference has its flags here
    least: int = 0  # repeat; the width of a behind
    most: int = 0
    is_lazy: bool = False
    is_negated: bool = False  # ahead and behind
    group: int = 0  # group, reference and condition

    @functools.cached_property
    def digits(self) -> CharacterDigits:
        return CharacterDigits(self.leaf)

    @functools.cached_property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)

    @functools.cached_property
    def needs_backtracking(self) -> bool:
        """Whether a match depends on how its earlier parts matched, and not only on where they ended."""
        return self.kind in ("atomic", "reference", "condition") or any(c.needs_backtracking for c in self.children)


@functools.lru_cache(maxsize=512)
def pattern_tree(pattern: str) -> PatternNode:
    """Raises `re.error` for what `re` refuses."""
    re.compile(pattern)
    parsed = _RE_PARSER.parse(pattern)
    return _sequence_node(parsed, parsed.state.flags)


def _sequence_node(items: Any, flags: int) -> PatternNode:
    nodes = [_pattern_node(operator, argument, flags) for operator, argument in items]
    return nodes[0] if len(nodes) == 1 else PatternNode("sequence", nodes)


def _pattern_node(operator: Any, argument: Any, flags: int) -> PatternNode:
    match operator.name:
        case "BRANCH":
            return PatternNode("choice", [_sequence_node(branch, flags) for branch in argument[1]])
        case "FAILURE":
            return PatternNode("choice")
        case "SUBPATTERN":
            group, added, removed, items = argument
            if added & (re.ASCII | re.UNICODE):
                flags &= ~(re.ASCII | re.UNICODE).value
            body = _sequence_node(items, (flags | added) & ~removed)
            return body if group is None else PatternNode("group", [body], group=group)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, items = argument
            is_lazy = operator.name == "MIN_REPEAT"
            repeat = PatternNode("repeat", [_sequence_node(items, flags)], least=least, most=most, is_lazy=is_lazy)
            return PatternNode("atomic", [repeat]) if operator.name == "POSSESSIVE_REPEAT" else repeat
        case "ASSERT" | "ASSERT_NOT":
            direction, items = argument
            kind, is_negated = "ahead" if direction > 0 else "behind", operator.name == "ASSERT_NOT"
            return PatternNode(kind, [_sequence_node(items, flags)], least=items.getwidth()[0], is_negated=is_negated)
        case "ATOMIC_GROUP":
            return PatternNode("atomic", [_sequence_node(argument, flags)])
        case "GROUPREF":
            return PatternNode("reference", leaf=re.compile("", flags), group=argument)
        case "GROUPREF_EXISTS":
            group, *branches = argument
            return PatternNode("condition", [_sequence_node(branch or [], flags) for branch in branches], group=group)
    alone = _RE_PARSER.SubPattern(_RE_PARSER.State(), [(operator, argument)])
    return PatternNode("anchor" if operator.name == "AT" else "character", leaf=_RE_COMPILER.compile(alone, flags))


# ======================================================================================================================
# pointer_parser.runtime.text.patterns
# ======================================================================================================================
# Regular expressions that cannot hang.
#
# `re` tries one way of matching after another, and a pattern such as `^([a-z]+ ?)+$` has exponentially many. Here each
# part of a pattern takes the set of all positions where it may start, and gives all those where it can end.

_SPARE_PATTERN_STEPS = 20_000


def pattern_matches(pattern: str, text: str) -> bool:
    """Whether `re.search` would find the pattern, or False if that takes too many steps to tell.

    The steps are limited in proportion to the text's length. It takes back-references, atomic groups or very deeply
    nested counts to reach the limit.

    >>> pattern_matches("^([A-Za-z]+ ?)+$", "Hubert Blaine Wolfeschlegelsteinhausenbergerdorff Sr.")
    False
    """
    tree = pattern_tree(pattern)
    try:
        if tree.needs_backtracking:
            search = _Backtracking(text, _SPARE_PATTERN_STEPS + 50 * len(text))
            return any(search.match(tree, start, {}) for start in range(len(text) + 1))
        sets = _PositionSets(text, _SPARE_PATTERN_STEPS + (50 + 4 * tree.size) * len(text))
        return sets.across(tree, sets.everywhere, forward=True) != 0
    except _OutOfStepsError:
        return False


class _OutOfStepsError(Exception):
    pass


class _LimitedSearch:
    def __init__(self, text: str, steps: int) -> None:
        self.text = text
        self.steps_left = steps

    def count_step(self) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise _OutOfStepsError


class _PositionSets(_LimitedSearch):
    """A set of positions is an int whose bit i stands for the position before character i."""

    def __init__(self, text: str, steps: int) -> None:
        super().__init__(text, steps)
        self.everywhere = (2 << len(text)) - 1
        self.reversed_text = text[::-1]
        self.known: dict[PatternNode, int] = {}

    def across(self, node: PatternNode, positions: int, forward: bool) -> int:
        """Where the node ends if it starts at the positions or, backwards, where it starts if it ends at them."""
        self.count_step()
        if node.kind == "character":
            return (positions & self.holding(node)) << 1 if forward else (positions >> 1) & self.holding(node)
        if node.kind in ("sequence", "group"):
            for child in node.children if forward else reversed(node.children):
                if not (positions := self.across(child, positions, forward)):
                    break
            return positions
        if node.kind == "choice":
            reached = 0
            for child in node.children:
                reached |= self.across(child, positions, forward)
            return reached
        if node.kind == "repeat":
            return self.across_repeat(node, positions, forward)
        return positions & self.holding(node)

    def across_repeat(self, node: PatternNode, positions: int, forward: bool) -> int:
        body = node.children[0]
        # However large the count, the set stops changing once there have been more rounds than characters.
        for _ in range(node.least):
            positions, before = self.across(body, positions, forward), positions
            if not positions or positions == before:
                return positions
        if body.kind == "character" and node.most - node.least >= len(self.text):
            return self.across_runs(self.holding(body), positions, forward)
        newest = positions
        for _ in range(node.most - node.least):
            if not (newest := self.across(body, newest, forward) & ~positions):
                break
            positions |= newest
        return positions

    def across_runs(self, runs: int, positions: int, forward: bool) -> int:
        """Passes any number of the characters at `runs`, in strides that double."""
        stride = 1
        while reached := ((positions & runs) << stride if forward else (positions >> stride) & runs) & ~positions:
            positions |= reached
            runs &= runs >> stride
            stride *= 2
        return positions

    def holding(self, node: PatternNode) -> int:
        """Where a character, an anchor or a lookaround matches."""
        if node in self.known:
            return self.known[node]
        if node.kind == "character":
            positions = int(self.reversed_text.translate(node.digits) or "0", 2)
        elif node.kind == "anchor":
            digits = bytearray(b"0" * (len(self.text) + 1))
            for match in node.leaf.finditer(self.text):
                digits[match.start()] = ord("1")
            positions = int(digits[::-1], 2)
        else:
            positions = self.across(node.children[0], self.everywhere, forward=node.kind == "behind")
            positions ^= self.everywhere if node.is_negated else 0
        self.known[node] = positions
        return positions


_GroupSpans = dict[int, tuple[int, int]]
# What is left to match, as a linked list of (node, rounds done, where the node or its last round began, the rest).
_Agenda = tuple[PatternNode, int, int, Any] | None
_Attempt = tuple[_Agenda, int, _GroupSpans]


class _Backtracking(_LimitedSearch):
    """Tries the ways of matching in the order that `re` does."""

    def match(self, node: PatternNode, start: int, groups: _GroupSpans) -> tuple[int, _GroupSpans] | None:
        """The end and the groups of the first match."""
        attempts: list[_Attempt] = [((node, 0, -1, None), start, groups)]
        while attempts:
            self.count_step()
            agenda, at, groups = attempts.pop()
            if agenda is None:
                return at, groups
            attempts += reversed(self.next_attempts(*agenda, at, groups))
        return None

    def next_attempts(
        self, node: PatternNode, rounds: int, began: int, rest: _Agenda, at: int, groups: _GroupSpans
    ) -> list[_Attempt]:
        def entering(child: PatternNode, then: _Agenda) -> _Attempt:
            return (child, 0, -1, then), at, groups

        leaving, again = (rest, at, groups), (node, rounds + 1, at, rest)
        match node.kind:
            case "character" | "anchor":
                found = node.leaf.match(self.text, at)
                return [(rest, found.end(), groups)] if found else []
            case "sequence":
                return [entering(node.children[rounds], again) if rounds < len(node.children) else leaving]
            case "choice":
                return [entering(child, rest) for child in node.children]
            case "condition":
                return [entering(node.children[node.group not in groups], rest)]
            case "group":
                return [(rest, at, groups | {node.group: (began, at)}) if rounds else entering(node.children[0], again)]
            case "repeat":
                if rounds < node.least:
                    return [entering(node.children[0], (node, rounds + 1, -1, rest))]
                more = [entering(node.children[0], again)] if rounds < node.most and at != began else []
                return [leaving, *more] if node.is_lazy else [*more, leaving]
            case "reference":
                end = self.end_of_reference(node, at, groups)
                return [] if end is None else [(rest, end, groups)]
        start = at - node.least if node.kind == "behind" else at
        inner = self.match(node.children[0], start, groups) if start >= 0 else None
        if inner is None or node.is_negated:
            return [leaving] if inner is None and node.is_negated else []
        return [(rest, inner[0] if node.kind == "atomic" else at, inner[1])]

    def end_of_reference(self, node: PatternNode, at: int, groups: _GroupSpans) -> int | None:
        if node.group not in groups:
            return None
        wanted = self.text[slice(*groups[node.group])]
        here = self.text[at : at + len(wanted)]
        is_same = here.lower() == wanted.lower() if node.leaf.flags & re.IGNORECASE else here == wanted
        return at + len(wanted) if is_same else None


# ======================================================================================================================
# pointer_parser.runtime.schema.rules
# ======================================================================================================================
# What a JSON task's forms may be: its schema, compiled to a table of rules.

# Stands for a copy in the literal of a value. JSON text never holds it.
COPY_MARK = "\0"
# The rules, by their index, of which a value must meet one.
Choice = list[int]

# Whether a value keeps each limit that JSON Schema can set.
STRING_LIMITS: dict[str, Callable[[Any, Any], bool]] = {
    "minLength": lambda text, least: len(text) >= least,
    "maxLength": lambda text, most: len(text) <= most,
    "pattern": lambda text, pattern: pattern_matches(pattern, text),
}
NUMBER_LIMITS: dict[str, Callable[[Any, Any], bool]] = {
    "minimum": lambda number, least: number >= least,
    "maximum": lambda number, most: number <= most,
    "exclusiveMinimum": lambda number, bound: number > bound,
    "exclusiveMaximum": lambda number, bound: number < bound,
    "multipleOf": lambda number, step: Fraction(str(number)) % Fraction(str(step)) == 0,
}
_LIMITS = STRING_LIMITS | NUMBER_LIMITS
_CLASSES = {"object": dict, "array": list, "string": str}


@dataclass
class Rule:
    """One thing that a value may be. Its fields' defaults are part of a parser's stored format."""

    # "object", "array", "string", "number", "integer" or "enum". Booleans and null are enums.
    kind: str
    # The key under which the value stands.
    slot: str = ""

    # An enum's values, the values that the rows showed of a string or number, or the keys that they showed of an open
    # object. Each is JSON text, with a hole for each copy.
    literals: list[str] = field(default_factory=list)
    # Pairs of a keyword and its setting.
    limits: list[list[Any]] = field(default_factory=list)
    format: str = ""

    properties: dict[str, Choice] = field(default_factory=dict)
    # What any other key may hold.
    others: Choice = field(default_factory=list)
    # What such a key must be. With none, any string will do.
    other_names: Choice = field(default_factory=list)
    # A form must have the `forced` keys. One that lacks a `required` key only says so.
    forced: list[str] = field(default_factory=list)
    required: list[str] = field(default_factory=list)
    # For a call, the key that holds its arguments, or "" if they stand beside its name.
    holder: str | None = None

    # What each place of a tuple holds, and what any later item does.
    prefix_items: list[Choice] = field(default_factory=list)
    items: Choice = field(default_factory=list)
    min_items: int = 0
    max_items: int | None = None
    # It is set on the list and on its items.
    unique_items: bool = False

    # For a rule that was learned from the rows: where they show it. Fine-tuning finds it again by this.
    origin: str = ""

    @property
    def is_free(self) -> bool:
        """Whether its value can come from the utterance."""
        return self.kind in ("string", "number", "integer")

    @property
    def is_date(self) -> bool:
        """Whether it holds words for a date, a time or a duration. Its limits are on what those resolve to."""
        return self.kind == "string" and self.format in DATE_FORMATS

    @property
    def most_copies(self) -> int | None:
        """How many runs of words may make up a value. A check sees one run, so a value that is checked has no more."""
        if self.kind == "enum":
            return 0
        is_checked = self.kind != "string" or self.unique_items or (self.limits and not self.is_date)
        return 1 if is_checked else None

    @property
    def choices(self) -> list[Choice]:
        """For each value that it may hold."""
        return [*self.properties.values(), self.others, *self.prefix_items, self.items]

    def item_at(self, position: int) -> Choice:
        return self.prefix_items[position] if position < len(self.prefix_items) else self.items

    def takes_kind(self, item: object) -> bool:
        if self.kind == "enum":
            return not isinstance(item, dict | list)
        if self.kind in ("number", "integer"):
            is_number = type(item) is int or (type(item) is float and math.isfinite(item))
            return is_number and (self.kind == "number" or item == int(item))  # type: ignore[call-overload]
        return isinstance(item, _CLASSES[self.kind])

    def broken_limit(self, item: object) -> list[Any] | None:
        return next((limit for limit in self.limits if not _LIMITS[limit[0]](item, limit[1])), None)

    def takes(self, item: object) -> bool:
        """Whether a value that is no object or list meets it."""
        if not self.takes_kind(item):
            return False
        if self.kind == "enum":
            return literal_of(item) in self.literals
        return self.is_date or self.broken_limit(item) is None

    def to_data(self) -> dict[str, Any]:
        return {name: setting for name, setting in vars(self).items() if setting != _RULE_DEFAULTS.get(name)}


_RULE_DEFAULTS = {
    about.name: about.default if about.default_factory is MISSING else about.default_factory() for about in fields(Rule)
}


@dataclass
class Schema:
    rules: list[Rule] = field(default_factory=list)
    root: Choice = field(default_factory=list)
    # False if it was inferred from the training rows.
    is_given: bool = False

    def add(self, rule: Rule) -> int:
        self.rules.append(rule)
        return len(self.rules) - 1

    def to_data(self) -> dict[str, Any]:
        return vars(self) | {"rules": [rule.to_data() for rule in self.rules]}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Schema:
        return cls([Rule(**rule) for rule in data["rules"]], data["root"], data["is_given"])


def limits_in(schema: Mapping[str, Any], kind: str) -> list[list[Any]]:
    """What a JSON Schema asks of a string or a number, as a rule's `limits`."""
    if kind == "string":
        return [[keyword, schema[keyword]] for keyword in STRING_LIMITS if keyword in schema]
    limits = []
    for keyword in NUMBER_LIMITS:
        # In draft 4, `exclusiveMinimum: true` qualifies `minimum`.
        if keyword in schema and not isinstance(schema[keyword], bool):
            exclusive = "exclusive" + keyword.title()
            limits.append([exclusive if schema.get(exclusive) is True else keyword, schema[keyword]])
    return limits


def literal_of(item: object) -> str:
    """JSON text that is equal exactly for equal strings, numbers and booleans.

    >>> literal_of(5.0), literal_of("caf\\u00e9")
    ('5', '"café"')
    """
    is_whole = isinstance(item, float) and item.is_integer()
    return json.dumps(int(item) if is_whole else item, ensure_ascii=False)  # type: ignore[call-overload]


def read_json(text: str) -> Any:
    """Raises ValueError for all that is not strictly JSON, and for a repeated key."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is repeated")
    return members


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:40]} is not a finite number")
    return number


_DECODER = json.JSONDecoder(object_pairs_hook=_members, parse_float=_finite, parse_constant=_finite)


# ======================================================================================================================
# pointer_parser.runtime.text.segmenter
# ======================================================================================================================
# The pattern that parts an utterance into the character spans that pointers choose from. A parser stores its own.

# A value may end after any syllable of these scripts, which put no space there: Thai, Lao, Burmese, Khmer, Japanese,
# Chinese, and Korean, whose particles are joined to their nouns.
SYLLABIC_SCRIPTS = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"
)
# Accents, vowel signs and joiners stay with the letter before them. `\w` matches none of them.
_ACCENTS = r"\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0dff\u200c\u200d"
_SYLLABLE_MARKS = (
    r"\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb4-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b6-\u17d3\u3099\u309a\ufe0f"
)

# A number is parted from a unit after it, as in "7pm". "16th" and "80s" stay whole.
NUMBER_BEFORE_UNIT = r"[0-9]+(?!(?i:st|nd|rd|th|s)\b)(?=[A-Za-z]+\b)"
_SPACED_WORD = rf"(?:[^\W{SYLLABIC_SCRIPTS}]|[{_ACCENTS}])+"
_SYLLABLE_OR_MARK = rf"[^\s\x00-\x1f][{_SYLLABLE_MARKS}]*"

SEGMENTER = f"{NUMBER_BEFORE_UNIT}|{_SPACED_WORD}|{_SYLLABLE_OR_MARK}"


# ======================================================================================================================
# pointer_parser.runtime.text.addresses
# ======================================================================================================================
# Finds the email addresses and URLs of a text, so that a copy takes all of one or none.

# Thai, kana and Han put no space between an address and the next word, so their letters never join other scripts'.
_UNSPACED_SCRIPTS = r"\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff"
_COMBINING_MARKS = r"\u0300-\u036f\u0900-\u0963\u0970-\u0dff"  # with the Indic scripts, whose vowels \w lacks
_ADDRESS_LETTER = rf"(?:[^\W{_UNSPACED_SCRIPTS}]|[{_COMBINING_MARKS}])"
_MAILBOX_CHARACTER = rf"(?:{_ADDRESS_LETTER}|[-+%&#$~'’])"
_HOST_CHARACTER = rf"(?:{_ADDRESS_LETTER}|-)"
_HOST_LABEL = rf"(?:{_ADDRESS_LETTER}++(?:-++{_ADDRESS_LETTER}++)*+|[{_UNSPACED_SCRIPTS}]++)"
_URL_REST = r"""[^\s<>"“”«»`\u3000-\u303f\uff01-\uff20]"""
_COMMON_DOMAINS = "com|org|net|edu|gov|info|io|ai|app|dev|co|uk|de|fr|nl|eu|ca|au|ch|jp|cn|br|ru|tv|ly"

# Each branch starts only where a run of its characters does, which keeps the search linear.
# It is slow to compile, so that waits for a text that may hold an address.
_ADDRESS = rf"""(?x) (?i: (?<![a-z]) (?: [a-z][a-z0-9+]{{0,30}}:// | www\.(?=\w) ) ) {_URL_REST}++
    | (?: (?<!{_MAILBOX_CHARACTER}) (?<!{_MAILBOX_CHARACTER}\.) {_MAILBOX_CHARACTER}++ (?:\.{_MAILBOX_CHARACTER}++)*+
        | (?<![{_UNSPACED_SCRIPTS}]) [{_UNSPACED_SCRIPTS}]++ )
      @ (?:{_HOST_LABEL}\.)+ (?!\d){_HOST_LABEL}
    | (?<!{_HOST_CHARACTER}) (?<!{_HOST_CHARACTER}\.) (?:{_HOST_CHARACTER}++\.)+
      (?: (?i:{_COMMON_DOMAINS})(?!{_ADDRESS_LETTER}) | [A-Za-z]{{2,20}}(?=/\w) ) (?::\d++)? (?:[/?\#]{_URL_REST}*+)?
"""
_OPENING_BRACKETS = {")": "(", "]": "[", "}": "{"}


def address_spans(text: str) -> list[tuple[int, int]]:
    """The addresses' places in characters, without the punctuation around them.

    >>> address_spans("Ask <jo+work@example.org>, or see (https://example.org/a_(b)).")
    [(5, 24), (35, 60)]
    """
    if not re.search(r"(?i)@|://|\w\.[a-z]{2}|www\.", text):
        return []
    spans = []
    for match in re.finditer(_ADDRESS, text):
        address = match[0].lstrip("'’-")
        start = match.end() - len(address)
        spans.append((start, start + _length_without_punctuation(address)))
    return spans


def _length_without_punctuation(address: str) -> int:
    unopened = {close: address.count(close) - address.count(opening) for close, opening in _OPENING_BRACKETS.items()}
    length = len(address)
    while (last := address[length - 1]) in ".,;:!?'’…" or unopened.get(last, 0) > 0:
        unopened[last] = unopened.get(last, 0) - 1
        length -= 1
    return length


# ======================================================================================================================
# pointer_parser.runtime.text.words
# ======================================================================================================================
# The words of an utterance, and the ways in which a form spells a copy of them.

_INFLECTIONS = {
    "stem": [
        (re.compile(ending), replacement)
        for ending, replacement in [
            (r"(?<=\w\w)(?:ies|ied|ily)$", "y"),
            (r"(ss|sh|ch|x|z)es$", r"\1"),
            (r"(?<=\w[^s])s$", ""),
            (r"([bdgmnprt])\1(?:ed|ing)$", r"\1"),
            (r"(?<=\w\w)(?:ed|ing|ly)$", ""),
        ]
    ],
    "stem+e": [(re.compile(r"(?<=\w\w)(?:ed|ing|y)$"), "e")],
}
_CASES: dict[str, Callable[[str], str]] = {"lower": str.lower, "same": str, "upper": str.upper, "title": str.title}

# A trailing `_` joins words with underscores. Their order fixes action ids, and so is part of the stored format.
STYLES = ("lower", "same", "upper", "title", "lower_", "same_", "upper_", "title_", "stem", "stem+e")
CASE_STYLES = tuple(style for style in STYLES if style not in _INFLECTIONS)


def restyle(text: str, style: str) -> str:
    """
    >>> restyle("New York", "lower_"), restyle("Car Washes", "stem")
    ('new_york', 'car_wash')
    """
    if style not in _INFLECTIONS:
        text = _CASES[style.rstrip("_")](text)
        return text.replace(" ", "_") if style.endswith("_") else text
    text = restyle(text, "lower_")
    for ending, replacement in _INFLECTIONS[style]:
        if ending.search(text):
            return ending.sub(replacement, text)
    return text


class Copy(NamedTuple):
    words: Sequence[int]
    style: str


class Words:
    """An utterance's words, as character spans of what the user wrote. Only those that start before `limit` count."""

    def __init__(
        self, text: str, limit: int | None = None, segmenter: str = SEGMENTER, language: str = ENGLISH
    ) -> None:
        self.text, self.language, self._pattern = text, language, re.compile(segmenter)
        self.spans = [match.span() for match in self._pattern.finditer(text, 0, len(text) if limit is None else limit)]
        self.words = [text[start:end] for start, end in self.spans]
        self._dates: dict[str, list[range]] = {}
        self._by_initial: dict[str, list[int]] = {}
        for index, word in enumerate(self.words):
            self._by_initial.setdefault(word.casefold()[0], []).append(index)

    def __len__(self) -> int:
        return len(self.words)

    def gap(self, before: int, after: int) -> str:
        """Neighbours keep the utterance's spacing, and other words stand apart."""
        return "" if self.spans[before][1] == self.spans[after][0] else " "

    def spell(self, indices: Sequence[int]) -> str:
        gaps = ["", *starmap(self.gap, pairwise(indices))]
        return "".join(gap + self.words[index] for gap, index in zip(gaps, indices, strict=False))

    def run_of(self, start: int, end: int) -> range:
        """The words that overlap these characters."""
        first = bisect_right(self.spans, start, key=lambda span: span[1])
        return range(first, bisect_left(self.spans, end, key=lambda span: span[0]))

    def characters(self, run: Sequence[int]) -> tuple[int, int]:
        return self.spans[run[0]][0], self.spans[run[-1]][1]

    def _runs_of(self, spans: Iterable[tuple[int, int]]) -> list[range]:
        return [run for start, end in spans if (run := self.run_of(start, end))]

    @cached_property
    def numbers(self) -> dict[range, str | None]:
        """Each run that is one number, with its digits if its value is certain."""
        runs = ((self.run_of(span.start, span.end), span) for span in number_spans(self.text, self.language))
        return {run: span.digits if self.characters(run) == span[:2] else None for run, span in runs if run}

    def digits(self, indices: Sequence[int]) -> str | None:
        """The value of words that are one number, or a part of one that is a number itself."""
        run = range(indices[0], indices[-1] + 1)
        if list(run) != list(indices):
            return None
        if run in self.numbers:
            return self.numbers[run]
        is_part = any(run[0] in number and run[-1] in number for number in self.numbers)
        return as_digits(self.spell(run), self.language) if is_part else None

    def time_units(self, run: Sequence[int]) -> str:
        """Those of the duration that these words are part of, such as "hour minute". Empty if there is none."""
        units = [TIME_UNIT_WORDS.get(word.lower()) for word in self.words]
        durations = [own for own in self.dates("duration") if run[0] in own] if any(units) else []
        return " ".join(unit[0] for own in durations for unit in units[own.start : own.stop] if unit)

    def cuts_number(self, run: Sequence[int]) -> bool:
        return any(run[0] in number[1:] or run[-1] in number[:-1] for number in self.numbers)

    @cached_property
    def addresses(self) -> list[range]:
        return self._runs_of(address_spans(self.text))

    def dates(self, format: str) -> list[range]:
        """The phrases that a value of one of JSON Schema's formats for time has to take whole."""
        if format not in self._dates:
            self._dates[format] = self._runs_of(date_spans(self.text, format, self.language))
        return self._dates[format]

    def copies(self, value: str, styles: Sequence[str] = STYLES) -> Iterator[Copy]:
        """Every run of words that spells the value, in the order of `styles` and then of the utterance."""
        starts = self._by_initial.get(value.casefold()[:1])
        if not starts:
            return
        lengths = sorted({len(self._pattern.findall(text)) for text in (value, value.replace("_", " "))} - {0})
        runs = [range(start, start + n) for start in starts for n in lengths if start + n <= len(self.words)]
        spelled = [(run, text) for run in runs if abs(len(text := self.spell(run)) - len(value)) <= 4]
        for style in styles:
            yield from (Copy(run, style) for run, text in spelled if restyle(text, style) == value)


# ======================================================================================================================
# pointer_parser.runtime.text.lexicon
# ======================================================================================================================
# Known values by slot, with their synonyms, and where an utterance says them.

# No segmenter parts a text more finely, so the keys of its words always add up to the key of their phrase.
_KEY_PIECE = re.compile(rf"{NUMBER_BEFORE_UNIT}|[^\W{SYLLABIC_SCRIPTS}]+|\S")


def phrase_key(text: str) -> str:
    """What all ways to type a phrase have in common.

    >>> phrase_key("O’Hare  Airport"), phrase_key("new_york")
    ("o ' hare airport", 'new york')
    """
    if text.isascii() and text.replace(" ", "").isalpha():
        return " ".join(text.lower().split())
    folded = unicodedata.normalize("NFKC", text).casefold().replace("_", " ").replace("’", "'")
    return " ".join(_KEY_PIECE.findall(folded))


class SlotValues:
    """One slot's part of a lexicon. Its `text` has a line for each value, with the synonyms after tabs."""

    def __init__(self, text: str, by_key: dict[str, str] | None = None) -> None:
        self.text, self._by_key = text, by_key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SlotValues) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __or__(self, newer: SlotValues) -> SlotValues:
        added = newer.text.split("\n")
        repeated = set(added)
        kept = [line for line in self.text.split("\n") if line not in repeated]
        return SlotValues("\n".join([*kept, *added]), self.by_key | newer.by_key)

    def entries(self) -> Iterator[list[str]]:
        """Each value, followed by its synonyms."""
        return (line.split("\t") for line in self.text.split("\n"))

    @property
    def by_key(self) -> dict[str, str]:
        """The value that each phrase means. A later line outranks an earlier one."""
        if self._by_key is None:
            self._by_key = {phrase_key(phrase): entry[0] for entry in self.entries() for phrase in entry}
        return self._by_key

    @cached_property
    def longest(self) -> dict[str, int]:
        """By its first word, how many words a phrase has at most."""
        longest: dict[str, int] = {}
        for key in self.by_key:
            first, length = key.partition(" ")[0], key.count(" ") + 1
            if length > longest.get(first, 0):
                longest[first] = length
        return longest


@dataclass(frozen=True)
class Lexicon:
    # By the slot's name, in lower case.
    slots: Mapping[str, SlotValues] = field(default_factory=dict)

    def __or__(self, newer: Lexicon) -> Lexicon:
        joined = {slot: self.slots[slot] | values for slot, values in newer.slots.items() if slot in self.slots}
        return Lexicon({**self.slots, **newer.slots, **joined})

    def to_data(self) -> dict[str, str]:
        return {slot: values.text for slot, values in self.slots.items()}

    @classmethod
    def from_data(cls, data: Mapping[str, str]) -> Lexicon:
        if not (isinstance(data, Mapping) and all(isinstance(text, str) for text in data.values())):
            raise TypeError("its lexicon is not a text for each slot")
        return cls({slot: SlotValues(text) for slot, text in data.items()})

    def covers(self, slot: str) -> bool:
        return slot.lower() in self.slots

    def value_of(self, said: str, slot: str) -> str | None:
        values = self.slots.get(slot.lower())
        return values.by_key.get(phrase_key(said)) if values else None

    def spans(self, words: Words) -> dict[range, dict[str, str]]:
        """Every run of words that is a value or a synonym, with its value in each slot that knows it."""
        keys = [phrase_key(word) for word in words.words]
        firsts = [key.partition(" ")[0] for key in keys]
        found: dict[range, dict[str, str]] = {}
        for slot, values in self.slots.items():
            longest, by_key = values.longest, values.by_key
            for start, first in enumerate(firsts):
                if first not in longest:
                    continue
                for stop in range(start + 1, min(start + longest[first], len(keys)) + 1):
                    if value := by_key.get(" ".join(keys[start:stop])):
                        found.setdefault(range(start, stop), {})[slot] = value
        return found


# ======================================================================================================================
# pointer_parser.runtime.task
# ======================================================================================================================
# What a parser stores about each of its tasks.

# The `model_type` in each kind of folder's config.json.
CHECKPOINT_TYPE, EXPORT_TYPE = "mrkit-pointer-parser", "mrkit-pointer-export"
# In a table by slot, the entry that holds for all.
ANY_SLOT = "*"
ONE_COMMAND, SEVERAL_COMMANDS = "one", "several"
PIPELINE_TASK = "semantic-parsing"
# Where a checkpoint's config.json tells transformers to find its classes.
REMOTE_CLASSES: dict[str, dict[str, Any]] = {
    "auto_map": {
        "AutoConfig": "modeling_pointer.PointerParserConfig",
        "AutoModel": "modeling_pointer.PointerParser",
        "AutoModelForSeq2SeqLM": "modeling_pointer.PointerParser",
        "AutoProcessor": "modeling_pointer.PointerProcessor",
    },
    "custom_pipelines": {
        PIPELINE_TASK: {"impl": "modeling_pointer.SemanticParsingPipeline", "pt": ["AutoModelForSeq2SeqLM"]}
    },
}


@dataclass(frozen=True)
class StoredRewrites:
    """The fitted rewrites through which a task learned its forms."""

    names: Sequence[str]
    # A chain's data as JSON text, since transformers would sort the keys of an object.
    chain: str

    @property
    def private(self) -> dict[str, Any]:
        """By rewrite, what it remembers of the rows' words in order to rewrite more. The way back needs none of it."""
        remembered = json.loads(self.chain)["remembered"]
        # `joins` remembers only how to spell names that its way back holds too.
        return {name: memory for name, memory in remembered.items() if memory and name != "joins"}

    def with_private(self, private: Mapping[str, Any]) -> StoredRewrites:
        data, dropped = json.loads(self.chain), self.private
        kept = {name: memory for name, memory in data["remembered"].items() if name not in dropped}
        return replace(self, chain=json.dumps(data | {"remembered": kept | dict(private)}, separators=(",", ":")))


@dataclass(frozen=True)
class ArgumentRules:
    """What the rows put in their calls."""

    # By a call, its keywords. And those that a call may have twice.
    keys: Mapping[str, Sequence[str]] = field(default_factory=dict)
    repeated_keys: Sequence[str] = ()
    # By a call and a keyword, all that it may hold without a copy.
    constants: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class CopyRules:
    """How the rows copy their utterances' words."""

    # Whether every form holds all the words, in their order.
    all_words: bool = False
    # Whether one copy may skip words.
    jumps: bool = False
    # The marks inside a name at which a copy may stop, and by slot, such joints inside a number or an address.
    cuts: Sequence[str] = ()
    value_cuts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # By slot, the formats of the dates and times that it takes whole.
    date_slots: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # By a slot whose numbers the rows say in one unit of time: that unit.
    time_units: Mapping[str, str] = field(default_factory=dict)
    # By a slot that takes the utterance's numbers: its constants, each with the numbers that it may stand for.
    number_constants: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    styles: Sequence[str] = ()
    # By a quote mark and a slot, the pattern of a copy there.
    patterns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """All that was learned from a task's rows, but for the weights."""

    name: str
    formalism: str
    notation: Notation
    # Of its utterances, as a code such as `de` or `pt-BR`. It governs how their numbers and dates are read.
    language: str = ENGLISH
    # Whether it is meant where no task is named.
    is_default: bool = False
    # If its utterances are English commands, how many a form can hold.
    commands: str = ""
    # The files of a Lark grammar, by name, if that is the formalism.
    grammar: Mapping[str, str] = field(default_factory=dict)
    # By two tokens or their kinds, whether the rows have a space between them, where the notation would do otherwise.
    form_spacing: Mapping[str, bool] = field(default_factory=dict)
    # All that follows is of the rewritten forms.
    rewrites: StoredRewrites | None = None

    # How copied words are spelled unless an action says otherwise.
    style: str = "lower"
    # Values of a closed set. They are symbols even where the utterance spells them.
    never_copied: frozenset[str] = frozenset()
    # The slots in which a number that is said in words is written in digits.
    digit_slots: frozenset[str] = frozenset()
    # Which words that touch in an utterance stand apart in its form.
    spacing: Mapping[str, bool] = field(default_factory=dict)
    # Known values, which a copy of one of their synonyms is written as.
    lexicon: Lexicon = field(default_factory=Lexicon)
    # Their order gives them their ids.
    symbols: tuple[Symbol, ...] = ()

    # The pairs of edges that met in training: how one action ends, and how the next begins.
    follows: frozenset[str] = frozenset()
    # Whether every form is one bracket and its contents.
    single_root: bool = True
    max_actions: int = 0
    # A task that was first trained in format 1 has none.
    copying: CopyRules | None = None
    # Whether its words have learned tags, which the search then heeds.
    follows_tags: bool = False
    # The first is for calls with keywords, and the second for JSON.
    arguments: ArgumentRules | None = None
    schema: Schema | None = None

    # What turns a parse's score into a confidence, and what tells whether an utterance is in scope.
    calibration: Calibration = field(default_factory=Calibration)

    @property
    def holds_all_words(self) -> bool:
        """Whether every form is its utterance, with brackets. Of a task that learned no such rules, TOP's are."""
        return self.copying.all_words if self.copying else self.notation.name == "top"

    def shareable(self) -> Task:
        """As every config.json stores it: without a checksum or a vector of any row."""
        rewrites = self.rewrites and self.rewrites.with_private({})
        return replace(self, rewrites=rewrites, calibration=self.calibration.shareable())

    def to_data(self) -> StoredTask:
        data: StoredTask = vars(self) | {
            "notation": self.notation.to_data(),
            "symbols": [symbol.code for symbol in self.symbols],
            "schema": self.schema and self.schema.to_data(),
            "lexicon": self.lexicon.to_data(),
            "calibration": self.calibration.to_data(),
        }
        data |= {key: data[key] and asdict(data[key]) for key in _TASK_PARTS}
        return data | {key: sorted(data[key]) for key in _TASK_SETS}

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves the caches behind."""
        return self.from_data, (self.to_data(),)

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Task:
        typed: dict[str, Any] = {
            "notation": Notation.from_data(data["notation"]),
            "symbols": tuple(map(Symbol.from_code, data["symbols"])),
            "schema": Schema.from_data(data["schema"]) if data.get("schema") else None,
            "lexicon": Lexicon.from_data(data.get("lexicon", {})),
            "calibration": Calibration.from_data(data.get("calibration") or {}),
        }
        typed |= {key: kind(**data[key]) if data.get(key) else None for key, kind in _TASK_PARTS.items()}
        typed |= {key: frozenset(data.get(key, ())) for key in _TASK_SETS}
        return cls(**{**data, **typed})


# The fields that are stored as objects, with their types, and those that are stored as sorted lists.
_TASK_PARTS: dict[str, type] = {"rewrites": StoredRewrites, "arguments": ArgumentRules, "copying": CopyRules}
_TASK_SETS = ("never_copied", "digit_slots", "follows")


def read_tasks(stored: Iterable[Mapping[str, Any]], format_version: int) -> list[Task]:
    try:
        return [Task.from_data(migrate_task(data, format_version)) for data in stored]
    except (KeyError, TypeError) as error:
        raise InputError(f"A task in config.json is damaged ({type(error).__name__}: {error}).") from None


def task_index(is_default: Mapping[str, bool], name: str | None) -> int:
    """`is_default` has every task's name, in their order."""
    names = list(is_default)
    if name is None and (len(names) == 1 or any(is_default.values())):
        return names.index(max(names, key=is_default.__getitem__))
    if name not in names:
        problem = "This parser has several tasks" if name is None else f"Unknown task {name!r:.100}"
        raise InputError(f"{problem}. Name one of: {', '.join(names)}.")
    return names.index(name)


# ======================================================================================================================
# pointer_parser.runtime.actions.rendering
# ======================================================================================================================
# What the decoder emits, and the text that it stands for.
#
# An action is a `Symbol`, a pointer (the index of a word) or a style (a name), which respells the pointers before it.

Action = Symbol | int | str

# Stands for a copy outside strings, until the whole token around it is known. No word of an utterance holds it.
_HOLE = "\0"
_TOKEN_WITH_HOLE = re.compile(f"(?<![^ ])[^ ]*{_HOLE}[^ ]*")
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


def render(actions: Iterable[Action], words: Words, task: Task) -> str:
    """The form. Whatever is still open at the end is closed, so that no action is spent on trailing brackets."""
    notation, parts = task.notation, list(_with_copies(actions, words, task))
    text, bare_copies = "", []
    quote, opened = "", ""
    for part, following in zip_longest(parts, parts[1:], fillvalue=""):
        if isinstance(part, Symbol):
            text += part.text
            quote = part.leaves
            opened = opened[: len(opened) - len(part.closes)] + part.opens
        elif quote:
            text += notation.escape(part, quote, following.text if isinstance(following, Symbol) else following)
        else:
            text += _HOLE
            bare_copies.append(part)
    text += quote + "".join(notation.space + CLOSER[bracket] for bracket in reversed(opened))
    remaining = iter(bare_copies)
    return notation.tidy(_TOKEN_WITH_HOLE.sub(lambda token: _one_value(token[0], remaining, notation), text))


def written(words: Words, run: Sequence[int], style: str, slot: str, quote: str, task: Task) -> str:
    """How a form writes a copy of these words in a slot, inside a string if there is a `quote`."""
    said = words.spell(run)
    if task.lexicon.slots and not task.holds_all_words and (value := task.lexicon.value_of(said, slot)):
        # A value's own capitals, as in "McAllen", are better than a rule's.
        return restyle(value, style if value.islower() else style.replace("title", "same"))
    digits = words.digits(run) if slot in task.digit_slots else None
    return digits if digits and not _stays_as_typed(said, digits, quote) else restyle(said, style)


def _stays_as_typed(said: str, digits: str, quote: str) -> bool:
    """As "12.50" does, and "007" in a string. In German, "1.200" does not."""
    if _JSON_NUMBER.fullmatch(said):
        return float(said) == float(digits)
    return bool(quote) and said.isascii() and said.isdigit()


def _with_copies(actions: Iterable[Action], words: Words, task: Task) -> Iterator[Symbol | str]:
    run: list[int] = []
    slot = quote = ""
    for action in [*actions, task.style]:
        if isinstance(action, int):
            run.append(action)
            continue
        if run:
            yield written(words, run, action if isinstance(action, str) else task.style, slot, quote, task)
            run = []
        if isinstance(action, Symbol):
            slot, quote = action.slot_after(slot), action.leaves
            yield action


def _one_value(token: str, remaining: Iterator[str], notation: Notation) -> str:
    """The token with its copies filled in. Words that would read as more than a value are quoted or joined."""
    marks = token.split(_HOLE)
    copies = [next(remaining, "") for _ in marks[1:]]

    def filled(texts: Iterable[str]) -> str:
        return "".join(mark + text for mark, text in zip_longest(marks, texts, fillvalue=""))

    as_said = filled(copies)
    # A lexicon's value may hold marks that no pointer could bring here.
    if notation.is_bare_value(as_said) and set(notation.brackets + notation.quotes).isdisjoint("".join(copies)):
        return as_said
    joined = filled(re.sub(r"\W+", "_", copy) for copy in copies)
    quote = notation.value_quote
    # Marks such as `:_ci` or `dbr:` would lose their meaning inside a string.
    if not quote or (any(marks) and notation.is_bare_value(joined)):
        return joined
    return quote + notation.escape(as_said, quote) + quote


# ======================================================================================================================
# pointer_parser.runtime.schema.atoms
# ======================================================================================================================
# JSON text in atoms, the smallest parts of which a task's symbols are made.
#
# An atom is a bracket, a comma, a colon, a key, a whole value, a copy, or the text before, between or after the copies
# in one value.

# Marks an atom that goes on with a string, so that a comma there is not taken for one outside.
_INSIDE = "\1"
CLOSING_QUOTE = _INSIDE + '"'
_MARKS = ("{", "}", "[", "]", ",", ":")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"?|[{}\[\],:]|[^\s{}\[\],:"]+', re.DOTALL)


def tokens_of(text: str) -> list[str]:
    return _JSON_TOKEN.findall(text)


def value_indices(tokens: Sequence[str]) -> list[int]:
    """Which of a form's tokens are strings, numbers, booleans or null."""
    pairs = enumerate(zip_longest(tokens, tokens[1:]))
    return [index for index, (token, following) in pairs if token not in _MARKS and following != ":"]


def standard(token: str) -> str:
    """One literal for each whole value. Any other token stays as it is."""
    try:
        return literal_of(read_json(token))
    except ValueError:
        return token


def atoms_of_symbol(symbol: Symbol) -> tuple[str, ...]:
    if not symbol.inside:
        return tuple(map(standard, tokens_of(symbol.text)))
    first, *rest = tokens_of(symbol.inside + symbol.text)
    return _INSIDE + first[1:], *map(standard, rest)


def atoms_of_literal(literal: str) -> tuple[str, ...]:
    first, *rest = literal.split(COPY_MARK)
    mark = _INSIDE if first.startswith('"') else ""
    atoms = [first, *(atom for text in rest for atom in (COPY_MARK, mark + text))]
    return tuple(filter(None, atoms))


def symbols_for(schema: Schema) -> list[Symbol]:
    """A symbol for each atom that the schema allows. With these, a form can go on from anywhere."""
    atoms = dict.fromkeys(_MARKS)
    for rule in schema.rules:
        for literal in [*rule.literals, *map(literal_of, rule.properties)]:
            atoms |= dict.fromkeys(atoms_of_literal(literal))
    return [_symbol(atom) for atom in atoms if atom != COPY_MARK]


def _symbol(atom: str) -> Symbol:
    """As the transcriber writes it."""
    if atom in CLOSER or atom in OPENER:
        return Symbol(f" {atom} ", opens=atom * (atom in CLOSER), closes=atom * (atom in OPENER))
    inside, text = ('"', atom[1:]) if atom.startswith(_INSIDE) else ("", atom)
    is_open = (inside + text).startswith('"') and not _is_whole_string(inside + text)
    # A minus sign is joined to the copy after it.
    before, after = "" if inside else " ", "" if is_open or atom == "-" else " "
    return Symbol(before + text + after, inside, leaves='"' if is_open else "")


def _is_whole_string(text: str) -> bool:
    return re.fullmatch(r'"(?:[^"\\]|\\.)*"', text, re.DOTALL) is not None


# ======================================================================================================================
# pointer_parser.runtime.schema.matching
# ======================================================================================================================
# A JSON value against a schema: the rule that each part meets and the arguments that are missing, or the fault.

_KINDS = {
    "object": "an object",
    "array": "a list",
    "string": "a string",
    "number": "a number",
    "integer": "a whole number",
}
_LISTED = 8

JsonPath = tuple[str | int, ...]


class Place(NamedTuple):
    # From the top of the form.
    path: JsonPath = ()
    # From a call's arguments, after the call's position if there are several.
    name: JsonPath = ()
    # Its position in each list that has other items too.
    positions: JsonPath = ()

    def at(self, step: str | int, is_one_of_several: bool = False) -> Place:
        return Place((*self.path, step), (*self.name, step), self.positions + (step,) * is_one_of_several)


class Leaf(NamedTuple):
    place: Place
    rule: Rule
    item: Any


class Fault(NamedTuple):
    path: JsonPath
    reason: str
    # Where a value is not what was expected: what would have done.
    expected: tuple[str, ...] = ()

    def __str__(self) -> str:
        more = ", …" if len(self.expected) > _LISTED else ""
        expected = f", but must be {' or '.join(self.expected[:_LISTED])}{more}" if self.expected else ""
        return f"{dotted(self.path) or 'the form'} {self.reason}{expected}"


@dataclass
class Match:
    # Every string, number, boolean and null, in the order of the text.
    leaves: list[Leaf] = field(default_factory=list)
    missing: list[JsonPath] = field(default_factory=list)
    # The keys that an open object has beyond its properties.
    other_keys: list[tuple[Rule, str]] = field(default_factory=list)
    # Every object, each before those inside it.
    objects: list[tuple[Rule, dict[str, Any]]] = field(default_factory=list)

    def extend(self, other: Match) -> None:
        self.leaves += other.leaves
        self.missing += other.missing
        self.other_keys += other.other_keys
        self.objects += other.objects


def dotted(path: JsonPath) -> str:
    """
    >>> dotted(("stops", 0, "city"))
    'stops[0].city'
    """
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def is_valid(schema: Schema, form: str) -> bool:
    return isinstance(match_form(schema, form), Match)


def copy_limits(schema: Schema, tokens: Sequence[str]) -> dict[int, int]:
    """By their index, the most copies that tokens may be made of."""
    found = match_form(schema, " ".join(tokens))
    pairs = zip(value_indices(tokens), found.leaves, strict=True) if isinstance(found, Match) else []
    return {index: most for index, leaf in pairs if (most := leaf.rule.most_copies) is not None}


def match_form(schema: Schema, form: str) -> Match | Fault:
    try:
        return match(schema, read_json(form))
    except ValueError as error:
        return Fault((), f"is not JSON: {error}")


def match(schema: Schema, item: Any) -> Match | Fault:
    try:
        return _Matcher(schema.rules).best(schema.root, item, Place())
    except RecursionError:
        return Fault((), "is nested too deeply")


class _Matcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        # Else alternatives inside alternatives would take exponential time.
        self._known: dict[tuple[int, Place], Match | Fault] = {}

    def best(self, choice: Choice, item: Any, place: Place) -> Match | Fault:
        """The match that misses least. An enum is preferred, since its values are never copied."""
        fitting = [index for index in choice if self.rules[index].takes_kind(item)]
        if not fitting:
            return _unexpected(item, place, [self.rules[index] for index in choice])
        literals = _member_literals(item)
        named = [index for index in fitting if self._wrong_name(self.rules[index], literals) is None]
        if not named:
            return self._unknown_name(fitting, item, place)
        named.sort(key=lambda index: self.rules[index].kind != "enum")
        outcomes = [self._outcome(index, item, place) for index in named]
        if matches := [outcome for outcome in outcomes if isinstance(outcome, Match)]:
            return min(matches, key=lambda found: len(found.missing))
        faults = [outcome for outcome in outcomes if isinstance(outcome, Fault)]
        deepest = max(faults, key=lambda fault: (len(fault.path), not fault.expected))
        is_simply_wrong = deepest.path == place.path and deepest.expected
        return _unexpected(item, place, [self.rules[index] for index in choice]) if is_simply_wrong else deepest

    def _wrong_name(self, rule: Rule, literals: dict[str, str]) -> str | None:
        """The key that shows at a glance that an object is not of this rule."""
        for key in rule.forced:
            if key not in literals:
                return key
            for index in rule.properties[key]:
                if self.rules[index].kind != "enum" or literals[key] in self.rules[index].literals:
                    break
            else:
                return key
        return None

    def _unknown_name(self, choice: Choice, item: dict[str, Any], place: Place) -> Fault:
        """Of the rules that the object comes nearest to, what they want instead."""
        literals = _member_literals(item)
        wrong = [(self.rules[index], str(self._wrong_name(self.rules[index], literals))) for index in choice]
        key = max(wrong, key=lambda pair: (pair[0].forced.index(pair[1]), pair[1] in item))[1]
        if key in item:
            wanted = [self.rules[index] for rule, own in wrong if own == key for index in rule.properties[key]]
            return _unexpected(item[key], place.at(key), wanted)
        furthest = max(rule.forced.index(own) for rule, own in wrong)
        keys = dict.fromkeys(literal_of(own) for rule, own in wrong if rule.forced.index(own) == furthest)
        return Fault(place.path, f"lacks the key {' or '.join(list(keys)[:_LISTED])}")

    def _outcome(self, index: int, item: Any, place: Place) -> Match | Fault:
        rule = self.rules[index]
        if rule.kind not in ("object", "array"):
            return _scalar(rule, item, place)
        if (index, place) not in self._known:
            self._known[index, place] = (self._object if rule.kind == "object" else self._array)(rule, item, place)
        return self._known[index, place]

    def _object(self, rule: Rule, item: dict[str, Any], place: Place) -> Match | Fault:
        if rule.holder is not None:
            place = place._replace(name=place.positions)
        found = Match(missing=[(*place.name, key) for key in rule.required if key not in item], objects=[(rule, item)])
        if rule.holder and rule.holder not in item:
            holders = [self.rules[index] for index in rule.properties[rule.holder]]
            required = min((holder.required for holder in holders if holder.kind == "object"), key=len, default=[])
            found.missing += [(*place.name, key) for key in required]
        for key, member in item.items():
            choice = rule.properties.get(key, rule.others)
            if not choice:
                known = ", ".join(name for name, rules in rule.properties.items() if rules) or "no keys"
                return Fault((*place.path, key), f"is an unknown key. That object takes: {known}")
            is_limited = rule.other_names and key not in rule.properties
            if is_limited and not any(self.rules[index].takes(key) for index in rule.other_names):
                return Fault((*place.path, key), "is not a key that propertyNames or patternProperties allows")
            inside = place._replace(path=(*place.path, key)) if key == rule.holder else place.at(key)
            outcome = self.best(choice, member, inside)
            if isinstance(outcome, Fault):
                return outcome
            found.extend(outcome)
            if key not in rule.properties:
                found.other_keys.append((rule, key))
        return found

    def _array(self, rule: Rule, items: list[Any], place: Place) -> Match | Fault:
        if len(items) < rule.min_items:
            return Fault(place.path, f"has {len(items)} items, but needs at least {rule.min_items}")
        for most in (rule.max_items, None if rule.items else len(rule.prefix_items)):
            if most is not None and len(items) > most:
                return Fault(place.path, f"has {len(items)} items, but takes at most {most}")
        if rule.unique_items and len(set(map(literal_of, items))) < len(items):
            return Fault(place.path, "has an item twice")
        found = Match()
        for position, item in enumerate(items):
            outcome = self.best(rule.item_at(position), item, place.at(position, len(items) > 1))
            if isinstance(outcome, Fault):
                return outcome
            found.extend(outcome)
        return found


def _member_literals(item: Any) -> dict[str, str]:
    members = item.items() if isinstance(item, dict) else ()
    return {key: "" if isinstance(member, dict | list) else literal_of(member) for key, member in members}


def _scalar(rule: Rule, item: Any, place: Place) -> Match | Fault:
    if rule.takes(item):
        return Match([Leaf(place, rule, item)])
    if limit := rule.broken_limit(item):
        return Fault(place.path, f"is {_shown(item)}, which breaks {limit[0]}: {limit[1]!s:.100}")
    return _unexpected(item, place, [rule])


def _unexpected(item: Any, place: Place, rules: Sequence[Rule]) -> Fault:
    return Fault(place.path, f"is {_shown(item)}", tuple(dict.fromkeys(_expected(rules))))


def _expected(rules: Sequence[Rule]) -> Iterator[str]:
    for rule in rules:
        yield from rule.literals if rule.kind == "enum" else [_KINDS[rule.kind]]


def _shown(item: Any) -> str:
    if isinstance(item, dict | list):
        return _KINDS["object" if isinstance(item, dict) else "array"]
    text = json.dumps(item, ensure_ascii=False)
    return text if len(text) <= 40 else text[:40] + "…"


# ======================================================================================================================
# pointer_parser.runtime.actions.alignment
# ======================================================================================================================
# Which of a form's tokens its utterance spells, and with which words.

# What a notation writes around a value: `en.person.alice`, `boston:_ci`, `want-01`, `<http://a.org/Oslo>`.
_MARKED = [
    re.compile(r"(<.*/)([^/]+)(>)"),
    re.compile(r"((?:[^\W\d][\w.]*[.:])??_?)([^\W_][^.:]*?)(:\D.*|-\d\d)?"),
    re.compile(r"()(.+?)(:\D.*)"),
]
_SEPARATORS = re.compile(r"([\W_]+)")

# How words may stand for a value, from the nearest way to the furthest.
_AS_KNOWN, _AS_SAID, _IN_DIGITS, _AS_STEM = range(4)


class AlignedCopy(NamedTuple):
    words: Sequence[int]
    # What the form has for them, and the slot and the string in which it stands.
    text: str
    slot: str
    quote: str


# Literal text, or a copy.
TokenPart = str | AlignedCopy
# By the index of each token that may be a copy: its parts, or None if the utterance does not spell it.
TokenAlignment = dict[int, list[TokenPart] | None]


def plain_words(words: Words, notation: Notation) -> list[bool]:
    """Which words may be copied outside strings."""
    return [_is_plain(words, index, notation) for index in range(len(words))]


def _is_plain(words: Words, index: int, notation: Notation) -> bool:
    """Whether a copy of the word leaves brackets, strings and comments alone."""
    word, start = words.words[index], words.spans[index][0]
    if word[0].isalnum():
        return True
    opens_comment = notation.split(words.text[start : start + 2].split()[0] + " x")[-1:] == []
    return not (word in notation.bracket_tokens or word in notation.quotes or word == "`" or opens_comment)


def copyable(tokens: Sequence[str], notation: Notation) -> Iterator[int]:
    """The indices of the tokens that may be values. Names of predicates, columns and keys never are."""
    for index, token in enumerate(tokens):
        is_structure = token in notation.bracket_tokens or token == " "
        following = "".join(tokens[index + 1 : index + 2])
        is_keyword = following == "=" and notation.head == "before" and not notation.has_clauses
        is_key = is_keyword or following == notation.key_mark != ""
        if not (is_structure or is_key or notation.is_name(token) or is_head(tokens, index, notation)):
            yield index


def is_head(tokens: Sequence[str], index: int, notation: Notation) -> bool:
    """Whether the token names the bracket beside it."""
    token = tokens[index]
    if token in notation.bracket_tokens or token[0] in notation.quotes or token in (",", ";", " "):
        return False
    if notation.head == "after":
        return index > 0 and tokens[index - 1] in notation.bracket_tokens and tokens[index - 1] in CLOSER
    return notation.head == "before" and tokens[index + 1 : index + 2] == ["("]


class Aligner:
    """Aligns one form with its utterance. It needs no symbols, style or slots for digits, which are learned from it."""

    def __init__(self, words: Words, task: Task) -> None:
        self.words, self.task, self.notation = words, task, task.notation
        self._copied: list[int] = []
        # What the next copy is the value of.
        self._slot = ""

    def align(self, tokens: Sequence[str]) -> TokenAlignment:
        limits = copy_limits(self.task.schema, tokens) if self.task.schema else {}
        values = {index for index in copyable(tokens, self.notation) if limits.get(index) != 0}
        alignment: TokenAlignment = {}
        for index, token in enumerate(tokens):
            if index in values and token not in self.task.never_copied:
                alignment[index] = self._place(token, limits.get(index))
            if not alignment.get(index):
                closes = token if token in self.notation.bracket_tokens and token not in CLOSER else ""
                self._slot = Symbol(token, closes=closes).slot_after(self._slot)
        return alignment

    def _place(self, token: str, most_copies: int | None) -> list[TokenPart] | None:
        parts = self._parts(token)
        if not parts or (most_copies and sum(isinstance(part, AlignedCopy) for part in parts) > most_copies):
            return None
        for index, part in enumerate(parts):
            if isinstance(part, str):
                self._slot = Symbol(part).slot_after(self._slot)
            else:
                parts[index] = part._replace(slot=self._slot)
                self._copied += part.words
        return parts

    def _parts(self, token: str) -> list[TokenPart] | None:
        """The token, or the text of a string, as copies and the marks around them."""
        if self.notation.is_string(token):
            value = self.notation.unquote(token)
            has_usual_escapes = self.notation.escape(value, token[0]) == token[1:-1]
            return self._cover(value, token[0]) if has_usual_escapes else None
        if token[0] in self.notation.quotes or not self.notation.is_bare_value(token):
            return None
        if copy := self._find(token, quote=""):
            return [copy]
        marked = next(filter(None, (pattern.fullmatch(token) for pattern in _MARKED)), None)
        prefix, core, suffix = marked.groups("") if marked else ("", token, "")
        parts = self._cover(core, quote="")
        if not parts and suffix.startswith(":") and "_" in core:
            # A typed constant may add to the name: `colorado_river:r`.
            name, mark, addition = core.rpartition("_")
            parts, suffix = self._cover(name, quote=""), mark + addition + suffix
        whole = [prefix, *(parts or ()), suffix]
        return whole if parts and all(self._is_harmless(part) for part in whole if isinstance(part, str)) else None

    def _is_harmless(self, piece: str) -> bool:
        """Whether a piece of a token, wherever the decoder puts it, opens no bracket, string or comment."""
        return self.notation.is_balanced(piece) and self.notation.split(piece + " x")[-1:] == ["x"]

    def _cover(self, value: str, quote: str) -> list[TokenPart] | None:
        if copy := self._find(value, quote):
            return [copy]
        pieces = _SEPARATORS.split(value)
        if len(pieces) == 1 or not any(pieces[::2]):
            return None
        if len(pieces) > 3 and not (pieces[0] and pieces[-1]):
            # Marks around a whole value, as in '%new york%'.
            before, after = "" if pieces[0] else pieces[1], "" if pieces[-1] else pieces[-2]
            if copy := self._find(value[len(before) : len(value) - len(after)], quote):
                return [before, copy, after]
        parts: list[TokenPart] = []
        for index, piece in enumerate(pieces):
            part = piece if index % 2 or not piece else self._find(piece, quote)
            if part is None:
                return None
            parts.append(part)
        return parts

    def _find(self, value: str, quote: str) -> AlignedCopy | None:
        following = self._copied[-1] + 1 if self._copied else 0

        def rank(place: tuple[Sequence[int], int]) -> tuple[int, ...]:
            """A whole value comes first, then the plainest match, then the next words, then words not yet copied."""
            run, distance = place
            return self.words.cuts_number(run), distance, run[0] != following, run[0] in self._copied

        places = list(self._places(value, quote))
        if not places:
            return None
        run, _ = min(places, key=rank) if len(places) > 1 else places[0]
        return AlignedCopy(run, value, self._slot, quote)

    def _places(self, value: str, quote: str) -> Iterator[tuple[Sequence[int], int]]:
        """Each run of words that may stand for the value, with how far from it that is."""
        for run in self._known_spans if self.task.lexicon.covers(self._slot) else ():
            texts = (written(self.words, run, style, self._slot, quote, self.task) for style in STYLES)
            if value in texts and self._is_copyable(run, quote):
                yield run, _AS_KNOWN
        for copy in self.words.copies(value, STYLES):
            if self._is_copyable(copy.words, quote):
                yield copy.words, _AS_SAID if copy.style in CASE_STYLES else _AS_STEM
        if value.lstrip("-")[:1].isdigit():
            yield from ((run, _IN_DIGITS) for run, digits in self.words.numbers.items() if digits == value)

    def _is_copyable(self, run: Sequence[int], quote: str) -> bool:
        return bool(quote) or all(_is_plain(self.words, word, self.notation) for word in run)

    @cached_property
    def _known_spans(self) -> list[range]:
        spans = {} if self.task.holds_all_words else self.task.lexicon.spans(self.words)
        return sorted(spans, key=len, reverse=True)


# ======================================================================================================================
# pointer_parser.runtime.actions.amr
# ======================================================================================================================
# AMR without variables and wiki links, after van Noord and Bos (2017), and the way back.
#
# A node is `(concept :role ...)`. A re-entrancy is the bare concept, and stands for the nearest node that has it.

_UNKNOWN = "amr-unknown"
_CONSTANT = re.compile(r'".*|[-+]|[-+]?\.?\d.*|imperative|expressive|interrogative', re.DOTALL)
# Deeper nodes are left out. penman reads by recursion.
_MAX_DEPTH = 60


def linearise(graph: str, notation: Notation) -> str:
    """
    >>> import mr_forms
    >>> amr = mr_forms.get_formalism("amr").notation
    >>> linearise('(w / want-01 :ARG0 (b / boy :wiki -) :ARG1 (g / go-02 :ARG0 b))', amr)
    '(want-01 :ARG0 (boy) :ARG1 (go-02 :ARG0 boy))'
    """
    tokens = [token for token in notation.split(graph) if token[0] != "~"]
    concepts = {
        name: concept for name, slash, concept in zip(tokens, tokens[1:], tokens[2:], strict=False) if slash == "/"
    }
    kept = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        is_link = (token == ":wiki" and after != "(") or (before == ":wiki" and token != "(")
        if not is_link and "/" not in (token, after):
            kept.append(token if before == "/" else concepts.get(token, token))
    return notation.join(kept)


@dataclass(eq=False)
class _Node:
    position: int
    concept: str = ""
    # A bare target is its text, with its position.
    edges: list[tuple[str, _Node | tuple[str, int]]] = field(default_factory=list)
    name: str = ""


def _read(text: str, notation: Notation) -> list[_Node]:
    """The nodes, root first. Tokens that have no place in a graph are passed over."""
    nodes = [_Node(0)]
    stack, role = [nodes[0]], ""
    for position, token in enumerate(notation.split(text)):
        node = stack[-1]
        if token == "(" and position:
            stack.append(_Node(position))
            if len(stack) <= _MAX_DEPTH:
                nodes.append(stack[-1])
                node.edges.append((role or ":mod", stack[-1]))
            role = ""
        elif token == ")":
            stack, role = stack[:-1] or stack, ""
        elif token[0] == ":":
            role = token if len(token) > 1 else ""
        elif token[0] in "(/~" or (token[0] == '"' and not (notation.is_string(token) and token.isprintable())):
            continue
        elif role:
            node.edges.append((role, (token, position)))
            role = ""
        elif not node.concept and token[0] != '"':
            node.concept = token
    return nodes


def restore(text: str, notation: Notation) -> str:
    """A graph in PENMAN notation, from any text.

    >>> import mr_forms
    >>> restore('(want-01 :ARG0 (boy) :ARG1 (go-02 :ARG0 boy', mr_forms.get_formalism("amr").notation)
    '(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))'
    """
    nodes = _read(text, notation)
    for node in list(nodes):
        node.concept = node.concept or _UNKNOWN
        for index, (role, target) in enumerate(node.edges):
            # A reference to a concept that is nowhere defined becomes its node.
            if isinstance(target, tuple) and not _CONSTANT.fullmatch(target[0]) and not _having(nodes, target[0]):
                nodes.append(_Node(target[1], target[0]))
                node.edges[index] = (role, nodes[-1])
    initials: Counter[str] = Counter()
    for node in sorted(nodes, key=lambda node: node.position):
        initial = node.concept[0].lower() if node.concept[0].isascii() and node.concept[0].isalpha() else "x"
        initials[initial] += 1
        node.name = initial + (str(initials[initial]) if initials[initial] > 1 else "")
    return _write(nodes[0], nodes)


def _having(nodes: list[_Node], concept: str) -> list[_Node]:
    return [node for node in nodes if node.concept == concept]


def _write(node: _Node, nodes: list[_Node]) -> str:
    edges = []
    for role, target in node.edges:
        if isinstance(target, _Node):
            edges.append(f" {role} {_write(target, nodes)}")
            continue
        atom, position = target
        candidates = [] if _CONSTANT.fullmatch(atom) else _having(nodes, atom)
        ranks = [
            (other is node, other.position > position, abs(other.position - position), other.name)
            for other in candidates
        ]
        edges.append(f" {role} {min(ranks)[-1] if ranks else atom}")
    return f"({node.name} / {node.concept}{''.join(dict.fromkeys(edges))})"


# ======================================================================================================================
# pointer_parser.runtime.actions.spacing
# ======================================================================================================================
# Words that touch in the utterance and stand apart in the form, as "5pm?" and "5 pm ?" do in a tokenised corpus.
#
# A few rows cannot teach the decoder that. So their spacing is applied by rule, and only an exception costs an action.

# By the kinds of two words that touch, whether a form parts them. The empty key stands for kinds that no row showed.
WordSpacing = Mapping[str, bool]

_SPACE, _NO_SPACE = " ", ""
_APOSTROPHES = frozenset("'’")


class _Meeting(NamedTuple):
    """Two words that touch, copied one after the other."""

    kinds: str
    # The place of the actions between their pointers.
    place: slice
    # The text of the symbol there, if there is one.
    between: str | None
    quote: str


def learn_spacing(rows: Iterable[tuple[Words, Sequence[Action]]]) -> dict[str, bool]:
    """What most rows do. It is empty if they keep the utterance's spacing."""
    votes: Counter[str] = Counter()
    for words, actions in rows:
        for meeting in _meetings(actions, words):
            for key in ("", meeting.kinds):
                votes[key] += 1 if meeting.between == _SPACE else -1
    spacing = {key: count > 0 for key, count in sorted(votes.items())}
    return spacing if any(spacing.values()) else {}


def without_usual_spaces(actions: Sequence[Action], words: Words, spacing: WordSpacing) -> list[Action]:
    """The actions as the decoder learns them."""
    return _changed(actions, words, spacing, {_SPACE: None, None: _NO_SPACE})


def with_usual_spaces(actions: Sequence[Action], words: Words, spacing: WordSpacing) -> list[Action]:
    """The way back: the actions that spell out the form."""
    return _changed(actions, words, spacing, {None: _SPACE, _NO_SPACE: None})


def _changed(
    actions: Sequence[Action], words: Words, spacing: WordSpacing, changes: Mapping[str | None, str | None]
) -> list[Action]:
    changed = list(actions)
    for kinds, place, between, quote in reversed(_meetings(actions, words) if spacing else []):
        if _is_parted(kinds, spacing) and between in changes:
            text = changes[between]
            changed[place] = [] if text is None else [Symbol(text, quote, quote)]
    return changed


def _meetings(actions: Sequence[Action], words: Words) -> list[_Meeting]:
    meetings, quote = [], ""
    for start, action in enumerate(actions, 1):
        if isinstance(action, Symbol):
            quote = action.leaves
        elif isinstance(action, int) and action + 1 < len(words) and not words.gap(action, action + 1):
            kinds = _kinds(words, action)
            match actions[start : start + 2]:
                case [int(following), *_] if following == action + 1:
                    meetings.append(_Meeting(kinds, slice(start, start), None, quote))
                case [Symbol(text=text), int(following)] if following == action + 1 and text in (_SPACE, _NO_SPACE):
                    meetings.append(_Meeting(kinds, slice(start, start + 1), text, quote))
    return meetings


def _kinds(words: Words, first: int) -> str:
    """Those of a word and the next. A mark also goes by what touches it on the right, as in "p.m" and "Ann's".

    >>> [_kinds(Words(text), 0) for text in ("5pm", "Ann's", "isn't", "now.", "p.m.")]
    ['0a', "a's", "a'a", 'a.', 'a.a']
    """
    left, right, *rest = words.words[first : first + 3]
    beyond = rest[0] if rest and not right[0].isalnum() and not words.gap(first + 1, first + 2) else ""
    return _kind(left) + _kind(right) + ("s" if beyond.lower() == "s" else _kind(beyond))


def _kind(word: str) -> str:
    """A number, a word, or the mark itself."""
    return "0" if word[:1].isdigit() else "a" if word[:1].isalpha() else word[:1]


def _is_parted(kinds: str, spacing: WordSpacing) -> bool:
    """An apostrophe is more often inside a word than between two, so only rows can part it."""
    return spacing.get(kinds, spacing[""] and _APOSTROPHES.isdisjoint(kinds))


# ======================================================================================================================
# pointer_parser.runtime.actions.transcription
# ======================================================================================================================
# An aligned form as actions: pointers for what is copied, and symbols for the rest.


class Transcriber:
    """Writes one aligned form as the actions of a task."""

    def __init__(self, words: Words, task: Task) -> None:
        self.words, self.task, self.notation = words, task, task.notation
        self.space = task.notation.space
        self.styles = (task.style, *(style for style in STYLES if style != task.style))
        # By the index of each token that is copied.
        self.sources: dict[int, list[Copy]] = {}
        # What the next copy is the value of.
        self.slot = ""

    def actions(self, tokens: Sequence[str], alignment: TokenAlignment) -> list[Action]:
        items: list[Symbol | Copy] = []
        for index, token in enumerate(tokens):
            aligned = None if token in self.task.never_copied else alignment.get(index)
            if parts := aligned and self._styled(aligned):
                self.sources[index] = [part for part in parts if isinstance(part, Copy)]
                for item in self._copy_items(token, parts):
                    self._append(items, item)
                    self.slot = item.slot_after(self.slot) if isinstance(item, Symbol) else self.slot
                continue
            symbol = self._symbol(token)
            self.slot = symbol.slot_after(self.slot)
            if index and self._joins_head_and_bracket(tokens, index):
                assert isinstance(items[-1], Symbol)
                symbol = items.pop().fuse(symbol)  # type: ignore[union-attr]
            items.append(symbol)
        return [action for item in items for action in self._spell_out(item)]

    def _joins_head_and_bracket(self, tokens: Sequence[str], index: int) -> bool:
        """Whether this token and the one before are a predicate's name and its bracket, which make one symbol."""
        return is_head(tokens, index if self.notation.head == "after" else index - 1, self.notation)

    def _styled(self, parts: list[TokenPart]) -> list[str | Copy] | None:
        """None if the task would write the words otherwise, as "two" in a slot for digits."""
        styled: list[str | Copy] = []
        for part in parts:
            if isinstance(part, str):
                styled.append(part)
                continue
            slot = part.slot if any(isinstance(earlier, str) and earlier for earlier in styled) else self.slot
            texts = (written(self.words, part.words, style, slot, part.quote, self.task) for style in self.styles)
            style = next((style for style, text in zip(self.styles, texts, strict=True) if text == part.text), None)
            if style is None:
                return None
            styled.append(Copy(part.words, style))
        return styled

    def _written(self, copy: Copy, quote: str) -> str:
        return written(self.words, copy.words, copy.style, self.slot, quote, self.task)

    def _symbol(self, token: str) -> Symbol:
        text = self.space + token + self.space
        if token not in self.notation.bracket_tokens:
            return Symbol(text)
        return Symbol(text, opens=token) if token in CLOSER else Symbol(text, closes=token)

    def _copy_items(self, token: str, parts: list[str | Copy]) -> Iterator[Symbol | Copy]:
        """The token's copies, and a symbol for all that is written before, between and after them."""
        quote = token[0] if self.notation.is_string(token) else ""
        # The text since the last copy, and the string that is open where it starts.
        text, inside, is_first = quote, "", True
        for part in parts:
            if isinstance(part, str):
                text += self.notation.escape(part, quote) if quote else part
                continue
            if is_first and text:
                yield Symbol(self.space + text, leaves=quote)
            elif not is_first:
                yield Symbol(text, inside, quote)
            yield part
            text, inside, is_first = "", quote, False
        if text or quote:
            yield Symbol(text + quote + self.space, inside)

    def _append(self, items: list[Symbol | Copy], item: Symbol | Copy) -> None:
        """Copies in a row make one run of pointers, wherever that spells the space that is wanted between them."""
        if isinstance(item, Copy) and items and isinstance(items[-1], Copy):
            items.append(Symbol(self.space))
        match items[-2:], item:
            case [Copy() as before, Symbol() as between], Copy() if self._runs_on(before, between, item):
                items[-2:] = [Copy((*before.words, *item.words), item.style)]
            case _:
                items.append(item)

    def _runs_on(self, before: Copy, between: Symbol, after: Copy) -> bool:
        if self.slot in self.task.digit_slots:
            return False
        if before.style != after.style or before.style not in ("lower", "same", "upper"):
            return False
        if self.words.gap(before.words[-1], after.words[0]) != between.text:
            return False
        run = restyle(self.words.spell([*before.words, *after.words]), before.style)
        if self._written(Copy((*before.words, *after.words), before.style), between.inside) != run:
            return False
        return bool(between.inside) or self.notation.is_bare_value(run)

    def _spell_out(self, item: Symbol | Copy) -> list[Action]:
        if isinstance(item, Symbol):
            return [item]
        return [*item.words] if item.style == self.task.style else [*item.words, item.style]


# ======================================================================================================================
# pointer_parser.runtime.actions.vocabulary
# ======================================================================================================================
# One task's actions: forms to actions, actions to ids, and back.

# Ids: these two, the styles, the task's symbols, and then a pointer for each word. END also starts a sequence.
END, UNKNOWN, FIRST_STYLE = 0, 1, 2
FIRST_SYMBOL = FIRST_STYLE + len(STYLES)


def table_size(task: Task) -> int:
    return FIRST_SYMBOL + len(task.symbols)


class Vocabulary:
    def __init__(self, task: Task) -> None:
        self.task, self.notation = task, task.notation
        self.size = table_size(task)
        self._table: list[Symbol | str] = [*STYLES, *task.symbols]
        self._ids = {action: index for index, action in enumerate(self._table, FIRST_STYLE)}

    @cached_property
    def _beginnings(self) -> set[str]:
        return {symbol.text[:end] for symbol in self.task.symbols for end in range(len(symbol.text) + 1)}

    def tokens(self, form: str) -> list[str]:
        return self.notation.split(
            linearise(form, self.notation) if self.notation.is_graph else self.notation.plain(form)
        )

    def transcribe(self, form: str, words: Words) -> list[Action]:
        """The form's actions, token by token."""
        tokens = self.tokens(form)
        return Transcriber(words, self.task).actions(tokens, Aligner(words, self.task).align(tokens))

    def shorten(self, actions: Sequence[Action]) -> list[Action]:
        """Fuse symbols into the longest that the task knows, and leave the last brackets to END."""
        fused: list[Action] = []
        start = 0
        while start < len(actions):
            best, end = actions[start], start + 1
            joined = best
            for index in range(start + 1, len(actions)):
                following = actions[index]
                if not (isinstance(joined, Symbol) and isinstance(following, Symbol)):
                    break
                joined = joined.fuse(following)
                if joined.text not in self._beginnings:
                    break
                if joined in self._ids:
                    best, end = joined, index + 1
            fused.append(best)
            start = end
        while fused and isinstance(fused[-1], Symbol) and fused[-1].only_closes:
            fused.pop()
        return fused

    def to_actions(self, form: str, words: Words) -> list[Action]:
        return without_usual_spaces(self.shorten(self.transcribe(form, words)), words, self.task.spacing)

    def to_form(self, actions: Iterable[Action], words: Words) -> str:
        form = render(with_usual_spaces(list(actions), words, self.task.spacing), words, self.task)
        return restore(form, self.notation) if self.notation.is_graph else form

    def to_ids(self, actions: Iterable[Action]) -> list[int]:
        """A symbol that training never showed is UNKNOWN, which the decoder cannot emit."""
        return [*(self.size + a if isinstance(a, int) else self._ids.get(a, UNKNOWN) for a in actions), END]

    def from_ids(self, ids: Iterable[int]) -> list[Action]:
        return [id - self.size if id >= self.size else self._table[id - FIRST_STYLE] for id in ids if id > UNKNOWN]


# ======================================================================================================================
# pointer_parser.model.configuration
# ======================================================================================================================
# The parser's configuration.

ARCHITECTURES = ("single", "1-to-n", "1-to-1")


class _InstalledPipelines(dict[str, Any]):
    """`custom_pipelines` where mrkit is imported: `pipeline()` learns the task from it, and takes the installed class.

    For a model, transformers prefers the installed class by itself. The folder's pipeline would not fit that model.
    """

    def __contains__(self, task: object) -> bool:
        return False


class PointerParserConfig(PreTrainedConfig):
    """`tasks` are plain data in today's format, which `read_tasks` makes objects of."""

    model_type = CHECKPOINT_TYPE
    sub_configs: ClassVar[dict[str, Any]] = {"encoder_config": AutoConfig}
    # What Seq2SeqTrainer pads actions with.
    pad_token_id: ClassVar[int] = END

    format_version: int | None = None
    encoder_config: Any = None
    architecture: str = "1-to-1"
    tasks: list[dict[str, Any]] = field(default_factory=list)
    # The base and the parsers from it have a branch of this many layers, which learns in the encoder's place.
    branch_layers: int = 0
    decoder_layers: int = 2
    decoder_size: int = 256
    decoder_heads: int = 4
    decoder_feedforward: int = 1024
    dropout: float = 0.1
    label_smoothing: float = 0.0
    tagging: float = 0.0
    max_utterance_tokens: int = 256
    # The pattern of a word that can be pointed at.
    segmenter: str = ""
    # Whether words that share a token, as Thai syllables do, are told apart. Before format 3 they were not.
    splits_tokens: bool = False
    # Of the files that were saved with it.
    weights_checksum: str | None = None
    tokenizer_checksum: str | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        self.store_tasks(read_tasks(self.tasks, self.format_version or FORMAT_VERSION))
        self.segmenter = stored_segmenter(
            {"segmenter": self.segmenter, "parts_units": kwargs.pop("parts_units", False)}
        )
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**(self.encoder_config or {"model_type": "bert"}))
        super().__post_init__(**kwargs)  # type: ignore[no-untyped-call]
        self._name_classes()

    def _name_classes(self) -> None:
        self.update(copy.deepcopy(REMOTE_CLASSES))
        if not self.is_remote_code():
            self.custom_pipelines: dict[str, Any] = _InstalledPipelines(self.custom_pipelines)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Also writes the remote code, so that the folder runs where mrkit is not installed."""
        # `pipeline()` has put classes in the place of their names.
        self._name_classes()
        shared = copy.copy(self)
        shared.store_tasks(task.shareable() for task in self.read_tasks())
        super(PointerParserConfig, shared).save_pretrained(save_directory, *args, **kwargs)
        for name, code in checkpoint_code().items():
            Path(save_directory, name).write_text(code, encoding="utf-8")

    @property
    def task_names(self) -> list[str]:
        return [task["name"] for task in self.tasks]

    @property
    def layer_count(self) -> int:
        """Of the encoder as it was published."""
        return int(self.encoder_config.num_hidden_layers + self.branch_layers)

    @property
    def is_calibrated(self) -> bool:
        return any(task["calibration"] for task in self.tasks)

    def task_index(self, name: str | None) -> int:
        return task_index({task["name"]: task["is_default"] for task in self.tasks}, name)

    def read_tasks(self) -> list[Task]:
        return read_tasks(self.tasks, FORMAT_VERSION)

    def store_tasks(self, tasks: Iterable[Task]) -> None:
        self.tasks, self.format_version = [task.to_data() for task in tasks], FORMAT_VERSION


# ======================================================================================================================
# pointer_parser.model.decoder
# ======================================================================================================================
# The Transformer decoder, whose one softmax covers a task's symbols and the utterance's words.

# Keys and values, each of shape (rows, heads, positions, head size).
KeysValues = tuple[Tensor, Tensor]
_PLACES_IN_A_TOKEN = 8


@dataclass
class Memory:
    """All that decoding needs from a batch of utterances, computed once."""

    symbols: Tensor
    symbol_bias: Tensor
    attended: list[KeysValues]
    attention_mask: Tensor
    word_keys: Tensor
    word_mask: Tensor
    # What the decoder is fed for a copy of each word, and while each word (or none) is the next to be copied.
    as_copied: Tensor
    as_next: Tensor

    def select(self, rows: Tensor) -> Memory:
        attended = [(keys[rows], values[rows]) for keys, values in self.attended]
        per_row = (self.attention_mask, self.word_keys, self.word_mask, self.as_copied, self.as_next)
        return Memory(self.symbols, self.symbol_bias, attended, *(tensor[rows] for tensor in per_row))


def pick(states: Tensor, indices: Tensor) -> Tensor:
    return states.gather(1, indices[..., None].expand(-1, -1, states.shape[-1]))


def sinusoids(positions: Tensor, size: int) -> Tensor:
    angles = positions[:, None] * torch.exp(
        torch.arange(0, size, 2, device=positions.device) * (-math.log(2000) / size)
    )
    return 0.5 * torch.cat([angles.sin(), angles.cos()], -1)[:, :size]


def places_in_tokens(word_positions: Tensor) -> Tensor:
    """For each word, one number for how far into its token it is, and whether another word follows it there."""
    order = torch.arange(word_positions.shape[1], device=word_positions.device)
    shares_token = word_positions[:, :, None] == word_positions[:, None, :]  # (rows, words, words)
    before = (shares_token & (order < order[:, None])).sum(-1)
    after = (shares_token & (order > order[:, None])).sum(-1)
    return (2 * before.clamp(max=_PLACES_IN_A_TOKEN // 2 - 1) + after.clamp(max=1)) * (word_positions > 0)


class Layer(nn.Module):
    def __init__(self, config: PointerParserConfig) -> None:
        super().__init__()
        size = config.decoder_size
        self.heads = config.decoder_heads
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(3))
        self.self_in, self.self_out = nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.cross_query, self.cross_out = nn.Linear(size, size), nn.Linear(size, size)
        self.cross_memory = nn.Linear(size, 2 * size)
        self.expand = nn.Linear(size, config.decoder_feedforward)
        self.contract = nn.Linear(config.decoder_feedforward, size)
        self.dropout = nn.Dropout(config.dropout)

    def split(self, states: Tensor, parts: int) -> tuple[Tensor, ...]:
        return torch.unflatten(states, -1, (parts, self.heads, -1)).permute(2, 0, 3, 1, 4).unbind()

    def forward(
        self, states: Tensor, attended: KeysValues, mask: Tensor, cache: KeysValues | None, stepwise: bool
    ) -> tuple[Tensor, KeysValues]:
        """The second axis of `states` runs over positions, or with `stepwise` over the beams at one position."""
        normed = self.norms[0](states)
        query, keys, values = self.split(self.self_in(normed.flatten(0, 1)[:, None] if stepwise else normed), 3)
        if cache:
            keys, values = torch.cat([cache[0], keys], 2), torch.cat([cache[1], values], 2)
        mixed = functional.scaled_dot_product_attention(query, keys, values, is_causal=not stepwise)
        states = states + self.dropout(self.self_out(mixed.transpose(1, 2).reshape(states.shape)))
        (query,) = self.split(self.cross_query(self.norms[1](states)), 1)
        mixed = functional.scaled_dot_product_attention(query, *attended, attn_mask=mask)
        states = states + self.dropout(self.cross_out(mixed.transpose(1, 2).flatten(2)))
        return states + self.dropout(self.contract(self.expand(self.norms[2](states)).relu())), (keys, values)


class Decoder(nn.Module):
    def __init__(self, config: PointerParserConfig, encoder_size: int, text_size: int) -> None:
        super().__init__()
        self.size = size = config.decoder_size
        self.bridge, self.bridge_norm = nn.Linear(encoder_size, size), nn.LayerNorm(size)
        self.lexical = nn.Linear(text_size, size, bias=False)
        self.in_token = nn.Embedding(_PLACES_IN_A_TOKEN, size, padding_idx=0) if config.splits_tokens else None
        self.word_roles = nn.Linear(size, 3 * size)
        self.parent, self.sibling = nn.Linear(size, size, bias=False), nn.Linear(size, size, bias=False)
        self.arguments, self.depths = nn.Embedding(12, size), nn.Embedding(16, size)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.decoder_layers))
        self.norm = nn.LayerNorm(size)
        # A query for the words, and how much to favour the next word and those that are copied already.
        self.pointer = nn.Linear(size, size + 2)
        self.dropout = nn.Dropout(config.dropout)

    def reset_projections(self) -> None:
        """Scaled by their inputs. At transformers' usual 0.02, so narrow a decoder is slow to start learning."""
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear) and module is not self.lexical:
                is_added = name.endswith(("_out", "contract", "parent", "sibling"))
                nn.init.normal_(module.weight, std=module.in_features**-0.5 * (0.4 if is_added else 0.8))
        if self.in_token is not None:
            nn.init.normal_(self.in_token.weight[1:], std=0.5)

    def remember(self, encoded: Tensor, mask: Tensor, word_positions: Tensor, symbols: Tensor, bias: Tensor) -> Memory:
        states = self.dropout(self.bridge_norm(self.bridge(encoded)))
        # Position 0 pads the words, so the first token's state stands for "no next word".
        positions = functional.pad(word_positions, (0, 1))
        words = pick(states, positions)
        if self.in_token is not None:
            words = words + self.in_token(places_in_tokens(positions))
        keys, as_copied, as_next = self.word_roles(words).chunk(3, -1)
        attended = [layer.split(layer.cross_memory(states), 2) for layer in self.layers]  # type: ignore[operator]
        word_mask = word_positions > 0
        return Memory(
            symbols, bias, attended, mask[:, None, None, :].bool(), keys[:, :-1], word_mask, as_copied, as_next
        )

    def _embed(self, memory: Memory, actions: Tensor) -> Tensor:
        count = len(memory.symbols)
        symbols = functional.embedding(actions.clamp(max=count - 1), memory.symbols) * math.sqrt(self.size)
        return torch.where(
            (actions >= count)[..., None], pick(memory.as_copied, (actions - count).clamp(min=0)), symbols
        )

    def _embed_places(self, memory: Memory, places: Tensor) -> Tensor:
        parents, siblings, arguments, depths = places.unbind(-1)
        counts = self.arguments(arguments.clamp(max=self.arguments.num_embeddings - 1))
        counts = counts + self.depths(depths.clamp(max=self.depths.num_embeddings - 1))
        relatives: Tensor = self.parent(self._embed(memory, parents)) + self.sibling(self._embed(memory, siblings))
        return torch.add(relatives, counts * math.sqrt(self.size))

    def forward(
        self,
        memory: Memory,
        previous: Tensor,
        places: Tensor,
        next_words: Tensor,
        copied: Tensor,
        cache: list[KeysValues] | None = None,
    ) -> tuple[Tensor, list[KeysValues]]:
        """Logits for whole sequences or, given a `cache` (empty at first), for one more step of each beam.

        `next_words` are the words after those copied last, and `copied` flags every word copied so far.
        """
        start = cache[0][0].shape[2] if cache else 0
        positions = torch.arange(start, start + (previous.shape[1] if cache is None else 1), device=previous.device)
        states = self._embed(memory, previous) + self._embed_places(memory, places)
        states = states + pick(memory.as_next, next_words) + sinusoids(positions, self.size).to(states.dtype)
        states, kept = self.dropout(states), []
        for index, layer in enumerate(self.layers):
            past = cache[index] if cache else None
            states, present = layer(states, memory.attended[index], memory.attention_mask, past, cache is not None)
            kept.append(present)
        states = self.norm(states)
        query, to_next, to_copied = self.pointer(states).split([self.size, 1, 1], -1)
        is_next = next_words[..., None] == torch.arange(copied.shape[-1], device=copied.device)
        pointers = query @ memory.word_keys.mT / math.sqrt(self.size) + to_next * is_next + to_copied * copied
        pointers = pointers.float().masked_fill(~memory.word_mask[:, None], -math.inf)
        return torch.cat([functional.linear(states, memory.symbols, memory.symbol_bias).float(), pointers], -1), kept


# ======================================================================================================================
# pointer_parser.runtime.actions.tree_state
# ======================================================================================================================
# Where a sequence of actions stands in its form: which brackets and strings are open, and under what.

# The edges of an action: a bracket or separator as itself, or one of these.
START, FINISH, POINTER, STYLE, _TOKEN, _MID_TOKEN = "^", "$", "p", "s", "w", "+"


def edges(action: Action) -> tuple[str, str]:
    """What an action begins and ends with."""
    if not isinstance(action, Symbol):
        return (POINTER, POINTER) if isinstance(action, int) else (STYLE, STYLE)
    return _edge(action.text, bool(action.inside)), _edge(action.text[::-1], bool(action.leaves))


def _edge(text: str, in_string: bool) -> str:
    first = text.lstrip()[:1]
    if in_string or not first:
        return _MID_TOKEN
    if first in "()[]{},;":
        return first
    return _TOKEN if text[0] == " " else _MID_TOKEN


class TreeLevel(NamedTuple):
    """The inside of one open bracket."""

    # The actions that name the bracket and its last argument so far.
    parent: int = END
    sibling: int = END
    arguments: int = 0


class TreeState(NamedTuple):
    # What the last action ended with.
    edge: str = START
    quote: str = ""
    opened: str = ""
    levels: tuple[TreeLevel, ...] = (TreeLevel(),)
    # The last action opened a bracket without naming it, so the next one does.
    unnamed: bool = False
    # What a copy here is the value of, and the last action that named a slot.
    slot: str = ""
    named: int = END

    def tag(self, first_pointer: int) -> int:
        """The symbol under which a copy here stands."""
        under = self.named if self.slot else self.levels[-1].parent
        return under if under < first_pointer else UNKNOWN

    @property
    def place(self) -> tuple[int, int, int, int]:
        """What the decoder is told of where it is in the tree: the innermost level, and the depth."""
        return *self.levels[-1], len(self.opened)


class TreeTracker:
    def __init__(self, task: Task) -> None:
        self._symbols = task.symbols
        self._first_pointer = table_size(task)
        self._last_edges = [edges(symbol)[1] for symbol in task.symbols]
        self._slots = [symbol.slot_after("") for symbol in task.symbols]
        self._has_name = [any(map(str.isalnum, symbol.text)) for symbol in task.symbols]
        # In a graph, the name before a bracket is a role. The node's own name comes inside.
        self._is_graph = task.notation.is_graph

    def advance(self, state: TreeState, action: int) -> TreeState:
        levels = list(state.levels)
        if state.unnamed:
            levels[-2] = levels[-2]._replace(sibling=action)
            levels[-1] = TreeLevel(parent=action)
        if action < FIRST_SYMBOL:
            return TreeState(STYLE, state.quote, state.opened, tuple(levels), False, state.slot, state.named)
        if action < self._first_pointer:
            return self._after_symbol(state, levels, action)
        if not state.unnamed:
            starts_argument = state.edge != POINTER
            levels[-1] = TreeLevel(levels[-1].parent, action, levels[-1].arguments + starts_argument)
        return TreeState(POINTER, state.quote, state.opened, tuple(levels), False, state.slot, state.named)

    def _after_symbol(self, state: TreeState, levels: list[TreeLevel], action: int) -> TreeState:
        index = action - FIRST_SYMBOL
        symbol, edge, has_name = self._symbols[index], self._last_edges[index], self._has_name[index]
        depth = max(len(state.opened) - len(symbol.closes), 0)
        del levels[depth + 1 :]
        is_argument = symbol.opens or (has_name and not state.unnamed)
        if is_argument:
            levels[-1] = TreeLevel(levels[-1].parent, action, levels[-1].arguments + 1)
        levels += [TreeLevel(parent=action)] * len(symbol.opens)
        ends_by_opening = bool(symbol.opens) and edge in "([{"
        unnamed = ends_by_opening and (self._is_graph or not has_name)
        slot = self._slots[index] or ("" if symbol.closes else state.slot)
        named = action if self._slots[index] else state.named
        return TreeState(edge, symbol.leaves, state.opened[:depth] + symbol.opens, tuple(levels), unnamed, slot, named)

    def places(self, actions: Iterable[int]) -> list[int]:
        """The place at which each action is chosen, one after the other."""
        state, places = TreeState(), list[int]()
        for action in actions:
            places += state.place
            state = self.advance(state, action)
        return places

    def tags(self, actions: Iterable[int], word_count: int) -> list[int]:
        """Two for each word: the symbol under which a copy starts at it, and the one under which it is copied.

        END stands for a word that is not copied, and UNKNOWN for one at which a copy goes on.
        """
        tags, state = [END] * (2 * word_count), TreeState()
        for action in actions:
            if (word := action - self._first_pointer) >= 0:
                under = state.tag(self._first_pointer)
                tags[2 * word : 2 * word + 2] = UNKNOWN if state.edge == POINTER else under, under
            state = self.advance(state, action)
        return tags


# ======================================================================================================================
# pointer_parser.runtime.decoding.copy_spans
# ======================================================================================================================
# Where a copy of an utterance's words may start and stop, so that it cuts no value in two.

# A copy that has to pass a check is sought among runs of at most this many words.
_LONGEST_CHECKED = 24
_IN_NAMES, BEFORE_UNIT = "-‐‑'’.&@", "unit"

# Whether a copy will do, given its text as the form will write it.
CopyCheck = Callable[[str], object]
# By its first word and its last: a flag for each style in which a run passes a check.
PassingRuns = dict[int, dict[int, list[bool]]]


def inner_marks(words: Words) -> list[str]:
    """For each word: what joins it and the next into one, as in "Ng-Li", "3.5" or "7pm". Else it is empty."""
    marks = [""] * len(words)
    for index, (word, following) in enumerate(pairwise(words.words)):
        if words.gap(index, index + 1) or not word[-1].isalnum():
            continue
        after = words.words[index + 2] if index + 2 < len(words) and not words.gap(index + 1, index + 2) else " "
        is_in_number = word.isdigit() and following in ",:/" and after[0].isdigit()
        # A possessive is no part of a name.
        is_in_name = following in _IN_NAMES and after[0].isalnum() and following + after.lower() not in ("'s", "’s")
        if is_in_number or is_in_name:
            marks[index] = marks[index + 1] = following
        elif word.isdigit() and following.isascii() and following.isalpha():
            marks[index] = BEFORE_UNIT
    return marks


def value_joints(words: Words) -> dict[int, str]:
    """By each word after which a number or an address goes on: the kind of joint, which rows may show to be a cut.

    >>> value_joints(Words("minus five at 8:15"))
    {0: 'minus 0', 3: '0 :', 4: ': 0'}
    """
    joints = {index: "address" for address in words.addresses for index in address[:-1]}
    for number in words.numbers:
        parts = [words.words[index] for index in number]
        kinds = ["0" if as_digits(part, words.language) else part.lower() for part in parts]
        joints |= {index: " ".join(pair) for index, pair in zip(number, pairwise(kinds), strict=False)}
    return joints


class Boundaries(NamedTuple):
    """How an utterance may be copied into one slot. The first three have a flag for each word."""

    copyable: Flags
    may_start: Flags
    may_stop: list[bool]
    # The numbers, dates and addresses of several words, which a grammar has found.
    values: list[range]


class CopySpans:
    """One utterance, as one task may copy it."""

    def __init__(self, words: Words, task: Task) -> None:
        self.words, self._task = words, task
        self._boundaries: dict[tuple[str, str], Boundaries] = {}
        self._passing: dict[tuple[str, str, CopyCheck], PassingRuns] = {}

    @cached_property
    def plain(self) -> Flags:
        return np.array(plain_words(self.words, self._task.notation), bool)

    @cached_property
    def _joints(self) -> dict[int, str]:
        # Where nothing was learned, forms that hold all words may well put a bracket inside a number.
        return {} if self._task.holds_all_words and not self._task.copying else value_joints(self.words)

    @cached_property
    def _in_names(self) -> set[int]:
        """The words after which a name goes on, at a mark where no row has cut one."""
        rules = self._task.copying
        marks = inner_marks(self.words) if rules or not self._task.holds_all_words else []
        return {index for index, mark in enumerate(marks) if mark and not (rules and mark in rules.cuts)}

    def boundaries(self, slot: str, quote: str) -> Boundaries:
        if (slot, quote) not in self._boundaries:
            self._boundaries[slot, quote] = self._find_boundaries(slot, quote)
        return self._boundaries[slot, quote]

    def _find_boundaries(self, slot: str, quote: str) -> Boundaries:
        copyable = np.ones(len(self.words), bool) if quote else self.plain.copy()
        in_names = {index for index in self._in_names if copyable[index + 1]}
        if slot in self._task.digit_slots and not quote:
            in_names -= set(self._before_units())
            # A number is written in digits, so its own marks do no harm.
            copyable[[index for number, digits in self.words.numbers.items() if digits for index in number]] = True
        for number in self._in_another_unit(slot):
            copyable[number.start : number.stop] = False
        in_values = self._in_values(slot)
        may_stop = [index not in in_names and index not in in_values for index in range(len(self.words))]
        may_start = copyable & np.array([True, *may_stop[:-1]])
        return Boundaries(copyable, may_start, may_stop, list(_joined(in_values)))

    def _before_units(self) -> Iterator[int]:
        """Where a number is wanted, "10km" and "ten-minute" have one."""
        words = self.words.words
        for number in self.words.numbers:
            after = "".join(words[number.stop : number.stop + 2]).lstrip("-‐‑")
            if after[:1].isalpha():
                yield number.stop - 1

    def _in_another_unit(self, slot: str) -> list[range]:
        """The 2 of "2 hours" is no value for a slot that counts minutes."""
        unit = self._task.copying and self._task.copying.time_units.get(slot)
        return (
            [number for number in self.words.numbers if self.words.time_units(number) not in ("", unit)] if unit else []
        )

    def _in_values(self, slot: str) -> set[int]:
        """The words after which a number, an address or a date goes on."""
        rules = self._task.copying or CopyRules()
        cuts = {*rules.value_cuts.get(slot, ()), *rules.value_cuts.get(ANY_SLOT, ())}
        inside = {index for index, joint in self._joints.items() if joint not in cuts}
        dates = (date for format in rules.date_slots.get(slot, ()) for date in self.words.dates(format))
        return inside.union(*(date[:-1] for date in dates))

    def passing(self, check: CopyCheck, slot: str, quote: str) -> PassingRuns:
        """The whole runs of words whose text passes a check."""
        if (slot, quote, check) not in self._passing:
            task, runs = self._task, PassingRuns()
            styles = {task.style, *(task.copying.styles if task.copying else STYLES)}
            for run in self._whole_runs(self.boundaries(slot, quote)):
                texts = {style: written(self.words, run, style, slot, quote, task) for style in styles}
                good = set(filter(check, set(texts.values())))
                if good:
                    runs.setdefault(run[0], {})[run[-1]] = [texts.get(style) in good for style in STYLES]
            self._passing[slot, quote, check] = runs
        return self._passing[slot, quote, check]

    def _whole_runs(self, boundaries: Boundaries) -> Iterator[range]:
        for first in np.flatnonzero(boundaries.may_start).tolist():
            for last in range(first, min(first + _LONGEST_CHECKED, len(self.words))):
                if not boundaries.copyable[last]:
                    break
                if boundaries.may_stop[last]:
                    yield range(first, last + 1)


def _joined(joints: set[int]) -> Iterator[range]:
    """The runs of words that these joints hold together."""
    for first in sorted(joints):
        if first - 1 not in joints:
            last = first
            while last in joints:
                last += 1
            yield range(first, last + 1)


# ======================================================================================================================
# pointer_parser.runtime.decoding.constraint
# ======================================================================================================================
# The one interface of all that steers the search.
#
# To add a constraint, write a subclass in a file beside this one, and list it in `constraints.CONSTRAINTS`:
#
#     class NoCapitals(Constraint):
#         def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
#             keep_only(scores.pointers, [word.islower() for word in prefix.words.words])


class Prefix(NamedTuple):
    """The start of a form for one utterance."""

    # Which runs of the utterance's words are whole values.
    spans: CopySpans
    # The ids of its actions, and the brackets and strings that they leave open.
    actions: tuple[int, ...] = ()
    tree: TreeState = TreeState()
    # The words of its last copy, from the first to the last.
    copy: range = range(0)
    # For each word and symbol, how many nats less likely that tag is than the word's best. So none is above 0.
    tags: Floats | None = None

    @property
    def words(self) -> Words:
        return self.spans.words

    @property
    def is_copying(self) -> bool:
        """Whether the last action was a pointer, so that another would go on with the same copy."""
        return self.tree.edge == POINTER


class NextScores:
    """The log-probability of each action that may come next. Its parts are views of `all`, to be changed in place."""

    def __init__(self, scores: Floats, first_pointer: int) -> None:
        self.all = scores
        self.end = scores[END : END + 1]
        # One for each of `STYLES`, for each of the task's symbols, and for each word of the utterance.
        self.styles = scores[FIRST_STYLE:FIRST_SYMBOL]
        self.symbols = scores[FIRST_SYMBOL:first_pointer]
        self.pointers = scores[first_pointer:]

    def forbid_stopping(self) -> None:
        """A copy stops at any action but a pointer."""
        self.all[: len(self.all) - len(self.pointers)] = -np.inf


def keep_only(scores: Floats, allowed: Flags | Sequence[bool] | bool) -> None:
    """Forbid the actions that have no flag."""
    if allowed is not True:
        np.copyto(scores, -np.inf, where=np.logical_not(allowed))


def keep_word(pointers: Floats, word: int | None) -> None:
    """Forbid every pointer but that to one word, if there is one."""
    keep_only(pointers, np.arange(len(pointers)) == word)


class Constraint:
    """One is made for each task, and threads share it. All that it remembers of a form is in a state of its own."""

    def __init__(self, task: Task) -> None:
        self.task, self.first_pointer = task, table_size(task)

    @classmethod
    def suits(cls, task: Task) -> bool:
        """Whether the task has any use for it."""
        return True

    def start(self, words: Words) -> Any:
        """Its state before the first action. With None, it stays out of this utterance's search."""
        return ()

    def advance(self, state: Any, action: int, prefix: Prefix) -> Any:
        """Its state after an action, which is the last of `prefix`. Beams share a state, so none is changed."""
        return state

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        """Forbid or penalise next actions. The search relies on no score being raised above 0."""

    def final_penalty(self, prefix: Prefix, state: Any) -> float:
        """What counts against a whole form, in nats."""
        return 0.0


# ======================================================================================================================
# pointer_parser.runtime.decoding.brackets
# ======================================================================================================================
# A form's brackets and strings are balanced, and its tokens meet as they do in the rows.


class Brackets(Constraint):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._follows = task.follows | {POINTER + POINTER}
        # No symbol depends on brackets further out than this.
        self._reach = max((len(symbol.closes) for symbol in task.symbols), default=0) + 1
        self._masks: dict[tuple[str, str, str], tuple[Flags, bool]] = {}

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        key = (prefix.tree.edge, prefix.tree.quote, prefix.tree.opened[-self._reach :])
        if key not in self._masks:
            self._masks[key] = self._mask(*key)
        allowed, may_copy = self._masks[key]
        keep_only(scores.all[: self.first_pointer], allowed)
        keep_only(scores.pointers, may_copy)

    def _mask(self, edge: str, quote: str, opened: str) -> tuple[Flags, bool]:
        """A flag for each id below the pointers, and whether a word may be copied."""
        needs_root = self.task.single_root and edge == START
        is_complete = self.task.single_root and edge != START and not opened

        def follows(first: str) -> bool:
            return edge + first in self._follows

        def fits(symbol: Symbol) -> bool:
            if is_complete or (needs_root and not symbol.opens):
                return False
            to_close = "".join(OPENER[closer] for closer in reversed(symbol.closes))
            return symbol.inside == quote and opened.endswith(to_close) and follows(edges(symbol)[0])

        styles = [follows(STYLE)] * len(STYLES)
        symbols = [fits(symbol) for symbol in self.task.symbols]
        copies = follows(POINTER) and not is_complete and not needs_root
        # Ending closes all that is open, so it may come wherever a closing bracket may.
        closes = bool(opened) and not quote and any(map(follows, ")]}"))
        is_stuck = not any([*styles, *symbols, copies])
        ends, unknown = follows(FINISH) or closes or is_stuck, False
        return np.array([ends, unknown, *styles, *symbols]), copies


# ======================================================================================================================
# pointer_parser.runtime.decoding.copy_checks
# ======================================================================================================================
# Copies whose text has to pass a check, such as the pattern that the rows show for a slot.


def keep_to_check(scores: NextScores, prefix: Prefix, check: CopyCheck, usual_style: str) -> None:
    """Let a copy start, go on and stop only where it ends up as a run of words that passes."""
    runs = prefix.spans.passing(check, prefix.tree.slot, prefix.tree.quote)
    if not prefix.is_copying:
        keep_only(scores.pointers, [first in runs for first in range(len(scores.pointers))])
        return
    ends, last = runs[prefix.copy.start], prefix.copy.stop - 1
    keep_word(scores.pointers, last + 1 if max(ends) > last else None)
    styles = ends.get(last, [False] * len(STYLES))
    keep_only(scores.styles, styles)
    if not styles[STYLES.index(usual_style)]:
        keep_only(scores.symbols, False)
        keep_only(scores.end, False)


class CopyPatterns(Constraint):
    """A slot that has only had numbers takes a number, and a grammar's slot the characters that it can read."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        assert task.copying
        self._checks = {place: re.compile(pattern).fullmatch for place, pattern in task.copying.patterns.items()}

    @classmethod
    def suits(cls, task: Task) -> bool:
        """A schema has its own checks."""
        return bool(task.copying and task.copying.patterns) and not task.schema

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        if check := self._checks.get(prefix.tree.quote + prefix.tree.slot):
            keep_to_check(scores, prefix, check, self.task.style)


# ======================================================================================================================
# pointer_parser.runtime.decoding.copy_order
# ======================================================================================================================
# Copies keep to the order of the utterance as far as the rows do.


class CopyOrder(Constraint):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        # How many more brackets each symbol closes than it opens.
        self._closed = np.array([len(symbol.closes) - len(symbol.opens) for symbol in task.symbols], int)

    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.copying is not None and (task.copying.all_words or not task.copying.jumps)

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        if self.task.holds_all_words:
            self._keep_to_the_words(scores, prefix)
        elif prefix.is_copying:
            keep_word(scores.pointers, prefix.copy.stop)

    def _keep_to_the_words(self, scores: NextScores, prefix: Prefix) -> None:
        """Each word is copied in its turn. The form ends when they do: no sooner, and with no bracket after them."""
        plain = prefix.spans.plain
        due = next((index for index in range(prefix.copy.stop, len(plain)) if plain[index]), None)
        keep_word(scores.pointers, due)
        if due is not None:
            keep_only(scores.end, False)
            if self.task.single_root:
                keep_only(scores.symbols, self._closed < len(prefix.tree.opened))
        elif np.isfinite(scores.end[0]):
            keep_only(scores.symbols, self._closed >= 0)


# ======================================================================================================================
# pointer_parser.runtime.schema.automaton
# ======================================================================================================================
# Which actions keep a JSON form within its schema.
#
# A form's start may fit several rules, as `{"name":` fits every tool. So a state is a set of stacks, one for each way of
# going on. A stack holds what is still to be written, with the next thing last.

_CACHED_STATES = 2048


class _Value(NamedTuple):
    choice: tuple[int, ...]


class _Copy(NamedTuple):
    rule: int
    literal: str


class _Inside(NamedTuple):
    """The rest of an object or a list."""

    rule: int
    # Counted only as far as it matters.
    members: int = 0
    # Its keys so far, or its items if they must differ.
    used: frozenset[str] = frozenset()
    after_comma: bool = False


_Stack = tuple[str | _Value | _Copy | _Inside, ...]
Stacks = frozenset[_Stack]


@dataclass
class _Branch:
    """A node of the tree in which symbols are filed by their atoms."""

    symbols: list[int] = field(default_factory=list)
    branches: dict[str, _Branch] = field(default_factory=dict)


class SchemaOptions(NamedTuple):
    """What may come next."""

    # A flag for each of the task's symbols.
    symbols: Flags
    # Ending closes whatever is open.
    may_end: bool
    # Whether a copy may start, and what its text has to pass.
    may_copy: bool
    check: ValueCheck | None = None


class SchemaAutomaton:
    def __init__(self, schema: Schema, symbols: Sequence[Symbol]) -> None:
        self._rules = schema.rules
        self._literals = [_usable_literals(rule) for rule in schema.rules]
        self._possible: set[int] = set()
        while more := {index for index in range(len(self._rules)) if self._can_be_written(index)} - self._possible:
            self._possible |= more
        self._keys = [self._keys_of(rule) for rule in schema.rules]

        self._atoms = [atoms_of_symbol(symbol) for symbol in symbols]
        self._tree = _Branch()
        for index, atoms in enumerate(self._atoms):
            branch = self._tree
            for atom in atoms:
                branch = branch.branches.setdefault(atom, _Branch())
            branch.symbols.append(index)

        self.start: Stacks = frozenset({(self._value(schema.root),)})
        self._cached_options = lru_cache(_CACHED_STATES)(self._options)
        self._next = lru_cache(_CACHED_STATES)(self._next_states)

    def options(self, state: Stacks) -> SchemaOptions:
        return self._cached_options(state)

    def after_symbol(self, state: Stacks, index: int) -> Stacks:
        for atom in self._atoms[index]:
            state = self._next(state)[atom]
        return state

    def after_copy(self, state: Stacks) -> Stacks:
        return self._next(state)[COPY_MARK]

    def _can_be_written(self, index: int) -> bool:
        rule = self._rules[index]
        if rule.kind == "object":
            return all(self._value(rule.properties[key]).choice for key in rule.forced)
        if rule.kind == "array":
            return all(self._value(choice).choice for choice in [*rule.prefix_items, rule.items][: rule.min_items])
        return bool(self._literals[index])

    def _value(self, choice: Choice) -> _Value:
        return _Value(tuple(index for index in choice if index in self._possible))

    def _keys_of(self, rule: Rule) -> dict[str, _Value]:
        others = dict.fromkeys(rule.literals if rule.kind == "object" else [], rule.others)
        choices = others | {literal_of(key): choice for key, choice in rule.properties.items()}
        return {key: value for key, choice in choices.items() if (value := self._value(choice)).choice}

    def _options(self, state: Stacks) -> SchemaOptions:
        flags = np.zeros(len(self._atoms), bool)
        flags[list(self._symbols_from(self._tree, state))] = True
        copies = [way for stack in state for way in self._unfolded(stack) if isinstance(way[-1], _Copy)]
        options = SchemaOptions(flags, self._may_end(state), may_copy=bool(copies))
        if all(self._rules[way[-1].rule].most_copies is None for way in copies):  # type: ignore[union-attr]
            return options
        return options._replace(check=ValueCheck(frozenset(copies), self._rules))

    def _symbols_from(self, branch: _Branch, state: Stacks) -> Iterator[int]:
        for atom, after in self._next(state).items():
            if further := branch.branches.get(atom):
                yield from further.symbols
                if further.branches:
                    yield from self._symbols_from(further, after)

    def _may_end(self, state: Stacks) -> bool:
        """Whether closing the open string and brackets makes a whole form."""
        while () not in state:
            moves = self._next(state)
            closer = next((atom for atom in (CLOSING_QUOTE, "}", "]") if atom in moves), None)
            if closer is None:
                return False
            state = moves[closer]
        return True

    def _next_states(self, state: Stacks) -> dict[str, Stacks]:
        moves: dict[str, list[_Stack]] = {}
        for stack in state:
            for *rest, first in self._unfolded(stack):
                moves.setdefault(first if isinstance(first, str) else COPY_MARK, []).append(tuple(rest))
        # The values of a long enum all lead to one state, which is kept once.
        shared: dict[Stacks, Stacks] = {}
        return {atom: shared.setdefault(frozenset(stacks), frozenset(stacks)) for atom, stacks in moves.items()}

    def _unfolded(self, stack: _Stack) -> Iterator[_Stack]:
        """Each way of making the stack's next thing an atom or a copy."""
        if not stack:
            return
        rest, first = stack[:-1], stack[-1]
        if isinstance(first, _Value):
            ways: Iterable[_Stack] = self._values(first)
        elif isinstance(first, _Inside):
            ways = self._members(first) if self._rules[first.rule].kind == "object" else self._items(first)
        else:
            ways = [(first,)]
        yield from (rest + way[::-1] for way in ways)

    # These three give what is to be written in the order of the text.

    def _values(self, value: _Value) -> Iterator[_Stack]:
        for index in value.choice:
            kind = self._rules[index].kind
            if kind in ("object", "array"):
                yield "{" if kind == "object" else "[", _Inside(index)
            for literal in self._literals[index]:
                yield tuple(_Copy(index, literal) if atom == COPY_MARK else atom for atom in atoms_of_literal(literal))

    def _members(self, inside: _Inside) -> Iterator[_Stack]:
        unused = {key: value for key, value in self._keys[inside.rule].items() if key not in inside.used}
        if not inside.after_comma and all(literal_of(key) in inside.used for key in self._rules[inside.rule].forced):
            yield ("}",)
        if inside.after_comma or not inside.used:
            yield from (
                (key, ":", value, _Inside(inside.rule, used=inside.used | {key})) for key, value in unused.items()
            )
        elif unused:
            yield ",", inside._replace(after_comma=True)

    def _items(self, inside: _Inside) -> Iterator[_Stack]:
        rule = self._rules[inside.rule]
        if not inside.after_comma and inside.members >= rule.min_items:
            yield ("]",)
        if inside.members == rule.max_items:
            return
        ways = [way for way in self._values(self._value(rule.item_at(inside.members))) if way[0] not in inside.used]
        members = min(inside.members + 1, rule.max_items or max(rule.min_items, len(rule.prefix_items), 1))
        if inside.after_comma or not inside.members:
            for way in ways:
                is_constant = len(way) == 1 and isinstance(way[0], str)
                used = inside.used | {str(way[0])} if rule.unique_items and is_constant else inside.used
                yield *way, _Inside(inside.rule, members, used)
        elif ways:
            yield ",", inside._replace(after_comma=True)


@dataclass(frozen=True)
class ValueCheck:
    """Whether a text will do as the copy that is next on one of these stacks."""

    stacks: Stacks
    rules: Sequence[Rule] = field(compare=False)

    def __call__(self, text: str) -> bool:
        return any(self._after(stack, text) is not None for stack in self.stacks)

    def after(self, text: str) -> Stacks:
        return frozenset(rest for stack in self.stacks if (rest := self._after(stack, text)) is not None)

    def _after(self, stack: _Stack, text: str) -> _Stack | None:
        *rest, copy = stack
        assert isinstance(copy, _Copy)
        rule = self.rules[copy.rule]
        try:
            item = read_json(copy.literal.replace(COPY_MARK, json.dumps(text)[1:-1] if rule.kind == "string" else text))
        except ValueError:
            return None
        depth, inside = next(
            (depth, part) for depth, part in reversed(list(enumerate(rest))) if isinstance(part, _Inside)
        )
        if self.rules[inside.rule].unique_items:
            if literal_of(item) in inside.used:
                return None
            rest[depth] = inside._replace(used=inside.used | {literal_of(item)})
        return tuple(rest) if rule.takes(item) else None


def _usable_literals(rule: Rule) -> list[str]:
    """A slot's literals may come from another rule with the same key, and other limits."""
    if not rule.is_free:
        return rule.literals if rule.kind == "enum" else []
    return [literal for literal in rule.literals if _suits(literal, rule)]


def _suits(literal: str, rule: Rule) -> bool:
    copies = literal.count(COPY_MARK)
    if not copies:
        return rule.takes(read_json(literal))
    if rule.kind != "string":
        return literal in (COPY_MARK, f"-{COPY_MARK}")
    return literal.startswith('"') and copies <= (rule.most_copies or copies)


# ======================================================================================================================
# pointer_parser.runtime.decoding.json_schema
# ======================================================================================================================
# A JSON form keeps to its schema.


class _SchemaState(NamedTuple):
    stacks: Stacks
    is_in_copy: bool = False
    # What the copy that is under way has to pass.
    check: ValueCheck | None = None


class JsonSchema(Constraint):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        assert task.schema
        self._automaton = SchemaAutomaton(task.schema, task.symbols)

    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.schema is not None

    def start(self, words: Words) -> _SchemaState:
        return _SchemaState(self._automaton.start)

    def advance(self, state: _SchemaState, action: int, prefix: Prefix) -> _SchemaState:
        stacks, is_in_copy, check = state
        if FIRST_SYMBOL <= action < self.first_pointer:
            return _SchemaState(self._automaton.after_symbol(stacks, action - FIRST_SYMBOL))
        if not is_in_copy:
            stacks, check = self._automaton.after_copy(stacks), self._automaton.options(stacks).check
        if check:
            # What a copy says can rule out some of the ways to go on.
            style = self.task.style if prefix.is_copying else STYLES[action - FIRST_STYLE]
            text = written(prefix.words, prefix.copy, style, prefix.tree.slot, prefix.tree.quote, self.task)
            stacks = check.after(text)
        return _SchemaState(stacks, prefix.is_copying, check)

    def apply(self, scores: NextScores, prefix: Prefix, state: _SchemaState) -> None:
        options = self._automaton.options(state.stacks)
        keep_only(scores.symbols, options.symbols)
        keep_only(scores.end, options.may_end)
        keep_only(scores.pointers, prefix.is_copying or options.may_copy)
        if check := state.check if prefix.is_copying else options.check:
            keep_to_check(scores, prefix, check, self.task.style)


# ======================================================================================================================
# pointer_parser.runtime.lexicon_rows
# ======================================================================================================================
# A user's rows as a lexicon, and each task's share of it.

MOST_ROWS, LONGEST_CELL = 500_000, 200
_MOST_LISTED = 100
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")

# A slot, a value and perhaps a synonym: in that order, or under those names.
LexiconRows = Iterable[Sequence[Any] | Mapping[str, Any]]


def lexicon_of(rows: LexiconRows, place: Callable[[int], str] = lambda index: f"Lexicon row {index + 1}") -> Lexicon:
    """`place` says where the row with an index stands."""
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise InputError("Give the lexicon as a list of rows, each a slot, a value and perhaps a synonym.")
    builders: dict[str, _SlotBuilder] = {}
    names: dict[str, str] = {}
    for index, row in enumerate(rows):
        try:
            if index == MOST_ROWS:
                raise InputError(f"a lexicon may have {MOST_ROWS:,} rows at most")
            slot, value, synonym = _cells(row)
            if slot not in names:
                typed = unicodedata.normalize("NFKC", slot)
                names[slot] = (Symbol(typed).slot_after("") or typed).lower()
                builders.setdefault(names[slot], _SlotBuilder(slot))
            builders[names[slot]].add(value, synonym)
        except InputError as error:
            raise InputError(f"{place(index)}: {error}.") from None
    return Lexicon({slot: builder.built() for slot, builder in builders.items()})


def _cells(row: Any) -> tuple[str, str, str]:
    if not isinstance(row, tuple | list) and isinstance(row, Mapping):
        row = row.get("slot"), row.get("value"), row.get("synonym")
    if not isinstance(row, tuple | list) or len(row) not in (2, 3):
        raise InputError("a row must be a slot, a value and perhaps a synonym")
    slot, value, synonym = _text(row[0]), _text(row[1]), _text(row[2]) if len(row) == 3 else ""
    if not (slot and value):
        raise InputError(f"the {'value' if slot else 'slot'} is empty. Fill it in on every row")
    return slot, value, synonym


def _text(cell: Any) -> str:
    # NaN is how a data frame leaves a cell empty.
    if cell is None or cell != cell:
        return ""
    if not isinstance(cell, (str, int, float)):
        raise InputError(f"{cell!r:.40} is not text. Give one value and one synonym a row")
    text = " ".join(unicodedata.normalize("NFC", str(cell)).split())
    if len(text) > LONGEST_CELL:
        raise InputError(f"a cell has {len(text):,} characters, and may have {LONGEST_CELL} at most")
    if _UNPRINTABLE.search(text):
        raise InputError(f"{text!r:.60} holds a character that is not text")
    return text


class _SlotBuilder:
    def __init__(self, name: str) -> None:
        self._name = name
        self._by_key: dict[str, str] = {}
        # By the key of each value, its line.
        self._lines: dict[str, list[str]] = {}

    def add(self, value: str, synonym: str) -> None:
        """Values that differ only in how they are typed are one, and are written as the first is."""
        key = phrase_key(value)
        if key not in self._lines:
            self._claim(key, value, value)
            self._lines[key] = [value]
        line = self._lines[key]
        if synonym and self._claim(phrase_key(synonym), synonym, line[0]):
            line.append(synonym)

    def _claim(self, key: str, phrase: str, value: str) -> bool:
        """Whether the phrase is new."""
        earlier = self._by_key.get(key)
        if earlier not in (None, value):
            raise InputError(f"in the slot {self._name!r}, {phrase!r} would mean both {earlier!r} and {value!r}")
        self._by_key[key] = value
        return earlier is None

    def built(self) -> SlotValues:
        return SlotValues("\n".join(map("\t".join, self._lines.values())), self._by_key)


def with_lexicon(tasks: Sequence[Task], lexicon: Lexicon) -> list[Task]:
    """Each task gains the entries of the slots that it has. They outrank those that it had."""
    slots = [_slots_of(task) for task in tasks]
    if strays := [slot for slot in lexicon.slots if not any(slot in own for own in slots)]:
        listed = sorted({slot for task in tasks for slot in _likely_slots(task)})
        more = f", and {len(listed) - _MOST_LISTED} more" if len(listed) > _MOST_LISTED else ""
        raise InputError(
            f"The lexicon has the slot {strays[0]!r}, which no task has. "
            f"The slots are: {', '.join(listed[:_MOST_LISTED])}{more}."
        )
    shares = [Lexicon({slot: values for slot, values in lexicon.slots.items() if slot in own}) for own in slots]
    return [replace(task, lexicon=task.lexicon | share) for task, share in zip(tasks, shares, strict=True)]


def _slots_of(task: Task) -> set[str]:
    """Each name after which a value may stand. It may be a value itself, as in `keyval('name', …)`."""
    tokens = {token for symbol in task.symbols for token, _ in tokens_with_slots(symbol, task)}
    return {Symbol(token).slot_after("").lower() for token in tokens} - {""}


def _likely_slots(task: Task) -> set[str]:
    """Without the strings of a closed set, unless a copy follows them."""
    values = {Symbol(token).slot_after("").lower() for token in task.never_copied if task.notation.is_string(token)}
    return _slots_of(task) - (values - {symbol.slot_after("").lower() for symbol in task.symbols if symbol.leaves})


def tokens_with_slots(symbol: Symbol, task: Task) -> Iterator[tuple[str, str | None]]:
    """The symbol's tokens, each with the slot in which it stands. None is the slot that is open before the symbol."""
    slot = None
    for token in task.notation.split(symbol.inside + symbol.text + symbol.leaves):
        yield token, slot
        slot = "" if token in (")", "]", "}") else Symbol(token).slot_after("").lower() or slot


# ======================================================================================================================
# pointer_parser.runtime.decoding.known_values
# ======================================================================================================================
# Favouring the values of a lexicon that an utterance says. A score may only fall, so all else is penalised.

# In nats. A model that is sure of something else still has its way.
PENALTY = 4.0
# The name in `en.city.oslo` and `oslo:_ci`.
_CORE = re.compile(r"(?:[^\W\d][\w.]*\.)?(.*?)(?::\D.*)?", re.DOTALL)


def known_spans(task: Task, words: Words) -> dict[range, dict[str, str]]:
    """The longest that do not overlap and cut no name, each with its value by slot."""
    found = task.lexicon.spans(words)
    marks = ["", *inner_marks(words)] if found else []
    chosen: dict[range, dict[str, str]] = {}
    taken: set[int] = set()
    for span in sorted(found, key=lambda span: (-len(span), span.start)):
        if taken.isdisjoint(span) and {marks[span.start], marks[span.stop]} <= {"", BEFORE_UNIT}:
            chosen[span] = found[span]
            taken.update(span)
    return chosen


def value_keys(token: str, task: Task) -> set[str]:
    """The keys of the values that a token of a form may be."""
    if task.notation.is_string(token):
        return {phrase_key(task.notation.unquote(token))}
    return {phrase_key(token), phrase_key(_CORE.fullmatch(token)[1])}  # type: ignore[index]


class KnownValues(Constraint):
    """One task's lexicon, as the search uses it."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._rivals: dict[tuple[str, bool], list[int]] = {}

    @cached_property
    def _spellers(self) -> dict[str, list[tuple[int, str | None]]]:
        """By a value's key: each action that holds it, and in which slot."""
        spellers = defaultdict(list)
        for action, symbol in enumerate(self.task.symbols, FIRST_SYMBOL):
            for token, slot in tokens_with_slots(symbol, self.task):
                for key in value_keys(token, self.task):
                    spellers[key].append((action, slot))
        return dict(spellers)

    @cached_property
    def _closed(self) -> set[str]:
        """Without variables and wildcards."""
        return {key for token in self.task.never_copied for key in value_keys(token, self.task) if key[:2].isalnum()}

    def symbols_of(self, value: str) -> list[int]:
        return [action for action, _ in self._spellers.get(phrase_key(value), ())]

    def symbols_in(self, slot: str, is_open: bool) -> list[int]:
        """The actions that write some value in the slot. Unless it is open, they have to name it first."""
        if (slot, is_open) not in self._rivals:
            own = self.task.lexicon.slots[slot].by_key
            self._rivals[slot, is_open] = [
                action
                for key, spellers in self._spellers.items()
                if key in own or key in self._closed
                for action, named in spellers
                if named == slot or (named is None and is_open)
            ]
        return self._rivals[slot, is_open]

    @classmethod
    def suits(cls, task: Task) -> bool:
        return bool(task.lexicon.slots)

    def start(self, words: Words) -> SaidValues | None:
        spans = known_spans(self.task, words)
        return SaidValues(self, spans) if spans else None

    def apply(self, scores: NextScores, prefix: Prefix, state: SaidValues) -> None:
        state.penalise(scores.all, prefix)

    def final_penalty(self, prefix: Prefix, state: SaidValues) -> float:
        return state.at_end(prefix.actions)


class _Said(NamedTuple):
    span: range
    # Its value in each slot that knows it.
    values: dict[str, str]
    # The actions that write one of those without a copy.
    symbols: frozenset[int]


class SaidValues:
    """The known spans of one utterance, and the penalties that follow from them."""

    def __init__(self, known: KnownValues, spans: dict[range, dict[str, str]]) -> None:
        self._known, self._task, self._first_pointer = known, known.task, known.first_pointer
        self._said = [
            _Said(span, values, frozenset(action for value in values.values() for action in known.symbols_of(value)))
            for span, values in spans.items()
        ]
        self._as_symbols = [said for said in self._said if said.symbols]

    def penalise(self, scores: Floats, prefix: Prefix) -> None:
        """Lower the scores of one beam's next actions, so that a known value gets into the beam."""
        slot = prefix.tree.slot.lower()
        if slot in self._task.lexicon.slots:
            if prefix.is_copying:
                self._on_going_on(scores, slot, prefix.copy.start, prefix.copy.stop)
            else:
                self._on_starting(scores[self._first_pointer :], slot)
        if self._as_symbols:
            self._on_symbols(scores, slot, prefix.actions)

    def _on_starting(self, pointers: Floats, slot: str) -> None:
        for span, values, _ in self._said:
            pointers[span.start + (slot in values) : span.stop] -= PENALTY

    def _on_going_on(self, scores: Floats, slot: str, first: int, following: int) -> None:
        pointers = scores[self._first_pointer :]
        for span, values, _ in self._said:
            is_its_copy = first == span.start and slot in values
            if is_its_copy and following == span.stop:
                pointers -= PENALTY
                return
            if is_its_copy and following in span:
                going_on = pointers[following]
                scores -= PENALTY
                pointers[following] = going_on
                return
        # A copy from elsewhere would swallow the span.
        for span, _, _ in self._said:
            if following - 1 not in span:
                pointers[span.start : span.stop] -= PENALTY

    def _on_symbols(self, scores: Floats, open_slot: str, actions: Sequence[int]) -> None:
        """While a value that is a symbol waits to be written, the slot's other values are its rivals."""
        taken, rivals = set(actions), set[int]()
        for span, values, symbols in self._as_symbols:
            if symbols.isdisjoint(taken) and self._first_pointer + span.start not in taken:
                for slot in values:
                    rivals.update(self._known.symbols_in(slot, slot == open_slot))
        if rivals:
            scores[list(rivals.difference(*(said.symbols for said in self._as_symbols)))] -= PENALTY

    def at_end(self, actions: Sequence[int]) -> float:
        """For each known value that the form leaves unused. One that is said twice counts once."""
        copied = self._copied(actions)
        is_used: dict[frozenset[str], bool] = defaultdict(bool)
        for span, values, symbols in self._said:
            is_copied = all(word in copied for word in span)
            # Where every word is copied, only a slot puts one to use.
            if is_copied and self._task.holds_all_words:
                is_copied = copied[span.start] in self._task.lexicon.slots
            is_used[frozenset(values.values())] |= is_copied or not symbols.isdisjoint(actions)
        return PENALTY * sum(not used for used in is_used.values())

    def _copied(self, actions: Sequence[int]) -> dict[int, str]:
        """The slot of each word that is copied."""
        copied, slot = {}, ""
        for action in actions:
            if action >= self._first_pointer:
                copied[action - self._first_pointer] = slot.lower()
            elif action >= FIRST_SYMBOL and self._task.holds_all_words:
                slot = self._task.symbols[action - FIRST_SYMBOL].slot_after(slot)
        return copied


# ======================================================================================================================
# pointer_parser.runtime.decoding.own_arguments
# ======================================================================================================================
# A call such as `book(town="Saas")` has only its own keywords, and each only the constants that its rows showed.

_KEY_MARKS = ("=", ":")
_CACHED = 1 << 14


class OpenCall(NamedTuple):
    """The inside of one bracket."""

    # The bracket, after its name or the keyword that it is the value of.
    head: str = "^"
    last_token: str = ""
    # The keyword whose value comes next, and all keywords so far.
    key: str = ""
    keys: frozenset[str] = frozenset()

    @property
    def argument(self) -> str:
        return f"{self.head} {self.key}"


OpenCalls = tuple[OpenCall, ...]


class CallToken(NamedTuple):
    text: str
    # A whole string, number or name, which the rows wrote without copying it.
    is_constant: bool = False

    @property
    def ends_key(self) -> bool:
        return self.text in _KEY_MARKS


# It stands for a copy.
COPIED = CallToken("")


def call_tokens(symbol: Symbol, notation: Notation) -> Iterator[CallToken]:
    """The tokens that start in a symbol. The last may be only the start of one that a copy goes on with."""
    if symbol.inside:
        texts = notation.split(symbol.inside + symbol.text)[1:]
    else:
        texts = notation.split(symbol.text if symbol.text.startswith(" ") else symbol.text.partition(" ")[2])
    is_unfinished = bool(symbol.leaves) or not symbol.text.endswith(" ")
    for index, text in enumerate(texts, 1):
        is_whole = index < len(texts) or not is_unfinished
        names_call = texts[index : index + 1] == ["("]
        is_value = notation.is_string(text) or any(map(str.isalnum, text))
        yield CallToken(text, is_value and is_whole and not names_call)


def after_token(calls: OpenCalls, token: CallToken) -> OpenCalls:
    *outer, call = calls
    if token.text in CLOSER.values():
        return tuple(outer) or calls
    if token.text in CLOSER:
        name = call.last_token if call.last_token[-1:].isalnum() else call.key
        return *outer, OpenCall(call.head, keys=call.keys), OpenCall(name + token.text)
    if token.ends_key:
        return *outer, OpenCall(call.head, token.text, call.last_token, call.keys | {call.last_token})
    return *outer, OpenCall(call.head, token.text, keys=call.keys)


class OwnArguments(Constraint):
    """JSON has its schema for this."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        assert task.arguments
        self._rules = task.arguments
        self._tokens = [list(call_tokens(symbol, task.notation)) for symbol in task.symbols]
        self._allowed = lru_cache(_CACHED)(self._find_allowed)

    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.arguments is not None

    def start(self, words: Words) -> OpenCalls:
        return (OpenCall(),)

    def advance(self, state: OpenCalls, action: int, prefix: Prefix) -> OpenCalls:
        is_symbol = FIRST_SYMBOL <= action < self.first_pointer
        for token in self._tokens[action - FIRST_SYMBOL] if is_symbol else [COPIED]:
            state = after_token(state, token)
        return state

    def apply(self, scores: NextScores, prefix: Prefix, state: OpenCalls) -> None:
        keep_only(scores.symbols, self._allowed(state))

    def _find_allowed(self, calls: OpenCalls) -> Flags:
        return np.array([self._accepts(calls, tokens) for tokens in self._tokens], bool)

    def _accepts(self, calls: OpenCalls, tokens: list[CallToken]) -> bool:
        for token in tokens:
            if not self._belongs(calls[-1], token):
                return False
            calls = after_token(calls, token)
        return True

    def _belongs(self, call: OpenCall, token: CallToken) -> bool:
        rules = self._rules
        if token.ends_key:
            return call.last_token in rules.keys.get(call.head, ())
        if not call.key:
            return token.text not in call.keys or token.text in rules.repeated_keys
        known = rules.constants.get(call.argument)
        return known is None or not token.is_constant or token.text in known


# ======================================================================================================================
# mr_forms.rewrites.undoing.form_items
# ======================================================================================================================
# A form's tokens, nested by their brackets.

# A token, or a group: the items between two brackets, with those brackets at its ends.
Item: TypeAlias = "str | tuple[Item, ...]"
Items: TypeAlias = "tuple[Item, ...]"

# Undoing can multiply a form's parts, so a short text could otherwise fill the memory.
MOST_TOKENS = 50_000


class RestoreError(ValueError):
    """A form from which there is no way back."""


def nest(tokens: Iterable[str], notation: Notation) -> Items:
    brackets = notation.bracket_tokens
    outer: list[list[Item]] = []
    items: list[Item] = []
    for token in tokens:
        if token not in brackets:
            items.append(token)
        elif token in CLOSER:
            outer.append(items)
            items = [token]
        elif outer and items[0] == OPENER[token]:
            group = (*items, token)
            items = outer.pop()
            items.append(group)
        else:
            raise RestoreError(f"'{token}' closes no bracket")
    if outer:
        raise RestoreError("a bracket is not closed")
    return tuple(items)


def flatten(items: Iterable[Item]) -> list[str]:
    tokens: list[str] = []
    for item in items:
        if isinstance(item, str):
            tokens.append(item)
        else:
            tokens += flatten(item)
    return tokens


def word(item: Item) -> str:
    """A token in lower case, to compare with keywords. A group is no word."""
    return item.lower() if isinstance(item, str) else ""


def split_at(items: Items, separator: str) -> list[Items]:
    parts: list[Items] = []
    start = 0
    for index, item in enumerate(items):
        if item == separator:
            parts.append(items[start:index])
            start = index + 1
    return [*parts, items[start:]]


def join_with(parts: Sequence[Items], separator: str) -> Items:
    return tuple([item for part in parts for item in (separator, *part)][1:])


def map_groups(items: Items, change: Callable[[Items], Items]) -> Items:
    """The items, with each of their own groups changed."""
    return tuple([item if isinstance(item, str) else change(item) for item in items])


def refuse_if_long(token_count: int) -> None:
    if token_count > MOST_TOKENS:
        raise RestoreError(f"it would have more than {MOST_TOKENS:,} tokens")


# ======================================================================================================================
# mr_forms.rewrites.undoing.form_queries
# ======================================================================================================================
# The parts of a SQL statement, found in its tokens.

_BETWEEN_QUERIES = frozenset({"union", "intersect", "except", "minus", ";"})
_AFTER_WHERE = frozenset({"group", "having", "window", "qualify", "order", "limit", "offset", "fetch"})
_NO_NAMES = frozenset("()[].")
# The condition with which programs pad the SQL that they write.
PADDING = ("1", "=", "1")
# The words of a FROM clause that are no tables or aliases.
JOINING = frozenset({"join", "inner", "left", "right", "full", "outer", "cross", "natural", "on", "using", "lateral"})


class Query(NamedTuple):
    """One SELECT. `tables` and `where` are without their keywords, and empty if the clause is missing."""

    head: Items
    tables: Items
    where: Items
    tail: Items

    def keyword(self, name: str) -> str:
        """A keyword, in the case that this query writes them in."""
        return name if self.head[0] == "select" else name.upper()

    def items(self) -> Items:
        tables = (self.keyword("from"), *self.tables) if self.tables else ()
        where = (self.keyword("where"), *self.where) if self.where else ()
        return (*self.head, *tables, *where, *self.tail)

    def with_conditions(self, conditions: Sequence[Items]) -> Query:
        return self._replace(where=conjoin(conditions, self.keyword("and")))


class Table(NamedTuple):
    """A table in FROM, which is a name or a query in brackets. It spans `start` to `end`, with its alias."""

    source: Item
    alias: str
    start: int
    end: int

    @property
    def known_as(self) -> str:
        return self.alias.lower() or word(self.source)


def refuse_stray_stops(tokens: Sequence[str]) -> None:
    """A full stop stands between two names."""
    padded = [".", *tokens, "."]
    for index, token in enumerate(tokens):
        if token == "." and not _NO_NAMES.isdisjoint((padded[index], padded[index + 2])):
            raise RestoreError("a full stop has no name beside it")


def is_subquery(item: Item) -> bool:
    return not isinstance(item, str) and word(item[1]) in ("select", "with")


def map_queries(items: Items, change: Callable[[Query], Query]) -> Items:
    """Change each outermost query. `change` sees to those inside it."""
    words = [word(item) for item in items]
    if "select" not in words:
        return map_groups(items, lambda group: map_queries(group, change))
    start = words.index("select")
    last = len(items) - (words[-1] == ")")
    end = next((index for index in range(start, last) if words[index] in _BETWEEN_QUERIES), last)
    query = _read_query(items[start:end], words[start:end])
    changed = change(query)
    written = items[start:end] if changed == query else changed.items()
    return (*map_queries(items[:start], change), *written, *map_queries(items[end:], change))


def map_subqueries(query: Query, change: Callable[[Query], Query]) -> Query:
    return Query(*[map_groups(part, lambda group: map_queries(group, change)) for part in query])


def _read_query(items: Items, words: list[str]) -> Query:
    tables = where = tail = len(items)
    for index, name in enumerate(words):
        if words[index - 1] == ".":
            continue
        if name in _AFTER_WHERE and words[index + 1 : index + 2] != ["."]:
            tail = index
            break
        if name == "where":
            where = min(where, index)
        elif name == "from" and words[index - 1] != "distinct":
            tables = min(tables, index)
    where = min(where, tail)
    tables = min(tables, where)
    return Query(items[:tables], items[tables + 1 : where], items[where + 1 : tail], items[tail:])


def tables_in(clause: Items) -> Iterator[Table]:
    """The tables of a FROM clause, but those with a schema or with arguments."""
    words = [*map(word, clause), ",", ",", ","]
    for start, source in enumerate(clause):
        if start and words[start - 1] not in (",", "join"):
            continue
        named = start + 1 + (words[start + 1] == "as")
        if words[named] == "," or words[named] in JOINING:
            yield Table(source, "", start, start + 1)
        elif words[named] not in ("", "."):
            yield Table(source, str(clause[named]), start, named + 1)


def references(items: Items) -> Iterator[tuple[str, ...]]:
    """The qualifier of each qualified column, as its names. Those in subqueries are left out."""
    names: list[str] = []
    for index, item in enumerate(items):
        if not isinstance(item, str):
            yield from () if is_subquery(item) else references(item)
        elif items[index + 1 : index + 2] == (".",):
            names.append(item)
        elif item != "." and names:
            yield tuple(names)
            names = []


def requalify(items: Items, rename: Callable[[tuple[str, ...]], Sequence[str]]) -> Items:
    """The items with other qualifiers, but in subqueries."""
    written: list[Item] = []
    names: list[str] = []
    for index, item in enumerate(items):
        if not isinstance(item, str):
            written.append(item if is_subquery(item) else requalify(item, rename))
        elif items[index + 1 : index + 2] == (".",):
            names.append(item)
        elif item != ".":
            if names:
                written += [token for name in rename(tuple(names)) for token in (name, ".")]
                names = []
            written.append(item)
    return tuple(written)


def _operands(items: Items, operator: str) -> list[Items]:
    parts: list[Items] = []
    start = cases = betweens = 0
    for index, item in enumerate(items):
        name = word(item)
        if name == "case" or (name == "end" and cases):
            cases += 1 if name == "case" else -1
        elif cases:
            continue
        elif name == "between":
            betweens += 1
        elif name == "and" and betweens:
            betweens -= 1
        elif name == operator:
            parts.append(items[start:index])
            start = index + 1
    return [*parts, items[start:]]


def _in_brackets(items: Items) -> Items:
    """What brackets hold, if they are all of the items and only group."""
    group = items[0] if len(items) == 1 else ""
    return () if isinstance(group, str) or is_subquery(group) else group[1:-1]


def conditions(items: Items) -> list[Items]:
    """The operands of AND, however they are bracketed. One with OR is a group."""
    while inside := _in_brackets(items):
        items = inside
    if len(_operands(items, "or")) > 1:
        return [(("(", *items, ")"),)]
    operands = _operands(items, "and")
    if len(operands) == 1:
        return operands if items else []
    return [part for operand in operands for part in (conditions(operand) if len(operand) == 1 else [operand])]


def conjoin(parts: Sequence[Items], keyword: str) -> Items:
    return (len(parts) == 1 and _in_brackets(parts[0])) or join_with(parts, keyword)


def map_branches(condition: Items, change: Callable[[Items], Items]) -> Items:
    """Change each operand of a condition that is an OR, or a NOT before brackets."""
    negation = condition[:1] if condition and word(condition[0]) == "not" else ()
    if not (inside := _in_brackets(condition[len(negation) :])):
        return condition
    branches = _operands(inside, "or")
    keyword = str(inside[len(branches[0])]) if len(branches) > 1 else ""
    return (*negation, ("(", *join_with([change(branch) for branch in branches], keyword), ")"))


# ======================================================================================================================
# mr_forms.rewrites.undoing.form_structure
# ======================================================================================================================
# What a formalism tells rewrites about its forms.

CLAUSES, GOALS, TRIPLES, CALLS, GRAMMAR = "clauses", "goals", "triples", "calls", "grammar"
# Among goals in square brackets, the thing that they describe.
HOLE = "_"


@dataclass(frozen=True)
class Structure:
    """Plain data, which is stored with a fitted chain."""

    # How conjuncts are written: with AND in CLAUSES, as in SQL; as GOALS in brackets, as in Prolog; as TRIPLES in
    # braces, as in SPARQL; as arguments of CALLS, which includes keyword arguments and the members of objects; or as a
    # user's GRAMMAR says.
    family: str
    # The names of the calls whose arguments are conjuncts.
    conjunctions: Sequence[str] = ()
    # The pattern of a variable's name at the start of a token.
    variable: str = ""
    # A new variable is this and a number. Without it, variables are capital letters.
    variable_prefix: str = ""
    # The call whose later arguments are values, even if they look like variables.
    constant: str = ""
    # The productions and terminals of a user's grammar, and how the rows write what those leave open.
    grammar: Mapping[str, Any] = field(default_factory=dict)
    writing: Mapping[str, Any] = field(default_factory=dict)

    @property
    def has_conjunctions(self) -> bool:
        """The other families have some that go by no name."""
        return self.family != GRAMMAR or bool(self.conjunctions)

    def to_data(self) -> dict[str, Any]:
        data = vars(self) | {"conjunctions": sorted(self.conjunctions)}
        return {key: item for key, item in data.items() if item != {}}


@dataclass(frozen=True)
class Syntax:
    """All that is known of a formalism on the way back."""

    notation: Notation
    structure: Structure

    def split(self, form: str) -> list[str]:
        """The tokens that rewrites work on."""
        return self.notation.split(form)

    def join(self, tokens: Sequence[str]) -> str:
        return self.notation.join(tokens)

    def variables(self, tokens: Sequence[str]) -> Iterator[tuple[int, str]]:
        """The index and name of each variable. In clauses, that is the name before a full stop."""
        if self.structure.family == CLAUSES:
            for index, token in enumerate(tokens[:-1]):
                if tokens[index + 1] == ".":
                    yield index, token
        elif self.structure.variable:
            match = re.compile(self.structure.variable).match
            values = self._constant_places(tokens) if self.structure.constant in tokens else ()
            for index, token in enumerate(tokens):
                if (found := match(token)) and index not in values and not self.is_head(tokens, index):
                    yield index, found[0]

    def holes(self, tokens: Sequence[str]) -> list[int]:
        values = self._constant_places(tokens)
        return [index for index, token in enumerate(tokens) if token == HOLE and index not in values]

    def _constant_places(self, tokens: Sequence[str]) -> set[int]:
        places, depth = set(), 0
        for index, token in enumerate(tokens):
            if depth:
                depth += (token == "(") - (token == ")")
                places.add(index)
            elif token == "," and index > 2 and tokens[index - 3] == self.structure.constant:
                depth = 1
        return places

    def is_head(self, tokens: Sequence[str], index: int) -> bool:
        """Whether the token names a call."""
        if self.notation.head == "before":
            return index + 1 < len(tokens) and tokens[index + 1] == "("
        return self.notation.head == "after" and index > 0 and tokens[index - 1] == "("

    def variable_name(self, number: int) -> str:
        if self.structure.variable_prefix:
            return f"{self.structure.variable_prefix}{number}"
        laps, letter = divmod(number, len(ascii_uppercase))
        return f"{ascii_uppercase[letter]}{laps or ''}"

    def renumber(self, tokens: Sequence[str]) -> list[str]:
        """The tokens, with variables named by first appearance."""
        renamed = list(tokens)
        numbers: dict[str, int] = {}
        for index, name in self.variables(tokens):
            renamed[index] = self.variable_name(numbers.setdefault(name, len(numbers))) + tokens[index][len(name) :]
        return renamed


# ======================================================================================================================
# mr_forms.rewrites.undoing.derivation
# ======================================================================================================================
# How a user's grammar derives a form, and the conjunctions in that derivation.
#
# A parser stores terminals and productions as lists, so the order of their fields is part of its format.

# What a symbol is to a conjunction: the start of an operand, more of it, a list of operands, or none of these.
OPERAND, MORE, LIST, GAP = "o", "+", "l", "-"
# Tokens that say "and", and nothing else.
CONNECTIVES = frozenset({"and", "&", "&&", "∧", "/\\", ",", ";"})


class Terminal(NamedTuple):
    name: str
    pattern: str
    # "value", "variable" or "condition", if its name says so.
    mark: str = ""
    is_literal: bool = False
    is_spacing: bool = False
    # Whether lark keeps it in a tree.
    is_shown: bool = True


class Production(NamedTuple):
    """One alternative of a rule, with no optional or repeated part."""

    rule: str
    # Its alias, or else its rule's name.
    name: str
    # The names of rules, and the indices of terminals.
    symbols: Sequence[str | int]
    # One for each symbol, if it is a conjunction or part of one.
    roles: str = ""
    mark: str = ""
    is_spacing: bool = False
    # Whether lark puts an only child in its place, as for `?rule`.
    is_inlined: bool = False
    # Whether it only puts round brackets about something.
    is_group: bool = False
    # The name of the conjunction that it is, if it is one.
    conjunction: str = ""
    # The conjunction that could stand in its place, and of which it is then the only operand.
    instead_of: str = ""
    # Whether it is a conjunction that has a word for "and". Any other between its operands means something else.
    has_connective: bool = False


class Derivation(NamedTuple):
    source: Production | Terminal
    form: str
    start: int
    end: int
    children: tuple[Derivation, ...] = ()
    roles: str = ""

    @classmethod
    def of(cls, production: Production, parts: Sequence[Derivation]) -> Derivation:
        """A repetition becomes one node, so that a long list makes no deep tree."""
        children, roles = tuple(parts), production.roles
        first = children[0].source if children else None
        repeats = production.rule[0] == "_" and isinstance(first, Production) and first.rule == production.rule
        if repeats and bool(roles) == bool(children[0].roles):
            children, roles = children[0].children + children[1:], children[0].roles + roles[1:]
        if not (written := [part for part in parts if part.end]):
            return cls(production, "", 0, 0, children, roles)
        return cls(production, written[0].form, written[0].start, written[-1].end, children, roles)

    @property
    def text(self) -> str:
        return self.form[self.start : self.end]

    @property
    def mark(self) -> str:
        """An inlined rule is a value or a variable only where it gives one unmarked token: `?value: NAME | call`."""
        source = self.source
        if not (source.mark and isinstance(source, Production) and (source.is_inlined or source.rule[0] == "_")):
            return source.mark
        shown = self.shown
        if source.mark == "condition" or (len(shown) != 1 and source.is_inlined):
            return source.mark
        while len(shown) == 1 and shown[0].children and not shown[0].source.mark:
            shown = list(shown[0].children)
        return source.mark if len(shown) == 1 and not shown[0].source.mark else ""

    @property
    def is_term(self) -> bool:
        return self.mark in ("value", "variable")

    @property
    def shown(self) -> list[Derivation]:
        """The children that lark keeps."""
        return [child for child in self.children if isinstance(child.source, Production) or child.source.is_shown]

    def leaves(self) -> Iterator[Derivation]:
        if isinstance(self.source, Terminal):
            yield self
        for child in self.children:
            yield from child.leaves()


Parts = list[Derivation]


def without_spacing(parts: Sequence[Derivation]) -> Parts:
    return [part for part in parts if part.end and not part.source.is_spacing]


def telling_words(parts: Sequence[Derivation]) -> tuple[str, ...]:
    """Their tokens, but for spacing, round brackets and those that say "and"."""
    texts = [leaf.text.strip("() \t\n") for part in parts for leaf in part.leaves()]
    return tuple([text.lower() for text in texts if text and text.lower() not in CONNECTIVES])


class Conjunction(NamedTuple):
    """All the operands, however they were nested. A gap stands before, between and after them."""

    name: str
    operands: list[Parts]
    gaps: list[Parts]
    # What its own rule writes before and after the operands, such as `where` or `]`.
    before: Parts
    after: Parts
    # The telling words between two operands. None if it has only one.
    separator: tuple[str, ...] | None

    @property
    def frame(self) -> tuple[str, ...]:
        return telling_words(self.before + self.after)

    def can_take_in(self, inner: Conjunction) -> bool:
        separators = {self.separator, inner.separator} - {None}
        return inner.name == self.name and inner.frame in ((), self.frame) and len(separators) < 2


def conjunction_at(node: Derivation) -> Conjunction | None:
    """None unless the node is a conjunction, whose operands are all joined alike: `a and b or c` is none."""
    if not (isinstance(node.source, Production) and node.source.conjunction):
        return None
    operands: list[Parts] = []
    gaps: list[Parts] = [[]]
    _spread(node, operands, gaps)
    separators = {telling_words(gap) for gap in gaps[1:-1]}
    if len(separators) > 1 or (node.source.has_connective and any(map(_is_other_operator, gaps[1:-1]))):
        return None
    after = gaps[-1] if operands else []
    found = Conjunction(node.source.conjunction, [], [list(gaps[0])], gaps[0], after, next(iter(separators), None))
    for operand, gap in zip(operands, gaps[1:], strict=True):
        opening, inside, closing = unwrapped(operand)
        inner = conjunction_at(inside[0]) if len(inside) == 1 else None
        if inner and inner.operands and found.can_take_in(inner):
            found.operands.extend(inner.operands)
            found.gaps[-1] += opening + inner.gaps[0]
            found.gaps.extend([*inner.gaps[1:-1], inner.gaps[-1] + closing + gap])
            found = found if inner.separator is None else found._replace(separator=inner.separator)
        else:
            found.operands.append(operand)
            found.gaps.append(list(gap))
    return found


def _is_other_operator(gap: Parts) -> bool:
    words = {leaf.text.strip().lower() for part in gap for leaf in part.leaves()}
    return bool(telling_words(gap)) and CONNECTIVES.isdisjoint(words)


def _spread(node: Derivation, operands: list[Parts], gaps: list[Parts]) -> None:
    for child, role in zip(node.children, node.roles, strict=True):
        if role == LIST:
            _spread(child, operands, gaps)
        elif role == OPERAND:
            operands.append([child])
            gaps.append([])
        else:
            (operands if role == MORE else gaps)[-1].append(child)


def unwrapped(parts: Parts) -> tuple[Parts, Parts, Parts]:
    """What is inside brackets that only group, and rules that only pass it on. Those brackets stand on either side."""
    opening: Parts = []
    closing: Parts = []
    are_brackets_spare = True
    while True:
        content = without_spacing(parts)
        if are_brackets_spare and len(content) == 3 and (content[0].text, content[2].text) == ("(", ")"):
            content = content[1:2]
        if len(content) != 1:
            return opening, parts, closing
        [node] = content
        opening += [part for part in parts if part.end and part.end <= node.start]
        closing[:0] = [part for part in parts if part.start >= node.end]
        source = node.source
        if isinstance(source, Terminal) or source.conjunction or node.is_term:
            return opening, content, closing
        if not (source.is_group or len(without_spacing(node.children)) == 1):
            return opening, content, closing
        parts, are_brackets_spare = list(node.children), source.is_group


# ======================================================================================================================
# mr_forms.rewrites.undoing.earley
# ======================================================================================================================
# Earley's parser, which derives a form by a user's grammar where lark is not installed.

# An ambiguous grammar takes time with the cube of a form's length.
_MOST_STEPS = 500_000

# A production's index, how many of its symbols have been read, and where it began.
_State: TypeAlias = tuple[int, int, int]
# Where a state's last symbol began, and that symbol: a token, or a finished state.
_Link: TypeAlias = tuple[int, Derivation | _State]


class EarleyParser:
    def __init__(self, grammar: Mapping[str, Any]) -> None:
        self.terminals = [Terminal(*fields) for fields in grammar["terminals"]]
        self.productions = [Production(*fields) for fields in grammar["productions"]]
        self.patterns = [re.compile(terminal.pattern) for terminal in self.terminals]
        self.ignored = [re.compile(pattern) for pattern in grammar["ignored"]]
        self.alternatives: dict[str, list[int]] = defaultdict(list)
        for index, production in enumerate(self.productions):
            self.alternatives[production.rule].append(index)

    def derive(self, form: str) -> Derivation:
        """As in lark, only the longest token is taken at each place, unless the form cannot be read so."""
        found = _Chart(self, form, longest_only=True).derive() or _Chart(self, form, longest_only=False).derive()
        if not found:
            raise RestoreError("its grammar cannot read it")
        return found


class _Chart:
    def __init__(self, parser: EarleyParser, form: str, longest_only: bool) -> None:
        self.parser, self.form, self.longest_only = parser, form, longest_only
        # By a place in the form: the states that end there, and those of them that wait for each symbol.
        self.states: dict[int, dict[_State, _Link | None]] = {}
        self.waiting: dict[int, dict[str | int, list[_State]]] = {}
        self.steps = 0

    def derive(self) -> Derivation | None:
        goals = [(index, len(self.parser.productions[index].symbols), 0) for index in self.parser.alternatives["start"]]
        self.states[0] = dict.fromkeys((index, 0, 0) for index, _, _ in goals)
        places = [0]
        while places:
            place = heapq.heappop(places)
            self._close(place)
            starts = self._past_ignored(place)
            if len(self.form) in starts and (finished := [goal for goal in goals if goal in self.states[place]]):
                return self._derivation(finished[0], place)
            for terminal, token in self._tokens(self.waiting[place], starts):
                if token.end not in self.states:
                    self.states[token.end] = {}
                    heapq.heappush(places, token.end)
                for index, read, origin in self.waiting[place][terminal]:
                    self.states[token.end].setdefault((index, read + 1, origin), (place, token))
        return None

    def _close(self, place: int) -> None:
        """Predict and complete, until no state is new."""
        states, productions = self.states[place], self.parser.productions
        waiting = self.waiting[place] = {}
        empty: dict[str | int, _State] = {}
        agenda = list(states)

        def advance(state: _State, finished: _State) -> None:
            self.steps += 1
            following, link = (state[0], state[1] + 1, state[2]), (finished[2], finished)
            if (known := states.get(following)) is None:
                agenda.append(following)
            # Of two readings, lark's LALR parser takes the one with the longer last part.
            if known is None or link[0] < known[0]:
                states[following] = link

        for state in agenda:
            if self.steps > _MOST_STEPS:
                raise RestoreError("its grammar reads it in too many ways")
            index, read, origin = state
            production = productions[index]
            if read == len(production.symbols):
                if origin == place:
                    empty.setdefault(production.rule, state)
                for earlier in self.waiting[origin].get(production.rule, ()):
                    advance(earlier, state)
                continue
            symbol = production.symbols[read]
            if symbol not in waiting and isinstance(symbol, str):
                predicted = [(other, 0, place) for other in self.parser.alternatives[symbol]]
                agenda += [new for new in predicted if new not in states]
                states.update(dict.fromkeys(predicted))
            waiting.setdefault(symbol, []).append(state)
            if symbol in empty:
                advance(state, empty[symbol])

    def _past_ignored(self, place: int) -> list[int]:
        """Where the next token may start."""
        starts = [place]
        while ends := [found.end() for own in self.parser.ignored if (found := own.match(self.form, starts[-1]))]:
            starts.append(max(ends))
        return starts

    def _tokens(self, symbols: Iterable[str | int], starts: list[int]) -> list[tuple[int, Derivation]]:
        tokens = [
            (symbol, Derivation(self.parser.terminals[symbol], self.form, start, found.end()))
            for symbol in symbols
            if isinstance(symbol, int)
            for start in starts
            if (found := self.parser.patterns[symbol].match(self.form, start)) and found.end() > start
        ]
        if not self.longest_only:
            return tokens
        # A keyword goes before a name of the same length.
        ranks = [(-token.start, token.end, self.parser.terminals[symbol].is_literal) for symbol, token in tokens]
        best = max(ranks, default=None)
        return [token for token, rank in zip(tokens, ranks, strict=True) if rank == best]

    def _derivation(self, state: _State, end: int) -> Derivation:
        """Left recursion is followed in a loop, since every repetition is written so."""
        spine: list[tuple[Production, list[Derivation]]] = []
        while len(spine) <= self.steps:
            links: list[tuple[Derivation | _State, int]] = []
            index, read, origin = state
            while link := self.states[end][index, read, origin]:
                links.insert(0, (link[1], end))
                end, read = link[0], read - 1
            leftmost = links.pop(0) if links and not isinstance(links[0][0], Derivation) else None
            parts = [part if isinstance(part, Derivation) else self._derivation(part, at) for part, at in links]
            spine.append((self.parser.productions[index], parts))
            if not leftmost or isinstance(leftmost[0], Derivation):
                node = Derivation.of(*spine.pop())
                for production, rest in reversed(spine):
                    node = Derivation.of(production, [node, *rest])
                return node
            state, end = leftmost[0], leftmost[1]
        raise RestoreError("its grammar derives a rule from itself")


# ======================================================================================================================
# mr_forms.rewrites.undoing.grammar_syntax
# ======================================================================================================================
# A grammar's forms as rewrites see them: as lists, in which conjunctions, variables and values are plain to see.
#
#     find "ash" and size(x1)   is   find ( &:… ( "\"ash\"" ) ( size \( $variable:x1 \) ) )
#
# The token after a conjunction's bracket holds its name, and what stood before, between and after its operands.

CONJUNCTION_SIGN, VARIABLE_SIGN = "&", "$"
NUMBERED_NAME = re.compile(r"(.*?)(\d{1,9})(\D*)", re.DOTALL)
_LISTS = Notation("lists", words=r"\S+", head="after", quotes='"', strings=DOUBLE_QUOTED, names='[^"].*')
# A token of the form that starts with one of these gets a backslash.
_SIGNS = '()&$"=\\'

Gaps = list[list[str]]


class FormPiece(NamedTuple):
    text: str
    # Tokens of one kind are spaced alike. Each keyword and mark is a kind, and another one between operands.
    kind: str


class ConjunctionLayout(NamedTuple):
    """How the rows write a conjunction. If they nest it, each inner pair has an `opening` and a `closing`."""

    before: list[str]
    separator: list[str]
    after: list[str]
    opening: list[str]
    closing: list[str]
    nests_left: bool
    # Whether a single operand needs nothing around it.
    is_bare_alone: bool

    def gaps(self, operands: int) -> Gaps:
        before, separator, after, opening, closing, nests_left, is_bare_alone = self
        inner = operands - 2
        if inner < 0:
            return [[], []] if is_bare_alone else [before, after]
        if nests_left:
            return [before + opening * inner, separator, *[closing + separator] * inner, after]
        return [before, *[separator + opening] * inner, separator, closing * inner + after]


class _ListReader:
    def __init__(self, grammar: Mapping[str, Any]) -> None:
        self.parser = EarleyParser(grammar)
        self.tokens = lru_cache(maxsize=1 << 13)(self._tokens)

    def _tokens(self, form: str) -> tuple[str, ...]:
        return tuple(self._node(self.parser.derive(form.strip())))

    def _node(self, node: Derivation, is_operand: bool = False) -> list[str]:
        source, mark = node.source, node.mark
        if isinstance(source, Production) and source.instead_of and not is_operand:
            inside = unwrapped([node])[1][0].source
            if not (isinstance(inside, Production) and inside.conjunction):
                return self._conjunction(source.instead_of, [[node]], [[], []])
        if mark == "variable" and node.end:
            return [f"{VARIABLE_SIGN}{source.name}:{node.text}"]
        if mark == "value" and node.end:
            return ['"' + _LISTS.escape(node.text, '"') + '"']
        if isinstance(source, Terminal):
            return ["\\" * (node.text[0] in _SIGNS) + node.text]
        if not ((found := conjunction_at(node)) and found.operands):
            return self._parts(node.children, is_operand)
        if all(_is_fixed(leaf) for part in found.before + found.after for leaf in part.leaves()):
            return self._conjunction(found.name, found.operands, found.gaps)
        # Other rewrites must see what a rule holds beside its operands, such as a variable that it binds.
        first, *between, last = found.gaps
        gaps = [first[len(found.before) :], *between, last[: len(last) - len(found.after)]]
        conjunction = self._conjunction(found.name, found.operands, gaps)
        return self._parts(found.before) + conjunction + self._parts(found.after)

    def _parts(self, parts: Sequence[Derivation], is_operand: bool = False) -> list[str]:
        return [token for part in parts for token in self._node(part, is_operand and len(parts) == 1)]

    def _conjunction(self, name: str, operands: list[Parts], gaps: list[Parts]) -> list[str]:
        texts = [[leaf.text for part in gap for leaf in part.leaves()] for gap in gaps]
        lists = [token for operand in operands for token in ["(", *self._parts(operand, is_operand=True), ")"]]
        return ["(", f"{CONJUNCTION_SIGN}:{json.dumps([name, texts])}", *lists, ")"]


def _is_fixed(leaf: Derivation) -> bool:
    return isinstance(leaf.source, Terminal) and (leaf.source.is_literal or leaf.source.is_spacing)


@lru_cache(maxsize=8)
def _list_reader(grammar: str) -> _ListReader:
    return _ListReader(json.loads(grammar))


def name_and_gaps(token: str) -> tuple[str, Gaps] | None:
    """Those of a conjunction, if the token opens one."""
    if not token.startswith(CONJUNCTION_SIGN):
        return None
    name, gaps = json.loads(token[2:])
    return name, gaps


class GrammarSyntax(Syntax):
    @cached_property
    def _reader(self) -> _ListReader:
        return _list_reader(json.dumps(self.structure.grammar))

    @cached_property
    def _literals(self) -> frozenset[str]:
        return frozenset(self.structure.grammar["literals"])

    def split(self, form: str) -> list[str]:
        try:
            return list(self._reader.tokens(form))
        except RecursionError:
            raise RestoreError("the form is nested too deeply") from None

    def join(self, tokens: Sequence[str]) -> str:
        """The form, spaced as the rows are."""
        pieces, spacing = list(self.pieces(nest(tokens, self.notation))), self.structure.writing["spacing"]
        usual = self.structure.grammar["space"]
        rest = [spacing.get(f"{left.kind} {right.kind}", usual) + right.text for left, right in pairwise(pieces)]
        return "".join([piece.text for piece in pieces[:1]] + rest)

    def pieces(self, items: Items) -> Iterator[FormPiece]:
        """The form's own tokens."""
        for item in items:
            if isinstance(item, str):
                yield self._piece(item)
            elif isinstance(item[1], str) and (found := name_and_gaps(item[1])):
                yield from self._conjunction_pieces(*found, item[2:-1])
            else:
                yield from self.pieces(item[1:-1])

    def _piece(self, token: str) -> FormPiece:
        if token[0] == VARIABLE_SIGN:
            return FormPiece(token.partition(":")[2], "")
        if token[0] == '"':
            return FormPiece(self.notation.unquote(token), "")
        text = token.removeprefix("\\")
        return FormPiece(text, text if text in self._literals or not any(map(str.isalnum, text)) else "")

    def _conjunction_pieces(self, name: str, gaps: Gaps, operands: Items) -> Iterator[FormPiece]:
        if len(gaps) != len(operands) + 1:
            if name not in self.structure.writing["layouts"]:
                raise RestoreError(f"no row shows how '{name}' joins its operands")
            gaps = ConjunctionLayout(*self.structure.writing["layouts"][name]).gaps(len(operands))
        for index, gap in enumerate(gaps):
            yield from (FormPiece(text, f"{name}:{text}") for text in gap)
            yield from self.pieces(operands[index : index + 1])

    def is_head(self, tokens: Sequence[str], index: int) -> bool:
        return False

    def renumber(self, tokens: Sequence[str]) -> list[str]:
        """A name with a number keeps the rest of its spelling. Any other becomes the next that the rows use."""
        naming, renamed = self.structure.writing["variables"], list(tokens)
        names: dict[str, str] = {}
        counts: Counter[tuple[str, str] | None] = Counter()
        for index, token in self.variables(tokens):
            kind, _, old = token.partition(":")
            if old not in names and (numbered := NUMBERED_NAME.fullmatch(old)):
                stem = None if naming["count_together"] else (numbered[1], numbered[3])
                names[old] = f"{numbered[1]}{naming['first'] + counts[stem]:0{naming['digits']}}{numbered[3]}"
                counts[stem] += 1
            elif old not in names:
                if not (free := [name for name in naming["names"].get(kind, ()) if name not in names.values()]):
                    return list(tokens)
                names[old] = free[0]
            renamed[index] = f"{kind}:{names[old]}"
        return renamed


def syntax_of(notation: Notation, structure: Structure) -> Syntax:
    return GrammarSyntax(_LISTS, structure) if structure.family == GRAMMAR else Syntax(notation, structure)


# ======================================================================================================================
# mr_forms.rewrites.undoing.form_conjuncts
# ======================================================================================================================
# Finding a form's conjunctions in its tokens, and changing their conjuncts.

# Takes a conjunction's conjuncts, and whether it is outermost. In clauses, that is a whole WHERE.
Change = Callable[[list[Items], bool], list[Items]]


def map_conjunctions(items: Items, syntax: Syntax, change: Change, afresh: bool = False) -> Items:
    """Change every conjunction, inner ones first. Only `afresh` does one that stays the same lose spare brackets."""
    if syntax.structure.family == CLAUSES:
        return map_queries(items, lambda query: _in_query(query, change, afresh))
    return _Walk(syntax, change).through(items, True)


def conjunctions(items: Items, syntax: Syntax) -> list[tuple[list[Items], bool]]:
    found: list[tuple[list[Items], bool]] = []

    def note(conjuncts: list[Items], is_outermost: bool) -> list[Items]:
        found.append((conjuncts, is_outermost))
        return conjuncts

    map_conjunctions(items, syntax, note)
    return found


def _in_query(query: Query, change: Change, afresh: bool) -> Query:
    def in_condition(items: Items, is_outermost: bool = False) -> Items:
        written = conditions(items)
        changed = change([map_branches(part, in_condition) for part in written], is_outermost)
        return items if changed == written and not afresh else conjoin(changed, query.keyword("and"))

    query = map_subqueries(query, lambda inner: _in_query(inner, change, afresh))
    return query._replace(where=in_condition(query.where, True)) if query.where else query


class _Walk:
    def __init__(self, syntax: Syntax, change: Change) -> None:
        self.structure, self.notation, self.change = syntax.structure, syntax.notation, change

    def through(self, items: Items, is_outermost: bool) -> Items:
        walked = list(items)
        for index, item in enumerate(items):
            if not isinstance(item, str):
                walked[index] = self.group(item, word(items[index - 1]) if index else "", is_outermost)
        return tuple(walked)

    def changed(self, conjuncts: list[Items], is_outermost: bool) -> list[Items]:
        return self.change([self.through(conjunct, False) for conjunct in conjuncts], is_outermost)

    def group(self, group: Items, before: str, is_outermost: bool) -> Items:
        opener, inside, closer = group[0], group[1:-1], group[-1]
        if not inside:
            return group
        if self.structure.family == TRIPLES:
            inside = self.triples(inside, is_outermost) if opener == "{" else self.through(inside, is_outermost)
        elif self.structure.family == GOALS:
            is_bare = opener == "(" and not (before[-1:].isalnum() or before[-1:] in ("_", "'"))
            has_goals = is_bare or (opener == "[" and HOLE in flatten(inside))
            inside = self.goals(inside, is_outermost) if has_goals else self.through(inside, is_outermost)
        elif self.notation.head == "after":
            inside = self.operands(inside, is_outermost)
        else:
            inside = self.arguments(inside, before, opener, is_outermost)
        return (opener, *inside, closer)

    def goals(self, items: Items, is_outermost: bool) -> Items:
        for operator in (";", "->"):
            if operator in items:
                return join_with([self.goals(part, False) for part in split_at(items, operator)], operator)
        if len(items) == 1:  # double brackets, as after a negation
            return self.through(items, is_outermost)
        return join_with(self.changed(split_at(items, ","), is_outermost), ",")

    def triples(self, items: Items, is_outermost: bool) -> Items:
        if word(items[0]) == "select":
            return self.through(items, False)
        written = [statement for part in split_at(items, ".") for statement in _apart_from_filters(part)]
        changed = self.changed(written, is_outermost)
        return items if changed == written else join_with(changed, ".") + (".",) * (items[-1] == ".")

    def operands(self, items: Items, is_outermost: bool) -> Items:
        name = word(items[0])
        if name not in self.structure.conjunctions and name.partition(":")[0] not in self.structure.conjunctions:
            return self.through(items, is_outermost)
        operands = self.changed([(operand,) for operand in items[1:]], is_outermost)
        return (items[0], *[item for operand in operands for item in operand])

    def arguments(self, items: Items, name: str, opener: Item, is_outermost: bool) -> Items:
        ending = (",",) * (items[-1] == ",")
        parts = split_at(items[: len(items) - len(ending)], ",")
        if opener == "{" or name in self.structure.conjunctions:
            first = 0
        else:
            first = next((index for index, part in enumerate(parts) if part[1:2] == ("=",)), len(parts))
        if first == len(parts):
            return self.through(items, is_outermost)
        positional = [self.through(part, False) for part in parts[:first]]
        return join_with(positional + self.changed(parts[first:], is_outermost), ",") + ending


def _apart_from_filters(statement: Items) -> list[Items]:
    """A filter needs no full stop before it."""
    starts = [index for index, item in enumerate(statement) if not index or word(item) == "filter"]
    return [statement[start:end] for start, end in zip(starts, [*starts[1:], len(statement)], strict=False)]


# ======================================================================================================================
# mr_forms.rewrites.undoing.undo_conventions
# ======================================================================================================================
# Writing a restored form as the training forms are written: the order of conjuncts, and the names of variables.


def first_name(conjunct: Items) -> str:
    return next((token for token in flatten(conjunct) if token != "("), "")


def sort_conjuncts(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    """By the `ranks` of their first names, or without those by their text."""
    ranks = data["ranks"]

    def key(conjunct: Items) -> Any:
        return ranks.get(first_name(conjunct), len(ranks)) if ranks else syntax.join(flatten(conjunct))

    return map_conjunctions(items, syntax, lambda conjuncts, _: sorted(conjuncts, key=key))


def number_variables(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    return nest(syntax.renumber(flatten(items)), syntax.notation)


def rename_tables(items: Items, alias_for: Callable[[Query, Table, int], Items]) -> Items:
    """Write `alias_for` each table after it, which also learns how often its query has used the table before."""

    def rename(query: Query, around: Mapping[str, str]) -> Query:
        names, counts = dict(around), Counter[Item]()
        clause: list[Item] = []
        end = 0
        for table in tables_in(query.tables):
            if isinstance(table.source, str):
                alias = alias_for(query, table, counts[table.source])
                counts[table.source] += 1
                names[table.known_as] = str(alias[-1]) if alias else table.source
                clause += [*query.tables[end : table.start + 1], *alias]
                end = table.end
            else:
                names.pop(table.known_as, None)

        def qualifier(written: tuple[str, ...]) -> tuple[str, ...]:
            # Without FROM, a query's qualifiers are tables that are still to be joined.
            is_known = len(written) == 1 and query.tables
            return (names.get(written[0].lower(), written[0]),) if is_known else written

        query = query._replace(tables=(*clause, *query.tables[end:]))
        return map_subqueries(
            Query(*[requalify(part, qualifier) for part in query]), lambda inner: rename(inner, names)
        )

    return map_queries(items, lambda query: rename(query, {}))


def name_tables(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    """A table without an alias gets the one that `aliases` has for it, unless that name is in use."""
    tokens = flatten(items)
    taken = {token.lower() for before, token in zip(["", *tokens], tokens, strict=False) if before != "."}
    owners: dict[str, str] = {}

    def alias_for(query: Query, table: Table, earlier: int) -> Items:
        source = str(table.source).lower()
        usual = data["aliases"].get(source)
        is_due = usual and not table.alias and (data["when_alone"] or len([*tables_in(query.tables)]) > 1)
        if is_due and usual[-1].lower() not in taken and owners.setdefault(usual[-1].lower(), source) == source:
            return tuple(usual)
        return query.tables[table.start + 1 : table.end]

    return rename_tables(items, alias_for)


def alias_tables(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    """An alias is a `prefix` or the table's name, an `infix`, and a number that is counted from `first`."""
    counts: Counter[str] = Counter()

    def alias_for(query: Query, table: Table, earlier: int) -> Items:
        stem = data["prefix"] or str(table.source).strip('`"') + data["infix"]
        number = data["first"] + (earlier if data["per_query"] else counts[stem])
        counts[stem] += 1
        return (*[query.keyword("as")] * data["as"], f"{stem}{number}")

    return rename_tables(items, alias_for)


# ======================================================================================================================
# mr_forms.rewrites.undoing.undo_descriptions
# ======================================================================================================================
# Giving a variable back to goals that describe one thing: `[lake(_),deep(_)]` is `lake(A),deep(A)`.


def is_call(items: Items, index: int) -> bool:
    """Whether the item is a group of arguments."""
    before = word(items[index - 1]) if index else ""
    return items[index][0] == "(" and not isinstance(items[index], str) and before[-1:].replace("_", "a").isalnum()


def bracketed(goals: list[Items], opener: str = "(", closer: str = ")") -> Item:
    return (opener, *join_with(goals, ","), closer)


def map_goals(items: Items, change: Callable[[list[Items]], list[Items]]) -> Items:
    """Change the goals of each branch of what stands between two brackets."""
    for operator in (";", "->"):
        if operator in items:
            return join_with([map_goals(part, change) for part in split_at(items, operator)], operator)
    return join_with(change(split_at(items, ",")), ",") if items else items


class Lifter:
    """`binders` take a variable and then its goals, as `answer(A,(…))` does. A `bare` goal has no brackets there."""

    def __init__(self, form: Items, data: Mapping[str, list[str]], syntax: Syntax) -> None:
        taken = set(flatten(form))
        self._unused = (name for name in map(syntax.variable_name, count()) if name not in taken)
        self._binders, self._bare, self._syntax = data["binders"], data["bare"], syntax

    def term(self, items: Items) -> Items:
        goals = self._goal(items)
        return goals[0] if len(goals) == 1 else (bracketed(goals),)

    def _goals(self, goals: list[Items]) -> list[Items]:
        return [lifted for goal in goals for lifted in self._goal(goal)]

    def _goal(self, items: Items) -> list[Items]:
        """The goal, and then those that described its arguments."""
        goal: list[Item] = []
        following: list[Items] = []
        for index, item in enumerate(items):
            if is_call(items, index) and items[index - 1] != self._syntax.structure.constant:
                item = self._arguments(str(items[index - 1]), tuple(item[1:-1]), following)
            elif not isinstance(item, str) and item[0] == "(" and not is_call(items, index):
                item = ("(", *map_goals(item[1:-1], self._goals), ")")
            goal.append(item)
        return [tuple(goal), *following]

    def _arguments(self, name: str, inside: Items, following: list[Items]) -> Item:
        arguments: list[Items] = []
        for argument in split_at(inside, ","):
            if not (description := self._description(argument)):
                arguments.append(self.term(argument))
                continue
            variable = next(self._unused)
            goals = [self._filled(goal, variable) for goal in self._goals(description)]
            is_bound = name in self._binders and not arguments
            arguments.append((variable,))
            if not is_bound:
                following += goals
            elif len(goals) == 1 and goals[0][:1] and goals[0][0] in self._bare:
                arguments.append(goals[0])
            else:
                arguments.append((bracketed(goals),))
        return bracketed(arguments)

    def _description(self, argument: Items) -> list[Items]:
        """Its goals, if it is one. A constant alone needs no square brackets."""
        if len(argument) == 2 and argument[0] == self._syntax.structure.constant and argument[1][1:3] == (HOLE, ","):
            return [argument]
        is_list = len(argument) == 1 and not isinstance(argument[0], str) and argument[0][0] == "["
        return split_at(tuple(argument[0][1:-1]), ",") if is_list and self._syntax.holes(flatten(argument)) else []

    def _filled(self, goal: Items, variable: str) -> Items:
        tokens = flatten(goal)
        for index in self._syntax.holes(tokens):
            tokens[index] = variable
        return nest(tokens, self._syntax.notation)


# ======================================================================================================================
# mr_forms.rewrites.undoing.undo_factor
# ======================================================================================================================
# Writing out again what conjuncts share.

AMPERSAND = "&"
AGGREGATES = frozenset({"max", "min", "avg", "sum"})
# A term or a path goes on after the first of these, and with the second.
_GOES_ON_AFTER = frozenset({"/", "|", "^", "^^", "!"})
_GOES_ON_WITH = frozenset({"/", "|", "^^", "?", "*", "+"})
_NO_SUBJECTS = frozenset({"filter", "optional", "minus", "graph", "service", "bind", "values"})


def undo_factor(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    if syntax.structure.family == TRIPLES:
        return map_conjunctions(items, syntax, _multiply_out)
    if syntax.structure.family == GOALS:
        return Lifter(items, data, syntax).term(items)
    return map_queries(items, write_subqueries)


class Statement(NamedTuple):
    """`M1 & M2 wrote & directed ?x` stands for every triple of a subject, a predicate and an object."""

    subjects: list[Items]
    predicates: list[Items]
    objects: list[Items]

    @classmethod
    def read(cls, items: Items) -> Statement | None:
        if not items or word(items[0]) in _NO_SUBJECTS or "," in items or ";" in items:
            return None
        lists: list[list[Items]] = []
        before: Item = ""
        for item in items:
            if not isinstance(item, str) and item[0] != "(":
                return None
            if item == AMPERSAND:
                if before in ("", AMPERSAND):
                    return None
            elif before == AMPERSAND:
                lists[-1].append((item,))
            elif lists and (before in _GOES_ON_AFTER or item in _GOES_ON_WITH or item[0] == "@"):
                lists[-1][-1] += (item,)
            else:
                lists.append([(item,)])
            before = item
        return cls(*lists) if len(lists) == 3 and before != AMPERSAND else None

    def items(self) -> Items:
        return tuple([item for parts in self for item in join_with(parts, AMPERSAND)])

    def triples(self) -> list[Items]:
        refuse_if_long(len(self.subjects) * len(self.predicates) * len(self.objects) * 4)
        return [subject + predicate + target for subject, predicate, target in product(*self)]


def _multiply_out(statements: list[Items], is_outermost: bool) -> list[Items]:
    triples: list[Items] = []
    for written in statements:
        if AMPERSAND not in written:
            triples.append(written)
        elif statement := Statement.read(written):
            triples += statement.triples()
            refuse_if_long(len(triples) * 4)
        else:
            raise RestoreError(f"a statement with '{AMPERSAND}' needs subjects, predicates and objects")
    return triples


def is_superlative(condition: Items) -> bool:
    """Whether it compares with an aggregate, which SQL itself does not allow in WHERE."""
    if len(condition) < 4 or word(condition[-2]) not in AGGREGATES or isinstance(condition[-1], str):
        return False
    return "," not in condition[-1]


def write_subqueries(query: Query) -> Query:
    """`size = MAX(size)` compares with the largest size among the rows that meet the query's other conditions."""
    query = map_subqueries(query, write_subqueries)
    if AGGREGATES.isdisjoint(map(word, flatten(query.where))):
        return query
    written = conditions(query.where)
    others = [condition for condition in written if not is_superlative(condition)]
    if len(others) == len(written):
        return query
    refuse_if_long(len(flatten(query.items())) * (1 + len(written) - len(others)))

    def spelled_out(condition: Items) -> Items:
        inner = Query((query.head[0], *condition[-2:]), query.tables, (), ()).with_conditions(others)
        return (*condition[:-2], ("(", *inner.items(), ")"))

    return query.with_conditions([spelled_out(part) if is_superlative(part) else part for part in written])


# ======================================================================================================================
# mr_forms.rewrites.undoing.undo_implied
# ======================================================================================================================
# Putting back the conjuncts that always come with another.
#
# A rule's `when` and `then` are tokens, in which a number stands for a variable or a value. An empty `when` always holds.

Pattern = Sequence[str | int]


def undo_implied(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    def restore(conjuncts: list[Items], is_outermost: bool) -> list[Items]:
        restored = list(conjuncts)
        for cause, effect, place in implications(conjuncts, is_outermost, data, syntax):
            if effect not in restored:
                beside = restored.index(cause) if cause else 0
                index = {"first": 0, "before": beside, "after": beside + 1, "last": len(restored)}[place]
                restored.insert(index, effect)
        return restored

    return map_conjunctions(items, syntax, restore)


def implications(
    conjuncts: Sequence[Items], is_outermost: bool, data: Mapping[str, Any], syntax: Syntax
) -> Iterator[tuple[Items, Items, str]]:
    """Each conjunct that implies another, with that one and where it goes."""
    rules = data["outermost" if is_outermost else "inner"]
    for conjunct in [(), *conjuncts] if rules else ():
        tokens = flatten(conjunct)
        for rule in rules.get(str(len(tokens)), ()):
            if (terms := _match(rule["when"], tokens, syntax)) is not None:
                implied = [terms[part] if isinstance(part, int) else part for part in rule["then"]]
                yield conjunct, nest(implied, syntax.notation), rule["place"]


def _match(pattern: Pattern, tokens: Sequence[str], syntax: Syntax) -> dict[int, str] | None:
    terms: dict[int, str] = {}
    for part, token in zip(pattern, tokens, strict=True):
        if part == token:
            continue
        if isinstance(part, str) or token in syntax.notation.bracket_tokens or terms.setdefault(part, token) != token:
            return None
    return terms


# ======================================================================================================================
# mr_forms.rewrites.undoing.undo_joins
# ======================================================================================================================
# Putting back a query's tables and join conditions.
#
# A column is written `table.column`, or `role.table.column` if several routes lead to its table: the role is a column on
# the route. `table_2` is a second use of a route. Routes start at the one table in FROM, or else at the first one named.

# From one table to the next: a table and its column, then the next table and its column.
Step = tuple[str, str, str, str]
# One use of a table: the steps from the first table, each with its copy's number.
Route = tuple[tuple[Step, int], ...]


def undo_joins(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    def restore(query: Query, around: frozenset[str]) -> Query:
        listed = list(tables_in(query.tables))
        known = around | {table.known_as for table in listed}
        qualifiers = [name for part in (query.head, query.where, query.tail) for name in references(part)]
        has_root = len(query.tables) == 1 and query.tables[0] in data["steps"]
        if qualifiers and not query.tables:
            query = Joining(data, qualifiers[0][-1], qualifiers).write(query)
        elif has_root and any(name[-1].lower() not in known for name in qualifiers):
            query = Joining(data, str(query.tables[0]), qualifiers).write(query)
        return map_subqueries(query, lambda inner: restore(inner, known))

    return map_queries(items, lambda query: restore(query, frozenset()))


def find_route(data: Mapping[str, Any], root: str, qualifier: Sequence[str]) -> Route:
    *role, table = qualifier
    copy = 1
    stem, _, number = table.rpartition("_")
    if table not in data["steps"] and stem in data["steps"] and number.isdecimal() and len(number) < 4:
        table, copy = stem, int(number)
    label = ".".join([*role, table])
    if label == root and copy == 1:
        return ()
    if root not in data["steps"]:
        raise RestoreError(f"no table is called {root}")
    for start, steps in _nearest_first(data, root):
        known = data["routes"].get(start, {}).get(label) if role or not steps else None
        if known or (steps and label == start):
            fork = len(steps) + known["fork"] if known else 0
            steps += map(tuple, known["steps"] if known else ())
            return tuple([(step, copy if index >= fork else 1) for index, step in enumerate(steps)])
    raise RestoreError(f"no join leads from {root} to {label}")


def _nearest_first(data: Mapping[str, Any], root: str) -> Iterator[tuple[str, list[Step]]]:
    waiting: deque[tuple[str, list[Step]]] = deque([(root, [])])
    seen = {root}
    while waiting:
        table, steps = waiting.popleft()
        yield table, steps
        for column, other, other_column, _ in data["steps"][table]:
            if other not in seen:
                seen.add(other)
                waiting.append((other, [*steps, (table, column, other, other_column)]))


class Joining:
    """The tables that one query needs, each under a name of its own."""

    def __init__(self, data: Mapping[str, Any], root: str, qualifiers: Sequence[tuple[str, ...]]) -> None:
        self.data, self.root = data, root
        self.routes = {name: find_route(data, root, name) for name in dict.fromkeys(qualifiers)}
        self.used = list(dict.fromkeys([(), *(start for route in self.routes.values() for start in _starts(route))]))
        totals, counts = Counter(map(self.table, self.used)), Counter[str]()
        self.names: dict[Route, str] = {}
        for route in self.used:
            table = self.table(route)
            counts[table] += 1
            stem = table.strip('`"')
            self.names[route] = table if totals[table] == 1 else f"{stem}_{counts[table]}"

    def table(self, route: Route) -> str:
        return route[-1][0][2] if route else self.root

    def in_order(self) -> list[Route]:
        """The tables in the order in which the training forms list them."""
        order = self.data["order"]
        if order == "name":
            return sorted(self.used, key=self.table)
        if order == "use":
            return self.used
        return sorted(self.used, key=lambda route: order.get(self.table(route), len(order)))

    def write(self, query: Query) -> Query:
        routes = self.in_order()
        if self.data["join"]:
            query = query._replace(tables=self._joined(routes, query))
        else:
            query = query._replace(tables=join_with([self._listed(route, query) for route in routes], ","))
            query = query.with_conditions(self._with_joins(query)) if len(routes) > 1 else query
        head, where, tail = (requalify(part, self._qualifier) for part in (query.head, query.where, query.tail))
        return Query(head, query.tables, where, tail)

    def _qualifier(self, written: tuple[str, ...]) -> tuple[str, ...]:
        # Those of the join conditions are marked, as they have their final names already.
        return (self.names[self._route(written)],) if written[0] else written[1:]

    def _route(self, qualifier: tuple[str, ...]) -> Route:
        if qualifier not in self.routes:
            raise RestoreError(f"no table is called {qualifier[-1]}")
        return self.routes[qualifier]

    def _listed(self, route: Route, query: Query) -> Items:
        table, name = self.table(route), self.names[route]
        return (table,) if name == table else (table, query.keyword("as"), name)

    def _condition(self, route: Route, mark: Items = ("", ".")) -> Items:
        table, column, other, other_column = route[-1][0]
        near = (*mark, self.names[route[:-1]], ".", column)
        far = (*mark, self.names[route], ".", other_column)
        is_turned = [column, other, other_column, True] in self.data["steps"][table]
        return (*far, "=", *near) if is_turned else (*near, "=", *far)

    def _joined(self, routes: list[Route], query: Query) -> Items:
        """Each join condition follows the later of its two tables."""
        clause: list[Item] = [*self._listed(routes[0], query)]
        for count, route in enumerate(routes[1:], 1):
            earlier = routes[:count]
            ends = [route] * (bool(route) and route[:-1] in earlier) + [r for r in earlier if r and r[:-1] == route]
            clause += [*map(query.keyword, self.data["join"]), *self._listed(route, query)]
            if ends:
                tests = [self._condition(end, mark=()) for end in ends]
                clause += [query.keyword("on"), *join_with(tests, query.keyword("and"))]
        return tuple(clause)

    def _uses(self, items: Items) -> Counter[Route]:
        return Counter([start for name in references(items) for start in _starts(self._route(name))])

    def _with_joins(self, query: Query) -> list[Items]:
        written = conditions(query.where)
        if self.data["place"] != "use":
            joins = [self._condition(route) for route in self.used[1:]]
            index = len(written) if self.data["place"] == "last" else int(written[:1] == [PADDING])
            return [*written[:index], *joins, *written[index:]]
        totals = self._uses((*query.head, *query.where, *query.tail))
        waiting = dict.fromkeys(self.used[1:])

        def joins_for(routes: Sequence[Route]) -> list[Items]:
            wanted = [route for route in routes if route in waiting]
            for route in wanted:
                del waiting[route]
            return [self._condition(route) for route in wanted]

        def place(parts: list[Items], is_ours: Counter[Route]) -> list[Items]:
            """Join just before the first use. What only one operand of an OR uses is joined in there."""
            placed: list[Items] = []
            for part in parts:
                needed = [route for route in self._uses(part) if is_ours[route] == totals[route]]
                part = map_branches(part, in_branch)
                placed += [*joins_for(needed), part]
            return placed

        def in_branch(branch: Items) -> Items:
            parts = conditions(branch)
            placed = place(parts, self._uses(branch))
            return branch if placed == parts else conjoin(placed, query.keyword("and"))

        placed = place(written, totals)
        return placed + joins_for(self.used[1:])


def _starts(route: Route) -> list[Route]:
    """The routes to each table on the way, and to the last."""
    return [route[:length] for length in range(1, len(route) + 1)]


# ======================================================================================================================
# mr_forms.rewrites.undoing.undo_values
# ======================================================================================================================
# Turning the words of an utterance back into constants.
#
# What a phrase stands for depends on the value's slot: the nearest name before it, such as a column or a predicate.

WORD = re.compile(r"[^\W_]+")
NUMERAL = re.compile(r"-?\d+(?:\.\d+)?")
CASES = {"upper": str.upper, "lower": str.lower}
_TYPED = re.compile(r"(.+?)(:_?[^\W\d]\w*)")
_KEYWORDS = frozenset({"and", "between", "in", "like", "not"})


class Value(NamedTuple):
    place: int
    slot: str
    # Without its quote marks, and without a type that is written on it.
    text: str
    quote: str
    mark: str


def value_key(text: str) -> str:
    return " ".join(WORD.findall(text.lower()))


def values_in(tokens: Sequence[str], syntax: Syntax) -> Iterator[Value]:
    notation, family = syntax.notation, syntax.structure.family
    variables = dict(syntax.variables(tokens))
    name = keyword = ""
    for index, token in enumerate(tokens):
        if index in variables or not (token[-1].isalnum() or len(token) > 2):
            continue
        following = tokens[index + 1] if index + 1 < len(tokens) else ""
        is_string = notation.is_string(token)
        if family == TRIPLES:
            is_value = is_string or (following in (".", "}", ";", ",") and tokens[index - 1] != "a")
        else:
            is_key = following == "=" or bool(following and following == notation.key_mark)
            is_value = not (is_key or notation.is_name(token) or syntax.is_head(tokens, index))
        if not is_value:
            is_keyword = notation.has_clauses and token.lower() in _KEYWORDS
            name, keyword = (name, f" {token.lower()}") if is_keyword else (token, "")
        elif is_string:
            yield Value(index, name + keyword, notation.unquote(token), token[0], "")
        else:
            typed = _TYPED.fullmatch(token) if notation.head == "after" else None
            text, mark = typed.groups() if typed else (token, "")
            yield Value(index, mark or name + keyword, text, "", mark)


def constant_for(value: Value, data: Mapping[str, Any], syntax: Syntax) -> str | None:
    """The token that a value stands for, unless that is itself."""
    slot = data["slots"].get(value.slot)
    if slot is None:
        return None
    is_number = not value.quote and NUMERAL.fullmatch(value.text)
    if not is_number and (constant := slot["phrases"].get(value_key(value.text))):
        return str(constant)
    if slot["holds"] == "numbers" and value.quote:
        raise RestoreError(f"no number is known for {value.quote}{value.text}{value.quote}")
    if slot["holds"] in CASES and value.quote:
        return value.quote + syntax.notation.escape(CASES[slot["holds"]](value.text), value.quote) + value.quote
    return None


def undo_values(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    tokens = flatten(items)
    for value in list(values_in(tokens, syntax)):
        tokens[value.place] = constant_for(value, data, syntax) or tokens[value.place]
    return nest(tokens, syntax.notation)


# ======================================================================================================================
# mr_forms.rewrites.undoing.restoring
# ======================================================================================================================
# The way back from a rewritten form to the user's own notation.

# By the names that stored chains give them. A rewrite whose forms are valid as they stand needs none.
STEPS: dict[str, Callable[[Items, Mapping[str, Any], Syntax], Items]] = {
    "factor": undo_factor,
    "implied": undo_implied,
    "joins": undo_joins,
    "values": undo_values,
    "sort conjuncts": sort_conjuncts,
    "number variables": number_variables,
    "alias tables": alias_tables,
    "name tables": name_tables,
}


def undo(form: str, data: Mapping[str, Any], notation: Notation) -> str:
    """The form in the notation of the training forms. `data` is a chain's `to_data()`.

    Any text either comes back, or raises `RestoreError`.
    """
    if not data["steps"]:
        return form
    if kept := kept_verbatim(form, notation):
        return kept
    if not (written := notation.split(form)):
        raise RestoreError("the form is empty")
    refuse_if_long(len(written))
    syntax = syntax_of(notation, Structure(**data["structure"]))
    try:
        items = given = read_items(form, syntax)
        for name, learned in data["steps"]:
            items = STEPS[name](items, learned, syntax)
        restored = flatten(items)
        return form if restored == flatten(given) else syntax.join(restored)
    except RecursionError:
        raise RestoreError("the form is nested too deeply") from None


def read_items(form: str, syntax: Syntax) -> Items:
    tokens = syntax.split(form)
    if syntax.structure.family == CLAUSES:
        refuse_stray_stops(tokens)
    return nest(tokens, syntax.notation)


def _verbatim_marks(notation: Notation) -> tuple[list[str], list[str]]:
    if notation.is_json:
        return ["{", '"verbatim"', ":"], ["}"]
    if notation.head:
        return ["verbatim", "("] if notation.head == "before" else ["(", "verbatim"], [")"]
    return ["VERBATIM"], []


def marked_verbatim(form: str, notation: Notation) -> str:
    """A form that was left alone, but that undoing would change, between marks that say so."""
    before, after = _verbatim_marks(notation)
    return notation.join([*before, *(notation.split(form) if notation.space else [form]), *after])


def kept_verbatim(form: str, notation: Notation) -> str:
    """What stands between those marks, if there are any."""
    before, after = _verbatim_marks(notation)
    if notation.space:
        tokens = notation.split(form)
    else:  # Every character counts, and a quote mark may open no string.
        before, after, tokens = [*"".join(before)], [*"".join(after)], [*form.strip()]
    end = len(tokens) - len(after)
    return notation.join(tokens[len(before) : end]) if tokens[: len(before)] == before and tokens[end:] == after else ""


# ======================================================================================================================
# pointer_parser.runtime.actions.form_spacing
# ======================================================================================================================
# Writing a form with the spacing of the user's rows, as in `see ( agent = Emma )` or `{"a":1}`.
#
# Actions spell a form with its notation's standard spacing. A task's `form_spacing` says where the rows differ from that.

# In a key, these stand for a token of any kind, and for the kinds that are not punctuation.
_ANY_TOKEN, _WORD_TOKEN, _NUMBER_TOKEN, _STRING_TOKEN = "<any>", "<word>", "<number>", "<string>"


def respace(form: str, notation: Notation, spacing: Mapping[str, bool]) -> str:
    """The same tokens, with or without a space between them as `spacing` says.

    >>> lists = Notation("lists", words=r"\\w+")
    >>> respace("see ( a ( b ) )", lists, {"<any> <any>": False, "see (": True})
    'see (a(b))'
    """
    if not spacing:
        return form
    tokens, gaps = tokens_and_gaps(form, notation)
    changes = {}
    for index, (left, right) in enumerate(pairwise(tokens)):
        rulings = [spacing[key] for key in spacing_keys(left, right, notation) if key in spacing]
        if rulings and rulings[-1] != bool(gaps[index]):
            changes[index] = " " if rulings[-1] else ""

    respaced = _with_gaps(tokens, gaps, changes)
    if notation.same(respaced, form):
        return respaced
    # Some tokens would run together, as `-` and `-1` make a comment in SQL.
    harmless: dict[int, str] = {}
    for index, gap in changes.items():
        if notation.same(_with_gaps(tokens, gaps, harmless | {index: gap}), form):
            harmless[index] = gap
    return _with_gaps(tokens, gaps, harmless)


def tokens_and_gaps(form: str, notation: Notation) -> tuple[list[str], list[str]]:
    """The tokens that are no spaces, and the text between each and the next."""
    form = form.strip()
    matches = [match for match in notation.pattern.finditer(form) if match[1] and not match[1].isspace()]
    return [match[1] for match in matches], [form[one.end() : other.start()] for one, other in pairwise(matches)]


def _with_gaps(tokens: Sequence[str], gaps: Sequence[str], changes: Mapping[int, str]) -> str:
    rest = (changes.get(index, gap) + tokens[index + 1] for index, gap in enumerate(gaps))
    return "".join([*tokens[:1], *rest])


def spacing_keys(left: str, right: str, notation: Notation, named: Container[str] | None = None) -> list[str]:
    """The keys that can rule on the gap between two tokens: always seven, each outranking those before it.

    An empty key rules on nothing. Given the tokens that may be `named`, any other goes by its kind alone.
    """
    # Where spaces are tokens, they may have a meaning, and actions write them: all but those before the last brackets.
    if not notation.space and not (right in OPENER and right in notation.bracket_tokens):
        return [""] * 7
    left_kind, right_kind = spacing_kind(left, notation), spacing_kind(right, notation)
    left_is_mark, right_is_mark = left_kind == left, right_kind == right
    if named is not None:
        left, right = left if left in named else left_kind, right if right in named else right_kind
    return [
        f"{_ANY_TOKEN} {_ANY_TOKEN}" if left_is_mark or right_is_mark else "",
        f"{left} {_ANY_TOKEN}" if left_is_mark else "",
        f"{_ANY_TOKEN} {right}" if right_is_mark else "",
        f"{left_kind} {right_kind}",
        f"{left} {right_kind}" if left != left_kind else "",
        f"{left_kind} {right}" if right != right_kind else "",
        f"{left} {right}" if left != left_kind and right != right_kind else "",
    ]


def spacing_kind(token: str, notation: Notation) -> str:
    """Punctuation is a kind of its own."""
    if token[0] in notation.quotes:
        return _STRING_TOKEN
    if not token.strip(string.punctuation):
        return token
    return _NUMBER_TOKEN if token.lstrip("+-.")[:1].isdigit() else _WORD_TOKEN


# ======================================================================================================================
# pointer_parser.runtime.actions.rewrites
# ======================================================================================================================
# Between a user's forms and the rewritten ones that a task has learned. Only the way there needs mrkit.

# Among a run's private files: by task, the part of its rewrites that config.json leaves out.
PRIVATE_REWRITES = "rewriting.json"


def stored_rewrites(chain: Any) -> StoredRewrites | None:
    return StoredRewrites(chain.names, json.dumps(chain.to_data(), separators=(",", ":"))) if chain.names else None


def with_private_rewrites(tasks: Iterable[Task], folder: Path) -> list[Task]:
    """Tasks that rewrite forms just as in training, if the folder has what that takes."""
    path = folder / PRIVATE_REWRITES
    try:
        private = json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError:
        raise InputError(f"{path} is cut off or damaged. Put a whole copy back, or move it away.") from None
    return [
        replace(task, rewrites=task.rewrites.with_private(private[task.name]))
        if task.rewrites and task.name in private
        else task
        for task in tasks
    ]


class TaskRewrites:
    def __init__(self, task: Task) -> None:
        self._task = task
        self.names: list[str] = list(task.rewrites.names) if task.rewrites else []

    @cached_property
    def data(self) -> dict[str, Any]:
        assert self._task.rewrites
        return dict(json.loads(self._task.rewrites.chain))

    def undo(self, form: str) -> str | None:
        """The form in the user's own notation, or None if there is no way back."""
        if not self.names:
            return form
        task = self._task
        try:
            # A grammar may need the spaces that actions leave out before the last brackets.
            spaced = respace(form, task.notation, task.form_spacing) if task.grammar else form
            return undo(spaced, self.data, task.notation)
        except RestoreError:
            return None

    def apply(self, form: str, utterance: str) -> str:
        return str(self.chain.apply(form, utterance)) if self.names else form

    @cached_property
    def chain(self) -> Any:
        """The `mr_forms.rewrites.Chain` of the task's first run."""
        if not (find_spec("mr_forms") and find_spec("mr_forms.rewrites")):
            raise InputError(
                f"The task '{self._task.name}' learned rewritten forms ({', '.join(self.names)}), and only mrkit can "
                "rewrite more of them. Install or upgrade mrkit to encode forms. Parsing does not need it."
            )
        formalism = importlib.import_module("pointer_parser.storage.formalism").formalism_of(self._task)
        return importlib.import_module("mr_forms.rewrites").Chain(formalism, self.data)


# ======================================================================================================================
# pointer_parser.runtime.decoding.restorable
# ======================================================================================================================
# A task that learned rewritten forms prefers those that have a way back to the user's notation.

# In nats. It is no ban, so that there is a form to show even if none has a way back.
_NO_WAY_BACK = 20.0


class Restorable(Constraint):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._rewrites, self._vocabulary = TaskRewrites(task), Vocabulary(task)

    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.rewrites is not None

    def final_penalty(self, prefix: Prefix, state: Any) -> float:
        form = self._vocabulary.to_form(self._vocabulary.from_ids(prefix.actions), prefix.words)
        return _NO_WAY_BACK if self._rewrites.undo(form) is None else 0.0


# ======================================================================================================================
# pointer_parser.runtime.decoding.spoken_numbers
# ======================================================================================================================
# A constant is never written in place of a number that the utterance gives.
#
# Rows may show `30` for "half an hour". That must not become the answer to "45 minutes". So a form with such a
# constant can end only once every number of the utterance is accounted for.

# A number, or a string such as "19:00" that starts with one.
_NUMERIC = re.compile(r"""['"]?-?\.?[0-9]""")


class NumberConstant(NamedTuple):
    # In lower case.
    slot: str
    # Its digits or, if it is no one number, its text.
    value: str


class NumberUse(NamedTuple):
    # The form's constants that the utterance does not give.
    unsaid: list[NumberConstant]
    # The utterance's numbers that are neither copied nor among the constants, each as its digits or its words.
    unused: list[str]


class NumberTally:
    """Reads off a form's actions what it does with numbers."""

    def __init__(self, task: Task) -> None:
        self._first_pointer = table_size(task)
        self._slots = [symbol.slot_after("").lower() for symbol in task.symbols]
        self._closes = [bool(symbol.closes) for symbol in task.symbols]
        self._constants = [list(_numeric_tokens(symbol, task)) for symbol in task.symbols]

    def use(self, actions: Iterable[int], words: Words) -> NumberUse:
        constants, copied, slot = [], set(), ""
        for action in actions:
            if action >= self._first_pointer:
                copied.add(action - self._first_pointer)
            elif (index := action - FIRST_SYMBOL) >= 0:
                constants += [NumberConstant(slot if own is None else own, v) for own, v in self._constants[index]]
                slot = self._slots[index] or ("" if self._closes[index] else slot)
        uncopied = (number for number in words.numbers if copied.isdisjoint(number))
        said = (words.numbers[number] or words.spell(number).lower() for number in uncopied)
        values = {constant.value for constant in constants}
        unsaid = [constant for constant in constants if constant.value not in words.numbers.values()]
        return NumberUse(unsaid, [number for number in said if number not in values])


def _numeric_tokens(symbol: Symbol, task: Task) -> Iterator[tuple[str | None, str]]:
    for token, slot in tokens_with_slots(symbol, task):
        if _NUMERIC.match(token):
            text = task.notation.unquote(token) if task.notation.is_string(token) else token
            yield slot, as_digits(text) or text


def masked(number: str) -> str:
    """It stands for any number of its length."""
    return "#" * len(number)


def number_slots(schema: Schema) -> set[str]:
    """Those with a choice of values. A slot that always holds the same, such as a version, stands for no words."""
    choices = (rule for rule in schema.rules if rule.kind != "object" and len(rule.literals) > 1)
    return {Symbol(literal_of(rule.slot)).slot_after("").lower() for rule in choices}


class SpokenNumbers(Constraint):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._tally = NumberTally(task)
        self._stands_for: dict[str, Mapping[str, Sequence[str]]] = {}
        if task.schema:
            self._stands_for |= {slot: {} for slot in number_slots(task.schema)}
        if task.copying:
            self._stands_for |= task.copying.number_constants

    @classmethod
    def suits(cls, task: Task) -> bool:
        return bool(task.schema or (task.copying and task.copying.number_constants))

    def start(self, words: Words) -> tuple[()] | None:
        return () if words.numbers else None

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        use = self._tally.use(prefix.actions, prefix.words)
        unsaid = [constant for constant in use.unsaid if constant.slot in self._stands_for]
        if unsaid:
            explained = {number for slot, value in unsaid for number in self._stands_for[slot].get(value, ())}
            keep_only(scores.end, all(number in explained or masked(number) in explained for number in use.unused))


# ======================================================================================================================
# pointer_parser.runtime.decoding.tags
# ======================================================================================================================
# A form agrees with the tags: each word's own say in which slot, if any, it belongs to.
#
# From few rows, the decoder learns which arguments a tool tends to have, and passes over words that call for others.

# How much the tags count beside the decoder.
_WEIGHT = 1.3


class Tags(Constraint):
    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.follows_tags

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        assert prefix.tags is not None
        scores.pointers += _WEIGHT * prefix.tags[:, prefix.tree.tag(self.first_pointer)]
        copied = [action - self.first_pointer for action in prefix.actions if action >= self.first_pointer]
        scores.end += _WEIGHT * np.delete(prefix.tags[:, END], copied).sum()


# ======================================================================================================================
# pointer_parser.runtime.decoding.whole_values
# ======================================================================================================================
# A copy takes all of a name, a number, an address or a date, or none of it.


class WholeValues(Constraint):
    """To point at any word of "minus 18" is to choose that value, though no row had a sign.

    So its first word gets the probability of all its words, and going on to its end costs nothing. A name is less
    sure to be one value, as "Bern-Basel" shows. It is kept whole too, but at the cost that the model gives that.
    """

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        boundaries = prefix.spans.boundaries(prefix.tree.slot, prefix.tree.quote)
        following = prefix.copy.stop
        if prefix.is_copying and not boundaries.may_stop[following - 1]:
            if any(following in value[1:] for value in boundaries.values):
                scores.pointers[following] = 0
            scores.forbid_stopping()
            keep_word(scores.pointers, following if boundaries.copyable[following] else None)
            return
        for value in boundaries.values:
            pooled = np.logaddexp.reduce(scores.pointers[value.start : value.stop])
            scores.pointers[value.start] = min(pooled, 0)
        keep_only(scores.pointers, boundaries.may_start)


# ======================================================================================================================
# pointer_parser.runtime.decoding.constraints
# ======================================================================================================================
# All of a task's constraints, applied in turn.

# The first moves probability from one pointer to another, so it comes before any is forbidden.
CONSTRAINTS: tuple[type[Constraint], ...] = (
    WholeValues,
    Brackets,
    JsonSchema,
    OwnArguments,
    CopyOrder,
    CopyPatterns,
    SpokenNumbers,
    KnownValues,
    Restorable,
    Tags,
)


class Progress(NamedTuple):
    """The start of a form, and the state that each constraint has for it."""

    prefix: Prefix
    states: tuple[tuple[Constraint, Any], ...]


class Constraints:
    def __init__(self, task: Task) -> None:
        self._task, self._first_pointer, self._tracker = task, table_size(task), TreeTracker(task)

    @cached_property
    def _members(self) -> list[Constraint]:
        """Made on first use, since a program may ask only one of a parser's tasks."""
        return [kind(self._task) for kind in CONSTRAINTS if kind.suits(self._task)]

    def start(self, words: Words, tag_logits: Floats | None = None) -> Progress:
        """A batch pads the logits with words past the last."""
        tags = None if tag_logits is None else (tag_logits - tag_logits.max(1, keepdims=True))[: len(words)]
        if tags is not None:
            # A number is copied whole, so a slot that any of its words calls for costs the others nothing.
            for number in map(list, words.numbers):
                tags[number, UNKNOWN:] = tags[number, UNKNOWN:].max(0)
        states = ((member, member.start(words)) for member in self._members)
        prefix = Prefix(CopySpans(words, self._task), tags=tags)
        return Progress(prefix, tuple(pair for pair in states if pair[1] is not None))

    def advance(self, progress: Progress, action: int) -> Progress:
        before = progress.prefix
        copy = before.copy
        if (word := action - self._first_pointer) >= 0:
            copy = range(copy.start if before.is_copying else word, word + 1)
        tree = self._tracker.advance(before.tree, action)
        prefix = Prefix(before.spans, (*before.actions, action), tree, copy, before.tags)
        states = [(member, member.advance(state, action, prefix)) for member, state in progress.states]
        return Progress(prefix, tuple(states))

    def apply(self, scores: Floats, progress: Progress) -> None:
        """Change one beam's log-probabilities in place. A batch pads them with pointers past the last word."""
        action_count = self._first_pointer + len(progress.prefix.words)
        scores[action_count:] = scores[UNKNOWN] = -np.inf
        parts = NextScores(scores[:action_count], self._first_pointer)
        for member, state in progress.states:
            member.apply(parts, progress.prefix, state)

    def final_penalty(self, progress: Progress) -> float:
        return sum(member.final_penalty(progress.prefix, state) for member, state in progress.states)


# ======================================================================================================================
# pointer_parser.runtime.decoding.search
# ======================================================================================================================
# Constrained beam search over a batch, for any engine. A beam of one is greedy search.


class StepDecoder(Protocol):
    """An engine's decoder, for one batch of utterances that it has encoded."""

    def start(self, rows: Sequence[int]) -> None:
        """Begin afresh, with one beam for each of these rows of the batch."""

    def step(self, fed: Integers, copied: Flags) -> Floats:
        """Log-probabilities of the next action: (rows, beams, actions). The search changes them in place.

        `fed` is (rows, beams, 6): the last action, the word after the last one copied, and the place in the tree.
        `copied` is (rows, beams, words), and flags every word that was copied so far.
        """

    def reorder(self, rows: Sequence[int], origins: Sequence[int]) -> None:
        """Keep these rows of the last step. Each new beam goes on from one of its beams, counted across all rows."""

    def tags(self) -> Floats:
        """For each word, the logits of the symbol under which it is copied: (rows, words, symbols)."""

    def summaries(self) -> list[Summary]:
        """One for each utterance."""


class Hypothesis(NamedTuple):
    actions: tuple[int, ...]
    # Less any penalties.
    log_probability: float
    # False if it was cut short.
    finished: bool = True


class _Beam(NamedTuple):
    progress: Progress
    # Minus infinity for one that only pads a row with fewer beams than others.
    score: float = 0.0
    # The beam of the step before from which this one grew.
    origin: int = 0
    # How many actions it had when it could last have ended.
    complete: int = 0

    @property
    def actions(self) -> tuple[int, ...]:
        return self.progress.prefix.actions

    @property
    def fed(self) -> tuple[int, ...]:
        _, actions, tree, copy, _ = self.progress.prefix
        return actions[-1] if actions else END, copy.stop, *tree.place


class _Candidate(NamedTuple):
    score: float
    origin: int
    action: int


@dataclass
class _Row:
    """The search for one utterance."""

    index: int
    start: Progress
    width: int
    wanted: int
    # Greedy search that gives up unless its form is sure to be the likeliest of all.
    must_be_sure: bool = False
    # The score of the best action that such a search has passed over.
    rival: float = -math.inf
    beams: list[_Beam] = field(default_factory=list)
    found: list[Hypothesis] = field(default_factory=list)

    @property
    def to_beat(self) -> float:
        """A score only falls, so a beam that is not above this is of no use."""
        return self.found[self.wanted - 1].log_probability if len(self.found) >= self.wanted else self.rival


class Search:
    def __init__(self, task: Task) -> None:
        self._task, self._constraints, self._first_pointer = task, Constraints(task), table_size(task)

    def run(
        self, decoder: StepDecoder, batch: Sequence[Words], width: int, wanted: int = 1, max_actions: int | None = None
    ) -> list[list[Hypothesis]]:
        """Each row's hypotheses, best first.

        A greedy form that is likelier than every turn it did not take, as any with a probability over one half is,
        is what the beam would find. Only the other rows get the beam.
        """
        limit, word_count = max_actions or self._task.max_actions, max(map(len, batch))
        tags = decoder.tags() if self._task.follows_tags else [None] * len(batch)
        starts = map(self._constraints.start, batch, tags)
        rows = [_Row(index, start, 1, 1, must_be_sure=True) for index, start in enumerate(starts)]
        if width > 1 and wanted == 1:
            self._search(decoder, rows, word_count, limit)
        rows = [row if row.found else _Row(row.index, row.start, width, wanted) for row in rows]
        if unsure := [row for row in rows if not row.found]:
            self._search(decoder, unsure, word_count, limit)
        return [row.found[:wanted] for row in rows]

    def _search(self, decoder: StepDecoder, live: list[_Row], word_count: int, limit: int) -> None:
        decoder.start([row.index for row in live])
        for row in live:
            row.beams = [_Beam(row.start)]
        copied = np.zeros((len(live), 1, word_count), bool)
        pointers = self._first_pointer + np.arange(word_count)
        for step in range(limit + 1):
            width = copied.shape[1]
            fed = np.array([[beam.fed for beam in row.beams] for row in live], np.int64)
            copied = copied | (fed[..., :1] == pointers)
            scores = self._scores(decoder.step(fed, copied), live)
            may_end = np.isfinite(scores[..., END]).tolist()
            for row, candidates, ends in zip(live, _best(scores, 2 * live[0].width), may_end, strict=True):
                self._grow(row, candidates, ends, is_last=step == limit)

            kept = [slot for slot, row in enumerate(live) if row.beams]
            if not kept:
                return
            live = [live[slot] for slot in kept]
            new_width = max(len(row.beams) for row in live)
            origins = []
            for slot, row in zip(kept, live, strict=True):
                row.beams += [_Beam(row.start, -math.inf)] * (new_width - len(row.beams))
                origins += [slot * width + beam.origin for beam in row.beams]
            is_unchanged = new_width == width and origins == list(range(len(fed) * width))
            if not is_unchanged:
                decoder.reorder(kept, origins)
                copied = copied.reshape(-1, len(pointers))[origins].reshape(len(live), new_width, -1)

    def _scores(self, log_probabilities: Floats, live: list[_Row]) -> Floats:
        """The log-probability of each beam with each action added: minus infinity for one that is not allowed."""
        for row, of_row in zip(live, log_probabilities, strict=True):
            for beam, of_beam in zip(row.beams, of_row, strict=True):
                if beam.score > -math.inf:
                    self._constraints.apply(of_beam, beam.progress)
        so_far = np.array([[[beam.score] for beam in row.beams] for row in live], np.float32)
        return log_probabilities + so_far

    def _grow(self, row: _Row, candidates: list[_Candidate], may_end: list[bool], is_last: bool) -> None:
        if row.must_be_sure:
            row.rival = max(row.rival, candidates[1].score)
        grown: list[_Beam] = []
        for score, origin, action in candidates:
            if not score > row.to_beat or len(grown) == row.width:
                break
            beam = row.beams[origin]
            if action == END:
                self._finish(row, beam, score)
                continue
            progress = self._constraints.advance(beam.progress, action)
            complete = len(beam.actions) if may_end[origin] else beam.complete
            grown.append(_Beam(progress, score, origin, complete))
        if is_last:
            grown = []
        if not grown and not row.found and not row.must_be_sure:
            # It has run out of steps or of choices, and goes back to where it could have ended.
            row.found = [
                Hypothesis(beam.actions[: None if ends else beam.complete or None], beam.score, False)
                for beam, ends in zip(row.beams, may_end, strict=True)
                if beam.score > -math.inf
            ]
        row.beams = grown

    def _finish(self, row: _Row, beam: _Beam, score: float) -> None:
        score -= self._constraints.final_penalty(beam.progress)
        if score > row.rival:
            row.found.append(Hypothesis(beam.actions, score))
            row.found.sort(key=lambda hypothesis: -hypothesis.log_probability)


def _best(scores: Floats, count: int) -> list[list[_Candidate]]:
    """Each row's best `count` continuations, best first."""
    rows, _, actions = scores.shape
    flat = scores.reshape(rows, -1)
    count = min(count, flat.shape[1])
    chosen = flat.argpartition(-count)[:, -count:]
    values = flat[np.arange(rows)[:, None], chosen]
    return [
        sorted((_Candidate(value, *divmod(index, actions)) for value, index in zip(*row, strict=True)), reverse=True)
        for row in zip(values.tolist(), chosen.tolist(), strict=True)
    ]


# ======================================================================================================================
# pointer_parser.runtime.schema.calls
# ======================================================================================================================
# The tools that a schema's forms call.


def tools_of(rule: Rule, schema: Schema) -> list[str]:
    """The tools that an object of this rule may call. None, if it is no call."""
    if rule.holder is None or not rule.forced:
        return []
    key = rule.forced[0]
    if key == rule.holder:
        return [key]
    return [str(read_json(literal)) for index in rule.properties[key] for literal in schema.rules[index].literals]


def tool_names(schema: Schema | None) -> list[str]:
    if schema is None:
        return []
    return list(dict.fromkeys(name for rule in schema.rules for name in tools_of(rule, schema)))


def only_tools(schema: Schema, wanted: Collection[str]) -> Schema:
    """The schema, in which no other tool's name can be written."""
    narrowed = replace(schema, rules=list(schema.rules))
    for index, rule in enumerate(schema.rules):
        names = tools_of(rule, schema)
        kept = [literal_of(name) for name in names if name in wanted]
        if len(kept) < len(names):
            choice = [narrowed.add(Rule("enum", literals=kept))]
            narrowed.rules[index] = replace(rule, properties=rule.properties | {rule.forced[0]: choice})
    return narrowed


# ======================================================================================================================
# pointer_parser.runtime.schema.values
# ======================================================================================================================
# Words as the value of one argument.

_LONGEST_ANSWER = 10_000
_ANSWERS = dict.fromkeys(("true", "yes", "yeah", "yep", "on"), True) | dict.fromkeys(
    ("false", "no", "nope", "off"), False
)
_SIMPLE_TYPES = ("boolean", "integer", "number", "string")


class _AnswerKind(NamedTuple):
    """One thing that an answer may be."""

    rule: Rule
    # What `enum` and `const` allow, if there is either.
    listed: list[Any] | None


def checked_now(now: object) -> date:
    """A `date` stays one, since it does not say what time it is."""
    for kind in (date, datetime):
        if isinstance(now, str):
            with suppress(ValueError):
                now = kind.fromisoformat(now.strip())
    if not isinstance(now, date):
        raise InputError(f"now must be a date or a moment, such as 2025-03-12 or 2025-03-12T10:30, not {now!r:.40}.")
    return now


def within_limits(resolved: str | None, rule: Rule) -> str | None:
    """A resolved date, in the first of its ISO 8601 notations that the rule's pattern and lengths allow."""
    notations = _iso_notations(resolved, rule.format) if resolved else ()
    return next((text for text in notations if rule.broken_limit(text) is None), None)


def _iso_notations(resolved: str, format: str) -> Iterator[str]:
    yield resolved
    if format not in ("time", "date-time"):
        return
    day = "2000-01-02T" if format == "time" else ""
    try:
        moment = datetime.fromisoformat(day + resolved)
        in_utc = moment.astimezone(UTC) if moment.tzinfo else None
    except (ValueError, OverflowError):
        return
    # zod wants a moment in UTC, and a time of day without an offset.
    for precision in ["seconds", "milliseconds", *["minutes"] * (moment.second == 0)]:
        texts = [moment.isoformat(timespec=precision)]
        if in_utc and format == "date-time":
            texts.append(in_utc.isoformat(timespec=precision).replace("+00:00", "Z"))
        if format == "time":
            texts.append(moment.replace(tzinfo=None).isoformat(timespec=precision))
        yield from (text.removeprefix(day) for text in texts)


def read_value(text: str, schema: Mapping[str, Any], now: date | str | None = None, language: str = "en") -> Any:
    """The value that all of the text gives under an argument's JSON Schema, or None.

    >>> read_value("minus five", {"type": "integer"}), read_value("five or six", {"type": "integer"})
    (-5, None)
    """
    if not isinstance(text, str) or not isinstance(language, str):
        raise InputError("The text and its language must be strings.")
    if len(text) > _LONGEST_ANSWER:
        raise InputError(f"The text has {len(text):,} characters, and may have {_LONGEST_ANSWER:,} at most.")
    moment = None if now is None else checked_now(now)
    values = [_read_alternative(text.strip(), way, moment, language) for way in _alternatives(schema)]
    found = [value for value in values if value is not None]
    # Any text is a string, so that reading comes last.
    return min(found, key=lambda value: value == text.strip(), default=None)


def _alternatives(schema: Any, outer: Sequence[Mapping[str, Any]] = ()) -> Iterator[_AnswerKind]:
    """`outer` are the schemas whose branch it is, which hold too."""
    _check_answer_schema(schema)
    parts = [*outer, schema]
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        yield from (way for branch in branches for way in _alternatives(branch, parts))
        return
    lists = [part["enum"] for part in parts if "enum" in part] + [[part["const"]] for part in parts if "const" in part]
    listed = [item for item in lists[0] if all(item in other for other in lists)] if lists else None
    format = next((part["format"] for part in parts if "format" in part), "")
    for kind in _answer_types(parts):
        limits = [limit for part in parts for limit in limits_in(part, kind)]
        yield _AnswerKind(Rule(kind, limits=limits, format=format), listed)


def _answer_types(parts: Sequence[Mapping[str, Any]]) -> list[str]:
    """Those that every part allows. Where none names a type, the other keywords show it."""
    named = [part["type"] if isinstance(part["type"], list) else [part["type"]] for part in parts if "type" in part]
    for kind in (kind for own in named for kind in own if kind not in (*_SIMPLE_TYPES, "null")):
        raise InputError(f"A value is read as one of {', '.join(_SIMPLE_TYPES)}, and not as {kind!r:.40}.")
    keywords = {keyword for part in parts for keyword in part}
    if not named and keywords.isdisjoint(("enum", "const")):
        return ["string"] if keywords.isdisjoint(NUMBER_LIMITS) else ["number"]
    allowed = [[*own, "integer"] if "number" in own else own for own in named]
    return [kind for kind in _SIMPLE_TYPES if all(kind in own for own in allowed)]


def _check_answer_schema(schema: Any) -> None:
    if not isinstance(schema, Mapping) or schema.keys() & {"$ref", "allOf", "not", "if", "properties", "items"}:
        raise InputError("Give the JSON Schema of one string, number or boolean, such as {'type': 'number'}.")
    for keyword, setting in schema.items():
        if not _is_sound_setting(keyword, setting):
            raise InputError(f"The schema's {keyword} cannot be {setting!r:.60}. Correct it, or leave it out.")


def _is_sound_setting(keyword: str, setting: Any) -> bool:
    if keyword in ("enum", "anyOf", "oneOf"):
        return isinstance(setting, list | tuple)
    if keyword == "pattern":
        with suppress(re.error, TypeError, OverflowError, RecursionError):
            return isinstance(re.compile(setting).pattern, str)
        return False
    if keyword in STRING_LIMITS or keyword in NUMBER_LIMITS:
        return isinstance(setting, int | float) and (keyword != "multipleOf" or 0 < setting < math.inf)
    return True


def _read_alternative(text: str, way: _AnswerKind, now: date | None, language: str) -> Any:
    # An answer is often typed as a sentence.
    rule, words = way.rule, text.rstrip(".!? ")
    if way.listed is not None:
        value = text if text in way.listed else _listed_value(words, way.listed, language)
    elif rule.kind == "boolean":
        value = _truth(words, language)
    elif rule.is_date:
        return within_limits(resolve_date(text.rstrip("!? "), rule.format, now, language), rule)
    elif rule.kind != "string":
        value = _number(words, language)
    elif rule.format in ("email", "idn-email"):
        value = words if "@" in words and address_spans(words) == [(0, len(words))] else None
    else:
        value = text or None
    is_allowed = isinstance(value, bool) if rule.kind == "boolean" else rule.takes(value)
    return value if is_allowed else None


def _listed_value(words: str, listed: list[Any], language: str) -> Any:
    if words in listed:
        return words
    readings = [_number(words, language), _truth(words, language)]

    def is_meant(item: Any) -> bool:
        if isinstance(item, str):
            return phrase_key(item) == phrase_key(words)
        return item is not None and item == readings[isinstance(item, bool)]

    meant = list(filter(is_meant, listed))
    return meant[0] if len(meant) == 1 else None


def _number(words: str, language: str) -> int | float | None:
    try:
        number: int | float = read_json(as_digits(words, language) or "")
    except ValueError:
        return None
    return number


def _truth(words: str, language: str) -> bool | None:
    is_known = base_language(language) == ENGLISH or words.lower() in ("true", "false")
    return _ANSWERS.get(words.lower()) if is_known else None


# ======================================================================================================================
# pointer_parser.runtime.schema.fields
# ======================================================================================================================
# What a JSON parse adds to its form: `value`, `missing` and `unresolved`.


class JsonReading(NamedTuple):
    is_valid: bool
    # None if the form is not JSON.
    value: Any
    # The required arguments that the form lacks, and the dates and times that are still words.
    missing: list[str]
    unresolved: list[str]


def read_form(
    form: str, schema: Schema | None, now: date | None = None, words: Words | None = None, copied: Sequence[int] = ()
) -> JsonReading:
    """`words` are the utterance's, and `copied` those that the form copies, in its own order."""
    try:
        value = read_json(form)
    except ValueError:
        return JsonReading(False, None, [], [])
    if schema is None:
        return JsonReading(isinstance(value, dict | list), value, [], [])
    found = match(schema, value)
    if isinstance(found, Fault):
        return JsonReading(False, value, [], [])
    dates, unresolved = _DateReader(words or Words(""), copied, now), []
    for place, rule, item in found.leaves:
        if rule.kind == "integer":
            _put(value, place.path, int(item))
        elif rule.is_date:
            moment = within_limits(dates.read(item, rule.format), rule)
            if moment is None:
                unresolved.append(dotted(place.name))
            else:
                _put(value, place.path, moment)
    return JsonReading(True, value, [dotted(name) for name in found.missing], unresolved)


class _DateReader:
    """Reads a form's dates, in its order, among the words around them: "8:15" may follow "tonight"."""

    def __init__(self, words: Words, copied: Sequence[int], now: date | None) -> None:
        self._words, self._copied, self._now = words, list(copied), now
        # How many of the copied words lie behind.
        self._passed = 0

    def read(self, text: str, format: str) -> str | None:
        places = [list(copy.words) for copy in self._words.copies(text, CASE_STYLES)]
        for start in range(self._passed, len(self._copied)):
            for run in places:
                if self._copied[start : start + len(run)] == run:
                    self._passed = start + len(run)
                    return self._read_run(run, format)
        # It is a constant from the rows, which may be another day's. So it must agree with what was said.
        said = places or [list(run) for run in self._words.dates(format) if set(run).isdisjoint(self._copied)]
        resolved = resolve_date(text, format, self._now, self._words.language)
        return resolved if not said or resolved in [self._read_run(run, format) for run in said] else None

    def _read_run(self, run: Sequence[int], format: str) -> str | None:
        words = self._words
        return resolve_date_in(words.text, *words.characters(run), format, self._now, words.language)


def _put(value: Any, path: JsonPath, item: object) -> None:
    for step in path[:-1]:
        value = value[step]
    value[path[-1]] = item


# ======================================================================================================================
# pointer_parser.runtime.text.utterance
# ======================================================================================================================
# An utterance as the encoder sees it: its tokens, and where each word starts among them.

# None, then lower case, a capital, capitals, digits and the rest: each after a space, and joined to the word before.
WORD_SHAPES = 11
# No tokenizer makes tokens longer than this on average, so more of an utterance is never looked at.
_CHARACTERS_PER_TOKEN = 40


class Utterance(NamedTuple):
    text: str
    words: Words
    input_ids: list[int]
    # For each token, the shape of the word that starts in it.
    shapes: list[int]
    word_positions: list[int]
    truncated: bool

    def spans(self, indices: list[int]) -> list[list[int]]:
        """Where these words start and end in the text as it was given, whose spaces may be wider than in `words`."""
        spans, end = [], 0
        for word in self.words.words[: max(indices, default=-1) + 1]:
            start = self.text.index(word, end)
            end = start + len(word)
            spans.append([start, end])
        return [spans[index] for index in indices]


def _shape(words: Words, index: int) -> int:
    word = words.words[index]
    if word.isupper() and len(word) > 1:
        kind = 3
    elif word[0].isupper():
        kind = 2
    elif word.islower():
        kind = 1
    else:
        kind = 4 if word[0].isdigit() else 5
    is_joined = index > 0 and not words.gap(index - 1, index)
    return kind + 5 * is_joined


class UtteranceReader:
    """It takes over a `tokenizers.Tokenizer`, whose settings then never change, which makes it safe in threads."""

    def __init__(self, tokenizer: Any, limit: int, segmenter: str) -> None:
        self.tokenizer, self.limit, self.segmenter = tokenizer, limit, segmenter
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # "[SEP]" in an utterance is plain text.
        tokenizer.encode_special_tokens = True

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A tokenizer's own pickle forgets this setting."""
        vars(self).update(state)
        self.tokenizer.encode_special_tokens = True

    def read(self, utterance: str, language: str = ENGLISH) -> Utterance:
        """At most `limit` tokens and words of it."""
        if not isinstance(utterance, str):
            raise InputError(f"An utterance must be a string, not {type(utterance).__name__}.")
        whole = " ".join(utterance.split())
        text = whole[: self.limit * _CHARACTERS_PER_TOKEN]
        encoding = self.tokenizer.encode(text.encode(errors="replace").decode())
        ids, ends = encoding.ids, [end for _, end in encoding.offsets[1:-1]]
        is_cut = len(ends) > self.limit
        if is_cut:
            ids, ends = [*ids[: self.limit + 1], ids[-1]], ends[: self.limit]
        words = Words(text, ends[-1] if is_cut else None, self.segmenter, language)
        if len(words) > self.limit:
            words, is_cut = Words(text, words.spans[self.limit][0], self.segmenter, language), True
        if not words or not ends:
            raise InputError("An utterance is empty. Give the text to parse.")
        positions = [min(bisect_right(ends, start), len(ends) - 1) + 1 for start, _ in words.spans]
        shapes = [0] * len(ids)
        for index in reversed(range(len(words))):
            shapes[positions[index]] = _shape(words, index)
        return Utterance(utterance, words, ids, shapes, positions, is_cut or len(text) < len(whole))


# ======================================================================================================================
# pointer_parser.runtime.well_formed
# ======================================================================================================================
# Whether a form is well formed: by its formalism's own reader, wherever mrkit is installed.


def reader_of(task: Task) -> Callable[[str, bool], bool]:
    """It takes a form, and whether the search finished that. The reader is imported when it is first needed."""

    @cache
    def formalism() -> Any:
        if not find_spec("mr_forms"):
            return None
        # The installed mrkit may be older than this code.
        find = getattr(importlib.import_module("mr_forms.registry"), "stored_formalism", None)
        return find and find(task.formalism, task.grammar)

    def is_well_formed(form: str, finished: bool) -> bool:
        if task.schema:
            return is_valid(task.schema, form)
        return bool(formalism().reads(form)) if formalism() else finished and task.notation.is_balanced(form)

    return is_well_formed


# ======================================================================================================================
# pointer_parser.runtime.parser
# ======================================================================================================================
# Utterances to parses, on any engine: the options, the batches and a parse's fields.

DEFAULT_BEAMS, MAX_BEAMS = 4, 64
_DEFAULT_OPTIONS = {
    "task": None,
    "num_beams": DEFAULT_BEAMS,
    "n_best": None,
    "batch_size": 64,
    "now": None,
    "tools": None,
}
_MOST = {"num_beams": MAX_BEAMS, "n_best": MAX_BEAMS, "batch_size": 4096}
# Utterances are sorted by length within a window of this many batches, which bounds the memory of a long input.
_WINDOW = 8
# How many sets of tools keep their search, with all that it has cached.
_TOOL_SETS = 16


class ScoredForm(TypedDict):
    form: str
    score: float
    well_formed: bool


class Parse(ScoredForm):
    """What a parser answers. The manual describes each field."""

    utterance: str
    task: str
    truncated: bool
    copied: list[list[int]]
    confidence: float | None
    in_scope: bool | None
    # For JSON.
    value: NotRequired[Any]
    missing: NotRequired[list[str]]
    unresolved: NotRequired[list[str]]
    # With the option `n_best`.
    alternatives: NotRequired[list[ScoredForm]]


class Engine(Protocol):
    """What runs the network."""

    # False if it takes one utterance at a time.
    takes_batches: bool
    is_from_base: bool

    def encode(self, utterances: Sequence[Utterance], task: int) -> StepDecoder: ...


class Finding(NamedTuple):
    """What the search makes of one utterance."""

    hypotheses: list[Hypothesis]
    summary: Summary


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not None."""
    if strays := options.keys() - _DEFAULT_OPTIONS.keys():
        raise InputError(f"Unknown option {min(strays)!r:.100}. The options are: {', '.join(_DEFAULT_OPTIONS)}.")
    given = {name: option for name, option in options.items() if option is not None}
    for name in given.keys() & _MOST.keys():
        if not (isinstance(given[name], int) and 1 <= given[name] <= _MOST[name]):
            raise InputError(f"{name} must be a whole number from 1 to {_MOST[name]}, not {given[name]!r:.40}.")
    if "tools" in given:
        given["tools"] = _checked_tools(given["tools"])
    return given | {"now": checked_now(given["now"])} if "now" in given else given


def _checked_tools(tools: Any) -> frozenset[str]:
    is_list = isinstance(tools, list | tuple | set | frozenset)
    if not (is_list and tools and all(isinstance(name, str) for name in tools)):
        raise InputError(f"tools must be a list of one or more tools' names, not {tools!r:.40}.")
    return frozenset(tools)


class Parser:
    """Parses a string, a list of strings or, lazily, any other iterable of them. It is safe in threads.

    Options: `task`, `num_beams`, `batch_size`; `n_best`, which adds that many `alternatives` to each parse; `now`,
    from which a JSON task's dates and times are counted; and `tools`, the names of the only tools that it may call.
    """

    def __init__(self, tasks: Sequence[Task], reader: UtteranceReader, engine: Engine) -> None:
        self.tasks, self.reader, self.engine = tasks, reader, engine
        self.task_names = [task.name for task in tasks]
        self._vocabularies = [Vocabulary(task) for task in tasks]
        self._rewrites = [TaskRewrites(task) for task in tasks]
        self._searches = [Search(task) for task in tasks]
        self._narrowed_search = lru_cache(_TOOL_SETS)(self._search_among)
        self._readers = [reader_of(task) for task in tasks]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves the caches behind."""
        return type(self), (self.tasks, self.reader, self.engine)

    def with_lexicon(self, lexicon: Lexicon) -> Parser:
        """A parser on the same network that knows these values too."""
        return Parser(with_lexicon(self.tasks, lexicon), self.reader, self.engine)

    def task_index(self, name: str | None) -> int:
        return task_index({task.name: task.is_default for task in self.tasks}, name)

    def read(self, utterance: str, task: int) -> Utterance:
        return self.reader.read(utterance, self.tasks[task].language)

    def check_tools(self, task: int, names: Iterable[str]) -> None:
        known = tool_names(self.tasks[task].schema)
        if unknown := sorted(set(names).difference(known)):
            own = f"Its tools are: {', '.join(known):.500}." if known else "Its forms call no tools."
            raise InputError(f"The task {self.task_names[task]} has no tool {str(unknown)[1:-1]:.200}. {own}")

    def __call__(self, inputs: str | Iterable[str], **options: Any) -> Any:
        chosen: dict[str, Any] = _DEFAULT_OPTIONS | checked_options(options)
        chosen["task"] = self.task_index(chosen["task"])
        if chosen["tools"]:
            self.check_tools(chosen["task"], chosen["tools"])
        # A torch dataset, such as a KeyDataset, can only be indexed.
        is_many = isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
        if isinstance(inputs, str | bytes | Mapping) or not is_many:
            return next(self._stream([inputs], **chosen))
        parses = self._stream(inputs, **chosen)
        return list(parses) if isinstance(inputs, list | tuple) else parses

    def _stream(
        self,
        texts: Iterable[Any],
        task: int,
        num_beams: int,
        n_best: int | None,
        batch_size: int,
        now: date | None,
        tools: frozenset[str] | None,
    ) -> Iterator[Parse]:
        size, window_size = (batch_size, _WINDOW * batch_size) if self.engine.takes_batches else (1, 1)
        remaining = iter(texts)
        while window := [self.read(text, task) for text in islice(remaining, window_size)]:
            order = sorted(range(len(window)), key=lambda index: len(window[index].input_ids))
            found: dict[int, Finding] = {}
            for start in range(0, len(order), size):
                batch = order[start : start + size]
                findings = self.search([window[index] for index in batch], task, num_beams, n_best or 1, tools)
                found.update(zip(batch, findings, strict=True))
            for index, utterance in enumerate(window):
                yield self.describe(found[index], utterance, task, n_best, now)

    def search(
        self, batch: Sequence[Utterance], task: int, num_beams: int, n_best: int, tools: frozenset[str] | None = None
    ) -> list[Finding]:
        decoder, words = self.engine.encode(batch, task), [utterance.words for utterance in batch]
        # Several sequences can spell one form, so more are sought than are wanted.
        sought = 1 if n_best == 1 else 2 * n_best
        search = self._narrowed_search(task, tools) if tools else self._searches[task]
        found = search.run(decoder, words, max(num_beams, n_best), sought)
        return list(map(Finding, found, decoder.summaries()))

    def _search_among(self, task: int, tools: frozenset[str]) -> Search:
        """A form keeps its probability, so one that was forced on an utterance for another tool has a low one."""
        whole = self.tasks[task]
        assert whole.schema
        return Search(replace(whole, schema=only_tools(whole.schema, tools)))

    def describe(
        self, finding: Finding, utterance: Utterance, task: int, n_best: int | None, now: date | None = None
    ) -> Parse:
        vocabulary, best = self._vocabularies[task], finding.hypotheses[0]
        forms: dict[str, ScoredForm] = {}
        for ids, log_probability, finished in finding.hypotheses:
            written = vocabulary.to_form(vocabulary.from_ids(ids), utterance.words)
            restored = self._rewrites[task].undo(written)
            form = respace(restored or written, vocabulary.notation, vocabulary.task.form_spacing)
            if form not in forms:
                well_formed = restored is not None and self._readers[task](form, finished)
                forms[form] = {"form": form, "score": math.exp(log_probability), "well_formed": well_formed}
        ranked = list(forms.values())
        copied = [action - vocabulary.size for action in best.actions if action >= vocabulary.size]
        parse: Parse = {
            "utterance": utterance.text,
            "task": self.task_names[task],
            "form": ranked[0]["form"],
            "score": ranked[0]["score"],
            "well_formed": ranked[0]["well_formed"],
            "truncated": utterance.truncated,
            "copied": utterance.spans(sorted(set(copied))),
            "confidence": _confidence(self.tasks[task], finding),
            "in_scope": _is_in_scope(self.tasks[task], finding),
        }
        if vocabulary.notation.is_json:
            reading = read_form(parse["form"], vocabulary.task.schema, now, utterance.words, copied)
            parse["value"], parse["missing"], parse["unresolved"] = reading.value, reading.missing, reading.unresolved
        if n_best:
            parse["alternatives"] = ranked[:n_best]
        return parse


def _confidence(task: Task, finding: Finding) -> float | None:
    """A form of one call cannot be right for two commands."""
    best = finding.hypotheses[0]
    confidence = task.calibration.confidence(best.log_probability, len(best.actions))
    if confidence is None or task.commands != ONE_COMMAND:
        return confidence
    return confidence * (1 - finding.summary.has_several_commands)


def _is_in_scope(task: Task, finding: Finding) -> bool | None:
    scope, best = task.calibration.scope, finding.hypotheses[0]
    if scope is None:
        return None
    if task.commands and finding.summary.is_no_command > 0.5:
        return False
    return scope.holds(finding.summary.vector, best.log_probability, len(best.actions))


# ======================================================================================================================
# pointer_parser.model.generation
# ======================================================================================================================
# `generate`'s options and its output, in transformers' terms.

_GENERATE_OPTIONS = ("num_beams", "num_return_sequences", "max_new_tokens", "max_length", "return_dict_in_generate")
# Seq2SeqTrainer passes a batch's labels too. The rest is often passed, and changes nothing in this search.
_WITHOUT_EFFECT = {"labels", "places", "tags", "synced_gpus"}
_WITHOUT_EFFECT |= {"do_sample", "early_stopping", "output_scores", "use_cache", "pad_token_id", "eos_token_id"}


@dataclass
class GeneratedActions(ModelOutput):
    # (rows * num_return_sequences, steps), and the log-probability of each.
    sequences: Tensor
    sequences_scores: Tensor | None = None


class GenerateOptions(NamedTuple):
    num_beams: int
    num_return_sequences: int
    max_new_tokens: int
    return_dict_in_generate: bool


def generate_options(configs: Sequence[GenerationConfig | None], given: Mapping[str, Any]) -> GenerateOptions:
    """Each of `configs` outranks those before it, and the `given` options outrank all."""
    if strays := given.keys() - {*_GENERATE_OPTIONS, *_WITHOUT_EFFECT}:
        raise InputError(f"generate has no option {min(strays)!r:.100}. It has: {', '.join(_GENERATE_OPTIONS)}.")
    chosen: dict[str, Any] = {"num_return_sequences": 1, "return_dict_in_generate": False}
    for options in [*(vars(config) for config in configs if config), given]:
        named = {name: option for name, option in options.items() if option is not None}
        # A sequence holds no prompt, so both lengths mean the same.
        chosen |= ({"max_new_tokens": named["max_length"]} if "max_length" in named else {}) | named
    if chosen.get("do_sample"):
        raise InputError("A parser does not sample. For several forms, give num_return_sequences.")
    for name, most in [("num_beams", MAX_BEAMS), ("num_return_sequences", MAX_BEAMS), ("max_new_tokens", math.inf)]:
        if not (isinstance(chosen[name], int) and 1 <= chosen[name] <= most):
            limits = f"from 1 to {most}" if most < math.inf else "above 0"
            raise InputError(f"{name} must be a whole number {limits}, not {chosen[name]!r:.40}.")
    return GenerateOptions(*(chosen[name] for name in GenerateOptions._fields))


def stack_hypotheses(found: list[list[Hypothesis]], options: GenerateOptions, device: torch.device) -> GeneratedActions:
    """Each row's hypotheses, ended and padded with END. A row that has too few repeats its last, with no chance."""
    hypotheses: list[Hypothesis] = []
    for row in found:
        hypotheses += row + [row[-1]._replace(log_probability=-math.inf)] * (options.num_return_sequences - len(row))
    steps = min(max(len(hypothesis.actions) for hypothesis in hypotheses) + 1, options.max_new_tokens)
    sequences = [[*hypothesis.actions, *[END] * steps][:steps] for hypothesis in hypotheses]
    scores = [hypothesis.log_probability for hypothesis in hypotheses]
    return GeneratedActions(torch.tensor(sequences, device=device), torch.tensor(scores, device=device))


# ======================================================================================================================
# pointer_parser.runtime.belonging
# ======================================================================================================================
# Whether a tokenizer belongs to a parser's weights.

_SAMPLED_TOKENS = 500


def tokenizer_checksum(tokenizer: Any) -> str:
    """Of a sample of a `tokenizers.Tokenizer`'s vocabulary, since all of it would slow every start."""
    size = tokenizer.get_vocab_size(with_added_tokens=False)
    tokens = [tokenizer.id_to_token(index) for index in range(0, size, size // _SAMPLED_TOKENS + 1)]
    return f"{zlib.crc32(ascii([size, *tokens]).encode()):08x}"


def check_tokenizer(tokenizer: Any, checksum: str | None) -> None:
    """Formats 1 and 2 have no checksum."""
    if checksum and checksum != tokenizer_checksum(tokenizer):
        raise InputError("The tokenizer is another parser's. Put this one's own tokenizer.json back in its folder.")


# ======================================================================================================================
# pointer_parser.model.processing
# ======================================================================================================================
# Text to the torch model's inputs, and its actions to text.

IGNORED = -100
# In labels, it stands for a symbol that training never showed.
_UNKNOWN_SYMBOL = Symbol(" UNK ")

# One row's inputs, before padding.
Features = dict[str, Any]


def words_from_characters(characters: Iterable[int], config: PointerParserConfig, task: int) -> Words:
    """A batch holds only numbers, so its utterances are code points. Trainer pads them with IGNORED."""
    text = "".join(chr(code) for code in characters if code != IGNORED).rstrip("\0")
    return Words(text, segmenter=config.segmenter, language=config.tasks[task]["language"])


class PointerProcessor(PushToHubMixin):
    """It is to the parser what a tokenizer is to other models, for Trainer and its collators too."""

    model_input_names = ("input_ids", "attention_mask", "shapes", "word_positions", "task_ids", "characters")
    padding_side = "right"
    # Of actions, not of the encoder's tokens.
    pad_token_id = eos_token_id = END

    def __init__(self, config: PointerParserConfig, tokenizer: Any) -> None:
        # Without its file, transformers makes up a tokenizer that knows only its special tokens.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError("The parser's tokenizer has no vocabulary. Put its tokenizer.json back in its folder.")
        check_tokenizer(tokenizer.backend_tokenizer, config.tokenizer_checksum)
        self.config, self.tokenizer = config, tokenizer
        self.reader = UtteranceReader(
            copy.deepcopy(tokenizer.backend_tokenizer), config.max_utterance_tokens, config.segmenter
        )
        # Not by the configuration: transformers may load that from another copy of this code, with other classes.
        self.tasks = read_tasks(config.tasks, config.format_version or FORMAT_VERSION)
        self.vocabularies = [Vocabulary(task) for task in self.tasks]
        self.rewrites = [TaskRewrites(task) for task in self.tasks]
        self._trackers = [TreeTracker(task) for task in self.tasks]

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the caches, so that `Dataset.map` knows the processor again after it has been used."""
        return type(self), (self.config, self.tokenizer)

    @classmethod
    def register_for_auto_class(cls, auto_class: str = "AutoProcessor") -> None:
        """AutoProcessor calls this on remote code, so that it is saved again. The configuration sees to that."""

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], **kwargs: Any) -> PointerProcessor:
        kwargs.pop("trust_remote_code", None)
        config = PointerParserConfig.from_pretrained(name, **kwargs)
        config.store_tasks(with_private_rewrites(config.read_tasks(), Path(name)))
        return cls(config, AutoTokenizer.from_pretrained(name, config=config.encoder_config, **kwargs))

    def save_pretrained(self, folder: str | os.PathLike[str], **kwargs: Any) -> None:
        """The rest of the processor is in the configuration. One that a model has saved stays as it is."""
        if not Path(folder, CONFIG_NAME).exists():
            self.config.save_pretrained(folder)
        # Without these, AutoProcessor gives a bare tokenizer where it may not run the remote code.
        auto_map = {"AutoProcessor": REMOTE_CLASSES["auto_map"]["AutoProcessor"]}
        self.tokenizer.init_kwargs |= {"processor_class": "PointerProcessor", "auto_map": auto_map}
        self.tokenizer.save_pretrained(folder, **kwargs)

    def __call__(
        self,
        text: str | Iterable[str],
        text_target: str | Iterable[str] | None = None,
        task: str | None = None,
        return_tensors: str | None = None,
        padding: bool | str = False,
        truncation: bool = True,
    ) -> BatchFeature:
        """The model's inputs for one utterance or many, with labels if `text_target` gives their forms.

        Tensors are always padded, and utterances are always cut to what the encoder takes.
        """
        texts = [text] if isinstance(text, str) else list(text)
        targets = [None] * len(texts) if text_target is None else text_target
        forms = [targets] if isinstance(targets, str) else list(targets)
        if not texts:
            raise InputError("There is no utterance. Give the text to parse.")
        if len(forms) != len(texts):
            raise InputError(f"text_target has {len(forms)} forms for {len(texts)} utterances.")
        if text_target is not None and not all(isinstance(form, str) for form in forms):
            raise InputError("Each form in text_target must be a string.")
        rows = [self.encode(utterance, form, task) for utterance, form in zip(texts, forms, strict=True)]
        if return_tensors or (padding and not isinstance(text, str)):
            return self.pad(rows, return_tensors=return_tensors)
        return BatchFeature(rows[0] if isinstance(text, str) else {key: [row[key] for row in rows] for key in rows[0]})

    def read(self, utterance: str, task: int = 0) -> Utterance:
        return self.reader.read(utterance, self.tasks[task].language)

    def inputs(self, utterance: Utterance, task: int) -> Features:
        """What the encoder takes."""
        return {
            "input_ids": utterance.input_ids,
            "attention_mask": [1] * len(utterance.input_ids),
            "shapes": utterance.shapes,
            "word_positions": utterance.word_positions,
            "task_ids": task,
        }

    def features(self, utterance: Utterance, task: int, labels: list[int]) -> Features:
        """What `forward` takes."""
        tracker = self._trackers[task]
        return self.inputs(utterance, task) | {
            "labels": labels,
            "places": tracker.places(labels),
            "tags": tracker.tags(labels, len(utterance.words)),
        }

    def encode(self, utterance: str, form: str | None = None, task: str | None = None) -> Features:
        """One row's features for `generate`, and with a `form` for `forward` too."""
        index = self.config.task_index(task)
        read = self.read(utterance, index)
        words = read.words
        characters = {"characters": list(map(ord, words.text[: words.spans[-1][1]]))}
        if form is None:
            return self.inputs(read, index) | characters
        vocabulary, rewritten = self.vocabularies[index], self.rewrites[index].apply(form, utterance)
        return self.features(read, index, vocabulary.to_ids(vocabulary.to_actions(rewritten, words))) | characters

    def pad(self, rows: Sequence[Mapping[str, Any]], return_tensors: str | None = "pt", **_: Any) -> BatchFeature:
        """Rows of features as one batch, padded to its longest row. transformers' collators call this."""
        fillers = {"input_ids": self.tokenizer.pad_token_id or 0, "labels": IGNORED}
        batch: dict[str, list[Any]] = {"task_ids": [int(row["task_ids"]) for row in rows]}
        for key in (key for key in rows[0] if key != "task_ids"):
            width = max(len(row[key]) for row in rows)
            batch[key] = [_as_list(row[key]) + [fillers.get(key, 0)] * (width - len(row[key])) for row in rows]
        return BatchFeature(batch, return_tensors)

    def collate(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        return dict(self.pad(rows))

    def batch_decode(
        self, sequences: Any, inputs: Any = None, task: str | None = None, skip_special_tokens: bool = True
    ) -> list[str]:
        """The forms of generated ids, or of labels. Each of the `inputs` may have several sequences in a row.

        `inputs` are a batch, a dataset or a list of encoded rows; or else the utterances, as strings or as the
        `characters` that Trainer keeps, and then a parser with several tasks needs the `task`.
        """
        if inputs is None:
            raise InputError("Ids point at words of the inputs, so give those too: batch_decode(outputs, inputs).")
        if isinstance(sequences, Mapping):
            sequences = sequences["sequences"]
        rows = [self._words_and_task(row, task) for row in _rows_of(inputs)]
        if not rows or len(sequences) % len(rows):
            raise InputError(f"These {len(sequences)} sequences cannot come from those {len(rows)} inputs.")
        each = len(sequences) // len(rows)
        return [self._form(_as_list(ids), *rows[index // each]) for index, ids in enumerate(sequences)]

    def decode(
        self, actions: Iterable[int], utterance: Any = None, task: str | None = None, skip_special_tokens: bool = True
    ) -> str:
        """The form of one sequence, for an utterance or its inputs."""
        return self.batch_decode([actions], utterance, task)[0]

    def _words_and_task(self, row: Any, task: str | None) -> tuple[Words, int]:
        if isinstance(row, Mapping):
            if "characters" not in row:
                raise InputError("These inputs are not the processor's. Give what it made, or the utterances.")
            index, row = int(row["task_ids"]), row["characters"]
        else:
            index = self.config.task_index(task)
        if isinstance(row, str):
            return self.read(row, index).words, index
        return words_from_characters(_as_list(row), self.config, index), index

    def _form(self, ids: list[int], words: Words, task: int) -> str:
        """In the user's own notation, if there is a way back."""
        vocabulary = self.vocabularies[task]
        ids = list(takewhile(lambda id: id not in (END, IGNORED), ids))
        if not all(isinstance(id, int) and 0 <= id < vocabulary.size + len(words) for id in ids):
            raise InputError(f"These are not the action ids of {words.text!r:.100} in '{self.tasks[task].name}'.")
        actions = [_UNKNOWN_SYMBOL if id == UNKNOWN else vocabulary.from_ids([id])[0] for id in ids]
        written = vocabulary.to_form(actions, words)
        return respace(self.rewrites[task].undo(written) or written, vocabulary.notation, vocabulary.task.form_spacing)


def _as_list(ids: Any) -> list[Any]:
    return list(ids.tolist() if hasattr(ids, "tolist") else ids)


def _rows_of(inputs: Any) -> Iterable[Any]:
    if not isinstance(inputs, Mapping):
        return [inputs] if isinstance(inputs, str) else inputs
    if torch.as_tensor(inputs.get("task_ids", 0)).ndim == 0:
        return [inputs]
    keys = inputs.keys() & {"characters", "task_ids"}
    return [{key: inputs[key][row] for key in keys} for row in range(len(inputs["task_ids"]))]


# ======================================================================================================================
# pointer_parser.model.steps
# ======================================================================================================================
# The torch decoder, one step at a time, for the search.


class TorchSteps:
    """A step copies to the host once, for all rows and beams together."""

    def __init__(self, decoder: Decoder, memory: Memory, summaries: Sequence[torch.Tensor]) -> None:
        self._decoder, self._batch, self._summaries = decoder, memory, summaries
        self._device = memory.word_mask.device

    def start(self, rows: Sequence[int]) -> None:
        self._memory = self._batch
        self._cache: list[KeysValues] = []
        self._keep(rows)

    def _keep(self, rows: Sequence[int]) -> None:
        if len(rows) < len(self._memory.word_mask):
            self._memory = self._memory.select(torch.tensor(rows, device=self._device))

    @torch.no_grad()
    def step(self, fed: Integers, copied: Flags) -> Floats:
        inputs, flags = torch.from_numpy(fed).to(self._device), torch.from_numpy(copied).to(self._device)
        previous, next_words, places = inputs[..., 0], inputs[..., 1], inputs[..., 2:]
        logits, self._cache = self._decoder(self._memory, previous, places, next_words, flags, self._cache)
        log_probabilities: Floats = logits.log_softmax(-1).cpu().numpy()
        return log_probabilities

    def reorder(self, rows: Sequence[int], origins: Sequence[int]) -> None:
        self._keep(rows)
        sources = torch.tensor(origins, device=self._device)
        self._cache = [(keys.index_select(0, sources), values.index_select(0, sources)) for keys, values in self._cache]

    def tags(self) -> Floats:
        logits: Floats = (self._batch.as_copied[:, :-1] @ self._batch.symbols.T).detach().float().cpu().numpy()
        return logits

    def summaries(self) -> list[Summary]:
        return list(map(Summary.of, *(part.cpu().numpy() for part in self._summaries)))


# ======================================================================================================================
# pointer_parser.model.modeling
# ======================================================================================================================
# The multi-task pointer parser: a pretrained encoder, and a decoder that emits symbols and pointers.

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


# ======================================================================================================================
# pointer_parser.model.devices
# ======================================================================================================================
# Where a parser runs when no device is named.


def has_default_gpu() -> bool:
    """A Mac's MPS does not count: nothing has been tried on it, and threads can crash torch there."""
    return torch.cuda.is_available() or torch.xpu.is_available()


# ======================================================================================================================
# pointer_parser.model.pipeline
# ======================================================================================================================
# `pipeline("semantic-parsing", ...)`.


class TorchEngine:
    takes_batches = True

    def __init__(self, model: Any, processor: PointerProcessor) -> None:
        self.model, self.processor = model, processor
        self.is_from_base = bool(model.config.branch_layers)

    def encode(self, utterances: Sequence[Utterance], task: int) -> StepDecoder:
        batch = self.processor.collate([self.processor.inputs(utterance, task) for utterance in utterances])
        decoder: StepDecoder = self.model.step_decoder(
            **{key: item.to(self.model.device) for key, item in batch.items()}
        )
        return decoder


class SemanticParsingPipeline(Pipeline):
    """Parses a string, a list of strings or, lazily, any other iterable of them.

    Options: `task`, `num_beams`, `batch_size`; `n_best`, which adds that many `alternatives` to each parse; and `now`,
    from which a JSON task's dates and times are counted.

    A `lexicon`, given when the pipeline is made, has rows of a slot, a value and perhaps a synonym.
    """

    _load_tokenizer: Any = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False  # type: ignore[assignment]

    def __init__(self, model: Any, tokenizer: Any = None, lexicon: LexiconRows | None = None, **kwargs: Any) -> None:
        if tokenizer is None:
            raise InputError("Pass the parser's tokenizer with the model, or give the model as a folder or a Hub id.")
        if kwargs.get("device") is None and not has_default_gpu() and not getattr(model, "hf_device_map", None):
            kwargs["device"] = model.device
        model.drop_stale_calibration()
        super().__init__(model.eval(), tokenizer, **kwargs)
        self.text_processor = processor = PointerProcessor(model.config, tokenizer)
        self.parser = Parser(processor.tasks, processor.reader, TorchEngine(self.model, processor))
        if lexicon is not None:
            self.parser = self.parser.with_lexicon(lexicon_of(lexicon))

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, checked_options(options), {}

    def __call__(self, inputs: str | Iterable[str], **options: Any) -> Any:  # type: ignore[override]
        self._follow_training()
        return self.parser(inputs, **{"batch_size": self._batch_size} | self._forward_params | checked_options(options))

    def _follow_training(self) -> None:
        """The model may have been trained since the pipeline was made."""
        model: Any = self.model
        parser = self.parser
        if model.may_have_learned and any(task.calibration != Calibration() for task in parser.tasks):
            model.drop_stale_calibration()
            if not model.config.is_calibrated:
                tasks = [replace(task, calibration=Calibration()) for task in parser.tasks]
                self.parser = Parser(tasks, parser.reader, parser.engine)

    # The three stages that every pipeline has. `Parser` runs them, since it sorts and batches in its own way.

    def preprocess(self, utterance: str, task: int) -> Utterance:  # type: ignore[override]
        return self.parser.read(utterance, task)

    def _forward(self, batch: list[Utterance], task: int, num_beams: int, n_best: int) -> Any:  # type: ignore[override]
        return self.parser.search(batch, task, num_beams, n_best)

    def postprocess(self, found: Finding, utterance: Utterance, task: int, n_best: int | None) -> Parse:  # type: ignore[override]
        return self.parser.describe(found, utterance, task, n_best)
