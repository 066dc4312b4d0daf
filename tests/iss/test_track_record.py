"""What `compare` and `advise` say of how often a gap in ISS was borne out."""

import pytest

from metric_iss import advise, compare, track_record
from metric_iss.track_record import ALIGNED, OWN_PAIRS, REWRITES, borne_out
from support.candidates import example


@pytest.fixture(autouse=True)
def record(monkeypatch):
    def bands(first):
        return [{"better": better, "worse": 2, "alike": 1} for better in range(first, first + 3)]

    made_up = {OWN_PAIRS: bands(10), ALIGNED: bands(20), REWRITES: bands(30)}
    monkeypatch.setattr(track_record, "recorded", lambda: made_up)
    return made_up


@pytest.mark.parametrize(("lower", "band", "better"), [(95, "under 10%", 10), (90, "10% to 30%", 11), (0, "30%", 12)])
def test_the_size_of_a_gap_chooses_its_band(lower, band, better):
    [sentence] = borne_out(OWN_PAIRS, lower, 100)
    assert f"lower by {band}" in sentence and f"for {better + 3} pairs" in sentence
    assert f"better in {better}, worse in 2, and about as well in 1." in sentence


def test_nothing_is_said_of_a_tie_or_of_a_band_without_pairs(record):
    record[ALIGNED][2] = {"better": 0, "worse": 0, "alike": 0}
    assert borne_out(OWN_PAIRS, 99.9, 100) == borne_out(OWN_PAIRS, 0, 0) == borne_out(ALIGNED, 1, 2) == []


@pytest.mark.parametrize(("aligned", "better"), [(False, 12), (True, 22)])
def test_compare_quotes_the_record_of_its_own_way_of_measuring(aligned, better):
    comparison = compare({mr: example(mr) for mr in ("sql", "funql")}, aligned=aligned)
    assert "that of funql" in comparison.verdict[-1] and f"better in {better}," in comparison.verdict[-1]
    assert f"better in {better}," in comparison.to_html()


def test_advice_quotes_the_record_of_rewrites():
    sql = example("sql")
    found = advise(sql.forms, "sql", sql.utterances)
    assert "better in 32," in found.verdict[-2] and "better in 32," in found.to_html()
    assert "differ only by rewrites" in found.verdict[-2]
