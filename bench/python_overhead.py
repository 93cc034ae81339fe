#!/usr/bin/env python3
"""Times a call from Python beside the same evaluation in C++, on one thread.

Run it with a Python that has the package. The C++ side is the target evaluator_cost. Each figure
is the least of many calls, and the two sides take turns.
"""

import argparse
import math
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import milkyway_separation as mws

SYNTHETIC = Path(__file__).resolve().parents[1] / "data" / "synthetic"
SECONDS_A_TURN = 0.5


def least_milliseconds(call: Callable[[], object]) -> float:
    least = math.inf
    end = time.perf_counter() + SECONDS_A_TURN
    while (start := time.perf_counter()) < end:
        call()
        least = min(least, time.perf_counter() - start)
    return 1000 * least


def native_milliseconds(command: list[str | Path]) -> dict[str, float]:
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rows = [line.rsplit(maxsplit=2) for line in output.splitlines() if line.endswith(" ms")]
    return {name: float(figure) for name, figure, _ in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evaluator_cost", type=Path)
    parser.add_argument("-a", dest="parameters", default=SYNTHETIC / "production-size.txt")
    parser.add_argument("-s", dest="stars", default=SYNTHETIC / "stars-north.txt")
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()

    workunit = mws.Workunit.load(options.parameters, options.stars, modfit=True, threads=1)
    vector = workunit.model.vector
    # By evaluator_cost's name for the same work.
    calls: dict[str, Callable[[], object]] = {
        "every result": lambda: workunit.evaluate(vector),
        "search_likelihood": lambda: workunit.log_likelihood(vector),
        "search_likelihood and gradient": lambda: workunit.log_likelihood_and_gradient(vector),
    }
    native = dict.fromkeys(calls, math.inf)
    python = dict.fromkeys(calls, math.inf)
    command = [options.evaluator_cost.resolve(), options.parameters, options.stars, "-f"]
    for _ in range(options.turns):
        measured = native_milliseconds(command)
        for name, call in calls.items():
            native[name] = min(native[name], measured[name])
            python[name] = min(python[name], least_milliseconds(call))

    print(f"{workunit}, {workunit.cpu_path} path\n{'':32}{'C++ (ms)':>10}{'Python (ms)':>13}")
    for name in calls:
        excess = python[name] / native[name] - 1
        print(f"{name:32}{native[name]:10.3f}{python[name]:13.3f}{excess:+9.1%}")


if __name__ == "__main__":
    main()
