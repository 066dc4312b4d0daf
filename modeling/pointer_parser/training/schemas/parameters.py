"""A tool's arguments as JSON Schema, however the tool lists them."""

from __future__ import annotations

from typing import Any

from pointer_parser.training.schemas.keywords import Located
from pointer_parser.training.schemas.type_names import named_type

_USUAL_KEYS = ("parameters", "input_schema", "inputSchema")
# Then Gemini's, Cohere's and smolagents'.
PARAMETER_KEYS = (*_USUAL_KEYS, "parametersJsonSchema", "parameters_json_schema", "parameter_definitions", "inputs")
# The objects that a tool may have beside its arguments.
_TOOL_NOTES = {
    *("annotations", "execution", "_meta", "meta", "cache_control"),
    *("outputSchema", "output_schema", "response", "responses", "responseJsonSchema", "response_json_schema"),
}
# The keywords of a schema for an object that hold objects themselves.
_OBJECT_KEYWORDS = {"additionalProperties", "patternProperties", "propertyNames", "$defs", "definitions"}


def parameters_of(tool: Located) -> Located:
    key = next((key for key in PARAMETER_KEYS if tool.item.get(key) is not None), None)
    if key is None:
        # Else arguments under another key would be dropped in silence.
        for member in tool.children():
            is_list_of_arguments = member.path[-1] in ("args", "arguments", "params") and member.item
            if is_list_of_arguments or (isinstance(member.item, dict) and member.path[-1] not in _TOOL_NOTES):
                raise member.fault(f"a tool's arguments must be under one of: {', '.join(_USUAL_KEYS)}.")
        return Located({}, tool.path)
    parameters = tool.at(key)
    # Bedrock's.
    if key == "inputSchema" and isinstance(parameters.item, dict) and list(parameters.item) == ["json"]:
        parameters = parameters.at("json")
    if (arguments := _bare_arguments(parameters)) is not None:
        parameters = parameters._replace(item=_around(arguments, parameters.item))
    elif isinstance(parameters.item, dict) and isinstance(parameters.item.get("anyOf"), list):
        # A tool that rows define in several ways has each of them here.
        ways = [
            way.item if (own := _bare_arguments(way)) is None else _around(own, way.item)
            for way in parameters.at("anyOf").children()
        ]
        parameters = parameters._replace(item=parameters.item | {"anyOf": ways})
    _check_no_strays(parameters)
    # Some put the list of what is required beside the parameters.
    if isinstance(parameters.item, dict) and isinstance(tool.item.get("required"), list):
        is_listed = arguments is None and parameters.item.get("required")
        return (
            parameters if is_listed else parameters._replace(item=parameters.item | {"required": tool.item["required"]})
        )
    return parameters


def _bare_arguments(parameters: Located) -> dict[str, dict[str, Any]] | None:
    """Each argument's schema by its name, where they stand without a schema around them, as xLAM's do."""
    item = parameters.item
    if isinstance(item, list) and all(isinstance(own, dict) and isinstance(own.get("name"), str) for own in item):
        # OpenAPI has the type under `schema`.
        return {own["name"]: own | (own["schema"] if isinstance(own.get("schema"), dict) else {}) for own in item}
    if not isinstance(item, dict) or item.keys() <= _OBJECT_KEYWORDS or isinstance(item.get("type"), str):
        return None
    if isinstance(item.get("properties"), dict) and not isinstance(item["properties"].get("type"), str):
        return None
    arguments = {
        name: {"type": own} if isinstance(own, str) and named_type(own) is not None else own
        for name, own in item.items()
        if not (name == "required" and isinstance(own, list))
    }
    return arguments if all(isinstance(own, dict) for own in arguments.values()) else None


def _around(arguments: dict[str, dict[str, Any]], parameters: Any) -> dict[str, Any]:
    """Where nothing says which arguments are required, all are that are not marked as optional."""
    required = parameters.get("required") if isinstance(parameters, dict) else None
    if not isinstance(required, list):
        are_flagged = any(own.get("required") is True for own in arguments.values())
        required = [] if are_flagged else [name for name, own in arguments.items() if not _is_optional(own)]
    return {"type": "object", "properties": arguments, "required": required}


def _is_optional(argument: dict[str, Any]) -> bool:
    kind = str(argument.get("type")).lower()
    is_marked = argument.get("required") is False or argument.get("nullable") is True or argument.get("optional")
    return bool(is_marked) or "default" in argument or "optional" in kind or "default" in kind


def _check_no_strays(parameters: Located) -> None:
    """An argument that stands beside `type`, and not under `properties`, would pass for an unknown keyword."""
    if not isinstance(parameters.item, dict) or "properties" in parameters.item:
        return
    for member in parameters.children():
        is_schema = isinstance(member.item, dict) and "type" in member.item
        if is_schema and member.path[-1] not in _OBJECT_KEYWORDS and parameters.item.get("type") != "array":
            raise member.fault("this is no keyword. If it is an argument, put it under properties.")
