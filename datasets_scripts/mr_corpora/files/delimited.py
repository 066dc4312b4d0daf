"""Plain lines, TSV and CSV, with or without a header."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from mr_corpora.files.cells import BIRD_MARK
from mr_corpora.files.columns import SAMPLE, Column, choose_columns
from mr_corpora.files.headerless import guess_columns
from mr_corpora.files.lines import Joiner, has_cells, whole_comments, without_comments
from mr_corpora.files.pasted import pasted_rows
from mr_corpora.files.reading import Reading
from mr_corpora.rows import Row
from mr_forms import Formalism, MrkitError
from mr_forms.errors import Cause, shorten
from mr_forms.limits import MAX_LENGTH

_DELIMITERS = ",;\t|"
_CELL = r' *+"(?:[^"]|"")*+" *+|[^"\t\n]*+'
_QUOTED_TSV = re.compile(rf"(?:{_CELL})(?:[\t\n](?:{_CELL}))*+")
_END = "\0"

csv.field_size_limit(max(csv.field_size_limit(), 100 * MAX_LENGTH))


class _Record(NamedTuple):
    line: int
    cells: list[str]


class Delimited:
    """One text file. Only a `.csv` name, a header or the user's word makes a comma a delimiter."""

    def __init__(self, text: str, path: str, suffix: str, reading: Reading) -> None:
        self.path, self.is_csv, self.reading = path, suffix == ".csv", reading
        self.lines = text.removesuffix("\n").split("\n")
        self.delimiter = {"\\t": "\t", "tab": "\t"}.get(reading.delimiter or "", reading.delimiter)
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise MrkitError(f"The delimiter must be one character, such as ; or tab, not '{shorten(self.delimiter)}'.")
        self.notation = (reading.formalism or Formalism).notation
        self.has_tabs = self._has_tabs()
        self.is_table = self.is_csv or self.delimiter is not None or self.has_tabs
        if not self.is_table and not reading.each_line_is_a_row:
            self.lines = whole_comments(self.lines, self.notation)
        # Where each of `lines` starts in the file.
        self.numbers = list(accumulate((line.count("\n") + 1 for line in self.lines), initial=1))

    def rows(self) -> list[Row]:
        header = self._header_index()
        delimiter = self.delimiter or self._find_delimiter(header)
        if header is None and delimiter == "\t":
            self.lines = [line.replace(f"\t{BIRD_MARK}\t", "\t") for line in self.lines]
        records = list(self._records(header or 0, delimiter))
        filled = [record for record in records if any(map(str.strip, record.cells))]
        sample = [[cell.strip() for cell in record.cells] for record in filled[: SAMPLE + 1]]
        if not filled:
            names, spoken, target = [""], None, 0
        elif header is None:
            names, spoken, target = guess_columns(sample, self.reading, self.path)
        else:
            names, *below = sample
            cells = [[row[index] for row in below if row[index:] and row[index]] for index in range(len(names))]
            columns = [Column(index, name, cells[index], self.reading) for index, name in enumerate(names)]
            spoken, target = choose_columns(columns, self.reading, self.path)
        body = records if self.reading.each_line_is_a_row else filled
        return [self._row(record, names, spoken, target) for record in body[header is not None :]]

    def _has_tabs(self) -> bool:
        """Whether tabs part the cells, going by the lines that are no comment."""
        lines = [line for line in whole_comments(self.lines[: 50 * SAMPLE], self.notation) if line.strip()]
        sample = [line for line in lines if without_comments(line, self.notation).strip()][:SAMPLE] or lines[:1]
        # A first cell in quotes may go on over several lines before any tab.
        first_row = sample if sample and sample[0].startswith('"') and not self.is_csv else sample[:1]
        return any(map(self._is_row, first_row)) or 2 * sum(map(self._is_row, sample)) > len(sample)

    def _is_row(self, line: str) -> bool:
        """A tab in or before a comment parts no cells, but an utterance may have what looks like a comment in it."""
        if not has_cells(line) or "\n" in line:
            return False
        return has_cells(without_comments(line, self.notation)) or any(map(self.reading.is_form, line.split("\t")[1:]))

    def _filled_lines(self) -> Iterator[tuple[int, str]]:
        lines = (line if self.is_table else without_comments(line, self.notation) for line in self.lines)
        return islice(((i, line) for i, line in enumerate(lines) if line.strip(_DELIMITERS + ' "')), SAMPLE)

    def _header_index(self) -> int | None:
        """The first line that names a known column, unless forms start before it."""
        for index, line in self._filled_lines():
            cells = [cell.strip(' "') for cell in re.split(f"[{re.escape(self.delimiter or _DELIMITERS)}]", line)]
            if self._holds_form(line):
                return None
            known = sum(map(self.reading.knows, cells))
            # Words between the commas of a plain line, such as a query's, can be columns' names by chance.
            is_named = index == 0 and (known == len(cells) or any(map(self.reading.names, cells)))
            is_table = self.is_csv or self.delimiter or has_cells(line) or is_named
            if known and (is_table or known > 1 or (len(cells) == 1 and self._forms_follow(index))):
                return index if all(len(cell) <= 100 for cell in cells) else None
        return None

    def _forms_follow(self, index: int) -> bool:
        return any(self._holds_form(line) for later, line in self._filled_lines() if later > index)

    def _holds_form(self, line: str) -> bool:
        cells = line.split("\t") if has_cells(line) else [line]
        if self.is_csv and len(line) < MAX_LENGTH:
            cells += [cell for mark in ",;" for cell in next(csv.reader([line], delimiter=mark, skipinitialspace=True))]
        return any(self.reading.is_form(cell.strip()) for cell in cells)

    def _find_delimiter(self, header: int | None) -> str | None:
        """None stands for one form a line."""
        sample = [self.lines[header]] if header is not None else [line for _, line in self._filled_lines()]
        if not sample:
            return None
        if self.has_tabs if header is None else has_cells(sample[0]):
            return "\t"
        if header is None and (not self.is_csv or any(map(self.reading.is_form, sample))):
            return None
        # Only what stands outside quotes says anything about the delimiter.
        outside = re.sub(r'"[^"]*"', "x", "\n".join(sample))
        try:
            return csv.Sniffer().sniff(outside, ",;|").delimiter
        except csv.Error:
            return None

    def _records(self, start: int, delimiter: str | None) -> Iterator[_Record]:
        lines, numbers = self.lines[start:], self.numbers[start:]
        if delimiter not in ("\t", None) or self._is_quoted(lines, delimiter):
            yield from self._quoted_records(lines, numbers, delimiter or "\t")
        elif pasted := self._pasted_records(lines, numbers[0], delimiter):
            yield from pasted
        elif self.reading.each_line_is_a_row:
            yield from (_Record(numbers[i], line.split("\t") if delimiter else [line]) for i, line in enumerate(lines))
        else:
            for index, line, rest in Joiner(lines, self.reading.formalism, tabbed=bool(delimiter)).records():
                cells = (line.rstrip() if rest else line).split("\t") if delimiter else [line]
                yield _Record(numbers[index], [*cells[:-1], cells[-1] + rest])

    def _is_quoted(self, lines: list[str], delimiter: str | None) -> bool:
        """Whether quote marks stand only where a spreadsheet would put them. Otherwise they are the text's own."""
        text = "\n".join(lines)
        if '"' not in text or not (delimiter or self.is_csv or self.reading.formalism is not None):
            return False
        if delimiter and (broken := _cells_over_lines(lines)):
            return not _are_stray_marks(broken, lines)
        if not _QUOTED_TSV.fullmatch(text):
            return False
        if delimiter or self.is_csv:
            return True
        return not any(self.reading.is_form(line) for line in lines[:SAMPLE] if '"' in line)

    def _pasted_records(self, lines: list[str], line: int, delimiter: str | None) -> list[_Record]:
        """Where quotes are the text's own but for those around cells over several lines. Empty if there are none."""
        text = "\n".join(lines)
        rows = list(pasted_rows(text, bool(delimiter))) if re.search(r'(?:^|[\t\n])"', text) else []
        broken = [cell for cells in rows for cell in cells if "\n" in cell]
        if not broken or (_are_stray_marks(broken, lines) if delimiter else not any(map(self.reading.is_form, broken))):
            return []
        starts = accumulate((1 + "".join(cells).count("\n") for cells in rows), initial=line)
        return list(map(_Record, starts, rows))

    def _quoted_records(self, lines: list[str], numbers: list[int], delimiter: str) -> Iterator[_Record]:
        reader = csv.reader([*(line + "\n" for line in lines), _END], delimiter=delimiter, skipinitialspace=True)
        line = numbers[0]
        try:
            for cells in reader:
                if cells == [_END]:
                    return
                if cells and cells[-1].endswith(_END):
                    raise MrkitError(f"{self.path}, line {line}: a cell starts with a quote mark that is never closed.")
                yield _Record(line, cells)
                line = numbers[reader.line_num]
        except csv.Error as error:
            raise MrkitError(f"{self.path}, line {line}: {error}.") from None

    def _row(self, record: _Record, names: list[str], spoken: int | None, target: int) -> Row:
        cells = record.cells
        if any(map(str.strip, cells[len(names) :])):
            raise MrkitError(
                f"{self.path}, line {record.line}: the row has {len(cells)} cells where {len(names)} were expected. "
                "Put quotes around a cell that holds the delimiter.",
                cause=Cause.DELIMITER,
            )
        if len(cells) == 1 and not any(names):
            return Row("", cells[0].strip(), self.path, record.line)
        cells = cells + [""] * (len(names) - len(cells))
        line = record.line + "".join(cells[:target]).count("\n")
        columns = {name or str(index + 1): cells[index].strip() for index, name in enumerate(names)}
        return Row("" if spoken is None else cells[spoken].strip(), cells[target].strip(), self.path, line, columns)


def _cells_over_lines(lines: list[str]) -> list[str]:
    """The quoted cells with a line break in them, in a table with tabs whose quoted cells are all closed."""
    reader = csv.reader((line + "\n" for line in lines), delimiter="\t", skipinitialspace=True, strict=True)
    try:
        return [cell for cells in reader for cell in cells if "\n" in cell]
    except csv.Error:
        return []


def _are_stray_marks(cells: list[str], lines: list[str]) -> bool:
    """Whether these cells' quotes only open in one whole row and close in another."""
    filled = [line for line in lines if line.strip()]
    is_even = len({line.count("\t") for line in filled}) == 1
    holds_rows = any(has_cells(line) for cell in cells for line in cell.split("\n"))
    return all(map(has_cells, filled)) and (is_even or holds_rows)
