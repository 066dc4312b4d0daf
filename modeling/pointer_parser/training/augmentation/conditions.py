"""The lists that rows lengthen and shorten, such as a conjunction or a call's arguments."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from mr_forms.notation import OPENER
from pointer_parser.training.augmentation.alignment import Alignment
from pointer_parser.training.augmentation.outline import Element, ItemList
from pointer_parser.training.augmentation.rows import VALUE, AlignedRow, ListName, Phrase, Span
from pointer_parser.training.augmentation.variables import variables_in


@dataclass
class ConditionList:
    # Conditions move only between lists with the same context.
    context: Hashable
    # Its first token, or where that would be.
    start: int
    is_clause: bool
    # Whether its items are keys with values.
    is_keyed: bool
    # Of a clause: the table that its query selects from.
    table: str
    # Every item's tokens and key.
    spans: list[Span]
    keys: list[str]
    # By index, the items that may come and go. Each is said in one piece.
    phrases: dict[int, Phrase] = field(default_factory=dict)


def read_conditions(
    row: AlignedRow, alignment: Alignment, found: ItemList, bracket: Element, name: ListName, length_varies: bool
) -> ConditionList:
    context = row.intents, name
    is_keyed = any(map(row.is_keyed, found.items))
    spans, keys = _items(row, found)
    conditions = ConditionList(context, found.start, found.is_clause, is_keyed, _table(row, bracket), spans, keys)
    for index, (span, key) in enumerate(zip(spans, keys, strict=True)):
        template = row.template[span.start : span.end]
        names_the_call = any(map(row.is_intent, range(*span)))
        is_bare_word = len(template) == 1 and len(found.head) > 1
        # Such as the key under which every call has its arguments, or a clause that never grows.
        is_fixed = not length_varies and (template[-1] in OPENER or not is_keyed)
        # The first of a conjunction says what is asked for.
        is_subject = index == 0 and not row.intents and VALUE not in template
        if names_the_call or is_bare_word or is_fixed or is_subject:
            continue
        if words := alignment.span(*span):
            conditions.phrases[index] = Phrase(row, span, Span(*words), key, context)
    return conditions


def _items(row: AlignedRow, found: ItemList) -> tuple[list[Span], list[str]]:
    """Their tokens and their keys. Items that are tied count as one."""
    spans: list[Span] = []
    keys: list[str] = []
    for item in found.items:
        span, key = Span(item[0].start, item[-1].end), row.key(item)
        if spans and _are_tied(row, spans[-1], span):
            span, key = Span(spans.pop().start, span.end), f"{keys.pop()} {key}"
        spans.append(span)
        keys.append(key)
    return spans, keys


def _are_tied(row: AlignedRow, one: Span, other: Span) -> bool:
    """Whether two neighbours have a variable that nothing else has, as `in(A,B), const(B,oslo)` do."""
    in_both = set(variables_in(row.tokens[slice(*one)])) & set(variables_in(row.tokens[slice(*other)]))
    return bool(in_both - set(row.shared_variables(Span(one.start, other.end))))


def _table(row: AlignedRow, query: Element) -> str:
    """The one whose column is selected first, or else the first after FROM."""
    first_items = {found.head: found.items[0] for found in query.lists if found.is_clause and found.items}
    if item := first_items.get("select"):
        selected = row.template[item[0].start : item[-1].end]
        if "." in selected:
            return selected[selected.index(".") - 1]
    return row.template[first_items["from"][0].start] if "from" in first_items else ""
