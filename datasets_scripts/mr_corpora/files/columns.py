"""Which column holds the forms, and which the utterances.

The user's word comes first, then the columns' names, and then what their cells hold. Anything else is a question.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from mr_corpora.files import names
from mr_corpora.files.json_values import as_text, strings, unlisted
from mr_corpora.files.names import GOLD, PREDICTED, fold, singular
from mr_corpora.files.reading import Reading
from mr_corpora.files.table import SAMPLE, Table, find_column
from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.errors import Cause, shorten
from mr_forms.registry import formalisms_reading
from mr_forms.utterances import utterance_key

logger = logging.getLogger("mrkit")

_FIGURE = re.compile(r"[-+]?[\d.,]+(?:e[-+]?\d+)?%?|true|false", re.IGNORECASE)
_TOKEN = re.compile(r"[\w.-]+", re.ASCII)


class Column:
    def __init__(self, table: Table, index: int, reading: Reading) -> None:
        self.index, self.name, self.reading = index, table.header[index], reading
        self.label, self.word = self.name or str(index + 1), singular(self.name)
        values = list(islice((unlisted(row[index]) for row in table.rows if as_text(row[index])), SAMPLE))
        self.is_nested = any(isinstance(value, dict | list) for value in values)
        if self.is_nested and reading.formalism and not reading.forms_are_json:
            values = [text for value in values for _, text in strings(value, "")]
        # Its first cells that are not empty. Of nested cells that cannot be forms, the strings in them.
        self.cells = list(map(as_text, values))
        self.holds_tokens = all(map(_TOKEN.fullmatch, self.cells))

    @cached_property
    def holds_forms(self) -> bool:
        return any(map(self.reading.tells_form, self.cells))

    @cached_property
    def is_code(self) -> bool:
        """Whether it holds forms of any formalism."""
        return self.holds_forms or bool(formalisms_reading(self.cells[:5], share=0.6))

    @property
    def describes_rows(self) -> bool:
        """Whether it is an id, a split, a score or the like."""
        if self.name and names.describes_rows(self.name):
            return not self.holds_forms
        return all(map(_FIGURE.fullmatch, self.cells)) and bool(self.cells or not self.name)

    @property
    def is_predicted(self) -> bool:
        may_hold_forms = self.holds_forms or not (self.reading.can_tell_forms or self.describes_rows)
        return PREDICTED.names(self.name) or (PREDICTED.marks(self.name) and may_hold_forms)


def column_values(rows: Sequence[Row], wanted: str, path: str) -> list[str]:
    header = list(dict.fromkeys(name for row in rows for name in row.columns))
    name = header[find_column(header, wanted, path)]
    return [row.columns.get(name, "") for row in rows]


def choose_columns(table: Table, reading: Reading) -> tuple[Column | None, Column, Column | None]:
    """Those of the utterances, of the forms, and of the names of databases."""
    columns = [Column(table, index, reading) for index in range(len(table.header))]
    database = _database(columns, reading)
    texts = [column for column in columns if column is not database and not column.describes_rows]
    spoken = [columns[find_column(table.header, reading.utterance, table.name)]] if reading.utterance else []
    # In a file that mrkit wrote, the user's columns come after its own, with whatever names.
    own = None if reading.predictions else names.own_target(table.header)
    if reading.column:
        target = columns[find_column(table.header, reading.column, table.name)]
    elif len(columns) == 1 or (own is not None and (columns[own].holds_forms or not reading.can_tell_forms)):
        target = columns[own or 0]
    elif table.header[:4] == names.OWN_PREDICTIONS:
        own, target = 2, columns[3 if reading.predictions else 2]
    else:
        rest = [column for column in texts if column not in (spoken or _before_forms(texts))]
        found = _predictions(rest) if reading.predictions else _references(rest, reading)
        if len(found) != 1:
            raise _question(table, columns, reading.form_column)
        target = found[0]
    if target.is_predicted and not (reading.predictions or reading.column):
        _check_predictions_will_do(target.name, reading, table.name)

    rest = [c for c in columns if c is not target and (c in texts or c.word in names.UTTERANCES)]
    spoken = spoken or ([columns[own - 1]] if own and target.index != own - 1 else _utterances(rest))
    if len(spoken) > 1 and not any(table.header):
        spoken = [column for column in spoken if column.index < target.index] or spoken
    if len(spoken) != 1 and rest and reading.with_utterances:
        raise _question(table, columns, Cause.UTTERANCE_COLUMN)
    if len(spoken) > 1 and not reading.predictions:
        logger.info("%s: several columns could hold the utterances, so none is read. Add ,utterance=.", table.name)
    return spoken[0] if len(spoken) == 1 else None, target, database


def utterance_column(table: Table, reading: Reading) -> int:
    """Of a table without forms. The first column of words will do where none is named."""
    columns = [Column(table, index, reading) for index in range(len(table.header))]
    texts = [column for column in columns if not column.describes_rows]
    named = [column for column in texts if column.word in names.UTTERANCES - {names.SOURCE}]
    return next((column.index for column in named or [c for c in texts if not c.holds_tokens] or texts), 0)


def _question(table: Table, columns: Sequence[Column], cause: Cause) -> MrkitError:
    shown = [f"  {shorten(c.label, 30)}: {shorten(c.cells[0], 50) if c.cells else '(empty)'}\n" for c in columns[:20]]
    wanted = cause.removesuffix("_column")
    problem = f"{table.name}: say which column holds the {wanted}s. Their first cells are:\n{''.join(shown)}"
    return MrkitError(problem, cause=cause, choices=[column.label for column in columns])


def _check_predictions_will_do(name: str, reading: Reading, path: str) -> None:
    if reading.needs_references:
        problem = f"{path} has predictions, in '{shorten(name)}', but no references. Say which column is right, if any."
        raise MrkitError(problem, cause=Cause.FORM_COLUMN, choices=[name])
    logger.info("%s has no references, so its predictions are read, from '%s'.", path, shorten(name))


def _database(columns: Sequence[Column], reading: Reading) -> Column | None:
    """Spider's and BIRD's gold files have no header, and the name of a database after each query."""
    if any(column.name for column in columns):
        return next((column for name in names.DATABASES for column in columns if fold(column.name) == name), None)
    *before, last = [column for column in columns if column.cells] or columns
    is_after_query = reading.formalism and reading.formalism.is_executable and any(c.holds_forms for c in before)
    return last if is_after_query and last.holds_tokens and not last.describes_rows else None


def _utterances(columns: Sequence[Column]) -> list[Column]:
    if named := [column for column in columns if column.word in names.UTTERANCES - {names.SOURCE} and column.cells]:
        return [column for column in named if not column.is_nested] or named
    free = [c for c in columns if c.word == "query" or not (names.is_form_name(c.name) or c.is_predicted)]
    prose = [column for column in free if column.cells and not (column.is_nested or column.is_code)]
    prose = [c for c in prose if c.word == "query"] or [c for c in prose if not c.holds_tokens] or prose
    # An utterance may stand there twice, raw and tokenised.
    return list({tuple(map(utterance_key, column.cells)): column for column in prose}.values())


def _before_forms(columns: Sequence[Column]) -> list[Column]:
    """The columns that are named as utterances are. Without such a name, the utterances and what is before them."""
    if named := [column for column in columns if column.word in names.UTTERANCES and not column.holds_forms]:
        return named
    if len(spoken := _utterances(columns[:-1])) != 1:
        return []
    # Malformed predictions are prose to every formalism, but begin as their references do.
    own, last = ({re.split(r"\W", cell)[0] for cell in column.cells} for column in (spoken[0], columns[-1]))
    return [] if own <= last else [c for c in columns if c.index <= spoken[0].index and not c.is_code]


def _references(columns: Sequence[Column], reading: Reading) -> list[Column]:
    predicted = [column for column in columns if column.is_predicted]
    rest = [column for column in columns if column not in predicted]
    readable = [column for column in rest if column.holds_forms]
    # Where the formalism reads none, a column's forms may all be malformed, but not plainly another formalism's.
    likely = readable or [c for c in rest if not (reading.can_tell_forms and len(rest) > 1 and c.is_code)]
    named = [c for c in likely if c.word in names.FORMS or (readable and c.word in names.VAGUE)]
    return (
        [column for column in likely if GOLD.marks(column.name)]
        or [column for column in named if predicted and column.word == "target"]
        or _in_own_formalism([column for column in named if not column.is_nested] or named)
        or readable
        or [column for column in rest if reading.formalism is None and column.is_code]
        or (predicted if reading.can_tell_forms else [])
        or rest
        or predicted
    )


def _predictions(columns: Sequence[Column]) -> list[Column]:
    """A column that is not named as predictions are is taken only if no other could hold them, even malformed."""
    if predicted := [column for column in columns if column.is_predicted]:
        return predicted
    rivals = [column for column in columns if column.holds_forms or not column.is_nested] or list(columns)
    return [] if any(GOLD.marks(column.name) for column in rivals) else _in_own_formalism(rivals)


def _in_own_formalism(columns: list[Column]) -> list[Column]:
    """Of columns that are all named after formalisms, the one that is asked for."""
    if any(column.word not in names.FORMALISMS for column in columns):
        return columns
    return [column for column in columns if column.word == column.reading.notation.name] or columns
