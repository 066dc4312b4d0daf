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
from pointer_parser.model.devices import has_default_gpu
from pointer_parser.storage.loading import check_device
from pointer_parser.training.cpu import computes_in_bf16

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


def _chosen_device(name: str | None) -> torch.device | None:
    """None leaves the choice of a GPU to Accelerate."""
    if name is None:
        return torch.device("cpu") if parse_flag_from_env("ACCELERATE_USE_CPU") or not has_default_gpu() else None
    check_device(name)
    device = torch.device(name)
    if device.index is not None and launched_processes() > 1:
        raise MrkitError(f"Several processes cannot share the device {device}. Name its kind alone: {device.type}.")
    return device


class Processes:
    def __init__(self, device: str | None) -> None:
        launched, chosen = launched_processes(), _chosen_device(device)
        # Unless it is told to use the CPU, Accelerate takes each of several CPU processes for the only one.
        self._on_cpu = chosen is not None and chosen.type == "cpu"
        try:
            self.state = PartialState(self._on_cpu, timeout=_PATIENCE)
        except ValueError as error:
            raise MrkitError(f"The {launched} processes cannot join: {error} Start them with torchrun.") from None
        if self.state.num_processes < launched:
            raise MrkitError(
                f"WORLD_SIZE is {launched}, but the processes have not joined, and each would write the same folder. "
                "Start them with torchrun, or unset WORLD_SIZE."
            )
        if chosen is not None and self.state.num_processes == 1:
            self.state.device = chosen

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

    def _automatic_precision(self) -> str | None:
        """None leaves the choice to `accelerate launch`."""
        is_open = self.state.device.type == "cpu" and "ACCELERATE_MIXED_PRECISION" not in os.environ
        return "bf16" if is_open and computes_in_bf16() else None

    def accelerator(self, mixed_precision: str, trackers: Sequence[str], logs: Path) -> Accelerator:
        try:
            return Accelerator(
                cpu=self._on_cpu,
                mixed_precision=self._automatic_precision() if mixed_precision == "auto" else mixed_precision,
                log_with=list(trackers) or None,
                project_dir=logs,
                kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
            )
        except ValueError as error:
            raise MrkitError(f"Accelerate cannot start: {error}") from None


@contextmanager
def processes(device: str | None = None) -> Iterator[Processes]:
    """Accelerate keeps one device and precision for a whole program. A run gets its own, and leaves the program's."""
    states = [(shared, dict(shared)) for shared in (AcceleratorState._shared_state, PartialState._shared_state)]
    AcceleratorState._shared_state.clear()
    was_joined = torch.distributed.is_available() and torch.distributed.is_initialized()
    group = None
    try:
        yield (group := Processes(device))
    finally:
        if group and not was_joined:
            group.state.destroy_process_group()
        for shared, before in states:
            shared.clear()
            shared.update(before)
