"""The pairs of one candidate, measured. Scores, comparisons and explanations are all read off this."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from metric_iss.distance import distances
from metric_iss.inputs import Candidate, Settings
from metric_iss.pairs import Blocks, Pairs, find_pairs
from metric_iss.result import IssResult, cautions
from metric_iss.templates import Templates, Units
from mr_forms.version import VERSION

# With fewer paired templates than this, resampling them says nothing.
_LEAST_TO_RESAMPLE = 10


class Analysis:
    """`aligned` gives other units and pairs to measure than the candidate's own."""

    def __init__(
        self, templates: Templates, pairs: Pairs, settings: Settings, aligned: tuple[Units, Blocks] | None = None
    ) -> None:
        from metric_iss import resampling

        self.templates, self.pairs, self.settings, self.is_aligned = templates, pairs, settings, aligned is not None
        self.units, blocks = units, blocks = aligned or (templates.units, pairs.blocks)
        self.first, self.second, _ = blocks.take(resampling.sample(len(blocks), settings.max_pairs, settings.seed))
        counts = units.rows if settings.weighting == "rows" else np.ones_like(units.rows)
        self.weights = (counts[self.first] * counts[self.second]).astype(float)
        self.pair_count = int(blocks.counts(counts).sum())
        self.distances, random_distances = (
            distances(templates.forest, units.templates[one], units.templates[other], settings.backend)
            for one, other in [(self.first, self.second), resampling.random_pairs(units.groups, settings.seed)]
        )
        covered = blocks.covers()
        self.replicates = None
        if len(covered) >= _LEAST_TO_RESAMPLE:
            measured = self.first, self.second, self.weights, self.distances
            self.replicates = resampling.replicates(len(units), *measured, settings.seed)
        sampled = len(self.first) if len(self.first) < len(blocks) else None
        low, high = resampling.interval(self.replicates)
        result = IssResult(
            iss=float(np.average(self.distances, weights=self.weights)) if len(blocks) else None,
            ci_low=low,
            ci_high=high,
            chance=float(random_distances.mean()) if len(random_distances) else None,
            pairs=self.pair_count,
            templates=len(set(zip(units.templates.tolist(), units.groups.tolist(), strict=True))),
            rows=int(units.rows.sum()),
            skipped=templates.skipped,
            coverage=float(units.rows[covered].sum() / units.rows.sum()),
            size=float(np.average(templates.forest.sizes[units.templates], weights=units.rows)),
            depth=float(np.average(templates.forest.depths[units.templates], weights=units.rows)),
            signature=self._signature(sampled),
            sampled=sampled,
        )
        undefined = [] if len(blocks) else [f"ISS is undefined, as there are no pairs: {self._why_no_pairs()}"]
        self.result = replace(result, warnings=(*undefined, *cautions(result, templates.formalism)))

    @classmethod
    def of(cls, candidate: Candidate, settings: Settings) -> Analysis:
        templates = Templates(candidate, settings.skip_invalid)
        return cls(templates, find_pairs(templates, settings), settings)

    def _signature(self, sampled: int | None) -> str:
        settings = self.settings
        parts = [*self.templates.formalism.signature, f"delta:{settings.delta}", f"k:{settings.k}"]
        parts += [f"weighting:{settings.weighting}", *["grouped"] * bool(self.templates.groups)]
        parts += [*["aligned"] * self.is_aligned, *[f"sampled:{sampled}"] * bool(sampled)]
        return "|".join(["iss", *parts, f"seed:{settings.seed}", f"version:{VERSION}"])

    def _why_no_pairs(self) -> str:
        largest, settings = self.pairs.largest_group, self.settings
        if len(self.pairs.blocks):
            return "no two questions pair in every candidate. Compare without aligning, add rows, or lower k."
        if largest:
            return f"no addition occurs {settings.k} times. Try k = {largest} (--k {largest}), or add rows."
        if len(self.templates.conditions) == 1:
            return "all rows have one template. Add questions with more or fewer constraints."
        return (
            f"no form has all the conditions of another and 1 to {settings.delta} more. "
            "Try a larger delta (--delta), or add questions that extend one another."
        )
