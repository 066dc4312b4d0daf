"""The training loop: steps, evaluations and checkpoints."""

from __future__ import annotations

import copy
import logging
import math
import random
import statistics
import time
from dataclasses import dataclass, field
from typing import Any

import torch
from accelerate.utils import broadcast_object_list

from mr_forms import MrkitError
from mr_forms.progress import progress
from pointer_parser.evaluation.calibrating import LEAST_ROWS, Calibrator, Evidence
from pointer_parser.runtime.confidence import Calibration, Scope
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.learner import Learner
from pointer_parser.training.monitoring import measure, parser_of
from pointer_parser.training.plan import Plan
from pointer_parser.training.sampling import Batches, TaskState, draw_task, epoch_of

logger = logging.getLogger("mrkit")


class DivergenceError(MrkitError):
    """The loss is not finite."""


@dataclass
class Position:
    """How far a run has come."""

    # The number of batches, and of rows, that each task has given.
    batches: list[int]
    rows_seen: list[int]
    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)
    # The index in `history` of the evaluation whose weights are kept, and those weights.
    best: int = 0
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    # By task: the calibration that was fitted just before its dev rows were trained on.
    calibrations: dict[str, Any] = field(default_factory=dict)


class Loop:
    def __init__(self, plan: Plan, learner: Learner, folder: RunFolder) -> None:
        self.plan, self.recipe, self.learner, self.folder = plan, plan.recipe, learner, folder
        self.accelerator = learner.accelerator
        self.rows_per_step = self.recipe.batch_size * self.recipe.accumulation * self.accelerator.num_processes
        self._arrange(is_last_pass=False)
        self.position = Position([0] * len(plan.tasks), [0] * len(plan.tasks))
        if folder.state_path.exists():
            self._restore(folder.load(folder.state_path, "Delete it, and --resume trains again from the first step."))

    def _arrange(self, is_last_pass: bool) -> None:
        self._is_last_pass = is_last_pass
        self._pools = [task.pool(is_last_pass) for task in self.plan.tasks]
        self.batches = [
            Batches(
                [len(row["input_ids"]) + len(row["labels"]) for row in pool],
                self.rows_per_step,
                f"{self.recipe.seed} {task.name}",
            )
            for task, pool in zip(self.plan.tasks, self._pools, strict=True)
        ]

    def _state(self) -> dict[str, Any]:
        return {"position": vars(self.position), "learner": self.learner.state()}

    def _restore(self, state: dict[str, Any]) -> None:
        self.position = Position(**state["position"])
        self.learner.restore(state["learner"])

    def _agreed(self, value: Any) -> Any:
        """The main process's value, in every process."""
        return broadcast_object_list([value])[0]

    def count_steps(self) -> int:
        """The run's length. A time budget is turned into steps by timing a few, which are then undone."""
        recipe, tasks = self.recipe, self.plan.tasks
        if not recipe.minutes:
            sizes = [len(task.features) for task in tasks if not task.is_rehearsed]
            # Rehearsal comes on top of the steps that the new rows need.
            share = 1 - recipe.rehearsal_share * any(task.is_rehearsed for task in tasks)
            return recipe.steps or math.ceil(recipe.planned_steps(sizes, self.rows_per_step) / share)
        before, budget, times = copy.deepcopy(self._state()), 60 * recipe.minutes, list[float]()
        while self._agreed(len(times) < 4 or sum(times) < min(0.04 * budget, 30)):
            started = time.monotonic()
            self._step(10**6)
            times.append(time.monotonic() - started)
        per_row = statistics.fmean(times[1:]) * len(times) / sum(self.position.rows_seen)
        self._restore(before)
        # Parsing a row and taking its loss cost about half as much as learning from it.
        measured = recipe.evaluations * sum(len(task.dev) + len(task.train_sample) for task in self.plan.tasks)
        left = max(budget - sum(times) - measured * per_row / 2, budget / 4)
        return int(self._agreed(max(round(left / statistics.fmean(times[1:])), 1)))

    def _draw_task(self, steps: int) -> int:
        position, recipe, tasks = self.position, self.recipe, self.plan.tasks
        rehearses = random.Random(f"rehearsal {recipe.seed} {position.step}").random() < recipe.rehearsal_share
        rehearses = rehearses and any(task.is_rehearsed for task in tasks)
        group = [index for index, task in enumerate(tasks) if task.is_rehearsed == rehearses]
        per_epoch = sum(math.ceil(len(tasks[index].features) / self.rows_per_step) for index in group)
        epoch, epochs = epoch_of(position.step, steps, per_epoch)
        last = position.history[-1]["tasks"] if position.history else {}
        states = [
            TaskState(len(task.features), last.get(task.name, {}).get("dev_loss") or 1.0, epoch, epochs)
            for task in map(tasks.__getitem__, group)
        ]
        return group[draw_task(recipe.sampling, states, recipe.seed, position.step)]

    def _step(self, steps: int) -> float:
        position = self.position
        drawn = self._draw_task(steps)
        rows = [self._pools[drawn][row] for row in self.batches[drawn][position.batches[drawn]]]
        loss = self.learner.step(rows, position.step, steps)
        if not math.isfinite(loss):
            raise DivergenceError(f"The loss is not finite in step {position.step + 1}.")
        position.batches[drawn] += 1
        position.rows_seen[drawn] += len(rows)
        position.step += 1
        return loss

    def run(self) -> None:
        position, steps, recipe = self.position, self.plan.steps, self.recipe
        has_last_pass = any(task.last_pass for task in self.plan.tasks)
        turn = steps - math.ceil(recipe.last_pass_share * steps) * has_last_pass
        stops = {math.ceil(turn * (index + 1) / recipe.evaluations) for index in range(recipe.evaluations)} | {steps}
        saved = counted = time.monotonic()
        with progress("Training", steps, position.step, self.accelerator.is_main_process) as advance:
            while position.step < steps and not self._has_stalled():
                if position.step >= turn and not self._is_last_pass:
                    self._begin_last_pass()
                loss = self._step(steps)
                advance(1)
                if position.step % 20 == 0:
                    self.accelerator.log({"loss": loss}, step=position.step)
                if position.step in stops:
                    self._evaluate()
                now = time.monotonic()
                position.seconds, counted = position.seconds + now - counted, now
                if self.accelerator.is_main_process and (
                    position.step in stops or now - saved > recipe.checkpoint_seconds
                ):
                    self.folder.save(self.folder.state_path, self._state())
                    saved = time.monotonic()

    def _begin_last_pass(self) -> None:
        """From here on, dev rows are trained on too. So this is the last moment to calibrate on them."""
        position, learner = self.position, self.learner
        if self.accelerator.is_main_process and not position.calibrations:
            parser = parser_of(learner.to_evaluate(position.step, self.plan.steps), learner.processor)
            for task in self.plan.tasks:
                if task.last_pass and len((evidence := Evidence(**task.evidence)).dev) >= LEAST_ROWS:
                    calibrator = Calibrator(parser, parser.task_index(task.name))
                    fitted = calibrator.fit(evidence, self.inherited_scope(task.name))
                    position.calibrations[task.name] = fitted.to_data()
        if self.accelerator.is_main_process:
            logger.info("The last %d steps learn from the dev rows too.", self.plan.steps - position.step)
        self._arrange(is_last_pass=True)

    def inherited_scope(self, task: str) -> Scope | None:
        """That of the parser being fine-tuned, if it has out-of-scope prototypes that nothing here could make again."""
        return Calibration.from_data(self.plan.about.get("inherited_scopes", {}).get(task, {})).scope

    def _has_stalled(self) -> bool:
        return 0 < self.recipe.patience < len(self.position.history) - self.position.best

    def _evaluate(self) -> None:
        position, learner = self.position, self.learner
        tasks = [task for task in self.plan.tasks if task.train_sample]
        model = learner.to_evaluate(position.step, self.plan.steps)
        is_main = self.accelerator.is_main_process
        results = self._agreed(
            {task.name: measure(model, learner.processor, task, self._is_last_pass) for task in tasks}
            if is_main
            else None
        )
        if not all(math.isfinite(result["dev_loss"] or 0) for result in results.values()):
            raise DivergenceError(f"The dev loss is not finite after step {position.step}.")
        passes = sum(position.rows_seen) / sum(len(task.features) for task in self.plan.tasks)
        position.history.append({"step": position.step, "epoch": round(passes, 3), "tasks": results})
        if self._is_last_pass:
            position.history[-1]["trained_on_dev"] = True
        if self._is_last_pass or self._merit(results) >= self._merit_to_keep():
            position.best = len(position.history) - 1
            position.best_weights = {name: weight.to("cpu", copy=True) for name, weight in learner.averages.items()}
        flat = {f"{name}/{key}": value for name, result in results.items() for key, value in result.items()}
        self.accelerator.log({key: value for key, value in flat.items() if value is not None}, step=position.step)
        if is_main and not self._is_last_pass:
            figures = [f"{task.name} {results[task.name]['dev_exact_match']:.1f}" for task in tasks if task.dev]
            shown = f", dev exact match: {', '.join(figures)}" if figures else ""
            logger.info("Step %d of %d%s", position.step, self.plan.steps, shown)

    def _merit_to_keep(self) -> float:
        """Later weights have learned from more, so they are kept unless they are worse by more than chance."""
        best = max(self._merit(point["tasks"]) for point in self.position.history)
        rows = sum(len(task.dev) for task in self.plan.tasks)
        if self.recipe.keep == "dev-loss" or self.recipe.patience or not rows:
            return best
        share = best / 100 / rows
        return best - 100 * math.sqrt(rows * max(share * (1 - share), 0))

    def _merit(self, results: dict[str, dict[str, float]]) -> float:
        """Tasks count by their dev rows, so that the noise of a small one does not decide."""
        key, sign = ("dev_loss", -1) if self.recipe.keep == "dev-loss" else ("dev_exact_match", 1)
        return round(sign * sum(len(task.dev) * results[task.name][key] for task in self.plan.tasks if task.dev), 6)
