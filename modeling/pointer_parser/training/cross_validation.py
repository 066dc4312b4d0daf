"""Scoring a parser that could spare no test rows: each row is parsed by a like parser that was trained without it."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mr_corpora.rows import Row
from mr_corpora.source import source_of
from mr_corpora.splits import DEV, TEST, TRAIN
from mr_forms import MrkitError
from pointer_parser.model.processing import PointerProcessor
from pointer_parser.runtime.actions.rewrites import with_private_rewrites
from pointer_parser.runtime.confidence import Calibration
from pointer_parser.runtime.parser import Parser
from pointer_parser.runtime.task import Task
from pointer_parser.storage.base import BASE
from pointer_parser.storage.fingerprints import fingerprint, fingerprints_of
from pointer_parser.storage.formalism import formalism_of
from pointer_parser.storage.loading import load_parts
from pointer_parser.training.building import Weights, build_model
from pointer_parser.training.dataset import DatasetBuilder
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.from_base import load_base
from pointer_parser.training.learner import Learner
from pointer_parser.training.loop import Loop
from pointer_parser.training.monitoring import parser_of
from pointer_parser.training.plan import Plan
from pointer_parser.training.planning import with_joined_rows
from pointer_parser.training.processes import processes
from pointer_parser.training.recipe import NONE, Recipe
from pointer_parser.training.rewriting import choose_chains
from pointer_parser.training.tasks import TaskRows


def fold_parsers(
    folder: Path, record: Mapping[str, Any], name: str, rows: Sequence[Row], folds: int, device: str | None
) -> Iterator[tuple[set[str], Parser]]:
    """For each fold, the hashes of its utterances and a parser that has learned from all the other rows."""
    if record["recipe"]["base"] != BASE:
        raise MrkitError(f"'{name}' has no test rows, and began with another base. Give some: --task {name}=FILE.")
    settings: dict[str, Any] = {field.name: record["recipe"].get(field.name, field.default) for field in fields(Recipe)}
    budget: dict[str, Any] = {"steps": max(record["tasks"][name]["steps"], 1), "epochs": 0.0, "minutes": 0.0}
    recipe = replace(Recipe(**settings | budget), calibrate=False, evaluations=1, patience=0)

    model, _ = load_parts(folder)
    index = model.config.task_index(name)
    task = with_private_rewrites(model.config.read_tasks(), folder)[index]
    # Its scope has been fitted to every row. Its confidence has been fitted to none.
    task = replace(task, calibration=Calibration(task.calibration.confidence_weights))
    # They come from the schema's descriptions, which are not stored.
    readings = {"symbols.0.readings": model.state_dict()[f"symbols.{index}.readings"]}

    # In the order of their intents, so that each fold takes its share of each.
    formalism = formalism_of(task)
    by_intent = sorted(
        rows, key=lambda row: ([call.intent for call in formalism.frames(row.target) or ()], fingerprint(row))
    )
    hashes = list(dict.fromkeys(map(fingerprint, by_intent)))
    if len(hashes) < folds:
        raise MrkitError(f"'{name}' has too few rows to be scored on. Give some others: --task {name}=FILE.")
    for fold in range(folds):
        held_out = set(hashes[fold::folds])
        taught = [row for row in rows if fingerprint(row) not in held_out]
        yield held_out, _trained(task, readings, taught, fingerprints_of(rows), recipe, device)


def _trained(
    task: Task, readings: Weights, taught: list[Row], taken: set[str], recipe: Recipe, device: str | None
) -> Parser:
    config, tokenizer, weights = load_base(BASE)
    source = source_of([{"utterance": row.utterance, "target": row.target} for row in taught], task.name)
    rows = TaskRows(
        task.name, formalism_of(task), {TRAIN: taught, DEV: [], TEST: []}, source, task.language, schema=task.schema
    )
    chain = choose_chains([rows], {task.name: task}, NONE, is_asked=False).get(task.name)
    builder = DatasetBuilder(with_joined_rows(rows, recipe), task, PointerProcessor(config, tokenizer).reader, chain)
    model = build_model(config, tokenizer, weights | readings, [builder.task], recipe, {task.name: builder.labels()})
    processor = PointerProcessor(model.config, tokenizer)
    data = builder.data(processor, recipe, taken, recipe.steps * recipe.batch_size * recipe.accumulation)
    plan = Plan(recipe, [replace(data, train_sample=[])], {}, recipe.steps)
    with processes(device) as group, tempfile.TemporaryDirectory() as scratch:
        learner = Learner(model, processor, recipe, group.accelerator(recipe.mixed_precision, (), Path(scratch)))
        Loop(plan, learner, RunFolder(scratch)).run()
    return parser_of(learner.average, processor)
