"""Cutting words and tokens out of a row, and splicing others in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pointer_parser.training.augmentation.rows import Phrase, Span
from pointer_parser.training.augmentation.variables import Token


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

    def is_inside(self, phrase: Phrase) -> bool:
        return phrase.words.holds(self.words) and all(map(phrase.tokens.holds, self.tokens))


def edited(phrase: Phrase, edits: Sequence[Edit]) -> Piece:
    """The phrase, after edits inside it that do not clash."""
    return Piece(_edited_text(phrase, edits), _edited_tokens(phrase, edits))


def _edited_text(phrase: Phrase, edits: Sequence[Edit]) -> str:
    text, spans = phrase.row.words.text, phrase.row.words.spans
    # In characters: how far the text is dealt with, and where the phrase ends.
    done, end = spans[phrase.words.start][0], spans[phrase.words.end - 1][1]
    parts = []
    for edit in sorted(edits, key=lambda edit: edit.words):
        is_insertion = edit.words.start == edit.words.end
        start = spans[edit.words.start][0] if edit.words.start < phrase.words.end else end
        gap = " " if is_insertion or not edit.piece.text else ""
        parts += [text[done:start], gap, edit.piece.text, gap]
        done = start if is_insertion else spans[edit.words.end - 1][1]
    parts.append(text[done:end])
    return " ".join("".join(parts).split())


def _edited_tokens(phrase: Phrase, edits: Sequence[Edit]) -> list[Token]:
    replacements = [(span, edit.piece.tokens) for edit in edits for span in edit.tokens]
    tokens: list[Token] = []
    done = phrase.tokens.start
    for span, new in sorted(replacements, key=lambda replacement: replacement[0]):
        tokens += phrase.row.tokens[done : span.start] + new
        done = span.end
    return tokens + phrase.row.tokens[done : phrase.tokens.end]
