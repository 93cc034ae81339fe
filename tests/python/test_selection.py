import dataclasses
import pickle

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import QTable
from conftest import SAMPLES

import milkyway_separation as mws

HALO = mws.Component("halo", "power_law", ln_density=-1, slope=3, q=0.7)
CAP = mws.Field(
    "cap", tracer=mws.Tracer(0.6, 0.1), magnitudes=(15, 19), footprint=mws.Circles([(80, 60, 20)])
)


def everything():
    """Has each kind of part, and stars with errors and weights of their own."""
    pixels = np.arange(12 * 4**2)
    holes = QTable(
        {"ra": [230] * units.deg, "dec": [45] * units.deg, "radius": [90] * units.arcmin}
    )
    corners = SkyCoord(l=[60, 70, 65], b=[55, 55, 62], unit="deg", frame="galactic")
    shares = {"pixel": pixels, "share": 0.5 + pixels % 3 / 4}
    fields = [
        dataclasses.replace(
            CAP,
            tracer=mws.Tracer(mws.Value(0.6), 0.1, name="candles", completeness=0.9),
            footprint=mws.Map(
                np.where(pixels < 24, 0.8, np.nan),
                frame="galactic",
                cuts=[mws.Circles(holes), mws.Polygon(corners), (100, 120, 50, 60)],
            ),
            completeness=mws.CompletenessTable(shares, nside=4, nested=True, frame="equatorial"),
            faint_limit=mws.Map(18 + pixels % 2, frame="galactic", nested=True),
            faint_width=0.3,
            radii=(10, 100),
        ),
        mws.Field(
            "south",
            tracer=mws.Tracer(distance_error=0.05),
            distances=(8, 40),
            footprint=mws.Boxes(
                [(0, 90, -70, -40)], [mws.Boxes([(0, 360, -90, -40)], frame="equatorial")]
            ),
        ),
    ]
    halo = mws.Component("halo", "power_law", **HALO.values, tilt=10, ratios={"south": 0.5})
    quasars = mws.Component(
        "quasars", "contaminant", tracer="candles", knots=(15, 19), ln_density=-5
    )
    model = mws.Survey(fields, [halo, quasars], sun_height=0.02)
    stars = model.mock(600)
    own = stars | {"error": np.linspace(0.05, 0.2, 600), "chance": np.linspace(0.5, 1, 600)}
    columns = {"spread": "error", "weight": "chance"}
    fields = [dataclasses.replace(field, columns=columns) for field in fields]
    return mws.Survey(fields, [halo, quasars], sun_height=0.02, stars=own)


def test_every_part_is_saved_packed_and_pickled(program, tmp_path):
    survey = everything().with_values({"candles.absolute_magnitude": 0.7, "halo.ratio_south": 0.6})
    score = pytest.approx(survey.log_likelihood(), abs=1e-4)
    assert survey.log_likelihood() != pytest.approx(everything().log_likelihood(), abs=1)
    assert pickle.loads(pickle.dumps(survey)).log_likelihood() == score
    survey.save(tmp_path / "all.lua")
    assert mws.Survey.load(tmp_path / "all.lua").log_likelihood() == score
    program("pack", "-a", tmp_path / "all.lua", "-o", tmp_path / "packed")
    for file in tmp_path.glob("all*"):
        file.unlink()
    packed = mws.Survey.load(tmp_path / "packed" / "astronomy_parameters.txt")
    assert pickle.loads(pickle.dumps(packed)).log_likelihood() == score


def test_a_stored_pickle_of_every_part_opens():
    stored = pickle.loads((SAMPLES / "survey-2.pickle").read_bytes())
    assert stored.names == everything().names
    assert stored.log_likelihood() == pytest.approx(639.56, abs=0.5)


def test_a_function_selects_as_the_keys_do_and_no_evaluation_calls_it():
    calls = []

    def selection(lon, lat, magnitude):
        calls.append(len(lon))
        return (lat > 55) * (magnitude > 16.3) / (1 + np.exp((magnitude - 18) / 0.3))

    keyed = dataclasses.replace(
        CAP,
        footprint=mws.Circles([(80, 60, 20)], [(0, 360, -90, 55)]),
        magnitudes=(16.3, 19),
        faint_limit=mws.Value(18, fixed=True),
        faint_width=0.3,
    )
    model = mws.Survey([dataclasses.replace(CAP, selection=selection)], [HALO])
    stars = model.mock(2000)
    survey, other = model.with_stars(stars), mws.Survey([keyed], [HALO], stars=stars)
    expected = other.evaluate().expected_stars
    calls.clear()
    assert survey.evaluate().expected_stars == pytest.approx(expected, rel=1e-3)
    assert len(calls) == 2
    assert survey.log_likelihood({"halo.q": 0.9}) == pytest.approx(
        other.log_likelihood({"halo.q": 0.9}), abs=0.5
    )
    assert len(calls) == 2
    with pytest.raises(mws.InputError, match="cannot hold a function"):
        survey.save("function.lua")
    wrong = dataclasses.replace(CAP, selection=lambda lon, lat, magnitude: magnitude)
    with pytest.raises(mws.InputError, match="from 0 to 1"):
        mws.Survey([wrong], [HALO], stars=stars).log_likelihood()


def test_a_partial_fits_map_and_a_fine_moc_are_footprints(tmp_path):
    def stars_of(name, header, **columns):
        table = fits.table_to_hdu(QTable(columns))
        table.header.update(header)
        table.writeto(tmp_path / name)
        field = dataclasses.replace(CAP, footprint=mws.Map(tmp_path / name))
        survey = mws.Survey([field], [HALO])
        return survey.with_stars(survey.mock(50)).evaluate().expected_stars[0]

    header = {"ORDERING": "NESTED", "NSIDE": 4, "COORDSYS": "C"}
    half = stars_of("half.fits", header, PIXEL=[37], SIGNAL=[0.5])
    cells = [4 * 4**2 + 37, 4 * 4**20 + 38 * 4**18]
    assert stars_of("moc.fits", {"ORDERING": "NUNIQ"}, UNIQ=cells) == pytest.approx(2 * half, 1e-4)
    with pytest.raises(mws.InputError, match="no COORDSYS"):
        stars_of("lost.fits", header | {"COORDSYS": ""}, PIXEL=[37], SIGNAL=[0.5])


def test_init_gives_distances_a_plain_tracer_and_a_circle(tmp_path):
    field = mws.Field(
        "cap", tracer=mws.Tracer(distance_error=0.03), distances=(8, 90), footprint=CAP.footprint
    )
    stars = mws.Survey([field], [HALO]).mock(3000)
    QTable(stars)["l", "b", "distance"].write(tmp_path / "stars.csv")
    survey = mws.init(tmp_path / "stars.csv", tmp_path / "model.lua")
    assert isinstance(survey.fields[0].footprint, mws.Circles)
    assert survey.fields[0].distances == pytest.approx((8, 90), rel=0.02)
    assert survey.members()["distance"] == pytest.approx(stars["distance"][survey.kept])
