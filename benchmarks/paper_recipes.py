"""Two real steps of each of the paper's recipes, and its number of parameters. It needs about 8 GB of memory."""

from __future__ import annotations

import tempfile

from transformers import logging

from mrkit.experiments.parser_studies import FIVE_CORPORA
from pointer_parser.storage.paper import PAPER
from pointer_parser.training import train


def count(name: str, tasks: tuple[str, ...]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        record = train(tasks, folder, f"paper-{name}", steps=2, evaluations=1, dev_rows=2)
    millions: float = record["parameters"] / 1e6
    loss = next(iter(record["history"][0]["tasks"].values()))["dev_loss"]
    print(
        f"paper-{name}: {millions:.1f} million parameters, dev loss {loss:.2f} after {record['steps']} steps",
        flush=True,
    )
    return millions


if __name__ == "__main__":
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    totals = {"single": sum(count(task.partition("/")[0], (task,)) for task in FIVE_CORPORA)}
    totals |= {name: count(name, FIVE_CORPORA) for name in ("1-to-n", "1-to-1", "1-to-1-small")}
    for name, millions in totals.items():
        print(f"{name}: {millions:.0f} million, and {PAPER['million_parameters'][name]} in the paper")
