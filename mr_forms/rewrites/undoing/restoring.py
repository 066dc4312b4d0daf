"""The way back from a rewritten form to the user's own notation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .form_items import Items, RestoreError, flatten, nest, refuse_if_long
from .form_queries import refuse_stray_stops
from .form_structure import CLAUSES, Structure, Syntax
from .form_tokens import Notation
from .undo_factor import undo_factor
from .undo_habits import alias_tables, name_tables, number_variables, sort_conjuncts
from .undo_implied import undo_implied
from .undo_joins import undo_joins
from .undo_values import undo_values

__all__ = ["RestoreError", "undo"]

# By the names that stored chains give them. A rewrite whose forms are valid as they stand needs none.
STEPS: dict[str, Callable[[Items, Mapping[str, Any], Syntax], Items]] = {
    "factor": undo_factor,
    "implied": undo_implied,
    "joins": undo_joins,
    "values": undo_values,
    "sort conjuncts": sort_conjuncts,
    "number variables": number_variables,
    "alias tables": alias_tables,
    "name tables": name_tables,
}


def undo(form: str, data: Mapping[str, Any], notation: Notation) -> str:
    """The form in the notation of the training forms. `data` is a chain's `to_data()`.

    Any text either comes back, or raises `RestoreError`.
    """
    if not data["steps"]:
        return form
    tokens = notation.split(form)
    if kept := kept_verbatim(tokens, notation):
        return notation.join(kept)
    if not tokens:
        raise RestoreError("the form is empty")
    refuse_if_long(len(tokens))
    syntax = Syntax(notation, Structure(**data["structure"]))
    try:
        items = read_items(tokens, syntax)
        for name, learned in data["steps"]:
            items = STEPS[name](items, learned, syntax)
        restored = flatten(items)
    except RecursionError:
        raise RestoreError("the form is nested too deeply") from None
    return form if restored == tokens else notation.join(restored)


def read_items(tokens: list[str], syntax: Syntax) -> Items:
    if syntax.structure.family == CLAUSES:
        refuse_stray_stops(tokens)
    return nest(tokens, syntax.notation)


def verbatim_marks(notation: Notation) -> tuple[list[str], list[str]]:
    """What stands before and after a form that was left alone, but that undoing would change."""
    if notation.is_json:
        return ["{", '"verbatim"', ":"], ["}"]
    if notation.head:
        return ["verbatim", "("] if notation.head == "before" else ["(", "verbatim"], [")"]
    return ["VERBATIM"], []


def kept_verbatim(tokens: list[str], notation: Notation) -> list[str]:
    """The tokens between those marks, if there are any."""
    before, after = verbatim_marks(notation)
    end = len(tokens) - len(after)
    return tokens[len(before) : end] if tokens[: len(before)] == before and tokens[end:] == after else []
