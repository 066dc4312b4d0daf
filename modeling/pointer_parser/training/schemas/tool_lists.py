"""Finding the tools, or else the schema, in what an API takes or gives."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mr_forms.errors import shorten
from pointer_parser.training.schemas.dialects import as_draft_2020
from pointer_parser.training.schemas.keywords import ENFORCED, Located
from pointer_parser.training.schemas.parameters import PARAMETER_KEYS, parameters_of

logger = logging.getLogger("mrkit")

# These four are compared without case and underscores, since Google's libraries write both spellings.
_LISTS = ("tools", "functions", "functiondeclarations", "result", "toolconfig", "config")
_WRAPPERS = ("function", "toolspec", "custom")
_FORMATS = (
    *("responseformat", "text", "outputconfig", "outputformat", "generationconfig", "config", "format", "jsonschema"),
    *("schema", "responseschema", "responsejsonschema"),
)
# The entries of Gemini's and Bedrock's lists that are no functions. Other makers give theirs a type.
_BUILT_IN = {
    *("googlesearch", "googlesearchretrieval", "googlemaps", "codeexecution", "urlcontext", "computeruse"),
    *("filesearch", "retrieval", "enterprisewebsearch", "mcpservers", "systemtool", "cachepoint"),
}


class Tool(NamedTuple):
    name: str
    # The namespace that groups it with others, if any.
    namespace: str
    description: str
    parameters: Located


def find_tools(document: Located) -> list[Tool]:
    """None, if it is JSON Schema or holds one in their place."""
    if not _lists_tools(document):
        return []
    entries = list(_entries(document, ""))
    _check_last_page(document)
    built_in = {entry.path: name for entry, _ in entries if (name := _built_in_name(entry.item))}
    tools = [_tool(entry, namespace) for entry, namespace in entries if entry.path not in built_in]
    if not tools and _schema_in(document) is document:
        holds = f"has only built-in tools ({shorten(', '.join(built_in.values()), 100)})" if entries else "is empty"
        raise document.fault(f"the list of tools {holds}.")
    if built_in:
        logger.warning("Left out the tools that are no functions: %s.", shorten(", ".join(built_in.values()), 200))
    return tools


def find_schema(document: Located) -> Located:
    """A request for structured output has the schema inside it."""
    schema = _schema_in(document)
    if not (isinstance(schema.item, dict) and as_draft_2020(schema.item).keys() & ENFORCED):
        raise schema.fault("this is neither JSON Schema, with a type or properties, nor a list of tools.")
    return schema


def _members(part: Located, names: tuple[str, ...], kind: Any) -> list[Located]:
    """Those of its members that have one of these names and are of this kind."""
    keys = part.item if isinstance(part.item, dict) else ()
    return [part.at(key) for key in keys if _folded(key) in names and isinstance(part.item[key], kind)]


def _folded(key: str) -> str:
    return key.replace("_", "").lower()


def _schema_in(part: Located) -> Located:
    is_schema = isinstance(part.item, dict) and "properties" in part.item
    inside = [] if is_schema else _members(part, _FORMATS, dict)
    found = [schema for schema in map(_schema_in, inside) if schema.item.keys() & ENFORCED]
    return found[0] if found else part


def _lists_tools(part: Located) -> bool:
    if not isinstance(part.item, dict):
        return isinstance(part.item, list)
    is_one_tool = _unwrapped(part) is not part or part.item.get("type") == "function" or _has_parameters(part.item)
    return "properties" not in part.item and bool(is_one_tool or _lists_in(part))


def _has_parameters(entry: Any) -> bool:
    return isinstance(entry, dict) and not entry.keys().isdisjoint(PARAMETER_KEYS)


def _lists_in(part: Located) -> list[Located]:
    return [] if _has_parameters(part.item) else list(filter(_lists_tools, _members(part, _LISTS, dict | list)))


def _entries(part: Located, namespace: str) -> Iterator[tuple[Located, str]]:
    """Each with its namespace."""
    if isinstance(part.item, list):
        for child in part.children():
            yield from _entries(child, namespace)
    elif lists := _lists_in(part):
        for inner in lists:
            yield from _entries(inner, _name(part) if part.item.get("type") == "namespace" else namespace)
    else:
        yield part, namespace


def _check_last_page(document: Located) -> None:
    last = document.at(len(document.item) - 1) if isinstance(document.item, list) and document.item else document
    for page in [last, *_members(last, ("result",), dict)]:
        for cursor in _members(page, ("nextcursor",), str):
            if cursor.item:
                raise cursor.fault(
                    "this is one page of a longer list of tools. Add the server's other pages, one a line, "
                    "or remove the cursor to use only these tools."
                )


def _built_in_name(entry: Any) -> str | None:
    """The name of a tool that its maker runs, or that takes free text. None for a function."""
    if not isinstance(entry, dict):
        return None
    kind, name = entry.get("type"), entry.get("name")
    if not isinstance(kind, str):
        keys = [key for key, setting in entry.items() if setting is not None]
        return keys[0] if keys and all(_folded(key) in _BUILT_IN for key in keys) else None
    if kind == "custom":
        tool = _unwrapped(Located(entry)).item
        return None if _has_parameters(tool) else str(tool.get("name", kind))
    if name is None:
        return None if kind in ("function", "object") or "function" in entry else kind
    # Anthropic's have a name, which their type repeats or dates.
    return kind if not _has_parameters(entry) and (kind == name or re.search(r"_\d{8}$", kind)) else None


def _unwrapped(entry: Located) -> Located:
    return next(iter(_members(entry, _WRAPPERS, dict)), entry)


def _tool(entry: Located, namespace: str) -> Tool:
    tool = _unwrapped(entry)
    # A model's own JSON Schema has its name as the title.
    is_model = isinstance(tool.item, dict) and "title" in tool.item and "properties" in tool.item
    name = _name(tool, "title" if is_model else "name")
    description = tool.item.get("description")
    return Tool(
        name, namespace, description if isinstance(description, str) else "", tool if is_model else parameters_of(tool)
    )


def _name(tool: Located, key: str = "name") -> str:
    name = tool.item.get(key) if isinstance(tool.item, dict) else None
    if not (isinstance(name, str) and name):
        raise tool.fault('a tool must be an object with a "name".')
    return name
