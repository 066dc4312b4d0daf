"""How a file is to be read."""

from __future__ import annotations

from dataclasses import dataclass

from mr_corpora.files.names import UTTERANCES, fold, is_form_name, singular
from mr_forms import Formalism
from mr_forms.errors import Cause
from mr_forms.notation import Notation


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
    # Its forms are taken to be right, so a column of predictions will not do.
    needs_references: bool = True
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
    def notation(self) -> Notation:
        return (self.formalism or Formalism).notation

    @property
    def forms_are_json(self) -> bool:
        return self.notation.is_json

    @property
    def form_column(self) -> Cause:
        """On the command line, --column is about the references, so predictions have a fix of their own."""
        return Cause.PREDICTION_COLUMN if self.predictions else Cause.FORM_COLUMN

    def knows(self, cell: str) -> bool:
        """Whether a cell is the name of a column that is looked for."""
        return singular(cell) in UTTERANCES or is_form_name(cell) or self.names(cell)

    def names(self, cell: str) -> bool:
        """Whether a cell is the name that the user gave for a column."""
        return fold(cell) in [fold(name) for name in (self.column, self.utterance) if name and not name.isdigit()]

    def is_form(self, cell: str) -> bool:
        """Whether a cell is surely a form."""
        return self.formalism is not None and self.can_tell_forms and self.formalism.reads(cell)

    def tells_form(self, cell: str) -> bool:
        """A lone word is a form in some formalisms, as a list of tags is in JSON. Neither says anything."""
        is_trivial = "{" not in cell if self.forms_are_json else cell.replace("_", "").isalnum() or self.knows(cell)
        return not is_trivial and self.is_form(cell)
