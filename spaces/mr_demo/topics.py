"""A parser's tasks as a visitor meets them: under a plain name, with a line on what they cover, and examples."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mr_corpora.catalog import CORPORA
from mr_corpora.splits import DEV
from mr_forms.errors import shorten
from pointer_parser.runtime.schema.calls import tool_names
from pointer_parser.runtime.task import Task
from pointer_parser.storage.formalism import formalism_of
from pointer_parser.storage.private import saved_rows
from pointer_parser.storage.records import load_record

DESCRIBED = tomllib.loads(Path(__file__).with_name("topics.toml").read_text(encoding="utf-8"))
_OWN_EXAMPLES = 3


@dataclass
class Topic:
    title: str
    about: str
    examples: Sequence[str]
    # Examples of what the parser declines to act on.
    refused: Sequence[str] = ()
    # Empty for the user's own rows.
    corpus: str = ""
    # Those that write the same questions, each in its formalism. The first speaks for all.
    tasks: list[str] = field(default_factory=list)


def topics_of(folder: Path, tasks: Sequence[Task], show_rows: bool) -> list[Topic]:
    """With `show_rows`, a task from a file has some of its dev rows as examples."""
    recorded, topics = load_record(folder)["tasks"], dict[tuple[str, str], Topic]()
    for index, task in enumerate(tasks):
        source = recorded.get(task.name, {}).get("corpus") or ""
        corpus = source.partition("/")[0]
        if described := DESCRIBED.get(source) or DESCRIBED.get(corpus):
            topic = Topic(**described, corpus=corpus)
            topic.refused = topic.refused if task.commands else ()
        else:
            rows = saved_rows(folder, index, DEV)[:_OWN_EXAMPLES] if show_rows else []
            topic = Topic(task.name, _about(task), [row.utterance for row in rows], corpus=corpus)
        has_formalisms = corpus in CORPORA and not CORPORA[corpus].default
        topics.setdefault((corpus, "" if has_formalisms else task.name), topic).tasks.append(task.name)
    return list(topics.values())


def _about(task: Task) -> str:
    if tools := tool_names(task.schema):
        return f"Requests for these tools: {shorten(', '.join(tools), 300)}."
    return f"Questions like those that it was trained on, written as {formalism_of(task).name}."
