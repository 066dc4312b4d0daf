"""A schema file: JSON Schema, or tools as OpenAI, Anthropic and MCP write them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mr_corpora.files.json_values import repeated_key, values
from mr_corpora.files.text import decode, read_unpacked
from mr_forms import MrkitError
from mr_forms.errors import shorten
from pointer_parser.json_atoms import symbols_for
from pointer_parser.json_schema import Choice, Schema
from pointer_parser.training.schemas.compiling import Compiler
from pointer_parser.training.schemas.keywords import ENFORCED, Located, SchemaFault

MAX_BYTES = 2_000_000
MAX_DEPTH = 64
# Each tool's name, key and enum value is a symbol, and so a row of the decoder's tables.
MAX_SYMBOLS = 20_000

_LISTS = ("tools", "functions", "result")
_PARAMETERS = ("parameters", "input_schema", "inputSchema")
_TOOL_NOTES = {"name", "type", "description", "title", "strict", "annotations", "outputSchema", "cache_control"}


class SchemaFile(NamedTuple):
    path: str
    schema: Schema
    # The rules of each tool's arguments. With tools, the schema has no root yet: the rows show how to call them.
    tools: dict[str, Choice]


def read_schema_file(path: str) -> SchemaFile:
    document = _document(path)
    try:
        _check_json(document)
        compiler = Compiler()
        tools = _compiled_tools(document, compiler)
        if not tools:
            compiler.compile_root(_plain_schema(document))
    except SchemaFault as fault:
        place = f", at {shorten(fault.place, 150)}" if fault.place else ""
        raise MrkitError(f"{path}{place}: {fault.reason}") from None
    if (count := len(symbols_for(compiler.schema)) + len(tools)) > MAX_SYMBOLS:
        raise MrkitError(f"{path} has {count:,} names, keys and enum values, past the limit of {MAX_SYMBOLS:,}.")
    return SchemaFile(path, compiler.schema, tools)


def _document(path: str) -> Located:
    file = Path(path).expanduser()
    content = b"" if (is_large := file.is_file() and file.stat().st_size > MAX_BYTES) else read_unpacked(path)
    if is_large or len(content) > MAX_BYTES:
        raise MrkitError(f"{path} is larger than the limit of {MAX_BYTES / 1e6:g} MB for a schema.")
    found = [item for item, _ in values(decode(content, path), path)]
    if not found:
        raise MrkitError(f"{path} is empty. A schema is JSON Schema, or a list of tools.")
    # Several values are tools, one a line.
    return Located(found[0] if len(found) == 1 else found)


def _check_json(part: Located) -> None:
    if len(part.path) > MAX_DEPTH:
        raise part.fault(f"the schema is nested more deeply than the limit of {MAX_DEPTH} levels.")
    if isinstance(part.item, float) and not abs(part.item) < float("inf"):
        raise part.fault(f"{part.item} is not a JSON number.")
    if (key := repeated_key(part.item)) is not None:
        raise part.fault(f"the key '{shorten(key)}' is repeated.")
    if isinstance(part.item, dict | list):
        for child in part.children():
            _check_json(child)


def _plain_schema(document: Located) -> Located:
    """OpenAI's response format has the schema inside it."""
    for key in ("response_format", "json_schema", "schema"):
        if isinstance(document.item, dict) and isinstance(document.item.get(key), dict):
            document = document.at(key)
    if not (isinstance(document.item, dict) and document.item.keys() & ENFORCED):
        raise document.fault("this is neither JSON Schema, with a type or properties, nor a list of tools.")
    return document


def _compiled_tools(document: Located, compiler: Compiler) -> dict[str, Choice]:
    tools: dict[str, Choice] = {}
    for tool in _tools(document):
        name = tool.item.get("name") if isinstance(tool.item, dict) else None
        if not (isinstance(name, str) and name):
            raise tool.fault('a tool must be an object with a "name".')
        if name in tools:
            raise tool.fault(f"two tools are named '{shorten(name)}'.")
        tools[name] = compiler.compile_arguments(_parameters(tool))
    return tools


def _tools(part: Located) -> Iterator[Located]:
    """Nothing, if it is JSON Schema."""
    item = part.item
    if isinstance(item, list):
        if not item:
            raise part.fault("the list of tools is empty.")
        yield from map(_unwrapped, part.children())
    elif isinstance(item, dict):
        if key := next((key for key in _LISTS if isinstance(item.get(key), dict | list)), None):
            yield from _tools(part.at(key))
        elif _unwrapped(part).item.keys() & _PARAMETERS or item.get("type") == "function":
            yield _unwrapped(part)


def _unwrapped(tool: Located) -> Located:
    is_wrapped = isinstance(tool.item, dict) and isinstance(tool.item.get("function"), dict)
    return tool.at("function") if is_wrapped else tool


def _parameters(tool: Located) -> Located:
    if key := next((key for key in _PARAMETERS if tool.item.get(key) is not None), None):
        return tool.at(key)
    # Else arguments under another key would be dropped in silence.
    members: dict[str, Any] = tool.item
    if strays := [
        key for key, item in members.items() if isinstance(item, dict) and key not in {*_TOOL_NOTES, "_meta"}
    ]:
        raise tool.at(strays[0]).fault(f"a tool's arguments must be under one of: {', '.join(_PARAMETERS)}.")
    return Located({}, tool.path)
