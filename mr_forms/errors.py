"""The errors that a user's mistake raises."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

from rich.cells import cell_len

_CONTEXT = 40
SKIP_HINT = "Correct the row, or leave such rows out with --skip-invalid (skip_invalid=True in Python)."


class MrkitError(ValueError):
    """A mistake in the input. The message names the cause and, where there is one, the fix."""


class FormError(MrkitError):
    """A form that its formalism cannot read.

    `row` is the form's index when it came in a list, and `source` names that list among several.
    `path` and `line` say where the fault is in a file.
    """

    def __init__(self, reason: str, text: str = "", position: int = 0) -> None:
        super().__init__(reason, text, position)
        self.reason = reason
        self.text = text
        self.position = min(position, len(text))
        self.formalism: str | None = None
        self.row: int | None = None
        self.source: str | None = None
        self.path: str | None = None
        self.line: int | None = None
        self.hint: str | None = None

    def __str__(self) -> str:
        kind = f"not valid {self.formalism}: " if self.formalism else ""
        lines = [f"{self._location()}{kind}{shorten(self.reason, 200)}"]
        if self.text.strip():
            lines += self._excerpt()
        if self.hint:
            lines.append(self.hint)
        return "\n".join(lines)

    def _location(self) -> str:
        if self.path and self.line:
            return f"{self.path}, line {self.line}: "
        if self.row is None:
            return ""
        origin = self.path or self.source
        return f"{origin + ', ' if origin else ''}row {self.row + 1}: "

    def _excerpt(self) -> list[str]:
        before = self.text[: self.position].rpartition("\n")[2]
        after = self.text[self.position :].partition("\n")[0]
        before = printable(before if len(before) <= _CONTEXT else "…" + before[-_CONTEXT:])
        return [f"  {before}{shorten(after, _CONTEXT)}", "  " + " " * cell_len(before) + "^"]


def printable(text: str) -> str:
    """Replace control characters, which would break a line or steer the terminal."""
    return "".join(char if char.isprintable() else " " if char.isspace() else "�" for char in text)


def shorten(text: str, width: int = 40) -> str:
    """Make text of any length fit for a one-line message."""
    return printable(text[:width]) + ("…" if len(text) > width else "")


def unknown(kind: str, name: str, known: Iterable[str], otherwise: str = "") -> MrkitError:
    """The error for a name that is not among the known ones."""
    names = list(known)
    close = difflib.get_close_matches(name[:100].lower(), names, n=1)
    guess = f" Did you mean '{close[0]}'?" if close else ""
    return MrkitError(f"Unknown {kind} '{shorten(name, 100)}'.{guess} Choose from: {', '.join(names)}{otherwise}.")
