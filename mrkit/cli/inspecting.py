"""`mrkit inspect`."""

from __future__ import annotations

from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mr_forms.errors import MrkitError, printable
from mrkit.cli import options
from mrkit.cli.choosing import FirstSplit, OneSource
from mrkit.cli.output import logger, print_json

if TYPE_CHECKING:
    from mr_corpora.rows import Row
    from mr_forms.inspection import Inspection


@options.with_reading_options
def inspect(
    source: OneSource,
    count: Annotated[int, Option("--rows", min=1, help="How many rows to show.")] = 3,
    start: Annotated[int, Option(min=1, help="The number of the first of them.")] = 1,
    split: FirstSplit = None,
    reading: options.ReadingOptions = options.UNSET,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.AsJson = False,
) -> None:
    """Show how a few rows are read: their trees, templates, values, variables, conditions and unordered parts."""
    from mr_corpora.rows import blaming
    from mr_corpora.source import parse_source
    from mr_forms.inspection import inspect_form

    chosen = parse_source(source, **reading).taking_predictions()
    formalism, rows = chosen.formalism, chosen.rows(split or chosen.splits[0], with_utterances=False)
    if start > len(rows):
        raise MrkitError(f"--start is {start:,}, but {chosen.name} has only {len(rows):,} rows.")
    with blaming(rows):
        valid = (at for at in range(start - 1, len(rows)) if formalism.parse_row(rows[at].target, at, skip_invalid))
        found = {at + 1: inspect_form(rows[at].target, formalism) for at in islice(valid, count)}
    if not found:
        raise MrkitError(f"No form of {chosen.name} from row {start:,} on is valid {formalism.name}.")
    last = max(found) if len(found) == count else len(rows)
    if skipped := last - start + 1 - len(found):
        logger.warning("%s: skipped %d invalid row%s.", chosen.name, skipped, "s" * (skipped > 1))
    if as_json:
        shown = [
            {"row": number, "utterance": rows[number - 1].utterance, "form": rows[number - 1].target} | asdict(own)
            for number, own in found.items()
        ]
        print_json({"formalism": formalism.name, "rows": shown, "skipped": skipped})
    else:
        print("\n\n".join(_described(number, rows[number - 1], own) for number, own in found.items()))


def _described(number: int, row: Row, found: Inspection) -> str:
    parts = {
        "form": [row.target],
        "tree": [found.tree],
        "template": [found.template],
        "values": [", ".join(f"{value['text']} <{value['type']}>" for value in found.values)],
        "variables": [", ".join(found.variables)],
        "conditions": found.conditions,
        "unordered": ["  ·  ".join(own) for own in found.unordered],
    }
    lines = [f"Row {number:,}" + f": {row.utterance}" * bool(row.utterance)]
    for name, texts in parts.items():
        lines += [f"  {name * (not at):<10}  {text or '(none)'}" for at, text in enumerate(texts or [""])]
    return "\n".join(map(printable, lines))
