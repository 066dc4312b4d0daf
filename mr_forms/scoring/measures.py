"""Every measure that applies to a formalism, row by row and in sum."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

from mr_forms.errors import MrkitError
from mr_forms.formalism import Formalism, listed
from mr_forms.progress import progress
from mr_forms.registry import FormalismLike, get_formalism
from mr_forms.scoring.labels import Outcome, compare_frames, label_table, tally
from mr_forms.scoring.matching import same_meaning
from mr_forms.scoring.summary import Verdict, summarise
from mr_forms.version import VERSION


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
    predicates: str | os.PathLike[str] | None = None,
    db_ids: Sequence[str | None] | None = None,
    timeout: float = 5.0,
    skip_invalid: bool = False,
    by_label: bool = False,
) -> Scores:
    """Compare predictions with references. A malformed prediction is a miss, and a malformed reference an error.

    `database` is a SQLite file, or a folder in which `db_ids` name each row's. Logical forms also need `predicates`,
    a TOML file that declares theirs over it. `timeout` is the seconds that one query or one Smatch alignment may take.
    `by_label` adds figures for each intent and slot, where forms have those.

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
    db_ids = [None] * len(references) if db_ids is None else listed(db_ids, "db_ids")
    if len(db_ids) != len(references):
        raise MrkitError(f"There are {len(db_ids):,} db_ids for {len(references):,} references. Give one for each.")
    if predicates is not None and database is None:
        raise MrkitError("Predicates are declared over a database. Name it with --database (database=... in Python).")
    has_time_limit = database is not None or formalism.notation.is_graph
    if has_time_limit and not 0 < timeout < math.inf:
        raise MrkitError(f"The time limit must be above 0 seconds, not {timeout}.")

    verdicts = []
    intents: list[Outcome] = []
    slots: list[Outcome] = []
    with ExitStack() as stack:
        execution = None
        if database is not None:
            from mr_forms.scoring.execution import Execution

            execution = stack.enter_context(closing(Execution(database, db_ids, formalism, timeout, predicates)))
        advance = stack.enter_context(progress("Scoring", len(references)))
        for row, (prediction, reference) in enumerate(zip(predictions, references, strict=True)):
            advance(1)
            if formalism.parse_row(reference, row, skip_invalid) is None:
                continue
            verdict = {"row": row, **_judge(formalism, prediction, reference, timeout)}
            if execution:
                verdict |= execution.judge(row, prediction, reference, verdict["well_formed"])
            if (frames := formalism.frames(reference)) is not None:
                predicted = formalism.frames(prediction) if verdict["well_formed"] else None
                outcomes = compare_frames(predicted, frames)
                verdict["intent_match"] = verdict["well_formed"] and all(found.is_right for found in outcomes.intents)
                verdict["slot_counts"] = tally(outcomes.slots)
                intents += outcomes.intents
                slots += outcomes.slots
            verdicts.append(verdict)
    if not verdicts:
        raise MrkitError(f"No reference is valid {formalism.name}.")

    summary = summarise(verdicts) | {"skipped": len(references) - len(verdicts)}
    if execution:
        summary["translated_from"] = execution.translated_from
    settings = [f"mr:{formalism.name}", *(execution.signature if execution else [])]
    settings += [f"timeout:{timeout:g}"] * has_time_limit + ["skip-invalid"] * bool(summary["skipped"])
    summary["signature"] = "|".join(["score", *settings, f"version:{VERSION}"])
    if by_label and "intent_accuracy" in summary:
        summary["by_label"] = {"intents": label_table(intents), "slots": label_table(slots)}
    return Scores(summary, verdicts)


def _judge(formalism: Formalism, prediction: str, reference: str, seconds: float) -> Verdict:
    is_well_formed = prediction == reference or formalism.reads(prediction)
    is_exact = is_well_formed and formalism.notation.same(prediction, reference)
    is_equivalent = is_exact or (is_well_formed and same_meaning(formalism, prediction, reference))
    verdict: Verdict = {"well_formed": is_well_formed, "exact_match": is_exact, "equivalent_match": is_equivalent}
    if formalism.notation.is_graph:
        from mr_forms.scoring.smatch import OutOfTimeError, overlap

        try:
            verdict["triples"] = tuple(overlap(prediction if is_well_formed else None, reference, seconds))
        except OutOfTimeError as error:
            verdict |= {"triples": None, "triples_at_least": tuple(error.best)}
    return verdict
