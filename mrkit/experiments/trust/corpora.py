"""The study's corpora and notations, and the rows that each run sees."""

from __future__ import annotations

import random
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mr_corpora.rows import Row
from mr_corpora.source import parse_source
from mr_corpora.source_kinds import Source
from mr_corpora.splits import DEV, TRAIN
from mrkit.experiments.resplitting import rows_of_new_templates, shared_questions, template_groups

EXPLORING, CONFIRMING = ROLES = ("exploring", "confirming")
RANDOM, TEMPLATE = KINDS = ("random", "template")
_MOST_QUESTIONS = 3000
# Of each kind.
_HELD_SHARE = 1 / 6


class Notation(NamedTuple):
    source: str
    rewrites: tuple[str, ...]

    @classmethod
    def named(cls, name: str) -> Notation:
        source, _, rewrites = name.partition("+")
        return cls(source, tuple(filter(None, rewrites.split(","))))


class Fold(NamedTuple):
    train: list[Row]
    # By kind: the rows, and the number of each one's template.
    held_out: dict[str, list[Row]]
    templates: dict[str, list[int]]


@dataclass(frozen=True)
class Corpus:
    name: str
    role: str
    seeds: int
    notations: Sequence[str]
    new_templates_in_dev: bool = False

    @cached_property
    def sources(self) -> dict[str, Source]:
        return {name: parse_source(name) for name in dict.fromkeys(Notation.named(n).source for n in self.notations)}

    def _sample(self, split: str, most: int) -> dict[str, list[Row]]:
        shared = shared_questions(list(self.sources.values()), [split])
        keys = random.Random(0).sample(list(shared[0]), min(len(shared[0]), most))
        return {name: [rows[key] for key in keys] for name, rows in zip(self.sources, shared, strict=True)}

    @cached_property
    def rows(self) -> dict[str, list[Row]]:
        """By source: the same training questions in the same order. No corpus's test rows are used."""
        return self._sample(TRAIN, _MOST_QUESTIONS)

    @cached_property
    def _all(self) -> tuple[dict[str, list[Row]], list[int]]:
        """The rows, then any dev rows that stand for new templates, and the template of each."""
        dev = self._sample(DEV, self._room) if self.new_templates_in_dev else {}
        rows = {name: own + dev.get(name, []) for name, own in self.rows.items()}
        return rows, template_groups([(own, self.sources[name].formalism) for name, own in rows.items()])

    @property
    def _room(self) -> int:
        return round(_HELD_SHARE * len(next(iter(self.rows.values()))))

    def fold(self, source: str, seed: int) -> Fold:
        """One parser serves both kinds of split, since both are held out from it. Each seed draws them anew."""
        rows, groups, room = self._all[0][source], self._all[1], self._room
        if self.new_templates_in_dev:
            by_template = set(range(len(self.rows[source]), len(rows)))
        else:
            by_template = rows_of_new_templates(groups, room, seed, largest=room // 8)
        rest = [index for index in range(len(rows)) if index not in by_template]
        rest = random.Random(seed).sample(rest, len(rest))
        held = {RANDOM: rest[:room], TEMPLATE: sorted(by_template)}
        return Fold(
            [rows[index] for index in rest[room:]],
            {kind: [rows[index] for index in own] for kind, own in held.items()},
            {kind: [groups[index] for index in own] for kind, own in held.items()},
        )


def listed_corpora() -> list[Corpus]:
    listed = tomllib.loads(Path(__file__).with_name("notations.toml").read_text(encoding="utf-8"))
    return [Corpus(name, **settings) for name, settings in listed.items()]
