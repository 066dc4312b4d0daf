"""Writing the goals that share a variable once, in that variable's place."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from mr_forms.rewrites.undoing.form_items import Items, flatten, nest, split_at
from mr_forms.rewrites.undoing.form_structure import HOLE, Syntax
from mr_forms.rewrites.undoing.undo_descriptions import bracketed, is_call, map_goals


def learn_binders(forms: Iterable[Items], syntax: Syntax) -> dict[str, list[str]]:
    """The calls that take a variable and then goals, and the goals that need no brackets when they are alone there."""
    calls = [call for form in forms for call in _calls_with_a_variable(form, syntax)]
    binders = {
        name for name, goals in calls if len(goals) == 1 and not isinstance(goals[0], str) and goals[0][0] == "("
    }
    votes: Counter[str] = Counter()
    for name, goals in calls:
        if name in binders and len(inside := _goals_of(goals)) == 1 and len(inside[0]) == 2:
            votes[str(inside[0][0])] += 1 if inside[0] == goals else -1
    return {"binders": sorted(binders), "bare": sorted(+votes)}


def _calls_with_a_variable(items: Items, syntax: Syntax) -> Iterator[tuple[str, Items]]:
    """Each one's name and second argument."""
    for index, item in enumerate(items):
        if not isinstance(item, str):
            first, *rest = split_at(item[1:-1], ",")
            is_plain = is_call(items, index) and items[index - 1] != syntax.structure.constant
            if is_plain and rest and len(first) == 1 and any(syntax.variables([str(first[0])])):
                yield str(items[index - 1]), rest[0]
            yield from _calls_with_a_variable(item[1:-1], syntax)


class Describer:
    """`to(A,B),port(B),big(B)` becomes `to(A,[port(_),big(_)])`, if B is nowhere else.

    A `subject` is the variable that the innermost square brackets describe. Deeper brackets cannot speak of it.
    """

    def __init__(self, form: Items, binders: Collection[str], syntax: Syntax) -> None:
        self._binders, self._syntax = binders, syntax
        self._mentions = self._variables([form])

    def _variables(self, goals: Iterable[Items]) -> Counter[str]:
        return Counter(name for goal in goals for _, name in self._syntax.variables(flatten(goal)))

    def term(self, items: Items, subject: str = "") -> Items:
        changed = list(items)
        for index, item in enumerate(items):
            if is_call(items, index):
                if items[index - 1] != self._syntax.structure.constant:
                    changed[index] = bracketed(self._arguments(items[index - 1], tuple(item[1:-1]), subject))
            elif not isinstance(item, str) and item[0] == "(":
                changed[index] = ("(", *map_goals(item[1:-1], lambda goals: self._goals(goals, subject)), ")")
        return tuple(changed)

    def _arguments(self, name: object, inside: Items, subject: str) -> list[Items]:
        arguments = split_at(inside, ",")
        if name in self._binders and len(arguments) > 1 and len(arguments[0]) == 1:
            variable, goals = str(arguments[0][0]), _goals_of(arguments[1])
            if self._may_describe(variable, goals, subject):
                rest = [self.term(argument, subject) for argument in arguments[2:]]
                return [(bracketed(self._description(variable, goals), "[", "]"),), *rest]
        return [self.term(argument, subject) for argument in arguments]

    def _goals(self, goals: list[Items], subject: str) -> list[Items]:
        left = dict(enumerate(goals))
        described: dict[int, dict[str, list[Items]]] = {index: {} for index in left}
        # Goals about the subject choose first. Any other takes in only a constant.
        for index in sorted(left, key=lambda index: (subject,) not in self._own_arguments(goals[index])):
            arguments = self._own_arguments(goals[index]) if index in left else []
            for variable in (str(argument[0]) for argument in arguments if len(argument) == 1):
                others = {other: goal for other, goal in left.items() if other != index}
                linked = self._linked(variable, others)
                found = [others[other] for other in linked]
                is_wanted = (subject,) in arguments or self._is_constant(found)
                is_free = not any(described[other] for other in linked)
                if is_wanted and is_free and self._may_describe(variable, found, subject):
                    described[index][variable] = found
                    left = {other: goal for other, goal in left.items() if other not in linked}
        return [self._with_descriptions(goal, described[index], subject) for index, goal in left.items()]

    def _own_arguments(self, goal: Items) -> list[Items]:
        is_plain = len(goal) == 2 and is_call(goal, 1) and goal[0] != self._syntax.structure.constant
        return split_at(tuple(goal[1][1:-1]), ",") if is_plain and goal[0] not in self._binders else []

    def _is_constant(self, goals: list[Items]) -> bool:
        return len(goals) == 1 and len(goals[0]) == 2 and goals[0][0] == self._syntax.structure.constant

    def _linked(self, variable: str, goals: dict[int, Items]) -> list[int]:
        """The goals that mention the variable, and those that share a variable with one of them, and so on."""
        names = {index: self._variables([goal]).keys() for index, goal in goals.items()}
        reached, linked = {variable}, list[int]()
        while (found := [index for index, own in names.items() if own & reached]) != linked:
            linked = found
            reached = reached.union(*(names[index] for index in found))
        return linked

    def _may_describe(self, variable: str, goals: list[Items], subject: str) -> bool:
        inside = self._variables(goals)
        has_one_place = 0 < inside[variable] == self._mentions[variable] - 1
        return has_one_place and subject not in inside and not any(map(self._syntax.holes, map(flatten, goals)))

    def _with_descriptions(self, goal: Items, described: dict[str, list[Items]], subject: str) -> Items:
        if not described:
            return self.term(goal, subject)
        arguments = []
        for argument in self._own_arguments(goal):
            if goals := described.get(str(argument[0])) if len(argument) == 1 else None:
                written = self._description(str(argument[0]), goals)
                arguments.append(written[0] if self._is_constant(goals) else (bracketed(written, "[", "]"),))
            else:
                arguments.append(self.term(argument, subject))
        return (goal[0], bracketed(arguments))

    def _description(self, variable: str, goals: list[Items]) -> list[Items]:
        written = []
        for tokens in map(flatten, self._goals(goals, variable)):
            places = {index for index, name in self._syntax.variables(tokens) if name == variable}
            holed = [HOLE if index in places else token for index, token in enumerate(tokens)]
            written.append(nest(holed, self._syntax.notation))
        return written


def _goals_of(argument: Items) -> list[Items]:
    while len(argument) == 1 and not isinstance(argument[0], str) and argument[0][0] == "(":
        if {";", "->"}.intersection(argument[0]):
            break
        argument = argument[0][1:-1]
    return split_at(argument, ",")
