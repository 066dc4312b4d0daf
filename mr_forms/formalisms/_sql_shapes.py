"""What the parts of an outline look like, for the checks on them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise

from mr_forms.formalisms._sql_outline import DIRECTIONS, is_in_expression
from mr_forms.formalisms._sql_words import JOIN, TEST, Part

NESTED = ("brackets", "compound")

# The keywords within a clause that all dialects share.
_SHARED = re.compile(
    f"{TEST.pattern}|{'|'.join(DIRECTIONS)}|and|or|not|null|true|false|exists|all|any|some|distinct|as|escape|collate"
    r"|over|filter|cast|case|end|left|right|full|inner|outer|cross|natural|nulls|up to|\|\||[-+*/%.]"
)
_STATEMENTS = ("select", "with", "with recursive", "values", "insert", "update", "delete", "from")

# Patterns of shapes. In a shape a word is its keyword or its kind, a bracketed part is `()`, and a space ends each.
_PATH = r"(name (\. )+)*"
_CALL = rf"{_PATH}(function|name) (\(\) )+(filter \(\) )?(over (\(\)|name) )?"
OPERAND = re.compile(
    rf"{_PATH}name |{_CALL}|(exists|any|all|some) (function )?\(\) |(string|number|literal|null|true|false|case|\(\)) "
    r"|.*(\[\]|\{\}) (\. name )*"
)
FIELD = re.compile(r".*(\(\)|name) (\. (name|star|number) )+")
STAR = re.compile(rf"{_PATH}star (function \(\) )?")
TABLE = re.compile(rf"{_PATH}(name |(function|name) \(\) )|(\(\)|string) ")
ALIAS = re.compile(r"(alias|name|string) ")
TABLE_ALIAS = re.compile(r"(alias|name|string) (\(\) )?")
DIRECTION = re.compile(r"((asc|desc) )?(nulls (first|last) )?")
_BOUND = r"(unbounded (preceding|following)|current row|(?!unbounded|current).+ (preceding|following)) "
FRAME = re.compile(rf"(between {_BOUND}and {_BOUND}|(?!between){_BOUND})(exclude .+)?")


def fits(pattern: re.Pattern[str], words: Iterable[Part]) -> bool:
    return pattern.fullmatch("".join(_symbol(word) + " " for word in words)) is not None


def _symbol(word: Part) -> str:
    if word.kind in NESTED:
        return {"(": "()", "[": "[]", "{": "{}"}.get(word.text, word.text)
    return word.keyword or ("name" if word.kind == "quoted" else word.kind)


def head_of(clause: Part) -> str:
    return "join" if JOIN.fullmatch(clause.text) else clause.text


def words_in(part: Part) -> tuple[Part, ...]:
    return part.children if part.kind == "phrase" else (part,)


def is_foreign(word: Part) -> bool:
    return word.kind == "keyword" and not _SHARED.fullmatch(word.text)


def has_own_syntax(clause: Part) -> bool:
    """Whether it holds a keyword that is neither shared nor known in expressions, and so may start anything."""
    parts = [part for item in clause.children for part in (item.children if item.kind in ("as", "sorted") else [item])]
    words = [word for part in parts for word in words_in(part)]
    return any(is_foreign(word) and not is_in_expression(before, word) for before, word in pairwise([clause, *words]))


def is_query(part: Part) -> bool:
    """Whether it is a query, or starts with one in brackets of its own."""
    while part.kind == "brackets" and part.children and not part.children[0].text:
        part = part.children[0].children[0]
    return part.kind == "compound" or any(
        clause.kind == "clause" and clause.text in _STATEMENTS for clause in part.children[:1]
    )


def is_list_of_names(part: Part) -> bool:
    if part.kind != "brackets" or [clause.text for clause in part.children] != [""]:
        return False
    return all(item.kind in ("name", "quoted", "string") for item in part.children[0].children)
