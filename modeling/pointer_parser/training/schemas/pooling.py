"""Sets that share a member, taken as one."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from typing import TypeVar

from scipy.cluster.hierarchy import DisjointSet

Member = TypeVar("Member", bound=Hashable)


def pool_overlapping(groups: Sequence[Collection[Member]]) -> list[set[Member]]:
    """Each group, joined with all that it overlaps, directly or through others.

    >>> pool_overlapping([[1, 2], [2, 3], [4], []])
    [{1, 2, 3}, {1, 2, 3}, {4}, set()]
    """
    pools = DisjointSet(member for group in groups for member in group)
    for group in groups:
        for member in group:
            pools.merge(member, next(iter(group)))
    return [pools.subset(next(iter(group))) if group else set() for group in groups]
