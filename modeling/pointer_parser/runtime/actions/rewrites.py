"""Between a user's forms and the rewritten ones that a task has learned. Only the way there needs mrkit."""

from __future__ import annotations

import importlib
import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mr_forms.rewrites.undoing.form_items import RestoreError
from mr_forms.rewrites.undoing.restoring import undo
from pointer_parser.runtime.actions.form_spacing import respace
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.task import StoredRewrites, Task

# Among a run's private files: by task, the part of its rewrites that config.json leaves out.
PRIVATE_REWRITES = "rewriting.json"


def stored_rewrites(chain: Any) -> StoredRewrites | None:
    return StoredRewrites(chain.names, json.dumps(chain.to_data(), separators=(",", ":"))) if chain.names else None


def with_private_rewrites(tasks: Iterable[Task], folder: Path) -> list[Task]:
    """Tasks that rewrite forms just as in training, if the folder has what that takes."""
    path = folder / PRIVATE_REWRITES
    try:
        private = json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError:
        raise InputError(f"{path} is cut off or damaged. Put a whole copy back, or move it away.") from None
    return [
        replace(task, rewrites=task.rewrites.with_private(private[task.name]))
        if task.rewrites and task.name in private
        else task
        for task in tasks
    ]


class TaskRewrites:
    def __init__(self, task: Task) -> None:
        self._task = task
        self.names: list[str] = list(task.rewrites.names) if task.rewrites else []

    @cached_property
    def data(self) -> dict[str, Any]:
        assert self._task.rewrites
        return dict(json.loads(self._task.rewrites.chain))

    def undo(self, form: str) -> str | None:
        """The form in the user's own notation, or None if there is no way back."""
        if not self.names:
            return form
        task = self._task
        try:
            # A grammar may need the spaces that actions leave out before the last brackets.
            spaced = respace(form, task.notation, task.form_spacing) if task.grammar else form
            return undo(spaced, self.data, task.notation)
        except RestoreError:
            return None

    def apply(self, form: str, utterance: str) -> str:
        return str(self.chain.apply(form, utterance)) if self.names else form

    @cached_property
    def chain(self) -> Any:
        """The `mr_forms.rewrites.Chain` of the task's first run."""
        if not (find_spec("mr_forms") and find_spec("mr_forms.rewrites")):
            raise InputError(
                f"The task '{self._task.name}' learned rewritten forms ({', '.join(self.names)}), and only mrkit can "
                "rewrite more of them. Install or upgrade mrkit to encode forms. Parsing does not need it."
            )
        formalism = importlib.import_module("pointer_parser.storage.formalism").formalism_of(self._task)
        return importlib.import_module("mr_forms.rewrites").Chain(formalism, self.data)
