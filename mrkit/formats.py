"""Tables as plain text, Markdown, CSV or LaTeX. In each, a cell shows its text and does nothing else."""

from __future__ import annotations

import csv
import html
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum

from rich.cells import cell_len

from mr_forms.errors import printable
from mrkit.tables import NO_FIGURE, Table


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    CSV = "csv"
    LATEX = "latex"


def formatted(tables: Sequence[Table], chosen: Format) -> str:
    if chosen == Format.CSV:
        return _csv(tables)
    write = {Format.TEXT: _text, Format.MARKDOWN: _markdown, Format.LATEX: _latex}[chosen]
    return "\n".join("".join(line + "\n" for line in write(table)) for table in tables)


def _cells(table: Table, escape: Callable[[str], str] = str) -> list[list[str]]:
    return [[escape(printable(str(cell))) for cell in line] for line in [table.header, *table.rows]]


def _aligned(lines: list[list[str]], left: int, least: int = 0) -> list[list[str]]:
    """Nothing is wrapped or cut, so that every figure can be copied."""
    widths = [max(least, *map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(index: int, cell: str) -> str:
        gap = " " * (widths[index] - cell_len(cell))
        return cell + gap if index < left else gap + cell

    return [[padded(index, cell) for index, cell in enumerate(line)] for line in lines]


def _text(table: Table) -> Iterator[str]:
    header, *rows = _aligned(_cells(table), table.left)
    if table.title:
        yield printable(table.title) + "\n"
    for line in [header, ["-" * cell_len(cell) for cell in header], *rows]:
        yield "  ".join(line).rstrip()


# An underscore inside a word means nothing to Markdown. The last three would start an address or a mention.
_MARKDOWN_MARK = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@")


def _markdown_text(text: str) -> str:
    return html.escape(_MARKDOWN_MARK.sub(r"\\\g<0>", text), quote=False)


def _markdown(table: Table) -> Iterator[str]:
    header, *rows = _aligned(_cells(table, _markdown_text), table.left, least=4)
    dashes = ["-" * (cell_len(cell) - 1) for cell in header]
    rule = [f":{line}" if index < table.left else f"{line}:" for index, line in enumerate(dashes)]
    if table.title:
        yield f"**{_markdown_text(printable(table.title).strip())}**\n"
    for line in [header, rule, *rows]:
        yield f"| {' | '.join(line)} |"


_LATEX_COMMANDS = {
    "\\": "textbackslash",
    "^": "textasciicircum",
    "~": "textasciitilde",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "`": "textasciigrave",
    "'": "textquotesingle",
}
_LATEX_MATH = {"±": "pm", "×": "times", "≤": "leq", "≥": "geq", "≠": "neq", "→": "to", "¬": "neg"}
_LATEX_MATH |= {"∧": "wedge", "∨": "vee", "∀": "forall", "∃": "exists", "›": "rangle"}
# pdfLaTeX has no Greek in text. Its commands are Unicode's names, but for lambda's spelling.
_LATEX_MATH |= {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
_LATEX_MATH |= {"λ": "lambda"}
_LATEX_MATH |= {letter: _LATEX_MATH[letter.lower()].capitalize() for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"}
_LATEX_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    # After a rule or the end of a row, these would be read as its option.
    | {mark: f"{{{mark}}}" for mark in "[*"}
    | {mark: f"\\{name}{{}}" for mark, name in _LATEX_COMMANDS.items()}
    | {mark: f"$\\{name}$" for mark, name in _LATEX_MATH.items()}
    | {'"': r"\texttt{\char34}"}
)


def _latex_text(text: str) -> str:
    without_ligatures = re.sub(r"([-,])(?=\1)", r"\1{}", text.translate(_LATEX_ESCAPES))
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", without_ligatures).replace("–", "--")


def _latex(table: Table) -> Iterator[str]:
    header, *rows = (" & ".join(line) + r" \\" for line in _aligned(_cells(table, _latex_text), table.left))
    columns = "".join("l" if index < table.left else "r" for index in range(len(table.header)))
    if table.title:
        yield f"% {_latex_text(printable(table.title))}"
    yield from [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows]
    yield from [r"\bottomrule", r"\end{tabular}"]


_NUMBER = r"[-+]?[\d,.]+"
# What parts two numbers in a cell, and what each then adds to its column's title.
_PAIRS = {" to ": (" low", " high"), " ± ": ("", " deviation")}


def _csv_columns(table: Table) -> Iterator[Sequence[str]]:
    """Each column, with its title first. Figures become plain numbers, one to a cell."""
    for index, (title, *cells) in enumerate(zip(*_cells(table), strict=True)):
        if index < table.left:
            yield [title, *cells]
            continue
        cells = [_plain_number(cell) for cell in cells]
        for mark, (first, second) in _PAIRS.items():
            pairs = [re.fullmatch(f"({_NUMBER}){mark}({_NUMBER})", cell) for cell in cells]
            if any(pairs):
                yield [title + first, *(pair[1] if pair else cell for pair, cell in zip(pairs, cells, strict=True))]
                yield [title + second, *(pair[2] if pair else "" for pair in pairs)]
                break
        else:
            yield [title, *cells]


def _plain_number(cell: str) -> str:
    return "" if cell == NO_FIGURE else cell.replace(",", "") if re.fullmatch(_NUMBER, cell) else cell


def _csv(tables: Sequence[Table]) -> str:
    """A CSV file is one table. Several are stacked under all their columns, after one that says whose a row is."""
    from mr_corpora.files.formulas import guarded

    # A column is known by its title, and by how many of that title its table has so far.
    columns: dict[tuple[str, int], None] = {("Table", 0): None} if len(tables) > 1 else {}
    records = []
    for number, table in enumerate(tables, 1):
        titles, *rows = zip(*_csv_columns(table), strict=True)
        keys = [(title, titles[: index + 1].count(title)) for index, title in enumerate(titles)]
        columns |= dict.fromkeys(keys)
        name = printable(table.title) or str(number)
        records += [{("Table", 0): name, **dict(zip(keys, row, strict=True))} for row in rows]
    lines = [[title for title, _ in columns], *([record.get(key, "") for key in columns] for record in records)]
    sink = io.StringIO()
    csv.writer(sink, lineterminator="\n").writerows(map(guarded, line) for line in lines if line)
    return sink.getvalue()
