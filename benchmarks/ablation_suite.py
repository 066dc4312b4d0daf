"""The tasks on which `ablation.py` measures. No test row is read."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from unseen_tools import tool_set

from mr_corpora.rows import Row
from mr_corpora.source import parse_source
from mr_corpora.splits import DEV, TRAIN
from mr_forms import get_formalism
from mr_forms.utterances import utterance_key

_FOLDS = 3
_MOST_SCORED = 800


class Split(NamedTuple):
    """Training draws its own dev rows from `taught`, so not even the last pass sees those that are `scored`."""

    taught: list[Row]
    scored: list[Row]
    tools: Sequence[dict[str, Any]] = ()
    # Slots with their values, which only the variants with a lexicon are given.
    names: Sequence[tuple[str, str]] = ()


class SuiteTask(NamedTuple):
    formalism: str
    # With 0, the recipe's own budget.
    steps: int
    # From a run's seed.
    split: Callable[[int], Split]
    seeds: int = _FOLDS


def _by_utterance(row: Row) -> Hashable:
    return utterance_key(row.utterance)


def _by_funql_template(row: Row) -> Hashable:
    funql = get_formalism("funql")
    return tuple((node.label, len(node.children)) for node in funql.template(funql.parse(row.target)).walk())


def _fold(name: str, key: Callable[[Row], Hashable], seed: int) -> Split:
    """Each seed scores another fold. Rows with the same key are in the same fold."""
    source = parse_source(name)
    groups = defaultdict(list)
    for row in (row for split in (TRAIN, DEV) if split in source.splits for row in source.rows(split)):
        groups[key(row)].append(row)
    folds: list[list[Row]] = [[] for _ in range(_FOLDS)]
    for group in random.Random(0).sample(list(groups.values()), len(groups)):
        min(folds, key=len).extend(group)
    scored = folds.pop(seed % _FOLDS)
    return Split([row for fold in folds for row in fold], scored)


def _unseen_sample(dev: Sequence[Row], taught: Sequence[Row]) -> list[Row]:
    seen = set(map(_by_utterance, taught))
    unseen = [row for row in dev if _by_utterance(row) not in seen]
    return random.Random(0).sample(unseen, min(len(unseen), _MOST_SCORED))


def _reminders(seed: int) -> Split:
    taught = parse_source("topv2/reminder-25spis").rows(TRAIN)
    return Split(taught, _unseen_sample(parse_source("topv2/reminder").rows(DEV), taught))


def _calls(rows_per_tool: int, seed: int) -> Split:
    """Each seed draws other training rows."""
    tools = tool_set("reminders")
    taught, scored = tools.taught(rows_per_tool, seed), tools.scored(DEV)
    # An application knows its places, whether or not a training row says them.
    names = {
        argument for call in [*taught, *scored] for argument in call.arguments.items() if argument[0] == "location"
    }
    return Split([call.row for call in taught], [call.row for call in scored], tools.tools, sorted(names))


SUITE = {
    "geo-sql": SuiteTask("sql", 300, partial(_fold, "geoquery/sql", _by_utterance)),
    "geo-template": SuiteTask("funql", 300, partial(_fold, "geoquery/funql-template", _by_funql_template)),
    "jobs-prolog": SuiteTask("prolog", 300, partial(_fold, "jobs/prolog", _by_utterance)),
    "reminder": SuiteTask("top", 0, _reminders),
    # With so few rows, one seed's difference varies by four points.
    "calls-10": SuiteTask("json", 0, partial(_calls, 10), seeds=10),
    "calls-70": SuiteTask("json", 0, partial(_calls, 70)),
}
