"""How likely a parse is to be right, and whether its utterance is one that the task covers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pointer_parser.runtime.arrays import Floats
from pointer_parser.runtime.prototypes import (
    LEAST_IN_A_MEAN,
    directions,
    pack_directions,
    prototypes_of,
    unpack_directions,
)

_MERGING_FOLDS = 5


class Summary(NamedTuple):
    """What the encoder makes of an utterance as a whole."""

    # The mean of its states.
    vector: Floats
    # The probabilities that it forbids or asks about an action, and that it gives several commands.
    is_no_command: float = 0.0
    has_several_commands: float = 0.0

    @classmethod
    def of(cls, vector: Floats, probabilities: Iterable[float] = ()) -> Summary:
        return cls(vector, *map(float, probabilities))


def confidence_features(log_probability: float, action_count: int) -> list[float]:
    """A long form is less probable for its length alone, so that counts too."""
    log_probability = min(max(log_probability, -30), -1e-4)
    return [1.0, log_probability - math.log(-math.expm1(log_probability)), math.log(action_count + 1)]


@dataclass(frozen=True)
class Scope:
    """How like the nearest prototypes an utterance has to be."""

    # The mean of the training utterances. Prototypes are directions from it.
    centre: Sequence[float]
    # Packed: those of the training utterances, and then those of any out-of-scope examples.
    prototypes: Sequence[str]
    # For a form's probability, which only format 2 counted, and for the likenesses. The sum must reach `threshold`.
    weights: Sequence[float] = ()
    threshold: float = 0.0
    # How much more an utterance may be like an out-of-scope prototype than like any other.
    margin: float | None = None
    # This many of the out-of-scope prototypes come from examples that are no longer at hand. They stand first.
    inherited: int = 0
    # In format 2 a prototype could be a single utterance.
    are_means: bool = True

    @cached_property
    def unpacked(self) -> list[Floats]:
        return [unpack_directions(packed, len(self.centre)) for packed in self.prototypes]

    def likeness(self, vector: Floats) -> list[float]:
        """To the nearest prototype of each kind."""
        direction = directions(vector - np.array(self.centre))
        return [float((prototypes @ direction).max()) for prototypes in self.unpacked]

    def holds(self, vector: Floats, log_probability: float, action_count: int) -> bool:
        likeness = self.likeness(vector)
        features = [math.exp(log_probability / math.sqrt(action_count + 1)), *likeness]
        is_near = np.dot(self.weights, features[: len(self.weights)]) >= self.threshold
        return bool(is_near and (self.margin is None or likeness[-1] - likeness[0] <= self.margin))

    def shareable(self) -> Scope | None:
        """With prototypes that are all means. None if there are too few to merge."""
        if self.are_means:
            return self
        inside, *outside = (np.unique(prototypes, axis=0) for prototypes in self.unpacked)
        if len(inside) - math.ceil(len(inside) / _MERGING_FOLDS) < LEAST_IN_A_MEAN:
            return None
        merged_outside = [means for means in map(prototypes_of, outside) if len(means)]

        # Merging makes every utterance less like its nearest prototype. Some old ones stand in to show by how much.
        shift, folds = 0.0, np.arange(len(inside)) % _MERGING_FOLDS
        for fold in range(_MERGING_FOLDS):
            probes, rest = inside[folds == fold], inside[folds != fold]
            shift += self._summed_likeness(probes, [prototypes_of(rest), *merged_outside])
            shift -= self._summed_likeness(probes, [rest, *outside])
        merged = [prototypes_of(inside), *merged_outside]
        return replace(
            self,
            prototypes=list(map(pack_directions, merged)),
            weights=self.weights[: 1 + len(merged)],
            threshold=round(self.threshold + shift / len(inside), 4),
            are_means=True,
        )

    def _summed_likeness(self, probes: Floats, groups: Sequence[Floats]) -> float:
        weighted = zip(self.weights[1:], groups, strict=False)
        return sum(weight * float((probes @ prototypes.T).max(1).sum()) for weight, prototypes in weighted)


@dataclass(frozen=True)
class Calibration:
    """Each part is None until it has been fitted to the parser's present weights."""

    confidence_weights: Sequence[float] | None = None
    scope: Scope | None = None

    def confidence(self, log_probability: float, action_count: int) -> float | None:
        if self.confidence_weights is None:
            return None
        logit = float(np.dot(self.confidence_weights, confidence_features(log_probability, action_count)))
        return 1 / (1 + math.exp(-logit))

    def shareable(self) -> Calibration:
        return replace(self, scope=self.scope and self.scope.shareable())

    def to_data(self) -> dict[str, Any]:
        """Empty if nothing is fitted."""
        parts = {"confidence": self.confidence_weights, "scope": self.scope and asdict(self.scope)}
        return {name: part for name, part in parts.items() if part}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Calibration:
        return cls(data.get("confidence"), Scope(**data["scope"]) if data.get("scope") else None)
