"""What each mechanism of the parser is worth: a suite of small tasks, with one thing turned off at a time.

A cell is named TASK.VARIANT.SEED. Give patterns of the cells to run, in the order that you want them:

    python benchmarks/ablation.py '*.default.0' 'geo-sql.*.0'

Each finished cell leaves one file in --results and is not run again. Several processes may share the work.
The parsers and their parses stay in --scratch, where a stopped run goes on. So empty it when the code changes.
Without patterns, it prints the table.
"""

from __future__ import annotations

import argparse
import fnmatch
import json
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest import mock

from ablation_suite import SUITE, Split
from filelock import FileLock, Timeout

from mr_corpora.rows import Row

_DEFAULT = "default"
_MEASURES = ("exact_match", "equivalent_match", "well_formed")
# A run is measured once, after it has ended.
_UNWATCHED = {"evaluations": 1, "dev_rows": 1, "calibrate": False, "checkpoint_seconds": 1e6}

_EVERY_TASK = tuple(SUITE)
_CALLS = ("calls-10", "calls-70")
_WITH_FRAMES = ("reminder", *_CALLS)
_LOGICAL_FORMS = tuple(task for task in SUITE if task not in _WITH_FRAMES)
# The utterances of GeoQuery's SQL do not decide its DISTINCT, so it is never recombined.
_RECOMBINED = tuple(task for task in SUITE if task != "geo-sql")
_WITHOUT_SCHEMA = tuple(task for task in SUITE if task not in _CALLS)


@dataclass(frozen=True)
class Variant:
    # Those on which the mechanism acts at all.
    tasks: Sequence[str] = _EVERY_TASK
    settings: Mapping[str, Any] = field(default_factory=dict)
    # By a function's full name, what it returns once it is turned off.
    patches: Mapping[str, Any] = field(default_factory=dict)
    # If not, the default's parser is scored again.
    trains: bool = True
    has_lexicon: bool = False


def _without_edits(*methods: str, tasks: Sequence[str] = _RECOMBINED) -> Variant:
    recombiner = "pointer_parser.training.augmentation.recombiner.Recombiner"
    return Variant(tasks, patches={f"{recombiner}.{method}": None for method in methods})


def _without_constraint(name: str, tasks: Sequence[str] = _EVERY_TASK) -> Variant:
    return Variant(tasks, patches={f"pointer_parser.runtime.decoding.constraints.{name}.suits": False}, trains=False)


VARIANTS = {
    _DEFAULT: Variant(),
    "plain": Variant(["geo-sql"], {"recipe": "plain"}),
    "base": Variant(_LOGICAL_FORMS, {"base": "base", "batch_size": 32}),
    "no-base": Variant(_WITH_FRAMES, {"base": "none", "steps": 300}),
    # It finds nothing to rewrite in the other tasks.
    "rewrite-auto": Variant(["geo-sql"], {"rewrite": "auto"}),
    "no-recombination": Variant(_RECOMBINED, {"recombine": 0}),
    "no-swapping": _without_edits("_swap_value"),
    "no-replacing": _without_edits("_replace", tasks=[task for task in _RECOMBINED if task != "calls-10"]),
    "no-conditions": _without_edits("_add", "_remove", tasks=["jobs-prolog", "reminder", "calls-70"]),
    "no-fusing": Variant(_WITHOUT_SCHEMA, patches={"pointer_parser.training.symbols._fusions": set()}),
    "no-tagging": Variant(settings={"tagging": 0.0}),
    "no-last-pass": Variant([task for task in SUITE if task != "calls-10"], {"last_pass_share": 0.0}),
    "without-Tags": _without_constraint("Tags", _WITH_FRAMES),
    "without-WholeValues": _without_constraint("WholeValues"),
    "without-JsonSchema": _without_constraint("JsonSchema", _CALLS),
    "without-CopyOrder": _without_constraint("CopyOrder"),
    "without-CopyPatterns": _without_constraint("CopyPatterns", _WITHOUT_SCHEMA),
    "without-SpokenNumbers": _without_constraint("SpokenNumbers"),
    "lexicon": Variant(_CALLS, trains=False, has_lexicon=True),
    "lexicon-without-KnownValues": replace(_without_constraint("KnownValues", _CALLS), has_lexicon=True),
}


class Cell(NamedTuple):
    task: str
    variant: str
    seed: int

    def __str__(self) -> str:
        return f"{self.task}.{self.variant}.{self.seed}"

    @property
    def default(self) -> Cell:
        return self._replace(variant=_DEFAULT)


def matching_cells(patterns: Sequence[str]) -> Iterator[Cell]:
    pairs = [(task, name) for name, variant in VARIANTS.items() for task in variant.tasks]
    cells = [Cell(task, name, seed) for task, name in pairs for seed in range(SUITE[task].seeds)]
    cells.sort(key=lambda cell: cell.seed)
    for pattern in patterns:
        yield from (cell for cell in cells if fnmatch.fnmatchcase(str(cell), pattern))


def _write_rows(path: Path, rows: Sequence[Row]) -> Path:
    lines = [json.dumps({"utterance": row.utterance, "target": row.target}) for row in rows]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def _write_source(split: Split, formalism: str, folder: Path) -> str:
    taught = _write_rows(folder / "taught.jsonl", split.taught)
    scored = _write_rows(folder / "scored.jsonl", split.scored)
    source = f"suite={taught},test={scored},mr={formalism}"
    if split.tools:
        (folder / "tools.json").write_text(json.dumps(split.tools), encoding="utf-8")
        source += f",schema={folder / 'tools.json'}"
    return source


def _write_lexicon(cell: Cell, scratch: Path) -> Path:
    path, names = scratch / f"{cell}.lexicon.json", SUITE[cell.task].split(cell.seed).names
    path.write_text(json.dumps([{"slot": slot, "value": value} for slot, value in names]), encoding="utf-8")
    return path


def _trained_parser(cell: Cell, scratch: Path) -> Path:
    from pointer_parser.training import train

    task, folder = SUITE[cell.task], scratch / str(cell)
    if not (folder / "parser" / "training.json").exists():
        folder.mkdir(exist_ok=True)
        source = _write_source(task.split(cell.seed), task.formalism, folder)
        settings = {"steps": task.steps, "seed": cell.seed, **_UNWATCHED, **VARIANTS[cell.variant].settings}
        train([source], folder / "parser", resume=True, **settings)
    return folder / "parser"


def measure(cell: Cell, scratch: Path) -> dict[str, float]:
    from pointer_parser.evaluation import evaluate

    variant, started = VARIANTS[cell.variant], time.process_time()
    if not variant.trains:
        with FileLock(scratch / f"{cell.default}.lock"):
            parser = _trained_parser(cell.default, scratch)
    with ExitStack() as stack:
        for target, returned in variant.patches.items():
            stack.enter_context(mock.patch(target, lambda *_, returned=returned: returned))
        if variant.trains:
            parser = _trained_parser(cell, scratch)
        lexicon = _write_lexicon(cell, scratch) if variant.has_lexicon else None
        evaluation = evaluate(parser, lexicon=lexicon)["suite"]
    (scratch / f"{cell}.jsonl").write_text("\n".join(map(json.dumps, evaluation.records())), encoding="utf-8")
    figures = {name: round(evaluation.scores.summary[name], 2) for name in _MEASURES}
    seconds = round(time.process_time() - started)
    steps = json.loads((parser / "training.json").read_bytes())["steps"]
    return figures | {"rows": len(evaluation.rows), "steps": steps, "seconds": seconds}


def _entry(task: str, variant: str, scores: Mapping[Cell, float]) -> str:
    """The default's mean, or a variant's mean difference from it on the same seeds."""
    if task not in VARIANTS[variant].tasks:
        return "–"
    cells = [cell for cell in scores if cell[:2] == (task, variant) and cell.default in scores]
    if not cells:
        return ""
    seeds = f" ({len(cells)})" if len(cells) > 1 else ""
    if variant == _DEFAULT:
        return f"{fmean(scores[cell] for cell in cells):.1f}{seeds}"
    change = round(fmean(scores[cell] - scores[cell.default] for cell in cells), 1)
    return (f"{change:+.1f}" if change else "0.0") + seeds


def table(results: Path, name: str) -> str:
    """One measure in Markdown, without the variants that were never run."""
    paths = {cell: results / f"{cell}.json" for cell in matching_cells(["*"])}
    scores = {cell: json.loads(path.read_text(encoding="utf-8"))[name] for cell, path in paths.items() if path.exists()}
    lines = [["Variant", *(f"`{task}`" for task in SUITE)], ["---", *["---:"] * len(SUITE)]]
    for variant in VARIANTS:
        if any(cell.variant == variant for cell in scores):
            lines.append([f"`{variant}`", *(_entry(task, variant, scores) for task in SUITE)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*")
    parser.add_argument("--results", type=Path, default=Path(__file__).parents[1] / "results" / "ablation")
    parser.add_argument("--scratch", type=Path, default=Path(tempfile.gettempdir(), "mrkit-ablation"))
    parser.add_argument("--measure", choices=_MEASURES, default=_MEASURES[0], help="What the table shows.")
    options = parser.parse_args()
    if not options.patterns:
        print(table(options.results, options.measure))
        return
    if strays := [pattern for pattern in options.patterns if not any(matching_cells([pattern]))]:
        parser.error(f"No cell matches {strays[0]}. Tasks: {', '.join(SUITE)}. Variants: {', '.join(VARIANTS)}.")
    for folder in (options.results, options.scratch):
        folder.mkdir(parents=True, exist_ok=True)
    for cell in matching_cells(options.patterns):
        path = options.results / f"{cell}.json"
        # A cell that is locked is being run by another process.
        with suppress(Timeout), FileLock(options.scratch / f"{cell}.lock", timeout=0):
            if not path.exists():
                figures = json.dumps(measure(cell, options.scratch))
                path.write_text(figures + "\n", encoding="utf-8")
                print(cell, figures, flush=True)


if __name__ == "__main__":
    main()
