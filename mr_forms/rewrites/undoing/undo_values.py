"""Turning the words of an utterance back into constants.

What a phrase stands for depends on the value's slot: the nearest name before it, such as a column or a predicate.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from mr_forms.rewrites.undoing.form_items import Items, RestoreError, flatten, nest
from mr_forms.rewrites.undoing.form_structure import TRIPLES, Syntax

WORD = re.compile(r"[^\W_]+")
NUMERAL = re.compile(r"-?\d+(?:\.\d+)?")
CASES = {"upper": str.upper, "lower": str.lower}
_TYPED = re.compile(r"(.+?)(:_?[^\W\d]\w*)")
_KEYWORDS = frozenset({"and", "between", "in", "like", "not"})


class Value(NamedTuple):
    place: int
    slot: str
    # Without its quote marks, and without a type that is written on it.
    text: str
    quote: str
    mark: str


def value_key(text: str) -> str:
    return " ".join(WORD.findall(text.lower()))


def values_in(tokens: Sequence[str], syntax: Syntax) -> Iterator[Value]:
    notation, family = syntax.notation, syntax.structure.family
    variables = dict(syntax.variables(tokens))
    name = keyword = ""
    for index, token in enumerate(tokens):
        if index in variables or not (token[-1].isalnum() or len(token) > 2):
            continue
        following = tokens[index + 1] if index + 1 < len(tokens) else ""
        is_string = notation.is_string(token)
        if family == TRIPLES:
            is_value = is_string or (following in (".", "}", ";", ",") and tokens[index - 1] != "a")
        else:
            is_key = following == "=" or bool(following and following == notation.key_mark)
            is_value = not (is_key or notation.is_name(token) or syntax.is_head(tokens, index))
        if not is_value:
            is_keyword = notation.has_clauses and token.lower() in _KEYWORDS
            name, keyword = (name, f" {token.lower()}") if is_keyword else (token, "")
        elif is_string:
            yield Value(index, name + keyword, notation.unquote(token), token[0], "")
        else:
            typed = _TYPED.fullmatch(token) if notation.head == "after" else None
            text, mark = typed.groups() if typed else (token, "")
            yield Value(index, mark or name + keyword, text, "", mark)


def constant_for(value: Value, data: Mapping[str, Any], syntax: Syntax) -> str | None:
    """The token that a value stands for, unless that is itself."""
    slot = data["slots"].get(value.slot)
    if slot is None:
        return None
    is_number = not value.quote and NUMERAL.fullmatch(value.text)
    if not is_number and (constant := slot["phrases"].get(value_key(value.text))):
        return str(constant)
    if slot["holds"] == "numbers" and value.quote:
        raise RestoreError(f"no number is known for {value.quote}{value.text}{value.quote}")
    if slot["holds"] in CASES and value.quote:
        return value.quote + syntax.notation.escape(CASES[slot["holds"]](value.text), value.quote) + value.quote
    return None


def undo_values(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    tokens = flatten(items)
    for value in list(values_in(tokens, syntax)):
        tokens[value.place] = constant_for(value, data, syntax) or tokens[value.place]
    return nest(tokens, syntax.notation)
