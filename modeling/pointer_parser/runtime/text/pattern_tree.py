"""A regular expression as a tree, read by the parser of `re`. Its leaves are matched by `re` too."""

from __future__ import annotations

import functools
import importlib
import re
from dataclasses import dataclass, field
from typing import Any

# These have no public name, but have been in place since Python 3.11.
_RE_PARSER = importlib.import_module("re._parser")
_RE_COMPILER = importlib.import_module("re._compiler")


class CharacterDigits(dict[int, str]):
    """A table for `str.translate` that writes 1 for the characters that a leaf matches, and 0 for the rest."""

    def __init__(self, leaf: re.Pattern[str]) -> None:
        self.leaf = leaf

    def __missing__(self, code: int) -> str:
        self[code] = digit = "1" if self.leaf.match(chr(code)) else "0"
        return digit


@dataclass(eq=False)
class PatternNode:
    """`kind` says which of the fields count."""

    # character, anchor, sequence, choice, repeat, ahead, behind, group, atomic, reference or condition
    kind: str
    children: list[PatternNode] = field(default_factory=list)
    leaf: re.Pattern[str] = field(default=re.compile(""))  # character and anchor; a reference has its flags here
    least: int = 0  # repeat; the width of a behind
    most: int = 0
    is_lazy: bool = False
    is_negated: bool = False  # ahead and behind
    group: int = 0  # group, reference and condition

    @functools.cached_property
    def digits(self) -> CharacterDigits:
        return CharacterDigits(self.leaf)

    @functools.cached_property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)

    @functools.cached_property
    def needs_backtracking(self) -> bool:
        """Whether a match depends on how its earlier parts matched, and not only on where they ended."""
        return self.kind in ("atomic", "reference", "condition") or any(c.needs_backtracking for c in self.children)


@functools.lru_cache(maxsize=512)
def pattern_tree(pattern: str) -> PatternNode:
    """Raises `re.error` for what `re` refuses."""
    re.compile(pattern)
    parsed = _RE_PARSER.parse(pattern)
    return _sequence_node(parsed, parsed.state.flags)


def _sequence_node(items: Any, flags: int) -> PatternNode:
    nodes = [_pattern_node(operator, argument, flags) for operator, argument in items]
    return nodes[0] if len(nodes) == 1 else PatternNode("sequence", nodes)


def _pattern_node(operator: Any, argument: Any, flags: int) -> PatternNode:
    match operator.name:
        case "BRANCH":
            return PatternNode("choice", [_sequence_node(branch, flags) for branch in argument[1]])
        case "FAILURE":
            return PatternNode("choice")
        case "SUBPATTERN":
            group, added, removed, items = argument
            if added & (re.ASCII | re.UNICODE):
                flags &= ~(re.ASCII | re.UNICODE).value
            body = _sequence_node(items, (flags | added) & ~removed)
            return body if group is None else PatternNode("group", [body], group=group)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, items = argument
            is_lazy = operator.name == "MIN_REPEAT"
            repeat = PatternNode("repeat", [_sequence_node(items, flags)], least=least, most=most, is_lazy=is_lazy)
            return PatternNode("atomic", [repeat]) if operator.name == "POSSESSIVE_REPEAT" else repeat
        case "ASSERT" | "ASSERT_NOT":
            direction, items = argument
            kind, is_negated = "ahead" if direction > 0 else "behind", operator.name == "ASSERT_NOT"
            return PatternNode(kind, [_sequence_node(items, flags)], least=items.getwidth()[0], is_negated=is_negated)
        case "ATOMIC_GROUP":
            return PatternNode("atomic", [_sequence_node(argument, flags)])
        case "GROUPREF":
            return PatternNode("reference", leaf=re.compile("", flags), group=argument)
        case "GROUPREF_EXISTS":
            group, *branches = argument
            return PatternNode("condition", [_sequence_node(branch or [], flags) for branch in branches], group=group)
    alone = _RE_PARSER.SubPattern(_RE_PARSER.State(), [(operator, argument)])
    return PatternNode("anchor" if operator.name == "AT" else "character", leaf=_RE_COMPILER.compile(alone, flags))
