"""What a parser must hold of the data that it learned from, so that its owner sees that before it is published."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from mr_forms.errors import printable, shorten
from pointer_parser.runtime.task import Task, read_tasks
from pointer_parser.storage.loading import read_config
from pointer_parser.storage.records import load_record

logger = logging.getLogger("mrkit")

_MOST_SHOWN = 200
_STRING_OR_NAME = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|[^\s()\[\]{},"']+""")

# By task, and then by kind.
OwnValues = dict[str, dict[str, list[str]]]


def own_values(folder: Path) -> OwnValues | None:
    """None if the parser is known to have learned from public corpora alone."""
    if not load_record(folder)["own_data"]:
        return None
    config = read_config(folder)
    tasks = read_tasks(config["tasks"], config["format_version"])
    return {task.name: {"constants": _constants(task), "lexicon": _lexicon(task)} for task in tasks}


def _constants(task: Task) -> list[str]:
    """Strings and numbers come before the names of predicates, which are less often private."""
    texts = [symbol.inside + symbol.text + symbol.leaves for symbol in task.symbols]
    found = {token for text in texts for token in _STRING_OR_NAME.findall(text)} | set(_in_rewrites(task))
    telling = (token for token in found if any(map(str.isalnum, token)))
    return sorted(telling, key=lambda token: (not re.search(r"""['"\d]""", token), token))


def _in_rewrites(task: Task) -> Iterator[str]:
    """The constants that rewrites take out of the forms, and the phrases that stand for them."""
    steps = dict(json.loads(task.rewrites.chain)["steps"]) if task.rewrites else {}
    for slot in steps.get("values", {}).get("slots", {}).values():
        for phrase, constant in slot["phrases"].items():
            yield from (f'"{phrase}"', constant)
    for rules in (rules for by_length in steps.get("implied", {}).values() for rules in by_length.values()):
        yield from (token for rule in rules for token in rule["then"] if isinstance(token, str))


def _lexicon(task: Task) -> list[str]:
    return [phrase for values in task.lexicon.slots.values() for entry in values.entries() for phrase in entry]


def show(values: OwnValues) -> None:
    logger.warning("This parser learned from your own data, or does not say from which. Whoever has it can read:")
    for task, kinds in values.items():
        for kind, texts in kinds.items():
            shown = ", ".join(printable(shorten(text, 200)) for text in texts[:_MOST_SHOWN])
            more = f", and {len(texts) - _MOST_SHOWN:,} more, which --json lists" * (len(texts) > _MOST_SHOWN)
            if texts:
                logger.info("  %s, %s: %s%s", printable(task), kind, shown, more)
