"""An export's folder: the graphs, the tokenizer, the tasks, the code that runs them, and a card."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mr_forms import MrkitError
from pointer_parser.exporting.tracing import write_graphs
from pointer_parser.fingerprints import FINGERPRINTS
from pointer_parser.loading import find_folder, load_pipeline
from pointer_parser.modeling_pointer import PointerParser
from pointer_parser.records import RECORD, licence_of, load_record
from pointer_parser.task import EXPORT_TYPE, FORMAT_VERSION
from pointer_parser.travelling import export_code


def export(model: str | os.PathLike[str], output: str | os.PathLike[str], *, int8: bool = True) -> dict[str, Any]:
    """Write the parser as ONNX in a new folder, and describe that. No row of the user's goes with it."""
    folder, source = Path(output).expanduser(), find_folder(model)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MrkitError(f"{folder} already holds something. Choose a new or empty folder.")
    pipeline, record = load_pipeline(source, device="cpu"), load_record(source)
    parser, network = pipeline.parser, pipeline.model
    assert isinstance(network, PointerParser)
    config = {
        "model_type": EXPORT_TYPE,
        "format_version": FORMAT_VERSION,
        "precision": "int8" if int8 else "float32",
        "decoders": len(network.decoders),
        "max_utterance_tokens": parser.reader.limit,
        "parts_units": parser.reader.parts_units,
        "tasks": [task.to_data() for task in parser.tasks],
    }
    about_data = {name: source / name for name in (RECORD, FINGERPRINTS) if (source / name).is_file()}
    folder.mkdir(parents=True, exist_ok=True)
    # Nothing is left in the folder unless all of it is.
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        write_graphs(network, draft, int8)
        parser.reader.tokenizer.save(str(draft / "tokenizer.json"), pretty=False)
        (draft / "config.json").write_text(json.dumps(config, indent=1) + "\n", encoding="utf-8")
        (draft / "README.md").write_text(_card(config, record), encoding="utf-8")
        for name, path in (export_code() | about_data).items():
            shutil.copyfile(path, draft / name)
        for path in draft.iterdir():
            shutil.move(path, folder)
    size = sum(path.stat().st_size for path in folder.iterdir())
    return {"folder": str(folder), "precision": config["precision"], "tasks": parser.task_names, "bytes": size}


def _card(config: dict[str, Any], record: dict[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return environment.get_template("card.md.jinja").render(config, licence=licence_of(record))
