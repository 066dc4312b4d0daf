"""Lambda DCS as SEMPRE writes it: `(call SW.filter (call SW.getProperty ...) (string size) (string >) (number 3))`."""

from __future__ import annotations

from collections.abc import Iterable

from mr_forms.errors import FormError
from mr_forms.formalism import Formalism, is_constant
from mr_forms.formalisms.sexpr import APPLY, SExpression
from mr_forms.tree import Tree, value, variable

_LITERALS = {"number": "number", "date": "datetime", "time": "datetime", "boolean": "boolean"}
# These only adapt a property or an entity, which then belongs to the call above.
_ADAPTERS = frozenset({"reverse", "ensureNumericProperty", "ensureNumericEntity"})


class _Lists(SExpression):
    def leaf(self, word: str) -> Tree:
        """`en.person.alice` is a value of the type `en.person`, which is itself a name."""
        kind = word.rpartition(".")[0]
        return value(word, kind) if "." in kind else Tree(word)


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
    notation = SExpression.notation
    conjunctions = frozenset()

    def read(self, text: str) -> Tree:
        lists = _Lists().read(text)
        if not lists.children or lists.label not in ("call", "string", "lambda", APPLY, *_LITERALS):
            raise FormError("expected a form such as '(call ...)'", text)
        return _interpret(lists, {})

    def conditions(self, template: Tree) -> Iterable[str]:
        return self.predicates(template.rebuild(_fold_adapter), is_constant)


FORMALISM = Overnight()
