"""Which rows a parser can be trained or measured on."""

from __future__ import annotations

from collections.abc import Sequence

from mr_corpora.rows import Row, blaming
from mr_forms import Formalism, FormError
from mr_forms.errors import SKIP_HINT


def valid_rows(rows: Sequence[Row], formalism: Formalism | None, skip_invalid: bool) -> list[Row]:
    """The rows that have an utterance and, if a formalism is given, a form that it reads."""
    kept = []
    with blaming(rows):
        for index, row in enumerate(rows):
            try:
                if not any(char.isprintable() and not char.isspace() for char in row.utterance):
                    raise FormError("the utterance is empty")
                if formalism:
                    formalism.parse(row.target)
                kept.append(row)
            except FormError as error:
                if not skip_invalid:
                    error.row, error.hint = index, SKIP_HINT
                    raise
    return kept
