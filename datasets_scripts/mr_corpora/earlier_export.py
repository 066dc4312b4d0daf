"""Whether a folder holds an export just as it was written, which alone may be replaced."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import DatasetCardData, metadata_load

from mr_corpora.atomic import contents
from mr_corpora.rows import digest
from mr_forms import MrkitError

CARD = "README.md"

_SEAL = "<!-- checksum {} -->\n"
_HEADER = re.compile(r"---\n(.*?)\n---\n", re.DOTALL)

# The cards of version 0.1.0 have no checksum. These are their wording, each corpus's paragraph and licence, and tags.
_UNSEALED = re.compile(
    r"\n# (?P<title>.+)\n\n(?P<paragraphs>(?:.+ Source: .+\n\n)*)"
    r"Each row has an `id`, an `utterance` and its form, the `target`\.\n\n"
    r"\| Config \| Formalism \| Rows \| Licence \|\n\| --- \| --- \| --- \| --- \|\n(?P<table>(?:\|.+\n)+)\n"
    r'```python\nfrom datasets import load_dataset\n\nload_dataset\(FOLDER_OR_HUB_ID, "(?P<first>[\w-]+)"\)\n```\n\n'
    r"Exported by mrkit 0\.1\.0\.\n"
)
_UNSEALED_ROW = re.compile(r"^\| `([\w-]+)` \| [\w.: -]+ \| ([^|]+) \| ([^|]+) \|$", re.MULTILINE)
_UNSEALED_CORPORA = {
    "example": ("8e0bda7f5049d5ed", "MIT"),
    "atis": ("95da01bcb31dbfc4", "MIT"),
    "geoquery": ("6a79f15e980fa888", "MIT"),
    "jobs": ("ec185e85f999b834", "MIT"),
    "nlmaps": ("44232ef931714797", "CC BY-NC-SA 4.0"),
    "top": ("8df54f479fa81eff", "CC BY-SA"),
    "overnight": ("c2e0662339a5eb74", "not stated"),
    "amr": ("e6d63ce7a0152fa1", "not stated"),
    "cfq": ("517fcb6db61ae8f0", "CC BY 4.0"),
}
_UNSEALED_TAGS = {
    "MIT": "mit",
    "CC BY-NC-SA 4.0": "cc-by-nc-sa-4.0",
    "CC BY-SA": "cc",
    "CC BY 4.0": "cc-by-4.0",
    "LDC user agreement": "other",
    "not stated": "unknown",
}

# The rows of each split.
Tables = dict[str, list[dict[str, str]]]


def sealed(card: str) -> str:
    """The card with its checksum, by which a later export knows that nobody has edited it."""
    return card + _SEAL.format(digest(card))


def description(tables: Tables) -> str:
    """A config's description in the card. `datasets` keys its cache by this, and not by the files."""
    return f"rows {digest(tables)}"


def data_path(config: str, split: str) -> str:
    return f"data/{config}/{split}.parquet"


def earlier_files(folder: Path) -> list[Path]:
    """The data files of the export in a folder. A folder that holds anything else is refused."""
    if folder.exists() and not folder.is_dir():
        raise _refusal(folder, "it is a file")
    entries = contents(folder) if folder.exists() else []
    found = {path for entry in entries for path in (entry, *entry.rglob("*")) if path.is_symlink() or not path.is_dir()}
    if not found:
        return []
    card, configs = _read_card(folder / CARD)
    data = {folder / data_path(name, split) for name, (_, splits) in configs.items() for split in splits}
    own = {*data, folder / CARD} if configs else set()
    if others := sorted(path for path in found if path not in own or path.is_symlink()):
        raise _refusal(folder, f"no export wrote {others[0].relative_to(folder)}")
    tables = {name: _read_tables(folder, name, splits) for name, (_, splits) in configs.items()}
    for name, (written, _) in configs.items():
        if description(tables[name]) != written:
            raise _refusal(folder, f"the files in data/{name} have been changed since they were exported")
    if card != sealed(card[: card.rfind("<!--")]) and not _is_unsealed_card(card, tables):
        raise _refusal(folder, f"{CARD} has been edited since it was exported")
    return sorted(data)


def _refusal(folder: Path, cause: str) -> MrkitError:
    return MrkitError(f"{folder} already holds something that would be lost: {cause}. Choose a new or empty folder.")


def _read_card(path: Path) -> tuple[str, dict[str, tuple[str, list[str]]]]:
    """Its text, and the description and splits of each config. A card that is no export's has no configs."""
    try:
        return path.read_text(encoding="utf-8"), {
            config["config_name"]: (config["description"], [str(file["split"]) for file in config["data_files"]])
            for config in (metadata_load(path) or {})["configs"]
        }
    except Exception:  # someone else's README may hold anything
        return "", {}


def _read_tables(folder: Path, config: str, splits: list[str]) -> Tables:
    """Empty unless each file is there, with nothing but text in it."""
    try:
        tables = {split: pq.read_table(folder / data_path(config, split)) for split in splits}
    except (OSError, pa.ArrowException):
        return {}
    if any(kind != pa.string() for table in tables.values() for kind in table.schema.types):
        return {}
    return {split: table.to_pylist() for split, table in tables.items()}


def card_header(tags: Iterable[str], configs: Mapping[str, Tables]) -> str:
    listed = [
        {
            "config_name": name,
            "description": description(tables),
            "data_files": [{"split": split, "path": data_path(name, split)} for split in tables],
        }
        for name, tables in configs.items()
    ]
    header = DatasetCardData(license=sorted(set(tags)), tags=["semantic-parsing", "mrkit"], configs=listed)
    return f"---\n{header.to_yaml()}\n---\n"


def row_counts(tables: Tables) -> str:
    return ", ".join(f"{split} {len(rows):,}" for split, rows in tables.items())


def _is_unsealed_card(card: str, configs: Mapping[str, Tables]) -> bool:
    """Whether this is the card that version 0.1.0 wrote for these rows."""
    header = _HEADER.match(card)
    body = header and _UNSEALED.fullmatch(card, header.end())
    if not header or not body:
        return False
    paragraphs = [digest(paragraph) for paragraph in body["paragraphs"].split("\n\n")[:-1]]
    title = body["title"].split(", ")
    corpora = [_UNSEALED_CORPORA.get(name, ("", "")) for name in title] if paragraphs else []
    rows = _UNSEALED_ROW.findall(body["table"])
    licences = {licence for *_, licence in rows}
    possible = {"not stated", *(licence for _, licence in corpora), *["LDC user agreement"] * ("amr" in title)}
    return (
        paragraphs == [paragraph for paragraph, _ in corpora]
        and (bool(corpora) or title == list(configs))
        and body["first"] == next(iter(configs))
        and len(rows) == body["table"].count("\n")
        and [row[:2] for row in rows] == [(name, row_counts(tables)) for name, tables in configs.items()]
        and licences <= possible
        and header[0] == card_header((_UNSEALED_TAGS[licence] for licence in licences), configs)
    )
