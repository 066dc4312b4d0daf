"""A training run, from its sources to its folder."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from mr_corpora.source import OPTIONS, named_tasks, source_of
from mr_forms import MrkitError
from pointer_parser.model.processing import PointerProcessor
from pointer_parser.runtime.actions.rewrites import with_private_rewrites
from pointer_parser.storage.lexicon_file import checksum, read_lexicon
from pointer_parser.storage.loading import load_parts
from pointer_parser.storage.private import LOGS
from pointer_parser.storage.records import load_record
from pointer_parser.training.finishing import finish, save_best
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.learner import Learner
from pointer_parser.training.loop import DivergenceError, Loop
from pointer_parser.training.plan import Plan
from pointer_parser.training.planning import make_plan
from pointer_parser.training.processes import Processes, check_trackers, processes
from pointer_parser.training.recipe import Recipe, load_recipe, settings_in_file

logger = logging.getLogger("mrkit")


def train(
    tasks: Any,
    output: str | os.PathLike[str],
    recipe: str | os.PathLike[str] | Recipe = "laptop",
    *,
    start: str | os.PathLike[str] | None = None,
    lexicon: str | os.PathLike[str] | None = None,
    resume: bool = False,
    skip_invalid: bool = False,
    half: bool = False,
    device: str | None = None,
    trackers: Sequence[str] = (),
    **settings: Any,
) -> dict[str, Any]:
    """Train a parser on `tasks`, save it in `output`, and return the record of the run.

    `tasks` are SOURCEs, or `{name: rows}`. `settings` are a SOURCE's options, for every task, or change the recipe.
    `start` is a parser to fine-tune. `half` stores the weights as fp16.
    `lexicon` is a file of known values, which is stored with the parser. `device` is as for `load_parser`.
    """
    folder = RunFolder(output)
    options = {key: settings.pop(key) for key in list(settings) if key.replace("_", "-") in OPTIONS}
    sources = [source_of(task, name, **options).for_training() for name, task in named_tasks(tasks)]
    chosen = load_recipe(recipe, **settings)
    asked = {name for name, setting in settings.items() if setting is not None}
    origin = os.fspath(start) if start else None
    request = {"tasks": [source.name for source in sources], "start": origin, "half": half, **asdict(chosen)}
    known = None if lexicon is None else read_lexicon(lexicon)
    request["lexicon"] = known and checksum(known)
    check_trackers(trackers)

    def settle_plan() -> Plan | None:
        claim.enter_context(folder.claimed(resume))
        if folder.is_finished:
            logger.info("The run in %s is already finished. To train it further, use --from.", folder.path)
            return None
        if folder.plan_path.exists():
            plan = Plan.load(folder)
            stated = _not_default(request, asked)
            # A run that began in format 2 had another default for `rewrite`.
            compared = [key for key in request if key in stated or (sources and key != "rewrite")]
            _refuse_changes(plan, {key: request[key] for key in compared}, folder)
            return plan
        if not sources:
            raise MrkitError("Name what to train on, with --task SOURCE.")
        plan = make_plan(sources, chosen, asked, settings_in_file(recipe), origin, skip_invalid, folder, known)
        plan.about |= {"request": request, "half": half}
        return plan

    with processes(device) as group, ExitStack() as claim:
        if plan := group.on_main(settle_plan):
            _follow(plan, folder, group, trackers)
    return load_record(folder.path)


def _not_default(request: Mapping[str, Any], asked: set[str]) -> dict[str, Any]:
    defaults = {"tasks": [], "start": None, "lexicon": None, "half": False, **asdict(Recipe())}
    return {key: setting for key, setting in request.items() if key in asked or setting != defaults[key]}


def _refuse_changes(plan: Plan, request: Mapping[str, Any], folder: RunFolder) -> None:
    # A run from an earlier release has no record of the settings that were added since.
    saved = {**request, "lexicon": None, "half": plan.about["half"], **plan.about["request"]}
    if changed := [key for key in request if saved[key] != request[key]]:
        raise MrkitError(
            f"The run in {folder.path} has {changed[0]} = {saved[changed[0]]}, not {request[changed[0]]}. "
            "Resume it with the same options, or with --resume and --output alone."
        )


def _follow(plan: Plan, folder: RunFolder, group: Processes, trackers: Sequence[str]) -> None:
    accelerator = group.accelerator(plan.recipe.mixed_precision, trackers, folder.path / LOGS)
    model, tokenizer = load_parts(folder.start)
    model.config.store_tasks(with_private_rewrites(model.config.read_tasks(), folder.path))
    loop = Loop(plan, Learner(model, PointerProcessor(model.config, tokenizer), plan.recipe, accelerator), folder)
    if not plan.steps:
        plan.steps = loop.count_steps()
        group.on_main(lambda: plan.save(folder))
    accelerator.init_trackers("mrkit", asdict(plan.recipe))
    try:
        loop.run()
    except DivergenceError as error:
        kept = "No checkpoint was made before it."
        if loop.position.history:
            group.on_main(lambda: save_best(loop))
            kept = f"{folder.path} keeps the best weights before it, and its last checkpoint."
        raise MrkitError(f"{error} {kept} Try a lower learning rate in a new run.") from None
    else:
        group.on_main(lambda: finish(loop))
    finally:
        for tracker in accelerator.trackers:
            tracker.finish()
        accelerator.free_memory()
