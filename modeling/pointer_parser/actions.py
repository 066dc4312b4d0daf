"""What the decoder emits, and the text that it stands for.

An action is a `Symbol`, a pointer (the index of a word) or a style (a name), which respells the pointers before it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from .copying import Words, restyle
from .form_tokens import CLOSER, Notation
from .numbers_in_words import as_digits
from .task import Symbol, Task

Action = Symbol | int | str

# Stands for a copy outside strings, until the whole token around it is known. No word of an utterance holds it.
_HOLE = "\0"
_TOKEN_WITH_HOLE = re.compile(f"(?<![^ ])[^ ]*{_HOLE}[^ ]*")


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


def written(said: str, style: str, slot: str, task: Task) -> str:
    """How a form writes a copy of these words."""
    if task.lexicon.slots and not task.holds_all_words and (value := task.lexicon.value_of(said, slot)):
        # A value's own capitals, as in "McAllen", are better than a rule's.
        said, style = value, style if value.islower() else style.replace("title", "same")
    return (slot in task.digit_slots and as_digits(said)) or restyle(said, style)


def _with_copies(actions: Iterable[Action], words: Words, task: Task) -> Iterator[Symbol | str]:
    run: list[int] = []
    slot = ""
    for action in [*actions, task.style]:
        if isinstance(action, int):
            run.append(action)
            continue
        if run:
            yield written(words.spell(run), action if isinstance(action, str) else task.style, slot, task)
            run = []
        if isinstance(action, Symbol):
            slot = action.slot_after(slot)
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
