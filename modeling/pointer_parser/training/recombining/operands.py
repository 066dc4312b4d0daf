"""The values and queries of a row in SQL, and the columns that they are compared with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pointer_parser.training.recombining.alignment import Alignment, is_namesake
from pointer_parser.training.recombining.examples import Example, Phrase, Span
from pointer_parser.training.recombining.outline import Element, Item, lists_in

DISTINCT = "distinct"
# SQL repeats its names, so the words of a subquery are less clear than those of a call.
_LENIENCE = 3.0
_FARTHEST_NOUN = 4
_OPERATORS = ("=", "in")
# A query with one of these mostly gives one row, and people then compare with `=`.
_NARROWING = frozenset({"max", "min", "limit"})
_RESTRICTING = frozenset({"where", "having", "limit"})


@dataclass(frozen=True)
class Operand:
    """A value, a subquery or a whole question. `phrase` is without the operator and the brackets."""

    phrase: Phrase
    # With them.
    place: Span
    # The column that it is compared with, and by what. A whole question has neither.
    column: str
    operator: str
    # The one column that it selects. A value has none.
    selected: str

    @property
    def template(self) -> tuple[str, ...]:
        return self.phrase.template

    @property
    def restricts(self) -> bool:
        """A query for all the rows of a table would say nothing as a subquery."""
        return not _RESTRICTING.isdisjoint(map(str.lower, self.template))

    @property
    def is_narrow(self) -> bool:
        return not _NARROWING.isdisjoint(map(str.lower, self.template))


def find_operands(example: Example, alignment: Alignment, values: Sequence[Phrase]) -> Iterator[Operand]:
    if whole := _query(example, example.outline, (0, len(example.words))):
        yield Operand(whole, whole.tokens, "", "", whole.head)
    by_place = {phrase.tokens: phrase for phrase in values if not phrase.twins}
    for item in (item for found, _, _ in lists_in(example.outline) for item in found.items if len(item) > 2):
        operator, last, column = example.template[item[-2].start], item[-1], _column(example, item[:-2])
        phrase = by_place.get(Span(last.start, last.end))
        if column and last.is_bracket:
            phrase = _query(example, last, alignment.span(last.start, last.end, _LENIENCE))
            phrase = phrase and _with_noun(phrase, column)
        if phrase and column and operator.lower() in _OPERATORS and not _is_repeated(phrase):
            yield Operand(phrase, Span(item[-2].start, last.end), column, operator, phrase.head * last.is_bracket)


def _column(example: Example, item: Item) -> str:
    names = [example.template[element.start] for element in item]
    is_column = len(names) % 2 == 1 and set(names[1::2]) <= {"."} and not any(each.is_bracket for each in item)
    return "".join(names).lower() if is_column else ""


def _query(example: Example, bracket: Element, words: tuple[int, int] | None) -> Phrase | None:
    """If it selects one column, is said in one piece, and uses no alias of a query around it."""
    clauses = [found for found in bracket.lists if found.items]
    if not clauses or clauses[0].head != "select" or len(clauses[0].items) != 1:
        return None
    item = clauses[0].items[0]
    selected = _column(example, item[example.template[item[0].start].lower() == DISTINCT :])
    tokens = Span(clauses[0].start - 1, clauses[-1].items[-1][-1].end)
    is_closed = all(variable.is_fixed for variable in example.shared_variables(tokens))
    return Phrase(example, tokens, Span(*words), selected) if words and selected and is_closed else None


def _with_noun(query: Phrase, column: str) -> Phrase:
    """The "states" of "cities in states that border Utah" is aligned to a column outside, but heads the subquery."""
    example, (start, end) = query.example, query.words
    names = [name.rpartition(".")[2] for name in (column, query.head)]
    near = range(start, max(start - _FARTHEST_NOUN, 0), -1)
    nouns = (index for index in near if any(is_namesake(example.word(index), name) for name in names))
    copied = example.copied_words(example.copies)
    noun = next(nouns, start)
    # A last word, as in "that the Ohio runs through", has nothing else to belong to.
    end += end == len(example.words) - 1 and end not in copied
    return replace(query, words=Span(noun if copied.isdisjoint(range(noun, start)) else start, end))


def _is_repeated(phrase: Phrase) -> bool:
    """A superlative's subquery repeats its query's conditions, and the two must stay alike."""
    template, size = phrase.example.template, len(phrase.template)
    return size > 1 and sum(tuple(template[at : at + size]) == phrase.template for at in range(len(template))) > 1
