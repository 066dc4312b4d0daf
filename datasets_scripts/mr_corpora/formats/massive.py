"""MASSIVE's and SLURP's slots, written in the utterance: `wake me at [time : nine]`."""

from __future__ import annotations

import re

from mr_corpora.files.cells import rows_with
from mr_corpora.files.json_values import as_text
from mr_corpora.files.names import fold
from mr_corpora.files.table import SAMPLE, Table
from mr_corpora.formats.calls import JSON, Contents, call_form
from mr_forms import MrkitError

INTENT = "intent"
_COLUMNS = ("annot_utt", "sentence_annotation")
_PLAINLY_A_SLOT = re.compile(r"\[[\w.-]+ : [^\[\]]+\]")
_BROKEN_SLOT = re.compile(r"\[\s*[\w.-][\w. -]* :|\w : [^\[\]]*\]")
_SLOT = re.compile(r"\[\s*([^\[\]:\s]+)\s*:([^\[\]]*)\]")


def annotated_call(intent: str, annotated: str) -> tuple[str, str]:
    """The utterance without its marks, and its call.

    >>> annotated_call("alarm_set", "wake me at [time : 9:30]")
    ('wake me at 9:30', '{"name": "alarm_set", "arguments": {"time": "9:30"}}')
    """
    utterance = _SLOT.sub(lambda match: match[2].strip(), annotated)
    return utterance.strip(), call_form(intent, [(slot, words.strip()) for slot, words in _SLOT.findall(annotated)])


def is_hinted(text: str) -> bool:
    return any(name in text for name in _COLUMNS) or _PLAINLY_A_SLOT.search(text) is not None


def read(table: Table) -> Contents | None:
    """None unless the table has a column of intents, and one of such utterances."""
    intents = table.cells(INTENT)
    if intents is None or (column := _annotated_column(table)) is None:
        return None
    utterances, forms = [], []
    for index, (intent, cells) in enumerate(zip(map(as_text, intents), table.rows, strict=True)):
        utterance, form = annotated_call(intent, as_text(cells[column]))
        if not (utterance and intent):
            raise MrkitError(f"{table.place(index)}: the {'intent' if utterance else 'utterance'} is empty.")
        if _BROKEN_SLOT.search(utterance):
            raise MrkitError(f"{table.place(index)}: a slot is malformed. Write [slot_name : words].")
        utterances.append(utterance)
        forms.append(form)
    return Contents(rows_with(table, utterances, forms), JSON)


def _annotated_column(table: Table) -> int | None:
    named = [index for index, name in enumerate(table.header) if fold(name) in map(fold, _COLUMNS)]
    marked = {
        index
        for cells in table.rows[: 50 * SAMPLE]
        for index, cell in enumerate(cells)
        if isinstance(cell, str) and _PLAINLY_A_SLOT.search(cell)
    }
    return named[0] if named else marked.pop() if len(marked) == 1 else None
