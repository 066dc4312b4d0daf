"""One parser for one notation, and which held-out rows it gets right."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from itertools import product
from pathlib import Path

from mr_corpora.source_kinds import Source
from mr_corpora.splits import DEV, TEST, TRAIN
from mr_forms.rewrites import RestoreError, fit_rewrites
from mr_forms.scoring import score
from mrkit.experiments.baselines.learning import train_baseline
from mrkit.experiments.baselines.settings import SEQ2SEQ, BaselineSettings
from mrkit.experiments.lab import BEAMS, Lab, non_defaults, rows_digest
from mrkit.experiments.ledger import Figures
from mrkit.experiments.resplitting import GivenRows
from mrkit.experiments.trust.corpora import Corpus, Fold, Notation
from pointer_parser.storage.loading import load_parser
from pointer_parser.training import train
from pointer_parser.training.recipe import NONE, Recipe

logger = logging.getLogger("mrkit")

POINTER = "pointer"
PARSERS = (POINTER, SEQ2SEQ)
# Seq2Seq starts from nothing, so it gets more steps. They cost far less.
_POINTER_STEPS, _SEQ2SEQ_STEPS_PER_STEP = 400, 2

Parse = Callable[[Sequence[str]], list[str]]


def _pointer(fold: Fold, source: Source, recipe: Recipe, folder: Path) -> Parse:
    # The last weights are kept, so the dev rows that training asks for choose nothing.
    task = GivenRows.like(source, {TRAIN: fold.train, DEV: fold.train[:1], TEST: fold.train[:1]})
    train([task], folder, recipe, resume=True)
    parser = load_parser(folder)
    return lambda utterances: [parse["form"] for parse in parser(utterances, num_beams=BEAMS)]


def _seq2seq(fold: Fold, source: Source, rewrites: Sequence[str], settings: BaselineSettings) -> Parse:
    forms, utterances = [row.target for row in fold.train], [row.utterance for row in fold.train]
    chain = fit_rewrites(rewrites, source.formalism, forms, utterances)
    rows = [row._replace(target=chain.apply(row.target, row.utterance)) for row in fold.train]
    baseline = train_baseline(SEQ2SEQ, rows, source.formalism.notation, settings)

    def restored(form: str) -> str:
        try:
            return chain.undo(form)
        except RestoreError:
            return ""

    return lambda utterances: [restored(form) for form in baseline.parse(utterances)]


def run(lab: Lab, corpus: Corpus, name: str, parser: str, seed: int) -> Figures:
    """Under each kind of split, a 1 for every row whose form is equivalent to the right one, and else a 0."""
    notation = Notation.named(name)
    # Epochs or minutes are the pointer parser's budget alone.
    steps = lab.settings.get("steps") or _POINTER_STEPS
    budget = {} if lab.settings.get("epochs") or lab.settings.get("minutes") else {"steps": steps}
    changes = budget | {"seed": seed, "rewrite": ",".join(notation.rewrites) or NONE, "evaluations": 1}
    recipe = lab.recipe_of("single", [], changes | {"last_pass_share": 0.0, "scant_rows": 0})
    settings = BaselineSettings(steps=_SEQ2SEQ_STEPS_PER_STEP * steps, seed=seed)

    @cache
    def fold() -> Fold:
        return corpus.fold(notation.source, seed)

    def measure(folder: Path) -> Figures:
        logger.info("%s, seed %d: %s", parser, seed, name)
        source, is_pointer = corpus.sources[notation.source], parser == POINTER
        parse = (
            _pointer(fold(), source, recipe, folder)
            if is_pointer
            else _seq2seq(fold(), source, notation.rewrites, settings)
        )
        figures: Figures = {"steps": recipe.steps if is_pointer else settings.steps, "training_rows": len(fold().train)}
        for kind, rows in fold().held_out.items():
            scores = score(parse([row.utterance for row in rows]), [row.target for row in rows], source.formalism)
            figures[kind] = "".join(str(int(verdict["equivalent_match"])) for verdict in scores.verdicts)
        if is_pointer:
            lab.clear(folder)
        return figures

    def setup() -> object:
        return [
            non_defaults(recipe) if parser == POINTER else asdict(settings),
            rows_digest(fold().train, *fold().held_out.values()),
        ]

    return lab.ledger.figures([parser, name, seed], setup, measure)


def templates(lab: Lab, corpus: Corpus, seed: int) -> Figures:
    """Under each kind of split, the number of every held-out row's template."""

    @cache
    def found() -> Figures:
        fold = corpus.fold(next(iter(corpus.sources)), seed)
        return {kind: " ".join(map(str, own)) for kind, own in fold.templates.items()}

    return lab.ledger.figures(["templates", corpus.name, seed], found, lambda _: found())


def seeds(lab: Lab, corpus: Corpus) -> list[int]:
    """Of recorded runs, those that every notation has."""
    asked = min(lab.seeds, corpus.seeds)
    return min((list(lab.ledger.seeds(asked, label)) for label in product(PARSERS, corpus.notations)), key=len)
