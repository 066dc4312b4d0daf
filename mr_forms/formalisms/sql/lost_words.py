"""The words that sqlglot's tree may lose. It merges types and functions, and drops signs, arguments and options.

So that every word counts in a meaning, each word that the tree is not known to hold is kept with a node beside it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import pairwise

from sqlglot import TokenType, exp
from sqlglot.parser import Parser
from sqlglot.tokens import Token

from mr_forms.errors import FormError
from mr_forms.formalisms.sql.syntax import parse_tokens, tokenize

# A word after one of these belongs with the next node, and not with the last.
_SEPARATORS = {",", "and", "or", "with", "select", "from", "join", "on", "where", "group by", "having", "qualify"}
_SEPARATORS |= {"order by", "limit", "offset", "union", "intersect", "except", "minus"}
# The tree holds what these say, or they say nothing.
_HELD = re.compile(
    r"[-+*/%().=<>]|::|[=!<>]=|<>|\|\||&&|as|cast|not|is|isnull|notnull|null|true|false|in|between|i?like|regexp|rlike"
    "|escape|collate|case|when|then|else|end|all|any|some|exists|distinct|over|partition by|asc|desc|nulls"
    "|inner|outer|left|right|full|cross|natural|using"
)
_SYNONYMS = {"integer": "int", "numeric": "decimal", "ifnull": "coalesce", "substring": "substr"}
_SYNONYMS |= {"ceiling": "ceil", "pow": "power"}
_SQLITE_SYNONYMS = _SYNONYMS | {"float": "real", "double": "real", "bigint": "int", "varchar": "text", "if": "iif"}
_ENDS_OPERAND = {*Parser.ID_VAR_TOKENS, *Parser.PRIMARY_PARSERS, *Parser.PLACEHOLDER_PARSERS} - {TokenType.STAR}
_ENDS_OPERAND |= {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END}
# Another way to write LIMIT.
_FETCH = re.compile(r"fetch (first|next) \S+ rows? only", re.IGNORECASE)


def parse_closely(text: str, dialect: str | None) -> tuple[exp.Expr, list[Token]]:
    """The tree of a well-formed statement, with its signs. Brackets that sqlglot did not add itself have a comment."""
    try:
        tokens = _prepared(tokenize(text, dialect), keeps_signs=True)
        return parse_tokens(text, tokens, dialect), tokens
    except FormError:  # a `+` was no sign after all, as in Oracle's `a ( + )`
        tokens = _prepared(tokenize(text, dialect), keeps_signs=False)
        return parse_tokens(text, tokens, dialect), tokens


def _prepared(tokens: list[Token], keeps_signs: bool) -> list[Token]:
    kept = tokens[:1]
    for token in tokens[1:]:
        kind, before = token.token_type, kept[-1].token_type
        token.comments = ["written"] if kind == TokenType.L_PAREN else []
        kept.append(token)
        if kind == TokenType.HINT:
            kept.pop()
        elif kind == TokenType.PLUS and before not in _ENDS_OPERAND and keeps_signs:
            token.token_type = TokenType.TILDE  # sqlglot drops the `+` of `+a`, but keeps a `~`
        elif (before, kind) == (TokenType.DOT, TokenType.NUMBER) and kept[-3].token_type not in _ENDS_OPERAND:
            token.text = "0." + token.text  # it takes `.5` for two tokens
            del kept[-2]
        elif token.text.lower() == "only" and _FETCH.fullmatch(" ".join(last.text for last in kept[-5:])):
            kept[-5].token_type, kept[-5].text = TokenType.LIMIT, "LIMIT"
            kept[-4:] = [kept[-3]]
    return kept


def optional_words(statement: exp.Expr, tokens: list[Token], is_sqlite: bool) -> list[int]:
    """How often it has each word that sqlglot can do without. Only in SQLite is a bare JOIN just what a comma is."""
    kinds = [token.token_type for token in tokens]
    joins = 0 if is_sqlite else kinds.count(TokenType.JOIN)
    signs = kinds.count(TokenType.PLUS) - len(list(statement.find_all(exp.Add)))
    definitions = list(pairwise(kinds)).count((TokenType.ALIAS, TokenType.L_PAREN))
    return [joins, signs, definitions, kinds.count(TokenType.CROSS), kinds.count(TokenType.WHERE)]


def lost_words(statement: exp.Expr, text: str, tokens: list[Token], is_sqlite: bool) -> dict[int, list[str]]:
    """By the `id` of the node that they are kept with: the last before them in their item, or else the next."""
    synonyms = _SQLITE_SYNONYMS if is_sqlite else _SYNONYMS
    keepers, identifiers = _by_position(statement)
    lost: dict[int, list[str]] = defaultdict(list)
    waiting: list[str] = []
    keeper, is_in_item, parameters = statement, False, 0
    for before, token in pairwise([tokens[0], *tokens]):
        word = _word(text, token)
        word = synonyms.get(word, word)
        is_separator = False
        if token.start in keepers:
            keeper, is_in_item = keepers[token.start], True
            if isinstance(keeper, exp.Func):
                lost[id(keeper)].append(word)
        elif token.start in identifiers or (before.text.lower() == "nulls" and word in ("first", "last")):
            pass
        elif word in _SEPARATORS:
            is_separator = True
        elif word == "?":  # parameters are bound in written order
            parameters += 1
            waiting.append(f"?{parameters}")
        elif token.token_type == TokenType.TILDE or not _HELD.fullmatch(word):
            waiting.append(word)
        ends_item = token is tokens[-1] or (is_separator and word not in ("select", "with"))
        if waiting and (is_in_item or ends_item):
            lost[id(_enclosing_cast(keeper) or keeper)] += waiting
            waiting = []
        is_in_item = is_in_item and not is_separator
    return lost


def _by_position(statement: exp.Expr) -> tuple[dict[int, exp.Expr], set[int]]:
    """The nodes that can keep words, by where their token starts, and where identifiers start."""
    keepers, identifiers = {}, set()
    for node in statement.find_all(exp.Identifier, exp.Literal, exp.Star, exp.Func):
        if (start := node.meta.get("start")) is None:
            continue
        if not isinstance(node, exp.Identifier):
            keepers[start] = node
            continue
        identifiers.add(start)
        # Not aliases and qualifiers, which may be left out.
        if isinstance(node.parent, exp.Column | exp.Table) and node.arg_key == "this":
            keepers[start] = node.parent
    return keepers, identifiers


def _word(text: str, token: Token) -> str:
    """Case counts only between quotes."""
    written = text[token.start : token.end + 1]
    if token.token_type == TokenType.HEX_STRING:
        return written.lower()
    return written[0].lower() + written[1:] if written.endswith(("'", '"', "`", "$", "]")) else token.text.lower()


def _enclosing_cast(node: exp.Expr) -> exp.Expr | None:
    """The `int` of `CAST(n AS int)` is kept with the cast, so that it does not matter how `n` is written."""
    outer = node.find_ancestor(exp.Cast, exp.Query, exp.Connector)
    return outer if isinstance(outer, exp.Cast) else None
