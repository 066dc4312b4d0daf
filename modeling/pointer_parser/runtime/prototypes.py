"""Prototypes: the directions in the encoder's space in which a task's utterances gather.

They are shared with a parser, and one utterance's vector would give it away. So each is a mean over five or more.
"""

from __future__ import annotations

import base64
import heapq
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointer_parser.runtime.arrays import Floats, Integers

LEAST_IN_A_MEAN = 5
MOST_PROTOTYPES = 300


def directions(vectors: NDArray[Any]) -> Floats:
    unit: Floats = (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)).astype(np.float32)
    return unit


def pack_directions(vectors: Floats) -> str:
    """In a byte a number."""
    scaled = 127 * vectors / np.abs(vectors).max(-1, keepdims=True).clip(1e-9)
    return base64.b64encode(scaled.round().astype(np.int8).tobytes()).decode()


def unpack_directions(packed: str, size: int) -> Floats:
    return directions(np.frombuffer(base64.b64decode(packed), np.int8).reshape(-1, size))


def prototypes_of(points: Floats, size: int = LEAST_IN_A_MEAN) -> Floats:
    """Means of `size` unit vectors, if there are so many. No point counts twice, or towards two means."""
    distinct = np.unique(points, axis=0)
    if len(distinct) < LEAST_IN_A_MEAN:
        return distinct[:0]
    size = max(min(size, len(distinct)), LEAST_IN_A_MEAN, math.ceil(len(distinct) / MOST_PROTOTYPES))
    groups = _tightest_groups(distinct, size)
    sums = np.array([distinct[group].sum(0) for group in groups])
    left_over = np.delete(distinct, np.concatenate(groups), axis=0)
    np.add.at(sums, (left_over @ directions(sums).T).argmax(1), left_over)
    return directions(sums)


def _tightest_groups(points: Floats, size: int) -> list[Integers]:
    """Microaggregation: again and again, the point with the nearest free neighbours makes a group with them."""
    similarities, is_free = points @ points.T, np.ones(len(points), bool)
    groups: list[Integers] = []
    # A group only gets looser as neighbours are taken, so one that still leads the queue is the tightest.
    queue = [(-math.inf, point) for point in range(len(points))]
    while len(groups) < len(points) // size:
        _, point = heapq.heappop(queue)
        if not is_free[point]:
            continue
        distances = np.where(is_free, 1 - similarities[point], np.inf)
        group = np.argpartition(distances, size - 1)[:size]
        looseness = float(distances[group].sum())
        if not queue or looseness <= queue[0][0]:
            groups.append(group)
            is_free[group] = False
        heapq.heappush(queue, (looseness, point))
    return groups
