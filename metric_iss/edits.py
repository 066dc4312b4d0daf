"""The edit between two trees, by apted. It is the reference for the kernel, and the only source of mappings."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from apted import APTED

from mr_forms import Tree


@dataclass(eq=False)
class Node:
    """A node of a collapsed tree. apted tells nodes apart by identity, so each occurrence has its own."""

    # What apted compares: the label or, for a shared subtree, all of it.
    name: Hashable
    tree: Tree
    # The index of `tree` in the walk of the whole.
    index: int
    children: list[Node] = field(default_factory=list)
    # "inserted", "deleted", "relabelled" or nothing.
    change: str = ""
    twin: Node | None = None

    @property
    def is_folded(self) -> bool:
        return bool(self.tree.children) and not self.children

    @property
    def text(self) -> str:
        return str(self.tree) if self.is_folded else self.tree.label

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


def collapse(one: Tree, other: Tree) -> tuple[Node, Node]:
    """Both trees, with a leaf for each largest subtree that they share."""
    numbers: dict[Hashable, int] = {}
    shapes: dict[int, int] = {}
    for node in reversed([*one.walk(), *other.walk()]):
        key = (node.label, *(shapes[id(child)] for child in node.children))
        shapes[id(node)] = numbers.setdefault(key, len(numbers))
    shared = {shapes[id(node)] for node in one.walk()} & {shapes[id(node)] for node in other.walk()}

    def convert(tree: Tree, index: int) -> tuple[Node, int]:
        if tree.children and shapes[id(tree)] in shared:
            return Node(shapes[id(tree)], tree, index), index + tree.size
        node, index = Node(tree.label, tree, index), index + 1
        for child in tree.children:
            converted, index = convert(child, index)
            node.children.append(converted)
        return node, index

    return convert(one, 0)[0], convert(other, 0)[0]


def reference_distance(one: Tree, other: Tree) -> int:
    return int(APTED(*collapse(one, other)).compute_edit_distance())


def mark_edits(before: Node, after: Node) -> None:
    """Say on each node what a cheapest edit does to it."""
    for old, new in APTED(before, after).compute_edit_mapping():
        if old is None:
            new.change = "inserted"
        elif new is None:
            old.change = "deleted"
        elif old.name != new.name:
            old.change = new.change = "relabelled"
            old.twin, new.twin = new, old
