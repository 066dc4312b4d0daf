"""Whether a form is well formed: by its formalism's own reader, wherever mrkit is installed."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import Any

from pointer_parser.runtime.schema.matching import is_valid
from pointer_parser.runtime.task import Task


def reader_of(task: Task) -> Callable[[str, bool], bool]:
    """It takes a form, and whether the search finished that. The reader is imported when it is first needed."""

    @cache
    def formalism() -> Any:
        if not find_spec("mr_forms"):
            return None
        # The installed mrkit may be older than this code.
        find = getattr(importlib.import_module("mr_forms.registry"), "stored_formalism", None)
        return find and find(task.formalism, task.grammar)

    def is_well_formed(form: str, finished: bool) -> bool:
        if task.schema:
            return is_valid(task.schema, form)
        return bool(formalism().reads(form)) if formalism() else finished and task.notation.is_balanced(form)

    return is_well_formed
