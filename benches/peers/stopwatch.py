"""Times a call in a solver's process, on memory that is ready for it.

A virtual machine may hand its free memory back to the host, and then the first touch of a page takes
a hundred times as long as usual. So a call that needs much memory is timed just after as much has
been touched and freed. It still pays for its own page faults.
"""

import os
import signal
import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

# A quick call is repeated for this long, and its median taken.
LEAST_SECONDS = 0.15
# The bytes a second at which memory comes back from a host, and the share of a time that may go on it.
SLOWEST_MEMORY, NEGLIGIBLE = 4e8, 0.05
# The system does not reuse just the pages that were freed last, so up to this much more is touched.
MARGIN = 256 << 20
PAGE = 4096


class Timing(NamedTuple):
    seconds: float
    peak_bytes: int
    found: Any


class Stopwatch:
    """For one contender, whose need of memory it learns from the first call."""

    def __init__(self) -> None:
        self.needed = 0

    def time(self, call: Callable[[], Any], limit: float) -> Timing:
        """The process ends if a call takes over `limit` seconds."""
        prepared = self.needed
        first, system_seconds = self.once(call, limit)
        waited = (first.peak_bytes - prepared) / SLOWEST_MEMORY
        # Such waiting counts as the system's time, whose clock is too coarse for a quick call.
        if first.seconds > LEAST_SECONDS:
            waited = min(waited, system_seconds)
        if waited > NEGLIGIBLE * first.seconds:
            first, _ = self.once(call, limit)
        more = timeit.repeat(call, number=1, repeat=int(LEAST_SECONDS / first.seconds))
        return first._replace(seconds=statistics.median([first.seconds, *more]))

    def once(self, call: Callable[[], Any], limit: float) -> tuple[Timing, float]:
        """With the seconds that the system spent on it."""
        np.empty(self.needed + min(MARGIN, 8 * self.needed), np.uint8)[::PAGE] = 0
        # This is the script that serves a sweep's Python solvers.
        host = sys.modules["__main__"]
        before = host.reset_peak()
        signal.setitimer(signal.ITIMER_REAL, limit)
        system = os.times().system
        try:
            start = timeit.default_timer()
            found = call()
            seconds = timeit.default_timer() - start
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        peak = max(host.resident_bytes("VmHWM") - before, 0)
        self.needed = max(self.needed, peak)
        return Timing(seconds, peak, found), os.times().system - system
