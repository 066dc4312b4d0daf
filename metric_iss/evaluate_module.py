"""ISS as a module of the `evaluate` library."""

from __future__ import annotations

from dataclasses import asdict, fields
from typing import Any

import datasets
import evaluate

from metric_iss.inputs import Settings
from metric_iss.metric import iss
from mr_forms import MrkitError
from mr_forms.errors import unknown
from mr_forms.formalism import listed

_OPTIONS = ["mr", "dialect", "groups", *(field.name for field in fields(Settings))]
_CITATION = """@inproceedings{li2022exploring,
  title = {Exploring the Secrets Behind the Learning Difficulty of Meaning Representations for Semantic Parsing},
  author = {Li, Zhenwen and Guo, Jiaqi and Liu, Qian and Lou, Jian-Guang and Xie, Tao},
  booktitle = {Proceedings of EMNLP},
  year = {2022},
}"""
_INPUTS = """
Args:
    references: the forms of a corpus, as a list of strings.
    mr: their formalism, such as "sql" or "funql", or the path of a Lark grammar.
    delta, k and the other options of `metric_iss.iss`.
Returns:
    iss, ci_low, ci_high, chance, pairs, templates, rows, skipped, coverage, size, depth, signature, sampled, warnings.
"""


def _checked(predictions: object, references: Any) -> list[str]:
    """`evaluate` would drop predictions, split a string into characters and turn a number into text."""
    if predictions is not None or references is None:
        raise MrkitError('ISS scores a corpus, not predictions. Pass its forms as references=[...], with mr="...".')
    forms = listed(references, "references")
    if strays := [form for form in forms if not isinstance(form, str | None)]:
        raise MrkitError(f"references must be a list of strings, but holds {strays[0]!r:.60}. Pass one form a row.")
    return [form or "" for form in forms]


class Iss(evaluate.Metric):  # type: ignore[misc]
    """Incremental structural stability: how much the forms' trees change when a question gains one constraint."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=Iss.__doc__,
            citation=_CITATION,
            inputs_description=_INPUTS,
            features=datasets.Features({"references": datasets.Value("string")}),
            license="MIT",
        )

    def add(self, *, prediction: object = None, reference: Any = None) -> None:
        """Add one form."""
        self.add_batch(predictions=prediction, references=[reference])

    def add_batch(self, *, predictions: object = None, references: Any = None) -> None:
        """Add a list of forms."""
        super().add_batch(references=_checked(predictions, references))

    def compute(self, *, predictions: object = None, references: Any = None, **options: Any) -> Any:
        """The score of `references`, or of the forms that were added."""
        if predictions is not None or references is not None or self.writer is None:
            references = _checked(predictions, references)
        if strays := [name for name in options if name not in _OPTIONS]:
            raise unknown("option", strays[0], _OPTIONS)
        if "mr" not in options:
            raise MrkitError('Name the formalism of the forms, such as mr="sql" or mr="funql".')
        return super().compute(references=references, **options)

    def _compute(self, references: Any, **options: Any) -> dict[str, Any]:
        return asdict(iss(references, **options))
