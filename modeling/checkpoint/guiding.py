"""A guide knows which forms a task has, and says at each step what may come next."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Check = Callable[[str], bool]


class Options(NamedTuple):
    # One for each of the task's symbols.
    symbols: Flags
    # Ending closes whatever is open.
    may_end: bool
    # Whether a run of pointers may start, and what its text has to pass, as the form will write it.
    may_copy: bool
    check: Check | None = None
    # Where it matters what a checked copy says: the state after that text, which is narrower than `after_copy`'s.
    after_text: Callable[[str], Hashable] | None = None


class Guide(Protocol):
    @property
    def start(self) -> Hashable: ...

    def options(self, state: Any) -> Options: ...

    def after_symbol(self, state: Any, index: int) -> Hashable: ...

    def after_copy(self, state: Any) -> Hashable:
        """Called once for a run of pointers, at its first."""


class Unguided:
    """For a task that has learned no syntax."""

    start = None

    def __init__(self, symbol_count: int) -> None:
        self._everything = Options(np.ones(symbol_count, bool), may_end=True, may_copy=True)

    def options(self, state: None) -> Options:
        return self._everything

    def after_symbol(self, state: None, index: int) -> None:
        return None

    def after_copy(self, state: None) -> None:
        return None
