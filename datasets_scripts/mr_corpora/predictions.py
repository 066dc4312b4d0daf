"""Reading a system's predictions, among which an empty line is a row."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from mr_corpora.files import read_content
from mr_corpora.files.text import describe, read_unpacked
from mr_corpora.source import FileSource, parse_source
from mr_forms import Formalism, MrkitError


def read_predictions(text: str, formalism: Formalism, expected: int, **options: str | None) -> list[str]:
    """The forms in a SOURCE. `expected` settles whether empty lines and comments are rows, or stand between forms."""
    source = parse_source(text, formalism, **options)
    if not isinstance(source, FileSource):
        raise MrkitError(f"The predictions must be a file, but {text} is a corpus. Give the predictions first.")
    (path, *_) = source.paths.values()
    content, name = read_unpacked(path), describe(path)
    reading = replace(source.reading, formalism=formalism, predictions=True, expected=expected)
    forms = _trimmed([row.target for row in read_content(content, name, reading)], expected)
    if len(forms) <= expected:
        return forms
    uncommented = [form for form in forms if not form or formalism.notation.split(form)]
    with suppress(MrkitError):
        rows = read_content(content, name, replace(reading, free_layout=True))
        # Among bare forms of one line each, an empty line is a missing prediction: dropping it would shift the rest.
        is_laid_out = len(uncommented) < len(forms) or any("\n" in row.target or len(row.columns) > 1 for row in rows)
        if len(rows) == expected and is_laid_out:
            return [row.target for row in rows]
        # Without its comments, a file of one-line forms may have a line for each reference.
        uncommented = _trimmed(uncommented, expected)
        if len(uncommented) == expected and [form for form in uncommented if form] == [row.target for row in rows]:
            return uncommented
    return forms


def _trimmed(forms: list[str], expected: int) -> list[str]:
    """Without the empty lines at the end that are too many."""
    last = max((index for index, form in enumerate(forms) if form), default=-1)
    return forms[: max(last + 1, expected)]
