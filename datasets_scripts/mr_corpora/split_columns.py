"""A column that says which split each row of a file is in."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mr_corpora.files.columns import column_values
from mr_corpora.files.names import is_split_name
from mr_corpora.rows import Row
from mr_corpora.splits import SPLITS, TRAIN, split_named
from mr_forms import MrkitError
from mr_forms.errors import listing, shorten

logger = logging.getLogger("mrkit")

# The value of splits= that reads a file whole.
WHOLE_FILE = "none"
_READ_WHOLE = f"To read it whole, add ,splits={WHOLE_FILE} after it."


@dataclass(frozen=True)
class SplitFile:
    """A file's rows, each with its split, or None if it is in no split."""

    name: str
    rows: list[Row]
    row_splits: Sequence[str | None]
    # Columns that split the rows in different ways, as those of text2sql-data do.
    rival_columns: Sequence[str] = ()

    @classmethod
    def of(cls, rows: list[Row], name: str, given_as: str, column: str | None) -> SplitFile:
        """Split by the user's `column`, or by one that plainly holds splits. `given_as` is the file's own split."""
        whole = cls(name, rows, [given_as] * len(rows))
        if column and column != WHOLE_FILE:
            return cls(name, rows, _read_splits(column_values(rows, column, name), column, name))
        found = {} if column else _split_columns(rows)
        if not found:
            return whole
        if len({tuple(map(split_named, cells)) for cells in found.values()}) > 1:
            if given_as == TRAIN:
                whole = replace(whole, rival_columns=list(found))
                logger.info("%s is split in several ways, so it is read whole. %s", name, whole._how_to_choose)
            return whole
        column, cells = next(iter(found.items()))
        counts = Counter(map(split_named, cells))
        # Rows that were all marked as one split may be given as the dev or the test file.
        if given_as != TRAIN and len(counts) == 1:
            return whole
        splits = _read_splits(_unambiguous(cells, column, name), column, name)
        if given_as != TRAIN and given_as not in splits:
            raise MrkitError(f"{name} has no {given_as} rows in its column '{shorten(column)}'. {_READ_WHOLE}")
        if len(counts) > 1:
            sizes = ", ".join(f"{split} {splits.count(split):,}" for split in SPLITS if split in splits)
            logger.info("%s is split by its column '%s': %s.", name, shorten(column), sizes)
        return cls(name, rows, splits)

    @property
    def splits(self) -> list[str]:
        return [split for split in SPLITS if split in self.row_splits]

    def membership(self, split: str) -> list[bool]:
        return [own == split for own in self.row_splits]

    def refuse_unclear_splits(self) -> None:
        """A parser would be trained or scored on the rows of every split."""
        if self.rival_columns:
            raise MrkitError(f"{self.name} is split in several ways. {self._how_to_choose} {_READ_WHOLE}")

    @property
    def _how_to_choose(self) -> str:
        options = " or ".join(f",splits={shorten(column)}" for column in self.rival_columns)
        return f"To keep to one, add {options} after it."


def _split_columns(rows: Sequence[Row]) -> dict[str, list[str]]:
    """The cells of each column that is named as splits are and holds one, or that holds several and nothing else."""
    found = {}
    for name in dict.fromkeys(name for row in rows for name in row.columns):
        cells = [row.columns.get(name, "") for row in rows]
        if is_split_name(name):
            holds_splits = any(map(split_named, cells))
        else:
            holds_splits = all(map(split_named, cells)) and len(set(map(split_named, cells))) > 1
        if holds_splits and cells != [row.target for row in rows]:
            found[name] = cells
    return found


def _unambiguous(cells: list[str], name: str, path: str) -> list[str]:
    """The cells of a column that the user did not name. Where only held-out rows are marked, the rest train."""
    if TRAIN not in map(split_named, cells):
        cells = [cell or TRAIN for cell in cells]
    if others := sorted(cell for cell in set(cells) if not split_named(cell)):
        problem = f"is empty in {cells.count(''):,} of the rows" if "" in others else f"also holds {listing(others)}"
        raise MrkitError(
            f"{path}: the column '{shorten(name)}' seems to name splits, but {problem}. "
            f"To leave those rows out, add ,splits={shorten(name)} after the file. {_READ_WHOLE}"
        )
    return cells


def _read_splits(cells: Sequence[str], name: str, path: str) -> list[str | None]:
    splits = list(map(split_named, cells))
    others = listing(sorted({cell for cell, split in zip(cells, splits, strict=True) if split is None}))
    if not any(splits):
        raise MrkitError(f"{path}: '{shorten(name)}' names no train, dev or test rows. It holds: {others}.")
    if None in splits:
        logger.warning("%s: left out %d rows that are in no split: %s.", path, splits.count(None), others or "''")
    return splits
