"""`score` as a module of the `evaluate` library."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import datasets
import evaluate

from mr_forms.errors import MrkitError, unknown
from mr_forms.formalism import listed
from mr_forms.registry import get_formalism
from mr_forms.scoring.measures import refuse_unequal, score

_OPTIONS = [*list(inspect.signature(score).parameters)[2:], "dialect"]
_OF_EVALUATE = set(inspect.signature(evaluate.EvaluationModule.__init__).parameters) - {"self", "kwargs"}
_INPUTS = """
Args:
    predictions: the predicted forms, as a list of strings.
    references: the right form for each.
    mr: their formalism, such as "sql" or "top", or the path of a Lark grammar.
    database and the other options of `mr_forms.scoring.score`. `evaluate.load` takes them too.
Returns:
    exact_match, equivalent_match, well_formed and, where they apply, execution_match, smatch, intent_accuracy,
    slot_precision, slot_recall and slot_f1, from 0 to 100; their intervals; rows, skipped and signature.
"""


def _checked(forms: Any, name: str) -> list[str]:
    """`evaluate` would split a string into characters, and turn a number into text."""
    if forms is None:
        raise MrkitError("Give both predictions=[...] and references=[...], as lists of strings.")
    # Trainer hands over an array of ids, which `listed` would take for a table.
    found = listed(forms.tolist() if hasattr(forms, "tolist") else forms, name)
    # An empty cell of a DataFrame is NaN, the one thing that differs from itself.
    found = ["" if form is None or (isinstance(form, float) and form != form) else form for form in found]
    if strays := [form for form in found if not isinstance(form, str)]:
        raise MrkitError(
            f"{name} must be a list of strings, but holds {strays[0]!r:.60}. "
            "Pass one form a row, and turn ids into text with batch_decode."
        )
    return found


def _known(options: Mapping[str, Any]) -> dict[str, Any]:
    if strays := [name for name in options if name not in _OPTIONS]:
        raise unknown("option", strays[0], _OPTIONS)
    return dict(options)


def _flat(summary: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Trainer's `log_metrics` fails on a list, and on None."""
    for name, figure in summary.items():
        if isinstance(figure, list):
            measure = name.removesuffix("_interval")
            yield from zip([f"{measure}_ci_low", f"{measure}_ci_high"], figure, strict=True)
        elif name == "by":
            yield name, {value: dict(_flat(own)) for value, own in figure.items()}
        elif figure is not None:
            yield name, figure


class FormMatch(evaluate.Metric):  # type: ignore[misc]
    """Whether predicted forms match their references: as text, in meaning, when run, and in part."""

    def __init__(self, config_name: str | None = None, **given: Any) -> None:
        """`evaluate.combine` hands each option of `compute` to every metric, so ours can be given here."""
        super().__init__(**{name: given.pop(name) for name in _OF_EVALUATE & given.keys()})
        self._options = _known(({"mr": config_name} if config_name else {}) | given)

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=FormMatch.__doc__,
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features(dict.fromkeys(["predictions", "references"], datasets.Value("string"))),
            license="MIT",
        )

    def add(self, *, prediction: Any = None, reference: Any = None, **plural: Any) -> None:
        """Add one prediction and its reference. `evaluate.combine` names them in the plural."""
        row = {"predictions": prediction, "references": reference} | plural
        self.add_batch(**{name: [form] for name, form in row.items()})

    def add_batch(self, *, predictions: Any = None, references: Any = None) -> None:
        """Add a list of predictions, and their references."""
        predictions, references = _checked(predictions, "predictions"), _checked(references, "references")
        refuse_unequal(predictions, references)
        super().add_batch(predictions=predictions, references=references)

    def compute(self, *, predictions: Any = None, references: Any = None, **options: Any) -> Any:
        """The scores of these predictions, and of any that were added."""
        options = self._options | _known(options)
        if "mr" not in options:
            raise MrkitError('Name the formalism of the forms, such as mr="sql" or mr="funql".')
        options["mr"] = get_formalism(options["mr"], options.pop("dialect", None))
        if predictions is not None or references is not None or self.writer is None:
            self.add_batch(predictions=predictions, references=references)
        return super().compute(**options)

    def _compute(self, predictions: list[str], references: list[str], **options: Any) -> dict[str, Any]:
        return dict(_flat(score(predictions, references, **options).summary))
