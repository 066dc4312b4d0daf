"""Rows as a spreadsheet copies them: it quotes a cell with a line break or a tab, and leaves other quote marks be."""

from __future__ import annotations

import re
from collections.abc import Iterator

_QUOTED = r'"((?=(?:[^"\t\n]|"")*+[\t\n])(?:[^"]|"")*+)"'
_IN_A_TABLE = re.compile(rf"(?:{_QUOTED}|([^\t\n]*))([\t\n])")
_IN_A_COLUMN = re.compile(rf"(?:{_QUOTED}|([^\n]*))(\n)")


def pasted_rows(text: str, has_tabs: bool) -> Iterator[list[str]]:
    cells = []
    for cell in (_IN_A_TABLE if has_tabs else _IN_A_COLUMN).finditer(text + "\n"):
        quoted, plain, end = cell.groups()
        cells.append(plain if quoted is None else quoted.replace('""', '"'))
        if end == "\n":
            yield cells
            cells = []
