"""Fitting a task's confidence and scope to rows that the parser was not trained on."""

from __future__ import annotations

import random
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.optimize import minimize
from scipy.special import expit

from mr_forms.scoring.matching import same_meaning
from pointer_parser.calibration import Calibration, Floats, confidence_signs, directions, pack
from pointer_parser.parsing import Finding, Parser
from pointer_parser.stored_formalism import formalism_of

# Fewer dev rows than the first say too little. More than the second only take time.
LEAST_ROWS, _MOST_ROWS = 4, 1500
_MOST_UTTERANCES, _MOST_LANDMARKS, _UTTERANCES_A_LANDMARK = 6000, 300, 10
# The share of the dev rows that are kept in scope. It is above 95%, so that other rows reach that too.
_KEPT = 0.965
# How much a parse's probability counts beside the nearest landmark, each in standard deviations.
_PROBABILITY_WEIGHT = 0.5
_BATCH, _BEAMS = 64, 4


class Evidence(NamedTuple):
    """What a task is calibrated on."""

    dev: Sequence[tuple[str, str]] = ()
    trained_on: Sequence[str] = ()
    out_of_scope: Sequence[str] = ()

    @classmethod
    def sampled(
        cls, dev: Sequence[tuple[str, str]], trained_on: Sequence[str], out_of_scope: Sequence[str]
    ) -> Evidence:
        return cls(_sample(dev, _MOST_ROWS), _sample(trained_on, _MOST_UTTERANCES), _sample(out_of_scope, _MOST_ROWS))


def _sample(items: Sequence[Any], most: int) -> list[Any]:
    return random.Random(0).sample(list(items), min(most, len(items)))


class Calibrator:
    def __init__(self, parser: Parser, task: int) -> None:
        self._parser, self._task = parser, task

    def fit(self, evidence: Evidence) -> dict[str, Any]:
        findings = self._search([utterance for utterance, _ in evidence.dev])
        return {"confidence": self._confidence(findings, evidence.dev), "scope": self._scope(findings, evidence)}

    def refresh(self, fitted: Mapping[str, Any], evidence: Evidence) -> dict[str, Any]:
        """After more training without dev rows to spare: the same fit, with the landmarks where they now are."""
        if not (fitted.get("scope") and evidence.trained_on):
            return {**fitted, "scope": None}
        scope = fitted["scope"]
        others = evidence.out_of_scope if len(scope["landmarks"]) > 1 else ()
        moved = _landmarks(self._summaries(evidence.trained_on), self._summaries(others) if others else None)
        moved["landmarks"] += scope["landmarks"][len(moved["landmarks"]) :]
        return {**fitted, "scope": scope | moved}

    def _batches(self, texts: Sequence[str]) -> list[tuple[list[int], list[Any]]]:
        parser = self._parser
        order, size = (
            sorted(range(len(texts)), key=lambda row: len(texts[row])),
            _BATCH if parser.engine.takes_batches else 1,
        )
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        return [(rows, [parser.reader.read(texts[row]) for row in rows]) for rows in batches]

    def _search(self, texts: Sequence[str]) -> list[Finding]:
        found: dict[int, Finding] = {}
        for rows, batch in self._batches(texts):
            found.update(zip(rows, self._parser.search(batch, self._task, _BEAMS, 1), strict=True))
        return [found[row] for row in range(len(texts))]

    def _summaries(self, texts: Sequence[str]) -> Floats:
        """In no particular order."""
        encode = self._parser.engine.encode
        return np.concatenate([encode(batch, self._task).summaries() for _, batch in self._batches(texts)])

    def _confidence(self, findings: list[Finding], dev: Sequence[tuple[str, str]]) -> list[float]:
        parser, formalism = self._parser, formalism_of(self._parser.tasks[self._task])
        are_right = []
        for finding, (utterance, gold) in zip(findings, dev, strict=True):
            form = parser.describe(finding, parser.reader.read(utterance), self._task, None)["form"]
            is_readable = formalism.reads(form) and formalism.reads(gold)
            are_right.append(
                formalism.notation.same(form, gold) or (is_readable and same_meaning(formalism, form, gold))
            )
        signs = np.array([confidence_signs(*_best(finding)) for finding in findings])
        # With few rows, it stays near the parser's own probability.
        weights = _logistic(
            signs, np.array(are_right, float), prior=np.array([0, 1, 0]), firmness=np.array([0.5, 2, 2])
        )
        return _rounded(weights)

    def _scope(self, findings: list[Finding], evidence: Evidence) -> dict[str, Any]:
        if evidence.trained_on:
            known = self._summaries(evidence.trained_on)
        else:
            known, findings = np.array([finding.summary for finding in findings[::2]]), findings[1::2]
        others = self._search(evidence.out_of_scope)
        summaries = np.array([finding.summary for finding in others])
        # Half of the examples are the landmarks by which the other half is weighed.
        has_examples = len(others) >= 2 * LEAST_ROWS
        scope = _landmarks(known, summaries[::2] if has_examples else None)
        trial = Calibration({"scope": scope})
        inside = np.array([trial.scope_signs(finding.summary, *_best(finding)) for finding in findings])
        mean, spread = inside.mean(0), inside.std(0).clip(0.02)
        weights = np.array([_PROBABILITY_WEIGHT, 1.0])
        if has_examples:
            outside = np.array([trial.scope_signs(finding.summary, *_best(finding)) for finding in others[1::2]])
            signs = np.pad((np.concatenate([inside, outside]) - mean) / spread, ((0, 0), (1, 0)), constant_values=1)
            is_inside = np.arange(len(signs)) < len(inside)
            weights = _logistic(signs, is_inside, np.array([0, *weights, -0.5]), np.array([0.01, 4, 4, 4]))[1:]
        scores = np.sort(inside @ (weights / spread))
        # Too few rows have no such quantile, so the threshold goes below them all.
        rank = int((1 - _KEPT) * (len(scores) + 1))
        threshold = scores[rank - 1] if rank else scores[0] - 0.25
        return scope | {"weights": _rounded(weights / spread), "threshold": round(float(threshold), 4) - 1e-3}


def _best(finding: Finding) -> tuple[float, int]:
    return finding.hypotheses[0].log_probability, len(finding.hypotheses[0].actions)


def _landmarks(inside: Floats, outside: Floats | None) -> dict[str, Any]:
    centre = inside.mean(0).round(3)
    groups = [inside] if outside is None else [inside, outside]
    return {"centre": _rounded(centre), "landmarks": [pack(_clusters(directions(group - centre))) for group in groups]}


def _clusters(points: Floats) -> Floats:
    count = min(max(len(points) // _UTTERANCES_A_LANDMARK, 100), _MOST_LANDMARKS)
    if len(points) <= count:
        return points
    first = points[np.random.default_rng(0).choice(len(points), count, replace=False)]
    # A cluster that ends up empty keeps its first point, which does no harm.
    with warnings.catch_warnings(action="ignore"):
        centres: Floats = kmeans2(points, first, minit="matrix")[0]
    return centres


def _logistic(signs: Any, outcomes: Any, prior: Any, firmness: Any) -> Any:
    """Logistic regression, with a Gaussian prior on each weight."""

    def loss(weights: Any) -> tuple[float, Any]:
        logits, away = signs @ weights, weights - prior
        value = (np.logaddexp(0, logits) - outcomes * logits).sum() + firmness @ away**2 / 2
        return value, signs.T @ (expit(logits) - outcomes) + firmness * away

    return minimize(loss, prior.astype(float), jac=True).x


def _rounded(numbers: Any) -> list[float]:
    return [round(float(number), 4) for number in numbers]
