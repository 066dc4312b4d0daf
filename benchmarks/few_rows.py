"""How parsers do on tools that the base has not seen, from few rows a tool: with the base, without it, and the tagger.

A cell is named TOOLS.SYSTEM.ROWS.SEED. Give patterns of the cells to run, in the order that you want them:

    python benchmarks/few_rows.py '*.base.10.*' '*.tagger.10.*'

Each finished cell leaves one file in --results and is not run again. Then it prints the table for ten rows a tool.
"""

from __future__ import annotations

import argparse
import fnmatch
import json
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout
from matplotlib.figure import Figure
from scipy.stats import mannwhitneyu
from tagger import Tagger
from transformers import logging
from unseen_tools import TOOL_SETS, Call, tool_set, unrelated

import mrkit
from mr_corpora.splits import DEV, TEST
from pointer_parser.evaluation.calibrating import fit_logistic
from pointer_parser.runtime.confidence import confidence_features
from pointer_parser.runtime.parser import Parser
from pointer_parser.training import train
from pointer_parser.training.augmentation.commands import requested_action

_SYSTEMS = {"base": "From the base", "scratch": "Without the base", "tagger": "The tagger"}
_ROWS, _SEEDS, _HEADLINE = (1, 3, 10, 30, 70), range(3), 10
# The others are measured at ten rows a tool only.
_PLOTTED = "reminders"
_MADE = 120
# The detector has learned from the first three wordings, and not from the others.
_NO_COMMANDS = ["Don't {}.", "do not {}", "Why did you {}?", "I really do not need you to {}", "You'd better not {}."]
_NO_COMMANDS += ["nobody asked you to {}", "Under no conditions should you {}.", "Why on earth did you {}?"]
_TWO_COMMANDS = ["{} and {}", "{} and then {}", "{}. When that's done, {}", "{}, and next {}"]
_COLUMNS = {
    "right": "Whole calls right",
    "seconds": "CPU seconds",
    "confidence": "Mean confidence",
    "auroc": "Its AUROC",
    "kept": "Kept in scope",
    "caught": "Unrelated caught",
    "caught_at_95": "The same at 95% kept",
    "no_command_acted": "Negated, acted on",
    "half_acted": "One of two acted on",
}


class Cell(NamedTuple):
    tools: str
    system: str
    rows: int
    seed: int

    def __str__(self) -> str:
        return ".".join(map(str, self))


def matching_cells(patterns: Sequence[str]) -> Iterator[Cell]:
    cells = [
        Cell(tools, system, rows, seed) for seed, rows, system, tools in product(_SEEDS, _ROWS, _SYSTEMS, TOOL_SETS)
    ]
    cells = [cell for cell in cells if cell.tools == _PLOTTED or cell.rows == _HEADLINE]
    for pattern in patterns:
        yield from (cell for cell in cells if fnmatch.fnmatchcase(str(cell), pattern))


def _trained_parser(cell: Cell, base: str) -> tuple[Parser, float]:
    """With the default recipe, and the CPU time from rows to a saved parser."""
    tools = tool_set(cell.tools)
    rows = [{"utterance": call.utterance, "target": call.row.target} for call in tools.taught(cell.rows, cell.seed)]
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        train(
            {"calls": rows}, folder, schema=tools.tools, seed=cell.seed, base=base if cell.system == "base" else "none"
        )
        seconds = time.process_time() - started
        return mrkit.load_parser(folder), seconds


def _are_right(parses: Sequence[Any], calls: Sequence[Call]) -> list[bool]:
    return [call.matches(*json.loads(parse["form"]).values()) for call, parse in zip(calls, parses, strict=True)]


def measure(cell: Cell, split: str, base: str) -> dict[str, float]:
    scored = tool_set(cell.tools).scored(split)
    texts = [call.utterance for call in scored]
    if cell.system == "tagger":
        tools, started = tool_set(cell.tools), time.process_time()
        (tagger := Tagger(tools.tools, cell.seed)).fit(tools.taught(cell.rows, cell.seed))
        seconds = time.process_time() - started
        right = fmean(call.matches(*found) for call, found in zip(scored, tagger.predict(texts), strict=True))
        return {"right": 100 * right, "seconds": seconds}
    parser, seconds = _trained_parser(cell, base)
    are_right = _are_right(parses := parser(texts), scored)
    figures = {"right": 100 * fmean(are_right), "seconds": seconds}
    if cell.rows == _HEADLINE:
        figures |= _self_knowledge(parser, parses, are_right, unrelated(split))
    return figures


def _self_knowledge(parser: Parser, parses: list[Any], are_right: list[bool], others: list[str]) -> dict[str, float]:
    rng, texts = random.Random(0), [parse["utterance"] for parse in parses]
    confidence, right = np.array([parse["confidence"] for parse in parses]), np.array(are_right)
    actions = [action for text in texts if (action := requested_action(text))]
    no_commands = [rng.choice(_NO_COMMANDS).format(rng.choice(actions)) for _ in range(_MADE)]
    two_commands = [rng.choice(_TWO_COMMANDS).format(*rng.sample(actions, 2)) for _ in range(_MADE)]

    def acted_on(requests: list[str]) -> float:
        return 100 * fmean(parse["in_scope"] and parse["confidence"] > 0.5 for parse in parser(requests))

    def likeness(requests: list[str]) -> Any:
        scope = parser.tasks[0].calibration.scope
        summaries = parser.engine.encode([parser.read(text, 0) for text in requests], 0).summaries()
        return np.array([-1 if own.is_no_command > 0.5 else scope.likeness(own.vector)[0] for own in summaries])

    return {
        "confidence": 100 * confidence.mean(),
        "auroc": mannwhitneyu(confidence[right], confidence[~right]).statistic / right.sum() / (~right).sum(),
        "kept": 100 * fmean(parse["in_scope"] for parse in parses),
        "caught": 100 * fmean(not parse["in_scope"] for parse in parser(others)),
        "caught_at_95": 100 * (likeness(others) < np.quantile(likeness(texts), 0.05)).mean(),
        "no_command_acted": acted_on(no_commands),
        "half_acted": acted_on(two_commands),
    }


def experience(cells: Sequence[Cell], base: str) -> list[float]:
    """The weights of the confidence, for `BASE_EXPERIENCE`. They are fitted on dev rows."""
    features, outcomes = [], []
    for cell in cells:
        (parser, seconds), scored = _trained_parser(cell, base), tool_set(cell.tools).scored(DEV)
        read = [parser.read(call.utterance, 0) for call in scored]
        findings = [
            found for start in range(0, len(read), 64) for found in parser.search(read[start : start + 64], 0, 4, 1)
        ]
        parses = [parser.describe(found, own, 0, None) for found, own in zip(findings, read, strict=True)]
        outcomes += (are_right := _are_right(parses, scored))
        features += [confidence_features(own[0].log_probability, len(own[0].actions)) for own, _ in findings]
        figures = {"right": 100 * fmean(are_right), "seconds": seconds}
        print(cell, _rounded(figures | _self_knowledge(parser, parses, are_right, unrelated(DEV))), flush=True)
    return fit_logistic(features, outcomes, (0.0, 1.0, 0.0))


def _rounded(figures: dict[str, float]) -> dict[str, float]:
    return {name: round(float(figure), 3 if name == "auroc" else 1) for name, figure in figures.items()}


def _recorded(results: Path, pattern: str) -> list[dict[str, float]]:
    paths = [results / f"{cell}.json" for cell in matching_cells([pattern])]
    return [json.loads(path.read_text(encoding="utf-8")) for path in paths if path.exists()]


def table(results: Path) -> str:
    """In Markdown: the means over the seeds that were run."""
    lines = [["Tools", "System", "Seeds", *_COLUMNS.values()], ["---", "---", *["---:"] * (1 + len(_COLUMNS))]]
    for tools, (system, title) in product(TOOL_SETS, _SYSTEMS.items()):
        if runs := _recorded(results, f"{tools}.{system}.{_HEADLINE}.*"):
            means = {name: fmean(run[name] for run in runs) for name in runs[0]}
            cells = [f"{means[name]:.{2 if name == 'auroc' else 1}f}" if name in means else "–" for name in _COLUMNS]
            lines.append([f"`{tools}`", title, str(len(runs)), *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def plot(results: Path, path: Path) -> None:
    figure = Figure(figsize=(5.6, 3.2), layout="constrained")
    axes = figure.subplots()
    for (system, title), colour in zip(_SYSTEMS.items(), ["#2563eb", "#d97706", "#64748b"], strict=True):
        runs = {rows: own for rows in _ROWS if (own := _recorded(results, f"{_PLOTTED}.{system}.{rows}.0"))}
        axes.plot(list(runs), [own[0]["right"] for own in runs.values()], "o-", color=colour, label=title)
    axes.set(xscale="log", xlabel="rows a tool", ylabel="whole calls right (%)", ylim=(0, 100))
    axes.set_xticks(_ROWS, list(map(str, _ROWS)))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*")
    parser.add_argument("--results", type=Path, default=Path(__file__).parents[1] / "results" / "few_rows")
    parser.add_argument("--base", default="auto", help="The folder of another base.")
    parser.add_argument("--dev", action="store_true", help="Score the dev rows. Give them --results of their own.")
    parser.add_argument("--experience", action="store_true", help="Fit the confidence on these cells' dev rows.")
    parser.add_argument("--plot", type=Path, help="Draw accuracy against rows a tool in this file.")
    options = parser.parse_args()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    if options.experience:
        print(experience(list(matching_cells(options.patterns)), options.base))
        return
    options.results.mkdir(parents=True, exist_ok=True)
    for cell in matching_cells(options.patterns):
        path = options.results / f"{cell}.json"
        # A cell that is locked is being run by another process.
        with suppress(Timeout), FileLock(Path(tempfile.gettempdir(), f"mrkit-{cell}.lock"), timeout=0):
            if not path.exists():
                figures = json.dumps(_rounded(measure(cell, DEV if options.dev else TEST, options.base)))
                path.write_text(figures + "\n", encoding="utf-8")
                print(cell, figures, flush=True)
    print(table(options.results))
    if options.plot:
        plot(options.results, options.plot)


if __name__ == "__main__":
    main()
