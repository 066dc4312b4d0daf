"""A trained parser's scores on held-out rows."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from mr_corpora.catalog import CORPORA
from mr_corpora.files import Reading, read_file
from mr_corpora.geo_database import database_of
from mr_corpora.rows import Row, blaming
from mr_corpora.source import CorpusSource, Source, parse_source
from mr_corpora.splits import SPLITS, TEST, TRAIN, hold_out, split_name
from mr_forms import Formalism, MrkitError
from mr_forms.errors import unknown
from mr_forms.progress import progress
from mr_forms.scoring import Scores, score
from mr_forms.utterances import utterance_key
from pointer_parser.loading import load_pipeline, load_record, task_formalism
from pointer_parser.training.folder import RunFolder
from pointer_parser.training.tasks import valid_rows

logger = logging.getLogger("mrkit")


@dataclass(frozen=True)
class Evaluation:
    task: str
    rows: list[Row]
    predictions: list[str]
    scores: Scores

    def records(self) -> Iterator[dict[str, Any]]:
        """Each scored row, with its prediction and what every measure made of it."""
        for verdict in self.scores.verdicts:
            row, prediction = self.rows[verdict["row"]], self.predictions[verdict["row"]]
            judged = {key: found for key, found in verdict.items() if key != "row"}
            yield {
                "task": self.task,
                "utterance": row.utterance,
                "target": row.target,
                "prediction": prediction,
            } | judged


@dataclass(frozen=True)
class _Exam:
    task: str
    formalism: Formalism
    rows: list[Row]
    source: Source | None = None


class _Examiner:
    """Finds the rows on which each task is measured."""

    def __init__(self, model: str | os.PathLike[str], split: str, options: dict[str, Any]) -> None:
        if split_name(split) not in SPLITS:
            raise unknown("split", split, ["test", "dev", "train"])
        self.split, self.options = split_name(split), options
        self.pipeline, self.folder = load_pipeline(model), RunFolder(model)
        self.config = self.pipeline.text_processor.config
        self.corpora = {name: about["corpus"] for name, about in load_record(model)["tasks"].items()}

    def exam(self, text: str | Source) -> _Exam:
        if isinstance(text, Source):
            return self._from_source(text)
        if text not in self.config.task_names:
            return self._from_source(parse_source(text, **self.options))
        if saved := self._saved_rows(text):
            return _Exam(text, task_formalism(self.config, text), saved)
        corpus = self.corpora.get(text, text)
        if corpus is None or corpus.partition("/")[0] not in CORPORA:
            raise MrkitError(f"This parser has no saved {self.split} rows of '{text}'. Give some: --task {text}=FILE.")
        return self._from_source(parse_source(f"{text}={corpus}", **self.options))

    def _saved_rows(self, task: str) -> list[Row]:
        path = self.folder.held_out_path(self.config.task_index(task), self.split)
        return read_file(str(path), Reading(column="target")) if path.is_file() else []

    def _task_of(self, source: Source) -> str:
        names = self.config.task_names
        if source.name not in names and isinstance(source, CorpusSource):
            names = [name for name in names if self.corpora.get(name) == source.full_name] or names
        if source.name not in names and len(names) > 1:
            raise MrkitError(
                f"This parser has no task '{source.name}'. Say which to measure on it, as NAME={source.name}, "
                f"with one of: {', '.join(names)}."
            )
        return source.name if source.name in names else names[0]

    def _from_source(self, source: Source) -> _Exam:
        task = self._task_of(source)
        source = source.with_default_mr(task_formalism(self.config, task))
        if source.formalism.notation.name != (own := self.config.tasks[self.config.task_index(task)])["notation"]:
            raise MrkitError(f"{source.name} is in {source.formalism.name}, but '{task}' writes {own['formalism']}.")
        if self.split in source.splits:
            rows = source.rows(self.split, with_utterances=True)
        elif isinstance(source, CorpusSource):
            rows = hold_out({split: source.rows(split) for split in source.splits}, source.name)[self.split]
        else:
            rows = self._without_training_rows(source.rows(TRAIN, with_utterances=True), task)
        return _Exam(task, source.formalism, rows, source)

    def _without_training_rows(self, rows: list[Row], task: str) -> list[Row]:
        """A file that has the rows held out from training, and more, is the file that was trained on."""
        held = {utterance_key(row.utterance) for row in self._saved_rows(task)}
        if not held or not held < {utterance_key(row.utterance) for row in rows}:
            return rows
        logger.info("%s was trained on, so only its held-out rows are scored. --split train scores all.", rows[0].path)
        return [row for row in rows if utterance_key(row.utterance) in held]


def evaluate(
    model: str | os.PathLike[str],
    tasks: Sequence[str | Source] = (),
    *,
    split: str = TEST,
    num_beams: int = 4,
    database: str | os.PathLike[str] | None = None,
    timeout: float = 5.0,
    skip_invalid: bool = False,
    **options: Any,
) -> dict[str, Evaluation]:
    """Score a parser on `tasks`: names of its own, all by default, or SOURCEs, which `options` apply to."""
    examiner = _Examiner(model, split, options)
    exams = [examiner.exam(text) for text in tasks or examiner.config.task_names]
    if database and not any(exam.formalism.is_executable for exam in exams):
        raise MrkitError("Only SQL can be run on a database, but no task to measure is in SQL.")
    results: dict[str, Evaluation] = {}
    for exam in exams:
        if exam.task in results:
            raise MrkitError(f"The task '{exam.task}' is named twice. Measure one source of it at a time.")
        rows = valid_rows(exam.rows, None, skip_invalid)
        predictions = []
        with progress(f"Parsing {exam.task}", len(rows)) as advance:
            for parse in examiner.pipeline((row.utterance for row in rows), task=exam.task, num_beams=num_beams):
                predictions.append(parse["form"])
                advance(1)
        engine = (database or database_of(exam.source)) if exam.formalism.is_executable else None
        with blaming(rows):
            references = [row.target for row in rows]
            scores = score(
                predictions, references, exam.formalism, database=engine, timeout=timeout, skip_invalid=skip_invalid
            )
        scores.summary["skipped"] += len(exam.rows) - len(rows)
        results[exam.task] = Evaluation(exam.task, rows, predictions, scores)
    return results
