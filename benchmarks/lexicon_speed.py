"""What a lexicon of 100,000 entries adds to a parse of the shipped checkpoint, in CPU time."""

from __future__ import annotations

import os
import random
import string
import tempfile
import time
from pathlib import Path

os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}

from measuring import report

from mrkit import load_parser
from pointer_parser.runtime.arrays import Flags, Floats, Integers
from pointer_parser.runtime.decoding.search import StepDecoder
from pointer_parser.runtime.parser import Parser
from pointer_parser.runtime.text.lexicon import Lexicon
from pointer_parser.runtime.text.utterance import Utterance
from pointer_parser.storage.lexicon_file import read_lexicon

_CHECKPOINT = Path(__file__).parents[1] / "modeling" / "checkpoint"
_TASK, _ENTRIES, _REPEATS = "geoquery/funql", 100_000, 20
_SLOTS = ["cityid", "stateid", "riverid", "placeid"]
_SAID = [("stateid", "nevada"), ("stateid", "new mexico"), ("cityid", "salt lake city"), ("riverid", "rio grande")]
_UTTERANCES = [
    "name the rivers that flow through nevada",
    "what is the largest city in the states that border new mexico",
    "how many people live in salt lake city",
    "which states does the rio grande run through",
]


def write_lexicon(path: Path) -> None:
    """Names of one to four words. Many start with a word of the utterances, so that look-ups do not stop there."""
    rng, common = random.Random(0), " ".join(_UTTERANCES).split()

    def name() -> str:
        made_up = ["".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(rng.randint(1, 3))]
        return " ".join([rng.choice(common)] * (rng.random() < 0.3) + made_up)

    rows = [f"{rng.choice(_SLOTS)},{name()},{name() * (rng.random() < 0.5)}" for _ in range(_ENTRIES)]
    path.write_text("\n".join(["slot,value,synonym", *rows, *map(",".join, _SAID)]))


class _Replay:
    """An engine that remembers the network's answers, whose time would drown what is measured."""

    takes_batches = False

    def __init__(self, parser: Parser) -> None:
        self._engine = parser.engine
        self._decoders: dict[str, StepDecoder] = {}
        self._steps: dict[str, list[Floats]] = {}

    def encode(self, utterances: list[Utterance], task: int) -> _Replay:
        self._text = utterances[0].text
        self._recorded = iter(self._steps[self._text]) if self._text in self._steps else None
        if not self._recorded:
            self._steps[self._text], self._decoders[self._text] = [], self._engine.encode(utterances, task)
        return self

    def start(self, rows: list[int]) -> None:
        if not self._recorded:
            self._decoders[self._text].start(rows)

    def step(self, fed: Integers, copied: Flags) -> Floats:
        if self._recorded:
            return next(self._recorded)
        self._steps[self._text].append(self._decoders[self._text].step(fed, copied))
        return self._steps[self._text][-1]

    def reorder(self, rows: list[int], origins: list[int]) -> None:
        if not self._recorded:
            self._decoders[self._text].reorder(rows, origins)

    def summaries(self) -> Floats:
        return self._decoders[self._text].summaries()


def milliseconds_a_parse(parser: Parser) -> float:
    replaying = Parser(parser.tasks, parser.reader, _Replay(parser))  # type: ignore[arg-type]
    times = []
    for _ in range(_REPEATS):
        started = time.process_time()
        replaying(_UTTERANCES, task=_TASK)
        times.append(time.process_time() - started)
    return 1000 * min(times) / len(_UTTERANCES)


def main() -> None:
    plain = load_parser(_CHECKPOINT, "cpu")
    with tempfile.TemporaryDirectory() as scratch:
        write_lexicon(path := Path(scratch, "lexicon.csv"))
        started = time.process_time()
        lexicon = read_lexicon(path)
    knowing = plain.with_lexicon(lexicon)
    lexicon.spans(plain.reader.read("x").words)
    read = time.process_time()
    Lexicon.from_data(lexicon.to_data()).spans(plain.reader.read("x").words)
    print(f"Loading: {read - started:.1f} s from CSV, and {time.process_time() - read:.1f} s as a parser stores it.")
    added = milliseconds_a_parse(knowing) - milliseconds_a_parse(plain)
    report(f"A lexicon of {_ENTRIES:,} entries", f"{added:.2f} ms more a parse", "under 1 ms", added < 1)


if __name__ == "__main__":
    main()
