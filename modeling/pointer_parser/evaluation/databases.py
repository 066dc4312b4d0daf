"""The databases on which a parser's forms are run as it is scored."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mr_corpora.databases import Engine, engine_for
from mr_corpora.source_kinds import Source
from mr_forms import Formalism, MrkitError
from mr_forms.logic.declarations import read_declarations


def engines_of(
    tasks: Mapping[str, tuple[Formalism, Source | None]], database: Any, predicates: Any
) -> dict[str, Engine]:
    """What each task's forms run on. A task that cannot use what the user names is measured without it."""
    engines = {name: Engine() for name in tasks}
    for name, (formalism, source) in tasks.items():
        if formalism.is_executable:
            engines[name] = engine_for(formalism, source, database)
        elif formalism.has_logic:
            engine = engine_for(formalism, source, database, predicates)
            engines[name] = engine if all(engine) else Engine()
    if database and not any(engine.database for engine in engines.values()):
        raise MrkitError(
            "No task to measure can be run on a database. Only SQL can, or logical forms with --predicates."
        )
    if predicates:
        if not any(engine.predicates for engine in engines.values()):
            raise MrkitError("--predicates needs a task in lambda, prolog or funql, and a --database to run it on.")
        # A fault in them is refused before the parsing, which can take long.
        read_declarations(predicates)
    return engines
