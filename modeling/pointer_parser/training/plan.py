"""All that is settled before the first step, and saved so that a resumed run reads no source again."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

from pointer_parser.model.processing import Features
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.recipe import NONE, Recipe

_RENAMED_SINCE_FORMAT_2 = {"late": "last_pass"}
_JOINED_SHARE = 0.2


@dataclass
class TaskDataset:
    name: str
    features: list[Features]
    # Utterances and forms on which progress is measured.
    dev: list[tuple[str, str]]
    train_sample: list[tuple[str, str]]
    # It has no new rows, and is trained on only so that it does not fade.
    is_rehearsed: bool = False
    # Rows that were made from its own, and the share of its batches that they fill.
    recombined: list[Features] = field(default_factory=list)
    recombined_share: float = 0.0
    # The dev rows that were set aside from its training rows, and join them for the last pass.
    last_pass: list[Features] = field(default_factory=list)
    # Rows of two calls, which were made from its rows of one.
    joined: list[Features] = field(default_factory=list)
    # The fields of the `Evidence` on which it is calibrated.
    evidence: dict[str, Any] = field(default_factory=dict)

    def pool(self, is_last_pass: bool) -> list[Features]:
        """What batches are drawn from. The rows of the last pass count twice, as they have less time."""
        real = self.features + self.last_pass * 2 if is_last_pass else self.features
        # Real rows are repeated until the made ones have no more than their share.
        wanted = len(self.recombined) * (1 - self.recombined_share) / self.recombined_share if self.recombined else 0
        single = _repeated(real, round(wanted)) + self.recombined
        return single + _repeated(self.joined, round(_JOINED_SHARE * len(single)))


def _repeated(rows: list[Features], least: int) -> list[Features]:
    count = max(least, len(rows)) if rows else 0
    return [rows[index * len(rows) // count] for index in range(count)]


@dataclass
class Plan:
    recipe: Recipe
    tasks: list[TaskDataset]
    # What goes into the run's record: the request, and each task's data.
    about: dict[str, Any]
    steps: int = 0

    def save(self, folder: RunFolder) -> None:
        tasks = [vars(task) for task in self.tasks]
        folder.save(folder.plan_path, vars(self) | {"recipe": asdict(self.recipe), "tasks": tasks})

    @classmethod
    def load(cls, folder: RunFolder) -> Plan:
        saved = folder.load(folder.plan_path, "Start the run again in a new folder.")
        tasks = [
            TaskDataset(**{_RENAMED_SINCE_FORMAT_2.get(key, key): stored for key, stored in task.items()})
            for task in saved["tasks"]
        ]
        # A run from an earlier release goes on without what was added since.
        recipe = Recipe(**{"base": NONE, "recombine": 0, "tagging": 0.0, "last_pass_share": 0.0} | saved["recipe"])
        return cls(recipe, tasks, saved["about"], saved["steps"])
