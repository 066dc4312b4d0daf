"""What the decoder emits, and the text that it stands for.

An action is a `Symbol`, a pointer (the index of a word) or a style (a name), which respells the pointers before it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from mr_forms.notation import CLOSER, Notation
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import Words, restyle

Action = Symbol | int | str

# Stands for a copy outside strings, until the whole token around it is known. No word of an utterance holds it.
_HOLE = "\0"
_TOKEN_WITH_HOLE = re.compile(f"(?<![^ ])[^ ]*{_HOLE}[^ ]*")
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


def render(actions: Iterable[Action], words: Words, task: Task) -> str:
    """The form. Whatever is still open at the end is closed, so that no action is spent on trailing brackets."""
    notation, parts = task.notation, list(_with_copies(actions, words, task))
    text, bare_copies = "", []
    quote, opened = "", ""
    for part, following in zip_longest(parts, parts[1:], fillvalue=""):
        if isinstance(part, Symbol):
            text += part.text
            quote = part.leaves
            opened = opened[: len(opened) - len(part.closes)] + part.opens
        elif quote:
            text += notation.escape(part, quote, following.text if isinstance(following, Symbol) else following)
        else:
            text += _HOLE
            bare_copies.append(part)
    text += quote + "".join(notation.space + CLOSER[bracket] for bracket in reversed(opened))
    remaining = iter(bare_copies)
    return notation.tidy(_TOKEN_WITH_HOLE.sub(lambda token: _one_value(token[0], remaining, notation), text))


def written(words: Words, run: Sequence[int], style: str, slot: str, quote: str, task: Task) -> str:
    """How a form writes a copy of these words in a slot, inside a string if there is a `quote`."""
    said = words.spell(run)
    if task.lexicon.slots and not task.holds_all_words and (value := task.lexicon.value_of(said, slot)):
        # A value's own capitals, as in "McAllen", are better than a rule's.
        return restyle(value, style if value.islower() else style.replace("title", "same"))
    digits = words.digits(run) if slot in task.digit_slots else None
    return digits if digits and not _stays_as_typed(said, digits, quote) else restyle(said, style)


def _stays_as_typed(said: str, digits: str, quote: str) -> bool:
    """As "12.50" does, and "007" in a string. In German, "1.200" does not."""
    if _JSON_NUMBER.fullmatch(said):
        return float(said) == float(digits)
    return bool(quote) and said.isascii() and said.isdigit()


def _with_copies(actions: Iterable[Action], words: Words, task: Task) -> Iterator[Symbol | str]:
    run: list[int] = []
    slot = quote = ""
    for action in [*actions, task.style]:
        if isinstance(action, int):
            run.append(action)
            continue
        if run:
            yield written(words, run, action if isinstance(action, str) else task.style, slot, quote, task)
            run = []
        if isinstance(action, Symbol):
            slot, quote = action.slot_after(slot), action.leaves
            yield action


def _one_value(token: str, remaining: Iterator[str], notation: Notation) -> str:
    """The token with its copies filled in. Words that would read as more than a value are quoted or joined."""
    marks = token.split(_HOLE)
    copies = [next(remaining, "") for _ in marks[1:]]

    def filled(texts: Iterable[str]) -> str:
        return "".join(mark + text for mark, text in zip_longest(marks, texts, fillvalue=""))

    as_said = filled(copies)
    # A lexicon's value may hold marks that no pointer could bring here.
    if notation.is_bare_value(as_said) and set(notation.brackets + notation.quotes).isdisjoint("".join(copies)):
        return as_said
    joined = filled(re.sub(r"\W+", "_", copy) for copy in copies)
    quote = notation.value_quote
    # Marks such as `:_ci` or `dbr:` would lose their meaning inside a string.
    if not quote or (any(marks) and notation.is_bare_value(joined)):
        return joined
    return quote + notation.escape(as_said, quote) + quote
