"""From sources to a plan: rows, the leak guard, symbols, and the model to start from."""

from __future__ import annotations

import logging
import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from mr_corpora.rows import Row
from mr_corpora.source import Source
from mr_corpora.splits import DEV, TEST, TRAIN, hold_out
from mr_forms import MrkitError
from pointer_parser.actions import Action
from pointer_parser.fingerprints import Fingerprints, fingerprints_of
from pointer_parser.loading import find_folder, load_parts
from pointer_parser.processing_pointer import PointerProcessor
from pointer_parser.records import save_rows
from pointer_parser.task import Symbol
from pointer_parser.training.building import build_model, load_encoder
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.inheriting import Inheritance
from pointer_parser.training.plan import Plan, TaskData
from pointer_parser.training.recipe import Recipe
from pointer_parser.training.symbols import learn_task
from pointer_parser.training.tasks import TaskRows, guard_against_leaks, read_sources
from pointer_parser.utterance import Utterance, UtteranceReader

logger = logging.getLogger("mrkit")

# Progress on training rows, and on a task that is only rehearsed, is measured on this many rows.
_SMALL_SAMPLE = 100
# The sample for rehearsal shows each symbol this often, if it has room.
_LEAST_SHOWN = 8


def make_plan(
    sources: Sequence[Source],
    recipe: Recipe,
    asked: Collection[str],
    start: str | None,
    skip_invalid: bool,
    folder: RunFolder,
) -> Plan:
    """Read the tasks, build the model, and put it in the folder. `asked` are the settings that were given by name."""
    if recipe.architecture == "single" and len(sources) > 1:
        raise MrkitError("The architecture 'single' takes one task. Use 1-to-1 or 1-to-n for several.")
    rows = read_sources(sources, skip_invalid)
    if start:
        trained, tokenizer = load_parts(start)
        config, weights = trained.config, trained.state_dict()
        earlier = Inheritance(find_folder(start), config)
        recipe = earlier.fit_recipe(recipe, asked, [task.name for task in rows])
        rows = earlier.join(rows, recipe.rehearsal_rows)
        fingerprints = earlier.fingerprints
    else:
        rows = [replace(task, splits=hold_out(task.splits, task.name)) for task in rows]
        config, tokenizer, weights = load_encoder(recipe)
        recipe = replace(recipe, encoder_layers=config.encoder_config.num_hidden_layers)
        fingerprints = Fingerprints()
    guard_against_leaks(rows)
    about = {task.name: earlier.describe(task) if start else task.description for task in rows if task.source}
    about = earlier.rows.record["tasks"] | about if start else about

    reader = PointerProcessor(config, tokenizer).reader
    tasks = {task.name: task for task in config.read_tasks()}
    taught = [task for task in rows if task.splits[TRAIN]]
    utterances = {task.name: _read_utterances(task, reader) for task in taught}
    actions = {}
    for task in taught:
        pairs = zip(utterances[task.name], task.splits[TRAIN], strict=True)
        examples = [(utterance.words, row.target) for utterance, row in pairs]
        tasks[task.name], actions[task.name] = learn_task(task.name, task.formalism, examples, tasks.get(task.name))
    model = build_model(config, tokenizer, weights, list(tasks.values()), recipe)
    processor = PointerProcessor(model.config, tokenizer)

    model.save_pretrained(folder.start)
    processor.save_pretrained(folder.start)
    for task in rows:
        index = model.config.task_index(task.name)
        _save_own_rows(task, actions.get(task.name, []), recipe.rehearsal_rows, folder.path, index)
        _add_fingerprints(task, fingerprints)
    fingerprints.save(folder.path)
    data = [_task_data(task, utterances[task.name], actions[task.name], processor, recipe) for task in taught]
    return Plan(recipe, data, {"tasks": about})


def _read_utterances(task: TaskRows, reader: UtteranceReader) -> list[Utterance]:
    utterances = [reader.read(row.utterance) for row in task.splits[TRAIN]]
    if cut := sum(utterance.truncated for utterance in utterances):
        logger.warning("%s: %d utterances are cut to %d tokens.", task.name, cut, reader.limit)
    return utterances


def _task_data(
    task: TaskRows,
    utterances: list[Utterance],
    actions: list[list[Action]],
    processor: PointerProcessor,
    recipe: Recipe,
) -> TaskData:
    index = processor.config.task_index(task.name)
    labels = map(processor.vocabularies[index].to_ids, actions)
    features = [processor.features(utterance, index, ids) for utterance, ids in zip(utterances, labels, strict=True)]
    is_rehearsed = task.source is None
    # A published parser comes without its dev rows.
    watched = task.splits[DEV] or task.splits[TRAIN]
    dev = _sample(watched, min(recipe.dev_rows, _SMALL_SAMPLE) if is_rehearsed else recipe.dev_rows)
    return TaskData(task.name, features, dev, _sample(task.splits[TRAIN], _SMALL_SAMPLE), is_rehearsed)


def _sample(rows: list[Row], most: int) -> list[tuple[str, str]]:
    return [(row.utterance, row.target) for row in random.Random(0).sample(rows, min(most, len(rows)))]


def _save_own_rows(task: TaskRows, actions: list[list[Action]], most: int, folder: Path, index: int) -> None:
    for split in (DEV, TEST):
        save_rows(folder, index, split, filter(task.is_own, task.splits[split]))
    own = [(row, sequence) for row, sequence in zip(task.splits[TRAIN], actions, strict=True) if task.is_own(row)]
    save_rows(folder, index, TRAIN, _rehearsal_sample(own, most))


def _rehearsal_sample(examples: list[tuple[Row, list[Action]]], most: int) -> list[Row]:
    """A random sample, but rows with rare symbols come first, so that no intent or predicate is left out."""
    shown: Counter[Symbol] = Counter()
    ranked = []
    for row, actions in random.Random(0).sample(examples, len(examples)):
        symbols = {action for action in actions if isinstance(action, Symbol)}
        ranked.append((min([_LEAST_SHOWN, *(shown[symbol] for symbol in symbols)]), row))
        shown.update(symbols)
    ranked.sort(key=lambda pair: pair[0])
    return [row for _, row in ranked[:most]]


def _add_fingerprints(task: TaskRows, fingerprints: Fingerprints) -> None:
    fingerprints.trained |= fingerprints_of(task.splits[TRAIN])
    held_out = fingerprints.held_out.setdefault(task.name, {DEV: set(), TEST: set()})
    for split in (DEV, TEST):
        held_out[split] |= fingerprints_of(task.splits[split])
