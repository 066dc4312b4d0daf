"""Learning where the user's rows have a space between two tokens."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from pointer_parser.runtime.actions.form_spacing import spacing_keys, spacing_kind, tokens_and_gaps
from pointer_parser.runtime.task import Task

# So many of a gap's keys name only one side. The majority settles these, and the rest are exceptions to them.
_GENERAL_KEYS = 3
# An exception is kept if the rows' disagreement is less likely than this to have made it.
_CHANCE = 0.001


@dataclass
class _Gap:
    """Between two tokens that meet in the rows."""

    keys: list[str]
    kinds: tuple[str, str]
    # How it is written by what has been learned so far.
    has_space: bool
    # How many rows have a space here, and how many have none.
    votes: Counter[bool]


def learn_form_spacing(task: Task, forms: Iterable[str]) -> dict[str, bool]:
    """From the most general keys to the most specific, those that mend more gaps than they spoil."""
    gaps = _gaps_of(task, forms)
    disagreement = _disagreement(gaps)
    spacing: dict[str, bool] = {}
    for rank, keys in enumerate(zip(*(gap.keys for gap in gaps), strict=True)):
        groups = defaultdict(list)
        for key, gap in zip(keys, gaps, strict=True):
            groups[key].append(gap)
        groups.pop("", None)
        for key, group in groups.items():
            has_space = sum(gap.votes[True] - gap.votes[False] for gap in group) > 0
            gain = sum(gap.votes[has_space] - gap.votes[gap.has_space] for gap in group)
            odds = max(disagreement[side] for side in enumerate(group[0].kinds))
            if gain > 0 and (rank < _GENERAL_KEYS or odds**gain < _CHANCE):
                spacing[key] = has_space
        for gap in gaps:
            gap.has_space = spacing.get(gap.keys[rank], gap.has_space)
    return dict(sorted(spacing.items()))


def _gaps_of(task: Task, forms: Iterable[str]) -> list[_Gap]:
    notation = task.notation
    votes: Counter[tuple[str, str, str]] = Counter()
    for form in forms:
        tokens, texts = tokens_and_gaps(form, notation)
        # A line break or a comment says nothing of how one line is written.
        votes.update({(*pair, text) for pair, text in zip(pairwise(tokens), texts, strict=True) if not text.strip(" ")})

    # What is stored must name none of the user's words but those that the symbols hold already.
    in_symbols = {token for symbol in task.symbols if not symbol.inside for token in notation.split(symbol.text)}
    gaps: dict[tuple[object, ...], _Gap] = {}
    for (left, right, text), count in votes.items():
        keys = spacing_keys(left, right, notation, in_symbols)
        kinds = spacing_kind(left, notation), spacing_kind(right, notation)
        has_standard_space = notation.join([left, right]) != left + right
        gap = gaps.setdefault((*keys, has_standard_space), _Gap(keys, kinds, has_standard_space, Counter()))
        gap.votes[bool(text)] += count
    return [gap for gap in gaps.values() if any(gap.keys)]


def _disagreement(gaps: Iterable[_Gap]) -> dict[tuple[int, str], float]:
    """By a side and its kind of token: the odds that a row differs from most on the same two tokens."""
    fewer: Counter[tuple[int, str]] = Counter()
    more: Counter[tuple[int, str]] = Counter()
    for gap in gaps:
        for side in enumerate(gap.kinds):
            fewer[side] += min(gap.votes[True], gap.votes[False])
            more[side] += max(gap.votes[True], gap.votes[False])
    return {side: fewer[side] / more[side] for side in more}
