"""A baseline's vocabularies, and rows as their ids."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from mrkit.experiments.baselines.copy_styles import learn_styles, spans_of, words_of
from mrkit.experiments.baselines.derivations import LEAF, ROOT, Deriver, Slot, Step

PADDING, UNKNOWN = 0, 1
# Words that begin alike share a second vector, which stands in for stemming.
_STEM = 4
# A token that can always be copied is left to copying, unless it is in this share of the rows.
_COMMON = 0.02


@dataclass
class Encoded:
    words: list[int]
    stems: list[int]
    # The step that each style makes of each span, or -1 for a span that does not exist.
    copies: list[list[int]]
    # The steps that only a copy can give, each with its style. Their ids follow those of the known steps.
    novel: list[tuple[Step, int]]
    # Of a training row: the id of each step, the id that it is fed back as, and the slot that it fills.
    targets: list[int] = field(default_factory=list)
    fed: list[int] = field(default_factory=list)
    slots: list[int] = field(default_factory=list)


class Numbering:
    def __init__(self, deriver: Deriver, utterances: Sequence[str], forms: Sequence[str]) -> None:
        self.deriver = deriver
        said = [words_of(utterance) for utterance in utterances]
        derivations = [deriver.steps(form) for form in forms]
        self.longest = max(map(len, derivations))
        self.words = _numbered([word for words in said for word in words])
        self.stems = _numbered([word[:_STEM] for words in said for word in words])
        leaves = [{str(step.rule[0]) for step in steps if step.kind == LEAF} for steps in derivations]
        self.styles = learn_styles(zip(said, leaves, strict=True))
        self.steps = self._known_steps(said, derivations)
        self._step_ids = {step: index for index, step in enumerate(self.steps)}

        kinds: defaultdict[Slot, set[str]] = defaultdict(set)
        for steps in derivations:
            for slot, step in zip(self._slots(steps), steps, strict=True):
                kinds[slot].add(step.kind)
        self.slots = {slot: index for index, slot in enumerate(kinds)}
        # A slot takes the kinds of step that it took in training. Each style's copy comes after the known steps.
        choices = [*(step.kind for step in self.steps), *[LEAF] * len(self.styles)]
        self.allowed = [[kind in seen for kind in choices] for seen in kinds.values()]

    def _copies(self, words: Sequence[str]) -> list[list[Step | None]]:
        spans = spans_of(words)
        return [[Step(LEAF, (each.write(span),)) if span else None for span in spans] for each in self.styles]

    def _known_steps(self, said: Sequence[Sequence[str]], derivations: Sequence[Sequence[Step]]) -> list[Step]:
        rows_with: Counter[Step] = Counter()
        needed: set[Step] = set()
        for words, steps in zip(said, derivations, strict=True):
            rows_with.update(dict.fromkeys(steps, 1))
            needed |= set(steps).difference(*self._copies(words))
        return [step for step, rows in rows_with.items() if step in needed or rows >= _COMMON * len(said)]

    def _slots(self, steps: Sequence[Step]) -> list[Slot]:
        open_slots, filled = [ROOT], []
        for step in steps:
            filled.append(open_slots[-1])
            self.deriver.advance(open_slots, step)
        return filled

    def encode(self, utterance: str, form: str | None = None) -> Encoded:
        words = words_of(utterance)
        ids, novel = dict(self._step_ids), []
        copies = self._copies(words)
        for style, steps in enumerate(copies):
            for step in steps:
                if step and step not in ids:
                    ids[step] = len(ids)
                    novel.append((step, style))
        row = Encoded(
            [self.words.get(word, UNKNOWN) for word in words],
            [self.stems.get(word[:_STEM], UNKNOWN) for word in words],
            [[ids[step] if step else -1 for step in steps] for steps in copies],
            novel,
        )
        if form is not None:
            derivation = self.deriver.steps(form)
            row.targets = [ids[step] for step in derivation]
            row.fed = [self.decode(row, target)[1] for target in row.targets]
            row.slots = [self.slots[slot] for slot in self._slots(derivation)]
        return row

    def decode(self, row: Encoded, target: int) -> tuple[Step, int]:
        """The step with that id, and the id that it is fed back as: its own, or its style's."""
        if target < len(self.steps):
            return self.steps[target], target
        step, style = row.novel[target - len(self.steps)]
        return step, len(self.steps) + style


def _numbered(items: Sequence[str]) -> dict[str, int]:
    return {item: index for index, item in enumerate(dict.fromkeys(items), start=UNKNOWN + 1)}
