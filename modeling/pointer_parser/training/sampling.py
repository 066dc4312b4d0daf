"""Which task a step trains on, and on which rows. Both depend only on the seed and a count, so a run can resume."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple


class TaskState(NamedTuple):
    """What a sampler may know of a task."""

    rows: int
    # 1 before the first evaluation.
    dev_loss: float = 1.0
    epoch: int = 1
    epochs: int = 1


def epoch_of(step: int, steps: int, per_epoch: int) -> tuple[int, int]:
    """A step's epoch, and how many there are. Within a single epoch each step counts as one, so that it anneals."""
    length = per_epoch if steps > per_epoch else 1
    return step // length + 1, math.ceil(steps / length)


def _annealed(task: TaskState) -> float:
    return float(task.rows ** (1 - 0.8 * (task.epoch - 1) / max(task.epochs - 1, 1)))


# A task's weight under each strategy of the paper's section 4.1.
SAMPLERS: dict[str, Callable[[TaskState], float]] = {
    "uniform": lambda task: 1.0,
    "proportional": lambda task: task.rows,
    "log-proportional": lambda task: math.log(task.rows),
    "square-root": lambda task: math.sqrt(task.rows),
    "power": lambda task: task.rows**0.75,
    "annealed": _annealed,
    "inverse": lambda task: 1 / task.rows,
    "loss": lambda task: task.dev_loss,
}


def probabilities(sampler: str, tasks: Sequence[TaskState]) -> list[float]:
    weights = [SAMPLERS[sampler](task) for task in tasks]
    return [weight / sum(weights) if any(weights) else 1 / len(weights) for weight in weights]


def expected_rows(sampler: str, sizes: Sequence[int], rows_in_run: float) -> list[float]:
    """How many of a run's rows each task gives, if the sampler keeps its first weights."""
    return [chance * rows_in_run for chance in probabilities(sampler, [TaskState(size) for size in sizes])]


def draw_task(sampler: str, tasks: Sequence[TaskState], seed: int, step: int) -> int:
    return random.Random(f"task {seed} {step}").choices(range(len(tasks)), probabilities(sampler, tasks))[0]


class Batches:
    """One task's endless batches of row numbers. Each pass shows every row once, beside rows of similar length."""

    _POOL = 24

    def __init__(self, lengths: Sequence[int], size: int, seed: str) -> None:
        self.lengths, self.seed = lengths, seed
        self.per_pass = math.ceil(len(lengths) / size)
        self._pass: tuple[int, list[list[int]]] = (-1, [])

    def __getitem__(self, number: int) -> list[int]:
        current, index = divmod(number, self.per_pass)
        if self._pass[0] != current:
            self._pass = current, self._arrange(random.Random(f"rows {self.seed} {current}"))
        return self._pass[1][index]

    def _arrange(self, rng: random.Random) -> list[list[int]]:
        rows = rng.sample(range(len(self.lengths)), len(self.lengths))
        bounds = [len(rows) * index // self.per_pass for index in range(self.per_pass + 1)]
        # Sorting all of a small task would make the same batches in every pass.
        pool = min(self._POOL, math.ceil(self.per_pass / 3))
        for first in range(0, self.per_pass, pool):
            start, end = bounds[first], bounds[min(first + pool, self.per_pass)]
            rows[start:end] = sorted(rows[start:end], key=self.lengths.__getitem__)
        return [rows[bounds[index] : bounds[index + 1]] for index in rng.sample(range(self.per_pass), self.per_pass)]
