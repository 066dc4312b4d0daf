"""What the Advice tab shows."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from mr_demo import jobs, worker
from mr_demo.comparing import Compared
from mr_demo.limits import MAX_SECONDS
from mr_demo.notations import Notation, corpus_notations
from mr_demo.rendering import render
from mr_forms import MrkitError
from mr_forms.errors import unknown


def advised(name: str, notation: Notation, options: Mapping[str, Any]) -> jobs.Outcome:
    return worker.run(jobs.advise, MAX_SECONDS, name, notation, options)


@lru_cache(maxsize=32)
def advised_corpus(name: str, **options: Any) -> jobs.Outcome:
    """Of a corpus in one formalism, such as geoquery/sql."""
    notations = corpus_notations(name.partition("/")[0])
    if name not in notations:
        raise unknown("notation", name, notations)
    return advised(name, notations[name], options)


def show_advice(compared: Compared | None, name: str | None) -> str:
    if compared is None or name is None or name not in compared.notations:
        return render("mistake", "The rows that were compared are no longer kept. Compare them again.")
    options = {key: option for key, option in compared.options.items() if key != "aligned"}
    try:
        if name not in compared.advice:
            compared.advice[name] = advised(name, compared.notations[name], options).html
    except MrkitError as error:
        return render("mistake", error.problem)
    return compared.advice[name]
