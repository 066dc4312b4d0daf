"""A file of utterances that have no forms."""

from __future__ import annotations

from mr_corpora.files import Reading, Table, read_table
from mr_corpora.files.columns import utterance_column
from mr_corpora.files.json_values import as_text, unlisted
from mr_corpora.files.text import describe, read_unpacked
from mr_forms import MrkitError, get_formalism


def read_utterances(path: str, encoding: str | None = None) -> list[str]:
    """One a line, a JSON list, or a table."""
    # As among predictions, no line goes on in the next.
    reading = Reading(encoding=encoding, formalism=get_formalism("text"), predictions=True)
    return utterances_in(read_table(read_unpacked(path), describe(path), reading))


def utterances_in(table: Table) -> list[str]:
    column = utterance_column(table, Reading())
    found = [unlisted(cells[column]) for cells in table.rows if cells]
    if any(isinstance(cell, dict | list) for cell in found):
        raise MrkitError(f"{table.name} holds lists or objects. Give one utterance a line, or a column of them.")
    if utterances := [utterance for utterance in map(as_text, found) if any(map(str.isalnum, utterance))]:
        return utterances
    raise MrkitError(f"{table.name} holds no utterances.")
