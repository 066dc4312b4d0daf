"""JSON text in atoms, the smallest parts of which a task's symbols are made.

An atom is a bracket, a comma, a colon, a key, a whole value, a copy, or the text before, between or after the copies
in one value.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest

from mr_forms.notation import CLOSER, OPENER
from pointer_parser.runtime.schema.rules import COPY_MARK, Schema, literal_of, read_json
from pointer_parser.runtime.symbol import Symbol

# Marks an atom that goes on with a string, so that a comma there is not taken for one outside.
_INSIDE = "\1"
CLOSING_QUOTE = _INSIDE + '"'
_MARKS = ("{", "}", "[", "]", ",", ":")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"?|[{}\[\],:]|[^\s{}\[\],:"]+', re.DOTALL)


def tokens_of(text: str) -> list[str]:
    return _JSON_TOKEN.findall(text)


def value_indices(tokens: Sequence[str]) -> list[int]:
    """Which of a form's tokens are strings, numbers, booleans or null."""
    pairs = enumerate(zip_longest(tokens, tokens[1:]))
    return [index for index, (token, following) in pairs if token not in _MARKS and following != ":"]


def standard(token: str) -> str:
    """One literal for each whole value. Any other token stays as it is."""
    try:
        return literal_of(read_json(token))
    except ValueError:
        return token


def atoms_of_symbol(symbol: Symbol) -> tuple[str, ...]:
    if not symbol.inside:
        return tuple(map(standard, tokens_of(symbol.text)))
    first, *rest = tokens_of(symbol.inside + symbol.text)
    return _INSIDE + first[1:], *map(standard, rest)


def atoms_of_literal(literal: str) -> tuple[str, ...]:
    first, *rest = literal.split(COPY_MARK)
    mark = _INSIDE if first.startswith('"') else ""
    atoms = [first, *(atom for text in rest for atom in (COPY_MARK, mark + text))]
    return tuple(filter(None, atoms))


def symbols_for(schema: Schema) -> list[Symbol]:
    """A symbol for each atom that the schema allows. With these, a form can go on from anywhere."""
    atoms = dict.fromkeys(_MARKS)
    for rule in schema.rules:
        for literal in [*rule.literals, *map(literal_of, rule.properties)]:
            atoms |= dict.fromkeys(atoms_of_literal(literal))
    return [_symbol(atom) for atom in atoms if atom != COPY_MARK]


def _symbol(atom: str) -> Symbol:
    """As the transcriber writes it."""
    if atom in CLOSER or atom in OPENER:
        return Symbol(f" {atom} ", opens=atom * (atom in CLOSER), closes=atom * (atom in OPENER))
    inside, text = ('"', atom[1:]) if atom.startswith(_INSIDE) else ("", atom)
    is_open = (inside + text).startswith('"') and not _is_whole_string(inside + text)
    # A minus sign is joined to the copy after it.
    before, after = "" if inside else " ", "" if is_open or atom == "-" else " "
    return Symbol(before + text + after, inside, leaves='"' if is_open else "")


def _is_whole_string(text: str) -> bool:
    return re.fullmatch(r'"(?:[^"\\]|\\.)*"', text, re.DOTALL) is not None
