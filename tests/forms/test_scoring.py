import itertools
import random

import pytest

from mr_forms import MrkitError, Tree, variable
from mr_forms.scoring import score
from mr_forms.scoring.matching import equivalent
from mr_forms.version import VERSION


@pytest.mark.parametrize(
    ("mr", "prediction", "reference", "exact", "same"),
    [
        ("funql", "a( b ( 'x' ) )", "a(b('x'))", True, True),
        ("funql", "a('x  y')", "a('x y')", False, False),
        ("prolog", "answer(X,(b(Y),a(X,Y)))", "answer(A,(a(A,B),b(B)))", False, True),
        ("prolog", "answer(A,(a(B,A),b(B)))", "answer(A,(a(A,B),b(B)))", False, False),
        ("lambda", "(lambda $v0 e (and (b $v0) (a $v0)))", "(lambda $0 e (and (a $0) (b $0)))", False, True),
        ("sql", "select x.a from t x where c = 2 and b = 1", "SELECT t.a FROM t WHERE b = 1 AND c = 2", False, True),
        ("sql", "SELECT b, a FROM t", "SELECT a, b FROM t", False, False),
        ("sql", "SELECT a FROM t WHERE b = 'X'", "SELECT a FROM t WHERE b = 'x'", False, False),
        ("sparql", "ASK { ?y q M1 . ?x p ?y }", "ASK { ?a p ?b . ?b q M1 }", False, True),
        ("json", '{"b": 2, "a": 1}', '{"a": 1, "b": 2}', False, True),
        ("amr", "(x / go-02 :time (y / now) :ARG0 (z / i))", "(g / go-02 :ARG0 (i / i) :time (n / now))", False, True),
    ],
)
def test_exact_and_equivalent_match(mr, prediction, reference, exact, same):
    [verdict] = score([prediction], [reference], mr).verdicts
    assert (verdict["exact_match"], verdict["equivalent_match"]) == (exact, same)


def test_equivalence_agrees_with_trying_every_renaming():
    rng, outcomes = random.Random(0), set()

    def graph(edges):
        return Tree("and", tuple(Tree("edge", (variable(a), variable(b))) for a, b in edges))

    for _ in range(300):
        one, other = ([rng.choices("abcd", k=2) for _ in range(3)] for _ in range(2))
        renamings = (dict(zip("abcd", order, strict=True)) for order in itertools.permutations("abcd"))
        expected = any(sorted([to[a], to[b]] for a, b in one) == sorted(other) for to in renamings)
        assert equivalent(graph(one), graph(other), {"and"}) == expected
        outcomes.add(expected)
    assert outcomes == {True, False}


def test_malformed_and_empty_predictions_are_misses():
    summary = score(["a(x)", "", "a(", "b(x)"], ["a(x)"] * 4, "funql").summary
    assert (summary["rows"], summary["exact_match"], summary["well_formed"]) == (4, 25, 50)
    assert summary["exact_match_interval"] == pytest.approx([4.56, 69.94], abs=0.01)


def test_lengths_must_agree():
    with pytest.raises(MrkitError, match="1 predictions for 2 references"):
        score(["a(x)"], ["a(x)", "b(x)"], "funql")


def test_a_signature_names_the_formalism_and_the_version(mrkit, write):
    assert score(["a(x)"], ["a(x)"], "funql").summary["signature"] == f"score|mr:funql|version:{VERSION}"
    assert "|skip-invalid|" in score(["a(x)"] * 2, ["a(x)", "a("], "funql", skip_invalid=True).summary["signature"]
    forms = write("forms.txt", "a(x)\n")
    assert mrkit("score", forms, forms, "--mr", "funql").out.endswith(f"\nscore|mr:funql|version:{VERSION}\n")
