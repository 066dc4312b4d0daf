"""English requests that no row shows, made from those that rows do: two commands in one, and no command at all."""

from __future__ import annotations

import random
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mr_corpora.files.text import read_text
from mr_corpora.rows import Row
from mr_forms import Formalism

_WORDINGS = tomllib.loads(read_text(Path(__file__).with_name("wordings.toml")))
_COURTESIES = re.compile(
    r"^(?:(?:please|hey|hi|ok|okay|yes|yeah|now|also|and|then|just|kindly|(?:can|could|would|will) (?:you|i)|help me|"
    r"let's|i(?: would like|'d like| want| need| wish| have)(?: you)? to)\b[ ,.!]*)+",
    re.IGNORECASE,
)


def joined_utterance(first: str, second: str, rng: random.Random) -> str:
    joint: str = rng.choice(_WORDINGS["joints"])
    opening = rng.choice(["First ", "first "]) if "then" in joint.lower() and rng.random() < 0.2 else ""
    return opening + first.rstrip(" .?!") + (joint.lower() if first.islower() else joint) + second


def joined_rows(rows: Sequence[Row], formalism: Formalism, count: int, seed: int) -> list[Row]:
    """Rows of two calls. There are none unless forms are lists of calls."""
    rng = random.Random(seed)
    sample = rng.sample(range(len(rows)), min(len(rows), 2 * count))
    lists = [(rows[index], parts) for index in sample if (parts := _list_of_one_call(rows[index].target, formalism))]
    joined = []
    for _ in range(count if len(lists) > 1 else 0):
        (first, (before, call, after)), (second, (_, other_call, _)) = rng.sample(lists, 2)
        joined.append(
            Row(joined_utterance(first.utterance, second.utterance, rng), f"{before}{call}, {other_call}{after}")
        )
    return joined


def _list_of_one_call(form: str, formalism: Formalism) -> tuple[str, str, str] | None:
    """The text up to the call, the call, and the text after it."""
    parts, calls = re.fullmatch(r"([^\[]*\[)(.+)(\][^\]]*)", form, re.DOTALL), formalism.frames(form)
    if not parts or not calls or len(calls) > 1 or formalism.notation.head == "after":
        return None
    before, call, after = parts.groups()
    twice = f"{before}{call}, {call}{after}"
    return (before, call, after) if formalism.reads(twice) and formalism.frames(twice) == 2 * calls else None


class MadeRequests(NamedTuple):
    """Wordings of the same actions."""

    commands: list[str]
    # They forbid an action, or ask about it.
    no_commands: list[str]
    several_commands: list[str]


def made_requests(utterances: Sequence[str], count: int, rng: random.Random) -> MadeRequests:
    """At most `count` of each kind. None that is no command opens as one of the utterances does."""
    actions = [action for utterance in utterances if (action := requested_action(utterance))]
    openings = {tuple(words[:length]) for words in map(_plain_words, utterances) for length in range(2, 10)}

    def worded(wordings: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each with its opening, which goes as far as the action's verb."""
        for _ in range(count if actions else 0):
            wording, action = rng.choice(wordings), rng.choice(actions)
            opening = _plain_words(f"{wording.partition('{}')[0]} {action.split()[0]}")
            yield _as_typed(rng.choice(_WORDINGS["asides"]) + wording.format(action), rng), tuple(opening)

    no_commands = [
        text
        for text, opening in worded(2 * _WORDINGS["forbidding"] + _WORDINGS["asking_about"])
        if opening not in openings
    ]
    pairs = [rng.sample(utterances, 2) for _ in range(count if len(utterances) > 1 else 0)]
    several = [
        joined_utterance(first, rng.choice([second, requested_action(second) or second]), rng)
        for first, second in pairs
    ]
    return MadeRequests(
        [text for text, _ in worded(_WORDINGS["commanding"])], no_commands, [_as_typed(s, rng) for s in several]
    )


def _plain_words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub("['’]", "", text.lower()))


def requested_action(utterance: str) -> str | None:
    """What the utterance asks for, as it would follow "don't". None if it is a statement."""
    action = _COURTESIES.sub("", utterance.strip()).rstrip(" .?!")
    first = next(iter(_plain_words(action)), "")
    if not first or first in _WORDINGS["statement_words"] or re.search("[.?!] ", action):
        return None
    return "tell me " * (first in _WORDINGS["question_words"]) + action[0].lower() + action[1:]


def _as_typed(text: str, rng: random.Random) -> str:
    """As a speech recogniser or a person may write it."""
    if rng.random() < 0.5:
        return re.sub(r"[,.?!;]+(?= |$)", "", text.lower()).replace("'", rng.choice(["'", "'", ""]))
    return text[0].upper() + text[1:].rstrip(".?!").replace("'", rng.choice("'''’")) + rng.choice(["", ".", "?", "!"])
