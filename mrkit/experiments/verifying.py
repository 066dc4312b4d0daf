"""Putting advice to the test: one parser with the rewrites and one without, on the same rows and budget."""

from __future__ import annotations

import logging
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from scipy.stats import binomtest

from mr_corpora.rows import Row
from mr_corpora.source import Source
from mr_corpora.splits import DEV, TEST, TRAIN, hold_out
from mr_forms import MrkitError
from mrkit.experiments.resplitting import GivenRows, rows_of_new_templates, template_groups
from pointer_parser.evaluation import evaluate
from pointer_parser.training import train
from pointer_parser.training.recipe import NONE, Recipe
from pointer_parser.valid_rows import valid_rows

logger = logging.getLogger("mrkit")

_TEMPLATE_SHARE, _MOST_HELD_OUT = 0.15, 1000
_CHANCE = 0.05


@dataclass(frozen=True)
class Outcome:
    """Equivalent match on one set of rows. `p_value` is that of a sign test on the rows where the parsers differ."""

    rows: int
    without_advice: float
    with_advice: float
    p_value: float

    @classmethod
    def of(cls, without_advice: Sequence[bool], with_advice: Sequence[bool]) -> Outcome:
        gains = [after for before, after in zip(without_advice, with_advice, strict=True) if before != after]
        p_value = float(binomtest(sum(gains), len(gains)).pvalue) if gains else 1.0
        return cls(len(with_advice), 100 * fmean(without_advice), 100 * fmean(with_advice), p_value)

    @property
    def clear_gain(self) -> float:
        return self.with_advice - self.without_advice if self.p_value < _CHANCE else 0.0


@dataclass(frozen=True)
class Verification:
    rewrites: list[str]
    steps: int
    held_out_rows: Outcome
    # None if the rows have too few templates to spare one.
    held_out_templates: Outcome | None

    @property
    def outcomes(self) -> dict[str, Outcome]:
        found = {"held-out rows": self.held_out_rows, "held-out templates": self.held_out_templates}
        return {name: outcome for name, outcome in found.items() if outcome}

    @property
    def disagrees(self) -> bool:
        gains = [outcome.clear_gain for outcome in self.outcomes.values()]
        return min(gains) < 0 and max(gains) <= 0

    @property
    def verdict(self) -> str:
        better = " and ".join(name for name, outcome in self.outcomes.items() if outcome.clear_gain > 0)
        worse = " and ".join(name for name, outcome in self.outcomes.items() if outcome.clear_gain < 0)
        if better and worse:
            return f"Training partly disagrees: the rewrites do better on {better}, but worse on {worse}."
        if worse:
            return f"Training disagrees: the rewrites do worse on {worse}. Train on the forms as they are."
        if better:
            return f"Training agrees: the rewrites do better on {better}."
        return f"Training does not bear the advice out: after {self.steps:,} steps, any difference may be chance."


def verify(source: Source, rewrites: Sequence[str], recipe: Recipe, skip_invalid: bool) -> Verification:
    own = {
        split: valid_rows(source.rows(split, with_utterances=True), source.formalism, skip_invalid)
        for split in (TRAIN, DEV)
        if split == TRAIN or split in source.splits
    }
    if not all(own.values()):
        raise MrkitError(f"{source.name} has no valid rows to verify the advice on.")
    # The test rows are never used, whether the source has them or `mrkit train` would draw them.
    splits = hold_out(own | ({TEST: []} if TEST in source.splits else {}), source.name)
    kept, new_templates = _split_by_template(splits[TRAIN], source, recipe.seed)
    dev = random.Random(recipe.seed).sample(splits[DEV], min(len(splits[DEV]), _MOST_HELD_OUT))
    given = {TRAIN: kept, DEV: dev, TEST: new_templates or dev}
    task = GivenRows.like(source, given)

    # With one evaluation the last weights are kept, so the dev rows choose nothing. No confidence is asked for.
    recipe = replace(recipe, evaluations=1, calibrate=False)
    right: defaultdict[str, list[list[bool]]] = defaultdict(list)
    with TemporaryDirectory(prefix="mrkit-verify-") as scratch:
        for index, rewrite in enumerate([NONE, ",".join(rewrites)]):
            logger.info("Training parser %d of 2, with --rewrite %s.", index + 1, rewrite)
            folder = Path(scratch, str(index))
            record = train([task], folder, recipe, skip_invalid=skip_invalid, rewrite=rewrite)
            for split in (DEV, TEST) if new_templates else (DEV,):
                scores = evaluate(folder, [task], split=split)[task.name].scores
                right[split].append([verdict["equivalent_match"] for verdict in scores.verdicts])
    on_templates = Outcome.of(*right[TEST]) if new_templates else None
    return Verification(list(rewrites), record["steps"], Outcome.of(*right[DEV]), on_templates)


def _split_by_template(rows: list[Row], source: Source, seed: int) -> tuple[list[Row], list[Row]]:
    """The rows to train on, and those whose templates none of them has."""
    room = min(round(_TEMPLATE_SHARE * len(rows)), _MOST_HELD_OUT)
    held = rows_of_new_templates(template_groups([(rows, source.formalism)]), room, seed)
    return [row for index, row in enumerate(rows) if index not in held], [rows[index] for index in sorted(held)]
