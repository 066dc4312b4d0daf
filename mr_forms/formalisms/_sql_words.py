"""A statement's tokens as words, each known for a name, a value or a keyword by what sqlglot made of it."""

from __future__ import annotations

import re
from typing import NamedTuple

from sqlglot import Dialect, TokenType, exp
from sqlglot.tokens import Token


class Part(NamedTuple):
    """A word of a statement, or a run of words.

    A word's kind is keyword (punctuation too), function, name, quoted, alias, star, string, number or literal.
    """

    kind: str
    text: str
    start: int
    children: tuple[Part, ...] = ()

    @property
    def keyword(self) -> str:
        return self.text if self.kind == "keyword" else ""


JOIN = re.compile(r"(natural )?((left|right|full) (outer )?|inner |cross )?join|(cross|outer) apply|straight_join")
SET_OPERATOR = re.compile(r"(union|intersect|except|minus)( all| distinct)?")
TEST = re.compile(
    r"[<>=]|<>|[<>]=|<=>|is( not)?( distinct from)?|(not )?(in|between|i?like|glob|regexp|rlike|match|similar to)"
)
_PHRASE = re.compile(
    f"{JOIN.pattern}|{SET_OPERATOR.pattern}|{TEST.pattern}|nulls (first|last)|on (conflict|duplicate)|within group"
    "|at time zone|with(out)? time zone|with (ties|offset|recursive)|for update|character set|default values"
    "|distinct on|do update|on (constraint|cluster)|lateral view|(left |full |inner )(outer )?union( all| distinct)?"
)
_LONGEST_PHRASE = 4
# Before a bracket, these name no function.
_SYNTAX = re.compile(
    f"{_PHRASE.pattern}|with|select|distinct|all|any|some|top|from|on|using|where|having|qualify|limit|offset|values|set|as"
    "|and|or|not|exists|case|when|then|else|escape|interval|lateral|materialized|returning|grouping sets|.* by"
)
_ENDS_OPERAND = frozenset({")", "]", "end", "null"})
_ALSO_FUNCTIONS = frozenset({"and", "or", "like", "ilike", "rlike", "glob", "regexp", "match"})
_SYNONYMS = {"!=": "<>", "==": "="}
_MYSQL_SYNONYMS = {**_SYNONYMS, "||": "or", "&&": "and"}
_LITERALS = {
    *(TokenType.NATIONAL_STRING, TokenType.RAW_STRING, TokenType.BYTE_STRING, TokenType.UNICODE_STRING),
    *(TokenType.HEX_STRING, TokenType.BIT_STRING, TokenType.HEREDOC_STRING),
}


def words_of(text: str, tokens: list[Token], statement: exp.Expr, dialect: Dialect) -> list[Part]:
    """Keywords are in lower case, a phrase such as NOT IN is one word, and every alias has its AS."""
    roles = _roles(statement)
    synonyms = _SYNONYMS if dialect.DPIPE_IS_STRING_CONCAT else _MYSQL_SYNONYMS
    words: list[Part] = []
    for token in tokens:
        word = _word(text, token, roles.get(token.start, ""), synonyms)
        if word.kind == "number" and _is_decimal_point(words, word):
            word = Part("number", "." + word.text, words.pop().start)
        elif word.keyword in ("<", ">") and words and words[-1] == word._replace(start=word.start - 1):
            word = Part("keyword", word.text * 2, words.pop().start)  # a shift
        if token.token_type != TokenType.HINT:
            words.append(word)
    return _in_context(_with_phrases(words))


def ends_operand(word: Part) -> bool:
    return word.kind not in ("keyword", "function") or word.text in _ENDS_OPERAND


def _roles(statement: exp.Expr) -> dict[int, str]:
    """The kinds of the words that are no keywords though they may look so, by where they start."""
    roles = {}
    for node in statement.find_all(exp.Identifier, exp.Star):
        start = node.meta.get("start", -1)
        if isinstance(node, exp.Star):
            roles[start] = "star"
        elif roles.get(start) != "name":
            roles[start] = "alias" if _is_alias(node) else "name"
    return roles


def _is_alias(name: exp.Expr) -> bool:
    if isinstance(name.parent, exp.TableAlias):
        return name.arg_key == "this" and not isinstance(name.parent.parent, exp.CTE)
    return isinstance(name.parent, exp.Alias) and name.arg_key == "alias"


def _word(text: str, token: Token, role: str, synonyms: dict[str, str]) -> Part:
    kind = token.token_type
    if role == "alias":
        return Part("alias", text[token.start : token.end + 1], token.start)
    if role == "star" and kind == TokenType.STAR:
        return Part("star", "*", token.start)
    if kind == TokenType.IDENTIFIER:
        return Part("quoted", token.text, token.start)
    if kind in (TokenType.STRING, TokenType.NUMBER):
        return Part(kind.name.lower(), token.text, token.start)
    if kind in _LITERALS:
        written = text[token.start : token.end + 1]
        prefix_folded = written[0].lower() + written[1:]
        return Part("literal", written.lower() if kind == TokenType.HEX_STRING else prefix_folded, token.start)
    if role == "name":
        return Part("name", token.text, token.start)
    lowered = token.text.lower()
    return Part("keyword", synonyms.get(lowered, lowered), token.start)


def _is_decimal_point(before: list[Part], number: Part) -> bool:
    """sqlglot takes .5 for two tokens."""
    if len(before) < 2 or before[-1].keyword != "." or before[-1].start + 1 != number.start:
        return False
    return not ends_operand(before[-2])


def _with_phrases(words: list[Part]) -> list[Part]:
    merged, index = [], 0
    while index < len(words):
        word, length = words[index], 1
        run = [word.keyword]
        for following in words[index + 1 : index + _LONGEST_PHRASE] if word.keyword else ():
            if not following.keyword:
                break
            run.append(following.keyword)
            if _PHRASE.fullmatch(phrase := " ".join(run)):
                word, length = word._replace(text=phrase), len(run)
        merged.append(word)
        index += length
    return merged


def _in_context(words: list[Part]) -> list[Part]:
    """Settle the kinds that depend on a word's neighbours."""
    edge = Part("keyword", "", 0)
    settled = [edge]
    for word, after in zip(words, [*words[1:], edge], strict=True):
        before = settled[-1]
        if word.kind == "alias" and after.keyword in ("=", ":"):  # it stands before what it names
            word = word._replace(kind="name")
        elif word.kind == "alias" and before.keyword != "as":
            settled.append(Part("keyword", "as", word.start))
        elif word.keyword == "<" and before.keyword in ("array", "map", "struct"):
            word = word._replace(text="of")
        elif word.keyword[:1].isalpha() or word.keyword[:1] == "_":
            word = word._replace(kind=_kind_between(before, word.text, after))
        settled.append(word)
    return settled[1:]


def _kind_between(before: Part, word: str, after: Part) -> str:
    if after.keyword != "(":
        is_dotted = "." in (before.keyword, after.keyword) and not _SYNTAX.fullmatch(word)
        return "name" if is_dotted else "keyword"
    if before.keyword == ".":
        return "function"
    if before.kind == "star" and word == "except":  # the columns that a star leaves out
        return "function"
    if word in _ALSO_FUNCTIONS and before.keyword in ("select", "(", ",", "=", "+", "-"):
        return "function"
    if word == "values" and before.keyword in ("=", "+", "-"):
        return "function"
    return "keyword" if ends_operand(before) or _SYNTAX.fullmatch(word) else "function"
