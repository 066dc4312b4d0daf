"""The grammar of dates meets its target, as `benchmarks/spoken_dates.py` measures it."""

import os
import runpy
from pathlib import Path

import pytest


@pytest.mark.corpora
def test_four_in_five_spoken_dates_are_right_and_few_are_wrong():
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "spoken_dates.py"))
    corpora = Path(os.environ["MRKIT_DATA_DIR"])
    answers = [answer for half in ("dev", "test") for answer in benchmark["spoken_answers"](corpora, half)]
    shares = benchmark["shares"](answers)
    assert shares["right"] >= 0.8
    assert shares["wrong"] <= 0.02
