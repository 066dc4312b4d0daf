"""A run's learning curves."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from pointer_parser.storage.records import CURVES


def draw_curves(record: dict[str, Any], folder: Path) -> None:
    """A panel for each task, with exact match on training and dev rows."""
    history = [point for point in record["history"] if not point.get("trained_on_dev")] or record["history"]
    names = list(history[0]["tasks"])
    columns = min(len(names), 4)
    rows = math.ceil(len(names) / columns)
    figure = Figure(figsize=(1 + 2.8 * columns, 0.4 + 2.6 * rows), layout="constrained")
    for index, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, index + 1)
        for split, colour in [("train", "#94a3b8"), ("dev", "#2563eb")]:
            values = [point["tasks"][name][f"{split}_exact_match"] for point in history]
            # Matplotlib draws nothing for a figure that is None.
            axes.plot([point["epoch"] for point in history], values, marker=".", color=colour, label=split)
        axes.set_title(name, parse_math=False)
        axes.set(ylim=(-2, 102), xlabel="epoch")
        axes.spines[["top", "right"]].set_visible(False)
    figure.supylabel("exact match", fontsize="medium")
    figure.axes[0].legend(frameon=False)
    figure.savefig(folder / CURVES, dpi=90)
