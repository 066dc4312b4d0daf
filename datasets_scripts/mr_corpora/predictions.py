"""Reading a system's predictions, among which an empty line is a row."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from pathlib import Path

from mr_corpora.files.names import FORMS, GOLD, fold
from mr_corpora.rows import Row
from mr_corpora.source import parse_source
from mr_corpora.source_kinds import FileSource, Source
from mr_corpora.splits import TEST
from mr_forms import Formalism, MrkitError
from mr_forms.errors import shorten
from mr_forms.utterances import utterance_key

logger = logging.getLogger("mrkit")


def read_predictions(
    text: str,
    formalism: Formalism,
    expected: int,
    or_else: int | None = None,
    utterances: Sequence[str] = (),
    **options: str | None,
) -> list[str]:
    """The forms in a SOURCE. `expected` settles whether empty lines and comments are rows, or stand between forms.

    `or_else` is another number of them that will do. `utterances` are the references', to check the order by.
    """
    source = parse_source(text, formalism, **options)
    if not isinstance(source, FileSource):
        raise MrkitError(f"The predictions must be a file, but {text} is a corpus. Give the predictions first.")
    split = TEST if TEST in source.origins else next(iter(source.origins))
    reading = replace(source.reading, formalism=formalism, predictions=True, expected=expected)
    rows = source.contents(split, reading).rows
    _refuse_other_order(rows, utterances)
    forms = [row.target for row in rows]
    if len(forms) == or_else or len(forms := _trimmed(forms, expected)) <= expected:
        return forms
    uncommented = [form for form in forms if not form or formalism.notation.split(form)]
    with suppress(MrkitError):
        rows = source.contents(split, replace(reading, free_layout=True)).rows
        # Among bare forms of one line each, an empty line is a missing prediction: dropping it would shift the rest.
        is_laid_out = len(uncommented) < len(forms) or any("\n" in row.target or len(row.columns) > 1 for row in rows)
        if len(rows) == expected and is_laid_out:
            return [row.target for row in rows]
        # Without its comments, a file of one-line forms may have a line for each reference.
        uncommented = _trimmed(uncommented, expected)
        if len(uncommented) == expected and [form for form in uncommented if form] == [row.target for row in rows]:
            return uncommented
    return forms


def predictions_for(text: str, references: Source, split: str, **options: str | None) -> list[str]:
    """The predictions for one split. They may be for every record of the references' file."""
    rows = references.rows(split)
    utterances = [row.utterance for row in rows]
    if not isinstance(references, FileSource):
        return read_predictions(text, references.formalism, len(rows), None, utterances, **options)
    membership = references.membership(split)
    forms = read_predictions(text, references.formalism, len(rows), len(membership), utterances, **options)
    if len(forms) == len(membership):
        if uncalled := references.out_of_scope_indices(split):
            problem = "%d turns get no call in the references, and are not scored. The predictions make one for %d."
            logger.warning(problem, len(uncalled), sum(map(references.formalism.reads, (forms[i] for i in uncalled))))
        forms = list(compress(forms, membership))
    if forms == [row.target for row in rows] and _is_file_of(text, references):
        _refuse_own_references(rows)
    return forms


def _refuse_other_order(rows: Sequence[Row], utterances: Sequence[str]) -> None:
    """An utterance that no reference has may be a prompt made of one, and says nothing of the order."""
    keys = list(map(utterance_key, utterances))
    known = set(keys) - {""}
    if len(rows) != len(keys):
        return
    for number, (row, key) in enumerate(zip(rows, keys, strict=True), 1):
        if key != (own := utterance_key(row.utterance)) and own in known:
            raise MrkitError(
                f"{row.path}: prediction {number:,} is for '{shorten(row.utterance)}', but reference {number:,} is for "
                f"'{shorten(utterances[number - 1])}'. Give the predictions in the references' order."
            )


def _is_file_of(text: str, references: FileSource) -> bool:
    predicted = parse_source(text)
    assert isinstance(predicted, FileSource)
    own, others = (
        {Path(path).expanduser().resolve() for path in one.paths.values()} for one in (predicted, references)
    )
    return not own.isdisjoint(others)


def _refuse_own_references(rows: Sequence[Row]) -> None:
    """One column was read as both sides. That checks references against themselves, if it is named as they are."""
    alike = [name for name in rows[0].columns if all(row.columns.get(name) == row.target for row in rows)]
    if len(alike) != 1:
        return
    name = fold(alike[0])
    if not (name.isdecimal() or name in FORMS - {"output"} or GOLD.marks(name)):
        raise MrkitError(
            f"{rows[0].path}: '{shorten(alike[0])}' would be both the predictions and the references. "
            "Give the references in a column or a file of their own."
        )


def _trimmed(forms: list[str], expected: int) -> list[str]:
    """Without the empty lines at the end that are too many."""
    last = max((index for index, form in enumerate(forms) if form), default=-1)
    return forms[: max(last + 1, expected)]
