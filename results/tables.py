"""Write each study's tables beside its recorded runs. Nothing is trained."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

RESULTS = Path(__file__).resolve().parent
# By a study's folder, the arguments of `mrkit reproduce` that ran it.
STUDIES = {
    "iss": "iss --train",
    "learnability": "learnability",
    "sampling": "sampling",
    "architectures": "architectures",
    "pairs": "pairs",
    "cfq": "cfq cfq/mcd1 --architecture single",
}


def page(study: str) -> str:
    command = [sys.executable, "-m", "mrkit", "reproduce", *STUDIES[study].split(), "--format", "markdown"]
    # For its plots.
    with tempfile.TemporaryDirectory() as scratch:
        tables = subprocess.run(
            [*command, "--recorded", str(RESULTS / study)], cwd=scratch, capture_output=True, check=True
        ).stdout.decode()
    return f"`make tables` writes this from `{study}/`. [The method](README.md#{study}) explains it.\n\n{tables}"


if __name__ == "__main__":
    for name in STUDIES:
        (RESULTS / f"{name}.md").write_text(page(name), encoding="utf-8")
