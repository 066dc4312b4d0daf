"""The faults that sqlglot lets pass, found in a statement's outline.

What is written in the words that all dialects share must follow the grammar that they share. A phrase with any other
keyword in it is some dialect's own, and is left to sqlglot.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from mr_forms.errors import shorten
from mr_forms.formalisms import _sql_shapes as shapes
from mr_forms.formalisms._sql_outline import ENDINGS, FRAMES, TYPES, outline
from mr_forms.formalisms._sql_shapes import NESTED, fits, has_own_syntax, head_of, is_foreign, is_query, words_in
from mr_forms.formalisms._sql_words import Part, ends_operand

# What is wrong, and where in the text.
Fault = tuple[str, int]

# No dialect takes these for a name unless they are quoted.
_RESERVED = re.compile(
    "and|as|asc|between|case|desc|distinct|else|except|from|having|in|intersect|is|join|not|null|on|or|order|select"
    "|then|union|using|when|where"
)
_RESERVED_IN_SQLITE = re.compile(
    f"{_RESERVED.pattern}|all|collate|delete|escape|exists|group|insert|into|limit|set|update|values"
)
_CLAUSE_ORDER = {
    **{"with": 0, "with recursive": 0, "select": 1, "from": 2, "join": 3, "on": 3, "where": 4, "group by": 5},
    **{"having": 6, "window": 7, "qualify": 7, "order by": 8, "limit": 9, "offset": 9, "fetch": 9},
}
_DEFINITIONS = ("with", "with recursive", "window")
_TABLES = ("from", "join", "update", "table")
_MAY_HAVE_NAMES = ("select", "returning", "arguments")
# These hold more than expressions, and in ways that differ by dialect.
_FREE_CLAUSES = ("fetch", "for", "for update", "insert", "on conflict", "on duplicate", "do update", "lateral view")
_CASE = re.compile("(,)?(when,then,)+(else,)?")
_TYPES_OF_TEXT = re.compile(r"(date|time)\w*|json\w*|numeric|decimal|uuid")


class Checker:
    """`is_lenient` is for a named dialect other than SQLite. It allows what only a few dialects do."""

    def __init__(self, is_lenient: bool) -> None:
        self.is_lenient = is_lenient
        self.reserved = _RESERVED if is_lenient else _RESERVED_IN_SQLITE

    def first_fault(self, words: list[Part]) -> Fault | None:
        strays = () if self.is_lenient else _strays(words)
        return next(chain(strays, self.brackets(outline(words), "statement")), None)

    def brackets(self, part: Part, role: str) -> Iterator[Fault]:
        """`role` is what the brackets hold: a statement, a table, a value, a list, arguments, or anything."""
        if part.kind == "compound":
            yield from self.compound(part)
            return
        heads = [head_of(clause) for clause in part.children]
        if part.text == "case":
            if not _CASE.fullmatch("".join(head + "," for head in heads)):
                yield "expected WHEN … THEN … in this CASE", part.start
        elif is_query(part):
            yield from self.clause_order(part)
        elif role == "anything" or part.text != "(" or _is_special(part, role):
            yield from self.inside(part)
            return
        elif not heads and role in ("value", "table"):
            yield "expected something between these brackets", part.start
        elif role != "arguments":
            allowed = ("", "join", "on", "using", "lateral view") if role == "table" else ("",)
            yield from (_unexpected(clause) for clause in part.children if head_of(clause) not in allowed)
        for before, clause, after in zip(["", *heads], part.children, [*heads[1:], ""], strict=False):
            if clause.text == "using" and before == "join":
                yield from self.column_list(clause.children[0])
            elif (clause.text, after) != ("from", "values"):
                yield from self.clause(clause, head_of(clause) or role)

    def clause_order(self, query: Part) -> Iterator[Fault]:
        heads = [head_of(clause) for clause in query.children]
        if [head for head in heads if not head.startswith("with")][:1] == ["from"]:  # as DuckDB and Hive allow
            if not self.is_lenient:
                yield "expected SELECT before this FROM", query.children[heads.index("from")].start
            return
        for one, other in pairwise(query.children):
            first, second = head_of(one), head_of(other)
            required = {"delete": "from", "insert": "into"}.get(first, second)
            if has_own_syntax(one) or has_own_syntax(other):
                continue
            if _CLAUSE_ORDER.get(first, -1) > _CLAUSE_ORDER.get(second, len(_CLAUSE_ORDER)):
                yield f"{second.upper()} belongs before {first.upper()}", other.start
            elif second == "join" and first in ("select", "with", "into"):
                yield "expected FROM before this JOIN", other.start
            elif second == "on" and first not in ("join", "on", "using"):
                yield "expected a JOIN before this ON", other.start
            elif second != required and not self.is_lenient:
                yield f"expected {required.upper()} after {first.upper()}", one.start

    def compound(self, part: Part) -> Iterator[Fault]:
        for query in (child for child in part.children if child.kind == "brackets"):
            if not is_query(query) and not any(map(has_own_syntax, query.children)):
                yield "expected a SELECT on each side of this", query.start
            yield from self.brackets(query, "statement")
            for clause in query.children:
                if clause.text in ENDINGS and not self.is_lenient:
                    yield f"{clause.text.upper()} belongs after the last SELECT, or in brackets", clause.start
        ending = Part("brackets", "(", part.start, tuple(child for child in part.children if child.kind == "clause"))
        yield from self.clause_order(ending)
        for clause in ending.children:
            yield from self.clause(clause, head_of(clause))

    def inside(self, part: Part) -> Iterator[Fault]:
        """Of a part that is left to sqlglot, check the queries and CASEs in it."""
        for child in part.children:
            yield from self.brackets(child, "anything") if child.kind in NESTED else self.inside(child)

    def column_list(self, part: Part) -> Iterator[Fault]:
        if shapes.is_list_of_names(part):
            yield from self.names(part.children[0].children)
        elif not any(map(is_foreign, words_in(part))) and not self.is_lenient:
            yield "expected a list of columns in brackets", part.start

    def clause(self, clause: Part, role: str) -> Iterator[Fault]:
        if role in FRAMES and not fits(shapes.FRAME, clause.children):
            yield "this window frame is incomplete", clause.start
        is_free = role in (*FRAMES, *_FREE_CLAUSES, "using", "delete") or (role == "into" and self.is_lenient)
        if is_free or has_own_syntax(clause):
            yield from self.inside(clause)
            return
        if role in ("where", "having", "when", "then", "else") and len(clause.children) > 1:
            yield "unexpected ','", clause.children[1].start
        for index, item in enumerate(clause.children):
            if item.kind == "options":
                if role not in ("select", "arguments") and not (self.is_lenient and role == "group by"):
                    yield _unexpected(item.children[0])
            elif not (_is_all(item) and role in ("limit", "group by", "order by")):
                yield from self.item(item, "from" if role == "on" and index else role)

    def item(self, item: Part, role: str) -> Iterator[Fault]:
        if item.kind in ("as", "sorted"):
            yield from self.suffix(item, role)
            item = item.children[0]
        elif role in _DEFINITIONS and not self.is_lenient:
            yield "expected AS after this name", item.start
        words = words_in(item)
        if role in _DEFINITIONS:
            yield from self.names(words) if words else [_missing(item)]
        elif role == "into" and len(words) > 1 and words[-1].kind in NESTED:
            is_source = is_query(words[-1])
            yield from self.brackets(words[-1], "statement") if is_source else self.column_list(words[-1])
        elif role in (*_TABLES, "into"):
            yield from self.table(item)
        elif role == "set" and not _is_assignment(item) and not self.is_lenient:
            yield "expected a column, '=' and its new value", item.start
        elif role == "values" and item.kind != "brackets" and not self.is_lenient:
            yield "expected a row in brackets", item.start
        elif not (role in _MAY_HAVE_NAMES and fits(shapes.STAR, words)):
            yield from self.expression(item)

    def suffix(self, item: Part, role: str) -> Iterator[Fault]:
        """An item's AS and name, or the direction in which it sorts."""
        rest = item.children[1:]
        if item.kind == "sorted":
            is_sound = role == "order by" and fits(shapes.DIRECTION, rest)
        elif role in (*_TABLES, "into", "values"):
            is_sound = fits(shapes.TABLE_ALIAS, rest) and all(map(shapes.is_list_of_names, rest[1:]))
            is_sound = is_sound or (self.is_lenient and any(word.kind == "brackets" for word in rest[-1:]))
        elif role in _DEFINITIONS:
            is_sound = self.is_lenient or any(word.kind in NESTED for word in rest[-1:])
        elif role == "arguments":
            is_sound = bool(rest)
        else:
            is_name = fits(shapes.ALIAS, rest) or (self.is_lenient and [word.kind for word in rest] == ["brackets"])
            is_sound = role in _MAY_HAVE_NAMES and is_name and not fits(shapes.STAR, words_in(item.children[0]))
        if not is_sound and not any(map(is_foreign, rest)):
            yield _unexpected(rest[-1]) if rest else _missing(item)
        yield from self.names(rest)
        yield from self.inside(item._replace(children=rest))

    def names(self, words: tuple[Part, ...]) -> Iterator[Fault]:
        """After a dot, some dialects allow any word."""
        for word in words[:1] if self.is_lenient else words:
            is_name = word.kind in ("name", "alias") or (word.kind == "function" and word.text in ("order", "group"))
            if is_name and self.reserved.fullmatch(word.text.lower()):
                yield f"unexpected '{word.text}'; as a name it needs quotes", word.start
            elif is_name and re.fullmatch(r"[\d.]+|[-+*/%<>=|!]+", word.text) and not self.is_lenient:
                yield _unexpected(word)

    def table(self, part: Part) -> Iterator[Fault]:
        words = words_in(part)
        yield from self.names(words)
        if part.kind in NESTED:
            yield from self.brackets(part, "table")
        elif any(map(is_foreign, words)) or (self.is_lenient and part.children):
            yield from self.inside(part)
        elif fits(shapes.TABLE, words):
            yield from self.arguments(words)
        else:
            yield _unexpected(words[-1]) if words else _missing(part)

    def expression(self, part: Part) -> Iterator[Fault]:
        if part.kind == "test":
            yield from self.test(part)
        elif part.kind in ("not", "signed", "and", "or", "sum", "product", "operations"):
            for operand in part.children[::2]:
                yield from self.expression(operand)
        else:
            yield from self.operand(part)

    def test(self, part: Part) -> Iterator[Fault]:
        operators = [operator.text for operator in part.children[1::2]]
        ranges = [operator for operator in part.children[1::2] if operator.text.endswith("between")]
        if len(ranges) > operators.count("up to"):
            yield "this BETWEEN has no AND", ranges[0].start
        for operator, operand in zip(["", *operators], part.children[::2], strict=True):
            if operator not in ("in", "not in"):
                yield from self.expression(operand)
            elif operand.kind == "brackets" and operand.text == "(":
                yield from self.brackets(operand, "list")
            elif operand.kind in ("string", "number", "signed") or operand.keyword == "null":
                yield "expected a list in brackets after IN", operand.start
            else:
                yield from self.expression(operand)

    def operand(self, part: Part) -> Iterator[Fault]:
        words = words_in(part)
        yield from self.names(words)
        for one, other in pairwise(words):
            # sqlglot takes `year 2020` for a cast, when the comparison between them is missing.
            is_text = other.kind == "string" and not self.is_lenient and not _TYPES_OF_TEXT.fullmatch(one.text)
            is_type = one.keyword in TYPES - {"interval"} or (one is words[0] and one.keyword == "year")
            if is_type and (other.kind == "number" or is_text):
                yield _unexpected(other)
        if not words:
            yield _missing(part)
        elif part.kind in NESTED:
            yield from self.brackets(part, "value")
        elif any(map(is_foreign, words)) or (self.is_lenient and fits(shapes.FIELD, words)):
            yield from self.inside(part)
        elif fits(shapes.OPERAND, words):
            yield from self.arguments(words)
        elif not (self.is_lenient and all(word.kind in ("string", "literal") for word in words)):
            yield _unexpected(words[min(1, len(words) - 1)])

    def arguments(self, words: tuple[Part, ...]) -> Iterator[Fault]:
        for before, brackets in pairwise(words):
            if brackets.kind not in NESTED:
                continue
            first = brackets.children[0] if brackets.children else brackets
            takes_query = self.is_lenient or before.text in ("exists", "any", "all", "some", "array")
            selects = [clause for clause in brackets.children if clause.text == "select" and clause.kind == "clause"]
            if selects and not takes_query:
                yield _unexpected(selects[0])
            elif before.keyword == "exists" and not is_query(brackets) and not self.is_lenient:
                yield "expected a query after EXISTS", brackets.start
            elif before.keyword == "filter" and first.text != "where" and not self.is_lenient:
                yield "expected WHERE after FILTER", brackets.start
            elif before.keyword == "over" and [word.text.lower() for word in first.children] == ["partition"]:
                yield "expected BY after PARTITION", first.start
            yield from self.brackets(brackets, "arguments")


def _strays(words: list[Part]) -> Iterator[Fault]:
    """sqlglot takes a parameter's mark after an operand for an alias, and anything after COLLATE for its name."""
    has_braces = any(word.keyword == "{" for word in words)
    for before, word, after in zip(words, words[1:], [*words[2:], words[0]], strict=False):
        is_mark = word.keyword in ("?", "@", "$") or (word.keyword == ":" and not has_braces)
        is_key_test = word.keyword == "?" and after.kind == "string"
        is_stray_mark = is_mark and not is_key_test and (ends_operand(before) or before.keyword == "as")
        is_no_name = word.kind == "number" or word.keyword in ("+", "-", "(")
        if is_stray_mark or (before.keyword == "collate" and is_no_name):
            yield _unexpected(word)


def _is_special(brackets: Part, role: str) -> bool:
    """Whether they hold some dialect's own syntax, or arguments parted by keywords, as in EXTRACT(YEAR FROM day)."""
    usual = ("", "order by", "partition by", "where", *FRAMES)
    if role == "arguments" and any(clause.text not in usual for clause in brackets.children):
        return True
    return any(map(has_own_syntax, brackets.children[:1]))


def _is_all(item: Part) -> bool:
    return item.kind in ("keyword", "name") and item.text.lower() == "all"


def _is_assignment(item: Part) -> bool:
    while item.kind in ("and", "or"):
        item = item.children[0]
    is_equation = item.kind == "test" and item.children[1].text == "="
    return is_equation and item.children[0].kind in ("name", "quoted", "phrase", "brackets")


def _unexpected(part: Part) -> Fault:
    while not part.text and part.children:
        part = part.children[0]
    return f"unexpected '{shorten(part.text)}'", part.start


def _missing(part: Part) -> Fault:
    return "something is missing next to this", part.start
