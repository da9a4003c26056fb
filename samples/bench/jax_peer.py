"""Times JAX on the benchmark's GPU workloads, and prints the seconds as JSON."""

import json
import statistics
import time
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp

LAUNCHES = 10
ROUNDS = 15

Triple = tuple[jax.Array, jax.Array, jax.Array]


def seconds(function: Callable[..., object], *arguments: jax.Array) -> float:
    """The median time of a call, queued as the benchmark queues its own."""
    compiled = jax.jit(function)
    jax.block_until_ready(compiled(*arguments))
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for _ in range(LAUNCHES):
            result = compiled(*arguments)
        jax.block_until_ready(result)
        times.append((time.perf_counter() - start) / LAUNCHES)
    return statistics.median(times)


def random_arrays(count: int, shape: tuple[int, ...], dtype: str) -> list[jax.Array]:
    keys = jax.random.split(jax.random.key(0), count)
    return [jax.random.uniform(key, shape, dtype, 0.5, 2) for key in keys]


def black_scholes(spot: jax.Array, strike: jax.Array, years: jax.Array) -> list[jax.Array]:
    rate, volatility = 0.02, 0.3

    def normal_cdf(x: jax.Array) -> jax.Array:
        return 0.5 * jax.lax.erfc(x * -(0.5**0.5))

    spread = volatility * jnp.sqrt(years)
    d1 = (jnp.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    discounted = strike * jnp.exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return [call, call - spot + discounted]


def lorenz(x: jax.Array, y: jax.Array, z: jax.Array, unroll: int) -> Triple:
    dt = 1e-3

    def slope(u: Triple) -> Triple:
        return 10 * (u[1] - u[0]), u[0] * (28 - u[2]) - u[1], u[0] * u[1] - 8 / 3 * u[2]

    def ahead(u: Triple, h: float, k: Triple) -> Triple:
        return u[0] + h * k[0], u[1] + h * k[1], u[2] + h * k[2]

    def step(_: int, u: Triple) -> Triple:
        k1 = slope(u)
        k2 = slope(ahead(u, dt / 2, k1))
        k3 = slope(ahead(u, dt / 2, k2))
        k4 = slope(ahead(u, dt, k3))
        return ahead(u, dt / 6, ahead(ahead(ahead(k1, 2, k2), 2, k3), 1, k4))

    state: Triple = jax.lax.fori_loop(0, 1000, step, (x, y, z), unroll=unroll)
    return state


def products_by_broadcast(a: jax.Array, b: jax.Array) -> jax.Array:
    return jnp.sum(a[..., None] * b[:, None, :, :], axis=2)


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    if jax.default_backend() != "gpu":
        raise SystemExit("JAX has no GPU")
    states = random_arrays(3, (2**20,), "float64")
    matrices = random_arrays(2, (2**24, 4, 4), "float32")
    # Where there are several ways to write it, the fastest counts.
    products = (products_by_broadcast, partial(jnp.matmul, precision="highest"))
    results = {
        "black_scholes": seconds(black_scholes, *random_arrays(3, (2**26,), "float32")),
        "lorenz": min(seconds(partial(lorenz, unroll=steps), *states) for steps in (10, 20)),
        "matmul": min(seconds(product, *matrices) for product in products),
    }
    print(json.dumps(results))


if __name__ == "__main__":
    main()
