"""Reading a SPARQL query with the grammar, and saying what is wrong with one that it refuses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import cast

import lark

from mr_forms.errors import FormError, shorten
from mr_forms.formalisms.sparql.rules import Checker
from mr_forms.formalisms.sparql.syntax import Builder, Node
from mr_forms.formalisms.sparql.tokens import GRAMMAR, KEYWORDS, NOTATION, TokenError, terminals
from mr_forms.scanner import END, Scanner

_LONGEST_PIECE = 64
# Any other keyword may be a bare predicate or object, as in `?train from M0`, unless it is written in capitals.
_NEVER_NAMES = frozenset({"OPTIONAL", "MINUS", "UNION", "GRAPH", "SERVICE", "FILTER", "BIND", "VALUES"})
_DESCRIPTIONS = {
    "VARIABLE": "a variable",
    "PREFIXED": "a name",
    "STRING": "a literal",
    "INTEGER": "a whole number",
    "NAMESPACE": "a prefix and its colon",
    "IRI": "an <address>",
    "$END": "the end of the query",
}


@cache
def _grammar() -> tuple[lark.Lark, dict[str, str]]:
    """The grammar, and its name for each keyword and mark."""
    grammar = lark.Lark(GRAMMAR, parser="lalr", lexer="basic", start=["start", "piece"], transformer=Builder())
    return grammar, {terminal.pattern.value: terminal.name for terminal in grammar.terminals}


class _Parser:
    """Lark's parser, fed with the notation's tokens. It asks only for a token's `type`, so a node serves as one."""

    def __init__(self, start: str = "start") -> None:
        grammar, self.names = _grammar()
        self.lark = grammar.parse_interactive("", start)

    def feed(self, node: Node) -> Node:
        """Once it has `$END`, it returns all that it has read."""
        return cast(Node, self.lark.feed_token(cast(lark.Token, node)))

    def take(self, token: str, token_index: int = 0) -> None:
        try:
            for kind, text in terminals(token):
                self.feed(Node(self.names.get(kind, kind), text, (), token_index))
        except lark.UnexpectedToken:
            if token.isupper() or token.upper() not in KEYWORDS - _NEVER_NAMES:
                raise
            self.feed(Node("RESERVED", token, (), token_index))

    def finish(self) -> Node:
        return self.feed(Node("$END"))


def read_query(text: str) -> Node:
    """A valid query's declarations and the query itself, as the two parts of one node."""
    scanner = Scanner(text, NOTATION)
    with suppress(TokenError, lark.UnexpectedToken, FormError):
        return _checked(_read_in_pieces(scanner.tokens), scanner)
    # A piece does not know where it is in the text, which a message needs.
    return _checked(_read_token_by_token(scanner), scanner)


def _checked(syntax: Node, scanner: Scanner) -> Node:
    Checker(scanner).query(syntax.parts[1])
    return syntax


def _read_token_by_token(scanner: Scanner) -> Node:
    parser = _Parser()
    try:
        while token := scanner.peek():
            parser.take(token, scanner.index)
            scanner.take()
        return parser.finish()
    except TokenError as error:
        raise scanner.error(str(error)) from None
    except lark.UnexpectedToken:
        raise _unexpected(scanner, parser.lark.accepts()) from None


def _read_in_pieces(tokens: Sequence[str]) -> Node:
    parser = _Parser()
    for start, end in _stretches(tokens):
        is_candidate = start > 0 and tokens[end] != "{" and 0 < end - start <= _LONGEST_PIECE
        if is_candidate and (piece := _piece(tuple(tokens[start:end]))):
            parser.feed(piece)
            start = end
        for token_index in range(start, end + (tokens[end] != END)):
            parser.take(tokens[token_index], token_index)
    return parser.finish()


def _stretches(tokens: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where each run of tokens without a full stop or a brace starts and ends."""
    start = 0
    for token_index, token in enumerate(tokens):
        if token in (".", "{", "}", END):
            yield start, token_index
            start = token_index + 1


@lru_cache(maxsize=1 << 14)
def _piece(tokens: tuple[str, ...]) -> Node | None:
    """One terminal for these tokens, if they are a statement or a filter that reads the same anywhere."""
    parser = _Parser("piece")
    try:
        for token in tokens:
            parser.take(token)
        piece = parser.finish()
    except lark.UnexpectedToken:
        return None
    # These blank nodes are named after their token's index.
    if any(node.type in ("UNLABELLED", "ANONYMOUS") for node in piece.walk()):
        return None
    return Node("KNOWN_FILTER", "", (piece,)) if piece.type == "filter" else Node("KNOWN_TRIPLES", "", piece.parts)


def _unexpected(scanner: Scanner, allowed: set[str]) -> FormError:
    token = scanner.peek()
    if token.startswith("<") and len(token) > 2 and "LESSTHAN" in allowed:
        return scanner.error(f"'{shorten(token)}' reads as an address: put a space after '<' to compare")
    if token in ("“", "”", "‘", "’"):
        return scanner.error("this is a curly quote: write strings between straight ones, \" or '")
    return scanner.unexpected(_choices(allowed))


def _choices(allowed: set[str]) -> str:
    # Where any name or literal may stand, its kinds need no mention.
    implied = {"PREFIXED": {"NAMESPACE", "IRI"}, "FRACTION": {"INTEGER"}}
    allowed = allowed.difference(*[kinds for kind, kinds in implied.items() if kind in allowed])
    written = sorted((text for text, name in _grammar()[1].items() if name in allowed), key=str.isalpha)
    choices = [
        *(words for kind, words in _DESCRIPTIONS.items() if kind in allowed),
        *(text if text in KEYWORDS else f"'{text}'" for text in written),
    ]
    *others, last = choices if len(choices) <= 9 else [*choices[:8], "the like"]
    return f"{', '.join(others)} or {last}" if others else last
