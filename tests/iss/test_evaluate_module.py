import subprocess
import sys
from dataclasses import asdict

import datasets
import evaluate
import pandas
import pyarrow
import pytest

import metric_iss
import metric_iss.evaluate_module
from mr_forms import MrkitError
from mrkit.registering import METRICS
from support.forms import FIVE_FORMS


@pytest.fixture
def metric():
    return evaluate.load(str(METRICS["iss"].folder))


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


@pytest.mark.parametrize(
    "table",
    [
        *(pandas.DataFrame, datasets.Dataset.from_dict, pyarrow.table, dict),
        lambda columns: datasets.Dataset.from_dict(columns).to_iterable_dataset(),
        lambda columns: columns["target"][0],
    ],
)
def test_the_names_of_columns_and_the_characters_of_a_string_are_no_forms(table):
    forms = ["answer(all)", "count(all)"]
    given = table({"utterance": ["rivers", "how many"], "target": forms})
    for call in [
        lambda: metric_iss.iss(given, "funql", skip_invalid=True),
        lambda: metric_iss.explain(forms, "funql", given),
        lambda: metric_iss.advise(given, "funql"),
        lambda: metric_iss.compare({"a": (forms, "funql"), "b": (given, "funql")}),
        lambda: metric_iss.evaluate_module.Iss().compute(references=given, mr="funql"),
    ]:
        with pytest.raises(MrkitError, match=r"list of (strings|forms)"):
            call()


def test_one_column_of_a_table_is_scored():
    columns = {"target": ["answer(all)", "count(all)"]}
    for table in (pandas.DataFrame(columns), datasets.Dataset.from_dict(columns)):
        assert metric_iss.iss(table["target"], "funql").rows == 2
