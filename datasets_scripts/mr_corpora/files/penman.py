"""Files of AMR graphs, each after its `# ::snt` line."""

from __future__ import annotations

import re
from dataclasses import replace

from mr_corpora.files.reading import Reading
from mr_corpora.files.table import Table
from mr_corpora.files.text import numbered_lines
from mr_corpora.rows import Row

_METADATA = re.compile(r"::(\S+)[ \t]*(.*?)(?=\s+::\S|$)")
_GRAPH_START = re.compile(r"\(\s*[^\s/()]+\s*/")


def holds_graphs(text: str, reading: Reading) -> bool:
    if re.search(r"^[ \t]*#[ \t]*::\w", text[:20_000], re.MULTILINE):
        return True
    return reading.notation.is_graph and text.lstrip().startswith(("(", "#")) and not reading.each_line_is_a_row


def penman_table(text: str, path: str) -> Table:
    rows = read_penman(text, path)
    others = [{key: cell for key, cell in row.columns.items() if key not in ("snt", "target")} for row in rows]
    records = [{"utterance": row.utterance, "target": row.target} | own for row, own in zip(rows, others, strict=True)]
    return replace(Table.of_records(path, records, [row.line or 0 for row in rows]), spans_lines=True)


def read_penman(text: str, path: str) -> list[Row]:
    """Graphs are only told apart here. The formalism reads them, so that a faulty one is reported like any form."""
    graphs: list[tuple[int, dict[str, str], list[str]]] = []
    metadata: dict[str, str] = {}
    inside = False
    for number, line in numbered_lines(text):
        stripped = line.strip()
        if stripped.startswith("#"):
            sentence = re.match(r"#\s*::snt\s(.*)", stripped)
            metadata |= {"snt": sentence[1].strip()} if sentence else dict(_METADATA.findall(stripped))
            inside = inside and not metadata
        elif not stripped:
            inside = False
        elif inside and not (_GRAPH_START.match(stripped) and graphs[-1][2][-1].endswith(")")):
            graphs[-1][2].append(line.rstrip())
        elif graphs and not metadata and stripped[0] in ":)":
            graphs[-1][2].append(line.rstrip())
            inside = True
        else:
            graphs.append((number, metadata, [stripped]))
            metadata, inside = {}, True
    return [
        Row(about.get("snt") or about.get("tok", ""), "\n".join(lines), path, number, about)
        for number, about, lines in graphs
    ]
