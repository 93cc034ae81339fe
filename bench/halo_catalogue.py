#!/usr/bin/env python3
"""Draws the tutorial's made-up catalogue, and writes the files that data/halo/halo.lua names."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from astropy.coordinates import SkyCoord
from astropy.table import Table

import milkyway_separation as mws

#: The stream's frame.
POLE, ORIGIN = (250, 15), (160, 0)
#: These have RA, Dec, a distance, and the radius that the survey cuts about each.
DWARFS = [(152.0, 31.0, 62, 1.5), (227.0, 58.0, 45, 2.0), (18.0, -8.0, 70, 1.5)]


def true_survey() -> mws.Survey:
    """It has the whole of the mask's sky, with the dwarfs that the tutorial cuts out."""
    halo = mws.Component(
        "halo",
        "power_law",
        ln_density=-1.2,
        slope=[2.4, 4.4],
        breaks=[26],
        q=0.68,
        p=0.8,
        turn=-25,
        tilt=25,
    )
    stream = mws.Component(
        "stream",
        "track",
        pole=POLE,
        origin=ORIGIN,
        knots=[-140, -115, -90, -65, -40],
        across=[-3, 1, 2, 0, -4],
        distance=[22, 28, 36, 41, 38],
        width=[3, 2.6, 2.2, 2, 2.4],
        ln_density=[-1.2, -1.3, -1.6, -1.7, -2.4],
        depth=0.06,
    )
    dwarfs = []
    for number, (ra, dec, distance, _) in enumerate(DWARFS):
        lon, lat = map(float, mws.equatorial_to_galactic(ra, dec))
        dwarfs.append(
            mws.Component(
                f"dwarf{number}",
                "satellite",
                l=lon,
                b=lat,
                distance=distance,
                radius=0.2,
                ln_density=8,
            )
        )
    field = mws.Field(
        "candles",
        tracer=mws.Tracer(0.6, 0.065),
        distances=(4, 120),
        radii=(6, 150),
        completeness=0.9,
        faint_limit=20.3,
        faint_width=0.25,
        footprint=mws.Map("mask.fits", cuts=[mws.Boxes([(0, 360, -12, 12)], frame="galactic")]),
    )
    return mws.Survey([field], [halo, stream, *dwarfs], clumps=mws.Clumps(0.25, 20, 1))


def write_mask() -> None:
    """In the ring order, the sky north of a declination is the first so many whole rings."""
    nside, rings = 32, 80
    inside = np.arange(12 * nside**2) < 2 * nside * (nside - 1) + 4 * nside * (rings - nside + 1)
    header = {"PIXTYPE": "HEALPIX", "ORDERING": "RING", "COORDSYS": "C", "NSIDE": nside}
    Table({"MASK": inside.astype(np.uint8)}, meta=header).write("mask.fits", overwrite=True)


def icrs(lon: Any, lat: Any) -> Any:
    return SkyCoord(lon, lat, unit="deg", frame="galactic").icrs


def write_track() -> None:
    """It stands for a published track, and so is a little off."""
    along = np.linspace(-138, -42, 25)
    across = np.radians(1.5 - 5 * ((along + 95) / 50) ** 2)
    pole, origin = (SkyCoord(*own, unit="deg").cartesian.xyz.value for own in (POLE, ORIGIN))
    flat = np.outer(np.cos(np.radians(along)), origin)
    flat += np.outer(np.sin(np.radians(along)), np.cross(pole, origin))
    x, y, z = (np.cos(across)[:, None] * flat + np.outer(np.sin(across), pole)).T
    place = icrs(np.degrees(np.arctan2(y, x)), np.degrees(np.arcsin(z)))
    distance = 31 + 8 * np.sin(np.radians((along + 103) * 2.2))
    rows = np.column_stack([place.ra.deg, place.dec.deg, distance])
    np.savetxt("track.csv", rows, "%.2f", ",", header="ra,dec,distance", comments="")


def main() -> None:
    argparse.ArgumentParser(description=f"{__doc__} Run it in that folder.").parse_args()
    write_mask()
    write_track()
    rows = "".join(f"{ra},{dec},{radius}\n" for ra, dec, _, radius in DWARFS)
    Path("dwarfs.csv").write_text(f"ra,dec,radius\n{rows}")
    mock = true_survey().mock(seed=1)
    place = icrs(mock["l"], mock["b"])
    distance = 10 ** ((mock["magnitude"] - 0.6) / 5 - 2)
    columns = np.array([place.ra.deg, place.dec.deg, distance], np.float32)
    columns = columns[:, np.argsort(columns[0])]
    stars = Table(list(columns), names=("ra", "dec", "distance"), units=("deg", "deg", "kpc"))
    stars.add_column(np.arange(len(stars), dtype=np.int16) + 1, 0, "id")
    stars.write("candles.fits", overwrite=True)
    print(dict(zip(*np.unique(mock["component"], return_counts=True), strict=True)))


if __name__ == "__main__":
    main()
