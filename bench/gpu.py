#!/usr/bin/env python3
"""Time the program on an OpenCL device, and optionally the original beside it.

Each figure is the median of several whole processes, after one that fills the caches.
"""

import argparse
import json
import random
import re
import resource
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

FULL = ["--quadrature", "full"]
FURTHER_VECTORS = 20


@dataclass(order=True)
class Run:
    wall: float
    cpu: float
    stderr: str

    def device_report(self) -> str:
        found = re.search("The device ran (.*)", self.stderr)
        return found[1] if found else ""


def run_once(command: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        wall = time.perf_counter() - start
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Run(wall, cpu, done.stderr)


def measure(title: str, command: list[str], repeats: int) -> Run:
    runs = [run_once(command) for _ in range(repeats)]
    run = statistics.median_low(runs)
    spread = f"({min(runs).wall:.3f} to {max(runs).wall:.3f})"
    print(f"{title:40} {run.wall:7.3f} s {spread} {run.cpu:6.2f} s CPU  {run.device_report()}")
    return run


def case_arguments(workunits: Path, name: str) -> list[str]:
    group, case = name.split("/")
    folder = workunits / group
    cases = json.loads((folder / "cases.json").read_text())
    words: list[str] = next(entry for entry in cases if entry["name"] == case)["args"].split()
    for option in ("-a", "-s"):
        place = words.index(option) + 1
        words[place] = str(folder / words[place])
    return words


def nearby_vectors(bundle: list[str], count: int) -> str:
    """The bundle's vectors in turn, with each value made up to 2% smaller."""
    values = [float(word) for word in bundle[bundle.index("-p") + 1 :]]
    size = len(values) // 4
    draw = random.Random(1)
    rows = (values[row % 4 * size :][:size] for row in range(count))
    return "".join(
        " ".join(f"{value * draw.uniform(0.98, 1):.6g}" for value in row) + "\n" for row in rows
    )


def measure_batch(
    program: list[str], bundle: list[str], count: int, quadrature: str, repeats: int
) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        vectors = Path(folder) / "vectors.txt"
        vectors.write_text(nearby_vectors(bundle, count))
        files = [*bundle[: bundle.index("-np")], "--vectors", str(vectors), "--results", "rows"]
        command = [*program, *files, "--quadrature", quadrature]
        return measure(f"batch of {count} near south-82, {quadrature}", command, repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("workunits", type=Path, help="a folder with production/ and sdss/")
    parser.add_argument("--original", type=Path, help="version 1.46, built with OpenCL")
    parser.add_argument("--vectors", type=int, nargs="+", default=[20_000], help="batch sizes")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    ours = [str(options.program.resolve()), "--opencl", "--verbose"]
    bundle = case_arguments(options.workunits.resolve(), "production/south-82")
    largest = case_arguments(options.workunits.resolve(), "sdss/stripe-12-largest")
    repeats = options.repeats

    measure("first run", [*ours, *bundle], 1)
    measure("south-82, fast", [*ours, *bundle], repeats)
    measure("south-82, full grid", [*ours, *bundle, *FULL], repeats)
    measure("stripe-12-largest, full grid", [*ours, *largest, *FULL], repeats)

    one = measure_batch(ours, bundle, 1, "full", repeats)
    more = measure_batch(ours, bundle, 1 + FURTHER_VECTORS, "full", repeats)
    seconds = more.wall - one.wall
    share = (more.cpu - one.cpu) / seconds
    print(f"  each further vector: {seconds / FURTHER_VECTORS:.3f} s, at {share:.1%} of a core")
    for count in options.vectors:
        batch = measure_batch(ours, bundle, count, "fast", repeats)
        print(f"  {count / batch.wall:.0f} vectors a second")
    if options.original:
        original = str(options.original.resolve())
        measure("original: south-82", [original, *bundle], 1)
        measure("original: stripe-12-largest", [original, *largest], 1)


if __name__ == "__main__":
    main()
