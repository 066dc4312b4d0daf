"""SQL text to sqlglot's tree, refusing the slips that sqlglot would mend or skip."""

from __future__ import annotations

import logging
import re
import sqlite3
from contextlib import closing
from itertools import pairwise

from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import Token

from mr_forms.errors import FormError, shorten
from mr_forms.formalisms._sql_faults import Checker
from mr_forms.formalisms._sql_notation import sql_notation
from mr_forms.formalisms._sql_words import Part, words_of
from mr_forms.scanner import Scanner, bracket_fault

_BRACKETS = {TokenType.L_PAREN: "(", TokenType.R_PAREN: ")", TokenType.L_BRACKET: "[", TokenType.R_BRACKET: "]"}
_CLAUSES = {
    *(TokenType.FROM, TokenType.WHERE, TokenType.GROUP_BY, TokenType.HAVING, TokenType.ORDER_BY, TokenType.LIMIT),
    *(TokenType.UNION, TokenType.INTERSECT, TokenType.EXCEPT, TokenType.R_PAREN, TokenType.SEMICOLON),
}
_NEEDS_ITEM = {
    *(TokenType.COMMA, TokenType.SELECT, TokenType.GROUP_BY, TokenType.ORDER_BY, TokenType.ALIAS, TokenType.ON),
    *(TokenType.LIMIT, TokenType.IN, TokenType.JOIN, TokenType.DOT, TokenType.SET),
}
_STATEMENTS = (exp.Query, exp.Insert, exp.Update, exp.Delete)
_NEED_NO_CONDITION = {TokenType.CROSS, TokenType.NATURAL}
_NUMBER = re.compile(r"[\d_]++(\.[\d_]*+)?+([eE][-+]?\d++)?+(?![\w.])")
_CURLY_QUOTE = re.compile("[‘’‚‛“”„‟«»]")
_JOINS_NEED_CONDITIONS = frozenset({"postgres", "redshift", "tsql", "oracle", "presto", "trino"})

# sqlglot logs a warning when it gives up on a statement; the error below says it better.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def parse_statement(text: str, dialect: str | None) -> exp.Expr:
    """One whole statement. Without a dialect, SQLite's tokens (backticks included) meet the most general grammar."""
    tokens = _tokenize(text, dialect)
    _check_tokens(text, tokens)
    statement = _parse(text, tokens, dialect)
    if dialect in _JOINS_NEED_CONDITIONS:
        _check_joins(text, tokens)
    # Nothing was mended in what SQLite itself reads, and it answers many times faster than an outline.
    if not _sqlite_reads(text[: tokens[-1].end + 1]):
        if dialect in (None, "sqlite"):
            _check_numbers(text, tokens)
        words = words_of(text, tokens, statement, Dialect.get_or_raise(dialect))
        if fault := Checker(is_lenient=dialect not in (None, "sqlite")).first_fault(words):
            raise FormError(fault[0], text, fault[1])
    return statement


def parse_words(text: str, dialect: str | None) -> tuple[exp.Expr, list[Part]]:
    """The tree and the words of a statement that is known to be well formed."""
    tokens = _tokenize(text, dialect)
    statement = _parse(text, tokens, dialect)
    return statement, words_of(text, tokens, statement, Dialect.get_or_raise(dialect))


def _tokenize(text: str, dialect: str | None) -> list[Token]:
    try:
        tokens = Dialect.get_or_raise(dialect or "sqlite").tokenize(text)
    except SqlglotError:
        if curly := _CURLY_QUOTE.search(text):  # one end of a string is curly
            raise _curly_quote_error(text, curly.start()) from None
        Scanner(text, sql_notation(dialect))
        raise FormError("a string, a quoted name or a comment is never closed", text, len(text)) from None
    if _CURLY_QUOTE.search(text):
        for token in tokens:
            if token.token_type == TokenType.VAR and (curly := _CURLY_QUOTE.search(text, token.start, token.end + 1)):
                raise _curly_quote_error(text, curly.start())
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    has_comments = "--" in text or "/*" in text
    return _with_by_joined(text, tokens, dialect) if has_comments else tokens


def _with_by_joined(text: str, tokens: list[Token], dialect: str | None) -> list[Token]:
    """sqlglot knows ORDER BY and its like only with no comment between the words, so such a comment is blanked."""
    blanked = text
    for before, token in pairwise(tokens):
        if token.token_type == TokenType.VAR and token.text.upper() == "BY":
            gap = re.sub(r"\S", " ", text[before.end + 1 : token.start])
            blanked = blanked[: before.end + 1] + gap + blanked[token.start :]
    return tokens if blanked == text else _tokenize(blanked, dialect)


def _curly_quote_error(text: str, position: int) -> FormError:
    return FormError(f"{text[position]} is a curly quote; SQL needs straight quotes, ' or \"", text, position)


def _parse(text: str, tokens: list[Token], dialect: str | None) -> exp.Expr:
    try:
        statement = Dialect.get_or_raise(dialect).parser().parse(tokens, text)[0]
    except ParseError as error:
        raise _describe(error, text) from None
    except RecursionError:
        raise
    except Exception:  # sqlglot's builders of functions fail in their own ways on wrong arguments
        raise FormError("the statement cannot be read", text) from None
    if not isinstance(statement, _STATEMENTS):
        raise FormError("expected a whole SELECT, INSERT, UPDATE or DELETE statement", text)
    return statement


def _sqlite_reads(text: str) -> bool:
    """SQLite asks for leave to compile a statement once it has parsed it. Leave is denied, so nothing runs."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)
        try:
            connection.execute(text)
        except (sqlite3.Error, ValueError) as error:
            return str(error).startswith(("not authorized", "no such table"))
    return False


def _check_numbers(text: str, tokens: list[Token]) -> None:
    """sqlglot takes `5km` for 5 AS km, and `1.2.3` for two numbers."""
    for token in tokens:
        if token.token_type == TokenType.NUMBER and not _NUMBER.match(text, token.start):
            raise FormError("this is neither a number nor a name", text, token.start)


def _check_joins(text: str, tokens: list[Token]) -> None:
    """sqlglot, like SQLite and MySQL, takes a JOIN without a condition for a comma."""
    waiting = []
    for index, token in enumerate(tokens):
        if token.token_type == TokenType.JOIN:
            if _NEED_NO_CONDITION.isdisjoint(before.token_type for before in tokens[max(index - 3, 0) : index]):
                waiting.append(token)
        elif token.token_type in (TokenType.ON, TokenType.USING) and waiting:
            waiting.pop()
    if waiting:
        raise FormError("this JOIN has no ON or USING", text, waiting[0].start)


def _check_tokens(text: str, tokens: list[Token]) -> None:
    if not tokens:
        raise FormError("there is no statement", text)
    kinds = [token.token_type for token in tokens]
    if fault := bracket_fault([_BRACKETS.get(kind, "") for kind in kinds], frozenset(_BRACKETS.values())):
        raise FormError(fault[0], text, tokens[fault[1]].start)
    if TokenType.SEMICOLON in kinds:
        raise FormError("text follows the end of the form", text, tokens[kinds.index(TokenType.SEMICOLON) + 1].start)
    if kinds[0] == TokenType.FROM:
        raise FormError("expected SELECT", text, tokens[0].start)
    for index, (kind, following) in enumerate(pairwise([*kinds, TokenType.SEMICOLON])):
        if following == TokenType.COMMA and kind in (TokenType.L_PAREN, TokenType.DISTINCT, *_NEEDS_ITEM):
            raise FormError("expected something before this ','", text, tokens[index + 1].start)
        if following == TokenType.INNER and kind in (TokenType.LEFT, TokenType.RIGHT, TokenType.FULL):
            raise FormError(f"a {tokens[index].text} join cannot be INNER", text, tokens[index + 1].start)
        if (
            kind in _NEEDS_ITEM
            and following in _CLAUSES
            and (kind != TokenType.DOT or following == TokenType.SEMICOLON)
        ):
            raise FormError(f"expected something after '{tokens[index].text}'", text, tokens[index].end + 1)


def _describe(error: ParseError, text: str) -> FormError:
    if not error.errors:
        return FormError("the statement cannot be read", text)
    detail = error.errors[0]
    line_start = len("".join(text.splitlines(keepends=True)[: detail["line"] - 1]))
    position = max(line_start + detail["col"] - len(detail["highlight"]), 0)
    token = shorten(detail["highlight"])
    incomplete = detail["description"].startswith("Required keyword")
    return FormError(f"something is missing near '{token}'" if incomplete else f"unexpected '{token}'", text, position)
