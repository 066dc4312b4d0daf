"""MTOP in six languages, and German GeoQuery from English rows. Name some runs, or none for all.

Each finished run leaves one file in --results and is not run again.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from pointer_parser.evaluation import evaluate
from pointer_parser.exporting import export
from pointer_parser.training import train
from pointer_parser.training.language import MULTILINGUAL_ENCODER

_STEPS = 400
# By name: what it is trained on, what it is tested on, and its settings.
RUNS: dict[str, tuple[str, list[str], dict[str, Any]]] = {
    **{f"mtop-{code}": (f"mtop/{code}", [f"mtop/{code}"], {}) for code in ("en", "de", "fr", "es", "hi", "th")},
    "geoquery-en-de": (
        "mgeoquery/funql-en",
        ["mgeoquery/funql-en", "mgeoquery/funql-de"],
        {"encoder": MULTILINGUAL_ENCODER, "encoder_learning_rate": 1e-4},
    ),
}
_EXPORTED = "mtop-de"


def measure(name: str, scratch: Path) -> dict[str, Any]:
    source, tests, settings = RUNS[name]
    parser = scratch / name
    record = train({"task": source}, parser, steps=_STEPS, evaluations=1, calibrate=False, resume=True, **settings)
    figures = {"language": record["tasks"]["task"]["language"], "seconds": record["seconds"]}
    for test in tests:
        figures[test] = round(evaluate(parser, {"task": test})["task"].scores.summary["exact_match"], 1)
    if name == _EXPORTED:
        with tempfile.TemporaryDirectory() as folder:
            figures["export_megabytes"] = round(export(parser, folder)["bytes"] / 1e6, 1)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=", ".join(RUNS))
    parser.add_argument("--results", type=Path, default=Path(__file__).parents[1] / "results" / "languages")
    parser.add_argument("--scratch", type=Path, default=Path(tempfile.gettempdir(), "mrkit-languages"))
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    for name in options.runs or RUNS:
        path = options.results / f"{name}.json"
        if not path.exists():
            path.write_text(json.dumps(measure(name, options.scratch)) + "\n", encoding="utf-8")
        print(name, path.read_text(encoding="utf-8"), end="", flush=True)


if __name__ == "__main__":
    main()
