"""Constrained beam search over a batch, for any engine. A beam of one is greedy search."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from pointer_parser.runtime.actions.vocabulary import END, table_size
from pointer_parser.runtime.arrays import Flags, Floats, Integers
from pointer_parser.runtime.confidence import Summary
from pointer_parser.runtime.decoding.constraints import Constraints, Progress
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import Words


class StepDecoder(Protocol):
    """An engine's decoder, for one batch of utterances that it has encoded."""

    def start(self, rows: Sequence[int]) -> None:
        """Begin afresh, with one beam for each of these rows of the batch."""

    def step(self, fed: Integers, copied: Flags) -> Floats:
        """Log-probabilities of the next action: (rows, beams, actions). The search changes them in place.

        `fed` is (rows, beams, 6): the last action, the word after the last one copied, and the place in the tree.
        `copied` is (rows, beams, words), and flags every word that was copied so far.
        """

    def reorder(self, rows: Sequence[int], origins: Sequence[int]) -> None:
        """Keep these rows of the last step. Each new beam goes on from one of its beams, counted across all rows."""

    def tags(self) -> Floats:
        """For each word, the logits of the symbol under which it is copied: (rows, words, symbols)."""

    def summaries(self) -> list[Summary]:
        """One for each utterance."""


class Hypothesis(NamedTuple):
    actions: tuple[int, ...]
    # Less any penalties.
    log_probability: float
    # False if it was cut short.
    finished: bool = True


class _Beam(NamedTuple):
    progress: Progress
    # Minus infinity for one that only pads a row with fewer beams than others.
    score: float = 0.0
    # The beam of the step before from which this one grew.
    origin: int = 0
    # How many actions it had when it could last have ended.
    complete: int = 0

    @property
    def actions(self) -> tuple[int, ...]:
        return self.progress.prefix.actions

    @property
    def fed(self) -> tuple[int, ...]:
        _, actions, tree, copy, _ = self.progress.prefix
        return actions[-1] if actions else END, copy.stop, *tree.place


class _Candidate(NamedTuple):
    score: float
    origin: int
    action: int


@dataclass
class _Row:
    """The search for one utterance."""

    index: int
    start: Progress
    width: int
    wanted: int
    # Greedy search that gives up unless its form is sure to be the likeliest of all.
    must_be_sure: bool = False
    # The score of the best action that such a search has passed over.
    rival: float = -math.inf
    beams: list[_Beam] = field(default_factory=list)
    found: list[Hypothesis] = field(default_factory=list)

    @property
    def to_beat(self) -> float:
        """A score only falls, so a beam that is not above this is of no use."""
        return self.found[self.wanted - 1].log_probability if len(self.found) >= self.wanted else self.rival


class Search:
    def __init__(self, task: Task) -> None:
        self._task, self._constraints, self._first_pointer = task, Constraints(task), table_size(task)

    def run(
        self, decoder: StepDecoder, batch: Sequence[Words], width: int, wanted: int = 1, max_actions: int | None = None
    ) -> list[list[Hypothesis]]:
        """Each row's hypotheses, best first.

        A greedy form that is likelier than every turn it did not take, as any with a probability over one half is,
        is what the beam would find. Only the other rows get the beam.
        """
        limit, word_count = max_actions or self._task.max_actions, max(map(len, batch))
        tags = decoder.tags() if self._task.follows_tags else [None] * len(batch)
        starts = map(self._constraints.start, batch, tags)
        rows = [_Row(index, start, 1, 1, must_be_sure=True) for index, start in enumerate(starts)]
        if width > 1 and wanted == 1:
            self._search(decoder, rows, word_count, limit)
        rows = [row if row.found else _Row(row.index, row.start, width, wanted) for row in rows]
        if unsure := [row for row in rows if not row.found]:
            self._search(decoder, unsure, word_count, limit)
        return [row.found[:wanted] for row in rows]

    def _search(self, decoder: StepDecoder, live: list[_Row], word_count: int, limit: int) -> None:
        decoder.start([row.index for row in live])
        for row in live:
            row.beams = [_Beam(row.start)]
        copied = np.zeros((len(live), 1, word_count), bool)
        pointers = self._first_pointer + np.arange(word_count)
        for step in range(limit + 1):
            width = copied.shape[1]
            fed = np.array([[beam.fed for beam in row.beams] for row in live], np.int64)
            copied = copied | (fed[..., :1] == pointers)
            scores = self._scores(decoder.step(fed, copied), live)
            may_end = np.isfinite(scores[..., END]).tolist()
            for row, candidates, ends in zip(live, _best(scores, 2 * live[0].width), may_end, strict=True):
                self._grow(row, candidates, ends, is_last=step == limit)

            kept = [slot for slot, row in enumerate(live) if row.beams]
            if not kept:
                return
            live = [live[slot] for slot in kept]
            new_width = max(len(row.beams) for row in live)
            origins = []
            for slot, row in zip(kept, live, strict=True):
                row.beams += [_Beam(row.start, -math.inf)] * (new_width - len(row.beams))
                origins += [slot * width + beam.origin for beam in row.beams]
            is_unchanged = new_width == width and origins == list(range(len(fed) * width))
            if not is_unchanged:
                decoder.reorder(kept, origins)
                copied = copied.reshape(-1, len(pointers))[origins].reshape(len(live), new_width, -1)

    def _scores(self, log_probabilities: Floats, live: list[_Row]) -> Floats:
        """The log-probability of each beam with each action added: minus infinity for one that is not allowed."""
        for row, of_row in zip(live, log_probabilities, strict=True):
            for beam, of_beam in zip(row.beams, of_row, strict=True):
                if beam.score > -math.inf:
                    self._constraints.apply(of_beam, beam.progress)
        so_far = np.array([[[beam.score] for beam in row.beams] for row in live], np.float32)
        return log_probabilities + so_far

    def _grow(self, row: _Row, candidates: list[_Candidate], may_end: list[bool], is_last: bool) -> None:
        if row.must_be_sure:
            row.rival = max(row.rival, candidates[1].score)
        grown: list[_Beam] = []
        for score, origin, action in candidates:
            if not score > row.to_beat or len(grown) == row.width:
                break
            beam = row.beams[origin]
            if action == END:
                self._finish(row, beam, score)
                continue
            progress = self._constraints.advance(beam.progress, action)
            complete = len(beam.actions) if may_end[origin] else beam.complete
            grown.append(_Beam(progress, score, origin, complete))
        if is_last:
            grown = []
        if not grown and not row.found and not row.must_be_sure:
            # It has run out of steps or of choices, and goes back to where it could have ended.
            row.found = [
                Hypothesis(beam.actions[: None if ends else beam.complete or None], beam.score, False)
                for beam, ends in zip(row.beams, may_end, strict=True)
                if beam.score > -math.inf
            ]
        row.beams = grown

    def _finish(self, row: _Row, beam: _Beam, score: float) -> None:
        score -= self._constraints.final_penalty(beam.progress)
        if score > row.rival:
            row.found.append(Hypothesis(beam.actions, score))
            row.found.sort(key=lambda hypothesis: -hypothesis.log_probability)


def _best(scores: Floats, count: int) -> list[list[_Candidate]]:
    """Each row's best `count` continuations, best first."""
    rows, _, actions = scores.shape
    flat = scores.reshape(rows, -1)
    count = min(count, flat.shape[1])
    chosen = flat.argpartition(-count)[:, -count:]
    values = flat[np.arange(rows)[:, None], chosen]
    return [
        sorted((_Candidate(value, *divmod(index, actions)) for value, index in zip(*row, strict=True)), reverse=True)
        for row in zip(values.tolist(), chosen.tolist(), strict=True)
    ]
