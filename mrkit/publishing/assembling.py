"""Each function fills an empty folder with a whole repository."""

from __future__ import annotations

import json
import logging
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from packaging.requirements import Requirement

from mr_corpora.source_kinds import Source
from mr_forms import MrkitError
from mr_forms.errors import unknown
from mr_forms.version import VERSION
from mrkit.registering import METRICS

logger = logging.getLogger("mrkit")

_SPACE_PACKAGES = ("mr_forms", "metric_iss", "mr_corpora", "pointer_parser", "mr_demo")
# The demo does without the first four, and Gradio chooses its own versions of the others.
_NOT_FOR_A_SPACE = {"datasets", "evaluate", "matplotlib", "pyarrow", "fastapi", "huggingface_hub", "typer", "uvicorn"}
# Where a published checkpoint has its export.
_RUNTIME = "onnx"
# Where a Space has its parser, and the base if it has that too.
SPACE_MODEL, _SPACE_BASE = "model", "base-model"
# Where cards say that the reader's folder or id goes.
_PLACEHOLDER = "FOLDER_OR_HUB_ID"
# The lines in which an earlier format's card had paths.
_EARLIER_PATHS = re.compile(rb"^(    mrkit train |\| encoder \| ).*\n", re.MULTILINE)


def _render(template: str, **content: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return environment.get_template(f"{template}.jinja").render(content)


def _write(template: str, path: Path, **content: Any) -> None:
    path.write_text(_render(template, **content), encoding="utf-8")


def _copy_packages(names: Sequence[str], folder: Path) -> None:
    for name in names:
        spec = find_spec(name)
        assert spec and spec.origin
        # A wheel has the base's weights inside a package.
        shutil.copytree(Path(spec.origin).parent, folder / name, ignore=shutil.ignore_patterns("__pycache__", "base"))
    (folder / "LICENSE").write_text(_licence_text(), encoding="utf-8")


def _licence_text() -> str:
    """A clone's `.egg-info`, which has no licence, can stand before the installed metadata."""
    texts = (found.read_text("licenses/LICENSE") for found in metadata.distributions(name="mrkit"))
    return next(filter(None, texts))


def _requirements(*extras: str) -> list[Requirement]:
    listed = [Requirement(line) for line in metadata.requires("mrkit") or []]
    return [
        requirement
        for requirement in listed
        if requirement.name != "mrkit"
        and (requirement.marker is None or any(requirement.marker.evaluate({"extra": extra}) for extra in extras))
    ]


def _installed(requirement: Requirement) -> str:
    """Pinned to the version that runs here, in whichever build the Space's machine takes."""
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    return f"{requirement.name}{extras}=={metadata.version(requirement.name).partition('+')[0]}"


def _name_repository(card: Path, repo_id: str) -> None:
    card.write_bytes(card.read_bytes().replace(_PLACEHOLDER.encode(), json.dumps(repo_id).encode()))


def assemble_metric(folder: Path, repo_id: str, which: str | None) -> None:
    """`evaluate` looks for a script with the repository's name. pip can install the code beside it."""
    name = repo_id.rpartition("/")[2]
    if not re.fullmatch(r"[\w-]+", name):
        raise MrkitError(f"evaluate cannot load a metric named '{name}'. Use only letters, digits, _ and -.")
    which = which or ("form_match" if re.search("form[-_]?match", name, re.IGNORECASE) else "iss")
    if which not in METRICS:
        raise unknown("metric", which, METRICS)
    logger.info("The metric is %s. --metric names another.", which)
    metric = METRICS[which]
    about = metric._asdict() | {"name": which, "repo_id": repo_id}
    _write("metric.py", folder / f"{name}.py", **about)
    card = (metric.folder / "README.md").read_text(encoding="utf-8").replace(f'load("{which}"', f'load("{repo_id}"')
    install = f"pip install git+https://huggingface.co/spaces/{repo_id}"
    card = re.sub(
        r"(?<=## How to use it\n\n).*?(?=\n\n)",
        f"Install mrkit, or only this code: `{install}`.",
        card,
        count=1,
        flags=re.S,
    )
    (folder / "README.md").write_text(card, encoding="utf-8")
    _write("metric.html", folder / "index.html", install=install, **about)
    requirements = list(map(str, _requirements()))
    _write("metric.toml", folder / "pyproject.toml", version=VERSION, requirements=requirements, **about)
    _copy_packages(metric.packages, folder / "src")


def assemble_data(folder: Path, repo_id: str, sources: Sequence[Source], despite_licence: bool) -> None:
    from mr_corpora.export import export, licence_of

    for source in sources:
        licence = licence_of(source)
        if not (licence.allows_sharing or despite_licence):
            raise MrkitError(
                f"The licence of {source.name} ({licence.name}) gives no right to publish it. "
                "If you have that right, add --despite-licence."
            )
    export(sources, folder)
    _name_repository(folder / "README.md", repo_id)


def assemble_model(folder: Path, repo_id: str | None, model: str) -> None:
    """The parser, its export, its card and its record. Whatever else its folder holds stays behind."""
    from pointer_parser.storage.loading import find_folder, is_export, load_parts, read_config
    from pointer_parser.storage.records import CARD, CURVES, load_record, save_record
    from pointer_parser.storage.sharing import save_checkpoint

    source = find_folder(model)
    if is_export(source):
        _assemble_export(folder, source)
        return
    from pointer_parser import PointerProcessor

    parser, tokenizer = load_parts(source)
    weights = parser.state_dict()
    halved = {name: tensor.half() if tensor.is_floating_point() else tensor for name, tensor in weights.items()}
    is_half = all(halved[name].to(tensor.dtype).equal(tensor) for name, tensor in weights.items())
    save_checkpoint(parser, PointerProcessor(parser.config, tokenizer), folder, halved if is_half else weights)
    save_record(folder, load_record(source), read_config(folder)["weights_checksum"])
    if (source / CURVES).is_file():
        shutil.copyfile(source / CURVES, folder / CURVES)
    _assemble_card(folder, source, parser.config.task_names)
    _assemble_export(folder / _RUNTIME, source)
    _describe_export(folder / CARD, repo_id or "OWNER/NAME", parser.config.task_names[0])
    if repo_id:
        _name_repository(folder / CARD, repo_id)


def _assemble_card(folder: Path, source: Path, tasks: Sequence[str]) -> None:
    """An earlier format's card had the command and paths, so it is written again, unless it is the user's."""
    from pointer_parser.storage.card import has_foreign_card, write_card
    from pointer_parser.storage.records import CARD, RECORD, has_earlier_format, load_record

    has_record, is_earlier = (source / RECORD).is_file(), has_earlier_format(source)
    if has_foreign_card(source) or (has_record and not is_earlier and (source / CARD).is_file()):
        card = (source / CARD).read_bytes()
        (folder / CARD).write_bytes(_EARLIER_PATHS.sub(b"", card) if is_earlier else card)
    elif has_record:
        write_card(load_record(source), folder)
    else:
        _write("model.md", folder / CARD, tasks=tasks)


def _describe_export(card: Path, repo_id: str, task: str) -> None:
    """A card that was published before already does."""
    if b"pointer_runtime.py" not in (text := card.read_bytes()):
        card.write_bytes(
            text + _render("runtime.md", folder=_RUNTIME, repo_id=repo_id, task=shlex.quote(task)).encode()
        )


def _assemble_export(folder: Path, source: Path) -> None:
    """A checkpoint is exported. Of an export, only what exporting writes today is taken."""
    from pointer_parser.storage.loading import is_export, load_parser, read_config
    from pointer_parser.storage.records import CARD, load_record, save_record
    from pointer_parser.storage.sharing import TOKENIZER, save_config_and_code

    if not is_export(source):
        from pointer_parser import exporting

        logger.info("Exporting the parser to ONNX.")
        exporting.export(source, folder)
        return
    from pointer_parser.onnx.engine import ENCODER, decoder_files

    # A damaged one is refused here, and not where it is used.
    tasks, config = load_parser(source).tasks, read_config(source)
    folder.mkdir(exist_ok=True)
    graphs = [ENCODER, *(name for index in range(config["decoders"]) for name in decoder_files(index))]
    for name in [*graphs, TOKENIZER, CARD]:
        if (source / name).is_file():
            shutil.copyfile(source / name, folder / name)
    save_config_and_code(folder, config, tasks)
    save_record(folder, load_record(source), config.get("weights_checksum"))


def assemble_space(folder: Path, models: Sequence[str]) -> None:
    """One parser, or the base and another.

    A Space installs its requirements before it has its files, so our packages go beside the app.
    """
    from pointer_parser.storage.loading import find_folder
    from pointer_parser.storage.records import corpora_of, licence_of, load_record

    names = [_SPACE_BASE, SPACE_MODEL][-len(models) :]
    for name, model in zip(names, models, strict=True):
        _assemble_export(folder / name, find_folder(model))
    records = [load_record(folder / name) for name in names]
    sources = [source for record in records for about in record["tasks"].values() for source in corpora_of(about)]
    _write("space.py", folder / "app.py", names=names)
    _write(
        "space.md",
        folder / "README.md",
        gradio=metadata.version("gradio"),
        # The requirements are this environment's, and may not exist for another Python.
        python="{}.{}".format(*sys.version_info),
        names=names,
        # Two parsers have a licence each, which their cards state.
        licence=None if records[1:] else licence_of(records[0]),
        citations=list(dict.fromkeys(source.corpus.citation for source in sources)),
    )
    needed = [found for found in _requirements("runtime", "demo") if found.name not in _NOT_FOR_A_SPACE]
    (folder / "requirements.txt").write_text("\n".join(sorted(set(map(_installed, needed)))) + "\n", encoding="utf-8")
    _copy_packages(_SPACE_PACKAGES, folder)
