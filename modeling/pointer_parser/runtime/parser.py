"""Utterances to parses, on any engine: the options, the batches and a parse's fields."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple, NotRequired, Protocol, TypedDict

from pointer_parser.runtime.actions.form_spacing import respace
from pointer_parser.runtime.actions.rewrites import TaskRewrites
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.confidence import Summary
from pointer_parser.runtime.decoding.search import Hypothesis, Search, StepDecoder
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.lexicon_rows import with_lexicon
from pointer_parser.runtime.schema.calls import only_tools, tool_names
from pointer_parser.runtime.schema.fields import read_form
from pointer_parser.runtime.schema.values import checked_now
from pointer_parser.runtime.task import ONE_COMMAND, Task, task_index
from pointer_parser.runtime.text.lexicon import Lexicon
from pointer_parser.runtime.text.utterance import Utterance, UtteranceReader
from pointer_parser.runtime.well_formed import reader_of

DEFAULT_BEAMS, MAX_BEAMS = 4, 64
_DEFAULT_OPTIONS = {
    "task": None,
    "num_beams": DEFAULT_BEAMS,
    "n_best": None,
    "batch_size": 64,
    "now": None,
    "tools": None,
}
_MOST = {"num_beams": MAX_BEAMS, "n_best": MAX_BEAMS, "batch_size": 4096}
# Utterances are sorted by length within a window of this many batches, which bounds the memory of a long input.
_WINDOW = 8
# How many sets of tools keep their search, with all that it has cached.
_TOOL_SETS = 16


class ScoredForm(TypedDict):
    form: str
    score: float
    well_formed: bool


class Parse(ScoredForm):
    """What a parser answers. The manual describes each field."""

    utterance: str
    task: str
    truncated: bool
    copied: list[list[int]]
    confidence: float | None
    in_scope: bool | None
    # For JSON.
    value: NotRequired[Any]
    missing: NotRequired[list[str]]
    unresolved: NotRequired[list[str]]
    # With the option `n_best`.
    alternatives: NotRequired[list[ScoredForm]]


class Engine(Protocol):
    """What runs the network."""

    # False if it takes one utterance at a time.
    takes_batches: bool
    is_from_base: bool

    def encode(self, utterances: Sequence[Utterance], task: int) -> StepDecoder: ...


class Finding(NamedTuple):
    """What the search makes of one utterance."""

    hypotheses: list[Hypothesis]
    summary: Summary


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not None."""
    if strays := options.keys() - _DEFAULT_OPTIONS.keys():
        raise InputError(f"Unknown option {min(strays)!r:.100}. The options are: {', '.join(_DEFAULT_OPTIONS)}.")
    given = {name: option for name, option in options.items() if option is not None}
    for name in given.keys() & _MOST.keys():
        if not (isinstance(given[name], int) and 1 <= given[name] <= _MOST[name]):
            raise InputError(f"{name} must be a whole number from 1 to {_MOST[name]}, not {given[name]!r:.40}.")
    if "tools" in given:
        given["tools"] = _checked_tools(given["tools"])
    return given | {"now": checked_now(given["now"])} if "now" in given else given


def _checked_tools(tools: Any) -> frozenset[str]:
    is_list = isinstance(tools, list | tuple | set | frozenset)
    if not (is_list and tools and all(isinstance(name, str) for name in tools)):
        raise InputError(f"tools must be a list of one or more tools' names, not {tools!r:.40}.")
    return frozenset(tools)


class Parser:
    """Parses a string, a list of strings or, lazily, any other iterable of them. It is safe in threads.

    Options: `task`, `num_beams`, `batch_size`; `n_best`, which adds that many `alternatives` to each parse; `now`,
    from which a JSON task's dates and times are counted; and `tools`, the names of the only tools that it may call.
    """

    def __init__(self, tasks: Sequence[Task], reader: UtteranceReader, engine: Engine) -> None:
        self.tasks, self.reader, self.engine = tasks, reader, engine
        self.task_names = [task.name for task in tasks]
        self._vocabularies = [Vocabulary(task) for task in tasks]
        self._rewrites = [TaskRewrites(task) for task in tasks]
        self._searches = [Search(task) for task in tasks]
        self._narrowed_search = lru_cache(_TOOL_SETS)(self._search_among)
        self._readers = [reader_of(task) for task in tasks]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves the caches behind."""
        return type(self), (self.tasks, self.reader, self.engine)

    def with_lexicon(self, lexicon: Lexicon) -> Parser:
        """A parser on the same network that knows these values too."""
        return Parser(with_lexicon(self.tasks, lexicon), self.reader, self.engine)

    def task_index(self, name: str | None) -> int:
        return task_index({task.name: task.is_default for task in self.tasks}, name)

    def read(self, utterance: str, task: int) -> Utterance:
        return self.reader.read(utterance, self.tasks[task].language)

    def check_tools(self, task: int, names: Iterable[str]) -> None:
        known = tool_names(self.tasks[task].schema)
        if unknown := sorted(set(names).difference(known)):
            own = f"Its tools are: {', '.join(known):.500}." if known else "Its forms call no tools."
            raise InputError(f"The task {self.task_names[task]} has no tool {str(unknown)[1:-1]:.200}. {own}")

    def __call__(self, inputs: str | Iterable[str], **options: Any) -> Any:
        chosen: dict[str, Any] = _DEFAULT_OPTIONS | checked_options(options)
        chosen["task"] = self.task_index(chosen["task"])
        if chosen["tools"]:
            self.check_tools(chosen["task"], chosen["tools"])
        # A torch dataset, such as a KeyDataset, can only be indexed.
        is_many = isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
        if isinstance(inputs, str | bytes | Mapping) or not is_many:
            return next(self._stream([inputs], **chosen))
        parses = self._stream(inputs, **chosen)
        return list(parses) if isinstance(inputs, list | tuple) else parses

    def _stream(
        self,
        texts: Iterable[Any],
        task: int,
        num_beams: int,
        n_best: int | None,
        batch_size: int,
        now: date | None,
        tools: frozenset[str] | None,
    ) -> Iterator[Parse]:
        size, window_size = (batch_size, _WINDOW * batch_size) if self.engine.takes_batches else (1, 1)
        remaining = iter(texts)
        while window := [self.read(text, task) for text in islice(remaining, window_size)]:
            order = sorted(range(len(window)), key=lambda index: len(window[index].input_ids))
            found: dict[int, Finding] = {}
            for start in range(0, len(order), size):
                batch = order[start : start + size]
                findings = self.search([window[index] for index in batch], task, num_beams, n_best or 1, tools)
                found.update(zip(batch, findings, strict=True))
            for index, utterance in enumerate(window):
                yield self.describe(found[index], utterance, task, n_best, now)

    def search(
        self, batch: Sequence[Utterance], task: int, num_beams: int, n_best: int, tools: frozenset[str] | None = None
    ) -> list[Finding]:
        decoder, words = self.engine.encode(batch, task), [utterance.words for utterance in batch]
        # Several sequences can spell one form, so more are sought than are wanted.
        sought = 1 if n_best == 1 else 2 * n_best
        search = self._narrowed_search(task, tools) if tools else self._searches[task]
        found = search.run(decoder, words, max(num_beams, n_best), sought)
        return list(map(Finding, found, decoder.summaries()))

    def _search_among(self, task: int, tools: frozenset[str]) -> Search:
        """A form keeps its probability, so one that was forced on an utterance for another tool has a low one."""
        whole = self.tasks[task]
        assert whole.schema
        return Search(replace(whole, schema=only_tools(whole.schema, tools)))

    def describe(
        self, finding: Finding, utterance: Utterance, task: int, n_best: int | None, now: date | None = None
    ) -> Parse:
        vocabulary, best = self._vocabularies[task], finding.hypotheses[0]
        forms: dict[str, ScoredForm] = {}
        for ids, log_probability, finished in finding.hypotheses:
            written = vocabulary.to_form(vocabulary.from_ids(ids), utterance.words)
            restored = self._rewrites[task].undo(written)
            form = respace(restored or written, vocabulary.notation, vocabulary.task.form_spacing)
            if form not in forms:
                well_formed = restored is not None and self._readers[task](form, finished)
                forms[form] = {"form": form, "score": math.exp(log_probability), "well_formed": well_formed}
        ranked = list(forms.values())
        copied = [action - vocabulary.size for action in best.actions if action >= vocabulary.size]
        parse: Parse = {
            "utterance": utterance.text,
            "task": self.task_names[task],
            "form": ranked[0]["form"],
            "score": ranked[0]["score"],
            "well_formed": ranked[0]["well_formed"],
            "truncated": utterance.truncated,
            "copied": utterance.spans(sorted(set(copied))),
            "confidence": _confidence(self.tasks[task], finding),
            "in_scope": _is_in_scope(self.tasks[task], finding),
        }
        if vocabulary.notation.is_json:
            reading = read_form(parse["form"], vocabulary.task.schema, now, utterance.words, copied)
            parse["value"], parse["missing"], parse["unresolved"] = reading.value, reading.missing, reading.unresolved
        if n_best:
            parse["alternatives"] = ranked[:n_best]
        return parse


def _confidence(task: Task, finding: Finding) -> float | None:
    """A form of one call cannot be right for two commands."""
    best = finding.hypotheses[0]
    confidence = task.calibration.confidence(best.log_probability, len(best.actions))
    if confidence is None or task.commands != ONE_COMMAND:
        return confidence
    return confidence * (1 - finding.summary.has_several_commands)


def _is_in_scope(task: Task, finding: Finding) -> bool | None:
    scope, best = task.calibration.scope, finding.hypotheses[0]
    if scope is None:
        return None
    if task.commands and finding.summary.is_no_command > 0.5:
        return False
    return scope.holds(finding.summary.vector, best.log_probability, len(best.actions))
