"""Clocks, memory, and the limits of this machine."""

import multiprocessing
import os
import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from contenders import Contender
from judge import answer
from problems import Problem

CORES = len(os.sched_getaffinity(0))
# Idle BLAS threads spin for a while, and would slow whatever ran next.
PAUSE = 0.25
# A quick call is repeated for this long, and its median taken.
LEAST_SECONDS = 0.15


class Heat(NamedTuple):
    seconds: float
    peak_bytes: int
    answer: Any


def seconds(call: Callable[[], Any]) -> float:
    time.sleep(PAUSE)
    runs: list[float] = []
    end = time.perf_counter() + LEAST_SECONDS
    while (start := time.perf_counter()) < end:
        call()
        runs.append(time.perf_counter() - start)
    return statistics.median(runs)


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def run_heat(problem: Problem, contender: Contender, file: Path, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    try:
        with contender.ready(joblib.load(file), problem.k) as call:
            # This resets the peak.
            Path("/proc/self/clear_refs").write_text("5")
            pipe.send(None)
            before, start = resident("VmRSS"), time.perf_counter()
            result = call()
            first, peak = time.perf_counter() - start, resident("VmHWM") - before
            pipe.send(None)
            pipe.send(Heat(first if first > 1 else seconds(call), peak, answer(problem, result)))
    except Exception as error:  # noqa: BLE001 (a peer may fail in any way)
        pipe.send(f"failed: {type(error).__name__}")


def heat(problem: Problem, contender: Contender, file: Path, limit: float) -> Heat | str:
    """One try in a new process, or why it gave nothing within `limit` seconds."""
    context = multiprocessing.get_context("forkserver")
    # The server imports the libraries once for all heats, but only from its own path.
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    context.set_forkserver_preload(["timing", "report"])
    pipe, theirs = context.Pipe()
    process = context.Process(target=run_heat, args=(problem, contender, file, theirs))
    process.start()
    theirs.close()
    try:
        outcome: Heat | str | None = pipe.recv()
        if outcome is None and not pipe.poll(limit):
            return "too slow"
        return outcome or pipe.recv() or pipe.recv()
    except EOFError:
        return "failed: it crashed"
    finally:
        process.kill()
        process.join()


def limits() -> dict[str, float]:
    """The best rates of a large matrix product, and of reading memory with every core."""
    square, long = np.ones((3000, 3000)), np.ones((CORES, 10**8 // CORES))
    other = square.copy()
    product = min(seconds(lambda: square @ other) for _ in range(4))
    with ThreadPoolExecutor(CORES) as pool:
        read = min(seconds(lambda: list(pool.map(np.max, long))) for _ in range(4))
    across = long.reshape(-1, 1000)
    read = min(read, *(seconds(lambda: across @ across[0]) for _ in range(4)))
    return {"flops": 2 * len(square) ** 3 / product, "bytes_per_second": long.nbytes / read}
