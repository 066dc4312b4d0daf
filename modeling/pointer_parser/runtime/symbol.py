"""The pieces of text from which a task's forms are put together."""

from __future__ import annotations

import re
from typing import NamedTuple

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
