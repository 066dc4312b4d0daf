"""An ISS result, and what a reader should be told about it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from mr_forms import Formalism

FEW_PAIRS = 30
_LOW_COVERAGE = 0.5
_NEAR_CHANCE = 0.9


@dataclass(frozen=True)
class IssResult:
    """`iss` is None without pairs, and its 95% interval with too few templates. `warnings` then says why."""

    iss: float | None
    ci_low: float | None
    ci_high: float | None
    chance: float | None
    pairs: int
    templates: int
    rows: int
    skipped: int
    coverage: float
    size: float
    depth: float
    signature: str
    # How many of the pairs were measured, if not all.
    sampled: int | None = None
    warnings: tuple[str, ...] = ()

    @property
    def is_near_chance(self) -> bool:
        return self.iss is not None and self.chance is not None and self.iss >= _NEAR_CHANCE * self.chance


def cautions(result: IssResult, formalism: Formalism) -> Iterator[str]:
    if result.skipped:
        yield f"Skipped {result.skipped:,} invalid row{'s' * (result.skipped > 1)}."
    if result.iss is None:
        return
    if result.sampled:
        yield f"ISS is from a uniform sample of {result.sampled:,} pairs. Raise max_pairs (--max-pairs) for all."
    if result.pairs < FEW_PAIRS or result.ci_low is None:
        lack = ", and too few templates for an interval" if result.ci_low is None else ""
        yield f"There are few pairs ({result.pairs:,}){lack}, so the score is rough. Add rows, or lower k."
    if result.coverage < _LOW_COVERAGE:
        yield f"Coverage is low: {result.coverage:.0%} of the rows are in a pair. The score says little of the rest."
    if result.is_near_chance:
        advice = f" Try the formalism {formalism.stricter}." if formalism.stricter else ""
        yield (
            f"ISS ({result.iss:.2f}) is near chance ({result.chance:.2f}): paired forms are hardly more alike than "
            f"random ones, so the pairs say little.{advice}"
        )
