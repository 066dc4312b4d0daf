"""The baselines' names and settings."""

from __future__ import annotations

import math
from dataclasses import dataclass

SEQ2PROD, SEQ2SEQ = BASELINES = ("seq2prod", "seq2seq")
# Without a budget, n training rows are shown this many times the square root of n.
_ROWS_PER_ROOT = 1000


@dataclass(frozen=True)
class BaselineSettings:
    """One choice for all corpora and notations, within the ranges of Guo et al. (2020). No test row had a say in it."""

    size: int = 192
    dropout: float = 0.2
    word_dropout: float = 0.05
    batch_size: int = 24
    learning_rate: float = 0.008
    steps: int = 0
    seed: int = 0

    def planned_steps(self, rows: int) -> int:
        return self.steps or math.ceil(_ROWS_PER_ROOT * math.sqrt(rows) / self.batch_size)
