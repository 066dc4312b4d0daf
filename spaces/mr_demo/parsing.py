"""What the Parse tab shows."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from mr_corpora.catalog import CORPORA
from mr_corpora.splits import DEV
from mr_demo.answers import Answers
from mr_demo.limits import MAX_UTTERANCE
from mr_demo.rendering import render
from mr_forms import FormError, drawing
from pointer_parser.runtime.errors import InputError
from pointer_parser.storage.formalism import formalism_of
from pointer_parser.storage.loading import find_folder, load_parser
from pointer_parser.storage.private import saved_rows
from pointer_parser.storage.records import load_record

_EXAMPLES = tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8"))
_ALTERNATIVES = 4
_OWN_EXAMPLES = 3


def _stretches(utterance: str, copied: Sequence[Sequence[int]]) -> Iterator[tuple[str, bool]]:
    """The utterance in parts, each with whether it was copied. Copied neighbours are one part."""
    merged: list[list[int]] = []
    for start, end in copied:
        if merged and not utterance[merged[-1][1] : start].strip():
            merged[-1][1] = end
        else:
            merged.append([start, end])
    position = 0
    for start, end in merged:
        yield from [(utterance[position:start], False), (utterance[start:end], True)]
        position = end
    yield utterance[position:], False


def _checked(utterance: str | None) -> str:
    if not utterance or utterance.isspace():
        raise InputError("Type a question.")
    if len(utterance) > MAX_UTTERANCE:
        raise InputError(f"The question has {len(utterance):,} characters, past the limit of {MAX_UTTERANCE:,}.")
    return utterance


class Parser:
    def __init__(
        self,
        model: str | os.PathLike[str],
        device: str | None = None,
        lexicon: str | None = None,
        show_rows: bool = False,
    ) -> None:
        self.folder, self.show_rows = find_folder(model), show_rows
        self.parser = load_parser(self.folder, device, lexicon)
        self.tasks = self.parser.task_names
        self.formalisms = {task.name: formalism_of(task) for task in self.parser.tasks}
        about = load_record(self.folder)["tasks"]
        self.corpora = {task: (about.get(task, {}).get("corpus") or "").partition("/")[0] for task in self.tasks}
        self.answers = Answers(self.corpora, self.formalisms)

    def siblings(self, task: str) -> list[str]:
        """The task, and those that write its corpus in other formalisms."""
        corpus = self.corpora[task]
        has_formalisms = corpus in CORPORA and not CORPORA[corpus].default
        return [
            task,
            *(other for other in self.tasks if has_formalisms and other != task and self.corpora[other] == corpus),
        ]

    def examples(self) -> list[list[str]]:
        """Pairs of an utterance and a task. A task from a file shows some of its dev rows, if it is asked to."""
        found: dict[str, list[str]] = {}
        for index, task in enumerate(self.tasks):
            utterances = _EXAMPLES.get(self.corpora[task], [])
            if self.show_rows and not utterances:
                utterances = [row.utterance for row in saved_rows(self.folder, index, DEV)[:_OWN_EXAMPLES]]
            for utterance in utterances:
                found.setdefault(f"{self.corpora[task] or task} {utterance}", [utterance, task])
        return list(found.values())

    def parse(self, utterance: str | None, task: str | None) -> dict[str, Any]:
        """The parser's own fields, and `answer`."""
        parse = self.parser(_checked(utterance), task=task, n_best=_ALTERNATIVES)
        return {**parse, "answer": self.answers.of(parse)}

    def _card(self, utterance: str, task: str) -> str:
        parse = self.parse(utterance, task)
        try:
            tree = Markup(*drawing.draw(drawing.boxes(self.formalisms[task].parse(parse["form"]))))
        except FormError:
            tree = Markup()
        return render("card", {**parse, "tree": tree, "stretches": list(_stretches(utterance, parse["copied"]))})

    def cards(self, utterance: str | None, task: str | None) -> Iterator[list[str]]:
        """All cards, at once and then after each parse, so that the chosen task does not wait for its siblings."""
        try:
            question, siblings = _checked(utterance), self.siblings(self.tasks[self.parser.task_index(task)])
            cards = [render("waiting_card", sibling, question) for sibling in siblings]
            yield list(cards)
            for index, sibling in enumerate(siblings):
                cards[index] = self._card(question, sibling)
                yield list(cards)
        except InputError as error:
            yield [render("mistake", str(error))]
