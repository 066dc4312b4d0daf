"""A form's tokens as actions: which of them are copied from the utterance, and from which words."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence

from .actions import Action, Symbol
from .copying import STYLES, Copy, Words
from .form_tokens import CLOSER, NOTATIONS, Notation

# Where a predicate's name stands: before its bracket, or after it.
_HEAD_FIRST = frozenset({"funql", "term", "prolog", "nlmaps", "generic", "amr"})
_BRACKET_FIRST = frozenset({"lambda", "sexpr", "top"})
# What a notation writes around a value: `en.person.alice`, `boston:_ci`, `want-01`, `<http://a.org/Oslo>`.
_MARKED = [
    re.compile(r"(<.*/)([^/]+)(>)"),
    re.compile(r"((?:[^\W\d][\w.]*[.:])??_?)([^\W_][^.:]*?)(:\D.*|-\d\d)?"),
    re.compile(r"()(.+?)(:\D.*)"),
]
_PARTS = re.compile(r"([\W_]+)")

# Literal text, or a copy.
_Part = str | Copy


def is_safe_outside_strings(words: Words, index: int, notation: Notation) -> bool:
    """Whether a copy of the word leaves brackets, strings and comments alone."""
    word, start = words.words[index], words.spans[index][0]
    if word[0].isalnum():
        return True
    opens_comment = notation.split(words.text[start : start + 2].split()[0] + " x")[-1:] == []
    return not (word in notation.brackets or word in notation.quotes or word == "`" or opens_comment)


def copyable(tokens: Sequence[str], family: str) -> Iterator[int]:
    """The indices of the tokens that may be values. Names of predicates, columns and keys never are."""
    notation = NOTATIONS[family]
    for index, token in enumerate(tokens):
        if token in notation.brackets or token == " " or _head_bracket(tokens, index, family):
            continue
        if family == "sql" and not (token[0] in "'\"" or token.lstrip("-.")[:1].isdigit()):
            continue
        if (family == "json" and tokens[index + 1 : index + 2] == [":"]) or (family == "amr" and token[0] == ":"):
            continue
        if family in ("top", "text") or token not in (",", ";", ".", ":"):
            yield index


def _head_bracket(tokens: Sequence[str], index: int, family: str) -> int:
    """If the token names a predicate, on which side its bracket is: -1 or 1."""
    notation, token = NOTATIONS[family], tokens[index]
    if token in notation.brackets or token[0] in notation.quotes or token in (",", ";", " "):
        return 0
    if family in _BRACKET_FIRST and index and tokens[index - 1] in notation.brackets and tokens[index - 1] in CLOSER:
        return -1
    return int(family in _HEAD_FIRST and tokens[index + 1 : index + 2] == ["("])


class Transcriber:
    """Transcribes one form, with its utterance at hand."""

    def __init__(self, words: Words, family: str, default_style: str) -> None:
        self.words = words
        self.family = family
        self.notation = NOTATIONS[family]
        self.space = " " if self.notation.spaced else ""
        self.default_style = default_style
        self.styles = (default_style, *(style for style in STYLES if style != default_style))
        self.copied: list[int] = []

    def actions(self, tokens: Sequence[str], never_copied: Container[str]) -> list[Action]:
        values = {index for index in copyable(tokens, self.family) if tokens[index] not in never_copied}
        items: list[Symbol | Copy] = []
        for index, token in enumerate(tokens):
            if index in values and (parts := self.parts(token)):
                self.copied += [word for part in parts if isinstance(part, Copy) for word in part.words]
                items += self._copy_items(token, parts)
            elif index and (
                _head_bracket(tokens, index, self.family) < 0 or _head_bracket(tokens, index - 1, self.family) > 0
            ):
                assert isinstance(items[-1], Symbol)
                items[-1] = items[-1].fuse(self._symbol(token))
            else:
                items.append(self._symbol(token))
        return self._flatten(items)

    def parts(self, token: str) -> list[_Part] | None:
        """The token, or the text of a string, as copies and the marks around them."""
        if self.notation.is_string(token):
            value = self.notation.unquote(token)
            is_plain = self.notation.escape(value, token[0]) == token[1:-1]
            return self._cover(value, in_string=True) if is_plain else None
        if token[0] in self.notation.quotes:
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
        for place, piece in enumerate(pieces):
            part = piece if place % 2 or not piece else self._find(piece, in_string)
            if part is None:
                return None
            parts.append(part)
        return parts

    def _find(self, value: str, in_string: bool) -> Copy | None:
        """Of several places, the one that goes on from the last copy, or else one that is not yet copied."""
        following = self.copied[-1] + 1 if self.copied else 0
        found: list[Copy] = []
        for copy in self.words.copies(value, self.styles):
            if found and copy.style != found[0].style:
                break
            if in_string or all(is_safe_outside_strings(self.words, word, self.notation) for word in copy.words):
                if copy.words[0] == following:
                    return copy
                found.append(copy)
        return min(found, key=lambda copy: copy.words[0] in self.copied, default=None)

    def _symbol(self, token: str) -> Symbol:
        text = self.space + token + self.space
        if token not in self.notation.brackets:
            return Symbol(text)
        return Symbol(text, opens=token) if token in CLOSER else Symbol(text, closes=token)

    def _copy_items(self, token: str, parts: list[_Part]) -> list[Symbol | Copy]:
        quote = token[0] if self.notation.is_string(token) else ""
        items: list[Symbol | Copy] = []
        text, inside = self.space + quote, ""
        for part in parts:
            if isinstance(part, str):
                text += self.notation.escape(part, quote) if quote else part
                continue
            if text != self.space or items:
                items.append(Symbol(text, inside, quote))
            items.append(part)
            text, inside = "", quote
        return [*items, Symbol(text + quote + self.space, inside)] if text or quote else items

    def _flatten(self, items: list[Symbol | Copy]) -> list[Action]:
        """Copies in a row make one run of pointers, wherever that spells the space that is wanted between them."""
        actions: list[Action] = []
        for index, item in enumerate(items):
            before, after = items[index - 1] if index else None, items[index + 1] if items[index + 1 :] else None
            if isinstance(item, Symbol):
                if not (item.text == " " and self._runs_on(before, after, " ")):
                    actions.append(item)
                continue
            actions += item.words
            spaced_off = isinstance(after, Symbol) and after.text == " " and len(items) > index + 2
            if self._runs_on(item, after, self.space) or (spaced_off and self._runs_on(item, items[index + 2], " ")):
                continue
            if item.style != self.default_style:
                actions.append(item.style)
            if isinstance(after, Copy):
                actions.append(Symbol(self.space))
        return actions

    def _runs_on(self, before: Symbol | Copy | None, after: Symbol | Copy | None, wanted: str) -> bool:
        if not (isinstance(before, Copy) and isinstance(after, Copy)) or before.style != after.style:
            return False
        return before.style in ("lower", "same", "upper") and self.words.gap(before.words[-1], after.words[0]) == wanted
