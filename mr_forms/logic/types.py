"""Which types each variable can have, and so which of a predicate's definitions apply."""

from __future__ import annotations

from collections.abc import Container

from mr_forms.logic.formulas import Atom, Best, Comparison, Constant, Formula, Or, Tally, Total, Variable, conjuncts
from mr_forms.logic.predicates import NUMBER, Definition, Predicates, is_parameter

# A variable that is not listed can have any type.
Types = dict[Variable, frozenset[str]]
Choices = dict[Atom, tuple[Definition, ...]]


def choose(
    formula: Formula, known: Types, literals: Container[Variable], predicates: Predicates
) -> tuple[Types, Choices]:
    """The types in a conjunction, and the definitions of each of its atoms. With none, an atom is false.

    `literals` are the variables that a definition can take as parameters.
    """
    types, choices = _possible(formula, known, predicates)
    for atom, definitions in choices.items():
        choices[atom] = tuple(found for found in definitions if has_its_parameters(atom, found, literals))
    _settle(formula, types, choices)
    for atom in choices:
        ordinary = tuple(definition for definition in choices[atom] if not definition.is_fallback)
        if ordinary and ordinary != choices[atom]:
            choices[atom] = ordinary
            _settle(formula, types, choices)
    return types, choices


def has_its_parameters(atom: Atom, definition: Definition, literals: Container[Variable]) -> bool:
    pairs = zip(atom.arguments, definition.arguments, strict=True)
    return all(variable in literals for variable, argument in pairs if is_parameter(argument))


def _possible(formula: Formula, known: Types, predicates: Predicates) -> tuple[Types, Choices]:
    types, choices = dict(known), Choices()
    for part in conjuncts(formula):
        if isinstance(part, Atom):
            choices[part] = predicates.defining(part.predicate, len(part.arguments))
        for variable, allowed in _implied(part, predicates).items():
            _narrow(types, variable, allowed)
    _settle(formula, types, choices)
    return types, choices


def _implied(part: Formula, predicates: Predicates) -> Types:
    """What a part that is no atom says of its variables."""
    match part:
        case Constant(variable, _, str(kind)):
            return {variable: frozenset({kind})}
        case Total():
            return {part.result: frozenset({NUMBER})}
        case Tally():
            return _possible(part.body, {}, predicates)[0] | {part.result: frozenset({NUMBER})}
        case Best():
            return _possible(part.body, {}, predicates)[0]
        case Or():
            branches = [_possible(branch, {}, predicates)[0] for branch in part.parts]
            common = set(branches[0]).intersection(*branches)
            return {variable: frozenset().union(*(types[variable] for types in branches)) for variable in common}
    return {}


def _narrow(types: Types, variable: Variable, allowed: frozenset[str]) -> None:
    types[variable] = types.get(variable, allowed) & allowed


def _fits(atom: Atom, definition: Definition, types: Types) -> bool:
    pairs = zip(atom.arguments, definition.arguments, strict=True)
    return all(is_parameter(kind) or variable not in types or kind in types[variable] for variable, kind in pairs)


def _settle(formula: Formula, types: Types, choices: Choices) -> None:
    """Types rule out definitions, which rules out types, until nothing changes."""
    equalities = [part for part in conjuncts(formula) if isinstance(part, Comparison) and part.operator == "="]
    before = None
    while types != before:
        before = dict(types)
        for atom, definitions in choices.items():
            choices[atom] = tuple(definition for definition in definitions if _fits(atom, definition, types))
            for position, variable in enumerate(atom.arguments):
                allowed = frozenset(definition.arguments[position] for definition in choices[atom])
                if not any(map(is_parameter, allowed)):
                    _narrow(types, variable, allowed)
        for equality in equalities:
            for one, other in [(equality.left, equality.right), (equality.right, equality.left)]:
                if other in types:
                    _narrow(types, one, types[other])
