"""SPARQL: which queries are equivalent."""

import pytest

from mr_forms.scoring import score


def is_equivalent(one, other):
    summary = score([one, other], [other, one], "sparql").summary
    assert summary["equivalent_match"] in (0, 100)
    return summary["equivalent_match"] == 100


SAME_PATTERNS = [
    ("?b a :Boat", "$b <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> :Boat ."),
    ("?b rdf:type dbo:Ship", "?b a <http://dbpedia.org/ontology/Ship>"),
    (r'?b :name "Noah\u0027s\t\"ark\""@EN-gb', "?b :name '''Noah's\t\"ark\"'''@en-GB"),
    ("?b :name 'Ark'^^xsd:string ; :afloat TRUE", "?b :afloat 'true'^^xsd:boolean ; :name 'Ark'"),
    ("?b :crew 8 ; :draft 2.50", "?b :crew '+08'^^xsd:integer ; :draft 2.5"),
    ("?b :port :Cork, :Oslo ; :crew ?n", "?b :crew ?m . ?b :port :Oslo . ?b :port :Cork . ?b :port :Cork"),
    ("?b :port [ :name 'Cork' ]", "?p :name 'Cork' . ?b :port ?p"),
    ("?b :stops (:Cork)", "?b :stops _:s . _:s rdf:first :Cork ; rdf:rest ()"),
    ("?p ^:port ?b", "?b (:port) ?p"),
    ("?b (:port|:dock)/:name ?n", "?b (:dock|:port)/(:name) ?n"),
    ("?b :crew ?n FILTER(?n > 2 && ?n != 5)", "FILTER(5 != ?n) FILTER((2.0 < ?n)) ?b :crew ?n"),
    ("?b :crew ?n FILTER(?n -1 = 1e3 || ?n IN (- 1, 2))", "?b :crew ?n FILTER(?n IN (2, -1) OR ?n - 1.0 = 1000)"),
    (
        "?b :crew ?n OPTIONAL { ?b :age ?a } FILTER(!BOUND(?a))",
        "FILTER(!bound(?a)) ?b :crew ?n OPTIONAL { ?b :age ?a }",
    ),
    ("?b :crew ?n { ?b :port ?p }", "?b :port ?p ; :crew ?n"),
    ("{ ?b a :Tug } UNION { ?b a :Ark } ?b :crew 2", "?b :crew 2 { ?b a :Ark } UNION { ?b a :Tug }"),
    ("VALUES (?b ?n) { (:ark 8) (:tug UNDEF) } ?b :crew ?n", "?b :crew ?n VALUES (?n ?b) { (UNDEF :tug) (8 :ark) }"),
    ("?b :crew ?n { SELECT ?b { ?b :age ?n } }", "?b :crew ?n { SELECT ?b { ?b :age ?years } }"),
    ("?b a :Tug FILTER NOT EXISTS { ?b :port [] }", "?b a :Tug FILTER(!EXISTS { ?b :port _:p })"),
]
OTHER_PATTERNS = [
    ("?b :name 'Ark'@en", "?b :name 'Ark'"),
    ("?b :built '1912'^^xsd:gYear", "?b :built '1912'^^xsd:integer"),
    ("?b :crew '8'", "?b :crew 8"),
    ("?b :crew 8", "?b :crew 8.0"),
    ("?b :crew 10000000000000000000000000000001", "?b :crew 10000000000000000000000000000002"),
    ("?b :port <Cork>", "?b :port '<Cork>'"),
    ("?b :port :Cork", "?b :port :cork"),
    ("?b :port ns:Cork", "?b :port <ns:Cork>"),
    ("?b :crew ?n FILTER(STR(?n) = STR(2.50))", "?b :crew ?n FILTER(STR(?n) = STR(2.5))"),
    ("?b :crew ?n FILTER(?n / 2 = 1)", "?b :crew ?n FILTER(?n / 2.0 = 1)"),
    ("?b :crew ?n FILTER(:big(?n))", "?b :crew ?n FILTER(:Big(?n))"),
    ("?b :port|:dock ?p", "?b :port|:dock ?p, ?p"),
    ("?b :port/:near ?p", "?b :near/:port ?p"),
    ("?b !(^:port) ?p", "?p !(^:port) ?b"),
    ("?b :tows [], []", "?b :tows _:t, _:t"),
    ("?b :stops (:Cork :Oslo)", "?b :stops (:Oslo :Cork)"),
    ("?b a :Tug MINUS { ?b :crew 2 }", "MINUS { ?b :crew 2 } ?b a :Tug"),
    ("?b :crew ?n BIND(?n AS ?m) FILTER(?m)", "BIND(?n AS ?m) ?b :crew ?n FILTER(?m)"),
    ("OPTIONAL { ?b :port ?p } OPTIONAL { ?b :dock ?p }", "OPTIONAL { ?b :dock ?p } OPTIONAL { ?b :port ?p }"),
    ("?b a :Tug OPTIONAL { ?b :port ?p }", "?b a :Tug { OPTIONAL { ?b :port ?p } }"),
    ("?b :crew ?n FILTER(?n)", "?b :crew ?n { FILTER(?n) }"),
    ("?b :crew ?n OPTIONAL { ?b :age ?a FILTER(?n) }", "?b :crew ?n OPTIONAL { { ?b :age ?a FILTER(?n) } }"),
    ("?b :crew ?n { SELECT * { ?b :age ?n } }", "?b :crew ?n { SELECT * { ?b :age ?years } }"),
    ("VALUES (?b ?n) { (1 2) (3 4) }", "VALUES (?b ?n) { (1 4) (3 2) }"),
    ("SERVICE :fleet { ?b a :Tug }", "SERVICE SILENT :fleet { ?b a :Tug }"),
    ("SERVICE :fleet { ?b a :Tug }", "GRAPH :fleet { ?b a :Tug }"),
]


@pytest.mark.parametrize(("one", "other"), SAME_PATTERNS)
def test_two_spellings_of_a_pattern(one, other):
    assert is_equivalent(f"SELECT ?b {{ {one} }}", f"select ?b where {{ {other} }}")


@pytest.mark.parametrize(("one", "other"), OTHER_PATTERNS)
def test_two_patterns(one, other):
    assert not is_equivalent(f"SELECT ?b {{ {one} }}", f"SELECT ?b {{ {other} }}")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("BASE <http://e.org/a/b> PREFIX s: <../sea#> DESCRIBE s:x\\.y", "DESCRIBE <http://e.org/sea#x.y>"),
        ("BASE <app://e/a/> BASE <b/> DESCRIBE <c>", "DESCRIBE <app://e/a/b/c>"),
        ("PREFIX s: <x:1> PREFIX s: <x:2> PREFIX t: <x:3> DESCRIBE s:", "DESCRIBE <x:2>"),
        ("SELECT COUNT(DISTINCT ?b AS ?b) { ?b :crew 2 }", "SELECT (COUNT(DISTINCT ?x) AS ?n) { ?x :crew 2 }"),
        ("SELECT count ( * ) { M0 crew ?n }", "SELECT (COUNT(*) AS ?rows) { M0 crew [] }"),
        (
            "SELECT ?b (SUM(?n) AS ?n) { ?b :crew ?n } GROUP BY ?b ORDER BY ASC(?n) OFFSET 0 LIMIT 03",
            "SELECT ?b, SUM(?n) AS ?all { ?b :crew ?n } GROUP BY (?b) ORDER BY ?all LIMIT 3",
        ),
        ("CONSTRUCT WHERE { ?b :crew 2 ; a :Tug }", "CONSTRUCT { ?x a :Tug ; :crew 2 } { ?x :crew 2 ; a :Tug }"),
        ("SELECT ?bLabel { ?b :port ?p SERVICE :label { } }", "SELECT ?xLabel { ?x :port ?y SERVICE :label { } }"),
    ],
)
def test_two_spellings_of_a_query(one, other):
    assert is_equivalent(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("PREFIX s: <x:1> DESCRIBE s:ark", "PREFIX s: <x:2> DESCRIBE s:ark"),
        ("PREFIX dbo: <x:1> DESCRIBE dbo:Ship", "DESCRIBE dbo:Ship"),
        ("BASE <x://a/> SELECT (IRI('b') AS ?b) { }", "BASE <x://c/> SELECT (IRI('b') AS ?b) { }"),
        ("ASK FROM :fleet { ?b :crew 2 }", "ASK FROM NAMED :fleet { ?b :crew 2 }"),
        ("SELECT ?b ?n { ?b :crew ?n }", "SELECT ?n ?b { ?b :crew ?n }"),
        ("SELECT * { ?b :crew ?n }", "SELECT * { ?b :crew [] }"),
        ("SELECT (?n * 2 AS ?m) { ?b :crew ?n }", "SELECT (?n * 2.0 AS ?m) { ?b :crew ?n }"),
        ("SELECT ?b { ?b :crew ?n } ORDER BY ?b ?n", "SELECT ?b { ?b :crew ?n } ORDER BY ?n ?b"),
        ("SELECT ?b { ?b :crew ?n } LIMIT 0", "SELECT ?b { ?b :crew ?n }"),
        ("SELECT (GROUP_CONCAT(?b; SEPARATOR='') AS ?n) { }", "SELECT (GROUP_CONCAT(?b) AS ?n) { }"),
        ("CONSTRUCT { ?b :port [] } { ?b :crew 2 }", "CONSTRUCT { ?b :port ?p } { ?b :crew 2 }"),
        ("SELECT ?bLabel { ?b :port ?p SERVICE :label { } }", "SELECT ?pLabel { ?b :port ?p SERVICE :label { } }"),
    ],
)
def test_two_queries(one, other):
    assert not is_equivalent(one, other)


@pytest.mark.parametrize(
    "pattern",
    [
        " ".join(f"OPTIONAL {{ ?b :p{index} 1 }}" for index in range(1000)),
        "OPTIONAL { " * 140 + "?b :p 1" + " }" * 140,
        "FILTER EXISTS { " * 70 + "?b :p 1" + " }" * 70,
        "FILTER(" + "STR(" * 140 + "?b" + ")" * 141,
        "{ SELECT * " * 45 + "{ ?b :p 1 }" + " }" * 45,
        "FILTER(?b < 1e99999999999999999999 || ?b < " + "9" * 5000 + ")",
    ],
    ids=["long", "optional", "exists", "calls", "subqueries", "numbers"],
)
def test_a_query_within_the_limits_has_a_meaning(pattern):
    assert is_equivalent(f"ASK {{ {pattern} }}", f"ask {{ {pattern} }}")
