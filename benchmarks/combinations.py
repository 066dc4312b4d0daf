"""A parser of the checkpoint's tasks on 60 new questions, each of which combines two or three constraints.

The questions and their forms in `combinations.jsonl` are model-labelled. Any of a question's `targets` is right, and so
is a GeoQuery form that gives the same answer. The argument is the parser's folder.
"""

from __future__ import annotations

import json
import sys
from collections import defaultdict
from pathlib import Path

import mrkit
from mr_corpora.databases import engine_for
from mr_corpora.source import parse_source
from mr_forms.scoring import score


def is_right(task: str, form: str, targets: list[str]) -> bool:
    source = parse_source(task)
    engine = engine_for(source.formalism, source)._asdict()
    verdicts = score([form] * len(targets), targets, source.formalism, **engine).verdicts
    return any(verdict["equivalent_match"] or verdict.get("execution_match") for verdict in verdicts)


if __name__ == "__main__":
    parser, outcomes = mrkit.load_parser(sys.argv[1]), defaultdict(list)
    for row in map(json.loads, Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()):
        outcomes[row["task"]].append(
            is_right(row["task"], parser(row["utterance"], task=row["task"])["form"], row["targets"])
        )
    for task, own in outcomes.items():
        print(f"{task}: {sum(own)} of {len(own)}")
