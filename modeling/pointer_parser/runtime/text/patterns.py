"""Regular expressions that cannot hang.

`re` tries one way of matching after another, and a pattern such as `^([a-z]+ ?)+$` has exponentially many. Here each
part of a pattern takes the set of all positions where it may start, and gives all those where it can end.
"""

from __future__ import annotations

import re
from typing import Any

from pointer_parser.runtime.text.pattern_tree import PatternNode, pattern_tree

_SPARE_PATTERN_STEPS = 20_000


def pattern_matches(pattern: str, text: str) -> bool:
    """Whether `re.search` would find the pattern, or False if that takes too many steps to tell.

    The steps are limited in proportion to the text's length. It takes back-references, atomic groups or very deeply
    nested counts to reach the limit.

    >>> pattern_matches("^([A-Za-z]+ ?)+$", "Hubert Blaine Wolfeschlegelsteinhausenbergerdorff Sr.")
    False
    """
    tree = pattern_tree(pattern)
    try:
        if tree.needs_backtracking:
            search = _Backtracking(text, _SPARE_PATTERN_STEPS + 50 * len(text))
            return any(search.match(tree, start, {}) for start in range(len(text) + 1))
        sets = _PositionSets(text, _SPARE_PATTERN_STEPS + (50 + 4 * tree.size) * len(text))
        return sets.across(tree, sets.everywhere, forward=True) != 0
    except _OutOfStepsError:
        return False


class _OutOfStepsError(Exception):
    pass


class _LimitedSearch:
    def __init__(self, text: str, steps: int) -> None:
        self.text = text
        self.steps_left = steps

    def count_step(self) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise _OutOfStepsError


class _PositionSets(_LimitedSearch):
    """A set of positions is an int whose bit i stands for the position before character i."""

    def __init__(self, text: str, steps: int) -> None:
        super().__init__(text, steps)
        self.everywhere = (2 << len(text)) - 1
        self.reversed_text = text[::-1]
        self.known: dict[PatternNode, int] = {}

    def across(self, node: PatternNode, positions: int, forward: bool) -> int:
        """Where the node ends if it starts at the positions or, backwards, where it starts if it ends at them."""
        self.count_step()
        if node.kind == "character":
            return (positions & self.holding(node)) << 1 if forward else (positions >> 1) & self.holding(node)
        if node.kind in ("sequence", "group"):
            for child in node.children if forward else reversed(node.children):
                if not (positions := self.across(child, positions, forward)):
                    break
            return positions
        if node.kind == "choice":
            reached = 0
            for child in node.children:
                reached |= self.across(child, positions, forward)
            return reached
        if node.kind == "repeat":
            return self.across_repeat(node, positions, forward)
        return positions & self.holding(node)

    def across_repeat(self, node: PatternNode, positions: int, forward: bool) -> int:
        body = node.children[0]
        # However large the count, the set stops changing once there have been more rounds than characters.
        for _ in range(node.least):
            positions, before = self.across(body, positions, forward), positions
            if not positions or positions == before:
                return positions
        if body.kind == "character" and node.most - node.least >= len(self.text):
            return self.across_runs(self.holding(body), positions, forward)
        newest = positions
        for _ in range(node.most - node.least):
            if not (newest := self.across(body, newest, forward) & ~positions):
                break
            positions |= newest
        return positions

    def across_runs(self, runs: int, positions: int, forward: bool) -> int:
        """Passes any number of the characters at `runs`, in strides that double."""
        stride = 1
        while reached := ((positions & runs) << stride if forward else (positions >> stride) & runs) & ~positions:
            positions |= reached
            runs &= runs >> stride
            stride *= 2
        return positions

    def holding(self, node: PatternNode) -> int:
        """Where a character, an anchor or a lookaround matches."""
        if node in self.known:
            return self.known[node]
        if node.kind == "character":
            positions = int(self.reversed_text.translate(node.digits) or "0", 2)
        elif node.kind == "anchor":
            digits = bytearray(b"0" * (len(self.text) + 1))
            for match in node.leaf.finditer(self.text):
                digits[match.start()] = ord("1")
            positions = int(digits[::-1], 2)
        else:
            positions = self.across(node.children[0], self.everywhere, forward=node.kind == "behind")
            positions ^= self.everywhere if node.is_negated else 0
        self.known[node] = positions
        return positions


_GroupSpans = dict[int, tuple[int, int]]
# What is left to match, as a linked list of (node, rounds done, where the node or its last round began, the rest).
_Agenda = tuple[PatternNode, int, int, Any] | None
_Attempt = tuple[_Agenda, int, _GroupSpans]


class _Backtracking(_LimitedSearch):
    """Tries the ways of matching in the order that `re` does."""

    def match(self, node: PatternNode, start: int, groups: _GroupSpans) -> tuple[int, _GroupSpans] | None:
        """The end and the groups of the first match."""
        attempts: list[_Attempt] = [((node, 0, -1, None), start, groups)]
        while attempts:
            self.count_step()
            agenda, at, groups = attempts.pop()
            if agenda is None:
                return at, groups
            attempts += reversed(self.next_attempts(*agenda, at, groups))
        return None

    def next_attempts(
        self, node: PatternNode, rounds: int, began: int, rest: _Agenda, at: int, groups: _GroupSpans
    ) -> list[_Attempt]:
        def entering(child: PatternNode, then: _Agenda) -> _Attempt:
            return (child, 0, -1, then), at, groups

        leaving, again = (rest, at, groups), (node, rounds + 1, at, rest)
        match node.kind:
            case "character" | "anchor":
                found = node.leaf.match(self.text, at)
                return [(rest, found.end(), groups)] if found else []
            case "sequence":
                return [entering(node.children[rounds], again) if rounds < len(node.children) else leaving]
            case "choice":
                return [entering(child, rest) for child in node.children]
            case "condition":
                return [entering(node.children[node.group not in groups], rest)]
            case "group":
                return [(rest, at, groups | {node.group: (began, at)}) if rounds else entering(node.children[0], again)]
            case "repeat":
                if rounds < node.least:
                    return [entering(node.children[0], (node, rounds + 1, -1, rest))]
                more = [entering(node.children[0], again)] if rounds < node.most and at != began else []
                return [leaving, *more] if node.is_lazy else [*more, leaving]
            case "reference":
                end = self.end_of_reference(node, at, groups)
                return [] if end is None else [(rest, end, groups)]
        start = at - node.least if node.kind == "behind" else at
        inner = self.match(node.children[0], start, groups) if start >= 0 else None
        if inner is None or node.is_negated:
            return [leaving] if inner is None and node.is_negated else []
        return [(rest, inner[0] if node.kind == "atomic" else at, inner[1])]

    def end_of_reference(self, node: PatternNode, at: int, groups: _GroupSpans) -> int | None:
        if node.group not in groups:
            return None
        wanted = self.text[slice(*groups[node.group])]
        here = self.text[at : at + len(wanted)]
        is_same = here.lower() == wanted.lower() if node.leaf.flags & re.IGNORECASE else here == wanted
        return at + len(wanted) if is_same else None
