"""All that is settled before the first step, and saved so that a resumed run reads no source again."""

from __future__ import annotations

import logging
import random
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from mr_corpora.source import CorpusSource, Source
from mr_corpora.splits import DEV, TEST, TRAIN
from mr_forms import MrkitError
from pointer_parser.loading import load_parts, load_record
from pointer_parser.processing_pointer import Features, PointerProcessor
from pointer_parser.training.building import build_model, load_encoder
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.recipe import Recipe
from pointer_parser.training.symbols import learn_task
from pointer_parser.training.tasks import Task, read_tasks
from pointer_parser.vocabulary import Vocabulary

logger = logging.getLogger("mrkit")

_TRAIN_SAMPLE = 100
_SHAPE = ("architecture", "decoder_layers", "decoder_size", "decoder_heads", "decoder_feedforward")


@dataclass
class TaskData:
    name: str
    features: list[Features]
    # Utterances and forms on which progress is measured.
    dev: list[tuple[str, str]]
    train_sample: list[tuple[str, str]]


@dataclass
class Plan:
    recipe: Recipe
    tasks: list[TaskData]
    # What goes into the run's record: the request, and each task's data.
    about: dict[str, Any]
    steps: int = 0

    def save(self, folder: RunFolder) -> None:
        tasks = [vars(task) for task in self.tasks]
        folder.save(folder.plan_path, vars(self) | {"recipe": asdict(self.recipe), "tasks": tasks})

    @classmethod
    def load(cls, folder: RunFolder) -> Plan:
        saved = folder.load(folder.plan_path)
        tasks = [TaskData(**task) for task in saved["tasks"]]
        return cls(Recipe(**saved["recipe"]), tasks, saved["about"], saved["steps"])


def make_plan(
    sources: Sequence[Source], recipe: Recipe, start: str | None, skip_invalid: bool, folder: RunFolder
) -> Plan:
    """Read the tasks, build the model, and put it in the folder. Bad input leaves nothing behind."""
    if recipe.architecture == "single" and len(sources) > 1:
        raise MrkitError("The architecture 'single' takes one task. Use 1-to-1 or 1-to-n for several.")
    tasks = read_tasks(sources, skip_invalid)
    if start:
        trained, tokenizer = load_parts(start)
        config, weights = trained.config, trained.state_dict()
    else:
        config, tokenizer, weights = load_encoder(recipe)
    earlier = load_record(start) if start else {"tasks": {}}
    reader = PointerProcessor(config, tokenizer)
    entries = {entry["name"]: entry for entry in config.tasks}
    encoded = []
    for task in tasks:
        name, formalism, rows = task.source.name, task.source.formalism, task.splits[TRAIN]
        if name in entries and entries[name]["notation"] != formalism.notation.name:
            raise MrkitError(
                f"{start} already has a task '{name}' in {entries[name]['formalism']}. Choose another name."
            )
        readings = [reader.read(row.utterance) for row in rows]
        if cut := sum(reading.truncated for reading in readings):
            logger.warning("%s: %d utterances are cut to %d tokens.", name, cut, config.max_utterance_tokens)
        examples = [(reading.words, row.target) for reading, row in zip(readings, rows, strict=True)]
        entries[name], sequences = learn_task(name, formalism, examples, entries.get(name))
        encoded.append((readings, map(Vocabulary(entries[name]).to_ids, sequences)))
    model = build_model(config, tokenizer, weights, list(entries.values()), recipe)
    processor = PointerProcessor(model.config, tokenizer)
    data = []
    for task, (readings, labels) in zip(tasks, encoded, strict=True):
        index = model.config.task_index(task.source.name)
        features = [processor.features(reading, index, ids) for reading, ids in zip(readings, labels, strict=True)]
        data.append(
            TaskData(
                task.source.name, features, _sample(task, DEV, recipe.dev_rows), _sample(task, TRAIN, _TRAIN_SAMPLE)
            )
        )

    folder.create()
    model.save_pretrained(folder.start)
    processor.save_pretrained(folder.start)
    _save_held_out(tasks, model.config.task_names, start, folder)
    if start:
        recipe = replace(recipe, **{name: getattr(model.config, name) for name in _SHAPE})
        recipe = replace(recipe, encoder=earlier.get("recipe", {}).get("encoder", start))
    recipe = replace(recipe, encoder_layers=model.config.encoder_config.num_hidden_layers)
    return Plan(recipe, data, {"tasks": earlier["tasks"] | {task.source.name: task.description for task in tasks}})


def _sample(task: Task, split: str, most: int) -> list[tuple[str, str]]:
    rows = task.splits[split]
    return [(row.utterance, row.target) for row in random.Random(0).sample(rows, min(most, len(rows)))]


def _save_held_out(tasks: Sequence[Task], names: list[str], start: str | None, folder: RunFolder) -> None:
    """A public corpus can be read again, and its licence may forbid passing rows on with the parser."""
    if start and (earlier := RunFolder(start).held_out_path(0, DEV).parent).is_dir():
        shutil.copytree(earlier, folder.path / earlier.name, dirs_exist_ok=True)
    for task in tasks:
        if not isinstance(task.source, CorpusSource) or task.source.config.own_copy:
            for split in (DEV, TEST):
                rows = [(row.utterance, row.target) for row in task.splits[split]]
                folder.save_held_out(names.index(task.source.name), split, rows)
