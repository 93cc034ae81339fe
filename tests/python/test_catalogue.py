"""Coordinates and SDSS tables, against astropy's own conversions."""

import gzip
from dataclasses import replace

import numpy as np
import pandas
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.table import Table
from numpy.testing import assert_allclose

import milkyway_separation as mws


def test_the_equatorial_stripe_has_ra_and_dec_as_mu_and_nu():
    ra, dec = np.meshgrid([140.0, 180, 250], [-1.0, 0.5])
    galactic = SkyCoord(ra, dec, unit="deg", frame="fk5").galactic
    angles = galactic.l.deg, galactic.b.deg
    assert_allclose(mws.equatorial_to_galactic(ra, dec), angles, atol=1e-5)
    assert_allclose(mws.galactic_to_stripe(*angles, 10), (ra, dec), atol=1e-5)


def test_conversions_reverse_and_broadcast():
    mu = np.linspace(310, 419, 7)
    back = mws.galactic_to_stripe(*mws.stripe_to_galactic(mu, 0.7, 86), 86, near_mu=360)
    assert_allclose(back, (mu, np.full(7, 0.7)), atol=1e-9)
    assert all(isinstance(angle, float) for angle in mws.stripe_to_galactic(180, 0, 15))
    assert mws.distance_at(19.2) == pytest.approx(10)
    assert_allclose(mws.magnitude_at([[1, 100]]), [[14.2, 24.2]])


@pytest.fixture(scope="module")
def survey(workunit):
    """A table, and the two of its stars that are in the area."""
    mu, nu, g = np.transpose(
        [
            (150, -1, 17),
            (182.7, 0.5, 22),
            (182.7, 1, 20),  # in the cut
            (130, 0, 20),
            (180, 2, 20),
            (180, 0, 23),
        ]
    )
    angles = mws.stripe_to_galactic(mu, nu, workunit.model.wedge)
    sky = SkyCoord(*angles, unit="deg", frame="galactic").fk5
    table = Table({"objID": range(6), "RA": sky.ra.deg, "Dec": sky.dec.deg, "dered_g": g, "g": -g})
    return table, np.column_stack([*angles, 10 ** ((g - 14.2) / 5)])[:2]


@pytest.mark.parametrize("name", ["table.csv", "table.ecsv", "table.fits", "table.fits.gz"])
def test_a_table_gives_the_stars_in_the_area(tmp_path, workunit, survey, name):
    table, expected = survey
    table.write(tmp_path / name)
    assert_allclose(mws.read_sdss(tmp_path / name, workunit.model), expected, atol=1e-4)


@pytest.mark.parametrize(
    "titles, row",
    [
        ("# SELECT ra, dec\n# ra dec dered_g", "{} {} {}"),
        ("# SELECT ra, dec FROM Star\nra,dec,dered_g", "{},{},{}"),
        ("Stripe 15\n\nra;dec;dered_g", "{};{};{}"),
        ("\tra\tnote\tdec\tdered_g\tz", "0\t{}\t\t{}\t{}\t"),
        ("name,ra,dec,dered_g,g", '"a, ""b""",{},{},{},0'),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_text_as_people_save_it(tmp_path, workunit, survey, titles, row, pack):
    table, expected = survey
    rows = "\n".join(row.format(*cells) for cells in table.iterrows("RA", "Dec", "dered_g"))
    rows = rows.replace(".", ",") if ";" in row else rows
    (tmp_path / "t").write_bytes(pack(f"{titles}\n{rows}\n".encode()))
    assert_allclose(mws.read_sdss(tmp_path / "t", workunit.model), expected, atol=1e-4)


def test_a_data_frame_with_a_gap(workunit, survey):
    table, expected = survey
    frame = table.to_pandas().astype("Float64")
    frame.loc[1, "RA"] = pandas.NA
    with pytest.warns(mws.InputWarning, match="1 of 6 rows"):
        assert_allclose(mws.read_sdss(frame, workunit.model), expected[:1], atol=1e-4)


def test_no_row_is_lost_in_silence(tmp_path, workunit, survey):
    table, expected = survey
    rows = f"#N/A,12,20,a\n180,#DIV/0!,20,b\n{table['RA'][0]},{table['Dec'][0]},17,7.5"
    (tmp_path / "t").write_text(f"ra,dec,dered_g,note\n{rows}\n")
    with pytest.warns(mws.InputWarning, match="left out 2 of 3 rows"):
        stars, kept = mws.read_sdss(tmp_path / "t", workunit.model, keep_columns=True)
    assert_allclose(stars, expected[:1], atol=1e-4)
    assert (kept["note"][0], kept["dered_g"][0]) == ("7.5", 17)


def test_the_columns_of_a_star_file_can_be_given(tmp_path, workunit):
    path, stars = tmp_path / "stars.csv", workunit.stars[:200]
    np.savetxt(path, stars[:, ::-1], delimiter=",", header="far,y,x")
    workunit.model.save(tmp_path / "model")
    assert_allclose(mws.read_stars(path, columns=["x", 2, "far"]), stars)
    loaded = mws.Workunit.load(tmp_path / "model", path, columns="x, y, far", modfit=True)
    assert_allclose(loaded.stars, stars)


def test_columns_may_have_other_names_and_units(workunit, survey):
    table, expected = survey
    other = Table({"x": np.radians(table["RA"]) * units.rad, "y": table["Dec"], "m": -table["g"]})
    assert_allclose(mws.read_sdss(other, workunit.model, ra="x", dec="Y", g="m"), expected, 1e-6)


def test_quantities_are_converted_from_their_units(workunit, survey):
    table, expected = survey
    ra, dec = (table["RA"] * units.deg).to("hourangle"), (table["Dec"] * units.deg).to("rad")
    assert_allclose(mws.select_stars(workunit.model, ra, dec, table["dered_g"]), expected, 1e-6)
    assert mws.magnitude_at(1000 * units.pc) == pytest.approx(14.2)
    with pytest.raises(mws.InputError, match="'RA' is in 'kg'"):
        mws.read_sdss(Table(table, units={"RA": "kg"}), workunit.model)
    spelt = Table(table, units={"RA": units.Unit("degrees", parse_strict="silent")})
    assert_allclose(mws.read_sdss(spelt, workunit.model), expected, 1e-6)


def test_a_plain_g_is_refused_unless_it_is_named(workunit, survey):
    table, expected = survey
    plain = Table({"ra": table["RA"], "dec": table["Dec"], "G": table["dered_g"]})
    with pytest.raises(mws.InputError, match="dered_g"):
        mws.read_sdss(plain, workunit.model)
    assert_allclose(mws.read_sdss(plain, workunit.model, g="g"), expected, 1e-6)


def test_a_southern_stripe_runs_through_ra_0(model):
    south = replace(model, wedge=82, areas=[replace(model.areas[0], mu=mws.Range(310, 410, 50))])
    stars = mws.select_stars(south, [300, 350, -5, 0, 40, 60], 0.5, [20] * 6)
    mu, _ = mws.galactic_to_stripe(stars[:, 0], stars[:, 1], 82, near_mu=360)
    assert_allclose(mu, [350, 355, 360, 400], atol=1e-6)


def test_a_skyserver_file_with_gaps(tmp_path, workunit, survey):
    table, expected = survey
    place = f"{table['RA'][0]},{table['Dec'][0]}"
    rows = [f"{place},{g}" for g in ("17", "", "null", "-9999", "-9999.08")]
    path = tmp_path / "result.csv"
    path.write_text("\r\n".join(["#Table1", "ra,dec,dered_g", *rows, ""]), encoding="utf-8-sig")
    with pytest.warns(mws.InputWarning, match="4 of 5 rows"):
        assert_allclose(mws.read_sdss(path, workunit.model), expected[:1], atol=1e-4)


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("t.csv", "ra,dec,r\n180,12,20\n", "'r' may be a band's magnitude"),
        ("t.csv", "ra,dec,g0\n180,12,20\n180,x,20\n", "3: .*'x'"),
        ("t.csv", "ra,dec,g0\n12,180,20\n", "2: the declination is 180"),
        ("t.csv", "ra,dec,g0\n0,-60,20\n", "none of its 1 rows"),
        ("t.csv", "ra,dec,g0\n1,2,3,4\n", "4 cells"),
        ("t.csv", "ra,dec,g0,z\n1,2,3,4\n1,2,4\n", "3: "),
        ("t.csv", 'ra,dec,g0,note\n1,2,3,a\n1,2,3,"b\n1,2,3,c\n', "quote"),
        ("t.csv", "", "no stars"),
        ("t.ecsv", "# %ECSV 1.0\nra dec g0\n1 2 3\n", "ECSV header"),
    ],
)
def test_a_wrong_table_is_refused_by_name(tmp_path, workunit, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(mws.InputError, match=f"{name}:.*{message}"):
        mws.read_sdss(tmp_path / name, workunit.model)
