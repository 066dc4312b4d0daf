"""SPARQL on generated queries, with pyoxigraph as the judge of what is valid and of what a query answers."""

import contextlib
import itertools
import random
import re
from collections import Counter

import pyoxigraph
import pytest

from mr_forms import FormError, get_formalism
from mr_forms.formalisms.sparql.reader import read_query
from mr_forms.scoring.matching import same_meaning

SPARQL = get_formalism("sparql")
SEA = "http://sea.example/"

# A word in lower case that names a rule is replaced by one of its choices. The first choice ends the recursion.
# There is no SERVICE, since pyoxigraph would call its address.
RULES = {
    "query": "select ¦ select ¦ select ¦ ASK dataset group ¦ CONSTRUCT { triples } WHERE group slice "
    "¦ CONSTRUCT WHERE { triples } ¦ DESCRIBE variable name group",
    "dataset": "¦ FROM name ¦ FROM NAMED name",
    "select": "SELECT repeats columns WHERE group order ¦ SELECT * group ¦ SELECT * group values "
    "¦ SELECT ?a ( aggregate AS new ) group GROUP BY ?a having ¦ SELECT variable group GROUP BY key key "
    "¦ SELECT ( aggregate AS new ) group",
    "repeats": "¦ DISTINCT",
    "columns": "?a ¦ ?a ?b ¦ ?b ?c ¦ ?a ( expression AS new )",
    "key": "variable ¦ STR ( variable ) ¦ ( STR ( expression ) AS ?z )",
    "having": "¦ HAVING ( aggregate > number )",
    "order": "¦ ORDER BY variable ¦ ORDER BY DESC ( expression ) variable",
    "slice": "¦ LIMIT 1000 ¦ OFFSET 0 LIMIT 2000",
    "aggregate": "COUNT ( * ) ¦ COUNT ( repeats variable ) ¦ SUM ( expression ) ¦ COUNT ( DISTINCT * )",
    "group": "{ triples } ¦ { triples pattern } ¦ { pattern triples } ¦ { triples . pattern . pattern } ¦ { select }",
    "pattern": "FILTER ( test ) ¦ OPTIONAL group ¦ MINUS group ¦ group UNION group ¦ group ¦ GRAPH ?g group "
    "¦ BIND ( expression AS new ) ¦ values ¦ FILTER NOT EXISTS group",
    "values": "VALUES variable { constant UNDEF } ¦ VALUES ( ?a ?c ) { ( name constant ) ( UNDEF constant ) }",
    "triples": "variable verb object ¦ variable verb object . triples ¦ subject verb object ; verb object , object",
    "subject": "variable ¦ variable ¦ name ¦ _:x ¦ [ predicate object ]",
    "object": "variable ¦ variable ¦ variable ¦ variable ¦ constant ¦ [ ] ¦ subject ¦ ( object )",
    "verb": "predicate ¦ predicate ¦ predicate ¦ ?p ¦ path",
    "path": "predicate ¦ ^ predicate ¦ path / path ¦ ( path | path ) ¦ ( path ) + ¦ ! ( predicate | ^ predicate )",
    "predicate": ":tows ¦ :crew ¦ a",
    "test": "expression comparator expression ¦ test && test ¦ ( test || test ) ¦ ! BOUND ( variable ) "
    "¦ variable IN ( constant , constant ) ¦ REGEX ( STR ( variable ) , string ) ¦ EXISTS group",
    "comparator": "= ¦ != ¦ < ¦ >=",
    "expression": "variable ¦ variable ¦ constant ¦ expression + number ¦ ( expression * expression ) ¦ variable -1 "
    "¦ IF ( test , expression , constant ) ¦ SUBSTR ( string , number )",
    "constant": "name ¦ number ¦ string ¦ true",
    "name": f":ark ¦ :tug ¦ <{SEA}yawl>",
    "number": "1 ¦ 2 ¦ 2.5 ¦ -1 ¦ 2e0",
    "string": "'ark' ¦ \"ark\" @en ¦ '''a'#b''' ¦ '1' ^^ :knots",
    "variable": "?a ¦ ?b ¦ ?c ¦ $a",
    "new": "?n ¦ ?m ¦ ?c",
}
CHOICES = {name: [choice.split() for choice in rule.split("¦")] for name, rule in RULES.items()}
VOCABULARY = sorted({word for choices in CHOICES.values() for choice in choices for word in choice} - set(RULES))


def generate(rng, word="query", depth=0):
    if word not in CHOICES:
        return [word]
    choice = CHOICES[word][0] if rng.random() < depth / 14 else rng.choice(CHOICES[word])
    return [token for part in choice for token in generate(rng, part, depth + 1)]


def damage(rng, tokens):
    """One token changed, dropped, or swapped with another."""
    tokens = list(tokens)
    one, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
    match rng.choice(["change", "drop", "swap"]):
        case "change":
            tokens[one] = rng.choice(VOCABULARY)
        case "drop":
            del tokens[one]
        case "swap":
            tokens[one], tokens[other] = tokens[other], tokens[one]
    return tokens


def written(tokens):
    return f"PREFIX : <{SEA}> " + " ".join(tokens)


@pytest.fixture(scope="module")
def store():
    rng, store = random.Random(0), pyoxigraph.Store()
    boats, objects = [":ark", ":tug", ":yawl"], [":ark", ":tug", ":yawl", "1", "2", "2.5", "'ark'", "'ark'@en"]
    facts = [" ".join(fact) for fact in itertools.product(boats, [":tows", ":crew", "a"], objects)]
    plain, named = (" . ".join(rng.sample(facts, 18)) for _ in range(2))
    store.load(f"PREFIX : <{SEA}> {plain} . :ark {{ {named} }}", pyoxigraph.RdfFormat.TRIG)
    return store


def is_valid(query):
    assert "SERVICE" not in query.upper()
    try:
        pyoxigraph.Store().query(query)
    except SyntaxError:
        return False
    except RuntimeError:  # it has read the query, but knows no such function
        pass
    return True


def fault(query):
    try:
        SPARQL.parse(query)
    except FormError as error:
        return error.reason
    return None


def answer(store, query):
    assert "SERVICE" not in query.upper()
    result = store.query(query)
    if isinstance(result, pyoxigraph.QueryBoolean):
        return bool(result)
    # A row is taken as a bag of values, since pyoxigraph orders the columns of `*` by their names.
    return Counter(tuple(sorted(re.sub(r"^_:.*", "_:", str(item)) for item in row if item)) for row in result)


def is_disputed(query):
    """Whether a query that is read has a corpus's spelling, or names a column twice, which only pyoxigraph forbids."""
    nodes = list(read_query(query).walk())
    kinds = Counter(node.type for node in nodes)
    functions = sum(node.type == "call" and node.parts[0].type == "BARE" for node in nodes)
    lists = [node.parts for node in nodes if node.type in ("projection", "resources")]
    names = [[part.text for item in items for part in item.parts[-1:] or [item]] for items in lists]
    has_twins = any(len(set(found)) < len(found) for found in names)
    has_commas = re.search(r"(SELECT|DISTINCT|BY)( [?$]\w| \([^{}]*\))+ ,", query)
    return kinds["loose_column"] or kinds["BARE"] > functions or has_commas or has_twins


def valid_queries(seed, count):
    rng = random.Random(seed)
    generated = (generate(rng) for _ in itertools.count())
    valid = (tokens for tokens in generated if len(tokens) < 90 and is_valid(written(tokens)))
    return list(itertools.islice(valid, count))


def test_generated_queries_are_valid_when_pyoxigraph_says_so():
    rng, verdicts = random.Random(1), Counter()
    for _ in range(500):
        query = written(generate(rng))
        verdicts[is_valid(query)] += 1
        assert SPARQL.reads(query) == is_valid(query), query
    assert min(verdicts[True], verdicts[False]) > 30


def test_damaged_queries_are_valid_when_pyoxigraph_says_so():
    rng, verdicts = random.Random(2), Counter()
    for tokens in valid_queries(2, 300):
        for query in (written(damage(rng, tokens)) for _ in range(4)):
            reason = fault(query)
            # pyoxigraph lets an aggregate stand in GROUP BY, which the standard does not.
            if "stand in GROUP BY" in reason if reason else is_disputed(query):
                continue
            verdicts[is_valid(query)] += 1
            assert (reason is None) == is_valid(query), query
    assert min(verdicts[True], verdicts[False]) > 80


def test_damage_that_changes_the_answer_is_never_equivalent(store):
    rng, changed = random.Random(3), 0
    for tokens in valid_queries(3, 200):
        query = written(tokens)
        for other in (written(damage(rng, tokens)) for _ in range(20)):
            if not (is_valid(other) and SPARQL.reads(other)):
                continue
            with contextlib.suppress(RuntimeError):  # an unknown function
                if answer(store, query) != answer(store, other):
                    changed += 1
                    assert not same_meaning(SPARQL, query, other), (query, other)
    assert changed > 50


# Every token of these carries meaning, but for those in `SPARE`. No two of their parts can trade places.
TIGHT_QUERIES = [
    "SELECT DISTINCT ?a ?b { ?a :tows + ?b OPTIONAL { ?a :crew ?c FILTER ( ?c - 1 > 2.5 ) } } ORDER BY ?c LIMIT 3",
    "SELECT ?a ( SUM ( DISTINCT ?b ) AS ?n ) FROM NAMED :ark { GRAPH ?g { ?a :crew ?b ; a ?g } } GROUP BY ?a",
    "CONSTRUCT { ?a :crew 'ark' @en } { ?a ^ :tows / a [ :crew '1' ^^ :knots ] MINUS { ?a :tows ( true ) } }",
]
SPARE = {"?n", "AS"}


@pytest.mark.parametrize("query", TIGHT_QUERIES)
def test_every_token_counts(query):
    tokens = query.split()
    places = [place for place, token in enumerate(tokens) if token not in SPARE]
    others = [[*tokens[:place], *tokens[place + 1 :]] for place in places]
    for place, new in itertools.product(places, ["?z", ":yawl", "7", "'yawl'", "@fr", "*", "<", "REDUCED", "MAX"]):
        others.append([*tokens[:place], new, *tokens[place + 1 :]])
    for one, other in itertools.combinations(places, 2):
        swapped = list(tokens)
        swapped[one], swapped[other] = tokens[other], tokens[one]
        others.append(swapped)
    read = [written(other) for other in others if other != tokens and SPARQL.reads(written(other))]
    assert len(read) > 40
    assert [other for other in read if same_meaning(SPARQL, written(tokens), other)] == []


def respell(rng, token):
    if token[0] in "?$":
        return rng.choice("?$") + "the_" + token[1:]
    if token[0] == ":":
        return rng.choice([f"<{SEA}{token[1:]}>", f"<{token[1:]}>", f"sea{token}"])
    if token.isupper():
        return rng.choice([token.lower(), token.title()])
    spellings = {
        "a": ["rdf:type"],
        "_:x": ["_:other"],
        "@en": ["@EN"],
        "'ark'": ['"ark"', "'''ark'''", r"'\u0061rk'"],
        "&&": ["AND"],
        "||": ["or"],
        ";": ["; ;"],
    }
    return rng.choice([token, *spellings.get(token, [])])


def test_respelled_queries_are_equivalent():
    rng = random.Random(4)
    for tokens in valid_queries(4, 300):
        spaced = "".join(respell(rng, token) + rng.choice([" ", "\n\t", " # it's {\r\n"]) for token in tokens)
        other = f"BASE <{SEA}dock> PREFIX sea: <./> {spaced}"
        assert SPARQL.reads(other), other
        assert same_meaning(SPARQL, written(tokens), other), other
        assert same_meaning(SPARQL, written(tokens), SPARQL.notation.tidy(other)), other


def test_triples_and_filters_come_in_any_order():
    rng = random.Random(5)
    for _ in range(100):
        parts = [generate(rng, "triples", 14) for _ in range(3)] + [generate(rng, "triples") for _ in range(2)]
        parts += [["FILTER", "(", "?a", "<", *generate(rng, "constant"), ")"] for _ in range(2)]
        one, other = (" . ".join(map(" ".join, rng.sample(parts, len(parts)))) for _ in range(2))
        assert same_meaning(SPARQL, f"SELECT ?a {{ {one} }}", f"SELECT ?a {{ {other} }}")
