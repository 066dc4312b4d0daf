"""Fit the shipped checkpoint's scope, and see what it catches. With a folder, that parser is changed in its place.

Its encoder was fine-tuned, which blurs what is unrelated. So requests to an assistant serve as out-of-scope examples.
`mrkit calibrate` would save those in the folder, and cannot lower a threshold.
"""

from __future__ import annotations

import json
import random
import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from mr_corpora.source import parse_source
from mr_corpora.splits import DEV, TEST, TRAIN
from pointer_parser.evaluation.calibrating import Calibrator, Evidence
from pointer_parser.evaluation.evaluator import Evaluator
from pointer_parser.runtime.arrays import Floats
from pointer_parser.runtime.confidence import Scope
from pointer_parser.runtime.parser import Parser
from pointer_parser.storage.formalism import formalism_of
from pointer_parser.storage.loading import read_config
from pointer_parser.storage.records import load_record, prototypes_checksum, save_record
from pointer_parser.storage.sharing import save_config_and_code

# MASSIVE's tools for requests that some task of the checkpoint does cover.
_COVERED = ("qa_factoid", "recommendation_", "transport_", "cooking_")
# The share of CLINC's dev requests that a lower threshold may let in, beyond those that are let in anyway.
_LET_IN = 0.02
# The examples are all requests to an assistant, so other kinds of text are left to the threshold.
_LEAST_THRESHOLD, _STEP = 0.25, 0.05
_SCORED = 500


def assistant_requests() -> list[str]:
    rows = parse_source("massive/en").rows(TRAIN)
    return [row.utterance for row in rows if not json.loads(row.target)["name"].startswith(_COVERED)]


def unrelated(parser: Parser, task: int, split: str) -> list[Floats]:
    rows = random.Random(0).sample(parse_source("clinc").rows(split), _SCORED)
    summaries = parser.engine.encode([parser.read(row.utterance, task) for row in rows], task).summaries()
    return [summary.vector for summary in summaries]


def caught(scope: Scope, vectors: list[Floats]) -> float:
    return fmean(not scope.holds(vector, 0.0, 0) for vector in vectors)


def loosened(scope: Scope, vectors: list[Floats]) -> Scope:
    """Rows from templates set a threshold that plain questions miss. Where the examples do its work, it can go down."""
    steps = max(int((scope.threshold - _LEAST_THRESHOLD) / _STEP), 0)
    lower = [replace(scope, threshold=round(scope.threshold - step * _STEP, 4)) for step in range(steps + 1)]
    return [own for own in lower if caught(own, vectors) >= caught(scope, vectors) - _LET_IN][-1]


def main(folder: Path) -> None:
    evaluator, tasks, record = Evaluator(folder, DEV, None, {}), [], load_record(folder)
    for index, task in enumerate((parser := evaluator.parser).tasks):
        dev, trained = (evaluator.known.public(task.name, split) for split in (DEV, TRAIN))
        evidence = Evidence.sampled(dev, trained, assistant_requests(), formalism_of(task))
        scope = Calibrator(parser, index).fit(evidence).scope
        assert scope
        scope = loosened(scope, unrelated(parser, index, DEV))
        tasks.append(replace(task, calibration=replace(task.calibration, scope=scope)))
        record["tasks"][task.name]["public_out_of_scope"] = prototypes_checksum(scope.prototypes[1])
        print(f"{task.name} catches {caught(scope, unrelated(parser, index, TEST)):.1%} of CLINC's test requests")
    save_config_and_code(folder, read_config(folder), tasks)
    save_record(folder, record, record["weights_checksum"])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "modeling" / "checkpoint")
