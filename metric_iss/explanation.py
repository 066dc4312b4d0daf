"""Which added conditions make a score what it is, and what they do to the trees."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from metric_iss.analysis import Analysis
from metric_iss.edits import Node, collapse, mark_edits
from metric_iss.forest import Integers
from metric_iss.inputs import Candidate, Settings
from metric_iss.result import IssResult
from mr_forms import MrkitError
from mr_forms.registry import FormalismLike

# apted is slow, so the edits of a sample of pairs are counted, and none between trees whose sizes multiply past this.
_SAMPLED_EDITS = 60
_MAX_CELLS = 40_000
_ROWS_CONSIDERED = 30


@dataclass(frozen=True)
class Edit:
    """`kind` is insert, delete or relabel. A subtree that is inserted or deleted whole is one edit of its `cost`."""

    kind: str
    text: str
    cost: int
    construct: str


@dataclass(frozen=True)
class ExamplePair:
    """A real pair. The costs of its `edits` add up to `distance`, unless the trees are too large to map."""

    utterances: tuple[str, str] | None
    forms: tuple[str, str]
    distance: int
    edits: list[Edit]
    _trees: tuple[Node, Node] | None = field(repr=False, compare=False)


@dataclass(frozen=True)
class Addition:
    """The pairs that add these `conditions`. The `contribution`s of all additions add up to ISS."""

    conditions: tuple[str, ...]
    pairs: int
    mean_distance: float
    contribution: float
    example: ExamplePair


@dataclass(frozen=True)
class Explanation:
    """`constructs` is each construct's share of the edits in a sample of pairs, and `histogram` each distance's."""

    result: IssResult
    additions: list[Addition]
    constructs: dict[str, float]
    histogram: dict[int, float]

    def to_dict(self) -> dict[str, Any]:
        additions = [
            vars(addition)
            | {"example": _public(addition.example) | {"edits": list(map(asdict, addition.example.edits))}}
            for addition in self.additions
        ]
        return vars(self) | {"result": asdict(self.result), "additions": additions}

    def to_html(self, name: str = "these forms") -> str:
        """One page that needs no other file."""
        from metric_iss.report import page  # here, so that a score alone does not wait for jinja2

        return page({name: self})

    def _repr_html_(self) -> str:
        from metric_iss.report import in_notebook

        return in_notebook({"these forms": self})


def _public(example: ExamplePair) -> dict[str, Any]:
    return {name: content for name, content in vars(example).items() if not name.startswith("_")}


def explain(
    forms: Sequence[str],
    mr: FormalismLike,
    utterances: Sequence[str] | None = None,
    *,
    groups: Sequence[Hashable] | None = None,
    top: int = 10,
    **options: Any,
) -> Explanation:
    """The `top` additions by what they contribute to the score. `options` are those of `iss`."""
    if not isinstance(top, int) or top < 1:
        raise MrkitError(f"top must be a whole number of at least 1, not {top!r:.40}.")
    return explain_analysis(Analysis.of(Candidate(forms, mr, utterances, groups), Settings.of(options)), top)


def explain_analysis(analysis: Analysis, top: int) -> Explanation:
    if analysis.result.iss is None:
        return Explanation(analysis.result, [], {}, {})
    shares = analysis.weights / analysis.weights.sum()
    added, addition_of = _additions(analysis)
    totals, contributions = np.bincount(addition_of, shares), np.bincount(addition_of, shares * analysis.distances)
    additions = []
    for index in np.argsort(-contributions.round(12), kind="stable")[:top]:
        mean = float(contributions[index] / totals[index])
        example = _example(analysis, _typical(analysis, np.flatnonzero(addition_of == index), mean))
        additions.append(
            Addition(
                added[index], round(totals[index] * analysis.pair_count), mean, float(contributions[index]), example
            )
        )
    histogram = {
        distance: share for distance, share in enumerate(np.bincount(analysis.distances, shares).tolist()) if share
    }
    return Explanation(analysis.result, additions, _constructs(analysis), histogram)


def _additions(analysis: Analysis) -> tuple[list[tuple[str, ...]], Integers]:
    """What is added, in order, and the index into that of each pair."""
    conditions = analysis.templates.conditions
    numbers: dict[frozenset[str], int] = {}
    set_of_unit = np.array([numbers.setdefault(conditions[t], len(numbers)) for t in analysis.units.templates.tolist()])
    sets = list(numbers)
    keys, key_of_pair = np.unique(
        set_of_unit[analysis.first] * len(sets) + set_of_unit[analysis.second], return_inverse=True
    )
    by_key = [tuple(sorted(sets[key % len(sets)] - sets[key // len(sets)])) for key in keys.tolist()]
    ranks = {added: rank for rank, added in enumerate(sorted(set(by_key)))}
    return list(ranks), np.array([ranks[added] for added in by_key])[key_of_pair]


def _typical(analysis: Analysis, pairs: Integers, mean: float) -> int:
    """Of the pairs at about the mean distance, the smallest."""
    gaps = np.abs(analysis.distances[pairs] - mean)
    near = pairs[gaps <= max(gaps.min(), 0.1 * mean)]
    sizes = analysis.templates.forest.sizes[analysis.units.templates]
    return int(near[np.argmin(sizes[analysis.first[near]] + sizes[analysis.second[near]])])


def _rows(analysis: Analysis, pair: int) -> tuple[int, int]:
    """A row for each of the pair's templates, with utterances that differ in as few words as possible."""
    templates = analysis.templates
    said = templates.utterances or templates.forms

    def shortest(unit: int) -> list[int]:
        rows = templates.rows_of(analysis.units.templates[unit], analysis.units.groups[unit])
        return sorted(rows, key=lambda row: (len(said[row]), said[row], templates.forms[row]))[:_ROWS_CONSIDERED]

    firsts, seconds = shortest(analysis.first[pair]), shortest(analysis.second[pair])
    words = {row: set(said[row].lower().split()) for row in firsts + seconds}
    return min(((a, b) for a in firsts for b in seconds), key=lambda rows: len(words[rows[0]] ^ words[rows[1]]))


def _mapped(analysis: Analysis, rows: tuple[int, int]) -> tuple[tuple[Node, Node] | None, list[Edit]]:
    one, other = map(analysis.templates.template_of, rows)
    before, after = collapse(one, other)
    if len(list(before.walk())) * len(list(after.walk())) > _MAX_CELLS:
        return None, []
    mark_edits(before, after)
    constructs = analysis.templates.formalism.constructs
    deletions = [edit for edit in _edits(before, list(constructs(one))) if edit.kind == "delete"]
    return (before, after), [*deletions, *_edits(after, list(constructs(other)))]


def _edits(node: Node, constructs: Sequence[str]) -> Iterator[Edit]:
    construct = constructs[node.index]
    if node.twin:
        yield Edit("relabel", f"{node.twin.text} → {node.text}", 1, construct)
    elif node.change:
        kind, below = "insert" if node.change == "inserted" else "delete", list(node.walk())
        if all(other.change == node.change and constructs[other.index] == construct for other in below):
            yield Edit(kind, str(node.tree), len(below), construct)
            return
        yield Edit(kind, node.text, 1, construct)
    for child in node.children:
        yield from _edits(child, constructs)


def _example(analysis: Analysis, pair: int) -> ExamplePair:
    templates = analysis.templates
    first, second = rows = _rows(analysis, pair)
    trees, edits = _mapped(analysis, rows)
    said = templates.utterances
    utterances = (said[first], said[second]) if said and said[first] and said[second] else None
    return ExamplePair(
        utterances, (templates.forms[first], templates.forms[second]), int(analysis.distances[pair]), edits, trees
    )


def _constructs(analysis: Analysis) -> dict[str, float]:
    from metric_iss.resampling import sample

    costs: Counter[str] = Counter()
    for pair in sample(len(analysis.first), _SAMPLED_EDITS, analysis.settings.seed).tolist():
        for edit in _mapped(analysis, _rows(analysis, pair))[1]:
            costs[edit.construct] += edit.cost * int(analysis.weights[pair])
    return {construct: cost / costs.total() for construct, cost in costs.most_common()}
