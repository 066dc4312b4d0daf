"""What the parsers of `--verify` got right, and whether that bears ISS out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from statistics import fmean, stdev
from typing import Any

import numpy as np

from mr_forms.scoring.paired import SIGNIFICANT, randomisation_test
from mr_forms.scoring.summary import Counts

HELD_OUT_ROWS, HELD_OUT_TEMPLATES = "held_out_rows", "held_out_templates"
_TITLES = {HELD_OUT_ROWS: "held-out rows", HELD_OUT_TEMPLATES: "held-out templates"}
# The contenders of `advise --verify`.
WITHOUT_ADVICE, WITH_ADVICE = "without the advice", "with the advice"


@dataclass(frozen=True)
class Accuracy:
    """Equivalent match. `runs` has it for each seed."""

    mean: float
    deviation: float | None
    runs: list[float]

    def __str__(self) -> str:
        return f"{self.mean:.1f}" + ("" if self.deviation is None else f" ± {self.deviation:.1f}")


@dataclass(frozen=True)
class Gain:
    """It is `clear` if a paired test says so, and every seed points the same way."""

    baseline: str
    system: str
    difference: float
    p_value: float
    clear: bool


@dataclass(frozen=True)
class HeldOut:
    """`right` has, for each contender and seed, a 1 or a 0 for every row.

    Rows with one number in `units` were drawn together, as a template's are. They are no independent evidence.
    """

    units: list[int]
    right: Mapping[str, Sequence[str]]

    @property
    def rows(self) -> int:
        return len(self.units)

    def accuracy(self, name: str) -> Accuracy:
        runs = [100 * marks.count("1") / self.rows for marks in self.right[name]]
        return Accuracy(fmean(runs), stdev(runs) if len(runs) > 1 else None, runs)

    def gain(self, baseline: str, system: str) -> Gain:
        gains = np.subtract(self.accuracy(system).runs, self.accuracy(baseline).runs)
        p_value = randomisation_test(self._counts(baseline), self._counts(system))
        is_steady = bool((gains > 0).all() or (gains < 0).all())
        return Gain(baseline, system, float(gains.mean()), p_value, is_steady and p_value < SIGNIFICANT)

    def _counts(self, name: str) -> list[Counts]:
        """For each unit, over all seeds. With as many parses as references, their F1 is their accuracy."""
        marks = np.array([list(map(int, marks)) for marks in self.right[name]])
        right, parses = np.bincount(self.units, marks.sum(0)), np.bincount(self.units) * len(marks)
        return [(int(own), int(count), int(count)) for own, count in zip(right, parses, strict=True) if count]


@dataclass(frozen=True)
class Findings:
    """`sets` lacks the held-out templates if the rows have too few to spare one."""

    steps: int
    seeds: int
    training_rows: int
    sets: Mapping[str, HeldOut]

    @property
    def titled(self) -> dict[str, HeldOut]:
        return {_TITLES[kind]: held_out for kind, held_out in self.sets.items()}

    @property
    def method(self) -> str:
        spread = f"the mean ± deviation of {self.seeds} seeds" if self.seeds > 1 else "from one seed"
        sizes = " and ".join(f"{held_out.rows:,}" for held_out in self.sets.values())
        return (
            f"Accuracy is equivalent match on {sizes} rows, {spread}, "
            f"after {self.steps:,} steps on the same {self.training_rows:,} questions."
        )

    def _about(self) -> dict[str, Any]:
        return {"steps": self.steps, "seeds": self.seeds, "training_rows": self.training_rows} | dict.fromkeys(_TITLES)


@dataclass(frozen=True)
class RankingFindings(Findings):
    """`iss` is in rank order. A notation without a score is no part of the ranking."""

    iss: Mapping[str, float | None]

    def to_dict(self) -> dict[str, Any]:
        sets = {
            kind: {
                "rows": held_out.rows,
                "accuracy": {name: asdict(held_out.accuracy(name)) for name in self.iss},
                "differences": list(map(asdict, self._gains(held_out))),
            }
            for kind, held_out in self.sets.items()
        }
        return self._about() | sets | {"verdict": self.verdict}

    def _gains(self, held_out: HeldOut) -> list[Gain]:
        """Of each notation over each that ISS ranks below it."""
        return [held_out.gain(worse, better) for better, worse in combinations(self.iss, 2)]

    def _is_predicted(self, gain: Gain) -> bool:
        lower, higher = self.iss[gain.system], self.iss[gain.baseline]
        return lower is not None and higher is not None and lower < higher

    @property
    def verdict(self) -> list[str]:
        clear = {title: [gain for gain in self._gains(own) if gain.clear] for title, own in self.titled.items()}
        agreements = [gain.difference > 0 for gains in clear.values() for gain in gains if self._is_predicted(gain)]
        if not any(clear.values()):
            headline = (
                f"Training does not tell the notations apart: after {self.steps:,} steps, any difference may be chance."
            )
        elif not agreements:
            headline = "Training tells apart notations that ISS does not."
        elif all(agreements):
            headline = "Training agrees with ISS: wherever accuracy clearly differs, the lower ISS does better."
        elif any(agreements):
            share = f"{sum(agreements)} of the {len(agreements)} clear differences"
            headline = f"Training partly agrees with ISS: the lower ISS does better in {share}."
        else:
            headline = "Training disagrees with ISS: wherever accuracy clearly differs, the lower ISS does worse."
        return [headline, *(self._describe(title, gain) for title, gains in clear.items() for gain in gains)]

    def _describe(self, title: str, gain: Gain) -> str:
        better, worse = (gain.system, gain.baseline) if gain.difference > 0 else (gain.baseline, gain.system)
        remark = ", though its ISS is higher" * (gain.difference < 0 and self._is_predicted(gain))
        return f"On {title}, {better} is {abs(gain.difference):.1f} points above {worse}{remark}."


@dataclass(frozen=True)
class AdviceFindings(Findings):
    rewrites: list[str]

    def to_dict(self) -> dict[str, Any]:
        sets = {kind: dict(self._figures(held_out)) for kind, held_out in self.sets.items()}
        return {"rewrites": self.rewrites} | self._about() | sets

    def _figures(self, held_out: HeldOut) -> Iterator[tuple[str, Any]]:
        yield "rows", held_out.rows
        for key, name in [("without_advice", WITHOUT_ADVICE), ("with_advice", WITH_ADVICE)]:
            accuracy = held_out.accuracy(name)
            yield from [(key, accuracy.mean), (f"{key}_deviation", accuracy.deviation)]
        yield "p_value", held_out.gain(WITHOUT_ADVICE, WITH_ADVICE).p_value

    @property
    def header(self) -> list[str]:
        return [f"Equivalent match, {self.steps:,} steps", "Rows", "Without", f"With {', '.join(self.rewrites)}"]

    @property
    def lines(self) -> list[list[str]]:
        return [
            [title.capitalize(), f"{own.rows:,}", str(own.accuracy(WITHOUT_ADVICE)), str(own.accuracy(WITH_ADVICE))]
            for title, own in self.titled.items()
        ]

    def _where(self, sign: int) -> str:
        """The sets on which the rewrites clearly do better, or with a negative sign worse."""
        gains = {title: own.gain(WITHOUT_ADVICE, WITH_ADVICE) for title, own in self.titled.items()}
        return " and ".join(title for title, gain in gains.items() if gain.clear and sign * gain.difference > 0)

    @property
    def disagrees(self) -> bool:
        return bool(self._where(-1)) and not self._where(1)

    @property
    def verdict(self) -> str:
        better, worse = self._where(1), self._where(-1)
        if better and worse:
            return f"Training partly disagrees: the rewrites do better on {better}, but worse on {worse}."
        if worse:
            return f"Training disagrees: the rewrites do worse on {worse}. Train on the forms as they are."
        if better:
            return f"Training agrees: the rewrites do better on {better}."
        return f"Training does not bear the advice out: after {self.steps:,} steps, any difference may be chance."
