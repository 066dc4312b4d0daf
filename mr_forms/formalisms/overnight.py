"""Lambda DCS as SEMPRE writes it: `(call SW.filter (call SW.getProperty ...) (string size) (string >) (number 3))`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from mr_forms.errors import FormError
from mr_forms.formalism import Formalism, is_constant
from mr_forms.formalisms._lists import Item, read_item
from mr_forms.formalisms._sexpr_syntax import NOTATION
from mr_forms.formalisms.sexpr import APPLY
from mr_forms.meanings import call, plain_number, string
from mr_forms.scanner import Scanner
from mr_forms.tree import Tree, value, variable

_LITERALS = {"number": "number", "date": "datetime", "time": "datetime", "boolean": "boolean"}
# Corpora shorten it to `SW.`
_SIMPLE_WORLD = "edu.stanford.nlp.sempre.overnight.SimpleWorld."
# These only adapt a property or an entity, which then belongs to the call above.
_ADAPTERS = frozenset({"reverse", "ensureNumericProperty", "ensureNumericEntity"})


def _tree(item: Item) -> Tree:
    if isinstance(item, list):
        if not item:
            raise FormError("expected a name after '(', but found ')'")
        if isinstance(head := item[0], str) and head[0] != '"':
            return Tree(head, tuple([_tree(part) for part in item[1:]]))
        return Tree(APPLY, tuple([_tree(part) for part in item]))
    if item[0] == '"':
        return value(NOTATION.unquote(item), quoted=True)
    # `en.person.alice` is a value of the type `en.person`, which is itself a name.
    kind = item.rpartition(".")[0]
    return value(item, kind) if "." in kind else Tree(item)


def _meaning(item: Item, scope: dict[str, str]) -> Tree:
    """Every token stays. SEMPRE needs quotes only around spaces and brackets, so they change nothing."""
    if isinstance(item, str):
        return Tree(string(item, NOTATION).label if item[0] == '"' else item, (), "word")
    match item:
        case ["var", str(name)]:
            return variable(scope.get(name, name))
        case ["lambda", str(name), *body]:
            scope = scope | {name: f"{name} {id(item)}"}
            return call("lambda", [variable(scope[name]), *[_meaning(part, scope) for part in body]])
        case ["call", str(path), *arguments]:
            item = ["call", path.replace(_SIMPLE_WORLD, "SW."), *arguments]
        case ["number" | "date" | "time" as kind, *parts]:
            item = [kind, *[plain_number(part) if isinstance(part, str) else part for part in parts]]
    return Tree("()", tuple([_meaning(part, scope) for part in item]))


def _interpret(node: Tree, scope: dict[str, str]) -> Tree:
    label, children = node.label, node.children
    if not children:
        return node
    if label in _LITERALS:
        return value(" ".join(map(str, children)), _LITERALS[label])
    if label == "string":
        return Tree(" ".join(map(str, children)))
    if label == "var":
        return variable(scope.get(children[0].label, children[0].label))
    if label == "lambda":
        name = children[0].label
        scope = scope | {name: scope[name] + "′" if name in scope else name}
        return Tree(label, (variable(scope[name]), *[_interpret(child, scope) for child in children[1:]]))
    if label == "call":
        label, children = children[0].label.rpartition(".")[2], children[1:]
    return Tree(label, tuple([_interpret(child, scope) for child in children]))


def _fold_adapter(node: Tree) -> Tree:
    if node.label not in _ADAPTERS or len(node.children) != 1:
        return node
    inner = node.children[0]
    return inner._replace(label="!" + inner.label) if node.label == "reverse" and not inner.variable else inner


class Overnight(Formalism):
    name = "overnight"
    notation = replace(NOTATION, bare=r'[^\s()"]+')
    conjunctions = frozenset()

    def read(self, text: str) -> Tree:
        scanner = Scanner(text, NOTATION)
        if scanner.peek() != "(":
            raise scanner.unexpected("'('")
        lists = _tree(read_item(scanner))
        scanner.finish()
        if not lists.children or lists.label not in ("call", "string", "lambda", APPLY, *_LITERALS):
            raise FormError("expected a form such as '(call ...)'", text)
        return _interpret(lists, {})

    def meaning(self, text: str) -> Tree:
        return _meaning(read_item(Scanner(text, NOTATION)), {})

    def conditions(self, template: Tree) -> Iterable[str]:
        return self.predicates(template.rebuild(_fold_adapter), is_constant)


FORMALISM = Overnight()
