"""Which words express which part of a form, by IBM Model 1 with the copies as certain links."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma

_ROUNDS = 8
# A small prior keeps a rare symbol from taking all the words of its few rows.
_PRIOR = 0.02
# How much likelier a word is to express a symbol that is named after it, and to express none.
_NAMESAKE, _SILENT = 20.0, 2.0
_NEVER = 1e-4
# A word expresses nothing unless it takes some symbol's chance at least this far towards certainty.
_CONTENT = 0.35
# In nats: what each word costs a span, and how far a span may fall short of explaining every word and symbol.
_PER_WORD, _MOST_REGRET = 0.15, 1.5

Matrix = NDArray[np.float64]


class Pair(NamedTuple):
    """One row. `symbols` and `copies` are keyed by the index of a token."""

    words: Sequence[str]
    symbols: Mapping[int, str]
    copies: Mapping[int, Sequence[int]]


def _is_namesake(word: str, symbol: str) -> bool:
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", symbol)
    return len(word) > 2 and any(word[:5].rstrip("s") == part.lower()[:5].rstrip("s") for part in parts)


def _content_words(pairs: Sequence[Pair]) -> set[str]:
    """Those that make some symbol much likelier, as "the" and "is" do not."""
    words = Counter(word for pair in pairs for word in set(pair.words))
    symbols = Counter(symbol for pair in pairs for symbol in set(pair.symbols.values()))
    together = Counter(link for pair in pairs for link in product(set(pair.words), set(pair.symbols.values())))
    found = set()
    for (word, symbol), count in together.items():
        chance, chance_given_word = symbols[symbol] / len(pairs), count / words[word]
        if chance_given_word - chance > _CONTENT * (1 - chance):
            found.add(word)
    return found


class Aligner:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        # Only the words and symbols that meet in a row have a chance, so each such link gets an id.
        links: dict[tuple[str, str], int] = {}
        self._pairs, self._free, self._links = pairs, [], []
        self.content_words = _content_words(pairs)
        for pair in pairs:
            copied = {word for words in pair.copies.values() for word in words}
            content = [index for index, word in enumerate(pair.words) if word in self.content_words]
            free = [index for index in content if index not in copied]
            symbols = ["", *pair.symbols.values()]
            ids = [[links.setdefault((pair.words[index], symbol), len(links)) for symbol in symbols] for index in free]
            self._free.append(free)
            self._links.append(np.array(ids, int).reshape(len(free), len(symbols)))
        boosts = np.array([_NAMESAKE if _is_namesake(*link) else 1.0 if link[1] else _SILENT for link in links])
        symbol_ids = np.unique([symbol for _, symbol in links], return_inverse=True)[1].astype(int)
        self._weights = boosts
        # Variational Bayes, which makes the links sparser than plain expectation maximisation does.
        for _ in range(_ROUNDS):
            counts = self._expected_counts()
            totals = np.bincount(symbol_ids, counts + _PRIOR)[symbol_ids]
            self._weights = boosts * np.exp(digamma(counts + _PRIOR + 0.3) - digamma(totals + 1))

    def _expected_counts(self) -> Matrix:
        weights = [self._weights[ids] for ids in self._links]
        shares = np.concatenate([(row / row.sum(1, keepdims=True)).ravel() for row in weights])
        links = np.concatenate([ids.ravel() for ids in self._links])
        return np.bincount(links, shares, len(self._weights)).astype(float)

    def align(self, row: int) -> Alignment:
        pair, free = self._pairs[row], self._free[row]
        tokens = [*pair.symbols, *pair.copies]
        weights = self._weights[self._links[row]]
        shares = np.zeros((len(pair.words), 1 + len(tokens)))
        shares[:, 0] = 1
        shares[free, : weights.shape[1]] = weights / weights.sum(1, keepdims=True)
        for column, words in enumerate(pair.copies.values(), weights.shape[1]):
            shares[list(words), 0], shares[list(words), column] = 0, 1
        names = np.array([*pair.symbols.values(), *map(str, pair.copies)])
        is_copy = np.arange(len(tokens)) >= len(pair.symbols)
        return Alignment(np.array(tokens, int), shares[:, 0], shares[:, 1:], names[:, None] == names, is_copy)


class Alignment:
    """One row's links: for each word, its share for no token, and for each token that has a column."""

    def __init__(
        self, tokens: NDArray[np.int64], silent: Matrix, shares: Matrix, are_alike: Matrix, is_copy: NDArray[np.bool_]
    ) -> None:
        self._tokens, self._silent, self._shares, self._is_copy = tokens, silent, shares, is_copy
        # A word cannot tell two tokens of one name apart, so it is evidence for either.
        evidence = shares @ are_alike
        self._is_said = evidence.max(0, initial=0) > 0.5
        self._evidence_before = np.pad(evidence.cumsum(0), ((1, 0), (0, 0)))
        self._starts, self._ends = np.triu_indices(len(silent) + 1, 1)

    def span(self, start: int, end: int) -> tuple[int, int] | None:
        """The run of words that expresses these tokens and no others, if one does."""
        inside = (start <= self._tokens) & (self._tokens < end)
        if not (inside & self._is_said).any():
            return None
        if_in, if_out = (np.log(self._silent + self._shares[:, side].sum(1) + _NEVER) for side in (inside, ~inside))
        gains = if_in - if_out  # (words,): how much better each is explained inside the span than outside
        gains_before = np.concatenate([[0], gains.cumsum()])
        gained = gains_before[self._ends] - gains_before[self._starts]  # (spans,)
        regrets = gains.clip(0).sum() - gained

        # Each token that is said needs a word on its own side of the cut. A copy needs all of its words.
        total = self._evidence_before[-1]
        within = self._evidence_before[self._ends] - self._evidence_before[self._starts]  # (spans, tokens)
        own = np.where(inside, within, total - within)
        support = np.where(self._is_copy, own > total - 0.5, own / total.clip(0.5, 1)).clip(_NEVER, 1)
        regrets = regrets - np.log(support[:, self._is_said]).sum(1)

        best = (regrets + _PER_WORD * (self._ends - self._starts)).argmin()
        return (int(self._starts[best]), int(self._ends[best])) if regrets[best] < _MOST_REGRET else None
