"""The parts of rows that can be moved: each a run of tokens, with the run of words that expresses it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from mr_forms.notation import CLOSER, OPENER
from pointer_parser.training.recombining.alignment import Aligner, Alignment
from pointer_parser.training.recombining.arguments import as_argument, constant_in
from pointer_parser.training.recombining.examples import VALUE, Example, Phrase, Span
from pointer_parser.training.recombining.operands import Operand, find_operands
from pointer_parser.training.recombining.outline import Element, Item, ItemList, lists_in
from pointer_parser.training.recombining.variables import variables_in

# A word that leads into a phrase in this share of its uses, such as "in" or "the", comes and goes with it.
_LEADING = 0.4
_LONGEST_NAME = 2
_KEY_MARKS = (":", "=")


@dataclass
class Conditions:
    """A list in one form that rows lengthen and shorten, such as a conjunction or a call's arguments."""

    context: Hashable
    start: int
    is_clause: bool
    # Whether its items are keys with values.
    is_keyed: bool
    # Of a clause: the table that its query selects from.
    subject: str
    # Every item's tokens and key, and the phrases of those that are said in one piece.
    spans: list[Span]
    keys: list[str]
    phrases: dict[int, Phrase] = field(default_factory=dict)


@dataclass
class Parts:
    phrases: list[Phrase] = field(default_factory=list)
    lists: list[Conditions] = field(default_factory=list)
    operands: list[Operand] = field(default_factory=list)


def find_parts(examples: Sequence[Example]) -> tuple[dict[Example, Parts], set[str]]:
    """Each example's parts, and the words such as "the" that lead into phrases and say nothing."""
    lengths: defaultdict[Hashable, set[int]] = defaultdict(set)
    for example in examples:
        for found, _, holder in lists_in(example.outline):
            if not found.is_positional:
                lengths[_list_name(example, found, holder)].add(len(found.items))
    varying = {name for name, seen in lengths.items() if len(seen) > 1}
    aligner = Aligner([example.pair for example in examples])
    parts = {example: _Finder(example, aligner.align(row), varying).parts() for row, example in enumerate(examples)}
    leads = _leading_words(parts)
    for conditions in (conditions for own in parts.values() for conditions in own.lists):
        conditions.phrases = {index: _with_lead(phrase, leads) for index, phrase in conditions.phrases.items()}
    return parts, leads - aligner.telling


def _leading_words(parts: dict[Example, Parts]) -> set[str]:
    uses: Counter[str] = Counter()
    leading: Counter[str] = Counter()
    for example, found in parts.items():
        words = [word.lower() for word in example.words.words]
        conditions = [phrase for conditions in found.lists for phrase in conditions.phrases.values()]
        inside = {word for phrase in [*found.phrases, *conditions] if phrase.is_value for word in range(*phrase.words)}
        starts = {phrase.words.start for phrase in [*found.phrases, *conditions]}
        # The first word asks or commands, and is no part of what follows.
        for index in set(range(len(words))) - inside:
            uses[words[index]] += 1
            leading[words[index]] += index > 0 and index + 1 in starts and index not in starts
    return {word for word, count in leading.items() if count > 1 and count >= _LEADING * uses[word]}


def _with_lead(phrase: Phrase, leads: set[str]) -> Phrase:
    """With the leading word before it, if it has one. Where the form copies that word too, with its token."""
    example, before = phrase.example, phrase.words.start - 1
    copied = example.copied_words(example.copies)
    # A phrase that starts with a word of its own has its lead already.
    if before < 1 or example.word(before) not in leads or phrase.words.start not in copied:
        return phrase
    longer = replace(phrase, words=Span(before, phrase.words.end))
    if len(copied) == len(example.words) and example.copies.get(phrase.tokens.start - 1) == [before]:
        return replace(longer, tokens=Span(phrase.tokens.start - 1, phrase.tokens.end))
    return phrase if before in copied else longer


def _list_name(example: Example, found: ItemList, holder: Item | None) -> tuple[str, str]:
    """Its head and, for a bracket that is some key's value, that key."""
    return found.head, _key(example, holder) if holder and _is_keyed(example, holder) else ""


def _is_keyed(example: Example, item: Item) -> bool:
    has_mark = len(item) > 2 and example.template[item[1].start] in _KEY_MARKS
    return has_mark and isinstance(example.tokens[item[0].start], str)


def _key(example: Example, item: Item) -> str:
    """What tells an item from the others of its list."""
    if _is_keyed(example, item):
        return example.template[item[0].start]
    return " ".join(element.head or example.template[element.start] for element in item)


class _Finder:
    def __init__(self, example: Example, alignment: Alignment, varying: set[Hashable]) -> None:
        self.example, self.alignment, self.varying = example, alignment, varying

    def parts(self) -> Parts:
        example, parts = self.example, Parts()
        constants: list[Element] = []
        for found, bracket, holder in lists_in(example.outline):
            # A function's constant argument is moved whole, or not at all.
            if any(constant.start <= bracket.start < constant.end for constant in constants):
                continue
            constants += [item[0] for item in found.items if found.is_positional and constant_in(example, item[0])]
            name = _list_name(example, found, holder)
            varies = name in self.varying or any(_is_keyed(example, item) for item in found.items)
            if varies or found.is_clause:
                parts.lists.append(self._conditions(found, name, bracket))
            if holder or found.is_clause or len(found.items) > 1 or (found.items and len(found.items[0]) > 1):
                parts.phrases += self._phrases(found, name, varies)
            if holder and not (example.intents or found.is_positional):
                parts.phrases += self._name(found, bracket)
        if example.formalism.notation.has_clauses:
            parts.operands += find_operands(example, self.alignment, parts.phrases)
        return parts

    def _subject(self, bracket: Element) -> str:
        template = self.example.template
        firsts = {found.head: found.items[0] for found in bracket.lists if found.is_clause and found.items}
        selected = template[firsts["select"][0].start : firsts["select"][-1].end] if "select" in firsts else []
        if "." in selected:
            return selected[selected.index(".") - 1]
        return template[firsts["from"][0].start] if "from" in firsts else ""

    def _kind(self, element: Element) -> str:
        """A bracket's name or, if that says nothing of what it holds, also the kind of the first bracket in it."""
        structure, notation = self.example.formalism.structure, self.example.formalism.notation
        is_wrapper = notation.head == "before" and element.head[:-1] in ("", structure and structure.constant)
        inner = (each for found in element.lists for item in found.items for each in item if each.is_bracket)
        first = next(inner, None) if is_wrapper else None
        return element.head + (self._kind(first) if first else "")

    def _name(self, found: ItemList, bracket: Element) -> Iterator[Phrase]:
        example = self.example
        index = bracket.start + (example.template[bracket.start] in CLOSER)
        name = example.template[index]
        words = self.alignment.span(index, index + 1) if name in bracket.head and name[0].isalpha() else None
        held = tuple(_key(example, item) for item in found.items)
        # The name at the head of a list with a value says what kind of value that is.
        is_slot = VALUE in held and index > bracket.start
        if words and words[1] - words[0] <= _LONGEST_NAME and not (found.is_clause or is_slot):
            yield Phrase(example, Span(index, index + 1), Span(*words), name, ("name", held), is_name=True)

    def _phrases(self, found: ItemList, name: tuple[str, str], varies: bool) -> Iterator[Phrase]:
        template = self.example.template
        for position, item in enumerate(found.items):
            for index, element in enumerate(item):
                context: Hashable
                if index:
                    context = tuple(template[max(item[0].start, element.start - 4) : element.start])
                elif len(item) > 1:
                    context = template[item[1].start], template[item[-1].start]
                elif found.is_positional:
                    # Constants such as a property's name say what type the other arguments have.
                    others = (other[0] for other in found.items if other is not item)
                    context = name, position, *(constant_in(self.example, other) for other in others)
                elif varies:
                    # Another kind of item would need other words around it.
                    context = name, element.head
                else:
                    context = name, position, self._describe(found.items[position - 1]) if position else ""
                is_filler = varies and len(item) == 1 and self._is_bare_word(element, found)
                if not is_filler and (phrase := self._phrase(element, context)):
                    yield as_argument(phrase, element) if found.is_positional else phrase

    def _describe(self, item: Item) -> str:
        """What an argument says of the next. For the `B` of `in(A,B), const(B,oslo)`, that is `in`."""
        example, first = self.example, item[0]
        if first.is_bracket:
            return ""
        token = example.tokens[first.start]
        if isinstance(token, str):
            return _key(example, item)
        holders = [
            found.head
            for found, bracket, _ in lists_in(example.outline)
            if not bracket.start <= first.start < bracket.end
            and any(example.tokens[other[0].start] == token for other in found.items[1:])
        ]
        return holders[0] if len(holders) == 1 else ""

    def _is_bare_word(self, element: Element, found: ItemList) -> bool:
        """Whether it is one of the words that a bracket holds beside its slots, or one of a longer value."""
        return not element.is_bracket and len(found.head) > 1 and found.head[0] in "(["

    def _phrase(self, element: Element, context: Hashable) -> Phrase | None:
        example, tokens = self.example, Span(element.start, element.end)
        if element.is_bracket:
            # What SQL has in brackets is moved as an operand, which knows where it makes sense.
            words = None if example.formalism.notation.has_clauses else self.alignment.span(*tokens)
            return Phrase(example, tokens, Span(*words), self._kind(element), context) if words else None
        token = example.tokens[element.start]
        if element.start not in example.values or str(token).strip("'\"") in example.intents:
            return None
        if copied := example.copies.get(element.start):
            span = Span(min(copied), max(copied) + 1)
            others = [
                index for index, words in example.copies.items() if index != element.start and {*words} & {*copied}
            ]
            if len(copied) < span.end - span.start or any(example.tokens[index] != token for index in others):
                return None
            return Phrase(example, tokens, span, VALUE + _marks(str(token), example, copied), context, tuple(others))
        words = self.alignment.span(*tokens)
        return Phrase(example, tokens, Span(*words), str(token), context) if words else None

    def _conditions(self, found: ItemList, name: tuple[str, str], bracket: Element) -> Conditions:
        example = self.example
        context = example.intents, name
        is_keyed = any(_is_keyed(example, item) for item in found.items)
        conditions = Conditions(context, found.start, found.is_clause, is_keyed, self._subject(bracket), [], [])
        for item in found.items:
            span, key = Span(item[0].start, item[-1].end), _key(example, item)
            if conditions.spans and self._are_tied(conditions.spans[-1], span):
                span, key = Span(conditions.spans.pop().start, span.end), f"{conditions.keys.pop()} {key}"
            conditions.spans.append(span)
            conditions.keys.append(key)
        for index, (span, key) in enumerate(zip(conditions.spans, conditions.keys, strict=True)):
            is_name = any(str(token).strip("'\"") in example.intents for token in example.tokens[slice(*span)])
            is_word = span.end - span.start == 1 and len(found.head) > 1
            # Such as the key under which every call has its arguments, or a clause that never grows.
            is_frame = name not in self.varying and (example.template[span.end - 1] in OPENER or not is_keyed)
            # The first of a conjunction says what is asked for.
            is_subject = index == 0 and not example.intents and VALUE not in example.template[slice(*span)]
            if not (is_name or is_word or is_frame or is_subject) and (words := self.alignment.span(*span)):
                conditions.phrases[index] = Phrase(example, span, Span(*words), key, context)
        return conditions

    def _are_tied(self, one: Span, other: Span) -> bool:
        """Whether two neighbours have a variable that nothing else has, as `in(A,B), const(B,oslo)` do."""
        tokens = self.example.tokens
        in_both = set(variables_in(tokens[slice(*one)])) & set(variables_in(tokens[slice(*other)]))
        return bool(in_both - set(self.example.shared_variables(Span(one.start, other.end))))


def _marks(token: str, example: Example, copied: list[int]) -> str:
    """What a token has around its copy, such as quotes or a type, with `0` for the copy of a number."""
    first, last = (example.words.words[index].casefold() for index in (copied[0], copied[-1]))
    before, is_found, _ = token.casefold().partition(first)
    after = token.casefold().rpartition(last)[2]
    return before + "0" * first.isdigit() + after if is_found else "0" * token.strip("'\"").isdigit()
