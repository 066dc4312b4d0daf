"""Which column holds the forms, and which the utterances."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mr_corpora.rows import Row
from mr_forms import Formalism, MrkitError, formalism_names
from mr_forms.errors import shorten

_UTTERANCES = {"question", "utterance", "text", "sentence", "input", "nl", "snt", "prompt", "source"}
_NOTATIONS = set(formalism_names()) - {"text"}
_TARGETS = {"target", "query", "form", "logical form", "lf", "mr", "parse", "semantic parse", "program", "formula"}
_TARGETS |= {"output", "sql query", "reference", "prediction", *_NOTATIONS}


@dataclass(frozen=True)
class Reading:
    """What the user said about a file, and what the caller needs from it."""

    column: str | None = None
    utterance: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    formalism: Formalism | None = None
    with_utterances: bool = False
    # Predictions: an empty line is a row, and a column of that name outranks the references beside it.
    predictions: bool = False

    def knows(self, cell: str) -> bool:
        """Whether a cell is the name of a column that is looked for."""
        named = [fold(name) for name in (self.column, self.utterance) if name and not name.isdigit()]
        return fold(cell) in _UTTERANCES or fold(cell) in _TARGETS or fold(cell) in named

    def is_form(self, cell: str) -> bool:
        """Whether a cell is surely a form. Where any string is one, that says nothing."""
        return self.formalism is not None and not self.formalism.reads_anything and self.formalism.reads(cell)


def fold(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


def _listing(names: Sequence[str]) -> str:
    return ", ".join(f"'{shorten(name)}'" for name in names[:20] if name) + (", …" if len(names) > 20 else "")


def find_column(names: Sequence[str], wanted: str, path: str) -> int:
    """A column by its name, in any letter case, or by its number from 1."""
    found = [index for index, name in enumerate(names) if fold(name) == fold(wanted)]
    if len(found) > 1:
        raise MrkitError(f"{path} has {len(found)} columns named '{shorten(wanted)}'. Give its number, or rename one.")
    if not found and wanted.isdecimal() and 1 <= int(wanted[:9]) <= len(names):
        return int(wanted) - 1
    if not found:
        seen = f"Its columns are: {_listing(names)}" if any(names) else "It has no header that names one"
        raise MrkitError(f"{path} has no column '{shorten(wanted)}'. {seen}.")
    return found[0]


def column_values(rows: Sequence[Row], wanted: str, path: str) -> list[str]:
    names = list(dict.fromkeys(name for row in rows for name in row.columns))
    name = names[find_column(names, wanted, path)]
    return [row.columns.get(name, "") for row in rows]


def choose_columns(names: Sequence[str], reading: Reading, path: str) -> tuple[int | None, int]:
    """The indices of the utterances, if there are any, and of the forms."""
    folded = [fold(name) for name in names]
    others = [index for index, name in enumerate(folded) if name not in ("", "id")]
    spoken = [find_column(names, reading.utterance, path)] if reading.utterance else []
    targets = [find_column(names, reading.column, path)] if reading.column else _targets(folded, spoken, reading)
    spoken = spoken or [index for index in others if folded[index] in _UTTERANCES and index not in targets]
    targets = targets or [index for index in others if index not in spoken]
    if len(targets) != 1:
        raise MrkitError(
            f"{path}: say which column holds the forms, with --column or ,column=. It has: {_listing(names)}."
        )
    rest = [index for index in others if index != targets[0]]
    spoken = spoken or [i for i in rest if folded[i] == "query" or (len(rest) == 1 and folded[i] not in _TARGETS)]
    if len(spoken) != 1 and reading.with_utterances:
        raise MrkitError(f"{path}: say which column holds the utterances, with ,utterance=. It has: {_listing(names)}.")
    return (spoken[0] if spoken else None), targets[0]


def _targets(folded: list[str], spoken: list[int], reading: Reading) -> list[int]:
    found = [index for index, name in enumerate(folded) if name in _TARGETS and index not in spoken]
    if "prediction" in folded and len(found) > 1:
        found = [index for index in found if (folded[index] == "prediction") == reading.predictions]
    if reading.formalism and all(folded[index] in _NOTATIONS for index in found):
        family = reading.formalism.name.partition(":")[0].removesuffix("-strict")
        return [index for index in found if folded[index] == family] or found
    return found
