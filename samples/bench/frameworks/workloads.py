"""The workloads as array programs, with the serial code's formulas."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from frameworks import Array, Call, Framework, State


@dataclass
class Data:
    """The arrays that the benchmark gave codegraph."""

    stem: Path
    type: str
    sizes: list[int]

    def read(self, name: str, *shape: int, dtype: str = "") -> Array:
        values = np.fromfile(f"{self.stem}.{name}.raw", dtype or self.type)
        return values.reshape(shape or -1)


def arrays(f: Framework, each: Iterable[Array]) -> State:
    return tuple(f.array(values) for values in each)


def black_scholes(f: Framework, data: Data) -> list[Call]:
    rate, volatility = 0.02, 0.3

    def normal_cdf(x: Array) -> Array:
        return 0.5 * f.erfc(x * -(0.5**0.5))

    def price(option: State) -> State:
        spot, strike, years = option
        spread = volatility * f.xp.sqrt(years)
        d1 = (f.xp.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
        discounted = strike * f.xp.exp(-rate * years)
        call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
        return call, call - spot + discounted

    return f.once(price, arrays(f, data.read("a", 3, -1)))


def lorenz(f: Framework, data: Data) -> list[Call]:
    dt = 1e-3

    def slope(u: State) -> State:
        return 10 * (u[1] - u[0]), u[0] * (28 - u[2]) - u[1], u[0] * u[1] - 8 / 3 * u[2]

    def ahead(u: State, h: float, k: State) -> State:
        return u[0] + h * k[0], u[1] + h * k[1], u[2] + h * k[2]

    def step(u: State) -> State:
        k1 = slope(u)
        k2 = slope(ahead(u, dt / 2, k1))
        k3 = slope(ahead(u, dt / 2, k2))
        k4 = slope(ahead(u, dt, k3))
        return ahead(u, dt / 6, ahead(ahead(ahead(k1, 2, k2), 2, k3), 1, k4))

    start = arrays(f, data.read("start", 3, -1))
    return [way for unroll in (1, 10, 20) for way in f.repeat(step, start, 1000, unroll)]


def small_products(f: Framework, data: Data) -> list[Call]:
    both = arrays(f, (data.read(name, -1, 4, 4) for name in "ab"))
    by_broadcast = f.once(lambda m: ((m[0][..., None] * m[1][:, None]).sum(2),), both)
    return by_broadcast + f.once(lambda m: (m[0] @ m[1],), both)


def quadratic_roots(f: Framework, data: Data) -> list[Call]:
    def solve(state: State) -> State:
        a, b, c = state[0].T
        discriminant = b * b - 4 * a * c
        root = f.xp.sqrt(discriminant)
        q = (f.xp.where(b < 0, root, -root) - b) / 2
        roots = f.xp.stack([f.xp.minimum(q / a, c / q), f.xp.maximum(q / a, c / q)], 1)
        return (f.xp.where(discriminant[:, None] < 0, 0, roots),)

    return f.once(solve, (f.array(data.read("b", -1, 3)),))


def eccentric_anomaly(f: Framework, data: Data) -> list[Call]:
    def step(state: State) -> State:
        anomaly, mean, eccentricity, _ = state
        residual = anomaly - eccentricity * f.xp.sin(anomaly) - mean
        goes_on = abs(residual) >= 1e-12
        better = anomaly - residual / (1 - eccentricity * f.xp.cos(anomaly))
        return f.xp.where(goes_on, better, anomaly), mean, eccentricity, goes_on

    mean, eccentricity = data.read("b", -1, 2).T.copy()
    start = arrays(f, (mean.copy(), mean, eccentricity, np.ones(len(mean), bool)))
    return [way for unroll in (1, 3) for way in f.converge(step, start, 30, unroll)]


def escape_time(f: Framework, data: Data) -> list[Call]:
    def step(state: State) -> State:
        count, x, y, re, im, _ = state
        inside = x * x + y * y <= 4
        return count + inside, x * x - y * y + re, 2 * x * y + im, re, im, inside

    re, im = data.read("b", -1, 2).T.copy()
    start = arrays(f, (*np.zeros((3, len(re))), re, im, np.ones(len(re), bool)))
    return [way for unroll in (8, 32) for way in f.converge(step, start, 256, unroll)]


def interpolate(f: Framework, data: Data) -> list[Call]:
    def look_up(state: State) -> State:
        table, x = state
        position = x * (len(table) - 1)
        cell = f.to_index(position)
        return (table[cell] + (position - cell) * (table[cell + 1] - table[cell]),)

    return f.once(look_up, arrays(f, map(data.read, "ab")))


def matmul(f: Framework, data: Data) -> list[Call]:
    both = arrays(f, (data.read(name, data.sizes[0], -1) for name in "ab"))
    return f.once(lambda m: (m[0] @ m[1],), both)


def gemm(f: Framework, data: Data) -> list[Call]:
    rows, _, depth = data.sizes
    matrices = data.read("a", rows, -1), data.read("b", depth, -1), data.read("start", rows, -1)
    return f.once(lambda m: (1.5 * (m[0] @ m[1]) + 0.5 * m[2],), arrays(f, matrices))


def pairwise_distance(f: Framework, data: Data) -> list[Call]:
    both = arrays(f, (data.read(name, *data.sizes) for name in "ab"))
    return f.in_bands(lambda p, q: ((p[:, None] - q) ** 2).sum(-1), *both)


def normal_product(f: Framework, data: Data) -> list[Call]:
    both = arrays(f, (data.read("a", data.sizes[0], -1), data.read("b")))
    by_sums = f.once(lambda s: ((s[0] * (s[0] * s[1]).sum(1)[:, None]).sum(0),), both)
    return by_sums + f.once(lambda s: ((s[0] @ s[1]) @ s[0],), both)


def normalize(f: Framework, data: Data) -> list[Call]:
    return f.once(lambda s: (s[0] / (s[0] * s[0]).sum(),), (f.array(data.read("a")),))


def heat(f: Framework, data: Data) -> list[Call]:
    def sweep(state: State) -> State:
        (u,) = state
        near = u[1:-1, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1]
        return (f.with_interior(u, 0.2 * near),)

    side, sweeps = data.sizes
    start = (f.array(data.read("start", side, side)),)
    return [way for unroll in (1, 2) for way in f.repeat(sweep, start, sweeps, unroll)]


def gravity(f: Framework, data: Data) -> list[Call]:
    def pull_on(some: Array, others: Array) -> Array:
        d = [others[k] - some[:, k, None] for k in range(3)]
        square = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 1e-4
        pull = others[3] / (square * f.xp.sqrt(square))
        return f.xp.stack([(pull * apart).sum(1) for apart in d], 1)

    bodies = data.read("a", -1, 4)
    return f.in_bands(pull_on, *arrays(f, (bodies, bodies.T.copy())))


def sparse_product(f: Framework, data: Data) -> list[Call]:
    def by_scatter(state: State) -> State:
        _, column, value, x, row = state
        return (f.add_at(f.xp.zeros_like(x), row, value * x[column]),)

    starts, columns = (data.read(name, dtype="int32") for name in ("starts", "columns"))
    rows = np.repeat(np.arange(len(starts) - 1, dtype="int32"), np.diff(starts))
    parts = arrays(f, (starts, columns, data.read("a"), data.read("b"), rows))
    return f.once(by_scatter, parts) + f.sparse(*parts[:4])


def spring_forces(f: Framework, data: Data) -> list[Call]:
    def pull(state: State) -> State:
        rest, position, first, second = state
        d = position[second] - position[first]
        length = f.xp.sqrt((d * d).sum(1))
        force = ((length - rest) / length)[:, None] * d
        return (f.add_at(f.add_at(f.xp.zeros_like(position), first, force), second, -force),)

    ends = (data.read(name, dtype="int32") for name in ("from", "to"))
    return f.once(pull, arrays(f, (data.read("a"), data.read("b", -1, 3), *ends)))


def fft(f: Framework, data: Data) -> list[Call]:
    real, imaginary = data.read("start", 2, -1)
    numbers = f.array((real + 1j * imaginary).astype("complex64"))
    return f.once(lambda s: (f.xp.fft.fft(s[0]),), (numbers,))


WORKLOADS = {
    workload.__name__: workload
    for workload in (
        *(black_scholes, lorenz, small_products),
        *(quadratic_roots, eccentric_anomaly, escape_time, interpolate),
        *(matmul, gemm, pairwise_distance, normal_product, normalize),
        *(heat, gravity, sparse_product, spring_forces, fft),
    )
}

#: Their sums have billions of terms, which no library routine takes.
LONG_SUMS = {"pairwise_distance", "gravity"}
