#!/usr/bin/env python3
"""Fits many mock catalogues, and counts how often the truth lies within one reported error.

Honest errors give 68%. The exit status is 1 unless the share over all parameters is from 60 to 76%.
A parameter that gets no error counts as a miss.
"""

import argparse
import json
import math
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

MODEL = """
wedge = 15
background = {{ epsilon = {}, q = {} }}
streams = {{
  {{ epsilon = {}, mu = {}, r = {}, theta = {}, phi = {}, sigma = {} }},
  {{ epsilon = {}, mu = {}, r = {}, theta = {}, phi = {}, sigma = {} }},
}}
area = {{
  {{ r_min = 16, r_max = 22.5, r_steps = 700, mu_min = 150, mu_max = 230, mu_steps = 800,
    nu_min = -1.25, nu_max = 1.25, nu_steps = 320 }},
  {{ r_min = 16, r_max = 22.5, r_steps = 700, mu_min = 182, mu_max = 184, mu_steps = 20,
    nu_min = 0, nu_max = 1.25, nu_steps = 160 }},
}}
"""
# In the report's order and orientation.
TRUTH = [0.998, 0.56, -1.5, 175, 15, 1.3, 1.0, 2.5, -1.2, 210, 30, 1.9, 2.4, 3.5]


def fit_mock(program: Path, seed: int, count: int, options: list[str]) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "model.lua").write_text(MODEL.format(*TRUTH))

        def run(command: str, *words: str) -> str:
            line = [str(program), command, "-a", "model.lua", "-f", "--seed", str(seed), *words]
            done = subprocess.run(line, cwd=scratch, capture_output=True, text=True, check=True)
            return done.stdout

        run("mock", "--count", str(count), "-o", "stars.txt")
        return json.loads(run("fit", "--json", *options))


def pulls_of(report: Any) -> list[float]:
    rows = zip(report["vector"], TRUTH, report["errors"], strict=True)
    return [(value - true) / error if error else math.inf for value, true, error in rows]


def share_within_one(pulls: list[float]) -> float:
    return 100 * statistics.fmean(abs(pull) <= 1 for pull in pulls)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--mocks", type=int, default=100)
    parser.add_argument("--stars", type=int, default=20_000)
    parser.add_argument("--options", default="--local", help="further options of fit")
    arguments = parser.parse_args()
    reports = [
        fit_mock(arguments.program.resolve(), seed, arguments.stars, shlex.split(arguments.options))
        for seed in range(1, arguments.mocks + 1)
    ]
    pulls = [pulls_of(report) for report in reports]

    print(f"{'parameter':18}{'within 1':>9}{'mean pull':>11}{'spread':>8}{'no error':>10}")
    for index, name in enumerate(reports[0]["names"]):
        column = [row[index] for row in pulls]
        finite = [pull for pull in column if math.isfinite(pull)] or [0]
        print(
            f"{name:18}{share_within_one(column):8.0f}%{statistics.fmean(finite):11.2f}"
            f"{statistics.pstdev(finite):8.2f}{column.count(math.inf):10d}"
        )
    overall = share_within_one([pull for row in pulls for pull in row])
    print(f"{'all':18}{overall:8.1f}%")
    return 0 if 60 <= overall <= 76 else 1


if __name__ == "__main__":
    sys.exit(main())
