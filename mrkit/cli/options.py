"""The options that several commands share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Annotated, Any

from typer import Argument, Option

from mr_forms import errors
from mr_forms.errors import Cause

SOURCE_HELP = "`corpus[/config]`, or `[NAME=]FILE[,mr=…][,column=…][,dev=FILE][,test=FILE]`. `-` is standard input."
_FILES = "Reading files"

Mr = Annotated[str | None, Option(help="The formalism, such as sql or funql, or a .lark grammar.", metavar="NAME")]
SkipInvalid = Annotated[bool, Option("--skip-invalid", help="Leave out malformed rows, and count them.")]
Split = Annotated[str, Option(help="train, dev or test.")]
Model = Annotated[str, Argument(help="A parser's folder or Hub id: a checkpoint or an export.")]
Device = Annotated[str | None, Option(help="Where a checkpoint runs, such as cpu or cuda:1. By default a GPU, if any.")]
Lexicon = Annotated[
    str | None, Option(help="A file of known values, with the columns slot, value and perhaps synonym.")
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]

RecipeName = Annotated[
    str, Option("--recipe", help="laptop, best, plain, checkpoint, a paper-… recipe, or a .toml file.")
]
Encoder = Annotated[str | None, Option(help="A BERT- or RoBERTa-style encoder: a Hub id or a folder.")]
Steps = Annotated[int | None, Option(min=1, help="Train for this many steps.")]
Epochs = Annotated[float | None, Option(help="Train for this many passes over all rows.")]
MixedPrecision = Annotated[str | None, Option(help="no, fp16 or bf16.")]
Minutes = Annotated[float | None, Option(help="Fit the schedule to this many minutes.")]

# How a command's sources are read, as keywords for `parse_source`.
ReadingOptions = Mapping[str, Any]
_READING_FLAGS = {
    "mr": Mr,
    "dialect": Annotated[str | None, Option(help="The SQL dialect, such as postgres.", rich_help_panel=_FILES)],
    "column": Annotated[str | None, Option(help="The column of forms, by name or number.", rich_help_panel=_FILES)],
    "encoding": Annotated[str | None, Option(help="The encoding, if it is not UTF-8.", rich_help_panel=_FILES)],
    "delimiter": Annotated[str | None, Option(help="What parts cells, such as ; or tab.", rich_help_panel=_FILES)],
}
UNSET: ReadingOptions = MappingProxyType(dict.fromkeys(_READING_FLAGS))

# Where a mistake's fix is a flag. The other fixes are a SOURCE's options, which Python takes too.
FIXES = {
    **errors.FIXES,
    Cause.FORM_COLUMN: "Name or number it with --column, or with ,column= after the file: {choices}.",
    Cause.UNKNOWN_HEADER: "If so, name the column of forms with --column, or with ,column= after the file: {choices}.",
    Cause.FORMALISM: "Name the formalism with --mr NAME, or with ,mr=NAME after the file.",
    Cause.ENCODING: "Or name its encoding, such as {choices}, with --encoding.",
    Cause.DELIMITER: "Or name the delimiter with --delimiter.",
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer a flag for each reading option, and hand them to the command together, as its `reading`."""

    @functools.wraps(command)
    def gathering(**given: Any) -> None:
        reading = {name: given.pop(name, None) for name in _READING_FLAGS}
        command(**given, reading=reading)

    own = [item for item in inspect.signature(command, eval_str=True).parameters.values() if item.name != "reading"]
    flags = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _READING_FLAGS.items()
    ]
    gathering.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *flags]}
    return gathering
