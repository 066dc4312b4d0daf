"""Drawing rows or phrases so that rare kinds get their turn."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Generic, Protocol, TypeVar


class _HasTemplate(Protocol):
    @property
    def template(self) -> Sequence[str]: ...


_Item = TypeVar("_Item", bound=_HasTemplate)


class Pool(Generic[_Item]):
    """A template's chance goes by the root of its count."""

    def __init__(self, items: Iterable[_Item]) -> None:
        self._items = list(items)
        templates = [tuple(item.template) for item in self._items]
        counts = Counter(templates)
        self._weights = list(accumulate(counts[template] ** -0.5 for template in templates))

    def draw(self, rng: random.Random) -> _Item | None:
        return rng.choices(self._items, cum_weights=self._weights)[0] if self._items else None
