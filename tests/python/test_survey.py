import dataclasses
import gc
import pickle
import subprocess
import sys
import weakref

import matplotlib.pyplot as plt
import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.table import QTable
from conftest import ROOT, SAMPLES
from numpy.testing import assert_allclose

import milkyway_separation as mws
from milkyway_separation import plot

SMALL = ROOT / "tests" / "survey" / "samples" / "small.lua"
BOX = mws.Boxes([(50, 90, 45, 65)])
HALO = mws.Component("halo", "einasto", ln_density=1.5, radius=20, n=1, q=0.7)


def candles(stars=None, footprint=BOX):
    return mws.Field(
        "cap", stars, tracer=mws.Tracer(0.6, 0.15), magnitudes=(14, 19), footprint=footprint
    )


@pytest.fixture(scope="module")
def survey():
    model = mws.Survey([candles()], [HALO], threads=2)
    return model.with_stars(model.mock(3000))


def test_it_scores_and_fits_as_the_program_does(program):
    survey = mws.Survey.load(SMALL)
    program("fit", "-a", SMALL, "--report", "fit.json")
    fit = survey.fit()
    assert fit.bic == pytest.approx(mws.Fit.load("fit.json").bic, abs=0.5)
    grown = survey.with_fit(fit)
    assert len(grown.components) == 2
    assert grown.log_likelihood() == pytest.approx(fit.log_likelihood, abs=1e-6)
    assert grown.members()[grown.components[1].name].sum() == pytest.approx(
        fit.star_counts[1], 1e-3
    )


def test_a_table_with_units_and_other_columns_gives_the_same_stars(survey):
    stars = survey.members()
    distance = 10 ** ((stars["magnitude"] - 0.6) / 5 + 1) * units.pc
    table = QTable(
        {"GLON": np.radians(stars["l"]) * units.rad, "GLAT": stars["b"], "distance": distance}
    )
    other = mws.Survey([candles(table)], [HALO])
    assert other.log_likelihood() == pytest.approx(survey.log_likelihood(), abs=1e-6)


def test_a_healpix_map_is_a_mask_and_is_saved_with_its_stars(tmp_path):
    northern_cap = mws.Mask(np.arange(12 * 4**2) < 24)
    model = mws.Survey([candles(footprint=northern_cap)], [HALO])
    stars = model.mock(500)
    assert stars["b"].min() == pytest.approx(45, abs=6)
    survey = mws.Survey([candles(stars, northern_cap)], [HALO])
    survey.save(tmp_path / "cap.lua")
    assert mws.Survey.load(tmp_path / "cap.lua").log_likelihood() == survey.log_likelihood()
    with pytest.raises(mws.InputError, match="only 0 and 1"):
        mws.Mask(np.full(12, 0.5))


def einasto(x, y, z, radius, q):
    return np.exp(-(3 - 1 / 3 + 0.0079) * (np.sqrt(x**2 + y**2 + (z / q) ** 2) / radius - 1))


def test_a_numpy_function_is_fitted_as_the_kind_that_it_copies(survey):
    own = mws.Component("halo", einasto, ln_density=1.5, radius=20, q=0.7)
    fit = mws.Survey([candles(survey.members())], [own]).fit(strategy="local")
    known = survey.fit(strategy="local", fix=["halo.n", "halo.p", "halo.turn"])
    assert fit["halo.q"] == pytest.approx(known["halo.q"], abs=0.005)
    assert_allclose(fit.errors, known.errors[known.errors > 0], rtol=0.05)


def test_a_functions_mistake_comes_through(survey):
    stars = survey.members()
    with pytest.raises(mws.InputError, match="not negative"):
        mws.Survey([candles(stars)], [mws.Component("c", lambda x, y, z: -z)]).log_likelihood()
    with pytest.raises(ZeroDivisionError):
        mws.Survey([candles(stars)], [mws.Component("c", lambda x, y, z: 1 / 0)]).fit()


def test_the_gradient_and_a_sweep_follow_the_likelihood(survey):
    scan = survey.sweep({"halo.q": (0.6999, 0.7001, 2)})
    slope = np.diff(scan.search_likelihood)[0] * 3000 * np.log(10) / 2e-4
    assert survey.log_likelihood_and_gradient()[1][3] == pytest.approx(slope, rel=1e-4)
    assert survey.log_likelihood({"halo.q": -1}) == -np.inf


def test_a_wrong_key_is_named():
    with pytest.raises(mws.InputError, match="radis"):
        mws.Survey([candles()], [mws.Component("halo", "einasto", radis=3)])


def test_pickles_open(survey):
    assert pickle.loads(pickle.dumps(survey)).log_likelihood() == survey.log_likelihood()
    stored = pickle.loads((SAMPLES / "survey-1.pickle").read_bytes())
    assert stored.log_likelihood() == pytest.approx(mws.Survey.load(SMALL).log_likelihood())


def test_the_sky_shows_the_stream_that_the_model_lacks():
    survey = mws.Survey.load(SMALL)

    def worst_residual(values):
        figure = plot.sky(survey, values, distances=[5, 50], smoothing=2.5)
        plt.close(figure)
        return figure.axes[2].images[0].get_array().max()

    assert worst_residual(survey.fit(strategy="local")) > 4.5
    assert worst_residual(survey.fit()) < 4


def test_a_step_in_the_completeness_is_integrated_and_summed_exactly(survey):
    def with_field(**changes):
        stars = {key: survey.members()[key] for key in ("l", "b", "magnitude")}
        return mws.Survey([dataclasses.replace(candles(stars), **changes)], [HALO])

    stepped = with_field(completeness=[(17.1, 1), (17.10001, 0.05)])
    whole = survey.evaluate().expected_stars.sum()
    expected = (
        0.05 * whole + 0.95 * with_field(magnitudes=(14, 17.1)).evaluate().expected_stars.sum()
    )
    assert stepped.evaluate().expected_stars.sum() == pytest.approx(expected, rel=1e-4)
    lost = np.sum(survey.members()["magnitude"] > 17.1) * np.log(0.05) + whole - expected
    assert stepped.log_likelihood() == pytest.approx(survey.log_likelihood() + lost, abs=0.2)


def test_a_saved_fit_keeps_its_stars_and_what_was_fixed(survey, tmp_path):
    fitted = survey.with_fit(survey.fit(strategy="local", fix="halo.q"))
    fitted.save(tmp_path / "saved.lua")
    loaded = mws.Survey.load(tmp_path / "saved.lua")
    assert loaded.log_likelihood() == pytest.approx(fitted.log_likelihood(), abs=1e-6)
    assert [row.name for row in loaded.parameters if not row.free] == ["halo.q"]


def test_a_cycle_through_a_function_is_collected(survey):
    class Holder:
        def __call__(self, x, y, z):
            return np.ones_like(x)

    holder = Holder()
    holder.survey = mws.Survey([candles(survey.members())], [mws.Component("flat", holder)])
    assert np.isfinite(holder.survey.log_likelihood())
    watched = weakref.ref(holder)
    del holder
    gc.collect()
    assert watched() is None


def test_a_script_with_a_function_ends_in_silence():
    script = """
import milkyway_separation as mws
def flat(x, y, z):
    return 1 + 0 * x
sky = mws.Boxes([(50, 60, 45, 55)])
tracer = mws.Tracer(0.6, 0.15)
field = mws.Field("cap", [(55, 50, 17)], tracer=tracer, magnitudes=(14, 19), footprint=sky)
survey = mws.Survey([field], [mws.Component("flat", flat, ln_density=-8)])
survey.log_likelihood()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_function_has_the_sun_at_negative_x_and_y_towards_l_90():
    def clump(x, y, z):
        return np.exp(-((x + 3.2) ** 2 + (y - 10) ** 2 + (z - 15) ** 2) / 8)

    field = candles(footprint=mws.Boxes([(0, 150, 20, 85)]))
    stars = mws.Survey([field], [mws.Component("clump", clump, finest=0.1)]).mock(2000)
    distance = 10 ** ((stars["magnitude"] - 0.6) / 5 - 2) * units.kpc
    seen = SkyCoord(stars["l"] * units.deg, stars["b"] * units.deg, distance, frame="galactic")
    assert_allclose(seen.cartesian.xyz.value.mean(axis=1), [8.2 - 3.2, 10, 15], atol=0.3)
