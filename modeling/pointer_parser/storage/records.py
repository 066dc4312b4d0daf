"""training.json: what a parser learned from, and how. It is shared, so it holds only what the lists here allow."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from mr_corpora.atomic import write_text
from mr_corpora.catalog import CC_BY_SA, Licence
from mr_corpora.source import parse_source
from mr_corpora.source_kinds import CorpusSource, Source
from mr_forms import MrkitError
from pointer_parser.runtime.migrations import FORMAT_VERSION
from pointer_parser.runtime.text.numbers.numerals import base_language
from pointer_parser.storage.loading import read_config
from pointer_parser.storage.private import HELD_OUT, PRIVATE, REHEARSAL

RECORD, CARD, CURVES = "training.json", "README.md", "learning_curves.png"
# In the place of an encoder that came from a folder.
NOT_RECORDED = "not recorded"

_RECORD_KEYS = ["format_version", "mrkit_version", "weights_checksum", "own_data", "recipe", "tasks", "parameters"]
_RECORD_KEYS += ["steps", "kept_step", "seconds", "hardware", "history", "results", "is_base"]
_TASK_KEYS = {"formalism", "language", "corpus", "earlier_corpora", "own_rows", "rows", "skipped"}
_TASK_KEYS |= {
    "held_out_elsewhere",
    "recombined",
    "last_pass_rows",
    "rewrites",
    "steps",
    "rows_seen",
    "cross_validated",
    "public_out_of_scope",
}
# Of a recipe, an evaluation and a test result, only figures are kept, and these.
_SETTINGS_IN_WORDS = {"encoder", "architecture", "sampling", "mixed_precision", "decoder_optimizer", "schedule"}
_SETTINGS_IN_WORDS |= {"rewrite", "keep", "language", "base"}

_HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
# A model takes the first of these licences that its training data has.
_STRICTEST_FIRST = (
    "other",
    "cc-by-nc-sa-4.0",
    "gpl-2.0",
    "cc-by-sa-4.0",
    "cc",
    "cc-by-4.0",
    "cc-by-3.0",
    "apache-2.0",
    "mit",
)


def is_public(source: Source | None) -> bool:
    """Such rows can be read again, and their licence may forbid passing them on. So they are never saved."""
    return isinstance(source, CorpusSource) and not source.config.own_copy


def brings_own_data(source: Source) -> bool:
    """A folder that the user names for a corpus may hold any rows."""
    is_as_published = isinstance(source, CorpusSource) and is_public(source) and source.folder is None
    return not is_as_published or source.schema is not None or source.uncovered is not None


def encoder_name(given: str) -> str:
    """A Hub id, and never a path."""
    return given if _HUB_ID.fullmatch(given) and not Path(given).exists() else NOT_RECORDED


def load_record(folder: Path) -> dict[str, Any]:
    """In today's format. A parser that was saved in another way than by a run has a record with no tasks.

    `own_data` is false only if the parser is known to have learned from public corpora alone.
    """
    path = folder / RECORD
    if not path.is_file():
        return {"own_data": True, "tasks": {}}
    try:
        return checked_record(json.loads(path.read_bytes()), read_config(folder), folder)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise MrkitError(
            f"{path} is cut off, or is no record of a run. Put a whole copy back, or move it away: "
            "the parser works without it."
        ) from None


def checked_record(stored: Mapping[str, Any], config: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A record of any format: migrated, cut to what is allowed, and held against the parser's configuration."""
    record = _allowed(stored if "format_version" in stored else _from_format_2(stored, folder))
    if record.get("weights_checksum") != config.get("weights_checksum"):
        # Something else, such as Trainer, has saved its weights here since.
        record["tasks"] = {name: about | {"own_rows": True} for name, about in record["tasks"].items()}
    record["own_data"] = record["own_data"] or any(
        _holds_own_data(task, record["tasks"].get(task["name"], {"own_rows": True})) for task in config.get("tasks", ())
    )
    return record


def prototypes_checksum(packed: str) -> str:
    """A task's record has this as `public_out_of_scope` where its examples came from a public corpus."""
    return hashlib.sha256(packed.encode()).hexdigest()[:16]


def _holds_own_data(stored_task: Mapping[str, Any], about: Mapping[str, Any]) -> bool:
    scope = (stored_task.get("calibration") or {}).get("scope") or {}
    outside = scope.get("prototypes", scope.get("landmarks", ()))[1:]
    has_examples = any(prototypes_checksum(packed) != about.get("public_out_of_scope") for packed in outside)
    has_schema = (stored_task.get("schema") or {}).get("is_given")
    has_rules = has_schema or stored_task.get("lexicon") or stored_task.get("grammar")
    return bool(about["own_rows"] or has_examples or has_rules)


def _from_format_2(stored: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """And from format 1. They had the command as it was typed, and did not say whose the data was."""
    tasks = {
        name: {
            **about,
            "formalism": PureWindowsPath(about["formalism"]).name,
            "own_rows": not (about["corpus"] and is_public(parse_source(about["corpus"]))),
            "last_pass_rows": about.get("late", 0),
        }
        for name, about in stored["tasks"].items()
    }
    history = [_without_trained_dev_rows(point, tasks) for point in stored["history"]]
    has_saved_rows = any((folder / name).is_dir() for name in (HELD_OUT, REHEARSAL))
    own_data = has_saved_rows or any(sign in (stored.get("command") or "") for sign in ("--from", "dir="))

    # Only the card tells a Hub id from a relative path that is not here.
    encoder, card = stored["recipe"]["encoder"], folder / CARD
    was_on_hub = card.is_file() and f"base_model: {json.dumps(encoder)}".encode() in card.read_bytes()
    recipe = stored["recipe"] | {"encoder": encoder_name(encoder) if was_on_hub else NOT_RECORDED}
    migrated = {"format_version": FORMAT_VERSION, "own_data": own_data, "recipe": recipe}
    return {**stored, **migrated, "tasks": tasks, "history": history}


def _without_trained_dev_rows(point: dict[str, Any], tasks: Mapping[str, Any]) -> dict[str, Any]:
    figures = dict(point["tasks"])
    for name in figures:
        if point.get("trained_on_dev") and tasks.get(name, {}).get("last_pass_rows"):
            figures[name] = figures[name] | {"dev_loss": None, "dev_exact_match": None}
    return point | {"tasks": figures}


def _allowed(record: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: record[key] for key in _RECORD_KEYS if key in record}
    kept["recipe"] = _figures(kept["recipe"], _SETTINGS_IN_WORDS)
    kept["tasks"] = {
        name: {key: entry for key, entry in about.items() if key in _TASK_KEYS} for name, about in kept["tasks"].items()
    }
    kept["history"] = [_figures(point) | {"tasks": _figures_by_task(point["tasks"])} for point in kept["history"]]
    return kept | {"results": _figures_by_task(kept["results"])} if "results" in kept else kept


def _figures_by_task(results: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    return {name: _figures(own) for name, own in results.items()}


def _figures(entries: Mapping[str, Any], also: Collection[str] = ()) -> dict[str, Any]:
    """The entries that are numbers, intervals or null."""

    def is_figure(entry: object) -> bool:
        return all(map(is_figure, entry)) if isinstance(entry, list | tuple) else isinstance(entry, int | float | None)

    return {key: entry for key, entry in entries.items() if key in also or is_figure(entry)}


def save_record(folder: Path, record: Mapping[str, Any], weights_checksum: str | None) -> None:
    """Beside the weights that have this checksum. A parser without a record stays so."""
    if "history" in record:
        content = _allowed({**record, "weights_checksum": weights_checksum})
        write_text(folder / RECORD, json.dumps(content, indent=1) + "\n")


def has_earlier_format(folder: Path) -> bool:
    """Whether the record, and so the card that was written from it, may hold paths."""
    return (folder / RECORD).is_file() and "format_version" not in json.loads((folder / RECORD).read_bytes())


def corpora_of(about: Mapping[str, Any]) -> list[CorpusSource]:
    """The corpora that a task of the record was trained on, in any of its runs."""
    names = dict.fromkeys([*about.get("earlier_corpora", ()), about.get("corpus")])
    sources = [parse_source(name) for name in names if name]
    return [source.for_training() for source in sources if isinstance(source, CorpusSource)]


def is_from_base(record: Mapping[str, Any]) -> bool:
    return bool(record.get("is_base") or record.get("recipe", {}).get("base", "none") != "none")


def licence_of(record: Mapping[str, Any]) -> Licence | None:
    sources = [source for about in record["tasks"].values() for source in corpora_of(about)]
    licences = {source.licence.tag: source.licence for source in sources}
    if is_from_base(record):
        licences.setdefault(CC_BY_SA.tag, CC_BY_SA)
    return next((licences[tag] for tag in _STRICTEST_FIRST if tag in licences), None)


def languages_of(record: Mapping[str, Any]) -> list[str]:
    """As a card lists them. A task from before format 3 states none."""
    return sorted({base_language(about["language"]) for about in record["tasks"].values() if "language" in about})


def own_files(folder: Path) -> list[Path]:
    """A parser's files and folders of rows, without whatever else was put beside them."""
    kinds = ["*config.json", "tokenizer.json", "*.safetensors", "*.onnx", "*.py", CARD, CURVES, RECORD, *PRIVATE]
    return [path for kind in kinds for path in folder.glob(kind)]


def dev_results(record: Mapping[str, Any]) -> dict[str, Any]:
    """The evaluation of the kept weights or, if those have learned from dev rows, the last one before that."""
    until_kept = [point for point in record["history"] if point["step"] <= record["kept_step"]]
    return next((point for point in reversed(until_kept) if not point.get("trained_on_dev")), {"step": 0, "tasks": {}})
