"""Which rewrites each task learns through, and its rows' forms after them."""

from __future__ import annotations

import logging
import random
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean

from metric_iss.advice import OWN_TEXT, advised_rewrites
from mr_corpora.rows import Row
from mr_corpora.splits import TRAIN
from mr_forms import MrkitError
from mr_forms.progress import progress
from mr_forms.rewrites import Chain, fit_rewrites
from mr_forms.rewrites.rewrite import trainable_names
from pointer_parser.runtime.actions.rewrites import TaskRewrites
from pointer_parser.runtime.task import Task
from pointer_parser.training.recipe import ADVISED, AUTO, NONE, named_rewrites
from pointer_parser.training.tasks import TaskRows

logger = logging.getLogger("mrkit")

_ROWS_TO_CHECK = 500


def choose_chains(
    tasks: Sequence[TaskRows], known: Mapping[str, Task], setting: str, is_asked: bool
) -> dict[str, Chain]:
    """A chain for each task that has rewrites. The `known` tasks keep theirs, as their weights have learned them."""
    given = [task for task in tasks if task.source]
    _refuse_unsuitable(named_rewrites(setting), given)
    chains = {}
    for task in (task for task in tasks if task.name in known):
        kept = TaskRewrites(known[task.name])
        if task.source:
            _refuse_others(task, kept.names, setting, is_asked)
        if kept.names:
            chains[task.name] = _kept_chain(task, kept)
    for task in (task for task in given if task.name not in known):
        if chain := _fitted(task, setting):
            chains[task.name] = chain
    for task in given:
        if task.name in chains:
            logger.info("%s: learning through the rewrites %s.", task.name, ", ".join(chains[task.name].names))
    return chains


def _kept_chain(task: TaskRows, kept: TaskRewrites) -> Chain:
    """A shared parser lacks what its rewrites remember of its rows' words. That is fitted again on the rows at hand."""
    remembered, rows = kept.data["remembered"], task.splits[TRAIN]
    if rows and remembered.keys() < set(kept.names):
        forms, utterances = [row.target for row in rows], [row.utterance for row in rows]
        remembered = fit_rewrites(kept.names, task.formalism, forms, utterances).to_data()["remembered"] | remembered
    return Chain(task.formalism, kept.data | {"remembered": remembered})


def rewritten_forms(name: str, rows: Sequence[Row], chain: Chain | None) -> list[str]:
    if not chain:
        return [row.target for row in rows]
    forms = []
    with progress(f"Rewriting {name}", len(rows)) as advance:
        for row in rows:
            forms.append(chain.apply(row.target, row.utterance))
            advance(1)
    return forms


def _suitable(task: TaskRows, names: Collection[str]) -> list[str]:
    return [name for name in trainable_names(task.formalism) if name in names]


def _refuse_unsuitable(names: Sequence[str], tasks: Sequence[TaskRows]) -> None:
    suitable = dict.fromkeys(name for task in tasks for name in trainable_names(task.formalism))
    if strays := [name for name in names if name not in suitable]:
        formalisms = " or ".join(dict.fromkeys(task.formalism.name for task in tasks))
        raise MrkitError(
            f"The rewrite '{strays[0]}' does not suit training on {formalisms}. "
            f"Choose from: {', '.join([*suitable, NONE])}."
        )


def _refuse_others(task: TaskRows, kept: list[str], setting: str, is_asked: bool) -> None:
    wanted = _suitable(task, named_rewrites(setting))
    if wanted == kept or not (wanted or (setting == NONE and is_asked)):
        return
    conflict = (
        f"Fine-tuning keeps the rewrites of '{task.name}' ({', '.join(kept) or NONE}), so they cannot be {setting}."
    )
    if is_asked:
        raise MrkitError(f"{conflict} Leave --rewrite out, or train without --from.")
    logger.warning("%s", conflict)


def _fitted(task: TaskRows, setting: str) -> Chain | None:
    rows = task.splits[TRAIN]
    forms, utterances = [row.target for row in rows], [row.utterance for row in rows]
    names = _suitable(task, named_rewrites(setting))
    # The order of keys, which is all that JSON could change, is not worth an unasked search.
    is_sought = setting == ADVISED or (setting == AUTO and not task.formalism.notation.is_json)
    is_sought &= bool(trainable_names(task.formalism))
    if is_sought:
        logger.info("%s: looking for rewrites that make its forms easier to learn.", task.name)
        try:
            names = _suitable(task, advised_rewrites(forms, task.formalism, utterances, own_text=setting == AUTO))
        except MrkitError as error:
            # Forms that ISS cannot measure can still be learned.
            logger.warning("%s: no rewrite can be advised. %s", task.name, error)
    chain = fit_rewrites(names, task.formalism, forms, utterances) if names else None
    if chain and (setting != AUTO or _gives_own_text(chain, rows)):
        return chain
    if is_sought:
        logger.info("%s: learning the forms as they are.", task.name)
    return None


def _gives_own_text(chain: Chain, rows: Sequence[Row]) -> bool:
    """The adviser saw that on a chain that was fitted on fewer rows."""
    sample = random.Random(0).sample(rows, min(len(rows), _ROWS_TO_CHECK))
    share = fmean(chain.returns_own_text(row.target, chain.apply(row.target, row.utterance)) for row in sample)
    return share >= OWN_TEXT
