"""Writing a form with the spacing of the user's rows, as in `see ( agent = Emma )` or `{"a":1}`.

Actions spell a form with its notation's standard spacing. A task's `form_spacing` says where the rows differ from that.
"""

from __future__ import annotations

import string
from collections.abc import Container, Mapping, Sequence
from itertools import pairwise

from mr_forms.notation import OPENER, Notation

# In a key, these stand for a token of any kind, and for the kinds that are not punctuation.
_ANY_TOKEN, _WORD_TOKEN, _NUMBER_TOKEN, _STRING_TOKEN = "<any>", "<word>", "<number>", "<string>"


def respace(form: str, notation: Notation, spacing: Mapping[str, bool]) -> str:
    """The same tokens, with or without a space between them as `spacing` says.

    >>> lists = Notation("lists", words=r"\\w+")
    >>> respace("see ( a ( b ) )", lists, {"<any> <any>": False, "see (": True})
    'see (a(b))'
    """
    if not spacing:
        return form
    tokens, gaps = tokens_and_gaps(form, notation)
    changes = {}
    for index, (left, right) in enumerate(pairwise(tokens)):
        rulings = [spacing[key] for key in spacing_keys(left, right, notation) if key in spacing]
        if rulings and rulings[-1] != bool(gaps[index]):
            changes[index] = " " if rulings[-1] else ""

    respaced = _with_gaps(tokens, gaps, changes)
    if notation.same(respaced, form):
        return respaced
    # Some tokens would run together, as `-` and `-1` make a comment in SQL.
    harmless: dict[int, str] = {}
    for index, gap in changes.items():
        if notation.same(_with_gaps(tokens, gaps, harmless | {index: gap}), form):
            harmless[index] = gap
    return _with_gaps(tokens, gaps, harmless)


def tokens_and_gaps(form: str, notation: Notation) -> tuple[list[str], list[str]]:
    """The tokens that are no spaces, and the text between each and the next."""
    form = form.strip()
    matches = [match for match in notation.pattern.finditer(form) if match[1] and not match[1].isspace()]
    return [match[1] for match in matches], [form[one.end() : other.start()] for one, other in pairwise(matches)]


def _with_gaps(tokens: Sequence[str], gaps: Sequence[str], changes: Mapping[int, str]) -> str:
    rest = (changes.get(index, gap) + tokens[index + 1] for index, gap in enumerate(gaps))
    return "".join([*tokens[:1], *rest])


def spacing_keys(left: str, right: str, notation: Notation, named: Container[str] | None = None) -> list[str]:
    """The keys that can rule on the gap between two tokens: always seven, each outranking those before it.

    An empty key rules on nothing. Given the tokens that may be `named`, any other goes by its kind alone.
    """
    # Where spaces are tokens, they may have a meaning, and actions write them: all but those before the last brackets.
    if not notation.space and not (right in OPENER and right in notation.bracket_tokens):
        return [""] * 7
    left_kind, right_kind = spacing_kind(left, notation), spacing_kind(right, notation)
    left_is_mark, right_is_mark = left_kind == left, right_kind == right
    if named is not None:
        left, right = left if left in named else left_kind, right if right in named else right_kind
    return [
        f"{_ANY_TOKEN} {_ANY_TOKEN}" if left_is_mark or right_is_mark else "",
        f"{left} {_ANY_TOKEN}" if left_is_mark else "",
        f"{_ANY_TOKEN} {right}" if right_is_mark else "",
        f"{left_kind} {right_kind}",
        f"{left} {right_kind}" if left != left_kind else "",
        f"{left_kind} {right}" if right != right_kind else "",
        f"{left} {right}" if left != left_kind and right != right_kind else "",
    ]


def spacing_kind(token: str, notation: Notation) -> str:
    """Punctuation is a kind of its own."""
    if token[0] in notation.quotes:
        return _STRING_TOKEN
    if not token.strip(string.punctuation):
        return token
    return _NUMBER_TOKEN if token.lstrip("+-.")[:1].isdigit() else _WORD_TOKEN
