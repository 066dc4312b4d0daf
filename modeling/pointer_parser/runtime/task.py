"""What a parser stores about each of its tasks."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from mr_forms.notation import Notation
from pointer_parser.runtime.confidence import Calibration
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.migrations import StoredTask, migrate_task
from pointer_parser.runtime.schema.rules import Schema
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.text.lexicon import Lexicon
from pointer_parser.runtime.text.numbers.numerals import ENGLISH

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
