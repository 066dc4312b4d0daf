"""SQL text to sqlglot's tree, refusing the slips that sqlglot would mend or skip."""

from __future__ import annotations

import logging
from itertools import pairwise

from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import Token

from mr_forms.errors import FormError, shorten
from mr_forms.formalisms._sql_notation import sql_notation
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

# sqlglot logs a warning when it gives up on a statement; the error below says it better.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def parse_statement(text: str, dialect: str | None) -> exp.Expr:
    """One whole statement. Without a dialect, SQLite's tokens (backticks included) meet the most general grammar."""
    try:
        tokens = Dialect.get_or_raise(dialect or "sqlite").tokenize(text)
    except SqlglotError:
        Scanner(text, sql_notation(dialect))
        raise FormError("a string, a quoted name or a comment is never closed", text, len(text)) from None
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    _check_tokens(text, tokens)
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
