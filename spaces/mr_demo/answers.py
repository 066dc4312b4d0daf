"""What a parse's form gives on its corpus's database."""

from __future__ import annotations

import logging
import re
import threading
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from mr_corpora.databases import corpus_predicates, engine_for, has_database
from mr_demo.limits import MAX_ANSWER_ROWS, MAX_ANSWER_SECONDS, MAX_COUNTED_ROWS, MAX_SECONDS
from mr_forms import Formalism, MrkitError
from mr_forms.scoring.database import Database, QueryError
from mr_forms.scoring.execution import MAX_ROWS, Execution

logger = logging.getLogger("mrkit")


def _plain(text: str) -> str:
    """A name as it is compared: forms write New York as new_york, too."""
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


@cache
def _names_in(path: Path, corpus: str) -> frozenset[str]:
    """With those that only the queries of its predicates have, such as states' abbreviations."""
    declared = re.findall(r"'([\w .-]+)'", Path(corpus_predicates(corpus)).read_text(encoding="utf-8"))
    with closing(Database(path, MAX_SECONDS)) as database:
        tables = database.rows("SELECT name FROM sqlite_master WHERE type = 'table'", MAX_ROWS)
        rows = (row for (table,) in tables for row in database.rows(f'SELECT * FROM "{table}"', MAX_ROWS))
        return frozenset(map(_plain, {cell for row in rows for cell in row if isinstance(cell, str)}.union(declared)))


class Answers:
    """A database may have to be downloaded, so that happens beside the app. Until then, parses have no answer."""

    def __init__(self, corpora: Mapping[str, str], formalisms: Mapping[str, Formalism]) -> None:
        self._executions: dict[str, Execution] = {}
        self._names: dict[str, frozenset[str]] = {}
        self._formalisms = {task: found for task, found in formalisms.items() if found.is_executable or found.has_logic}
        self.opening = threading.Thread(target=self._open, args=(corpora,), daemon=True)
        self.opening.start()

    def _open(self, corpora: Mapping[str, str]) -> None:
        for corpus in filter(has_database, dict.fromkeys(corpora.values())):
            try:
                for task in (task for task in self._formalisms if corpora[task] == corpus):
                    database, predicates = engine_for(self._formalisms[task], None, corpus)
                    assert database
                    execution = Execution(database, [None], self._formalisms[task], MAX_ANSWER_SECONDS, predicates)
                    self._names[task] = _names_in(execution.location, corpus)
                    self._executions[task] = execution
            except MrkitError as error:
                logger.warning("Parses of %s are shown without their answers. %s", corpus, error)

    def unknown_names(self, parse: Mapping[str, Any]) -> list[str]:
        """Those that the form takes from its question, and that the database lacks."""
        if parse["task"] not in self._names or not parse["well_formed"]:
            return []
        known, formalism = self._names[parse["task"]], self._formalisms[parse["task"]]
        said = f" {_plain(parse['utterance'])} "
        values = (_plain(leaf.label) for leaf in formalism.values(formalism.parse(parse["form"])))
        names = (name for name in values if f" {name} " in said and not re.search(r"\d", name))
        # A form may end a name with its kind, as in "ohio river".
        return [name for name in dict.fromkeys(names) if name not in known and name.rsplit(" ", 1)[0] not in known]

    def of(self, parse: Mapping[str, Any], unknown: list[str]) -> dict[str, Any] | None:
        """None without a database, and for a parse that is malformed or out of scope."""
        execution = self._executions.get(parse["task"])
        if execution is None or not parse["well_formed"] or parse["in_scope"] is False:
            return None
        nothing: dict[str, Any] = {"rows": [], "count": 0, "more": False, "unknown": unknown, "error": None}
        if unknown:
            return nothing | {"error": f"the database does not know {' or '.join(map(repr, unknown))}"}
        try:
            rows = execution.answer(parse["form"], MAX_COUNTED_ROWS)
        except QueryError as error:
            return nothing | {"error": f"the form does not run on the database: {error}"}
        shown = list(map(list, rows[:MAX_ANSWER_ROWS]))
        return nothing | {"rows": shown, "count": len(rows), "more": len(rows) > len(shown)}
