"""Runs that are trained and scored once. An experiment that is started again picks up where it stopped."""

from __future__ import annotations

import json
import logging
import shutil
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mr_corpora.rows import digest
from mr_corpora.source import CorpusSource, Source
from mr_forms.version import VERSION
from pointer_parser.evaluation import evaluate
from pointer_parser.paper import PAPER
from pointer_parser.records import save_json
from pointer_parser.training import train
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.recipe import Recipe, load_recipe

logger = logging.getLogger("mrkit")

# The name that stands for the paper's recipe of each model.
PAPER_RECIPES = "paper"

# The record of a run, with each task's test `results`.
Run = dict[str, Any]


def corpus_of(source: Source) -> str | None:
    return source.full_name if isinstance(source, CorpusSource) else None


def accuracy(run: Run, source: Source) -> float:
    """Exact match, or Smatch for AMR, as in the paper."""
    result = run["results"][source.name]
    if "smatch" in result:
        # Rows that ran out of time count with what was found by then, so that every run is scored on all rows.
        return float(result.get("smatch_at_least", result["smatch"]))
    return float(result["exact_match"])


def spread(values: Sequence[float]) -> dict[str, Any]:
    deviation = statistics.stdev(values) if len(values) > 1 else None
    return {"mean": statistics.fmean(values), "deviation": deviation, "runs": list(values)}


def with_deviation(mean: float, deviation: float | None) -> str:
    return f"{mean:.1f}" + ("" if deviation is None else f" ± {deviation:.1f}")


@dataclass(frozen=True)
class Lab:
    """`settings` change the recipe of every run."""

    output: Path
    recipe: str
    settings: Mapping[str, Any]
    seeds: int
    keep_parsers: bool = False
    _digests: dict[str, str] = field(default_factory=dict)

    @property
    def follows_paper(self) -> bool:
        return self.recipe == PAPER_RECIPES

    def _recipe(self, model: str, sources: Sequence[Source], changes: Mapping[str, Any]) -> Recipe:
        settings = (
            dict(self.settings) | ({"epochs": None, "minutes": None} if "steps" in changes else {}) | dict(changes)
        )
        if not self.follows_paper:
            return load_recipe(self.recipe, architecture=model, **settings)
        corpus = (corpus_of(sources[0]) or "").partition("/")[0]
        # The paper gives no recipe for other corpora, so they take that of TOP, its largest.
        name = model if model != "single" else corpus if corpus in PAPER["corpora"] else "top"
        return load_recipe(f"paper-{name}", **settings)

    def _digest(self, source: Source) -> str:
        if source.name not in self._digests:
            rows = [[row[:2] for row in source.rows(split, with_utterances=True)] for split in source.splits]
            self._digests[source.name] = digest([source.name, source.formalism.name, rows])
        return self._digests[source.name]

    def run(self, model: str, sources: Sequence[Source], seed: int, **changes: Any) -> Run:
        """`model` is an architecture. A run is known by all that decides its result, so none is ever stale."""
        recipe = self._recipe(model, sources, {"seed": seed, **changes})
        folder = RunFolder(
            self.output / f"{model}-seed{seed}-{digest([VERSION, asdict(recipe), *map(self._digest, sources)])}"
        )
        path = folder.path.with_suffix(".json")
        if not path.exists():
            logger.info("%s, seed %d: %s", model, seed, ", ".join(source.name for source in sources))
            run = train(sources, folder.path, recipe, resume=True)
            held_out = [source if isinstance(source, CorpusSource) else source.name for source in sources]
            results = {name: found.scores.summary for name, found in evaluate(folder.path, held_out).items()}
            save_json(path, run | {"results": results})
            if not self.keep_parsers:
                shutil.rmtree(folder.path)
        found: Run = json.loads(path.read_bytes())
        return found

    def runs(self, model: str, sources: Sequence[Source], like: Sequence[Run] = (), **changes: Any) -> list[Run]:
        """One for each seed. Each shows its tasks as many batches as the run of that seed in `like` did."""
        found = []
        for seed in range(self.seeds):
            if like and not self.follows_paper:
                changes["steps"] = max(sum(like[seed]["tasks"][source.name]["steps"] for source in sources), 1)
            found.append(self.run(model, sources, seed, **changes))
        return found
