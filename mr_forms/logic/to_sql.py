"""The logic as one SQL query. A conjunction is a join, and no text of a form is ever part of the SQL."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mr_forms.logic.formulas import (
    Atom,
    Best,
    Comparison,
    Constant,
    Formula,
    LogicError,
    Not,
    Or,
    Question,
    Tally,
    Total,
    Variable,
    both,
    conjuncts,
    mentions,
)
from mr_forms.logic.predicates import NUMBER, TEXT, Definition, Predicates, is_parameter
from mr_forms.logic.statement import Select, Statement, Value, quoted_type, same
from mr_forms.logic.types import Types, choose, has_its_parameters
from mr_forms.tree import is_number

_NUMBER = quoted_type(NUMBER)
_Values = Mapping[Variable, Value]


class Query(NamedTuple):
    sql: str
    parameters: list[object]


def to_sql(question: Question, predicates: Predicates) -> Query:
    """The query gives each answer once. For a question without answers it gives one row if that is true."""
    compiler = _Compiler(question, predicates)
    select, _ = compiler.select(question.body, {}, {})
    text = select.text([select.value(answer).sql for answer in question.answers], distinct=True)
    return Query(compiler.statement.text(text), compiler.statement.parameters)


class _Compiler:
    def __init__(self, question: Question, predicates: Predicates) -> None:
        self.predicates = predicates
        self.statement = Statement(predicates.views)
        self.uses = Counter([*question.answers, *mentions(question.body)])

    def select(self, formula: Formula, outer: _Values, known: Types) -> tuple[Select, Types]:
        """First what gives variables their values, and then what tests them."""
        formula = both(formula, *self.ranges(formula, outer))
        select, parts = Select(dict(outer)), formula.parts
        for part in parts:
            if isinstance(part, Constant):
                self.constant(select, part)
        _bind_equals(select, parts)
        types, choices = choose(formula, known, _literals(select.values), self.predicates)
        for part in parts:
            if isinstance(part, Best):
                self.best(select, part, types)
            elif isinstance(part, Tally):
                self.tally(select, part)
        while choices:
            _bind_equals(select, parts)
            atom = min(choices, key=lambda atom: _cost(atom, choices[atom], select.values))
            self.atom(select, atom, choices.pop(atom))
        _bind_equals(select, parts)
        tests = [part for part in parts if not (isinstance(part, Or) and self.union(select, part, types))]
        for part in tests:
            _bind_equals(select, parts)
            if isinstance(part, Total):
                self.total(select, part, types)
        _bind_equals(select, parts)
        for part in tests:
            select.conditions += self.test(select, part, types)
        return select, types

    def ranges(self, formula: Formula, outer: _Values) -> list[Atom]:
        """A variable of which a conjunction only denies things ranges over the predicate named after its type."""
        parts = conjuncts(formula)
        affirmed = {variable for part in parts if not isinstance(part, Not) for variable in mentions(part)}
        ranges = []
        for denial in (part for part in parts if isinstance(part, Not)):
            for variable in self.shared(denial):
                if variable not in affirmed and variable not in outer:
                    kinds = self.types_in(denial.body, {}).get(variable, frozenset())
                    if len(kinds) == 1 and self.predicates.has(min(kinds), 1):
                        ranges.append(Atom(min(kinds), (variable,)))
        return ranges

    def shared(self, part: Formula) -> list[Variable]:
        """Its variables that occur outside it too."""
        return [variable for variable, uses in Counter(mentions(part)).items() if uses < self.uses[variable]]

    def types_in(self, formula: Formula, known: Types) -> Types:
        return choose(formula, known, set(mentions(formula)), self.predicates)[0]

    def constant(self, select: Select, constant: Constant) -> None:
        if constant.type is None or constant.type not in self.predicates.names:
            kind = quoted_type(constant.type) if constant.type else "NULL"
            parameter = self.statement.parameter(_literal(constant))
            select.bind(constant.variable, Value(parameter, kind, is_literal=True))
            return
        names = self.statement.table(self.predicates.names[constant.type])
        is_named = f"{_folded('c1')} = {_folded(self.statement.parameter(constant.text))}"
        things = self.statement.stored(f"SELECT DISTINCT c0 FROM {names} WHERE {is_named}")
        select.tables.append(things)
        select.bind(constant.variable, Value(f"{things}.c0", quoted_type(constant.type)))

    def atom(self, select: Select, atom: Atom, definitions: tuple[Definition, ...]) -> None:
        if not definitions:
            self.require_parameters(atom, select.values)
            select.conditions.append("0")
            select.values |= {variable: Value("NULL") for variable in atom.arguments if variable not in select.values}
            return
        variables = _variables(atom, definitions)
        cases = [self.case(definition, variables, select.values) for definition in definitions]
        if len(cases) > 1:
            union = " UNION ".join(case.text(case.columns(variables)) for case in cases)
            select.join(self.statement.stored(union), variables)
        elif all(variable in select.values for variable in variables):
            # SQLite plans a join of many tables badly, so an atom that only tests is kept out of it.
            test = Select(dict(select.values))
            test.merge(cases[0])
            select.conditions.append(f"EXISTS ({test.text()})")
        else:
            select.merge(cases[0])

    def require_parameters(self, atom: Atom, values: _Values) -> None:
        """An atom whose types do not fit is false, but one that lacks a parameter says nothing."""
        declared = self.predicates.defining(atom.predicate, len(atom.arguments))
        if not any(has_its_parameters(atom, definition, _literals(values)) for definition in declared):
            raise LogicError(f"an argument of {atom.predicate} must be a constant")

    def case(self, definition: Definition, variables: list[Variable], values: _Values) -> Select:
        """The rows of one definition. A variable past its arguments is that of `per`."""
        pairs = list(zip(variables, [*definition.arguments, None], strict=False))
        given = {name: variable for variable, name in pairs if name and is_parameter(name)}
        table = self.statement.table(definition, {name: values[variable].sql for name, variable in given.items()})
        case = Select({variable: values[variable] for variable in given.values()}, [table])
        for position, (variable, kind) in enumerate(pair for pair in pairs if pair[1] not in given):
            case.bind(variable, Value(f"{table}.c{position}", quoted_type(kind) if kind else "NULL"))
        return case

    def amount(self, select: Select, variable: Variable, types: Types) -> str:
        """The SQL by which a variable is ordered and summed."""
        value, kinds = select.value(variable), list(types.get(variable, ()))
        if len(kinds) != 1 or kinds[0] not in self.predicates.amounts:
            return value.sql
        amounts = self.statement.table(self.predicates.amounts[kinds[0]])
        select.tables.append(amounts)
        select.conditions.append(f"{amounts}.c0 = {value.sql}")
        return f"{amounts}.c1"

    def best(self, select: Select, best: Best, types: Types) -> None:
        given = {variable: value for variable, value in _literals(select.values).items() if variable in best.per}
        known = {variable: types[variable] for variable in best.per if variable in types}
        key, body = best.key, best.body
        # A number is its own measure.
        if best.measure and self.types_in(body, known).get(key) != frozenset({NUMBER}):
            key = f"{key} by {best.measure}"
            body = both(body, Atom(best.measure, (best.key, key)))
        inner, inner_types = self.select(body, given, known)
        amount = self.amount(inner, key, inner_types)
        inner.conditions.append(f"{amount} IS NOT NULL")
        groups = ", ".join(f"{value.sql}, {value.type}" for value in map(inner.value, best.per))
        order = f"ORDER BY {amount} {'DESC' if best.is_greatest else 'ASC'}"
        rank = f"rank() OVER ({f'PARTITION BY {groups} ' if groups else ''}{order}) AS place"
        # All its variables are kept, so that the fare of the cheapest flight is the fare that made it so.
        kept = [variable for variable in inner.values if variable not in given and (variable != key or key == best.key)]
        ranked = inner.text([*inner.columns(kept), rank])
        select.join(self.statement.stored(f"SELECT DISTINCT * FROM ({ranked}) WHERE place = 1"), kept)

    def tally(self, select: Select, tally: Tally) -> None:
        inner, _ = self.select(tally.body, _literals(select.values), {})
        pairs = inner.text(inner.columns([tally.group, tally.counted]), distinct=True)
        counts = f"SELECT v0, t0, count(*) AS v1, {_NUMBER} AS t1 FROM ({pairs}) GROUP BY v0, t0"
        select.join(self.statement.stored(counts), [tally.group, tally.result])

    def union(self, select: Select, either: Or, types: Types) -> bool:
        """Join the solutions of all branches, unless its variables have values already and it need only test them."""
        shared = self.shared(either)
        if all(variable in select.values for variable in shared):
            return False
        branches = [self.select(branch, _literals(select.values), types)[0] for branch in either.parts]
        union = " UNION ".join(branch.text(branch.columns(shared)) for branch in branches)
        select.join(self.statement.stored(union), shared)
        return True

    def total(self, select: Select, total: Total, types: Types) -> None:
        outer = {variable: value for variable, value in select.values.items() if variable not in total.over}
        inner, inner_types = self.select(total.body, outer, _known(outer, types))
        columns, function = inner.columns(total.over), "count(*)"
        if total.summed:
            columns += [*inner.columns([total.summed]), f"{self.amount(inner, total.summed, inner_types)} AS amount"]
            function = "coalesce(sum(amount), 0)"
        sql = f"(SELECT {function} FROM ({inner.text(columns, distinct=True)}))"
        if total.result in select.values:
            select.conditions += same(Value(sql, _NUMBER), select.values[total.result])
        else:
            select.values[total.result] = Value(sql, _NUMBER)

    def test(self, select: Select, part: Formula, types: Types) -> list[str]:
        match part:
            case Comparison("=", left, right):
                one, other = select.value(left), select.value(right)
                return [] if one == other else same(one, other)
            case Comparison(operator, left, right):
                return [f"{self.amount(select, left, types)} {operator} {self.amount(select, right, types)}"]
            case Not(body):
                return [f"NOT {self.exists(select, body, types)}"]
            case Or(branches):
                return ["(" + " OR ".join(self.exists(select, branch, types) for branch in branches) + ")"]
        return []

    def exists(self, select: Select, formula: Formula, types: Types) -> str:
        inner, _ = self.select(formula, select.values, _known(select.values, types))
        return f"EXISTS ({inner.text()})"


def _variables(atom: Atom, definitions: tuple[Definition, ...]) -> list[Variable]:
    """Its arguments, and the variable that it shares with the other atoms of its first argument and its `per`."""
    pers = {definition.per for definition in definitions}
    hidden = [f"{atom.arguments[0]} per {per}" for per in pers if per and len(pers) == 1]
    return [*atom.arguments, *hidden]


def _cost(atom: Atom, definitions: tuple[Definition, ...], values: _Values) -> tuple[bool, int, bool]:
    """A guess at how many rows joining it adds. A thing's name narrows more than a number or a word does."""
    variables = _variables(atom, definitions)
    given = [values[variable] for variable in variables if variable in values]
    return not given, len(variables) - len(given), all(value.is_literal for value in given)


def _bind_equals(select: Select, parts: Iterable[Formula]) -> None:
    """A variable without a value takes that of one that it equals."""
    pairs = [(part.left, part.right) for part in parts if isinstance(part, Comparison) and part.operator == "="]
    pairs += [(right, left) for left, right in pairs]
    while found := {new: old for new, old in pairs if old in select.values and new not in select.values}:
        select.values |= {new: select.values[old] for new, old in found.items()}


def _literals(values: _Values) -> dict[Variable, Value]:
    return {variable: value for variable, value in values.items() if value.is_literal}


def _known(values: _Values, types: Types) -> Types:
    return {variable: kinds for variable, kinds in types.items() if variable in values}


def _literal(constant: Constant) -> object:
    text = constant.text
    if constant.is_text or constant.type == TEXT or not is_number(text):
        return text
    # SQLite's integers have 18 digits for sure.
    return int(text) if text.lstrip("+-").isdigit() and len(text) <= 18 else float(text)


def _folded(name: str) -> str:
    """A name as it is looked up: `New_York` is `new york`."""
    return f"trim(replace(lower({name}), '_', ' '))"
