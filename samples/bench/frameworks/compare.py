"""compare.py DIRECTORY: adds JAX and torch.compile to the rows that the benchmark left there, and
writes comparison.md and comparison.svg. A framework that Python lacks is left out."""

import importlib.util
import json
import multiprocessing
import os
import sys
import time
from pathlib import Path

import page

MODULES = {"JAX": "jax", "torch.compile": "torch"}

#: The seconds that one group has to compile.
PATIENCE = 300


def time_group(group: list[tuple[str, Path, page.Row]], on_gpu: bool) -> set[str]:
    """They all compile at once, and then take turns on an idle machine. Gives their versions."""
    import timing

    context = multiprocessing.get_context("spawn")
    workers = []
    for name, stem, row in group:
        ours, theirs = context.Pipe()
        process = context.Process(target=timing.serve, args=(name, stem, row, on_gpu, theirs))
        process.start()
        theirs.close()
        workers.append((name, row, ours, process))

    versions = set()
    deadline = time.monotonic() + PATIENCE
    for name, row, pipe, process in workers:
        if not pipe.poll(max(deadline - time.monotonic(), 0)):
            print(f"{name}, {row['title']}: not ready in {PATIENCE} s", file=sys.stderr)
            process.kill()
    for name, row, pipe, _ in workers:
        try:
            versions.add(f"{name} {pipe.recv()}")
            pipe.send("go")
            row["seconds"][name] = pipe.recv()
        except EOFError:
            row["seconds"][name] = None
        print(f"{name}, {row['title']}: {row['seconds'][name]} s", file=sys.stderr)
    for *_, process in workers:
        process.kill()
        process.join()
    return versions


def main(directory: Path) -> None:
    record = json.loads((directory / "rows.json").read_text())
    rows = record["rows"]
    names = [name for name, module in MODULES.items() if importlib.util.find_spec(module)]
    jobs = [(name, directory / str(at), row) for name in names for at, row in enumerate(rows)]
    size = (os.cpu_count() or 1) + 2
    versions: set[str] = set()
    for first in range(0, len(jobs), size):
        versions |= time_group(jobs[first : first + size], record["on_gpu"])
    for array in directory.glob("*.raw"):
        array.unlink()

    (directory / "rows.json").write_text(json.dumps(record, indent=1))
    place = "the GPU" if record["on_gpu"] else f"{os.cpu_count()} threads"
    table = page.table(rows)
    (directory / "comparison.md").write_text(table)
    (directory / "comparison.svg").write_text(page.chart(rows, place))
    print(f"\nOn {place}, in milliseconds, with {', '.join(sorted(versions)) or 'no framework'}\n")
    print(table)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
