"""The tasks of the demo's parsers, and a question's parse in each."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from mr_demo.answers import Answers
from mr_demo.limits import MAX_UTTERANCE
from mr_demo.topics import Topic, topics_of
from mr_forms import Formalism
from pointer_parser.runtime.confidence import Summary
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.parser import Parser
from pointer_parser.runtime.task import ONE_COMMAND, Task, task_index
from pointer_parser.storage.formalism import formalism_of
from pointer_parser.storage.loading import find_folder, load_parser

Model = str | os.PathLike[str]

_ALTERNATIVES = 4
_MOST_SUGGESTED = 3


def checked(utterance: str | None) -> str:
    if not utterance or utterance.isspace():
        raise InputError("Type a question.")
    if len(utterance) > MAX_UTTERANCE:
        raise InputError(f"The question has {len(utterance):,} characters, past the limit of {MAX_UTTERANCE:,}.")
    return utterance


class Parsers:
    def __init__(
        self, models: Sequence[Model], device: str | None = None, lexicon: str | None = None, show_rows: bool = False
    ) -> None:
        """The lexicon is for the last model."""
        self.topics: list[Topic] = []
        self.formalisms: dict[str, Formalism] = {}
        self._parsers: dict[str, Parser] = {}
        self._tasks: dict[str, Task] = {}
        for place, folder in enumerate(map(find_folder, models), 1):
            parser = load_parser(folder, device, lexicon if place == len(models) else None)
            self.topics += topics_of(folder, parser.tasks, show_rows)
            for task in parser.tasks:
                self._parsers[task.name], self.formalisms[task.name] = parser, formalism_of(task)
                self._tasks[task.name] = task
        titles = Counter(topic.title for topic in self.topics)
        for topic in (topic for topic in self.topics if titles[topic.title] > 1):
            topic.title += f" ({topic.tasks[0]})"
        self._topics = {task: topic for topic in self.topics for task in topic.tasks}
        self.answers = Answers({task: topic.corpus for task, topic in self._topics.items()}, self.formalisms)

    def task_named(self, name: str | None) -> str:
        is_default = {task.name: task.is_default for task in self._tasks.values()}
        return list(is_default)[task_index(is_default, name)]

    def topic(self, task: str | None) -> Topic:
        return self._topics[self.task_named(task)]

    def parse(self, utterance: str | None, task: str | None, now: datetime | str | None = None) -> dict[str, Any]:
        """The parser's own fields, and `answer`. Tasks that share their questions agree on what is not covered."""
        text, task = checked(utterance), self.task_named(task)
        parse = self._parsers[task](text, task=task, n_best=_ALTERNATIVES, now=now)
        lead = self._topics[task].tasks[0]
        leading = parse if task == lead else self._parsers[lead](text, task=lead, n_best=_ALTERNATIVES)
        parse["in_scope"] = leading["in_scope"]
        unknown = self.answers.unknown_names(leading) or self.answers.unknown_names(parse)
        return {**parse, "answer": self.answers.of(parse, unknown)}

    def is_no_command(self, utterance: str, task: str) -> bool:
        """Whether it forbids an action or asks about one, for a task that tells."""
        return bool(self._tasks[task].commands) and self._summary(utterance, task).is_no_command > 0.5

    def has_too_many_commands(self, utterance: str, task: str) -> bool:
        """Whether it gives several, where the task's forms hold one."""
        return self._tasks[task].commands == ONE_COMMAND and self._summary(utterance, task).has_several_commands > 0.5

    def _summary(self, utterance: str, task: str) -> Summary:
        parser = self._parsers[task]
        index = parser.task_index(task)
        return parser.engine.encode([parser.read(utterance, index)], index).summaries()[0]

    def topics_covering(self, utterance: str) -> list[Topic]:
        """Those that have it in scope and are more sure than not, the surest first."""
        parses = [self._parsers[topic.tasks[0]](utterance, task=topic.tasks[0]) for topic in self.topics]
        sure = [parse for parse in parses if parse["in_scope"] and (parse["confidence"] or 0) >= 0.5]
        sure.sort(key=lambda parse: -parse["confidence"])
        return [self._topics[parse["task"]] for parse in sure[:_MOST_SUGGESTED]]
