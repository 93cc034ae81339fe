"""Tables in memory, and files that only astropy reads, give the clean table's likelihood."""

import bz2
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import MaskedColumn, QTable, Table

import milkyway_separation as mws

RANDOM = np.random.default_rng(1)
LON, LAT, KPC = RANDOM.uniform((60, 40, 5), (120, 60, 60), (200, 3)).T
CLEAN = {"l": LON, "b": LAT, "distance": KPC}
SKY = SkyCoord(LON * units.deg, LAT * units.deg, KPC * units.kpc, frame="galactic").icrs


def survey_of(stars, box=(60, 120, 40, 60)):
    field = mws.Field(
        "sky", stars, tracer=mws.Tracer(0.6, 0.1), magnitudes=(14, 20), footprint=mws.Boxes([box])
    )
    return mws.Survey([field], [mws.Component("halo", "einasto", ln_density=-3)])


def assert_clean(stars):
    wanted = survey_of(CLEAN).log_likelihood()
    assert survey_of(stars).log_likelihood() == pytest.approx(wanted, abs=1e-3)


def in_other_units():
    return QTable({"RAJ2000": SKY.ra.to("rad"), "DEJ2000": SKY.dec, "Dist": KPC * 1000 * units.pc})


@pytest.mark.parametrize(
    "make",
    [
        lambda: SKY,
        lambda: QTable({"place": SKY, "id": range(200)}),
        lambda: SKY.frame,
        in_other_units,
        lambda: fits.table_to_hdu(Table(in_other_units())),
        lambda: Table(CLEAN).to_pandas(index="l"),
        lambda: fits.table_to_hdu(Table(in_other_units())).data,
        lambda: Table(CLEAN | {"B": LAT / 3}).to_pandas(),
        lambda: Table(CLEAN).as_array(),
        lambda: {"glon": LON, "glat": LAT, "distmod": 10 + 5 * np.log10(KPC)},
        lambda: {
            "ra": SKY.ra.to_string("hour", sep=":", precision=5),
            "dec": SKY.dec.to_string(sep=":", precision=4),
            "distance": KPC,
        },
        lambda: np.column_stack([LON, LAT, 10.6 + 5 * np.log10(KPC)]),
    ],
)
def test_a_table_in_memory(make):
    assert_clean(make())


@pytest.mark.parametrize("form", ["votable", "ascii.ipac", "ascii.mrt", "fits", "ascii.ecsv"])
def test_a_file_that_astropy_writes(tmp_path, form):
    table = Table(CLEAN, units={"l": "deg", "b": "deg", "distance": "kpc"})
    table.write(tmp_path / "stars", format=form)
    assert_clean(tmp_path / "stars")


def test_an_arrow_table_keeps_its_titles():
    arrow = pytest.importorskip("pyarrow")
    assert_clean(arrow.table({"ra": SKY.ra.deg, "dec": SKY.dec.deg, "distance": KPC}))


def test_a_csv_file_in_bzip2(tmp_path):
    (tmp_path / "stars.csv.bz2").write_bytes(
        bz2.compress(Table(CLEAN).to_pandas().to_csv(index=False).encode())
    )
    assert_clean(tmp_path / "stars.csv.bz2")


@pytest.mark.parametrize("name", ["stars.fits", "stars.ecsv"])
def test_python_converts_a_frame_that_the_program_refuses(program, name):
    QTable({"place": SKY.fk4}).write(name)
    assert "frame 'fk4'" in program("init", "-s", name, "-o", "m.lua", check=False).stderr
    assert_clean(name)


@pytest.mark.parametrize("meta", [{"EQUINOX": 1950.0}, {"RADESYS": "FK4"}])
def test_an_old_equinox_in_the_header_is_refused(tmp_path, meta):
    table = Table({"ra": SKY.ra.deg, "dec": SKY.dec.deg, "distance": KPC}, meta=meta)
    table.write(tmp_path / "stars.fits")
    table.write(tmp_path / "stars.ecsv")
    for stars in (table, tmp_path / "stars.fits", tmp_path / "stars.ecsv"):
        with pytest.raises(mws.InputError, match="'ra' is not for J2000"):
            mws.read_stars(stars)
    table.rename_column("ra", "RAJ2000")
    assert_clean(table)


def test_the_printed_line_converts_a_table_of_any_name(program):
    name = "Ann's $tars.vot"
    Table(CLEAN).write(name, format="votable")
    line = program("init", "-s", name, "-o", "m.lua", check=False).stderr.splitlines()[-1]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": path})
    assert_clean("Ann's $tars.ecsv")


def test_a_map_of_booleans_is_a_mask(tmp_path):
    inside = np.arange(48) % 5 == 0
    meta = {"NSIDE": 2, "ORDERING": "RING", "COORDSYS": "G"}
    Table({"T": inside.reshape(3, 16)}, meta=meta).write(tmp_path / "mask.fits")
    (tmp_path / "m.lua").write_text(
        "fields = { { name = 'a', tracer = { 0.6, 0.1 }, magnitudes = { 14, 20 },"
        " footprint = { pixels = 'mask.fits' } } }"
        " components = { { name = 'halo', kind = 'einasto', ln_density = 0 } }"
    )
    mask = mws.Survey.load(tmp_path / "m.lua").fields[0].footprint
    assert list(mask.pixels) == list(np.flatnonzero(inside))


def test_kept_ids_lose_no_digit(tmp_path, model):
    place = SkyCoord(*mws.stripe_to_galactic(190, 0, 15), unit="deg", frame="galactic").icrs
    ids = {"padded": "007", "unsigned": "18000000000000000001", "long": "1" * 25}
    (tmp_path / "stars.csv").write_text(
        f"ra,dec,dered_g,{','.join(ids)}\n"
        f"{place.ra.deg.item()},{place.dec.deg.item()},20,{','.join(ids.values())}\n"
    )
    rows = mws.read_sdss(tmp_path / "stars.csv", model, keep_columns=True)[1]
    assert {title: str(rows[title][0]) for title in ids} == ids


def test_a_fit_does_not_replace_stars_that_a_workunit_was_given(tmp_path, mock):
    path = tmp_path / "stars.txt"
    mws.write_stars(path, mock.stars)
    for workunit in (mws.Workunit(mock.model, path), mock.with_stars(path)):
        with pytest.raises(mws.InputError, match="is the input"):
            workunit.fit(strategy="local", max_evaluations=3).save(path)


def test_masked_rows_are_left_out_and_the_others_keep_their_numbers():
    table = Table({title: np.r_[values[:2], values] for title, values in CLEAN.items()})
    table["distance"] = MaskedColumn(table["distance"], mask=np.arange(202) < 2)
    table["id"] = range(202)
    survey = survey_of(table)
    with pytest.warns(mws.InputWarning, match="left out 2 of 202 rows"):
        assert list(survey.members(None, table)["id"]) == list(range(2, 202))


@pytest.mark.parametrize(
    "stars, message",
    [
        (CLEAN | {"magnitude": KPC}, "both .* could say how far"),
        (np.column_stack([LON, LAT, KPC]), "look like distances"),
        (CLEAN | {"distance": 1000 * KPC}, "parsecs"),
        (CLEAN | {"b": LAT[1:]}, "different lengths"),
    ],
)
def test_a_doubt_is_refused(stars, message):
    with pytest.raises(mws.InputError, match=message):
        survey_of(stars).log_likelihood()


def test_stars_outside_the_footprint_are_counted_once(caplog):
    survey = survey_of(CLEAN, box=(60, 100, 40, 60))
    survey.log_likelihood()
    survey.with_values({"halo.q": 0.5}).log_likelihood()
    outside = np.sum(LON > 100)
    assert caplog.messages == [f"Left out {outside} of 200 stars: {outside} outside the footprint."]
