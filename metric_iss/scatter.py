"""Where the marks go in a plot of accuracy against ISS."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from metric_iss.result import IssResult

# The edges of the plotted area, in a picture of 480 by 300.
LEFT, RIGHT, TOP, BOTTOM = 52, 464, 22, 256
_LINE_HEIGHT = 15


class Measured(Protocol):
    @property
    def mean(self) -> float: ...
    @property
    def deviation(self) -> float | None: ...


class Point(NamedTuple):
    """`across` spans ISS's interval, and `upright` one deviation on each side."""

    name: str
    x: float
    y: float
    across: tuple[float, float]
    upright: tuple[float, float]
    label_y: float


class Scatter(NamedTuple):
    """A tick is a place under its label."""

    points: list[Point]
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]


class _Axis:
    """It runs between round numbers, about five steps apart."""

    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        rough = max(max(values) - min(values), 1) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
        first = math.floor(min(values) / step)
        last = max(math.ceil(max(values) / step), first + 1)
        self.marks: list[float] = [index * step for index in range(first, last + 1)]
        self.start, self.end = start, end

    def place(self, value: float) -> float:
        share = (value - self.marks[0]) / (self.marks[-1] - self.marks[0])
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> dict[str, float]:
        return {f"{mark:g}": self.place(mark) for mark in self.marks}


def scatter(results: Mapping[str, IssResult], accuracies: Mapping[str, Measured]) -> Scatter | None:
    """None if no candidate has a score."""
    scores = {name: result.iss for name, result in results.items() if result.iss is not None}
    if not scores:
        return None
    across = {name: (results[name].ci_low or iss, results[name].ci_high or iss) for name, iss in scores.items()}
    upright = {name: _within_a_deviation(accuracies[name]) for name in scores}
    x = _Axis([0, *scores.values(), *(high for _, high in across.values())], LEFT, RIGHT)
    # With 99 among its values, an axis for parsers that are all perfect does not run past 100.
    y = _Axis([value for low, high in upright.values() for value in (min(low, 99), high)], BOTTOM, TOP)

    points: list[Point] = []
    for name in sorted(scores, key=lambda name: -accuracies[name].mean):
        height = y.place(accuracies[name].mean)
        label_y = max(height - 8, points[-1].label_y + _LINE_HEIGHT if points else 0)
        spans = [(axis.place(low), axis.place(high)) for axis, (low, high) in [(x, across[name]), (y, upright[name])]]
        points.append(Point(name, x.place(scores[name]), height, spans[0], spans[1], label_y))
    # Labels that were pushed below the axis push the others back up.
    for index, point in enumerate(points):
        points[index] = point._replace(
            label_y=min(point.label_y, BOTTOM - 8 - _LINE_HEIGHT * (len(points) - 1 - index))
        )
    return Scatter(points, x.ticks, y.ticks)


def _within_a_deviation(accuracy: Measured) -> tuple[float, float]:
    deviation = accuracy.deviation or 0
    return max(accuracy.mean - deviation, 0), min(accuracy.mean + deviation, 100)
