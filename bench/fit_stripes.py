#!/usr/bin/env python3
"""Fits workunits with several seeds and strategies, and says when each fit passed a known result.

The folder has a cases.json. A case's target is the best of its "server" likelihoods, or else of
its expected ones. The fit gets only the case's files and model options, never its vectors.
"""

import argparse
import json
import math
import resource
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any


def target_of(case: dict[str, Any]) -> float:
    known = case.get("server") or [row["search_likelihood"][0] for row in case["expected"]]
    return float(max(value for value in known if value is not None))


def workunit_options(folder: Path, case: dict[str, Any]) -> list[str]:
    words = shlex.split(case["args"].partition(" -np ")[0])
    return [str(folder / word) if (folder / word).is_file() else word for word in words]


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_fit(command: list[str], target: float) -> str:
    """Returns the row's columns from search_likelihood on."""
    before = children_cpu_seconds()
    with tempfile.TemporaryDirectory() as scratch:
        output = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
    if output.returncode != 0:
        raise SystemExit(output.stderr)
    cpu = children_cpu_seconds() - before
    report = json.loads(output.stdout)
    lead = (report["search_likelihood"] - target) * report["stars"] * math.log(10)
    passed = next((step for step in report["history"] if step["search_likelihood"] >= target), None)
    when = f"{passed['evaluations']:9d} {passed['seconds']:7.1f}" if passed else f"{'never':>17}"
    return (
        f"{report['search_likelihood']:13.9f} {lead:+9.2f} {when} "
        f"{report['evaluations']:9d} {report['seconds']:7.1f} {cpu:7.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--strategies", nargs="+", default=["reseed"])
    parser.add_argument("--options", default="--time-limit 600", help="further options of fit")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    cases = {case["name"]: case for case in json.loads((folder / "cases.json").read_text())}

    print(f"{'':50}{'--- passed at ---':>17} {'-------- ended at -------':>25}")
    print(
        f"{'case':11}{'strategy':10}{'seed':>4} {'likelihood':>13} {'ln L lead':>9} "
        f"{'evals':>9} {'s':>7} {'evals':>9} {'s':>7} {'CPU s':>7}"
    )
    for name in arguments.cases:
        command = [str(arguments.program.resolve()), "fit", "--json"]
        command += workunit_options(folder, cases[name]) + shlex.split(arguments.options)
        for strategy in arguments.strategies:
            for seed in arguments.seeds:
                search = ["--strategy", strategy, "--seed", str(seed)]
                row = run_fit(command + search, target_of(cases[name]))
                print(f"{name:11}{strategy:10}{seed:4d} {row}", flush=True)


if __name__ == "__main__":
    main()
