"""All of a SPARQL query that can change its answer, as a tree that equivalent queries share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count

from mr_forms.formalisms.sparql.rules import alias, arguments, built_in, in_scope, is_aggregate
from mr_forms.formalisms.sparql.syntax import Node
from mr_forms.formalisms.sparql.terms import Terms, Use
from mr_forms.tree import Tree, infix, value

UNORDERED = frozenset({"set", "group", "join", "union", "&&", "||", "=", "!=", "alternative", "negated"})

_BLANK_NODES = ("BLANK", "UNLABELLED", "ANONYMOUS")
_MIRRORED = {">": "<", ">=": "<="}
_SYNONYMS = {"uri": "iri", "isuri": "isiri"}
_RANDOM = ("rand()", "uuid()", "struuid()", "bnode()")
# Wikidata's label service binds ?cityLabel by the name of ?city.
_LABEL_OF = re.compile(r"(.+?)(AltLabel|Label|Description)")


@dataclass(frozen=True)
class _Scope:
    """Gives each variable a name of its own, since one name can stand for several in a query."""

    number: int = 0
    # The variables that a subquery shares with the query around it, under their names there.
    shared: dict[str, str] = field(default_factory=dict)
    # What AS has named so far. These hide the pattern's variables, except inside an aggregate.
    aliases: dict[str, str] = field(default_factory=dict)
    # Inside EXISTS even a subquery sees the variables around it.
    is_open: bool = False

    def name(self, written: str) -> str:
        return self.aliases.get(written) or self.shared.get(written) or f"{written}/{self.number}"


def _set(items: Iterable[Tree]) -> Tree:
    return Tree("set", tuple(items))


def _without_repeats(items: Iterable[Tree]) -> list[Tree]:
    """Stating a triple or a filter twice changes nothing. Stating a path or a union twice multiplies the rows."""
    kept: dict[Tree | int, Tree] = {}
    for index, item in enumerate(items):
        is_steady = item.label in ("triple", "filter") and not any(node.label in _RANDOM for node in item.walk())
        kept[item if is_steady else index] = item
    return list(kept.values())


class _Translator:
    def __init__(self, declarations: Node, query: Node) -> None:
        self.terms = Terms(declarations)
        self.numbers = count(1)
        nodes = list(query.walk())
        # A blank node is a variable that `*` leaves out. COUNT(*) counts rows whatever they hold.
        stars = [node for node in nodes if node.parts and node.parts[-1].type == "star"]
        is_starred = any(node.type != "call" or "DISTINCT" in node.clauses() for node in stars)
        self.blank_type = "blank" if is_starred else ""
        has_service = any(node.type == "service" for node in nodes)
        self.labelled = {node.text for node in nodes if node.type == "VARIABLE"} if has_service else set()

    def term(self, node: Node, scope: _Scope, use: Use = Use.TERM) -> Tree:
        if node.type in _BLANK_NODES:
            return Tree(node.text, (), self.blank_type, node.text)
        if node.type != "VARIABLE":
            return self.terms.constant(node, use)
        label = _LABEL_OF.fullmatch(node.text)
        stem, suffix = label.groups() if label and label[1] in self.labelled else (node.text, "")
        name = scope.name(stem)
        return Tree(name + suffix, (), "", name)

    def query(self, query: Node, outer: _Scope | None = None) -> Tree:
        clauses = query.clauses()
        scope = self._inner_scope(query, outer) if outer else _Scope()
        parts = [Tree(word) for word in ("DISTINCT", "REDUCED") if word in clauses]
        parts.append(self.group(self._where(clauses), scope))
        if "values" in clauses:
            parts.append(self.values(clauses["values"], scope))
        if "group_by" in clauses:
            keys = (self.expression(key, scope) for key in clauses["group_by"].parts)
            parts.append(Tree("group by", (_set(keys),)))
        if "projection" in clauses:
            columns, scope = self.columns(clauses["projection"], scope, outer)
            # The variables' names do not count, so the answer's columns are told apart by their order.
            parts.append(_set(columns) if outer else Tree("columns", tuple(columns)))
        if "having" in clauses:
            parts.append(Tree("having", (_set(self.tests(clauses["having"].parts, scope)),)))
        if "order_by" in clauses:
            parts.append(Tree("order by", tuple([self.expression(key, scope) for key in clauses["order_by"].parts])))
        for name in ("limit", "offset"):
            amount = clauses[name].parts[0].text.lstrip("0") if name in clauses else None
            if amount is not None and (amount or name == "limit"):
                parts.append(Tree(name, (value(amount or "0"),)))
        if "template" in clauses:
            parts.append(self.template(clauses["template"], scope))
        for name in ("resources", "datasets"):
            if name in clauses:
                parts.append(_set(self.expression(item, scope) for item in clauses[name].parts))
        return Tree(query.type, tuple(parts))

    def _where(self, clauses: dict[str, Node]) -> Node:
        """CONSTRUCT WHERE has its template for a pattern, and DESCRIBE may have none."""
        return clauses.get("group") or clauses.get("template") or Node("group")

    def _inner_scope(self, subquery: Node, outer: _Scope) -> _Scope:
        if outer.is_open:
            return outer
        aliases = {name.text for column in subquery.clauses()["projection"].parts if (name := alias(column))}
        return _Scope(next(self.numbers), {name: outer.name(name) for name in in_scope(subquery) - aliases})

    def columns(self, projection: Node, scope: _Scope, outer: _Scope | None) -> tuple[list[Tree], _Scope]:
        """The columns, and the scope that has their names. A column without a name gets one that nothing uses."""
        columns = []
        for column in projection.parts:
            if column.type in ("VARIABLE", "star"):
                columns.append(self.expression(column, scope))
                continue
            item = self.expression(column.parts[0], scope)
            name = alias(column) or Node("VARIABLE", f"?#{next(self.numbers)}")
            own = outer.name(name.text) if outer else f"{name.text}/{next(self.numbers)}"
            scope = replace(scope, aliases=scope.aliases | {name.text: own})
            columns.append(Tree("named", (item, self.term(name, scope))))
        return columns, scope

    def template(self, template: Node, scope: _Scope) -> Tree:
        def built(node: Node) -> Tree:
            name = f"new {node.text}"
            return Tree(name, (), "new blank", name) if node.type in _BLANK_NODES else self.term(node, scope)

        return _set(_without_repeats(Tree("triple", tuple(map(built, triple.parts))) for triple in template.parts))

    def group(self, group: Node, scope: _Scope) -> Tree:
        """A filter holds for its whole group. OPTIONAL, MINUS and BIND act on what comes before them."""
        filters: list[Tree] = []
        steps: list[Tree] = []
        joined: list[Tree] = []

        def end_join() -> None:
            if joined:
                steps.append(Tree("join", tuple(_without_repeats(joined))))
                joined.clear()

        for part in group.parts:
            if part.type == "filter":
                filters += [Tree("filter", (test,)) for test in self.tests(part.parts, scope)]
            elif part.type in ("optional", "minus", "bind"):
                end_join()
                steps.append(self.expression(part, scope))
            else:
                joined += self.joined(part, scope)
        if steps:
            end_join()
            joined.append(Tree("steps", tuple(steps)))
        return Tree("group", tuple(_without_repeats([*joined, *filters])))

    def joined(self, node: Node, scope: _Scope) -> Iterable[Tree]:
        match node.type:
            case "triple":
                return [self.triple(*node.parts, scope=scope)]
            case "values":
                return [self.values(node, scope)]
            case "select":
                return [self.query(node, scope)]
            case "group":
                # Braces matter only as the limit of a filter.
                inner = self.group(node, scope)
                return [inner] if any(part.label == "filter" for part in inner.children) else inner.children
            case "union":
                branches = [self.group(branch, scope) for branch in node.parts]
                return [infix("union", [_union_in(branch) for branch in branches])]
        return [self.expression(node, scope)]

    def triple(self, subject: Node, verb: Node, target: Node, *, scope: _Scope) -> Tree:
        ends = [self.term(subject, scope), self.term(target, scope)]
        path = self.path(verb, scope)
        if path.label == "inverse" and path.children:
            path, ends = path.children[0], ends[::-1]
        return Tree("path" if path.children else "triple", (ends[0], path, ends[1]))

    def path(self, node: Node, scope: _Scope) -> Tree:
        parts = [self.path(part, scope) for part in node.parts]
        match node.type:
            case "bracketed_path":
                return parts[0]
            case "alternative" | "sequence":
                return infix(node.type, parts)
            case "negated" | "negated_set":
                return Tree("negated", tuple(parts))
            case "inverse" | "repeated":
                return Tree(node.type + node.text, tuple(parts))
        return self.term(node, scope)

    def values(self, node: Node, scope: _Scope) -> Tree:
        header, *rows = node.parts
        names = [self.term(name, scope) for name in header.parts]

        def cells(row: Node) -> Iterator[Tree]:
            for name, cell in zip(names, row.parts, strict=True):
                if cell.type != "UNDEF":
                    yield Tree("cell", (name, self.term(cell, scope)))

        return Tree("values", (_set(names), _set(_set(cells(row)) for row in rows)))

    def tests(self, constraints: Iterable[Node], scope: _Scope) -> Iterator[Tree]:
        for constraint in constraints:
            test = self.expression(constraint, scope)
            yield from test.children if test.label == "&&" and test.children else [test]

    def expression(self, node: Node, scope: _Scope, use: Use = Use.TERM) -> Tree:
        match node.type:
            case "group":
                return self.group(node, scope)
            case "call":
                return self.call(node, scope)
            case "operation":
                return self.operation(node, scope, use)
            case "asc":
                return self.expression(node.parts[0], scope)
            case "star" | "SILENT":
                return Tree(node.type)
            case "exists" | "not_exists":
                test = Tree("exists", (self.group(node.parts[0], replace(scope, is_open=True)),))
                return test if node.type == "exists" else Tree("!", (test,))
            case "in" | "not_in":
                item, *choices = [self.expression(part, scope, Use.COMPARED) for part in node.parts]
                return Tree(node.type, (item, _set(choices)))
            case "conjunction" | "disjunction":
                operands = [self.expression(part, scope) for part in node.parts]
                return infix("&&" if node.type == "conjunction" else "||", operands)
        if node.type in ("tagged", "typed") or not node.parts:
            return self.term(node, scope, use)
        return Tree(node.type, tuple([self.expression(part, scope) for part in node.parts]))

    def operation(self, node: Node, scope: _Scope, use: Use) -> Tree:
        operator, first = node.text, node.parts[0]
        if operator in ("+", "-") and len(node.parts) == 1 and first.type in ("INTEGER", "FRACTION"):
            return self.term(first._replace(text=operator + first.text), scope, use)
        if operator in ("=", "!=", "<", ">", "<=", ">="):
            use = Use.COMPARED
        else:
            # Virtuoso divides whole numbers without a remainder, so under `/` a datatype counts.
            use = Use.SUMMED if operator in ("+", "-", "*") and use in (Use.COMPARED, Use.SUMMED) else Use.TERM
        operands = tuple([self.expression(part, scope, use) for part in node.parts])
        return Tree(_MIRRORED[operator], operands[::-1]) if operator in _MIRRORED else Tree(operator, operands)

    def call(self, call: Node, scope: _Scope) -> Tree:
        name, clauses = _SYNONYMS.get(built_in(call), built_in(call)), call.clauses()
        if is_aggregate(call):
            scope = replace(scope, aliases={})
        use = Use.TEXT if name in ("str", "sameterm") else Use.TERM
        parts = [self.expression(part, scope, use) for part in arguments(call)]
        if not name:
            parts.insert(0, self.terms.name(call.parts[0]))
        if "DISTINCT" in clauses:
            parts.append(Tree("DISTINCT"))
        if name == "group_concat":
            parts.append(value(clauses["separator"].parts[0].text if "separator" in clauses else " ", "separator"))
        if name == "iri":
            parts.append(value(self.terms.base, "base"))
        return Tree(f"{name}()", tuple(parts))


def _union_in(branch: Tree) -> Tree:
    """The union that is all of a branch, or else the branch."""
    return branch.children[0] if [part.label for part in branch.children] == ["union"] else branch


def meaning(syntax: Node) -> Tree:
    declarations, query = syntax.parts
    return _Translator(declarations, query).query(query)
