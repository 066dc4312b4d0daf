"""How the rows write what their grammar leaves open: spacing, the brackets of conjunctions, and variables' names."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from typing import Any

from mr_forms.rewrites.undoing.form_items import Items, flatten
from mr_forms.rewrites.undoing.grammar_syntax import (
    NUMBERED_NAME,
    ConjunctionLayout,
    Gaps,
    GrammarSyntax,
    name_and_gaps,
)

_MOST_FORMS = 1000
_MOST_NAMES = 26


def with_writing(syntax: GrammarSyntax, forms: Mapping[str, Items]) -> GrammarSyntax:
    """The syntax, able to write forms as these are written."""
    sample = dict(list(forms.items())[:_MOST_FORMS])
    tokens = [flatten(items) for items in forms.values()]
    writing = {"spacing": _spacing(syntax, sample), "layouts": _layouts(syntax, tokens)}

    def named(naming: dict[str, Any]) -> GrammarSyntax:
        return GrammarSyntax(syntax.notation, replace(syntax.structure, writing=writing | {"variables": naming}))

    choices = [named(_naming(syntax, tokens) | {"count_together": together}) for together in (False, True)]
    return max(choices, key=lambda choice: sum(choice.renumber(own) == own for own in tokens[:_MOST_FORMS]))


def _spacing(syntax: GrammarSyntax, forms: Mapping[str, Items]) -> dict[str, str]:
    """Where most rows differ from the grammar's usual space."""
    usual = syntax.structure.grammar["space"]
    votes: Counter[str] = Counter()
    for form, items in forms.items():
        pieces = list(syntax.pieces(items))
        end = sum(form.find(first.text) + len(first.text) for first in pieces[:1])
        for left, right in pairwise(pieces):
            start = form.find(right.text, end)
            votes[f"{left.kind} {right.kind}"] += 1 if start == end else -1
            end = start + len(right.text)
    return {key: "" for key, margin in sorted(votes.items()) if margin > 0 and usual}


def _layouts(syntax: GrammarSyntax, forms: Sequence[list[str]]) -> dict[str, ConjunctionLayout]:
    """For each conjunction, the layout that most of its uses keep to."""
    uses: dict[str, list[tuple[Gaps, int]]] = defaultdict(list)
    for token, count in Counter(token for tokens in forms for token in tokens).most_common():
        if (found := name_and_gaps(token)) and len(found[1]) > 2:
            uses[found[0]].append((found[1], count))
    layouts = {}
    for name, own in sorted(uses.items()):
        is_bare_alone = name in syntax.structure.grammar["bare_alone"]
        choices = [layout for gaps, _ in own[:20] for layout in _likely_layouts(gaps, is_bare_alone)]
        kept = [sum(count for gaps, count in own if layout.gaps(len(gaps) - 1) == gaps) for layout in choices]
        layouts[name] = choices[kept.index(max(kept))]
    return layouts


def _likely_layouts(gaps: Gaps, is_bare_alone: bool) -> Iterator[ConjunctionLayout]:
    """Flat, nested to the right and nested to the left. A pair in brackets says nothing of longer ones."""
    first, last, inner = gaps[0], gaps[-1], len(gaps) - 3
    yield ConjunctionLayout(first, gaps[1], last, [], [], False, is_bare_alone)
    if inner:
        # Either the outermost pair has brackets too, or only the inner ones have.
        for pairs in (inner + 1, inner):
            closing, opening = last[: len(last) // pairs], gaps[1][len(gaps[-2]) :]
            yield ConjunctionLayout(first, gaps[-2], closing * (pairs - inner), opening, closing, False, is_bare_alone)
            opening, closing = first[: len(first) // pairs], gaps[2][: len(gaps[2]) - len(gaps[1])]
            yield ConjunctionLayout(opening * (pairs - inner), gaps[1], last, opening, closing, True, is_bare_alone)


def _naming(syntax: GrammarSyntax, forms: Sequence[list[str]]) -> dict[str, Any]:
    """The least number that a variable has, and for each kind of variable its other names, as they tend to appear."""
    numbers: set[str] = set()
    places: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for tokens in forms:
        for place, token in enumerate(dict.fromkeys(token for _, token in syntax.variables(tokens))):
            kind, _, name = token.partition(":")
            if numbered := NUMBERED_NAME.fullmatch(name):
                numbers.add(numbered[2])
            else:
                places[kind][name].append(place)
    names = {
        kind: [name for _, name in sorted((fmean(seen), name) for name, seen in own.items())][:_MOST_NAMES]
        for kind, own in sorted(places.items())
    }
    return {"first": min(map(int, numbers), default=0), "digits": min(map(len, numbers), default=1), "names": names}
