"""The boundary of a task's scope, on made vectors."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pointer_parser.evaluation.scope_fitting import scope_around, with_boundary, with_outside


@given(st.lists(st.integers(1, 24), min_size=1, max_size=6))
def test_however_the_intents_fall_each_row_is_in_one_mean_of_five_or_more(counts):
    """With an axis for each row, a prototype shows which rows it was made of."""
    intents = [f"tool {index}" for index, count in enumerate(counts) for _ in range(count)]
    scope = scope_around(np.eye(len(intents), dtype=np.float32), intents, is_centred=True)
    assert (scope is None) == (len(intents) < 5)
    if scope:
        members = scope.unpacked[0] > 0
        assert (members.sum(1) >= 5).all() and (members.sum(0) == 1).all()


@given(st.integers(0, 1000))
def test_out_of_scope_examples_lose_no_held_out_row_and_free_no_other(seed):
    draw = np.random.default_rng(seed)
    centre, near = draw.normal(size=(2, 16))
    trained, held_out = (centre + draw.normal(0, 0.7, (2, 40, 16))).astype(np.float32)
    examples, others = (0.7 * centre + near + draw.normal(0, 0.7, (2, 20, 16))).astype(np.float32)
    plain = scope_around(trained, ["tool"] * 40, is_centred=True)
    scopes = [plain, with_outside(plain, plain.unpacked[0][:0], examples)]
    scopes = [with_boundary(scope, list(map(scope.likeness, held_out))) for scope in scopes]
    kept, passed = (
        [[scope.holds(vector, -1.0, 3) for vector in own] for scope in scopes] for own in (held_out, others)
    )
    assert kept[0] == kept[1] and all(before or not after for before, after in zip(*passed, strict=True))


def test_it_is_about_the_request_alone():
    vectors = np.random.default_rng(0).normal(1, 0.3, (20, 8)).astype(np.float32)
    scope = scope_around(vectors, [""] * 20, is_centred=True)
    scope = with_boundary(scope, list(map(scope.likeness, vectors)))
    assert scope.holds(vectors[0], -40.0, 5) and not scope.holds(-vectors[0], 0.0, 5)
