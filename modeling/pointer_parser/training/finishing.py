"""What a run leaves in its folder: the best weights, the curves, the card and the record."""

from __future__ import annotations

import logging
import platform
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from mr_forms.version import VERSION
from pointer_parser.evaluation.calibrating import LEAST_ROWS, Calibrator, Evidence
from pointer_parser.runtime.confidence import Calibration
from pointer_parser.runtime.migrations import FORMAT_VERSION, migrate_calibration
from pointer_parser.runtime.task import Task
from pointer_parser.storage.card import has_foreign_card, write_card
from pointer_parser.storage.loading import CONFIG, read_config
from pointer_parser.storage.private import save_private_rewrites
from pointer_parser.storage.records import CARD, checked_record, save_record
from pointer_parser.storage.sharing import save_checkpoint
from pointer_parser.storage.updating import updating
from pointer_parser.training.curves import draw_curves
from pointer_parser.training.detecting import teach_detector
from pointer_parser.training.loop import Loop
from pointer_parser.training.monitoring import parser_of

logger = logging.getLogger("mrkit")

# The base's detector has only to learn which wordings are commands to this parser.
_MADE_REQUESTS, _DETECTOR_STEPS, _DETECTOR_RATE = 150, 120, 5e-4


def save_best(loop: Loop) -> None:
    """Of a run that cannot go on."""
    with updating(loop.folder.path / CONFIG) as draft:
        _write_parser(loop, draft)


def _write_parser(loop: Loop, folder: Path) -> None:
    model = loop.learner.average
    model.load_state_dict(loop.position.best_weights, strict=False)
    if commands := _single_commands(loop):
        teach_detector(model, loop.learner.processor, commands, _MADE_REQUESTS, _DETECTOR_STEPS, _DETECTOR_RATE)
    tasks = list(_calibrated(loop))
    model.config.store_tasks(tasks)
    model.mark_calibrated()
    weights = model.state_dict()
    if loop.plan.about["half"]:
        weights = {name: tensor.half() if tensor.is_floating_point() else tensor for name, tensor in weights.items()}
    # The configuration still says float32, so that is what fp16 weights load as.
    save_checkpoint(model, loop.learner.processor, folder, weights)
    # A run that began in format 2 has them in its configuration.
    save_private_rewrites(folder, tasks)


def _single_commands(loop: Loop) -> list[str]:
    with_commands = {task.name for task in loop.learner.processor.tasks if task.commands}
    evidence = [Evidence(**task.evidence) for task in loop.plan.tasks if task.name in with_commands]
    return [
        text for own in evidence for text, calls in zip(own.trained_on, own.intents, strict=True) if len(calls) == 1
    ]


def _calibrated(loop: Loop) -> Iterator[Task]:
    parser, position = parser_of(loop.learner.average, loop.learner.processor), loop.position
    taught = {task.name: task for task in loop.plan.tasks}
    had_last_pass = position.history[position.best].get("trained_on_dev")
    for index, task in enumerate(parser.tasks):
        data, calibrator = taught.get(task.name), Calibrator(parser, index)
        evidence = Evidence(**data.evidence) if data else Evidence()
        if had_last_pass and data and data.last_pass:
            before = Calibration.from_data(migrate_calibration(position.calibrations.get(task.name, {})))
            fitted = calibrator.refresh(before, evidence)
        elif calibrator.can_fit(evidence):
            fitted = calibrator.fit(evidence, loop.inherited_scope(task.name))
        else:
            fitted = Calibration()
        if loop.recipe.calibrate and not fitted.to_data():
            logger.warning(
                "%s has no confidence or scope, for want of %d dev rows that it was not trained on. "
                "`mrkit calibrate` can fit them to new rows.",
                *(task.name, LEAST_ROWS),
            )
        yield replace(task, calibration=fitted)


def _hardware(accelerator: Accelerator) -> str:
    on_gpu = accelerator.device.type == "cuda"
    device = torch.cuda.get_device_name(accelerator.device) if on_gpu else accelerator.device.type.upper()
    if accelerator.device.type == "cpu":
        device = f"{torch.get_num_threads()} CPU threads ({platform.machine()})"
    return device if accelerator.num_processes == 1 else f"{accelerator.num_processes} processes, each on {device}"


def finish(loop: Loop) -> None:
    """The record marks the run as finished. If a file cannot be written, none is, and the run can be resumed."""
    folder = loop.folder
    with updating(folder.record_path) as draft:
        _write_parser(loop, draft)
        config = read_config(draft)
        record = checked_record(_record(loop) | {"weights_checksum": config["weights_checksum"]}, config, folder.path)
        draw_curves(record, draft)
        if has_foreign_card(folder.path):
            logger.warning("%s is not mrkit's, so it stays, and the parser has no card.", folder.path / CARD)
        else:
            write_card(record, draft)
        save_record(draft, record, config["weights_checksum"])


def _record(loop: Loop) -> dict[str, Any]:
    plan, position = loop.plan, loop.position
    tasks = plan.about["tasks"]
    for task, steps, rows_seen in zip(plan.tasks, position.batches, position.rows_seen, strict=True):
        if task.name in tasks:
            tasks[task.name] |= {"steps": steps, "rows_seen": rows_seen}
    # A run that began in an earlier format makes a record of that format, to be migrated like any other.
    began = {"format_version": FORMAT_VERSION} if "own_data" in plan.about else {}
    return {
        **plan.about,
        **began,
        "mrkit_version": VERSION,
        "recipe": asdict(plan.recipe),
        "parameters": loop.learner.model.num_parameters(),
        "steps": position.step,
        "kept_step": position.history[position.best]["step"],
        "seconds": round(position.seconds, 1),
        "hardware": _hardware(loop.accelerator),
        "history": position.history,
    }
