"""Trying rewrites on a corpus: each combination is measured on the same pairs of questions, and the same rows."""

from __future__ import annotations

import math
import os
import random
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from metric_iss.analysis import Analysis
from metric_iss.distance import distances
from metric_iss.forest import Floats, Forest, Integers, Outline
from mr_forms import FormError
from mr_forms.rewrites import Chain, fit_rewrites
from mr_forms.rewrites.reading import Rewritten
from mr_forms.rewrites.undoing.undo_values import value_key

# Every combination rewrites, checks and reads its rows again, so these bound the time that a search takes.
_LEAST_TEMPLATES, _TEMPLATE_SHARE, _MOST_TEMPLATES = 300, 0.1, 2000
_MOST_PAIRS = 20_000
_ROWS_TO_FIT = 1000
_ROWS_TO_COUNT = 200
_LONG_ENOUGH = 120


class Row(NamedTuple):
    form: str
    utterance: str


@dataclass(frozen=True)
class RewrittenRow:
    utterance: str
    before: str
    after: str


@dataclass(frozen=True)
class Trial:
    """`change` is ISS with the rewrites less ISS without them, and the interval is its own."""

    rewrites: tuple[str, ...]
    iss: float | None
    change: float | None
    ci_low: float | None
    ci_high: float | None
    # Shares of the rows: those that are rewritten, and those that come back as written.
    rewritten: float
    own_text: float
    # The distinct tokens that a parser could not copy from their utterances.
    symbols: int
    example: RewrittenRow | None


class Trials:
    """A template is stood for by one of its rows. Neither that choice nor the samples depend on the rows' order."""

    def __init__(self, analysis: Analysis, database: str | os.PathLike[str] | None) -> None:
        self.analysis, self.database, self.formalism = analysis, database, analysis.templates.formalism
        templates, rng = analysis.templates, random.Random(analysis.settings.seed)
        said = templates.utterances or [""] * len(templates.forms)
        rows = [Row(templates.forms[index], said[index] or "") for index in templates.rows.tolist()]
        distinct = sorted(set(rows))
        self.to_fit = rng.sample(distinct, min(len(distinct), _ROWS_TO_FIT))
        self.to_count = self.to_fit[:_ROWS_TO_COUNT]

        pairs = _sample_pairs(analysis)
        self.sampled = len(pairs) if len(pairs) < len(analysis.first) or analysis.result.sampled else None
        self.first, self.second, self.weights = analysis.first[pairs], analysis.second[pairs], analysis.weights[pairs]
        self.before = analysis.distances[pairs]
        self.units = np.unique([self.first, self.second])
        by_unit = sorted(zip(templates.unit_of_row.tolist(), rows, strict=True), key=lambda entry: _shuffled(entry[1]))
        self.row_of_unit = dict(by_unit)
        self._reader = Rewritten(self.formalism)
        self._outline = cache(self._read)
        self.of = cache(self._measure)

    def _measure(self, names: tuple[str, ...]) -> Trial:
        forms, utterances = zip(*self.to_fit, strict=True)
        chain = fit_rewrites(names, self.formalism, forms, utterances, self.database)
        apply = cache(chain.apply)
        examples = [RewrittenRow(row.utterance, row.form, apply(*row)) for row in self.to_count]
        changed = [example for example in examples if example.after != example.before]
        strays = sum(not chain.returns_own_text(example.before, example.after) for example in changed)
        outlines = []
        for row in map(self.row_of_unit.__getitem__, self.units.tolist()):
            outlines.append(self._outline(apply(*row)) or self._outline(row.form))
        return Trial(
            tuple(chain.names),
            *self._scores(Forest(filter(None, outlines))),
            rewritten=len(changed) / len(examples),
            own_text=1 - strays / len(examples),
            symbols=_symbols(examples, chain),
            example=max(changed, key=_tellingness, default=None),
        )

    def _read(self, form: str) -> Outline | None:
        try:
            return Outline.of(self._reader.template(self._reader.parse(form)))
        except FormError:  # a rewrite has taken it past a limit
            return None

    def _scores(self, forest: Forest) -> tuple[float | None, float | None, float | None, float | None]:
        from metric_iss.resampling import interval, replicates

        whole, settings = self.analysis.result.iss, self.analysis.settings
        if whole is None:
            return None, None, None, None
        first, second = np.searchsorted(self.units, self.first), np.searchsorted(self.units, self.second)
        changes = distances(forest, first, second, settings.backend) - self.before
        # A sample gives the share by which ISS changes, and that share is taken of the whole corpus's ISS.
        scale = whole / (float(np.average(self.before, weights=self.weights)) or 1)
        change = scale * float(np.average(changes, weights=self.weights))
        drawn: Floats | None = None
        if self.analysis.replicates is not None:
            drawn = scale * replicates(len(self.units), first, second, self.weights, changes, settings.seed)
        low, high = interval(drawn)
        return whole + change, change, low, high


def _sample_pairs(analysis: Analysis) -> Integers:
    """Random pairs, as many as keep to the limits."""
    order = np.random.default_rng([analysis.settings.seed, 3]).permutation(len(analysis.first))[:_MOST_PAIRS]
    members = np.column_stack([analysis.first[order], analysis.second[order]]).ravel()
    arrivals = np.sort(np.unique(members, return_index=True)[1])
    limit = int(np.clip(_TEMPLATE_SHARE * len(analysis.units), _LEAST_TEMPLATES, _MOST_TEMPLATES))
    return np.sort(order[: arrivals[limit] // 2] if len(arrivals) > limit else order)


def _shuffled(row: Row) -> tuple[int, Row]:
    return zlib.crc32(ascii(row).encode()), row


def _symbols(examples: Sequence[RewrittenRow], chain: Chain) -> int:
    found = set()
    for example in examples:
        said = f" {value_key(example.utterance)} "
        found |= {
            token for token in chain.formalism.notation.split(example.after) if f" {value_key(token)} " not in said
        }
    return len(found)


def _tellingness(example: RewrittenRow) -> float:
    """A good example changes much, and is short enough to read."""
    saved = len("".join(example.before.split())) - len("".join(example.after.split()))
    return (abs(saved) + 1) / math.pow(max(len(example.before), _LONG_ENOUGH), 1.5)
