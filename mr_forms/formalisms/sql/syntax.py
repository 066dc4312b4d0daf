"""SQL text to sqlglot's tree, refusing the slips that sqlglot would mend or skip."""

from __future__ import annotations

import logging
import re
import sys
from itertools import pairwise

from sqlglot import Dialect, TokenType, exp, parser
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import Token

from mr_forms.errors import FormError, shorten
from mr_forms.formalisms.sql.faults import first_fault
from mr_forms.formalisms.sql.notation import sql_notation
from mr_forms.formalisms.sql.sqlite_judge import sqlite_reads
from mr_forms.limits import MAX_DEPTH, TOO_DEEP
from mr_forms.scanner import Scanner, bracket_fault

_BRACKETS = {TokenType.L_PAREN: "(", TokenType.R_PAREN: ")", TokenType.L_BRACKET: "[", TokenType.R_BRACKET: "]"}
_STATEMENTS = (exp.Query, exp.Insert, exp.Update, exp.Delete)
_CURLY_QUOTE = re.compile("[‘’‚‛“”„‟«»]")
_JOINS_NEED_CONDITIONS = frozenset({"postgres", "redshift", "tsql", "oracle", "presto", "trino"})
_FRAMES_PER_LEVEL = 40

# sqlglot logs a warning when it gives up on a statement; the error below says it better.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())
# Where its compiled build is missing, its parser needs Python's stack to reach our limit on depth.
if parser.__file__.endswith(".py"):
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_PER_LEVEL * MAX_DEPTH))


def parse_statement(text: str, dialect: str | None) -> exp.Expr:
    """One whole statement. Without a dialect, SQLite's tokens (backticks included) meet the most general grammar."""
    tokens = tokenize(text, dialect)
    _check_whole(text, tokens)
    statement = parse_tokens(text, tokens, dialect)
    if dialect in _JOINS_NEED_CONDITIONS:
        _check_joins(text, tokens)
    # Nothing was mended in what SQLite itself reads. It would take an array for a quoted name.
    has_array = dialect not in (None, "sqlite") and any(token.token_type == TokenType.L_BRACKET for token in tokens)
    is_sound = not has_array and sqlite_reads(text[: tokens[-1].end + 1])
    if not is_sound and (fault := first_fault(statement, text, tokens, dialect)):
        raise FormError(fault[0], text, fault[1])
    return statement


def tokenize(text: str, dialect: str | None) -> list[Token]:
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
    return tokens if blanked == text else tokenize(blanked, dialect)


def _curly_quote_error(text: str, position: int) -> FormError:
    return FormError(f"{text[position]} is a curly quote; SQL needs straight quotes, ' or \"", text, position)


def parse_tokens(text: str, tokens: list[Token], dialect: str | None) -> exp.Expr:
    try:
        statement = Dialect.get_or_raise(dialect).parser().parse(tokens, text)[0]
    except ParseError as error:
        is_too_deep = isinstance(error.__cause__, RecursionError)  # since sqlglot 30.41
        raise FormError(TOO_DEEP, text) if is_too_deep else _describe(error, text) from None
    except RecursionError:
        raise
    except Exception:  # sqlglot's builders of functions fail in their own ways on wrong arguments
        raise FormError("the statement cannot be read", text) from None
    if not isinstance(statement, _STATEMENTS):
        raise FormError("expected a whole SELECT, INSERT, UPDATE or DELETE statement", text)
    return statement


def _check_joins(text: str, tokens: list[Token]) -> None:
    """sqlglot, like SQLite and MySQL, takes a JOIN without a condition for a comma."""
    waiting = []
    for index, token in enumerate(tokens):
        if token.token_type == TokenType.JOIN:
            kinds_before = {before.token_type for before in tokens[max(index - 3, 0) : index]}
            if kinds_before.isdisjoint((TokenType.CROSS, TokenType.NATURAL)):
                waiting.append(token)
        elif token.token_type in (TokenType.ON, TokenType.USING) and waiting:
            waiting.pop()
    if waiting:
        raise FormError("this JOIN has no ON or USING", text, waiting[0].start)


def _check_whole(text: str, tokens: list[Token]) -> None:
    if not tokens:
        raise FormError("there is no statement", text)
    kinds = [token.token_type for token in tokens]
    if fault := bracket_fault([_BRACKETS.get(kind, "") for kind in kinds], frozenset(_BRACKETS.values())):
        raise FormError(fault[0], text, tokens[fault[1]].start)
    if TokenType.SEMICOLON in kinds:
        raise FormError("text follows the end of the form", text, tokens[kinds.index(TokenType.SEMICOLON) + 1].start)


def _describe(error: ParseError, text: str) -> FormError:
    if not error.errors:
        return FormError("the statement cannot be read", text)
    detail = error.errors[0]
    line_start = len("".join(text.splitlines(keepends=True)[: detail["line"] - 1]))
    position = max(line_start + detail["col"] - len(detail["highlight"]), 0)
    token = shorten(detail["highlight"])
    incomplete = detail["description"].startswith("Required keyword")
    return FormError(f"something is missing near '{token}'" if incomplete else f"unexpected '{token}'", text, position)
