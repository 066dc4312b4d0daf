"""Holding a task's rows to the schema that the user gave."""

from __future__ import annotations

from mr_corpora.splits import Splits
from mr_forms import FormError
from mr_forms.errors import SKIP_HINT
from pointer_parser.runtime.schema.matching import Fault, match_form
from pointer_parser.runtime.schema.rules import Schema


def conforming(splits: Splits, schema: Schema, skip_invalid: bool) -> Splits:
    """The rows that keep to the schema. One that only lacks a required argument does."""
    kept: Splits = {split: [] for split in splits}
    for split, rows in splits.items():
        for index, row in enumerate(rows):
            found = match_form(schema, row.target)
            if not isinstance(found, Fault):
                kept[split].append(row)
            elif not skip_invalid:
                error = FormError(f"the form breaks the schema: {found}")
                error.row, error.hint = index, SKIP_HINT
                raise row.blame(error)
    return kept
