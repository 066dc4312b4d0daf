"""Function calls, as Python writes them or more loosely: `search(city="Oslo", sort=price, stars=[4, 5])`."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable

from mr_forms.errors import FormError, shorten
from mr_forms.formalism import Formalism, is_constant
from mr_forms.formalisms._term_syntax import DICTIONARY, LIST, MEMBER, NOTATION, SET, TUPLE, read_calls
from mr_forms.frames import NO_NAME, Frame
from mr_forms.meanings import plain_number
from mr_forms.rewrites.undoing.form_structure import CALLS, Structure
from mr_forms.tree import Tree, each_type_once


class Term(Formalism):
    name = "term"
    notation = NOTATION
    structure = Structure(CALLS, ["and"])

    def read(self, text: str) -> Tree:
        form = read_calls(text)
        for node in form.walk():
            _refuse_repeats(node, text)
        return form.rebuild(_simplify)

    def meaning(self, text: str) -> Tree:
        return Tree(_canonical(read_calls(text)))

    def frames(self, text: str) -> list[Frame]:
        form = read_calls(text)
        nodes = form.children if form.label == LIST else [form]
        return [_frame(node) if _is_call(node) else Frame(NO_NAME) for node in nodes]

    def template(self, tree: Tree) -> Tree:
        return super().template(tree).rebuild(_shorten_list)

    def conditions(self, template: Tree) -> Iterable[str]:
        # A call without arguments is a leaf, and is still what a call with them adds to.
        return self.predicates(template, is_constant) if template.children else [template.label]


def _is_call(node: Tree) -> bool:
    return node.label.endswith("()") and not node.is_value


def _is_keyword(node: Tree) -> bool:
    return node.label.endswith("=") and not node.is_value


def _refuse_repeats(node: Tree, text: str) -> None:
    if len(node.children) < 2:
        return
    if node.label == DICTIONARY:
        kind, names = "key", [_canonical(member.children[0]) for member in node.children]
    else:
        is_arguments = _is_call(node) and node.label.lower() != "and()"
        kind, names = "keyword", [child.label[:-1] for child in node.children if is_arguments and _is_keyword(child)]
    if len(set(names)) < len(names):
        [(name, _)] = Counter(names).most_common(1)
        raise FormError(f"the {kind} {shorten(name)} is repeated", text, max(text.rfind(name.strip('"')), 0))


def _simplify(node: Tree) -> Tree:
    """For ISS a call is its name, and a key is a name as a keyword is."""
    if node.label == MEMBER and node.children:
        return Tree(f"{node.children[0]}:", node.children[1:])
    return Tree(node.label.removesuffix("()"), node.children) if _is_call(node) else node


def _frame(call: Tree) -> Frame:
    positional = [child for child in call.children if not _is_keyword(child)]
    slots = [(str(position), _canonical(child)) for position, child in enumerate(positional)]
    slots += [(child.label[:-1], _canonical(child.children[0])) for child in call.children if _is_keyword(child)]
    return Frame(call.label.removesuffix("()"), tuple(slots))


def _canonical(node: Tree) -> str:
    """Text that is equal exactly for equivalent terms."""
    label = node.label
    if node.is_value:
        if node.type in ("string", "datetime"):
            return json.dumps(label, ensure_ascii=False)
        return label.lower() if node.type == "boolean" else plain_number(label)
    if _is_call(node):
        return _canonical_call(node)
    parts = [_canonical(child) for child in node.children]
    if _is_keyword(node):
        return label + parts[0]
    if label == MEMBER:
        return ": ".join(parts)
    if label in (DICTIONARY, SET):
        return "{" + ", ".join(sorted(set(parts))) + "}"
    if label == LIST:
        return f"[{', '.join(parts)}]"
    if label == TUPLE:
        return f"({', '.join(parts)}{',' * (len(parts) == 1)})"
    return "null" if label.lower() in ("none", "null") else label


def _canonical_call(call: Tree) -> str:
    if call.label.lower() == "and()":
        return f"and({', '.join(sorted([_canonical(operand) for operand in _conjuncts(call)]))})"
    positional = [_canonical(child) for child in call.children if not _is_keyword(child)]
    keywords = [_canonical(child) for child in call.children if _is_keyword(child)]
    return f"{call.label[:-2]}({', '.join(positional + sorted(keywords))})"


def _conjuncts(node: Tree) -> list[Tree]:
    if not _is_call(node) or node.label.lower() != "and()":
        return [node]
    return [conjunct for child in node.children for conjunct in _conjuncts(child)]


def _shorten_list(node: Tree) -> Tree:
    return Tree(node.label, each_type_once(node.children)) if node.label in (LIST, SET) else node


FORMALISM = Term()
