"""Where in an utterance each token of its form is said."""

from __future__ import annotations

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from mr_forms.rewrites.undoing.undo_values import WORD

_LEAST_ROWS = 3
_LEAST_STRENGTH = 0.2
# A word is said of the tokens for which it is nearly as strong a cue as for any.
_NEARLY_BEST = 0.75
# Of a token's cues in one utterance, those count that are this strong beside the strongest.
_STRONG_ENOUGH = 0.6


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def _with_previous(words: Sequence[str]) -> list[str]:
    return [f"{before} {word}" for before, word in zip(["", *words], words, strict=False)]


def _key(phrase: str) -> str:
    """A checksum hides no word, so a parser keeps its cues with its private rows."""
    return f"{zlib.crc32(ascii(phrase).encode()):x}"


def learn_cues(rows: Sequence[tuple[set[str], str]]) -> dict[str, dict[str, float]]:
    """A word, or a word after another, is a cue for the tokens that it makes much likelier."""
    totals = Counter(token for tokens, _ in rows for token in tokens)
    rows_saying: dict[str, list[set[str]]] = defaultdict(list)
    for tokens, utterance in rows:
        words = words_of(utterance)
        for phrase in {*words, *_with_previous(words)}:
            rows_saying[phrase].append(tokens)
    strengths: dict[str, dict[str, float]] = {}
    for phrase, sets in rows_saying.items():
        if len(sets) < _LEAST_ROWS * len(phrase.split()):
            continue
        strengths[phrase] = {}
        for token, count in sorted(Counter([token for tokens in sets for token in tokens]).items()):
            usual = totals[token] / (len(rows) + 1)
            if (strength := (count / (len(sets) + 1) - usual) / (1 - usual)) >= _LEAST_STRENGTH:
                strengths[phrase][token] = round(strength, 3)
    # A pair is only ever asked about the tokens of its last word.
    needed = {
        _key(phrase): {token: strength for token, strength in own.items() if token in alone}
        for phrase, own in strengths.items()
        if (alone := strengths.get(phrase.split()[-1]))
    }
    return dict(sorted(needed.items()))


class Cues:
    def __init__(self, strengths: Mapping[str, Mapping[str, float]]) -> None:
        self.strengths = strengths

    def places(self, tokens: Iterable[str], words: Sequence[str]) -> dict[str, list[int]]:
        """For each token that has a cue, the first word of each mention."""
        present = set(tokens)
        won: dict[str, list[int]] = defaultdict(list)
        best: dict[str, tuple[float, int]] = {}
        keys = [_key(word) for word in words]
        for index, (word, pair) in enumerate(zip(keys, map(_key, _with_previous(words)), strict=True)):
            alone = self.strengths.get(word, {})
            # The pair only settles what the word itself is said of.
            strengths = {token: self.strengths.get(pair, alone).get(token, 0) for token in present & alone.keys()}
            for token, strength in strengths.items():
                best[token] = max(best.get(token, (0, -index)), (alone[token], -index))
                if strength and strength >= _NEARLY_BEST * max(strengths.values()):
                    won[token].append(index)
        places = {}
        for token, (strongest, index) in best.items():
            found = [place for place in won[token] if self.strengths[keys[place]][token] >= _STRONG_ENOUGH * strongest]
            places[token] = [place for place in found if place - 1 not in found] or [-index]
        return places
