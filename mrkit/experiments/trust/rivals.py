"""Notations of one corpus, two at a time: which is learned better, and whether a predictor says so."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from metric_iss.track_record import BANDS, TIE, band_of
from mrkit.experiments.trust.corpora import Notation

_RESAMPLES, _CHANCE = 2000, 0.05


@dataclass(frozen=True)
class Point:
    """One notation. `verdicts` has a row's 1 or 0, by parser and kind of split, and `templates` its template."""

    corpus: str
    role: str
    name: str
    predictors: Mapping[str, Any]
    verdicts: Mapping[str, Mapping[str, str]]
    templates: Mapping[str, Sequence[str]]

    def right(self, parser: str, kinds: Sequence[str]) -> list[bool]:
        return [verdict == "1" for kind in kinds for verdict in self.verdicts[parser][kind]]

    def accuracy(self, parser: str, kinds: Sequence[str]) -> float:
        return 100 * float(np.mean(self.right(parser, kinds)))


class Rivals(NamedTuple):
    """`better` is the more accurate. They really differ if a sign test on their templates says so."""

    better: Point
    worse: Point
    gain: float
    really_differ: bool

    def lead(self, predictor: str) -> float:
        """The share by which the better one is lower. It is negative if the predictor prefers the other."""
        own, other = self.better.predictors[predictor], self.worse.predictors[predictor]
        return (other - own) / max(own, other) if own and other else 0.0

    def credit(self, predictor: str) -> float:
        return 0.5 if abs(self.lead(predictor)) < TIE else float(self.lead(predictor) > 0)

    @property
    def share_a_source(self) -> bool:
        return Notation.named(self.better.name).source == Notation.named(self.worse.name).source


def find_rivals(points: Sequence[Point], parser: str, kinds: Sequence[str]) -> list[Rivals]:
    found = []
    for pair in combinations(points, 2):
        if pair[0].corpus == pair[1].corpus:
            worse, better = sorted(pair, key=lambda point: point.accuracy(parser, kinds))
            gain = better.accuracy(parser, kinds) - worse.accuracy(parser, kinds)
            found.append(Rivals(better, worse, gain, _p_value(better, worse, parser, kinds) < _CHANCE))
    return found


def _p_value(better: Point, worse: Point, parser: str, kinds: Sequence[str]) -> float:
    """The rows of one template stand or fall together, and seeds repeat questions. So a template has one vote."""
    margins: Counter[str] = Counter()
    templates = [template for kind in kinds for template in better.templates[kind]]
    for template, own, other in zip(templates, better.right(parser, kinds), worse.right(parser, kinds), strict=True):
        margins[template] += own - other
    won, lost = len(+margins), len(-margins)
    return float(stats.binomtest(won, won + lost).pvalue) if won > lost else 1.0


def picks(points: Sequence[Point], rivals: Sequence[Rivals], predictor: str) -> dict[str, Any]:
    """How often the predictor picks the better of two that really differ. The interval resamples notations."""
    real = [pair for pair in rivals if pair.really_differ]
    if not real:
        return {"pairs": 0, "right": None, "ci_low": None, "ci_high": None}
    credits = np.array([pair.credit(predictor) for pair in real])
    draws = _draws(points)
    weights = np.array([draws[pair.better.name] * draws[pair.worse.name] for pair in real])  # (pairs, resamples)
    weights = weights[:, weights.sum(0) > 0]
    low, high = np.percentile(100 * credits @ weights / weights.sum(0), [2.5, 97.5]).tolist()
    return {"pairs": len(real), "right": 100 * float(credits.mean()), "ci_low": low, "ci_high": high}


def _by_corpus(points: Sequence[Point]) -> list[list[Point]]:
    groups = defaultdict(list)
    for point in points:
        groups[point.corpus].append(point)
    return list(groups.values())


def _draws(points: Sequence[Point]) -> dict[str, Any]:
    """How often each notation is drawn in each resample of its corpus."""
    rng, draws = np.random.default_rng(0), dict[str, Any]()
    for own in _by_corpus(points):
        counts = rng.multinomial(len(own), [1 / len(own)] * len(own), _RESAMPLES).T
        draws |= dict(zip((point.name for point in own), counts, strict=True))
    return draws


def rank_correlation(points: Sequence[Point], parser: str, kinds: Sequence[str], predictor: str) -> float | None:
    """Spearman's within each corpus, averaged with a weight of one less than its number of notations."""
    found = []
    for own in _by_corpus([point for point in points if point.predictors[predictor] is not None]):
        values, accuracies = [point.predictors[predictor] for point in own], [p.accuracy(parser, kinds) for p in own]
        if len(set(values)) > 1 and len(set(accuracies)) > 1:
            found += [float(stats.spearmanr(values, accuracies).statistic)] * (len(own) - 1)
    return float(np.mean(found)) if found else None


def outcomes_by_band(rivals: Sequence[Rivals], predictor: str) -> list[dict[str, int]]:
    """For each band of differences: how often the lower one is learned better, worse or about as well."""
    counts = [Counter[str]() for _ in BANDS]
    for pair in rivals:
        if abs(lead := pair.lead(predictor)) >= TIE:
            outcome = "alike" if not pair.really_differ else "better" if lead > 0 else "worse"
            counts[band_of(abs(lead))][outcome] += 1
    return [{outcome: own[outcome] for outcome in ("better", "worse", "alike")} for own in counts]
