"""Words that touch in the utterance and stand apart in the form, as "5pm?" and "5 pm ?" do in a tokenised corpus.

A few rows cannot teach the decoder that. So their spacing is applied by rule, and only an exception costs an action.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pointer_parser.runtime.actions.rendering import Action
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.text.words import Words

# By the kinds of two words that touch, whether a form parts them. The empty key stands for kinds that no row showed.
WordSpacing = Mapping[str, bool]

_SPACE, _NO_SPACE = " ", ""
_APOSTROPHES = frozenset("'’")


class _Meeting(NamedTuple):
    """Two words that touch, copied one after the other."""

    kinds: str
    # The place of the actions between their pointers.
    place: slice
    # The text of the symbol there, if there is one.
    between: str | None
    quote: str


def learn_spacing(rows: Iterable[tuple[Words, Sequence[Action]]]) -> dict[str, bool]:
    """What most rows do. It is empty if they keep the utterance's spacing."""
    votes: Counter[str] = Counter()
    for words, actions in rows:
        for meeting in _meetings(actions, words):
            for key in ("", meeting.kinds):
                votes[key] += 1 if meeting.between == _SPACE else -1
    spacing = {key: count > 0 for key, count in sorted(votes.items())}
    return spacing if any(spacing.values()) else {}


def without_usual_spaces(actions: Sequence[Action], words: Words, spacing: WordSpacing) -> list[Action]:
    """The actions as the decoder learns them."""
    return _changed(actions, words, spacing, {_SPACE: None, None: _NO_SPACE})


def with_usual_spaces(actions: Sequence[Action], words: Words, spacing: WordSpacing) -> list[Action]:
    """The way back: the actions that spell out the form."""
    return _changed(actions, words, spacing, {None: _SPACE, _NO_SPACE: None})


def _changed(
    actions: Sequence[Action], words: Words, spacing: WordSpacing, changes: Mapping[str | None, str | None]
) -> list[Action]:
    changed = list(actions)
    for kinds, place, between, quote in reversed(_meetings(actions, words) if spacing else []):
        if _is_parted(kinds, spacing) and between in changes:
            text = changes[between]
            changed[place] = [] if text is None else [Symbol(text, quote, quote)]
    return changed


def _meetings(actions: Sequence[Action], words: Words) -> list[_Meeting]:
    meetings, quote = [], ""
    for start, action in enumerate(actions, 1):
        if isinstance(action, Symbol):
            quote = action.leaves
        elif isinstance(action, int) and action + 1 < len(words) and not words.gap(action, action + 1):
            kinds = _kinds(words, action)
            match actions[start : start + 2]:
                case [int(following), *_] if following == action + 1:
                    meetings.append(_Meeting(kinds, slice(start, start), None, quote))
                case [Symbol(text=text), int(following)] if following == action + 1 and text in (_SPACE, _NO_SPACE):
                    meetings.append(_Meeting(kinds, slice(start, start + 1), text, quote))
    return meetings


def _kinds(words: Words, first: int) -> str:
    """Those of a word and the next. A mark also goes by what touches it on the right, as in "p.m" and "Ann's".

    >>> [_kinds(Words(text), 0) for text in ("5pm", "Ann's", "isn't", "now.", "p.m.")]
    ['0a', "a's", "a'a", 'a.', 'a.a']
    """
    left, right, *rest = words.words[first : first + 3]
    beyond = rest[0] if rest and not right[0].isalnum() and not words.gap(first + 1, first + 2) else ""
    return _kind(left) + _kind(right) + ("s" if beyond.lower() == "s" else _kind(beyond))


def _kind(word: str) -> str:
    """A number, a word, or the mark itself."""
    return "0" if word[:1].isdigit() else "a" if word[:1].isalpha() else word[:1]


def _is_parted(kinds: str, spacing: WordSpacing) -> bool:
    """An apostrophe is more often inside a word than between two, so only rows can part it."""
    return spacing.get(kinds, spacing[""] and _APOSTROPHES.isdisjoint(kinds))
