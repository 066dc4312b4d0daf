"""Rewrites fitted one after the other, and the check that every rewritten form comes back."""

from __future__ import annotations

import os
import random
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from mr_forms.errors import MrkitError
from mr_forms.formalism import Formalism, listed
from mr_forms.registry import FormalismLike, get_formalism
from mr_forms.rewrites.conventions import NUMBERING, learn_conventions
from mr_forms.rewrites.grammar_writing import with_writing
from mr_forms.rewrites.reading import Rewritten
from mr_forms.rewrites.rewrite import NestedRow, Rewrite, Training, all_rewrites, checked_names
from mr_forms.rewrites.rules.variables import without_own_names
from mr_forms.rewrites.undoing.form_items import Items, RestoreError, flatten
from mr_forms.rewrites.undoing.form_structure import CALLS, Structure
from mr_forms.rewrites.undoing.grammar_syntax import GrammarSyntax, syntax_of
from mr_forms.rewrites.undoing.restoring import STEPS, marked_verbatim, read_items, undo
from mr_forms.tree import Tree

# Past this many rows, a seeded sample is learned from.
MOST_ROWS = 8000


class Chain:
    """Fitted rewrites, from `fit_rewrites` or from another chain's `to_data()`.

    Its `formalism` reads the forms that it writes.
    """

    def __init__(self, mr: FormalismLike, data: Mapping[str, Any]) -> None:
        self._original, self._data = get_formalism(mr), dict(data)
        self.names, self.formalism = list(data["names"]), Rewritten(self._original)
        self._notation = self._original.notation
        self._syntax = syntax_of(self._notation, Structure(**data["structure"]))
        steps = dict(data["steps"])
        self._renumbers = NUMBERING in steps
        self._rewrites = [all_rewrites()[name](Training([], self._syntax)) for name in self.names]
        for name, rewrite in zip(self.names, self._rewrites, strict=True):
            rewrite.learned = steps.get(name, {})
            # A shared parser leaves out what a rewrite remembers of its rows' words.
            rewrite.remembered = data["remembered"].get(name, rewrite.remembered)
        self._reads_utterance = any(rewrite.reads_utterance for rewrite in self._rewrites)
        self._applied: dict[tuple[str, str], str] = {}

    def to_data(self) -> dict[str, Any]:
        """All that `Chain` and `undoing.restoring.undo` need, as JSON's types. The order of its keys matters."""
        return self._data

    def undo(self, form: str) -> str:
        """A rewritten form in the user's own notation. Raises `RestoreError` if there is no way back."""
        return undo(form, self._data, self._notation)

    def apply(self, form: str, utterance: str = "") -> str:
        """A well-formed form, with each of the rewrites after which it still comes back with its meaning.

        If that is none of them, it is the form itself. The rare form that undoing would then spoil is marked verbatim.
        """
        if not self.names:
            return form
        row = form, utterance if self._reads_utterance else ""
        if row not in self._applied:
            self._applied[row] = self._rewritten_or_marked(*row)
        return self._applied[row]

    def _rewritten_or_marked(self, form: str, utterance: str) -> str:
        with suppress(RestoreError, RecursionError):
            if (rewritten := self._rewritten(form, utterance)) is not None:
                return rewritten
        return marked_verbatim(form, self._notation) if self._data["steps"] else form

    def returns_own_text(self, form: str, rewritten: str) -> bool:
        """Whether the way back gives the form's own tokens, with its own names for variables."""
        return self._notation.same(form, self.undo(rewritten))

    def is_same_text(self, form: str, other: str) -> bool:
        """Whether two forms in the user's notation have the same tokens, up to the names of variables."""
        if self._notation.same(form, other):
            return True
        try:
            items = [read_items(text, self._syntax) for text in (form, other)]
            return without_own_names(items[0], self._syntax) == without_own_names(items[1], self._syntax)
        except (RestoreError, RecursionError):
            return False

    def _rewritten(self, form: str, utterance: str) -> str | None:
        original = read_items(form, self._syntax)

        def written(items: Items) -> str:
            tokens = self._syntax.renumber(flatten(items)) if self._renumbers else flatten(items)
            return form if tokens == flatten(original) else self._syntax.join(tokens)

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
        # A form that only strays from the conventions of the others is written as they are.
        restored = self.undo(form)
        return restored if self.undo(restored) == restored else None

    def _comes_back(self, rewritten: str, form: str) -> bool:
        try:
            restored = self.undo(rewritten)
        except RestoreError:
            return False
        return self._notation.same(restored, form) or _means_the_same(self._original, restored, form)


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
    syntax = syntax_of(formalism.notation, formalism.structure or Structure(CALLS))
    # Sorted, so that neither the order of the rows nor their repeats count.
    rows = sorted({(form, utterance or "") for form, utterance in zip(forms, said, strict=True)}) if chosen else []
    nested, read = [], {}
    for form, utterance in random.Random(0).sample(rows, min(len(rows), MOST_ROWS)):
        with suppress(RestoreError):
            read[form] = read_items(form, syntax)
            nested.append(NestedRow(read[form], utterance))
    if isinstance(syntax, GrammarSyntax):
        syntax = with_writing(syntax, read)
    return Chain(formalism, _fit(chosen, Training(nested, syntax, Path(database).expanduser() if database else None)))


def _fit(names: Sequence[str], training: Training) -> dict[str, Any]:
    conventions = learn_conventions(training, names)
    fitted: dict[str, Rewrite] = {}
    for name in names:
        fitted[name] = rewrite = all_rewrites()[name](training)
        if name != names[-1]:
            rows = [NestedRow(rewrite.apply(*row), row.utterance) for row in training.rows]
            training = training._replace(rows=rows)
    steps = [[name, rewrite.learned] for name, rewrite in reversed(fitted.items()) if name in STEPS]
    return {
        "names": list(names),
        "structure": training.syntax.structure.to_data(),
        "steps": [*steps, *map(list, conventions.items())],
        "remembered": {name: rewrite.remembered for name, rewrite in fitted.items()},
    }
