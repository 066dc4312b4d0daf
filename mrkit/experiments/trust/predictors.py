"""What can be measured of a notation without training. For each figure, lower predicts easier learning."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from statistics import fmean

import numpy as np

from metric_iss.alignment import common_blocks
from metric_iss.analysis import Analysis
from metric_iss.distance import distances
from metric_iss.forest import Integers
from metric_iss.inputs import Candidate, Settings
from metric_iss.pairs import find_pairs
from metric_iss.resampling import sample
from metric_iss.templates import Templates
from mr_forms.rewrites import fit_rewrites
from mrkit.experiments.lab import Lab, rows_digest
from mrkit.experiments.ledger import Figures
from mrkit.experiments.trust.corpora import Corpus, Notation
from pointer_parser.runtime.actions.rendering import Action
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.symbols import learn_task

TITLES = {
    "iss": "ISS",
    "aligned_iss": "ISS on the same pairs",
    "size": "Size",
    "depth": "Depth",
    "chance": "Chance",
    "actions": "Actions",
    "iss_over_chance": "ISS over chance",
    "action_edits": "ISS on actions",
}
_SETTINGS = Settings(max_pairs=20_000)
_MOST_SHARED_PAIRS = 2000


class Predictors:
    def __init__(self, lab: Lab, corpus: Corpus) -> None:
        self._lab, self._corpus = lab, corpus

    def of(self, name: str) -> Figures:
        def setup() -> object:
            return [list(TITLES), rows_digest(*self._corpus.rows.values())]

        def measure(_: Path) -> Figures:
            return self._measure(Notation.named(name))

        return self._lab.ledger.figures(["predictors", name], setup, measure)

    @cached_property
    def _shared_pairs(self) -> tuple[Integers, Integers]:
        """Of rows: those that pair in every source, as for `compare --aligned`. Rewrites get these, as in `advise`."""
        read = [
            Templates(Candidate([row.target for row in rows], self._corpus.sources[name].formalism), False)
            for name, rows in self._corpus.rows.items()
        ]
        joint, rows = np.unique(np.column_stack([own.unit_of_row for own in read]), axis=0, return_index=True)
        blocks = common_blocks(joint, [find_pairs(own, _SETTINGS).blocks for own in read])
        first, second, _ = blocks.take(sample(len(blocks), _MOST_SHARED_PAIRS, 0))
        return rows[first], rows[second]

    def _measure(self, notation: Notation) -> Figures:
        rows, formalism = self._corpus.rows[notation.source], self._corpus.sources[notation.source].formalism
        chain = fit_rewrites(notation.rewrites, formalism, [r.target for r in rows], [r.utterance for r in rows])
        forms = [chain.apply(row.target, row.utterance) for row in rows]
        analysis = Analysis.of(Candidate(forms, chain.formalism), _SETTINGS)
        result, templates, (first, second) = analysis.result, analysis.templates, self._shared_pairs
        trees = templates.units.templates[templates.unit_of_row]
        aligned = float(distances(templates.forest, trees[first], trees[second]).mean()) if len(first) else None

        examples = [(Words(row.utterance), form) for row, form in zip(rows, forms, strict=True)]
        actions = learn_task(notation.source, chain.formalism, examples)[1]
        shapes = list(map(_without_copies, actions))
        edits = [_edits(shapes[one], shapes[other]) for one, other in zip(first, second, strict=True)]
        return asdict(result) | {
            "aligned_iss": aligned,
            "actions": fmean(map(len, actions)),
            "iss_over_chance": aligned / result.chance if aligned and result.chance else None,
            "action_edits": fmean(edits) if edits else None,
        }


def _without_copies(actions: Sequence[Action]) -> list[Hashable]:
    """Each run of pointers becomes one None, as a value becomes its type in a template."""
    marked = [None if isinstance(action, int) else action for action in actions]
    return [action for at, action in enumerate(marked) if action is not None or marked[at - 1 : at] != [None]]


def _edits(one: Sequence[Hashable], other: Sequence[Hashable]) -> int:
    """Levenshtein's distance."""
    costs = list(range(len(other) + 1))
    for row, mine in enumerate(one, 1):
        above, costs = costs, [row]
        for column, theirs in enumerate(other):
            costs.append(min(above[column] + (mine != theirs), above[column + 1] + 1, costs[column] + 1))
    return costs[-1]
