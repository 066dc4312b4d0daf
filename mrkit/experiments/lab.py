"""Training and scoring the parsers of an experiment, each once."""

from __future__ import annotations

import logging
import random
import shutil
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from mr_corpora.rows import Row, digest
from mr_corpora.source_kinds import CorpusSource, Source
from mr_corpora.splits import TEST
from mrkit.experiments.ledger import Figures, Ledger
from pointer_parser.evaluation.evaluator import Evaluator
from pointer_parser.storage.paper import PAPER
from pointer_parser.training import train
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.recipe import Recipe, load_recipe

logger = logging.getLogger("mrkit")

# The name that stands for the paper's recipe of each model.
PAPER_RECIPES = "paper"
BEAMS = 4
_MEASURES = ("rows", "exact_match", "equivalent_match", "well_formed", "smatch", "smatch_at_least")

# A run's cost, and each task's test `results`.
Run = Figures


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


def non_defaults(recipe: Recipe) -> dict[str, Any]:
    """So that a setting which a later version adds does not make finished runs look like others."""
    return {name: setting for name, setting in asdict(recipe).items() if setting != getattr(Recipe, name)}


def rows_digest(*splits: Sequence[Row]) -> str:
    return digest([[row[:2] for row in rows] for rows in splits])


@dataclass(frozen=True)
class Lab:
    """`settings` change the recipe of every run. `recorded` is a folder of finished runs: then nothing is trained."""

    output: Path
    recipe: str
    settings: Mapping[str, Any]
    seeds: int
    keep_parsers: bool = False
    _digests: dict[str, str] = field(default_factory=dict)
    # Each task is scored on at most this many of its test rows.
    test_rows: int | None = field(default=None, kw_only=True)
    recorded: Path | None = field(default=None, kw_only=True)

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.recorded or self.output, is_closed=self.recorded is not None)

    @property
    def follows_paper(self) -> bool:
        return self.recipe == PAPER_RECIPES

    def recipe_of(self, model: str, sources: Sequence[Source], changes: Mapping[str, Any]) -> Recipe:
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
            splits = [source.rows(split, with_utterances=True) for split in source.splits]
            self._digests[source.name] = digest([source.formalism.name, rows_digest(*splits)])
        return self._digests[source.name]

    def _label(self, model: str, sources: Sequence[Source], changes: Mapping[str, Any]) -> list[str]:
        sampling = [changes["sampling"]] if "sampling" in changes else []
        return [model, *sampling, "+".join(source.name for source in sources)]

    def run(self, model: str, sources: Sequence[Source], seed: int, **changes: Any) -> Run:
        """`model` is an architecture."""
        recipe = self.recipe_of(model, sources, {"seed": seed, **changes})

        def measure(folder: Path) -> Run:
            logger.info("%s, seed %d: %s", model, seed, ", ".join(source.name for source in sources))
            record = self._train(sources, folder, recipe)
            tasks = {name: {key: task[key] for key in ("steps", "rows_seen")} for name, task in record["tasks"].items()}
            results = dict(self._scores(folder, sources))
            self.clear(folder)
            cost = {key: record[key] for key in ("parameters", "steps", "seconds")}
            return {"recipe": self.recipe, **cost, "tasks": tasks, "results": results}

        return self.ledger.figures(
            [*self._label(model, sources, changes), seed],
            lambda: [non_defaults(recipe), self.test_rows, *map(self._digest, sources)],
            measure,
        )

    def _train(self, sources: Sequence[Source], folder: Path, recipe: Recipe) -> dict[str, Any]:
        if RunFolder(folder).plan_path.exists():
            # The folder's name vouches for the setup, so a stopped run goes on as it began.
            return train([], folder, resume=True)
        # No table shows confidence, and fitting it can take a third as long as a short run's steps.
        return train(sources, folder, recipe, resume=True, calibrate=recipe.calibrate and self.keep_parsers)

    def _scores(self, folder: Path, sources: Sequence[Source]) -> Iterator[tuple[str, Figures]]:
        evaluator = Evaluator(folder, TEST, None, {})
        sets = evaluator.sets([source if isinstance(source, CorpusSource) else source.name for source in sources])
        # Without their corpus, the forms are not also run on its database, which no table here would show.
        sets = [replace(chosen, rows=self._sampled(chosen.rows), source=None) for chosen in sets]
        for name, found in evaluator.measure(sets, BEAMS, skip_invalid=False, database=None).items():
            yield name, {key: found.scores.summary[key] for key in _MEASURES if key in found.scores.summary}

    def _sampled(self, rows: list[Row]) -> list[Row]:
        return random.Random(0).sample(rows, self.test_rows) if self.test_rows and self.test_rows < len(rows) else rows

    def clear(self, folder: Path) -> None:
        if not self.keep_parsers:
            shutil.rmtree(folder)

    def runs(self, model: str, sources: Sequence[Source], like: Sequence[Run] = (), **changes: Any) -> list[Run]:
        """One for each seed. Each shows its tasks as many batches as the run of that seed in `like` did."""
        found = []
        for seed in self.ledger.seeds(self.seeds, self._label(model, sources, changes)):
            if like and not self.follows_paper and not self.recorded:
                changes["steps"] = max(sum(like[seed]["tasks"][source.name]["steps"] for source in sources), 1)
            found.append(self.run(model, sources, seed, **changes))
        return found
