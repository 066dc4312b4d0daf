"""Prototypes are means, over five points or more."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pointer_parser.runtime.prototypes import directions, prototypes_of


@given(st.integers(0, 60), st.integers(1, 3))
def test_each_point_is_in_one_mean_of_five_or_more(count, copies):
    """With an axis for each point, a prototype shows which points it was made of."""
    members = prototypes_of(np.eye(60, dtype=np.float32)[:count].repeat(copies, 0)) > 0
    assert len(members) == count // 5 and (members.sum(1) >= 5).all()
    assert members.sum(0).tolist() == [int(count >= 5 and axis < count) for axis in range(60)]


def test_they_find_the_clusters():
    draw = np.random.default_rng(0)
    centres = directions(draw.normal(size=(8, 32)))
    points = directions(centres.repeat(5, 0) + draw.normal(0, 0.03, (40, 32)))
    assert (centres @ prototypes_of(points).T).max(1).min() > 0.99
