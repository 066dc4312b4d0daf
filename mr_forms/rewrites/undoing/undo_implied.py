"""Putting back the conjuncts that always come with another.

A rule's `when` and `then` are tokens, in which a number stands for a variable or a value. An empty `when` always holds.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mr_forms.rewrites.undoing.form_conjuncts import map_conjunctions
from mr_forms.rewrites.undoing.form_items import Items, flatten, nest
from mr_forms.rewrites.undoing.form_structure import Syntax

Pattern = Sequence[str | int]


def undo_implied(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    def restore(conjuncts: list[Items], is_outermost: bool) -> list[Items]:
        restored = list(conjuncts)
        for cause, effect, place in implications(conjuncts, is_outermost, data, syntax):
            if effect not in restored:
                beside = restored.index(cause) if cause else 0
                index = {"first": 0, "before": beside, "after": beside + 1, "last": len(restored)}[place]
                restored.insert(index, effect)
        return restored

    return map_conjunctions(items, syntax, restore)


def implications(
    conjuncts: Sequence[Items], is_outermost: bool, data: Mapping[str, Any], syntax: Syntax
) -> Iterator[tuple[Items, Items, str]]:
    """Each conjunct that implies another, with that one and where it goes."""
    rules = data["outermost" if is_outermost else "inner"]
    for conjunct in [(), *conjuncts] if rules else ():
        tokens = flatten(conjunct)
        for rule in rules.get(str(len(tokens)), ()):
            if (terms := _match(rule["when"], tokens, syntax)) is not None:
                implied = [terms[part] if isinstance(part, int) else part for part in rule["then"]]
                yield conjunct, nest(implied, syntax.notation), rule["place"]


def _match(pattern: Pattern, tokens: Sequence[str], syntax: Syntax) -> dict[int, str] | None:
    terms: dict[int, str] = {}
    for part, token in zip(pattern, tokens, strict=True):
        if part == token:
            continue
        if isinstance(part, str) or token in syntax.notation.bracket_tokens or terms.setdefault(part, token) != token:
            return None
    return terms
