"""Learning from a task's rows how it treats numbers, dates and addresses. `known` rules only get looser."""

from __future__ import annotations

import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from pointer_parser.runtime.actions.rendering import Action
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.decoding.copy_spans import value_joints
from pointer_parser.runtime.decoding.spoken_numbers import NumberTally, masked, number_slots
from pointer_parser.runtime.schema.rules import literal_of
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import ANY_SLOT, CopyRules, Task
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.copied_runs import CopiedRun

# The first few copies tell whether a slot holds dates, and the larger sample whether it takes them apart.
_TO_RECOGNISE, _TO_CHECK = 16, 400
# A parser is shared, and a long number, or several, may be an account's. Of those it keeps only the length.
_PRIVATE_NUMBER = re.compile(r"\d{4}|(?:\d\D*){5}")


def learn_value_cuts(runs: Sequence[CopiedRun], all_words: bool, known: CopyRules) -> dict[str, list[str]]:
    """By slot, the joints at which rows take a number apart, as `hour` and `minute` do with "8:15"."""
    cuts = defaultdict(set, {slot: set(joints) for slot, joints in known.value_cuts.items()})
    for run in runs:
        joints = value_joints(run.words)
        for joint in filter(None, map(joints.get, run.cuts)):
            # Where all words are copied, a cut lies between two slots.
            cuts[ANY_SLOT if all_words else run.slot].add(joint)
    return {slot: sorted(joints) for slot, joints in cuts.items()}


def learn_time_units(task: Task, runs: Sequence[CopiedRun], known: CopyRules) -> dict[str, str]:
    """By slot, the unit in which all its rows say their durations, if most of its numbers are such."""
    units = defaultdict(set, {slot: {unit} for slot, unit in known.time_units.items()})
    said = defaultdict(list)
    for run in runs:
        if run.slot in task.digit_slots:
            said[run.slot].append(run.words.time_units(run.indices))
    for slot, own in said.items():
        if slot in units or 2 * own.count("") < len(own):
            units[slot].update(filter(None, own))
    # An empty unit stands for several, so that a later run with fewer rows does not narrow it.
    return {slot: min(own) if len(own) == 1 else "" for slot, own in sorted(units.items())}


def learn_date_slots(task: Task, runs: Sequence[CopiedRun], known: CopyRules) -> dict[str, list[str]]:
    """By slot, the formats that its schema or its copies show, and whose phrases no copy cuts."""
    by_slot = defaultdict(list)
    for run in random.Random(0).sample(runs, len(runs)):
        by_slot[run.slot].append(run)
    given = formats_in_schema(task)
    learned = {}
    for slot in sorted({*by_slot, *given, *known.date_slots}):
        own = by_slot[slot][:_TO_CHECK]
        formats = given.get(slot) or known.date_slots.get(slot) or _formats_shown(own[:_TO_RECOGNISE])
        if whole := [format for format in sorted(formats) if not any(_cuts_date(run, format) for run in own)]:
            learned[slot] = whole
    return learned


def formats_in_schema(task: Task) -> dict[str, set[str]]:
    formats = defaultdict(set)
    for rule in task.schema.rules if task.schema else ():
        if rule.is_date:
            formats[Symbol(literal_of(rule.slot)).slot_after("")].add(rule.format)
    # One tool's `when` may be a moment, and another's only its day.
    return {slot: own - {"date-time"} if own & {"date", "time"} else own for slot, own in formats.items()}


def _formats_shown(runs: Sequence[CopiedRun]) -> set[str]:
    """None unless most copies hold a date, since a name or a note may hold one by chance."""
    shown = [{format for format in ("date", "time", "duration") if _holds_date(run, format)} for run in runs]
    if len(runs) < 2 or 2 * sum(map(bool, shown)) <= len(runs):
        return set()
    has_moments = any({"date", "time"} <= formats for formats in shown)
    return set().union(*shown, ["date-time"] * has_moments)


def _holds_date(run: CopiedRun, format: str) -> bool:
    return any(index in date for date in run.words.dates(format) for index in run.indices)


def _cuts_date(run: CopiedRun, format: str) -> bool:
    return any(index in date[:-1] for date in run.words.dates(format) for index in run.cuts)


def learn_number_constants(
    task: Task, rows: Sequence[tuple[Words, list[Action]]], has_calls: bool, known: CopyRules | None
) -> dict[str, Mapping[str, Sequence[str]]]:
    """By slot and constant, the numbers that rows leave unused beside it, as `120` does the "two" of "two hours"."""
    earlier = known.number_constants if known else {}
    slots = {*earlier, *(slot.lower() for slot in task.digit_slots if has_calls or not known)}
    table = {slot: defaultdict(set, {c: set(own) for c, own in earlier.get(slot, {}).items()}) for slot in slots}
    watched = table.keys() | (number_slots(task.schema) if task.schema else set())
    vocabulary, tally = Vocabulary(task), NumberTally(task)
    for words, actions in rows if watched else ():
        use = tally.use(vocabulary.to_ids(actions), words)
        unsaid = [constant for constant in use.unsaid if constant.slot in watched]
        for slot, value in unsaid if use.unused else ():
            if not has_calls:
                # A query's constants, such as the 1 of `LIMIT 1`, stand beside any numbers. So this slot is let be.
                table.pop(slot, None)
                continue
            are_few = len(use.unused) <= len(unsaid)
            kept = (n if are_few and not _PRIVATE_NUMBER.search(n) else masked(n) for n in use.unused)
            table.setdefault(slot, defaultdict(set))[value].update(kept)
    return {slot: {value: sorted(own) for value, own in table[slot].items() if own} for slot in sorted(table)}
