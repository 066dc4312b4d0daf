"""Opening a saved parser with the installed code, so that none of its own is run. Only a checkpoint imports torch."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mr_forms import MrkitError
from mr_forms.errors import shorten
from pointer_parser.runtime.belonging import check_tokenizer
from pointer_parser.runtime.parser import Parser
from pointer_parser.runtime.task import CHECKPOINT_TYPE, EXPORT_TYPE
from pointer_parser.storage.base import BASE, base_folder

if TYPE_CHECKING:
    from pointer_parser.model.modeling import PointerParser
    from pointer_parser.model.pipeline import SemanticParsingPipeline

CONFIG = "config.json"
# What is fetched of a Hub repository. A checkpoint's export, in `onnx/`, is not.
_PARTS = ["*.json", "*.safetensors", "*.onnx", "*.txt", "*.png", "README.md"]


def find_folder(name: str | os.PathLike[str]) -> Path:
    """A parser's folder, given as such, as a Hub id, or as `base`."""
    given = os.fspath(name)
    folder = Path(given).expanduser()
    if given == BASE and not (folder / CONFIG).is_file() and not (folder / "unfinished").is_dir():
        return base_folder()
    if not folder.is_dir():
        is_hub_id = given.count("/") == 1 and given[0] not in "./~" and not folder.parent.is_dir()
        if not is_hub_id:
            raise MrkitError(f"There is no parser in {shorten(given, 200)}: no such folder.")
        from huggingface_hub import snapshot_download

        with _blaming(f"{given}, which is no folder here and was sought on the Hub"):
            folder = Path(snapshot_download(given, allow_patterns=_PARTS, ignore_patterns="onnx/*"))
    if not (folder / CONFIG).is_file():
        is_unfinished = (folder / "unfinished").is_dir()
        advice = "Finish its run with `mrkit train --resume`" if is_unfinished else "It has no config.json"
        raise MrkitError(f"There is no parser in {given}. {advice}.")
    return folder


def read_config(folder: Path) -> dict[str, Any]:
    """Empty if the folder's config.json is missing or damaged."""
    try:
        return dict(json.loads((folder / CONFIG).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def model_type(folder: Path) -> str | None:
    """What the folder's config.json says that it holds."""
    return read_config(folder).get("model_type")


def is_export(folder: Path) -> bool:
    return model_type(folder) == EXPORT_TYPE


@contextmanager
def _blaming(name: str | Path, *others: type[Exception]) -> Iterator[None]:
    kinds: tuple[type[Exception], ...] = (OSError, ValueError, KeyError, *others)
    try:
        yield
    except kinds as error:
        reason = shorten(str(error).strip().partition("\n")[0], 300).rstrip(".")
        raise MrkitError(f"Cannot load a parser from {name}: {reason}.") from None


def load_parser(
    name: str | os.PathLike[str], device: str | None = None, lexicon: str | os.PathLike[str] | None = None
) -> Parser:
    """A checkpoint or an export. `lexicon` is a file of known values, which add to those that it was trained with."""
    if lexicon is not None:
        from pointer_parser.storage.lexicon_file import read_lexicon

        known = read_lexicon(lexicon)
        return load_parser(name, device).with_lexicon(known)
    folder = find_folder(name)
    if not is_export(folder):
        return load_pipeline(folder, device).parser
    if device not in (None, "cpu"):
        raise MrkitError(f"An exported parser runs on the CPU. For '{shorten(device)}', give the checkpoint.")
    from pointer_parser.onnx.engine import load_export

    with _blaming(folder):
        return load_export(folder)


def load_parts(name: str | os.PathLike[str]) -> tuple[PointerParser, Any]:
    """A checkpoint's model and tokenizer."""
    folder = find_folder(name)
    if is_export(folder):
        raise MrkitError(f"{os.fspath(name)} is an export. Give the checkpoint that it was made from.")
    from safetensors import SafetensorError
    from transformers import AutoTokenizer

    from pointer_parser.model.modeling import PointerParser

    with _blaming(folder, SafetensorError):
        if model_type(folder) != CHECKPOINT_TYPE:
            raise ValueError("it is another kind of model, or its config.json is damaged")
        # Weights of other shapes would be reported in a table, and refused with a traceback.
        loaded: Any = PointerParser.from_pretrained(folder, output_loading_info=True, ignore_mismatched_sizes=True)
        model, report = loaded
        if report["mismatched_keys"]:
            raise ValueError("its weights are another parser's")
        if report["missing_keys"]:
            raise ValueError("some of its weights are missing")
        if not (folder / "tokenizer.json").is_file():
            raise ValueError("its tokenizer.json is missing")
        tokenizer = AutoTokenizer.from_pretrained(folder)
        check_tokenizer(tokenizer.backend_tokenizer, model.config.tokenizer_checksum)
        return model, tokenizer


def check_device(device: str | None) -> None:
    import torch

    try:
        torch.zeros(1, device="cpu" if device is None else device).item()
    except Exception:  # each backend fails in its own way
        raise MrkitError(
            f"There is no device '{shorten(str(device))}' here. Name one such as cpu, cuda, cuda:1 or mps."
        ) from None


def load_pipeline(name: str | os.PathLike[str], device: str | None = None) -> SemanticParsingPipeline:
    """Without a `device`, it takes a GPU if there is one, other than a Mac's."""
    from pointer_parser.model.pipeline import SemanticParsingPipeline
    from pointer_parser.runtime.task import PIPELINE_TASK

    check_device(device)
    return SemanticParsingPipeline(*load_parts(name), task=PIPELINE_TASK, device=device)
