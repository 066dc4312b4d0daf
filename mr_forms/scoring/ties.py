"""Which rows tie under a query's ORDER BY.

The query is run with its columns as further sort keys, once ascending and once descending. Only rows that tie change
places. So SQLite itself resolves aliases, ordinals and collations, and a sort key need not be selected.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import Dialect, TokenType
from sqlglot.errors import SqlglotError
from sqlglot.tokens import Token

from mr_forms.scoring.database import Database, QueryError, Row
from mr_forms.scoring.results import are_among

# How many rows past a LIMIT are read in search of the end of a tie: a few, and then many.
_LOOKAHEADS = (1000, 1_000_000)


class SortedQuery(NamedTuple):
    # Up to the last sort key.
    text: str
    # The expression for the number of rows that it skips.
    offset: str


class _Tie(NamedTuple):
    # The index of its first row in the result, which is negative if OFFSET skips that row.
    start: int
    rows: list[Row]


def _outermost(tokens: Sequence[Token]) -> Iterator[int]:
    depth = 0
    for index, token in enumerate(tokens):
        depth += (token.token_type == TokenType.L_PAREN) - (token.token_type == TokenType.R_PAREN)
        if depth == 0:
            yield index


def sorted_query(query: str) -> SortedQuery | None:
    """None unless the query as a whole has an ORDER BY. Its text is cut, since rewriting might change its meaning.

    >>> sorted_query("SELECT a FROM t ORDER BY b DESC LIMIT 3 OFFSET 1; -- the runners-up")
    SortedQuery(text='SELECT a FROM t ORDER BY b DESC', offset='1')
    """
    try:
        tokens = Dialect.get_or_raise("sqlite").tokenize(query)
    except SqlglotError:
        return None
    tokens = [token for token in tokens if token.token_type != TokenType.SEMICOLON]

    def text(start: int, stop: int) -> str:
        return query[tokens[start].start : tokens[stop - 1].end + 1]

    # The last index of each first word. A string or a quoted name keeps its marks, so it is no keyword.
    starts = {text(index, index + 1).upper().split()[0]: index for index in _outermost(tokens)}
    if "ORDER" not in starts:
        return None
    limit = starts.get("LIMIT", len(tokens))
    if starts.get("OFFSET", 0) > limit:
        offset = text(starts["OFFSET"] + 1, len(tokens))
    elif starts.get(",", 0) > limit:
        offset = text(limit + 1, starts[","])
    else:
        offset = "0"
    return SortedQuery(text(0, limit), offset)


def _with_ties_broken(database: Database, query: SortedQuery, width: int, direction: str, most: int) -> list[Row]:
    def run(collation: str) -> list[Row]:
        keys = "".join(f", {column} {collation} {direction}" for column in range(1, width + 1))
        return database.rows(f"{query.text}{keys} LIMIT {most}", most)

    try:
        return run("COLLATE BINARY")
    except QueryError:
        # With a COLLATE, SQLite no longer finds a set operation's sort keys that name their table.
        return run("")


def _tie_ends(rising: Sequence[Row], falling: Sequence[Row]) -> Iterator[int]:
    """The numbers of rows after which both orders have given the same rows."""
    surplus: Counter[Row] = Counter()
    for count, (one, other) in enumerate(zip(rising, falling, strict=False), 1):
        for row, change in ((one, 1), (other, -1)):
            surplus[row] += change
            if not surplus[row]:
                del surplus[row]
        if not surplus:
            yield count


def _ties(database: Database, query: SortedQuery, count: int, width: int) -> list[_Tie]:
    """Each whole tie that has a row among the query's `count` rows."""
    [(offset,)] = database.rows(f"SELECT max(0, CAST(({query.offset}) AS INTEGER))", 1)
    skipped = int(str(offset))
    for lookahead in _LOOKAHEADS:
        most = skipped + count + lookahead
        rising, falling = (_with_ties_broken(database, query, width, way, most) for way in ("ASC", "DESC"))
        ties, start = [], 0
        for end in _tie_ends(rising, falling):
            if end > skipped:
                ties.append(_Tie(start - skipped, rising[start:end]))
            if end >= skipped + count:
                return ties
            start = end
    raise QueryError("the end of a tie was not found")


def _fits(rows: Sequence[Row], ties: Sequence[_Tie]) -> bool:
    return all(are_among(rows[max(start, 0) : start + len(tied)], tied) for start, tied in ties)


def differ_only_in_ties(database: Database, query: SortedQuery, expected: Sequence[Row], found: Sequence[Row]) -> bool:
    """Whether the query, which gave `expected`, might as well have given as many `found` rows."""
    try:
        ties = _ties(database, query, len(expected), len(expected[0]))
    except QueryError:
        return False
    # Further sort keys can change SQLite's plan, and so the result of a query that leaves it a choice.
    return _fits(found, ties) and _fits(expected, ties)
