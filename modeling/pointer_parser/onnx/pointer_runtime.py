"""An exported parser's way in. It needs only numpy, onnxruntime and tokenizers.

    python FOLDER/pointer_runtime.py [--task NAME] UTTERANCE...

or, with this folder on Python's path:

    from pointer_runtime import load
    load()("an utterance", task=NAME)["form"]
"""

from __future__ import annotations

import argparse
import hashlib
import importlib
import json
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any


def load(folder: str | os.PathLike[str] = Path(__file__).parent, threads: int = 1, lexicon: Any = None) -> Any:
    """The parser in a folder, by default this one, running on that folder's own code.

    A `lexicon` has rows of a slot, a value and perhaps a synonym.
    """
    path = Path(folder).resolve()
    # Each folder's code is a package of its own, so that exports of two releases can be open at once.
    package = ModuleType("pointer_export_" + hashlib.sha256(bytes(path)).hexdigest()[:12])
    package.__path__ = [str(path)]
    sys.modules.setdefault(package.__name__, package)
    return importlib.import_module(f"{package.__name__}.onnx_engine").load_export(path, threads, lexicon)


def main() -> None:
    command = argparse.ArgumentParser(description="Print each utterance's parse as a line of JSON.")
    command.add_argument("utterances", nargs="+")
    command.add_argument("--task", help="Which of the parser's tasks, if it has several.")
    given = command.parse_args()
    try:
        parses = load()(given.utterances, task=given.task)
    except ValueError as error:
        command.error(str(error))
    for parse in parses:
        print(json.dumps(parse))


if __name__ == "__main__":
    main()
