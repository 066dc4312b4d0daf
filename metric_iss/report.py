"""Explanations and comparisons as HTML: a page of its own, or a part for another."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from metric_iss import scatter
from metric_iss.edits import Node
from metric_iss.result import IssResult
from mr_forms import drawing
from mr_forms.errors import shorten

STYLE = drawing.STYLE + Path(__file__).with_name("report.css").read_text(encoding="utf-8")
PAGE, NOTEBOOK = "page.html.jinja", "notebook.html.jinja"
_BINS = 36
_FOLDED_WIDTH = 26


class Explained(Protocol):
    """What a page shows of an `Explanation`."""

    @property
    def result(self) -> IssResult: ...
    @property
    def additions(self) -> Sequence[object]: ...
    @property
    def constructs(self) -> Mapping[str, float]: ...
    @property
    def histogram(self) -> Mapping[int, float]: ...


class Ranked(Protocol):
    """What a page shows of a `Comparison`."""

    @property
    def verdict(self) -> Sequence[str]: ...
    @property
    def matched(self) -> int | None: ...


class HeldOut(Protocol):
    def accuracy(self, name: str) -> scatter.Measured: ...


class Trained(Protocol):
    """What a page shows of the parsers that were trained on the candidates."""

    @property
    def verdict(self) -> Sequence[str]: ...
    @property
    def method(self) -> str: ...
    @property
    def titled(self) -> Mapping[str, HeldOut]: ...


def _box(node: Node) -> drawing.Box:
    label = shorten(node.text, _FOLDED_WIDTH) if node.is_folded else node.text
    title = f"{node.text} (in the other tree: {node.twin.text})" if node.twin else node.text
    return drawing.Box(
        label, [_box(child) for child in node.children], [*["folded"] * node.is_folded, node.change], title
    )


def _drawn(trees: Sequence[Node] | None) -> list[Markup]:
    return [Markup(svg) for svg in drawing.draw(*map(_box, trees))] if trees else []


def _legend() -> list[Markup]:
    kinds = {"inserted": "inserted", "deleted": "deleted", "relabelled": "relabelled", "folded": "shared subtree"}
    return [Markup(*drawing.draw(drawing.Box(label, kinds=[kind]))) for kind, label in kinds.items()]


def _histograms(explanations: Mapping[str, Explained]) -> tuple[int, dict[str, list[float]]]:
    """The width of a bin, and each candidate's shares in the same bins."""
    longest = max((max(found.histogram, default=0) for found in explanations.values()), default=0)
    width = math.ceil((longest + 1) / _BINS)
    bins = {}
    for name, explanation in explanations.items():
        shares: Counter[int] = Counter()
        for distance, share in explanation.histogram.items():
            shares.update({distance // width: share})
        bins[name] = [float(shares[index]) for index in range(max(longest // width + 1, 8))]
    return width, bins


def render(template: str, **content: object) -> str:
    environment = Environment(loader=PackageLoader("metric_iss", "."), autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"drawn": _drawn, "shorten": shorten}
    return environment.get_template(template).render(style=Markup(STYLE), **content)


def _render(
    template: str, explanations: Mapping[str, Explained], comparison: Ranked | None, verification: Trained | None = None
) -> str:
    results = {name: explanation.result for name, explanation in explanations.items()}
    plots = {
        title: scatter.scatter(results, {name: held_out.accuracy(name) for name in results})
        for title, held_out in (verification.titled if verification else {}).items()
    }
    bin_width, histograms = _histograms(explanations)
    return render(
        template,
        explanations=explanations,
        comparison=comparison,
        scale=1.05
        * max(max(result.iss or 0, result.ci_high or 0, result.chance or 0, 1) for result in results.values()),
        bin_width=bin_width,
        histograms=histograms,
        legend=_legend(),
        verification=verification,
        plots=plots,
        area=scatter,
    )


def page(
    explanations: Mapping[str, Explained], comparison: Ranked | None = None, verification: Trained | None = None
) -> str:
    return _render(PAGE, explanations, comparison, verification)


def in_notebook(explanations: Mapping[str, Explained], comparison: Ranked | None = None) -> str:
    return _render(NOTEBOOK, explanations, comparison)


def part(explanations: Mapping[str, Explained], comparison: Ranked | None = None) -> str:
    """The page's content, for a page that includes `STYLE`."""
    return _render("report.html.jinja", explanations, comparison)
