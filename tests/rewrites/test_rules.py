"""What each rewrite writes."""

import json

import pytest

from mr_forms import MrkitError, get_formalism
from mr_forms.rewrites import Chain, RestoreError, fit_rewrites, rewrite_names
from mr_forms.scoring.matching import same_meaning
from support.rewriting import fill_database, fitted, rows_in, sparql_rows, sql_rows

FROM_TO = "FROM trip t, port a, port b WHERE t.origin = a.id AND t.goal = b.id AND a.town = 'CORK' AND b.town = 'VIGO'"
NUMBERED = [f"ask(A,(kind{number}(A)))" for number in range(40)]
BY_FIRM = "FROM trip t, firm f WHERE t.firm = f.id AND f.code = 'BL'"


@pytest.mark.parametrize(
    ("names", "mr", "utterance", "form", "expected"),
    [
        (
            *("joins", "sql", "", f"SELECT t.id {FROM_TO}"),
            "SELECT trip.id WHERE origin.port.town = 'CORK' AND goal.port.town = 'VIGO'",
        ),
        ("joins", "sql", "", f"SELECT COUNT(*) {BY_FIRM}", "SELECT COUNT(*) FROM trip WHERE firm.code = 'BL'"),
        (
            *("joins", "sql", "", f"SELECT id FROM trip WHERE id NOT IN (SELECT t.id {BY_FIRM})"),
            "SELECT id FROM trip WHERE id NOT IN (SELECT trip.id WHERE firm.code = 'BL')",
        ),
        (
            *("joins", "sql", "", "SELECT f.id FROM firm f, trip t WHERE t.firm = f.id AND t.fare < 3"),
            "SELECT firm.id WHERE trip.fare < 3",
        ),
        (
            *("joins", "sql", "", "SELECT t.id " + FROM_TO.replace("origin", "goal")),
            "SELECT trip.id WHERE goal.port.town = 'CORK' AND goal.port_2.town = 'VIGO'",
        ),
        (
            *("joins,factor", "sql", "", f"SELECT t.id {BY_FIRM} AND t.fare = (SELECT MIN(t.fare) {BY_FIRM})"),
            "SELECT trip.id WHERE firm.code = 'BL' AND trip.fare = MIN(trip.fare)",
        ),
        (
            *("variables", "sql", "", "SELECT t.id FROM trip t, port a, port b WHERE a.id < b.id"),
            "SELECT trip.id FROM trip, port AS port_1, port AS port_2 WHERE port_1.id < port_2.id",
        ),
        (
            *("variables", "sql", "", "SELECT a.id FROM trip a WHERE EXISTS (SELECT 1 FROM trip b WHERE b.id > a.id)"),
            "SELECT trip.id FROM trip WHERE EXISTS (SELECT 1 FROM trip AS trip_inner WHERE trip_inner.id > trip.id)",
        ),
        (
            *("values", "sql", "from new ross at 6 pm", "SELECT id FROM t WHERE town = 'NEW ROSS' AND hour = 1800"),
            "SELECT id FROM t WHERE town = 'new ross' AND hour = '6 pm'",
        ),
        (
            *("order", "sql", "b then a", "SELECT x FROM t WHERE p = 'a' AND (q BETWEEN 'b' AND 'c')"),
            "SELECT x FROM t WHERE q BETWEEN 'b' AND 'c' AND p = 'a'",
        ),
        ("implied", "sql", "", "SELECT x FROM t WHERE p = 2 AND 1 = 1", "SELECT x FROM t WHERE p = 2"),
        (
            *("variables", "prolog", "", "answer(_7,(with(_7,F),const(F,Seaway)))"),
            "answer(A,(with(A,B),const(B,Seaway)))",
        ),
        (
            *("implied,factor", "prolog", "", "answer(A,(trip(A),to(A,B),const(B,c++)))"),
            "answer([to(_,const(_,c++))])",
        ),
        (
            *("order", "prolog", "to oban from cork", "answer(A,(from(A,B),to(A,C),const(C,oban),const(B,cork)))"),
            "answer(A,(to(A,C),const(C,oban),from(A,B),const(B,cork)))",
        ),
        ("values", "lambda", "blue line", "(with trip:t bl:with)", "(with trip:t blue_line:with)"),
        ("order", "term", "y then x", "f(1, a='x', b='y')", "f(1,b='y',a='x')"),
        ("order", "json", "y then x", '{"a": "x", "b": ["y", 1]}', '{"b": ["y", 1], "a": "x"}'),
        (
            *("implied,factor,order", "sparql", "which navy sold and raced M1 and M0"),
            "ASK { ?x0 a navy . ?x0 ship.raced M0 . ?x0 ship.raced M1 . ?x0 ship.sold M0 . ?x0 ship.sold M1 . "
            "FILTER (?x0 != M0) . FILTER (?x0 != M1) }",
            "ASK { ?x0 a navy . ?x0 ship.sold & ship.raced M1 & M0 }",
        ),
    ],
)
def test_rewritten_form(names, mr, utterance, form, expected):
    chain = fitted(names, mr, rows_in(mr))
    assert chain.apply(form, utterance) == expected
    assert same_meaning(get_formalism(mr), chain.undo(expected), form)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (
            "ask(A,(ship(A),in(A,B),port(B),near(B,C),const(C,id(cork,_))))",
            "ask([ship(_),in(_,[port(_),near(_,const(_,id(cork,_)))])])",
        ),
        ("ask(A,count(B,(ship(B),in(B,C),big(C)),A))", "ask([count([ship(_),in(_,[big(_)])],_)])"),
        ("ask(A,top(B,(ship(A),tons(A,B))))", "ask([top(A,(ship(_),tons(_,A)))])"),
        ("ask(A,(ship(A),\\+((in(A,B),port(B)))))", "ask([ship(_),\\+((in(_,[port(_)])))])"),
        ("ask(A,(in(A,B),port(B),owns(B,A)))", "ask([in(_,A),port(A),owns(A,_)])"),
        ("ask(A,(trip(A,_,B),const(B,cork)))", "ask(A,(trip(A,_,const(_,cork))))"),
        ("ask(A,(in(A,B),member(B,[cork,oban])))", "ask([in(_,[member(_,[cork,oban])])])"),
        ("ask(A,(by(A,D),const(D,D)))", "ask([by(_,const(_,D))])"),
    ],
    ids=["chain", "bound", "compared", "negated", "cycle", "anonymous", "list", "capital"],
)
def test_goals_take_the_place_of_their_variable(form, expected):
    chain = fit_rewrites("factor", "prolog", [form, *NUMBERED])
    assert chain.apply(form) == expected
    assert same_meaning(get_formalism("prolog"), chain.undo(expected), form)


@pytest.mark.parametrize(
    "form",
    [
        "SELECT t.id FROM trip t LEFT JOIN firm f ON t.firm = f.id WHERE f.code IS NULL",
        "SELECT t.id FROM trip t, firm f WHERE f.code = 'BL'",
        "SELECT t.id FROM trip t, firm f WHERE t.fare = f.id AND f.code = 'BL'",
        "SELECT t.id FROM trip t, firm f WHERE t.firm = f.id",
        "SELECT f.id  FROM firm f WHERE EXISTS (SELECT 1 FROM trip t WHERE t.firm = f.id)",
    ],
    ids=["outer", "cross", "unknown join", "unused table", "correlated"],
)
def test_joins_that_no_route_gives_back_are_left_alone(form):
    chain = fitted("joins", "sql", sql_rows())
    assert chain.apply(form) == chain.undo(form) == form


def test_a_database_adds_joins_that_no_row_uses(tmp_path):
    fill_database(tmp_path / "ships.db").close()
    rows, form = [("", f"SELECT t.id {BY_FIRM}")], "SELECT port.town WHERE land.name = 'EIRE'"
    with pytest.raises(RestoreError):
        fitted("joins", "sql", rows).undo(form)
    restored = fitted("joins", "sql", rows, database=tmp_path / "ships.db").undo(form)
    assert restored == "SELECT port.town FROM port, land WHERE port.land = land.id AND land.name = 'EIRE'"


def test_an_exception_to_a_rule_is_marked():
    chain, form = fitted("implied", "sparql", sparql_rows()), "ASK { ?x0 a navy . ?x0 ship.raced M0 }"
    assert chain.apply(form) == f"VERBATIM {form}"
    assert chain.undo(chain.apply(form)) == form


@pytest.mark.parametrize(
    ("names", "mr", "rows", "is_own"),
    [
        ("implied,factor,order", "sparql", sparql_rows(), True),
        ("joins,implied,factor,values", "sql", sql_rows(style="padded"), True),
        ("joins", "sql", sql_rows(style="on"), True),
        ("factor,variables", "prolog", rows_in("prolog"), True),
        ("order", "json", rows_in("json"), True),
        ("order", "prolog", rows_in("prolog"), False),
    ],
)
def test_whether_the_text_comes_back_up_to_the_names_of_variables(names, mr, rows, is_own):
    chain = fitted(names, mr, rows)
    rewritten = [(form, chain.apply(form, utterance)) for utterance, form in rows[:40]]
    assert sum(form != new for form, new in rewritten) > 10
    assert all(chain.is_same_text(form, chain.undo(new)) for form, new in rewritten) == is_own


def test_a_form_that_comes_back_with_other_names_is_not_the_users_own_text():
    forms = [f"answer(A,(ship(A),home(A,{name}),const({name},cork)))" for name in "HPQT"]
    chain = fit_rewrites("factor", "prolog", forms)
    assert all(chain.is_same_text(form, chain.undo(chain.apply(form))) for form in forms)
    assert sum(chain.returns_own_text(form, chain.apply(form)) for form in forms) <= 1


def test_aliases_come_back_as_the_rows_write_them():
    forms = [f"SELECT SHIPalias0.TONS FROM SHIP AS SHIPalias0 WHERE SHIPalias0.ID = {number};" for number in range(9)]
    assert fit_rewrites("joins", "sql", forms).undo("SELECT SHIP.TONS WHERE SHIP.ID = 3;") == forms[3]


def test_each_table_gets_its_usual_alias_back_unless_that_is_taken():
    forms = [f"SELECT s.tons FROM ship s, port p WHERE s.port = p.id AND p.id = {number}" for number in range(9)]
    forms += ["SELECT s.name FROM sea s, port p WHERE s.id = p.sea AND p.id = 1", "SELECT tons FROM ship"]
    chain = fit_rewrites("joins", "sql", forms)
    assert [chain.undo(chain.apply(form)) for form in forms] == forms
    assert "FROM ship s, port p, sea WHERE" in chain.undo("SELECT ship.tons WHERE sea.name = 'Irish'")


def test_a_stored_chain_rewrites_as_the_fitted_one_did_and_holds_no_utterance():
    rows = sql_rows()
    chain = fitted(rewrite_names("sql"), "sql", rows)
    stored = json.dumps(chain.to_data())
    rebuilt = Chain("sql", json.loads(stored))
    assert [rebuilt.apply(form, said) for said, form in rows[:60]] == [
        chain.apply(form, said) for said, form in rows[:60]
    ]
    assert "cheapest" not in stored and "trips" not in stored


def test_the_order_of_rows_does_not_count():
    one, other = (fitted(rewrite_names("sql"), "sql", sql_rows()[::step]).to_data() for step in (1, -1))
    assert one == other


@pytest.mark.parametrize(
    ("name", "mr", "message"),
    [
        ("jions", "sql", "Did you mean 'joins'"),
        ("joins", "funql", "does not suit funql. Choose from: implied, values, order"),
        ("order", "top", "no rewrite suits top"),
    ],
)
def test_wrong_names(name, mr, message):
    with pytest.raises(MrkitError, match=message):
        fit_rewrites(name, mr, ["f(x)"])


def test_a_chain_without_rewrites_changes_nothing():
    chain = fit_rewrites([], "top", ["[IN:A b ]"])
    assert chain.apply("[IN:A  c ]") == chain.undo("[IN:A  c ]") == "[IN:A  c ]"
