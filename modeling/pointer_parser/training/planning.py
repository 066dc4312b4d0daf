"""From sources to a plan: rows, the leak guard, rewrites, symbols, and the model to start from."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from mr_corpora.source import Source
from mr_corpora.splits import DEV, TEST, TRAIN, hold_out
from mr_forms import MrkitError
from pointer_parser.fingerprints import Fingerprints, fingerprints_of
from pointer_parser.lexicon import Lexicon
from pointer_parser.lexicon_rows import with_lexicon
from pointer_parser.loading import find_folder, load_parts
from pointer_parser.processing_pointer import PointerProcessor
from pointer_parser.records import save_rows
from pointer_parser.task import Task
from pointer_parser.training.building import build_model, load_encoder
from pointer_parser.training.feeding import Lesson
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.inheriting import Inheritance
from pointer_parser.training.plan import Plan
from pointer_parser.training.recipe import Recipe
from pointer_parser.training.rewriting import choose_chains
from pointer_parser.training.tasks import TaskRows, choose_late_rows, guard_against_leaks, read_sources


def make_plan(
    sources: Sequence[Source],
    recipe: Recipe,
    asked: Collection[str],
    start: str | None,
    skip_invalid: bool,
    folder: RunFolder,
    lexicon: Lexicon | None = None,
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
        rows = earlier.join(rows, recipe.rehearsal_rows, skip_invalid)
        fingerprints = earlier.fingerprints
    else:
        rows = [replace(task, splits=hold_out(task.splits, task.name)) for task in rows]
        recipe = recipe.for_rows(sum(len(task.splits[TRAIN]) for task in rows))
        config, tokenizer, weights = load_encoder(recipe)
        recipe = replace(recipe, encoder_layers=config.encoder_config.num_hidden_layers)
        fingerprints = Fingerprints()
    guard_against_leaks(rows)
    if recipe.last_pass_share and recipe.keep == "dev-exact-match" and not recipe.patience:
        choose_late_rows(rows, fingerprints)

    known = {task.name: task for task in config.read_tasks()}
    chains = choose_chains(rows, known, recipe.rewrite, "rewrite" in asked)
    reader = PointerProcessor(config, tokenizer).reader
    taught = [task for task in rows if task.splits[TRAIN]]
    lessons = {task.name: Lesson(task, known.get(task.name), reader, chains.get(task.name)) for task in taught}
    tasks = _learned_tasks(known, lessons, lexicon)
    model = build_model(config, tokenizer, weights, tasks, recipe)
    processor = PointerProcessor(model.config, tokenizer)
    model.save_pretrained(folder.start)
    processor.save_pretrained(folder.start)

    seen = set(fingerprints.trained)
    for task in rows:
        _save_own_rows(task, lessons.get(task.name), recipe, folder, model.config.task_index(task.name))
        _add_fingerprints(task, fingerprints)
    fingerprints.save(folder.path)

    taken = fingerprints.trained.union(*map(fingerprints.held_by, fingerprints.held_out))
    data = {name: lesson.data(processor, recipe, seen, taken) for name, lesson in lessons.items()}
    about = dict(earlier.rows.record["tasks"]) if start else {}
    for task in filter(lambda task: task.source, rows):
        added: dict[str, object] = {"recombined": len(data[task.name].recombined), "late": len(task.late)}
        added["rewrites"] = chains[task.name].names if task.name in chains else []
        about[task.name] = (earlier.describe(task) if start else task.description) | added
    return Plan(recipe, list(data.values()), {"tasks": about})


def _learned_tasks(known: dict[str, Task], lessons: dict[str, Lesson], lexicon: Lexicon | None) -> list[Task]:
    tasks = known | {name: lesson.task for name, lesson in lessons.items()}
    for gained in with_lexicon(list(tasks.values()), lexicon) if lexicon else ():
        lesson = lessons.get(gained.name)
        tasks[gained.name] = lesson.learn_with(gained.lexicon) if lesson else gained
    return list(tasks.values())


def _save_own_rows(task: TaskRows, lesson: Lesson | None, recipe: Recipe, folder: RunFolder, index: int) -> None:
    for split in (DEV, TEST):
        save_rows(folder.path, index, split, filter(task.is_own, task.splits[split]))
    if lesson:
        save_rows(folder.path, index, TRAIN, lesson.rehearsal_sample(recipe.rehearsal_rows))


def _add_fingerprints(task: TaskRows, fingerprints: Fingerprints) -> None:
    fingerprints.trained |= fingerprints_of([*task.splits[TRAIN], *task.late])
    held_out = fingerprints.held_out.setdefault(task.name, {DEV: set(), TEST: set()})
    for split in (DEV, TEST):
        held_out[split] |= fingerprints_of(task.splits[split])
