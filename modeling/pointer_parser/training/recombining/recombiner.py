"""Drawing new rows."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice

from mr_forms import Formalism
from pointer_parser.amr_linear import restore
from pointer_parser.copying import Words
from pointer_parser.task import Task
from pointer_parser.training.recombining.editing import Edit, Piece, edited
from pointer_parser.training.recombining.examples import Example, Phrase, Span
from pointer_parser.training.recombining.nesting import Nesting
from pointer_parser.training.recombining.operands import Operand
from pointer_parser.training.recombining.outline import Outliner
from pointer_parser.training.recombining.phrases import Conditions, find_parts
from pointer_parser.training.recombining.stock import Pool, Stock, clause_keys
from pointer_parser.training.recombining.variables import Mention, Naming, Variable, variables_in
from pointer_parser.vocabulary import Vocabulary

# The chances that a row gets a new structure, that a phrase put in gets one too, and that a value is swapped.
_RESHAPED, _RESHAPED_AGAIN, _SWAPPED = 0.8, 0.25, 0.6
# The chance that a phrase goes where no row has shown it, but only one like it.
_BY_ANALOGY = 0.5
_TRIES = 6


class Recombiner:
    def __init__(self, rows: Sequence[tuple[Words, str]], task: Task, formalism: Formalism, seed: int) -> None:
        self._notation, self._formalism, self._rng = task.notation, formalism, random.Random(seed)
        vocabulary, outliner = Vocabulary(task), Outliner(task.notation)
        examples = [Example.of(words, form, vocabulary, formalism, outliner) for words, form in rows]
        self._parts, self._leads = find_parts(examples)
        self._stock, self._nesting = Stock(self._parts), Nesting(self._parts)
        self._leads |= self._nesting.articles
        self._naming = Naming([example.tokens for example in examples])
        self._longest = 1.2 * max(len(example.tokens) for example in examples) + 8
        self._origins = count(1)
        self._examples = Pool(examples)

    def rows(self, tries: int) -> Iterator[tuple[str, str]]:
        """Utterances with their forms, each of which the formalism reads. Some may repeat."""
        rng, notation = self._rng, self._notation
        for _ in range(tries):
            example = self._examples.draw(rng)
            assert example
            whole = Phrase(example, Span(0, len(example.tokens)), Span(0, len(example.words)), "")
            piece = self._varied(whole, _RESHAPED)
            tokens = self._naming.named(piece.tokens)
            if tokens and piece.text and piece.text != example.words.text and len(tokens) <= self._longest:
                form = restore(notation.join(tokens), notation) if notation.is_graph else notation.join(tokens)
                if self._formalism.reads(form):
                    yield piece.text, form

    def _varied(self, extent: Phrase, reshaped: float) -> Piece:
        rng, parts = self._rng, self._parts[extent.example]
        phrases = [phrase for phrase in parts.phrases if _is_within(phrase, extent)]
        lists = [
            found for found in parts.lists if extent.tokens.start < found.start < extent.tokens.end + (not extent.head)
        ]
        tries = _TRIES if rng.random() < reshaped else 0
        reshapings = filter(None, (self._reshape(extent, phrases, lists) for _ in range(tries)))
        edits = list(islice(reshapings, 1))
        for phrase in rng.sample(phrases, len(phrases)):
            edit = self._swap_value(phrase) if phrase.is_value and rng.random() < _SWAPPED else None
            if edit and not any(map(edit.clashes, edits)):
                edits.append(edit)
        return edited(extent.example, extent.words, extent.tokens, edits)

    def _reshape(self, extent: Phrase, phrases: list[Phrase], lists: list[Conditions]) -> Edit | None:
        operands = [operand for operand in self._nesting.operands[extent.example] if extent.tokens.holds(operand.place)]
        operands = [operand for operand in operands if operand.column or not extent.head]
        kinds = ["replace", "replace"] * bool(phrases) + ["add", "add", "remove"] * bool(lists)
        kinds += ["nest"] * 4 * bool(operands)
        if not kinds:
            return None
        kind = self._rng.choice(kinds)
        if kind == "replace":
            edit = self._replace(self._rng.choice(phrases))
        elif kind == "nest":
            edit = self._nest(self._rng.choice(operands))
        else:
            edit = (self._add if kind == "add" else self._remove)(extent, self._rng.choice(lists))
        fits = edit and extent.words.holds(edit.words) and all(map(extent.tokens.holds, edit.tokens))
        return edit if fits else None

    def _swap_value(self, host: Phrase) -> Edit | None:
        donor = self._rng.choice(self._stock.values_like(host))
        piece = self._moved(
            donor, host.example.shared_variables(host.tokens), edited(donor.example, donor.words, donor.tokens, [])
        )
        return piece and Edit(host.words, [host.tokens, *(Span(twin, twin + 1) for twin in host.twins)], piece)

    def _replace(self, host: Phrase) -> Edit | None:
        """Put another row's phrase, which may be its whole question, in the place of a value or a phrase."""
        model = self._stock.elsewhere(host, self._rng) if self._rng.random() < _BY_ANALOGY else host
        donor = self._stock.stand_ins(model).draw(self._rng)
        if (
            not donor
            or donor.is_name != host.is_name
            or host.twins
            or donor.template == host.template
            or not self._stock.is_clean(host)
        ):
            return None
        shared = host.example.shared_variables(host.tokens)
        if len(shared) != len(donor.example.shared_variables(donor.tokens)):
            return None
        piece = self._moved(donor, shared, self._varied(donor, _RESHAPED_AGAIN))
        return piece and self._with_fitting_lead(Edit(host.words, [host.tokens], piece), host, donor)

    def _nest(self, host: Operand) -> Edit | None:
        donor = self._nesting.stand_in(host, self._rng)
        if (
            not donor
            or donor.template == host.template
            or not all(map(self._stock.is_clean, [host.phrase, donor.phrase]))
        ):
            return None
        tables = donor.phrase.example.shared_variables(donor.phrase.tokens)
        piece = self._moved(donor.phrase, tables, self._varied(donor.phrase, _RESHAPED_AGAIN * bool(donor.selected)))
        assert piece
        piece = piece._replace(tokens=self._nesting.placed(piece.tokens, donor, host))
        return self._with_fitting_lead(Edit(host.phrase.words, [host.place], piece), host.phrase, donor.phrase)

    def _with_fitting_lead(self, edit: Edit, host: Phrase, donor: Phrase) -> Edit | None:
        """Add or drop a word such as "the" at the seam, to make it read like the rows. None if it still does not."""
        example, start, may_follow = host.example, host.words.start, self._stock.may_follow
        first, lead = edit.piece.text.split()[0].lower(), donor.example.word(donor.words.start - 1)
        before, is_before_copied = example.word(start - 1), start - 1 in example.copied_words(example.copies)
        if may_follow(before, first, donor.head) or is_before_copied:
            return edit
        if lead in self._leads and may_follow(before, lead, ""):
            return edit._replace(piece=edit.piece._replace(text=f"{lead} {edit.piece.text}"))
        if before in self._leads and may_follow(example.word(start - 2), first, donor.head):
            return edit._replace(words=Span(start - 1, host.words.end))
        return None

    def _remove(self, extent: Phrase, conditions: Conditions) -> Edit | None:
        spans = conditions.spans
        # A call may lose any of its arguments, which teaches the parser not to invent one.
        shortest = 0 if conditions.is_keyed else min(self._stock.lengths[conditions.context])
        if not conditions.phrases or len(spans) <= shortest:
            return None
        index, phrase = self._rng.choice(list(conditions.phrases.items()))
        if conditions.is_clause and not self._stock.is_complete(
            clause_keys(self._parts[extent.example]) - {phrase.head}
        ):
            return None
        # One separator goes with it.
        start, end = phrase.tokens
        if index:
            start = min(start, spans[index - 1].end)
        elif len(spans) > 1:
            end = spans[1].start
        leaves_words = phrase.words != extent.words and self._stock.is_clean(phrase)
        return Edit(phrase.words, [Span(start, end)], Piece("", [])) if leaves_words else None

    def _add(self, extent: Phrase, conditions: Conditions) -> Edit | None:
        stock, example = self._stock, extent.example
        donor = stock.conditions[conditions.context].draw(self._rng)
        if not donor or (donor.head in conditions.keys and (conditions.context, donor.head) not in stock.repeated):
            return None
        if (conditions.subject, donor.head) not in stock.subjects:
            return None
        has_subject = conditions.keys and not example.intents and 0 not in conditions.phrases
        if has_subject and not stock.have_met(conditions.keys[0], donor.head):
            return None
        if conditions.is_clause and not stock.is_complete(clause_keys(self._parts[example]) | {donor.head}):
            return None
        present = variables_in(example.tokens[conditions.start : conditions.spans[-1].end]) if conditions.spans else []
        needed = donor.example.shared_variables(donor.tokens)
        positions = self._positions(extent, conditions, donor)
        if not positions or any(variable not in present for variable in needed):
            return None
        position = self._rng.choice(positions)
        piece = self._moved(donor, needed, self._varied(donor, 0))
        assert piece
        separator = stock.separators.get(conditions.context, [] if self._notation.head == "after" else [","])
        if earlier := self._items_before(example, conditions, donor.head, position):
            point, tokens = conditions.spans[earlier - 1].end, [*separator, *piece.tokens]
        else:
            point, tokens = conditions.start, [*piece.tokens, *separator * bool(conditions.spans)]
        return Edit(Span(position, position), [Span(point, point)], Piece(piece.text, tokens))

    def _positions(self, extent: Phrase, conditions: Conditions, donor: Phrase) -> list[int]:
        """Where the donor's words may go: before the word that they stood before, or after a condition."""
        example, siblings = extent.example, conditions.phrases.values()
        following = donor.example.word(donor.words.end)
        own = next(found for found in self._parts[donor.example].lists if donor in found.phrases.values())
        trails = not following.isalnum() or any(other.words.start == donor.words.end for other in own.phrases.values())
        ends = {phrase.words.end for phrase in siblings}
        return [
            position
            for position in range(extent.words.start + 1, extent.words.end + 1)
            if (example.word(position) == following or (trails and position in ends))
            and example.word(position - 1)[-1].isalnum()
            and not any(phrase.words.clashes(Span(position, position)) for phrase in siblings)
        ]

    def _items_before(self, example: Example, conditions: Conditions, key: str, position: int) -> int:
        """How many of the list's items come before a new one that is said at `position`."""
        stock, earlier = self._stock, 0
        for index, (span, other) in enumerate(zip(conditions.spans, conditions.keys, strict=True)):
            said = (
                range(*conditions.phrases[index].words)
                if index in conditions.phrases
                else example.copied_words(range(*span))
            )
            by_words = max(said) < position if said else None
            votes = [by_words, stock.goes_before(other, key)][:: 1 if stock.follows_words else -1]
            if next((vote for vote in votes if vote is not None), earlier == index):
                earlier = index + 1
        return earlier

    def _moved(self, donor: Phrase, shared: Sequence[Variable], piece: Piece) -> Piece | None:
        """The donor's piece with the host's `shared` variables in place of its own, and its others made new."""
        own = donor.example.shared_variables(donor.tokens)
        if [variable.type for variable in own] != [variable.type for variable in shared]:
            return None
        renamed: Mapping[Variable, Variable] = {
            variable: variable._replace(origin=next(self._origins)) for variable in variables_in(piece.tokens)
        } | dict(zip(own, shared, strict=True))
        tokens = [
            Mention(renamed[token.variable], token.rest) if isinstance(token, Mention) else token
            for token in piece.tokens
        ]
        return Piece(piece.text, tokens)


def _is_within(phrase: Phrase, extent: Phrase) -> bool:
    has_twins_inside = all(extent.tokens.holds(Span(twin, twin + 1)) for twin in phrase.twins)
    is_part = extent.tokens.holds(phrase.tokens) and phrase.tokens != extent.tokens
    return is_part and extent.words.holds(phrase.words) and has_twins_inside
