import random

import penman
import pytest
from smatchpp.align import GraphAligner
from smatchpp.score import IDTripleMatcher
from smatchpp.solvers import ILP

from mr_forms import MrkitError
from mr_forms.scoring import score

WANTING = "(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))"


def random_graph(rng, size, name):
    """Few concepts and roles, so that many alignments are nearly as good as the best."""
    names = [f"{name}_{index}" for index in range(size)]
    triples = [(node, ":instance", rng.choice(["ant", "bee", "cat"])) for node in names]
    ends = [(rng.choice(names[:index]), names[index]) for index in range(1, size)]
    ends += [rng.sample(names, 2) for _ in range(size // 3)]
    triples += sorted({(source, rng.choice([":ARG0", ":ARG1"]), target) for source, target in ends})
    return penman.Graph([*triples, (rng.choice(names), ":polarity", "-")])


def test_smatch_is_f1_over_all_triples():
    prediction = "(x / want-01 :ARG0 (y / girl) :ARG1 (z / go-02))"
    # Shared: the top, two concepts and two edges, of 6 and 7 triples.
    assert score([prediction], [WANTING], "amr").summary["smatch"] == pytest.approx(200 * 5 / 13)
    assert score([prediction, "("], [WANTING] * 2, "amr").summary["smatch"] == pytest.approx(200 * 5 / 20)


@pytest.mark.parametrize(
    ("prediction", "reference", "triples"),
    [
        ("(a / ant)", "(b / bee)", (1, 2, 2)),
        ("(a / ant :ARG0 a)", "(b / bee :ARG0 b)", (2, 3, 3)),
        ("(a / ant :ARG0 a)", "(a / ant :ARG0 (b / ant))", (2, 3, 4)),
        ("(b / boy :ARG0-of (g / go-02))", "(g / go-02 :ARG0 (b / boy))", (3, 4, 4)),
        ("(a / ant :mod (b / big))", "(a / ant :domain-of (b / big))", (4, 4, 4)),
    ],
)
def test_shared_triples(prediction, reference, triples):
    assert score([prediction], [reference], "amr").verdicts[0]["triples"] == triples


def test_the_optimum_agrees_with_smatchpp():
    rng = random.Random(0)
    for _ in range(40):
        one, other = (random_graph(rng, rng.randint(2, 9), name) for name in ("aa", "bb"))
        triples = ([*graph.triples, (graph.top, ":top", "top")] for graph in (one, other))
        *_, (shared, _) = GraphAligner(IDTripleMatcher(), ILP()).align(*triples, one.variables(), other.variables())
        [verdict] = score([penman.encode(one)], [penman.encode(other)], "amr", timeout=600).verdicts
        assert verdict["triples"] == (round(shared), len(one.triples) + 1, len(other.triples) + 1)


def test_rows_that_run_out_of_time_are_counted_apart(mrkit, write):
    rng = random.Random(0)
    one, other = (penman.encode(random_graph(rng, 60, "n"), indent=None) for _ in range(2))
    scores = score([WANTING, one], [WANTING, other], "amr", timeout=1e-6)
    assert (scores.summary["smatch"], scores.summary["smatch_timeouts"]) == (100, 1)
    assert scores.summary["smatch_at_least"] < 100
    assert (scores.verdicts[1]["triples"], scores.verdicts[1]["equivalent_match"]) == (None, False)

    files = write("predicted.txt", one), write("gold.txt", other)
    assert "1 rows ran out of time" in mrkit("score", *files, "--mr", "amr", "--timeout", 1e-6).err
    assert mrkit.json("score", *files, "--mr", "amr", "--timeout", 1e-6)["smatch"] is None


def test_graphs_too_large_to_align_are_counted_apart():
    one, other = ("(a / and" + "".join(f" :ARG1 (n{i} / {noun})" for i in range(600)) + ")" for noun in ("ant", "bee"))
    assert score([one], [other], "amr", timeout=600).summary["smatch_timeouts"] == 1


def test_what_smatch_overlooks_still_counts_for_equivalence():
    [verdict] = score(['(n / name :op1 "us")'], ['(n / name :op1 "US")'], "amr").verdicts
    assert (verdict["triples"], verdict["equivalent_match"]) == ((3, 3, 3), False)


@pytest.mark.parametrize("seconds", [0, -1, float("nan")])
def test_a_time_limit_is_positive(seconds):
    with pytest.raises(MrkitError, match="above 0 seconds"):
        score([WANTING], [WANTING], "amr", timeout=seconds)
