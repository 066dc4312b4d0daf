"""A trained parser's scores on held-out rows."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from mr_corpora.catalog import CORPORA
from mr_corpora.databases import Engine
from mr_corpora.files.columns import column_values
from mr_corpora.rows import Row, blaming
from mr_corpora.source import named_tasks, parse_source, source_of
from mr_corpora.source_kinds import CorpusSource, Source
from mr_corpora.splits import DEV, SPLITS, TEST, TRAIN, split_name
from mr_corpora.writing import other_columns
from mr_forms import Formalism, MrkitError, get_formalism
from mr_forms.errors import unknown
from mr_forms.progress import progress
from mr_forms.scoring import Scores, score
from pointer_parser.evaluation.databases import engines_of
from pointer_parser.evaluation.held_out import ParserRows, corpus_splits, renewed_rows
from pointer_parser.evaluation.reliability import reliability
from pointer_parser.evaluation.valid_rows import valid_rows
from pointer_parser.runtime.actions.rewrites import TaskRewrites
from pointer_parser.runtime.parser import Parse
from pointer_parser.runtime.task import Task
from pointer_parser.storage.fingerprints import fingerprint, fingerprints_of
from pointer_parser.storage.formalism import StandIn, formalism_of
from pointer_parser.storage.loading import find_folder, load_parser

logger = logging.getLogger("mrkit")

_FOLDS = 5


@dataclass(frozen=True)
class Evaluation:
    task: str
    rows: list[Row]
    predictions: list[str]
    scores: Scores
    parses: Sequence[Parse] = ()

    def records(self) -> Iterator[dict[str, Any]]:
        """Each scored row, with every field of its parse, what every measure made of it, and its other columns."""
        records = list(self._judged())
        rows = [self.rows[verdict["row"]] for verdict in self.scores.verdicts]
        columns = other_columns(rows, taken={name for record in records for name in record})
        return (record | own for record, own in zip(records, columns, strict=True))

    def _judged(self) -> Iterator[dict[str, Any]]:
        for verdict in self.scores.verdicts:
            index = verdict["row"]
            row = self.rows[index]
            about = {"task": self.task, "utterance": row.utterance, "target": row.target}
            parse = dict(self.parses[index]) if self.parses else {}
            judged = {key: found for key, found in verdict.items() if key != "row"}
            yield about | {"prediction": self.predictions[index]} | parse | judged


@dataclass(frozen=True)
class EvaluationSet:
    """The rows on which one task is measured."""

    task: str
    formalism: Formalism
    rows: list[Row]
    source: Source | None = None

    def values(self, column: str, rows: Sequence[Row]) -> list[str]:
        return column_values(rows, column, (self.source and rows[0].path) or f"The task '{self.task}'")


class Evaluator:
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
        self.split, self.options, self._device = split_name(split), options, device
        self.folder = find_folder(model)
        self.parser = load_parser(self.folder, device, lexicon)
        self.tasks = {task.name: task for task in self.parser.tasks}
        self.known = ParserRows(self.folder, self.parser.task_names)

    def sets(self, given: Any) -> list[EvaluationSet]:
        asked = named_tasks(given) or named_tasks(self.parser.task_names)
        sets = [self._set(task, name) for name, task in asked]
        for index, chosen in enumerate(sets):
            own = self.tasks[chosen.task]
            if chosen.task in (earlier.task for earlier in sets[:index]):
                raise MrkitError(f"The task '{chosen.task}' is named twice. Measure one source of it at a time.")
            if chosen.formalism.notation.name != own.notation.name:
                name = chosen.source.name if chosen.source else "What is measured"
                raise MrkitError(f"{name} is in {chosen.formalism.name}, but '{chosen.task}' writes {own.formalism}.")
            if isinstance(chosen.formalism, StandIn):
                logger.warning(
                    "%s: this parser does not hold the formalism %s, so only brackets and text are compared. "
                    "Give it with --mr FILE.lark, or mr= in Python.",
                    *(chosen.task, own.formalism),
                )
        return sets

    def _set(self, given: Any, name: str | None) -> EvaluationSet:
        if name or not (isinstance(given, str) and given in self.tasks):
            return self._from_source(source_of(given, name, **self.options))
        text = given
        saved = [] if self.split == TRAIN else self.known.saved(text, self.split)
        if not saved and self._is_cross_validated(text):
            saved = self.known.saved(text, TRAIN)
        corpora = self.known.corpora(text)
        if not saved and len(corpora) == 1:
            return self._from_source(parse_source(f"{text}={corpora[0].full_name}", **self.options))
        if rows := renewed_rows(self.known.public(text, self.split), saved):
            return EvaluationSet(text, self._formalism(text), rows, corpora[0] if corpora else None)
        if text not in self.known.record["tasks"] and text.partition("/")[0] in CORPORA:
            return self._from_source(parse_source(f"{text}={text}", **self.options))
        raise MrkitError(f"This parser has no saved {self.split} rows of '{text}'. Give some: --task {text}=FILE.")

    def _is_cross_validated(self, task: str) -> bool:
        return self.split == TEST and bool(self.known.record["tasks"].get(task, {}).get("cross_validated"))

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

    def _from_source(self, source: Source) -> EvaluationSet:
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
        return EvaluationSet(task, source.formalism, rows, source)

    def count_seen(self, task: str, rows: Sequence[Row]) -> int | None:
        """How many rows have an utterance that the parser was trained on, if that is known."""
        known = self.known.fingerprints([task])
        if task not in known.unknown:
            return sum(row in known.trained for row in rows)
        logger.warning(
            "%s: this folder cannot tell which rows were trained on, so these may not be held out. "
            "Score rows that are new to the parser, or the folder of its run.",
            task,
        )
        return None

    def _unseen(self, sets: Sequence[EvaluationSet]) -> list[EvaluationSet]:
        """A row that was trained on is no dev row."""
        kept = []
        for chosen in sets:
            trained = self.known.fingerprints([chosen.task]).trained
            rows = [row for row in chosen.rows if row not in trained]
            if seen := len(chosen.rows) - len(rows):
                logger.warning(
                    "%s: left out %d of %d dev rows, as they were trained on.", chosen.task, seen, len(chosen.rows)
                )
            kept += [replace(chosen, rows=rows)] if rows else []
        if not kept:
            raise MrkitError("Every dev row was trained on. Score the test rows, or give new ones: --task NAME=FILE.")
        return kept

    def measure(
        self,
        sets: Sequence[EvaluationSet],
        num_beams: int,
        skip_invalid: bool,
        database: Any,
        predicates: Any = None,
        by: str | None = None,
        **scoring: Any,
    ) -> dict[str, Evaluation]:
        sets = self._unseen(sets) if self.split == DEV else sets
        # An unknown column is refused before any task is parsed.
        if by:
            for chosen in sets:
                chosen.values(by, chosen.rows)
        forms_of = {chosen.task: (chosen.formalism, chosen.source) for chosen in sets}
        engines = engines_of(forms_of, database or None, predicates)
        return {
            chosen.task: self._measure(chosen, num_beams, skip_invalid, engines[chosen.task], by, **scoring)
            for chosen in sets
        }

    def _measure(
        self, chosen: EvaluationSet, num_beams: int, skip_invalid: bool, engine: Engine, by: str | None, **scoring: Any
    ) -> Evaluation:
        rows = valid_rows(chosen.rows, None, skip_invalid)
        unseen = self._cross_validated_parses(chosen.task, rows, num_beams)
        parses = []
        with progress(f"Parsing {chosen.task}", len(rows)) as advance:
            for parse in self.parser((row.utterance for row in rows), task=chosen.task, num_beams=num_beams):
                parses.append(unseen.get(parse["utterance"], parse))
                advance(1)
        predictions, references = [parse["form"] for parse in parses], [row.target for row in rows]
        scoring["by"] = chosen.values(by, rows) if by else None
        if engine.database:
            scoring |= engine._asdict()
            scoring["db_ids"] = [row.columns.get("db_id") for row in rows]
        with blaming(rows):
            scores = score(predictions, references, chosen.formalism, skip_invalid=skip_invalid, **scoring)
        scored = [rows[verdict["row"]] for verdict in scores.verdicts]
        scores.summary["skipped"] += len(chosen.rows) - len(rows)
        scores.summary["seen_in_training"] = self.count_seen(
            chosen.task, [row for row in scored if row.utterance not in unseen]
        )
        if unseen:
            scores.summary["cross_validation_folds"] = _FOLDS
        scores.summary.update(self._self_knowledge(chosen, parses, scores))
        _mention_renamed(self.tasks[chosen.task], predictions, references, scores)
        return Evaluation(chosen.task, rows, predictions, scores, parses)

    def _cross_validated_parses(self, task: str, rows: Sequence[Row], num_beams: int) -> dict[str, Parse]:
        """By utterance. There are none unless these are mostly the rows of a task that was trained on all it had."""
        trained = self.known.saved(task, TRAIN) if self._is_cross_validated(task) else []
        hashes = fingerprints_of(trained)
        if 2 * sum(fingerprint(row) in hashes for row in rows) <= len(rows):
            return {}
        from pointer_parser.training.cross_validation import fold_parsers

        logger.warning(
            "%s was trained on all its rows, so it is scored by cross-validation: %d more parsers are trained, "
            "and each parses the rows that it has not seen. To score new rows at once: --task %s=FILE.",
            *(task, _FOLDS, task),
        )
        parses: dict[str, Parse] = {}
        for held_out, parser in fold_parsers(self.folder, self.known.record, task, trained, _FOLDS, self._device):
            parser = parser.with_lexicon(lexicon) if (lexicon := self.tasks[task].lexicon).slots else parser
            texts = [row.utterance for row in rows if fingerprint(row) in held_out]
            parses |= dict(zip(texts, parser(texts, num_beams=num_beams), strict=True))
        return parses

    def _self_knowledge(
        self, chosen: EvaluationSet, parses: Sequence[Parse], scores: Scores
    ) -> dict[str, float | None]:
        """How well `confidence` and `in_scope` do, where the parser has them."""
        scored, found = [parses[verdict["row"]] for verdict in scores.verdicts], dict[str, float | None]()
        if scored[0]["confidence"] is not None:
            are_right = [verdict["equivalent_match"] for verdict in scores.verdicts]
            found |= reliability([parse["confidence"] or 0.0 for parse in scored], are_right)
        if all(parse["in_scope"] is not None for parse in scored):
            found["in_scope_kept"] = 100 * fmean(bool(parse["in_scope"]) for parse in scored)
            if chosen.source and (others := self._out_of_scope(chosen.source, chosen.task)):
                judged = self.parser(others, task=chosen.task)
                found["out_of_scope_caught"] = 100 * fmean(not parse["in_scope"] for parse in judged)
        return found

    def _out_of_scope(self, source: Source, task: str) -> list[str]:
        """Those that the user names, or else the source's own that the parser has not learned from."""
        split = self.split if self.split in source.splits else TRAIN
        own = source.out_of_scope(split) if split == self.split or not isinstance(source, CorpusSource) else []
        learned = set(self.known.out_of_scope(task))
        return source.given_out_of_scope() or [text for text in own if text not in learned]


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


def evaluate(
    model: str | os.PathLike[str],
    tasks: Any = (),
    *,
    split: str = TEST,
    num_beams: int = 4,
    database: str | os.PathLike[str] | None = None,
    predicates: str | os.PathLike[str] | None = None,
    timeout: float = 5.0,
    skip_invalid: bool = False,
    by: str | None = None,
    by_label: bool = False,
    device: str | None = None,
    lexicon: str | os.PathLike[str] | None = None,
    **options: Any,
) -> dict[str, Evaluation]:
    """Score a checkpoint or an export on `tasks`: its own, all by default, SOURCEs, or `{name: rows}`.

    `options` are a SOURCE's, for every task.
    """
    evaluator = Evaluator(model, split, device, options, lexicon)
    settings: dict[str, Any] = {"timeout": timeout, "by": by, "by_label": by_label}
    return evaluator.measure(evaluator.sets(tasks), num_beams, skip_invalid, database, predicates, **settings)
