"""A visitor's own rows, pasted or uploaded."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from mr_corpora.files import Reading, read_table
from mr_corpora.files.cells import rows_with
from mr_corpora.formats import content_of
from mr_corpora.rows import Row
from mr_corpora.split_columns import SplitFile
from mr_corpora.splits import TRAIN
from mr_corpora.writing import read_columns
from mr_demo.limits import MAX_BYTES, MAX_ROWS
from mr_demo.notations import FORMALISMS, Notation
from mr_demo.wording import TOO_LARGE, page_fixes, too_many_rows
from mr_forms import MrkitError, get_formalism
from mr_forms.errors import shorten

SIDES = ("first", "second")
_KEPT_FORMATS = (".csv", ".tsv", ".json")
_SHOWN_ROWS, _SHOWN_COLUMNS = 3, 50


def typed(text: str | None) -> str | None:
    return (text or "").strip() or None


class Preview(NamedTuple):
    header: list[str]
    # What a column is read as.
    roles: dict[str | None, str]
    lines: list[list[str]]
    size: int
    # Those that can be chosen. Some formats have none.
    columns: list[str]


class Given(NamedTuple):
    """What a visitor entered for one notation. `column` holds the forms, and `utterance` the questions."""

    mr: str | None
    column: str | None
    text: str | None
    upload: str | None
    utterance: str | None = None

    @property
    def has_rows(self) -> bool:
        return bool(self.upload or typed(self.text))

    def with_rows_of(self, first: Given) -> Given:
        """Without rows of its own, a notation is another column of the first's."""
        if self.has_rows:
            return self
        return self._replace(text=first.text, upload=first.upload, utterance=self.utterance or first.utterance)

    def _content(self, label: str) -> tuple[bytes, str]:
        """With the name by which messages call it."""
        if self.upload and typed(self.text):
            raise MrkitError(f"There is both a file and pasted text for {label}. Remove one.")
        name = Path(self.upload).name if self.upload else "The pasted text"
        content = Path(self.upload).read_bytes() if self.upload else (self.text or "").encode(errors="replace")
        if len(content) > MAX_BYTES:
            raise MrkitError(f"{name} {TOO_LARGE}")
        if name.lower().endswith(".parquet"):
            raise MrkitError("The demo takes no Parquet, which can unpack to any size. Save the rows as CSV.")
        return content, name

    def _reading(self, aligned: bool = False) -> Reading:
        formalism = get_formalism(self.mr) if self.mr in FORMALISMS else None
        return Reading(typed(self.column), typed(self.utterance), formalism=formalism, with_utterances=aligned)

    def rows(self, label: str, aligned: bool) -> list[Row]:
        if self.mr not in FORMALISMS:
            raise MrkitError(f"Choose the formalism of {label}.")
        content, name = self._content(label)
        rows = content_of(content, name, self._reading(aligned)).kept
        is_for_training = SplitFile.of(rows, name, TRAIN, None).membership(TRAIN)
        rows = list(compress(rows, is_for_training)) or rows
        if len(rows) > MAX_ROWS:
            raise MrkitError(too_many_rows(name, len(rows)))
        return rows

    def notation(self, side: str, aligned: bool) -> Notation:
        try:
            rows = self.rows(f"the {side} notation", aligned)
        except MrkitError as error:
            raise MrkitError(error.worded(page_fixes(side))) from None
        file = Path(Path(self.upload).name if self.upload else "FILE")
        options = {"mr": self.mr, "column": typed(self.column), "utterance": typed(self.utterance)}
        source = ",".join([str(file), *(f"{name}={given}" for name, given in options.items() if given)])
        return Notation(str(self.mr), rows, source, file.suffix if file.suffix.lower() in _KEPT_FORMATS else ".jsonl")

    def _any_rows(self) -> list[Row]:
        """Without forms and questions, while it is unclear which columns hold them."""
        (content, name), reading = self._content(""), self._reading()
        with suppress(MrkitError):
            rows = content_of(content, name, reading).kept
            if rows[0].columns or len(header := rows[0].as_header()) < 2:
                return rows
            # Only a name that is looked for makes a line with commas a header.
            reading = replace(reading, column=header[0])
        table = read_table(content, name, reading)
        return rows_with(table, [""] * len(table.rows), [""] * len(table.rows))

    def preview(self) -> Preview | None:
        """None if the rows cannot be read. Comparing them says why."""
        try:
            rows = self._any_rows() if self.has_rows else []
        except MrkitError:
            return None
        if not any(row.columns or row.target for row in rows):
            return None
        forms, questions = read_columns(rows)
        columns = list(rows[0].columns)[:_SHOWN_COLUMNS]
        if columns:
            header, lines = columns, [[row.columns.get(name, "") for name in columns] for row in rows[:_SHOWN_ROWS]]
        else:
            header, lines = ["Question", "Form"], [[row.utterance, row.target] for row in rows[:_SHOWN_ROWS]]
        lines = [[shorten(cell, 40) for cell in line] for line in lines]
        return Preview(header, {forms: "forms", questions: "questions"}, lines, len(rows), columns)
