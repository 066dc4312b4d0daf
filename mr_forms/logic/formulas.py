"""The logic that every notation is read into.

Arguments are always variables. A variable that no answer holds only has to exist, and one that occurs only inside a
`Not`, an `Or`'s branch or a `Total` belongs to that part.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

Variable = str


class LogicError(Exception):
    """A well-formed form that asks nothing of this database, such as one with an unknown predicate."""


@dataclass(frozen=True)
class Atom:
    predicate: str
    arguments: tuple[Variable, ...]


@dataclass(frozen=True)
class Constant:
    """The variable is what `text` names. `type` is None if the form does not mark one."""

    variable: Variable
    text: str
    type: str | None = None
    # Whether it is text even if it looks like a number, as `'007'` is.
    is_text: bool = False


@dataclass(frozen=True)
class Comparison:
    operator: str
    left: Variable
    right: Variable


@dataclass(frozen=True)
class And:
    parts: tuple[Formula, ...]


@dataclass(frozen=True)
class Or:
    parts: tuple[Formula, ...]


@dataclass(frozen=True)
class Not:
    body: Formula


@dataclass(frozen=True)
class Total:
    """`result` is how many values of `over` make the body true or, given `summed`, its sum over them."""

    result: Variable
    over: tuple[Variable, ...]
    body: Formula
    summed: Variable | None = None


@dataclass(frozen=True)
class Tally:
    """For each `group` that makes the body true, `result` is with how many values of `counted` it does."""

    result: Variable
    group: Variable
    counted: Variable
    body: Formula


@dataclass(frozen=True)
class Best:
    """The body's solutions in which `key`, or its `measure`, is greatest or least, for each value of `per`."""

    key: Variable
    is_greatest: bool
    body: Formula
    measure: str | None = None
    per: tuple[Variable, ...] = ()


Formula = Atom | Constant | Comparison | And | Or | Not | Total | Tally | Best


@dataclass(frozen=True)
class Question:
    """Without `answers` it asks whether the body is true."""

    answers: tuple[Variable, ...]
    body: Formula


def both(*parts: Formula) -> And:
    """One flat conjunction. With no parts it is true."""
    return And(tuple(inner for part in parts for inner in conjuncts(part)))


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, And) else (formula,)


def mentions(formula: Formula) -> Iterator[Variable]:
    """Each occurrence of a variable, in written order."""
    match formula:
        case Atom():
            yield from formula.arguments
        case Constant():
            yield formula.variable
        case Comparison():
            yield from (formula.left, formula.right)
        case And() | Or():
            for part in formula.parts:
                yield from mentions(part)
        case Not():
            yield from mentions(formula.body)
        case Total():
            yield from (*formula.over, *mentions(formula.body), formula.result)
        case Tally():
            yield from (formula.group, formula.counted, *mentions(formula.body), formula.result)
        case Best():
            yield from (formula.key, *mentions(formula.body))
