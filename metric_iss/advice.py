"""The adviser: a search for the rewrites that lower ISS."""

from __future__ import annotations

import os
import random
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from metric_iss.analysis import Analysis
from metric_iss.inputs import Candidate, Settings
from metric_iss.track_record import REWRITES, borne_out
from mr_forms import Formalism, get_formalism
from mr_forms.formalism import listed
from mr_forms.registry import FormalismLike

if TYPE_CHECKING:
    from metric_iss.trials import Trial, Trials

# A rewrite has to lower ISS by this share. Within it, one that saves the second share of symbols is advised too.
_WORTHWHILE, _FEWER_SYMBOLS = 0.02, 0.2
# The share of rows that must come back as they were written, for rewrites to be applied unasked.
OWN_TEXT = 0.97
_ORDER, _OFTEN = "order", 0.2
_ROWS_FOR_TRAINING, _PAIRS_FOR_TRAINING = 10_000, 20_000

PREDICTION = "A lower ISS is a prediction that a parser will learn better. Only training can show that it does."


@dataclass(frozen=True)
class Advice:
    """`advice` names the rewrites to use, and `auto` those of them that give the user's own text back.

    `candidates` are the combinations that change some form, lowest ISS first. `symbols` is their figure without any.
    """

    advice: list[str]
    auto: list[str]
    iss_before: float | None
    iss_after: float | None
    candidates: list[Trial]
    symbols: int
    pairs: int
    # How many of the pairs the candidates were measured on, if not all.
    sampled: int | None
    verdict: list[str]
    warnings: list[str]
    signature: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def glossary(self) -> dict[str, str]:
        """What each rewrite that was tried does."""
        from mr_forms.rewrites.rewrite import what_it_does

        return {name: what_it_does(name) for trial in self.candidates for name in trial.rewrites}

    def with_finding(self, finding: str) -> Advice:
        """What training found takes the place of the prediction."""
        return replace(self, verdict=[finding if sentence == PREDICTION else sentence for sentence in self.verdict])

    def to_html(self, name: str = "the forms", command: str = "", verification: Any = None) -> str:
        """One page that needs no other file. It ends with the `command`, if one is given."""
        from metric_iss.report import PAGE, render

        content = {"name": name, "command": command, "verification": verification}
        return render("advice.html.jinja", layout=PAGE, advice=self, **content)

    def _repr_html_(self) -> str:
        from metric_iss.report import NOTEBOOK, render

        return render(
            "advice.html.jinja", layout=NOTEBOOK, advice=self, name="the forms", command="", verification=None
        )


def advise(
    forms: Sequence[str],
    mr: FormalismLike = "sql",
    utterances: Sequence[str] | None = None,
    *,
    database: str | os.PathLike[str] | None = None,
    dialect: str | None = None,
    groups: Sequence[Hashable] | None = None,
    **options: Any,
) -> Advice:
    """Search the rewrites that suit the formalism. `options` are those of `iss`, and `database` is a SQLite file."""
    from metric_iss.trials import Trials
    from mr_forms.rewrites import rewrite_names

    formalism = get_formalism(mr, dialect)
    analysis = Analysis.of(Candidate(forms, formalism, utterances, groups), Settings.of(options))
    result, trials, names = analysis.result, Trials(analysis, database), rewrite_names(formalism)
    search = _Search(trials, names)
    best = search.best()
    warnings = [warning for warning in result.warnings if not result.sampled or "max_pairs" not in warning]
    if names and not any(row.utterance for row in trials.to_fit):
        warnings.append("There are no utterances, so neither the order of conjuncts nor values can follow them.")
    return Advice(
        advice=list(best.rewrites),
        auto=list(search.giving_own_text(best)),
        iss_before=result.iss,
        iss_after=best.iss,
        candidates=sorted(search.changing(best), key=lambda trial: (trial.iss or 0, len(trial.rewrites))),
        symbols=search.plain.symbols,
        pairs=result.pairs,
        sampled=trials.sampled,
        verdict=list(_verdict(best, search, formalism)),
        warnings=warnings,
        signature=result.signature,
    )


def advised_rewrites(
    forms: Sequence[str], mr: FormalismLike, utterances: Sequence[str], *, own_text: bool = False, **options: Any
) -> list[str]:
    """The `advice`, or with `own_text` its `auto`, from a sample of the rows. `options` are those of `advise`."""
    from mr_forms.rewrites import rewrite_names

    if not rewrite_names(mr):
        return []
    rows = sorted(set(zip(listed(forms, "forms"), listed(utterances, "utterances"), strict=True)))
    forms, utterances = zip(*random.Random(0).sample(rows, min(len(rows), _ROWS_FOR_TRAINING)), strict=True)
    options.setdefault("max_pairs", _PAIRS_FOR_TRAINING)
    found = advise(forms, mr, utterances, **options)
    return found.auto if own_text else found.advice


class _Search:
    """Each rewrite is tried alone, and then added to those before it, from the most promising down."""

    def __init__(self, trials: Trials, names: Sequence[str]) -> None:
        self.trials, self.names = trials, names
        self.plain = trials.of(())
        self.tried: dict[tuple[str, ...], Trial] = {}

    def trial(self, *chosen: str) -> Trial:
        key = tuple(name for name in self.names if name in chosen)
        return self.tried.setdefault(key, self.trials.of(key))

    def best(self) -> Trial:
        alone = sorted(map(self.trial, self.names), key=lambda trial: (trial.iss or 0, trial.symbols))
        best = self.plain
        for single in (trial for trial in alone if trial.rewritten):
            extended = self.trial(*best.rewrites, *single.rewrites)
            best = extended if _is_better(extended, best) else best
        return self._in_spoken_order(best) if best.rewrites else best

    def _in_spoken_order(self, best: Trial) -> Trial:
        """ISS sees no utterances, so it prefers any fixed order. One that is only a sort is needless to learn."""
        alone = self.trial(_ORDER)
        if alone.rewritten < _OFTEN or alone.own_text < OWN_TEXT:
            return best
        extended = self.trial(*best.rewrites, _ORDER)
        return extended if (extended.iss or 0) < (1 - _WORTHWHILE) * (self.plain.iss or 0) else best

    def changing(self, best: Trial) -> list[Trial]:
        """The trials without a rewrite that changes nothing, alone or beside the others."""

        def has_idle_rewrite(trial: Trial) -> bool:
            fewer = (other for other in (self.plain, *self.tried.values()) if {*other.rewrites} < {*trial.rewrites})
            return any(replace(other, rewrites=trial.rewrites) == trial for other in fewer)

        return [trial for trial in self.tried.values() if trial == best or not has_idle_rewrite(trial)]

    def giving_own_text(self, best: Trial) -> tuple[str, ...]:
        if best.own_text >= OWN_TEXT:
            return best.rewrites
        kept = self.plain
        # One that the advice made needless, such as `variables`, may be needed again.
        for name in sorted(self.names, key=lambda name: self.trial(name).iss or 0):
            if self.trial(name).own_text >= OWN_TEXT:
                extended = self.trial(*kept.rewrites, name)
                kept = extended if extended.own_text >= OWN_TEXT and _is_better(extended, kept) else kept
        return kept.rewrites


def _is_better(trial: Trial, other: Trial) -> bool:
    if trial.iss is None or other.iss is None:
        return False
    if trial.iss < (1 - _WORTHWHILE) * other.iss:
        return trial.ci_high is None or trial.ci_high < 0
    # ISS cannot see the names of variables or the spelling of values, but a parser has to learn each one.
    return trial.iss <= (1 + _WORTHWHILE) * other.iss and trial.symbols <= (1 - _FEWER_SYMBOLS) * other.symbols


def _verdict(best: Trial, search: _Search, formalism: Formalism) -> Iterator[str]:
    plain = search.plain
    if not search.names:
        yield f"No rewrite applies to {formalism.name}, so none was tried."
    elif not search.changing(best):
        yield f"No rewrite applies: these forms stay as they are under {', '.join(search.names)}."
    elif plain.iss is None or best.iss is None:
        yield "Nothing can be advised, since ISS is undefined for these forms."
    elif not best.rewrites:
        yield "Nothing helps: no rewrite clearly lowers ISS. Train on the forms as they are."
    else:
        yield (
            f"Advice: {', '.join(best.rewrites)}. ISS goes from {plain.iss:.2f} to {best.iss:.2f}, "
            f"and the symbols to learn from {plain.symbols:,} to {best.symbols:,}."
        )
        unordered = search.tried.get(tuple(name for name in best.rewrites if name != _ORDER))
        if unordered and (unordered.iss or 0) < best.iss:
            yield "ISS is lower without order, but these forms are only sorted, which a parser need not learn."
        yield from borne_out(REWRITES, best.iss, plain.iss)
        yield PREDICTION
    if formalism.rewrite_hint and not best.rewrites:
        yield formalism.rewrite_hint
