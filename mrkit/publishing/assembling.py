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

from mr_corpora.source import Source
from mr_forms import MrkitError
from mr_forms.version import VERSION
from mrkit.registering import METRIC_FOLDER

logger = logging.getLogger("mrkit")

_METRIC_PACKAGES = ("mr_forms", "metric_iss")
_SPACE_PACKAGES = (*_METRIC_PACKAGES, "mr_corpora", "pointer_parser", "mr_demo")
# The demo does without the first four, and Gradio chooses its own versions of the others.
_NOT_FOR_A_SPACE = {"datasets", "evaluate", "matplotlib", "pyarrow", "fastapi", "huggingface_hub", "typer", "uvicorn"}
# Where a published checkpoint has its export.
_RUNTIME = "onnx"
# Where cards say that the reader's folder or id goes.
_PLACEHOLDER = "FOLDER_OR_HUB_ID"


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
        shutil.copytree(Path(spec.origin).parent, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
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


def assemble_metric(folder: Path, repo_id: str) -> None:
    """`evaluate` looks for a script with the repository's name. pip can install the code beside it."""
    name = repo_id.rpartition("/")[2]
    if not re.fullmatch(r"[\w-]+", name):
        raise MrkitError(f"evaluate cannot load a metric named '{name}'. Use only letters, digits, _ and -.")
    _write("metric.py", folder / f"{name}.py", repo_id=repo_id)
    card = (METRIC_FOLDER / "README.md").read_text(encoding="utf-8").replace('load("iss")', f'load("{repo_id}")')
    install = f"pip install git+https://huggingface.co/spaces/{repo_id}"
    card = re.sub(
        r"(?<=## How to use it\n\n).*?(?=\n\n)",
        f"Install mrkit, or only this code: `{install}`.",
        card,
        count=1,
        flags=re.S,
    )
    (folder / "README.md").write_text(card, encoding="utf-8")
    _write("metric.html", folder / "index.html", repo_id=repo_id, install=install)
    _write("metric.toml", folder / "pyproject.toml", version=VERSION, requirements=list(map(str, _requirements())))
    _copy_packages(_METRIC_PACKAGES, folder / "src")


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
    """The parser, its export, its card and its record. Saved rows, logs and other files in its folder stay behind."""
    from pointer_parser.card import CARD, CURVES
    from pointer_parser.fingerprints import FINGERPRINTS
    from pointer_parser.loading import find_folder, is_export, load_parts
    from pointer_parser.records import RECORD

    source = find_folder(model)
    if is_export(source):
        _assemble_export(folder, source)
        return
    parser, tokenizer = load_parts(source)
    weights = parser.state_dict()
    halved = {name: tensor.half() if tensor.is_floating_point() else tensor for name, tensor in weights.items()}
    is_half = all(halved[name].to(tensor.dtype).equal(tensor) for name, tensor in weights.items())
    parser.save_pretrained(folder, state_dict=halved if is_half else weights)
    tokenizer.save_pretrained(folder)
    _write("model.md", folder / "README.md", tasks=parser.config.task_names)
    for name in (CARD, RECORD, CURVES, FINGERPRINTS):
        if (source / name).is_file():
            shutil.copyfile(source / name, folder / name)
    _assemble_export(folder / _RUNTIME, source)
    _describe_export(folder / CARD, repo_id or "OWNER/NAME", parser.config.task_names[0])
    if repo_id:
        _name_repository(folder / CARD, repo_id)


def _describe_export(card: Path, repo_id: str, task: str) -> None:
    """A card that was published before already does."""
    if b"pointer_runtime.py" not in (text := card.read_bytes()):
        card.write_bytes(
            text + _render("runtime.md", folder=_RUNTIME, repo_id=repo_id, task=shlex.quote(task)).encode()
        )


def _assemble_export(folder: Path, source: Path) -> None:
    """A checkpoint is exported. Of an export, only the files that exporting writes are taken."""
    from pointer_parser.card import CARD
    from pointer_parser.fingerprints import FINGERPRINTS
    from pointer_parser.loading import is_export, load_parser
    from pointer_parser.records import RECORD
    from pointer_parser.travelling import export_code

    if not is_export(source):
        from pointer_parser import exporting

        logger.info("Exporting the parser to ONNX.")
        exporting.export(source, folder)
        return
    # A damaged one is refused here, and not where it is used.
    load_parser(source)
    folder.mkdir(exist_ok=True)
    kinds = ("config.json", "tokenizer.json", "encoder.onnx", "decoder*.onnx", CARD, RECORD, FINGERPRINTS)
    for name, path in ({path.name: path for kind in kinds for path in source.glob(kind)} | export_code()).items():
        shutil.copyfile(path, folder / name)


def assemble_space(folder: Path, model: str | None) -> None:
    """A Space installs its requirements before it has its files, so our packages go beside the app."""
    from pointer_parser.loading import find_folder
    from pointer_parser.records import corpora_of, licence_of, load_record

    if model:
        _assemble_export(folder / "model", find_folder(model))
    record = load_record(folder / "model")
    sources = [source for about in record["tasks"].values() for source in corpora_of(about)]
    _write("space.py", folder / "app.py", has_model=bool(model))
    _write(
        "space.md",
        folder / "README.md",
        gradio=metadata.version("gradio"),
        # The requirements are this environment's, and may not exist for another Python.
        python="{}.{}".format(*sys.version_info),
        has_model=bool(model),
        licence=licence_of(record),
        citations=list(dict.fromkeys(source.corpus.citation for source in sources)),
    )
    needed = [found for found in _requirements("runtime", "demo") if found.name not in _NOT_FOR_A_SPACE]
    (folder / "requirements.txt").write_text("\n".join(sorted(set(map(_installed, needed)))) + "\n", encoding="utf-8")
    _copy_packages(_SPACE_PACKAGES, folder)
