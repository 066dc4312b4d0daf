"""`mrkit demo` and `publish`."""

from __future__ import annotations

import tempfile
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mr_corpora.atomic import contents, replacing
from mr_forms import MrkitError
from mrkit.cli import options
from mrkit.cli.output import logger, print_json
from mrkit.extras import engine_of, needing
from pointer_parser.storage.base import BASE

Model = Annotated[
    str | None,
    Option(help="A parser's folder or Hub id. By default those that come with mrkit."),
]


class Kind(StrEnum):
    METRIC = "metric"
    DATA = "data"
    MODEL = "model"
    SPACE = "space"


# Each kind's type of repository, and its SDK if that is a Space.
_REPOSITORIES = {
    Kind.METRIC: ("space", "static"),
    Kind.DATA: ("dataset", None),
    Kind.MODEL: ("model", None),
    Kind.SPACE: ("space", "gradio"),
}


def _shipped_models() -> list[str]:
    """The base, and the checkpoint of the clone that is installed or is the working folder."""
    folders = [root / "modeling" / "checkpoint" for root in (Path(__file__).parents[2], Path())]
    return [BASE, *[str(folder) for folder in folders if (folder / "config.json").is_file()][:1]]


def demo(
    model: Model = None,
    host: Annotated[str | None, Option(help="The address to listen on. By default 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default the first free one from 7860.")] = None,
    device: options.Device = None,
    lexicon: options.Lexicon = None,
    show_rows: Annotated[
        bool, Option("--show-rows", help="Offer three of your own dev utterances a task as examples, to every visitor.")
    ] = False,
) -> None:
    """Open the app that parses questions, and compares and advises on notations."""
    models = [model] if model else _shipped_models()
    with needing("demo", *map(engine_of, models)):
        from mr_demo.layout import launch

        launch(models, host, port, device=device, lexicon=lexicon, show_rows=show_rows)


def publish(
    kind: Annotated[Kind, Argument(show_default=False)],
    repo_id: Annotated[str, Argument(help="OWNER/NAME on the Hub.")],
    model: Model = None,
    corpus: Annotated[list[str] | None, Option(help=f"The data. Repeat it for several. {options.SOURCE_HELP}")] = None,
    metric: Annotated[
        str | None, Option(help="iss or form_match. By default form_match if the repository is named so, or else iss.")
    ] = None,
    private: Annotated[
        bool, Option("--private", help="Make the repository private, as it is for a parser of your own data.")
    ] = False,
    public: Annotated[
        bool, Option("--public", help="Make it public, even for a parser that learned from your own data.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only assemble it, in --output.")] = False,
    output: Annotated[Path | None, Option(help="A new folder in which to keep the repository's files.")] = None,
    despite_licence: Annotated[
        bool, Option("--despite-licence", help="Publish data whose licence is not stated, or does not allow it.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Assemble a repository with its card, and upload it to the Hugging Face Hub with your own login."""
    from mrkit.publishing import uploading

    uploading.check_id(repo_id)
    if bool(corpus) != (kind == Kind.DATA) or (model and kind in (Kind.METRIC, Kind.DATA)):
        raise MrkitError("--corpus SOURCE names the data to publish, and --model the parser for a model or a space.")
    if metric and kind != Kind.METRIC:
        raise MrkitError("--metric is for `mrkit publish metric`. Leave it out.")
    models = [model] if model else _shipped_models()
    if kind == Kind.MODEL and not model and models == [BASE]:
        raise MrkitError("Name the parser to publish, with --model DIR.")
    if private and public:
        raise MrkitError("Give only one of --private and --public.")
    if dry_run and not output:
        raise MrkitError("--dry-run needs --output DIR, the folder to assemble in.")
    if output and output.exists() and (output.is_file() or contents(output)):
        raise MrkitError(f"{output} already holds something. Choose a new or empty folder.")
    if not dry_run:
        uploading.check_login()
    with tempfile.TemporaryDirectory() as scratch, replacing(output or Path(scratch, "repository")) as folder:
        folder.mkdir()
        _assemble(kind, folder, repo_id, models, metric, corpus or [], despite_licence)
        uploading.write_manifest(folder)
        files, values = uploading.files_in(folder), _list_own_values(kind, folder)
        is_private = private or (values is not None and not public)
        repo_type, sdk = _REPOSITORIES[kind]
        visibility = is_private if is_private or public else None
        address = None if dry_run else uploading.upload(folder, repo_id, repo_type, visibility, sdk)
    if values is not None and not (private or public):
        logger.info("So the repository %s private. --public makes it public.", "would be" if dry_run else "is")
    if as_json:
        print_json({"repo_id": repo_id, "address": address, "private": is_private, "values": values, "files": files})
    else:
        print(f"Published {len(files)} files at {address}" if address else f"Assembled {len(files)} files in {output}.")


def _list_own_values(kind: Kind, folder: Path) -> dict[str, dict[str, list[str]]] | None:
    """Those of the assembled parser, if there is one and it may have learned from the user's own data."""
    from mrkit.publishing.assembling import SPACE_MODEL

    parser = {Kind.MODEL: folder, Kind.SPACE: folder / SPACE_MODEL}.get(kind)
    if not (parser and parser.is_dir()):
        return None
    from mrkit.publishing import own_values

    if (values := own_values.own_values(parser)) is not None:
        own_values.show(values)
    return values


def _to_export(model: str) -> list[str]:
    """The kinds of work that it takes to have this parser as an export."""
    return ["parser", "export"] if engine_of(model) == "parser" else ["runtime"]


def _assemble(
    kind: Kind,
    folder: Path,
    repo_id: str,
    models: list[str],
    metric: str | None,
    corpora: list[str],
    despite_licence: bool,
) -> None:
    from mr_corpora.source import parse_sources
    from mrkit.publishing import assembling

    if kind == Kind.METRIC:
        assembling.assemble_metric(folder, repo_id, metric)
    elif kind == Kind.DATA:
        assembling.assemble_data(folder, repo_id, parse_sources(corpora), despite_licence)
    elif kind == Kind.SPACE:
        with needing("demo", "runtime", *_to_export(models[-1])):
            assembling.assemble_space(folder, models)
    else:
        with needing(*_to_export(models[-1])):
            assembling.assemble_model(folder, repo_id, models[-1])
