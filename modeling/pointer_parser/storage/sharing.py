"""Saving a parser's shared files. Which files there are, and which keys they have, is settled by the lists here.

A task's keys are the fields of `Task`, and the record has lists of its own.
"""

from __future__ import annotations

import inspect
import json
import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pointer_parser.remote_code import checkpoint_code, export_code
from pointer_parser.runtime.belonging import tokenizer_checksum
from pointer_parser.runtime.migrations import FORMAT_VERSION, stored_segmenter
from pointer_parser.runtime.task import EXPORT_TYPE, REMOTE_CLASSES, Task
from pointer_parser.storage.loading import CONFIG, read_config

if TYPE_CHECKING:
    from pointer_parser.model.modeling import PointerParser
    from pointer_parser.model.processing import PointerProcessor

TOKENIZER, _TOKENIZER_CONFIG, _GENERATION_CONFIG = "tokenizer.json", "tokenizer_config.json", "generation_config.json"
CHECKPOINT_FILES = (CONFIG, _GENERATION_CONFIG, "model.safetensors", TOKENIZER, _TOKENIZER_CONFIG)

_EXPORT_KEYS = {"model_type", "format_version", "precision", "float_parts", "decoders", "max_utterance_tokens"}
_EXPORT_KEYS |= {"segmenter", "weights_checksum", "tokenizer_checksum", "tasks"}
# Beside the fields of our own configuration.
_CHECKPOINT_KEYS = {"model_type", "architectures", "dtype", "transformers_version", *REMOTE_CLASSES}
# Every encoder's configuration has these, and no parser needs them.
_NOT_OF_AN_ENCODER = {"_name_or_path", "architectures", "id2label", "label2id"}
_GENERATION_KEYS = {"num_beams", "num_return_sequences", "max_length", "max_new_tokens", "transformers_version"}
# Beside the settings of the tokenizer's own class.
_TOKENIZER_KEYS = {"backend", "tokenizer_class", "processor_class", "auto_map", "model_max_length", "padding_side"}
_TOKENIZER_KEYS |= {"truncation_side", "add_prefix_space", "added_tokens_decoder", "extra_special_tokens"}
_TOKENIZER_KEYS |= {f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")}


def save_checkpoint(
    model: PointerParser, processor: PointerProcessor, folder: Path, weights: dict[str, Any] | None = None
) -> None:
    """Into an empty or new folder, by default with the model's own weights."""
    model.config.tokenizer_checksum = tokenizer_checksum(processor.reader.tokenizer)
    model.save_pretrained(folder, state_dict=weights)
    processor.save_pretrained(folder)
    for path in folder.iterdir():
        if path.name not in (*CHECKPOINT_FILES, *checkpoint_code()):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    config = _only(read_config(folder), {*inspect.get_annotations(type(model.config)), *_CHECKPOINT_KEYS})
    config["encoder_config"] = _only(config["encoder_config"], _encoder_keys(model.encoder))
    _write_json(folder / CONFIG, config)
    own_settings = inspect.signature(type(processor.tokenizer).__init__).parameters
    tokenizer_keys = _TOKENIZER_KEYS | {name for name in own_settings if not re.search("file|vocab|merges", name)}
    for path, keys in [(folder / _TOKENIZER_CONFIG, tokenizer_keys), (folder / _GENERATION_CONFIG, _GENERATION_KEYS)]:
        if path.is_file():
            _write_json(path, _only(json.loads(path.read_bytes()), keys))


def _encoder_keys(encoder: Any) -> set[str]:
    """The settings that its class declares, and those that its code looks for all the same, as DeBERTa's does."""
    code = inspect.getsource(inspect.getmodule(encoder) or type(encoder))
    sought = re.findall(r'config(?:\.|, ")(\w+)', code)
    return {*type(encoder.config)().to_dict(), *sought} - _NOT_OF_AN_ENCODER


def save_config_and_code(folder: Path, config: Mapping[str, Any], tasks: Iterable[Task]) -> None:
    """A checkpoint's or an export's, with these tasks. The code comes too, as an earlier one could not read them."""
    is_export = config["model_type"] == EXPORT_TYPE
    content = _only(config, _EXPORT_KEYS) if is_export else {**config, **REMOTE_CLASSES}
    content.pop("parts_units", None)
    content["segmenter"] = stored_segmenter(config)
    content |= {"format_version": FORMAT_VERSION, "tasks": [task.shareable().to_data() for task in tasks]}
    _write_json(folder / CONFIG, content)
    for name, code in (export_code() if is_export else checkpoint_code()).items():
        (folder / name).write_text(code, encoding="utf-8")


def _only(entries: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: entry for key, entry in entries.items() if key in keys}


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
