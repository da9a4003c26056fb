"""Times JAX and torch.compile on `pairwise_distance`, and prints the seconds as JSON."""

import json
import os
import statistics
import time
from collections.abc import Callable
from functools import partial

import jax
import torch
from jax_peer import LAUNCHES, ROUNDS, random_arrays, seconds

SHAPE = (8192, 256)


def distances(p: torch.Tensor, q: torch.Tensor) -> torch.Tensor:
    """The serial code's formula, in words that both frameworks understand."""
    apart = p[:, None, :] - q[None, :, :]
    return (apart * apart).sum(-1)


def distances_in_bands(p: jax.Array, q: jax.Array, rows: int) -> jax.Array:
    """The same, a band of rows at a time."""
    bands = jax.lax.map(lambda band: distances(band, q), p.reshape(-1, rows, SHAPE[1]))
    return bands.reshape(SHAPE[0], SHAPE[0])


def torch_seconds(mode: str) -> float:
    """The median time of a call, queued as the benchmark queues its own."""
    p, q = (torch.rand(SHAPE, device="cuda") for _ in range(2))
    torch.compiler.reset()
    compiled = torch.compile(distances, mode=mode)
    times = []
    for _ in range(1 + ROUNDS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(LAUNCHES):
            compiled(p, q)
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / LAUNCHES)
    return statistics.median(times[1:])


def main() -> None:
    modes = ("default", "max-autotune-no-cudagraphs")
    # With its autotuner on, XLA takes many minutes to compile this formula.
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0")
    points = random_arrays(2, SHAPE, "float32")
    ways: list[Callable[..., object]] = [
        distances,
        *(partial(distances_in_bands, rows=rows) for rows in (128, 512)),
    ]
    results = {
        "pairwise_distance by torch.compile": min(torch_seconds(mode) for mode in modes),
        "pairwise_distance by JAX": min(seconds(way, *points) for way in ways),
    }
    print(json.dumps(results))


if __name__ == "__main__":
    main()
