"""Trees as SVG. `STYLE` colours them, in light and in dark."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from rich.cells import cell_len

from mr_forms.errors import shorten
from mr_forms.tree import Tree

STYLE = Path(__file__).with_name("drawing.css").read_text(encoding="utf-8")

_CHARACTER, _PADDING, _HEIGHT, _LONGEST = 7.25, 7, 20, 42
_GAP, _LEVEL, _ROW, _INDENT = 8, 42, 25, 22
# A tree that is wider than this from the top down is drawn as an outline, which stays narrow however large it is.
_WIDEST = 520
# A tree shrinks to fit, but not below this scale. Then what holds it has to scroll.
_SMALLEST = 0.85


@dataclass
class Box:
    """A node to draw. `kinds` are classes in `STYLE`, and `title` shows when it is pointed at."""

    label: str
    children: Sequence[Box] = ()
    kinds: Sequence[str] = ()
    title: str = ""
    x: float = field(default=0, init=False)
    y: float = field(default=0, init=False)

    @property
    def text(self) -> str:
        return shorten(self.label, _LONGEST)

    @property
    def width(self) -> float:
        return max(cell_len(self.text), 1) * _CHARACTER + 2 * _PADDING

    def walk(self) -> Iterator[Box]:
        yield self
        for child in self.children:
            yield from child.walk()


def kind_of(node: Tree) -> str:
    return "variable" if node.variable else "value" if node.is_value else "plain"


def boxes(tree: Tree) -> Box:
    return Box(tree.label, [boxes(child) for child in tree.children], [kind_of(tree)])


def _from_top(box: Box, left: float, level: int) -> float:
    """Centre a box over its children, and return where the subtree ends."""
    right = left - _GAP
    for child in box.children:
        right = _from_top(child, right + _GAP, level + 1)
    middles = [child.x + child.width / 2 for child in box.children] or [left]
    box.x, box.y = (middles[0] + middles[-1] - box.width) / 2, level * _LEVEL
    shift = max(left - box.x, 0)
    for node in box.walk() if shift else ():
        node.x += shift
    return max(right + shift, box.x + box.width)


def _as_outline(box: Box, x: float, y: float) -> float:
    """A row for each box, but leaves stand beside their parent where they fit. Returns the next free row."""
    box.x, box.y = x, y
    beside = sum(node.width + _GAP for node in [box, *box.children])
    if not any(child.children for child in box.children) and x + beside <= _WIDEST:
        for before, child in zip([box, *box.children], box.children, strict=False):
            child.x, child.y = before.x + before.width + _GAP, y
        return y + _ROW
    y += _ROW
    for child in box.children:
        y = _as_outline(child, x + _INDENT, y)
    return y


def _edge(parent: Box, child: Box, is_outline: bool) -> str:
    middle = child.y + _HEIGHT / 2
    if not is_outline:
        return f"M{parent.x + parent.width / 2:.0f} {parent.y + _HEIGHT}L{child.x + child.width / 2:.0f} {child.y}"
    if child.y == parent.y:
        return f"M{child.x - _GAP:.0f} {middle}h{_GAP}"
    return f"M{parent.x + _INDENT / 2:.0f} {parent.y + _HEIGHT}V{middle}H{child.x:.0f}"


def _svg(root: Box, is_outline: bool) -> str:
    nodes = list(root.walk())
    width, height = max(node.x + node.width for node in nodes) + 4, max(node.y for node in nodes) + _HEIGHT + 4
    edges = "".join(_edge(node, child, is_outline) for node in nodes for child in node.children)
    shapes = "".join(
        f'<g class="{" ".join(node.kinds)}"><title>{escape(shorten(node.title or node.label, 600))}</title>'
        f'<rect x="{node.x:.1f}" y="{node.y}" width="{node.width:.1f}" height="{_HEIGHT}" rx="5"/>'
        f'<text x="{node.x + node.width / 2:.1f}" y="{node.y + 14}">{escape(node.text)}</text></g>'
        for node in nodes
    )
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="-2 -2 {width:.0f} {height:.0f}"'
    size += f' style="min-width:{_SMALLEST * width:.0f}px"'
    return f'<svg class="mr-tree" role="img" aria-label="A tree" {size}><path d="{edges}"/>{shapes}</svg>'


def draw(*roots: Box) -> list[str]:
    """An `<svg>` element for each tree, all in one layout, so that they can be compared."""
    is_outline = max(_from_top(root, 0, 0) for root in roots) > _WIDEST
    for root in roots if is_outline else ():
        _as_outline(root, 0, 0)
    return [_svg(root, is_outline) for root in roots]
