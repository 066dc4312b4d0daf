"""Learning which words a form always answers to, with a copy or with one of a few symbols."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from pointer_parser.actions import Action
from pointer_parser.copying import Words
from pointer_parser.penalties import cue_key
from pointer_parser.task import Task
from pointer_parser.training.recombining.alignment import is_namesake

_LEAST_USES, _MOST_UNANSWERED, _MOST_SYMBOLS = 2, 0.1, 4
# A symbol answers to a word that takes its chance this far towards certainty, among the rows still unanswered.
_TELLING = 0.4
# With more rows than this, the decoder knows better.
_MOST_ROWS = 3000


def learn_cues(task: Task, rows: Sequence[tuple[Words, list[Action]]], known: Task | None) -> dict[str, list[int]]:
    """By the key of each such word: the indices of its symbols. It has none if it is always copied."""
    if len(rows) > _MOST_ROWS or task.copying.get("all"):
        return {}
    indices: dict[Action, int] = {symbol: index for index, symbol in enumerate(task.symbols) if symbol.slot_after("")}
    forms = [{indices[action] for action in actions if action in indices} for _, actions in rows]
    chances = {index: count / len(rows) for index, count in Counter(index for form in forms for index in form).items()}
    uses: Counter[str] = Counter()
    uncopied: defaultdict[str, list[set[int]]] = defaultdict(list)
    for (words, actions), form in zip(rows, forms, strict=True):
        for position, word in enumerate(map(str.lower, words.words)):
            uses[word] += 1
            uncopied[word] += [form] * (position not in actions)

    cues = {}
    for word in (word for word, count in uses.items() if count >= _LEAST_USES and word.isalnum()):
        symbols, unanswered = _answers(word, uncopied[word], chances, task)
        if unanswered <= _MOST_UNANSWERED * uses[word]:
            cues[cue_key(word)] = symbols
    if known:
        # The earlier rows may not be among these, so no word becomes a cue now.
        used = set(map(cue_key, uses))
        kept = (key for key in known.cues if key in cues or key not in used)
        return {key: sorted({*known.cues[key], *cues.get(key, ())}) for key in kept}
    return cues


def _answers(word: str, forms: list[set[int]], chances: Mapping[int, float], task: Task) -> tuple[list[int], int]:
    """The symbols that answer to a word in these forms, and how many of the forms have none of them."""
    if not forms:
        return [], 0
    chosen = [index for index in chances if chances[index] < 0.9 and is_namesake(word, task.symbols[index].text)]
    unanswered = [form for form in forms if form.isdisjoint(chosen)]
    for _ in range(_MOST_SYMBOLS):
        counts = Counter(index for form in unanswered for index in form if chances[index] < 0.5)
        lifts = {
            index: (count / (len(unanswered) + 1) - chances[index]) / (1 - chances[index])
            for index, count in counts.items()
        }
        if max(lifts.values(), default=0) < _TELLING:
            break
        chosen.append(max(lifts, key=lifts.__getitem__))
        unanswered = [form for form in unanswered if chosen[-1] not in form]
    return sorted(chosen), len(unanswered)
