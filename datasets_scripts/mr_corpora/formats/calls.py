"""What every reader here gives."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

from mr_corpora.rows import Row

JSON = "json"


class Entry(NamedTuple):
    """Of a lexicon."""

    slot: str
    value: str
    synonym: str = ""
    # The one row's utterance that shows it. Such an entry is known only if that row is trained on.
    shown_by: str | None = None


@dataclass(frozen=True)
class Contents:
    """What a file holds."""

    # One for each record of the file, so that predictions for all of them can be matched.
    rows: list[Row]
    # The formalism, if the file's format settles it.
    mr: str | None = None
    # The indices of the rows that have no form, and of those among them that are out of scope.
    formless: Set[int] = frozenset()
    out_of_scope: Set[int] = frozenset()
    tools: Sequence[Any] = ()
    lexicon: Sequence[Entry] = ()

    @property
    def kept(self) -> list[Row]:
        return [row for index, row in enumerate(self.rows) if index not in self.formless]


def call_form(name: str, slots: Iterable[tuple[str, object]]) -> str:
    """A call as JSON. A slot that is filled several times lists its values.

    >>> call_form("fly", [("to", "Oslo"), ("via", "Riga"), ("via", "Bonn")])
    '{"name": "fly", "arguments": {"to": "Oslo", "via": ["Riga", "Bonn"]}}'
    """
    filled: dict[str, list[object]] = {}
    for slot, value in slots:
        filled.setdefault(slot, []).append(value)
    arguments = {slot: values if len(values) > 1 else values[0] for slot, values in filled.items()}
    return json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
