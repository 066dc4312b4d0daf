"""`mrkit export` and `serve`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mrkit.cli import options
from mrkit.cli.output import print_json
from mrkit.extras import engine_of, needing


def export(
    model: Annotated[str, Argument(help="A checkpoint's folder or Hub id.")],
    output: Annotated[Path, Option(help="A new or empty folder for the export.")],
    as_float: Annotated[bool, Option("--float", help="Keep float32 weights, in place of int8.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Write a parser as ONNX, to run without torch."""
    with needing("parser", "export"):
        from pointer_parser import exporting

        made = exporting.export(model, output, int8=not as_float)
    if as_json:
        print_json(made)
    else:
        print(f"Saved {made['bytes'] / 1e6:.1f} MB of {made['precision']} in {output}.", end=" ")
        print(f"Next: mrkit serve {shlex.quote(str(output))}")


def serve(
    model: options.Model,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    device: options.Device = None,
    lexicon: options.Lexicon = None,
) -> None:
    """Answer requests for parses over HTTP."""
    with needing("serve", engine_of(model)):
        from mrkit.serving import serve
        from pointer_parser.loading import load_parser

        serve(load_parser(model, device, lexicon), host, port)
