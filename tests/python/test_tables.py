"""Tables in memory, and files that only astropy reads, give the clean table's likelihood."""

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
        in_other_units,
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
