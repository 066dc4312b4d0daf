"""JSON, for tool calls and API requests: `{"name": "get_weather", "arguments": {"city": "Oslo"}}`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NoReturn

from mr_forms.errors import FormError
from mr_forms.formalism import Formalism
from mr_forms.notation import ANY, DOUBLE_QUOTED, Notation
from mr_forms.scanner import Scanner
from mr_forms.tree import Tree, each_type_once, value

# Outside a call's arguments, a string under one of these keys names what is called, and so is no value.
_NAMING = frozenset({"name", "tool", "function", "method", "endpoint", "action", "intent", "type", "op", "operator"})
_ARGUMENTS = frozenset({"arguments", "args", "parameters", "params", "input", "slots", "body"})


class _Members(list[tuple[str, object]]):
    """An object's members in written order, repeated keys included."""


def _number(text: str) -> Tree:
    return value(text, "number")


def _load(text: str) -> object:
    def refuse(constant: str) -> NoReturn:
        raise FormError(f"{constant} is not a JSON value", text, text.find(constant))

    try:
        return json.loads(
            text, object_pairs_hook=_Members, parse_int=_number, parse_float=_number, parse_constant=refuse
        )
    except json.JSONDecodeError as error:
        reason = "text follows the end of the form" if error.msg == "Extra data" else error.msg.lower()
        raise FormError(reason, text, error.pos) from None


def _convert(item: object, in_arguments: bool) -> Tree:
    if isinstance(item, Tree):
        return item
    if isinstance(item, _Members):
        return Tree("{}", tuple([Tree(key, (_member(key, member, in_arguments),)) for key, member in item]))
    if isinstance(item, list):
        return Tree("[]", tuple([_convert(element, in_arguments) for element in item]))
    if isinstance(item, str):
        return value(item, quoted=True)
    return Tree("null") if item is None else value(str(item).lower(), "boolean")


def _member(key: str, member: object, in_arguments: bool) -> Tree:
    if isinstance(member, str) and not in_arguments:
        if key in _NAMING:
            return Tree(member)
        if key in _ARGUMENTS and member.lstrip().startswith("{"):
            with suppress(FormError):  # some APIs send the arguments as JSON inside a string
                member = _load(member)
    return _convert(member, in_arguments or key in _ARGUMENTS)


def _shorten_array(node: Tree) -> Tree:
    return Tree("[]", each_type_once(node.children)) if node.label == "[]" and node.children else node


def _paths(node: Tree, path: str) -> Iterator[str]:
    if node.label == "[]":
        for element in node.children:
            yield from _paths(element, path + "[]")
    elif node.label == "{}":
        for member in node.children:
            yield from _paths(member.children[0], f"{path}.{member.label}" if path else member.label)
    else:
        yield f"{path}: {node.label}"


class Json(Formalism):
    name = "json"
    notation = Notation(
        name,
        words=r'[^\s{}\[\],:"]+',
        brackets="{}[]",
        tight=((r"[{}\[\]]", ANY), ("(?![,:]$).*", r"[{}\[\],:]")),
        quotes='"',
        strings=DOUBLE_QUOTED,
        key_mark=":",
        bare=r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null",
        value_quote='"',
        is_json=True,
    )
    conjunctions = frozenset({"{}"})

    def read(self, text: str) -> Tree:
        scanner = Scanner(text, self.notation)
        if scanner.peek() not in ("{", "["):
            raise scanner.unexpected("'{' or '['")
        return _convert(_load(text), in_arguments=False)

    def template(self, tree: Tree) -> Tree:
        return super().template(tree).rebuild(_shorten_array)

    def conditions(self, template: Tree) -> Iterable[str]:
        return _paths(template, "")


FORMALISM = Json()
