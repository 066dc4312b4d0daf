"""The study's runs, and its tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product, starmap
from typing import Any

from metric_iss.track_record import ALIGNED, BAND_NAMES, OWN_PAIRS, REWRITES
from mr_forms import MrkitError
from mrkit.experiments.correlation import PREDICTORS, correlate
from mrkit.experiments.lab import Lab, spread
from mrkit.experiments.plots import plot_gains
from mrkit.experiments.trust.corpora import KINDS, RANDOM, ROLES, Corpus
from mrkit.experiments.trust.predictors import TITLES, Predictors
from mrkit.experiments.trust.rivals import Point, find_rivals, outcomes_by_band, picks, rank_correlation
from mrkit.experiments.trust.runs import PARSERS, POINTER, run, seeds, templates
from mrkit.tables import Report, Table, interval, number

_ALL = "all"
_COLUMNS = list(product(PARSERS, KINDS))
_HEADER = [f"{'Pointer' if parser == POINTER else 'Seq2Seq'}, {kind}" for parser, kind in _COLUMNS]
_SHOWN = ("iss", "aligned_iss", "size", "actions")
_SETTING_TITLES = {OWN_PAIRS: "compare", ALIGNED: "compare --aligned", REWRITES: "advise"}


def _points(lab: Lab, corpus: Corpus) -> Iterator[tuple[Point, list[float]]]:
    """Each with the pointer parser's accuracy on random rows, by seed."""
    predictors, chosen = Predictors(lab, corpus), seeds(lab, corpus)
    groups = {kind: [each for seed in chosen for each in templates(lab, corpus, seed)[kind].split()] for kind in KINDS}
    for name in corpus.notations:
        runs = {parser: [run(lab, corpus, name, parser, seed) for seed in chosen] for parser in PARSERS}
        pooled = {parser: {kind: "".join(own[kind] for own in runs[parser]) for kind in KINDS} for parser in PARSERS}
        by_seed = [100 * own[RANDOM].count("1") / len(own[RANDOM]) for own in runs[POINTER]]
        yield Point(corpus.name, corpus.role, name, predictors.of(name), pooled, groups), by_seed


def _as_data(point: Point, by_seed: Sequence[float]) -> dict[str, Any]:
    found = spread(by_seed)
    about = {"source": point.name, "corpus": point.corpus, "name": point.name.partition("/")[2], **point.predictors}
    columns = {f"{parser}/{kind}": point.accuracy(parser, [kind]) for parser, kind in _COLUMNS}
    return about | dict.fromkeys(["accuracy", "equivalent_match"], found.pop("mean")) | found | columns


def _judge(points: Sequence[Point]) -> dict[str, dict[str, Any]]:
    """By column and predictor."""
    found: dict[str, dict[str, Any]] = {}
    for parser, kind in _COLUMNS:
        rivals = find_rivals(points, parser, [kind])
        found[f"{parser}/{kind}"] = {
            name: picks(points, rivals, name) | {"rank_correlation": rank_correlation(points, parser, [kind], name)}
            for name in TITLES
        }
    return found


def track_record(points: Sequence[Point]) -> dict[str, list[dict[str, int]]]:
    """What `metric_iss.track_record` tells users: the pointer parser, on both kinds of held-out rows together."""
    rivals = find_rivals(points, POINTER, KINDS)
    return {
        OWN_PAIRS: outcomes_by_band(rivals, "iss"),
        ALIGNED: outcomes_by_band(rivals, "aligned_iss"),
        REWRITES: outcomes_by_band([pair for pair in rivals if pair.share_a_source], "aligned_iss"),
    }


def _notations_table(points: Sequence[Point]) -> Table:
    rows = [
        [
            point.name,
            *(number(point.predictors[name], 1) for name in _SHOWN),
            *(number(point.accuracy(parser, [kind]), 1) for parser, kind in _COLUMNS),
        ]
        for point in points
    ]
    return Table("Equivalent match on held-out rows", ["Notation", *map(TITLES.__getitem__, _SHOWN), *_HEADER], rows)


def _picks_table(role: str, judged: dict[str, dict[str, Any]]) -> Table:
    def cell(found: dict[str, Any]) -> str:
        picked = f"{number(found['right'], 0)} ({interval(found['ci_low'], found['ci_high'], digits=0)})"
        return f"{picked}, {number(found['rank_correlation'])}"

    rows: list[list[object]] = [
        [title, *(cell(own[name]) for own in judged.values())] for name, title in TITLES.items()
    ]
    rows.append(["Pairs that really differ", *(own["iss"]["pairs"] for own in judged.values())])
    title = f"On {role} corpora: % of better notations picked (95% interval), and rank correlation within corpora"
    return Table(title, ["Predictor", *_HEADER], rows)


def _record_table(record: dict[str, list[dict[str, int]]]) -> Table:
    rows = [
        [_SETTING_TITLES[setting], *(" / ".join(map(str, counts.values())) for counts in bands)]
        for setting, bands in record.items()
    ]
    title = "Pairs in which the pointer parser learns the notation of lower ISS better / worse / about as well"
    return Table(title, ["As measured by", *(f"Lower by {name}" for name in BAND_NAMES)], rows)


def reproduce_trust(lab: Lab, corpora: Sequence[Corpus]) -> Report:
    if lab.follows_paper:
        raise MrkitError("The paper has no recipe for this study. Leave out --recipe paper, or name sources.")
    measured = [each for corpus in corpora for each in _points(lab, corpus)]
    points, plain = [point for point, _ in measured], list(starmap(_as_data, measured))
    groups = {_ALL: points} | {role: [point for point in points if point.role == role] for role in ROLES}
    judged, record = {role: _judge(own) for role, own in groups.items() if own}, track_record(points)
    gains = {
        title: [
            (pair.better.corpus, 100 * abs(lead := pair.lead("aligned_iss")), pair.gain if lead > 0 else -pair.gain)
            for pair in find_rivals(points, parser, [kind])
        ]
        for title, (parser, kind) in zip(_HEADER, _COLUMNS, strict=True)
    }
    plot = plot_gains(gains, lab.output / "learnability.png")
    return Report(
        [_notations_table(points), *(_picks_table(role, own) for role, own in judged.items()), _record_table(record)],
        ["Two notations really differ if a sign test on their templates gives p < 0.05.", f"The plot is {plot}."],
        {"points": plain, "correlations": {name: correlate(plain, name) for name in PREDICTORS}}
        | {"predictors": judged, "track_record": record},
    )
