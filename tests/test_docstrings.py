import doctest
import importlib
import pkgutil

import pytest


@pytest.mark.parametrize("name", ["mr_forms", "mr_corpora", "metric_iss", "pointer_parser"])
def test_examples_in_docstrings_hold(name):
    found = pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in found]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 0
