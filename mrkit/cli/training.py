"""`mrkit train`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from mrkit.cli import options
from mrkit.cli.output import print_json, print_table
from mrkit.extras import needing
from mrkit.tables import number

_TASK_HELP = (
    f"Repeat it for several. {options.SOURCE_HELP} "
    "Add `,schema=FILE` for JSON, and `,out-of-scope=FILE` for utterances that it does not cover."
)


@options.with_format
@options.with_reading_options
def train(
    output: Annotated[Path, Option(help="A new or empty folder for the parser.")],
    task: Annotated[list[str] | None, Option(help=_TASK_HELP)] = None,
    recipe: options.RecipeName = "laptop",
    architecture: Annotated[str | None, Option(help="single, 1-to-n or 1-to-1.")] = None,
    sampling: Annotated[
        str | None,
        Option(help="uniform, proportional, log-proportional, square-root, power, annealed, inverse or loss."),
    ] = None,
    base: Annotated[
        str | None,
        Option(help="Whether to start from mrkit's pretrained base: auto (the default), none, or base for any task."),
    ] = None,
    encoder: options.Encoder = None,
    language: Annotated[
        str | None, Option(help="The rows' language, such as de or pt-BR. By default it is told from the rows.")
    ] = None,
    start: Annotated[str | None, Option("--from", help="A checkpoint to fine-tune: its folder or Hub id.")] = None,
    rehearse: Annotated[
        int | None, Option(min=0, help="How many of a task's rows are saved, for fine-tuning to train on again.")
    ] = None,
    rewrite: Annotated[
        str | None,
        Option(help="Learn rewritten forms: none (the default), auto, advised, or names, such as joins,order."),
    ] = None,
    recombine: Annotated[
        int | None, Option(min=0, help="At most this many more rows are made from each task's own. 0 makes none.")
    ] = None,
    lexicon: options.Lexicon = None,
    steps: options.Steps = None,
    epochs: options.Epochs = None,
    minutes: options.Minutes = None,
    seed: Annotated[
        int | None, Option(help="Decides the first weights, recombination, batches and dropout, but not the splits.")
    ] = None,
    batch_size: Annotated[int | None, Option(help="Rows a process takes at once.")] = None,
    accumulation: Annotated[int | None, Option(help="Batches whose gradients make one step.")] = None,
    mixed_precision: options.MixedPrecision = None,
    device: options.Device = None,
    tracker: Annotated[list[str] | None, Option(help="An Accelerate tracker, such as tensorboard or wandb.")] = None,
    half: Annotated[bool, Option("--half", help="Store the weights as fp16.")] = False,
    resume: Annotated[bool, Option("--resume", help="Go on with the stopped run in the output folder.")] = False,
    reading: options.ReadingOptions = options.UNSET,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.AsJson = False,
) -> None:
    """Train one parser on one task or many."""
    from mr_corpora.source import parse_source

    sources = [parse_source(text, **reading) for text in task or []]
    with needing("parser"):
        from pointer_parser import training
        from pointer_parser.storage.records import dev_results

        record = training.train(
            sources,
            output,
            recipe,
            start=start,
            lexicon=lexicon,
            resume=resume,
            skip_invalid=skip_invalid,
            half=half,
            device=device,
            trackers=tracker or (),
            architecture=architecture,
            sampling=sampling,
            base=base,
            encoder=encoder,
            language=language,
            rehearsal_rows=rehearse,
            rewrite=rewrite,
            recombine=recombine,
            steps=steps,
            epochs=epochs,
            minutes=minutes,
            seed=seed,
            batch_size=batch_size,
            accumulation=accumulation,
            mixed_precision=mixed_precision,
        )
    if os.environ.get("RANK", "0") != "0":
        return
    if as_json:
        print_json(record)
        return
    kept = dev_results(record)["tasks"]
    rows = [
        (name, about["rows"]["train"], number(kept[name]["dev_exact_match"], 1))
        for name, about in record["tasks"].items()
        if name in kept
    ]
    print_table(["Task", "Training rows", "Dev exact match"], rows)
    print(f"\nSaved in {output}, after {record['seconds']:.0f} s. Next: mrkit eval {shlex.quote(str(output))}")
