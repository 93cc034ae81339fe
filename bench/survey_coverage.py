#!/usr/bin/env python3
"""Fits many independent mock surveys from the truth, and counts how often the errors hold it."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import survey_mocks

TRUTH = Path(__file__).resolve().parents[1] / "data" / "survey" / "truth.lua"
# What one tracer alone cannot measure is held.
CHOICES = {
    "both": ("", "halo.sharpness"),
    "stripes": ("fields[#fields] = nil", "halo.sharpness"),
    "candles": (
        "fields = { fields[#fields] }",
        "halo.sharpness,disk,candles.calibration,cloud.theta,cloud.phi,cloud.roll",
    ),
}


def misses(program: Path, fields: str, seed: int) -> dict[str, float]:
    """Of each fitted value, in its errors."""
    choice, held = CHOICES[fields]
    with tempfile.TemporaryDirectory() as scratch:
        survey_mocks.write_tables(Path(scratch), seed, fields != "candles", fields != "stripes")
        Path(scratch, "truth.lua").write_text(f"{TRUTH.read_text()}\n{choice}\n")

        def run(*words: str) -> bytes:
            command = [
                str(program.resolve()),
                *words,
                "-a",
                "truth.lua",
                "--json",
                "--nthreads",
                "1",
            ]
            return subprocess.run(command, cwd=scratch, capture_output=True, check=True).stdout

        truth = json.loads(run())["results"][0]["vector"]
        fit = json.loads(run("fit", "--local", "--fix", held))
    rows = zip(fit["names"], fit["vector"], truth, fit["errors"], strict=True)
    return {name: (value - true) / error for name, value, true, error in rows if error}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--fields", choices=CHOICES, default="both")
    parser.add_argument("--mocks", type=int, default=100)
    arguments = parser.parse_args()
    fits = [
        misses(arguments.program, arguments.fields, seed) for seed in range(1, arguments.mocks + 1)
    ]
    print(f"{'value':22}{'fits':>5}{'within 1':>10}{'mean miss':>11}")
    for name in dict.fromkeys(name for fit in fits for name in fit):
        own = np.array([fit[name] for fit in fits if name in fit])
        print(f"{name:22}{len(own):5}{np.mean(abs(own) <= 1):10.0%}{own.mean():11.2f}")
    every = np.array([miss for fit in fits for miss in fit.values()])
    print(
        f"The truth lay within one error in {np.mean(abs(every) <= 1):.1%} of {len(every)} cases."
    )


if __name__ == "__main__":
    main()
