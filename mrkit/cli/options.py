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
from mrkit.cli.output import tables_as
from mrkit.formats import Format

SOURCE_HELP = "`corpus[/config]`, or `[NAME=]FILE[,mr=…][,column=…][,dev=FILE][,test=FILE]`. `-` is standard input."
_FILES = "Reading files"

Mr = Annotated[str | None, Option(help="The formalism, such as sql or funql, or a .lark grammar.", metavar="NAME")]
SkipInvalid = Annotated[bool, Option("--skip-invalid", help="Leave out malformed rows, and count them.")]
Split = Annotated[str, Option(help="train, dev or test.")]
Model = Annotated[str, Argument(help="A checkpoint's or an export's folder or Hub id, or `base`.")]
Device = Annotated[
    str | None, Option(help="Where torch runs, such as cpu, cuda:1 or mps. By default a GPU, if any, but not a Mac's.")
]
Lexicon = Annotated[
    str | None, Option(help="A file of known values, with the columns slot, value and perhaps synonym.")
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
_Format = Annotated[
    Format,
    Option("--format", case_sensitive=False, help="Of the tables. Unless it is text, all else goes to standard error."),
]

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

    return _with_flags(gathering, {name: (annotation, None) for name, annotation in _READING_FLAGS.items()}, "reading")


def with_format(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--format`, which holds for all that it hands to `print_table`."""

    @functools.wraps(command)
    def formatting(table_format: Format, **given: Any) -> None:
        if given.get("as_json") and table_format != Format.TEXT:
            raise errors.MrkitError("Give only one of --json and --format.")
        with tables_as(table_format):
            command(**given)

    return _with_flags(formatting, {"table_format": (_Format, Format.TEXT)})


def _with_flags(
    wrapper: Callable[..., None], flags: Mapping[str, tuple[Any, Any]], replaced: str = ""
) -> Callable[..., None]:
    """Show typer the parameters of the wrapped command, and `flags`, each with its annotation and default."""
    own = [item for item in inspect.signature(wrapper, eval_str=True).parameters.values() if item.name != replaced]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        for name, (annotation, default) in flags.items()
    ]
    wrapper.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *added]}
    return wrapper
