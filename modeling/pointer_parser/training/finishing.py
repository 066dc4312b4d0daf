"""What a run leaves in its folder: the best weights, the curves, the card and the record."""

from __future__ import annotations

import logging
import platform
from collections.abc import Iterator
from dataclasses import asdict, replace

import torch
from accelerate import Accelerator

from mr_forms.version import VERSION
from pointer_parser.calibrating import LEAST_ROWS, Calibrator, Evidence
from pointer_parser.card import CARD, has_foreign_card, write_card
from pointer_parser.records import save_json
from pointer_parser.task import Task
from pointer_parser.training.curves import draw_curves
from pointer_parser.training.loop import Loop
from pointer_parser.training.monitoring import parser_of

logger = logging.getLogger("mrkit")


def save_best(loop: Loop) -> None:
    model = loop.learner.average
    model.load_state_dict(loop.position.best_weights, strict=False)
    model.config.store_tasks(_calibrated(loop))
    weights = model.state_dict()
    if loop.plan.about["half"]:
        weights = {name: tensor.half() if tensor.is_floating_point() else tensor for name, tensor in weights.items()}
    # The configuration still says float32, so that is what fp16 weights load as.
    model.save_pretrained(loop.folder.path, state_dict=weights)
    loop.learner.processor.save_pretrained(loop.folder.path)


def _calibrated(loop: Loop) -> Iterator[Task]:
    parser = parser_of(loop.learner.average, loop.learner.processor)
    taught = {task.name: task for task in loop.plan.tasks}
    for index, task in enumerate(parser.tasks):
        data, calibrator = taught.get(task.name), Calibrator(parser, index)
        evidence = Evidence(**data.evidence) if data else Evidence()
        if len(evidence.dev) >= LEAST_ROWS and task.name not in loop.position.calibrations:
            yield replace(task, calibration=calibrator.fit(evidence))
        elif earlier := loop.position.calibrations.get(task.name, task.calibration):
            yield replace(task, calibration=calibrator.refresh(earlier, evidence))
        else:
            yield task


def _hardware(accelerator: Accelerator) -> str:
    on_gpu = accelerator.device.type == "cuda"
    device = torch.cuda.get_device_name() if on_gpu else accelerator.device.type.upper()
    if accelerator.device.type == "cpu":
        device = f"{torch.get_num_threads()} CPU threads ({platform.machine()})"
    return device if accelerator.num_processes == 1 else f"{accelerator.num_processes} processes, each on {device}"


def finish(loop: Loop) -> None:
    plan, position, folder = loop.plan, loop.position, loop.folder
    save_best(loop)
    tasks = plan.about["tasks"]
    for task, steps, rows_seen in zip(plan.tasks, position.batches, position.rows_seen, strict=True):
        if task.name in tasks:
            tasks[task.name] |= {"steps": steps, "rows_seen": rows_seen}
    record = {
        "mrkit_version": VERSION,
        "command": plan.about["command"],
        "recipe": asdict(plan.recipe),
        "tasks": tasks,
        "parameters": loop.learner.model.num_parameters(),
        "steps": position.step,
        "kept_step": position.history[position.best]["step"],
        "seconds": round(position.seconds, 1),
        "hardware": _hardware(loop.accelerator),
        "history": position.history,
    }
    draw_curves(record, folder.path)
    if has_foreign_card(folder.path):
        logger.warning("%s is not mrkit's, so it stays, and the parser has no card.", folder.path / CARD)
    else:
        write_card(record, folder.path)
    # The record is written last, and marks the run as finished.
    save_json(folder.record_path, record)
