"""The errors that a user's mistake raises."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from rich.cells import cell_len

_CONTEXT = 40
SKIP_HINT = "Correct the row, or leave such rows out with --skip-invalid (skip_invalid=True in Python)."


class Cause(StrEnum):
    """The mistakes that an option mends. Each front end has its own options, and so words these fixes itself."""

    # The `choices` of these five are the names of the columns, or the keys.
    FORM_COLUMN = "form_column"
    PREDICTION_COLUMN = "prediction_column"
    UTTERANCE_COLUMN = "utterance_column"
    ROW_OR_FORM = "row_or_form"
    UNKNOWN_HEADER = "unknown_header"
    # The formalisms that do read the forms, if any.
    FORMALISM = "formalism"
    # A likely encoding.
    ENCODING = "encoding"
    DELIMITER = "delimiter"
    INVALID_ROW = "invalid_row"


# As Python's users are told them. `{choices}` stands for the error's choices.
FIXES: Mapping[Cause, str] = {
    Cause.FORM_COLUMN: "Name or number it with column=, or with ,column= after the file: {choices}.",
    Cause.PREDICTION_COLUMN: "Name or number it with ,column= after the file: {choices}.",
    Cause.UTTERANCE_COLUMN: "Name or number it with ,utterance= after the file: {choices}.",
    Cause.ROW_OR_FORM: "After the file, add ,column=. if it is a form, or else ,column= and its key: {choices}.",
    Cause.UNKNOWN_HEADER: "If so, name the column of forms with column=, or with ,column= after the file: {choices}.",
    Cause.FORMALISM: "Name the formalism with mr=, or with ,mr=NAME after the file.",
    Cause.ENCODING: "Or name its encoding, such as {choices}, with encoding=, or with ,encoding= after the file.",
    Cause.DELIMITER: "Or name the delimiter with delimiter=, or with ,delimiter= after the file.",
    Cause.INVALID_ROW: SKIP_HINT,
}


class MrkitError(ValueError):
    """A mistake in the input. The message names the cause and, where there is one, the fix.

    If the fix is an option, `cause` says which kind, `choices` lists its likely values, and `problem` leaves it out.
    """

    def __init__(self, *args: object, cause: Cause | None = None, choices: Sequence[str] = ()) -> None:
        super().__init__(*args)
        self.cause, self.choices = cause, list(choices)

    @property
    def problem(self) -> str:
        return super().__str__()

    def worded(self, fixes: Mapping[Cause, str]) -> str:
        """The message, with a front end's own fix."""
        gap = "" if self.problem.endswith("\n") else " "
        return f"{self.problem}{gap}{self._fix(fixes)}" if self.cause else self.problem

    def _fix(self, fixes: Mapping[Cause, str]) -> str:
        return fixes[self.cause].replace("{choices}", listing(self.choices)) if self.cause else ""

    def __str__(self) -> str:
        return self.worded(FIXES)


class FormError(MrkitError):
    """A form that its formalism cannot read.

    `row` is the form's index when it came in a list, and `source` names that list among several.
    `path` and `line` say where the fault is in a file, in lines or in another `unit`.
    `suspicion` says why it may not be the row's own.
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
        self.unit = "line"
        self.hint: str | None = None
        self.suspicion: str | None = None

    @property
    def problem(self) -> str:
        kind = f"not valid {self.formalism}: " if self.formalism else ""
        lines = [f"{self._location()}{kind}{shorten(self.reason, 200)}"]
        if self.text.strip():
            lines += self._excerpt()
        if self.suspicion:
            lines.append(self.suspicion)
        return "\n".join(lines)

    def worded(self, fixes: Mapping[Cause, str]) -> str:
        """A `hint` that a caller wrote outranks the usual fix."""
        is_usual = self.cause is not None and self.hint in (None, SKIP_HINT)
        return "\n".join(filter(None, [self.problem, self._fix(fixes) if is_usual else self.hint]))

    def _location(self) -> str:
        if self.path and self.line:
            return f"{self.path}, {self.unit} {self.line}: "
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


def listing(shown: Sequence[str]) -> str:
    return ", ".join(f"'{shorten(name)}'" for name in shown[:20] if name) + (", …" if len(shown) > 20 else "")


def unknown(kind: str, name: str, known: Iterable[str], otherwise: str = "") -> MrkitError:
    """The error for a name that is not among the known ones."""
    names = list(known)
    close = difflib.get_close_matches(name[:100].lower(), names, n=1)
    guess = f" Did you mean '{close[0]}'?" if close else ""
    return MrkitError(f"Unknown {kind} '{shorten(name, 100)}'.{guess} Choose from: {', '.join(names)}{otherwise}.")
