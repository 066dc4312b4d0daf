"""SPARQL queries, with or without prefixes: `SELECT ?x WHERE { ?x a film.film . ?x film.directed_by M0 }`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from mr_forms.formalism import Formalism, spell
from mr_forms.notation import ANY, NUMBER, Notation
from mr_forms.scanner import Scanner
from mr_forms.tree import Tree, each_type_once, infix, is_number, value, variable

_PREFIXED = r"[\w:](?:(?:[-\w:.%]|\\\S)*(?:[-\w:%]|\\\S))?"
_NAME = re.compile(r"[\w:]|<.+>$")
_COMPARISONS = ("=", "!=", "<", ">", "<=", ">=")
_OPERATORS = {"||": 1, "&&": 2, **dict.fromkeys([*_COMPARISONS, "in", "not"], 3), "+": 4, "-": 4, "*": 5, "/": 5}
_IS_A = re.compile(r"a|rdf:type|<.*#type>|(?:\w*:)?type\.object\.type")
_PATTERN_WORDS = ("filter", "optional", "minus", "bind", "values", "union")
_MODIFIERS = ("group", "having", "order", "limit", "offset")
_STRUCTURE = frozenset({"where", "group", "optional", "minus", "union", "exists", "not exists"})


class _Reader(Scanner):
    def word(self, *keywords: str) -> str | None:
        """Take the next token if it is one of the keywords, in any letter case."""
        return self.take().lower() if self.peek().lower() in keywords else None

    def at_variable(self) -> bool:
        return self.peek()[:1] in ("?", "$") and len(self.peek()) > 1

    def query(self) -> Tree:
        while declaration := self.word("prefix", "base"):
            for _ in range(2 if declaration == "prefix" else 1):
                self.name()
        kind = self.word("select", "ask")
        if kind is None:
            raise self.unexpected("SELECT or ASK")
        parts = self.projection() if kind == "select" else []
        while self.word("from"):
            self.word("named")
            parts.append(Tree("from", (Tree(self.name()),)))
        self.word("where")
        parts.append(self.group("where"))
        while clause := self.word(*_MODIFIERS):
            if clause in ("group", "order"):
                if not self.word("by"):
                    raise self.unexpected("BY")
                clause += " by"
            parts.append(Tree(clause, tuple(self.items(*_MODIFIERS, "}", ""))))
        return Tree(kind, tuple(parts))

    def projection(self) -> list[Tree]:
        modifier = self.word("distinct", "reduced")
        return [*([Tree(modifier)] if modifier else []), *self.items("where", "from", "{")]

    def items(self, *stops: str) -> list[Tree]:
        items = [self.aliased(self.operand())]
        while self.peek().lower() not in stops:
            self.accept(",")
            items.append(self.aliased(self.operand()))
        return items

    def aliased(self, item: Tree) -> Tree:
        return Tree("as", (item, self.term())) if self.word("as") else item

    def group(self, label: str) -> Tree:
        self.expect("{")
        parts: list[Tree] = []
        while not self.accept("}"):
            parts += self.pattern_part()
            self.accept(".")
        return Tree(label, tuple(parts))

    def pattern_part(self) -> list[Tree]:
        if self.peek() == "{":
            branches = [self.group("group")]
            while self.word("union"):
                branches.append(self.group("group"))
            return [infix("union", branches)]
        if self.peek().lower() == "select":
            return [self.query()]
        keyword = self.word(*_PATTERN_WORDS[:-1])
        if keyword in ("filter", "bind"):
            return [Tree(keyword, (self.operand(),))]
        if keyword == "values":
            return [self.inline_data()]
        return [self.group(keyword)] if keyword else self.triples()

    def inline_data(self) -> Tree:
        terms = []
        while not self.accept("}"):
            if not self.word("(", ")", "{"):
                terms.append(self.term())
        return Tree("values", tuple(terms))

    def triples(self) -> list[Tree]:
        subject = self.term()
        triples = []
        while True:
            triples += self.objects(subject)
            if not self.accept(";") or self.peek() in (".", "}") or self.peek().lower() in _PATTERN_WORDS:
                break
        if self.peek() not in (".", "}", "{") and self.peek().lower() not in _PATTERN_WORDS:
            raise self.unexpected("'.' or '}'")
        return triples

    def objects(self, subject: Tree) -> list[Tree]:
        lead = (subject, self.term()) if self.at_variable() else (subject,)
        predicate = self.path() if len(lead) == 1 else "triple"
        triples = []
        while True:
            target = self.term()
            if target.type == "entity" and _IS_A.fullmatch(predicate):
                target = Tree(target.label)
            triples.append(Tree(predicate, (*lead, target)))
            if not self.accept(","):
                return triples

    def path(self) -> str:
        text = self.word("^", "!") or ""
        if self.accept("("):
            text += f"({self.path()})"
            self.expect(")")
        else:
            text += self.name()
        text += self.word("*", "+", "?") or ""
        separator = self.word("/", "|")
        return text + separator + self.path() if separator else text

    def name(self) -> str:
        if not _NAME.match(self.peek()):
            raise self.unexpected("a name")
        return self.take()

    def term(self) -> Tree:
        if self.at_variable():
            return variable("?" + self.take()[1:])
        if self.at_string():
            return self.literal()
        if self.accept("["):
            self.expect("]")
            return Tree("[]")
        if is_number(self.peek()):
            return value(self.take())
        name = self.name()
        if name.startswith("_:"):
            return variable(name)
        return value(name, "boolean" if name.lower() in ("true", "false") else "entity")

    def literal(self) -> Tree:
        leaf = self.string()
        if self.peek().startswith("@"):
            self.take()
        elif self.accept("^^"):
            datatype = self.name().lower()
            if re.search("date|time|year", datatype):
                return leaf._replace(type="datetime")
            if re.search("int|decimal|double|float|long", datatype):
                return leaf._replace(type="number")
        return leaf

    def expression(self, weakest: int = 1) -> Tree:
        left = self.operand()
        while True:
            if self.peek()[:1] in ("+", "-") and is_number(self.peek()) and weakest <= _OPERATORS["+"]:
                number = self.take()  # in `?x -1` the sign is the operator
                left = Tree(number[0], (left, value(number[1:])))
                continue
            strength = _OPERATORS.get(self.peek().lower(), 0)
            if strength < weakest:
                return left
            operator = self.take().lower()
            if operator == "not" and not self.word("in"):
                raise self.unexpected("IN")
            if operator in ("in", "not"):
                left = Tree("in" if operator == "in" else "not in", (left, *self.arguments()))
                continue
            operands = [left, self.expression(strength + 1)]
            while operator in ("&&", "||") and self.accept(operator):
                operands.append(self.expression(strength + 1))
            left = infix(operator, operands) if operator in ("&&", "||") else Tree(operator, tuple(operands))

    def operand(self) -> Tree:
        if self.accept("("):
            inner = self.aliased(self.expression())
            self.expect(")")
            return inner
        if self.accept("*"):
            return Tree("*")
        if prefix := self.word("!", "-", "distinct"):
            return Tree(prefix, (self.operand(),))
        if keyword := self.word("exists", "not"):
            if keyword == "not" and not self.word("exists"):
                raise self.unexpected("EXISTS")
            return self.group("exists" if keyword == "exists" else "not exists")
        if self.peek(1) == "(" and _NAME.match(self.peek()) and not is_number(self.peek()):
            return Tree(self.take().lower(), self.arguments())
        return self.term()

    def arguments(self) -> tuple[Tree, ...]:
        self.expect("(")
        arguments = [] if self.peek() == ")" else [self.expression()]
        while self.word(",", ";"):
            arguments.append(self.expression())
        self.expect(")", "',' or ')'")
        return tuple(arguments)


def _is_nested(node: Tree) -> bool:
    return bool(node.children) and (node.label in _STRUCTURE or node.label == "select")


def _constraints(node: Tree) -> Iterable[str]:
    """The triple patterns and the tests of filters at or under a part of a graph pattern."""
    if node.label == "select":
        yield from (
            found for part in node.children if part.label in ("where", "having") for found in _constraints(part)
        )
    elif node.label in _STRUCTURE or node.label in ("filter", "having", "&&", "||"):
        for child in node.children:
            yield from _constraints(child)
    elif node.label != "bind":
        yield spell(node, _is_nested)


def _shorten_list(node: Tree) -> Tree:
    if node.label in ("in", "not in", "values") and node.children:
        return Tree(node.label, (node.children[0], *each_type_once(node.children[1:])))
    return node


class Sparql(Formalism):
    name = "sparql"
    notation = Notation(
        name,
        words=rf"[?$]\w+|<(?![?$=])[^\s<>]*>|[-+]?{NUMBER}|@[\w-]+|{_PREFIXED}[*+]?|[<>!]=|&&|\|\||\^\^",
        brackets="(){}[]",
        comment=r"#[^\n]*",
        tight=((r"[(/|^]|\^\^", ANY), (ANY, r"[),/|]|\^\^|@.*")),
        bare=rf"[-+]?{NUMBER}|<[^\s<>\"{{}}|^`\\]*>|(?!_:){_PREFIXED}",
        value_quote='"',
        has_clauses=True,
    )
    conjunctions = frozenset({"where", "group", "optional", "minus", "exists", "not exists", "&&"})

    def read(self, text: str) -> Tree:
        reader = _Reader(text, self.notation)
        tree = reader.query()
        reader.finish()
        return tree

    def template(self, tree: Tree) -> Tree:
        return super().template(tree).rebuild(_shorten_list)

    def conditions(self, template: Tree) -> Iterable[str]:
        return _constraints(template._replace(label="select"))


FORMALISM = Sparql()
