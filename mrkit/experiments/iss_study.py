"""The ISS paper's twelve values, and their correlation with the accuracies that it prints."""

from __future__ import annotations

import time
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

from metric_iss import Candidate, iss
from metric_iss.analysis import Analysis
from metric_iss.inputs import Settings
from metric_iss.pairs import find_pairs
from metric_iss.templates import Templates
from mr_corpora.source import parse_source
from mr_forms.progress import progress
from mrkit.experiments import iss_paper as paper
from mrkit.experiments.correlation import PREDICTORS, correlate, correlation_table
from mrkit.experiments.plots import plot_correlations
from mrkit.tables import Report, Table, interval, number

_DELTAS = (1, 2, 3, 4, 5)
# None stands for the paper's K, which differs by corpus.
_KS = (None, 1, 2, 3, 5, 10)
_NOTES = [
    "Table 1 is the only accuracy that the paper prints. For the other columns of its Table 3, add --train.",
    "These files are the question splits of the corpora. The paper uses template splits, and other hardware.",
]


def _measure(corpus: str, mr: str) -> tuple[dict[str, Any], Templates]:
    forms = [row.target for row in parse_source(f"{corpus}/{mr}").rows()]
    started = time.perf_counter()
    analysis = Analysis.of(Candidate(forms, mr), Settings(k=paper.K[corpus]))
    column = paper.FORMALISMS.index(mr)
    point = {"corpus": corpus, "name": mr, "seconds": time.perf_counter() - started, **asdict(analysis.result)}
    published = {"accuracy": paper.ACCURACY, "paper_coverage": paper.COVERAGE, "paper_seconds": paper.SECONDS}
    return point | {key: table[corpus][column] for key, table in published.items()}, analysis.templates


def _correlation_at(measured: list[tuple[dict[str, Any], Templates]], delta: int, k: int | None) -> dict[str, Any]:
    points = []
    for point, templates in measured:
        settings = Settings(delta, k or paper.K[point["corpus"]])
        points.append(point | {"iss": Analysis(templates, find_pairs(templates, settings), settings).result.iss})
    return {"delta": delta, "k": k, "points": sum(p["iss"] is not None for p in points), **correlate(points, "iss")}


def _values_table(points: list[dict[str, Any]]) -> Table:
    header = ["Source", "ISS", "95% interval", "Chance", "Pairs", "Size", "Depth", "Accuracy"]
    rows = [
        [
            *(f"{p['corpus']}/{p['name']}", number(p["iss"]), interval(p["ci_low"], p["ci_high"]), number(p["chance"])),
            *(f"{p['pairs']:,}", number(p["size"], 1), number(p["depth"], 1), p["accuracy"]),
            *(f"{p[key]:.2f} ({p['paper_' + key]:.2f})" for key in ("coverage", "seconds")),
        ]
        for p in points
    ]
    return Table("ISS with δ = 3 and the paper's K", [*header, "Coverage (paper)", "Seconds (paper)"], rows)


def reproduce_iss(output: Path) -> Report:
    # Loading the kernel is no part of the first corpus's time.
    iss([row.target for row in parse_source("example/sql").rows()], "sql")
    measured = [_measure(corpus, mr) for corpus, mr in product(paper.K, paper.FORMALISMS)]
    points = [point for point, _ in measured]
    correlations = {predictor: correlate(points, predictor) for predictor in PREDICTORS}
    sweep = {}
    with progress("Other δ and K", len(_DELTAS) * len(_KS)) as advance:
        for delta, k in product(_DELTAS, _KS):
            sweep[delta, k] = _correlation_at(measured, delta, k)
            advance(1)
    sweep_table = Table(
        "r of ISS with other δ and K",
        ["δ", *(f"K = {k}" if k else "Paper's K" for k in _KS)],
        [
            [delta, *(number(sweep[delta, k]["r"]) + "*" * (sweep[delta, k]["points"] < 12) for k in _KS)]
            for delta in _DELTAS
        ],
    )
    partial = ["* Some of the twelve have no pairs, and are left out."] * any(
        cell["points"] < 12 for cell in sweep.values()
    )
    plot = plot_correlations(points, correlations, "execution accuracy in the paper", output / "iss.png")
    return Report(
        [_values_table(points), correlation_table(correlations, paper.CORRELATION), sweep_table],
        [*partial, *_NOTES, f"The plot is {plot}."],
        {"points": points, "correlations": correlations, "sweep": list(sweep.values())},
    )
