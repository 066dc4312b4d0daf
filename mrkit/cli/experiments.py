"""`mrkit reproduce`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mr_forms import MrkitError
from mrkit.cli import options
from mrkit.cli.output import print_json, print_table
from mrkit.extras import needing
from mrkit.tables import Report

if TYPE_CHECKING:
    from mr_corpora.source_kinds import Source
    from mrkit.experiments.lab import Lab

_TRAINING = "Experiments that train"
_RECIPE_HELP = (
    "As for `train`, or `paper` for the paper's recipe of each model. "
    "The default is `plain`, and `laptop` for `learnability` without sources."
)


class Experiment(StrEnum):
    ISS = "iss"
    IDIOMS = "idioms"
    SAMPLING = "sampling"
    ARCHITECTURES = "architectures"
    CFQ = "cfq"
    PAIRS = "pairs"
    LEARNABILITY = "learnability"


@options.with_format
def reproduce(
    experiment: Annotated[Experiment, Argument(show_default=False)],
    sources: Annotated[list[str] | None, Argument(help=f"In place of the paper's. {options.SOURCE_HELP}")] = None,
    task: Annotated[list[str] | None, Option(help="The same as a source.")] = None,
    output: Annotated[Path, Option(help="For plots and runs. Runs that it holds are not repeated.")] = Path("runs"),
    idioms: Annotated[int, Option(min=1, help="How many idioms to merge.")] = 30,
    recipe: Annotated[str | None, Option(help=_RECIPE_HELP, rich_help_panel=_TRAINING)] = None,
    seeds: Annotated[int, Option(min=1, help="Runs for each cell.", rich_help_panel=_TRAINING)] = 3,
    architecture: Annotated[list[str] | None, Option(help="Only these.", rich_help_panel=_TRAINING)] = None,
    sampling: Annotated[list[str] | None, Option(help="Only these samplers.", rich_help_panel=_TRAINING)] = None,
    keep_parsers: Annotated[
        bool, Option("--keep-parsers", help="Keep each parser, not only its scores.", rich_help_panel=_TRAINING)
    ] = False,
    encoder: options.Encoder = None,
    steps: options.Steps = None,
    epochs: options.Epochs = None,
    minutes: options.Minutes = None,
    mixed_precision: options.MixedPrecision = None,
    mr: options.Mr = None,
    as_json: options.AsJson = False,
    train: Annotated[
        bool, Option("--train", help="For `iss`: also train the paper's two parsers.", rich_help_panel=_TRAINING)
    ] = False,
    test_rows: Annotated[
        int | None, Option(min=1, help="Score each task on a sample of its test rows.", rich_help_panel=_TRAINING)
    ] = None,
    recorded: Annotated[
        Path | None, Option(help="Train nothing, and print the runs in this folder.", rich_help_panel=_TRAINING)
    ] = None,
) -> None:
    """Run one of the papers' experiments, and print the results beside theirs.

    `iss` and `idioms` take a minute or two. The others train parsers, and resume if they are stopped.
    `learnability` without sources is the whole study, of 37 notations.
    For `cfq`, sources in SPARQL are the splits to measure, and others stand in for the five corpora.
    """
    from mr_corpora.source import parse_sources

    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise MrkitError("Experiments run in one process. Start them without torchrun or accelerate launch.")
    given = parse_sources([*(sources or ()), *(task or ())], mr)
    if train and experiment == Experiment.IDIOMS:
        raise MrkitError("The experiment 'idioms' trains nothing. Leave out --train.")
    if experiment == Experiment.IDIOMS or (experiment == Experiment.ISS and not (train or recorded)):
        report = _without_training(experiment, given, idioms, output)
    else:
        with needing("parser"):
            from mrkit.experiments.lab import Lab

            settings = {"encoder": encoder, "steps": steps, "epochs": epochs, "minutes": minutes}
            settings["mixed_precision"] = mixed_precision
            if sampling and experiment != Experiment.SAMPLING:
                if len(sampling) > 1:
                    raise MrkitError(f"The experiment '{experiment}' takes one --sampling.")
                settings["sampling"] = sampling[0]
            # The study asks what users get from their choice of notation, and the papers what the rows alone give.
            recipe = recipe or ("laptop" if experiment == Experiment.LEARNABILITY and not given else "plain")
            lab = Lab(output, recipe, settings, seeds, keep_parsers, test_rows=test_rows, recorded=recorded)
            report = _with_training(experiment, lab, given, architecture or (), sampling or ())
    if as_json:
        print_json(report.data | {"notes": report.notes})
    else:
        _print_report(report)


def _without_training(experiment: Experiment, given: list[Source], idioms: int, output: Path) -> Report:
    from mr_corpora.source import parse_sources
    from mrkit.experiments.idioms import reproduce_idioms
    from mrkit.experiments.iss_study import reproduce_iss

    most = int(experiment == Experiment.IDIOMS)
    if len(given) > most:
        raise MrkitError(f"The experiment '{experiment}' takes {'one source' if most else 'no sources'}.")
    output.mkdir(parents=True, exist_ok=True)
    if experiment == Experiment.ISS:
        return reproduce_iss(output)
    return reproduce_idioms((given or parse_sources(["atis/sql"]))[0], idioms, output)


def _with_training(
    experiment: Experiment, lab: Lab, given: list[Source], models: Sequence[str], samplers: Sequence[str]
) -> Report:
    from mr_corpora.source import parse_sources
    from mrkit.experiments import parser_studies as studies
    from mrkit.experiments.iss_parsers import reproduce_iss_parsers
    from mrkit.experiments.learnability import reproduce_learnability
    from mrkit.experiments.trust.corpora import listed_corpora
    from mrkit.experiments.trust.study import reproduce_trust

    five = parse_sources(studies.FIVE_CORPORA)
    if lab.test_rows and experiment in (Experiment.ISS, Experiment.LEARNABILITY) and not given:
        raise MrkitError(f"The experiment '{experiment}' chooses its own test rows. Leave out --test-rows.")
    if experiment == Experiment.ISS:
        if given:
            raise MrkitError("The experiment 'iss' takes no sources.")
        if lab.settings["epochs"] or lab.settings["minutes"]:
            raise MrkitError("The paper's parsers take their budget as --steps.")
        return reproduce_iss_parsers(lab)
    if experiment == Experiment.LEARNABILITY:
        return reproduce_learnability(lab, given) if given else reproduce_trust(lab, listed_corpora())
    if experiment == Experiment.CFQ:
        cfq = parse_sources(["cfq"])
        splits = [source for source in given if source.formalism is cfq[0].formalism]
        others = [source for source in given if source not in splits]
        return studies.reproduce_cfq(lab, splits or cfq, others or five, models)
    if experiment == Experiment.SAMPLING:
        return studies.reproduce_sampling(lab, given or five, models, samplers)
    study = studies.reproduce_pairs if experiment == Experiment.PAIRS else studies.reproduce_architectures
    return study(lab, given or five, models)


def _print_report(report: Report) -> None:
    for table in report.tables:
        print_table(table.header, table.rows, table.left, table.title)
        print()
    print("\n".join(report.notes))
