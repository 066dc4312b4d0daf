"""JSON, for tool calls and API requests: `{"name": "get_weather", "arguments": {"city": "Oslo"}}`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from mr_forms.formalism import Formalism
from mr_forms.formalisms._json_frames import NAME_KEYS, NAMING, SLOT_HOLDERS, frames, held_calls
from mr_forms.formalisms._json_values import ARGUMENTS, Number, canonical, load
from mr_forms.frames import Frame
from mr_forms.notation import ANY, DOUBLE_QUOTED, Notation
from mr_forms.rewrites.undoing.form_structure import CALLS, Structure
from mr_forms.scanner import Scanner
from mr_forms.tree import Tree, each_type_once, value

__all__ = ["FORMALISM", "NAME_KEYS", "SLOT_HOLDERS", "Json", "held_calls"]


def _convert(item: object, in_arguments: bool) -> Tree:
    if isinstance(item, Number):
        return value(item.written, "number")
    if isinstance(item, dict):
        return Tree("{}", tuple([Tree(key, (_member(key, member, in_arguments),)) for key, member in item.items()]))
    if isinstance(item, list):
        return Tree("[]", tuple([_convert(element, in_arguments) for element in item]))
    if isinstance(item, str):
        return value(item, quoted=True)
    return Tree("null") if item is None else value(str(item).lower(), "boolean")


def _member(key: str, member: object, in_arguments: bool) -> Tree:
    if isinstance(member, str) and key in NAMING and not in_arguments:
        return Tree(member)
    return _convert(member, in_arguments or key in ARGUMENTS)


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
    structure = Structure(CALLS)

    def read(self, text: str) -> Tree:
        scanner = Scanner(text, self.notation)
        if scanner.peek() not in ("{", "["):
            raise scanner.unexpected("'{' or '['")
        return _convert(load(text), in_arguments=False)

    def meaning(self, text: str) -> Tree:
        return Tree(canonical(load(text)))

    def frames(self, text: str) -> list[Frame]:
        return list(frames(load(text)))

    def template(self, tree: Tree) -> Tree:
        return super().template(tree).rebuild(_shorten_array)

    def conditions(self, template: Tree) -> Iterable[str]:
        return _paths(template, "")


FORMALISM = Json()
