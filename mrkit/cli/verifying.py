"""`--verify`, for `mrkit compare` and `advise`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mr_forms import MrkitError
from mrkit.cli.output import logger
from mrkit.extras import needing

if TYPE_CHECKING:
    from collections.abc import Sequence

    from metric_iss import Comparison
    from mr_corpora.source_kinds import Source
    from mrkit.experiments.findings import AdviceFindings, RankingFindings
    from mrkit.experiments.verifying import Training

Seeds = Annotated[int, Option(min=1, help="With --verify, how many parsers to train for each notation.")]
Runs = Annotated[
    Path | None, Option("--output", help="The folder for the runs of --verify. By default in the cache.", metavar="DIR")
]


def training_to_verify(
    verify: bool, recipe: str, steps: int | None, seeds: int, folder: Path | None, usual_seeds: int
) -> Training | None:
    """It is settled before any scoring, so that a mistake in it costs no time."""
    if not verify:
        if steps or folder or recipe != "laptop" or seeds != usual_seeds:
            raise MrkitError("--steps, --recipe, --seeds and --output are for training. Add --verify.")
        return None
    if folder and folder.is_file():
        raise MrkitError(f"--output {folder} is a file. Name a folder for the runs, or write a page with --html.")
    with needing("parser"):
        from mr_corpora.fetch import cache_folder
        from mrkit.experiments.verifying import Training
        from pointer_parser.training.recipe import load_recipe

        return Training(load_recipe(recipe, steps=steps), seeds, (folder or cache_folder() / "verify").expanduser())


def verify_ranking(
    sources: Sequence[Source], comparison: Comparison, training: Training, skip_invalid: bool
) -> RankingFindings:
    with needing("parser"):
        from mrkit.experiments.findings import RankingFindings
        from mrkit.experiments.verifying import Contender, verify

        # ISS is of the forms as they are, so no rewrite stands between them and the parser.
        found = verify({source.name: Contender(source) for source in sources}, training, skip_invalid)
    return RankingFindings(**vars(found), iss={name: result.iss for name, result in comparison.results.items()})


def verify_advice(source: Source, rewrites: list[str], training: Training, skip_invalid: bool) -> AdviceFindings | None:
    if not rewrites:
        logger.warning("There is no advice to train with, so nothing is verified.")
        return None
    with needing("parser"):
        from mrkit.experiments.findings import WITH_ADVICE, WITHOUT_ADVICE, AdviceFindings
        from mrkit.experiments.verifying import Contender, verify

        contenders = {WITHOUT_ADVICE: Contender(source), WITH_ADVICE: Contender(source, ",".join(rewrites))}
        return AdviceFindings(**vars(verify(contenders, training, skip_invalid)), rewrites=rewrites)
