"""Puts conjuncts, keys and keyword arguments in the order in which the utterance says them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import inf

from mr_forms.rewrites.rewrite import Rewrite, Training
from mr_forms.rewrites.rules._cues import Cues, learn_cues, words_of
from mr_forms.rewrites.undoing.form_conjuncts import map_conjunctions
from mr_forms.rewrites.undoing.form_items import Items, flatten
from mr_forms.rewrites.undoing.form_structure import TRIPLES, Structure, Syntax
from mr_forms.rewrites.undoing.undo_factor import Statement
from mr_forms.rewrites.undoing.undo_values import values_in

_MOST_ROWS = 4000
# What the utterance does not say comes first.
_UNSAID = -1


class Order(Rewrite):
    stage = 50
    reads_utterance = True

    @classmethod
    def suits(cls, structure: Structure) -> bool:
        return structure.has_conjunctions

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        rows = training.rows[:_MOST_ROWS]
        self.remembered = learn_cues([(_names(flatten(items), self.syntax), utterance) for items, utterance in rows])

    def apply(self, items: Items, utterance: str) -> Items:
        mentions = _Mentions(flatten(items), utterance, Cues(self.remembered), self.syntax)
        arrange = mentions.arrange_triples if self.syntax.structure.family == TRIPLES else mentions.arrange
        return map_conjunctions(items, self.syntax, lambda conjuncts, _: arrange(conjuncts), afresh=True)


def _names(tokens: Sequence[str], syntax: Syntax) -> set[str]:
    variables = dict(syntax.variables(tokens)) if syntax.structure.variable else {}
    return {token for index, token in enumerate(tokens) if len(token) > 1 and index not in variables}


class _Mentions:
    """Where one utterance says the parts of its form, as indices of its words."""

    def __init__(self, tokens: Sequence[str], utterance: str, cues: Cues, syntax: Syntax) -> None:
        self.syntax, words = syntax, words_of(utterance)
        texts = {tokens[value.place]: value.text for value in values_in(tokens, syntax)}
        if syntax.structure.family == TRIPLES:  # an entity may be a subject, or in a list
            texts = {token: token for token in _names(tokens, syntax)} | texts
        self.copies = {token: place for token, text in texts.items() if (place := _find(text, words)) is not None}
        self.cued = cues.places(_names(tokens, syntax) - self.copies.keys(), words)
        self.answer = next((name for _, name in syntax.variables(tokens)), "")

    def _copy(self, tokens: Iterable[str]) -> int | None:
        return min((self.copies[token] for token in tokens if token in self.copies), default=None)

    def _cues(self, tokens: Iterable[str]) -> list[int]:
        return sorted({place for token in tokens for place in self.cued.get(token, ())})

    def arrange(self, conjuncts: list[Items]) -> list[Items]:
        """A conjunct without a value stands before the one that it leads to by its variables, or else at its cue."""
        if len(conjuncts) < 2:
            return conjuncts
        tokens = [flatten(conjunct) for conjunct in conjuncts]
        variables = [dict(self.syntax.variables(own)) for own in tokens]
        links = [set(own.values()) - {self.answer} for own in variables]
        cues = [min(self._cues(own), default=_UNSAID) for own in tokens]
        places = {index: (copy, 0) for index, own in enumerate(tokens) if (copy := self._copy(own)) is not None}
        _spread(places, links)
        places = {index: (cue, 0) for index, cue in enumerate(cues) if cue != _UNSAID} | places
        _spread(places, links)

        def key(index: int) -> tuple[object, ...]:
            nameless = ["" if place in variables[index] else token for place, token in enumerate(tokens[index])]
            return places.get(index, (_UNSAID, 0)), cues[index], nameless, tokens[index]

        return [conjuncts[index] for index in sorted(range(len(conjuncts)), key=key)]

    def arrange_triples(self, written: list[Items]) -> list[Items]:
        """A statement stands where its first predicate is said. Each of its lists is put in order too."""
        statements = {index: read for index, items in enumerate(written) if (read := Statement.read(items))}
        copies = {index: self._copy(flatten(own.objects)) for index, own in statements.items()}
        taken: set[int] = set()
        said: dict[int, dict[Items, float]] = {}
        # Those with a copied object choose first, as they know which mention of a word is theirs.
        for index in sorted(statements, key=lambda index: (copies[index] is None, flatten(written[index]))):
            _, predicates, objects = statements[index]
            said[index] = {term: self._take(term, copies[index], taken) for term in (*predicates, *objects)}
        places = {index: min(own.values()) for index, own in said.items()}
        arranged = list(written)
        for index, statement in statements.items():
            others = [other for other in statements if other != index]

            def place(term: Items, index: int = index, others: list[int] = others) -> tuple[float, list[str]]:
                """A variable is said where another statement describes it."""
                described = min((places[other] for other in others if term[0] in written[other]), default=inf)
                own = self.copies.get(str(term[0]), said[index].get(term, inf))
                return (described if own == inf else own), flatten(term)

            arranged[index] = Statement(*[sorted(terms, key=place) for terms in statement]).items()
        # Anything else keeps its place, since a triple may not pass OPTIONAL or BIND. Filters can go last.
        runs, run = [], 0
        for index, items in enumerate(written):
            is_fixed = index not in statements and str(items[0]).lower() != "filter"
            runs.append(run + is_fixed)
            run += 2 * is_fixed

        def key(index: int) -> tuple[object, ...]:
            return runs[index], index not in statements, places.get(index, inf), flatten(arranged[index])

        return [arranged[index] for index in sorted(range(len(written)), key=key)]

    def _take(self, term: Items, near: int | None, taken: set[int]) -> float:
        """The mention nearest to a word, or without one the first that no other statement has."""
        if (copy := self._copy(flatten(term))) is not None:
            return copy
        if not (cues := self._cues(flatten(term))):
            return inf
        chosen = min(cues, key=lambda cue: (cue in taken, cue if near is None else abs(cue - near)))
        taken.add(chosen)
        return chosen


def _find(text: str, words: list[str]) -> int | None:
    wanted = words_of(text)
    starts = (start for start in range(len(words)) if words[start : start + len(wanted)] == wanted)
    return next(starts, None) if wanted and wanted[0] in words else None


def _spread(places: dict[int, tuple[int, int]], links: Sequence[set[str]]) -> None:
    """Place each conjunct just before a placed one with which it shares a variable."""
    while True:
        reached = {
            index: min(near)
            for index, own in enumerate(links)
            if index not in places and (near := [place for other, place in places.items() if own & links[other]])
        }
        if not reached:
            return
        places |= {index: (word, depth - 1) for index, (word, depth) in reached.items()}


REWRITE = Order
