"""mrkit's modules for `evaluate`, and putting them where `evaluate.load` looks when the Hub has no such module."""

from __future__ import annotations

import hashlib
import shutil
from pathlib import Path
from typing import NamedTuple

import metric_iss
import mr_forms.scoring
from mr_corpora.atomic import replacing


class Metric(NamedTuple):
    """`folder` has its card and its script. The rest is for a published copy."""

    folder: Path
    module: str
    class_name: str
    title: str
    summary: str
    example: str
    packages: tuple[str, ...]

    @property
    def script(self) -> Path:
        return self.folder / f"{self.folder.name}.py"


METRICS = {
    "iss": Metric(
        Path(metric_iss.__file__).with_name("iss"),
        "metric_iss.evaluate_module",
        "Iss",
        "Incremental structural stability",
        "How much the forms' trees change when a question gains one constraint. Lower predicts easier learning.",
        'references=forms, mr="funql"',
        ("mr_forms", "metric_iss"),
    ),
    "form_match": Metric(
        Path(mr_forms.scoring.__file__).with_name("form_match"),
        "mr_forms.scoring.evaluate_module",
        "FormMatch",
        "Form match",
        "Exact, equivalent and execution match, Smatch and slot scores for a semantic parser's predictions.",
        'predictions=predicted, references=gold, mr="sql"',
        ("mr_forms",),
    ),
}


def register_metrics() -> Path:
    from evaluate.config import HF_MODULES_CACHE, MODULE_NAME_FOR_DYNAMIC_MODULES

    cache = Path(HF_MODULES_CACHE, MODULE_NAME_FOR_DYNAMIC_MODULES, "metrics")
    for name, metric in METRICS.items():
        folder = cache / f"evaluate-metric--{name}" / hashlib.sha256(metric.script.read_bytes()).hexdigest()
        # Of several copies, the one with the newest script is loaded.
        with replacing(folder / metric.script.name) as draft:
            shutil.copyfile(metric.script, draft)
    return cache
