import subprocess
import sys
from dataclasses import asdict

import evaluate
import pytest

import metric_iss
from mrkit.registering import METRIC_FOLDER
from support.forms import FIVE_FORMS


@pytest.fixture
def metric():
    return evaluate.load(str(METRIC_FOLDER))


def test_by_path(metric):
    expected = asdict(metric_iss.iss(FIVE_FORMS, "funql", k=2))
    assert metric.compute(references=FIVE_FORMS, mr="funql", k=2) == expected
    metric.add_batch(references=FIVE_FORMS[:4])
    metric.add(reference=FIVE_FORMS[4])
    assert metric.compute(mr="funql", k=2) == expected
    assert "Exploring the Secrets" in metric.citation


@pytest.mark.slow
def test_by_name_after_registering(mrkit):
    mrkit("register")
    code = f"import evaluate; print(evaluate.load('iss').compute(references={FIVE_FORMS}, mr='funql', k=2)['iss'])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "2.0"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"predictions": FIVE_FORMS, "mr": "funql"}, r"references=\["),
        ({"predictions": FIVE_FORMS, "references": FIVE_FORMS, "mr": "funql"}, r"references=\["),
        ({"references": FIVE_FORMS[0], "mr": "funql"}, r"references=\["),
        ({"references": [FIVE_FORMS], "mr": "funql"}, "one form a row"),
        ({"references": FIVE_FORMS}, "mr="),
        ({"references": FIVE_FORMS, "mr": "funql", "detla": 2}, "delta"),
    ],
)
def test_mistakes_say_what_to_pass(metric, arguments, message):
    with pytest.raises(ValueError, match=message):
        metric.compute(**arguments)
    assert metric.compute(references=FIVE_FORMS, mr="funql", k=2)["rows"] == 5
