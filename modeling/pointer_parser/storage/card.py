"""A run's model card, written from its record."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mr_forms import MrkitError
from pointer_parser.storage.base import CREDIT
from pointer_parser.storage.loading import is_export, read_config
from pointer_parser.storage.paper import PAPER, caveat, figure
from pointer_parser.storage.records import (
    CARD,
    CURVES,
    NOT_RECORDED,
    RECORD,
    corpora_of,
    dev_results,
    is_from_base,
    languages_of,
    licence_of,
    load_record,
    save_record,
)
from pointer_parser.storage.updating import updating

_TAGS = "tags: [semantic-parsing, pointer-network, mrkit]"


def _code(text: object) -> str:
    """Users' names stay text in a Markdown table."""
    fence = "`" * (max(map(len, re.findall("`+", str(text))), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return fence + padding + " ".join(str(text).split()).replace("|", "\\|") + padding + fence


def _measure(result: Mapping[str, Any], name: str) -> str:
    if result.get(name) is None:
        return "–"
    return "{:.1f} ({:.1f} to {:.1f})".format(result[name], *result[f"{name}_interval"])


def _beside_paper(corpus: str | None) -> str:
    published = figure(PAPER["architectures"]["1-to-1"], corpus)
    if published is None:
        return f"none: {caveat(corpus)}"
    return f"{published[0]}, not comparable: {caveat(corpus)}" if caveat(corpus) else str(published[0])


def has_foreign_card(folder: Path) -> bool:
    """Whether the folder has a README that mrkit did not write."""
    return (folder / CARD).exists() and _TAGS.encode() not in (folder / CARD).read_bytes()


def write_card(record: dict[str, Any], folder: Path) -> None:
    corpora = {name: corpora_of(about) for name, about in record["tasks"].items()}
    measured = dev_results(record)
    figures = {name: own["dev_exact_match"] for name, own in measured["tasks"].items()}
    environment = Environment(
        loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {"code": _code, "measure": _measure, "beside_paper": _beside_paper}
    card = environment.get_template("card.md.jinja").render(
        {"results": {}} | record,
        corpora=corpora,
        licence=licence_of(record),
        languages=languages_of(record),
        measured=measured,
        dev_figures={name: own for name, own in figures.items() if own is not None},
        curves=CURVES,
        base_credit=CREDIT if is_from_base(record) else None,
        encoder_is_public=record["recipe"]["encoder"] != NOT_RECORDED,
    )
    (folder / CARD).write_text(card, encoding="utf-8")


def check_card(folder: Path) -> None:
    if not (folder / RECORD).is_file() or "history" not in load_record(folder) or is_export(folder):
        raise MrkitError(f"{folder} is not the folder of a finished run, so it has no card to update.")
    if has_foreign_card(folder):
        raise MrkitError(f"{folder / CARD} is not a card that mrkit wrote. Move it away to get one.")


def record_results(folder: Path, results: Mapping[str, Mapping[str, Any]]) -> None:
    """Add test results to a finished run's record and card."""
    check_card(folder)
    record = load_record(folder)
    record["results"] = record.get("results", {}) | dict(results)
    with updating(folder / RECORD) as draft:
        write_card(record, draft)
        save_record(draft, record, read_config(folder).get("weights_checksum"))
