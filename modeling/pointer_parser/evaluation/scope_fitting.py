"""Fitting a task's scope: the prototypes of its utterances, and how near to one a request has to be."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pointer_parser.runtime.arrays import Floats
from pointer_parser.runtime.confidence import Scope
from pointer_parser.runtime.prototypes import (
    LEAST_IN_A_MEAN,
    MOST_PROTOTYPES,
    directions,
    pack_directions,
    prototypes_of,
)

# The share of the held-out rows that are kept in scope. It is above 95%, so that other rows reach that too.
_KEPT = 0.965
# Of those, the share that out-of-scope examples must leave there.
_SPARED = 0.995
# Rows from a few templates are all alike, and a new value alone would fall outside them.
# So an utterance may always be this much further from a prototype than the held-out rows are on average.
_LEEWAY = 0.2
# Prototypes with this cosine come from the same examples.
_SAME_PROTOTYPE = 0.995
# A mean over this many of an intent's rows tells its requests from others better than one over five.
_ROWS_IN_A_MEAN, _FOLDS = 10, 5


def scope_around(vectors: Floats, intents: Sequence[str], is_centred: bool) -> Scope | None:
    """As yet without a boundary. None if the utterances are too few to hide in a mean."""
    if len(vectors) < LEAST_IN_A_MEAN:
        return None
    centre = np.zeros(vectors.shape[1]) if is_centred else vectors.astype(float).mean(0).round(3)
    prototypes = _prototypes_by_intent(directions(vectors - centre), intents)
    return Scope(centre.tolist(), [pack_directions(prototypes)]) if len(prototypes) else None


def _prototypes_by_intent(points: Floats, intents: Sequence[str]) -> Floats:
    """Intents with too few rows are pooled, with the next smallest if they are still too few."""
    rows = defaultdict(list)
    for row, intent in enumerate(intents):
        rows[intent].append(row)
    groups: list[list[int]] = [[]]
    for own in sorted(rows.values(), key=len):
        if min(len(own), len(groups[-1])) < LEAST_IN_A_MEAN:
            groups[-1] += own
        else:
            groups.append(own)
    least = math.ceil(len(points) / MOST_PROTOTYPES)
    means = []
    for own in groups:
        is_one_intent = len({intents[row] for row in own}) == 1 and intents[own[0]]
        means.append(prototypes_of(points[own], max(least, _ROWS_IN_A_MEAN if is_one_intent else 0)))
    return np.concatenate(means)


def with_outside(scope: Scope, inherited: Floats, examples: Floats) -> Scope:
    """With out-of-scope prototypes: the `inherited` ones, and those of these examples' vectors."""
    new = prototypes_of(directions(np.reshape(examples, (-1, len(scope.centre))) - scope.centre))
    is_repeated = (new @ inherited.T >= _SAME_PROTOTYPE).any(1)
    outside = np.concatenate([inherited, new[~is_repeated]])
    if not len(outside):
        return scope
    return replace(scope, prototypes=[scope.prototypes[0], pack_directions(outside)], inherited=len(inherited))


def cross_validated_likeness(scope: Scope, vectors: Floats, intents: Sequence[str]) -> list[list[float]]:
    """Each training utterance's likeness to prototypes that were made without it."""
    points, likeness = directions(vectors - scope.centre), []
    order = sorted(range(len(points)), key=intents.__getitem__)
    for fold in range(_FOLDS):
        rest = [row for place, row in enumerate(order) if place % _FOLDS != fold]
        prototypes = _prototypes_by_intent(points[rest], [intents[row] for row in rest])
        # These are never stored, so they may be single rows.
        without = replace(
            scope, prototypes=[pack_directions(prototypes if len(prototypes) else points[rest]), *scope.prototypes[1:]]
        )
        likeness += [without.likeness(vectors[row]) for row in order[fold::_FOLDS]]
    return likeness


def with_boundary(scope: Scope, held_out: Sequence[Sequence[float]], usual: float | None = None) -> Scope:
    """From the likeness of utterances that are in scope. Out-of-scope prototypes leave the threshold where it is.

    The lowest of a few likenesses is mostly chance. So the threshold goes halfway to the `usual` one, if that is known.
    """
    likeness = np.array(held_out)
    inside = np.sort(likeness[:, 0])
    # Too few rows have no such quantile, so the threshold goes below them all.
    rank = int((1 - _KEPT) * (len(inside) + 1))
    threshold = inside[rank - 1] if rank else inside[0] - inside.std() / 4
    threshold = min(threshold, inside.mean() - _LEEWAY)
    threshold = round(float(threshold if usual is None else (threshold + usual) / 2) - 1e-3, 4)
    scope = replace(scope, weights=[0.0, 1.0], threshold=threshold, margin=None)
    if len(scope.prototypes) == 1:
        return scope
    kept = likeness[likeness[:, 0] >= threshold]
    margin = np.quantile(kept[:, 1] - kept[:, 0], _SPARED, method="higher")
    return replace(scope, margin=round(max(float(margin), 0) + 1e-3, 4))
