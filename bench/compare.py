#!/usr/bin/env python3
"""Times another program with this command line beside ours, in one run, and prints the ratios.

Both are timed as whole processes, in turns, and each figure is the median of the repeats. On a
production grid the other program runs with fewer mu and nu steps, and the part of its time that
grows with the cells is scaled up; such figures are marked with a ~.
"""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

# In each of the mu and nu lines of a text parameter file, the step count and what precedes it.
ANGLE_STEPS = re.compile(r"^(\s*[mn]u(?:_cut)?\[.*,\s*)(\d+)\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    likelihood: float


def run(command: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        memory = Path(scratch, "memory")
        start = perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M", "-o", memory, *command],
            cwd=scratch,
            capture_output=True,
            text=True,
        )
        seconds = perf_counter() - start
        tag = re.search(r"<search_likelihood>(.*?)<", done.stderr)
        if done.returncode != 0 or not tag:
            sys.exit(f"{command[0]} gave no result:\n{done.stderr[-1000:]}")
        return Run(seconds, int(memory.read_text()) / 1024, float(tag[1]))


def arguments_of(folder: Path, line: str) -> list[str]:
    words = line.split()
    for option in ("-a", "-s"):
        at = words.index(option) + 1
        words[at] = str((folder / words[at]).resolve())
    return words


def cells(text: str) -> int:
    """Directions times magnitude steps, over all areas."""
    steps = [int(n) for n in re.findall(r"^\s*\w+\[min,max,steps\].*,\s*(\d+)", text, re.MULTILINE)]
    return sum(r * mu * nu for r, mu, nu in zip(steps[::3], steps[1::3], steps[2::3], strict=True))


def scaled_run(command: list[str], divisor: int) -> Run:
    """Extrapolates from a grid with `divisor` times fewer steps in each angle, and a tiny one."""
    at = command.index("-a") + 1
    text = Path(command[at]).read_text()
    if not ANGLE_STEPS.search(text):
        sys.exit(f"{command[at]}: only a text parameter file can be scaled")

    def with_fewer_steps(by: int) -> tuple[int, Run]:
        # The original wants even counts.
        smaller = ANGLE_STEPS.sub(lambda m: f"{m[1]}{max(2, int(m[2]) // by // 2 * 2)}", text)
        with tempfile.NamedTemporaryFile("w", suffix=".txt") as file:
            file.write(smaller)
            file.flush()
            return cells(smaller), run([*command[:at], file.name, *command[at + 1 :]])

    few, base = with_fewer_steps(sys.maxsize)
    more, sample = with_fewer_steps(divisor)
    per_cell = (sample.seconds - base.seconds) / (more - few)
    return Run(base.seconds + per_cell * (cells(text) - few), sample.megabytes, float("nan"))


def program(line: str) -> list[str]:
    path, *flags = shlex.split(line)
    return [str(Path(path).resolve()), *flags]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=program, help="'PROGRAM [FLAG...]'")
    parser.add_argument("other", type=program, help="'PROGRAM [FLAG...]'")
    parser.add_argument("cases", type=Path, nargs="+", help="FOLDER/NAME, from FOLDER/cases.json")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--divisor",
        type=int,
        default=16,
        help="of the other's steps on a large grid; 1 runs it all",
    )
    options = parser.parse_args()

    print(f"{'case':34}{'ours, s':>10}{'MB':>6}{'other, s':>12}{'ratio':>11}{'difference':>12}")
    for path in options.cases:
        listed = json.loads((path.parent / "cases.json").read_text())
        case = next((case for case in listed if case["name"] == path.name), None)
        if case is None:
            sys.exit(f"{path.parent}/cases.json has no case called {path.name}")
        arguments = arguments_of(path.parent, case["args"])
        scale = case["large"] and options.divisor > 1
        ours, others = [], []
        for _ in range(options.repeats):
            ours.append(run(options.ours + arguments))
            other = options.other + arguments
            others.append(scaled_run(other, options.divisor) if scale else run(other))
        our_time = statistics.median(each.seconds for each in ours)
        other_time = statistics.median(each.seconds for each in others)
        mark = "~" if scale else ""
        difference = "" if scale else f"{ours[0].likelihood - others[0].likelihood:.1e}"
        print(
            f"{path.name:34}{our_time:10.3f}{max(each.megabytes for each in ours):6.0f}"
            f"{f'{mark}{other_time:,.3f}':>12}{f'{mark}{other_time / our_time:,.2f}':>11}"
            f"{difference:>12}",
            flush=True,
        )


if __name__ == "__main__":
    main()
