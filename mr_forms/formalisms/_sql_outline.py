"""Words to an outline: brackets, clauses, items and operators.

Unlike sqlglot's tree it loses no word and mends nothing. What it does not know stays a flat `phrase`, and where an
operand is missing the phrase is empty.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from sqlglot.parser import Parser
from sqlglot.tokens import Tokenizer

from mr_forms.formalisms._sql_words import JOIN, SET_OPERATOR, TEST, Part

Words = Sequence[Part]

_CLOSERS = {"(": ")", "[": "]", "{": "}", "case": "end"}
_HEADS = frozenset(
    {"select", "from", "on", "using", "where", "group by", "having", "window", "qualify", "order by", "limit", "offset"}
    | {"fetch", "for", "for update", "into", "partition by", "when", "then", "else", "separator", "with recursive"}
    | {"insert", "update", "delete", "values", "set", "returning", "on conflict", "on duplicate", "do update"}
    | {"lateral view"}
)
FRAMES = frozenset({"rows", "range", "groups"})
ENDINGS = frozenset({"order by", "limit", "offset", "fetch"})
DIRECTIONS = frozenset({"asc", "desc", "nulls first", "nulls last"})
# What may stand between SELECT and its first item. `_` is any word but a keyword.
_OPTIONS = re.compile("(all,|distinct,|distinct on,_,)?(top,_,(percent,)?(with ties,)?)?(as,(struct|value),)?")

TYPES = frozenset(name.lower() for name, kind in Tokenizer.KEYWORDS.items() if kind in Parser.TYPE_TOKENS)
_SIGNS = frozenset({"-", "+", "~"})
_OPERATORS = frozenset({*"+-*/%&|^~", "||", "<<", ">>", "->", "->>", "~*", "@>", "<@", "collate"})
# Keywords that are known to bind more tightly than AND. Beside any other, the operands of AND cannot be told.
_IN_EXPRESSION = re.compile(
    f"{TEST.pattern}|and|or|not|escape|isnull|notnull|null|true|false|unknown|exists|any|all|some|over|filter|interval"
    r"|within group|at time zone|with(out)? time zone|current_\w+|sysdate|(year|quarter|month|week|day|hour|minute"
    r"|second)s?|::|[.?:@$]"
)


def outline(words: Words) -> Part:
    """Inner brackets are outlined first, so that nesting needs no recursion."""
    stack: list[tuple[Part, list[Part]]] = [(Part("keyword", "(", 0), [])]
    for word in words:
        if word.keyword in _CLOSERS:
            stack.append((word, []))
        elif len(stack) > 1 and word.keyword == _CLOSERS[stack[-1][0].text]:
            opener, inside = stack.pop()
            stack[-1][1].append(_brackets(opener, inside))
        else:
            stack[-1][1].append(word)
    return _brackets(stack[0][0], [*stack[0][1], *(word for opener, rest in stack[1:] for word in (opener, *rest))])


def _split(words: Words, at: Callable[[str], object]) -> tuple[list[list[Part]], list[Part]]:
    """The runs between the keywords that `at` picks, and those keywords."""
    runs: list[list[Part]] = [[]]
    marks = []
    for word in words:
        if word.kind == "keyword" and at(word.text):
            marks.append(word)
            runs.append([])
        else:
            runs[-1].append(word)
    return runs, marks


def _chain(kind: str, runs: list[list[Part]], marks: Words, read: Callable[[Words, int], Part]) -> Part:
    """Operands with the operators between them."""
    parts = [read(runs[0], marks[0].start)]
    for mark, run in zip(marks, runs[1:], strict=True):
        parts += [mark, read(run, mark.start)]
    return Part(kind, "", marks[0].start, tuple(parts))


def _brackets(opener: Part, words: Words) -> Part:
    """`brackets` hold clauses. A `compound` holds queries, their operators, and the clauses that end the whole."""
    runs, operators = _split(words, SET_OPERATOR.fullmatch)
    if not operators:
        return Part("brackets", opener.text, opener.start, _clauses(words))
    last = runs[-1]
    end = next((index for index, word in enumerate(last) if word.keyword in ENDINGS), len(last))
    queries = _chain("compound", [*runs[:-1], last[:end]], operators, _operand_query)
    return Part("compound", opener.text, opener.start, (*queries.children, *_clauses(last[end:])))


def _operand_query(words: Words, start: int) -> Part:
    return Part("brackets", "(", start, _clauses(words))


def _clauses(words: Words) -> tuple[Part, ...]:
    """The words before the first head make a clause without one."""
    keywords = [word.keyword for word in words]
    heads = _HEADS
    if keywords[:1] == ["with"]:
        words = [words[0]._replace(text="with "), *words[1:]]  # any later WITH is no head
    if {"select", "offset", "fetch"}.isdisjoint(keywords):
        heads = _HEADS | FRAMES
    runs, marks = _split(words, lambda word: word in heads or word == "with " or JOIN.fullmatch(word))
    clauses = [_clause("", runs[0][0].start, runs[0])] if runs[0] else []
    return (*clauses, *(_clause(mark.text.strip(), mark.start, run) for mark, run in zip(marks, runs[1:], strict=True)))


def _clause(head: str, start: int, words: Words) -> Part:
    if head in FRAMES:
        return Part("clause", head, start, tuple(words))
    items = []
    if head in ("select", "") and (count := _count_options(words)):
        items.append(Part("options", "", start, tuple(words[:count])))
        words = words[count:]
    runs, commas = _split(words, ",".__eq__)
    items += map(_item, runs, [start, *(comma.start for comma in commas)])
    return Part("clause", head, start, tuple(items))


def _count_options(words: Words) -> int:
    options = _OPTIONS.match("".join((word.keyword or "_") + "," for word in words[:8]))
    return options[0].count(",") if options else 0


def _item(words: Words, start: int) -> Part:
    keywords = [word.keyword for word in words]
    if "as" in keywords:
        index = keywords.index("as")
        return Part("as", "", words[index].start, (_expression(words[:index], start), *words[index + 1 :]))
    end = len(words)
    while end and keywords[end - 1] in DIRECTIONS:
        end -= 1
    if end < len(words):
        return Part("sorted", "", words[end].start, (_expression(words[:end], start), *words[end:]))
    return _expression(words, start)


def _expression(words: Words, start: int) -> Part:
    if len(words) == 1:
        return words[0]
    if not all(map(is_in_expression, [Part("keyword", "", start), *words], words)):
        return _phrase(words, start)
    runs, marks = _split(words, "or".__eq__)
    return _chain("or", runs, marks, _conjunction) if marks else _conjunction(words, start)


def is_in_expression(before: Part, word: Part) -> bool:
    keyword = word.keyword
    if not keyword or keyword in _OPERATORS or keyword in TYPES or before.keyword in ("::", ":", "@", "collate"):
        return True
    return _IN_EXPRESSION.fullmatch(keyword) is not None


def _conjunction(words: Words, start: int) -> Part:
    # The AND of a BETWEEN is renamed, so that it joins no conditions.
    marked, open_ranges = [], 0
    for word in words:
        open_ranges += word.keyword.endswith("between")
        if word.keyword == "and" and open_ranges:
            word, open_ranges = word._replace(text="up to"), open_ranges - 1
        marked.append(word)
    runs, marks = _split(marked, "and".__eq__)
    return _chain("and", runs, marks, _negation) if marks else _negation(marked, start)


def _negation(words: Words, start: int) -> Part:
    count = next((index for index, word in enumerate(words) if word.keyword != "not"), len(words))
    part = _test(_spell_null_test(words[count:]), start)
    for word in reversed(words[:count]):
        part = Part("not", "", word.start, (part,))
    return part


def _spell_null_test(words: Words) -> Words:
    spelled: list[Part] = []
    for word in words:
        if word.keyword in ("isnull", "notnull"):
            spelled += [word._replace(text="is" if word.text == "isnull" else "is not"), word._replace(text="null")]
        elif word.keyword == "null" and spelled and spelled[-1].keyword == "not" and _follows_operand(spelled):
            spelled[-1:] = [word._replace(text="is not"), word]
        else:
            spelled.append(word)
    return spelled


def _follows_operand(words: Words) -> bool:
    return len(words) > 1 and words[-2].keyword in ("", "null")


def _test(words: Words, start: int) -> Part:
    """Dialects rank comparisons differently, so several in a row stay in a row."""
    if any(word.keyword == "not" for word in words):  # it takes in all that follows it
        index = [word.keyword for word in words].index("not")
        if not _is_run_of_nots(words, index):
            return _phrase(words, start)
        words = [*words[:index], _negation(words[index:], start)]
    runs, marks = _split(words, lambda word: word in ("up to", "escape") or TEST.fullmatch(word))
    return _chain("test", runs, marks, _arithmetic) if marks else _arithmetic(words, start)


def _is_run_of_nots(words: Words, first: int) -> bool:
    return not any(one.keyword != "not" == other.keyword for one, other in pairwise(words[first:]))


def _arithmetic(words: Words, start: int) -> Part:
    """Sums and products nest. Dialects rank other operators differently, so beside one all stay in a row."""
    runs: list[list[Part]] = [[]]
    marks = []
    for word in words:
        is_sign = word.keyword in _SIGNS and all(before.keyword in _SIGNS | {"interval"} for before in runs[-1])
        if word.keyword in _OPERATORS and not is_sign:
            marks.append(word)
            runs.append([])
        else:
            runs[-1].append(word)
    used = {mark.text for mark in marks}
    if not used:
        return _signed(words, start)
    if used <= {"*", "/", "%"}:
        return _chain("product", runs, marks, _signed)
    if not used <= {"+", "-", "*", "/", "%"}:
        return _chain("operations", runs, marks, _signed)
    terms, signs = [runs[0]], []
    for mark, run in zip(marks, runs[1:], strict=True):
        if mark.text in ("+", "-"):
            signs.append(mark)
            terms.append(run)
        else:
            terms[-1] += [mark, *run]
    return _chain("sum", terms, signs, _arithmetic)


def _signed(words: Words, start: int) -> Part:
    count = next((index for index, word in enumerate(words) if word.keyword not in _SIGNS), len(words))
    part = _phrase(words[count:], start)
    for sign in reversed(words[:count]):
        part = Part("signed", sign.text, sign.start, (part,))
    return part


def _phrase(words: Words, start: int) -> Part:
    if len(words) == 1:
        return words[0]
    return Part("phrase", "", words[0].start if words else start, tuple(words))
