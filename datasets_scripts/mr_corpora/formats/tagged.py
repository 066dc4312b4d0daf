"""Words with BIO tags: as CoNLL's columns, or in a folder of `seq.in`, `seq.out` and `label`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from mr_corpora.files.text import decode, numbered_lines, read_bytes
from mr_corpora.formats.calls import JSON, Contents, call_form
from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.errors import shorten

WORDS, TAGS, LABELS = "seq.in", "seq.out", "label"
# The name of a call whose row has slots but no intent.
NO_INTENT = "extract"

_SUFFIXES = (".conll", ".bio", ".iob")
# IOB, and BIOES or BILOU, whose last word of a slot has a letter of its own.
_TAG = re.compile(r"O|[BIESLU]-\S+")
_NOTE = re.compile(r"#\s*([\w-]+)\s*[=:]\s*(.*)")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")


def is_conll(text: str, suffix: str) -> bool:
    lines = [line.split() for line in text.split("\n") if not line.startswith("#")]
    tags = [cells[-1] for cells in lines if len(cells) > 1]
    found = [tag for tag in tags if _TAG.fullmatch(tag)]
    return suffix in _SUFFIXES or (len(found) > 0.8 * len(tags) and "O" in found and len(set(found)) > 1)


def read_conll(text: str, name: str) -> Contents:
    """A word a line, with its tag last, and an empty line after each utterance."""
    lines = ((number, line.strip()) for number, line in numbered_lines(text))
    blocks = [list(block) for is_filled, block in groupby(lines, key=lambda line: bool(line[1])) if is_filled]
    sentences = [(block[0][0], *_conll_sentence(block, name)) for block in blocks]
    columns = {number: cells for _, _, tagged in sentences for number, cells in tagged.items()}
    widths = Counter(map(len, columns.values()))
    for number, cells in columns.items():
        # Else all but the first of several words on a line would be lost.
        if len(cells) != (usual := widths.most_common(1)[0][0]):
            raise MrkitError(
                f"{name}, line {number}: it has {len(cells)} columns where other lines have {usual}. "
                "Write one word a line, with its tag last."
            )
    is_numbered = min(widths, default=0) > 2 and all(
        cells[0] == str(count) for _, _, tagged in sentences for count, cells in enumerate(tagged.values(), 1)
    )
    rows = [
        _row([own[is_numbered] for own in tagged.values()], [own[-1] for own in tagged.values()], notes, name, line)
        for line, notes, tagged in sentences
        if tagged
    ]
    return _contents(rows)


def _conll_sentence(block: list[tuple[int, str]], name: str) -> tuple[dict[str, str], dict[int, list[str]]]:
    """Its notes, and the cells of each word by its line."""
    notes: dict[str, str] = {}
    tagged: dict[int, list[str]] = {}
    for number, line in block:
        # A word may hold a no-break space, as French numbers do.
        cells = [cell.strip() for cell in re.split("\t+" if "\t" in line else " +", line)]
        is_tagged = len(cells) > 1 and _TAG.fullmatch(cells[-1]) is not None
        if line.startswith("#") and not tagged and (note := _NOTE.fullmatch(line)):
            notes[note[1].lower()] = note[2]
        elif line.startswith("-DOCSTART-") or (line.startswith("#") and not is_tagged):
            continue
        elif is_tagged:
            tagged[number] = cells
        elif len(cells) == 1 and tagged and number == block[-1][0] and "intent" not in notes:
            # MixATIS and its like put the intent under the words.
            notes["intent"] = line
        else:
            raise MrkitError(
                f"{name}, line {number}: expected a word and a tag such as O or B-city: '{shorten(line)}'."
            )
    return notes, tagged


def read_folder(folder: Path, encoding: str | None) -> Contents:
    """An utterance a line in `seq.in`, and on the same line of the other files its tags and its intent."""
    paths = [folder / WORDS, folder / TAGS, *filter(Path.is_file, [folder / LABELS])]
    files = [decode(read_bytes(path), str(path), encoding, True).rstrip().split("\n") for path in paths]
    for path, lines in zip(paths, files, strict=True):
        if len(lines) != len(files[0]):
            raise MrkitError(f"{path} has {len(lines):,} lines, but {paths[0]} has {len(files[0]):,}.")
    rows = []
    for number, (said, marked, *label) in enumerate(zip(*files, strict=True), 1):
        words, tags = said.split(), marked.split()
        if len(words) != len(tags):
            raise MrkitError(f"{paths[1]}, line {number}: there are {len(tags)} tags for {len(words)} words.")
        if stray := next((tag for tag in tags if not _TAG.fullmatch(tag)), None):
            raise MrkitError(f"{paths[1]}, line {number}: '{shorten(stray)}' is no tag such as O or B-city.")
        if words:
            rows.append(_row(words, tags, {"intent": label[0].strip()} if label else {}, str(paths[0]), number))
    return _contents(rows)


def _contents(rows: list[Row]) -> Contents:
    unnamed = [row for row in rows if not row.columns.get("intent")]
    if 0 < len(unnamed) < len(rows):
        raise MrkitError(f"{unnamed[0].place}: this utterance has no intent, though others have. Give it one.")
    return Contents(rows, JSON)


def _row(words: Sequence[str], tags: Sequence[str], notes: dict[str, str], path: str, line: int) -> Row:
    utterance = notes.pop("text", "")
    if (places := _places(words, utterance)) is None:
        utterance = _joined(words)
        places = _places(words, utterance) or []
    slots = [(slot, utterance[places[first][0] : places[last][1]]) for slot, first, last in _spans(tags)]
    return Row(utterance, call_form(notes.get("intent") or NO_INTENT, slots), path, line, notes, spans_lines=False)


def _joined(words: Sequence[str]) -> str:
    """With spaces, but not inside Chinese, Japanese, Thai or Lao."""
    text = words[0]
    for word in words[1:]:
        text += word if _UNSPACED.fullmatch(text[-1:] + word[:1]) else f" {word}"
    return text


def _places(words: Sequence[str], text: str) -> list[tuple[int, int]] | None:
    """Where each word starts and ends, if the text has them all in this order."""
    places, end = [], 0
    for word in words:
        if (start := text.find(word, end)) < 0:
            return None
        places.append((start, end := start + len(word)))
    return places


def _spans(tags: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """Each slot, with the indices of its first and last word. An `I-` that continues nothing begins one."""
    first = 0
    for index, (tag, following) in enumerate(zip(tags, [*tags[1:], "O"], strict=True)):
        goes_on = tag[0] in "BI" and following[0] in "IEL" and following[2:] == tag[2:]
        if not goes_on:
            if tag != "O":
                yield tag[2:], first, index
            first = index + 1
