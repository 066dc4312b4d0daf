"""A training row, taken apart for recombination."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mr_forms import Formalism
from mr_forms.frames import Frame
from pointer_parser.runtime.actions.alignment import copyable
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.text.words import Copy, Words
from pointer_parser.training.augmentation.alignment import Pair
from pointer_parser.training.augmentation.outline import Element, Item, ItemList, Outliner
from pointer_parser.training.augmentation.variables import Mention, Token, Variable, variables_in, with_mentions

# In a template, these stand for any copied value and any variable.
VALUE, VARIABLE = "<value>", "<variable>"
_KEY_MARKS = (":", "=")

# A list's head and, for a bracket that is some key's value, that key.
ListName = tuple[str, str]


class TranscribedRow(NamedTuple):
    words: Words
    form: str
    # By the index of a token, as `learn_task` found them.
    copies: Mapping[int, Sequence[Copy]]


class Span(NamedTuple):
    """Of words or of tokens. `end` is past the last."""

    start: int
    end: int

    def holds(self, other: Span) -> bool:
        return self.start <= other.start and other.end <= self.end

    def clashes(self, other: Span) -> bool:
        """An empty span is a point, which clashes with a span around it and with itself."""
        return self == other or (self.start < other.end and other.start < self.end)


@dataclass(eq=False)
class AlignedRow:
    """An utterance and its form, and which of the form's tokens copy which words."""

    words: Words
    tokens: list[Token]
    # By the index of a token: the words that it copies.
    copies: dict[int, list[int]]
    # The indices of the tokens that may be values.
    values: set[int]
    outline: Element
    # The tools or intents that the form calls, if its formalism has such.
    calls: list[Frame]
    formalism: Formalism
    # The tokens, without what is particular to this row.
    template: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.template = [self._abstract(index, token) for index, token in enumerate(self.tokens)]

    def _abstract(self, index: int, token: Token) -> str:
        if isinstance(token, Mention):
            return token.variable.type or VARIABLE
        return VALUE if index in self.copies else token

    @classmethod
    def of(cls, source: TranscribedRow, vocabulary: Vocabulary, formalism: Formalism, outliner: Outliner) -> AlignedRow:
        notation, texts = vocabulary.notation, vocabulary.tokens(source.form)
        # A graph's tokens have no variables.
        tokens = list[Token](texts) if notation.is_graph else with_mentions(texts, formalism.parse(source.form))
        values = {index for index in copyable(texts, notation) if isinstance(tokens[index], str)}
        copies = {
            index: [word for copy in found for word in copy.words]
            for index, found in source.copies.items()
            if index in values
        }
        calls = formalism.frames(source.form) or []
        return cls(source.words, tokens, copies, values, outliner.outline(texts), calls, formalism)

    @property
    def pair(self) -> Pair:
        symbols = {
            index: name
            for index, name in enumerate(self.template)
            if name not in (VALUE, VARIABLE) and (any(map(str.isalnum, name)) or name[0] in "<>!")
        }
        return Pair([word.lower() for word in self.words.words], symbols, self.copies)

    @cached_property
    def intents(self) -> tuple[str, ...]:
        return tuple(call.intent for call in self.calls)

    @cached_property
    def whole(self) -> Phrase:
        return Phrase(self, Span(0, len(self.tokens)), Span(0, len(self.words)), "")

    def cuts_value(self, words: Span) -> bool:
        """Whether the span starts or ends inside a number, a date, an address or a copy."""
        return words.start in self._inside_values or words.end in self._inside_values

    @cached_property
    def _inside_values(self) -> set[int]:
        """The words that go on with a value."""
        words, copied = self.words, self.copied_words(self.copies)
        values: list[Sequence[int]] = [*words.numbers, *words.addresses]
        values += [range(min(own), max(own) + 1) for own in self.copies.values() if own]
        values += [phrase for format in ("date", "time", "duration") for phrase in words.dates(format)]
        # A form may copy the day and the time of "friday at 5 pm" apart. If it copies neither, they are one value.
        values += [phrase for phrase in words.dates("date-time") if copied.isdisjoint(phrase)]
        return {index for value in values for index in value[1:]}

    def is_intent(self, index: int) -> bool:
        """Whether this token names a tool or an intent."""
        return str(self.tokens[index]).strip("'\"") in self.intents

    def is_keyed(self, item: Item) -> bool:
        """Whether it is a key with its value."""
        has_mark = len(item) > 2 and self.template[item[1].start] in _KEY_MARKS
        return has_mark and isinstance(self.tokens[item[0].start], str)

    def key(self, item: Item) -> str:
        """What tells an item from the others of its list."""
        if self.is_keyed(item):
            return self.template[item[0].start]
        return " ".join(element.head or self.template[element.start] for element in item)

    def list_name(self, found: ItemList, holder: Item | None) -> ListName:
        return found.head, self.key(holder) if holder and self.is_keyed(holder) else ""

    def word(self, index: int) -> str:
        """In lower case, and empty beyond either end."""
        return self.words.words[index].lower() if 0 <= index < len(self.words) else ""

    def shared_variables(self, span: Span) -> list[Variable]:
        """Those of the span that the rest of the form has too."""
        outside = variables_in([*self.tokens[: span.start], *self.tokens[span.end :]])
        return [variable for variable in variables_in(self.tokens[span.start : span.end]) if variable in outside]

    def copied_words(self, tokens: Iterable[int]) -> set[int]:
        return {word for index in tokens for word in self.copies.get(index, ())}


@dataclass(frozen=True)
class Phrase:
    """A run of a form's tokens, with the run of words that expresses it."""

    row: AlignedRow
    tokens: Span
    words: Span
    # Its bracket's name, a condition's key, or `VALUE` with the marks around a value.
    head: str
    # What the form has around it. A phrase may go wherever its head has been seen.
    context: Hashable = None
    # Other tokens that copy the same words, and so must change with it.
    twins: tuple[int, ...] = ()
    # It is only a predicate's name, and its context is what that predicate holds.
    is_name: bool = False
    # It is a function's constant argument, which may go only where it has stood.
    is_constant: bool = False

    @cached_property
    def is_value(self) -> bool:
        """Whether it is copied words, with at most a name around them."""
        said = self.row.copied_words(range(*self.tokens))
        brackets = self.template.count("(") + self.template.count("[")
        return len(said) == self.words.end - self.words.start and brackets < 2

    @cached_property
    def shared_variables(self) -> list[Variable]:
        return self.row.shared_variables(self.tokens)

    def is_part_of(self, other: Phrase) -> bool:
        """Whether it is smaller, and the other holds its words, its tokens and its twins."""
        holds_twins = all(other.tokens.start <= twin < other.tokens.end for twin in self.twins)
        holds_tokens = other.tokens.holds(self.tokens) and self.tokens != other.tokens
        return holds_tokens and holds_twins and other.words.holds(self.words)

    @cached_property
    def template(self) -> tuple[str, ...]:
        return tuple(self.row.template[self.tokens.start : self.tokens.end])
