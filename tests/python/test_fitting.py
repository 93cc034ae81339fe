import json
import pickle
import runpy

import numpy as np
import pytest
import scipy.optimize
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal

import milkyway_separation as mws


def test_a_fit_recovers_the_mocks_model(mock, fit):
    assert fit.status == ["fixed"] + ["fitted"] * 7
    assert np.all(np.abs(fit.vector - mock.model.vector) <= 4 * fit.errors)
    assert fit.log_likelihood == pytest.approx(mock.log_likelihood(fit.vector), rel=1e-12)
    assert_allclose(np.sqrt(np.diag(fit.covariance)), fit.errors)
    assert fit["q"] == fit.vector[1]
    assert "stream1.sigma" in str(fit)
    assert "q" in fit and "r0" not in fit


def test_a_global_search_finds_the_stream_from_elsewhere(mock, fit):
    found = mock.fit({"stream1.mu": 155, "stream1.r": 40}, seed=3, patience=2)
    assert found.log_likelihood == pytest.approx(fit.log_likelihood, abs=0.01)
    assert (found.strategy, found.seed) == ("reseed", 3)


def test_bounds_and_freedoms_apply(mock):
    fit = mock.fit(
        {"q": 0.45}, strategy="local", bounds={"q": (0.4, 0.5)}, fix="stream1", free="stream1.r"
    )
    assert fit.status == ["fixed", "on_bound", "fixed", "fixed", "fitted", *["fixed"] * 3]
    assert fit["q"] == pytest.approx(0.5, abs=1e-12)
    assert 0.4 < fit.limits[1] < 0.5 - fit.errors[1] < 0.5


def test_limits_and_the_observer_end_a_search(mock):
    seen = []

    def stop(progress):
        seen.append(progress)
        return False

    assert mock.fit(patience=10**9, progress=stop).ending == "stopped"
    assert seen[0].seconds > 0
    assert mock.fit(patience=10**9, time_limit=0.2).ending == "time_limit"
    assert mock.fit(max_evaluations=50).ending == "evaluation_limit"
    with pytest.raises(ZeroDivisionError):
        mock.fit(patience=10**9, progress=lambda _: 1 / 0)


def test_the_program_fits_the_same_and_reads_the_report(program, mock, fit):
    mock.model.save("model.txt")
    mws.write_stars("stars.txt", mock.stars)
    program("fit", "--local", "-a", "model.txt", "-s", "stars.txt", "--report", "program.json")
    assert mws.Fit.load("program.json").log_likelihood == pytest.approx(fit.log_likelihood)
    fit.save("python.json")
    merged = json.loads(program("fit", "--merge", "--json", "python.json").stdout)
    assert_array_equal(merged["vector"], fit.vector)


def test_scipy_reaches_the_fits_optimum(mock, fit):
    posterior = mws.Posterior(mock)
    found = scipy.optimize.minimize(
        posterior.cost, posterior.start, jac=True, bounds=posterior.bounds, tol=1e-13
    )
    assert -found.fun == pytest.approx(fit.log_likelihood, abs=0.01)


def test_a_posterior_is_flat_within_the_bounds(mock):
    posterior = mws.Posterior(mock, fix="all", free=["q", "stream1.r"], bounds={"q": (0.5, 0.7)})
    assert posterior.names == ["q", "stream1.r"]
    inside = mock.log_likelihood({"q": 0.55, "stream1.r": 13})
    assert posterior([0.55, 13]) == inside
    assert_array_equal(posterior([[0.4, 13], [0.55, 13], [np.nan, 13]]), [-np.inf, inside, -np.inf])
    with pytest.raises(mws.InputError, match="2 free values"):
        posterior([0.55])


def test_a_posteriors_angles_have_no_edge_near_the_start(mock):
    posterior = mws.Posterior(mock, {"stream1.theta": 0.01})
    theta = posterior.bounds[posterior.names.index("stream1.theta")]
    assert_allclose(theta, [0.01 - np.pi / 2, 0.01 + np.pi / 2])


@pytest.mark.parametrize(
    "start, bounds",
    [
        (None, {"q": (None, None)}),
        ({"stream1.theta": -1.4, "stream1.phi": 3.9}, {"stream1.theta": (1, 1.6)}),
    ],
)
def test_a_pickled_posterior_has_the_same_prior(mock, start, bounds):
    confined = mws.Workunit(mock.model.with_search(bounds={"q": (0.5, 0.7)}), mock.stars)
    posterior = mws.Posterior(confined, start, bounds=bounds, fix="h")
    copy = pickle.loads(pickle.dumps(posterior))
    assert_array_equal(copy.bounds, posterior.bounds)
    assert_array_equal(copy.start, posterior.start)


@pytest.mark.slow
def test_emcee_agrees_with_the_fits_errors():
    compare = runpy.run_path(ROOT / "bench" / "python_emcee.py")["compare"]
    run = compare(stars=3000, steps=400, seed=1, threads=1)
    assert_allclose(run.widths, run.errors, rtol=0.25)
    assert np.all(np.abs(run.means - run.fitted) < 0.5 * run.errors)


def test_a_sweep_has_an_axis_for_each_parameter(mock):
    scan = mock.sweep({"stream1.r": (14, 10, 3), "q": (0.5, 0.7, 2)}, {"stream1.mu": 191})
    assert_array_equal(scan.axes["stream1.r"], [14, 12, 10])
    corner = mock.search_likelihood({"stream1.mu": 191, "stream1.r": 10, "q": 0.5})
    assert scan.search_likelihood[2, 0] == corner


def test_a_mock_follows_its_seed_and_avoids_the_cuts(workunit):
    model = workunit.model
    stars = model.mock(2000, seed=2).stars
    assert model.covers(stars).all()
    assert_array_equal(stars, model.mock(2000, seed=2).stars)
    assert not np.array_equal(stars, model.mock(2000, seed=3).stars)
