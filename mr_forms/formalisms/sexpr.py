"""S-expressions of any kind, GrailQA's and Lispress among them: `(play (artist guns n' roses) (volume 7))`."""

from __future__ import annotations

from collections.abc import Iterable

from mr_forms.formalism import Formalism, is_constant
from mr_forms.formalisms._sexpr_syntax import LITERAL, NOTATION, OPERATORS, TYPED, UNNAMED, is_keyword, read_expression
from mr_forms.meanings import call, conjunction, normalise_number
from mr_forms.rewrites.undoing.form_structure import CALLS, Structure
from mr_forms.tree import Tree, value

# The label of a list that does not start with a name.
APPLY = "apply"
_STRING = Tree("<string>", (), "string")


class SExpression(Formalism):
    name = "sexpr"
    notation = NOTATION
    conjunctions = frozenset({"and", "&", "andConstraint"})
    structure = Structure(CALLS, sorted(name.lower() for name in conjunctions))

    def read(self, text: str) -> Tree:
        return read_expression(text).rebuild(_simplify)

    def meaning(self, text: str) -> Tree:
        return read_expression(text).rebuild(self._normalise)

    def _normalise(self, node: Tree) -> Tree:
        if node.is_value:
            return value(node.label.lower(), "boolean") if node.type == "boolean" else normalise_number(node)
        if not node.label.endswith("()"):
            return node
        head = node.label[:-2]
        if head.lower() in (*OPERATORS, "let", "lambda"):
            head = head.lower()
        if head in self.conjunctions:
            return conjunction(head, node.children)
        # A keyword without a value may be the value of the one before it, so then their order counts.
        if all(child.children for child in node.children if is_keyword(child)):
            return call(head, sorted(node.children, key=lambda child: child.label if is_keyword(child) else ""))
        return call(head, node.children)

    def template(self, tree: Tree) -> Tree:
        return super().template(tree).rebuild(_merge_words)

    def conditions(self, template: Tree) -> Iterable[str]:
        if not template.children:
            yield template.label
        yield from self.predicates(template, is_constant)
        for node in template.walk():
            if node.label in self.conjunctions:
                yield from (
                    child.label for child in node.children if not (child.children or child.type or child.variable)
                )


def _simplify(node: Tree) -> Tree:
    """For ISS a list is its head, a type mark makes no node, and a literal is one value of its type."""
    if node.is_value:
        return node
    if node.label == TYPED:
        return node.children[1]
    if node.label == LITERAL:
        kind, *parts = node.children
        return value(" ".join(map(str, parts)), kind.label)
    if node.label == UNNAMED:
        return Tree(APPLY, node.children) if node.children else Tree("()")
    head = node.label.removesuffix("()")
    return node._replace(label="and" if head.lower() == "and" else head)


def _merge_words(node: Tree) -> Tree:
    """A run of words is one value, so that the length of a name does not matter."""
    kept: list[Tree] = []
    for child in node.children:
        if kept and {kept[-1].type, child.type} in ({"string"}, {"string", "boolean"}):
            kept[-1] = _STRING
        else:
            kept.append(child)
    return node._replace(children=tuple(kept))


FORMALISM = SExpression()
