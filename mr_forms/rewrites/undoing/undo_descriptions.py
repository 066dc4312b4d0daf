"""Giving a variable back to goals that describe one thing: `[lake(_),deep(_)]` is `lake(A),deep(A)`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import count

from mr_forms.rewrites.undoing.form_items import Item, Items, flatten, join_with, nest, split_at, word
from mr_forms.rewrites.undoing.form_structure import HOLE, Syntax


def is_call(items: Items, index: int) -> bool:
    """Whether the item is a group of arguments."""
    before = word(items[index - 1]) if index else ""
    return items[index][0] == "(" and not isinstance(items[index], str) and before[-1:].replace("_", "a").isalnum()


def bracketed(goals: list[Items], opener: str = "(", closer: str = ")") -> Item:
    return (opener, *join_with(goals, ","), closer)


def map_goals(items: Items, change: Callable[[list[Items]], list[Items]]) -> Items:
    """Change the goals of each branch of what stands between two brackets."""
    for operator in (";", "->"):
        if operator in items:
            return join_with([map_goals(part, change) for part in split_at(items, operator)], operator)
    return join_with(change(split_at(items, ",")), ",") if items else items


class Lifter:
    """`binders` take a variable and then its goals, as `answer(A,(…))` does. A `bare` goal has no brackets there."""

    def __init__(self, form: Items, data: Mapping[str, list[str]], syntax: Syntax) -> None:
        taken = set(flatten(form))
        self._unused = (name for name in map(syntax.variable_name, count()) if name not in taken)
        self._binders, self._bare, self._syntax = data["binders"], data["bare"], syntax

    def term(self, items: Items) -> Items:
        goals = self._goal(items)
        return goals[0] if len(goals) == 1 else (bracketed(goals),)

    def _goals(self, goals: list[Items]) -> list[Items]:
        return [lifted for goal in goals for lifted in self._goal(goal)]

    def _goal(self, items: Items) -> list[Items]:
        """The goal, and then those that described its arguments."""
        goal: list[Item] = []
        following: list[Items] = []
        for index, item in enumerate(items):
            if is_call(items, index) and items[index - 1] != self._syntax.structure.constant:
                item = self._arguments(str(items[index - 1]), tuple(item[1:-1]), following)
            elif not isinstance(item, str) and item[0] == "(" and not is_call(items, index):
                item = ("(", *map_goals(item[1:-1], self._goals), ")")
            goal.append(item)
        return [tuple(goal), *following]

    def _arguments(self, name: str, inside: Items, following: list[Items]) -> Item:
        arguments: list[Items] = []
        for argument in split_at(inside, ","):
            if not (description := self._description(argument)):
                arguments.append(self.term(argument))
                continue
            variable = next(self._unused)
            goals = [self._filled(goal, variable) for goal in self._goals(description)]
            is_bound = name in self._binders and not arguments
            arguments.append((variable,))
            if not is_bound:
                following += goals
            elif len(goals) == 1 and goals[0][:1] and goals[0][0] in self._bare:
                arguments.append(goals[0])
            else:
                arguments.append((bracketed(goals),))
        return bracketed(arguments)

    def _description(self, argument: Items) -> list[Items]:
        """Its goals, if it is one. A constant alone needs no square brackets."""
        if len(argument) == 2 and argument[0] == self._syntax.structure.constant and argument[1][1:3] == (HOLE, ","):
            return [argument]
        is_list = len(argument) == 1 and not isinstance(argument[0], str) and argument[0][0] == "["
        return split_at(tuple(argument[0][1:-1]), ",") if is_list and self._syntax.holes(flatten(argument)) else []

    def _filled(self, goal: Items, variable: str) -> Items:
        tokens = flatten(goal)
        for index in self._syntax.holes(tokens):
            tokens[index] = variable
        return nest(tokens, self._syntax.notation)
