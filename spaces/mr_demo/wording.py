"""Fixes and warnings in the words of the page, and of the JSON routes. Neither has the command line's flags."""

from __future__ import annotations

import re

from mr_demo.limits import MAX_BYTES, MAX_ROWS
from mr_forms.errors import Cause

_LARGER = "Keep only the first rows and the columns that you need."
TOO_LARGE = f"is past the limit of {MAX_BYTES / 1e6:g} MB. {_LARGER}"

ROUTE_FIXES = dict.fromkeys(Cause, "") | {
    Cause.FORMALISM: "Give the right one as mr.",
    Cause.INVALID_ROW: "Correct the row, or pass skip_invalid=true.",
}


def too_many_rows(name: str, count: int) -> str:
    return f"{name} has {count:,} rows, past the limit of {MAX_ROWS:,}. {_LARGER}"


def page_fixes(side: str) -> dict[Cause, str]:
    """For a mistake in the `first` or the `second` notation."""
    forms, questions = (f'in the {side} notation\'s "Column of {cells}"' for cells in ("forms", "questions"))
    return {
        Cause.FORM_COLUMN: f"Choose it {forms}: {{choices}}.",
        Cause.PREDICTION_COLUMN: f"Choose it {forms}: {{choices}}.",
        Cause.UTTERANCE_COLUMN: f"Choose it {questions}: {{choices}}.",
        Cause.ROW_OR_FORM: f"Type a full stop {forms} if it is a form, or else the form's key: {{choices}}.",
        Cause.UNKNOWN_HEADER: f"If so, choose one of them {forms}: {{choices}}.",
        Cause.FORMALISM: f'Choose the right one under "{side.capitalize()} formalism".',
        Cause.ENCODING: 'In a spreadsheet, that is "CSV UTF-8". Or copy the rows, and paste them here.',
        Cause.DELIMITER: "Or open the file in a spreadsheet, copy the rows, and paste them here.",
        Cause.INVALID_ROW: 'Correct the row, or tick "Skip malformed rows".',
    }


def without_flags(warning: str) -> str:
    """The metric's warnings name k and delta, which the demo has, with their flags, and max_pairs, which it lacks."""
    return re.sub(r" Raise max_pairs[^.]*\.| \(--[^)]*\)", "", warning)
