"""The command line, serving, publishing and the papers' experiments."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mr_forms.version import VERSION as __version__

if TYPE_CHECKING:
    from datetime import date

    from pointer_parser.evaluation.evaluator import Evaluation
    from pointer_parser.runtime.parser import Parser

__all__ = ["__version__", "evaluate", "load_parser", "read_value", "train"]

# huggingface_hub reads this once, as it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

if sys.modules.get("transformers"):
    import pointer_parser  # noqa: F401  (it registers the parser with transformers)


def load_parser(
    folder: str | os.PathLike[str] = "base", device: str | None = None, lexicon: str | os.PathLike[str] | None = None
) -> Parser:
    """A checkpoint or an export, as a callable with the pipeline's options and fields. A Hub id will do too.

    By default it is the base that is installed with mrkit. `lexicon` is a file of known values.
    """
    from mrkit.extras import engine_of, require
    from pointer_parser.storage import loading

    found = loading.find_folder(folder)
    require(engine_of(found))
    return loading.load_parser(found, device, lexicon)


def train(tasks: Any, output: str | os.PathLike[str], recipe: Any = "laptop", **options: Any) -> dict[str, Any]:
    """Train a parser, save it in `output`, and return the record of the run.

    `tasks` is `{name: rows}`, where rows are a `Dataset`, a `DatasetDict`, a DataFrame, a list of dicts or a SOURCE.
    `options` are a SOURCE's, such as `mr` and `schema`, the recipe's, such as `steps`, and `start`, `lexicon`,
    `resume`, `skip_invalid`, `half`, `device` and `trackers`.
    """
    from mrkit.extras import require

    require("parser")
    from pointer_parser import training

    return training.train(tasks, output, recipe, **options)


def evaluate(model: str | os.PathLike[str], tasks: Any = (), **options: Any) -> dict[str, Evaluation]:
    """Score a checkpoint or an export on `tasks`, which are as for `train`. By default, on its held-out rows.

    `options` are a SOURCE's, and those of `mrkit eval`, such as `split`, `by` and `database`.
    """
    from mrkit.extras import engine_of, require

    require(engine_of(model))
    from pointer_parser import evaluation

    return evaluation.evaluate(model, tasks, **options)


def read_value(text: str, schema: Mapping[str, Any], now: date | str | None = None, language: str = "en") -> Any:
    """The value that all of the text gives under one argument's JSON Schema, or None.

    It takes a user's answer, after a program has asked for a `missing` argument. Dates are counted from `now`.
    """
    from pointer_parser.runtime.schema import values

    return values.read_value(text, schema, now, language)
