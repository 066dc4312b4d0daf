"""What a parser stores about each of its tasks, in every format that was ever released."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .form_tokens import Notation
from .json_schema import Schema
from .lexicon import Lexicon

FORMAT_VERSION = 2
# The `model_type` in each kind of folder's config.json.
CHECKPOINT_TYPE, EXPORT_TYPE = "mrkit-pointer-parser", "mrkit-pointer-export"

_CODE = re.compile(r"""(['"]?)([)\]}]*)([(\[{]*)>(['"]?)\|(.*)""", re.DOTALL)

# A single letter is more likely a variable than a name.
_NAME = re.compile(r"[^\W\d][\w-]*\w")
_CLOSED = re.compile(r".*[)\]}]", re.DOTALL)


class InputError(ValueError):
    """A mistake in what the parser was given. The message names the cause and the fix."""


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


@dataclass(frozen=True)
class Task:
    """All that was learned from a task's rows, but for the weights."""

    name: str
    formalism: str
    notation: Notation
    # The files of a Lark grammar, by name, if that is the formalism.
    grammar: Mapping[str, str] = field(default_factory=dict)
    # The fitted rewrites through which it learned its forms. All that follows is of the rewritten forms.
    rewrites: Mapping[str, Any] = field(default_factory=dict)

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
    # What else the rows never do: the order of their tokens, and the ways in which they copy.
    syntax: Mapping[str, Any] = field(default_factory=dict)
    copying: Mapping[str, Any] = field(default_factory=dict)
    # For JSON, it takes the place of `syntax`.
    schema: Schema | None = None
    # The keys of the words that every form answers to: with a copy, or with one of the symbols at these indices.
    cues: Mapping[str, Sequence[int]] = field(default_factory=dict)

    # What turns a parse's score into a confidence, and what tells whether an utterance is in scope.
    calibration: Mapping[str, Any] = field(default_factory=dict)

    @property
    def holds_all_words(self) -> bool:
        """Whether every form is its utterance, with brackets. Of a task that learned no such rules, TOP's are."""
        return bool(self.copying.get("all", self.notation.name == "top"))

    def to_data(self) -> dict[str, Any]:
        data = vars(self) | {"notation": self.notation.to_data(), "symbols": [symbol.code for symbol in self.symbols]}
        data["schema"] = self.schema and self.schema.to_data()
        data["lexicon"] = self.lexicon.to_data()
        return {key: sorted(item) if isinstance(item, frozenset) else item for key, item in data.items()}


def read_tasks(stored: Iterable[Mapping[str, Any]], format_version: int = FORMAT_VERSION) -> list[Task]:
    if format_version > FORMAT_VERSION:
        raise InputError(
            f"This parser is stored in format {format_version}, but this mrkit reads formats up to {FORMAT_VERSION}. "
            "Upgrade mrkit."
        )
    try:
        return [_read_task(data) for data in stored]
    except (KeyError, TypeError) as error:
        raise InputError(f"A task in config.json is damaged ({type(error).__name__}: {error}).") from None


def _read_task(data: Mapping[str, Any]) -> Task:
    is_format_1 = isinstance(data["notation"], str)
    typed: dict[str, Any] = {
        "notation": _format_1_notation(data) if is_format_1 else Notation.from_data(data["notation"]),
        "symbols": tuple(map(Symbol.from_code, data["symbols"])),
        "lexicon": Lexicon.from_data(data.get("lexicon", {})),
        "schema": Schema.from_data(data["schema"]) if data.get("schema") else None,
    }
    typed |= {key: frozenset(data.get(key, ())) for key in ("never_copied", "digit_slots", "follows")}
    return Task(**{**data, **typed})


def _format_1_notation(data: Mapping[str, Any]) -> Notation:
    """Format 1 stored only a notation's name. Its folders carry their own code, so only mrkit itself gets here."""
    registry = importlib.import_module("mr_forms.registry")
    formalism = data["formalism"]
    notation: Notation = registry.notation_named(formalism if registry.is_built_in(formalism) else data["notation"])
    # These learned to copy operators, and several neighbouring values in one run.
    return (
        replace(notation, bare=Notation.bare) if notation.name in ("lambda", "prolog", "sexpr", "sparql") else notation
    )


def task_index(names: Sequence[str], name: str | None) -> int:
    if name is None and len(names) == 1:
        return 0
    if name not in names:
        problem = "This parser has several tasks" if name is None else f"Unknown task {name!r:.100}"
        raise InputError(f"{problem}. Name one of: {', '.join(names)}.")
    return names.index(name)
