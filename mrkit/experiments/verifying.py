"""The test that ISS only predicts: a parser for each notation, on the same questions and budget."""

from __future__ import annotations

import logging
import random
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from mr_corpora.rows import Row, digest
from mr_corpora.source_kinds import Source
from mr_corpora.splits import DEV, TEST, TRAIN, Splits, hold_out
from mr_forms import MrkitError
from mr_forms.scoring import score
from mr_forms.utterances import utterance_key
from mrkit.experiments.findings import HELD_OUT_ROWS, HELD_OUT_TEMPLATES, Findings, HeldOut
from mrkit.experiments.lab import BEAMS, non_defaults, rows_digest
from mrkit.experiments.ledger import Figures, Ledger
from mrkit.experiments.resplitting import GivenRows, Questions, rows_of_new_templates, template_groups
from pointer_parser.evaluation.valid_rows import valid_rows
from pointer_parser.storage.loading import load_parser
from pointer_parser.training import train
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.recipe import NONE, Recipe

logger = logging.getLogger("mrkit")

_TEMPLATE_SHARE, _MOST_HELD_OUT = 0.15, 1000


class Contender(NamedTuple):
    source: Source
    rewrite: str = NONE


@dataclass(frozen=True)
class Training:
    """What every contender gets. Runs are kept in `folder`, and those that it holds are not repeated."""

    recipe: Recipe
    seeds: int
    folder: Path


def verify(contenders: Mapping[str, Contender], training: Training, skip_invalid: bool) -> Findings:
    sources = [contender.source for contender in contenders.values()]
    notations, dev = _shared_questions(sources, skip_invalid)
    trained_on, held_out = _split(notations, sources, dev, training.recipe.seed)
    recipe = _one_budget(training.recipe, len(trained_on))
    logger.info("The runs are kept in %s, so the same command resumes them.", training.folder)

    runs: dict[str, list[Figures]] = {name: [] for name in contenders}
    for seed in range(recipe.seed, recipe.seed + training.seeds):
        for (name, contender), rows in zip(contenders.items(), notations, strict=True):
            place = sum(map(len, runs.values())) + 1
            logger.info("Parser %d of %d: %s, seed %d.", place, len(runs) * training.seeds, name, seed)
            own = replace(recipe, seed=seed, rewrite=contender.rewrite)
            sets = {kind: [rows[key] for key in keys] for kind, keys in {TRAIN: trained_on, **held_out}.items()}
            runs[name].append(_run(contender.source, sets, own, Ledger(training.folder)))
    results = {
        kind: HeldOut(list(units.values()), {name: [run[kind] for run in own] for name, own in runs.items()})
        for kind, units in held_out.items()
    }
    steps = min(run["steps"] for own in runs.values() for run in own)
    return Findings(steps, training.seeds, len(trained_on), results)


def _one_budget(recipe: Recipe, rows: int) -> Recipe:
    """Training would count its steps from the rows that it can learn, which may differ by notation."""
    if not recipe.minutes:
        recipe = replace(recipe, steps=recipe.planned_steps([rows], recipe.batch_size * recipe.accumulation), epochs=0)
    # With one evaluation the last weights are kept, so the dev rows choose nothing. No confidence is asked for.
    return replace(recipe, evaluations=1, calibrate=False)


def _usable_splits(source: Source, skip_invalid: bool) -> Splits:
    """The test rows are never used, whether the source has them or `mrkit train` would draw them."""
    own = {
        split: valid_rows(source.rows(split, with_utterances=True), source.formalism, skip_invalid)
        for split in (TRAIN, DEV)
        if split == TRAIN or split in source.splits
    }
    if not all(own.values()):
        raise MrkitError(f"{source.name} has no valid rows to train on and to hold out.")
    splits = hold_out(own | ({TEST: []} if TEST in source.splits else {}), source.name)
    return {TRAIN: splits[TRAIN], DEV: splits[DEV]}


def _shared_questions(sources: Sequence[Source], skip_invalid: bool) -> tuple[list[Questions], set[str]]:
    """Each source's first row of every question that all of them have, and the first source's dev questions."""
    usable = [_usable_splits(source, skip_invalid) for source in sources]
    keyed = [{utterance_key(row.utterance): row for row in reversed(own[TRAIN] + own[DEV])} for own in usable]
    shared = sorted(set(keyed[0]).intersection(*keyed))
    dev = {utterance_key(row.utterance) for row in usable[0][DEV]}.intersection(shared)
    if not 0 < len(dev) < len(shared):
        raise MrkitError(
            f"{' and '.join(source.name for source in sources)} have too few questions in common ({len(shared)}) to "
            "train on some and hold out others. --verify needs the same utterances in every notation."
        )
    for source, rows in zip(sources, keyed, strict=True):
        if lacking := len(rows) - len(shared):
            logger.warning("%s: left out %d of %d questions, which another lacks.", source.name, lacking, len(rows))
    return [{key: rows[key] for key in shared} for rows in keyed], dev


def _split(
    notations: Sequence[Questions], sources: Sequence[Source], dev: set[str], seed: int
) -> tuple[list[str], dict[str, dict[str, int]]]:
    """The questions to train on, and those of each held-out set, with the number of what each was drawn with."""
    keys = [key for key in notations[0] if key not in dev]
    groups = template_groups(
        [([rows[key] for key in keys], source.formalism) for rows, source in zip(notations, sources, strict=True)]
    )
    new = rows_of_new_templates(groups, min(round(_TEMPLATE_SHARE * len(keys)), _MOST_HELD_OUT), seed)
    drawn = random.Random(seed).sample(sorted(dev), min(len(dev), _MOST_HELD_OUT))
    held_out = {HELD_OUT_ROWS: {key: index for index, key in enumerate(drawn)}}
    if new:
        held_out[HELD_OUT_TEMPLATES] = {keys[index]: groups[index] for index in sorted(new)}
    else:
        logger.warning("There are too few templates (%d) to hold any out.", len(set(groups)))
    return [key for index, key in enumerate(keys) if index not in new], held_out


def _run(source: Source, sets: Mapping[str, list[Row]], recipe: Recipe, ledger: Ledger) -> Figures:
    """Under each held-out set, a 1 for every row whose form is equivalent to the right one, and else a 0."""
    held_out = {kind: rows for kind, rows in sets.items() if kind != TRAIN}

    def measure(folder: Path) -> Figures:
        task = GivenRows.like(source, {TRAIN: sets[TRAIN], DEV: sets[HELD_OUT_ROWS], TEST: sets[HELD_OUT_ROWS]})
        # The folder's name vouches for the setup, so a stopped run goes on as it began.
        is_begun = RunFolder(folder).plan_path.exists()
        record = train([], folder, resume=True) if is_begun else train([task], folder, recipe, resume=True)
        parser, figures = load_parser(folder), {"steps": record["steps"]}
        for kind, rows in held_out.items():
            forms = [parse["form"] for parse in parser([row.utterance for row in rows], num_beams=BEAMS)]
            verdicts = score(forms, [row.target for row in rows], source.formalism).verdicts
            figures[kind] = "".join(str(int(verdict["equivalent_match"])) for verdict in verdicts)
        shutil.rmtree(folder)
        return figures

    def setup() -> object:
        return [non_defaults(recipe), rows_digest(*sets.values()), _files_digest(source, recipe)]

    return ledger.figures(["verify", source.formalism.name, recipe.seed], setup, measure)


def _files_digest(source: Source, recipe: Recipe) -> str:
    """Of what a run knows only by its path. A grammar that is being written changes under one name."""
    stated = source.stated_schema()
    schema = Path(stated).expanduser().read_bytes().hex() if isinstance(stated, str) else stated
    encoder = [(path.name, path.stat().st_mtime_ns) for path in sorted(Path(recipe.encoder).expanduser().glob("*"))]
    return digest([source.formalism.signature, schema, encoder])
