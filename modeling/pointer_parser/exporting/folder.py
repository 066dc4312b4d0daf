"""An export's folder: the graphs, the tokenizer, the tasks, the code that runs them, a record and a card."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mr_corpora.atomic import contents, replacing
from mr_forms import MrkitError
from pointer_parser.evaluation.held_out import ParserRows
from pointer_parser.exporting.quantizing import choose_float_parts, with_short_scores
from pointer_parser.model.checksum import parser_checksum
from pointer_parser.model.modeling import PointerParser
from pointer_parser.onnx.engine import OnnxEngine
from pointer_parser.onnx.tracing import PARTS, GraphWriter
from pointer_parser.runtime.belonging import tokenizer_checksum
from pointer_parser.runtime.parser import Parser
from pointer_parser.runtime.task import EXPORT_TYPE
from pointer_parser.storage.base import CREDIT
from pointer_parser.storage.loading import find_folder, load_pipeline
from pointer_parser.storage.records import CARD, is_from_base, languages_of, licence_of, save_record
from pointer_parser.storage.sharing import TOKENIZER, save_config_and_code


def export(model: str | os.PathLike[str], output: str | os.PathLike[str], *, int8: bool = True) -> dict[str, Any]:
    """Write the parser as ONNX in a new folder, and describe that. No private file goes with it.

    With `int8`, the `float_parts` are those that would cost a task more than a point, by the `checks` of each.
    """
    folder, source = Path(output).expanduser(), find_folder(model)
    if folder.exists() and (not folder.is_dir() or contents(folder)):
        raise MrkitError(f"{folder} already holds something. Choose a new or empty folder.")
    pipeline = load_pipeline(source, device="cpu")
    parser, network = pipeline.parser, pipeline.model
    assert isinstance(network, PointerParser)
    known, checksum = ParserRows(source, parser.task_names), parser_checksum(network.state_dict())
    reader = with_short_scores(parser.reader) if int8 else parser.reader

    with replacing(folder) as draft:
        draft.mkdir()
        graphs = GraphWriter(network, draft, checksum)

        def export_with(float_parts: Sequence[str]) -> Parser:
            graphs.write(float_parts)
            return Parser(parser.tasks, reader, OnnxEngine(draft, parser.tasks, len(network.decoders), 1, checksum))

        if int8:
            chosen = choose_float_parts(parser, known, export_with)
        else:
            graphs.write(PARTS)
            chosen = {"float_parts": list(PARTS), "checks": {}}
        config = {
            "model_type": EXPORT_TYPE,
            "precision": {0: "int8", len(PARTS): "float32"}.get(len(chosen["float_parts"]), "mixed"),
            "float_parts": chosen["float_parts"],
            "decoders": len(network.decoders),
            "max_utterance_tokens": reader.limit,
            "segmenter": reader.segmenter,
            "weights_checksum": checksum,
            "tokenizer_checksum": tokenizer_checksum(reader.tokenizer),
        }
        save_config_and_code(draft, config, parser.tasks)
        reader.tokenizer.save(str(draft / TOKENIZER), pretty=False)
        save_record(draft, known.record, checksum)
        (draft / CARD).write_text(_card(config, parser.task_names, known.record), encoding="utf-8")
    size = sum(path.stat().st_size for path in folder.iterdir())
    return {
        "folder": str(folder),
        "precision": config["precision"],
        **chosen,
        "tasks": parser.task_names,
        "bytes": size,
    }


def _card(config: dict[str, Any], tasks: Sequence[str], record: dict[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    template = environment.get_template("card.md.jinja")
    credit = CREDIT if is_from_base(record) else None
    return template.render(
        config, base_credit=credit, tasks=tasks, licence=licence_of(record), languages=languages_of(record)
    )
