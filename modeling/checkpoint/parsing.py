"""Utterances to parses, on any engine: the options, the batches and a parse's fields."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple, Protocol

from .calibration import Calibration
from .dates import checked_now
from .json_fields import read_form
from .lexicon import Lexicon
from .lexicon_rows import with_lexicon
from .reader_check import reader_of
from .search import Floats, Hypothesis, Search, StepDecoder
from .task import InputError, Task, task_index
from .task_rewrites import TaskRewrites
from .utterance import Utterance, UtteranceReader
from .vocabulary import Vocabulary

MAX_BEAMS = 64
_DEFAULTS = {"task": None, "num_beams": 4, "n_best": None, "batch_size": 64, "now": None}
_MOST = {"num_beams": MAX_BEAMS, "n_best": MAX_BEAMS, "batch_size": 4096}
# Utterances are sorted by length within a window of this many batches, which bounds the memory of a long input.
_WINDOW = 8

Parse = dict[str, Any]


class Engine(Protocol):
    """What runs the network."""

    # False if it takes one utterance at a time.
    takes_batches: bool

    def encode(self, utterances: Sequence[Utterance], task: int) -> StepDecoder: ...


class Finding(NamedTuple):
    """What the search makes of one utterance."""

    hypotheses: list[Hypothesis]
    # Its place in the encoder's space.
    summary: Floats


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not None."""
    if strays := options.keys() - _DEFAULTS.keys():
        raise InputError(f"Unknown option {min(strays)!r:.100}. The options are: {', '.join(_DEFAULTS)}.")
    given = {name: option for name, option in options.items() if option is not None}
    for name in given.keys() & _MOST.keys():
        if not (isinstance(given[name], int) and 1 <= given[name] <= _MOST[name]):
            raise InputError(f"{name} must be a whole number from 1 to {_MOST[name]}, not {given[name]!r:.40}.")
    return given | {"now": checked_now(given["now"])} if "now" in given else given


class Parser:
    """Parses a string, a list of strings or, lazily, any other iterable of them. It is safe in threads.

    Options: `task`, `num_beams`, `batch_size`; `n_best`, which adds that many `alternatives` to each parse; and `now`,
    from which a JSON task's dates and times are counted.
    """

    def __init__(self, tasks: Sequence[Task], reader: UtteranceReader, engine: Engine) -> None:
        self.tasks, self.reader, self.engine = tasks, reader, engine
        self.task_names = [task.name for task in tasks]
        self._vocabularies = [Vocabulary(task) for task in tasks]
        self._rewrites = [TaskRewrites(task) for task in tasks]
        self._searches = [Search(task) for task in tasks]
        self._calibrations = [Calibration(task.calibration) for task in tasks]
        self._readers = [reader_of(task) for task in tasks]

    def with_lexicon(self, lexicon: Lexicon) -> Parser:
        """A parser on the same network that knows these values too."""
        return Parser(with_lexicon(self.tasks, lexicon), self.reader, self.engine)

    def task_index(self, name: str | None) -> int:
        return task_index(self.task_names, name)

    def __call__(self, inputs: str | Iterable[str], **options: Any) -> Any:
        chosen: dict[str, Any] = _DEFAULTS | checked_options(options)
        chosen["task"] = self.task_index(chosen["task"])
        # A torch dataset, such as a KeyDataset, can only be indexed.
        is_many = isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
        if isinstance(inputs, str | bytes | Mapping) or not is_many:
            return next(self._stream([inputs], **chosen))
        parses = self._stream(inputs, **chosen)
        return list(parses) if isinstance(inputs, list | tuple) else parses

    def _stream(
        self, texts: Iterable[Any], task: int, num_beams: int, n_best: int | None, batch_size: int, now: datetime | None
    ) -> Iterator[Parse]:
        size, window_size = (batch_size, _WINDOW * batch_size) if self.engine.takes_batches else (1, 1)
        remaining = iter(texts)
        while window := [self.reader.read(text) for text in islice(remaining, window_size)]:
            order = sorted(range(len(window)), key=lambda index: len(window[index].input_ids))
            found: dict[int, Finding] = {}
            for start in range(0, len(order), size):
                batch = order[start : start + size]
                findings = self.search([window[index] for index in batch], task, num_beams, n_best or 1)
                found.update(zip(batch, findings, strict=True))
            for index, utterance in enumerate(window):
                yield self.describe(found[index], utterance, task, n_best, now)

    def search(self, batch: Sequence[Utterance], task: int, num_beams: int, n_best: int) -> list[Finding]:
        decoder, words = self.engine.encode(batch, task), [utterance.words for utterance in batch]
        # Several sequences can spell one form, so more are sought than are wanted.
        sought = 1 if n_best == 1 else 2 * n_best
        found = self._searches[task].run(decoder, words, max(num_beams, n_best), sought)
        return list(map(Finding, found, decoder.summaries()))

    def describe(
        self, finding: Finding, utterance: Utterance, task: int, n_best: int | None, now: datetime | None = None
    ) -> Parse:
        vocabulary, calibration, best = self._vocabularies[task], self._calibrations[task], finding.hypotheses[0]
        forms: dict[str, dict[str, Any]] = {}
        for ids, log_probability, finished in finding.hypotheses:
            written = vocabulary.to_form(vocabulary.from_ids(ids), utterance.words)
            restored = self._rewrites[task].undo(written)
            form = restored or written
            if form not in forms:
                well_formed = restored is not None and self._readers[task](form, finished)
                forms[form] = {"form": form, "score": math.exp(log_probability), "well_formed": well_formed}
        ranked = list(forms.values())
        copied = {action - vocabulary.size for action in best.actions if action >= vocabulary.size}
        signs = best.log_probability, len(best.actions)
        parse = {
            "utterance": utterance.text,
            "task": self.task_names[task],
            **ranked[0],
            "truncated": utterance.truncated,
            "copied": utterance.spans(sorted(copied)),
            "confidence": calibration.confidence(*signs),
            "in_scope": calibration.in_scope(finding.summary, *signs) if calibration.knows_scope else None,
        }
        if vocabulary.notation.is_json:
            parse |= read_form(parse["form"], vocabulary.task.schema, now).fields
        return parse | {"alternatives": ranked[:n_best]} if n_best else parse
