"""Notations by name, for programs that look them up. Each formalism has its own as `notation`."""

from __future__ import annotations

from mr_forms.formalism import Formalism
from mr_forms.notation import CLOSER, OPENER, Notation
from mr_forms.registry import formalism_names, get_formalism

__all__ = ["CLOSER", "NOTATIONS", "OPENER", "Notation"]


class _Notations(dict[str, Notation]):
    def __missing__(self, key: object) -> Notation:
        """So that `NOTATIONS[formalism.notation]` works."""
        if isinstance(key, Notation):
            return key
        raise KeyError(key)


NOTATIONS = _Notations({name: get_formalism(name).notation for name in formalism_names()}, generic=Formalism.notation)
