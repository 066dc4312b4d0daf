"""A schema that is given in Python, as the JSON that a file would hold."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Annotated, Any, get_type_hints

import docstring_parser
from pydantic import BaseModel, Field, PydanticUserError, TypeAdapter, create_model
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python
from typing_extensions import is_typeddict

from mr_forms.errors import shorten
from pointer_parser.training.schemas.keywords import Located, SchemaFault

# Where the tools of OpenAI's Agents SDK, LangChain and smolagents keep their arguments.
_ARGUMENT_ATTRIBUTES = ("params_json_schema", "tool_call_schema", "inputs")
# How transformers' tools end an argument's description with its enum.
_CHOICES = re.compile(r"\s*\(choices:\s*(.*)\)\s*$", re.IGNORECASE | re.DOTALL)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def as_json(schema: object) -> Any:
    """A model that stands alone describes the whole form. In a list, it is a tool's arguments."""
    whole = Located(schema)
    if _is_model(schema):
        return _model_schema(whole)
    if isinstance(schema, Collection) and not isinstance(schema, Mapping | bytes):
        return [_tool(tool) for tool in Located(list(schema)).children()]
    return _tool(whole)


def _is_model(item: object) -> bool:
    return isinstance(item, type) and (
        issubclass(item, BaseModel) or dataclasses.is_dataclass(item) or is_typeddict(item)
    )


def _tool(tool: Located) -> Any:
    item = tool.item
    if _is_model(item):
        parameters = _model_schema(tool)
        return {"name": item.__name__, "description": parameters.get("description"), "parameters": parameters}
    if attribute := next((name for name in _ARGUMENT_ATTRIBUTES if hasattr(item, name)), None):
        parameters = as_json(getattr(item, attribute))
        return {"name": item.name, "description": item.description, "parameters": parameters}
    if inspect.isroutine(inspect.unwrap(item)) or isinstance(item, partial):
        return _function_tool(tool)
    if not (isinstance(item, Mapping | BaseModel) or dataclasses.is_dataclass(item)):
        raise tool.fault(f"{shorten(repr(item))} is not a function, a pydantic model or a dict.")
    # The Agents SDK's built-in tools, such as WebSearchTool, have their name from their class.
    if dataclasses.is_dataclass(item) and isinstance(getattr(type(item), "name", None), property):
        return {"type": item.name}  # type: ignore[union-attr]
    try:
        # A request may hold functions and models.
        plain = dict(item) if isinstance(item, Mapping) else item
        return to_jsonable_python(plain, by_alias=True, exclude_none=True, fallback=as_json)
    except ValueError as error:
        raise tool.fault(f"it is not JSON: {_first_sentence(error)}.") from None


def _model_schema(model: Located) -> dict[str, Any]:
    try:
        schema = TypeAdapter(model.item).json_schema()
    except PydanticUserError as error:
        raise model.fault(f"{model.item.__name__} has no JSON Schema: {_first_sentence(error)}.") from None
    return _with_descriptions(schema, docstring_parser.parse(schema.get("description", "")))


def _function_tool(tool: Located) -> dict[str, Any]:
    is_partial = isinstance(tool.item, partial)
    function = inspect.unwrap(tool.item.func if is_partial else tool.item)
    if not function.__name__.isidentifier():
        raise tool.fault("a lambda has no name to call it by. Write it with def.")
    supplied = {"self", "cls", *(tool.item.keywords if is_partial else ())}
    try:
        parameters = inspect.signature(tool.item).parameters.values()
    except ValueError:
        raise tool.fault(f"the arguments of {function.__name__} cannot be read. Wrap it in a function.") from None
    fields: dict[str, Any] = {}
    for parameter in parameters:
        if parameter.kind not in _VARIADIC and parameter.name not in supplied:
            # pydantic keeps names such as `schema` and `_id` for itself, but takes them as aliases.
            fields[f"field_{len(fields)}"] = _field(parameter, function, tool)
    docstring = docstring_parser.parse(inspect.getdoc(function) or "")
    schema = _with_descriptions(create_model(function.__name__, **fields).model_json_schema(), docstring)
    return {"name": function.__name__, "description": schema.get("description"), "parameters": schema}


def _field(parameter: inspect.Parameter, function: Callable[..., Any], tool: Located) -> tuple[Any, Any]:
    """Its type and its default."""
    name, hint = parameter.name, Any if parameter.annotation is parameter.empty else parameter.annotation
    try:
        # One at a time, as the function's other hints may be for a type checker alone.
        annotated = SimpleNamespace(__annotations__={name: hint})
        hint = get_type_hints(annotated, getattr(function, "__globals__", {}), include_extras=True)[name]
        TypeAdapter(hint).json_schema()
    except (NameError, PydanticUserError) as error:
        raise tool.fault(
            f"the argument '{name}' of {function.__name__} has no JSON Schema: {_first_sentence(error)}. "
            "If your program supplies it, bind it with functools.partial."
        ) from None
    notes = [Field(description=note) for note in getattr(hint, "__metadata__", ()) if isinstance(note, str)]
    # Of a default, it matters only that there is one, unless it is a Field.
    default = parameter.default if isinstance(parameter.default, FieldInfo) else None
    return Annotated[hint, Field(alias=name), *notes], ... if parameter.default is parameter.empty else default


def _with_descriptions(schema: dict[str, Any], docstring: docstring_parser.Docstring) -> dict[str, Any]:
    for documented in docstring.params:
        if documented.description and documented.arg_name in schema.get("properties", {}):
            own = schema["properties"][documented.arg_name]
            own.setdefault("description", _CHOICES.sub("", documented.description))
            if choices := _CHOICES.search(documented.description):
                own["enum"] = _listed(choices[1], documented.arg_name)
    return schema | {"description": docstring.description.strip()} if docstring.description else schema


def _listed(choices: str, argument: str) -> Any:
    try:
        return ast.literal_eval(choices)
    except (SyntaxError, ValueError):
        raise SchemaFault(argument, 'its choices must be a list, as in (choices: ["tea", "coffee"]).') from None


def _first_sentence(error: Exception) -> str:
    return shorten(str(error).partition("\n")[0].partition(". ")[0].rstrip("."), 150)
