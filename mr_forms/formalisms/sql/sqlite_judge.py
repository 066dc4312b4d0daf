"""SQLite as the judge of a statement's syntax, as far as the statement keeps to what SQLite has."""

from __future__ import annotations

import re
import sqlite3
from bisect import bisect_left
from contextlib import closing
from itertools import pairwise

from sqlglot.tokens import Token

_SYNTAX_ERROR = re.compile("syntax error|unrecognized token|incomplete input|should come after|JOIN clause|join type")
# After any other symbol, SQLite's opinion does not count.
_FAMILIAR = re.compile(
    r"name|alias|function|string|number|type|date|year|[-+*/%(),.=<>?]|<>|[<>!=]=|\|\||::|select|distinct|all|any|some"
    "|from|join|inner|left|right|full|outer|cross|natural|on|using|where|(group|order|partition)_by|having|limit"
    "|union|intersect|except|with|recursive|as|and|or|not|is|null|true|false|in|between|i?like|glob|escape|exists|case"
    "|when|then|else|end|cast|collate|asc|desc|nulls|first|last|over|filter|rows?|range|unbounded|preceding|following"
    "|current|insert|into|values|update|set|delete"
)
# What SQLite is shown for a symbol, or for the first of two, so that it reads on.
_STAND_INS = {"string": "'s'", "ilike": "like", "::": " collate", "date string": ""}
_STAND_INS |= {"all (": "", "any (": "", "some (": ""}
# What other dialects write with familiar symbols. SQLite stops reading at `»`.
_OF_OTHER_DIALECTS = (
    r"(^|union |intersect |except |all |distinct |as \( )(\( )*»\( (\(|select|with|values)",  # a query in brackets
    r"\) »(union|intersect|except|order_by|limit)",  # what follows one
    r"(union|intersect|except|_by|limit|\() »(all|distinct)",
    r"»into|distinct »on|\* except »\(|from »values \(",
    r"(alias|:: \S+|\. \S+|\)) »\((?! select)",  # a table's columns, a type's size, a schema's function
    r"name »\. (name|function|\*|\.)|\. »[*.]",  # longer paths
    r"^(?=.*join ).*»(on|using)",  # nested joins
    r"^(update|delete from) ((?!set|where).)*»|^delete »name .*from",  # several tables
    r"^(?=.*into ).*(\( »(select|\()|»\( select|\( with|»set)",  # other ways to give the rows
)


def _complaint(text: str) -> str:
    """SQLite asks for leave to compile a statement once it has parsed it. Leave is denied, so nothing runs."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)
        try:
            connection.execute(text)
        except (sqlite3.Error, ValueError) as error:
            return str(error)
    return ""


def sqlite_reads(text: str) -> bool:
    return _complaint(text).startswith(("not authorized", "no such table"))


def first_wrong_token(symbols: list[str], tokens: list[Token]) -> Token | None:
    """Where SQLite stops reading, unless another dialect's syntax may be the cause."""
    words = [_STAND_INS.get(f"{one} {other}", _STAND_INS.get(one, one)) for one, other in pairwise([*symbols, ""])]
    words = [word.replace("_by", " by") for word in words]
    for index, (token, following) in enumerate(pairwise([*tokens, tokens[0]])):
        # `5km` and `.5` are two tokens each for sqlglot, and one for SQLite.
        is_joined = symbols[index] in ("number", ".", "?") and following.start == token.end + 1
        words[index] = (token.text if symbols[index] == "number" else words[index]) + ("" if is_joined else " ")
    complaint = _complaint("".join(words))
    if not _SYNTAX_ERROR.search(complaint):
        return None
    wrong = len(words) - 1
    if complaint != "incomplete input":
        wrong = bisect_left(range(wrong), True, key=lambda last: _complaint("".join(words[: last + 1])) == complaint)
    site = " ".join([*symbols[:wrong], "»" + symbols[wrong], *symbols[wrong + 1 :]])
    is_familiar = all(map(_FAMILIAR.fullmatch, symbols[: wrong + 2]))
    is_of_other_dialect = any(re.search(pattern, site) for pattern in _OF_OTHER_DIALECTS)
    return tokens[wrong] if is_familiar and not is_of_other_dialect and not _is_in_arguments(symbols, wrong) else None


def _is_in_arguments(symbols: list[str], index: int) -> bool:
    """Functions and types have all kinds of keywords between the things in their brackets."""
    openers = []
    for before, symbol in pairwise(symbols[:index]):
        if symbol == "(":
            openers.append(before)
        elif symbol == ")" and openers:
            openers.pop()
    opener = openers[-1] if openers else ""
    follows_argument = symbols[index - 1] not in ("(", ",") and symbols[index] not in ("select", "string", ")")
    return opener in ("type", "date") or (opener in ("function", "cast") and follows_argument)
