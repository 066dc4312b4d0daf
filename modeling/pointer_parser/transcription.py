"""A form's tokens as actions: which of them are copied from the utterance, and from which words."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from .actions import Action, written
from .copying import STYLES, Copy, Words, restyle
from .form_tokens import CLOSER, Notation
from .json_matching import copy_limits
from .numbers_in_words import as_digits
from .task import Symbol, Task

# What a notation writes around a value: `en.person.alice`, `boston:_ci`, `want-01`, `<http://a.org/Oslo>`.
_MARKED = [
    re.compile(r"(<.*/)([^/]+)(>)"),
    re.compile(r"((?:[^\W\d][\w.]*[.:])??_?)([^\W_][^.:]*?)(:\D.*|-\d\d)?"),
    re.compile(r"()(.+?)(:\D.*)"),
]
_PARTS = re.compile(r"([\W_]+)")

# Literal text, or a copy.
_Part = str | Copy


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
        if not (is_structure or is_key or notation.is_name(token) or _is_head(tokens, index, notation)):
            yield index


def _is_head(tokens: Sequence[str], index: int, notation: Notation) -> bool:
    """Whether the token names the bracket beside it."""
    token = tokens[index]
    if token in notation.bracket_tokens or token[0] in notation.quotes or token in (",", ";", " "):
        return False
    if notation.head == "after":
        return index > 0 and tokens[index - 1] in notation.bracket_tokens and tokens[index - 1] in CLOSER
    return notation.head == "before" and tokens[index + 1 : index + 2] == ["("]


class Transcriber:
    """Transcribes one form, with its utterance at hand."""

    def __init__(self, words: Words, task: Task) -> None:
        self.words, self.task, self.notation = words, task, task.notation
        self.space = task.notation.space
        self.styles = (task.style, *(style for style in STYLES if style != task.style))
        self.copied: list[int] = []
        # By the index of each token that is copied.
        self.sources: dict[int, list[Copy]] = {}
        # Likewise, the most copies that a schema lets a token have, where it sets a limit.
        self.limits: dict[int, int] = {}
        # What the next copy is the value of.
        self.slot = ""

    def actions(self, tokens: Sequence[str]) -> list[Action]:
        values = {index for index in copyable(tokens, self.notation) if tokens[index] not in self.task.never_copied}
        self.limits = copy_limits(self.task.schema, tokens) if self.task.schema else {}
        items: list[Symbol | Copy] = []
        for index, token in enumerate(tokens):
            if index in values and (parts := self._parts_within_limit(token, self.limits.get(index))):
                self.sources[index] = [part for part in parts if isinstance(part, Copy)]
                self.copied += [word for copy in self.sources[index] for word in copy.words]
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
        return _is_head(tokens, index if self.notation.head == "after" else index - 1, self.notation)

    def _parts_within_limit(self, token: str, most: int | None) -> list[_Part] | None:
        parts = self.parts(token) if most != 0 else None
        return None if parts and most and sum(isinstance(part, Copy) for part in parts) > most else parts

    def parts(self, token: str) -> list[_Part] | None:
        """The token, or the text of a string, as copies and the marks around them."""
        if self.notation.is_string(token):
            value = self.notation.unquote(token)
            has_usual_escapes = self.notation.escape(value, token[0]) == token[1:-1]
            return self._cover(value, in_string=True) if has_usual_escapes else None
        if token[0] in self.notation.quotes or not self.notation.is_bare_value(token):
            return None
        if copy := self._find(token, in_string=False):
            return [copy]
        marked = next(filter(None, (pattern.fullmatch(token) for pattern in _MARKED)), None)
        prefix, core, suffix = marked.groups("") if marked else ("", token, "")
        parts = self._cover(core, in_string=False)
        if not parts and suffix.startswith(":") and "_" in core:
            # A typed constant may add to the name: `colorado_river:r`.
            name, mark, addition = core.rpartition("_")
            parts, suffix = self._cover(name, in_string=False), mark + addition + suffix
        whole = [prefix, *(parts or ()), suffix]
        return whole if parts and all(self._is_harmless(part) for part in whole if isinstance(part, str)) else None

    def _is_harmless(self, piece: str) -> bool:
        """Whether a piece of a token, wherever the decoder puts it, opens no bracket, string or comment."""
        return self.notation.is_balanced(piece) and self.notation.split(piece + " x")[-1:] == ["x"]

    def _cover(self, value: str, in_string: bool) -> list[_Part] | None:
        if copy := self._find(value, in_string):
            return [copy]
        pieces = _PARTS.split(value)
        if len(pieces) == 1 or not any(pieces[::2]):
            return None
        if len(pieces) > 3 and not (pieces[0] and pieces[-1]):
            # Marks around a whole value, as in '%new york%'.
            before, after = "" if pieces[0] else pieces[1], "" if pieces[-1] else pieces[-2]
            if copy := self._find(value[len(before) : len(value) - len(after)], in_string):
                return [before, copy, after]
        parts: list[_Part] = []
        for index, piece in enumerate(pieces):
            part = piece if index % 2 or not piece else self._find(piece, in_string)
            if part is None:
                return None
            parts.append(part)
        return parts

    def _find(self, value: str, in_string: bool) -> Copy | None:
        """Of several places, the one that goes on from the last copy, or else one that is not yet copied."""
        following = self.copied[-1] + 1 if self.copied else 0
        found: list[Copy] = []
        for copy in self._copies(value):
            if found and copy.style != found[0].style:
                break
            if in_string or all(_is_plain(self.words, word, self.notation) for word in copy.words):
                if copy.words[0] == following:
                    return copy
                found.append(copy)
        return min(found, key=lambda copy: copy.words[0] in self.copied, default=None)

    def _copies(self, value: str) -> Iterator[Copy]:
        """Every run of words that this slot would write as the value."""
        if self.task.lexicon.covers(self.slot) and not self.task.holds_all_words:
            known = [Copy(run, style) for style in self.styles for run in self._known_spans]
            yield from (copy for copy in [*known, *self._spellings(value)] if self._written(copy) == value)
        else:
            yield from self._spellings(value)

    @cached_property
    def _known_spans(self) -> list[range]:
        return sorted(self.task.lexicon.spans(self.words), key=len, reverse=True)

    def _written(self, copy: Copy) -> str:
        return written(self.words.spell(copy.words), copy.style, self.slot, self.task)

    def _spellings(self, value: str) -> Iterator[Copy]:
        literal = self.words.copies(value, self.styles)
        if self.slot not in self.task.digit_slots:
            yield from literal
            return
        yield from (copy for copy in literal if as_digits(self.words.spell(copy.words)) in (None, value))
        yield from (Copy(run, self.task.style) for run, digits in self.words.numbers.items() if digits == value)

    def _symbol(self, token: str) -> Symbol:
        text = self.space + token + self.space
        if token not in self.notation.bracket_tokens:
            return Symbol(text)
        return Symbol(text, opens=token) if token in CLOSER else Symbol(text, closes=token)

    def _copy_items(self, token: str, parts: list[_Part]) -> Iterator[Symbol | Copy]:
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
        if self._written(Copy((*before.words, *after.words), before.style)) != run:
            return False
        return bool(between.inside) or self.notation.is_bare_value(run)

    def _spell_out(self, item: Symbol | Copy) -> list[Action]:
        if isinstance(item, Symbol):
            return [item]
        return [*item.words] if item.style == self.task.style else [*item.words, item.style]
