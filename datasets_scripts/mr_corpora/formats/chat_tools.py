"""The tools that the rows of a file offer, as one list."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterable
from itertools import product
from typing import Any

from mr_forms.errors import listing

logger = logging.getLogger("mrkit")

_PARAMETERS = ("parameters", "input_schema", "inputSchema")


def merged_tools(offers: Iterable[Any], path: str) -> list[Any]:
    """Each tool once. One that the rows define in several ways may be called in any of them."""
    versions: dict[str, dict[str, Any]] = {}
    for offer in offers:
        for given in offer if isinstance(offer, list) else [offer] if offer else ():
            tool = given.get("function") or given if isinstance(given, dict) else given
            name = tool.get("name") if isinstance(tool, dict) else None
            # What has no name is left for the schema's reader to judge.
            key = name if isinstance(name, str) else json.dumps(tool, default=str)
            versions.setdefault(key, {}).setdefault(json.dumps(_parameters(tool), sort_keys=True, default=str), tool)
    if differing := [name for name, own in versions.items() if len(own) > 1]:
        logger.info("%s: the rows define %s in several ways, and each is allowed.", path, listing(differing))
    return [_either(list(own.values())) for own in versions.values()]


def _parameters(tool: Any) -> Any:
    return next((tool[key] for key in _PARAMETERS if tool.get(key)), {}) if isinstance(tool, dict) else {}


def _either(versions: list[Any]) -> Any:
    if len(versions) == 1:
        return versions[0]
    ways = [_parameters(tool) or {"type": "object", "properties": {}} for tool in versions]
    either: dict[str, Any] = {"anyOf": ways}
    # References are resolved from the root.
    for way, key in product(ways, ("$defs", "definitions")):
        if isinstance(way, dict) and isinstance(way.get(key), dict):
            either[key] = either.get(key, {}) | way[key]
    return {key: item for key, item in versions[0].items() if key not in _PARAMETERS} | {"parameters": either}
