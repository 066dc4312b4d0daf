"""Drawing new rows. Each is a real row after a few edits, which put a donor row's phrase in a host's place."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from mr_forms import Formalism
from pointer_parser.runtime.actions.amr import restore
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.task import Task
from pointer_parser.training.augmentation.condition_table import ConditionTable
from pointer_parser.training.augmentation.conditions import ConditionList
from pointer_parser.training.augmentation.editing import Edit, Piece, edited
from pointer_parser.training.augmentation.outline import Outliner
from pointer_parser.training.augmentation.parts import find_parts
from pointer_parser.training.augmentation.phrase_table import PhraseTable
from pointer_parser.training.augmentation.pool import Pool
from pointer_parser.training.augmentation.rows import AlignedRow, Phrase, Span, TranscribedRow
from pointer_parser.training.augmentation.tool_arguments import ToolArguments
from pointer_parser.training.augmentation.variables import Mention, Naming, Variable, variables_in
from pointer_parser.training.augmentation.wording import Wording

# The chances that a row gets a new structure, that a phrase put in gets one too, and that a value is swapped.
_RESHAPED, _RESHAPED_AGAIN, _SWAPPED = 0.8, 0.25, 0.6
# The chance that a phrase goes where no row has shown it, but only one like it.
_BY_ANALOGY = 0.5
# How often a new structure is tried for, since most donors do not fit.
_TRIES = 6


class Recombiner:
    def __init__(self, sources: Sequence[TranscribedRow], task: Task, formalism: Formalism, seed: int) -> None:
        self._notation, self._formalism, self._rng = task.notation, formalism, random.Random(seed)
        vocabulary, outliner = Vocabulary(task), Outliner(task.notation)
        rows = [AlignedRow.of(source, vocabulary, formalism, outliner) for source in sources]
        self._rows = Pool(rows)
        self._parts, function_words = find_parts(rows)
        self._wording = Wording(self._parts, function_words)
        self._phrases = PhraseTable((phrase for own in self._parts.values() for phrase in own.phrases), self._wording)
        self._conditions = ConditionTable(self._parts, task.notation)
        self._naming = Naming([row.tokens for row in rows])
        # A form that holds its utterance's words has no constants.
        has_calls = any(row.calls for row in rows) and not task.holds_all_words
        self._arguments = ToolArguments(call for row in rows for call in row.calls) if has_calls else None
        self._most_tokens = 1.2 * max(len(row.tokens) for row in rows) + 8
        self._origins = count(1)

    def rows(self, tries: int, reshapes: bool = True) -> Iterator[tuple[str, str]]:
        """Utterances with their forms, each of which the formalism reads. No utterance comes twice.

        Unless it `reshapes` them, only their values are swapped.
        """
        made = set()
        for _ in range(tries):
            row = self._rows.draw(self._rng)
            assert row
            piece = self._varied(row.whole, _RESHAPED if reshapes else 0)
            if piece.text in made or piece.text in ("", row.words.text):
                continue
            if form := self._form(piece):
                made.add(piece.text)
                yield piece.text, form

    def _form(self, piece: Piece) -> str | None:
        tokens = self._naming.named(piece.tokens)
        if not tokens or len(tokens) > self._most_tokens:
            return None
        form = self._notation.join(tokens)
        if self._notation.is_graph:
            form = restore(form, self._notation)
        if not self._formalism.reads(form):
            return None
        if self._arguments and not self._arguments.allow(self._formalism.frames(form) or ()):
            return None
        return form

    def _varied(self, within: Phrase, reshaped: float) -> Piece:
        """A row or a phrase, with some of its values swapped and, by the chance `reshaped`, a new structure."""
        rng = self._rng
        phrases = [phrase for phrase in self._parts[within.row].phrases if phrase.is_part_of(within)]
        edits = []
        if rng.random() < reshaped and (edit := self._reshape(within, phrases)):
            edits.append(edit)
        for phrase in rng.sample(phrases, len(phrases)):
            edit = self._swap_value(phrase) if phrase.is_value and rng.random() < _SWAPPED else None
            if edit and not any(map(edit.clashes, edits)):
                edits.append(edit)
        return edited(within, edits)

    def _reshape(self, within: Phrase, phrases: list[Phrase]) -> Edit | None:
        rng, row = self._rng, within.row
        is_whole = within == row.whole
        # An empty list at the very end of a form is still inside it.
        end = within.tokens.end + is_whole
        lists = [found for found in self._parts[row].lists if within.tokens.start < found.start < end]

        # Each kind of edit that has something to work on, listed as often as it should be drawn.
        kinds: list[Callable[[], Edit | None]] = []
        if phrases:
            kinds += 2 * [lambda: self._replace(rng.choice(phrases))]
        if lists:
            kinds += 2 * [lambda: self._add(within, rng.choice(lists))]
            kinds += 1 * [lambda: self._remove(within, rng.choice(lists))]
        for _ in range(_TRIES if kinds else 0):
            edit = rng.choice(kinds)()
            if edit and edit.is_inside(within) and not row.cuts_value(edit.words):
                return edit
        return None

    def _swap_value(self, host: Phrase) -> Edit | None:
        donor = self._rng.choice(self._phrases.values_like(host))
        piece = self._moved(edited(donor, []), donor, host.shared_variables)
        twins = [Span(twin, twin + 1) for twin in host.twins]
        return piece and Edit(host.words, [host.tokens, *twins], piece)

    def _replace(self, host: Phrase) -> Edit | None:
        """Put another row's phrase, which may be its whole question, in the place of a value or a phrase."""
        model = self._phrases.analogue(host, self._rng) if self._rng.random() < _BY_ANALOGY else host
        donor = self._phrases.stand_ins(model).draw(self._rng)
        if not donor or donor.is_name != host.is_name or donor.template == host.template:
            return None
        if host.twins or not self._wording.is_movable(host):
            return None
        if len(host.shared_variables) != len(donor.shared_variables):
            return None
        piece = self._moved(self._varied(donor, _RESHAPED_AGAIN), donor, host.shared_variables)
        return piece and self._wording.smoothed(Edit(host.words, [host.tokens], piece), host, donor)

    def _add(self, within: Phrase, conditions: ConditionList) -> Edit | None:
        donor = self._conditions.draw_addition(within.row, conditions, self._rng)
        if not donor or not (positions := self._conditions.positions(donor, conditions, within)):
            return None
        position = self._rng.choice(positions)
        piece = self._moved(self._varied(donor, 0), donor, donor.shared_variables)
        assert piece
        return self._conditions.insertion(within.row, conditions, donor.head, piece, position)

    def _remove(self, within: Phrase, conditions: ConditionList) -> Edit | None:
        if not (removal := self._conditions.removal(within.row, conditions, self._rng)):
            return None
        phrase, edit = removal
        return edit if phrase.words != within.words and self._wording.is_movable(phrase) else None

    def _moved(self, piece: Piece, donor: Phrase, shared: Sequence[Variable]) -> Piece | None:
        """The donor's piece with the host's `shared` variables in place of its own, and its others made new."""
        own = donor.shared_variables
        if [variable.type for variable in own] != [variable.type for variable in shared]:
            return None
        renamed = {variable: variable._replace(origin=next(self._origins)) for variable in variables_in(piece.tokens)}
        renamed |= zip(own, shared, strict=True)
        tokens = [
            Mention(renamed[token.variable], token.rest) if isinstance(token, Mention) else token
            for token in piece.tokens
        ]
        return Piece(piece.text, tokens)
