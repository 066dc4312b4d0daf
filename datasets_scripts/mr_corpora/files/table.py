"""What every format is read into, before any column is chosen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mr_corpora.files.names import fold
from mr_corpora.rows import LINE, ROW
from mr_forms import MrkitError
from mr_forms.errors import listing, shorten

# How many rows are looked at to tell what a column holds.
SAMPLE = 20


@dataclass(frozen=True)
class Table:
    name: str
    # Empty for a column that has no name.
    header: list[str]
    # Text, or any value of JSON, for each column.
    rows: Sequence[Sequence[Any]]
    # Where each row is, as `Row` has it.
    lines: Sequence[int]
    unit: str = ROW
    spans_lines: bool = False

    @classmethod
    def of_records(cls, name: str, records: Sequence[Any], lines: Sequence[int] | None = None) -> Table:
        """From objects whose keys name their columns."""
        lines, unit = (lines, LINE) if lines else (range(1, len(records) + 1), ROW)
        header: dict[str, str] = {}
        for record, line in zip(records, lines, strict=True):
            if not isinstance(record, Mapping):
                raise MrkitError(f"{name}, {unit} {line}: expected an object with named cells, not {record!r:.40}.")
            header |= {fold(str(key)): str(key) for key in record if fold(str(key)) not in header}
        folded = ({fold(str(key)): cell for key, cell in record.items()} for record in records)
        return cls(name, list(header.values()), [list(map(record.get, header)) for record in folded], lines, unit)

    def place(self, index: int) -> str:
        return f"{self.name}, {self.unit} {self.lines[index]}"

    def cells(self, name: str) -> list[Any] | None:
        """Those of the column with this name, if there is one."""
        folded = list(map(fold, self.header))
        return [row[folded.index(fold(name))] for row in self.rows] if fold(name) in folded else None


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
