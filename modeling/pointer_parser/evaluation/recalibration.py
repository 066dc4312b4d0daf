"""Calibrating a parser that is already saved. Its weights stay as they are."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mr_corpora.source_kinds import CorpusSource, Source
from mr_corpora.splits import DEV, TEST, TRAIN
from mr_forms import MrkitError
from mr_forms.progress import progress
from pointer_parser.evaluation.calibrating import LEAST_ROWS, Calibrator, Evidence, inheritable_scope
from pointer_parser.evaluation.evaluator import EvaluationSet, Evaluator
from pointer_parser.evaluation.held_out import ParserRows
from pointer_parser.evaluation.valid_rows import valid_rows
from pointer_parser.runtime.actions.rewrites import with_private_rewrites
from pointer_parser.runtime.confidence import Calibration
from pointer_parser.runtime.task import Task
from pointer_parser.storage.card import has_foreign_card, write_card
from pointer_parser.storage.fingerprints import FINGERPRINTS, fingerprint, fingerprints_of
from pointer_parser.storage.loading import CONFIG, is_export, read_config
from pointer_parser.storage.private import ignore_private_files, save_examples, save_private_rewrites
from pointer_parser.storage.records import brings_own_data, has_earlier_format, save_record
from pointer_parser.storage.sharing import save_config_and_code
from pointer_parser.storage.updating import earlier_code_files, updating

logger = logging.getLogger("mrkit")


def calibrate(
    model: str | os.PathLike[str],
    tasks: Sequence[str | Source] = (),
    *,
    skip_invalid: bool = False,
    device: str | None = None,
    **options: Any,
) -> dict[str, int | None]:
    """Fit `confidence` and `in_scope` on the dev rows of `tasks`, which are named as for `evaluate`.

    It returns how many rows each was fitted on, or None for one that has no unseen rows and stays as it is.
    """
    if not Path(model).expanduser().is_dir():
        raise MrkitError(f"Calibrating changes a parser's folder, and {os.fspath(model)} is none. Download it first.")
    evaluator = Evaluator(model, DEV, device, options)
    stored, known, sets = dict(evaluator.tasks), evaluator.known, evaluator.sets(tasks)
    evidence = {chosen.task: _evidence(chosen, stored[chosen.task], known, skip_invalid) for chosen in sets}
    counts = {name: len(found.dev) if len(found.dev) >= LEAST_ROWS else None for name, found in evidence.items()}
    for name in counts:
        if not counts[name] and (tasks or not stored[name].calibration.to_data()):
            problem = (
                f"Calibrating '{name}' takes at least {LEAST_ROWS} rows that it was not trained on, and it has "
                f"{len(evidence[name].dev)}. Give some: --task {name}=FILE."
            )
            if tasks or not any(counts.values()):
                raise MrkitError(problem)
            logger.warning("%s", problem)

    with progress("Calibrating", len(evidence)) as advance:
        for name in filter(counts.get, counts):
            earlier = inheritable_scope(stored[name], bool(known.out_of_scope(name)))
            fitted = Calibrator(evaluator.parser, evaluator.parser.task_index(name)).fit(evidence[name], earlier)
            _mention_lost_examples(stored[name], fitted)
            stored[name] = replace(stored[name], calibration=fitted)
            advance(1)
    sources = {chosen.task: chosen.source for chosen in sets if chosen.source}
    _store(known, list(stored.values()), sources)
    return counts


def _evidence(chosen: EvaluationSet, task: Task, known: ParserRows, skip_invalid: bool) -> Evidence:
    fingerprints, source = known.fingerprints([task.name]), chosen.source
    if source and task.name in fingerprints.unknown:
        logger.warning(
            "%s: this folder cannot tell which rows were trained on. The fit holds only if these were not.", task.name
        )
    rows = valid_rows(chosen.rows, chosen.formalism, skip_invalid)
    dev = [row for row in rows if row not in fingerprints.trained]
    examples = known.out_of_scope(task.name) + (source.out_of_scope_examples() if source else [])
    if task.calibration.scope and task.calibration.scope.are_means:
        # The weights are the same, so its prototypes hold. They may come from rows that are not at hand.
        return Evidence.sampled(dev, [], examples, chosen.formalism)

    trained = [*known.public(task.name, TRAIN), *known.saved(task.name, TRAIN)]
    if not trained and source and not isinstance(source, CorpusSource):
        held_out = fingerprints_of([*rows, *known.saved(task.name, TEST)])
        given = valid_rows(source.rows(TRAIN, with_utterances=True), None, skip_invalid=True)
        trained = [row for row in given if not (fingerprint(row) in held_out or fingerprints.split_of(row, task.name))]
    return Evidence.sampled(dev, trained, examples, chosen.formalism)


def _mention_lost_examples(task: Task, fitted: Calibration) -> None:
    """Format 2 may have fewer than five vectors of them, from which no mean can be made."""
    old, new = (len(scope.prototypes) if scope else 0 for scope in (task.calibration.scope, fitted.scope))
    if old > 1 >= new:
        logger.warning("%s: its out-of-scope examples are not saved. Give them again: ,out-of-scope=FILE.", task.name)


def _store(known: ParserRows, tasks: list[Task], sources: Mapping[str, Source]) -> None:
    """In today's format. What an earlier one shared, and this one does not, moves to the private files."""
    folder, config = known.folder, read_config(known.folder)
    record = known.record | {"own_data": known.record["own_data"] or any(map(brings_own_data, sources.values()))}
    earlier_code = earlier_code_files(folder)
    if not is_export(folder) or (folder / FINGERPRINTS).exists():
        ignore_private_files(folder)
    with updating(folder / CONFIG) as draft:
        save_config_and_code(draft, config, tasks)
        save_record(draft, record, config.get("weights_checksum"))
        if not is_export(folder):
            if has_earlier_format(folder) and not has_foreign_card(folder):
                write_card(record, draft)
            save_private_rewrites(draft, with_private_rewrites(tasks, folder))
            for name, source in sources.items():
                examples = known.out_of_scope(name) + source.out_of_scope_examples()
                save_examples(draft, known.task_names.index(name), examples)
    for path in earlier_code:
        path.unlink()
