"""Calibrating a parser that is already saved. Its weights stay as they are."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mr_corpora.rows import Row
from mr_corpora.source import CorpusSource, Source
from mr_corpora.splits import DEV, TEST, TRAIN
from mr_forms import MrkitError
from mr_forms.progress import progress
from pointer_parser.calibrating import LEAST_ROWS, Calibrator, Evidence
from pointer_parser.evaluation import Exam, Examiner
from pointer_parser.fingerprints import fingerprint, fingerprints_of
from pointer_parser.loading import is_export
from pointer_parser.records import save_json
from pointer_parser.task import FORMAT_VERSION, Task
from pointer_parser.travelling import checkpoint_code, export_code
from pointer_parser.valid_rows import valid_rows


def calibrate(
    model: str | os.PathLike[str],
    tasks: Sequence[str | Source] = (),
    *,
    skip_invalid: bool = False,
    device: str | None = None,
    **options: Any,
) -> dict[str, int | None]:
    """Fit `confidence` and `in_scope` on the dev rows of `tasks`, which are named as for `evaluate`.

    It returns how many rows each was fitted on, or None for one that has no unseen rows and keeps its earlier fit.
    """
    if not Path(model).expanduser().is_dir():
        raise MrkitError(f"Calibrating changes a parser's folder, and {os.fspath(model)} is none. Download it first.")
    examiner = Examiner(model, DEV, device, options)
    stored, counts = dict(examiner.tasks), dict[str, int | None]()
    evidence = {exam.task: _evidence(exam, examiner, skip_invalid) for exam in examiner.exams(tasks)}
    for name, found in evidence.items():
        counts[name] = len(found.dev) if len(found.dev) >= LEAST_ROWS else None
        if not counts[name] and (tasks or not stored[name].calibration):
            raise MrkitError(
                f"Calibrating '{name}' takes at least {LEAST_ROWS} rows that it was not trained on, and it has "
                f"{len(found.dev)}. Give some: --task {name}=FILE."
            )
    with progress("Calibrating", len(evidence)) as advance:
        for name in filter(counts.get, counts):
            fitted = Calibrator(examiner.parser, examiner.parser.task_index(name)).fit(evidence[name])
            stored[name] = replace(stored[name], calibration=fitted)
            advance(1)
    _store(examiner.folder, list(stored.values()))
    return counts


def _evidence(exam: Exam, examiner: Examiner, skip_invalid: bool) -> Evidence:
    known, source = examiner.known.fingerprints([exam.task]), exam.source
    rows = valid_rows(exam.rows, exam.formalism, skip_invalid)
    dev = [(row.utterance, row.target) for row in rows if fingerprint(row) not in known.trained]
    trained: list[Row] = [*examiner.known.public(exam.task, TRAIN), *examiner.known.saved(exam.task, TRAIN)]
    if not trained and source and not isinstance(source, CorpusSource):
        held_out = fingerprints_of([*rows, *examiner.known.saved(exam.task, TEST)]) | known.held_by(exam.task)
        given = valid_rows(source.rows(TRAIN, with_utterances=True), None, skip_invalid=True)
        trained = [row for row in given if fingerprint(row) not in held_out]
    return Evidence.sampled(dev, [row.utterance for row in trained], source.out_of_scope_examples() if source else [])


def _store(folder: Path, tasks: list[Task]) -> None:
    """The folder's own code may be too old to read the fit, so it gets today's."""
    config = json.loads((folder / "config.json").read_bytes())
    config |= {"format_version": FORMAT_VERSION, "tasks": [task.to_data() for task in tasks]}
    code = export_code() if is_export(folder) else checkpoint_code()
    save_json(folder / "config.json", config)
    for name, source in code.items():
        shutil.copyfile(source, folder / name)
