"""What a formalism is: its notation, what its forms mean, and the trees that ISS measures."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, TypeVar

from mr_forms.errors import SKIP_HINT, Cause, FormError, MrkitError
from mr_forms.frames import Frame
from mr_forms.limits import MAX_DEPTH, MAX_LENGTH, MAX_NODES, TOO_DEEP
from mr_forms.logic.formulas import Question
from mr_forms.logic.predicates import Predicates
from mr_forms.meanings import AND, normalise_number
from mr_forms.notation import Notation
from mr_forms.tree import Tree

if TYPE_CHECKING:
    from mr_forms.rewrites.undoing.form_structure import Structure

_Item = TypeVar("_Item")


class Formalism(ABC):
    """A language for meanings. Subclass it with a `name` and a `read`; the rest has defaults."""

    name = "custom"
    # How its forms split into tokens, for the parser and for exact match. By default their spaces are kept.
    notation = Notation("generic", words=r"\s+|\w+(?:'\w+)*", brackets="()[]{}", tight=None, head="before")
    # Labels that only join conditions: they are none themselves, and their operands match in any order.
    conjunctions: frozenset[str] = frozenset({"and"})
    # What rewrites need to know of its conjuncts and variables. Without it, none suits the formalism.
    structure: Structure | None = None
    # Whether its forms run on a database as they are. Others may run by way of `logic`.
    is_executable = False
    # Whether every text is a form, so that reading a text says nothing about it.
    reads_anything = False
    # What to suggest when its pairs say little.
    stricter: str | None = None
    # What it would have to say of its forms for more rewrites to suit it.
    rewrite_hint: str | None = None
    # The files that define it, by name, if it is a user's grammar. A parser stores them with its task.
    files: Mapping[str, str] = MappingProxyType({})

    @property
    def signature(self) -> list[str]:
        """What a score's signature says of it."""
        texts = "\0".join(sorted(self.files.values())).encode()
        return [f"mr:{self.name}", *[f"grammar:{hashlib.sha256(texts).hexdigest()[:8]}"] * bool(self.files)]

    @abstractmethod
    def read(self, text: str) -> Tree:
        """The tree of one form. Raise `FormError` if it is malformed."""

    def parse(self, text: str) -> Tree:
        """`read`, within the limits on a form's size."""
        if not isinstance(text, str):
            raise FormError(f"a form must be a string, not {type(text).__name__}")
        if not text or text.isspace():
            raise FormError("the form is empty")
        if len(text) > MAX_LENGTH:
            raise FormError(f"the form has {len(text):,} characters, past the limit of {MAX_LENGTH:,}")
        try:
            tree = self.read(text)
        except RecursionError:
            raise FormError(TOO_DEEP, text) from None
        except FormError as error:
            error.formalism = None if error.reason == TOO_DEEP else self.name
            error.text = error.text or text
            raise
        widths = [len(level) for level in tree.levels()]
        if len(widths) > MAX_DEPTH:
            raise FormError(TOO_DEEP, text)
        if sum(widths) > MAX_NODES:
            raise FormError(f"the form has {sum(widths):,} nodes, past the limit of {MAX_NODES:,}", text)
        return tree

    def parse_row(self, text: str, row: int, skip_invalid: bool) -> Tree | None:
        """`parse`, for one form of a list. A malformed one is None if it may be skipped."""
        try:
            return self.parse(text)
        except FormError as error:
            if skip_invalid:
                return None
            error.row, error.cause, error.hint = row, Cause.INVALID_ROW, SKIP_HINT
            raise

    def reads(self, text: str) -> bool:
        try:
            self.parse(text)
        except FormError:
            return False
        return True

    def meaning(self, text: str) -> Tree:
        """All of a well-formed form that can change its answer.

        Two forms are equivalent if these trees are equal, up to the names of variables and the order under `unordered`.
        By default it is the tree of `read`, with each number normalised. Override it if `read` drops anything.
        """
        return _normalise_numbers(self.read(text))

    def same_text(self, one: str, other: str) -> bool:
        """Exact match, for two well-formed forms."""
        return self.notation.same(one, other)

    @property
    def unordered(self) -> frozenset[str]:
        """The labels in a meaning whose children have no order."""
        return frozenset({AND, *self.conjunctions})

    def unordered_parts(self, text: str) -> Iterable[list[str]]:
        """For a person to read: the lists of parts that may come in any order, beyond those that `structure` shows."""
        for node in () if self.structure else self.meaning(text).walk():
            if node.label in self.unordered:
                # The first child of an `AND` may be a tag, which tells one conjunction from another.
                parts = [child for child in node.children if child.children or not child.label.startswith("(")]
                yield [str(part).replace("()(", "(") for part in parts]

    def logic(self, tree: Tree, predicates: Predicates) -> Question:
        """What a form asks, in the logic that is compiled to SQL. Raise `LogicError` if it asks nothing."""
        raise NotImplementedError

    @property
    def has_logic(self) -> bool:
        return type(self).logic is not Formalism.logic

    def frames(self, text: str) -> list[Frame] | None:
        """Each outermost call or intent of a well-formed form. None if the formalism has no intents."""
        return None

    def template(self, tree: Tree) -> Tree:
        """The tree with types for its values, and its variables numbered by first appearance."""
        names: dict[str, str] = {}
        counts: Counter[str] = Counter()

        def abstract(node: Tree) -> Tree:
            label, children, kind, name = node
            if children:
                return Tree(label, tuple([abstract(child) for child in children]))
            if name:
                if name not in names:
                    names[name] = f"{kind}#{counts[kind]}" if kind else f"${counts[kind]}"
                    counts[kind] += 1
                return Tree(names[name] + label[len(name) :], (), kind, names[name])
            return Tree(f"<{kind}>", (), kind) if kind else node

        return abstract(tree)

    def values(self, tree: Tree) -> Iterable[Tree]:
        """The leaves that its template has types for."""
        return (node for node in tree.walk() if node.is_value)

    def conditions(self, template: Tree) -> Iterable[str]:
        """What the form asks for: by default each predicate, with the types of the values directly under it."""
        return self.predicates(template, lambda child: child.is_value)

    def constructs(self, template: Tree) -> Iterable[str]:
        """What each node of `template.walk()` is part of, in words. An explanation counts edits by these."""
        return ("variables" if node.variable else "values" if node.is_value else node.label for node in template.walk())

    def predicates(self, template: Tree, shown: Callable[[Tree], bool]) -> Iterable[str]:
        """Each inner node that is no conjunction, with those of its leaves that are `shown`."""
        for node in template.walk():
            if node.children and node.label not in self.conjunctions:
                leaves = [child.nameless for child in node.children if not child.children and shown(child)]
                yield f"{node.label}({', '.join(leaves)})" if leaves else node.label


def _normalise_numbers(node: Tree) -> Tree:
    """Not by `rebuild`, which keeps only the label of an inner node."""
    return normalise_number(node)._replace(children=tuple([_normalise_numbers(child) for child in node.children]))


def listed(items: Iterable[_Item], name: str) -> list[_Item]:
    """Refuses a bare string, which would pass for a list of characters, and a table, for one of its columns' names."""
    if len(getattr(items, "shape", ())) > 1:
        raise MrkitError(
            f"{name} must be a list of strings, not a whole {type(items).__name__}. Pass one column of it."
        )
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise MrkitError(f"{name} must be a list of strings, not one {type(items).__name__}. Pass {name}=[...].")
    if not (found := list(items)):
        raise MrkitError(f"{name} is empty.")
    if all(isinstance(item, Mapping) for item in found):
        raise MrkitError(f"{name} must be a list of strings, but holds dicts. Pass one column, or each as JSON text.")
    return found


def is_constant(leaf: Tree) -> bool:
    return not leaf.variable


def as_condition(tree: Tree, placeholder: Callable[[Tree], bool]) -> str:
    """A whole subtree as a condition: free of variable names, with `…` for each part that is a `placeholder`."""
    if not tree.children:
        return tree.nameless
    parts = ["…" if placeholder(child) else as_condition(child, placeholder) for child in tree.children]
    return f"{tree.label}({', '.join(parts)})"
