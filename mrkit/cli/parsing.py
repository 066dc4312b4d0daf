"""`mrkit parse`, `eval` and `calibrate`."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mr_corpora.atomic import write_text
from mr_forms import MrkitError
from mr_forms.errors import printable
from mrkit.cli import options
from mrkit.cli.output import logger, print_json, print_table
from mrkit.cli.outputs import files_read, refuse_overwriting
from mrkit.cli.scoring import By, ByLabel, Database, Predicates, Timeout, print_scores, warn_of_gaps
from mrkit.extras import engine_of, needing

Tasks = Annotated[
    list[str] | None, Option(help=f"One of the parser's tasks (by default all), or {options.SOURCE_HELP}")
]
Beams = Annotated[int, Option(min=1, help="The width of the beam, up to 64. 1 is greedy search.")]


def parse(
    model: options.Model,
    utterances: Annotated[list[str] | None, Argument(help="Without any, one a line from standard input.")] = None,
    task: Annotated[str | None, Option(help="Which of the parser's tasks, if it has several.")] = None,
    beams: Beams = 4,
    n_best: Annotated[int | None, Option(min=1, help="Give up to this many forms, with their scores.")] = None,
    now: Annotated[
        str | None, Option(help="Count a schema's dates and times from this one, such as 2025-03-12T10:30, for --json.")
    ] = None,
    lexicon: options.Lexicon = None,
    device: options.Device = None,
    as_json: options.AsJson = False,
) -> None:
    """Turn utterances into forms."""
    with needing(engine_of(model)):
        from pointer_parser.storage.loading import load_parser

        parser = load_parser(model, device, lexicon)
        settings = {"task": task, "num_beams": beams, "n_best": n_best, "now": now}
        if not utterances and sys.stdin.isatty():
            logger.info("Type one utterance a line, and Ctrl-D to end.")
            parses = (parser(line, **settings) for line in sys.stdin if line.strip())
        else:
            parses = parser(utterances or _piped_lines(), **settings)
        (_print_parses_as_json if as_json else _print_parses)(parses)


def _piped_lines() -> Iterator[str]:
    """Empty lines at the end are passed over. One before an utterance would shift every later form."""
    number, empty = 0, 0
    try:
        for number, line in enumerate(io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig"), 1):
            if not line.strip():
                empty = empty or number
            elif empty:
                raise MrkitError(f"standard input, line {empty}: the utterance is empty.")
            else:
                yield line.strip()
    except UnicodeDecodeError:
        raise MrkitError("Standard input is not UTF-8 text. Save it as UTF-8.") from None
    if number == 0 or empty == 1:
        raise MrkitError("There is nothing to parse. Give utterances after the model, or on standard input.")


def _print_parses(parses: Iterable[Mapping[str, Any]]) -> None:
    for index, found in enumerate(parses):
        if found["truncated"]:
            logger.warning("Utterance %d is too long, and only its start was read.", index + 1)
        if found["in_scope"] is False:
            logger.warning("Utterance %d seems to be out of this task's scope.", index + 1)
        if found.get("missing"):
            logger.warning("Utterance %d does not give: %s.", index + 1, printable(", ".join(found["missing"])))
        if "alternatives" in found:
            lines = [f"{other['score']:.3f}  {printable(other['form'])}" for other in found["alternatives"]]
            print("\n" * bool(index) + "\n".join(lines), flush=True)
        else:
            print(printable(found["form"]), flush=True)


def _print_parses_as_json(parses: Iterable[Mapping[str, Any]]) -> None:
    """One list, written as it comes, so that a long input needs no more memory than a short one."""
    opened = False
    for found in parses:
        print(",\n " if opened else "[", json.dumps(found), sep="", end="")
        opened = True
    print("]" if opened else "[]")


@options.with_format
@options.with_reading_options
def eval(
    model: options.Model,
    task: Tasks = None,
    split: options.Split = "test",
    beams: Beams = 4,
    database: Database = None,
    predicates: Predicates = None,
    timeout: Timeout = 5.0,
    by: By = None,
    by_label: ByLabel = False,
    lexicon: options.Lexicon = None,
    device: options.Device = None,
    predictions: Annotated[
        Path | None, Option(help="Write every row, its parse and its verdicts to this JSON Lines file.")
    ] = None,
    mistakes: Annotated[Path | None, Option(help="Likewise, for the rows that are no exact match.")] = None,
    update_card: Annotated[bool, Option("--update-card", help="Put the results in the parser's model card.")] = False,
    reading: options.ReadingOptions = options.UNSET,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.AsJson = False,
) -> None:
    """Score a parser on held-out rows."""
    with needing(engine_of(model)):
        from pointer_parser.evaluation.evaluator import Evaluator
        from pointer_parser.storage.card import check_card, record_results
        from pointer_parser.storage.records import own_files

        if update_card:
            if task or lexicon or split != "test":
                raise MrkitError(
                    "A card shows the test rows of the parser's own tasks. Leave out --task, --split and --lexicon."
                )
            check_card(Path(model).expanduser())
        evaluator = Evaluator(model, split, device, dict(reading), lexicon)
        sets = evaluator.sets(task or ())
        inputs = [*own_files(evaluator.folder), *files_read(*(chosen.source for chosen in sets if chosen.source))]
        inputs += [Path(name).expanduser() for name in (database, predicates, lexicon, reading["mr"]) if name]
        refuse_overwriting({"--predictions": predictions, "--mistakes": mistakes}, inputs)
        scoring = {"timeout": timeout, "by_label": by_label}
        results = evaluator.measure(sets, beams, skip_invalid, database, predicates, by, **scoring)
    records = [record for result in results.values() for record in result.records()]
    for path, chosen in [(predictions, records), (mistakes, [row for row in records if not row["exact_match"]])]:
        if path:
            lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in chosen)
            write_text(path, lines, errors="backslashreplace")
    summaries = {name: result.scores.summary for name, result in results.items()}
    warn_of_gaps(summaries)
    if as_json:
        print_json(summaries)
    else:
        print_scores(summaries, by)
    if update_card:
        # A card is shared, and the values of a column are the user's rows.
        shared = {name: {key: own[key] for key in own if key != "by"} for name, own in summaries.items()}
        record_results(evaluator.folder, shared)


@options.with_format
@options.with_reading_options
def calibrate(
    model: Annotated[str, Argument(help="The folder of a checkpoint or an export.")],
    task: Tasks = None,
    device: options.Device = None,
    reading: options.ReadingOptions = options.UNSET,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.AsJson = False,
) -> None:
    """Fit a parser's `confidence` and `in_scope` on dev rows. Its weights stay as they are."""
    with needing(engine_of(model)):
        from pointer_parser.evaluation import recalibration

        counts = recalibration.calibrate(model, task or (), skip_invalid=skip_invalid, device=device, **reading)
    if as_json:
        print_json({name: {"rows": count} for name, count in counts.items()})
    else:
        print_table(["Task", "Rows fitted on"], [(name, count or "kept as it was") for name, count in counts.items()])
