"""The grids of the multi-task parsing paper: its Tables 3 and 4, 5, 6 and 7."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from mr_corpora.source_kinds import Source
from mr_forms import MrkitError
from mr_forms.errors import unknown
from mrkit.experiments.lab import Lab, Run, accuracy, corpus_of, spread, with_deviation
from mrkit.tables import Report, Table, number
from pointer_parser.model.configuration import ARCHITECTURES
from pointer_parser.storage.paper import PAPER, caveat, figure
from pointer_parser.training.sampling import SAMPLERS

FIVE_CORPORA = ("geoquery/funql", "nlmaps", "top", "overnight", "amr")
_SHARED = ("1-to-n", "1-to-1")


def _range(counts: set[int]) -> str:
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))


@dataclass
class _Grid:
    """Rows of settings by columns of tasks, ours beside the paper's."""

    lab: Lab
    sources: Sequence[Source]
    cells: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    steps: set[int] = field(default_factory=set)

    def add(self, row: str, source: Source, runs: Sequence[Run], published: list[float] | None) -> None:
        cell = spread([accuracy(run, source) for run in runs])
        cell["rows"] = runs[0]["results"][source.name]["rows"]
        self.steps.update(run["steps"] for run in runs)
        cell |= {"paper": published, "not_comparable": caveat(corpus_of(source)) or None}
        self.cells.setdefault(row, {})[source.name] = cell

    @staticmethod
    def _text(cell: Mapping[str, Any] | None) -> str:
        if cell is None:
            return "–"
        published = f" ({with_deviation(*cell['paper'])}{'*' * bool(cell['not_comparable'])})" if cell["paper"] else ""
        return with_deviation(cell["mean"], cell["deviation"]) + published

    def report(self, first_column: str, tables: Iterable[Table] = (), **data: Any) -> Report:
        names = [source.name for source in self.sources]
        rows = [[row, *(self._text(cells.get(name)) for name in names)] for row, cells in self.cells.items()]
        counts = {len(cell["runs"]) for cells in self.cells.values() for cell in cells.values()}
        seeds = "one seed" if counts == {1} else f"mean ± deviation of {_range(counts)} seeds"
        title = f"Exact match on test, or Smatch for AMR: {seeds} (the paper's)"
        notes = [
            f"* {name} is not comparable: {cell['not_comparable']}."
            for cells in self.cells.values()
            for name, cell in cells.items()
            if cell["paper"] and cell["not_comparable"]
        ]
        scored = {name: cell["rows"] for cells in self.cells.values() for name, cell in cells.items()}
        test_rows = ", ".join(f"{name} {rows:,}" for name, rows in scored.items())
        notes.append(f"Steps: {_range(self.steps)}. Test rows: {test_rows}.")
        if not self.lab.follows_paper or any(self.lab.settings.values()):
            notes.append("The recipe or the budget is not the paper's, so compare the rows and not the levels.")
        table = Table(title, [first_column, *names], rows)
        return Report([table, *tables], list(dict.fromkeys(notes)), {"accuracy": self.cells, **data})


def _chosen(kind: str, asked: Sequence[str], known: Iterable[str]) -> list[str]:
    names = list(known)
    if strays := [name for name in asked if name not in names]:
        raise unknown(kind, strays[0], names)
    return [name for name in names if name in asked or not asked]


def _refuse_one(sources: Sequence[Source]) -> None:
    if len(sources) < 2:
        raise MrkitError("This experiment shares a parser between tasks. Give --task twice or more, or not at all.")


def reproduce_sampling(lab: Lab, sources: Sequence[Source], models: Sequence[str], samplers: Sequence[str]) -> Report:
    _refuse_one(sources)
    grid, samplers = _Grid(lab, sources), _chosen("sampling", samplers, SAMPLERS)
    for model in _chosen("architecture", models, _SHARED):
        for sampler in samplers:
            runs = lab.runs(model, sources, sampling=sampler)
            for source in sources:
                grid.add(
                    f"{model}, {sampler}", source, runs, figure(PAPER["sampling"][model][sampler], corpus_of(source))
                )
    return grid.report("Sampling")


def _equally_trained(
    lab: Lab, sources: Sequence[Source], models: Sequence[str], measured: Sequence[Source]
) -> dict[str, list[list[Run]]]:
    """Each model's runs: one list if it is shared, or else one for each `measured` task. The first sets the budget."""
    first: list[Run] = []
    found = {}
    for model in sorted(models, key=lambda model: model == "single"):
        groups = [[source] for source in measured] if model == "single" else [list(sources)]
        found[model] = [lab.runs(model, group, like=first) for group in groups]
        first = first or found[model][0]
    return {model: found[model] for model in models}


def reproduce_architectures(lab: Lab, sources: Sequence[Source], models: Sequence[str]) -> Report:
    _refuse_one(sources)
    models = _chosen("architecture", models, PAPER["architectures"] if lab.follows_paper else ARCHITECTURES)
    grid, costs = _Grid(lab, sources), dict[str, dict[str, Any]]()
    for model, groups in _equally_trained(lab, sources, models, sources).items():
        for index, source in enumerate(sources):
            runs = groups[index if model == "single" else 0]
            grid.add(model, source, runs, figure(PAPER["architectures"][model], corpus_of(source)))
        costs[model] = {
            "parameters": sum(runs[0]["parameters"] for runs in groups),
            "seconds": sum(statistics.fmean(run["seconds"] for run in runs) for runs in groups),
            "rows_seen": {name: task["rows_seen"] for runs in groups for name, task in runs[0]["tasks"].items()},
        }
    rows = [
        [
            model,
            f"{cost['parameters'] / 1e6:.1f} ({PAPER['million_parameters'][model]})",
            f"{1 - cost['parameters'] / costs['single']['parameters']:.0%}" if "single" in costs else "–",
            number(cost["seconds"] / 60, 1),
            f"{sum(cost['rows_seen'].values()):,}",
        ]
        for model, cost in costs.items()
    ]
    header = ["Architecture", "Million parameters (paper)", "Fewer than single", "Minutes", "Rows seen"]
    return grid.report("Architecture", [Table("Cost, for all tasks together", header, rows)], cost=costs)


def reproduce_cfq(lab: Lab, splits: Sequence[Source], others: Sequence[Source], models: Sequence[str]) -> Report:
    """Each of CFQ's `splits` alone, and as one more task beside the `others`."""
    grid, models = _Grid(lab, splits), _chosen("architecture", models, ARCHITECTURES)
    for split in splits:
        corpus = corpus_of(split) or ""
        for model, (runs,) in _equally_trained(lab, [*others, split], models, [split]).items():
            published = (
                PAPER["cfq"][model].get(corpus.removeprefix("cfq/").rstrip("123")) if corpus[:4] == "cfq/" else None
            )
            grid.add(model, split, runs, published)
    return grid.report("Architecture")


def _shares_of_steps(lab: Lab, sources: Sequence[Source]) -> dict[str, int]:
    """`--steps` is for all tasks together, so that each gets as many beside a large task as beside a small one."""
    if not lab.settings.get("steps") or lab.recorded:
        return {}
    roots = {source.name: math.sqrt(len(source.rows())) for source in sources}
    return {name: round(lab.settings["steps"] * root / sum(roots.values())) or 1 for name, root in roots.items()}


def reproduce_pairs(lab: Lab, sources: Sequence[Source], models: Sequence[str]) -> Report:
    """One run of a pair gives both of its cells: each task is the other's auxiliary."""
    _refuse_one(sources)
    grid, models = _Grid(lab, sources), _chosen("architecture", models, ARCHITECTURES)
    shares = _shares_of_steps(lab, sources)

    def budget(*tasks: Source) -> dict[str, Any]:
        return {"steps": sum(shares[task.name] for task in tasks)} if shares else {}

    for source in sources if "single" in models else ():
        runs = lab.runs("single", [source], **budget(source))
        grid.add("single", source, runs, figure(PAPER["architectures"]["single"], corpus_of(source)))
    for model in [model for model in models if model in _SHARED]:
        for pair in combinations(sources, 2):
            runs = lab.runs(model, pair, **budget(*pair))
            for auxiliary, main in (pair, pair[::-1]):
                corpus = corpus_of(auxiliary) or ""
                row = PAPER["pairs"][model].get(corpus.partition("/")[0], ()) if corpus in PAPER["caveats"] else ()
                grid.add(f"{model} + {auxiliary.name}", main, runs, figure(row, corpus_of(main)))
    return grid.report("With auxiliary task")
