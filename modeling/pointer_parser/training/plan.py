"""All that is settled before the first step, and saved so that a resumed run reads no source again."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from pointer_parser.processing_pointer import Features
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.recipe import Recipe


@dataclass
class TaskData:
    name: str
    features: list[Features]
    # Utterances and forms on which progress is measured.
    dev: list[tuple[str, str]]
    train_sample: list[tuple[str, str]]
    # It has no new rows, and is trained on only so that it does not fade.
    is_rehearsed: bool = False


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
        saved = folder.load(folder.plan_path, "Start the run again in a new folder.")
        tasks = [TaskData(**task) for task in saved["tasks"]]
        return cls(Recipe(**saved["recipe"]), tasks, saved["about"], saved["steps"])
