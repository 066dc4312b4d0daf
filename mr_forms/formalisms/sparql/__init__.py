"""SPARQL queries, with or without prefixes: `SELECT ?x WHERE { ?x a film.film . ?x film.directed_by M0 }`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from mr_forms.formalism import Formalism, as_condition
from mr_forms.formalisms.sparql.meaning import UNORDERED, meaning
from mr_forms.formalisms.sparql.reader import read_query
from mr_forms.formalisms.sparql.rules import arguments
from mr_forms.formalisms.sparql.syntax import NAMES, Node
from mr_forms.formalisms.sparql.tokens import NOTATION
from mr_forms.rewrites.undoing.form_structure import TRIPLES, Structure
from mr_forms.tree import Tree, each_type_once, infix, value, variable

_IS_A = re.compile(r"a|rdf:type|<.*#type>|(?:\w*:)?type\.object\.type")
_STRUCTURE = frozenset({"where", "group", "optional", "minus", "union", "exists", "not exists"})
_INFIX = {"union": "union", "conjunction": "&&", "disjunction": "||"}
# What a path writes before, between and after its parts.
_PATH_MARKS = {
    "alternative": ("", "|", ""),
    "sequence": ("", "/", ""),
    "inverse": ("^", "", ""),
    "negated": ("!", "", ""),
    "negated_set": ("!(", "|", ")"),
    "bracketed_path": ("(", "", ")"),
}


def _query(query: Node) -> Tree:
    parts: list[Tree] = []
    for clause in query.parts:
        if clause.type in ("projection", "resources", "datasets"):
            parts += _trees(clause.parts)
        elif clause.type == "group" or (clause.type == "template" and "group" not in query.clauses()):
            parts.append(Tree("where", _trees(clause.parts)))
        else:
            parts.append(_tree(clause))
    return Tree(query.type, tuple(parts))


def _trees(nodes: Iterable[Node]) -> tuple[Tree, ...]:
    return tuple([_tree(node) for node in nodes])


def _tree(node: Node) -> Tree:
    """The tree that ISS measures."""
    kind, text, parts, _ = node
    if kind in NAMES:
        return value(text, "entity")
    match kind:
        case "VARIABLE" | "BLANK" | "UNLABELLED":
            return variable(text)
        case "triple":
            return _triple(*parts)
        case "operation":
            return Tree(text, _trees(parts))
        case "STRING" | "tagged" | "typed":
            return _literal(node)
        case "INTEGER" | "FRACTION" | "SIGNED":
            return value(text)
        case "BOOLEAN" | "UNDEF":
            return value(text, "boolean" if kind == "BOOLEAN" else "entity")
        case "ANONYMOUS" | "star":
            return Tree("*" if kind == "star" else "[]")
        case "call":
            return _call(node)
        case "select":
            return _query(node)
        case "named" | "loose_column":
            return Tree("as", _trees(parts)) if len(parts) == 2 else _tree(parts[0])
        case "bind":
            return Tree(kind, (Tree("as", _trees(parts)),))
        case "values":
            return Tree(kind, _trees(cell for row in parts for cell in row.parts))
        case "from" | "from_named":
            return Tree("from", (Tree(parts[0].text),))
        case "optional" | "minus" | "exists" | "not_exists":
            parts = parts[0].parts
        case "union" | "conjunction" | "disjunction":
            return infix(_INFIX[kind], _trees(parts))
    return Tree(kind.lower().replace("_", " "), _trees(parts))


def _triple(subject: Node, verb: Node, target: Node) -> Tree:
    if verb.type == "VARIABLE":
        return Tree("triple", _trees([subject, verb, target]))
    predicate = _path(verb)
    is_class = target.type in NAMES and _IS_A.fullmatch(predicate)
    return Tree(predicate, (_tree(subject), Tree(target.text) if is_class else _tree(target)))


def _path(node: Node) -> str:
    if node.type.isupper():
        return node.text
    before, between, after = _PATH_MARKS.get(node.type, ("", "", node.text))
    return before + between.join([_path(part) for part in node.parts]) + after


def _literal(node: Node) -> Tree:
    leaf = value(node.parts[0].text if node.parts else node.text, quoted=True)
    datatype = node.parts[1].text.lower() if node.type == "typed" else ""
    if re.search("date|time|year", datatype):
        return leaf._replace(type="datetime")
    if re.search("int|decimal|double|float|long", datatype):
        return leaf._replace(type="number")
    return leaf


def _call(call: Node) -> Tree:
    clauses, children = call.clauses(), list(_trees(arguments(call)))
    if "DISTINCT" in clauses:
        children[0] = Tree("distinct", (children[0],))
    if "separator" in clauses:
        children.append(_tree(clauses["separator"]))
    return Tree(call.parts[0].text.lower(), tuple(children))


def _is_nested(node: Tree) -> bool:
    return bool(node.children) and (node.label in _STRUCTURE or node.label == "select")


def _constraints(node: Tree) -> Iterable[str]:
    """The triple patterns and the tests of filters at or under a part of a graph pattern."""
    if node.label == "select":
        for part in node.children:
            if part.label in ("where", "having", "values"):
                yield from _constraints(part)
    elif node.label in ("graph", "service") and node.children and node.children[-1].label == "group":
        yield from _constraints(node.children[-1])
    elif node.label in _STRUCTURE or node.label in ("filter", "having", "&&", "||"):
        for child in node.children:
            yield from _constraints(child)
    elif node.label != "bind":
        yield as_condition(node, _is_nested)


def _shorten_list(node: Tree) -> Tree:
    if node.label in ("in", "not in", "values") and node.children:
        return Tree(node.label, (node.children[0], *each_type_once(node.children[1:])))
    return node


class Sparql(Formalism):
    name = "sparql"
    notation = NOTATION
    structure = Structure(TRIPLES, variable=r"[?$]\w+", variable_prefix="?x")
    conjunctions = frozenset({"where", "group", "optional", "minus", "exists", "not exists", "&&"})

    def read(self, text: str) -> Tree:
        _, query = read_query(text).parts
        return _query(query)

    def meaning(self, text: str) -> Tree:
        return meaning(read_query(text))

    @property
    def unordered(self) -> frozenset[str]:
        return UNORDERED

    def unordered_parts(self, text: str) -> Iterable[list[str]]:
        return ([*map(str, node.children)] for node in self.read(text).walk() if node.label in ("union", "||", "&&"))

    def template(self, tree: Tree) -> Tree:
        return super().template(tree).rebuild(_shorten_list)

    def conditions(self, template: Tree) -> Iterable[str]:
        return _constraints(template._replace(label="select"))


FORMALISM = Sparql()
