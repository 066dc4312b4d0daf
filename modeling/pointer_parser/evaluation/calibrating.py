"""Fitting a task's confidence and scope to rows that the parser was not trained on."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from mr_forms import Formalism
from mr_forms.scoring.matching import same_meaning
from mr_forms.utterances import utterance_key
from pointer_parser.runtime.arrays import Floats
from pointer_parser.runtime.confidence import Calibration, Scope, confidence_features
from pointer_parser.runtime.parser import Finding, Parser
from pointer_parser.runtime.prototypes import directions, pack_directions, prototypes_of
from pointer_parser.runtime.task import Task
from pointer_parser.storage.formalism import formalism_of

# Fewer dev rows, or out-of-scope examples, say too little.
LEAST_ROWS, _LEAST_EXAMPLES = 4, 8
# More only take time.
_MOST_ROWS, _MOST_UTTERANCES = 1500, 6000
# The share of the dev rows that are kept in scope. It is above 95%, so that other rows reach that too.
_KEPT = 0.965
# How much a parse's probability counts beside the nearest prototype, each in standard deviations.
_PROBABILITY_WEIGHT = 0.5
# Rows from a few templates are all alike, and a new value alone would fall outside them. So a parse may always be this
# much less probable, and its utterance this much further from a prototype, than the dev rows are on average.
_LEEWAY = 0.2
# Prototypes with this cosine come from the same examples.
_SAME_PROTOTYPE = 0.995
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


def is_right(formalism: Formalism, form: str, gold: str) -> bool:
    if formalism.reads(form) and formalism.reads(gold):
        return formalism.same_text(form, gold) or same_meaning(formalism, form, gold)
    return formalism.notation.same(form, gold)


def inheritable_scope(task: Task, has_saved_examples: bool) -> Scope | None:
    """The task's scope, with only those out-of-scope prototypes that no saved example can make again."""
    scope = task.calibration.shareable().scope
    if scope is None or len(scope.prototypes) == 1:
        return scope
    inherited = scope.unpacked[1][: scope.inherited if has_saved_examples else None]
    outside = [pack_directions(inherited)] if len(inherited) else []
    return replace(scope, prototypes=[scope.prototypes[0], *outside], inherited=len(inherited))


class Calibrator:
    def __init__(self, parser: Parser, task: int) -> None:
        self._parser, self._task = parser, task

    def fit(self, evidence: Evidence, earlier: Scope | None = None) -> Calibration:
        """An `earlier` scope hands on its out-of-scope prototypes, and its others if there are no training rows."""
        findings = self._search([utterance for utterance, _ in evidence.dev])
        return Calibration(self._confidence(findings, evidence.dev), self._scope(findings, evidence, earlier))

    def refresh(self, fitted: Calibration, evidence: Evidence) -> Calibration:
        """After the last pass, which leaves no dev rows: the same boundary, around the final weights' prototypes."""
        scope = fitted.shareable().scope
        moved = scope and _scope_around(self._summaries(_distinct(evidence.trained_on)))
        if not (scope and moved):
            return replace(fitted, scope=None)
        if len(scope.prototypes) > 1:
            examples = self._summaries(_usable_examples(evidence))
            moved = _with_outside(moved, scope.unpacked[1][: scope.inherited], examples)
        return replace(fitted, scope=replace(moved, weights=scope.weights, threshold=scope.threshold))

    def _batches(self, texts: Sequence[str]) -> list[tuple[list[int], list[Any]]]:
        parser = self._parser
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        size = _BATCH if parser.engine.takes_batches else 1
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        return [(rows, [parser.read(texts[row], self._task) for row in rows]) for rows in batches]

    def _search(self, texts: Sequence[str]) -> list[Finding]:
        found: dict[int, Finding] = {}
        for rows, batch in self._batches(texts):
            found.update(zip(rows, self._parser.search(batch, self._task, _BEAMS, 1), strict=True))
        return [found[row] for row in range(len(texts))]

    def _summaries(self, texts: Sequence[str]) -> list[Floats]:
        """In no particular order."""
        encode = self._parser.engine.encode
        return [summary for _, batch in self._batches(texts) for summary in encode(batch, self._task).summaries()]

    def _confidence(self, findings: list[Finding], dev: Sequence[tuple[str, str]]) -> list[float]:
        parser, formalism = self._parser, formalism_of(self._parser.tasks[self._task])
        are_right = []
        for finding, (utterance, gold) in zip(findings, dev, strict=True):
            form = parser.describe(finding, parser.read(utterance, self._task), self._task, None)["form"]
            are_right.append(is_right(formalism, form, gold))
        features = np.array([confidence_features(*_best(finding)) for finding in findings])
        # With few rows, it stays near the parser's own probability.
        prior, firmness = np.array([0, 1, 0]), np.array([0.5, 2, 2])
        return _rounded(_logistic(features, np.array(are_right, float), prior, firmness))

    def _scope(self, findings: list[Finding], evidence: Evidence, earlier: Scope | None) -> Scope | None:
        if evidence.trained_on:
            scope = _scope_around(self._summaries(_distinct(evidence.trained_on)))
        elif earlier:
            scope = Scope(earlier.centre, earlier.prototypes[:1])
        else:
            # Half of the dev rows stand in for the training rows.
            keys = [utterance_key(utterance) for utterance, _ in evidence.dev]
            findings = list(dict(zip(keys, findings, strict=True)).values())
            scope, findings = _scope_around([finding.summary for finding in findings[::2]]), findings[1::2]
        if scope is None:
            return None

        examples = self._search(_usable_examples(evidence))
        inherited = earlier.unpacked[1] if earlier and earlier.inherited else scope.unpacked[0][:0]
        scope = _with_outside(scope, inherited, [finding.summary for finding in examples])
        features = _features(scope, findings)
        if len(scope.prototypes) == 1:
            weights = np.array([_PROBABILITY_WEIGHT, 1.0]) / _spread(features)
        elif examples:
            weights = _weights_from_examples(scope, findings, examples)
        else:
            assert earlier
            weights = np.array(earlier.weights)

        scores = np.sort(features @ weights)
        # Too few rows have no such quantile, so the threshold goes below them all.
        rank = int((1 - _KEPT) * (len(scores) + 1))
        threshold = scores[rank - 1] if rank else scores[0] - 0.25
        threshold = min(threshold, scores.mean() - _LEEWAY * weights[:2].clip(0).sum())
        return replace(scope, weights=_rounded(weights), threshold=round(float(threshold), 4) - 1e-3)


def _distinct(utterances: Sequence[str]) -> list[str]:
    """A mean over five copies of an utterance would be its own vector."""
    return list({utterance_key(utterance): utterance for utterance in utterances}.values())


def _usable_examples(evidence: Evidence) -> list[str]:
    examples = _distinct(evidence.out_of_scope)
    return examples if len(examples) >= _LEAST_EXAMPLES else []


def _best(finding: Finding) -> tuple[float, int]:
    return finding.hypotheses[0].log_probability, len(finding.hypotheses[0].actions)


def _features(scope: Scope, findings: Sequence[Finding]) -> Any:
    return np.array([scope.features(finding.summary, *_best(finding)) for finding in findings])


def _spread(features: Any) -> Any:
    return features.std(0).clip(0.02)


def _scope_around(summaries: Sequence[Floats]) -> Scope | None:
    """As yet without a boundary. None if the utterances are too few to hide in a mean."""
    centre = np.mean(summaries, 0).round(3)
    prototypes = prototypes_of(directions(np.array(summaries) - centre))
    return Scope(_rounded(centre), [pack_directions(prototypes)]) if len(prototypes) else None


def _with_outside(scope: Scope, inherited: Floats, examples: Sequence[Floats]) -> Scope:
    """With out-of-scope prototypes: the `inherited` ones, and those of these examples' summaries."""
    new = prototypes_of(directions(np.reshape(examples, (-1, len(scope.centre))) - scope.centre))
    is_repeated = (new @ inherited.T >= _SAME_PROTOTYPE).any(1)
    outside = np.concatenate([inherited, new[~is_repeated]])
    if not len(outside):
        return scope
    return replace(scope, prototypes=[scope.prototypes[0], pack_directions(outside)], inherited=len(inherited))


def _weights_from_examples(scope: Scope, dev: Sequence[Finding], examples: Sequence[Finding]) -> Any:
    """Half of the examples make the prototypes by which the other half is weighed. Those are never stored."""
    half = directions(np.array([finding.summary for finding in examples[::2]]) - scope.centre)
    outside = means if len(means := prototypes_of(half)) else half.sum(0, keepdims=True)
    trial = replace(scope, prototypes=[scope.prototypes[0], pack_directions(outside)])

    features = _features(trial, [*dev, *examples[1::2]])
    is_inside = np.arange(len(features)) < len(dev)
    mean, spread = features[is_inside].mean(0), _spread(features[is_inside])
    with_bias = np.pad((features - mean) / spread, ((0, 0), (1, 0)), constant_values=1)
    prior, firmness = np.array([0, _PROBABILITY_WEIGHT, 1, -0.5]), np.array([0.01, 4, 4, 4])
    return _logistic(with_bias, is_inside, prior, firmness)[1:] / spread


def _logistic(features: Any, outcomes: Any, prior: Any, firmness: Any) -> Any:
    """Logistic regression, with a Gaussian prior on each weight."""

    def loss(weights: Any) -> tuple[float, Any]:
        logits, away = features @ weights, weights - prior
        value = (np.logaddexp(0, logits) - outcomes * logits).sum() + firmness @ away**2 / 2
        return value, features.T @ (expit(logits) - outcomes) + firmness * away

    return minimize(loss, prior.astype(float), jac=True).x


def _rounded(numbers: Any) -> list[float]:
    return [round(float(number), 4) for number in numbers]
