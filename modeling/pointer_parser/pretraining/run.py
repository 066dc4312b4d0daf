"""The run that makes the base. It resumes if it is stopped."""

from __future__ import annotations

import os
import random
from dataclasses import replace

import numpy as np
import torch

from mr_corpora.atomic import replacing
from mr_corpora.splits import TRAIN
from pointer_parser.model.modeling import SymbolTable
from pointer_parser.model.pipeline import TorchEngine
from pointer_parser.model.processing import PointerProcessor
from pointer_parser.pretraining.blank import favour_like_texts, fork_encoder
from pointer_parser.pretraining.mixture import kept_tasks, single_commands, teaching_tasks
from pointer_parser.storage.loading import load_parts
from pointer_parser.storage.private import LOGS
from pointer_parser.training.augmentation.commands import joined_rows
from pointer_parser.training.building import build_model, load_encoder
from pointer_parser.training.dataset import DatasetBuilder
from pointer_parser.training.detecting import teach_detector
from pointer_parser.training.finishing import finish
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.learner import Learner
from pointer_parser.training.loop import Loop
from pointer_parser.training.plan import Plan, TaskDataset
from pointer_parser.training.planning import learned_tasks
from pointer_parser.training.processes import processes
from pointer_parser.training.recipe import Recipe

_BRANCH_LAYERS, _CENTRE_ROWS = 3, 3000
_MADE_REQUESTS, _DETECTOR_STEPS, _DETECTOR_RATE = 6000, 3000, 2e-3
# A higher rate in the branch, or less dropout, fits these tasks better and new ones worse.
RECIPE = Recipe(
    encoder_layers=0,
    sampling="proportional",
    batch_size=48,
    steps=6400,
    learning_rate=8e-4,
    encoder_learning_rate=2e-4,
    warmup_share=0.02,
    word_dropout=0.03,
    tagging=1.0,
    recombine=0,
    last_pass_share=0.0,
    evaluations=4,
    dev_rows=100,
)


def make_plan(folder: RunFolder, recipe: Recipe) -> Plan:
    config, tokenizer, weights = load_encoder(recipe)
    fork_encoder(config, weights, _BRANCH_LAYERS)
    reader, builders = PointerProcessor(config, tokenizer).reader, []
    for rows in [*kept_tasks(), *teaching_tasks()]:
        rows.joined = joined_rows(rows.splits[TRAIN], rows.formalism, len(rows.splits[TRAIN]) // 4, recipe.seed)
        builders.append(DatasetBuilder(rows, None, reader, None))
    tasks = learned_tasks({}, {own.rows.name: own for own in builders}, None, recipe)
    model = build_model(config, tokenizer, weights, tasks, recipe, {own.rows.name: own.labels() for own in builders})
    favour_like_texts(model)
    processor = PointerProcessor(model.config, tokenizer)
    with replacing(folder.start) as draft:
        model.save_pretrained(draft)
        processor.save_pretrained(draft)
    data = [
        own.data(processor, recipe, (), 0)
        if own.rows.source
        else TaskDataset(own.rows.name, own.features(processor), [], [])
        for own in builders
    ]
    about = {own.rows.name: own.rows.description for own in builders if own.rows.source}
    return Plan(recipe, data, {"tasks": about, "own_data": False, "half": True, "is_base": True}, recipe.steps)


def pretrain(output: str | os.PathLike[str], recipe: Recipe = RECIPE) -> None:
    folder = RunFolder(output)
    with processes() as group, folder.claimed(resume=True):
        if folder.is_finished:
            return
        if folder.plan_path.exists():
            plan = Plan.load(folder)
        else:
            (plan := make_plan(folder, recipe)).save(folder)
        model, tokenizer = load_parts(folder.start)
        # With vectors of their own, symbols would not need their texts.
        for table in model.symbols:
            assert isinstance(table, SymbolTable)
            table.vectors.weight.requires_grad_(False)
        accelerator = group.accelerator(plan.recipe.mixed_precision, (), folder.path / LOGS)
        loop = Loop(plan, Learner(model, PointerProcessor(model.config, tokenizer), plan.recipe, accelerator), folder)
        loop.run()
        _keep_own_tasks(loop)
        _teach_requests(loop.learner)
        finish(loop)


def _keep_own_tasks(loop: Loop) -> None:
    """They stand first, and the very first is meant where none is named."""
    learner, position, count = loop.learner, loop.position, len(loop.plan.about["tasks"])
    weights = learner.average.state_dict() | position.best_weights
    weights["task_tokens.weight"] = weights["task_tokens.weight"][:count]
    tasks = [replace(task, is_default=not index) for index, task in enumerate(learner.processor.tasks[:count])]
    tokenizer = learner.processor.tokenizer
    model = build_model(learner.average.config, tokenizer, weights, tasks, loop.recipe, {})
    loop.learner = Learner(model, PointerProcessor(model.config, tokenizer), loop.recipe, loop.accelerator)
    del loop.plan.tasks[count:], position.batches[count:], position.rows_seen[count:]
    position.best_weights = {}


def _teach_requests(learner: Learner) -> None:
    """What requests of all kinds have in common, and which wordings are no command or several."""
    model, processor, commands = learner.average, learner.processor, single_commands()
    assert model.branch is not None
    engine, sample = TorchEngine(model, processor), random.Random(0).sample(commands, _CENTRE_ROWS)
    batches = (list(map(processor.read, sample[start : start + 100])) for start in range(0, len(sample), 100))
    vectors = [summary.vector for batch in batches for summary in engine.encode(batch, 0).summaries()]
    model.branch.centre += torch.from_numpy(np.mean(vectors, 0)).to(model.device)
    teach_detector(model, processor, commands, _MADE_REQUESTS, _DETECTOR_STEPS, _DETECTOR_RATE)
