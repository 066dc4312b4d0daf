"""What a rewrite is, and finding one by name."""

from __future__ import annotations

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from mr_forms.errors import MrkitError, shorten, unknown
from mr_forms.registry import FormalismLike, get_formalism
from mr_forms.rewrites import rules
from mr_forms.rewrites.undoing.form_items import Items
from mr_forms.rewrites.undoing.form_structure import Structure, Syntax


class NestedRow(NamedTuple):
    """A training row, with its form's tokens nested by their brackets."""

    items: Items
    utterance: str


class Training(NamedTuple):
    """What a rewrite is fitted on. The earlier rewrites of its chain have been applied to the `rows`."""

    rows: Sequence[NestedRow]
    syntax: Syntax
    database: Path | None = None


class Rewrite(ABC):
    """Creating one fits it. It only proposes forms: the chain keeps those that come back with the same meaning.

    If its forms are not valid as they stand, `undoing.restoring.STEPS` has its way back, under its name.
    """

    # Rewrites are applied from the lowest stage up, since each simplifies what the later ones see.
    stage: ClassVar[int]
    reads_utterance: ClassVar[bool] = False
    # As plain data: what the way back needs, and what else `apply` does. A stored rewrite is rebuilt from these two.
    learned: dict[str, Any]
    remembered: dict[str, Any]

    def __init__(self, training: Training) -> None:
        self.syntax = training.syntax
        self.learned, self.remembered = {}, {}

    @classmethod
    def suits(cls, structure: Structure) -> bool:
        return True

    @abstractmethod
    def apply(self, items: Items, utterance: str) -> Items: ...


@cache
def all_rewrites() -> dict[str, type[Rewrite]]:
    names = [module.name for module in pkgutil.iter_modules(rules.__path__) if not module.name.startswith("_")]
    found = {name: importlib.import_module(f"{rules.__name__}.{name}").REWRITE for name in names}
    return dict(sorted(found.items(), key=lambda entry: entry[1].stage))


def what_it_does(name: str) -> str:
    """One sentence, for a reader who has not met the rewrite."""
    return str(importlib.import_module(all_rewrites()[name].__module__).__doc__)


def rewrite_names(mr: FormalismLike) -> list[str]:
    """The rewrites that suit a formalism, in the order in which they are applied.

    >>> rewrite_names("funql")
    ['implied', 'values', 'order']
    """
    structure = get_formalism(mr).structure
    return [name for name, rewrite in all_rewrites().items() if structure and rewrite.suits(structure)]


def trainable_names(mr: FormalismLike) -> list[str]:
    """Those that mrkit's parser can learn through. It decodes JSON within a schema, which only `order` keeps to."""
    is_json = get_formalism(mr).notation.is_json
    return [name for name in rewrite_names(mr) if name == "order" or not is_json]


def checked_names(names: str | Iterable[str], mr: FormalismLike) -> list[str]:
    """The names in the order in which they are applied. A string has them between commas."""
    formalism, suitable = get_formalism(mr), rewrite_names(mr)
    asked = [name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)]
    hint = f" {formalism.rewrite_hint}" if formalism.rewrite_hint else ""
    for name in asked:
        if name in suitable:
            continue
        if not suitable:
            raise MrkitError(f"Cannot rewrite with '{shorten(name)}': no rewrite suits {formalism.name}.{hint}")
        if name in all_rewrites():
            raise MrkitError(
                f"The rewrite '{name}' does not suit {formalism.name}. Choose from: {', '.join(suitable)}.{hint}"
            )
        raise unknown("rewrite", name, suitable)
    return [name for name in suitable if name in asked]
