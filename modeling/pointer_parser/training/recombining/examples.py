"""A training row, taken apart for recombination."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mr_forms import Formalism
from pointer_parser.copying import Words
from pointer_parser.training.recombining.alignment import Pair
from pointer_parser.training.recombining.outline import Element, Outliner
from pointer_parser.training.recombining.variables import Mention, Token, Variable, variables_in, with_mentions
from pointer_parser.transcription import Transcriber, copyable
from pointer_parser.vocabulary import Vocabulary

# In a template, these stand for any copied value and any variable.
VALUE, VARIABLE = "<value>", "<variable>"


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
class Example:
    words: Words
    tokens: list[Token]
    # By the index of a token: the words that it copies.
    copies: dict[int, list[int]]
    # The indices of the tokens that may be values.
    values: set[int]
    outline: Element
    # The tools or intents that the form calls, if its formalism has such.
    intents: tuple[str, ...]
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
    def of(cls, words: Words, form: str, vocabulary: Vocabulary, formalism: Formalism, outliner: Outliner) -> Example:
        notation, texts = vocabulary.notation, vocabulary.tokens(form)
        transcriber = Transcriber(words, vocabulary.task)
        transcriber.actions(texts)
        # A graph's tokens have no variables.
        tokens = list[Token](texts) if notation.is_graph else with_mentions(texts, formalism.parse(form))
        values = {index for index in copyable(texts, notation) if isinstance(tokens[index], str)}
        copies = {
            index: [word for copy in found for word in copy.words]
            for index, found in transcriber.sources.items()
            if index in values
        }
        intents = tuple(frame.intent for frame in formalism.frames(form) or ())
        return cls(words, tokens, copies, values, outliner.outline(texts), intents, formalism)

    @property
    def pair(self) -> Pair:
        symbols = {
            index: name
            for index, name in enumerate(self.template)
            if name not in (VALUE, VARIABLE) and (any(map(str.isalnum, name)) or name[0] in "<>!")
        }
        return Pair([word.lower() for word in self.words.words], symbols, self.copies)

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
    example: Example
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

    @property
    def is_value(self) -> bool:
        """Whether it is copied words, with at most a name around them."""
        said = self.example.copied_words(range(*self.tokens))
        return (
            len(said) == self.words.end - self.words.start and self.template.count("(") + self.template.count("[") < 2
        )

    @cached_property
    def template(self) -> tuple[str, ...]:
        return tuple(self.example.template[self.tokens.start : self.tokens.end])
