from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from mr_forms import MrkitError
from mr_forms.scoring import paired_test, score
from mr_forms.scoring.paired import randomisation_test


def scored(marks, **options):
    return score(["a(b)" if mark else "a(c)" for mark in marks], ["a(b)"] * len(marks), "funql", **options)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=40))
def test_shares_get_the_exact_mcnemar_test(pairs):
    baseline, system = map(scored, zip(*pairs, strict=True))
    wins, losses = pairs.count((False, True)), pairs.count((True, False))
    found = paired_test(baseline, system)["equivalent_match"]
    assert found["p_value"] == pytest.approx(binomtest(wins, wins + losses).pvalue if wins + losses else 1)
    assert (found["wins"], found["losses"]) == (wins, losses)
    assert found["difference"] == pytest.approx(system.summary["exact_match"] - baseline.summary["exact_match"])


@st.composite
def two_systems(draw):
    gold = draw(st.integers(1, 4))
    rights = [draw(st.integers(0, gold)) for _ in range(2)]
    return tuple((right, right + draw(st.integers(0, 2)), gold) for right in rights)


@given(st.lists(two_systems(), min_size=1, max_size=7))
@settings(max_examples=40)
def test_randomisation_is_near_the_share_of_all_swaps(pairs):
    def gap(swaps):
        sides = zip(*(pair[::-1] if swap else pair for pair, swap in zip(pairs, swaps, strict=True)), strict=True)
        one, other = ([*map(sum, zip(*side, strict=True))] for side in sides)
        return abs(one[0] / (one[1] + one[2]) - other[0] / (other[1] + other[2]))

    gaps = [gap(swaps) for swaps in product([False, True], repeat=len(pairs))]
    baseline, system = zip(*pairs, strict=True)
    found = randomisation_test(baseline, system)
    assert found == pytest.approx(sum(other >= gaps[0] - 1e-12 for other in gaps) / len(gaps), abs=0.02)
    assert found == randomisation_test(system[::-1], baseline[::-1])


def test_smatch_and_slots_are_tested():
    gold = ["(s / sleep :ARG0 (c / cat))"] * 10
    found = paired_test(score(["(s / sleep)"] * 10, gold, "amr"), score(gold, gold, "amr"))["smatch"]
    assert found["significant"] and found["difference"] == pytest.approx(100 / 3) and found["wins"] == 10
    gold = ["f(a=1, b=2)", "g()"]
    found = paired_test(score(gold, gold, "term"), score(["f(a=1)", "g()"], gold, "term"))
    assert (found["slot_f1"]["losses"], found["slot_f1"]["p_value"], found["intent_accuracy"]["p_value"]) == (1, 1, 1)


def test_other_references_are_refused():
    with pytest.raises(MrkitError, match="same references"):
        paired_test(scored([1]), scored([1, 1]))


def test_each_value_is_scored_as_its_rows_alone_would_be():
    predicted, gold = ["f(a=1)", "f(a=2)", "", "g(b=1)", "g()"], ["f(a=1)", "f(a=1)", "((", "g(b=1)", "f()"]
    found = score(predicted, gold, "term", by=["depth 10", "depth 2", "lost", " depth 2", None], skip_invalid=True)
    assert list(found.summary["by"]) == ["", "depth 2", "depth 10"]
    alone = score(predicted[1::2], gold[1::2], "term").summary
    assert found.summary["by"]["depth 2"] == {key: alone[key] for key in alone.keys() - {"skipped", "signature"}}
    assert list(scored([1, 0], by=["é", "e\N{COMBINING ACUTE ACCENT}"]).by) == ["é"]
    with pytest.raises(MrkitError, match="1 values of by for 5 references"):
        score(predicted, gold, "term", by=["a"])
