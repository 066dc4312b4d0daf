"""What a parser's folder says about its data: the record of its run, and the rows that were saved with it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from mr_corpora.catalog import Licence
from mr_corpora.files import Reading, read_file
from mr_corpora.rows import Row
from mr_corpora.source import CorpusSource, parse_source
from mr_corpora.splits import TRAIN
from mr_forms import MrkitError

RECORD = "training.json"
# Users' own rows: those held out, and a sample of those trained on. Neither is published or exported.
HELD_OUT, REHEARSAL = "held_out", "rehearsal"

# A model takes the first of these licences that its training data has.
_STRICTEST_FIRST = ("other", "cc-by-nc-sa-4.0", "gpl-2.0", "cc-by-sa-4.0", "cc", "cc-by-4.0", "cc-by-3.0", "mit")


def load_record(folder: Path) -> dict[str, Any]:
    """A parser that was saved in another way than by a run has a record with no tasks."""
    path = folder / RECORD
    if not path.is_file():
        return {"tasks": {}}
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        for about in record["tasks"].values():
            about["corpus"]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise MrkitError(
            f"{path} is cut off, or is no record of a run. Put a whole copy back, or move it away: "
            "the parser works without it."
        ) from None
    return record


def write_atomically(path: Path, write: Callable[[IO[bytes]], object]) -> None:
    """After a crash, the file is whole: either as it was, or new."""
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        write(file)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def save_json(path: Path, content: Mapping[str, Any]) -> None:
    write_atomically(path, lambda file: file.write(json.dumps(content, indent=1).encode() + b"\n"))


def corpora_of(about: Mapping[str, Any]) -> list[CorpusSource]:
    """The corpora that a task of the record was trained on, in any of its runs."""
    names = dict.fromkeys([*about.get("earlier_corpora", ()), about.get("corpus")])
    sources = [parse_source(name) for name in names if name]
    return [source for source in sources if isinstance(source, CorpusSource)]


def licence_of(record: Mapping[str, Any]) -> Licence | None:
    sources = [source for about in record["tasks"].values() for source in corpora_of(about)]
    licences = {source.licence.tag: source.licence for source in sources}
    return next((licences[tag] for tag in _STRICTEST_FIRST if tag in licences), None)


def rows_path(folder: Path, task_index: int, split: str) -> Path:
    return folder / (REHEARSAL if split == TRAIN else HELD_OUT) / f"task{task_index}-{split}.jsonl"


def save_rows(folder: Path, task_index: int, split: str, rows: Iterable[Row]) -> None:
    records = [{"utterance": row.utterance, "target": row.target} | _database_id(row) for row in rows]
    if lines := [json.dumps(record) + "\n" for record in records]:
        path = rows_path(folder, task_index, split)
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(lines), encoding="utf-8")


def _database_id(row: Row) -> dict[str, str]:
    return {"db_id": row.columns["db_id"]} if row.columns.get("db_id") else {}


def saved_rows(folder: Path, task_index: int, split: str) -> list[Row]:
    """Of the training rows, only the sample for rehearsal is saved."""
    path = rows_path(folder, task_index, split)
    return read_file(str(path), Reading(column="target")) if path.is_file() else []


def own_files(folder: Path) -> list[Path]:
    """A parser's files and folders of rows, without whatever else was put beside them."""
    kinds = ["config.json", "tokenizer*.json", "fingerprints.json", "README.md", "*.safetensors", "*.onnx", "*.py"]
    return [path for kind in [*kinds, "learning_curves.png", RECORD, HELD_OUT, REHEARSAL] for path in folder.glob(kind)]


def dev_results(record: Mapping[str, Any]) -> dict[str, Any]:
    """The evaluation of the kept weights or, if those have learned from dev rows, the last one before that."""
    until_kept = [point for point in record["history"] if point["step"] <= record["kept_step"]]
    return next((point for point in reversed(until_kept) if not point.get("trained_on_dev")), {"step": 0, "tasks": {}})
