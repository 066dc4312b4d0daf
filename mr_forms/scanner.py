"""A cursor over a form's tokens, for the recursive-descent readers."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice

from mr_forms.errors import FormError, shorten
from mr_forms.limits import MAX_DEPTH, TOO_DEEP
from mr_forms.notation import CLOSER, OPENER, Notation
from mr_forms.tree import Tree, value

END = ""


class Scanner:
    """Checks brackets, strings and nesting once, so that a reader only has to know its grammar."""

    def __init__(self, text: str, notation: Notation, pattern: re.Pattern[str] | None = None) -> None:
        self.text = text
        self.notation = notation
        self.pattern = pattern or notation.pattern
        self.tokens: list[str] = [token for token in self.pattern.findall(text) if token]
        self.index = 0
        self._check_strings()
        if fault := bracket_fault(self.tokens, notation.bracket_tokens):
            raise self.error(*fault)
        self.tokens += [END, END]

    def _check_strings(self) -> None:
        # An unclosed string runs to the end, so it can only be the last token.
        if self.tokens and self.tokens[-1][0] in self.notation.quotes and not self.notation.is_string(self.tokens[-1]):
            raise self.error("this string is never closed", len(self.tokens) - 1)

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.index + ahead]

    def take(self) -> str:
        token = self.tokens[self.index]
        if token == END:
            raise self.error("the form ends too early")
        self.index += 1
        return token

    def accept(self, token: str) -> bool:
        found = self.tokens[self.index] == token
        self.index += found
        return found

    def expect(self, token: str, description: str | None = None) -> None:
        if not self.accept(token):
            raise self.unexpected(description or f"'{token}'")

    def at_string(self) -> bool:
        token = self.tokens[self.index]
        return token != END and token[0] in self.notation.quotes

    def string(self) -> Tree:
        return value(self.notation.unquote(self.take()), quoted=True)

    def finish(self) -> None:
        if self.peek() != END:
            raise self.error("text follows the end of the form")

    def unexpected(self, expected: str) -> FormError:
        found = f"found '{shorten(self.peek())}'" if self.peek() != END else "the form ends"
        return self.error(f"expected {expected}, but {found}")

    def error(self, reason: str, index: int | None = None) -> FormError:
        starts = (match.start() for match in self.pattern.finditer(self.text) if match[1])
        position = next(islice(starts, self.index if index is None else index, None), len(self.text.rstrip()))
        return FormError(reason, self.text, position)


def bracket_fault(tokens: Iterable[str], brackets: frozenset[str]) -> tuple[str, int] | None:
    """What is wrong with the brackets, and the index of the token to blame."""
    opened: list[tuple[str, int]] = []
    for index, token in enumerate(tokens):
        if token not in brackets:
            continue
        if token in CLOSER:
            opened.append((token, index))
            if len(opened) > MAX_DEPTH:
                return TOO_DEEP, index
        elif not opened or opened.pop()[0] != OPENER[token]:
            return f"this '{token}' has no '{OPENER[token]}' to close", index
    return (f"this '{opened[-1][0]}' is never closed", opened[-1][1]) if opened else None
