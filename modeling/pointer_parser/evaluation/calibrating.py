"""Fitting a task's confidence and scope to rows that the parser was not trained on."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from mr_corpora.rows import Row
from mr_forms import Formalism
from mr_forms.scoring.matching import same_meaning
from mr_forms.utterances import utterance_key
from pointer_parser.evaluation.scope_fitting import cross_validated_likeness, scope_around, with_boundary, with_outside
from pointer_parser.runtime.arrays import Floats
from pointer_parser.runtime.confidence import Calibration, Scope, confidence_features
from pointer_parser.runtime.parser import Finding, Parser
from pointer_parser.runtime.prototypes import pack_directions
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.utterance import Utterance
from pointer_parser.storage.formalism import formalism_of

_Result = TypeVar("_Result")

# Fewer dev rows, or out-of-scope examples, say too little.
LEAST_ROWS, _LEAST_EXAMPLES = 4, 8
# This many dev rows set the boundary of the scope alone.
_PLENTY_OF_ROWS = 100
# More only take time.
_MOST_ROWS, _MOST_UTTERANCES = 1500, 6000
_BATCH, _BEAMS = 64, 4
# With few rows, the confidence stays near the parser's own probability.
_OWN_PROBABILITY, _FIRMNESS = (0.0, 1.0, 0.0), (0.5, 2.0, 2.0)
# What held for parsers from the base on tools that it had not seen, by `benchmarks/few_rows.py --experience`.
BASE_EXPERIENCE = (2.1781, 0.3066, -0.3116)
# On the same dev rows, about 95% of the unrelated requests were less like a prototype than this.
_BASE_THRESHOLD = 0.26


class Evidence(NamedTuple):
    """What a task is calibrated on."""

    dev: Sequence[tuple[str, str]] = ()
    trained_on: Sequence[str] = ()
    out_of_scope: Sequence[str] = ()
    # For each of `trained_on`, the tools or intents that its form calls.
    intents: Sequence[Sequence[str]] = ()

    @classmethod
    def sampled(
        cls, dev: Iterable[Row], trained_on: Iterable[Row], out_of_scope: Sequence[str], formalism: Formalism
    ) -> Evidence:
        # A mean over five copies of an utterance would be its own vector.
        trained = _sample(list({utterance_key(row.utterance): row for row in trained_on}.values()), _MOST_UTTERANCES)
        return cls(
            _sample([(row.utterance, row.target) for row in dev], _MOST_ROWS),
            [row.utterance for row in trained],
            _sample(out_of_scope, _MOST_ROWS),
            [[call.intent for call in formalism.frames(row.target) or ()] for row in trained],
        )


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
        # Its encoder is untouched, so a training row lies no nearer to a prototype than any other would.
        self._is_from_base = parser.engine.is_from_base
        self._has_experience = self._is_from_base and parser.tasks[task].follows_tags

    def can_fit(self, evidence: Evidence) -> bool:
        return len(evidence.dev) >= LEAST_ROWS or (self._has_experience and bool(evidence.trained_on))

    def fit(self, evidence: Evidence, earlier: Scope | None = None) -> Calibration:
        """An `earlier` scope hands on its out-of-scope prototypes, and its others if there are no training rows."""
        findings = self._search([utterance for utterance, _ in evidence.dev])
        return Calibration(self._confidence(findings, evidence.dev), self._scope(findings, evidence, earlier))

    def refresh(self, fitted: Calibration, evidence: Evidence) -> Calibration:
        """After the last pass, which leaves no dev rows: the same boundary, around the final weights' prototypes."""
        scope = fitted.shareable().scope
        moved = scope and scope_around(*self._trained(evidence), self._is_from_base)
        if not (scope and moved):
            return replace(fitted, scope=None)
        if len(scope.prototypes) > 1:
            moved = with_outside(moved, scope.unpacked[1][: scope.inherited], self._examples(evidence))
        return replace(
            fitted, scope=replace(moved, weights=scope.weights, threshold=scope.threshold, margin=scope.margin)
        )

    def _in_batches(self, texts: Sequence[str], work: Callable[[list[Utterance]], Sequence[_Result]]) -> list[_Result]:
        parser, found = self._parser, dict[int, _Result]()
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        size = _BATCH if parser.engine.takes_batches else 1
        for rows in (order[start : start + size] for start in range(0, len(order), size)):
            found.update(zip(rows, work([parser.read(texts[row], self._task) for row in rows]), strict=True))
        return [found[row] for row in range(len(texts))]

    def _search(self, texts: Sequence[str]) -> list[Finding]:
        return self._in_batches(texts, lambda batch: self._parser.search(batch, self._task, _BEAMS, 1))

    def _vectors(self, texts: Sequence[str]) -> Floats:
        summaries = self._in_batches(texts, lambda batch: self._parser.engine.encode(batch, self._task).summaries())
        return np.array([summary.vector for summary in summaries])

    def _trained(self, evidence: Evidence) -> tuple[Floats, list[str]]:
        """The training utterances' vectors and intents. A run from format 2 has repeats, and no intents."""
        rows = zip_longest(evidence.trained_on, map(" ".join, evidence.intents), fillvalue="")
        distinct = {utterance_key(text): (text, intent) for text, intent in rows}.values()
        return self._vectors([text for text, _ in distinct]), [intent for _, intent in distinct]

    def _examples(self, evidence: Evidence) -> Floats:
        examples = list({utterance_key(text): text for text in evidence.out_of_scope}.values())
        return self._vectors(examples if len(examples) >= _LEAST_EXAMPLES else [])

    def _confidence(self, findings: list[Finding], dev: Sequence[tuple[str, str]]) -> list[float]:
        parser, formalism = self._parser, formalism_of(self._parser.tasks[self._task])
        features, are_right = [], []
        for finding, (utterance, gold) in zip(findings, dev, strict=True):
            form = parser.describe(finding, parser.read(utterance, self._task), self._task, None)["form"]
            best = finding.hypotheses[0]
            features.append(confidence_features(best.log_probability, len(best.actions)))
            are_right.append(is_right(formalism, form, gold))
        return fit_logistic(features, are_right, BASE_EXPERIENCE if self._has_experience else _OWN_PROBABILITY)

    def _scope(self, findings: list[Finding], evidence: Evidence, earlier: Scope | None) -> Scope | None:
        dev = [finding.summary.vector for finding in findings]
        trained, intents = self._trained(evidence)
        if len(trained):
            scope = scope_around(trained, intents, self._is_from_base)
        elif earlier:
            scope = Scope(earlier.centre, earlier.prototypes[:1])
        else:
            # Half of the dev rows stand in for the training rows.
            keys = [utterance_key(utterance) for utterance, _ in evidence.dev]
            dev = list(dict(zip(keys, dev, strict=True)).values())
            scope, dev = scope_around(np.array(dev[::2]), [""] * len(dev[::2]), self._is_from_base), dev[1::2]
        if scope is None:
            return None

        inherited = earlier.unpacked[1] if earlier and earlier.inherited else scope.unpacked[0][:0]
        scope = with_outside(scope, inherited, self._examples(evidence))
        held_out = list(map(scope.likeness, dev))
        if not self._is_from_base or len(dev) >= _PLENTY_OF_ROWS:
            return with_boundary(scope, held_out)
        held_out += cross_validated_likeness(scope, trained, intents) if len(trained) else []
        return with_boundary(scope, held_out, _BASE_THRESHOLD)


def fit_logistic(features: Sequence[Sequence[float]], outcomes: Sequence[bool], prior: Sequence[float]) -> list[float]:
    """Logistic regression, with a Gaussian prior on each weight."""
    inputs, wanted = np.reshape(features, (-1, len(prior))), np.array(outcomes, float)

    def loss(weights: Any) -> tuple[float, Any]:
        logits, away = inputs @ weights, weights - prior
        value = (np.logaddexp(0, logits) - wanted * logits).sum() + _FIRMNESS @ away**2 / 2
        return value, inputs.T @ (expit(logits) - wanted) + _FIRMNESS * away

    return [round(float(weight), 4) for weight in minimize(loss, np.array(prior), jac=True).x]
