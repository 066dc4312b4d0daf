"""From sources to a plan: rows, the leak guard, rewrites, symbols, and the model to start from."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from mr_corpora.atomic import replacing
from mr_corpora.source_kinds import Source
from mr_corpora.splits import DEV, SPLITS, TEST, TRAIN, hold_out
from mr_forms import MrkitError
from pointer_parser.model.configuration import PointerParserConfig
from pointer_parser.model.processing import PointerProcessor
from pointer_parser.runtime.confidence import Calibration
from pointer_parser.runtime.lexicon_rows import with_lexicon
from pointer_parser.runtime.schema.matching import is_valid
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.lexicon import Lexicon
from pointer_parser.runtime.text.numbers.numerals import ENGLISH, base_language
from pointer_parser.storage.base import BASE
from pointer_parser.storage.fingerprints import Fingerprints
from pointer_parser.storage.loading import find_folder, load_parts
from pointer_parser.storage.private import save_examples, save_private_rewrites, save_rows
from pointer_parser.storage.records import NOT_RECORDED, brings_own_data, encoder_name
from pointer_parser.training.augmentation.commands import joined_rows
from pointer_parser.training.building import Weights, build_model, load_encoder
from pointer_parser.training.dataset import DatasetBuilder
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.form_spacing import learn_form_spacing
from pointer_parser.training.from_base import chosen_base, is_scant, load_base
from pointer_parser.training.inheriting import Inheritance
from pointer_parser.training.language import set_languages, warn_of_english_encoder, with_encoder_for
from pointer_parser.training.plan import Plan
from pointer_parser.training.processes import launched_processes
from pointer_parser.training.recipe import NONE, Recipe
from pointer_parser.training.rewriting import choose_chains
from pointer_parser.training.sampling import expected_rows
from pointer_parser.training.tasks import (
    TaskRows,
    choose_last_pass_rows,
    choose_unseen_dev_rows,
    guard_against_leaks,
    read_sources,
)

_LEAST_JOINED, _MOST_JOINED = 150, 2000


def make_plan(
    sources: Sequence[Source],
    recipe: Recipe,
    asked: Collection[str],
    in_file: Collection[str],
    start: str | None,
    skip_invalid: bool,
    folder: RunFolder,
    lexicon: Lexicon | None = None,
) -> Plan:
    """Read the tasks, build the model, and put it in the folder.

    `asked` are the settings that were given as options, and `in_file` those of a user's recipe file.
    """
    named = {*asked, *in_file}
    if recipe.architecture == "single" and len(sources) > 1:
        raise MrkitError("The architecture 'single' takes one task. Use 1-to-1 or 1-to-n for several.")
    rows = read_sources(sources, skip_invalid)
    if start:
        trained, tokenizer = load_parts(start)
        config, weights = trained.config, trained.state_dict()
        earlier = Inheritance(find_folder(start), config, rows)
        recipe = earlier.fit_recipe(recipe, asked, [task.name for task in rows])
        recipe = recipe.for_base(BASE, named, _row_count(rows)) if config.branch_layers else replace(recipe, base=NONE)
        rows = earlier.join(rows, recipe.rehearsal_rows, skip_invalid)
        known, fingerprints = earlier.tasks, earlier.fingerprints
        set_languages(rows, known, recipe.language)
        warn_of_english_encoder(rows, recipe)
    else:
        set_languages(rows, {}, recipe.language)
        rows, recipe, (config, tokenizer, weights) = _start_anew(rows, recipe, named)
        known, fingerprints = {}, Fingerprints()
    guard_against_leaks(rows)
    choose_unseen_dev_rows(rows, fingerprints)
    if recipe.last_pass_share and recipe.keep == "dev-exact-match" and not recipe.patience:
        choose_last_pass_rows(rows, fingerprints)

    chains = choose_chains(rows, known, recipe.rewrite, "rewrite" in asked)
    reader = PointerProcessor(config, tokenizer).reader
    taught = [with_joined_rows(task, recipe) for task in rows if task.splits[TRAIN]]
    builders = {task.name: DatasetBuilder(task, known.get(task.name), reader, chains.get(task.name)) for task in taught}
    tasks = learned_tasks(known, builders, lexicon, recipe)
    labels = {name: builder.labels() for name, builder in builders.items()} if config.branch_layers else {}
    model = build_model(config, tokenizer, weights, tasks, recipe, labels)
    processor = PointerProcessor(model.config, tokenizer)
    with replacing(folder.start) as draft:
        model.save_pretrained(draft)
        processor.save_pretrained(draft)

    save_private_rewrites(folder.path, tasks)
    for task in rows:
        _save_own_rows(task, builders.get(task.name), recipe, folder, model.config.task_index(task.name))
        _add_fingerprints(task, fingerprints)
    fingerprints.save(folder.path)

    taken = fingerprints.all_hashes()
    drawn = _rows_drawn(taught, recipe)
    data = {name: builder.data(processor, recipe, taken, drawn[name]) for name, builder in builders.items()}
    about = dict(earlier.rows.record["tasks"]) if start else {}
    for task in filter(lambda task: task.source, rows):
        added: dict[str, object] = {"recombined": len(data[task.name].recombined)}
        added["rewrites"] = chains[task.name].names if task.name in chains else []
        about[task.name] = (earlier.describe(task) if start else task.description) | added
    own_data = any(map(brings_own_data, sources)) or bool(lexicon) or bool(start and earlier.rows.record["own_data"])
    scopes = earlier.inherited_scopes() if start else {}
    return Plan(recipe, list(data.values()), {"tasks": about, "own_data": own_data, "inherited_scopes": scopes})


def _start_anew(
    tasks: Sequence[TaskRows], recipe: Recipe, asked: Collection[str]
) -> tuple[list[TaskRows], Recipe, tuple[PointerParserConfig, Any, Weights]]:
    """The tasks with all three splits, the recipe as it is recorded, and what the model is built from."""
    base, split = chosen_base(tasks, recipe, asked), []
    for task in tasks:
        # The few rows that it could hold out would cost points, and give a score that means nothing.
        if base and is_scant(task):
            splits = {name: task.splits.get(name, []) for name in SPLITS}
            split.append(replace(task, splits=splits, is_cross_validated=not splits[TEST]))
        else:
            split.append(replace(task, splits=hold_out(task.splits, task.name)))
    if base:
        parts = load_base(base)
        recipe = recipe.for_base(BASE if base == BASE else NOT_RECORDED, asked, _row_count(split))
    else:
        recipe = recipe if "encoder" in asked else with_encoder_for(split, recipe)
        recipe = replace(recipe.for_rows(_row_count(split)), base=NONE)
        parts = load_encoder(recipe)
    return split, replace(recipe, encoder=encoder_name(recipe.encoder), encoder_layers=parts[0].layer_count), parts


def _row_count(tasks: Sequence[TaskRows]) -> int:
    return sum(len(task.splits.get(TRAIN, ())) for task in tasks)


def with_joined_rows(task: TaskRows, recipe: Recipe) -> TaskRows:
    rows = task.splits[TRAIN]
    if not (recipe.recombine and task.has_frames and base_language(task.language) == ENGLISH):
        return task
    joined = joined_rows(rows, task.formalism, min(max(len(rows), _LEAST_JOINED), _MOST_JOINED), recipe.seed)
    return replace(task, joined=[row for row in joined if not task.schema or is_valid(task.schema, row.target)])


def _rows_drawn(tasks: Sequence[TaskRows], recipe: Recipe) -> dict[str, float]:
    """By task, how many rows the run will take from it. Infinite where that is not known yet, or not needed."""
    sizes = {task.name: len(task.splits[TRAIN]) for task in tasks if task.source}
    drawn = {task.name: math.inf for task in tasks}
    if recipe.minutes:
        return drawn
    rows_per_step = recipe.batch_size * recipe.accumulation * launched_processes()
    in_run = recipe.planned_steps(list(sizes.values()), rows_per_step) * rows_per_step
    return drawn | dict(zip(sizes, expected_rows(recipe.sampling, list(sizes.values()), in_run), strict=True))


def learned_tasks(
    known: dict[str, Task], builders: dict[str, DatasetBuilder], lexicon: Lexicon | None, recipe: Recipe
) -> list[Task]:
    tasks = known | {name: builder.task for name, builder in builders.items()}
    brought = {name: own for name, builder in builders.items() if (own := builder.rows.lexicon())}
    tasks |= {name: with_lexicon([tasks[name]], own)[0] for name, own in brought.items()}
    for gained in with_lexicon(list(tasks.values()), lexicon) if lexicon else [tasks[name] for name in brought]:
        builder = builders.get(gained.name)
        tasks[gained.name] = builder.learn_with(gained.lexicon) if builder else gained
    for name in builders.keys() - known.keys():
        forms = [row.target for row in builders[name].rows.splits[TRAIN]]
        tasks[name] = replace(tasks[name], form_spacing=learn_form_spacing(tasks[name], forms))
    tasks |= {name: builder.with_calls(tasks[name], recipe) for name, builder in builders.items()}
    # An earlier fit belongs to the earlier weights.
    return [replace(task, calibration=Calibration()) for task in tasks.values()]


def _save_own_rows(
    task: TaskRows, builder: DatasetBuilder | None, recipe: Recipe, folder: RunFolder, index: int
) -> None:
    for split in (DEV, TEST):
        save_rows(folder.path, index, split, filter(task.is_own, task.splits[split]))
    save_examples(folder.path, index, task.out_of_scope)
    if builder:
        save_rows(folder.path, index, TRAIN, builder.rehearsal_sample(recipe.rehearsal_rows))


def _add_fingerprints(task: TaskRows, fingerprints: Fingerprints) -> None:
    fingerprints.trained.add([*task.splits[TRAIN], *task.last_pass])
    for split in (DEV, TEST):
        fingerprints.held(task.name, split).add(task.splits[split])
