"""Section 4.2 of the ISS paper: what becomes of each measure when frequent patterns are merged into single nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from metric_iss import Candidate
from metric_iss.analysis import Analysis
from metric_iss.distance import distances
from metric_iss.forest import Forest, Outline
from metric_iss.inputs import Settings
from mr_corpora.rows import blaming
from mr_corpora.source_kinds import CorpusSource, Source
from mr_forms import MrkitError, Tree
from mr_forms.errors import shorten
from mr_forms.progress import progress
from mrkit.experiments import iss_paper
from mrkit.experiments.plots import plot_ratios
from mrkit.tables import Report, Table, number

_MEASURES = ("iss", "size", "depth")


class Idiom(NamedTuple):
    parent: str
    position: int
    child: str
    # With the child's number of children in the label, a merge loses nothing.
    arity: int

    @property
    def label(self) -> str:
        return f"{self.parent}[{self.position}: {self.child}{f'/{self.arity}' * bool(self.arity)}]"

    def merge(self, node: Tree) -> Tree:
        child = (
            node.children[self.position] if node.label == self.parent and self.position < len(node.children) else None
        )
        if child is None or (child.label, len(child.children)) != (self.child, self.arity):
            return node
        return Tree(self.label, (*node.children[: self.position], *child.children, *node.children[self.position + 1 :]))


def most_frequent(trees: Sequence[Tree], weights: Sequence[int]) -> Idiom | None:
    counts: Counter[tuple[str, int, str, int]] = Counter()
    for tree, weight in zip(trees, weights, strict=True):
        for node in tree.walk():
            for position, child in enumerate(node.children):
                counts[node.label, position, child.label, len(child.children)] += weight
    return Idiom(*max(sorted(counts), key=counts.__getitem__)) if counts else None


def _measure(trees: Sequence[Tree], analysis: Analysis) -> dict[str, float]:
    forest = Forest(map(Outline.of, trees))
    return {
        "iss": float(distances(forest, analysis.first, analysis.second).mean()),
        "size": float(np.average(forest.sizes, weights=analysis.units.rows)),
        "depth": float(np.average(forest.depths, weights=analysis.units.rows)),
    }


def reproduce_idioms(source: Source, count: int, output: Path) -> Report:
    rows = source.rows()
    k = iss_paper.K.get(source.corpus_name, Settings.k) if isinstance(source, CorpusSource) else Settings.k
    with blaming(rows):
        analysis = Analysis.of(Candidate([row.target for row in rows], source.formalism), Settings(k=k))
    if not analysis.result.iss:
        raise MrkitError(f"{source.name} has no ISS to compare with. `mrkit iss` says why.")
    trees = [outline.tree() for outline in analysis.templates.forest.outlines]
    original = _measure(trees, analysis)
    steps: list[dict[str, Any]] = [{"idioms": 0, "merged": "", **original, "ratios": dict.fromkeys(_MEASURES, 1.0)}]
    with progress("Merging idioms", count) as advance:
        while len(steps) <= count and (idiom := most_frequent(trees, analysis.units.rows.tolist())):
            trees = [tree.rebuild(idiom.merge) for tree in trees]
            found = _measure(trees, analysis)
            ratios = {name: found[name] / original[name] for name in _MEASURES}
            steps.append({"idioms": len(steps), "merged": idiom.label, **found, "ratios": ratios})
            advance(1)
    table = Table(
        f"{source.name}, as ratios to the original, on its {analysis.result.pairs:,} pairs",
        ["Last idiom", "Idioms", "ISS", "Size", "Depth"],
        [[shorten(step["merged"], 60), step["idioms"], *map(number, step["ratios"].values())] for step in steps],
    )
    notes = [
        "With 30 idioms of ATIS SQL, the paper has size and depth fall to about a third, and ISS hardly move.",
        "Its trees have a node for each grammar rule. Ours have no chains of such nodes for idioms to remove.",
        f"The plot is {plot_ratios(steps, output / 'idioms.png')}.",
    ]
    return Report([table], notes, {"steps": steps})
