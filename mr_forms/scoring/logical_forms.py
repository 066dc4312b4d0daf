"""Running logical forms on a database, by way of their declared predicates."""

from __future__ import annotations

import os
import re

from mr_forms.errors import MrkitError, shorten
from mr_forms.formalism import Formalism
from mr_forms.logic.declarations import odd_space_hint, read_declarations
from mr_forms.logic.formulas import LogicError
from mr_forms.logic.predicates import Definition
from mr_forms.logic.statement import Statement
from mr_forms.logic.to_sql import Query, to_sql
from mr_forms.scoring.database import Database, QueryError, Row

# The time limit starts only once a form is compiled. The corpora's largest has about a tenth of this.
MAX_NODES = 1000


class LogicalForms:
    def __init__(self, formalism: Formalism, predicates: str | os.PathLike[str]) -> None:
        self.formalism, self.predicates = formalism, read_declarations(predicates)

    def check(self, database: Database) -> None:
        """Refuse a declared query that does not fit the database. None is run."""
        views: dict[str, Definition] = {}
        for name, view in self.predicates.views.items():
            views[name] = view
            _check(database, view, Statement(views), f'"{name}"')
        for definition in self.predicates.queries():
            statement = Statement(views)
            _check(
                database, definition, statement, statement.table(definition, dict.fromkeys(definition.parameters, "0"))
            )

    def query(self, form: str) -> Query:
        """Of a well-formed form."""
        tree = self.formalism.parse(form)
        if tree.size > MAX_NODES:
            raise QueryError(f"it has {tree.size:,} nodes, past the limit of {MAX_NODES:,} for a form that is run")
        try:
            return to_sql(self.formalism.logic(tree, self.predicates), self.predicates)
        except LogicError as error:
            raise QueryError(str(error)) from None
        except RecursionError:
            raise QueryError("it is nested too deeply to be run") from None

    def rows(self, database: Database, form: str, most: int) -> list[Row]:
        sql, parameters = self.query(form)
        return database.rows(sql, most, parameters)


def _check(database: Database, definition: Definition, statement: Statement, table: str) -> None:
    try:
        database.rows("EXPLAIN " + statement.text(f"SELECT * FROM {table}"), 1)
    except QueryError as error:
        reason = str(error)
        if found := re.fullmatch(rf"table {table} has (\d+) values for \d+ columns", reason):
            reason = f"it must select {definition.width} column{'s' * (definition.width > 1)}, not {found[1]}"
        raise MrkitError(
            f"{definition.place}: the query does not run on {database.path.name}: {shorten(reason, 200)}."
            + odd_space_hint(definition.sql)
        ) from None
