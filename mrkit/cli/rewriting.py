"""`mrkit advise` and `mrkit rewrite`."""

from __future__ import annotations

import shlex
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mr_corpora.atomic import write_text
from mr_forms.errors import MrkitError, printable, shorten
from mrkit.cli import options
from mrkit.cli.choosing import Delta, FirstSplit, GroupBy, Html, K, MaxPairs, OneSource, Seed, Weighting
from mrkit.cli.output import logger, print_json, print_table
from mrkit.cli.outputs import files_read, refuse_overwriting
from mrkit.cli.verifying import Runs, Seeds, training_to_verify, verify_advice
from mrkit.tables import interval, number

if TYPE_CHECKING:
    from metric_iss import Advice
    from mr_corpora.rows import Row
    from mr_corpora.source_kinds import Source
    from mr_forms.rewrites import Chain

Database = Annotated[
    str | None, Option(help="A SQLite file, whose foreign keys add to the joins that the rows use.", metavar="PATH")
]

_FORM_WIDTH = 600


def _database(source: Source, name: str | None) -> Path | None:
    from mr_corpora.databases import engine_for

    if name and not source.formalism.is_executable:
        raise MrkitError(
            f"Only SQL has joins that a database could give, but the formalism is {source.formalism.name}."
        )
    found = engine_for(source.formalism, source, name).database if name else None
    return Path(found).expanduser() if found else None


@options.with_format
@options.with_reading_options
def advise(
    source: OneSource,
    database: Database = None,
    html: Html = None,
    verify: Annotated[bool, Option("--verify", help="Train with the advice and without, and compare.")] = False,
    steps: options.Steps = None,
    recipe: options.RecipeName = "laptop",
    seeds: Seeds = 1,
    runs: Runs = None,
    split: FirstSplit = None,
    delta: Delta = 3,
    k: K = 3,
    group_by: GroupBy = None,
    weighting: Weighting = "templates",
    max_pairs: MaxPairs = 2_000_000,
    seed: Seed = 0,
    reading: options.ReadingOptions = options.UNSET,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.AsJson = False,
) -> None:
    """Search for reversible rewrites that make the forms easier to learn. Only --verify needs torch."""
    import metric_iss
    from mr_corpora.files.columns import column_values
    from mr_corpora.rows import blaming
    from mr_corpora.source import parse_source
    from mr_forms.rewrites.rewrite import trainable_names

    chosen = parse_source(source, **reading)
    chosen = chosen if verify else chosen.taking_predictions()
    path = _database(chosen, database)
    training = training_to_verify(verify, recipe, steps, seeds, runs, usual_seeds=1)
    refuse_overwriting({"--html": html}, [*files_read(chosen), *filter(None, [path])])
    rows = chosen.rows(split or chosen.splits[0], with_utterances=verify)
    with blaming(rows):
        found = metric_iss.advise(
            [row.target for row in rows],
            chosen.formalism,
            [row.utterance for row in rows],
            database=path,
            groups=column_values(rows, group_by, chosen.name) if group_by else None,
            delta=delta,
            k=k,
            weighting=weighting,
            max_pairs=max_pairs,
            seed=seed,
            skip_invalid=skip_invalid,
        )
    flags = [part for name, given in reading.items() if given for part in (f"--{name}", given)]
    flags += ["--skip-invalid"] * skip_invalid
    for warning in found.warnings:
        logger.warning("%s: %s", chosen.name, warning)
    trainable = [name for name in found.advice if name in trainable_names(chosen.formalism)]
    if others := [name for name in found.advice if name not in trainable]:
        logger.warning("mrkit's parser keeps to a schema, so %s can serve only another model.", " and ".join(others))

    verification = verify_advice(chosen, trainable, training, skip_invalid) if training else None
    if verification:
        found = found.with_finding(verification.verdict)
    names = "none" if verification and verification.disagrees else ",".join(trainable or others)
    start, output = (["train", "--task"], "parser") if trainable else (["rewrite"], "rewritten.jsonl")
    command = shlex.join(["mrkit", *start, source, *flags, "--rewrite", names, "--output", output]) if names else ""
    if as_json:
        print_json(
            found.to_dict() | {"command": command or None, "verification": verification and verification.to_dict()}
        )
    else:
        _print_candidates(found)
        if verification:
            print_table(verification.header, verification.lines)
            print()
        print(*map(printable, found.verdict), sep="\n")
        if trainable and not verify:
            print("Add --verify to train with the advice and without.")
        if command:
            print(f"\n  {printable(command)}")
    if html:
        write_text(html, found.to_html(chosen.name, command, verification), errors="replace")


def _print_candidates(found: Advice) -> None:
    if not found.candidates:
        return
    lines = [
        [
            *(", ".join(trial.rewrites), number(trial.iss), number(trial.change)),
            *(interval(trial.ci_low, trial.ci_high), f"{trial.rewritten:.0%}", f"{trial.own_text:.0%}"),
            f"{trial.symbols:,}",
        ]
        for trial in found.candidates
    ]
    plain = ["(none)", number(found.iss_before), "", "", "", "", f"{found.symbols:,}"]
    print_table(["Rewrites", "ISS", "Change", "95% interval", "Rewritten", "Own text", "Symbols"], [*lines, plain])
    sample = f", a sample of {found.pairs:,}" if found.sampled else ""
    print(f"\nAll on the same {found.sampled or found.pairs:,} pairs of questions{sample}.\n")
    for name, sentence in found.glossary.items():
        print(f"{name}: {sentence}")
    print()
    shown = set()
    for trial in found.candidates:
        if (example := trial.example) and example not in shown:
            shown.add(example)
            print(", ".join(trial.rewrites) + f": {shorten(example.utterance, 160)}" * bool(example.utterance))
            print(
                f"  before: {shorten(example.before, _FORM_WIDTH)}\n   after: {shorten(example.after, _FORM_WIDTH)}\n"
            )


@options.with_reading_options
def rewrite(
    source: OneSource,
    names: Annotated[str, Option("--rewrite", help="Rewrites, between commas, such as joins,order.", metavar="NAMES")],
    output: Annotated[
        Path, Option(help="A .jsonl, .json, .csv or .tsv file, or .txt for forms alone.", metavar="FILE")
    ],
    undo: Annotated[
        str | None, Option(help="Restore the rewritten forms in this file, and write those.", metavar="PREDICTIONS")
    ] = None,
    database: Database = None,
    split: Annotated[str, Option(help="The rows to write. Rewrites are always fitted on the training rows.")] = "train",
    reading: options.ReadingOptions = options.UNSET,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.AsJson = False,
) -> None:
    """Write rows with rewritten forms, to train or prompt another model, or restore that model's predictions."""
    from mr_corpora.source import parse_source
    from mr_corpora.writing import refuse_unknown_format, write_records
    from mr_forms.rewrites import fit_rewrites
    from mr_forms.rewrites.rewrite import checked_names

    chosen = parse_source(source, **reading)
    checked, path = checked_names(names, chosen.formalism), _database(chosen, database)
    sources = [chosen, parse_source(undo, chosen.formalism)] if undo else [chosen]
    refuse_overwriting({"--output": output}, [*files_read(*sources), *filter(None, [path])])
    refuse_unknown_format(output)
    training = _valid_rows(chosen, "train", skip_invalid)
    forms, utterances = [row.target for row in training], [row.utterance for row in training]
    chain = fit_rewrites(checked, chosen.formalism, forms, utterances, path)
    rows = training if split == "train" else _valid_rows(chosen, split, skip_invalid)
    if undo:
        records, count = _restored(undo, rows, chain, reading)
        counts = {"restored": count, "not_restored": len(records) - count}
        summary = f"{count:,} restored, and {len(records) - count:,} that could not be, kept as they were"
    else:
        records, count = _rewritten(rows, chain)
        counts = {"rewritten": count, "left_alone": len(records) - count}
        summary = f"{count:,} rewritten, and {len(records) - count:,} left alone"
    write_records(records, output)
    if as_json:
        print_json({"rewrites": checked, "rows": len(records), **counts, "output": str(output)})
    else:
        print(printable(f"Wrote {len(records):,} rows to {output}: {summary}."))


def _valid_rows(source: Source, split: str, skip_invalid: bool) -> list[Row]:
    from mr_corpora.rows import blaming

    rows = source.rows(split)
    with blaming(rows):
        valid = [row for index, row in enumerate(rows) if source.formalism.parse_row(row.target, index, skip_invalid)]
    if not valid:
        raise MrkitError(f"None of the {len(rows):,} {split} forms of {source.name} is valid {source.formalism.name}.")
    if len(valid) < len(rows):
        logger.warning("%s: skipped %d invalid %s rows.", source.name, len(rows) - len(valid), split)
    return valid


def _rewritten(rows: list[Row], chain: Chain) -> tuple[list[dict[str, str]], int]:
    from mr_corpora.writing import with_target
    from mr_forms.progress import progress

    forms = []
    with progress("Rewriting", len(rows)) as advance:
        for row in rows:
            forms.append(chain.apply(row.target, row.utterance))
            advance(1)
    return with_target(rows, forms), sum(form != row.target for form, row in zip(forms, rows, strict=True))


def _restored(
    file: str, rows: list[Row], chain: Chain, reading: options.ReadingOptions
) -> tuple[list[dict[str, str]], int]:
    """A record for each prediction, beside its utterance if there is one for each row, and how many were restored."""
    from mr_corpora.predictions import read_predictions
    from mr_corpora.writing import with_target
    from mr_forms.rewrites import RestoreError

    given = {name: reading[name] for name in ("encoding", "delimiter")}
    forms, count = read_predictions(file, chain.formalism, len(rows), None, [row.utterance for row in rows], **given), 0
    for index, form in enumerate(forms):
        with suppress(RestoreError):
            if chain.formalism.original.reads(restored := chain.undo(form)):
                forms[index], count = restored, count + 1
    if len(forms) == len(rows):
        return with_target(rows, forms), count
    logger.warning(
        "There are %d predictions for %d rows, so they are written without utterances. --split names their rows.",
        *(len(forms), len(rows)),
    )
    return [{"target": form} for form in forms], count
