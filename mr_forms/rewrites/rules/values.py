"""Writes a constant as the utterance says it, where the rows show which words stand for it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from mr_forms.rewrites.rewrite import Rewrite, Training
from mr_forms.rewrites.undoing.form_items import Items, RestoreError, flatten, nest
from mr_forms.rewrites.undoing.form_structure import GRAMMAR, Structure
from mr_forms.rewrites.undoing.undo_values import CASES, NUMERAL, WORD, Value, constant_for, value_key, values_in

_LONGEST_PHRASE = 3
# A phrase must account for this many uses of its constant, and this share of them, and bring it this often.
_LEAST_CASES, _LEAST_SHARE, _SURE = 3, 0.25, 0.85
_USUAL = 0.8


class _Use(NamedTuple):
    row: int
    token: str
    value: Value


def _phrases(utterance: str) -> dict[str, str]:
    """Each run of a few words as it is written, by its key."""
    words = list(WORD.finditer(utterance))
    found: dict[str, str] = {}
    for start, first in enumerate(words):
        for last in words[start : start + _LONGEST_PHRASE]:
            text = utterance[first.start() : last.end()]
            found.setdefault(value_key(text), text)
    return found


def _as_said(text: str, utterance: str) -> str | None:
    """The same words in the utterance, whatever their case."""
    if not text or text.lower().partition("_")[0] not in utterance.lower():
        return None
    found = re.search(rf"(?<!\w){re.escape(text).replace('_', '[-_. ]+')}(?!\w)", utterance, re.IGNORECASE)
    return found[0] if found else None


class Values(Rewrite):
    stage = 30
    reads_utterance = True

    @classmethod
    def suits(cls, structure: Structure) -> bool:
        return structure.family != GRAMMAR

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        self.utterances = [row.utterance for row in training.rows]
        self.phrases = [_phrases(utterance).keys() for utterance in self.utterances]
        self.tokens = [flatten(row.items) for row in training.rows]
        self.rows_saying: dict[str, list[int]] = defaultdict(list)
        uses: dict[str, list[_Use]] = defaultdict(list)
        for row, tokens in enumerate(self.tokens):
            for phrase in self.phrases[row]:
                self.rows_saying[phrase].append(row)
            for value in values_in(tokens, self.syntax):
                uses[value.slot].append(_Use(row, tokens[value.place], value))
        written = {use.value.text for own in uses.values() for use in own}
        self.constants = {value_key(text) for text in written if not NUMERAL.fullmatch(text)}
        slots: dict[str, Any] = {
            name: {"holds": self._kind(own), "phrases": self._lexicon(own)} for name, own in sorted(uses.items())
        }
        # A phrase that brings several constants, as "tomorrow" brings a day and a month, names none of them.
        meanings = Counter(
            phrase for phrase, _ in {entry for own in slots.values() for entry in own["phrases"].items()}
        )
        for own in slots.values():
            own["phrases"] = {phrase: token for phrase, token in own["phrases"].items() if meanings[phrase] == 1}
        self.learned = {"slots": {name: own for name, own in slots.items() if own["phrases"] or own["holds"] in CASES}}

    def _kind(self, uses: Sequence[_Use]) -> str:
        """Whether the slot holds only numbers, or only strings in a case that utterances do not keep to."""
        if all(NUMERAL.fullmatch(use.value.text) and not use.value.quote for use in uses):
            return "numbers"
        strings = [(use.value.text, self.utterances[use.row]) for use in uses if use.value.quote]
        for name, change in CASES.items():
            if all(change(text) == text for text, _ in strings):
                recased = [text for text, said in strings if _as_said(text, said) not in (None, text)]
                if len(recased) >= _LEAST_CASES and any(change(text.swapcase()) == text for text in recased):
                    return name
        return "anything"

    def _lexicon(self, uses: Sequence[_Use]) -> dict[str, str]:
        rows_with: dict[str, set[int]] = defaultdict(set)
        unsaid: dict[str, set[int]] = defaultdict(set)
        for row, token, value in uses:
            rows_with[token].add(row)
            if not _as_said(value.text, self.utterances[row]):
                unsaid[token].add(row)
        rows = {use.row for use in uses}
        # A slot's usual constant goes without saying.
        unsaid = {token: own for token, own in unsaid.items() if len(own) < _USUAL * len(rows)}
        in_slot = Counter(phrase for row in rows for phrase in self.phrases[row]) if unsaid else Counter()
        candidates = []
        for token, own in unsaid.items():
            for phrase, count in Counter(phrase for row in rows_with[token] for phrase in self.phrases[row]).items():
                if count >= max(_LEAST_CASES, _SURE * in_slot[phrase]) and self._means(phrase, token):
                    overlap = count / (len(own) + in_slot[phrase])
                    candidates.append((-overlap, phrase.isdigit(), self._spare_words(phrase), phrase, token))
        lexicon: dict[str, str] = {}
        # Among equals, a number with its unit beats the bare number.
        for *_, phrase, token in sorted(candidates):
            covered = {row for row in unsaid[token] if phrase in self.phrases[row]}
            if len(covered) >= max(_LEAST_CASES, _LEAST_SHARE * len(rows_with[token])) and phrase not in lexicon:
                lexicon[phrase] = token
                unsaid[token] -= covered
        return lexicon

    def _spare_words(self, phrase: str) -> int:
        """How many of its words are common elsewhere, less the others: "love field" beats "field" and "to love"."""
        most = 2 * len(self.rows_saying[phrase])
        return sum(1 if len(self.rows_saying[word]) > most else -1 for word in phrase.split())

    def _means(self, phrase: str, token: str) -> bool:
        """Whether the phrase brings the constant in any slot, and is no constant itself."""
        rows = self.rows_saying[phrase]
        return phrase not in self.constants and sum(token in self.tokens[row] for row in rows) >= _SURE * len(rows)

    def apply(self, items: Items, utterance: str) -> Items:
        tokens = flatten(items)
        values = [value for value in values_in(tokens, self.syntax) if value.slot in self.learned["slots"]]
        phrases = _phrases(utterance) if values else {}
        for value in values:
            token, lexicon = tokens[value.place], self.learned["slots"][value.slot]["phrases"]
            known = (phrases[phrase] for phrase in lexicon if lexicon[phrase] == token and phrase in phrases)
            if (said := _as_said(value.text, utterance) or next(known, None)) and said != value.text:
                tokens[value.place] = self._written(said, value, token)
        return nest(tokens, self.syntax.notation)

    def _written(self, said: str, value: Value, token: str) -> str:
        """The words as a value. If they would not give the token back, it stays."""
        notation, bare = self.syntax.notation, "_".join(said.lower().split())
        stays_bare = not value.quote and not NUMERAL.fullmatch(value.text) and bare[0].isalpha()
        if not notation.value_quote or (stays_bare and notation.is_bare_value(bare)):
            new = value._replace(text=bare, quote="")
        else:
            new = value._replace(text=said, quote=value.quote or notation.value_quote)
        written = new.quote + notation.escape(said, new.quote) + new.quote if new.quote else bare + value.mark
        try:
            is_reversible = constant_for(new, self.learned, self.syntax) == token
        except RestoreError:
            return token
        return written if is_reversible and notation.split(written) == [written] else token


REWRITE = Values
