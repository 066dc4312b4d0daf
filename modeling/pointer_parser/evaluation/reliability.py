"""How far a parser's confidence can be trusted, on rows whose answers are known."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

_BINS, _PRECISION = 10, 0.95


def reliability(confidences: Sequence[float], are_right: Sequence[bool]) -> dict[str, float | None]:
    """The calibration error, and the largest share of rows whose answers are 95% right, with its lowest confidence.

    >>> reliability([0.95, 0.85, 0.25, 0.25], [True, True, False, True])
    {'calibration_error': 0.175, 'answered_at_95': 50.0, 'threshold_at_95': 0.85}
    """
    order = np.argsort(confidences)[::-1]
    sure, right = np.array(confidences)[order], np.array(are_right, float)[order]
    bins = np.minimum((sure * _BINS).astype(int), _BINS - 1)
    error = np.abs(np.bincount(bins, sure - right)).sum() / len(sure)

    precisions = right.cumsum() / np.arange(1, len(sure) + 1)
    # A threshold cannot part rows of one confidence.
    is_last_of_its_kind = np.append(sure[1:] < sure[:-1], True)
    cuts = np.flatnonzero((precisions >= _PRECISION) & is_last_of_its_kind)
    return {
        "calibration_error": round(float(error), 6),
        "answered_at_95": 100 * float(cuts[-1] + 1) / len(sure) if len(cuts) else 0.0,
        "threshold_at_95": float(sure[cuts[-1]]) if len(cuts) else None,
    }
