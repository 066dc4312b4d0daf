"""Logical forms, compiled to SQL and run."""

from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mr_forms import MrkitError, get_formalism
from mr_forms.scoring import score
from mr_forms.scoring.database import Database, QueryError
from mr_forms.scoring.logical_forms import LogicalForms
from support.huts import PREDICATES, write_huts

NOTATIONS = ("lambda", "prolog", "funql")


@pytest.fixture
def run():
    write_huts()
    logic = {name: LogicalForms(get_formalism(name), "huts.toml") for name in NOTATIONS}
    with closing(Database(Path("huts.sqlite"), 5)) as database:

        def run(mr, form):
            rows = logic[mr].rows(database, form, 1000)
            return sorted((row[0] if len(row) == 1 else row for row in rows), key=str)

        yield run


# The answer, and then the question in each notation that can ask it.
QUESTIONS = {
    "a relation": (
        [1, 3, 4],
        "(lambda $0 e (_and (_hut $0) (_loc $0 saas:_v)))",
        "answer_1(A,(const(B,valleyid(_saas)),is_in(A,B),hut(A)))",
        "answer(hut(loc_2(valleyid('SAAS'))))",
    ),
    "a name of two things": (
        ["Saas", "Zinal"],
        "(loc:<h,v> pine:h)",
        "answer(A,(loc(B,A),const(B,hutid(pine,_))))",
        "answer(loc_1(hutid(pine, _)))",
    ),
    "a name in parts": (
        [6],
        "(beds old_larch_saas:h)",
        "answer(A,beds(hutid('old larch',saas),A))",
        "answer(beds(hutid('old larch', saas)))",
    ),
    "a mark chooses the definition": (
        [5],
        "(size pine:v)",
        "answer(A,size(valleyid(pine),A))",
        "answer(size(valleyid(pine)))",
    ),
    "an unknown name": ([], "(size elm:h)", "answer(A,size(hutid(elm),A))", "answer(size(hutid(elm)))"),
    "types that do not fit": ([], "(beds saas:v)", "answer(A,beds(valleyid(saas),A))", "answer(beds(valleyid(saas)))"),
    "two definitions at once": (
        [2, 3, 4, "Saas"],
        "(lambda $0 (major $0))",
        "answer(A,major(A))",
        "answer(major(all))",
    ),
    "a quote in a value": (
        [5],
        '(lambda $0 (called $0 "O\'Hare"))',
        'answer(A,called(A,"O\'Hare"))',
        'answer(called_2(const("O\'Hare")))',
    ),
    "NULL is no fact": (
        [10, 2, 4, 6],
        "(lambda $0 (exists $1 (= (beds $1) $0)))",
        "answer(A,beds(_,A))",
        "answer(beds_1(all))",
    ),
    "parameters": (
        [1, 4],
        "(lambda $0 (sleeps $0 3:i 6))",
        "answer(A,(sleeps(A,B,6),const(B,3)))",
        "answer(hut(sleeps(3, 6)))",
    ),
    "negation": (
        ["Pine"],
        "(lambda $0 (and (valley $0) (not (exists (lambda $1 (loc $1 $0))))))",
        "answer(A,(\\+ loc(B,A), valley(A)))",
        "answer(exclude(valley(all), loc_1(hut(all))))",
    ),
    "negation alone": (
        [2, 5, 6],
        "(lambda $0 (not (loc $0 saas:v)))",
        "answer(A,not(loc(A,B),const(B,valleyid(saas))))",
        "answer(not(loc_2(valleyid(saas))))",
    ),
    "a disjunction that tests": (
        [2, 5, 6],
        "(lambda $0 (and (hut $0) (or (loc $0 zinal:v) (loc $0 arolla:v))))",
        "answer(A,(hut(A),or(loc(A,B),const(B,valleyid(zinal)),loc(A,C),const(C,valleyid(arolla)))))",
        "answer(hut(loc_2(or(valleyid(zinal), valleyid(arolla)))))",
    ),
    "a disjunction that gives values": (
        [3, "Saas"],
        "(lambda $0 (or (equals $0 oak:h) (equals $0 saas:v)))",
        "answer(A,(const(A,hutid(oak));const(A,valleyid(saas))))",
        "answer(or(hutid(oak), valleyid(saas)))",
    ),
    "a count of none": (
        [0],
        "(count $0 (loc $0 pine:v))",
        "answer(N,count(A,loc(A,valleyid(pine)),N))",
        "answer(count(loc_2(valleyid(pine))))",
    ),
    "a count of distinct things": (
        [3],
        "(count (lambda $0 (exists $1 (loc $1 $0))))",
        "answer(N,count(A,loc(B,A),N))",
        "answer(count(loc_1(all)))",
    ),
    "a sum with equal parts": (
        [32],
        "(sum (lambda $0 (hut $0)) (lambda $0 (beds $0)))",
        "answer(N,sum(B,(hut(A),beds(A,B)),N))",
        "answer(sum(beds_1(hut(all))))",
    ),
    "a declared sum": (
        [32],
        "(sum $0 (hut $0) (beds $0))",
        "answer(N,all_beds(A,hut(A),N))",
        "answer(all_beds(hut(all)))",
    ),
    "ties": ([2, 3], "(argmax $0 (hut $0) (size $0))", "answer(A,largest(A,hut(A)))", "answer(largest(hut(all)))"),
    "the least, without NULL": (
        [6],
        "(argmin (lambda $0 (hut $0)) (lambda $1 (beds $1)))",
        "answer(A,smallest(B,(hut(A),beds(A,B))))",
        "answer(smallest_one(beds_1(hut(all))))",
    ),
    "the best within the best": (
        [1],
        "(argmin $0 (loc $0 (argmax $1 (valley $1) (size $1))) (size $0))",
        "answer(A,smallest(A,(loc(A,B),largest(B,valley(B)))))",
        "answer(smallest(loc_2(largest(valley(all)))))",
    ),
    "the most": (
        ["Saas"],
        "(argmax $0 (valley $0) (count $1 (loc $1 $0)))",
        "answer(A,most(A,B,(valley(A),loc(B,A))))",
        "answer(commonest(valley(loc_1(hut(all)))))",
    ),
    "an amount orders things": (
        [90],
        "(min $0 (exists $1 (= (room $1) $0)))",
        "answer(A,min(A,room(B,A)))",
        "answer(min(room(all)))",
    ),
    "one room is both double and cheap": (
        [70],
        "(room (argmin $0 (double $0) (room $0)))",
        "answer(A,(room(B,A),cheapest(B,double(B))))",
        "answer(room(cheapest(double(all))))",
    ),
    "a fallback": ([3], "(lambda $0 (room $0 70:i))", "answer(A,room(A,i(70)))", "answer(room_2(i(70)))"),
    "two columns": (
        [("Oak", 10)],
        "(lambda $0 (lambda $1 (facts oak:h $0 $1)))",
        "answer_2(A,B,facts(hutid(oak),A,B))",
        "answer(facts(hutid(oak)))",
    ),
    "a true statement": ([3], "(loc oak:h saas:v)", None, "answer(loc(hutid(oak), valleyid(saas)))"),
    "a comparison": ([2, 3], "(lambda $0 (> (beds $0) (beds old_larch:h)))", "answer(A,(X >= 7, beds(A,X)))", None),
    "an amount is compared": ([1], "(lambda $0 (< (room $0) 50:i))", "answer(A,(room(A,R),R < 50))", None),
    "an inequality": ([1, 4], None, "answer(A,(loc(A,V),loc(B,V),const(B,hutid(oak)),A \\= B))", None),
    "a best for each": (
        [2, 3, 6],
        "(lambda $0 (exists $1 (and (valley $1) (equals $0 (argmax $2 (loc $2 $1) (beds $2))))))",
        None,
        None,
    ),
    "a constant outside a best": ([6], None, "answer(A,(const(B,valleyid(arolla)),largest(A,loc(A,B))))", None),
    "a count for each": (
        ["Zinal"],
        "(lambda $0 (and (valley $0) (= (count $1 (loc $1 $0)) 2)))",
        "answer(A,(valley(A),count(B,loc(B,A),2)))",
        None,
    ),
    "every": (["Pine"], "(lambda $0 (and (valley $0) (forall $1 (implies (loc $1 $0) (major $1)))))", None, None),
    "yes": ([1], "(exists $0 (loc $0 saas:v))", None, None),
    "no": ([], "(exists $0 (loc $0 pine:v))", None, None),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_notation_gives_the_answer(run, name):
    answer, *forms = QUESTIONS[name]
    found = {mr: run(mr, form) for mr, form in zip(NOTATIONS, forms, strict=True) if form}
    assert found == dict.fromkeys(found, answer)


HUTS = {1: ("Saas", 4), 2: ("Zinal", 10), 3: ("Saas", 10), 4: ("Saas", 6), 5: ("Zinal", None), 6: ("Arolla", 2)}
_SETS = st.recursive(
    st.sampled_from([("in", "Saas"), ("in", "Zinal"), ("in", "Pine"), ("major",), ("hut",)]),
    lambda sets: (
        st.tuples(st.sampled_from(["and", "or", "but"]), sets, sets)
        | st.tuples(st.sampled_from(["largest", "smallest", "neighbours"]), sets)
    ),
    max_leaves=6,
)


def members(node):
    match node:
        case ("in", valley):
            return {hut for hut in HUTS if HUTS[hut][0] == valley}
        case ("major",):
            return {2, 3, 4}
        case ("hut",):
            return set(HUTS)
        case ("neighbours", inner):
            return {hut for hut in HUTS if HUTS[hut][0] in {HUTS[other][0] for other in members(inner)}}
        case (best, inner):
            beds = {hut: HUTS[hut][1] for hut in members(inner) if HUTS[hut][1]}
            return {hut for hut in beds if beds[hut] == (max if best == "largest" else min)(beds.values())}
    name, left, right = node
    return {"and": set.intersection, "or": set.union, "but": set.difference}[name](members(left), members(right))


def spelled(node, x, path):
    """In each notation, that the variable `x` is in the set. `path` names the variables that it needs besides."""
    y, z = f"Y{path}", f"Z{path}"
    match node:
        case ("in", valley):
            return f"(loc ${x} {valley}:v)", f"loc({x},valleyid('{valley}'))", f"loc_2(valleyid({valley}))"
        case (name,):
            return f"(and (hut ${x}) ({name} ${x}))", f"(hut({x}),{name}({x}))", f"hut({name}(all))"
        case ("neighbours", inner):
            a, b, c = spelled(inner, y, path + "n")
            return (
                f"(exists ${y} (and {a} (loc ${x} (loc ${y}))))",
                f"(loc({x},{z}),loc({y},{z}),{b})",
                f"loc_2(loc_1({c}))",
            )
        case (best, inner):
            a, b, c = spelled(inner, y, path + "b")
            binder = "argmax" if best == "largest" else "argmin"
            return f"(= ${x} ({binder} ${y} {a} (size ${y})))", f"({x} = {y},{best}({y},{b}))", f"{best}({c})"
    (a, b, c), (d, e, f) = spelled(node[1], x, path + "l"), spelled(node[2], x, path + "r")
    return {
        "and": (f"(and {a} {d})", f"({b},{e})", f"intersection({c},{f})"),
        "or": (f"(or {a} {d})", f"({b};{e})", f"or({c},{f})"),
        "but": (f"(and (not {d}) {a})", f"(not({e}),{b})", f"exclude({c},{f})"),
    }[node[0]]


@given(_SETS)
def test_any_set_has_the_members_that_python_finds(run, node):
    a, b, c = spelled(node, "X", "")
    forms = [f"(lambda $X {a})", f"answer(X,{b})", f"answer({c})"]
    assert [run(*pair) for pair in zip(NOTATIONS, forms, strict=True)] == [sorted(members(node))] * 3


_NAMES = "and or not exists lambda count sum max argmax the = < most largest largest_one const all loc loc_2 size room"
_NONSENSE = st.recursive(
    st.sampled_from(["A", "B", "all", "3", "_", "saas"]),
    lambda parts: st.tuples(
        st.sampled_from([*_NAMES.split(), "hut", "hutid", "sleeps", "all_beds", "double"]),
        st.lists(parts, min_size=1, max_size=3),
    ),
    max_leaves=6,
)


def as_calls(node):
    return node if isinstance(node, str) else f"{node[0]}({','.join(map(as_calls, node[1]))})"


def as_lists(node):
    if isinstance(node, str):
        return f"${node}" if node.isupper() else node
    return f"({node[0]} {' '.join(map(as_lists, node[1]))})"


@settings(max_examples=max(300, settings.default.max_examples))
@given(_NONSENSE)
def test_nonsense_is_run_or_refused_and_never_makes_bad_sql(run, node):
    forms = [f"(lambda $A {as_lists(node)})", f"answer(A,{as_calls(node)})", f"answer({as_calls(node)})"]
    for mr, form in [*zip(NOTATIONS, forms, strict=True), ("lambda", as_lists(node))]:
        if get_formalism(mr).reads(form):
            try:
                run(mr, form)
            except QueryError as error:
                assert any(
                    words in str(error)
                    for words in ("not declared", "cannot be used", "ranges over", "mark", "constant")
                )


@pytest.mark.parametrize(
    ("mr", "form", "reason"),
    [
        ("funql", "answer(tent(all))", "the predicate tent/2 is not declared"),
        ("prolog", "answer(A,(hut(A),\\+ tent(A)))", "the predicate tent/1 is not declared"),
        ("prolog", "answer(A,loc(A))", "loc/1 is not declared"),
        ("lambda", "(size pine:tree)", "no declared type has the mark tree"),
        ("prolog", "answer(A,hut(B))", "ranges over"),
        ("prolog", "answer(A,sleeps(A,B,3))", "must be a constant"),
        ("funql", "answer(" + "max(count(" * 60 + "hut(all)" + "))" * 60 + ")", "its SQL is past the limit"),
        ("funql", "hut(all)", "not of the shape answer"),
        ("funql", "answer(intersection(" + ",".join(["hut(all)"] * 600) + "))", "past the limit of 1,000"),
    ],
)
def test_what_cannot_run_is_a_miss_even_where_the_answer_is_empty(mr, form, reason):
    empty = QUESTIONS["an unknown name"][1 + NOTATIONS.index(mr)]
    missed, left_out = score([form, empty], [empty, form], mr, **write_huts()).verdicts
    assert missed["execution_match"] is False
    assert left_out["execution_match"] is None and reason in left_out["reference_error"]


def test_a_value_is_a_parameter_and_no_part_of_the_query():
    write_huts()
    text = "x') OR 1; DROP TABLE hut --"
    query = LogicalForms(get_formalism("funql"), "huts.toml").query(f'answer(or(hutid("{text}"),called_2("{text}")))')
    assert "DROP" not in query.sql and query.parameters == [text, text]


@pytest.mark.parametrize(
    ("setting", "form"),
    [("most = 'inner'", "answer(most(hut(loc_2(valley(all)))))"), ("first_argument = 0", "answer(loc_0(hutid(oak)))")],
)
def test_funql_has_dialects(setting, form):
    engine = write_huts(f"{PREDICATES}[funql]\n{setting}")
    assert score([form], ["answer(valleyid(saas))"], "funql", **engine).summary["execution_match"] == 100


def test_a_quoted_number_is_text():
    write_huts()
    query = LogicalForms(get_formalism("prolog"), "huts.toml").query("answer(A,(called(A,'007'),beds(A,007)))")
    assert query.parameters == ["007", 7]


def test_a_score_counts_answers_and_names_the_predicates():
    predicted = ["answer(largest(hut(all)))", "answer(hut(all))", "answer(hut(all)", None]
    scores = score(predicted, ["answer(beds_2(10))"] * 4, "funql", **write_huts())
    assert [verdict["execution_match"] for verdict in scores.verdicts] == [True, False, False, False]
    changed = score(predicted, predicted[:1] * 4, "funql", **write_huts(PREDICATES.replace("> 25", "> 26")))
    assert "|predicates:huts-" in scores.summary["signature"] != changed.summary["signature"]


def test_a_slow_form_is_a_miss():
    slow = "answer(A,(" + ",".join(f"hut(X{number})" for number in range(14)) + ",hut(A)))"
    assert score([slow], ["answer(A,hut(A))"], "prolog", timeout=0.05, **write_huts()).summary["execution_match"] == 0


@pytest.mark.parametrize(
    ("mr", "form", "omitted", "message"),
    [
        ("funql", "answer(hut(all))", "predicates", "--predicates FILE"),
        ("funql", "answer(hut(all))", "database", "--database"),
        ("sql", "SELECT 1", "", "Leave out --predicates"),
        ("term", "hut()", "", "Only SQL and logical forms"),
    ],
)
def test_a_database_and_predicates_go_together(mr, form, omitted, message):
    with pytest.raises(MrkitError, match=message):
        score([form], [form], mr, **{name: path for name, path in write_huts().items() if name != omitted})
