"""Reading a TOML file of declarations. Every fault is refused with its place."""

from __future__ import annotations

import hashlib
import json
import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import webencodings

from mr_forms.errors import MrkitError, shorten, unknown
from mr_forms.logic.predicates import NUMBER, TEXT, Definition, Operator, Predicates, is_parameter, plain
from mr_forms.logic.reading import RESERVED
from mr_forms.logic.statement import parameters_in

MAX_BYTES = 1_000_000

_TABLES = ("types", "views", "predicates", "fallbacks", "operators", "aliases", "funql")
# The choices for each setting of [funql]. The first is the default.
_FUNQL: dict[str, tuple[Any, ...]] = {"first_argument": (1, 0), "most": ("outer", "inner")}
_WORD = re.compile(r"[^\W\d]\w*")
_SIGNATURE = re.compile(r"\s*(?P<name>[^\s(),]+)\s*\((?P<arguments>[^()]*)\)\s*(?:per\s+(?P<per>\w+)\s*)?")
_OPERATOR = re.compile(r"\s*(?P<kind>max|min|sum)\s+(?P<measure>\S+)\s*")


def read_declarations(path: str | os.PathLike[str]) -> Predicates:
    path = Path(path).expanduser()
    return _Reader(path, _load(path)).predicates()


def odd_space_hint(text: str) -> str:
    """Text that is pasted from a page has spaces that look right, and that neither TOML nor SQL takes for spaces."""
    odd = re.search(r"[^\S \t\r\n]", text)
    return f" It has an unusual space, U+{ord(odd[0]):04X}: type an ordinary one." if odd else ""


def _load(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise MrkitError(f"{path} is past the limit of {MAX_BYTES / 1e6:g} MB for a file of predicates.")
        text = webencodings.decode(content, "utf-8", errors="strict")[0]
        return tomllib.loads(re.sub(r"\r\n?", "\n", text))
    except OSError as error:
        raise MrkitError(f"Cannot read {shorten(str(path), 200)}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise MrkitError(f"{path}, line {line}: the text is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise MrkitError(f"{path} is not valid TOML: {shorten(str(error), 200)}.{odd_space_hint(text)}") from None
    except RecursionError:
        raise MrkitError(f"{path} is not a file of predicates: it is nested too deeply.") from None


class _Reader:
    def __init__(self, path: Path, document: dict[str, Any]) -> None:
        self.path, self.document = path, document
        _refuse_others(str(path), "key", document, list(_TABLES))
        self.types = [NUMBER, TEXT, *(name for name in self.table("types") if name not in (NUMBER, TEXT))]

    def place(self, table: str, key: str) -> str:
        return f'{self.path}, [{table}] "{shorten(key, 100)}"'

    def table(self, name: str) -> dict[str, Any]:
        table = self.document.get(name, {})
        if not isinstance(table, dict):
            raise MrkitError(f"{self.path}: {name} must be a table, which starts with the line [{name}].")
        return table

    def entries(self, table: str) -> list[tuple[str, str, str]]:
        """The key, text and place of each entry of a table of strings."""
        places = {key: self.place(table, key) for key in self.table(table)}
        return [(key, _text(self.table(table)[key], place), place) for key, place in places.items()]

    def predicates(self) -> Predicates:
        _refuse_others(f"{self.path}, [funql]", "key", self.table("funql"), list(_FUNQL))
        funql = self.setting("first_argument"), self.setting("most") == "inner"
        marks, names, amounts = self.read_types()
        definitions = self.definitions()
        operators = self.operators(definitions)
        aliases = self.aliases([*(name for name, _ in definitions), *operators])
        views = {_word(name, place): _definition(place, sql, ()) for name, sql, place in self.entries("views")}
        digest = hashlib.sha256(json.dumps(self.document).encode()).hexdigest()[:8]
        signature = f"{self.path.stem}-{digest}"
        return Predicates(definitions, names, amounts, marks, aliases, operators, views, *funql, signature)

    def setting(self, key: str) -> Any:
        choices = _FUNQL[key]
        value = self.table("funql").get(key, choices[0])
        if type(value) is not type(choices[0]) or value not in choices:
            raise MrkitError(f"{self.place('funql', key)}: it must be {' or '.join(map(json.dumps, choices))}.")
        return value

    def read_types(self) -> tuple[dict[str, str], dict[str, Definition], dict[str, Definition]]:
        """The type of each mark, and the `names` and `amount` of each type."""
        marks: dict[str, str] = {}
        queries: dict[str, dict[str, Definition]] = {"names": {}, "amount": {}}
        for name, fields in self.table("types").items():
            place = self.place("types", name)
            _word(name, place)
            if not isinstance(fields, dict):
                raise MrkitError(f'{place}: a type is a table, such as {{}} or {{ marks = ["c"] }}.')
            _refuse_others(place, "key", fields, ["marks", *queries])
            written = fields.get("marks", [])
            if not isinstance(written, list):
                raise MrkitError(f'{place}: marks must be a list, such as ["c", "cityid"].')
            for mark in (plain(_text(mark, f"{place}, marks")) for mark in written):
                if marks.setdefault(mark, name) != name:
                    raise MrkitError(f"{place}: the mark '{shorten(mark)}' is that of {marks[mark]} already.")
            for key in queries.keys() & fields.keys():
                sql = _text(fields[key], f"{place}, {key}")
                queries[key][name] = _definition(f"{place}, {key}", sql, (name, TEXT if key == "names" else NUMBER))
        return marks, queries["names"], queries["amount"]

    def definitions(self) -> dict[tuple[str, int], tuple[Definition, ...]]:
        found: dict[tuple[str, int], tuple[Definition, ...]] = defaultdict(tuple)
        for table in ("predicates", "fallbacks"):
            for key, sql, place in self.entries(table):
                if not (signature := _SIGNATURE.fullmatch(key)):
                    raise MrkitError(f'{place}: write a name and its arguments\' types, such as "loc(city, state)".')
                arguments = tuple(argument.strip() for argument in signature["arguments"].split(","))
                self.check_arguments(arguments, place)
                name = _unreserved(signature["name"], place)
                if any(other.arguments == arguments for other in found[name, len(arguments)]):
                    raise MrkitError(f"{place}: it is declared twice. Join the two queries with UNION.")
                found[name, len(arguments)] += (
                    _definition(place, sql, arguments, signature["per"], table == "fallbacks"),
                )
        if not found:
            raise MrkitError(f"{self.path} declares no predicates. List them under [predicates].")
        return dict(found)

    def check_arguments(self, arguments: tuple[str, ...], place: str) -> None:
        parameters = list(filter(is_parameter, arguments))
        types = [argument for argument in arguments if argument not in parameters]
        if not any(types):
            raise MrkitError(f"{place}: a predicate needs an argument with a type.")
        if len(set(parameters)) < len(parameters):
            raise MrkitError(f"{place}: two parameters have the same name.")
        _refuse_others(place, "type", types, self.types, ", or add it to [types]")

    def operators(self, definitions: Iterable[tuple[str, int]]) -> dict[str, Operator]:
        operators = {}
        names = {name for name, _ in definitions}
        measures = [name for name, arity in definitions if arity == 2]
        for key, text, place in self.entries("operators"):
            if not (operator := _OPERATOR.fullmatch(text)):
                raise MrkitError(f'{place}: write max, min or sum, and then a predicate, such as "max size".')
            name, measure = _unreserved(key, place), plain(operator["measure"])
            _refuse_others(place, "predicate of two arguments", [measure], measures)
            if name in names or name in operators:
                raise MrkitError(f"{place}: that name is declared already.")
            operators[name] = Operator(operator["kind"], measure)
        return operators

    def aliases(self, declared: list[str]) -> dict[str, str]:
        aliases = {}
        for key, target, place in self.entries("aliases"):
            name = _unreserved(key, place)
            if name in declared or name in aliases:
                raise MrkitError(f"{place}: that name is declared already.")
            if plain(target) not in RESERVED:
                _refuse_others(place, "predicate", [plain(target)], sorted(set(declared)))
            aliases[name] = plain(target)
        return aliases


def _refuse_others(place: str, kind: str, names: Iterable[str], known: list[str], otherwise: str = "") -> None:
    for name in names:
        if name not in known:
            raise MrkitError(f"{place}: {unknown(kind, name, known, otherwise)}")


def _text(value: object, place: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise MrkitError(f"{place}: it must be text in quotes, and not empty.")
    return value.strip()


def _word(name: str, place: str) -> str:
    if not _WORD.fullmatch(name):
        raise MrkitError(f"{place}: a name may have only letters, digits and underscores.")
    return name


def _unreserved(name: str, place: str) -> str:
    if plain(name) in RESERVED:
        raise MrkitError(f"{place}: '{plain(name)}' is part of the logic, and cannot be declared.")
    return plain(name)


def _definition(
    place: str, sql: str, arguments: tuple[str, ...], per: str | None = None, is_fallback: bool = False
) -> Definition:
    definition = Definition(place, sql.rstrip("; \t\n"), arguments, per, is_fallback)
    used, declared = parameters_in(sql), set(definition.parameters)
    if undeclared := sorted(used - declared):
        raise MrkitError(f"{place}: the query uses {shorten(undeclared[0])}, which is not among its arguments.")
    if unused := sorted(declared - used):
        raise MrkitError(f"{place}: the query does not use its parameter {shorten(unused[0])}.")
    return definition
