"""A trained parser's scores on held-out rows."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from mr_corpora.catalog import CORPORA
from mr_corpora.databases import Engine, engine_for
from mr_corpora.rows import Row, blaming
from mr_corpora.source import CorpusSource, Source, parse_source
from mr_corpora.splits import SPLITS, TEST, TRAIN, split_name
from mr_forms import Formalism, MrkitError, get_formalism
from mr_forms.errors import unknown
from mr_forms.logic.declarations import read_declarations
from mr_forms.progress import progress
from mr_forms.scoring import Scores, score
from pointer_parser.fingerprints import fingerprint
from pointer_parser.held_out import ParserRows, corpus_splits, replacing
from pointer_parser.loading import find_folder, load_parser
from pointer_parser.parsing import Parse
from pointer_parser.reliability import reliability
from pointer_parser.stored_formalism import StandIn, formalism_of
from pointer_parser.task import Task
from pointer_parser.task_rewrites import TaskRewrites
from pointer_parser.valid_rows import valid_rows

logger = logging.getLogger("mrkit")


@dataclass(frozen=True)
class Evaluation:
    task: str
    rows: list[Row]
    predictions: list[str]
    scores: Scores
    parses: Sequence[Parse] = ()

    def records(self) -> Iterator[dict[str, Any]]:
        """Each scored row, with every field of its parse and what every measure made of it."""
        for verdict in self.scores.verdicts:
            index = verdict["row"]
            row = self.rows[index]
            about = {"task": self.task, "utterance": row.utterance, "target": row.target}
            parse = self.parses[index] if self.parses else {}
            judged = {key: found for key, found in verdict.items() if key != "row"}
            yield about | {"prediction": self.predictions[index]} | parse | judged


@dataclass(frozen=True)
class Exam:
    """The rows on which one task is measured."""

    task: str
    formalism: Formalism
    rows: list[Row]
    source: Source | None = None


class Examiner:
    def __init__(
        self,
        model: str | os.PathLike[str],
        split: str,
        device: str | None,
        options: dict[str, Any],
        lexicon: str | os.PathLike[str] | None = None,
    ) -> None:
        if split_name(split) not in SPLITS:
            raise unknown("split", split, ["test", "dev", "train"])
        self.split, self.options = split_name(split), options
        self.folder = find_folder(model)
        self.parser = load_parser(self.folder, device, lexicon)
        self.tasks = {task.name: task for task in self.parser.tasks}
        self.known = ParserRows(self.folder, self.parser.task_names)

    def exams(self, given: Sequence[str | Source]) -> list[Exam]:
        exams = [self._exam(text) for text in given or self.parser.task_names]
        for index, exam in enumerate(exams):
            own = self.tasks[exam.task]
            if exam.task in (earlier.task for earlier in exams[:index]):
                raise MrkitError(f"The task '{exam.task}' is named twice. Measure one source of it at a time.")
            if exam.formalism.notation.name != own.notation.name:
                name = exam.source.name if exam.source else "What is measured"
                raise MrkitError(f"{name} is in {exam.formalism.name}, but '{exam.task}' writes {own.formalism}.")
            if isinstance(exam.formalism, StandIn):
                logger.warning(
                    "%s: this parser does not hold the formalism %s, so only brackets and text are compared. "
                    "Give it with --mr FILE.lark, or mr= in Python.",
                    *(exam.task, own.formalism),
                )
        return exams

    def _exam(self, text: str | Source) -> Exam:
        if isinstance(text, Source):
            return self._from_source(text)
        if text not in self.tasks:
            return self._from_source(parse_source(text, **self.options))
        saved = [] if self.split == TRAIN else self.known.saved(text, self.split)
        corpora = self.known.corpora(text)
        if not saved and len(corpora) == 1:
            return self._from_source(parse_source(f"{text}={corpora[0].full_name}", **self.options))
        if rows := replacing(self.known.public(text, self.split), saved):
            return Exam(text, self._formalism(text), rows, corpora[0] if corpora else None)
        if text not in self.known.record["tasks"] and text.partition("/")[0] in CORPORA:
            return self._from_source(parse_source(f"{text}={text}", **self.options))
        raise MrkitError(f"This parser has no saved {self.split} rows of '{text}'. Give some: --task {text}=FILE.")

    def _formalism(self, task: str) -> Formalism:
        mr, dialect = self.options.get("mr"), self.options.get("dialect")
        own = formalism_of(self.tasks[task])
        if mr:
            return get_formalism(mr, dialect)
        return get_formalism(own.name, dialect) if dialect and own.is_executable else own

    def _task_of(self, source: Source) -> str:
        names = list(self.tasks)
        if source.name not in names and isinstance(source, CorpusSource):
            trained_on = {name: [corpus.full_name for corpus in self.known.corpora(name)] for name in names}
            names = [name for name in names if source.full_name in trained_on[name]] or names
        if source.name not in names and len(names) > 1:
            raise MrkitError(
                f"This parser has no task '{source.name}'. Say which to measure on it, as NAME={source.name}, "
                f"with one of: {', '.join(names)}."
            )
        return source.name if source.name in names else names[0]

    def _from_source(self, source: Source) -> Exam:
        task = self._task_of(source)
        source = source.with_default_mr(self._formalism(task))
        if isinstance(source, CorpusSource):
            self.known.prefer(source)
        if self.split in source.splits:
            rows = source.rows(self.split, with_utterances=True)
        elif isinstance(source, CorpusSource):
            rows = corpus_splits(source)[self.split]
        else:
            rows = self.known.without_training_rows(source.rows(TRAIN, with_utterances=True), task, self.split)
        return Exam(task, source.formalism, rows, source)

    def count_seen(self, task: str, rows: Sequence[Row]) -> int | None:
        """How many rows have an utterance that the parser was trained on, if that is known."""
        known = self.known.fingerprints([task])
        return None if task in known.unknown else sum(fingerprint(row) in known.trained for row in rows)

    def measure(
        self,
        exams: Sequence[Exam],
        num_beams: int,
        skip_invalid: bool,
        database: Any,
        predicates: Any = None,
        **scoring: Any,
    ) -> dict[str, Evaluation]:
        engines = _engines(exams, database or None, predicates)
        return {
            exam.task: self._measure(exam, num_beams, skip_invalid, engines[exam.task], **scoring) for exam in exams
        }

    def _measure(self, exam: Exam, num_beams: int, skip_invalid: bool, engine: Engine, **scoring: Any) -> Evaluation:
        rows = valid_rows(exam.rows, None, skip_invalid)
        parses = []
        with progress(f"Parsing {exam.task}", len(rows)) as advance:
            for parse in self.parser((row.utterance for row in rows), task=exam.task, num_beams=num_beams):
                parses.append(parse)
                advance(1)
        predictions, references = [parse["form"] for parse in parses], [row.target for row in rows]
        if engine.database:
            scoring |= engine._asdict()
            scoring["db_ids"] = [row.columns.get("db_id") for row in rows]
        with blaming(rows):
            scores = score(predictions, references, exam.formalism, skip_invalid=skip_invalid, **scoring)
        scored = [rows[verdict["row"]] for verdict in scores.verdicts]
        scores.summary["skipped"] += len(exam.rows) - len(rows)
        scores.summary["seen_in_training"] = self.count_seen(exam.task, scored)
        scores.summary.update(self._self_knowledge(exam, parses, scores))
        _mention_renamed(self.tasks[exam.task], predictions, references, scores)
        return Evaluation(exam.task, rows, predictions, scores, parses)

    def _self_knowledge(self, exam: Exam, parses: Sequence[Parse], scores: Scores) -> dict[str, float | None]:
        """How well `confidence` and `in_scope` do, where the parser has them."""
        scored, found = [parses[verdict["row"]] for verdict in scores.verdicts], dict[str, float | None]()
        if scored[0]["confidence"] is not None:
            are_right = [verdict["equivalent_match"] for verdict in scores.verdicts]
            found |= reliability([parse["confidence"] for parse in scored], are_right)
        if scored[0]["in_scope"] is not None:
            found["in_scope_kept"] = 100 * fmean(parse["in_scope"] for parse in scored)
            source = exam.source
            own = source.out_of_scope(self.split) if source and self.split in source.splits else []
            if others := (source and source.out_of_scope_examples()) or own:
                judged = self.parser(others, task=exam.task)
                found["out_of_scope_caught"] = 100 * fmean(not parse["in_scope"] for parse in judged)
        return found


def _mention_renamed(task: Task, predictions: Sequence[str], references: Sequence[str], scores: Scores) -> None:
    """Rewrites do not always give the names of variables back, and exact match counts those."""
    rewrites = TaskRewrites(task)
    if not rewrites.names:
        return
    near = [verdict["row"] for verdict in scores.verdicts if verdict["equivalent_match"] and not verdict["exact_match"]]
    if renamed := sum(rewrites.chain.is_same_text(predictions[row], references[row]) for row in near):
        logger.info(
            "%s: %d forms miss an exact match only by their variables' names, which its rewrites do not keep. "
            "Up to those names, exact match is %.1f.",
            *(task.name, renamed, scores.summary["exact_match"] + 100 * renamed / len(scores.verdicts)),
        )


def _engines(exams: Sequence[Exam], database: Any, predicates: Any) -> dict[str, Engine]:
    """What each task's forms run on. A task that cannot use what the user names is measured without it."""
    engines = {exam.task: Engine() for exam in exams}
    for exam in exams:
        if exam.formalism.is_executable:
            engines[exam.task] = engine_for(exam.formalism, exam.source, database)
        elif exam.formalism.has_logic:
            engine = engine_for(exam.formalism, exam.source, database, predicates)
            engines[exam.task] = engine if all(engine) else Engine()
    if database and not any(engine.database for engine in engines.values()):
        raise MrkitError(
            "No task to measure can be run on a database. Only SQL can, or logical forms with --predicates."
        )
    if predicates:
        if not any(engine.predicates for engine in engines.values()):
            raise MrkitError("--predicates needs a task in lambda, prolog or funql, and a --database to run it on.")
        # A fault in them is refused before the parsing, which can take long.
        read_declarations(predicates)
    return engines


def evaluate(
    model: str | os.PathLike[str],
    tasks: Sequence[str | Source] = (),
    *,
    split: str = TEST,
    num_beams: int = 4,
    database: str | os.PathLike[str] | None = None,
    predicates: str | os.PathLike[str] | None = None,
    timeout: float = 5.0,
    skip_invalid: bool = False,
    by_label: bool = False,
    device: str | None = None,
    lexicon: str | os.PathLike[str] | None = None,
    **options: Any,
) -> dict[str, Evaluation]:
    """Score a checkpoint or an export on `tasks`: its own, all by default, or SOURCEs, which `options` apply to."""
    examiner = Examiner(model, split, device, options, lexicon)
    settings = {"timeout": timeout, "by_label": by_label}
    return examiner.measure(examiner.exams(tasks), num_beams, skip_invalid, database, predicates, **settings)
