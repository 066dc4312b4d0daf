"""S-expressions of any kind: `(play (artist guns n' roses) (volume 7))`."""

from __future__ import annotations

from collections.abc import Iterable

from mr_forms.formalism import Formalism, is_constant
from mr_forms.formalisms._spellings import TIGHT_LISTS
from mr_forms.notation import DOUBLE_QUOTED, Notation
from mr_forms.scanner import Scanner
from mr_forms.tree import Tree, value, variable

# The label of a list that does not start with a name.
APPLY = "apply"


class SExpression(Formalism):
    name = "sexpr"
    notation = Notation(
        name,
        words=r'[^\s()"]+',
        tight=TIGHT_LISTS,
        quotes='"',
        strings=DOUBLE_QUOTED,
        head="after",
        # A run of words, none of which is a variable or a keyword.
        bare=r'(?!(?:.* )?[?$:][^\W\d_])[^()"]+',
        value_quote='"',
    )

    def read(self, text: str) -> Tree:
        scanner = Scanner(text, self.notation)
        scanner.expect("(")
        tree = self._rest_of_list(scanner)
        scanner.finish()
        return tree

    def _rest_of_list(self, scanner: Scanner) -> Tree:
        if scanner.peek() == ")":
            raise scanner.unexpected("a name")
        head = APPLY if scanner.peek() == "(" or scanner.at_string() else scanner.take()
        children = []
        while not scanner.accept(")"):
            if scanner.accept("("):
                children.append(self._rest_of_list(scanner))
            else:
                children.append(scanner.string() if scanner.at_string() else self.leaf(scanner.take()))
        return Tree(head, tuple(children))

    def leaf(self, word: str) -> Tree:
        if word[0] in "?$" and word[1:2].isalpha():
            return variable(word)
        return Tree(word) if word[0] == ":" and word[1:2].isalpha() else value(word)

    def template(self, tree: Tree) -> Tree:
        return super().template(tree).rebuild(_merge_words)

    def conditions(self, template: Tree) -> Iterable[str]:
        return self.predicates(template, is_constant) if template.children else [template.label]


def _merge_words(node: Tree) -> Tree:
    """A run of words is one value, so that the length of a name does not matter."""
    kept = [
        child
        for index, child in enumerate(node.children)
        if not (index and child.type == "string" and child == node.children[index - 1])
    ]
    return node._replace(children=tuple(kept))


FORMALISM = SExpression()
