"""What the Compare tab shows."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from mr_corpora.files import Reading
from mr_corpora.formats import content_of
from mr_corpora.rows import Row
from mr_corpora.split_columns import SplitFile
from mr_corpora.splits import TRAIN
from mr_demo import jobs, worker
from mr_demo.limits import MAX_BYTES, MAX_ROWS, MAX_SECONDS
from mr_demo.notations import FORMALISMS, Notation, Notations, corpus_notations
from mr_demo.wording import TOO_LARGE, page_fixes, too_many_rows
from mr_forms import FormError, MrkitError, get_formalism
from mr_forms.errors import shorten

_SIDES = ("first", "second")
_KEPT_FORMATS = (".csv", ".tsv", ".json")


def _typed(text: str | None) -> str | None:
    return (text or "").strip() or None


class Given(NamedTuple):
    """What a visitor entered for one notation. `column` holds the forms, and `utterance` the questions."""

    mr: str | None
    column: str | None
    text: str | None
    upload: str | None
    utterance: str | None = None

    @property
    def has_rows(self) -> bool:
        return bool(self.upload or _typed(self.text))

    def rows(self, label: str, aligned: bool) -> list[Row]:
        if self.mr not in FORMALISMS:
            raise MrkitError(f"Choose the formalism of {label}.")
        if self.upload and _typed(self.text):
            raise MrkitError(f"There is both a file and pasted text for {label}. Remove one.")
        name = Path(self.upload).name if self.upload else f"The text of {label}"
        content = Path(self.upload).read_bytes() if self.upload else (self.text or "").encode(errors="replace")
        if len(content) > MAX_BYTES:
            raise MrkitError(f"{name} {TOO_LARGE}")
        if name.lower().endswith(".parquet"):
            raise MrkitError("The demo takes no Parquet, which can unpack to any size. Save the rows as CSV.")
        columns = _typed(self.column), _typed(self.utterance)
        reading = Reading(*columns, formalism=get_formalism(self.mr), with_utterances=aligned)
        rows = content_of(content, name, reading).kept
        is_for_training = SplitFile.of(rows, name, TRAIN, None).membership(TRAIN)
        rows = list(compress(rows, is_for_training)) or rows
        if len(rows) > MAX_ROWS:
            raise MrkitError(too_many_rows(name, len(rows)))
        return rows

    def notation(self, side: str, aligned: bool) -> Notation:
        try:
            rows = self.rows(f"the {side} notation", aligned)
        except MrkitError as error:
            raise MrkitError(error.worded(page_fixes(side))) from None
        file = Path(Path(self.upload).name if self.upload else "FILE")
        options = {"mr": self.mr, "column": _typed(self.column), "utterance": _typed(self.utterance)}
        source = ",".join([str(file), *(f"{name}={given}" for name, given in options.items() if given)])
        return Notation(str(self.mr), rows, source, file.suffix if file.suffix.lower() in _KEPT_FORMATS else ".jsonl")


class Compared(NamedTuple):
    """A comparison, with what it was made from, since advice follows on the same."""

    notations: Notations
    options: Mapping[str, Any]
    outcome: jobs.Outcome
    # The advice so far, as HTML, by notation.
    advice: dict[str, str]


def _given_notations(first: Given, second: Given, aligned: bool) -> Notations:
    """With no rows of its own, the second notation is another column of the first's. With nothing, there is none."""
    if not first.has_rows:
        raise MrkitError("Paste or upload the rows of the first notation.")
    given = [first]
    if second.has_rows:
        given.append(second)
    elif second.mr or second.column:
        given.append(first._replace(mr=second.mr, column=second.column, utterance=second.utterance or first.utterance))
    names = [shorten(_typed(one.column) or one.mr or "") for one in given]
    if len(set(names)) < len(names):
        names = [f"{name} ({side})" for name, side in zip(names, _SIDES, strict=True)]
    return {
        name: one.notation(side, aligned and len(given) > 1)
        for name, side, one in zip(names, _SIDES, given, strict=False)
    }


def compared(notations: Notations, options: Mapping[str, Any]) -> Compared:
    return Compared(notations, options, worker.run(jobs.compare, MAX_SECONDS, notations, options), {})


def compared_given(first: Given, second: Given, options: Mapping[str, Any]) -> Compared:
    notations = _given_notations(first, second, options["aligned"])
    try:
        return compared(notations, options)
    except FormError as error:
        sides: dict[str | None, str] = dict(zip(notations, _SIDES, strict=False))
        raise MrkitError(error.worded(page_fixes(sides.get(error.source, _SIDES[0])))) from None


@lru_cache(maxsize=16)
def compared_corpus(corpus: str, **options: Any) -> Compared:
    return compared(corpus_notations(corpus), options)
