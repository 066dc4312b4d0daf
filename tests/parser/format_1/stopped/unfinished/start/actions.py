"""What the decoder emits, and the text that it stands for.

An action is a `Symbol`, a pointer (the index of a word) or a style (a name), which respells the pointers before it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .copying import Words, restyle
from .form_tokens import CLOSER, Notation

_CODE = re.compile(r"""(['"]?)([)\]}]*)([(\[{]*)>(['"]?)\|(.*)""", re.DOTALL)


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
        matched = min(len(self.opens), len(other.closes))
        text = self.text + (
            other.text[1:] if self.text[-1:] == other.text[:1] == " " and not self.leaves else other.text
        )
        opens = self.opens[: len(self.opens) - matched] + other.opens
        return Symbol(text, self.inside, other.leaves, self.closes + other.closes[matched:], opens)

    @property
    def only_closes(self) -> bool:
        return not self.leaves and not self.opens and "".join(self.text.split()) == self.inside + self.closes != ""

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


Action = Symbol | int | str


def render(actions: Iterable[Action], words: Words, notation: Notation, default_style: str) -> str:
    """The form. Whatever is still open at the end is closed, so that no action is spent on trailing brackets."""
    parts, quote, opened = [], "", ""
    for part in _with_copies(actions, words, default_style):
        if isinstance(part, str):
            parts.append(notation.escape(part, quote) if quote else part)
        else:
            parts.append(part.text)
            quote, opened = part.leaves, opened[: len(opened) - len(part.closes)] + part.opens
    space = " " if notation.spaced else ""
    return notation.tidy("".join([*parts, quote, *(space + CLOSER[bracket] for bracket in reversed(opened))]))


def _with_copies(actions: Iterable[Action], words: Words, default_style: str) -> Iterator[Symbol | str]:
    run: list[int] = []
    for action in [*actions, default_style]:
        if isinstance(action, int):
            run.append(action)
            continue
        if run:
            yield restyle(words.spell(run), action if isinstance(action, str) else default_style)
            run = []
        if isinstance(action, Symbol):
            yield action
