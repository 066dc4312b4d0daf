"""Which of a form's tokens its utterance spells, and with which words."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from mr_forms.notation import CLOSER, Notation
from pointer_parser.runtime.actions.rendering import written
from pointer_parser.runtime.schema.matching import copy_limits
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import CASE_STYLES, STYLES, Words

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
