"""Whose utterances are parsed next. A request is cut into slices, so that it can be passed, or dropped half done.

Work is counted in units: one utterance of ordinary length, at the usual width of the beam.
"""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

_UNIT_CHARACTERS, _UNIT_BEAMS = 100, 4
_SLICE_UNITS = 32
# A request up to this size has the lane for small ones.
_SMALL_UNITS = 8
_SMALL_LANE_UNITS, _LARGE_LANE_UNITS = 512, 4096
# A request waits as if it had come this much later for each unit. So smaller ones pass it, but not for ever.
_SECONDS_PER_UNIT = 0.1

ParseAll = Callable[[list[str]], list[Any]]


class QueueFullError(Exception):
    pass


class _Slice(NamedTuple):
    due: float
    parse: ParseAll
    utterances: list[str]


class _Lane:
    """One thread, which takes the slice that is due first. More would only contend for the interpreter and memory."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.load = capacity, 0
        self._waiting: dict[Future[list[Any]], _Slice] = {}
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(1)

    async def run(self, parse: ParseAll, slices: list[list[str]], units: int) -> list[Any]:
        # No one request fills the lane.
        share = min(units, self.capacity // 8)
        due = time.monotonic() + units * _SECONDS_PER_UNIT
        own = {Future[list[Any]](): _Slice(due, parse, utterances) for utterances in slices}
        with self._lock:
            if self.load + share > self.capacity:
                raise QueueFullError
            self.load += share
            self._waiting |= own
        try:
            for _ in own:
                self._thread.submit(self._parse_next)
            return [found for future in own for found in await asyncio.wrap_future(future)]
        finally:
            with self._lock:
                self.load -= share
                for future in own:
                    self._waiting.pop(future, None)

    def _parse_next(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            future = min(self._waiting, key=lambda future: self._waiting[future].due)
            _, parse, utterances = self._waiting.pop(future)
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(parse(utterances))
            except Exception as error:
                future.set_exception(error)


class Scheduler:
    """Small requests have a lane of their own, so that large ones can neither hold them up nor crowd them out."""

    def __init__(self) -> None:
        self._small, self._large = _Lane(_SMALL_LANE_UNITS), _Lane(_LARGE_LANE_UNITS)

    async def run(self, parse: ParseAll, utterances: Sequence[str], beams: int) -> list[Any]:
        """The parses, in order. Cancelling this drops the slices that have not begun."""
        costs = [(1 + len(utterance) // _UNIT_CHARACTERS) * math.ceil(beams / _UNIT_BEAMS) for utterance in utterances]
        units = max(sum(costs), 1)
        lane = self._small if units <= _SMALL_UNITS else self._large
        return await lane.run(parse, _sliced(utterances, costs), units)


def _sliced(utterances: Sequence[str], costs: Sequence[int]) -> list[list[str]]:
    """No utterances make one empty slice, so that the parser still checks the options."""
    slices: list[list[str]] = [[]]
    filled = 0
    for utterance, cost in zip(utterances, costs, strict=True):
        if filled and filled + cost > _SLICE_UNITS:
            slices.append([])
            filled = 0
        slices[-1].append(utterance)
        filled += cost
    return slices
