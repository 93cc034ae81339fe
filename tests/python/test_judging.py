"""From a bare table to results, posteriors and their pictures."""

import csv
import dataclasses
import json

import matplotlib.pyplot as plt
import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.table import Table
from conftest import ROOT
from numpy.testing import assert_allclose
from scipy.stats import chi2

import milkyway_separation as mws
from milkyway_separation import plot

SMALL = ROOT / "tests" / "survey" / "samples" / "small.lua"


def test_init_writes_what_the_program_does(program, mock, tmp_path):
    mws.write_stars("stars.txt", mock.stars)
    program("init", "-s", "stars.txt", "-o", "theirs.lua")
    assert mws.init("stars.txt", "ours.lua").model.wedge == mock.model.wedge
    assert (tmp_path / "ours.lua").read_text() == (tmp_path / "theirs.lua").read_text()


def test_the_cells_expect_what_a_large_mock_has(model):
    check = mws.Workunit(model, model.mock(200_000, seed=5).stars).check(fitted=1)
    assert check.p_value == pytest.approx(chi2.sf(check.chi_square, check.degrees_of_freedom))
    assert check.p_value > 0.001
    assert abs(check.worst(1)["residual"][0]) == abs(check.cells["residual"]).max()


def test_results_agree_with_astropy_and_with_draws_from_the_covariance(mock, fit):
    table = mock.results(fit)
    assert table["distance"].unit == units.kpc
    (row,) = table[table["component"] == "stream1"]
    # With a hundredth of the errors, since they are carried to first order.
    draws = np.random.default_rng(1).multivariate_normal(fit.vector, fit.covariance / 1e4, 20_000)
    mu, r = (draws[:, fit.names.index(f"stream1.{key}")] for key in ("mu", "r"))
    lon, lat = mws.stripe_to_galactic(mu, 0, mock.model.wedge)
    place = SkyCoord(lon * units.deg, lat * units.deg, r * units.kpc, frame="galactic")
    x, y, z = place.cartesian.xyz.value
    drawn = {"l": lon, "b": lat, "ra": place.fk5.ra.deg, "dec": place.fk5.dec.deg}
    for name, values in (drawn | {"x": x - 8.5, "y": y, "z": z}).items():
        assert row[name] == pytest.approx(values.mean(), abs=values.std()), name
        assert row[f"{name}_error"] == pytest.approx(100 * values.std(), rel=0.03), name


def test_a_surveys_check_and_results_are_the_programs(program):
    program("fit", "-a", SMALL, "--report", "fit.json")
    survey, fit = mws.Survey.load(SMALL), mws.Fit.load("fit.json")
    printed = json.loads(program("check", "-a", SMALL, "--fit", "fit.json", "--json").stdout)
    assert survey.check(fit).p_value == pytest.approx(printed["p_value"], rel=1e-4)
    assert fit.goodness.p_value == pytest.approx(printed["p_value"], rel=1e-4)
    rows = csv.DictReader(program("results", "-a", SMALL, "--fit", "fit.json").stdout.splitlines())
    table = survey.results(fit)
    for column in table.colnames[2:]:
        table[column] = table[column].filled(np.nan)
    for ours, theirs in zip(table, rows, strict=True):
        assert_allclose(
            list(ours)[2:], [float(x or "nan") for x in list(theirs.values())[2:]], 1e-4
        )
    # Nothing is missed of these stars.
    assert_allclose(table["stars_corrected"], table["stars_seen"])


def test_the_corrected_count_undoes_the_completeness():
    field = mws.Field(
        "cap",
        tracer=mws.Tracer(0.6, 0.15),
        magnitudes=(14, 19),
        footprint=mws.Boxes([(50, 90, 45, 65)]),
        completeness=0.25,
    )
    model = mws.Survey([field], [mws.Component("halo", "einasto", ln_density=1.5)])
    survey = model.with_stars(model.mock(2500))
    (row,) = survey.results(survey.fit(strategy="local"))
    assert (row["stars_seen"], row["stars_seen_error"]) == pytest.approx((2500, 50), rel=0.02)
    assert row["stars_corrected"] == pytest.approx(4 * row["stars_seen"])


def test_ids_pass_through_to_the_members(model):
    table = Table(
        {"id": ["a", "far", "007"], "ra": [185, 10, 190], "dec": [12.5] * 3, "g0": [20] * 3}
    )
    stars, kept = mws.read_sdss(table, model, keep_columns=True)
    members = mws.Workunit(model, stars).members(None, kept)
    assert list(members["id"]) == ["a", "007"]
    assert_allclose(members["background"] + members["stream1"], 1)


def test_a_fit_compares_numbers_of_streams(mock):
    fit = mock.fit(streams=(0, 1), patience=1)
    assert [row.streams for row in fit.comparison] == [0, 1]
    assert fit.bic == fit.comparison[1].bic


@pytest.mark.slow
def test_nuts_finds_the_errors_and_copes_with_a_bound(model):
    sharp = dataclasses.replace(model, streams=[]).with_search(free="h")
    workunit = mws.Workunit(sharp, sharp.mock(3000).stars)
    free = workunit.fit(strategy="local", fix="h")
    draws = mws.Posterior(workunit, free).sample(400, tune=100, chains=2).posterior["q"]
    assert float(draws.mean()) == pytest.approx(free["q"], abs=0.3 * free.errors[1])
    assert float(draws.std()) == pytest.approx(free.errors[1], rel=0.2)

    bounds = {"q": (0.3, free["q"] - 3 * free.errors[1])}
    pressed = workunit.with_values({"q": 0.4}).fit(strategy="local", bounds=bounds)
    assert pressed.status[1] == "on_bound"
    posterior = mws.Posterior(workunit, pressed, bounds=bounds)
    assert np.isfinite(posterior(posterior.walkers(16))).all()
    samples = posterior.sample(200, tune=100, chains=2)
    gaps = bounds["q"][1] - samples.posterior["q"]
    assert 0 < float(gaps.min()) < float(gaps.mean()) < free.errors[1]
    assert len(plot.corner(samples).axes) == 4
    plt.close("all")


def test_a_track_has_bands_about_the_results(mock, fit):
    _, distance, *_ = plot.track(mock, fit).axes
    assert np.interp(0, *distance.lines[0].get_data()) == pytest.approx(fit["stream1.r"], rel=0.01)
    assert len(distance.collections) == 3
    with pytest.raises(mws.InputError, match="stream1"):
        plot.track(mock, fit, ["arm"])
    plt.close("all")


def test_results_need_a_fit_and_a_fit_its_flags(mock, fit):
    with pytest.raises(mws.InputError, match="need a Fit"):
        mock.results(fit.vector)
    with pytest.warns(mws.InputWarning, match="other flags"):
        dataclasses.replace(mock.model, modfit=True).with_fit(fit)


def test_what_an_unconstrained_value_moves_has_no_error(mock, fit):
    report = json.loads(fit.to_json())
    report["status"][fit.names.index("stream1.r")] = "unconstrained"
    row = mock.results(mws.Fit(json.dumps(report)))[-1]
    assert row["z_error"] is np.ma.masked
    assert row["l_error"] > 0
