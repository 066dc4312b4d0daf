"""The tree, template and conditions that each formalism gives."""

import pytest

from mr_forms import get_formalism, parse


def template(mr, form):
    formalism = get_formalism(mr)
    return formalism.template(formalism.parse(form))


def conditions(mr, form):
    return set(get_formalism(mr).conditions(template(mr, form)))


@pytest.mark.parametrize(
    ("mr", "form", "expected"),
    [
        ("funql", "answer(city(cityid('cork', _)))", "answer(city(cityid(<string>, _)))"),
        ("funql", "at(2031-01-02, 10:30, 1030, all)", "at(<datetime>, <datetime>, <number>, all)"),
        ("lambda", "(lambda $7 e (and (boat $7) (in $7 cork:_ci)))", "lambda($0, and(boat($0), in($0, <_ci>)))"),
        ("lambda", "(lambda $0:e (boat:<e,t> $0))", "lambda($0, boat($0))"),
        ("prolog", "answer(X,((a(X),b(X)),c(X)))", "answer($0, ,(a($0), b($0), c($0)))"),
        ("prolog", "answer(A,const(A,Tivoli))", "answer($0, const($0, <string>))"),
        ("prolog", "answer(A,const(A,client/server))", "answer($0, const($0, <string>))"),
        ("sql", "select B.Name from BOAT b", "select(boat#0.name, from(boat#0))"),
        ("sql", "SELECT a FROM t WHERE b IN (1, 2, 'x')", "select(a, from(t#0), where(in(b, <number>, <string>)))"),
        ("sql", "SELECT a FROM t WHERE b > DATE '2031-01-02'", "select(a, from(t#0), where(>(b, <datetime>)))"),
        ("sql", 'SELECT a FROM t WHERE b = "x"', "select(a, from(t#0), where(=(b, <string>)))"),
        ("sql:postgres", 'SELECT a FROM t WHERE b = "x"', "select(a, from(t#0), where(=(b, x)))"),
        ("top", "[IN:PLAY put on [SL:SONG la mer ] now ]", "IN:PLAY(SL:SONG(<string>))"),
        ("overnight", "(call SW.filter en.boat (string owner) en.person.ines)", "filter(en.boat, owner, <en.person>)"),
        (
            "nlmaps",
            "query(nwr(keyval('shop','bakery')),qtype(count))",
            "query(nwr(keyval(shop, <string>)), qtype(count))",
        ),
        ("amr", "(i / i)", "i"),
        ("amr", "(a / ask-01 :ARG0 p :ARG2 (p / person))", "ask-01(:ARG0($0), :ARG2(person($0)))"),
        ("amr", "(a / aid-01 :ARG0 (b / boy :ARG1-of a))", "aid-01($0, :ARG0(boy(:ARG1-of($0))))"),
        ("amr", "(a / aid-01 :mod - :mod -)", "aid-01(:mod(-), :mod(-))"),
        (
            "sparql",
            "SELECT ?b WHERE { ?b a boat . ?b owner M3 }",
            "select($0, where(a($0, boat), owner($0, <entity>)))",
        ),
        ("term", "find(stars=[4, 5], by=price)", "find(stars=([](<number>)), by=(price))"),
        ("sexpr", "(play (artist guns n' roses))", "play(artist(<string>))"),
        ("json", '{"name": "go", "arguments": {"name": "x"}}', "{}(name(go), arguments({}(name(<string>))))"),
    ],
)
def test_template(mr, form, expected):
    assert str(template(mr, form)) == expected


@pytest.mark.parametrize(
    ("mr", "form", "expected"),
    [
        ("funql", "answer(intersection(a(all), b('x')))", {"answer", "a", "b(<string>)"}),
        ("lambda", "(lambda $0 e (_and (a $0) (b $0 x:_ci)))", {"lambda", "a", "b(<_ci>)"}),
        ("prolog", "answer(A,(a(A),const(A,3)))", {"answer", "a", "const(<number>)"}),
        ("sql", "SELECT a FROM t, u WHERE t.a = u.a AND 1 = 1 AND u.b < 3", {"u.b < <number>"}),
        ("sql", "SELECT a FROM t WHERE a = (SELECT MAX(a) FROM t WHERE b = 'x')", {"a = …", "b = <string>"}),
        ("sql-strict", "SELECT a FROM t GROUP BY b ORDER BY c", {"select a", "group by b", "order by c"}),
        ("top", "[IN:PLAY [SL:SONG la mer ] ]", {"IN:PLAY", "IN:PLAY › SL:SONG"}),
        ("amr", "(s / sail-01 :ARG0 (b / boy))", {"sail-01", ":ARG0 boy"}),
        ("sparql", "ASK { ?x owner M0 . FILTER (?x != M1) }", {"owner(_, <entity>)", "!=(_, <entity>)"}),
        ("json", '{"tool": "go", "args": {"to": ["a"]}}', {"tool: go", "args.to[]: <string>"}),
    ],
)
def test_conditions(mr, form, expected):
    assert conditions(mr, form) == expected


AWKWARD_VALUES = ["a (b), c", ":)", "1/2", "O'Hare", "x ] } ; -- y", "Zürich 東京", "# not a comment"]
HOLDERS = {
    "funql": lambda text: f'answer(cityid("{text}"))',
    "prolog": lambda text: "answer(A,const(A,'{}'))".format(text.replace("'", "''")),
    "lambda": lambda text: f'(named $0 "{text}")',
    "sql": lambda text: "SELECT a FROM t WHERE b = '{}'".format(text.replace("'", "''")),
    "nlmaps": lambda text: f"query(nwr(keyval('name','{text}')),qtype(count))",
    "amr": lambda text: f'(s / say-01 :ARG1 "{text}")',
    "sparql": lambda text: f'ASK {{ ?x name "{text}" }}',
    "term": lambda text: f'find(name="{text}")',
    "sexpr": lambda text: f'(find "{text}")',
    "json": lambda text: f'{{"city": "{text}"}}',
}


@pytest.mark.parametrize("mr", HOLDERS)
@pytest.mark.parametrize("text", AWKWARD_VALUES)
def test_a_value_is_one_leaf_whatever_it_holds(mr, text):
    assert [node.label for node in parse(HOLDERS[mr](text), mr).walk() if node.is_value] == [text]
    assert template(mr, HOLDERS[mr](text)) == template(mr, HOLDERS[mr]("plain"))


@pytest.mark.parametrize("number", ["-3", "2.50", "1e-3", "-1.5E+10"])
@pytest.mark.parametrize(
    ("mr", "form"),
    [
        ("funql", "above(N)"),
        ("prolog", "above(A,N)"),
        ("lambda", "(above $0 N)"),
        ("sql", "select a from t where b > N"),
        ("amr", "(h / high :quant N)"),
        ("sparql", "ask { ?x height N }"),
        ("term", "above(N)"),
        ("sexpr", "(above N)"),
        ("json", '{"above": N}'),
    ],
)
def test_numbers(mr, form, number):
    assert template(mr, form.replace("N", number)) == template(mr, form.replace("N", "7"))


@pytest.mark.parametrize(
    "variant",
    [
        "select X.A from T x where X.B = 2 and (X.C = 'q' and X.D < 9);",
        'SELECT t.a -- the name\nFROM t WHERE (t.b = 1 AND t.c = "z") /* and */ AND t.d < -1',
        "SELECT `t`.`a` FROM `t` WHERE `t`.b = 1 AND t.c = 'z' AND t.d < 3",
    ],
)
def test_sql_spelling_vanishes(variant):
    assert template("sql", variant) == template("sql", "SELECT t.a FROM t WHERE t.b = 1 AND t.c = 'z' AND t.d < 3")


def test_one_alias_for_different_tables():
    reused = "SELECT x.a FROM t x WHERE x.a IN (SELECT x.b FROM u x) AND x.c IN (SELECT x.d FROM v x)"
    distinct = "SELECT p.a FROM t p WHERE p.a IN (SELECT q.b FROM u q) AND p.c IN (SELECT r.d FROM v r)"
    assert template("sql", reused) == template("sql", distinct)
    assert "u#0.b" in str(template("sql", reused))


def test_names_of_common_tables_and_outputs_vanish():
    form = "WITH {0} AS (SELECT COUNT(*) AS {1} FROM t) SELECT {1} FROM {0} UNION SELECT b FROM u"
    assert template("sql", form.format("w", "n")) == template("sql", form.format("totals", "amount"))


@pytest.mark.parametrize(
    ("mr", "form", "joint", "part"),
    [
        ("sql", "SELECT a FROM t WHERE {}", " AND ", "c{} = 1"),
        ("prolog", "answer(A,({}))", ",", "p{}(A)"),
        ("sparql", "ASK {{ FILTER ({}) }}", " && ", "?x > {}"),
    ],
)
def test_long_is_not_deep(mr, form, joint, part):
    tree = parse(form.format(joint.join(map(part.format, range(2000)))), mr)
    assert tree.depth <= 6
    assert max(len(node.children) for node in tree.walk()) == 2000
