"""How likely a parse is to be right, and whether its utterance is one that the task covers."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def confidence_signs(log_probability: float, action_count: int) -> list[float]:
    """A long form is less probable for its length alone, so that counts too."""
    log_probability = min(max(log_probability, -30), -1e-4)
    return [1.0, log_probability - math.log(-math.expm1(log_probability)), math.log(action_count + 1)]


def pack(vectors: Floats) -> str:
    """Their directions, in a byte a number."""
    scaled = 127 * vectors / np.abs(vectors).max(-1, keepdims=True).clip(1e-9)
    return base64.b64encode(scaled.round().astype(np.int8).tobytes()).decode()


def directions(vectors: NDArray[Any]) -> Floats:
    unit: Floats = (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)).astype(np.float32)
    return unit


class Calibration:
    """Each answer is None until it has been fitted."""

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self._weights, self._scope = stored.get("confidence"), stored.get("scope")
        self.knows_scope = self._scope is not None

    def confidence(self, log_probability: float, action_count: int) -> float | None:
        if self._weights is None:
            return None
        logit = float(np.dot(self._weights, confidence_signs(log_probability, action_count)))
        return 1 / (1 + math.exp(-logit))

    @cached_property
    def _landmarks(self) -> list[Floats]:
        """Where the training utterances gather in the encoder's space, and where any that are out of scope do."""
        assert self._scope
        packed = [np.frombuffer(base64.b64decode(text), np.int8) for text in self._scope["landmarks"]]
        return [directions(numbers.reshape(-1, len(self._scope["centre"]))) for numbers in packed]

    def scope_signs(self, summary: Floats, log_probability: float, action_count: int) -> list[float]:
        assert self._scope
        direction = directions(summary - np.array(self._scope["centre"]))
        nearest = [float((landmarks @ direction).max()) for landmarks in self._landmarks]
        return [math.exp(log_probability / math.sqrt(action_count + 1)), *nearest]

    def in_scope(self, summary: Floats, log_probability: float, action_count: int) -> bool:
        assert self._scope
        signs = self.scope_signs(summary, log_probability, action_count)
        return bool(np.dot(self._scope["weights"], signs) >= self._scope["threshold"])
