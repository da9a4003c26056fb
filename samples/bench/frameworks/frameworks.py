"""JAX and torch.compile behind one face, so that each workload is written once."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

Array: TypeAlias = Any
State: TypeAlias = tuple[Array, ...]
Step: TypeAlias = Callable[[State], State]

#: Does the work once. Its result's arrays, one after another, are the serial code's.
Call: TypeAlias = Callable[[], State]


class Framework(ABC):
    name: str
    version: str
    xp: Any  #: Its module of array functions.

    @abstractmethod
    def array(self, values: Array) -> Array:
        """From NumPy, to where the work is done."""

    @abstractmethod
    def fetch(self, result: State) -> list[Array]:
        """Waits for it, and gives it to NumPy."""

    @abstractmethod
    def wait(self, result: State) -> None: ...

    @abstractmethod
    def once(self, step: Step, state: State) -> list[Call]:
        """The ways to compile a function. The fastest counts."""

    @abstractmethod
    def repeat(self, step: Step, state: State, times: int, unroll: int) -> list[Call]:
        """The same for a loop."""

    @abstractmethod
    def converge(self, step: Step, state: State, most: int, unroll: int) -> list[Call]:
        """The same for one that ends once the state's last array is all false. Gives its first."""

    @abstractmethod
    def erfc(self, x: Array) -> Array: ...

    @abstractmethod
    def to_index(self, x: Array) -> Array: ...

    @abstractmethod
    def add_at(self, into: Array, index: Array, values: Array) -> Array: ...

    @abstractmethod
    def with_interior(self, grid: Array, interior: Array) -> Array: ...

    @abstractmethod
    def in_bands(self, function: Callable[..., Array], x: Array, other: Array) -> list[Call]:
        """`function(x, other)`, some rows of `x` at a time if all its terms might be stored."""

    @abstractmethod
    def sparse(self, starts: Array, columns: Array, values: Array, x: Array) -> list[Call]:
        """A product by its own type of sparse matrix."""


def unrolled(step: Step, times: int) -> Step:
    def steps(state: State) -> State:
        for _ in range(times):
            state = step(state)
        return state

    return steps


class Jax(Framework):
    name = "JAX"

    def __init__(self, on_gpu: bool, has_long_sums: bool) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        os.environ["JAX_PLATFORMS"] = "cuda" if on_gpu else "cpu"
        if has_long_sums:  # Its autotuner does not finish on those within minutes.
            os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        jax.config.update("jax_bcoo_cusparse_lowering", True)
        self.jax, self.xp, self.version = jax, jax.numpy, jax.__version__
        self.bands = (128, 512, 8192) if on_gpu else (16, 128)

    def array(self, values: Array) -> Array:
        return self.jax.device_put(values)

    def fetch(self, result: State) -> list[Array]:
        return list(self.jax.device_get(result))

    def wait(self, result: State) -> None:
        self.jax.block_until_ready(result)

    def once(self, step: Step, state: State) -> list[Call]:
        compiled = self.jax.jit(step)
        return [lambda: compiled(state)]

    def repeat(self, step: Step, state: State, times: int, unroll: int) -> list[Call]:
        steps = unrolled(step, unroll)
        loop = self.jax.lax.fori_loop
        return self.once(lambda u: loop(0, times // unroll, lambda _, v: steps(v), u), state)

    def converge(self, step: Step, state: State, most: int, unroll: int) -> list[Call]:
        steps = unrolled(step, unroll)

        def run(start: State) -> State:
            _, last = self.jax.lax.while_loop(
                lambda now: (now[0] < most) & now[1][-1].any(),
                lambda now: (now[0] + unroll, steps(now[1])),
                (0, start),
            )
            return (last[0],)

        return self.once(run, state)

    def erfc(self, x: Array) -> Array:
        return self.jax.lax.erfc(x)

    def to_index(self, x: Array) -> Array:
        return x.astype("int32")

    def add_at(self, into: Array, index: Array, values: Array) -> Array:
        return into.at[index].add(values, mode="promise_in_bounds")

    def with_interior(self, grid: Array, interior: Array) -> Array:
        return grid.at[1:-1, 1:-1].set(interior)

    def in_bands(self, function: Callable[..., Array], x: Array, other: Array) -> list[Call]:
        def step(s: State) -> State:
            return (self.jax.lax.map(lambda band: function(band, s[1]), s[0]),)

        cuts = (x.reshape(-1, rows, x.shape[1]) for rows in self.bands)
        return [way for bands in cuts for way in self.once(step, (bands, other))]

    def sparse(self, starts: Array, columns: Array, values: Array, x: Array) -> list[Call]:
        from jax.experimental.sparse import BCSR

        matrix = BCSR((values, columns, starts), shape=(len(x), len(x)), indices_sorted=True)
        return self.once(lambda s: (s[0] @ s[1],), (matrix, x))


class Torch(Framework):
    name = "torch.compile"

    def __init__(self, on_gpu: bool, has_long_sums: bool) -> None:
        import torch

        torch.set_float32_matmul_precision("highest")
        torch._dynamo.config.recompile_limit = 100
        self.xp, self.version, self.on_gpu = torch, torch.__version__, on_gpu
        self.modes = ["default"] + ["max-autotune-no-cudagraphs"] * (on_gpu and has_long_sums)

    def array(self, values: Array) -> Array:
        return self.xp.from_numpy(values).to("cuda" if self.on_gpu else "cpu")

    def fetch(self, result: State) -> list[Array]:
        return [part.cpu().numpy() for part in result]

    def wait(self, result: State) -> None:
        if self.on_gpu:
            self.xp.cuda.synchronize()

    def compile(self, step: Step, mode: str = "default") -> Step:
        compiled: Step = self.xp.compile(step, mode=mode, dynamic=False)
        return compiled

    def replayed(self, step: Step, state: State) -> list[Call]:
        """A call, and on a GPU a CUDA graph of it, which leaves Python out."""
        if not self.on_gpu:
            return [lambda: step(state)]
        graph = self.xp.cuda.CUDAGraph()
        result: list[State] = []

        def replay() -> State:
            if not result:
                with self.xp.cuda.graph(graph):
                    result.append(step(state))
            graph.replay()
            return result[0]

        return [lambda: step(state), replay]

    def once(self, step: Step, state: State) -> list[Call]:
        return [way for m in self.modes for way in self.replayed(self.compile(step, m), state)]

    def repeat(self, step: Step, state: State, times: int, unroll: int) -> list[Call]:
        return self.replayed(unrolled(self.compile(unrolled(step, unroll)), times // unroll), state)

    def converge(self, step: Step, state: State, most: int, unroll: int) -> list[Call]:
        steps = self.compile(unrolled(step, unroll))

        def run() -> State:
            now = state
            for _ in range(most // unroll):
                now = steps(now)
                if not now[-1].any():
                    break
            return (now[0],)

        return [run]

    def erfc(self, x: Array) -> Array:
        return self.xp.erfc(x)

    def to_index(self, x: Array) -> Array:
        return x.int()

    def add_at(self, into: Array, index: Array, values: Array) -> Array:
        return into.index_add(0, index, values)

    def with_interior(self, grid: Array, interior: Array) -> Array:
        result = grid.clone()
        result[1:-1, 1:-1] = interior
        return result

    def in_bands(self, function: Callable[..., Array], x: Array, other: Array) -> list[Call]:
        return self.once(lambda s: (function(*s),), (x, other))

    def sparse(self, starts: Array, columns: Array, values: Array, x: Array) -> list[Call]:
        matrix = self.xp.sparse_csr_tensor(starts, columns, values, (len(x), len(x)))
        return self.replayed(lambda s: (self.xp.mv(*s),), (matrix, x))
