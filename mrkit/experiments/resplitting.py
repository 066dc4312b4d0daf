"""Splits of the experiments' own: seeded, alike in every notation of a corpus, and by template if asked."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scipy.cluster.hierarchy import DisjointSet

from metric_iss.inputs import Candidate
from metric_iss.templates import Templates
from mr_corpora.rows import Row
from mr_corpora.source_kinds import Source
from mr_corpora.splits import Splits
from mr_forms import Formalism
from mr_forms.utterances import utterance_key

# The rows of one notation, by their question's key.
Questions = Mapping[str, Row]


@dataclass(frozen=True)
class GivenRows(Source):
    given: Splits = field(default_factory=dict)

    @classmethod
    def like(cls, source: Source, given: Splits) -> GivenRows:
        return cls(source.name, source.formalism, None, given, schema=source.stated_schema())

    @property
    def splits(self) -> list[str]:
        return list(self.given)

    def _read(self, split: str, with_utterances: bool) -> list[Row]:
        return self.given[split]


def shared_questions(sources: Sequence[Source], splits: Sequence[str]) -> list[Questions]:
    """For each source, its first row of every question that all of them have, in the same order."""
    found = []
    for source in sources:
        rows = [row for split in splits if split in source.splits for row in source.rows(split, with_utterances=True)]
        found.append({utterance_key(row.utterance): row for row in reversed(rows)})
    keys = sorted(set(found[0]).intersection(*found))
    return [{key: rows[key] for key in keys} for rows in found]


def template_groups(notations: Sequence[tuple[Sequence[Row], Formalism]]) -> list[int]:
    """A number for each question. Two have the same if they share a template in any notation, even through others."""
    linked = DisjointSet(range(len(notations[0][0])))
    for rows, formalism in notations:
        templates = Templates(Candidate([row.target for row in rows], formalism), skip_invalid=False)
        first_of_template: dict[int, int] = {}
        for index, template in enumerate(templates.unit_of_row.tolist()):
            linked.merge(first_of_template.setdefault(template, index), index)
    numbers: dict[int, int] = {}
    return [numbers.setdefault(linked[index], len(numbers)) for index in linked]


def rows_of_new_templates(groups: Sequence[int], room: int, seed: int, largest: int | None = None) -> set[int]:
    """The indices of at most `room` rows, in whole groups. One `largest` group could otherwise decide the score."""
    sizes, held = Counter(groups), set()
    for group in random.Random(seed).sample(sorted(sizes), len(sizes)):
        if sizes[group] <= min(room, largest or room):
            held.add(group)
            room -= sizes[group]
    return {index for index, group in enumerate(groups) if group in held}
