"""Every measure that applies to a formalism, row by row and in sum."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from mr_forms.errors import FormError, MrkitError
from mr_forms.formalism import Formalism, listed
from mr_forms.progress import progress
from mr_forms.registry import FormalismLike, get_formalism
from mr_forms.scoring.matching import same_meaning
from mr_forms.tree import Tree

_Z = 1.959964
_RESAMPLES = 1000

Verdict = dict[str, Any]


@dataclass(frozen=True)
class Scores:
    """`summary` has each measure from 0 to 100, with 95% intervals. `verdicts` has an entry for each scored row."""

    summary: dict[str, Any]
    verdicts: list[Verdict]


def score(
    predictions: Sequence[str],
    references: Sequence[str],
    mr: FormalismLike,
    *,
    database: str | os.PathLike[str] | None = None,
    timeout: float = 5.0,
    skip_invalid: bool = False,
) -> Scores:
    """Compare predictions with references. A malformed prediction is a miss, and a malformed reference an error.

    >>> score(["and(a(x), b(y))"], ["and(b(y),a(x))"], "funql").verdicts
    [{'row': 0, 'well_formed': True, 'exact_match': False, 'equivalent_match': True}]
    """
    formalism = get_formalism(mr)
    predictions, references = listed(predictions, "predictions"), listed(references, "references")
    if len(predictions) != len(references):
        raise MrkitError(
            f"There are {len(predictions):,} predictions for {len(references):,} references. "
            "Give one for each, with an empty line where there is none."
        )
    verdicts = []
    with ExitStack() as stack:
        if database is not None:
            from mr_forms.scoring.execution import Database

            engine = stack.enter_context(closing(Database(database, formalism, timeout)))
        advance = stack.enter_context(progress("Scoring", len(references)))
        for row, (prediction, reference) in enumerate(zip(predictions, references, strict=True)):
            advance(1)
            gold = formalism.parse_row(reference, row, skip_invalid)
            if gold is None:
                continue
            verdict = {"row": row, **_judge(formalism, prediction, reference, gold)}
            if database is not None:
                verdict["execution_match"] = engine.matches(prediction if verdict["well_formed"] else None, reference)
            verdicts.append(verdict)
    if not verdicts:
        raise MrkitError(f"No reference is valid {formalism.name}.")
    return Scores(_summarise(verdicts) | {"skipped": len(references) - len(verdicts)}, verdicts)


def _judge(formalism: Formalism, prediction: str, reference: str, gold: Tree) -> Verdict:
    try:
        tree = gold if prediction == reference else formalism.parse(prediction)
    except FormError:
        tree = None
    is_exact = tree is not None and formalism.notation.same(prediction, reference)
    verdict: Verdict = {"well_formed": tree is not None, "exact_match": is_exact}
    if not formalism.notation.is_graph:
        is_equivalent = is_exact or (tree is not None and same_meaning(formalism, prediction, reference))
        return verdict | {"equivalent_match": is_equivalent}
    from mr_forms.scoring.smatch import overlap

    triples = overlap(None if tree is None else prediction, reference)
    return verdict | {"equivalent_match": len(set(triples)) == 1, "triples": tuple(triples)}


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


def _smatch(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """F1 over all triples, with an interval from resampling the graphs."""
    counts = np.array(sorted(verdict["triples"] for verdict in verdicts))
    rng = np.random.default_rng(0)
    totals = np.array([counts.sum(0), *(rng.choice(counts, len(counts)).sum(0) for _ in range(_RESAMPLES))])
    f1 = 200 * totals[:, 0] / (totals[:, 1] + totals[:, 2])
    return {"smatch": float(f1[0]), "smatch_interval": np.percentile(f1[1:], [2.5, 97.5]).tolist()}


def _summarise(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    summary: dict[str, Any] = {"rows": len(verdicts)}
    for name in ("exact_match", "equivalent_match"):
        summary |= _share(name, [verdict[name] for verdict in verdicts])
    if "triples" in verdicts[0]:
        summary |= _smatch(verdicts)
    if "execution_match" in verdicts[0]:
        ran = [verdict["execution_match"] for verdict in verdicts if verdict["execution_match"] is not None]
        summary |= _share("execution_match", ran) | {"failed_references": len(verdicts) - len(ran)}
    return summary | {"well_formed": 100 * sum(verdict["well_formed"] for verdict in verdicts) / len(verdicts)}
