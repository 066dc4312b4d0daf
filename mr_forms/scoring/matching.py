"""Whether two trees are the same up to the names of variables and the order of conjuncts.

Variables are coloured by where they occur until the colours settle. Those that still look alike are tried in turn.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterator

from mr_forms.formalism import Formalism
from mr_forms.tree import Tree

_Colours = dict[str, int]


class _Matcher:
    def __init__(self, one: Tree, other: Tree, conjunctions: Container[str]) -> None:
        self.trees, self.conjunctions = (one, other), conjunctions
        self._numbers: dict[Hashable, int] = {}

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def _refine(self, tree: Tree, colours: _Colours) -> tuple[int, _Colours]:
        """A number for the whole tree under these colours, and finer colours."""
        nodes = list(tree.walk())
        shapes: dict[int, int] = {}
        for node in reversed(nodes):
            parts = [shapes[id(child)] for child in node.children]
            ordered = sorted(parts) if node.label in self.conjunctions else parts
            shapes[id(node)] = self._number(
                (node.nameless, node.type, bool(node.variable), colours.get(node.variable), *ordered)
            )
        occurrences: dict[str, list[int]] = defaultdict(list)
        stack = [(tree, 0)]
        while stack:
            node, above = stack.pop()
            here = self._number((above, shapes[id(node)]))
            if node.variable:
                occurrences[node.variable].append(here)
            is_free = node.label in self.conjunctions
            stack += [(child, self._number((here, "at", 0 if is_free else i))) for i, child in enumerate(node.children)]
        return shapes[id(tree)], {name: self._number(("seen", *sorted(found))) for name, found in occurrences.items()}

    def _settle(self, left: _Colours, right: _Colours) -> tuple[_Colours, _Colours] | None:
        while True:
            (one, finer_left), (other, finer_right) = map(self._refine, self.trees, (left, right))
            if one != other or Counter(finer_left.values()) != Counter(finer_right.values()):
                return None
            if len(set(finer_left.values())) == len(set(left.values())):
                return finer_left, finer_right
            left, right = finer_left, finer_right

    def _guesses(self, name: str, left: _Colours, right: _Colours) -> Iterator[tuple[_Colours, _Colours]]:
        alike, twins = ([other for other in side if side[other] == left[name]] for side in (left, right))
        marks = [self._number(("guess", left[name], other)) for other in alike]
        # Often any pairing will do, and trying one for them all saves a round for each.
        if len(alike) > 2:
            yield left | dict(zip(alike, marks, strict=True)), right | dict(zip(twins, marks, strict=True))
        yield from ((left | {name: marks[0]}, right | {twin: marks[0]}) for twin in twins)

    def matches(self) -> bool:
        stack: list[Iterator[tuple[_Colours, _Colours]]] = [iter([({}, {})])]
        while stack:
            guess = next(stack[-1], None)
            if guess is None:
                stack.pop()
            elif settled := self._settle(*guess):
                counts = Counter(settled[0].values())
                alike = next((name for name, colour in settled[0].items() if counts[colour] > 1), None)
                if alike is None:
                    return True
                stack.append(self._guesses(alike, *settled))
        return False


def _is_identical(one: Tree, other: Tree) -> bool:
    """`==`, without recursion: a meaning may be deeper than its form."""
    return all(
        (left.label, left.type, left.variable, len(left.children))
        == (right.label, right.type, right.variable, len(right.children))
        for left, right in zip(one.walk(), other.walk(), strict=False)
    )


def equivalent(one: Tree, other: Tree, conjunctions: Container[str]) -> bool:
    return _is_identical(one, other) or _Matcher(one, other, conjunctions).matches()


def same_meaning(formalism: Formalism, one: str, other: str) -> bool:
    """Equivalent match, for two well-formed forms."""
    return equivalent(formalism.meaning(one), formalism.meaning(other), formalism.unordered)
