"""Cutting words and tokens out of a row, and splicing others in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pointer_parser.training.recombining.examples import Example, Span
from pointer_parser.training.recombining.variables import Token


class Piece(NamedTuple):
    text: str
    tokens: list[Token]


class Edit(NamedTuple):
    """The piece takes the place of these words, and of each of these runs of tokens."""

    words: Span
    tokens: Sequence[Span]
    piece: Piece

    def clashes(self, other: Edit) -> bool:
        in_form = any(mine.clashes(theirs) for mine in self.tokens for theirs in other.tokens)
        return in_form or self.words.clashes(other.words)


def edited(example: Example, words: Span, tokens: Span, edits: Sequence[Edit]) -> Piece:
    """A part of the example, after edits inside it that do not clash."""
    spans, text = example.words.spans, example.words.text
    position, end = spans[words.start][0], spans[words.end - 1][1]
    parts = []
    for edit in sorted(edits, key=lambda edit: edit.words):
        is_insertion = edit.words.start == edit.words.end
        start = spans[edit.words.start][0] if edit.words.start < words.end else end
        gap = " " * (is_insertion or not edit.piece.text)
        parts += [text[position:start], gap, edit.piece.text, gap]
        position = start if is_insertion else spans[edit.words.end - 1][1]
    utterance = " ".join("".join([*parts, text[position:end]]).split())

    form, position = list[Token](), tokens.start
    for span, piece in sorted(((span, edit.piece) for edit in edits for span in edit.tokens), key=lambda cut: cut[0]):
        form += [*example.tokens[position : span.start], *piece.tokens]
        position = span.end
    return Piece(utterance, [*form, *example.tokens[position : tokens.end]])
