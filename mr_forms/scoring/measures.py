"""Every measure that applies to a formalism, row by row and in sum."""

from __future__ import annotations

import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

from mr_forms.errors import MrkitError
from mr_forms.formalism import Formalism, listed
from mr_forms.frames import NO_NAME
from mr_forms.progress import progress
from mr_forms.registry import FormalismLike, get_formalism
from mr_forms.scoring.labels import Outcome, compare_frames, label_table, tally
from mr_forms.scoring.matching import same_meaning
from mr_forms.scoring.summary import Verdict, summarise
from mr_forms.version import VERSION


@dataclass(frozen=True)
class Scores:
    """`summary` has each measure from 0 to 100, with 95% intervals. `verdicts` has an entry for each scored row.

    `by` has the same for the rows of each value, if they were scored by one.
    """

    summary: dict[str, Any]
    verdicts: list[Verdict]
    by: dict[str, Scores] = field(default_factory=dict, repr=False)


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
    by: Sequence[object] | None = None,
) -> Scores:
    """Compare predictions with references. A malformed prediction is a miss, and a malformed reference an error.

    `database` is a SQLite file, or a folder in which `db_ids` name each row's. Logical forms also need `predicates`,
    a TOML file that declares theirs over it. `timeout` is the seconds that one query or one Smatch alignment may take.
    `by_label` adds figures for each intent and slot, where forms have those. `by` has a value for each row, such as
    its kind of question, and adds the measures for each value.

    >>> score(["and(a(x), b(y))"], ["and(b(y),a(x))"], "funql").verdicts
    [{'row': 0, 'well_formed': True, 'exact_match': False, 'equivalent_match': True}]
    """
    formalism = get_formalism(mr)
    predictions, references = listed(predictions, "predictions"), listed(references, "references")
    refuse_unequal(predictions, references)
    db_ids = [None] * len(references) if db_ids is None else _one_for_each(db_ids, "db_ids", references)
    values = None if by is None else _one_for_each(by, "values of by", references)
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
                outcomes = compare_frames(predicted, frames, verdict["equivalent_match"])
                verdict["intent_match"] = verdict["well_formed"] and all(found.is_right for found in outcomes.intents)
                verdict["slot_counts"] = tally(outcomes.slots)
                intents += outcomes.intents
                slots += outcomes.slots
            verdicts.append(verdict)
    if not verdicts:
        raise MrkitError(f"No reference is valid {formalism.name}.")

    is_nameless = {intent.gold for intent in intents} - {None} == {NO_NAME}
    undefined = dict.fromkeys(["intent_accuracy", "intent_accuracy_interval"] if is_nameless else [])
    summary = summarise(verdicts) | undefined | {"skipped": len(references) - len(verdicts)}
    if execution:
        summary["translated_from"] = execution.translated_from
    settings = [*formalism.signature, *(execution.signature if execution else [])]
    settings += [f"timeout:{timeout:g}"] * has_time_limit + ["skip-invalid"] * bool(summary["skipped"])
    summary["signature"] = "|".join(["score", *settings, f"version:{VERSION}"])
    if by_label and "intent_accuracy" in summary:
        summary["by_label"] = {"intents": label_table(intents), "slots": label_table(slots)}
    if values is None:
        return Scores(summary, verdicts)
    parts = {value: Scores(summarise(own) | undefined, own) for value, own in _grouped(verdicts, values).items()}
    return Scores(summary | {"by": {value: part.summary for value, part in parts.items()}}, verdicts, parts)


def refuse_unequal(predictions: Sequence[object], references: Sequence[object]) -> None:
    if len(predictions) != len(references):
        raise MrkitError(
            f"There are {len(predictions):,} predictions for {len(references):,} references. "
            "Give one for each, with an empty string where there is none."
        )


def _one_for_each(items: Sequence[Any], name: str, references: Sequence[str]) -> list[Any]:
    found = listed(items, name.split()[-1])
    if len(found) != len(references):
        raise MrkitError(f"There are {len(found):,} {name} for {len(references):,} references. Give one for each.")
    return found


def _grouped(verdicts: Sequence[Verdict], values: Sequence[object]) -> dict[str, list[Verdict]]:
    """In the order of the values, where depth_2 comes before depth_10. Values that look the same are one."""
    groups = defaultdict(list)
    for verdict in verdicts:
        value = values[verdict["row"]]
        groups["" if value is None else unicodedata.normalize("NFC", str(value).strip())].append(verdict)
    return dict(sorted(groups.items(), key=lambda item: _natural_key(item[0])))


def _natural_key(value: str) -> str:
    """The digits after a point are a fraction, and sort as they are."""
    return re.sub(r"(?<![\d.])\d+", lambda digits: digits[0].zfill(20), value.casefold())


def _judge(formalism: Formalism, prediction: str, reference: str, seconds: float) -> Verdict:
    is_well_formed = prediction == reference or formalism.reads(prediction)
    is_exact = is_well_formed and formalism.same_text(prediction, reference)
    is_equivalent = is_exact or (is_well_formed and same_meaning(formalism, prediction, reference))
    verdict: Verdict = {"well_formed": is_well_formed, "exact_match": is_exact, "equivalent_match": is_equivalent}
    if formalism.notation.is_graph:
        from mr_forms.scoring.smatch import OutOfTimeError, overlap

        try:
            verdict["triples"] = tuple(overlap(prediction if is_well_formed else None, reference, seconds))
        except OutOfTimeError as error:
            verdict |= {"triples": None, "triples_at_least": tuple(error.best)}
    return verdict
