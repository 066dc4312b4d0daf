"""Plain lines, TSV and CSV as a table."""

from __future__ import annotations

import csv
import logging
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from mr_corpora.files.formulas import unguarded
from mr_corpora.files.lines import Joiner, has_cells, whole_comments, without_comments
from mr_corpora.files.names import BIRD_MARK, own_target
from mr_corpora.files.reading import Reading
from mr_corpora.files.table import SAMPLE, Table
from mr_corpora.rows import COLUMN_NAME, LINE, ROW
from mr_forms import MrkitError
from mr_forms.errors import Cause, listing, shorten
from mr_forms.limits import MAX_LENGTH

logger = logging.getLogger("mrkit")

_MARKS = ",;|"
# A spreadsheet saves every cell that has a quote mark in quotes. It copies only those with a break or a tab so.
_CELL = r' *+"(?:[^"]|"")*+" *+|[^"\t\n]*+'
_AS_SAVED = re.compile(rf"(?:{_CELL})(?:[\t\n](?:{_CELL}))*+")
_AS_COPIED = r'(?:"((?=(?:[^"\t\n]|"")*+[\t\n])(?:[^"]|"")*+)"|([^{0}\n]*))([{0}\n])'
_END = "\0"

csv.field_size_limit(max(csv.field_size_limit(), 100 * MAX_LENGTH))

_Cells = list[str]


def text_table(text: str, name: str, is_csv: bool, reading: Reading) -> Table:
    lines = text.removesuffix("\n").split("\n")
    delimiter = _given_delimiter(reading) or _delimiter(lines[: 50 * SAMPLE], is_csv, reading)
    if delimiter == "\t":
        lines = [line.replace(f"\t{BIRD_MARK}\t", "\t") for line in lines]
    quoted = _quoted_rows(lines, name, delimiter, is_csv, reading)
    numbered = list(_plain_rows(lines, delimiter, reading) if quoted is None else enumerate(quoted, 1))
    filled = [(number, cells) for number, cells in numbered if any(map(str.strip, cells))]
    sample = [[cell.strip() for cell in cells] for _, cells in filled[: SAMPLE + 1]]
    top = _known_header(sample, reading)
    top = _unknown_header(sample, name, reading) if top is None and (is_csv or delimiter) else top
    header = [""] * max(map(len, sample), default=1) if top is None else sample[top]
    start = 0 if top is None else filled[top][0]
    body = [(number, cells) for number, cells in (numbered if reading.each_line_is_a_row else filled) if number > start]

    unit = LINE if quoted is None and not delimiter else ROW
    rows, is_own = [], own_target(header) is not None
    for number, cells in body:
        if any(map(str.strip, cells[len(header) :])):
            problem = f"{name}, {unit} {number}: the row has {len(cells)} cells where {len(header)} were expected."
            raise MrkitError(f"{problem} Put quotes around a cell that holds the delimiter.", cause=Cause.DELIMITER)
        cells = list(map(unguarded, cells)) if is_own else cells
        rows.append(cells[: len(header)] + [""] * (len(header) - len(cells)))
    return Table(name, header, rows if text else [], [number for number, _ in body], unit, spans_lines=quoted is None)


def _given_delimiter(reading: Reading) -> str | None:
    delimiter = "\t" if reading.delimiter in ("\\t", "tab") else reading.delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise MrkitError(f"The delimiter must be one character, such as ; or tab, not '{shorten(delimiter)}'.")
    return delimiter


def _delimiter(lines: list[str], is_csv: bool, reading: Reading) -> str | None:
    """None stands for one form a line. Only a header or a `.csv` name makes a comma a delimiter."""
    lines = [line for line in whole_comments(lines, reading.notation) if line.strip()]
    code = [without_comments(line, reading.notation).replace("\n", " ") for line in lines]
    # A tab in or before a comment parts no cells, but an utterance may have what looks like a comment in it.
    tabbed = [
        has_cells(own) or ("\n" not in line and any(map(reading.is_form, line.split("\t")[1:])))
        for line, own in zip(lines, code, strict=True)
        if own.strip()
    ][:SAMPLE] or [has_cells(line) for line in lines[:1]]
    sample = [line.replace("\n", " ") for line in (lines if is_csv else code) if line.strip(_MARKS + ' \t"')][:SAMPLE]
    _, first, rest = next(Joiner(sample, reading.formalism, tabbed=False).records(), (0, "", ""))
    if not reading.tells_form(first + rest):
        for mark in "\t" + _MARKS:
            rows = [[cell.strip() for cell in next(csv.reader([line[:1000]], delimiter=mark))] for line in sample]
            top = _known_header(rows, reading)
            if top is not None and len(names := rows[top]) > 1:
                # Words between the commas of a plain line, such as a query's, can be columns' names by chance.
                is_first = top == 0 and (any(map(reading.names, names)) or all(map(str.isidentifier, names)))
                is_plain = is_first or sum(map(reading.knows, names)) > 1
                if is_plain or is_csv or (mark == "\t" and has_cells(sample[top])):
                    return mark
    # A first cell in quotes may go on over several lines before any tab.
    first_row = tabbed if sample and sample[0].startswith('"') and not is_csv else tabbed[:1]
    if any(first_row) or 2 * sum(tabbed) > len(tabbed):
        return "\t"
    if not is_csv or any(map(reading.tells_form, sample)) or any(map(reading.knows, sample[:1])):
        return None
    try:
        # Only what stands outside quotes says anything about the delimiter.
        return csv.Sniffer().sniff(re.sub(r'"[^"]*"', "x", "\n".join(sample)), _MARKS).delimiter
    except csv.Error:
        return None


def _known_header(rows: Sequence[_Cells], reading: Reading) -> int | None:
    """The first row that names a known column, unless forms start before it."""
    for index, cells in enumerate(rows):
        if any(map(reading.tells_form, cells)):
            return None
        # Among rows, one cell that reads like a name is chance. Under a title it is not.
        known = sum(map(reading.knows, cells))
        is_widest = all(sum(map(bool, row)) < sum(map(bool, cells)) for row in rows[:index])
        heads_forms = (reading.tells_form(cell) for row in rows[index + 1 :][:1] for cell in row)
        if known > 1 or (known and (is_widest or any(heads_forms))):
            return index if all(len(cell) <= 100 for cell in cells) else None
    return None


def _unknown_header(rows: Sequence[_Cells], name: str, reading: Reading) -> int | None:
    """The first row under any title, if its cells read like names, and the forms under one lack its first word."""
    top = next((index for index, cells in enumerate(rows) if sum(map(bool, cells)) > 1), 0)
    if not rows or not all(map(COLUMN_NAME.fullmatch, rows[top])) or reading.predictions:
        return None
    above = any(reading.tells_form(cell) for cells in rows[: top + 1] for cell in cells)
    for index, title in enumerate([] if above else rows[top]):
        below = [cells[index] for cells in rows[top + 1 :] if cells[index:]]
        words = set(re.findall(r"\w+", " ".join(below)))
        if title and any(map(reading.tells_form, below)) and words.isdisjoint(re.findall(r"\w+", title)[:1]):
            if reading.is_form(title):
                problem = f"{name}: the first row could be a form, with a header missing above it, or else the header."
                raise MrkitError(problem, cause=Cause.UNKNOWN_HEADER, choices=rows[top])
            logger.info("%s: the row %s is read as its header.", name, listing(rows[top]))
            return top
    return None


def _quoted_rows(
    lines: list[str], name: str, delimiter: str | None, is_csv: bool, reading: Reading
) -> list[_Cells] | None:
    """None where every quote mark is the text's own."""
    if delimiter not in ("\t", None):
        return list(_csv_rows(lines, name, str(delimiter)))
    text = "\n".join(lines)
    if not re.search(r'(?:^|[\t\n]) *"', text):
        return None
    is_as_saved = _AS_SAVED.fullmatch(text) is not None
    rows = list(_csv_rows(lines, name, "\t") if is_as_saved else _copied_rows(text, delimiter))
    if not delimiter:
        unquoted = {cell for cells in rows[: 50 * SAMPLE] for cell in cells} - set(lines)
        return rows if (is_csv and is_as_saved) or any(map(reading.is_form, unquoted)) else None
    broken = [line for cells in rows for cell in cells if "\n" in cell for line in cell.split("\n")]
    # A quote that opens in one whole row and closes in another joins nothing.
    are_strays = any(map(has_cells, broken)) and all(has_cells(line) for line in lines if line.strip())
    return rows if (is_as_saved or broken) and not are_strays else None


def _csv_rows(lines: list[str], name: str, delimiter: str) -> Iterator[_Cells]:
    reader = csv.reader([*(line + "\n" for line in lines), _END], delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        while (cells := next(reader)) != [_END]:
            if cells and cells[-1].endswith(_END):
                raise csv.Error("a cell starts with a quote mark that is never closed")
            yield cells
            number += 1
    except csv.Error as error:
        raise MrkitError(f"{name}, row {number}: {error}.") from None


def _copied_rows(text: str, delimiter: str | None) -> Iterator[_Cells]:
    cells = []
    for cell in re.finditer(_AS_COPIED.format(delimiter or ""), text + "\n"):
        quoted, plain, end = cell.groups()
        cells.append(plain if quoted is None else quoted.replace('""', '"'))
        if end == "\n":
            yield cells
            cells = []


def _plain_rows(lines: list[str], delimiter: str | None, reading: Reading) -> Iterator[tuple[int, _Cells]]:
    """Each row after its line's number. A form in the last cell may go on over several lines."""
    if reading.each_line_is_a_row:
        yield from enumerate((line.split("\t") if delimiter else [line] for line in lines), 1)
        return
    lines = lines if delimiter else whole_comments(lines, reading.notation)
    numbers = list(accumulate((line.count("\n") + 1 for line in lines), initial=1))
    for index, line, rest in Joiner(lines, reading.formalism, tabbed=bool(delimiter)).records():
        cells = (line.rstrip() if rest else line).split("\t") if delimiter else [line]
        yield numbers[index], [*cells[:-1], cells[-1] + rest]
