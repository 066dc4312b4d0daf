"""Opening a saved parser with the installed code, so that none of its own is run."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import AutoTokenizer, PreTrainedConfig
from transformers.utils import cached_file

from mr_forms import Formalism, FormError, MrkitError, Tree, formalism_names, get_formalism
from mr_forms.errors import shorten
from mr_forms.tokens import NOTATIONS
from pointer_parser.configuration_pointer import InputError, PointerParserConfig
from pointer_parser.modeling_pointer import PointerParser
from pointer_parser.pipeline_pointer import PIPELINE_TASK, SemanticParsingPipeline

RECORD = "training.json"


def load_parts(name: str | os.PathLike[str]) -> tuple[PointerParser, Any]:
    """The model and the tokenizer in a folder or a Hub repository."""
    place = os.fspath(name)
    folder = Path(place).expanduser()
    if not folder.is_dir() and (place.count("/") != 1 or place[0] in "./~" or folder.parent.is_dir()):
        raise MrkitError(f"There is no parser in {shorten(place, 200)}: no such folder.")
    if folder.is_dir() and not (folder / "config.json").is_file():
        advice = (
            "Finish its run with `mrkit train --resume`"
            if (folder / "unfinished").is_dir()
            else "It has no config.json"
        )
        raise MrkitError(f"There is no parser in {place}. {advice}.")
    place = str(folder) if folder.is_dir() else place
    try:
        if PreTrainedConfig.get_config_dict(place)[0].get("model_type") != PointerParserConfig.model_type:
            raise InputError("it is another kind of model")
        loaded: Any = PointerParser.from_pretrained(place, output_loading_info=True)
        model, report = loaded
        if report["missing_keys"]:
            raise InputError("some of its weights are missing")
        return model, AutoTokenizer.from_pretrained(place)
    except (OSError, ValueError, SafetensorError) as error:
        reason = shorten(str(error).strip().splitlines()[0], 300).rstrip(".")
        raise MrkitError(f"Cannot load a parser from {place}: {reason}.") from None


def load_pipeline(name: str | os.PathLike[str]) -> SemanticParsingPipeline:
    return SemanticParsingPipeline(*load_parts(name), task=PIPELINE_TASK)


def load_record(name: str | os.PathLike[str]) -> dict[str, Any]:
    """The record of the run that made a parser. One that was saved in another way has no tasks in it."""
    path = cached_file(os.fspath(Path(name).expanduser()), RECORD, _raise_exceptions_for_missing_entries=False)
    record: dict[str, Any] = json.loads(Path(path).read_bytes()) if path else {"tasks": {}}
    return record


class _Unknown(Formalism):
    """A user's own formalism, of which a parser keeps only the way to split it into tokens."""

    def __init__(self, name: str, notation: str) -> None:
        self.name, self.family = name, notation
        self.notation = notation  # type: ignore[assignment]

    def read(self, text: str) -> Tree:
        if not NOTATIONS[self.family].is_balanced(text):
            raise FormError("a bracket or a string is never closed")
        return Tree(NOTATIONS[self.family].tidy(text))


def task_formalism(config: PointerParserConfig, task: str | None) -> Formalism:
    """A built-in formalism, or else a stand-in: a name in a downloaded file must not lead to a path."""
    entry = config.tasks[config.task_index(task)]
    name = entry["formalism"]
    is_built_in = name.partition(":")[0] in formalism_names() and not name.lower().endswith(".lark")
    return get_formalism(name) if is_built_in else get_formalism(_Unknown(name, entry["notation"]))
