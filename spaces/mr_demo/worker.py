"""Long work is done in a process of its own, which can be stopped in time and never slows a parse."""

from __future__ import annotations

import copyreg
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from types import MappingProxyType
from typing import Any, TypeVar

from mr_forms import MrkitError

_Result = TypeVar("_Result")

# A row without other columns has a read-only mapping, which travels as a dict.
copyreg.pickle(MappingProxyType, lambda proxy: (dict, (dict(proxy),)))  # type: ignore[arg-type, return-value]


def run(job: Callable[..., _Result], seconds: float, *arguments: Any) -> _Result:
    """The job's result, or its `MrkitError`. Only these two processes see what is pickled."""
    fix = f"Try fewer rows, or install mrkit: `mrkit {job.__name__}` has no limit."
    try:
        done = subprocess.run(
            [sys.executable, "-m", __name__],
            input=pickle.dumps((job, arguments)),
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            timeout=seconds,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise MrkitError(f"This takes longer than the demo's limit of {seconds} seconds. {fix}") from None
    except subprocess.CalledProcessError:
        raise MrkitError(f"The work failed on the server. {fix}") from None
    outcome: _Result | MrkitError = pickle.loads(done.stdout)
    if isinstance(outcome, MrkitError):
        raise outcome
    return outcome


def main() -> None:
    job, arguments = pickle.load(sys.stdin.buffer)
    try:
        outcome = job(*arguments)
    except MrkitError as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    main()
