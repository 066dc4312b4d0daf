"""A user's rows as a lexicon, and each task's share of it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.lexicon import Lexicon, SlotValues, phrase_key

MOST_ROWS, LONGEST_CELL = 500_000, 200
_MOST_LISTED = 100
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")

# A slot, a value and perhaps a synonym: in that order, or under those names.
LexiconRows = Iterable[Sequence[Any] | Mapping[str, Any]]


def lexicon_of(rows: LexiconRows, place: Callable[[int], str] = lambda index: f"Lexicon row {index + 1}") -> Lexicon:
    """`place` says where the row with an index stands."""
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise InputError("Give the lexicon as a list of rows, each a slot, a value and perhaps a synonym.")
    builders: dict[str, _SlotBuilder] = {}
    names: dict[str, str] = {}
    for index, row in enumerate(rows):
        try:
            if index == MOST_ROWS:
                raise InputError(f"a lexicon may have {MOST_ROWS:,} rows at most")
            slot, value, synonym = _cells(row)
            if slot not in names:
                typed = unicodedata.normalize("NFKC", slot)
                names[slot] = (Symbol(typed).slot_after("") or typed).lower()
                builders.setdefault(names[slot], _SlotBuilder(slot))
            builders[names[slot]].add(value, synonym)
        except InputError as error:
            raise InputError(f"{place(index)}: {error}.") from None
    return Lexicon({slot: builder.built() for slot, builder in builders.items()})


def _cells(row: Any) -> tuple[str, str, str]:
    if not isinstance(row, tuple | list) and isinstance(row, Mapping):
        row = row.get("slot"), row.get("value"), row.get("synonym")
    if not isinstance(row, tuple | list) or len(row) not in (2, 3):
        raise InputError("a row must be a slot, a value and perhaps a synonym")
    slot, value, synonym = _text(row[0]), _text(row[1]), _text(row[2]) if len(row) == 3 else ""
    if not (slot and value):
        raise InputError(f"the {'value' if slot else 'slot'} is empty. Fill it in on every row")
    return slot, value, synonym


def _text(cell: Any) -> str:
    # NaN is how a data frame leaves a cell empty.
    if cell is None or cell != cell:
        return ""
    if not isinstance(cell, (str, int, float)):
        raise InputError(f"{cell!r:.40} is not text. Give one value and one synonym a row")
    text = " ".join(unicodedata.normalize("NFC", str(cell)).split())
    if len(text) > LONGEST_CELL:
        raise InputError(f"a cell has {len(text):,} characters, and may have {LONGEST_CELL} at most")
    if _UNPRINTABLE.search(text):
        raise InputError(f"{text!r:.60} holds a character that is not text")
    return text


class _SlotBuilder:
    def __init__(self, name: str) -> None:
        self._name = name
        self._by_key: dict[str, str] = {}
        # By the key of each value, its line.
        self._lines: dict[str, list[str]] = {}

    def add(self, value: str, synonym: str) -> None:
        """Values that differ only in how they are typed are one, and are written as the first is."""
        key = phrase_key(value)
        if key not in self._lines:
            self._claim(key, value, value)
            self._lines[key] = [value]
        line = self._lines[key]
        if synonym and self._claim(phrase_key(synonym), synonym, line[0]):
            line.append(synonym)

    def _claim(self, key: str, phrase: str, value: str) -> bool:
        """Whether the phrase is new."""
        earlier = self._by_key.get(key)
        if earlier not in (None, value):
            raise InputError(f"in the slot {self._name!r}, {phrase!r} would mean both {earlier!r} and {value!r}")
        self._by_key[key] = value
        return earlier is None

    def built(self) -> SlotValues:
        return SlotValues("\n".join(map("\t".join, self._lines.values())), self._by_key)


def with_lexicon(tasks: Sequence[Task], lexicon: Lexicon) -> list[Task]:
    """Each task gains the entries of the slots that it has. They outrank those that it had."""
    slots = [_slots_of(task) for task in tasks]
    if strays := [slot for slot in lexicon.slots if not any(slot in own for own in slots)]:
        listed = sorted({slot for task in tasks for slot in _likely_slots(task)})
        more = f", and {len(listed) - _MOST_LISTED} more" if len(listed) > _MOST_LISTED else ""
        raise InputError(
            f"The lexicon has the slot {strays[0]!r}, which no task has. "
            f"The slots are: {', '.join(listed[:_MOST_LISTED])}{more}."
        )
    shares = [Lexicon({slot: values for slot, values in lexicon.slots.items() if slot in own}) for own in slots]
    return [replace(task, lexicon=task.lexicon | share) for task, share in zip(tasks, shares, strict=True)]


def _slots_of(task: Task) -> set[str]:
    """Each name after which a value may stand. It may be a value itself, as in `keyval('name', …)`."""
    tokens = {token for symbol in task.symbols for token, _ in tokens_with_slots(symbol, task)}
    return {Symbol(token).slot_after("").lower() for token in tokens} - {""}


def _likely_slots(task: Task) -> set[str]:
    """Without the strings of a closed set, unless a copy follows them."""
    values = {Symbol(token).slot_after("").lower() for token in task.never_copied if task.notation.is_string(token)}
    return _slots_of(task) - (values - {symbol.slot_after("").lower() for symbol in task.symbols if symbol.leaves})


def tokens_with_slots(symbol: Symbol, task: Task) -> Iterator[tuple[str, str | None]]:
    """The symbol's tokens, each with the slot in which it stands. None is the slot that is open before the symbol."""
    slot = None
    for token in task.notation.split(symbol.inside + symbol.text + symbol.leaves):
        yield token, slot
        slot = "" if token in (")", "]", "}") else Symbol(token).slot_after("").lower() or slot
