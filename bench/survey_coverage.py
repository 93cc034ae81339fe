#!/usr/bin/env python3
"""Fits many independent mock surveys from the truth, and counts how often the errors hold it."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import blob_mocks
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


class Outcome(NamedTuple):
    """Each fitted value's miss is in units of its error."""

    misses: dict[str, float]
    has_clumps: bool


def write_mock(folder: Path, arguments: argparse.Namespace, seed: int) -> tuple[str, list[str]]:
    """Writes the stars, and returns the true model's text and the fit's options."""
    if arguments.blobs:
        stars = blob_mocks.candles(seed, blob_mocks.Blobs(*arguments.blobs))
        np.savetxt(folder / "candles.csv", stars, "%.4f", ",", header="l,b,magnitude", comments="")
        return blob_mocks.SURVEY_FILE, []
    fields = arguments.fields
    survey_mocks.write_tables(folder, seed, fields != "candles", fields != "stripes")
    choice, held = CHOICES[fields]
    return f"{TRUTH.read_text()}\n{choice}", ["--fix", held]


def fit_mock(arguments: argparse.Namespace, seed: int) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        model, options = write_mock(Path(scratch), arguments, seed)
        clumps = "clumps = false" if arguments.no_clumps else ""
        Path(scratch, "truth.lua").write_text(f"{model}\n{clumps}\n")

        def run(*words: str) -> bytes:
            command = [
                str(arguments.program.resolve()),
                *words,
                "-a",
                "truth.lua",
                "--json",
                "--nthreads",
                "1",
            ]
            return subprocess.run(command, cwd=scratch, capture_output=True, check=True).stdout

        truth = json.loads(run())["results"][0]["vector"]
        fit = json.loads(run("fit", "--local", *options))
    rows = zip(fit["names"], fit["vector"], truth, fit["errors"], strict=True)
    return Outcome(
        {name: (value - true) / error for name, value, true, error in rows if error},
        any(own["amplitude"] for own in fit["survey"].get("clumps", {}).values()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    survey = parser.add_mutually_exclusive_group()
    survey.add_argument("--fields", choices=CHOICES, default="both")
    survey.add_argument(
        "--blobs",
        nargs=3,
        type=float,
        metavar=("SHARE", "DEGREES", "NUMBER"),
        help="fit candles in a power-law halo, with that share in NUMBER blobs of that sigma",
    )
    parser.add_argument("--no-clumps", action="store_true", help="make plain Poisson fits")
    parser.add_argument("--mocks", type=int, default=100)
    arguments = parser.parse_args()
    outcomes = [fit_mock(arguments, seed) for seed in range(1, arguments.mocks + 1)]
    fits = [outcome.misses for outcome in outcomes]
    print(f"{'value':22}{'fits':>5}{'within 1':>10}{'within 2':>10}{'mean miss':>11}")
    for name in dict.fromkeys(name for fit in fits for name in fit):
        own = np.array([fit[name] for fit in fits if name in fit])
        shares = "".join(f"{np.mean(abs(own) <= errors):10.0%}" for errors in (1, 2))
        print(f"{name:22}{len(own):5}{shares}{own.mean():11.2f}")
    every = np.array([miss for fit in fits for miss in fit.values()])
    print(
        f"The truth lay within one error in {np.mean(abs(every) <= 1):.1%} of {len(every)} cases."
    )
    print(f"{sum(outcome.has_clumps for outcome in outcomes)} of {len(fits)} fits found clumps.")


if __name__ == "__main__":
    main()
