"""`--format`."""

import csv
import io
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mr_corpora.files.formulas import unguarded
from mrkit.formats import Format, formatted
from mrkit.tables import Table

TABLE = Table(
    "",
    ["Source", "Pairs", "95% interval", "Accuracy"],
    [["a_b", "2,467", "-0.50 to 1.25", "71.0 ± 1.5"], ["1,000", 3, "–", "9.0"]],
)
PIECES = [*"\\`*_[]()<>|&#$%^~{}!\"'=+-@:.,; aλ1", "<b>", "&amp;", "http://x.y", r"\input", "^^5c", "--"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map(lambda pieces: "".join(pieces).strip())


def read_csv(text):
    return list(csv.reader(io.StringIO(text)))


def test_markdown():
    assert formatted([TABLE], Format.MARKDOWN).splitlines() == [
        "| Source | Pairs |  95% interval |   Accuracy |",
        "| :----- | ----: | ------------: | ---------: |",
        "| a_b    | 2,467 | -0.50 to 1.25 | 71.0 ± 1.5 |",
        "| 1,000  |     3 |             – |        9.0 |",
    ]


def test_latex():
    assert [" ".join(line.split()) for line in formatted([TABLE], Format.LATEX).splitlines()] == [
        r"\begin{tabular}{lrrr}",
        r"\toprule",
        r"Source & Pairs & 95\% interval & Accuracy \\",
        r"\midrule",
        r"a\_b & 2,467 & $-$0.50 to 1.25 & 71.0 $\pm$ 1.5 \\",
        r"1,000 & 3 & -- & 9.0 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_latex_has_a_command_for_the_mark_in_a_nested_condition():
    assert r"a $\rangle$ b" in formatted([Table("", ["a › b"], [])], Format.LATEX)


def test_csv_has_one_number_to_a_cell():
    assert read_csv(formatted([TABLE], Format.CSV)) == [
        ["Source", "Pairs", "95% interval low", "95% interval high", "Accuracy", "Accuracy deviation"],
        ["a_b", "2467", "-0.50", "1.25", "71.0", "1.5"],
        ["1,000", "3", "", "", "9.0", ""],
    ]


def test_several_tables_are_one_csv_file():
    tables = [Table("", ["Task", "F1", "F1"], [["a", 1, 2]]), Table("Slots", ["Table", "F1"], [["b", 3]])]
    assert read_csv(formatted(tables, Format.CSV)) == [
        ["Table", "Task", "F1", "F1", "Table"],
        ["1", "a", "1", "2", ""],
        ["Slots", "", "3", "", "b"],
    ]


@given(texts)
def test_text_stays_text(text):
    table = Table("", [text, "n"], [[text, 1]])
    reader = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = ElementTree.fromstring(reader.render(formatted([table], Format.MARKDOWN)))
    cells = [cell for cell in page.iter() if cell.tag in ("th", "td")]
    assert [(cell.text or "", len(cell)) for cell in cells] == [(text, 0), ("n", 0), (text, 0), ("1", 0)]

    cell = read_csv(formatted([table], Format.CSV))[1][0]
    assert unguarded(cell) == text and not re.match(r"[=@]|[-+].*[^\d.]", cell)

    row = formatted([table], Format.LATEX).splitlines()[4].rpartition("&")[0]
    ours = r"\\[&%$#_{}]|\\text[a-z]+\{\}|\$(\\lambda|-)\$|\{[\[*]?\}|\\texttt\{\\char34\}"
    assert not re.search(r"[\\&%$#_{}^~<>|\[*]|--", re.sub(ours, " ", row))


@pytest.mark.parametrize("chosen", Format)
def test_a_cell_breaks_no_line_and_steers_no_terminal(chosen):
    plain, odd = (formatted([Table(text, ["a"], [[text]])], chosen) for text in ("x", "x\ny\r\x1b[2J"))
    assert odd.count("\n") == plain.count("\n") and not set(odd) & set("\r\x1b")


@pytest.mark.parametrize(
    "command", ["iss example/funql", "compare example/funql example/lambda", "explain example/funql", "data list"]
)
def test_standard_output_is_only_the_tables(mrkit, command):
    header, *rows = read_csv(mrkit(*command.split(), "--format", "csv").out)
    assert rows and {len(row) for row in rows} == {len(header)}
    assert {line[:1] for line in mrkit(*command.split(), "--format", "markdown").out.splitlines()} <= {"|", ""}


def test_remarks_go_to_standard_error_and_the_next_command_is_plain_again(mrkit, write):
    arguments = ["score", write("p.txt", "a(b)\n"), write("gold.txt", "a(b)\n"), "--mr", "funql"]
    outcome = mrkit(*arguments, "--format", "latex")
    assert outcome.out.endswith("\\end{tabular}\n") and "score|mr:funql" in outcome.err
    assert "score|mr:funql" in mrkit(*arguments).out
    assert "only one of --json and --format" in mrkit.refusal(*arguments, "--format", "csv", "--json")
