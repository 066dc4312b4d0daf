"""The experiments' plots."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mr_corpora.atomic import replacing

_COLOURS = ("#2563eb", "#d97706", "#059669", "#9333ea", "#dc2626", "#475569")
_MARKERS = "os^DvP"
_TITLES = {"iss": "ISS"}
_MAKER = "mrkit"


def _save(figure: Figure, path: Path) -> Path:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    path = _own_path(path)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110, metadata={"Software": _MAKER})
    return path


def _own_path(wanted: Path) -> Path:
    """The path, or a numbered one if it holds anything but an earlier plot."""
    path, number = wanted, 1
    while path.is_symlink() or (path.exists() and not _is_plot(path)):
        number += 1
        path = wanted.with_stem(f"{wanted.stem}-{number}")
    return path


def _is_plot(path: Path) -> bool:
    return path.is_file() and f"Software\0{_MAKER}".encode() in path.read_bytes()


def plot_correlations(
    points: Sequence[Mapping[str, Any]], correlations: Mapping[str, Mapping[str, Any]], accuracy: str, path: Path
) -> Path:
    """A panel for each predictor, with a colour for each corpus and a marker for each notation."""
    colours = dict(zip(dict.fromkeys(point["corpus"] for point in points), cycle(_COLOURS)))
    markers = dict(zip(dict.fromkeys(point["name"] for point in points), cycle(_MARKERS)))
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    panels = figure.subplots(1, len(correlations), sharey=True)
    for axes, (predictor, found) in zip(panels, correlations.items(), strict=True):
        for point in points:
            if point[predictor] is not None:
                style = {"color": colours[point["corpus"]], "marker": markers[point["name"]]}
                axes.plot(point[predictor], point["accuracy"], **style)
        axes.set_xlabel(_TITLES.get(predictor, predictor))
        axes.set_title("" if found["r"] is None else f"r = {found['r']:.2f}", fontsize="medium")
    panels[0].set_ylabel(accuracy)
    keys = [Line2D([], [], color=colour, linewidth=6) for colour in colours.values()]
    keys += [Line2D([], [], color="#334155", marker=marker, linestyle="") for marker in markers.values()]
    for text in figure.legend(keys, [*colours, *markers], loc="outside right center", frameon=False).get_texts():
        text.set_parse_math(False)
    return _save(figure, path)


def plot_ratios(steps: Sequence[Mapping[str, Any]], path: Path) -> Path:
    figure = Figure(figsize=(5.5, 3.2), layout="constrained")
    axes = figure.add_subplot()
    for name, colour in zip(steps[0]["ratios"], _COLOURS, strict=False):
        axes.plot([step["ratios"][name] for step in steps], marker=".", color=colour, label=_TITLES.get(name, name))
    axes.set(xlabel="idioms merged", ylabel="ratio to the original", ylim=(0, None))
    axes.legend(frameon=False, loc="lower left")
    return _save(figure, path)


def plot_gains(panels: Mapping[str, Sequence[tuple[str, float, float]]], path: Path) -> Path:
    """A dot for each two notations of a corpus: by how much one has the lower ISS, and what that one gains."""
    colours = dict(zip(dict.fromkeys(dot[0] for dots in panels.values() for dot in dots), cycle(_COLOURS)))
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    for axes, (title, dots) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
        axes.axhline(0, color="#94a3b8", linewidth=1)
        for corpus, lower_by, gain in dots:
            axes.plot(lower_by, gain, ".", color=colours[corpus], alpha=0.8)
        axes.set_title(title, fontsize="medium")
        axes.set_xlabel("ISS is lower by (%)")
    figure.axes[0].set_ylabel("points gained")
    keys = [Line2D([], [], color=colour, linewidth=6) for colour in colours.values()]
    figure.legend(keys, list(colours), loc="outside right center", frameon=False)
    return _save(figure, path)
