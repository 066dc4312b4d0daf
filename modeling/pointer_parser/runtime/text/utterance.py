"""An utterance as the encoder sees it: its tokens, and where each word starts among them."""

from __future__ import annotations

from bisect import bisect_right
from typing import Any, NamedTuple

from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.text.numbers.numerals import ENGLISH
from pointer_parser.runtime.text.words import Words

# None, then lower case, a capital, capitals, digits and the rest: each after a space, and joined to the word before.
WORD_SHAPES = 11
# No tokenizer makes tokens longer than this on average, so more of an utterance is never looked at.
_CHARACTERS_PER_TOKEN = 40


class Utterance(NamedTuple):
    text: str
    words: Words
    input_ids: list[int]
    # For each token, the shape of the word that starts in it.
    shapes: list[int]
    word_positions: list[int]
    truncated: bool

    def spans(self, indices: list[int]) -> list[list[int]]:
        """Where these words start and end in the text as it was given, whose spaces may be wider than in `words`."""
        spans, end = [], 0
        for word in self.words.words[: max(indices, default=-1) + 1]:
            start = self.text.index(word, end)
            end = start + len(word)
            spans.append([start, end])
        return [spans[index] for index in indices]


def _shape(words: Words, index: int) -> int:
    word = words.words[index]
    if word.isupper() and len(word) > 1:
        kind = 3
    elif word[0].isupper():
        kind = 2
    elif word.islower():
        kind = 1
    else:
        kind = 4 if word[0].isdigit() else 5
    is_joined = index > 0 and not words.gap(index - 1, index)
    return kind + 5 * is_joined


class UtteranceReader:
    """It takes over a `tokenizers.Tokenizer`, whose settings then never change, which makes it safe in threads."""

    def __init__(self, tokenizer: Any, limit: int, segmenter: str) -> None:
        self.tokenizer, self.limit, self.segmenter = tokenizer, limit, segmenter
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # "[SEP]" in an utterance is plain text.
        tokenizer.encode_special_tokens = True

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A tokenizer's own pickle forgets this setting."""
        vars(self).update(state)
        self.tokenizer.encode_special_tokens = True

    def read(self, utterance: str, language: str = ENGLISH) -> Utterance:
        """At most `limit` tokens and words of it."""
        if not isinstance(utterance, str):
            raise InputError(f"An utterance must be a string, not {type(utterance).__name__}.")
        whole = " ".join(utterance.split())
        text = whole[: self.limit * _CHARACTERS_PER_TOKEN]
        encoding = self.tokenizer.encode(text.encode(errors="replace").decode())
        ids, ends = encoding.ids, [end for _, end in encoding.offsets[1:-1]]
        is_cut = len(ends) > self.limit
        if is_cut:
            ids, ends = [*ids[: self.limit + 1], ids[-1]], ends[: self.limit]
        words = Words(text, ends[-1] if is_cut else None, self.segmenter, language)
        if len(words) > self.limit:
            words, is_cut = Words(text, words.spans[self.limit][0], self.segmenter, language), True
        if not words or not ends:
            raise InputError("An utterance is empty. Give the text to parse.")
        positions = [min(bisect_right(ends, start), len(ends) - 1) + 1 for start, _ in words.spans]
        shapes = [0] * len(ids)
        for index in reversed(range(len(words))):
            shapes[positions[index]] = _shape(words, index)
        return Utterance(utterance, words, ids, shapes, positions, is_cut or len(text) < len(whole))
