"""ISS rewards a notation for throwing meaning away, so candidates are checked for questions that they merge."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from metric_iss.alignment import Question, rows_by_question
from metric_iss.templates import Templates
from mr_forms import Tree

_Shape = tuple[str, tuple["_Shape", ...]]


@dataclass(frozen=True)
class MergedPair:
    """Two questions with one template in a candidate's `forms`, and two in the `other_forms` of `told_apart_by`."""

    utterances: tuple[str, str]
    forms: tuple[str, str]
    told_apart_by: str
    other_forms: tuple[str, str]


class Merging(NamedTuple):
    """How many questions a candidate merges, and the plainest pair of them."""

    questions: int
    example: MergedPair | None


class _Questions:
    """One candidate's questions, each with the row that stands for it."""

    def __init__(self, name: str, templates: Templates) -> None:
        self.name, self.templates, self.rows = name, templates, rows_by_question(templates)
        self._shapes: dict[int, _Shape] = {}

    def form(self, question: Question) -> str:
        return self.templates.forms[self.rows[question].row]

    def utterance(self, question: Question) -> str:
        assert self.templates.utterances
        return self.templates.utterances[self.rows[question].row]

    def with_one_template(self) -> list[list[Question]]:
        """The shortest questions come first."""
        alike: dict[int, list[Question]] = defaultdict(list)
        for question in sorted(self.rows, key=lambda question: (len(question.key), question)):
            alike[self.rows[question].unit].append(question)
        return [questions for questions in alike.values() if len(questions) > 1]

    def told_apart(self, questions: list[Question]) -> Iterator[tuple[Question, Question]]:
        """The first of these questions, with each that has another shape here."""
        for question in questions[1:]:
            is_same_template = self.rows[question].unit == self.rows[questions[0]].unit
            if not is_same_template and self._shape_of(question) != self._shape_of(questions[0]):
                yield questions[0], question

    def _shape_of(self, question: Question) -> _Shape:
        unit, row = self.rows[question]
        if unit not in self._shapes:
            self._shapes[unit] = _shape(self.templates.template_of(row), self.templates.formalism.conjunctions)
        return self._shapes[unit]


def merged_questions(candidates: Mapping[str, Templates]) -> dict[str, Merging]:
    """For each candidate that has questions in common with another, those that it merges and the other tells apart."""
    read = [_Questions(name, templates) for name, templates in candidates.items()]
    found = {}
    for own in read:
        if others := [other for other in read if other is not own and not other.rows.keys().isdisjoint(own.rows)]:
            found[own.name] = _merging(own, others)
    return found


def _merging(own: _Questions, others: list[_Questions]) -> Merging:
    merged: set[Question] = set()
    pairs = []
    for alike in own.with_one_template():
        for other in others:
            shared = [question for question in alike if question in other.rows]
            apart = list(other.told_apart(shared))
            merged.update(shared if apart else ())
            for first, second in apart:
                utterances = own.utterance(first), own.utterance(second)
                forms, other_forms = ((one.form(first), one.form(second)) for one in (own, other))
                pairs.append(MergedPair(utterances, forms, other.name, other_forms))
    return Merging(len(merged), _plainest(pairs))


def _plainest(pairs: list[MergedPair]) -> MergedPair | None:
    """What several candidates tell apart is less likely a slip in one. Identical forms show a loss best."""
    votes = Counter(pair.utterances for pair in pairs)

    def rank(pair: MergedPair) -> tuple[int, bool, int, tuple[str, str]]:
        return -votes[pair.utterances], pair.forms[0] != pair.forms[1], len("".join(pair.utterances)), pair.utterances

    return min(pairs, key=rank, default=None)


def _shape(node: Tree, conjunctions: Container[str]) -> _Shape:
    """Templates that differ only in the order of conjuncts or tables ask the same."""
    children = [_shape(child, conjunctions) for child in node.children]
    return node.nameless, tuple(sorted(children) if node.label in conjunctions or node.label == "from" else children)
