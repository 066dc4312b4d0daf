"""The `mrkit` command. Each command imports what it needs when it runs, so that the light ones start at once."""

from __future__ import annotations

import gc
import io
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from mr_forms import MrkitError
from mrkit import __version__
from mrkit.cli import (
    choosing,
    data,
    experiments,
    inspecting,
    options,
    parsing,
    rewriting,
    scoring,
    sharing,
    shipping,
    training,
)
from mrkit.cli.output import StderrHandler, logger

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)

_PANELS: dict[str, list[Callable[..., None]]] = {
    "Choose a representation": [
        inspecting.inspect,
        choosing.iss,
        choosing.compare,
        choosing.explain,
        choosing.register,
    ],
    "Improve a representation": [rewriting.advise, rewriting.rewrite],
    "Train and use a parser": [training.train, parsing.parse, parsing.eval, scoring.score],
    "Ship a parser": [parsing.calibrate, shipping.export, shipping.serve],
    "Data, experiments and sharing": [experiments.reproduce, sharing.demo, sharing.publish],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_command)
app.add_typer(data.app, name="data", rich_help_panel="Data, experiments and sharing")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"mrkit {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Choose a meaning representation without training, and train one semantic parser for many."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # What mrkit prints, it reads back as UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    # Imports and trees make many objects and few cycles, so at its usual threshold the collector only costs time.
    gc.set_threshold(50_000)
    handler = StderrHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    given = sys.argv[1:] if arguments is None else arguments
    try:
        app(given, prog_name="mrkit")
    except MrkitError as error:
        print(f"Error: {error.worded(options.FIXES)}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.filename is None:
            raise
        print(f"Error: {os.fsdecode(error.filename)}: {error.strerror}.", file=sys.stderr)
        sys.exit(2)
    finally:
        logger.removeHandler(handler)
