"""Checks and times a framework on one row, in a process of its own."""

import statistics
import sys
import time
import warnings
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from frameworks import Array, Call, Framework, Jax, Torch
from workloads import LONG_SUMS, WORKLOADS, Data

FRAMEWORKS: dict[str, type[Jax] | type[Torch]] = {Jax.name: Jax, Torch.name: Torch}


def check(parts: list[Array], expected: Array) -> None:
    """Rounding may move an instance across a branch, so one value in a thousand may differ."""
    halves = [(part.real, part.imag) if np.iscomplexobj(part) else (part,) for part in parts]
    step = len(expected) // 100_000 | 1
    found = np.concatenate([half.ravel() for both in halves for half in both])[::step]
    expected = expected[::step]
    is_close = np.isclose(found, expected, rtol=1e-3, atol=1e-3 * np.median(abs(expected)))
    if is_close.mean() < 0.999:
        raise ValueError(f"only {is_close.mean():.1%} of its results are right")


def seconds(framework: Framework, call: Call, on_gpu: bool) -> float:
    """The median time of a call, queued as the benchmark queues its own."""

    def run(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            result = call()
        framework.wait(result)
        return (time.perf_counter() - start) / calls

    first = run(1)
    if first > 0.3:
        return first
    calls = min(max(int(0.01 / run(1)), 1), 20) if on_gpu else 1
    return statistics.median(run(calls) for _ in range(15 if first < 0.02 else 3))


def serve(name: str, stem: Path, row: dict[str, Any], on_gpu: bool, parent: Connection) -> None:
    """Says when all is compiled. Then it waits its turn, and sends the best time."""
    warnings.simplefilter("ignore")
    framework = FRAMEWORKS[name](on_gpu, row["workload"] in LONG_SUMS)
    data = Data(stem, row["type"], row["sizes"])
    expected = data.read("expected")
    ways = []
    for number, way in enumerate(WORKLOADS[row["workload"]](framework, data)):
        try:
            check(framework.fetch(way()), expected)
            ways.append(way)
        except Exception as error:
            print(f"{name}, {row['title']}, way {number}: {error!s:.300}", file=sys.stderr)
    parent.send(framework.version)
    parent.recv()
    parent.send(min((seconds(framework, way, on_gpu) for way in ways), default=None))
    parent.poll(None)  # Its exit would disturb the others.
