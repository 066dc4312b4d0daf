"""The questions that all candidates have, and the pairs of them that all candidates pair."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from metric_iss.forest import Integers
from metric_iss.pairs import Blocks
from metric_iss.templates import Templates, Units
from mr_forms import MrkitError
from mr_forms.utterances import utterance_key


class Question(NamedTuple):
    group: str
    # Of its utterance.
    key: str


class Place(NamedTuple):
    unit: int
    row: int


def rows_by_question(templates: Templates) -> dict[Question, Place]:
    """A question with several forms takes the first of their templates, whatever the order of the rows."""
    found: dict[Question, Place] = {}
    for row, unit in zip(templates.rows.tolist(), templates.unit_of_row.tolist(), strict=True):
        # pandas has NaN for an empty cell.
        utterance = templates.utterances[row] if templates.utterances else None
        if isinstance(utterance, str) and (key := utterance_key(utterance)):
            question, place = Question(templates.groups[row] if templates.groups else "", key), Place(unit, row)
            found[question] = min(found.get(question, place), place)
    return found


def _units_by_question(name: str, templates: Templates) -> dict[Question, int]:
    if not (places := rows_by_question(templates)):
        raise MrkitError(f"Aligning joins candidates on their utterances, but {name} has none.")
    return {question: place.unit for question, place in places.items()}


def align(candidates: Mapping[str, Templates], own_pairs: Sequence[Blocks]) -> tuple[list[Units], Blocks]:
    """Each candidate's view of the joint units, and their pairs. Questions alike in every candidate count once."""
    known = [_units_by_question(name, templates) for name, templates in candidates.items()]
    questions = set(known[0]).intersection(*known[1:])
    if not questions:
        raise MrkitError("No utterance is in every candidate, so they cannot be aligned.")
    joint, counts = np.unique([[units[key] for units in known] for key in questions], axis=0, return_counts=True)
    views = [
        Units(templates.units.templates[column], templates.units.groups[column], counts)
        for templates, column in zip(candidates.values(), joint.T, strict=True)
    ]
    return views, common_blocks(joint, own_pairs)


def common_blocks(joint: Integers, own_pairs: Sequence[Blocks]) -> Blocks:
    classes = np.column_stack([blocks.class_of[column] for blocks, column in zip(own_pairs, joint.T, strict=True)])
    distinct, examples, class_of = np.unique(classes, axis=0, return_index=True, return_inverse=True)
    lead = own_pairs[0]
    kept = [np.empty((2, 0), np.int64)]
    for left, right, _ in Blocks(distinct[:, 0], lead.left, lead.right, lead.class_count).chunks():
        for blocks, units in zip(own_pairs[1:], joint[examples].T[1:], strict=True):
            paired = blocks.holds(units[left], units[right])
            left, right = left[paired], right[paired]
        kept.append(np.array([left, right]))
    left, right = np.concatenate(kept, axis=1)
    return Blocks(class_of, left, right, len(distinct))
