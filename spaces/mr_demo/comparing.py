"""What the Compare tab shows."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from mr_demo import jobs, worker
from mr_demo.given import SIDES, Given, typed
from mr_demo.limits import MAX_SECONDS
from mr_demo.notations import Notations, corpus_notations
from mr_demo.wording import page_fixes
from mr_forms import FormError, MrkitError
from mr_forms.errors import shorten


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
    given = [first, second.with_rows_of(first)] if second.has_rows or second.mr or second.column else [first]
    names = [shorten(typed(one.column) or one.mr or "") for one in given]
    if len(set(names)) < len(names):
        names = [f"{name} ({side})" for name, side in zip(names, SIDES, strict=True)]
    return {
        name: one.notation(side, aligned and len(given) > 1)
        for name, side, one in zip(names, SIDES, given, strict=False)
    }


def compared(notations: Notations, options: Mapping[str, Any]) -> Compared:
    return Compared(notations, options, worker.run(jobs.compare, MAX_SECONDS, notations, options), {})


def compared_given(first: Given, second: Given, options: Mapping[str, Any]) -> Compared:
    notations = _given_notations(first, second, options["aligned"])
    try:
        return compared(notations, options)
    except FormError as error:
        sides: dict[str | None, str] = dict(zip(notations, SIDES, strict=False))
        raise MrkitError(error.worded(page_fixes(sides.get(error.source, SIDES[0])))) from None


@lru_cache(maxsize=16)
def compared_corpus(corpus: str, **options: Any) -> Compared:
    return compared(corpus_notations(corpus), options)
