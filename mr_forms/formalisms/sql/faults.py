"""The slips that sqlglot mends or skips: words in an order that SQL never has, and nodes in the wrong place.

These rules hold in every dialect. For SQLite, and for SQL with no dialect, SQLite itself then has the last word.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from sqlglot import TokenType, exp
from sqlglot.parser import Parser
from sqlglot.tokens import Token

from mr_forms.errors import shorten
from mr_forms.formalisms.sql.sqlite_judge import first_wrong_token

# What is wrong, and where in the text.
Fault = tuple[str, int]

_CLAUSE_ORDER = {"select": 1, "from": 2, "join": 3, "where": 4, "group_by": 5, "having": 6, "window": 7, "qualify": 7}
_CLAUSE_ORDER |= {"order_by": 8, "limit": 9, "offset": 9, "fetch": 9}
_NO_CLAUSES = {("distinct", "from"), ("with", "offset"), ("array", "join"), ("fill", "from")}
# No dialect takes these for a name unless they are quoted.
_RESERVED = "and|as|asc|between|case|desc|distinct|else|except|from|having|in|intersect|is|join|not|null|on|or|order"
_RESERVED += "|select|then|union|using|when|where"
_RESERVED_IN_SQLITE = _RESERVED + "|collate|delete|escape|exists|group|insert|into|limit|set|update|values"
_RESERVED_IN_SQLITE += r"|all|[\d.]+|[-+*/%<>=|!]+"
_NO_FUNCTIONS = ("order", "group", "union")
# The types that may stand before a string, as in DATE '2001-02-03'.
_TYPES_OF_TEXT = re.compile(r"(date|time)\w*|json\w*|numeric|decimal|uuid")
_TYPES_WITH_OTHER_USES = {"interval", "year", "null", "struct", "union", "array", "map", "set", "range"}

_NEEDS_OPERAND = (
    ",|select|select distinct|select all|from|join|on|where|having|group_by|partition_by|order_by|limit|set|into|values"
    "|(?<!for )(?<!key )update|with|recursive|as|in|and|collate"
)
_ENDS_CLAUSE = ";|from|where|group_by|having|order_by|limit|union|intersect|except"
_STARTS_NO_OPERAND = rf"{_ENDS_CLAUSE}|[,)\]=]|is|(and|or) [^(]\S*|\. (?!number)\S+|as (?!struct|value)\S+"
_UNEXPECTED, _MISSING = "unexpected '{}'", "something is missing before '{}'"
# Each has a pattern of symbols, a pattern of those that may not follow them, and the message.
_NEVER = [
    ("first_of_all", r"(?!select|with|insert|update|delete|\()\S+", "expected SELECT before '{}'"),
    (_NEEDS_OPERAND, _STARTS_NO_OPERAND, _MISSING),
    (r"[(\[]|distinct", r",|as (?!struct)\S+", _MISSING),
    (r"\+", f"{_ENDS_CLAUSE}|,", _MISSING),
    ("insert|into", r"values|\(", _MISSING),
    ("alias", "(not )?materialized", "expected AS before '{}'"),
    (
        "(?<!top )(?<!table )(?<!into )(name|number)",
        "name|number|string",
        _MISSING,
    ),
    ("string", r"name|\.", _UNEXPECTED),
    (r"(?<!\$ )number|\*", r"\. (?!number)\S+", _UNEXPECTED),
    ("(?<!as )(type|date|year)", "number", _UNEXPECTED),
    (r"(name|number|string|\)) [<>]", "[<>]", _UNEXPECTED),
    (",|from|join|update", "select", _UNEXPECTED),
    ("left|right|full", "inner", _UNEXPECTED),
    ("asc|desc", "asc|desc", _UNEXPECTED),
    ("not", "is|isnull|notnull", _UNEXPECTED),
    ("in", "string|number|null|-", "expected a list in brackets after IN"),
    ("using", r"(name )?\( \)", "expected a list of columns in brackets"),
    ("rows|range|groups", r"(?!between)(\S+ ){1,4}?(preceding|following|row) and", "expected BETWEEN before '{}'"),
]
_TAKE_VALUES = (exp.Binary, exp.Unary, exp.Predicate, exp.Where, exp.Having, exp.Ordered, exp.Case, exp.If, exp.Alias)


def first_fault(statement: exp.Expr, text: str, tokens: list[Token], dialect: str | None) -> Fault | None:
    is_sqlite = dialect in (None, "sqlite")
    symbols = _symbols(statement, text, tokens)
    faults = chain(
        _wrong_neighbours(symbols, tokens),
        _clauses_out_of_order(symbols, tokens),
        _reserved_names(symbols, tokens, is_sqlite),
        _missing_keywords(statement, symbols, tokens),
        _misplaced_nodes(statement, dialect),
    )
    if fault := next(faults, None):
        return fault
    token = first_wrong_token(symbols, tokens) if is_sqlite else None
    return (_UNEXPECTED.format(shorten(token.text)), token.start) if token else None


def _symbols(statement: exp.Expr, text: str, tokens: list[Token]) -> list[str]:
    """What sqlglot took each token for: name, alias, function, string, number, type or date. Else, its text."""
    roles = {}
    for node in statement.walk(prune=lambda node: isinstance(node, exp.Hint)):
        if isinstance(node, exp.Identifier):
            is_in_brackets = node.parent and isinstance(node.parent.parent, exp.Paren | exp.Tuple)
            is_alias = isinstance(node.parent, exp.TableAlias) or (node.arg_key == "alias" and not is_in_brackets)
            roles[node.meta.get("start")] = "alias" if is_alias else "name"
        elif isinstance(node, exp.Func) and not isinstance(node, exp.Array | exp.Exists):
            roles.setdefault(node.meta.get("start"), "function")

    def symbol(token: Token) -> str:
        word, role = token.text.lower().replace(" ", "_"), roles.get(token.start)
        if role and (role, token.token_type) != ("alias", TokenType.LIMIT):
            return role
        if token.token_type == TokenType.NUMBER:
            return "number"
        if token.token_type in Parser.PRIMARY_PARSERS and text[token.end] in "'\"$":
            return "string"
        if token.token_type == TokenType.IDENTIFIER:
            return "name"
        if token.token_type in Parser.TYPE_TOKENS and word not in _TYPES_WITH_OTHER_USES:
            return "date" if _TYPES_OF_TEXT.fullmatch(word) else "type"
        return word * 2 if text.startswith(("<<", ">>"), token.start) else word  # a shift is two tokens

    return [symbol(token) for token in tokens]


def _wrong_neighbours(symbols: list[str], tokens: list[Token]) -> Iterator[Fault]:
    line = f" first_of_all {' '.join(symbols)} ; "
    for before, after, message in _NEVER:
        if found := re.search(f" (?:{before}) (?P<blamed>{after}) ", line):
            index = line.count(" ", 0, found.start("blamed")) - 2
            if index == len(tokens):
                yield f"expected something after '{shorten(tokens[-1].text)}'", tokens[-1].end + 1
            else:
                yield message.format(shorten(tokens[index].text)), tokens[index].start


def _clauses_out_of_order(symbols: list[str], tokens: list[Token]) -> Iterator[Fault]:
    latest = [""]  # the last clause in each open bracket
    for before, symbol, token in zip(["", *symbols], symbols, tokens, strict=False):
        if symbol == "(":
            latest.append("")
        elif symbol == ")":
            latest.pop()
        elif symbol in _CLAUSE_ORDER and (before, symbol) not in _NO_CLAUSES:
            if symbol != "select" and _CLAUSE_ORDER[symbol] < _CLAUSE_ORDER.get(latest[-1], 0):
                yield f"{symbol.upper()} belongs before {latest[-1].upper()}".replace("_", " "), token.start
            latest[-1] = symbol
        elif symbol in ("union", "intersect", "except", "minus"):
            latest[-1] = ""


def _reserved_names(symbols: list[str], tokens: list[Token], is_sqlite: bool) -> Iterator[Fault]:
    reserved = re.compile(_RESERVED_IN_SQLITE if is_sqlite else _RESERVED, re.IGNORECASE)
    for before, symbol, token in zip(["", *symbols], symbols, tokens, strict=False):
        is_name = symbol in ("name", "alias") or (symbol == "function" and token.text.lower() in _NO_FUNCTIONS)
        is_quoted = token.token_type in (TokenType.IDENTIFIER, TokenType.STRING)
        # LIMIT ALL is no name, and after a dot some dialects allow any word.
        is_allowed = is_quoted or before == "limit" or (before == "." and not is_sqlite)
        if is_name and not is_allowed and reserved.fullmatch(token.text):
            yield f"unexpected '{token.text}'; as a name it needs quotes", token.start


def _missing_keywords(statement: exp.Expr, symbols: list[str], tokens: list[Token]) -> Iterator[Fault]:
    if "between" in symbols:
        conjunctions = len(list(statement.find_all(exp.And))) if "and" in symbols else 0
        if symbols.count("and") + symbols.count("&&") < symbols.count("between") + conjunctions:
            yield "a BETWEEN has no AND", tokens[symbols.index("between")].start
    if symbols.count("then") < symbols.count("when"):
        yield "a WHEN has no THEN", tokens[symbols.index("when")].start


def _misplaced_nodes(statement: exp.Expr, dialect: str | None) -> Iterator[Fault]:
    for node in statement.walk():
        if reason := _misplaced(node, dialect):
            nearby = chain(node.dfs(), (node.parent or node).dfs())
            yield reason, next((part.meta["start"] for part in nearby if "start" in part.meta), 0)


def _misplaced(node: exp.Expr, dialect: str | None) -> str:
    parent = node.parent
    match node:
        case exp.Star() | exp.Column(this=exp.Star()) if isinstance(parent, (*_TAKE_VALUES, exp.Group, exp.Limit)):
            return "" if isinstance(parent, exp.Dot) else "unexpected '*'"
        case exp.Alias() if isinstance(parent, exp.Paren) and dialect != "clickhouse":
            return "unexpected AS in these brackets"
        case exp.Tuple(expressions=[]) if isinstance(
            parent, (*_TAKE_VALUES, exp.Select, exp.Join, exp.Func, exp.Values)
        ):
            return "expected something between these brackets"
        case exp.TableAlias(this=None) if isinstance(parent, exp.Values):
            return "expected a comma between these rows"
        case exp.ColumnDef() | exp.Literal() if parent and isinstance(parent.parent, exp.Insert):
            return "expected a list of columns" if isinstance(parent, exp.Schema) else ""
        case exp.Select(expressions=[]):
            return "expected something after SELECT"
        case exp.Select() if node.args.get("joins") and not node.args.get("from_"):
            return "expected FROM before JOIN"
        case exp.SetOperation():
            has_queries = all(isinstance(side, exp.Query | exp.Values) for side in (node.this, node.expression))
            return "" if has_queries else f"expected a SELECT on each side of {node.key.upper()}"
        case exp.Window() if node.alias.lower() == "partition":
            return "expected BY after PARTITION"
        case exp.WindowSpec() if not _is_whole_frame(node):
            return "this window frame is incomplete"
    return ""


def _is_whole_frame(frame: exp.Expr) -> bool:
    """Each bound but CURRENT ROW is PRECEDING or FOLLOWING."""
    bounds = [(frame.args.get(end), frame.args.get(f"{end}_side")) for end in ("start", "end")]
    return bool(bounds[0][0]) and all(bool(side) == (bound not in (None, "CURRENT ROW")) for bound, side in bounds)
