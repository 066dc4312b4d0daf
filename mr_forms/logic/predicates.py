"""What a notation's names mean on one database."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mr_forms.errors import shorten
from mr_forms.logic.formulas import LogicError

NUMBER, TEXT = "number", "text"


@dataclass(frozen=True)
class Definition:
    """A declared query. `place` says where it is declared, for messages.

    Each of `arguments` is a type, for which the query selects a column, or a `:parameter`, which the query uses.
    With `per`, it selects one more column. Predicates of one thing that have the same `per` agree on that column.
    """

    place: str
    sql: str
    arguments: tuple[str, ...]
    per: str | None = None
    is_fallback: bool = False

    @property
    def parameters(self) -> list[str]:
        return [argument for argument in self.arguments if is_parameter(argument)]

    @property
    def width(self) -> int:
        return len(self.arguments) - len(self.parameters) + bool(self.per)


@dataclass(frozen=True)
class Operator:
    """`max`, `min` or `sum`, of a measure or of the things themselves."""

    kind: str
    measure: str | None = None


@dataclass(frozen=True)
class Predicates:
    # By name and number of arguments.
    definitions: Mapping[tuple[str, int], tuple[Definition, ...]]
    # For each type that has them: what its things are called, and the number by which they are compared.
    names: Mapping[str, Definition]
    amounts: Mapping[str, Definition]
    # The type of each mark, such as the `ci` of `boston:_ci` or the `stateid` of `stateid(ohio)`.
    marks: Mapping[str, str]
    aliases: Mapping[str, str]
    operators: Mapping[str, Operator]
    views: Mapping[str, Definition]
    # The number by which FunQL's suffixes call a relation's first argument.
    first_argument: int
    # Whether FunQL's `most(city(loc_2(state(all))))` is the state with the most cities. In the original it is a city.
    most_is_inner: bool
    # The file's name and a digest of what it declares.
    signature: str

    def name(self, written: str) -> str:
        """The name under which a predicate or an operator is known."""
        return self.aliases.get(plain(written), plain(written))

    def has(self, name: str, arity: int) -> bool:
        return (name, arity) in self.definitions

    def defining(self, name: str, arity: int) -> tuple[Definition, ...]:
        if not self.has(name, arity):
            raise LogicError(f"the predicate {shorten(name)}/{arity} is not declared")
        return self.definitions[name, arity]

    def type_marked(self, mark: str) -> str:
        if plain(mark) not in self.marks:
            raise LogicError(f"no declared type has the mark {shorten(mark)}")
        return self.marks[plain(mark)]

    def queries(self) -> Iterator[Definition]:
        for definitions in self.definitions.values():
            yield from definitions
        yield from (*self.names.values(), *self.amounts.values())


def plain(name: str) -> str:
    """Corpora write `_and`, `and_` and `and` for one thing."""
    return name.strip("_").lower()


def is_parameter(argument: str) -> bool:
    return argument.startswith(":")
