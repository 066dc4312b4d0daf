"""Candidates ranked by ISS, and whether their order can be trusted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from metric_iss.alignment import align
from metric_iss.analysis import Analysis
from metric_iss.explanation import Explanation, explain_analysis
from metric_iss.inputs import Candidate, Settings
from metric_iss.merging import MergedPair, merged_questions
from metric_iss.pairs import find_pairs
from metric_iss.result import FEW_PAIRS, IssResult
from metric_iss.templates import Templates
from metric_iss.track_record import ALIGNED, OWN_PAIRS, borne_out
from mr_forms import FormError, MrkitError
from mr_forms.errors import shorten

if TYPE_CHECKING:
    from metric_iss.report import Trained


@dataclass(frozen=True)
class Difference:
    """How much lower ISS is for `better` than for `worse`. It is `clear` if its 95% interval is above 0."""

    better: str
    worse: str
    difference: float
    ci_low: float | None
    ci_high: float | None
    clear: bool


@dataclass(frozen=True)
class Comparison:
    """`results` is in rank order. `matched` counts the questions that all candidates have, if they were aligned.

    `merged` counts the questions to which a candidate gives one template, though another tells them apart, and
    `merged_pairs` has two of them. That needs utterances, but no aligning.
    """

    results: dict[str, IssResult]
    differences: list[Difference]
    matched: int | None
    verdict: list[str]
    _analyses: dict[str, Analysis] = field(repr=False, compare=False)
    merged: dict[str, int] | None = None
    merged_pairs: dict[str, MergedPair] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return {
            "ranking": list(self.results),
            "results": {name: asdict(result) for name, result in self.results.items()},
            "differences": [asdict(difference) for difference in self.differences],
            "matched": self.matched,
            "merged": self.merged,
            "merged_pairs": {name: asdict(pair) for name, pair in self.merged_pairs.items()},
            "verdict": self.verdict,
        }

    def to_html(self, verification: Trained | None = None) -> str:
        """One page that needs no other file. It plots what training found, if that is given."""
        from metric_iss.report import page  # here, so that a score alone does not wait for jinja2

        return page(self._explanations(), self, verification)

    def _repr_html_(self) -> str:
        from metric_iss.report import in_notebook

        return in_notebook(self._explanations(), self)

    def _explanations(self) -> dict[str, Explanation]:
        return {name: explain_analysis(analysis, top=5) for name, analysis in self._analyses.items()}


def compare(
    candidates: Mapping[str, Candidate | Sequence[Any]], *, aligned: bool = False, **options: Any
) -> Comparison:
    """Rank named candidates, each a `Candidate` or a tuple of its fields. `options` are those of `iss`.

    `aligned` scores all of them on the same pairs of questions, and so needs their utterances.
    """
    settings = Settings.of(options)
    if not isinstance(candidates, Mapping) or len(candidates) < 2:
        raise MrkitError("Give two or more candidates to compare, as {name: (forms, mr), ...}.")
    read = {name: _read(name, candidate, settings) for name, candidate in candidates.items()}
    pairs = [find_pairs(templates, settings) for templates in read.values()]
    views, common = align(read, [own.blocks for own in pairs]) if aligned else ([], None)
    analyses = {
        name: Analysis(templates, pairs[index], settings, None if common is None else (views[index], common))
        for index, (name, templates) in enumerate(read.items())
    }
    mergings = merged_questions(read)
    merged = {name: merging.questions for name, merging in mergings.items()}
    merged_pairs = {name: merging.example for name, merging in mergings.items() if merging.example}
    for name in filter(merged.get, analyses):
        result = analyses[name].result
        warning = (
            f"It makes {merged[name]:,} questions the same as others, which another candidate tells apart. "
            "If it throws meaning away, its lower ISS is no gain."
        )
        analyses[name].result = replace(result, warnings=(*result.warnings, warning))
    scored = {name: analysis.result.iss for name, analysis in analyses.items() if analysis.result.iss is not None}
    ranked = sorted(scored, key=scored.__getitem__)
    analyses = {name: analyses[name] for name in ranked} | analyses
    differences = [_difference(a, b, scored[b] - scored[a], analyses) for a, b in combinations(ranked, 2)]
    results = {name: analysis.result for name, analysis in analyses.items()}
    matched = int(views[0].rows.sum()) if aligned else None
    verdict = _verdict(results, ranked, differences)
    if len(ranked) > 1 and merged.get(ranked[0]):
        verdict[0] += f" Beware: it makes {merged[ranked[0]]:,} questions the same that another tells apart."
    verdict += [_describe_merged(name, merged_pairs[name]) for name in results if name in merged_pairs]
    if len(ranked) > 1:
        record = borne_out(ALIGNED if aligned else OWN_PAIRS, scored[ranked[0]], scored[ranked[1]])
        verdict += [f"How often does a lead like that of {ranked[0]} pay? {sentence}" for sentence in record]
    return Comparison(results, differences, matched, verdict, analyses, merged or None, merged_pairs)


def _read(name: str, candidate: Candidate | Sequence[Any], settings: Settings) -> Templates:
    if not isinstance(candidate, tuple | list) or not 2 <= len(candidate) <= 4 or isinstance(candidate[0], str):
        raise MrkitError(f"The candidate {name} must be a Candidate, or a tuple (forms, mr) with a list of forms.")
    try:
        return Templates(Candidate(*candidate), settings.skip_invalid)
    except FormError as error:
        error.source = name
        raise
    except MrkitError as error:
        raise MrkitError(f"{name}: {error}") from None


def _difference(better: str, worse: str, difference: float, analyses: Mapping[str, Analysis]) -> Difference:
    from metric_iss.resampling import interval

    low, high = None, None
    one, other = analyses[better].replicates, analyses[worse].replicates
    if one is not None and other is not None:
        # Aligned candidates share each resample. Shifting them by one makes the others' independent.
        low, high = interval(other - np.roll(one, 0 if analyses[better].is_aligned else 1))
    return Difference(better, worse, difference, low, high, low is not None and low > 0)


def _verdict(results: Mapping[str, IssResult], ranked: Sequence[str], differences: Sequence[Difference]) -> list[str]:
    if len(ranked) < 2:
        return ["Fewer than two candidates have a score, so there is no order."]
    steps = [step for step in differences if (step.better, step.worse) in pairwise(ranked)]
    shaky = {name for name in ranked if results[name].is_near_chance or results[name].pairs < FEW_PAIRS}
    if not all(step.clear for step in differences if step.better == ranked[0]):
        headline = f"{ranked[0]} has the lowest ISS, but its lead cannot be trusted on this data."
    elif shaky & set(ranked[:2]):
        headline = f"{ranked[0]} has the lowest ISS by a clear margin, but the margin rests on pairs that say little."
    elif all(step.clear for step in steps) and not shaky:
        headline = f"{ranked[0]} has the lowest ISS, and the whole order can be trusted: no gap is mere sampling error."
    else:
        headline = f"{ranked[0]} has the lowest ISS, and that can be trusted. The order of the rest cannot, in full."
    return [headline, *(_describe(step, shaky) for step in steps)]


def _describe_merged(name: str, pair: MergedPair) -> str:
    first, second = (shorten(utterance, 120) for utterance in pair.utterances)
    return f"{name} has one template for '{first}' and '{second}', which {pair.told_apart_by} tells apart."


def _describe(step: Difference, shaky: set[str]) -> str:
    gap = f"{step.better} is {step.difference:.2f} below {step.worse}"
    if step.ci_low is None:
        return f"{gap}, with too few templates to tell whether that is real."
    doubted = " and ".join(name for name in (step.better, step.worse) if name in shaky)
    judgement = (
        "too close to call" if not step.clear else f"clear, but see the warning on {doubted}" if doubted else "clear"
    )
    return f"{gap} (95% interval {step.ci_low:.2f} to {step.ci_high:.2f}): {judgement}."
