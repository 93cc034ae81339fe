#!/usr/bin/env python3
"""Measures what a checkpoint every second costs, on the full grid and on a batch.

A cost under 1% is smaller than the noise between two runs. So the time of one checkpoint is also
measured on its own: a run checkpoints hundreds of times, and the time in which it does not compute
is divided among them. That includes the wait for the disk, so give --folder a real one.
"""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

SYNTHETIC = Path(__file__).resolve().parents[1] / "data" / "synthetic"
STARS = ["-s", str(SYNTHETIC / "stars-north.txt"), "-f", "--nthreads", "1"]
VECTOR = "0.998 0.56 -1.8 180.1 27.56 -1.905 -0.14 3.34 -1.88 189.7 15.08 1.828 -2.149 2.6\n"
NEVER = 1e6
OFTEN = 0.01


def timed(command: list[str], folder: Path, interval: float) -> tuple[float, float]:
    """Returns the seconds that passed, and those of them not spent in user code."""
    user = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    start = time.perf_counter()
    words = [*command, "--checkpoint-interval", str(interval)]
    subprocess.run(words, cwd=folder, check=True, capture_output=True)
    wall = time.perf_counter() - start
    return wall, wall - (resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - user)


def report(name: str, command: list[str], folder: Path, repeats: int) -> None:
    runs = [[timed(command, folder, i) for i in (NEVER, 1, OFTEN)] for _ in range(repeats)]
    never, each_second, often = (min(column) for column in zip(*runs, strict=True))
    # A checkpoint follows every slice that outlasts the interval, so at least every second one.
    fewest_checkpoints = never[0] / (2 * OFTEN)
    one = max(often[0] - never[0], often[1] - never[1]) / fewest_checkpoints
    print(
        f"{name}: {never[0]:.2f} s without checkpoints, {each_second[0]:.2f} s with one a second "
        f"({each_second[0] / never[0] - 1:+.1%}); one takes at most {1000 * one:.2f} ms "
        f"({one:.2%} of a second)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--folder", type=Path, default=Path.cwd(), help="where checkpoints go")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest of these counts")
    options = parser.parse_args()
    small = [str(options.program.resolve()), "-a", str(SYNTHETIC / "disk-lua.lua"), *STARS]
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        folder = Path(scratch)
        (folder / "vectors").write_text(VECTOR * 2000)
        grid = [*small, "--quadrature", "full", "-p", *(VECTOR * 100).split()]
        report("full grid, bundle of 100", grid, folder, options.repeats)
        batch = [*small, "--vectors", "vectors", "--results", "rows"]
        report("batch of 2,000", batch, folder, options.repeats)


if __name__ == "__main__":
    main()
