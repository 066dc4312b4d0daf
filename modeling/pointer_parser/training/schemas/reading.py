"""The schema that a user gives: JSON Schema or a list of tools, in a file or in Python."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from mr_corpora.files.json_values import repeated_key, values
from mr_corpora.files.text import decode, read_unpacked
from mr_forms import MrkitError
from mr_forms.errors import shorten
from pointer_parser.runtime.schema.atoms import symbols_for
from pointer_parser.runtime.schema.rules import Choice, Schema
from pointer_parser.training.schemas.compiling import Compiler, Texts
from pointer_parser.training.schemas.keywords import Located, SchemaFault
from pointer_parser.training.schemas.python_tools import as_json
from pointer_parser.training.schemas.tool_lists import find_schema, find_tools

MAX_BYTES = 2_000_000
MAX_DEPTH = 64
# Each tool's name, key and enum value is a symbol, and so a row of the decoder's tables.
MAX_SYMBOLS = 20_000


class CompiledTool(NamedTuple):
    name: str
    namespace: str
    description: str
    arguments: Choice

    @property
    def spellings(self) -> list[str]:
        """The names by which rows may call it, the fullest first."""
        return [f"{self.namespace}.{self.name}", self.name] if self.namespace else [self.name]


class GivenSchema(NamedTuple):
    # What a message calls it.
    name: str
    schema: Schema
    # By their full names. With tools, the schema has no root yet: the rows show how to call them.
    tools: dict[str, CompiledTool]
    texts: Texts


def read_schema(given: object, name: str = "The schema") -> GivenSchema:
    """From a path, a dict, a pydantic model, or a list of typed functions, pydantic models and tools' dicts."""
    is_file = isinstance(given, str | os.PathLike)
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else name
    try:
        document = _document(name) if is_file else Located(as_json(given))
        _check_json(document)
        compiler = Compiler()
        tools = _compiled_tools(document, compiler)
        if not tools:
            compiler.compile_root(find_schema(document))
    except SchemaFault as fault:
        place = f", at {shorten(fault.place, 150)}" if fault.place else ""
        raise MrkitError(f"{name}{place}: {fault.reason}") from None
    if (count := len(symbols_for(compiler.schema)) + len(tools)) > MAX_SYMBOLS:
        raise MrkitError(f"{name} has {count:,} names, keys and enum values, past the limit of {MAX_SYMBOLS:,}.")
    return GivenSchema(name, compiler.schema, tools, compiler.texts)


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


def _compiled_tools(document: Located, compiler: Compiler) -> dict[str, CompiledTool]:
    tools: dict[str, CompiledTool] = {}
    for name, namespace, description, parameters in find_tools(document):
        tool = CompiledTool(name, namespace, description, compiler.compile_arguments(parameters))
        if tools.setdefault(tool.spellings[0], tool) is not tool:
            raise parameters.fault(f"two tools are named '{shorten(name)}'.")
    return tools
