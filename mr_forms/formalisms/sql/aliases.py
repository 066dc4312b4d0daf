"""Which aliases a meaning can leave out: those that no word may mean, once the known references are resolved."""

from __future__ import annotations

import re
from itertools import pairwise

from sqlglot import TokenType, exp
from sqlglot.tokens import Token

from mr_forms.formalisms.sql.names import Names

# With one of these, the names of columns are part of the answer or decide it.
_READS_NAMES = re.compile(
    r"\b(natural|(un)?pivot|corresponding|struct|(?<!insert )into|xml|by name|columns|for json)\b"
)


def needless_aliases(statement: exp.Expr, tokens: list[Token], names: Names) -> set[int]:
    """The `id` of each one's identifier."""
    identifiers = list(statement.find_all(exp.Identifier))
    starts = {identifier.meta.get("start") for identifier in identifiers}
    keywords = [token.text for token in tokens if token.start not in starts and token.token_type != TokenType.STRING]
    if _READS_NAMES.search(" ".join(keywords).lower()):
        return set()
    common_tables = {definition.alias for definition in statement.find_all(exp.CTE)}

    def is_understood(identifier: exp.Expr) -> bool:
        is_resolved = id(identifier) in names.labels or id(identifier.parent) in names.outputs
        is_table = isinstance(identifier.parent, exp.Table) and identifier.name not in common_tables
        return is_resolved or is_table or _is_alias(identifier) or identifier.meta.get("start") in names.quoted_strings

    unknown = [identifier.name for identifier in identifiers if not is_understood(identifier)]
    # Names that the tree has lost. What stands before a bracket or FROM is a function or a unit.
    lost = [
        token.text
        for token, following in pairwise(tokens)
        if token.token_type in (TokenType.VAR, TokenType.IDENTIFIER) and token.start not in starts
        if following.token_type not in (TokenType.L_PAREN, TokenType.FROM)
    ]
    needed = {name.lower() for name in [*names.needed, *unknown, *lost]}
    return {id(alias) for alias in identifiers if _is_alias(alias) and alias.name.lower() not in needed}


def _is_alias(identifier: exp.Expr) -> bool:
    parent = identifier.parent
    if isinstance(parent, exp.Alias):
        return identifier.arg_key == "alias" and isinstance(parent.parent, exp.Select)
    return isinstance(parent, exp.TableAlias) or (isinstance(parent, exp.Subquery) and identifier.arg_key == "alias")
