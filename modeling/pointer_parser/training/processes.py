"""The processes that share a run, and the Accelerator that they train with."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import Accelerator, PartialState
from accelerate.state import AcceleratorState
from accelerate.tracking import LOGGER_TYPE_TO_CLASS, get_available_trackers
from accelerate.utils import DistributedDataParallelKwargs, broadcast_object_list, parse_flag_from_env

from mr_forms import MrkitError
from mr_forms.errors import unknown

_Result = TypeVar("_Result")

# The others wait while the main process downloads, plans or evaluates. NCCL alone would give up after ten minutes.
_PATIENCE = timedelta(hours=24)


def launched_processes() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def check_trackers(names: Sequence[str]) -> None:
    """Accelerate passes over a tracker that is not installed."""
    available = [str(tracker) for tracker in get_available_trackers()]
    for name in names:
        if name not in LOGGER_TYPE_TO_CLASS and name != "all":
            raise unknown("tracker", name, LOGGER_TYPE_TO_CLASS)
        if name not in available and not (name == "all" and available):
            package = "tensorboard" if name == "all" else name
            raise MrkitError(f"The tracker '{name}' is not installed. Run: pip install {package}")


class Processes:
    def __init__(self) -> None:
        launched = launched_processes()
        # Unless it is told to use the CPU, Accelerate takes each of several CPU processes for the only one.
        self._on_cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or (
            launched > 1 and not torch.accelerator.is_available()
        )
        try:
            self.state = PartialState(self._on_cpu, timeout=_PATIENCE)
        except ValueError as error:
            raise MrkitError(f"The {launched} processes cannot join: {error} Start them with torchrun.") from None
        if self.state.num_processes < launched:
            raise MrkitError(
                f"WORLD_SIZE is {launched}, but the processes have not joined, and each would write the same folder. "
                "Start them with torchrun, or unset WORLD_SIZE."
            )

    def on_main(self, work: Callable[[], _Result]) -> _Result:
        """Do the work in the main process. All wait for it, and all get its result or its refusal."""
        if self.state.num_processes == 1:
            return work()
        outcome: list[object] = [None, None]
        if self.state.is_main_process:
            try:
                outcome[0] = work()
            except MrkitError as error:
                outcome[1] = str(error)
        result, refusal = broadcast_object_list(outcome)
        if refusal:
            raise MrkitError(refusal)
        return result  # type: ignore[no-any-return]

    def accelerator(self, mixed_precision: str, trackers: Sequence[str], logs: Path) -> Accelerator:
        try:
            return Accelerator(
                cpu=self._on_cpu,
                # None leaves the choice to `accelerate launch`.
                mixed_precision=None if mixed_precision == "auto" else mixed_precision,
                log_with=list(trackers) or None,
                project_dir=logs,
                kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
            )
        except ValueError as error:
            raise MrkitError(f"Accelerate cannot start: {error}") from None


@contextmanager
def processes() -> Iterator[Processes]:
    """Accelerate keeps one precision for a whole program. A run gets its own, and leaves the program's as it was."""
    shared = AcceleratorState._shared_state
    before = dict(shared)
    shared.clear()
    was_joined = torch.distributed.is_available() and torch.distributed.is_initialized()
    group = None
    try:
        yield (group := Processes())
    finally:
        shared.clear()
        shared.update(before)
        if group and group.state.num_processes > 1 and not was_joined:
            group.state.destroy_process_group()
            PartialState._reset_state()
