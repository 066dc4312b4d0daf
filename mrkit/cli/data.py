"""`mrkit data list` and `export`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from mrkit.cli import options
from mrkit.cli.output import print_json, print_table

app = typer.Typer(no_args_is_help=True, help="List the corpora, or export them as Parquet.")


@app.command("list")
@options.with_format
def list_corpora(as_json: options.AsJson = False) -> None:
    """Show the corpora, with their configs, sizes and licences."""
    from mr_corpora.catalog import CORPORA
    from mr_corpora.splits import SPLITS

    entries: list[dict[str, Any]] = [
        {
            "corpus": name,
            "config": config_name,
            "default": config_name == corpus.default,
            "formalism": config.mr,
            "rows": {split: config.sizes[SPLITS.index(split)] or None for split in config.splits},
            "licence": (config.licence or corpus.licence).name,
            "own_copy": config.own_copy,
            "citation": corpus.citation,
        }
        for name, corpus in CORPORA.items()
        for config_name, config in corpus.configs.items()
    ]
    if as_json:
        print_json(entries)
        return
    rows = [
        [
            f"{entry['corpus']}/{entry['config']}" + " (default)" * entry["default"] + " *" * entry["own_copy"],
            entry["formalism"],
            entry["licence"],
            *(_size(entry["rows"], split) for split in SPLITS),
        ]
        for entry in entries
    ]
    print_table(["Source", "Formalism", "Licence", "Train", "Dev", "Test"], rows, left=3)
    print("\n* Read from your own copy: add ,dir=FOLDER.")


def _size(rows: dict[str, int | None], split: str) -> str:
    return "–" if split not in rows else f"{rows[split]:,}" if rows[split] else "?"


@app.command()
@options.with_reading_options
def export(
    sources: Annotated[list[str], Argument(help=f"A corpus stands for all its formalisms. {options.SOURCE_HELP}")],
    output: Annotated[Path, Option(help="A new or empty folder, or an earlier export of the same.")],
    reading: options.ReadingOptions = options.UNSET,
    as_json: options.AsJson = False,
) -> None:
    """Write Parquet files and a dataset card, which `datasets.load_dataset(FOLDER, CONFIG)` opens."""
    from mr_corpora.export import export
    from mr_corpora.source import parse_sources

    sizes = export(parse_sources(sources, **reading), output)
    if as_json:
        print_json(sizes)
        return
    for config, splits in sizes.items():
        counts = ", ".join(f"{split} {count:,}" for split, count in splits.items())
        print(f"datasets.load_dataset({str(output)!r}, {config!r})  # {counts}")
