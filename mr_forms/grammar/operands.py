"""Which symbols of a conjunction's rule are its operands, however the rule is written.

An operand is what the rule repeats. So its shapes are found first, where the rule repeats or recurs, and each
alternative is then read as a row of those shapes, with separators between them and a frame around them.

    conjunction: "where" NAME "=" VALUE ("and" NAME "=" VALUE)*
                 frame   operand         separator, operand
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from mr_forms.grammar.symbols import Rules, Symbol, Symbols, mark_in, names_conjunction
from mr_forms.rewrites.undoing.derivation import GAP, LIST, MORE, OPERAND, Production

_SEPARATOR = "s"
_ROW = re.compile(rf"(?:{_SEPARATOR}*(?:{LIST}|{OPERAND}\{MORE}*))+{_SEPARATOR}*")


def with_conjunctions(rules: Rules) -> tuple[list[Production], list[str]]:
    """The productions with their roles, and the names of the conjunctions in which one operand needs no frame."""
    changed = {own: own._replace(is_spacing=own.rule in rules.spacing) for own in rules.productions}
    named: dict[tuple[str, str], list[Production]] = defaultdict(list)
    for own in rules.productions:
        if name := _conjunction_name(own, rules):
            named[name, own.rule].append(own)
    grouped: set[Symbol] = set()
    bare_alone = []
    for (name, _), alternatives in named.items():
        reading = _Reading(rules, alternatives)
        grouped |= reading.selves
        roles, has_connective = reading.roles(), reading.has_connective()
        for own, found in roles.items():
            own_name = _conjunction_name(own, rules)
            changed[own] = changed[own]._replace(roles=found, conjunction=own_name, has_connective=has_connective)
        starting = alternatives + reading.listing * any(roles.get(own) == LIST for own in alternatives)
        if any(re.fullmatch(rf"{OPERAND}\{MORE}*", roles.get(own, "")) for own in starting):
            bare_alone.append(name)
        elif others := _in_its_place(rules, alternatives):
            bare_alone.append(name)
            changed |= {own: changed[own]._replace(instead_of=name) for own in others}

    def is_group(own: Production) -> bool:
        content = rules.content(own)
        brackets = [rules.literals.get(symbol, "").strip() for symbol in content[::2]]
        return len(content) == 3 and brackets == ["(", ")"] and (own.is_inlined or content[1] in grouped)

    return [changed[own]._replace(is_group=is_group(own)) for own in rules.productions], bare_alone


def _conjunction_name(production: Production, rules: Rules) -> str:
    """An alias says what its alternative is. But under a conjunction's name, one that says "and" still is one."""
    if names_conjunction(production.name):
        return production.name
    says_and = not rules.connectives.isdisjoint(production.symbols)
    return production.rule if says_and and names_conjunction(production.rule) else ""


def _in_its_place(rules: Rules, alternatives: Sequence[Production]) -> list[Production]:
    """The other alternatives of the rules that offer the conjunction, as `atom` in `formula: conjunction | atom`."""
    rule = alternatives[0].rule
    others = [own for own in rules.alternatives[rule] if own not in alternatives]
    offering = {own.rule for own in rules.productions if rules.content(own) == (rule,)}
    return others or [own for own in rules.productions if own.rule in offering and rules.content(own) != (rule,)]


class _Reading:
    """The alternatives of one conjunction, and the rules that list its operands."""

    def __init__(self, rules: Rules, alternatives: Sequence[Production]) -> None:
        self.rules, self.alternatives = rules, alternatives
        # The rules that can be the conjunction itself, and nothing more.
        self.selves: set[Symbol] = {alternatives[0].rule}
        for _ in rules.alternatives:
            units = (own for own in rules.productions if len(rules.content(own)) == 1)
            if not (more := {own.rule for own in units if rules.content(own)[0] in self.selves} - self.selves):
                break
            self.selves |= more
        # The rules that hold further operands, as a repetition does.
        self.lists: list[Symbol] = []
        self._find_lists(alternatives)
        self.listing = [own for rule in self.lists for own in rules.alternatives[rule]]
        self.separators = set(rules.connectives)
        self.shapes: set[Symbols] = {(rule,) for rule in self.selves}
        self._find_shapes()

    def _inside(self, production: Production) -> Symbols:
        """What stands between the brackets of `and(a, b)` or `(a & b)`. Without such brackets, all of it."""
        content, rules = self.rules.content(production), self.rules
        start = next((index for index, symbol in enumerate(content) if rules.opens(symbol)), None)
        if start is None or {*content[:start]} - rules.literals.keys() - rules.connectives:
            return content
        depths = self._depths(content)
        return content[start + 1 : -1] if all(depths[start:-1]) and not depths[-1] else content

    def _depths(self, symbols: Symbols) -> list[int]:
        return list(accumulate(self.rules.opens(symbol) - self.rules.closes(symbol) for symbol in symbols))

    def _joints(self, symbols: Symbols) -> list[int]:
        """Where a connective stands between other symbols, outside any brackets."""
        depths = self._depths(symbols)
        return [at for at in range(1, len(symbols) - 1) if symbols[at] in self.rules.connectives and not depths[at]]

    def _repeated(self, production: Production) -> Symbols | None:
        """What a production adds each time that it recurs. None if it does not recur."""
        inside, selves = self._inside(production), self.selves | {production.rule}
        if len(inside) > 1 and inside[0] in selves:
            return inside[1:]
        return inside[:-1] if len(inside) > 1 and inside[-1] in selves else None

    def _bodies(self, rule: Symbol) -> list[Symbols]:
        """Each of a rule's alternatives, without the rule itself."""
        contents = map(self.rules.content, self.rules.alternatives.get(rule, ()))
        return [body for content in contents if (body := tuple([symbol for symbol in content if symbol != rule]))]

    def _is_tail(self, rule: Symbol, seen: Symbols = ()) -> bool:
        """Whether a rule goes on with a list, as `("and" a)*`, `(a ";")+` and `rest: "and" a` do."""

        def goes_on(body: Symbols) -> bool:
            if len(body) == 1:
                return self._is_tail(body[0], (*seen, rule))
            return not self.rules.connectives.isdisjoint((body[0], body[-1]))

        if rule in self.selves or rule in seen or not (bodies := self._bodies(rule)):
            return False
        return (any if _is_hidden(rule) else all)(map(goes_on, bodies))

    def _may_be_list(self, symbol: Symbol) -> bool:
        """A rule that ends in a connective, as `fact: atom ";"` does, is itself an operand."""
        if isinstance(symbol, int) or symbol in self.selves or symbol in self.rules.connectives or mark_in(symbol):
            return False
        return _is_hidden(symbol) or not all(body[-1] in self.rules.connectives for body in self._bodies(symbol))

    def _find_lists(self, productions: Sequence[Production]) -> None:
        insides = [self._inside(own) for own in productions]
        outside = [symbol for own in insides for symbol, depth in zip(own, self._depths(own), strict=True) if not depth]
        rules = list(filter(self._may_be_list, outside))
        found = list(filter(self._is_tail, rules))
        if not found and not any(self._joints(self._inside(own)) or self._repeated(own) for own in productions):
            found = [rule for rule in rules if _is_repetition(rule)]
            found = found or [rule for rule in rules if {*insides} <= {(rule,), ()} and self._holds_all(rule)]
        # A repetition inside another is part of an operand: `WORD+ ("and" WORD+)*`.
        parts = {symbol for rule in found for body in self._bodies(rule) if len(body) > 1 for symbol in body}
        for rule in (rule for rule in found if rule not in parts and rule not in self.lists):
            self.lists.append(rule)
            passes_on = all(len(body) == 1 and self._is_tail(body[0]) for body in self._bodies(rule))
            if passes_on or not (self._is_tail(rule) or _is_repetition(rule)):
                self._find_lists(self.rules.alternatives[rule])

    def _holds_all(self, rule: Symbol) -> bool:
        """Whether a conjunction leaves all its operands to this rule, as in `and: "and(" arguments ")"`."""

        def is_list(own: Production) -> bool:
            content = self.rules.content(own)
            repeats = any(map(self._is_tail, content)) or (len(content) == 1 and _is_repetition(content[0]))
            return bool(self._joints(content) or rule in content[:1] + content[-1:] or (repeats and len(content) < 3))

        return any(map(is_list, self.rules.alternatives[rule]))

    def _find_shapes(self) -> None:
        scope = [*self.alternatives, *self.listing]
        bodies = [body for own in scope if (body := self._repeated(own))]
        tails = [own for own in self.listing if _is_repetition(own.rule) or self._is_tail(own.rule)]
        bodies += [self.rules.content(own) for own in tails if not self._repeated(own)]
        bodies = [body for body in dict.fromkeys(bodies) if any(symbol not in self.lists for symbol in body)]
        # Those that bring the first operand.
        firsts = [self.rules.content(own) for own in scope if not self._repeated(own) and own not in tails]
        if not bodies:
            bodies = [body for own in scope for body in self._later_operands(self._inside(own))]
            firsts = []
        shapes = {body: self._without_separator(body, bodies, firsts) for body in bodies}
        # In `a ("and" "not"? conjunction)?`, the "not" would part from its operand.
        shapes = {body: shape for body, shape in shapes.items() if shape and (shape != body or not self._joints(body))}
        self.shapes |= {shapes[body] for body in shapes.keys() - self._operators(shapes, firsts)}

    def _operators(self, shapes: Mapping[Symbols, Symbols], firsts: Sequence[Symbols]) -> set[Symbols]:
        """What a conjunction's rule recurs with that is no operand, as the "not" in `"not" conjunction`."""
        separators = {body: frozenset(body) - {*shape} for body, shape in shapes.items()}
        sure = {body for body, own in shapes.items() if own in self.shapes or any(_holds(one, own) for one in firsts)}
        usual = {separators[body] for body in sure or shapes if separators[body]}
        recurring = {body for body in map(self._repeated, self.alternatives) if body and body in shapes}
        return {body for body in recurring - sure if (sure or usual) and separators[body] not in usual}

    def _later_operands(self, inside: Symbols) -> Iterator[Symbols]:
        """Of a rule that neither repeats nor recurs: each operand after the first, with the separator before it."""
        joints = self._joints(inside)
        if not joints and len(inside) == 3 and inside[0] == inside[2] and inside[1] in self.rules.keywords:
            joints = [1]
        yield from (inside[start:end] for start, end in pairwise([*joints, len(inside)]))
        yield from ((left,) for left, right in pairwise(inside) if left == right and left not in self.rules.literals)

    def _without_separator(self, body: Symbols, bodies: Sequence[Symbols], firsts: Sequence[Symbols]) -> Symbols:
        shape = body
        while shape and (shape[0] in self.rules.connectives or shape[0] in self.lists):
            shape = shape[1:]
        while shape and (shape[-1] in self.rules.connectives or shape[-1] in self.lists):
            shape = shape[:-1]
        if shape != body or len(body) < 2:
            return shape
        # Another keyword is a separator if the first operand goes without it, and no later one does.
        for word, rest in [(body[0], body[1:]), (body[-1], body[:-1])]:
            is_keyword = word in self.rules.keywords and not (self.rules.opens(word) or self.rules.closes(word))
            is_known = len(bodies) == 1 or rest in self.shapes or any(_holds(first, rest) for first in firsts)
            if is_keyword and is_known and rest not in bodies and not any(_holds(first, body) for first in firsts):
                self.separators.add(word)
                return rest
        return body

    def roles(self) -> dict[Production, str]:
        """An alternative that has none is an ordinary node, whose order counts."""
        rows = {own: self._row(own) for own in self.alternatives}
        joining = {own: row for own, row in rows.items() if LIST in row or row.count(OPERAND) > 1}
        borders = [self._borders(own, row) for own, row in joining.items()]
        # A word that may be left out can belong to the operand beside it, as in `"not"? a ("and" a)*`.
        for own in list(rows):
            sides = enumerate(self._borders(own, rows[own]))
            if any(symbol is not None and any(other[side] is None for other in borders) for side, symbol in sides):
                del rows[own]
        # A frame that is never around two operands, as in `"not" "(" conjunction ")"`, is no conjunction's.
        frames = [(), *(self._frame(own, row) for own, row in joining.items())]
        rows = {own: row for own, row in rows.items() if self._frame(own, row) in frames}
        rows |= {own: self._row(own) for own in self.listing}
        return {own: self._with_spacing(own, row.replace(_SEPARATOR, GAP)) for own, row in rows.items()}

    def has_connective(self) -> bool:
        """Whether a token that says "and" can stand before an operand."""
        return any(
            self.rules.content(own)[joint.start()] in self.rules.connectives
            for own in [*self.alternatives, *self.listing]
            for joint in re.finditer(f"{_SEPARATOR}[{OPERAND}{LIST}]", self._row(own))
        )

    def _frame(self, production: Production, row: str) -> Symbols:
        around = [symbol for symbol, role in zip(self.rules.content(production), row, strict=True) if role == GAP]
        return tuple([symbol for symbol in around if self.rules.literals.get(symbol, "").strip() not in ("(", ")")])

    def _borders(self, production: Production, row: str) -> list[Symbol | None]:
        """The symbols of its frame just before and after the operands, unless they are brackets."""
        symbols, rules = self.rules.content(production), self.rules
        start, end = len(row) - len(row.lstrip(GAP)), len(row.rstrip(GAP))
        sides = [symbols[:start][-1:], symbols[end:][:1]]
        return [side[0] if side and not (rules.opens(side[0]) or rules.closes(side[0])) else None for side in sides]

    def _row(self, production: Production) -> str:
        """A role for each symbol. Of several runs of operands, the fullest counts, and the rest is frame."""
        symbols, roles = self.rules.content(production), ""
        while rest := symbols[len(roles) :]:
            if rest[0] in self.lists:
                roles += LIST
            elif length := max((len(shape) for shape in self.shapes if rest[: len(shape)] == shape), default=0):
                roles += OPERAND + MORE * (length - 1)
            elif rest[0] in self.separators:
                roles += _SEPARATOR
            else:
                # The first operand may have a rule of its own.
                is_followed = len(rest) > 1 and (rest[1] in self.separators or rest[1] in self.lists)
                stands_alone = not roles or self.rules.opens(symbols[len(roles) - 1])
                roles += OPERAND if isinstance(rest[0], str) and is_followed and stands_alone else GAP
        if not (runs := list(_ROW.finditer(roles))):
            return (OPERAND + MORE * len(symbols))[: len(symbols)]
        start, end = max(reversed(runs), key=lambda run: 2 * run[0].count(LIST) + run[0].count(OPERAND)).span()
        return GAP * start + roles[start:end] + GAP * (len(roles) - end)

    def _with_spacing(self, production: Production, row: str) -> str:
        """The roles of all its symbols. Spacing inside an operand is part of that."""
        roles = ""
        for symbol in production.symbols:
            if symbol in self.rules.spacing:
                roles += MORE if row.startswith(MORE) else GAP
            else:
                roles, row = roles + row[0], row[1:]
        return roles


def _is_hidden(rule: Symbol) -> bool:
    return str(rule).startswith("_")


def _is_repetition(rule: Symbol) -> bool:
    """lark makes a rule of each `*` and `+`."""
    return str(rule).startswith("__")


def _holds(symbols: Symbols, part: Symbols) -> bool:
    return any(symbols[start : start + len(part)] == part for start in range(len(symbols)))
