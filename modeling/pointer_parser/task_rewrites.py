"""Between a user's forms and the rewritten ones that a task has learned. Only the way there needs mrkit."""

from __future__ import annotations

import importlib
import json
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from .restoring import RestoreError, undo
from .task import InputError, Task


def stored_rewrites(chain: Any) -> dict[str, Any]:
    """What `Task.rewrites` holds. The chain is JSON text, since transformers would sort the keys of an object."""
    return {"names": chain.names, "chain": json.dumps(chain.to_data(), separators=(",", ":"))} if chain.names else {}


class TaskRewrites:
    def __init__(self, task: Task) -> None:
        self._task = task
        self.names: list[str] = list(task.rewrites.get("names", ()))

    @cached_property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self._task.rewrites["chain"]))

    def undo(self, form: str) -> str | None:
        """The form in the user's own notation, or None if there is no way back."""
        try:
            return undo(form, self.data, self._task.notation) if self.names else form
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
        formalism = importlib.import_module("pointer_parser.stored_formalism").formalism_of(self._task)
        return importlib.import_module("mr_forms.rewrites").Chain(formalism, self.data)
