"""The default recipe against t5-small, on TOP, with the same threads, batches and beam, in float32."""

from __future__ import annotations

import random
import tempfile

from measuring import report, run_mrkit, timed
from t5_baseline import BATCH, BEAMS, Baseline
from transformers import logging

from mr_corpora.source import parse_source
from pointer_parser.storage.loading import load_pipeline
from pointer_parser.training import train

_OUR_STEPS, _PARSED = 300, 256


def compare(work: str, ours: float, theirs: float) -> None:
    report(
        work, f"{ours:.0f} a second against {theirs:.1f}, {ours / theirs:.1f} times", "10 times", ours >= 10 * theirs
    )


def main(folder: str) -> None:
    top, baseline = parse_source("top"), Baseline()
    record = train([top], folder, steps=_OUR_STEPS, evaluations=1, dev_rows=1, batch_size=BATCH)
    ours = record["tasks"]["top"]["rows_seen"] / record["seconds"]
    compare(f"Training rows, on {record['hardware']}", ours, baseline.rows_a_second(top.rows()))

    rows, parser = random.Random(0).sample(top.rows("dev"), _PARSED), load_pipeline(folder)
    utterances = [row.utterance for row in rows]
    seconds, _ = timed(lambda: parser(utterances, num_beams=BEAMS, batch_size=BATCH), repeats=3)
    compare("Utterances parsed", _PARSED / seconds, _PARSED / timed(lambda: baseline.parse(rows))[0])

    less, more = (run_mrkit("parse", folder, text="\n".join(utterances * copies))[1] for copies in (4, 40))
    report("Parsing ten times the input", f"{more:.0f} MB against {less:.0f}", "the same memory", more < 1.1 * less)


if __name__ == "__main__":
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
