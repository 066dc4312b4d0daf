"""What the benchmarks share."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")

# A child's peak memory starts from its parent's, so a small process starts the one that is measured.
_WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
"""


def timed(work: Callable[[], _Result], repeats: int = 1) -> tuple[float, _Result]:
    """The seconds of the quickest run, and its result."""
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        runs.append(time.perf_counter() - started)
    return min(runs), result


def run_python(*arguments: str, text: str = "") -> tuple[float, float]:
    """The seconds and peak megabytes of a whole process."""
    command = [sys.executable, "-c", _WATCHER, sys.executable, *arguments]
    seconds, megabytes = subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout.split()
    return float(seconds), float(megabytes)


def run_mrkit(*arguments: str, text: str = "") -> tuple[float, float]:
    return run_python("-m", "mrkit", *arguments, text=text)


def report(work: str, figures: str, target: str, is_met: bool) -> None:
    print(f"{work}: {figures}. Target: {target}, {'met' if is_met else 'MISSED'}.", flush=True)
