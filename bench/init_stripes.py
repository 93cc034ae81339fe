#!/usr/bin/env python3
"""Holds what `init` finds in the stars of real stripes against their parameter files.

The folder has a stripes.json, whose entries name a `parameters` and a `stars` file. The exit status
is 1 if a stripe, an end of its range or a hole wider than 2 degrees is missed.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import milkyway_separation as mws

WIDE_HOLE = 2
# In degrees and magnitudes.
LEEWAY = 0.1


def ends(area: mws.Area) -> list[float]:
    return [end for side in (area.mu, area.nu, area.magnitude) for end in (side.min, side.max)]


def same(one: mws.Area, other: mws.Area) -> bool:
    return all(abs(a - b) <= LEEWAY for a, b in zip(ends(one), ends(other), strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    misses = 0
    for stripe in json.loads((folder / "stripes.json").read_text()):
        known = mws.Model.load(folder / stripe["parameters"], modfit=True)
        with tempfile.TemporaryDirectory() as scratch:
            found = mws.init(folder / stripe["stars"], Path(scratch, "model.lua"))
        areas = found.model.areas if isinstance(found, mws.Workunit) else ()
        wanted = [area for area in known.areas if area.mu.max - area.mu.min > WIDE_HOLE]
        right = (
            isinstance(found, mws.Workunit)
            and found.model.wedge == known.wedge
            and all(any(same(area, other) for other in areas) for area in wanted)
        )
        misses += not right
        print(f"stripe {known.wedge}: {'right' if right else 'WRONG'}")
        for title, boxes in (("file", known.areas), ("found", areas)):
            print(f"  {title:6}", *map(ends, boxes))
    return min(misses, 1)


if __name__ == "__main__":
    sys.exit(main())
