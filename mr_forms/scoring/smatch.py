"""Smatch: the triples that two AMR graphs share under the best alignment of their variables.

The alignment is the optimum of an integer program. It has a 0-or-1 unknown for each pair of variables that might be
aligned, and one for each pair of edges with the same role.
"""

from __future__ import annotations

import logging
import math
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import penman
from penman.models.amr import model
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from mr_forms.formalisms.amr import read_graph

# penman warns of a repeated triple, which simply counts once.
logging.getLogger("penman").addHandler(logging.NullHandler())

# More pairs of like triples than this would fill the memory before the solver's clock had started.
MAX_CANDIDATES = 250_000

# A predicted variable and a gold one.
_Pair = tuple[int, int]


class Overlap(NamedTuple):
    shared: int
    predicted: int
    gold: int


class OutOfTimeError(Exception):
    def __init__(self, best: Overlap) -> None:
        super().__init__(best)
        self.best = best


class _Graph(NamedTuple):
    """Its triples, with variables numbered in the order of the text."""

    # A role, its constant, and the variable that has them.
    attributes: set[tuple[str, str, int]]
    # A role, its source and its target.
    edges: set[tuple[str, int, int]]

    @property
    def size(self) -> int:
        return len(self.attributes) + len(self.edges)


def _graph(form: str) -> _Graph:
    graph = penman.interpret(read_graph(form), model)
    names = dict.fromkeys(instance.source for instance in graph.instances())
    numbers = {name: number for number, name in enumerate(names)}
    found = _Graph({(":top", "=", numbers[str(graph.top)])}, set())
    for source, role, target in graph.triples:
        role, target = role.lower(), str(target)
        if role == ":instance" or target not in numbers:
            found.attributes.add((role, "=" + target.strip('"').lower(), numbers[source]))
        elif source == target:
            found.attributes.add((role, "itself", numbers[source]))
        elif role == ":mod":
            found.edges.add((":domain", numbers[target], numbers[source]))
        else:
            found.edges.add((role, numbers[source], numbers[target]))
    return found


def _kinds(graph: _Graph) -> Counter[object]:
    """Only triples of one kind can be shared."""
    return Counter([*(attribute[:2] for attribute in graph.attributes), *(edge[0] for edge in graph.edges)])


def _shared_attributes(predicted: _Graph, gold: _Graph) -> Counter[_Pair]:
    owners = defaultdict(list)
    for role, constant, variable in sorted(gold.attributes):
        owners[role, constant].append(variable)
    return Counter(
        (variable, twin) for role, constant, variable in sorted(predicted.attributes) for twin in owners[role, constant]
    )


def _edge_pairs(predicted: _Graph, gold: _Graph) -> list[tuple[str, _Pair, _Pair]]:
    """Two edges with one role are shared if their sources are aligned, and their targets."""
    ends = defaultdict(list)
    for role, source, target in sorted(gold.edges):
        ends[role].append((source, target))
    return [
        (role, (source, gold_source), (target, gold_target))
        for role, source, target in sorted(predicted.edges)
        for gold_source, gold_target in ends[role]
    ]


def _most_shared(predicted: _Graph, gold: _Graph, seconds: float) -> tuple[int, bool]:
    """The best count that was found, and whether it is the optimum."""
    gold_kinds = _kinds(gold)
    if sum(count * gold_kinds[kind] for kind, count in _kinds(predicted).items()) > MAX_CANDIDATES:
        return 0, False
    attributes, edge_pairs = _shared_attributes(predicted, gold), _edge_pairs(predicted, gold)
    pairs = dict.fromkeys([*attributes, *(pair for _, *ends in edge_pairs for pair in ends)])
    column_of = {pair: column for column, pair in enumerate(pairs)}
    gains = [attributes[pair] for pair in pairs] + [1] * len(edge_pairs)

    # A constraint is a factor for each of some unknowns. Each variable is aligned at most once.
    once: dict[object, dict[int, int]] = defaultdict(dict)
    for (variable, twin), column in column_of.items():
        once["predicted", variable][column] = once["gold", twin][column] = 1
    # An edge is shared at most once at a pair of its ends, and only if that pair is aligned.
    # One constraint for all its counterparts is tighter than one for each, so the solver seldom has to branch.
    aligned: dict[object, dict[int, int]] = {}
    for column, (role, sources, targets) in enumerate(edge_pairs, len(pairs)):
        for end, (pair, far_pair) in enumerate([(sources, targets), (targets, sources)]):
            for side, far_variable in enumerate(far_pair):
                aligned.setdefault((role, end, pair, side, far_variable), {column_of[pair]: -1})[column] = 1

    constraints = [*once.values(), *aligned.values()]
    cells = [(row, column, factor) for row, factors in enumerate(constraints) for column, factor in factors.items()]
    rows, columns, factors = np.array(cells, dtype=np.int32).T
    result = milp(
        -np.array(gains),
        constraints=LinearConstraint(coo_array((factors, (rows, columns))), ub=[1] * len(once) + [0] * len(aligned)),
        integrality=1,
        bounds=Bounds(0, 1),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    return round(-(result.fun or 0)), bool(result.success)


def overlap(prediction: str | None, reference: str, seconds: float = math.inf) -> Overlap:
    """None stands for a malformed prediction. Raises `OutOfTimeError` unless the optimum is found within `seconds`."""
    gold = _graph(reference)
    if prediction is None:
        return Overlap(0, 0, gold.size)
    predicted = _graph(prediction)
    if predicted == gold:
        return Overlap(gold.size, gold.size, gold.size)
    shared, is_optimum = _most_shared(predicted, gold, seconds)
    if not is_optimum:
        raise OutOfTimeError(Overlap(shared, predicted.size, gold.size))
    return Overlap(shared, predicted.size, gold.size)
