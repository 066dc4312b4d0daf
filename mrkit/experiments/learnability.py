"""Whether ISS predicts what the pointer parser learns of the sources that a user names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from metric_iss import iss
from mr_corpora.rows import blaming
from mr_corpora.source_kinds import CorpusSource, Source
from mr_forms import FormError, MrkitError
from mr_forms.formalisms.prolog import Prolog, letter_variables
from mrkit.experiments import iss_paper
from mrkit.experiments.correlation import PREDICTORS, correlate, correlation_table
from mrkit.experiments.lab import Lab, accuracy, spread, with_deviation
from mrkit.experiments.plots import plot_correlations
from mrkit.tables import Report, Table, number

# Files are taken to be notations for the same questions.
_FILES = "your files"


def _predictors(source: Source) -> dict[str, Any]:
    corpus, name = (
        (source.corpus_name, source.config_name) if isinstance(source, CorpusSource) else (_FILES, source.name)
    )
    rows = source.rows(with_utterances=True)
    with blaming(rows):
        result = iss([row.target for row in rows], source.formalism, k=iss_paper.K.get(corpus, 3))
    return {"source": source.name, "corpus": corpus, "name": name, **asdict(result)}


def _lettered(form: str) -> str:
    try:
        return letter_variables(form)
    except FormError:
        # Training and scoring refuse it, and name its file and line.
        return form


def learnable(source: Source) -> Source:
    """ISS ignores what variables are called, and no parser can guess a name such as Jobs' `_4015`."""
    return replace(source, rewrite=_lettered) if isinstance(source.formalism, Prolog) else source


def reproduce_learnability(lab: Lab, sources: Sequence[Source]) -> Report:
    if len(sources) < 2:
        raise MrkitError("Give two or more sources to correlate, or a corpus in several formalisms.")
    points = [_predictors(source) for source in sources]
    for point, source in zip(points, sources, strict=True):
        # ISS is measured on the forms as they are, so those are what the parser has to learn.
        runs = lab.runs("single", [learnable(source)], rewrite="none")
        found = spread([accuracy(run, source) for run in runs])
        equivalent = spread([run["results"][source.name]["equivalent_match"] for run in runs])
        point |= {"accuracy": found.pop("mean"), **found, "equivalent_match": equivalent["mean"]}
    correlations = {predictor: correlate(points, predictor) for predictor in PREDICTORS}
    rows = [
        [
            point["source"],
            with_deviation(point["accuracy"], point["deviation"]),
            number(point["equivalent_match"], 1),
            *(number(point[predictor], 1) for predictor in PREDICTORS),
        ]
        for point in points
    ]
    header = ["Source", "Exact match", "Equivalent", "ISS", "Size", "Depth", "Chance"]
    plot = plot_correlations(points, correlations, "exact match", lab.output / "learnability.png")
    notes = ["The paper's r is for the execution accuracy of another parser, without a pretrained encoder."]
    if any(learnable(source).rewrite for source in sources):
        notes.append("Prolog's variables are renamed A, B, C and so on, in the order in which they appear.")
    if len(points) < 4:
        notes.append("With so few sources, only the orderings say anything.")
    return Report(
        [
            Table(f"Single-task parsers on test, mean ± deviation of {len(points[0]['runs'])} seeds", header, rows),
            correlation_table(correlations, iss_paper.CORRELATION),
        ],
        [*notes, f"The plot is {plot}."],
        {"points": points, "correlations": correlations},
    )
