"""How the rows' utterances are worded, so that a made one reads like them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Set
from itertools import chain, pairwise

from pointer_parser.training.augmentation.editing import Edit
from pointer_parser.training.augmentation.parts import Parts
from pointer_parser.training.augmentation.rows import AlignedRow, Phrase, Span

# A word such as "what" opens utterances if it comes first in over this share of its uses, and more than this often.
_OPENING_SHARE, _OPENING_COUNT = 0.6, 2


class Wording:
    def __init__(self, parts: Mapping[AlignedRow, Parts], function_words: Set[str]) -> None:
        """`function_words`, such as "the", lead into phrases and say nothing."""
        self._function_words = function_words
        utterances = [[word.lower() for word in row.words.words] for row in parts]
        self._bigrams = {pair for words in utterances for pair in pairwise(["", *words])}
        values = [phrase for own in parts.values() for phrase in own.phrases if phrase.is_value]
        self._before_values = {(value.row.word(value.words.start - 1), value.head) for value in values}
        uses = Counter(chain(*utterances))
        first_uses = Counter(words[0] for words in utterances)
        self._openers = {
            word for word, count in first_uses.items() if count > max(_OPENING_SHARE * uses[word], _OPENING_COUNT)
        }

    def is_movable(self, phrase: Phrase) -> bool:
        """Whether it cuts no value in two, and is free of the words that open an utterance."""
        said = map(phrase.row.word, range(*phrase.words))
        return self._openers.isdisjoint(said) and not phrase.row.cuts_value(phrase.words)

    def smoothed(self, edit: Edit, host: Phrase, donor: Phrase) -> Edit | None:
        """The edit, with a function word added or dropped before it if it needs that. None if it still reads badly."""
        row, start = host.row, host.words.start
        before = row.word(start - 1)
        first = edit.piece.text.split()[0].lower()
        if self._may_follow(before, first, donor.head) or start - 1 in row.copied_words(row.copies):
            return edit
        before_donor = donor.row.word(donor.words.start - 1)
        if before_donor in self._function_words and (before, before_donor) in self._bigrams:
            return edit._replace(piece=edit.piece._replace(text=f"{before_donor} {edit.piece.text}"))
        if before in self._function_words and self._may_follow(row.word(start - 2), first, donor.head):
            return edit._replace(words=Span(start - 1, host.words.end))
        return None

    def _may_follow(self, word: str, first: str, head: str) -> bool:
        """Whether a phrase with this first word and this head has been said after the word."""
        return (word, first) in self._bigrams or (word, head) in self._before_values
