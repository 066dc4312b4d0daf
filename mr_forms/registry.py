"""Finding a formalism by name. Each module or folder of `mr_forms.formalisms` is one, imported when first asked for."""

from __future__ import annotations

import importlib
import os
import pkgutil
from collections.abc import Mapping, Sequence
from functools import cache

from mr_forms import formalisms
from mr_forms.errors import MrkitError, unknown
from mr_forms.formalism import Formalism
from mr_forms.notation import Notation
from mr_forms.tree import Tree

FormalismLike = str | os.PathLike[str] | Formalism


def formalism_names() -> list[str]:
    """The names of the built-in formalisms."""
    modules = (module.name for module in pkgutil.iter_modules(formalisms.__path__))
    return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))


def get_formalism(mr: FormalismLike, dialect: str | None = None) -> Formalism:
    """The formalism for a name, the path of a Lark grammar, or a `Formalism` itself.

    SQL takes a sqlglot dialect, here or in the name: `sql:postgres`.
    """
    if isinstance(mr, Formalism):
        if isinstance(mr.notation, str):
            _borrow_notation(mr, mr.notation)
        return mr
    if not isinstance(mr, str | os.PathLike):
        raise MrkitError(f"mr must be a formalism's name, a .lark file or a Formalism object, not {mr!r:.60}.")
    name = os.fspath(mr)
    if name.lower().endswith(".lark"):
        from mr_forms.grammar import Grammar

        return Grammar(name)
    name, _, named_dialect = name.strip().lower().partition(":")
    return _built_in(name, dialect or named_dialect)


def _borrow_notation(formalism: Formalism, name: str) -> None:
    """A user's formalism may give the name of a built-in one in place of a notation."""
    formalism.notation = notation_named(name)
    formalism.is_executable = is_built_in(name) and get_formalism(name).is_executable


def is_built_in(name: str) -> bool:
    """Whether a formalism's name, with any dialect, is one of ours and no path."""
    return name.partition(":")[0] in formalism_names() and not name.lower().endswith(".lark")


def stored_formalism(name: str, grammar_files: Mapping[str, str]) -> Formalism | None:
    """That of a saved parser's task, unless it was a user's own class. A stored name never leads to a path."""
    if grammar_files:
        from mr_forms.grammar import Grammar

        return Grammar(name, grammar_files)
    return get_formalism(name) if is_built_in(name) else None


def notation_named(name: str) -> Notation:
    """That of the built-in formalism of this name, or the one that a formalism has by default."""
    if name == Formalism.notation.name:
        return Formalism.notation
    formalism, _, dialect = name.partition(":")
    return _built_in(formalism, dialect).notation


@cache
def _built_in(name: str, dialect: str) -> Formalism:
    if name not in formalism_names():
        raise unknown("formalism", name, formalism_names(), ", or give the path of a .lark grammar")
    module = importlib.import_module(f"{formalisms.__name__}.{name.replace('-', '_')}")
    formalism: Formalism = module.FORMALISM
    if not dialect:
        return formalism
    if not hasattr(formalism, "dialect"):
        raise MrkitError(f"Only SQL has dialects, but the formalism is {name}.")
    return type(formalism)(dialect.lower())  # type: ignore[call-arg]


def parse(form: str, mr: FormalismLike) -> Tree:
    """The tree of a form.

    >>> print(parse("SELECT c.name FROM city c WHERE c.size > 5", "sql"))
    select(c.name, from(c), where(>(c.size, 5)))
    """
    return get_formalism(mr).parse(form)


def _telling_names() -> list[str]:
    return [name for name in formalism_names() if not get_formalism(name).reads_anything]


def formalisms_reading(forms: Sequence[str], share: float = 0.5) -> list[str]:
    """The formalisms that read the most of these forms, if they read at least this share."""
    counts = {name: sum(map(get_formalism(name).reads, forms)) for name in _telling_names()}
    best = max(counts.values())
    return [name for name, count in counts.items() if count == best] if best and best >= share * len(forms) else []


def suggest(forms: Sequence[str]) -> str:
    """A sentence naming the formalisms that read these forms."""
    if found := formalisms_reading(forms):
        return f"The first rows parse as: {', '.join(found)}."
    names = ", ".join(_telling_names())
    return f"No built-in formalism parses the first rows ({names}); a .lark grammar can describe yours."
