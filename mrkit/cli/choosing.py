"""`mrkit iss`, `compare`, `explain` and `register`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mr_corpora.atomic import write_text
from mr_forms import MrkitError
from mr_forms.errors import printable, shorten
from mrkit.cli import options
from mrkit.cli.output import is_plain_text, logger, print_json, print_table
from mrkit.cli.outputs import files_read, refuse_overwriting
from mrkit.cli.verifying import Runs, Seeds, training_to_verify, verify_ranking
from mrkit.tables import interval, number

if TYPE_CHECKING:
    from metric_iss import Candidate, IssResult
    from metric_iss.explanation import Addition
    from mr_corpora.rows import Row
    from mr_corpora.source_kinds import Source
    from mrkit.experiments.findings import RankingFindings

OneSource = Annotated[str, Argument(help=options.SOURCE_HELP)]
Delta = Annotated[int, Option(help="The most conditions that one form of a pair adds to the other.")]
K = Annotated[int, Option(help="The fewest pairs that must make an addition for it to count.")]
GroupBy = Annotated[str | None, Option(help="Pair only rows that agree in this column.", metavar="COLUMN")]
Weighting = Annotated[str, Option(help="templates, or rows to count repeated questions.")]
MaxPairs = Annotated[int, Option(help="Past this many pairs, measure a seeded sample.")]
Seed = Annotated[int, Option(help="For the interval, chance and any sample.")]
FirstSplit = Annotated[str | None, Option(help="train, dev or test. By default the first of these that the data has.")]
Html = Annotated[Path | None, Option(help="Also write a self-contained page.", metavar="FILE")]

_SIGNS = {"insert": "+", "delete": "-", "relabel": "~"}
_EDITS_SHOWN = 12
_SEEDS = 3


def _candidate(
    source: Source, split: str | None, group_by: str | None, aligned: bool = False
) -> tuple[Candidate, list[Row]]:
    from metric_iss import Candidate
    from mr_corpora.files.columns import column_values

    source = source.taking_predictions()
    rows = source.rows(split or source.splits[0], with_utterances=aligned)
    groups = column_values(rows, group_by, source.name) if group_by else None
    return Candidate([row.target for row in rows], source.formalism, [row.utterance for row in rows], groups), rows


def _warn(results: Mapping[str, IssResult]) -> None:
    for name, result in results.items():
        for warning in result.warnings:
            logger.warning("%s: %s", name, warning)


def _print_results(results: Mapping[str, IssResult], verification: RankingFindings | None = None) -> None:
    sets = verification.titled if verification else {}
    counts = ["Pairs", "Templates", "Rows"]
    print_table(
        ["Source", "ISS", "95% interval", *map(str.capitalize, sets), "Chance", *counts, "Coverage", "Size", "Depth"],
        [
            [
                *(name, number(result.iss), interval(result.ci_low, result.ci_high)),
                *(held_out.accuracy(name) for held_out in sets.values()),
                number(result.chance),
                *(f"{count:,}" for count in (result.pairs, result.templates, result.rows)),
                *(f"{result.coverage:.0%}", number(result.size, 1), number(result.depth, 1)),
            ]
            for name, result in results.items()
        ],
    )


@options.with_format
@options.with_reading_options
def iss(
    source: OneSource,
    split: FirstSplit = None,
    delta: Delta = 3,
    k: K = 3,
    group_by: GroupBy = None,
    weighting: Weighting = "templates",
    max_pairs: MaxPairs = 2_000_000,
    seed: Seed = 0,
    backend: Annotated[str, Option(help="numba, or apted, the slow reference.")] = "numba",
    reading: options.ReadingOptions = options.UNSET,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.AsJson = False,
) -> None:
    """Score how much the forms' trees change when a question gains one constraint. Lower is easier to learn."""
    from metric_iss.analysis import Analysis
    from metric_iss.inputs import Settings
    from mr_corpora.rows import blaming
    from mr_corpora.source import parse_source

    settings = Settings(delta, k, weighting, max_pairs, seed, backend, skip_invalid)
    chosen = parse_source(source, **reading)
    candidate, rows = _candidate(chosen, split, group_by)
    with blaming(rows):
        result = Analysis.of(candidate, settings).result
    if as_json:
        print_json(asdict(result))
    else:
        _print_results({chosen.name: result})
        print(f"\n{printable(result.signature)}")
    _warn({chosen.name: result})


@options.with_format
@options.with_reading_options
def compare(
    sources: Annotated[
        list[str], Argument(help=f"A corpus in several formalisms, or two or more of: {options.SOURCE_HELP}")
    ],
    aligned: Annotated[bool, Option("--aligned", help="Score all on the same pairs of questions.")] = False,
    html: Html = None,
    verify: Annotated[bool, Option("--verify", help="Train a parser on each, and put accuracy beside ISS.")] = False,
    steps: options.Steps = None,
    recipe: options.RecipeName = "laptop",
    seeds: Seeds = _SEEDS,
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
    """Rank representations by ISS, and say whether the order can be trusted. Only --verify needs torch."""
    import metric_iss
    from mr_corpora.rows import blaming
    from mr_corpora.source import parse_sources

    chosen = parse_sources(sources, **reading)
    refuse_overwriting({"--html": html}, files_read(*chosen))
    if len(chosen) < 2:
        raise MrkitError("Give two or more sources, or a corpus in several formalisms. `mrkit iss` scores one.")
    training = training_to_verify(verify, recipe, steps, seeds, runs, usual_seeds=_SEEDS)
    read = {source.name: _candidate(source, split, group_by, aligned) for source in chosen}
    with blaming({name: rows for name, (_, rows) in read.items()}):
        comparison = metric_iss.compare(
            {name: candidate for name, (candidate, _) in read.items()},
            aligned=aligned,
            **{"delta": delta, "k": k, "weighting": weighting, "max_pairs": max_pairs, "seed": seed},
            skip_invalid=skip_invalid,
        )
    verification = verify_ranking(chosen, comparison, training, skip_invalid) if training else None
    if as_json:
        print_json(comparison.to_dict() | ({"verification": verification.to_dict()} if verification else {}))
    else:
        _print_results(comparison.results, verification)
        if aligned:
            totals = ", ".join(f"{len(rows):,}" for _, rows in read.values())
            print(f"\n{comparison.matched:,} distinct questions matched in all candidates, which have {totals} rows.")
        print("\n" + "\n  ".join(map(printable, comparison.verdict)))
        if verification:
            print("\n" + "\n  ".join(map(printable, [*verification.verdict, verification.method])))
    _warn(comparison.results)
    if html:
        write_text(html, comparison.to_html(verification), errors="replace")


@options.with_format
@options.with_reading_options
def explain(
    source: OneSource,
    top: Annotated[int, Option(help="How many added conditions to list.")] = 10,
    html: Html = None,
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
    """List the added conditions that cost the most, each with a real pair and the edit between its trees."""
    import metric_iss
    from mr_corpora.rows import blaming
    from mr_corpora.source import parse_source

    chosen = parse_source(source, **reading)
    refuse_overwriting({"--html": html}, files_read(chosen))
    (forms, formalism, utterances, groups), rows = _candidate(chosen, split, group_by)
    settings = {"delta": delta, "k": k, "weighting": weighting, "max_pairs": max_pairs, "seed": seed}
    with blaming(rows):
        found = metric_iss.explain(
            forms, formalism, utterances, groups=groups, top=top, skip_invalid=skip_invalid, **settings
        )
    if as_json:
        print_json(found.to_dict())
    else:
        _print_results({chosen.name: found.result})
        if shares := [f"{shorten(name)} {share:.0%}" for name, share in found.constructs.items()]:
            print(f"\nWhere the edits are: {'; '.join(shares[:5])}")
        (_print_additions if is_plain_text() else _tabulate_additions)(found.additions, found.result.iss or 1)
    _warn({chosen.name: found.result})
    if html:
        write_text(html, found.to_html(chosen.name), errors="replace")


def _tabulate_additions(additions: Sequence[Addition], total: float) -> None:
    rows = [
        [
            "; ".join(addition.conditions),
            *(addition.example.utterances or addition.example.forms),
            *(f"{addition.contribution / total:.1%}", f"{addition.pairs:,}", number(addition.mean_distance, 1)),
        ]
        for addition in additions
    ]
    print_table(["Added conditions", "From", "To", "Share", "Pairs", "Mean distance"], rows, left=3)


def _print_additions(additions: Sequence[Addition], total: float) -> None:
    for rank, addition in enumerate(additions, 1):
        example = addition.example
        print(f"\n{rank}. {shorten('  '.join(f'+ {condition}' for condition in addition.conditions), 300)}")
        share = addition.contribution / total
        print(f"   {share:.1%} of the score: {addition.pairs:,} pairs, mean distance {addition.mean_distance:.1f}")
        for label, text in zip(("from", "to"), example.utterances or example.forms, strict=True):
            print(f"   {label:>4}: {shorten(text, 160)}")
        print(f"   distance {example.distance}" + (":" if example.edits else ", between trees too large to map"))
        for edit in example.edits[:_EDITS_SHOWN]:
            remark = "" if edit.text.startswith(edit.construct) else f"  [{shorten(edit.construct)}]"
            print(f"     {edit.cost:>2} {_SIGNS[edit.kind]} {shorten(edit.text, 90)}{remark}")
        if rest := example.edits[_EDITS_SHOWN:]:
            print(f"     {sum(edit.cost for edit in rest):>2} in {len(rest)} more")


def register() -> None:
    """Make `evaluate.load("iss")` and `evaluate.load("form_match")` work from any folder."""
    from mrkit.registering import METRICS, register_metrics

    calls = " and ".join(f'evaluate.load("{name}")' for name in METRICS)
    print(f"Registered in {register_metrics()}. {calls} now work from any folder.")
    print("Each will say that it is using a cached version. That is the one registered here.")
