"""`mrkit score`, and how scores are shown."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from mr_forms.errors import FormError, MrkitError, printable
from mr_forms.formalism import Formalism
from mrkit.cli import options
from mrkit.cli.output import logger, print_json, print_table
from mrkit.tables import interval, number

if TYPE_CHECKING:
    from mr_corpora.rows import Row

_MEASURES = {
    "equivalent_match": "Equivalent",
    "smatch": "Smatch",
    "execution_match": "Execution",
    "intent_accuracy": "Intent",
    "slot_precision": "Slot P",
    "slot_recall": "Slot R",
    "slot_f1": "Slot F1",
    "well_formed": "Well formed",
}
_COUNTS = {"seen_in_training": "Seen in training"}
# Each one's title and decimals.
_SELF_KNOWLEDGE = {
    "calibration_error": ("Calibration error", 3),
    "answered_at_95": ("Answered at 95% precision", 1),
    "threshold_at_95": ("From confidence", 3),
    "in_scope_kept": ("Kept in scope", 1),
    "out_of_scope_caught": ("Others caught", 1),
}

Database = Annotated[
    str | None,
    Option(
        help="A SQLite file to run forms on, a folder with one for each db_id (as in Spider and BIRD), "
        "or `geoquery`, `atis` or `jobs`.",
        metavar="PATH",
    ),
]
Predicates = Annotated[
    str | None,
    Option(help="A TOML file that declares the predicates of logical forms over the database.", metavar="FILE"),
]
Timeout = Annotated[float, Option(help="Seconds that one query, or one Smatch alignment, may take.")]
ByLabel = Annotated[
    bool, Option("--by-label", help="Also score each intent and slot, and show what it is confused with.")
]


def _print_labels(kind: str, table: Mapping[str, Mapping[str, Any]]) -> None:
    rows = [
        [
            label or "(no name)",
            ", ".join(f"{other or '(no name)'} ×{count}" for other, count in figures["confusions"].items()),
            figures["support"],
            *(number(figures[measure], 1) for measure in ("precision", "recall", "f1")),
        ]
        for label, figures in table.items()
    ]
    if rows:
        print()
        print_table([kind, "Confused with", "Support", "Precision", "Recall", "F1"], rows, left=2)


def _print_self_knowledge(summaries: Mapping[str, Mapping[str, Any]]) -> None:
    shown = {
        key: column for key, column in _SELF_KNOWLEDGE.items() if any(key in found for found in summaries.values())
    }
    if shown:
        rows = [
            [name, *(number(summary.get(key), digits) for key, (_, digits) in shown.items())]
            for name, summary in summaries.items()
        ]
        print()
        print_table(["Task", *(title for title, _ in shown.values())], rows)


def print_scores(summaries: Mapping[str, Mapping[str, Any]]) -> None:
    def present(names: Mapping[str, str]) -> list[str]:
        return [name for name in names if any(name in summary for summary in summaries.values())]

    measures, counts = present(_MEASURES), present(_COUNTS)
    rows = [
        [
            name,
            summary["rows"],
            number(summary["exact_match"], 1),
            interval(*summary["exact_match_interval"], digits=1),
            *(number(summary.get(measure), 1) for measure in measures),
            *(number(summary[count], 0) for count in counts),
        ]
        for name, summary in summaries.items()
    ]
    titles = [*map(_MEASURES.__getitem__, measures), *map(_COUNTS.__getitem__, counts)]
    print_table(["Task", "Rows", "Exact match", "95% interval", *titles], rows)
    _print_self_knowledge(summaries)
    prefixes = {name: f"{printable(name)}: " if len(summaries) > 1 else "" for name in summaries}
    for name, summary in summaries.items():
        if tables := summary.get("by_label"):
            _print_labels(prefixes[name] + "Intent", tables["intents"])
            _print_labels(prefixes[name] + "Slot", tables["slots"])
    print()
    for name, summary in summaries.items():
        print(prefixes[name] + printable(summary["signature"]))


def warn_of_gaps(summaries: Mapping[str, Mapping[str, Any]]) -> None:
    for name, summary in summaries.items():
        if summary["skipped"]:
            logger.warning("%s: skipped %d invalid rows.", name, summary["skipped"])
        if failed := summary.get("failed_references"):
            logger.warning(
                "%s: %d reference queries fail to run, and are left out of execution match. The first is %s.",
                name,
                failed,
                summary["first_failure"],
            )
        if dialect := summary.get("translated_from"):
            logger.warning(
                "%s: execution match is of queries translated from %s to SQLite, which can change their results.",
                name,
                dialect,
            )
        if timeouts := summary.get("smatch_timeouts"):
            logger.warning(
                "%s: %d rows ran out of time, and are left out of Smatch. With them it is at least %.1f. "
                "Raise --timeout to include them.",
                name,
                timeouts,
                math.floor(summary["smatch_at_least"] * 10) / 10,
            )


def _refuse_malformed(references: Sequence[Row], formalism: Formalism) -> None:
    """A title or a fence among the references says more than the wrong count that it causes."""
    for row in references:
        try:
            formalism.parse(row.target)
        except FormError as error:
            raise row.blame(error) from None


@options.with_reading_options
def score(
    predictions: Annotated[str, Argument(help="A file of predicted forms, in the references' order.")],
    references: Annotated[str, Argument(help=options.SOURCE_HELP)],
    split: Annotated[str | None, Option(help="Of the references. By default test, if they have one.")] = None,
    database: Database = None,
    predicates: Predicates = None,
    timeout: Timeout = 5.0,
    by_label: ByLabel = False,
    reading: options.ReadingOptions = options.UNSET,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.AsJson = False,
) -> None:
    """Score any system's predictions. This needs no torch."""
    from mr_corpora.databases import engine_for
    from mr_corpora.predictions import read_predictions
    from mr_corpora.rows import blaming
    from mr_corpora.source import parse_source
    from mr_forms import scoring

    source = parse_source(references, **reading)
    if by_label and type(source.formalism).frames is Formalism.frames:
        raise MrkitError(f"Forms in {source.formalism.name} have no intents or slots. Leave out --by-label.")
    rows = source.rows(split or ("test" if "test" in source.splits else "train"))
    forms = read_predictions(
        predictions, source.formalism, len(rows), encoding=reading["encoding"], delimiter=reading["delimiter"]
    )
    if len(forms) != len(rows) and not skip_invalid:
        _refuse_malformed(rows, source.formalism)
    engine = engine_for(source.formalism, source, database, predicates)
    with blaming(rows):
        summary = scoring.score(
            forms,
            [row.target for row in rows],
            source.formalism,
            database=engine.database,
            predicates=engine.predicates,
            db_ids=[row.columns.get("db_id") for row in rows],
            timeout=timeout,
            skip_invalid=skip_invalid,
            by_label=by_label,
        ).summary
    warn_of_gaps({source.name: summary})
    if as_json:
        print_json(summary)
    else:
        print_scores({source.name: summary})
