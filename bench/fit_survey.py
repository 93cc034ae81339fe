#!/usr/bin/env python3
"""Runs default fits of many stripes, with every stream started at the area's middle.

The folder has a stripes.json, which gives each stripe's `parameters`, `stars` and `count`, the
likelihood `recorded` for it, and the `best_known_lead` on that in ln L. Each fit is added to the
log as a line of JSON, and the summary is of the whole log, so that runs can be compared.
"""

import argparse
import gzip
import json
import math
import re
import resource
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any


def from_the_middle(text: str) -> str:
    found = re.search(r"(?m)^mu\[.*\]: *([-\d.]+), *([-\d.]+)", text)
    assert found, "the parameter file has no area"
    middle = (float(found[1]) + float(found[2])) / 2
    text = re.sub(r"(?m)^stream_weight:.*", "stream_weight: -2", text)
    return re.sub(r"(?m)^(stream_parameters\[5\]):.*", rf"\1: {middle}, 20, 1.5, 1.5, 3", text)


def run_fit(command: list[str], folder: Path, stripe: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        model = from_the_middle((folder / stripe["parameters"]).read_text())
        Path(scratch, "astronomy_parameters.txt").write_text(model)
        # An earlier release cannot read gzip.
        stars = (folder / stripe["stars"]).read_bytes()
        packed = stripe["stars"].endswith(".gz")
        Path(scratch, "stars.txt").write_bytes(gzip.decompress(stars) if packed else stars)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = json.loads(done.stdout)
    lead = (report["search_likelihood"] - stripe["recorded"]) * report["stars"] * math.log(10)
    return {
        "lead": lead,
        "cpu": after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
        "peak_mb": after.ru_maxrss / 1024,
        "evaluations": report["evaluations"],
        "vector": report["vector"],
    }


def summarise(log: Path, stripes: list[dict[str, Any]], labels: list[str]) -> None:
    fits = [json.loads(line) for line in log.read_text().splitlines()]
    best = {stripe["wedge"]: stripe["best_known_lead"] for stripe in stripes}
    for fit in fits:
        best[fit["wedge"]] = max(best[fit["wedge"]], fit["lead"])
    for label in labels:
        own = [fit for fit in fits if fit["label"] == label]
        print(f"{label}\nstripe  best lead  CPU s  ln L behind the best, by seed")
        for wedge in sorted({fit["wedge"] for fit in own}):
            rows = [fit for fit in own if fit["wedge"] == wedge]
            behind = " ".join(f"{best[wedge] - fit['lead']:5.1f}" for fit in rows)
            cpu = statistics.median(fit["cpu"] for fit in rows)
            print(f"{wedge:6} {best[wedge]:10.1f} {cpu:6.1f}  {behind}")
        reached = sum(best[fit["wedge"]] - fit["lead"] <= 1 for fit in own)
        print(
            f"{reached} of {len(own)} fits are within 1 of the best; the median is "
            f"{statistics.median(fit['cpu'] for fit in own):.2f} CPU-seconds, and the peak "
            f"{max(fit['peak_mb'] for fit in own):.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("log", type=Path)
    parser.add_argument("programs", nargs="*", metavar="LABEL=PROGRAM")
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3, 4, 5])
    parser.add_argument("--stripes", type=int, nargs="+", help="default: all")
    parser.add_argument("--options", default="", help="further options of fit")
    arguments = parser.parse_args()
    stripes = json.loads((arguments.folder / "stripes.json").read_text())
    chosen = [one for one in stripes if one["wedge"] in (arguments.stripes or [one["wedge"]])]
    programs = dict(word.split("=") for word in arguments.programs)
    for seed in arguments.seeds:
        for stripe in chosen:
            for label, program in programs.items():
                words = f"fit -f --json --nthreads 1 --seed {seed} {arguments.options}"
                command = [str(Path(program).resolve()), *shlex.split(words)]
                fit = run_fit(command, arguments.folder, stripe)
                with arguments.log.open("a") as log:
                    names = {"label": label, "wedge": stripe["wedge"], "seed": seed}
                    print(json.dumps(names | fit), file=log)
    summarise(arguments.log, stripes, list(programs))


if __name__ == "__main__":
    main()
