"""What a parse's form gives on its corpus's database."""

from __future__ import annotations

import logging
import threading
from collections.abc import Mapping
from typing import Any

from mr_corpora.databases import engine_for, has_database
from mr_demo.limits import MAX_ANSWER_ROWS, MAX_ANSWER_SECONDS
from mr_forms import Formalism, MrkitError
from mr_forms.scoring.database import QueryError
from mr_forms.scoring.execution import Execution

logger = logging.getLogger("mrkit")


class Answers:
    """A database may have to be downloaded, so that happens beside the app. Until then, parses have no answer."""

    def __init__(self, corpora: Mapping[str, str], formalisms: Mapping[str, Formalism]) -> None:
        self._executions: dict[str, Execution] = {}
        runnable = {task: found for task, found in formalisms.items() if found.is_executable or found.has_logic}
        self.opening = threading.Thread(target=self._open, args=(corpora, runnable), daemon=True)
        self.opening.start()

    def _open(self, corpora: Mapping[str, str], formalisms: Mapping[str, Formalism]) -> None:
        for corpus in filter(has_database, dict.fromkeys(corpora.values())):
            try:
                for task in (task for task in formalisms if corpora[task] == corpus):
                    database, predicates = engine_for(formalisms[task], None, corpus)
                    assert database
                    self._executions[task] = Execution(
                        database, [None], formalisms[task], MAX_ANSWER_SECONDS, predicates
                    )
            except MrkitError as error:
                logger.warning("Parses of %s are shown without their answers. %s", corpus, error)

    def of(self, parse: Mapping[str, Any]) -> dict[str, Any] | None:
        """None without a database, and for a parse that is malformed or out of scope."""
        execution = self._executions.get(parse["task"])
        if execution is None or not parse["well_formed"] or parse["in_scope"] is False:
            return None
        try:
            rows = execution.answer(parse["form"], MAX_ANSWER_ROWS + 1)
        except QueryError as error:
            return {"rows": [], "more": False, "error": str(error)}
        return {"rows": list(map(list, rows[:MAX_ANSWER_ROWS])), "more": len(rows) > MAX_ANSWER_ROWS, "error": None}
