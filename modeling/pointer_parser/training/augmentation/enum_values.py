"""An enum's values, each said in the place of one that a row spells. Else a value that no row has is never chosen."""

from __future__ import annotations

import random
import re
from collections.abc import Iterable, Iterator

from pointer_parser.runtime.schema.atoms import tokens_of, value_indices
from pointer_parser.runtime.schema.rules import Schema, literal_of, read_json

_SWAPPED = 0.4


def with_other_enum_values(rows: Iterable[tuple[str, str]], schema: Schema, seed: int) -> Iterator[tuple[str, str]]:
    """Utterances with their JSON forms, some of which get another value. The schema may yet refuse one."""
    rng, enums_with = random.Random(seed), _enums_by_literal(schema)
    for utterance, form in rows:
        tokens = tokens_of(form)
        literals = [tokens[index] for index in value_indices(tokens) if tokens[index] in enums_with]
        if literals and rng.random() < _SWAPPED:
            old = rng.choice(literals)
            new = rng.choice(enums_with[old])
            around = re.split(rf"(?<!\w){re.escape(_said(read_json(old)))}(?!\w)", utterance, flags=re.IGNORECASE)
            if len(around) == 2 and form.count(old) == 1:
                utterance, form = _said(new).join(around), form.replace(old, literal_of(new))
        yield utterance, form


def _said(value: str) -> str:
    return value.replace("_", " ").lower()


def has_enums(schema: Schema) -> bool:
    return bool(_enums_by_literal(schema))


def _enums_by_literal(schema: Schema) -> dict[str, list[str]]:
    """By the JSON text of a string in an enum, all of that enum's strings."""
    enums = (map(read_json, rule.literals) for rule in schema.rules if rule.kind == "enum")
    strings = ([value for value in values if isinstance(value, str) and value] for values in enums)
    return {literal_of(value): values for values in strings if len(values) > 1 for value in values}
