"""What fine-tuning does to what a parser knew: on twenty of CLINC's intents, as a user's own file.

With `--checkpoint`, it adds a task to the shipped checkpoint instead. Other arguments are settings, as name=value.
"""

from __future__ import annotations

import sys
import tempfile
import tomllib
from pathlib import Path

from measuring import report
from transformers import logging

from mr_corpora.source import parse_source
from pointer_parser.evaluation import evaluate
from pointer_parser.storage.records import load_record
from pointer_parser.training import train

_INTENTS, _ROWS_AN_INTENT = 20, 30
_SETTINGS = tomllib.loads("\n".join(argument for argument in sys.argv[1:] if "=" in argument))


def write_intents(path: Path, split: str, chosen: slice) -> Path:
    rows = parse_source("clinc").rows(split)
    intents = sorted({row.target for row in rows})[chosen]
    kept = [row for intent in intents for row in [row for row in rows if row.target == intent][:_ROWS_AN_INTENT]]
    path.write_text("".join(f"{row.utterance}\t{row.target}\n" for row in kept), encoding="utf-8")
    return path


def scores(folder: Path, tasks: list[str]) -> dict[str, float]:
    summaries = {name: found.scores.summary for name, found in evaluate(folder, tasks).items()}
    return {name: summary.get("smatch", summary["exact_match"]) for name, summary in summaries.items()}


def compare(work: str, start: Path, source: str, tasks: list[str], output: Path) -> None:
    train([source], output, start=start, **_SETTINGS)
    after = scores(output, tasks)
    for name, before in scores(start, tasks).items():
        report(f"{work}, {name}", f"{after[name]:.1f} after {before:.1f}", "within 2", after[name] >= before - 2)


def main(scratch: Path) -> None:
    old = write_intents(scratch / "old.tsv", "train", slice(_INTENTS))
    new = write_intents(scratch / "new.tsv", "train", slice(_INTENTS, _INTENTS + 1))
    if "--checkpoint" in sys.argv:
        checkpoint = Path(__file__).parents[1] / "modeling" / "checkpoint"
        compare(
            "A new task", checkpoint, f"intents={old},mr=top", [*load_record(checkpoint)["tasks"]], scratch / "task"
        )
        return
    tested = [f"intents={write_intents(scratch / 'test.tsv', 'test', slice(_INTENTS))}"]
    train([f"intents={old},mr=top"], scratch / "first", **_SETTINGS)
    compare("A new intent", scratch / "first", f"intents={new},mr=top", tested, scratch / "intent")
    compare("A new task", scratch / "first", "example/funql", tested, scratch / "task")


if __name__ == "__main__":
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
