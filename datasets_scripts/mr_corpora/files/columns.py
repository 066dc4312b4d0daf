"""Which of a table's named columns holds the forms, and which the utterances."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mr_corpora.files import names
from mr_corpora.files.names import GOLD, PREDICTED, fold
from mr_corpora.files.reading import Reading
from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.errors import Cause, listing, shorten

logger = logging.getLogger("mrkit")

# How many rows are looked at to tell what a column holds.
SAMPLE = 20

_FIGURE = re.compile(r"[-+]?[\d.,]+(?:e[-+]?\d+)?%?|true|false", re.IGNORECASE)
_OPENING = re.compile(r"\w+|\S")


@dataclass(eq=False)
class Column:
    index: int
    name: str
    # Its first cells that are not empty. Of nested cells, the strings in them.
    cells: Sequence[str]
    reading: Reading
    is_nested: bool = False

    @cached_property
    def holds_forms(self) -> bool:
        """A lone word is a form in some formalisms, but says nothing about its column."""
        return any(not cell.isalnum() and self.reading.is_form(cell) for cell in self.cells)

    @property
    def holds_figures(self) -> bool:
        return bool(self.cells) and all(map(_FIGURE.fullmatch, self.cells))

    @property
    def may_hold_forms(self) -> bool:
        if self.reading.can_tell_forms:
            return self.holds_forms
        return not self.holds_figures and not self.is_nested

    def resembles(self, other: Column) -> bool:
        """Whether most cells begin as the other's do, as malformed predictions do beside their references."""
        openings = {match[0] for cell in other.cells if (match := _OPENING.match(cell))}
        alike = [match for cell in self.cells if (match := _OPENING.match(cell)) and match[0] in openings]
        return 2 * len(alike) > len(self.cells)


def find_column(header: Sequence[str], wanted: str, path: str) -> int:
    """A column by its name, in any letter case, or by its number from 1."""
    found = [index for index, name in enumerate(header) if fold(name) == fold(wanted)]
    if len(found) > 1:
        raise MrkitError(f"{path} has {len(found)} columns named '{shorten(wanted)}'. Give its number, or rename one.")
    if not found and wanted.isdecimal() and 1 <= int(wanted[:9]) <= len(header):
        return int(wanted) - 1
    if not found:
        seen = f"Its columns are: {listing(header)}" if any(header) else "It has no header that names one"
        raise MrkitError(f"{path} has no column '{shorten(wanted)}'. {seen}.")
    return found[0]


def column_values(rows: Sequence[Row], wanted: str, path: str) -> list[str]:
    header = list(dict.fromkeys(name for row in rows for name in row.columns))
    name = header[find_column(header, wanted, path)]
    return [row.columns.get(name, "") for row in rows]


def form_column(reading: Reading) -> Cause:
    """On the command line, --column is about the references, so predictions have a fix of their own."""
    return Cause.PREDICTION_COLUMN if reading.predictions else Cause.FORM_COLUMN


def which_column(reading: Reading, path: str) -> str:
    return f"{path}: say which column holds the {'predictions' if reading.predictions else 'forms'}."


def choose_columns(columns: Sequence[Column], reading: Reading, path: str) -> tuple[int | None, int]:
    """The indices of the utterances, if there are any, and of the forms."""
    header = [column.name for column in columns]
    spoken = [columns[find_column(header, reading.utterance, path)]] if reading.utterance else []
    if reading.column:
        target = columns[find_column(header, reading.column, path)]
    else:
        candidates = _candidates(columns, spoken)
        found = _predictions(candidates) if reading.predictions else _references(candidates, reading)
        if len(found) != 1:
            raise MrkitError(which_column(reading, path), cause=form_column(reading), choices=header)
        target = found[0]
        if PREDICTED.marks(target.name) and not reading.predictions:
            logger.warning("%s has no references, so its predictions are read, from '%s'.", path, shorten(target.name))
    spoken = spoken or _utterances([column for column in columns if column is not target])
    if len(spoken) != 1 and reading.with_utterances:
        raise MrkitError(
            f"{path}: say which column holds the utterances.", cause=Cause.UTTERANCE_COLUMN, choices=header
        )
    return (spoken[0].index if spoken else None), target.index


def _named(columns: Sequence[Column], *wanted: str) -> list[Column]:
    return [column for column in columns if fold(column.name) in wanted]


def _has_role(column: Column) -> bool:
    return fold(column.name) in names.FORMS or PREDICTED.marks(column.name) or GOLD.marks(column.name)


def _utterances(columns: Sequence[Column]) -> list[Column]:
    named = sorted(_named(columns, *names.UTTERANCES), key=lambda column: column.is_nested)
    others = [column for column in columns if not names.is_identifier_name(column.name) and not column.is_nested]
    last_resort = others if len(others) == 1 and not _has_role(others[0]) else []
    return [column for column in named if not column.is_nested] or named or _named(others, "query") or last_resort


def _candidates(columns: Sequence[Column], spoken: list[Column]) -> list[Column]:
    """The columns that could hold the forms."""
    spoken = spoken or _named(columns, *names.UTTERANCES)
    found = [
        column
        for column in columns
        if column not in spoken
        and (column.holds_forms or not names.is_identifier_name(column.name))
        and (column.holds_forms or not column.is_nested or _has_role(column))
    ]
    if spoken or len(found) < 2:
        return found
    # No column is named as utterances are. The first is theirs if it is plainly unlike the forms after it.
    first, forms = found[0], [column for column in found[1:] if column.holds_forms]
    may_be_spoken = fold(first.name) == "query" or not _has_role(first)
    if may_be_spoken and forms and not first.holds_forms and not any(map(first.resembles, forms)):
        return found[1:]
    return found


def _marked_as_predictions(columns: Sequence[Column]) -> list[Column]:
    return [c for c in columns if PREDICTED.names(c.name) or (PREDICTED.marks(c.name) and c.may_hold_forms)]


def _predictions(columns: Sequence[Column]) -> list[Column]:
    """A column that is not named as predictions are is taken only if no other could hold them, even malformed."""
    if marked := _marked_as_predictions(columns):
        return marked
    rivals = [column for column in columns if not column.holds_figures and fold(column.name) not in names.NOTES]
    rivals = _in_own_formalism(_without_parsed(rivals)) or list(columns)
    return [] if any(GOLD.marks(column.name) for column in rivals) else rivals


def _references(columns: Sequence[Column], reading: Reading) -> list[Column]:
    predicted = _marked_as_predictions(columns)
    rest = [column for column in columns if column not in predicted]
    gold = [column for column in rest if GOLD.marks(column.name) and column.may_hold_forms]
    if predicted and (found := gold or _named(rest, "target")):
        return found
    if reading.can_tell_forms and any(GOLD.names(column.name) for column in gold):
        return gold
    vague = [column for column in _named(rest, *names.VAGUE) if column.holds_forms]
    if found := _in_own_formalism(_without_parsed(gold + _named(rest, *names.FORMS) + vague)):
        return found
    if found := [column for column in rest if GOLD.names(column.name)]:
        return found
    return ([column for column in rest if column.may_hold_forms] or predicted) if predicted else rest


def _without_parsed(columns: list[Column]) -> list[Column]:
    """Spider, for one, has the parts of a query under `sql`, beside its text under `query`."""
    return [column for column in columns if column.holds_forms or not column.is_nested] or columns


def _in_own_formalism(columns: list[Column]) -> list[Column]:
    """Of columns that are all named after formalisms, the one that is asked for."""
    formalism = columns[0].reading.formalism if columns else None
    if formalism is None or _named(columns, *names.FORMALISMS) != columns:
        return columns
    return _named(columns, formalism.name) or _named(columns, formalism.notation.name) or columns
