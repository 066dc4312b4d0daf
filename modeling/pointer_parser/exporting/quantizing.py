"""Which parts of a parser can be int8. Those that would cost more than a point of accuracy stay in float32."""

from __future__ import annotations

import json
import logging
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from mr_corpora.fetch import Files
from mr_corpora.rows import Row
from mr_corpora.source_kinds import CorpusSource
from mr_corpora.splits import DEV, TEST, TRAIN
from mr_forms import MrkitError
from pointer_parser.evaluation.calibrating import is_right
from pointer_parser.evaluation.held_out import ParserRows
from pointer_parser.onnx.tracing import DECODER, EMBEDDINGS, ENCODER_LAYERS
from pointer_parser.runtime.arrays import Floats
from pointer_parser.runtime.parser import Parser
from pointer_parser.runtime.text.utterance import UtteranceReader
from pointer_parser.storage.formalism import formalism_of

logger = logging.getLogger("mrkit")

# The parts to keep in float32, from the smallest export to the largest. The last is the checkpoint's equal.
_CHOICES = [(), (DECODER,), (ENCODER_LAYERS,), (ENCODER_LAYERS, DECODER), (EMBEDDINGS, ENCODER_LAYERS, DECODER)]
_MOST_POINTS = 1.0
# A task is tried on the first number of rows. If it loses too much there, chance is ruled out on the second.
_FIRST_ROWS, _MOST_ROWS = 200, 1000
# Training rows are too easy to show a loss, so they only make up this number.
_LEAST_ROWS = 100
# Without rows, the limit is on how far int8 moves the encoder's states, against how far they lie apart.
# The shipped checkpoint, which loses nothing, has 0.15 to 0.17. roberta-base has 0.53.
_MADE_UTTERANCES, _WORDS_IN_EACH, _MOST_DRIFT = 40, 8, 0.25


def choose_float_parts(
    checkpoint: Parser, known: ParserRows, export_with: Callable[[Sequence[str]], Parser]
) -> dict[str, Any]:
    """Export with more and more parts in float32, until no task loses too much. Describe that last export."""
    checks = [_Check(checkpoint, name, _rows_at_hand(known, name)) for name in checkpoint.task_names]
    for float_parts in _CHOICES:
        export = export_with(float_parts)
        if float_parts == _CHOICES[-1]:
            return {"float_parts": list(float_parts), "checks": {}}
        fault = next(filter(None, (check.fault_of(export) for check in checks)), None)
        if fault is None:
            break
        logger.info("With %s in float32, %s.", " and ".join(float_parts) or "nothing", fault)
    return {"float_parts": list(float_parts), "checks": {check.task: check.result for check in checks}}


def with_short_scores(reader: UtteranceReader) -> UtteranceReader:
    """A unigram tokenizer has a score for each piece. In 17 digits, those are a third of its file."""
    stored = json.loads(reader.tokenizer.to_str())
    if stored["model"]["type"] != "Unigram":
        return reader
    stored["model"]["vocab"] = [[piece, round(score, 3)] for piece, score in stored["model"]["vocab"]]
    return UtteranceReader(Tokenizer.from_str(json.dumps(stored)), reader.limit, reader.segmenter)


def _is_at_hand(source: CorpusSource) -> bool:
    """Exporting fetches no corpus that the user has never had."""
    paths = Files(source.corpus_name).pinned_paths()
    return not paths or any(path.exists() for path in paths)


def _rows_at_hand(known: ParserRows, task: str) -> list[Row]:
    splits = {split: known.saved(task, split) for split in (DEV, TEST, TRAIN)}
    if all(map(_is_at_hand, known.corpora(task))):
        try:
            splits = {split: rows + known.public(task, split) for split, rows in splits.items()}
        except MrkitError as error:
            logger.warning("%s: %s", task, error)
    dev, test, train = (random.Random(0).sample(rows, min(len(rows), _MOST_ROWS)) for rows in splits.values())
    held_out = (dev + test)[:_MOST_ROWS]
    return held_out + train[: max(_LEAST_ROWS - len(held_out), 0)]


@dataclass
class _Check:
    """One task's comparison of exports with the checkpoint."""

    checkpoint: Parser
    task: str
    rows: list[Row]
    # Of the export that was tried last.
    result: dict[str, Any] = field(default_factory=dict)
    # The checkpoint's forms for the first rows.
    _forms: list[str] = field(default_factory=list)

    def fault_of(self, export: Parser) -> str | None:
        if not self.rows:
            self.result = {"rows": 0, "points_lost": None}
            is_steady = self._drift(export) <= _MOST_DRIFT
            return None if is_steady else f"the states of '{self.task}' move too far, and it has no rows to be tried on"
        lost = 0
        for start, end in [(0, _FIRST_ROWS), (_FIRST_ROWS, _MOST_ROWS)]:
            lost += self._rows_lost(export, start, end)
            count = min(end, len(self.rows))
            self.result = {"rows": count, "points_lost": round(100 * lost / count, 2)}
            if 100 * lost <= _MOST_POINTS * count:
                return None
        return f"'{self.task}' loses {self.result['points_lost']:.1f} points on {count} rows"

    def _rows_lost(self, export: Parser, start: int, end: int) -> int:
        """How many fewer of these rows it gets right."""
        utterances = [row.utterance for row in self.rows[:end]]
        self._forms += [parse["form"] for parse in self.checkpoint(utterances[len(self._forms) :], task=self.task)]
        formalism, lost = formalism_of(export.tasks[export.task_index(self.task)]), 0
        for row, expected in zip(self.rows[start:end], self._forms[start:end], strict=True):
            if (found := export(row.utterance, task=self.task)["form"]) != expected:
                lost += is_right(formalism, expected, row.target) - is_right(formalism, found, row.target)
        return lost

    def _drift(self, export: Parser) -> float:
        index = export.task_index(self.task)
        names = " ".join(symbol.text for symbol in export.tasks[index].symbols)
        words, draw = [*re.findall(r"[^\W\d_]{2,}", names.lower()), "the", "of", "in", "what", "7"], random.Random(0)
        utterances = [" ".join(draw.choices(words, k=_WORDS_IN_EACH)) for _ in range(_MADE_UTTERANCES)]
        exact, moved = (_summaries(parser, utterances, index) for parser in (self.checkpoint, export))
        return float(np.linalg.norm(moved - exact) / np.linalg.norm(exact - exact.mean(0)))


def _summaries(parser: Parser, utterances: Sequence[str], task: int) -> Floats:
    encoded = (parser.engine.encode([parser.read(text, task)], task) for text in utterances)
    return np.array([own.summaries()[0].vector for own in encoded])
