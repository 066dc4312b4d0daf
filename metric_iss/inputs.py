"""What is scored, and how."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, NamedTuple

from mr_forms import MrkitError
from mr_forms.errors import unknown
from mr_forms.registry import FormalismLike

_CHOICES = {"weighting": ("templates", "rows"), "backend": ("numba", "apted")}
_LEAST = {"delta": 1, "k": 1, "max_pairs": 1, "seed": 0}


class Candidate(NamedTuple):
    """Forms in one representation. `utterances` and `groups`, if given, have an entry for each form."""

    forms: Sequence[str]
    mr: FormalismLike
    utterances: Sequence[str] | None = None
    groups: Sequence[Hashable] | None = None


@dataclass(frozen=True)
class Settings:
    delta: int = 3
    k: int = 3
    weighting: str = "templates"
    max_pairs: int = 2_000_000
    seed: int = 0
    backend: str = "numba"
    skip_invalid: bool = False

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            given = getattr(self, name)
            if isinstance(given, bool) or not isinstance(given, Integral) or given < least:
                raise MrkitError(f"{name} must be a whole number of at least {least}, not {given!r:.40}.")
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise unknown(name, str(getattr(self, name)), choices)

    @classmethod
    def of(cls, options: dict[str, Any]) -> Settings:
        known = [field.name for field in fields(cls)]
        if strays := [name for name in options if name not in known]:
            raise unknown("option", strays[0], known)
        return cls(**options)
