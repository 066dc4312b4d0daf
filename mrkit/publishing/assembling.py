"""Each function fills an empty folder with a whole repository."""

from __future__ import annotations

import json
import re
import shutil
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

_METRIC_PACKAGES = ("mr_forms", "metric_iss")
_SPACE_PACKAGES = (*_METRIC_PACKAGES, "mr_corpora", "pointer_parser", "mr_demo")
# Where cards say that the reader's folder or id goes.
_PLACEHOLDER = "FOLDER_OR_HUB_ID"


def _write(template: str, path: Path, **content: Any) -> None:
    environment = Environment(
        loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    path.write_text(environment.get_template(f"{template}.jinja").render(content), encoding="utf-8")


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
    card.write_text(card.read_text(encoding="utf-8").replace(_PLACEHOLDER, json.dumps(repo_id)), encoding="utf-8")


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
    """The parser, its card and its record. Saved rows, logs and other files in its folder stay behind."""
    from pointer_parser.card import CARD, CURVES
    from pointer_parser.fingerprints import FINGERPRINTS
    from pointer_parser.loading import find_folder, load_parts
    from pointer_parser.records import RECORD

    source = find_folder(model)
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
    if repo_id:
        _name_repository(folder / "README.md", repo_id)


def assemble_space(folder: Path, model: str | None) -> None:
    """A Space installs its requirements before it has its files, so our packages go beside the app."""
    from huggingface_hub import ModelCard

    licence = None
    if model:
        assemble_model(folder / "model", None, model)
        licence = ModelCard.load(folder / "model" / "README.md").data.get("license")
    _write("space.py", folder / "app.py", has_model=bool(model))
    _write("space.md", folder / "README.md", gradio=metadata.version("gradio"), has_model=bool(model), licence=licence)
    pinned = sorted({_installed(requirement) for requirement in _requirements("parser", "demo")})
    (folder / "requirements.txt").write_text("\n".join(pinned) + "\n", encoding="utf-8")
    _copy_packages(_SPACE_PACKAGES, folder)
