"""SPARQL: what is read, what is refused and why, its tokens, and its tree for ISS."""

import pytest

from mr_forms import FormError, get_formalism, parse

SPARQL = get_formalism("sparql")
NOTATION = SPARQL.notation

STANDARD = [
    "BASE <http://boats.example/> PREFIX : <#> DESCRIBE :ark <tug>",
    "DESCRIBE * FROM <fleet> FROM NAMED <docks> { ?b :port ?p } LIMIT 2",
    "CONSTRUCT FROM <fleet> WHERE { ?b :port [ :name ?n ] }",
    "CONSTRUCT { _:b :holds (?b 2) } { _:b :holds ?b } ORDER BY ?b VALUES ?b { :ark UNDEF }",
    "CONSTRUCT { } { }",
    "ASK { VALUES ?b { :ark :tug :yawl } }",
    "SELECT*{?b<port>?p.?p<depth>1.e2,-.5,true.}",
    "SELECT REDUCED $b { GRAPH ?g { $b a :Boat } . SERVICE SILENT ?g { ?b :port () ;; } MINUS { } }",
    "SELECT (COUNT(DISTINCT*) AS ?n) (GROUP_CONCAT(DISTINCT ?b; separator='|') AS ?all) { ?b ?p ?o }",
    "SELECT ?k (SUM(?n) AS ?n) (?n / 2 AS ?half) { ?b :crew ?n } GROUP BY (STR(?b) AS ?k) HAVING (?k) (1)",
    "SELECT (:median(DISTINCT ?n) AS ?m) { ?b :crew ?n }",
    "ASK { ?b ^:owns/(:port|!(a|^:near))*/:name? ?n ; !() ?x ; :tows+1 }",
    "ASK { (1 [ :port ?p ] ()) . [ :name 'Ark' ] . [] :crew (?a) }",
    "ASK { _:b :port ?p FILTER(?p) _:b :crew 2 }",
    "ASK { { ?b :crew ?n } { BIND(1 AS ?n) } MINUS { ?b :age ?a } BIND(2 AS ?a) }",
    "ASK { { SELECT ?b { ?b :crew ?n } } BIND(1 AS ?n) }",
    "ASK { FILTER(+?a -1 * 2 <?b && ?c NOT IN () || !EXISTS { }) FILTER :seaworthy() VALUES () { () } }",
    r"ASK { :: :1.5 :a\.b\~%20c:d . FILTER: FILTER:x :caf\u00e9 . ?नाव :बंदरगाह·1 <?dock=1#(a)> }",
    'ASK { ?b :says \'\'\'it\'s\n"fine" # really\'\'\', """a "" b"""@en-GB, \'\\U0001F6A2\\t\'^^:flag }',
    "ASK { # a comment may hold ' and {\r?b :port ?p }",
]
VIRTUOSO_AND_CFQ = [
    "SELECT DISTINCT COUNT(?uri) WHERE { ?uri dbo:builder <http://dbpedia.org/resource/Vulcan_(yard)>. }",
    "SELECT COUNT(DISTINCT ?b AS ?b) WHERE { ?b dbo:builder ?y }",
    "SELECT Count(?b) as ?n WHERE { ?b dbo:builder ?y }",
    "SELECT (COUNT(?b)) WHERE { ?b dbo:builder ?y }",
    "SELECT COUNT DISTINCT ?x WHERE { ?x ns:boat.port ns:m.0k3p }",
    "SELECT DISTINCT xsd:date(?d) WHERE { dbr:Ark dbo:launched ?d }",
    "SELECT (?a - ?b) AS ?gap WHERE { dbr:Ark dbo:length ?a ; dbo:beam ?b }",
    "SELECT ?y, COUNT(?b) WHERE { ?b dbo:builder ?y } ORDER BY ?y, DESC(COUNT(?b))",
    "SELECT ?y WHERE { ?b dbo:builder ?y } ORDER BY DESC(COUNT(?b)) OFFSET 0 LIMIT 1",
    "SELECT ?y WHERE { ?b dbo:builder ?y } GROUP BY ?y Having COUNT(?b) = 2",
    "#MANUAL\nSELECT ?x WHERE { FILTER (!isLiteral(?x) OR lang(?x) = '' AND NOT(?x LIKE 'a%')) ?b ns:boat.name ?x .}",
    "select ?e where { ?e wdt:P31 wd:Q11446 . ?e wdt:P2043 ?m filter(?m > t1203) } order by desc(?m)limit 5",
    "SELECT count(*) WHERE {\n?x0 a ns:boat.boat .\n?x0 ^ns:boat.port|ns:a.b/ns:c.d M0 .\nFILTER ( ?x0 != M0 )\n}",
    "SELECT count ( * ) WHERE { M1 boat.owner|ns:boat.maker m_0k3p . FILTER ( M1 != M2 ) }",
    "ASK { ?boat from M0 ; year 1912 ; a order }",
]


@pytest.mark.parametrize("query", STANDARD + VIRTUOSO_AND_CFQ)
def test_a_query_is_read_and_tidying_keeps_it(query):
    tidy = NOTATION.tidy(query)
    assert parse(tidy, "sparql") == parse(query, "sparql")
    assert SPARQL.meaning(tidy) == SPARQL.meaning(query)
    assert NOTATION.is_balanced(query) and NOTATION.same(tidy, query)


@pytest.mark.parametrize(
    ("query", "reason", "culprit"),
    [
        ("SELECT ?b", "the form ends", ""),
        ("INSERT DATA { :ark :crew 8 }", "expected PREFIX, BASE, SELECT, CONSTRUCT, DESCRIBE or ASK", "INSERT"),
        ("PREFIX sea:side <x> ASK { }", "a prefix and its colon", "sea:side"),
        ("PREFIX 7: <x> ASK { }", "a prefix and its colon", "7:"),
        ("ASK { ?b :port ?p ?p :name ?n }", "expected", "?p :name"),
        ("ASK { ?b :port ?p . . }", "expected", ". }"),
        ("ASK { [] }", "expected", "}"),
        ("ASK { ?b _:p ?o }", "expected", "_:p"),
        (r"ASK { ?b :port :a\:b }", "expected", ":a"),
        ("ASK { ?b :port optional { ?b :crew ?n } }", "expected", "optional"),
        ("ASK { ?b :port ?p . order by ?p }", "expected", "order"),
        ("ASK { ?b :port ?p ; LIMIT 1 }", "expected", "LIMIT"),
        ("ASK { ?b :port ?p SELECT ?b { } }", "expected", "SELECT"),
        ("ASK { FILTER ?b }", "expected", "?b"),
        ("ASK { FILTER(_:b) }", "expected", "_:b"),
        ("ASK { FILTER(1 < 2 < 3) }", "expected", "< 3"),
        ("ASK { FILTER(?a<?b&&?b>2) }", "put a space after '<'", "<?b"),
        ("ASK { } LIMIT 1.5", "a whole number", "1.5"),
        ("ASK { } LIMIT 1 ORDER BY ?b", "expected", "ORDER"),
        ("ASK { ?b :name “Ark” }", "curly quote", "“"),
        ("ASK { ?b :name 'a\nb' }", "line break", "'a"),
        (r"ASK { ?b :name '\d' }", "no escape", "'"),
        (r"ASK { ?b :name '\uD83D' }", "no character", "'"),
        ("ASK { ?b :name 'Noah''s' }", "expected", "'s'"),
        ("ASK { ?b :name 'Ark'@7 }", "expected", "@7"),
        ("CONSTRUCT WHERE { ?b :port ?p FILTER(?p) }", "expected", "FILTER"),
        ("CONSTRUCT { ?b :port/:name ?n } { }", "property path", ":port"),
        ("ASK { _:b :port ?p OPTIONAL { _:b :crew 2 } }", "another pattern", "_:b :crew"),
        ("ASK { _:b :port ?p GRAPH ?g { } _:b :crew 2 }", "another pattern", "_:b :crew"),
        ("ASK { { _:b :port ?p } UNION { _:b :crew 2 } }", "another pattern", "_:b :crew"),
        ("ASK { { { } UNION { ?b :crew ?n } } BIND(1 AS ?n) }", "BIND needs a new variable", "?n)"),
        ("SELECT (1 AS ?n) { SELECT * { ?b :crew ?n } }", "AS needs a new variable", "?n)"),
        ("SELECT ?n (2 AS ?n) { }", "AS needs a new variable", "?n)"),
        ("SELECT (?n * 2) { ?b :crew ?n }", "needs a name", "?n *"),
        ("SELECT * { ?b :crew ?n } GROUP BY ?b", r"SELECT \* cannot", "*"),
        ("SELECT ?n { ?b :crew ?n } GROUP BY (?n + 1)", "not grouped", "?n {"),
        ("SELECT ?b (MAX(?n) AS ?most) { ?b :crew ?n }", "not grouped", "?b ("),
        ("ASK { FILTER(COUNT(?b) > 1) }", "cannot stand in FILTER", "COUNT"),
        ("SELECT (MAX(COUNT(?b)) AS ?n) { }", "cannot stand in another", "COUNT"),
        ("SELECT (AVG(?a, ?b) AS ?n) { }", "takes 1 argument, not 2", "AVG"),
        ("SELECT (SUM(*) AS ?n) { }", "only COUNT", "SUM"),
        ("SELECT (MIN(?a; SEPARATOR='') AS ?n) { }", "only GROUP_CONCAT", "MIN"),
        ("ASK { FILTER regex(?name) }", "takes 2 or 3 arguments, not 1", "regex"),
        ("ASK { FILTER(STR(DISTINCT ?b)) }", "only an aggregate", "STR"),
        ("ASK { FILTER(STR(?b AS ?c)) }", "AS cannot stand here", "?c"),
        ("ASK { FILTER BOUND(:ark) }", "takes a variable", "BOUND"),
        ("ASK { FILTER(?d < NOW) }", "is a function", "NOW"),
        ("ASK { FILTER contain(?a, 'b') }", "did you mean CONTAINS", "contain"),
        ("ASK { VALUES (?a ?b) { (1 2) (3) } }", "2, not 1", "(3)"),
        ("ASK { VALUES (?a ?a) { } }", "twice", "?a ?a"),
    ],
)
def test_a_fault_is_named_and_pointed_at(query, reason, culprit):
    with pytest.raises(FormError, match=reason) as caught:
        parse(query, "sparql")
    assert query[caught.value.position :].startswith(culprit)


@pytest.mark.parametrize(
    "query",
    [
        "ASK " + "{ " * 200 + "}" * 200,
        "ASK { FILTER(1" + " + 1" * 20_000 + ") }",
        "ASK { FILTER(1 -1" + " * 1" * 20_000 + ") }",
    ],
    ids=["groups", "sums", "products"],
)
def test_a_deep_query_is_refused(query):
    with pytest.raises(FormError, match="nested more deeply"):
        parse(query, "sparql")


@pytest.mark.parametrize(
    "tokens",
    [
        ["?b", "<http://boats.example/a#b(c)[d]'e>", '"""one " # two\n}"""', "@en"],
        ["?a", "<", "1", "||", "?b", ">", "2"],
        ["?a", "<=", "?b"],
        ["SELECT", "*", "{", "?नाव", "<p>", ":a\\#b", "'''''a'''", "^^", ":c", "}"],
        ["(", "1.e2", ",", "-.5", ")"],
    ],
)
def test_tokens_need_no_spaces(tokens):
    assert NOTATION.split("".join(tokens)) == tokens


def test_spaces_count_only_inside_strings():
    assert NOTATION.same("ASK{?b<p>'''a'''}", "ASK { ?b <p> '''a''' } # it's so")
    assert not NOTATION.same('ASK { ?b <p> """a " b""" }', 'ASK { ?b <p> """a "  b""" }')


@pytest.mark.parametrize(
    "text",
    ["M0", "wd:Q42", "-1.5", "<a#b>", "true", "FILTER", "union", "a", "_:b", "7up", "a:b%", "x.", "a b", "true.x"],
)
def test_a_bare_value_is_one_value(text):
    query = f"ASK {{ ?b :name {text} }}"
    values = [leaf.label for leaf in parse(query, "sparql").walk() if leaf.is_value] if SPARQL.reads(query) else []
    assert NOTATION.is_bare_value(text) == (values == [text])


@pytest.mark.parametrize(
    ("query", "template", "conditions"),
    [
        (
            "SELECT COUNT(DISTINCT ?b AS ?n) { GRAPH :fleet { ?b :port [ :name 'Cork'@en ] } }",
            "select(as(count(distinct($0)), $1), where(graph(<entity>, group(:port($0, $2), :name($2, <string>)))))",
            {":port(_, _)", ":name(_, <string>)"},
        ),
        (
            "CONSTRUCT { ?b a :Big } { ?b ^:owns/(:a|:b)+ ?n FILTER(?n -1 > 2 OR ?n IN (1, 2)) }",
            "construct(template(a($0, :Big)), where(^:owns/(:a|:b)+($0, $1), "
            "filter(||(>(-($1, <number>), <number>), in($1, <number>)))))",
            {"^:owns/(:a|:b)+(_, _)", ">(-(_, <number>), <number>)", "in(_, <number>)"},
        ),
        ("CONSTRUCT WHERE { ?b :port :Cork }", "construct(where(:port($0, <entity>)))", {":port(_, <entity>)"}),
        ("DESCRIBE :ark", "describe(<entity>)", set()),
    ],
)
def test_the_template_and_its_conditions(query, template, conditions):
    found = SPARQL.template(parse(query, "sparql"))
    assert str(found) == template
    assert set(SPARQL.conditions(found)) == conditions
