"""How a file is to be read."""

from __future__ import annotations

from dataclasses import dataclass

from mr_corpora.files.names import UTTERANCES, fold, is_form_name
from mr_forms import Formalism


@dataclass(frozen=True)
class Reading:
    """What the user said about a file, and what the caller needs from it."""

    column: str | None = None
    utterance: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    formalism: Formalism | None = None
    with_utterances: bool = False
    # The file holds predictions, and perhaps their references beside them.
    predictions: bool = False
    # How many predictions there should be.
    expected: int | None = None
    # Read predictions as other forms are: over several lines, with empty lines and comments between them.
    free_layout: bool = False

    @property
    def each_line_is_a_row(self) -> bool:
        return self.predictions and not self.free_layout

    @property
    def can_tell_forms(self) -> bool:
        """Where any string is a form, reading one says nothing."""
        return self.formalism is not None and not self.formalism.reads_anything

    @property
    def forms_are_json(self) -> bool:
        return self.formalism is not None and self.formalism.notation.is_json

    def knows(self, cell: str) -> bool:
        """Whether a cell is the name of a column that is looked for."""
        return fold(cell) in UTTERANCES or is_form_name(cell) or self.names(cell)

    def names(self, cell: str) -> bool:
        """Whether a cell is the name that the user gave for a column."""
        return fold(cell) in [fold(name) for name in (self.column, self.utterance) if name and not name.isdigit()]

    def is_form(self, cell: str) -> bool:
        """Whether a cell is surely a form."""
        return self.formalism is not None and self.can_tell_forms and self.formalism.reads(cell)
