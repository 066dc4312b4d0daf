"""The ISS paper's Table 3 in full: how the predictors correlate with what its two parsers learn."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from metric_iss import iss
from mr_corpora.databases import engine_for
from mr_corpora.rows import Row
from mr_corpora.source import parse_source, parse_sources
from mr_corpora.source_kinds import Source
from mr_corpora.splits import DEV, SPLITS, TEST, TRAIN
from mr_forms.scoring import score
from mrkit.experiments import iss_paper as paper
from mrkit.experiments.baselines.learning import train_baseline
from mrkit.experiments.baselines.settings import BASELINES, SEQ2PROD, BaselineSettings
from mrkit.experiments.correlation import PREDICTORS, correlate
from mrkit.experiments.lab import Lab, rows_digest, spread, with_deviation
from mrkit.experiments.learnability import learnable
from mrkit.experiments.ledger import Figures
from mrkit.experiments.resplitting import rows_of_new_templates, shared_questions, template_groups
from mrkit.tables import Report, Table, number

logger = logging.getLogger("mrkit")

QUESTIONS, TEMPLATES = KINDS = ("question", "template")
MEASURES = ("exact_match", "execution_match")
# It gets one seed, as its runs are long. Its test rows are written unlike the rest in SQL and lambda calculus, where
# few could match exactly. So they serve only for execution.
_ATIS = "atis"
_TEMPLATE_SHARE, _MOST_TEST_ROWS = 0.25, 500
_NAMES = {"seq2prod": "Seq2Prod", "seq2seq": "Seq2Seq", "exact_match": "exact", "execution_match": "execution"}


@cache
def _seeded_template_split(corpus: str) -> dict[str, tuple[list[Row], list[Row]]]:
    """By formalism. All four hold out the same questions, and none of their templates is left in training."""
    sources = [learnable(source) for source in parse_sources([corpus])]
    rows = [list(own.values()) for own in shared_questions(sources, (TRAIN, DEV) if corpus == _ATIS else SPLITS)]
    room = min(round(_TEMPLATE_SHARE * len(rows[0])), _MOST_TEST_ROWS)
    groups = template_groups([(own, source.formalism) for own, source in zip(rows, sources, strict=True)])
    held = rows_of_new_templates(groups, room, seed=0, largest=room // 8)
    return {
        source.formalism.name: ([row for at, row in enumerate(own) if at not in held], [own[at] for at in sorted(held)])
        for own, source in zip(rows, sources, strict=True)
    }


@dataclass(frozen=True)
class Cell:
    """One notation of one corpus, split by question or by template."""

    corpus: str
    mr: str
    kind: str

    @property
    def source(self) -> Source:
        is_published = self.kind == TEMPLATES and self.corpus == "geoquery"
        return learnable(parse_source(f"{self.corpus}/{self.mr}" + "-template" * is_published))

    def rows(self) -> tuple[list[Row], list[Row]]:
        """To train on, and to be tested on."""
        if self.kind == TEMPLATES and self.corpus != "geoquery":
            return _seeded_template_split(self.corpus)[self.mr]
        return self.source.rows(TRAIN), self.source.rows(TEST)

    def predictors(self, lab: Lab) -> Figures:
        def measure(_: Path) -> Figures:
            result = iss([row.target for row in self.rows()[0]], self.mr, k=paper.K[self.corpus])
            return {name: getattr(result, name) for name in PREDICTORS}

        label = ["predictors", self.corpus, self.mr, self.kind]
        return lab.ledger.figures(label, lambda: rows_digest(*self.rows()), measure)

    def run(self, lab: Lab, parser: str, seed: int) -> Figures:
        settings = BaselineSettings(steps=lab.settings.get("steps") or 0, seed=seed)

        def measure(_: Path) -> Figures:
            logger.info("%s, seed %d: %s/%s by %s", parser, seed, self.corpus, self.mr, self.kind)
            (train, test), source, started = self.rows(), self.source, time.monotonic()
            baseline = train_baseline(parser, train, source.formalism.notation, settings)
            cost = {"steps": settings.planned_steps(len(train)), "seconds": round(time.monotonic() - started, 1)}

            def scores(rows: Sequence[Row], **engine: Any) -> Figures:
                predictions = baseline.parse([row.utterance for row in rows])
                return score(predictions, [row.target for row in rows], source.formalism, **engine).summary

            summary = scores(test, **engine_for(source.formalism, source)._asdict())
            if (self.corpus, self.kind) == (_ATIS, QUESTIONS):
                summary["exact_match"] = scores(source.rows(DEV))["exact_match"]
            return cost | {key: summary[key] for key in ("rows", *MEASURES, "well_formed")}

        label = [parser, self.corpus, self.mr, self.kind, seed]
        return lab.ledger.figures(label, lambda: [asdict(settings), rows_digest(*self.rows())], measure)

    def point(self, lab: Lab) -> dict[str, Any]:
        point = {"corpus": self.corpus, "name": self.mr, **self.predictors(lab)}
        for parser in BASELINES:
            label = [parser, self.corpus, self.mr, self.kind]
            seeds = lab.ledger.seeds(1 if self.corpus == _ATIS else lab.seeds, label)
            runs = [self.run(lab, parser, seed) for seed in seeds]
            point[parser] = {measure: spread([run[measure] for run in runs]) for measure in MEASURES}
        return point


def _accuracies(kind: str, points: Sequence[dict[str, Any]]) -> Table:
    columns = list(product(BASELINES, MEASURES))
    rows = [
        [
            f"{point['corpus']}/{point['name']}",
            number(point["iss"], 1),
            *(with_deviation(point[p][measure]["mean"], point[p][measure]["deviation"]) for p, measure in columns),
            *[paper.ACCURACY[point["corpus"]][paper.FORMALISMS.index(point["name"])]] * (kind == QUESTIONS),
        ]
        for point in points
    ]
    header = ["Source", "ISS", *(f"{_NAMES[parser]}, {_NAMES[measure]}" for parser, measure in columns)]
    return Table(f"Accuracy on {kind} splits", header + [f"Table 1 ({_NAMES[SEQ2PROD]})"] * (kind == QUESTIONS), rows)


def _correlations(points: Sequence[dict[str, Any]]) -> dict[str, dict[str, dict[str, Any]]]:
    """By parser, measure and predictor."""

    def scored(parser: str, measure: str) -> list[dict[str, Any]]:
        return [point | {"accuracy": point[parser][measure]["mean"]} for point in points]

    return {
        parser: {
            measure: {name: correlate(scored(parser, measure), name) for name in PREDICTORS} for measure in MEASURES
        }
        for parser in BASELINES
    }


def _table_3(kind: str, correlations: dict[str, Any]) -> Table:
    def cell(parser: str, measure: str, predictor: str) -> str:
        found, published = correlations[parser][measure][predictor], paper.CORRELATIONS[parser, measure].get(predictor)
        right = f"{found['orderings_right']}/{found['orderings']}"
        return f"{number(found['r'])}, {right}" + (f" ({published:.2f})" if published else "")

    columns = list(product(BASELINES, MEASURES))
    header = ["Predictor", *(f"{_NAMES[parser]}, {_NAMES[measure]}" for parser, measure in columns)]
    rows = [[name, *(cell(*column, name) for column in columns)] for name in PREDICTORS]
    return Table(f"On {kind} splits: r, and pairs of one corpus in the right order (the paper's |r|)", header, rows)


def reproduce_iss_parsers(lab: Lab, corpora: Sequence[str] = tuple(paper.K)) -> Report:
    tables, data = [], dict[str, Any]()
    for kind in KINDS:
        points = [Cell(corpus, mr, kind).point(lab) for corpus, mr in product(corpora, paper.FORMALISMS)]
        data[kind] = {"points": points, "correlations": _correlations(points)}
        tables += [_accuracies(kind, points), _table_3(kind, data[kind]["correlations"])]
    notes = [
        "A negative r is as predicted. Prolog's variables are renamed A, B, C and so on, in order of appearance.",
        "GeoQuery's template split is the published one. Those of ATIS and Jobs are drawn here, with a fixed seed.",
        "ATIS's exact match is on its dev rows, since its test rows are written in another style.",
        "45 of the 140 test utterances of Jobs' question split are also in its training rows.",
    ]
    return Report(tables, notes, data)
