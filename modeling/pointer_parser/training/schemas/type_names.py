"""A type as Gemini, xLAM or a Python programmer names it, as JSON Schema."""

from __future__ import annotations

import ast
from typing import Any

_JSON_NAMES = {
    **{name: name for name in ("object", "array", "string", "number", "integer", "boolean", "null")},
    **{"str": "string", "int": "integer", "float": "number", "double": "number", "bool": "boolean", "none": "null"},
    **{"dict": "object", "list": "array", "tuple": "array", "set": "array"},
}
_FORMATS = {"date": "date", "time": "time", "datetime": "date-time", "timedelta": "duration"}
_ANYTHING = ("any", "callable", "type_unspecified")
_LONGEST_NAME = 500


def named_type(text: str) -> dict[str, Any] | None:
    """None if it names no type.

    >>> named_type("List[int], optional")
    {'type': 'array', 'items': {'type': 'integer'}}
    """
    # The type ends at the first comma that no bracket holds.
    ends = (
        end for end, mark in enumerate(text + ",") if mark == "," and text.count("[", 0, end) == text.count("]", 0, end)
    )
    try:
        return _schema(ast.parse(text[: next(ends)].strip(), mode="eval").body) if len(text) <= _LONGEST_NAME else None
    except (SyntaxError, ValueError, LookupError, StopIteration, RecursionError):
        return None


def _schema(node: ast.expr) -> dict[str, Any]:
    if isinstance(node, ast.BinOp):
        return {"anyOf": [_schema(node.left), _schema(node.right)]}
    if isinstance(node, ast.Subscript):
        return _generic(_name(node.value), node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice])
    if (name := _name(node)) in _FORMATS:
        return {"type": "string", "format": _FORMATS[name]}
    return {} if name in _ANYTHING else {"type": _JSON_NAMES[name]}


def _name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2].lower()


def _generic(name: str, inside: list[ast.expr]) -> dict[str, Any]:
    if name in _ANYTHING:
        return {}
    if name == "literal":
        return {"enum": [ast.literal_eval(node) for node in inside]}
    if name == "union":
        return {"anyOf": list(map(_schema, inside))}
    if name == "optional":
        return {"anyOf": [_schema(inside[0]), {"type": "null"}]}
    if _JSON_NAMES[name] == "object":
        return {"type": "object", "additionalProperties": _schema(inside[-1])}
    if name == "tuple" and ast.unparse(inside[-1]) != "...":
        return {"type": "array", "prefixItems": list(map(_schema, inside)), "minItems": len(inside), "items": False}
    return {"type": _JSON_NAMES[name], "items": _schema(inside[0])}
