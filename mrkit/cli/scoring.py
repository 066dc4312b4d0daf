"""`mrkit score`, and how scores are shown."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from mr_forms.errors import FormError, MrkitError, printable, shorten
from mr_forms.formalism import Formalism
from mrkit.cli import options
from mrkit.cli.output import logger, print_json, print_table
from mrkit.tables import interval, number

if TYPE_CHECKING:
    from mr_corpora.rows import Row
    from mr_corpora.source_kinds import Source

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
_ONE_FOR_EACH = "Give one for each, with an empty line where there is none."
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
By = Annotated[str | None, Option(help="Also score the rows of each value in this column.", metavar="COLUMN")]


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


def _parts(name: str, figures: Mapping[str, Any]) -> Iterator[tuple[list[str], Mapping[str, Any]]]:
    """The figures of each value of --by and then of all rows, each after the cells that name it."""
    for value, own in figures.get("by", {}).items():
        yield [name, value or "(empty)"], own
    yield [name, "(all)"] if "by" in figures else [name], figures


def print_scores(summaries: Mapping[str, Mapping[str, Any]], by: str | None = None, kind: str = "Task") -> None:
    def present(names: Mapping[str, str]) -> list[str]:
        return [name for name in names if any(name in summary for summary in summaries.values())]

    measures, counts = present(_MEASURES), present(_COUNTS)
    rows = [
        [
            *names,
            figures["rows"],
            number(figures["exact_match"], 1),
            interval(*figures["exact_match_interval"], digits=1),
            *(number(figures.get(measure), 1) for measure in measures),
            *(number(figures.get(count), 0) for count in counts),
        ]
        for name, summary in summaries.items()
        for names, figures in _parts(name, summary)
    ]
    naming = [kind, by] if by else [kind]
    titles = [*map(_MEASURES.__getitem__, measures), *map(_COUNTS.__getitem__, counts)]
    print_table([*naming, "Rows", "Exact match", "95% interval", *titles], rows, left=len(naming))
    _print_self_knowledge(summaries)
    prefixes = {name: f"{printable(name)}: " if len(summaries) > 1 else "" for name in summaries}
    for name, summary in summaries.items():
        if tables := summary.get("by_label"):
            _print_labels(prefixes[name] + "Intent", tables["intents"])
            _print_labels(prefixes[name] + "Slot", tables["slots"])
    print()
    for name, summary in summaries.items():
        print(prefixes[name] + printable(summary["signature"]))


def _print_tests(baseline: str, tests: Mapping[str, Mapping[str, Any]], by: str | None) -> None:
    titles = {"exact_match": "Exact match", **_MEASURES}
    rows = [
        [
            *(*names, titles[measure], f"{test['difference']:+z.1f}", test["wins"], test["losses"]),
            f"{test['p_value']:.3g}",
            "yes" if test["significant"] else "no",
        ]
        for name, own in tests.items()
        for names, figures in _parts(name, own)
        for measure, test in figures.items()
        if measure in titles
    ]
    naming = [f"Against {baseline}", *([by] if by else []), "Measure"]
    print()
    print_table([*naming, "Difference", "Wins", "Losses", "p", "Significant"], rows, left=len(naming))
    print()
    for name, own in tests.items():
        print(printable(_verdict(baseline, name, {titles[key]: test for key, test in own.items() if key in titles})))


def _verdict(baseline: str, name: str, tests: Mapping[str, Mapping[str, Any]]) -> str:
    gains = {title: test["difference"] for title, test in tests.items() if test["significant"]}
    better = ", ".join(title for title, gain in gains.items() if gain > 0)
    worse = ", ".join(title for title, gain in gains.items() if gain < 0)
    findings = [f"{way} than {baseline} ({where})" for way, where in [("better", better), ("worse", worse)] if where]
    if not findings:
        return f"On all rows, {name} and {baseline} do not differ significantly: any gap may be chance."
    return f"On all rows, {name} is significantly {', but '.join(findings)}."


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


def _predictions(
    text: str, source: Source, split: str, reading: options.ReadingOptions, skip_invalid: bool
) -> list[str]:
    """One for each of the split's rows."""
    from mr_corpora.predictions import predictions_for

    rows = source.rows(split)
    forms = predictions_for(text, source, split, encoding=reading["encoding"], delimiter=reading["delimiter"])
    if len(forms) == len(rows):
        return forms
    if not skip_invalid:
        _refuse_malformed(rows, source.formalism)
    where = f"the {split} split of {source.name}" if len(source.splits) > 1 else rows[0].path or source.name
    fitting = [other for other in source.splits if len(source.rows(other)) == len(forms)]
    fix = f"If they are for its {fitting[0]} split, add --split {fitting[0]}." if fitting else _ONE_FOR_EACH
    name = "Standard input" if text == "-" else shorten(text, 200)
    raise MrkitError(f"{name} has {len(forms):,} predictions for {len(rows):,} references in {where}. {fix}")


def _system_names(files: Sequence[str]) -> list[str]:
    """As short as tells them apart."""
    from mr_corpora.source import parse_source

    names = [parse_source(text).name for text in files]
    names = [name if names.count(name) == 1 else text for name, text in zip(names, files, strict=True)]
    return [f"{name} ({place + 1})" if name in names[:place] else name for place, name in enumerate(names)]


@options.with_format
@options.with_reading_options
def score(
    predictions: Annotated[
        list[str],
        Argument(help="Files of predicted forms, in the references' order. Each is tested against the first."),
    ],
    references: Annotated[str, Argument(help=options.SOURCE_HELP)],
    split: Annotated[str | None, Option(help="Of the references. By default test, if they have one.")] = None,
    database: Database = None,
    predicates: Predicates = None,
    timeout: Timeout = 5.0,
    by: By = None,
    by_label: ByLabel = False,
    reading: options.ReadingOptions = options.UNSET,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.AsJson = False,
) -> None:
    """Score any system's predictions, and test whether two systems really differ. This needs no torch."""
    from mr_corpora.databases import engine_for
    from mr_corpora.files.columns import column_values
    from mr_corpora.rows import blaming
    from mr_corpora.source import parse_source
    from mr_forms import scoring

    source = parse_source(references, **reading)
    if by_label and type(source.formalism).frames is Formalism.frames:
        raise MrkitError(f"Forms in {source.formalism.name} have no intents or slots. Leave out --by-label.")
    split = split or ("test" if "test" in source.splits else source.splits[0])
    rows = source.rows(split)
    values = None if by is None else column_values(rows, by, rows[0].path or source.name)
    forms = [_predictions(text, source, split, reading, skip_invalid) for text in predictions]
    names = _system_names(predictions) if len(predictions) > 1 else [source.name]
    engine = engine_for(source.formalism, source, database, predicates)
    with blaming(rows):
        scores = {
            name: scoring.score(
                own,
                [row.target for row in rows],
                source.formalism,
                database=engine.database,
                predicates=engine.predicates,
                db_ids=[row.columns.get("db_id") for row in rows],
                timeout=timeout,
                skip_invalid=skip_invalid,
                by_label=by_label,
                by=values,
            )
            for name, own in zip(names, forms, strict=True)
        }
    summaries = {name: found.summary for name, found in scores.items()}
    baseline, *others = names
    tests = {name: scoring.paired_test(scores[baseline], scores[name]) for name in others}
    warn_of_gaps(summaries)
    if as_json:
        print_json({"systems": summaries, "baseline": baseline, "paired": tests} if tests else summaries[baseline])
    elif tests:
        print_scores(summaries, by, "System")
        _print_tests(baseline, tests, by)
    else:
        print_scores(summaries, by)
