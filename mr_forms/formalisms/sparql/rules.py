"""What SPARQL 1.1 asks of a query beyond its grammar: scopes, grouping, and the arguments of functions."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator

from mr_forms.errors import FormError, shorten
from mr_forms.formalisms.sparql.syntax import NAMES, Node
from mr_forms.scanner import Scanner

_AGGREGATES = ("count", "sum", "min", "max", "avg", "sample", "group_concat")
_ANY_NUMBER = 1 << 30
# The fewest and the most arguments.
_ARITIES = {
    name: arity
    for arity, names in {
        (0, 0): "now rand struuid uuid",
        (0, 1): "bnode",
        (0, _ANY_NUMBER): "coalesce concat",
        (1, 1): "abs bound ceil datatype day encode_for_uri floor hours iri isblank isiri isliteral isnumeric isuri "
        "lang lcase md5 minutes month round seconds sha1 sha256 sha384 sha512 str strlen timezone tz ucase uri year "
        + " ".join(_AGGREGATES),
        (2, 2): "contains langmatches sameterm strafter strbefore strdt strends strlang strstarts",
        (2, 3): "regex substr",
        (3, 3): "if",
        (3, 4): "replace",
    }.items()
    for name in names.split()
}
_NO_ARGUMENTS = ("DISTINCT", "separator", "inner_name")


def built_in(call: Node) -> str:
    """A built-in function's name in lower case. It is empty for a function that an address names."""
    return call.parts[0].text.lower() if call.parts[0].type == "BARE" else ""


def arguments(call: Node) -> list[Node]:
    return [part for part in call.parts[1:] if part.type not in _NO_ARGUMENTS]


def is_aggregate(node: Node) -> bool:
    return node.type == "call" and (built_in(node) in _AGGREGATES or "DISTINCT" in node.clauses())


def _outermost(node: Node) -> Iterator[Node]:
    """An expression's aggregates, and its variables outside them. The patterns of EXISTS are left out."""
    if node.type == "VARIABLE" or is_aggregate(node):
        yield node
    elif node.type != "group":
        for part in node.parts:
            yield from _outermost(part)


def _aggregates(nodes: Iterable[Node]) -> list[Node]:
    return [found for node in nodes for found in _outermost(node) if found.type == "call"]


def alias(column: Node) -> Node | None:
    """The variable after AS."""
    return column.parts[1] if column.type in ("named", "loose_column") and len(column.parts) == 2 else None


def _names(columns: Iterable[Node]) -> set[str]:
    """The variables that the items of SELECT or GROUP BY pass on."""
    named = (alias(column) or column for column in columns)
    return {node.text for node in named if node.type == "VARIABLE"}


def in_scope(node: Node) -> set[str]:
    """The variables that a graph pattern may bind."""
    match node.type:
        case "VARIABLE":
            return {node.text}
        case "filter" | "minus":
            return set()
        case "bind":
            return {node.parts[1].text}
        case "service":
            return in_scope(node.parts[-1])
        case "select":
            clauses = node.clauses()
            columns = clauses["projection"].parts
            if columns[0].type != "star":
                return _names(columns)
            return in_scope(clauses["group"]) | in_scope(clauses.get("values", Node("values")))
    return set().union(*map(in_scope, node.parts))


class Checker:
    """Raises `FormError` at the first rule that a query breaks."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        # A blank node's label belongs to one run of triples, which only a FILTER may interrupt.
        self.used_labels: set[str] = set()

    def fault(self, reason: str, node: Node) -> FormError:
        return self.scanner.error(reason, next((part.token_index for part in node.walk() if part.token_index), 0))

    def query(self, query: Node) -> None:
        clauses = query.clauses()
        for clause in query.parts:
            if clause.type == "group":
                self.group(clause)
            elif clause.type == "template":
                self.template(clause)
            elif clause.type == "values":
                self.values(clause)
            elif clause.type == "group_by":
                self.plain_expression(clause, "GROUP BY")
            elif clause.type in ("projection", "having", "order_by"):
                self.expression(clause)
        if query.type == "select":
            self.projection(clauses)

    def template(self, template: Node) -> None:
        for triple in template.parts:
            verb = triple.parts[1]
            if verb.type not in (*NAMES, "VARIABLE", "A"):
                raise self.fault("CONSTRUCT cannot build a property path: give one predicate", verb)

    def projection(self, clauses: dict[str, Node]) -> None:
        columns = clauses["projection"].parts
        keys = clauses.get("group_by")
        modifiers = [clauses[name] for name in ("having", "order_by") if name in clauses]
        is_grouped = bool(keys or _aggregates([*columns, *modifiers]))
        if columns[0].type == "star":
            if is_grouped:
                raise self.fault("SELECT * cannot go with GROUP BY or an aggregate: name the variables", columns[0])
            return
        named = [column for column in columns if column.type == "named"]
        # Without GROUP BY, Virtuoso groups by the plain columns. The standard's own syntax gets the standard's rule.
        needs_keys = bool(keys or _aggregates(named))
        bound = _names(keys.parts) if keys else in_scope(clauses["group"]) if named and not is_grouped else set()
        selected: set[str] = set()
        for column in columns:
            item = column.parts[0] if column.parts else column
            name = alias(column)
            if needs_keys:
                self.only_grouped(item, bound | selected)
            if name and (name.text in selected or (column.type == "named" and name.text in bound)):
                raise self.fault(f"{shorten(name.text)} is already in use: AS needs a new variable", name)
            if column.type == "loose_column" and not name and item.type != "call" and not _aggregates([item]):
                raise self.fault("this expression needs a name: write (… AS ?name)", item)
            selected |= _names([column])

    def only_grouped(self, item: Node, keys: set[str]) -> None:
        for node in _outermost(item):
            if node.type == "VARIABLE" and node.text not in keys:
                raise self.fault(f"{shorten(node.text)} is not grouped: add it to GROUP BY, or aggregate it", node)

    def group(self, group: Node) -> None:
        labels: set[str] = set()
        bound: set[str] = set()
        has_bind = any(part.type == "bind" for part in group.parts)
        for part in group.parts:
            if part.type == "triple":
                for term in part.parts:
                    if term.type == "BLANK":
                        self.blank_node(term, labels)
            elif part.type == "filter":
                self.plain_expression(part, "FILTER")
            else:
                labels = set()
                self.pattern(part, bound)
            if has_bind:
                bound |= in_scope(part)

    def blank_node(self, node: Node, own_labels: set[str]) -> None:
        if node.text in self.used_labels and node.text not in own_labels:
            raise self.fault(f"{shorten(node.text)} is used in another pattern too: make it a variable", node)
        own_labels.add(node.text)
        self.used_labels.add(node.text)

    def pattern(self, node: Node, bound: set[str]) -> None:
        if node.type == "select":
            self.query(node)
        elif node.type == "values":
            self.values(node)
        elif node.type == "bind":
            item, name = node.parts
            self.plain_expression(item, "BIND")
            if name.text in bound:
                raise self.fault(f"{shorten(name.text)} is already in use: BIND needs a new variable", name)
        else:
            for part in [node] if node.type == "group" else node.parts:
                if part.type == "group":
                    self.group(part)

    def values(self, node: Node) -> None:
        header, *rows = node.parts
        if len(in_scope(header)) < len(header.parts):
            raise self.fault("VALUES names a variable twice", header)
        for row in rows:
            if len(row.parts) != len(header.parts):
                reason = f"this row needs one value for each variable of VALUES: {len(header.parts)}"
                raise self.fault(f"{reason}, not {len(row.parts)}", row)

    def plain_expression(self, node: Node, where: str) -> None:
        self.expression(node, f"an aggregate cannot stand in {where}, only in SELECT, HAVING and ORDER BY")

    def expression(self, node: Node, no_aggregate: str = "") -> None:
        """`no_aggregate` says why an aggregate may not stand here, if it may not."""
        parts = node.parts
        if node.type == "group":
            return self.group(node)
        if node.type == "BARE" and node.text.lower() in _ARITIES:
            raise self.fault(f"{node.text} is a function: its arguments go in brackets after it", node)
        if node.type == "call":
            self.call(node)
            parts = parts[1:]
            if is_aggregate(node):
                if no_aggregate:
                    raise self.fault(no_aggregate, node)
                no_aggregate = "an aggregate cannot stand in another: use a subquery"
        for part in parts:
            self.expression(part, no_aggregate)
        return None

    def call(self, call: Node) -> None:
        name, given, clauses = built_in(call), arguments(call), call.clauses()
        if name and name not in _ARITIES:
            guess = "".join(
                f": did you mean {close.upper()}?" for close in difflib.get_close_matches(name, _ARITIES, 1)
            )
            raise self.fault(f"there is no function {shorten(call.parts[0].text)}{guess}", call)
        fewest, most = _ARITIES.get(name, (0, _ANY_NUMBER))
        if not fewest <= len(given) <= most:
            wanted = f"{fewest} or {most}" if fewest < most else fewest
            raise self.fault(f"{name.upper()} takes {wanted} argument{'s' * (most != 1)}, not {len(given)}", call)
        if name == "bound" and given[0].type != "VARIABLE":
            raise self.fault("BOUND takes a variable", call)
        if "DISTINCT" in clauses and name not in ("", *_AGGREGATES):
            raise self.fault("only an aggregate takes DISTINCT", call)
        if "star" in clauses and name != "count":
            raise self.fault("only COUNT takes *", call)
        if "separator" in clauses and name != "group_concat":
            raise self.fault("only GROUP_CONCAT takes a SEPARATOR", call)
        if "inner_name" in clauses:
            raise self.fault("AS cannot stand here: write (… AS ?name) in SELECT", clauses["inner_name"])
