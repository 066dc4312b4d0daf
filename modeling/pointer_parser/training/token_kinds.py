"""Sorting tokens into kinds. Two are of a kind if the formalism's reader takes each where the other stood."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from mr_forms import Formalism
from pointer_parser.syntax_levels import COPY

_SITES, _COMMON = 6, 25
_FIRST_LETTER = 0x100


class _Site(NamedTuple):
    tokens: list[str]
    position: int


def learn_kinds(
    tokens: Collection[str], forms: Sequence[str], formalism: Formalism, known: Mapping[str, str]
) -> dict[str, str]:
    """A letter for each token but the brackets. What is only part of a token, or a copy, is a kind of its own."""
    notation = formalism.notation
    sites = _find_sites(tokens, forms, formalism)

    def fits(token: str, other: str) -> bool:
        trials = ([*tokens[:position], token, *tokens[position + 1 :]] for tokens, position in sites[other])
        return all(formalism.reads(notation.join(trial)) for trial in trials)

    kinds = dict(known)
    examples = {kind: token for token, kind in kinds.items() if token in sites}
    sizes = Counter(kinds.values())
    for token in sorted(set(tokens) - notation.bracket_tokens - kinds.keys()):
        # Marks stay apart, since a lenient reader takes almost any of them for a word.
        is_word = token in sites and any(map(str.isalnum, token))
        candidates = [kind for kind, _ in sizes.most_common() if kind in examples] if is_word else []
        alike = (kind for kind in candidates if fits(token, examples[kind]) and fits(examples[kind], token))
        kinds[token] = kind = next(alike, chr(_FIRST_LETTER + len(sizes)))
        sizes[kind] += 1
        if is_word:
            examples.setdefault(kind, token)
    return kinds


def _find_sites(wanted: Collection[str], forms: Sequence[str], formalism: Formalism) -> dict[str, list[_Site]]:
    """A few places where each token stands, among different neighbours."""
    sites: defaultdict[str, dict[tuple[str, ...], _Site]] = defaultdict(dict)
    split_forms = [formalism.notation.split(form) for form in random.Random(0).sample(list(forms), len(forms))]
    common = {token for token, _ in Counter(chain(*split_forms[:500])).most_common(_COMMON)}
    for tokens in split_forms:
        for position, token in enumerate(tokens):
            if token in wanted and token != COPY and len(sites[token]) < _SITES:
                neighbours = [*tokens[position - 1 : position], *tokens[position + 1 : position + 2]]
                shape = tuple(neighbour if neighbour in common else "" for neighbour in neighbours)
                sites[token].setdefault(shape, _Site(tokens, position))
    return {token: list(found.values()) for token, found in sites.items()}
