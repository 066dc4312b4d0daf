"""An aligned form as actions: pointers for what is copied, and symbols for the rest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mr_forms.notation import CLOSER
from pointer_parser.runtime.actions.alignment import TokenAlignment, TokenPart, is_head
from pointer_parser.runtime.actions.rendering import Action, written
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import STYLES, Copy, Words, restyle


class Transcriber:
    """Writes one aligned form as the actions of a task."""

    def __init__(self, words: Words, task: Task) -> None:
        self.words, self.task, self.notation = words, task, task.notation
        self.space = task.notation.space
        self.styles = (task.style, *(style for style in STYLES if style != task.style))
        # By the index of each token that is copied.
        self.sources: dict[int, list[Copy]] = {}
        # What the next copy is the value of.
        self.slot = ""

    def actions(self, tokens: Sequence[str], alignment: TokenAlignment) -> list[Action]:
        items: list[Symbol | Copy] = []
        for index, token in enumerate(tokens):
            aligned = None if token in self.task.never_copied else alignment.get(index)
            if parts := aligned and self._styled(aligned):
                self.sources[index] = [part for part in parts if isinstance(part, Copy)]
                for item in self._copy_items(token, parts):
                    self._append(items, item)
                    self.slot = item.slot_after(self.slot) if isinstance(item, Symbol) else self.slot
                continue
            symbol = self._symbol(token)
            self.slot = symbol.slot_after(self.slot)
            if index and self._joins_head_and_bracket(tokens, index):
                assert isinstance(items[-1], Symbol)
                symbol = items.pop().fuse(symbol)  # type: ignore[union-attr]
            items.append(symbol)
        return [action for item in items for action in self._spell_out(item)]

    def _joins_head_and_bracket(self, tokens: Sequence[str], index: int) -> bool:
        """Whether this token and the one before are a predicate's name and its bracket, which make one symbol."""
        return is_head(tokens, index if self.notation.head == "after" else index - 1, self.notation)

    def _styled(self, parts: list[TokenPart]) -> list[str | Copy] | None:
        """None if the task would write the words otherwise, as "two" in a slot for digits."""
        styled: list[str | Copy] = []
        for part in parts:
            if isinstance(part, str):
                styled.append(part)
                continue
            slot = part.slot if any(isinstance(earlier, str) and earlier for earlier in styled) else self.slot
            texts = (written(self.words, part.words, style, slot, part.quote, self.task) for style in self.styles)
            style = next((style for style, text in zip(self.styles, texts, strict=True) if text == part.text), None)
            if style is None:
                return None
            styled.append(Copy(part.words, style))
        return styled

    def _written(self, copy: Copy, quote: str) -> str:
        return written(self.words, copy.words, copy.style, self.slot, quote, self.task)

    def _symbol(self, token: str) -> Symbol:
        text = self.space + token + self.space
        if token not in self.notation.bracket_tokens:
            return Symbol(text)
        return Symbol(text, opens=token) if token in CLOSER else Symbol(text, closes=token)

    def _copy_items(self, token: str, parts: list[str | Copy]) -> Iterator[Symbol | Copy]:
        """The token's copies, and a symbol for all that is written before, between and after them."""
        quote = token[0] if self.notation.is_string(token) else ""
        # The text since the last copy, and the string that is open where it starts.
        text, inside, is_first = quote, "", True
        for part in parts:
            if isinstance(part, str):
                text += self.notation.escape(part, quote) if quote else part
                continue
            if is_first and text:
                yield Symbol(self.space + text, leaves=quote)
            elif not is_first:
                yield Symbol(text, inside, quote)
            yield part
            text, inside, is_first = "", quote, False
        if text or quote:
            yield Symbol(text + quote + self.space, inside)

    def _append(self, items: list[Symbol | Copy], item: Symbol | Copy) -> None:
        """Copies in a row make one run of pointers, wherever that spells the space that is wanted between them."""
        if isinstance(item, Copy) and items and isinstance(items[-1], Copy):
            items.append(Symbol(self.space))
        match items[-2:], item:
            case [Copy() as before, Symbol() as between], Copy() if self._runs_on(before, between, item):
                items[-2:] = [Copy((*before.words, *item.words), item.style)]
            case _:
                items.append(item)

    def _runs_on(self, before: Copy, between: Symbol, after: Copy) -> bool:
        if self.slot in self.task.digit_slots:
            return False
        if before.style != after.style or before.style not in ("lower", "same", "upper"):
            return False
        if self.words.gap(before.words[-1], after.words[0]) != between.text:
            return False
        run = restyle(self.words.spell([*before.words, *after.words]), before.style)
        if self._written(Copy((*before.words, *after.words), before.style), between.inside) != run:
            return False
        return bool(between.inside) or self.notation.is_bare_value(run)

    def _spell_out(self, item: Symbol | Copy) -> list[Action]:
        if isinstance(item, Symbol):
            return [item]
        return [*item.words] if item.style == self.task.style else [*item.words, item.style]
