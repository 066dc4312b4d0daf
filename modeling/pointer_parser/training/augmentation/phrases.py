"""Finding a row's phrases: each is a run of tokens, with the run of words that expresses it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from mr_forms.notation import CLOSER
from pointer_parser.training.augmentation.alignment import Alignment
from pointer_parser.training.augmentation.outline import Element, Item, ItemList, lists_in
from pointer_parser.training.augmentation.positional import as_argument, constant_in
from pointer_parser.training.augmentation.rows import VALUE, AlignedRow, ListName, Phrase, Span

# In words: the longest way to say a predicate's name.
_LONGEST_NAME = 2
# In tokens: how much of what stands before an element, such as `ship . tons >`, is its context.
_LONGEST_CONTEXT = 4


class PhraseFinder:
    def __init__(self, row: AlignedRow, alignment: Alignment) -> None:
        self._row, self._alignment = row, alignment

    def phrases_in(self, found: ItemList, name: ListName, varies: bool) -> Iterator[Phrase]:
        """Those that are elements of the list's items. It `varies` if rows give it more items or fewer."""
        for position, item in enumerate(found.items):
            if varies and len(item) == 1 and _is_bare_word(item[0], found):
                continue
            for element in item:
                if len(item) > 1:
                    context = self._context_in_item(element, item)
                else:
                    context = self._context_in_list(position, found, name, varies)
                if phrase := self._phrase(element, context):
                    yield as_argument(phrase, element) if found.is_positional else phrase

    def name_of(self, found: ItemList, bracket: Element) -> Iterator[Phrase]:
        """The predicate's name alone, as "largest" is in "the largest port"."""
        row = self._row
        is_name_inside = row.template[bracket.start] in CLOSER
        index = bracket.start + is_name_inside
        name = row.template[index]
        held = tuple(map(row.key, found.items))
        # The name at the head of a list with a value says what kind of value that is.
        is_slot = is_name_inside and VALUE in held
        if is_slot or found.is_clause or name not in bracket.head or not name[0].isalpha():
            return
        words = self._alignment.span(index, index + 1)
        if words and words[1] - words[0] <= _LONGEST_NAME:
            yield Phrase(row, Span(index, index + 1), Span(*words), name, ("name", held), is_name=True)

    def _context_in_item(self, element: Element, item: Item) -> Hashable:
        """The tokens before it. The first element has the operator and the operand after it."""
        template = self._row.template
        if element is item[0]:
            return template[item[1].start], template[item[-1].start]
        return tuple(template[max(item[0].start, element.start - _LONGEST_CONTEXT) : element.start])

    def _context_in_list(self, position: int, found: ItemList, name: ListName, varies: bool) -> Hashable:
        item = found.items[position]
        if found.is_positional:
            # Constants such as a property's name say what type the other arguments have.
            others = [other[0] for other in found.items if other is not item]
            return name, position, *(constant_in(self._row, other) for other in others)
        if varies:
            # Another kind of item would need other words around it.
            return name, item[0].head
        return name, position, self._role_after(found.items[position - 1]) if position else ""

    def _role_after(self, item: Item) -> str:
        """What an argument says of the next. For the `B` of `in(A,B), const(B,oslo)`, that is `in`."""
        row, first = self._row, item[0]
        if first.is_bracket:
            return ""
        token = row.tokens[first.start]
        if isinstance(token, str):
            return row.key(item)
        elsewhere = [
            found for found, bracket, _ in lists_in(row.outline) if not bracket.start <= first.start < bracket.end
        ]
        users = [
            found.head for found in elsewhere if any(row.tokens[other[0].start] == token for other in found.items[1:])
        ]
        return users[0] if len(users) == 1 else ""

    def _phrase(self, element: Element, context: Hashable) -> Phrase | None:
        row, tokens = self._row, Span(element.start, element.end)
        if element.is_bracket:
            # A subquery makes sense under few columns, and people word it in many ways.
            if row.formalism.notation.has_clauses:
                return None
            head = self._bracket_head(element)
        elif element.start not in row.values or row.is_intent(element.start):
            return None
        elif row.copies.get(element.start):
            return self._copied_value(element.start, context)
        else:
            head = str(row.tokens[element.start])
        words = self._alignment.span(*tokens)
        return Phrase(row, tokens, Span(*words), head, context) if words else None

    def _copied_value(self, index: int, context: Hashable) -> Phrase | None:
        """None if its words are not one piece or are part of a number, or if a different token copies some of them."""
        row = self._row
        token, copied = row.tokens[index], row.copies[index]
        words = Span(min(copied), max(copied) + 1)
        twins = tuple(other for other, own in row.copies.items() if other != index and not set(own).isdisjoint(copied))
        if len(copied) < words.end - words.start or any(row.tokens[twin] != token for twin in twins):
            return None
        if row.words.cuts_number(range(*words)):
            return None
        return Phrase(row, Span(index, index + 1), words, VALUE + _marks(str(token), row, copied), context, twins)

    def _bracket_head(self, bracket: Element) -> str:
        """Its name or, if that says nothing of what it holds, also the head of the first bracket in it."""
        formalism = self._row.formalism
        wrappers = ("", formalism.structure and formalism.structure.constant)
        if formalism.notation.head != "before" or bracket.head[:-1] not in wrappers:
            return bracket.head
        inner = [each for found in bracket.lists for item in found.items for each in item if each.is_bracket]
        return bracket.head + (self._bracket_head(inner[0]) if inner else "")


def _is_bare_word(element: Element, found: ItemList) -> bool:
    """Whether it is one of the words that a bracket holds beside its slots, or one of a longer value."""
    return not element.is_bracket and len(found.head) > 1 and found.head[0] in "(["


def _marks(token: str, row: AlignedRow, copied: list[int]) -> str:
    """What a token has around its copy, such as quotes or a type, with `0` for the copy of a number."""
    first, last = (row.words.words[index].casefold() for index in (copied[0], copied[-1]))
    before, is_found, _ = token.casefold().partition(first)
    if not is_found:
        return "0" if token.strip("'\"").isdigit() else ""
    after = token.casefold().rpartition(last)[2]
    return before + ("0" if first.isdigit() else "") + after
