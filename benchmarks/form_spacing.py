"""How many forms come back byte for byte when they are tokenised and written again. It trains nothing.

Usage: python benchmarks/form_spacing.py [SOURCE ...]
"""

import random
import sys

from mr_corpora.source import parse_source
from pointer_parser.runtime.actions.form_spacing import respace
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.form_spacing import learn_form_spacing
from pointer_parser.training.symbols import learn_task

_SOURCES = [f"{corpus}/{mr}" for corpus in ("geoquery", "atis", "jobs") for mr in ("sql", "lambda", "prolog", "funql")]
_SOURCES += ["nlmaps", "top", "topv2/reminder", "overnight", "cfq"]
# Symbols are learned from at most this many rows, as that is slow.
_ROWS_FOR_SYMBOLS = 1000


def measure(name: str) -> None:
    source = parse_source(name)
    notation, train = source.formalism.notation, source.rows("train")
    sample = random.Random(0).sample(train, min(len(train), _ROWS_FOR_SYMBOLS))
    task, *_ = learn_task(name, source.formalism, [(Words(row.utterance), row.target) for row in sample])
    spacing = learn_form_spacing(task, [row.target for row in train])
    shares = [
        100 * sum(respace(notation.tidy(row.target), notation, table) == row.target for row in rows) / len(rows)
        for rows, table in [(train, {}), (train, spacing), (source.rows("test"), spacing)]
    ]
    print(f"| {name} | {' | '.join(f'{share:.1f}' for share in shares)} | {len(spacing)} |", flush=True)


if __name__ == "__main__":
    print("| Source | Standard spacing | Learned | Learned, on test rows | Entries |\n| --- | --- | --- | --- | --- |")
    for name in sys.argv[1:] or _SOURCES:
        measure(name)
