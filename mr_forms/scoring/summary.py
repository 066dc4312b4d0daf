"""The verdicts on all rows as figures from 0 to 100, with 95% intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mr_forms.scoring.labels import precision_and_recall

_Z = 1.959964
_RESAMPLES = 1000

Verdict = dict[str, Any]
# How many of a row's triples or slots are right, predicted and gold.
Counts = tuple[int, int, int]


def _share(name: str, flags: Sequence[bool]) -> dict[str, Any]:
    """With Wilson's interval."""
    count = len(flags)
    if not count:
        return {name: None, f"{name}_interval": None}
    share = sum(flags) / count
    centre, scale = share + _Z**2 / (2 * count), 100 / (1 + _Z**2 / count)
    radius = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    interval = [max((centre - radius) * scale, 0.0), min((centre + radius) * scale, 100.0)]
    return {name: 100 * sum(flags) / count, f"{name}_interval": interval}


def _f1(counts: Sequence[Counts]) -> float:
    right, predicted, gold = map(sum, zip(*counts, strict=True))
    return 200 * right / (predicted + gold)


def _f1_interval(counts: Sequence[Counts]) -> list[float] | None:
    """From resampling the rows, whatever their order."""
    rows, rng = np.array(sorted(counts)), np.random.default_rng(0)
    # Many at once, for --by with thousands of small groups, but never so many that they fill the memory.
    batches = np.array_split(np.arange(_RESAMPLES), min(1 + len(rows) // 100, _RESAMPLES))
    right, predicted, gold = np.concatenate([rng.choice(rows, (len(own), len(rows))).sum(1) for own in batches]).T
    is_defined = predicted + gold > 0
    resampled = 200 * right[is_defined] / (predicted + gold)[is_defined]
    return np.percentile(resampled, [2.5, 97.5]).tolist() if len(resampled) else None


def _smatch(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    solved = [verdict["triples"] for verdict in verdicts if verdict["triples"]]
    unsolved = [verdict["triples_at_least"] for verdict in verdicts if not verdict["triples"]]
    summary: dict[str, Any] = {"smatch": None, "smatch_interval": None, "smatch_timeouts": len(unsolved)}
    if solved:
        summary |= {"smatch": _f1(solved), "smatch_interval": _f1_interval(solved)}
    if unsolved:
        # Leaving out a system's poorest graphs would flatter it.
        summary["smatch_at_least"] = _f1(solved + unsolved)
    return summary


def _execution(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    ran = [verdict["execution_match"] for verdict in verdicts if verdict["execution_match"] is not None]
    failed = [verdict for verdict in verdicts if verdict["execution_match"] is None]
    summary = _share("execution_match", ran) | {"failed_references": len(failed)}
    if failed:
        summary["first_failure"] = f"row {failed[0]['row'] + 1}: {failed[0]['reference_error']}"
    return summary


def _intents_and_slots(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    counts = [verdict["slot_counts"] for verdict in verdicts]
    slots = precision_and_recall(*map(sum, zip(*counts, strict=True)))
    return {
        **_share("intent_accuracy", [verdict["intent_match"] for verdict in verdicts]),
        **{f"slot_{name}": figure for name, figure in slots.items()},
        "slot_f1_interval": _f1_interval(counts),
    }


def summarise(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    summary: dict[str, Any] = {"rows": len(verdicts)}
    for name in ("exact_match", "equivalent_match"):
        summary |= _share(name, [verdict[name] for verdict in verdicts])
    for key, measure in [("triples", _smatch), ("execution_match", _execution), ("intent_match", _intents_and_slots)]:
        if judged := [verdict for verdict in verdicts if key in verdict]:
            summary |= measure(judged)
    return summary | {"well_formed": 100 * sum(verdict["well_formed"] for verdict in verdicts) / len(verdicts)}
