"""Readers for the formats in which the corpora were published."""

from __future__ import annotations

import json
import mmap
import re
import string
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from mr_corpora.files.penman import read_penman
from mr_corpora.files.text import decode, numbered_lines, read_text
from mr_corpora.formats.calls import call_form
from mr_corpora.formats.massive import annotated_call
from mr_corpora.rows import ROW, Row
from mr_forms import MrkitError

_EXAMPLE = re.compile(
    r'\(example\s+\(utterance\s+("(?:[^"\\]|\\.)*"|[^\s()]+)\).*?\(targetFormula\s+(.*?)\s*\)\s*\)\s*(?=\(example\s|\Z)',
    re.DOTALL,
)
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_CFQ_FIELD = re.compile(rb'"(question|sparql)PatternModEntities":\s*("(?:[^"\\]|\\.)*")')


def tab_separated(path: Path) -> Iterator[Row]:
    """Unquoted lines that end in an utterance and a form."""
    for number, line in numbered_lines(read_text(path)):
        if line.strip():
            *utterances, target = line.strip().split("\t")
            if not utterances:
                raise MrkitError(f"{path}, line {number}: expected an utterance, a tab and a form.")
            yield Row(utterances[-1].strip(), target.strip(), str(path), number)


def top_rows(path: Path) -> Iterator[Row]:
    return (row for row in tab_separated(path) if "UNSUPPORTED" not in row.target)


def topv2_rows(path: Path) -> Iterator[Row]:
    """All rows under the header, the unsupported ones too, as its paper scores them."""
    return islice(tab_separated(path), 1, None)


def clinc_pairs(path: Path, key: str) -> list[list[str]]:
    """One list of `[utterance, intent]`."""
    pairs: list[list[str]] = json.loads(read_text(path))[key]
    return pairs


def massive_rows(path: Path) -> Iterator[Row]:
    """Each request as a JSON call."""
    for number, line in numbered_lines(read_text(path)):
        if line.strip():
            request = json.loads(line)
            _, form = annotated_call(request["intent"], request["annot_utt"])
            yield Row(request["utt"], form, str(path), number, {"id": request["id"], "scenario": request["scenario"]})


def restaurant_rows(path: Path) -> Iterator[Row]:
    """Every turn of Restaurants-8k is part of a booking. A span without a start begins the text."""
    for number, turn in enumerate(json.loads(read_text(path)), 1):
        text, labels = turn["userInput"].get("text", ""), turn.get("labels", [])
        spans = [(label["valueSpan"].get("startIndex", 0), label["valueSpan"]["endIndex"], label) for label in labels]
        slots = [(label["slot"], text[start:end].strip()) for start, end, label in sorted(spans, key=lambda s: s[:2])]
        if text.strip():
            yield Row(text.strip(), call_form("book_table", slots), str(path), number, unit=ROW)


def seal_rows(path: Path) -> Iterator[Row]:
    """Each request with its list of calls."""
    for number, line in numbered_lines(read_text(path)):
        if line.strip():
            request = json.loads(line)
            calls = [{"name": call["api"], "arguments": call["parameters"]} for call in request["calling"]]
            yield Row(request["query"], json.dumps(calls, ensure_ascii=False), str(path), number)


def seal_descriptions(path: Path) -> dict[str, tuple[str, dict[str, str]]]:
    """By a tool's name: what it does, and what each of its parameters is."""
    tools = [json.loads(line) for line in read_text(path).split("\n") if line.strip()]
    return {
        tool["api_name"]: (
            tool["api_description"],
            {key: own["description"] for key, own in tool["parameters"].items()},
        )
        for tool in tools
    }


def xsemplr_rows(path: Path, language: str, notation: str) -> Iterator[Row]:
    """Each record has its question by language, and its form by notation and maybe by language."""
    for number, record in enumerate(json.loads(read_text(path)), 1):
        form = record["mr"][notation]
        yield Row(
            record["question"][language], form if isinstance(form, str) else form[language], str(path), number, unit=ROW
        )


def _aligned(utterances: str, targets: str, path: str) -> Iterator[Row]:
    left, right = utterances.rstrip().split("\n"), targets.rstrip().split("\n")
    if len(left) != len(right):
        raise MrkitError(f"{path} has {len(right):,} lines, but the file of its utterances has {len(left):,}.")
    for number, (utterance, target) in enumerate(zip(left, right, strict=True), 1):
        yield Row(utterance.strip(), target.strip(), path, number)


def line_aligned(utterances: Path, targets: Path) -> Iterator[Row]:
    return _aligned(read_text(utterances), read_text(targets), str(targets))


def lisp_examples(path: Path) -> Iterator[Row]:
    """SEMPRE's `(example (utterance ...) ... (targetFormula ...))` records. The file's name gives the domain."""
    text, columns = read_text(path), {"domain": path.name.partition(".")[0]}
    line, position = 1, 0
    for match in _EXAMPLE.finditer(text):
        line, position = line + text.count("\n", position, match.start(2)), match.start(2)
        utterance = re.sub(r"\\(.)", r"\1", match[1].removeprefix('"').removesuffix('"'))
        yield Row(utterance, match[2], str(path), line, columns)


def amr_rows(path: Path) -> list[Row]:
    return read_penman(read_text(path), str(path))


def cfq_mirror(archive: Path, split: str) -> Iterator[Row]:
    with zipfile.ZipFile(archive) as members:
        names = [f"data/mcd1/{split}/{split}_{side}.txt" for side in ("encode", "decode")]
        utterances, targets = (decode(members.read(name), name) for name in names)
    return _aligned(utterances, targets, f"{archive}/{names[1]}")


def cfq_official(dataset: Path, indices: Path, split: str) -> Iterator[Row]:
    """The official archive's rows, spelled as the mirror's are."""
    chosen = json.loads(read_text(indices)).get(f"{split}Idxs")
    if chosen is None:
        raise MrkitError(f"{indices} lists no {split} rows. Use version 1.1 of the archive.")
    # The file is gigabytes of JSON, of which two fields of each record are needed.
    with dataset.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        fields = _CFQ_FIELD.findall(content)
    questions, queries = ([text for kind, text in fields if kind == side] for side in (b"question", b"sparql"))
    if max(chosen, default=0) >= min(len(questions), len(queries)):
        raise MrkitError(f"{dataset} lacks rows that {indices.name} lists. Unpack the archive again.")
    for index in chosen:
        yield Row(_cfq_question(json.loads(questions[index])), _cfq_query(json.loads(queries[index])), str(dataset))


def _cfq_question(question: str) -> str:
    """Each punctuation mark is a word."""
    return " ".join(_PUNCTUATION.sub(r" \g<0> ", question).split())


def _cfq_query(query: str) -> str:
    """On one line, with `count ( * )`, without `ns:` at the start of a word, and with `m_` for an entity's `m.`."""
    words = query.replace("\\n", " ").replace("count(*)", "count ( * )").split()
    return " ".join(re.sub(r"^m\.", "m_", word.removeprefix("ns:")) for word in words)
