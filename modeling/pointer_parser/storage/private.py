"""The private files in a run's folder: what fine-tuning and `eval` need of the user's rows, and parsing does not."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from mr_corpora.atomic import write_text
from mr_corpora.files import Reading, read_file
from mr_corpora.rows import Row
from mr_corpora.splits import TRAIN
from mr_corpora.writing import with_target
from mr_forms import MrkitError
from pointer_parser.runtime.actions.rewrites import PRIVATE_REWRITES
from pointer_parser.runtime.task import Task
from pointer_parser.storage.fingerprints import FINGERPRINTS

# The user's own rows: those held out, with any out-of-scope examples, and a sample of those trained on.
HELD_OUT, REHEARSAL = "held_out", "rehearsal"
PRIVATE = (HELD_OUT, REHEARSAL, FINGERPRINTS, PRIVATE_REWRITES)
UNFINISHED, LOGS = "unfinished", "logs"
GITIGNORE = ".gitignore"

# The last is what a process leaves behind if it is killed as it writes.
_IGNORED = [f"/{HELD_OUT}/", f"/{REHEARSAL}/", f"/{FINGERPRINTS}", f"/{PRIVATE_REWRITES}"]
_IGNORED += [f"/{UNFINISHED}/", f"/{LOGS}/", ".mrkit-draft-*"]


def ignore_private_files(folder: Path) -> None:
    """So that `git add` and `hf upload` pass over them. The lines that the folder's .gitignore has already stay."""
    path = folder / GITIGNORE
    text = path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""
    if missing := [pattern for pattern in _IGNORED if pattern not in text.splitlines()]:
        lines = [*([text] if text else []), "# Your rows, and what can give them away.", *missing]
        write_text(path, "\n".join(lines) + "\n", errors="surrogateescape")


def _rows_path(folder: Path, task_index: int, split: str) -> Path:
    return folder / (REHEARSAL if split == TRAIN else HELD_OUT) / f"task{task_index}-{split}.jsonl"


def save_rows(folder: Path, task_index: int, split: str, rows: Iterable[Row]) -> None:
    """Held-out rows keep their other columns, by which they may be scored."""
    saved = [row._replace(columns={}) if split == TRAIN else row for row in rows]
    if records := with_target(saved, [row.target for row in saved]):
        write_text(_rows_path(folder, task_index, split), "".join(json.dumps(record) + "\n" for record in records))


def saved_rows(folder: Path, task_index: int, split: str) -> list[Row]:
    """Of the training rows, only the sample for rehearsal is saved."""
    path = _rows_path(folder, task_index, split)
    return read_file(str(path), Reading(column="target")) if path.is_file() else []


def _examples_path(folder: Path, task_index: int) -> Path:
    return folder / HELD_OUT / f"task{task_index}-out-of-scope.json"


def save_examples(folder: Path, task_index: int, utterances: Sequence[str]) -> None:
    """Of what is out of the task's scope."""
    if utterances:
        write_text(_examples_path(folder, task_index), json.dumps(list(dict.fromkeys(utterances)), indent=1) + "\n")


def saved_examples(folder: Path, task_index: int) -> list[str]:
    path = _examples_path(folder, task_index)
    try:
        return list(map(str, json.loads(path.read_bytes()))) if path.is_file() else []
    except (ValueError, TypeError):
        raise MrkitError(f"{path} is cut off or damaged. Put a whole copy back, or move it away.") from None


def save_private_rewrites(folder: Path, tasks: Iterable[Task]) -> None:
    """The part of the tasks' rewrites that config.json leaves out."""
    private = {task.name: own for task in tasks if task.rewrites and (own := task.rewrites.private)}
    if private:
        write_text(folder / PRIVATE_REWRITES, json.dumps(private) + "\n")
