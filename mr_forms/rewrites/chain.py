"""Rewrites fitted one after the other, and the check that every rewritten form comes back."""

from __future__ import annotations

import os
import random
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from mr_forms.errors import MrkitError
from mr_forms.formalism import Formalism, listed
from mr_forms.registry import FormalismLike, get_formalism
from mr_forms.rewrites.habits import NUMBERING, learn_habits
from mr_forms.rewrites.reading import Rewritten
from mr_forms.rewrites.rewrite import Example, Rewrite, Training, all_rewrites, checked_names
from mr_forms.rewrites.rules.variables import without_own_names
from mr_forms.rewrites.undoing.form_items import Items, RestoreError, flatten, nest
from mr_forms.rewrites.undoing.form_structure import CALLS, Structure, Syntax
from mr_forms.rewrites.undoing.restoring import STEPS, read_items, undo, verbatim_marks
from mr_forms.tree import Tree

# Past this many rows, a seeded sample is learned from.
MOST_ROWS = 8000


class Chain:
    """Fitted rewrites. Its `formalism` reads the forms that it writes."""

    def __init__(self, formalism: Formalism, names: Sequence[str], training: Training) -> None:
        self.names, self.formalism = list(names), Rewritten(formalism)
        self._original, self._syntax = formalism, training.syntax
        habits = learn_habits(training, names)
        self._renumbers = NUMBERING in habits
        self._rewrites: list[Rewrite] = []
        for name in names:
            if self._rewrites:
                apply = self._rewrites[-1].apply
                examples = [Example(apply(items, utterance), utterance) for items, utterance in training.examples]
                training = training._replace(examples=examples)
            self._rewrites.append(all_rewrites()[name](training))
        steps = [[name, own.learned] for name, own in zip(names, self._rewrites, strict=True) if name in STEPS]
        structure = asdict(self._syntax.structure) | {"conjunctions": sorted(self._syntax.structure.conjunctions)}
        self._data = {"names": self.names, "structure": structure, "steps": [*steps[::-1], *map(list, habits.items())]}

    def to_data(self) -> dict[str, Any]:
        """All that `undoing.restoring.undo` needs, as JSON's types."""
        return self._data

    def undo(self, form: str) -> str:
        """A rewritten form in the user's own notation. Raises `RestoreError` if there is no way back."""
        return undo(form, self._data, self._syntax.notation)

    def apply(self, form: str, utterance: str = "") -> str:
        """A well-formed form, with each of the rewrites after which it still comes back with its meaning.

        If that is none of them, it is the form itself. The rare form that undoing would then spoil is marked verbatim.
        """
        if not self.names:
            return form
        with suppress(RestoreError, RecursionError):
            if (rewritten := self._rewritten(form, utterance)) is not None:
                return rewritten
        notation = self._syntax.notation
        before, after = verbatim_marks(notation)
        return notation.join([*before, *notation.split(form), *after]) if self._data["steps"] else form

    def returns_own_text(self, form: str, rewritten: str) -> bool:
        """Whether the way back gives the form's own tokens, up to the names of variables."""
        notation, restored = self._syntax.notation, self.undo(rewritten)
        if notation.same(form, restored):
            return True
        one, other = (
            without_own_names(nest(notation.split(text), notation), self._syntax) for text in (form, restored)
        )
        return one == other

    def _rewritten(self, form: str, utterance: str) -> str | None:
        notation = self._syntax.notation
        original = read_items(notation.split(form), self._syntax)

        def written(items: Items) -> str:
            tokens = self._syntax.renumber(flatten(items)) if self._renumbers else flatten(items)
            return form if tokens == flatten(original) else notation.join(tokens)

        items = original
        for rewrite in self._rewrites:
            items = rewrite.apply(items, utterance)
        if not self._comes_back(written(items), form):
            items = original
            for rewrite in self._rewrites:
                proposed = rewrite.apply(items, utterance)
                items = proposed if proposed != items and self._comes_back(written(proposed), form) else items
            if not self._comes_back(written(items), form):
                return None
        if (rewritten := written(items)) != form:
            return rewritten
        # A form that only strays from the habits of the others is written as they are.
        restored = self.undo(form)
        return restored if self.undo(restored) == restored else None

    def _comes_back(self, rewritten: str, form: str) -> bool:
        try:
            restored = self.undo(rewritten)
        except RestoreError:
            return False
        return self._syntax.notation.same(restored, form) or _means_the_same(self._original, restored, form)


@lru_cache(maxsize=1 << 14)
def _means_the_same(formalism: Formalism, restored: str, form: str) -> bool:
    from mr_forms.scoring.matching import equivalent

    one, other = _meaning(formalism, restored), _meaning(formalism, form)
    return one is not None and other is not None and equivalent(one, other, formalism.unordered)


@lru_cache(maxsize=1 << 10)
def _meaning(formalism: Formalism, form: str) -> Tree | None:
    return formalism.meaning(form) if formalism.reads(form) else None


def fit_rewrites(
    names: str | Iterable[str],
    mr: FormalismLike,
    forms: Sequence[str],
    utterances: Sequence[str] | None = None,
    database: str | os.PathLike[str] | None = None,
) -> Chain:
    """Fit the named rewrites on training forms. A SQLite `database` adds its foreign keys to the joins that they use.

    >>> form = "SELECT s.name FROM ship s, port p WHERE s.port = p.id AND p.town = 'Cork'"
    >>> chain = fit_rewrites("joins", "sql", [form])
    >>> chain.apply(form)
    "SELECT ship.name WHERE port.town = 'Cork'"
    >>> chain.undo("SELECT port.town WHERE ship.tons > 9")
    'SELECT port.town FROM port, ship WHERE ship.port = port.id AND ship.tons > 9'
    """
    formalism, forms = get_formalism(mr), listed(forms, "forms")
    chosen = checked_names(names, formalism)
    said = [""] * len(forms) if utterances is None else listed(utterances, "utterances")
    if len(said) != len(forms):
        raise MrkitError(f"There are {len(said):,} utterances for {len(forms):,} forms.")
    syntax = Syntax(formalism.notation, formalism.structure or Structure(CALLS))
    # Sorted, so that neither the order of the rows nor their repeats count.
    rows = sorted({(form, utterance or "") for form, utterance in zip(forms, said, strict=True)}) if chosen else []
    examples = []
    for form, utterance in random.Random(0).sample(rows, min(len(rows), MOST_ROWS)):
        with suppress(RestoreError):
            examples.append(Example(read_items(syntax.notation.split(form), syntax), utterance))
    return Chain(formalism, chosen, Training(examples, syntax, Path(database).expanduser() if database else None))
