"""ISS rewards a notation for throwing meaning away, so aligned candidates are checked for questions that they merge."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import cache

from metric_iss.templates import Templates, Units
from mr_forms import Tree

_Shape = tuple[str, tuple["_Shape", ...]]


def merged_questions(candidates: Mapping[str, Templates], views: Sequence[Units]) -> dict[str, int]:
    """For each candidate, the questions to which it gives one template, and which another candidate tells apart."""
    read = list(candidates.values())

    @cache
    def shape(candidate: int, template: int, group: int) -> _Shape:
        templates = read[candidate]
        row = templates.rows_of(template, group)[0]
        return _shape(templates.template_of(row), templates.formalism.conjunctions)

    def tells_apart(candidate: int, units: list[int]) -> bool:
        own = set(zip(views[candidate].templates[units].tolist(), views[candidate].groups[units].tolist(), strict=True))
        return len(own) > 1 and len({shape(candidate, *key) for key in own}) > 1

    counts = {}
    for name, view in zip(candidates, views, strict=True):
        alike: dict[tuple[int, int], list[int]] = defaultdict(list)
        for unit, key in enumerate(zip(view.templates.tolist(), view.groups.tolist(), strict=True)):
            alike[key].append(unit)
        merged = (units for units in alike.values() if any(tells_apart(other, units) for other in range(len(read))))
        counts[name] = sum(int(view.rows[units].sum()) for units in merged)
    return counts


def _shape(node: Tree, conjunctions: Container[str]) -> _Shape:
    """Templates that differ only in the order of conjuncts or tables ask the same."""
    children = [_shape(child, conjunctions) for child in node.children]
    return node.nameless, tuple(sorted(children) if node.label in conjunctions or node.label == "from" else children)
