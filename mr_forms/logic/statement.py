"""The pieces of one SQL statement: its parameters, the declared queries that it uses, and its SELECTs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count

from mr_forms.logic.formulas import LogicError, Variable
from mr_forms.logic.predicates import Definition

# A count is written out wherever it is used, so nested ones multiply.
MAX_LENGTH = 200_000

# A parameter in any of SQLite's spellings, or a string, quoted name or comment, in which there is none.
_PARAMETER = re.compile(
    r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?\*/|(:\w+|[?@]\w*|(?<!\w)\$\w+)""", re.DOTALL
)
_TABLE = re.compile(r"(?:FROM|JOIN) (\w+)")


def _refuse_if_long(length: int) -> None:
    if length > MAX_LENGTH:
        raise LogicError(f"its SQL is past the limit of {MAX_LENGTH:,} characters")


def parameters_in(sql: str) -> set[str]:
    return set(_PARAMETER.findall(sql)) - {""}


class Statement:
    def __init__(self, views: Mapping[str, Definition]) -> None:
        self.parameters: list[object] = []
        # So that SQLite can use the tables' indexes through a view, however often it is used.
        self._named = [f'"{name}" AS NOT MATERIALIZED ({view.sql}\n)' for name, view in views.items()]
        self._numbers = count()
        self._lengths: Counter[str] = Counter()

    def _new_name(self) -> str:
        return f"mrkit_{next(self._numbers)}"

    def parameter(self, value: object) -> str:
        self.parameters.append(value)
        return f"?{len(self.parameters)}"

    def table(self, definition: Definition, given: Mapping[str, str] | None = None) -> str:
        """A name for a declared query, with the columns c0, c1 and so on. `given` has the SQL of each parameter."""
        name = self._new_name()
        sql = _PARAMETER.sub(lambda found: (given or {}).get(found[0], found[0]), definition.sql)
        columns = ", ".join(f"c{position}" for position in range(definition.width))
        self._named.append(f"{name}({columns}) AS ({sql}\n)")
        return name

    def stored(self, select: str) -> str:
        """A name for rows that are found once, however often they are read."""
        name = self._new_name()
        # SQLite writes them out again wherever they are named.
        self._lengths[name] = len(select) + sum(self._lengths[table] for table in _TABLE.findall(select))
        _refuse_if_long(self._lengths[name])
        self._named.append(f"{name} AS MATERIALIZED ({select})")
        return name

    def text(self, select: str) -> str:
        return "WITH " + ",\n".join(self._named) + f"\n{select}" if self._named else select


@dataclass(frozen=True)
class Value:
    """The SQL of what a variable holds, and of its type's name. Without a type it can equal anything."""

    sql: str
    type: str = "NULL"
    is_literal: bool = False


def quoted_type(name: str) -> str:
    """The declarations' reader lets only words be the names of types."""
    return f"'{name}'"


def same(one: Value, other: Value) -> list[str]:
    conditions = [f"{one.sql} = {other.sql}"]
    if one.type != other.type and "NULL" not in (one.type, other.type):
        conditions.append(f"({one.type} = {other.type}) IS NOT 0")
    return conditions


@dataclass
class Select:
    """A SELECT in the making. `values` starts with those of the SELECTs around it."""

    values: dict[Variable, Value]
    tables: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)

    def bind(self, variable: Variable, value: Value) -> None:
        if variable in self.values:
            self.conditions += same(value, self.values[variable])
        else:
            self.values[variable] = value
            # A row with a NULL states no fact.
            self.conditions.append(f"{value.sql} IS NOT NULL")

    def value(self, variable: Variable) -> Value:
        if variable not in self.values:
            raise LogicError("nothing says what one of its variables ranges over")
        return self.values[variable]

    def columns(self, variables: Iterable[Variable]) -> list[str]:
        """For each variable its value as v0, v1 and so on, and its type as t0, t1 and so on."""
        values = enumerate(map(self.value, variables))
        return [f"{value.sql} AS v{position}, {value.type} AS t{position}" for position, value in values]

    def join(self, table: str, variables: Iterable[Variable]) -> None:
        """Add a table that has the `columns` of these variables."""
        self.tables.append(table)
        for position, variable in enumerate(variables):
            self.bind(variable, Value(f"{table}.v{position}", f"{table}.t{position}"))

    def merge(self, other: Select) -> None:
        self.tables += other.tables
        self.conditions += other.conditions
        for variable, value in other.values.items():
            if self.values.get(variable) != value:
                self.bind(variable, value)

    def text(self, columns: Iterable[str] = (), *, distinct: bool = False) -> str:
        clauses = ["SELECT DISTINCT" if distinct else "SELECT", ", ".join(columns) or "1"]
        if self.tables:
            # SQLite keeps the order of a CROSS JOIN.
            clauses += ["FROM", " CROSS JOIN ".join(self.tables)]
        if self.conditions:
            clauses += ["WHERE", " AND ".join(self.conditions)]
        _refuse_if_long(sum(map(len, clauses)))
        return " ".join(clauses)
