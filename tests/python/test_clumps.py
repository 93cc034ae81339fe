"""Errors, checks and mocks of a lumpy halo."""

import pickle
import runpy

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal

import milkyway_separation as mws

# These mocks share no code with the likelihood, and their lumps are not its random field.
BLOB_MOCKS = runpy.run_path(str(ROOT / "bench" / "blob_mocks.py"))
TRUTH, Blobs, draw_candles = (BLOB_MOCKS[name] for name in ("TRUTH", "Blobs", "candles"))
LUMPY = Blobs(share=0.4, sigma=5, number=40)
CLUMPS = mws.Clumps(0.5, 20, 1, fine=0.1)


def halo_survey(stars=None, **options):
    sky = mws.Boxes([(0, 360, 40, 90)])
    field = mws.Field("cap", stars, tracer=mws.Tracer(0.6, 0.1), magnitudes=(15, 19), footprint=sky)
    return mws.Survey([field], [mws.Component("halo", "power_law", **TRUTH)], threads=1, **options)


def local_fit(stars, **options):
    return halo_survey(stars, **options).fit(strategy="local")


def misses(fits):
    """Returns each fitted value's distance from the truth, in its errors."""
    return np.array([abs(fit.vector[:3] - [*TRUTH.values()]) / fit.errors[:3] for fit in fits])


@pytest.fixture(scope="module")
def lumpy_stars():
    return draw_candles(1, LUMPY)


@pytest.fixture(scope="module")
def lumpy_fit(lumpy_stars):
    return local_fit(lumpy_stars)


def test_the_errors_hold_the_truth_among_blobs_and_poisson_ones_do_not():
    mocks = [draw_candles(seed, LUMPY) for seed in range(40)]
    with_clumps = misses(map(local_fit, mocks))
    # A fit's three values are correlated, so a share of 68% scatters by about 5%.
    assert 0.55 < np.mean(with_clumps < 1) < 0.82
    assert np.mean(with_clumps < 2) > 0.87
    assert np.mean(misses(local_fit(stars, clumps=False) for stars in mocks) < 1) < 0.42


def test_a_smooth_halo_keeps_its_poisson_errors():
    mocks = [draw_candles(seed, Blobs(share=0)) for seed in range(12)]
    fits = [local_fit(stars) for stars in mocks]
    # Chance gives clumps to about one smooth mock in twenty.
    assert sum(bool(fit.clumps) for fit in fits) <= 2
    for stars, fit in zip(mocks, fits, strict=True):
        if not fit.clumps:
            assert_allclose(fit.errors, local_fit(stars, clumps=False).errors, rtol=0.02)


def test_the_clumps_mend_the_check_and_raise_the_evidence(lumpy_stars, lumpy_fit):
    plain = local_fit(lumpy_stars, clumps=False)
    assert (list(lumpy_fit.clumps), plain.clumps) == (["cap"], {})
    assert plain.goodness.p_value < 1e-6
    assert lumpy_fit.goodness.p_value > 0.01
    assert lumpy_fit.log_evidence > plain.log_evidence + 20


def test_a_fitted_survey_keeps_its_clumps_in_files_and_pickles(lumpy_stars, lumpy_fit, tmp_path):
    fitted = halo_survey(lumpy_stars).with_fit(lumpy_fit)
    fitted.save(tmp_path / "fitted.lua")
    for survey in (
        fitted,
        mws.Survey.load(tmp_path / "fitted.lua"),
        pickle.loads(pickle.dumps(fitted)),
    ):
        assert survey.clumps == lumpy_fit.clumps
        assert survey.log_likelihood() == pytest.approx(lumpy_fit.log_likelihood, abs=0.01)
    assert pickle.loads(pickle.dumps(lumpy_fit)).clumps == lumpy_fit.clumps


def test_a_stored_report_brings_its_clumps_and_smoothness_to_a_survey():
    samples = ROOT / "tests" / "survey" / "samples"
    stored = mws.Fit.load(samples / "clumps-report-1.json")
    assert stored.log_evidence == pytest.approx(14246.299)
    assert stored.significance[1] == pytest.approx(48.673676)
    assert stored.limits[stored.names.index("arm.width2")] == pytest.approx(1.844107)
    written = mws.Survey.load(samples / "clumps-1.lua")
    halo, arm = written.components
    bare_arm = mws.Component(arm.name, arm.kind, **arm.values | {"smoothness": None})
    for survey in (written, mws.Survey(written.fields, [halo, bare_arm]).with_fit(stored)):
        assert survey.clumps == {"cap": mws.Clumps(0.2, 10, 1, fine=0.1, fixed=True)}
        assert survey.components[1].values["smoothness"]["ln_density"] == 1 / 16


def test_a_survey_without_clumps_stays_so(lumpy_stars):
    plain = halo_survey(lumpy_stars, clumps=False)
    for survey in (
        pickle.loads(pickle.dumps(plain)),
        plain.with_values({"halo.q": 0.8}),
        plain.with_stars(lumpy_stars),
        plain.with_fit(plain.fit(strategy="local")),
        halo_survey(lumpy_stars, clumps={"cap": False}),
    ):
        assert survey.fit(strategy="local").clumps == {}


def test_given_clumps_are_a_start_unless_they_are_fixed(lumpy_stars, lumpy_fit):
    held = mws.Clumps(0.2, 33, 1.5, fine=0.25, fixed=True)
    assert local_fit(lumpy_stars, clumps=held).clumps == {"cap": held}
    found = local_fit(lumpy_stars, clumps={"cap": CLUMPS}).clumps["cap"]
    assert found.depth == lumpy_fit.clumps["cap"].depth
    assert found.amplitude == pytest.approx(lumpy_fit.clumps["cap"].amplitude, rel=0.1)


def test_wrong_clumps_are_named():
    with pytest.raises(mws.InputError, match="amplitude is 3"):
        halo_survey(clumps=mws.Clumps(3, 20, 1))
    with pytest.raises(mws.InputError, match="giants"):
        halo_survey(clumps={"giants": CLUMPS})


def test_a_posterior_has_the_clumps_that_a_fit_finds(lumpy_stars, lumpy_fit):
    posterior = mws.Posterior(halo_survey(lumpy_stars))
    by_tracer = mws.Posterior(halo_survey(lumpy_stars, clumps={"cap": True}))
    for copy in (posterior, pickle.loads(pickle.dumps(posterior)), by_tracer):
        assert copy(lumpy_fit.vector[:3]) == pytest.approx(lumpy_fit.log_likelihood, abs=0.01)


def test_a_value_on_a_bound_has_a_one_sided_limit(lumpy_stars, lumpy_fit):
    row = lumpy_fit.names.index("halo.q")
    most = lumpy_fit["halo.q"] - lumpy_fit.errors[row]
    pressed = halo_survey(lumpy_stars).fit(
        {"halo.q": 0.45}, strategy="local", bounds={"halo.q": (0.3, most)}
    )
    assert pressed.status[row] == "on_bound"
    assert 0.3 < (most - pressed.limits[row]) / lumpy_fit.errors[row] < 2
    assert np.isnan([*np.delete(pressed.limits, row), *lumpy_fit.limits]).all()


def test_mocks_with_clumps_scatter_widely_about_the_smooth_mean(lumpy_stars):
    expected = halo_survey(lumpy_stars).evaluate().expected_stars.sum()
    model = halo_survey(clumps=mws.Clumps(0.7, 10, 0.5))
    lumpy = np.array([len(model.mock(seed=seed)["l"]) for seed in range(16)])
    assert lumpy.var() > 4 * expected
    # Without the term in amplitude², the mean would be 28% higher.
    assert lumpy.mean() == pytest.approx(expected, rel=0.07)


def test_a_fit_finds_the_clumps_of_their_own_mock():
    model = halo_survey(clumps=CLUMPS)
    stars = model.mock(8000, seed=2)
    assert_array_equal(model.mock(8000, seed=2)["l"], stars["l"])
    found = local_fit(stars).clumps["cap"]
    assert found.amplitude == pytest.approx(CLUMPS.amplitude, rel=0.35)
    assert 0.4 < found.angle / CLUMPS.angle < 2.5
    assert 0.6 < found.depth / CLUMPS.depth < 1.6


def test_all_models_of_the_same_stars_have_the_same_cells(lumpy_stars):
    survey = halo_survey(lumpy_stars)
    cells = survey.check().cells
    for other in (
        survey.check({"halo.slope": 2, "halo.q": 0.4}),
        halo_survey(lumpy_stars, clumps=CLUMPS).check(),
    ):
        for column in ("l", "b", "magnitude_min", "magnitude_max", "stars"):
            assert_array_equal(other.cells[column], cells[column])
        assert not np.allclose(other.cells["expected"], cells["expected"])


@pytest.mark.parametrize("clumps", [None, mws.Clumps(2, 1, 0.1)], ids=["smooth", "lumpy"])
@pytest.mark.parametrize("count", [3, 25, 400])
def test_a_check_always_has_a_p(lumpy_stars, clumps, count):
    survey = halo_survey(lumpy_stars[:count], clumps=clumps)
    for values in ({}, {"halo.ln_density": -40}, {"halo.slope": 12, "halo.q": 0.1}):
        assert 0 <= survey.check(values).p_value <= 1
    assert 0 <= survey.check(fitted=1000).p_value <= 1


def with_blobs(stars, wedge):
    """Returns a stripe's stars with 25 blobs of about 40 more."""
    rng = np.random.default_rng(1)
    mu = rng.uniform(155, 225, (25, 1)) + rng.normal(0, 1.5, (25, 40))
    lon, lat = mws.stripe_to_galactic(mu.ravel(), rng.uniform(-1.2, 1.2, mu.size), wedge)
    r = rng.choice(stars[:, 2], (25, 1)) * rng.lognormal(0, 0.15, mu.shape)
    added = np.column_stack([lon, lat, r.ravel()])
    return np.concatenate([stars, added[(added[:, 2] > 2.4) & (added[:, 2] < 45)]])


def curvature_errors(workunit, fit):
    free = np.flatnonzero(fit.errors > 0)
    steps = 0.01 * np.diag(fit.errors)[free]
    up, down = (
        workunit.log_likelihood_and_gradient(fit.vector + side * steps)[1] for side in (1, -1)
    )
    curvature = (down - up)[:, free] / (2 * steps.sum(axis=1, keepdims=True))
    return np.sqrt(np.diag(np.linalg.inv(curvature)))


def test_a_workunit_that_passes_its_check_keeps_its_errors(mock, fit):
    assert fit.goodness.p_value > 0.01
    assert fit.clumps == {}
    assert_allclose(fit.errors[fit.errors > 0], curvature_errors(mock, fit), rtol=0.1)


def test_a_workunit_that_fails_its_check_gets_wider_errors(mock):
    workunit = mock.with_stars(with_blobs(mock.stars, mock.model.wedge))
    fit = workunit.fit(strategy="local")
    assert fit.goodness.p_value < 0.01
    assert list(fit.clumps) == [""]
    assert any("widened" in warning for warning in fit.warnings)
    assert fit.log_likelihood == pytest.approx(workunit.log_likelihood(fit.vector), abs=0.01)
    assert np.all(fit.errors[fit.errors > 0] > 1.2 * curvature_errors(workunit, fit))
    assert_allclose(np.diag(fit.covariance), fit.errors**2)
