"""A task as any release stored it, brought to today's format one step at a time."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

from mr_forms.notation import Notation
from pointer_parser.runtime.errors import InputError

FORMAT_VERSION = 3

StoredTask = dict[str, Any]


def migrate_task(stored: Mapping[str, Any], format_version: int) -> StoredTask:
    if format_version > FORMAT_VERSION:
        raise InputError(
            f"This parser is stored in format {format_version}, but this mrkit reads formats up to {FORMAT_VERSION}. "
            "Upgrade mrkit."
        )
    task = dict(stored)
    for version in range(format_version, FORMAT_VERSION):
        task = _MIGRATIONS[version](task)
    return task


def stored_segmenter(config: Mapping[str, Any]) -> str:
    """Before format 3 a parser stored only whether "7pm" is two words, and its code held the pattern."""
    if config.get("segmenter"):
        return str(config["segmenter"])
    unspaced = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
    word = rf"(?:[^\W{unspaced}]|[\u0300-\u036f\u0900-\u0dff])+|[^\s\x00-\x1f]"
    return rf"[0-9]+(?!(?i:st|nd|rd|th|s)\b)(?=[A-Za-z]+\b)|{word}" if config.get("parts_units") else word


def _from_format_1(task: StoredTask) -> StoredTask:
    """Format 1 stored only a notation's name. Its folders carry their own code, so only mrkit itself gets here."""
    registry = importlib.import_module("mr_forms.registry")
    name = task["formalism"] if registry.is_built_in(task["formalism"]) else task["notation"]
    notation: Notation = registry.notation_named(name)
    # These learned to copy operators, and several neighbouring values in one run.
    if notation.name in ("lambda", "prolog", "sexpr", "sparql"):
        notation = replace(notation, bare=Notation.bare)
    return task | {"notation": notation.to_data(), "formalism": PureWindowsPath(task["formalism"]).name}


def _from_format_2(task: StoredTask) -> StoredTask:
    # These were checksums of the rows' words.
    task.pop("cues", None)
    # Of what the rows showed about the order of tokens, only a call's keywords still steer the search.
    syntax = task.pop("syntax", None)
    if syntax and syntax["keys"] and task["notation"]["name"] == "term":
        task["arguments"] = {"keys": syntax["keys"], "repeated_keys": syntax["repeated_keys"]}
    task["calibration"] = migrate_calibration(task.get("calibration") or {})
    if schema := task.get("schema"):
        renamed = [
            {key.replace("spellings", "literals"): part for key, part in rule.items()} for rule in schema["rules"]
        ]
        task["schema"] = schema | {"rules": renamed}
    if task.get("copying"):
        rules = task["copying"] = dict(task["copying"])
        rules["all_words"] = rules.pop("all")
        # Numbers had no rule of their own. Rows that took "8:15" or "5/6" apart did so at any such mark.
        marks = [mark for mark in rules["cuts"] if rules["all_words"] or mark in ":/"]
        rules["value_cuts"] = {"*": [joint for mark in marks for joint in (f"0 {mark}", f"{mark} 0")]}
    return task


def migrate_calibration(stored: Mapping[str, Any]) -> dict[str, Any]:
    """An unfinished run stores these outside its tasks, with no format beside them."""
    scope = dict(stored.get("scope") or {})
    if "landmarks" in scope:
        scope |= {"prototypes": scope.pop("landmarks"), "are_means": False}
    return {**stored, "scope": scope}


# By the format that each starts from.
_MIGRATIONS: dict[int, Callable[[StoredTask], StoredTask]] = {1: _from_format_1, 2: _from_format_2}
