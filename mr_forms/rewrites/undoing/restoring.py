"""The way back from a rewritten form to the user's own notation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from mr_forms.notation import Notation
from mr_forms.rewrites.undoing.form_items import Items, RestoreError, flatten, nest, refuse_if_long
from mr_forms.rewrites.undoing.form_queries import refuse_stray_stops
from mr_forms.rewrites.undoing.form_structure import CLAUSES, Structure, Syntax
from mr_forms.rewrites.undoing.grammar_syntax import syntax_of
from mr_forms.rewrites.undoing.undo_conventions import alias_tables, name_tables, number_variables, sort_conjuncts
from mr_forms.rewrites.undoing.undo_factor import undo_factor
from mr_forms.rewrites.undoing.undo_implied import undo_implied
from mr_forms.rewrites.undoing.undo_joins import undo_joins
from mr_forms.rewrites.undoing.undo_values import undo_values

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
    if kept := kept_verbatim(form, notation):
        return kept
    if not (written := notation.split(form)):
        raise RestoreError("the form is empty")
    refuse_if_long(len(written))
    syntax = syntax_of(notation, Structure(**data["structure"]))
    try:
        items = given = read_items(form, syntax)
        for name, learned in data["steps"]:
            items = STEPS[name](items, learned, syntax)
        restored = flatten(items)
        return form if restored == flatten(given) else syntax.join(restored)
    except RecursionError:
        raise RestoreError("the form is nested too deeply") from None


def read_items(form: str, syntax: Syntax) -> Items:
    tokens = syntax.split(form)
    if syntax.structure.family == CLAUSES:
        refuse_stray_stops(tokens)
    return nest(tokens, syntax.notation)


def _verbatim_marks(notation: Notation) -> tuple[list[str], list[str]]:
    if notation.is_json:
        return ["{", '"verbatim"', ":"], ["}"]
    if notation.head:
        return ["verbatim", "("] if notation.head == "before" else ["(", "verbatim"], [")"]
    return ["VERBATIM"], []


def marked_verbatim(form: str, notation: Notation) -> str:
    """A form that was left alone, but that undoing would change, between marks that say so."""
    before, after = _verbatim_marks(notation)
    return notation.join([*before, *(notation.split(form) if notation.space else [form]), *after])


def kept_verbatim(form: str, notation: Notation) -> str:
    """What stands between those marks, if there are any."""
    before, after = _verbatim_marks(notation)
    if notation.space:
        tokens = notation.split(form)
    else:  # Every character counts, and a quote mark may open no string.
        before, after, tokens = [*"".join(before)], [*"".join(after)], [*form.strip()]
    end = len(tokens) - len(after)
    return notation.join(tokens[len(before) : end]) if tokens[: len(before)] == before and tokens[end:] == after else ""
