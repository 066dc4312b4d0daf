"""Rasa's NLU data. Its examples are the rows, and its synonyms and lookup tables the lexicon."""

from __future__ import annotations

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mr_corpora.files.json_values import as_text
from mr_corpora.files.text import decode, read_bytes
from mr_corpora.formats.calls import JSON, Contents, Entry, call_form
from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.errors import listing, shorten
from mr_forms.utterances import utterance_key

if TYPE_CHECKING:
    from yaml import Node

logger = logging.getLogger("mrkit")

_SUFFIXES = (".yml", ".yaml")
_KINDS = ("intent", "synonym", "lookup", "regex")
_NLU = re.compile(r"""^["']?nlu["']?\s*:""", re.MULTILINE)
# [words](entity), [words](entity:value), [words]{"entity": …} and [words][{…}, {…}].
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\(([^():]+)(?::([^()]+))?\)|(\{[^{}]*\}|\[\s*\{[^\[\]]*\]))")
_BROKEN_ENTITY = re.compile(r"\][({]")


class _Example(NamedTuple):
    """Of an intent, a synonym, a lookup table or a regex, which has this name."""

    name: str
    text: str
    path: str
    line: int


class _Mention(NamedTuple):
    entity: str
    slot: str
    words: str
    value: Any


def is_rasa(text: str, suffix: str) -> bool:
    return suffix in _SUFFIXES or _NLU.search(text) is not None


def paths_in(folder: Path) -> list[Path]:
    """The YAML files, in subfolders too, as Rasa reads them. Of a project only `data`, since tests lie beside it."""
    is_project = (folder / "data").is_dir() and (folder / "config.yml").is_file()
    found = (folder / "data" if is_project else folder).rglob("*.y*ml")
    return sorted(path for path in found if path.suffix in _SUFFIXES and path.is_file())


def files_in(folder: Path, encoding: str | None) -> dict[str, str]:
    """The text of each NLU file. Stories and rules may lie beside them."""
    texts = {str(path): decode(read_bytes(path), str(path), encoding, True) for path in paths_in(folder)}
    return {path: text for path, text in texts.items() if _NLU.search(text)}


def read(texts: Mapping[str, str]) -> Contents:
    examples: dict[str, list[_Example]] = {kind: [] for kind in _KINDS}
    for path, text in texts.items():
        for kind, example in _examples(text, path):
            examples[kind].append(example)
    # Rasa writes a synonym's value in place of its words, whatever the entity.
    meant = {example.text.lower(): example.name for example in examples["synonym"]}
    rows, shown = [], []
    for example in examples["intent"]:
        utterance, mentions = _ENTITY.sub(r"\1", example.text), list(_mentions(example, meant))
        if _BROKEN_ENTITY.search(utterance):
            raise MrkitError(f"{example.path}, line {example.line}: an entity is malformed. Write [words](entity).")
        form = call_form(example.name, [(mention.slot, mention.value) for mention in mentions])
        rows.append(Row(utterance, form, example.path, example.line, {"intent": example.name}, spans_lines=False))
        shown += [(mention, utterance) for mention in mentions]

    lexicon = _lexicon(examples["synonym"], examples["lookup"], meant, shown)
    values, entities = {entry.value for entry in lexicon}, {mention.entity for mention, _ in shown}
    unused = [example.name for example in examples["synonym"] if example.name not in values]
    unused += [example.name for example in examples["lookup"] if example.name not in entities]
    name = next(iter(texts))
    if unused := list(dict.fromkeys(unused)):
        problem = "%s: left out %d synonyms or lookup tables that fit no example's entity: %s."
        logger.info(problem, name, len(unused), listing(unused))
    if examples["regex"]:
        logger.info("%s: left out %d regular expressions.", name, len(examples["regex"]))
    return Contents(rows, JSON, lexicon=lexicon)


def _examples(text: str, path: str) -> Iterator[tuple[str, _Example]]:
    import yaml

    try:
        # Nodes know their lines, and leave an intent such as `yes` a string.
        nlu = _members(yaml.compose(text, yaml.BaseLoader)).get("nlu")
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise MrkitError(f"{place}: not valid YAML: {getattr(error, 'problem', 'it cannot be read')}.") from None
    if nlu is None or nlu.id != "sequence":
        raise MrkitError(f"{path} has no list under 'nlu'. Of YAML, only Rasa's NLU data is read.")
    seen: set[Node] = set()
    for item in nlu.value:
        members = _members(item)
        kind = next((kind for kind in _KINDS if kind in members and members[kind].id == "scalar"), None)
        if kind is None or not members[kind].value or "examples" not in members:
            problem = f"an item under 'nlu' needs 'examples', and a name under one of: {', '.join(_KINDS)}"
            raise MrkitError(f"{path}, line {item.start_mark.line + 1}: {problem}.")
        for line, example in _lines(members["examples"], path, seen):
            yield kind, _Example(members[kind].value.strip(), example, path, line)


def _members(node: Node | None) -> dict[str, Node]:
    pairs = node.value if node and node.id == "mapping" else ()
    return {key.value: member for key, member in pairs if key.id == "scalar"}


def _lines(examples: Node, path: str, seen: set[Node]) -> Iterator[tuple[int, str]]:
    """Each example after its line: from a block of lines that start with a dash, or from a list."""
    is_block = examples.id == "scalar"
    for item in [examples] if is_block else examples.value if examples.id == "sequence" else [examples]:
        node = _members(item).get("text", item)
        start = node.start_mark.line + 1
        # Aliases could unfold a small file to any size.
        if node.id != "scalar" or node in seen:
            raise MrkitError(f"{path}, line {start}: write each example once, on a line that starts with '- '.")
        seen.add(node)
        if is_block and getattr(node, "style", None) == ">":
            raise MrkitError(f"{path}, line {start}: '>' runs the examples into one. Write 'examples: |'.")
        if not is_block:
            yield start, " ".join(node.value.split())
            continue
        for number, line in enumerate(map(str.strip, node.value.split("\n")), start + 1):
            if line.startswith("-") and line[1:].strip():
                yield number, line[1:].strip()
            elif line.strip("-") and not line.startswith("#"):
                raise MrkitError(f"{path}, line {number}: an example must start with '- ': '{shorten(line)}'.")


def _mentions(example: _Example, meant: Mapping[str, str]) -> Iterator[_Mention]:
    for words, entity, value, details in _ENTITY.findall(example.text):
        try:
            marks = json.loads(details) if details else {"entity": entity.strip(), "value": value.strip()}
            for mark in marks if isinstance(marks, list) else [marks]:
                # A role tells two slots of one entity apart, as a trip's two cities.
                slot = "_".join(filter(None, [mark["entity"].strip(), mark.get("role")]))
                given = mark.get("value")
                yield _Mention(
                    mark["entity"], slot, words, meant.get(words.lower(), words) if given in (None, "") else given
                )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            problem = f"'{shorten(details, 60)}' must be JSON with an \"entity\""
            raise MrkitError(f"{example.path}, line {example.line}: {problem}.") from None


def _lexicon(
    synonyms: Sequence[_Example],
    lookups: Sequence[_Example],
    meant: Mapping[str, str],
    shown: Sequence[tuple[_Mention, str]],
) -> list[Entry]:
    slots_of_entity: dict[str, dict[str, None]] = defaultdict(dict)
    slots_of_value: dict[str, dict[str, None]] = defaultdict(dict)
    entries = []
    for mention, utterance in shown:
        value = as_text(mention.value)
        slots_of_entity[mention.entity][mention.slot] = None
        if value != mention.words:
            entries.append(Entry(mention.slot, value, mention.words, utterance))
    for mention, _ in shown:
        slots_of_value[as_text(mention.value).lower()] |= slots_of_entity[mention.entity]
    for example in lookups:
        value = meant.get(example.text.lower(), example.text)
        slots_of_value[value.lower()] |= slots_of_entity[example.name]
        entries += [Entry(slot, value) for slot in slots_of_entity[example.name]]
    for example in synonyms:
        entries += [Entry(slot, example.name, example.text) for slot in slots_of_value[example.name.lower()]]
    return _unambiguous(entries)


def _unambiguous(entries: Sequence[Entry]) -> list[Entry]:
    """Without the synonyms that mean two values of one slot, such as "there"."""
    meanings = defaultdict(set)
    for slot, value, synonym, _ in entries:
        for phrase in (value, synonym or value):
            meanings[slot, utterance_key(phrase)].add(utterance_key(value))
    return [
        entry for entry in entries if not entry.synonym or len(meanings[entry.slot, utterance_key(entry.synonym)]) == 1
    ]
