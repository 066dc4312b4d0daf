"""`mrkit export` and `serve`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mrkit.cli import options
from mrkit.cli.output import logger, print_json
from mrkit.extras import engine_of, needing


def export(
    model: Annotated[str, Argument(help="A checkpoint's folder or Hub id.")],
    output: Annotated[Path, Option(help="A new or empty folder for the export.")],
    as_float: Annotated[
        bool, Option("--float", help="Keep all weights in float32, and not only those that int8 would harm.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Write a parser as ONNX, to run without torch."""
    with needing("parser", "export"):
        from pointer_parser import exporting

        made = exporting.export(model, output, int8=not as_float)
    if as_json:
        print_json(made)
    else:
        for task, check in made["checks"].items():
            if check["rows"]:
                logger.info(
                    "%s: %+.1f points against the checkpoint, on %d rows.",
                    task,
                    0 - check["points_lost"],
                    check["rows"],
                )
            else:
                logger.info("%s: no rows are at hand, so only the encoder's states were compared.", task)
        in_float = f"int8, with the {' and the '.join(made['float_parts'])} in float32,"
        precision = in_float if made["precision"] == "mixed" else made["precision"]
        print(f"Saved {made['bytes'] / 1e6:.1f} MB of {precision} in {output}.", end=" ")
        print(f"Next: mrkit serve {shlex.quote(str(output))}")


def serve(
    model: options.Model,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    device: options.Device = None,
    lexicon: options.Lexicon = None,
    min_confidence: Annotated[float, Option(min=0, max=1, help="The chat endpoint calls no tool below this.")] = 0.5,
    cors: Annotated[
        list[str] | None, Option(metavar="ORIGIN", help="Let this origin's web pages call the server. Repeatable.")
    ] = None,
) -> None:
    """Answer requests for parses over HTTP, and OpenAI's requests for chat completions."""
    with needing("serve", engine_of(model)):
        from mrkit.serving import serve
        from pointer_parser.storage.loading import load_parser

        serve(load_parser(model, device, lexicon), host, port, min_confidence, cors or ())
