"""Whether two systems really differ on the same rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_forms.errors import MrkitError
from mr_forms.scoring.measures import Scores
from mr_forms.scoring.summary import Counts, Verdict

SIGNIFICANT = 0.05
_TRIALS = 10_000
# Each measure that is tested, and what it is made of in a verdict.
_SHARES = {
    "exact_match": "exact_match",
    "equivalent_match": "equivalent_match",
    "execution_match": "execution_match",
    "intent_accuracy": "intent_match",
}
_F1S = {"smatch": "triples", "slot_f1": "slot_counts"}


def paired_test(baseline: Scores, system: Scores) -> dict[str, Any]:
    """For each measure, how far `system` is above `baseline`, and how often chance would give as large a gap.

    If both were scored `by` something, so is the test.

    >>> from mr_forms.scoring import score
    >>> gold = ["a(b)"] * 8
    >>> paired_test(score(["a(c)"] * 8, gold, "funql"), score(gold, gold, "funql"))["exact_match"]
    {'rows': 8, 'wins': 8, 'losses': 0, 'difference': 100.0, 'p_value': 0.0078125, 'significant': True}
    """
    if [verdict["row"] for verdict in baseline.verdicts] != [verdict["row"] for verdict in system.verdicts]:
        raise MrkitError("A paired test needs the scores of two systems on the same references.")
    tests: dict[str, Any] = {}
    for measure, key in (_SHARES | _F1S).items():
        if baseline.summary.get(measure) is None or system.summary.get(measure) is None:
            continue
        if pairs := _judged_in_both(baseline.verdicts, system.verdicts, key):
            test = (_mcnemar if measure in _SHARES else _f1_test)(*zip(*pairs, strict=True))
            tests[measure] = {"rows": len(pairs), **test, "significant": test["p_value"] < SIGNIFICANT}
    if baseline.by and baseline.by.keys() == system.by.keys():
        tests["by"] = {value: paired_test(part, system.by[value]) for value, part in baseline.by.items()}
    return tests


def _judged_in_both(baseline: Sequence[Verdict], system: Sequence[Verdict], key: str) -> list[tuple[Any, Any]]:
    """A reference that fails to run, or an alignment that runs out of time, leaves a row unjudged."""
    pairs = [(before.get(key), after.get(key)) for before, after in zip(baseline, system, strict=True)]
    return [pair for pair in pairs if None not in pair]


def _mcnemar(baseline: Sequence[bool], system: Sequence[bool]) -> dict[str, Any]:
    """The exact test: a sign test on the rows that only one of them gets right."""
    from scipy.special import bdtr

    changes = [after for before, after in zip(baseline, system, strict=True) if before != after]
    wins, losses = changes.count(True), changes.count(False)
    p_value = min(2 * float(bdtr(min(wins, losses), len(changes), 0.5)), 1.0)
    return {"wins": wins, "losses": losses, "difference": 100 * (wins - losses) / len(system), "p_value": p_value}


def _f1_test(baseline: Sequence[Counts], system: Sequence[Counts]) -> dict[str, Any]:
    before, after = np.array(baseline), np.array(system)
    gains = _f1(after) - _f1(before)
    return {
        "wins": int((gains > 0).sum()),
        "losses": int((gains < 0).sum()),
        "difference": float(_f1(after.sum(0)) - _f1(before.sum(0))),
        "p_value": randomisation_test(baseline, system),
    }


def _f1(counts: NDArray[Any]) -> NDArray[Any]:
    """Along the last axis. Predicting nothing where there is nothing is right."""
    right, predicted, gold = np.moveaxis(counts, -1, 0)
    return np.where(predicted + gold > 0, 200 * right / np.maximum(predicted + gold, 1), 100.0)


def randomisation_test(baseline: Sequence[Counts], system: Sequence[Counts]) -> float:
    """How often swapping the systems in a random half of the rows leaves their F1 at least as far apart.

    It is seeded, and gives the same in any order of the rows or of the systems.
    """
    before, after = np.array(baseline), np.array(system)
    totals = before.sum(0), after.sum(0)
    if totals[0].tolist() > totals[1].tolist():
        return randomisation_test(system, baseline)
    # Only how many rows of each kind are swapped matters, so a trial costs no more for a large test set.
    changes, rows = np.unique(after - before, axis=0, return_counts=True)
    swapped = np.random.default_rng(0).binomial(rows, 0.5, (_TRIALS, len(rows))) @ changes
    gaps = np.abs(_f1(totals[1] - swapped) - _f1(totals[0] + swapped))
    observed = np.abs(_f1(totals[1]) - _f1(totals[0]))
    return (int((gaps >= observed - 1e-9).sum()) + 1) / (_TRIALS + 1)
