"""`python slow_parser.py LOG` serves a stand-in for a parser, which writes each utterance that it is given to LOG."""

import logging
import sys
import time
from pathlib import Path

from mrkit.serving import guard, serve


class SlowParser:
    tasks = ()

    def __init__(self, log):
        self.log = log

    def __call__(self, utterances, **options):
        with self.log.open("a") as log:
            log.writelines(f"{utterance}\n" for utterance in utterances)
        # Utterances that start with "held" wait until the test makes this file.
        while any(text.startswith("held") for text in utterances) and not self.log.with_name("go").exists():
            time.sleep(0.01)
        if "fault" in utterances:
            raise RuntimeError("/home/ines/secret")
        return [{"utterance": text} for text in utterances]


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    guard.PATIENCE_SECONDS = 3
    serve(SlowParser(Path(sys.argv[1])), "127.0.0.1", 0)
