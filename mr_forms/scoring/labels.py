"""Intents and slots: which of a prediction's are right, and what stands in place of the others."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from mr_forms.frames import NO_NAME, Frame

_CONFUSIONS_SHOWN = 3
# What a label is confused with, when that is no other label.
_MISSING, _MALFORMED, _WRONG_VALUE = "(missing)", "(malformed)", "(wrong value)"

_Slots = Counter[tuple[str, str]]


class Outcome(NamedTuple):
    """One intent or slot. A label is None on the side that lacks it."""

    gold: str | None
    predicted: str | None
    # What the gold label was confused with, if it is not right.
    confusion: str | None = None

    @property
    def is_right(self) -> bool:
        return self.gold is not None and self.confusion is None


class Outcomes(NamedTuple):
    intents: list[Outcome]
    slots: list[Outcome]


def _pairing(predicted: Sequence[Frame], gold: Sequence[Frame]) -> dict[int, int]:
    """For each gold frame, a predicted one: as many as possible with its intent, and then with its slots."""
    if not predicted or not gold:
        return {}
    if len(predicted) == len(gold) == 1:
        return {0: 0}
    from scipy.optimize import linear_sum_assignment

    intent_weight = 1 + sum(len(frame.slots) for frame in gold)

    def likeness(one: Frame, other: Frame) -> int:
        return intent_weight * (one.intent == other.intent) + (Counter(one.slots) & Counter(other.slots)).total()

    gains = [[likeness(wanted, found) for found in predicted] for wanted in gold]
    return dict(zip(*linear_sum_assignment(gains, maximize=True), strict=True))


def _slot_outcomes(predicted: _Slots, gold: _Slots, absence: str) -> list[Outcome]:
    outcomes = [Outcome(name, name) for name, _ in (predicted & gold).elements()]
    spare = sorted((predicted - gold).elements())
    unexplained = []
    for name, value in sorted((gold - predicted).elements()):
        if renamed := next((slot for slot in spare if slot[1] == value), None):
            spare.remove(renamed)
            outcomes.append(Outcome(name, renamed[0], renamed[0]))
        else:
            unexplained.append(name)
    spare_names = [name for name, _ in spare]
    for name in unexplained:
        if name in spare_names:
            spare_names.remove(name)
            outcomes.append(Outcome(name, name, _WRONG_VALUE))
        else:
            outcomes.append(Outcome(name, None, absence))
    return outcomes + [Outcome(None, name) for name in spare_names]


def compare_frames(predicted: Sequence[Frame] | None, gold: Sequence[Frame], is_equivalent: bool) -> Outcomes:
    """None stands for a malformed prediction. A slot can be right in a frame whose intent is wrong.

    An intent with no name may be anywhere in its form, so it is known to be right only if the forms are equivalent.
    """
    absence = _MALFORMED if predicted is None else _MISSING
    # Sorted, so that the order of calls does not choose between pairings that are as good.
    predicted, gold = sorted(predicted or ()), sorted(gold)
    pairing = _pairing(predicted, gold)
    intents, slots = [], []
    for index, wanted in enumerate(gold):
        if index in pairing:
            found = predicted[pairing[index]]
            is_right = found.intent == wanted.intent and (wanted.intent != NO_NAME or is_equivalent)
            intents.append(Outcome(wanted.intent, found.intent, None if is_right else found.intent))
            slots += _slot_outcomes(Counter(found.slots), Counter(wanted.slots), absence)
        else:
            intents.append(Outcome(wanted.intent, None, absence))
            slots += _slot_outcomes(Counter(), Counter(wanted.slots), absence)
    paired = set(pairing.values())
    for extra in (frame for index, frame in enumerate(predicted) if index not in paired):
        intents.append(Outcome(None, extra.intent))
        slots += [Outcome(None, name) for name, _ in extra.slots]
    return Outcomes(intents, slots)


def tally(outcomes: Sequence[Outcome]) -> tuple[int, int, int]:
    """How many are right, predicted and gold."""
    return (
        sum(outcome.is_right for outcome in outcomes),
        sum(outcome.predicted is not None for outcome in outcomes),
        sum(outcome.gold is not None for outcome in outcomes),
    )


def precision_and_recall(right: int, predicted: int, gold: int) -> dict[str, float | None]:
    """With F1. They are undefined only if neither side has anything."""
    if not predicted and not gold:
        return {"precision": None, "recall": None, "f1": None}
    return {
        "precision": 100 * right / max(predicted, 1),
        "recall": 100 * right / max(gold, 1),
        "f1": 200 * right / (predicted + gold),
    }


def _commonest_first(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda label: (-counts[label], label))


def label_table(outcomes: Iterable[Outcome]) -> dict[str, dict[str, Any]]:
    """Each label's figures, the commonest in the references first."""
    right: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    gold: Counter[str] = Counter()
    confusions: dict[str, Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        if outcome.predicted is not None:
            predicted[outcome.predicted] += 1
        if outcome.gold is not None:
            gold[outcome.gold] += 1
            right[outcome.gold] += outcome.is_right
            if outcome.confusion is not None:
                confusions[outcome.gold][outcome.confusion] += 1

    def figures(label: str) -> dict[str, Any]:
        commonest = _commonest_first(confusions[label])[:_CONFUSIONS_SHOWN]
        return {
            "support": gold[label],
            "predicted": predicted[label],
            **precision_and_recall(right[label], predicted[label], gold[label]),
            "confusions": {other: confusions[label][other] for other in commonest},
        }

    return {label: figures(label) for label in [*_commonest_first(gold), *sorted(predicted.keys() - gold.keys())]}
