"""What the evidence chooses: between fits, among streams, and in a track's smoothness."""

import dataclasses
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import milkyway_separation as mws

FIELD = mws.Field(
    "cap",
    tracer=mws.Tracer(0.6, 0.1),
    magnitudes=(15, 19),
    footprint=mws.Boxes([(40, 110, 35, 80)]),
)


def halo(**values):
    return mws.Component("halo", "power_law", **{"ln_density": 0, "slope": 3, "q": 0.7} | values)


def track(**values):
    """It runs along l = 80, and phi1 is minus the latitude."""
    usual = {"knots": [-72, -42], "distance": 15, "width": 0.2, "depth": 0.04}
    return mws.Component("thin", "track", pole=(170, 0), origin=(80, 0), **usual | values)


def survey_of(*components, **options):
    return mws.Survey([FIELD], components, threads=1, **options)


def local_fit(stars, *components, **options):
    return survey_of(*components, stars=stars).fit(strategy="local", **options)


@pytest.fixture(scope="module")
def fits():
    """The stars have a break and are flattened."""
    broken = {"slope": [2, 4.5], "breaks": [22]}
    stars = survey_of(halo(**broken)).mock(3000)
    return {
        "plain": local_fit(stars, halo()),
        "true": local_fit(stars, halo(**broken)),
        "round": local_fit(stars, halo(**broken, q=mws.Value(1, fixed=True))),
        "turned": local_fit(stars, halo(**broken, p=1, turn=0, tilt=0)),
    }


@pytest.fixture(scope="module")
def stream_stars():
    return survey_of(halo(), track(ln_density=3.5)).mock()


def test_the_true_model_beats_simpler_and_richer_ones(fits):
    ranking = mws.compare(fits)
    behind = dict(zip(ranking["source"], ranking["behind"], strict=True))
    assert list(behind)[0] == "true"
    assert min(behind["plain"], behind["round"]) > 5
    assert fits["turned"].log_likelihood > fits["true"].log_likelihood
    assert_allclose(ranking["log_evidence"], [fits[name].log_evidence for name in behind])
    odds = np.exp(ranking["log_evidence"] - fits["true"].log_evidence)
    assert_allclose(ranking["probability"], odds / odds.sum())


def test_the_program_ranks_as_python_does(program, fits):
    for name, fit in fits.items():
        fit.save(name)
    printed = json.loads(program("compare", "--json", *fits).stdout)
    ranking = mws.compare(fits)
    for title in ("source", "free_values", "behind"):
        assert [row[title] for row in printed["fits"]] == list(ranking[title])
    assert printed["fits"][0]["free_values"] == 5
    _, best, worse, *_ = program("compare", "plain", "true").stdout.splitlines()
    assert best.split()[-2:] == ["best", "true"]
    assert worse.split()[-3:] == ["ruled", "out", "plain"]


def test_a_report_without_evidence_makes_the_bic_rank_all(fits):
    report = json.loads(fits["plain"].to_json())
    del report["log_evidence"]
    ranking = mws.compare({"old": mws.Fit(json.dumps(report)), "true": fits["true"]})
    assert ranking["behind"][1] == pytest.approx((fits["plain"].bic - fits["true"].bic) / 2)
    assert np.isnan(ranking["log_evidence"][1])


def test_fits_of_other_stars_are_not_compared(program, fits, fit):
    # They are as many, so their count does not tell.
    other = local_fit(survey_of(halo()).mock(3000, seed=2), halo())
    with pytest.raises(mws.InputError, match="ours and other|other and ours"):
        mws.compare({"ours": fits["true"], "other": other})
    with pytest.raises(mws.InputError, match="workunit"):
        mws.compare({"ours": fits["true"], "stripe": fit})
    fits["true"].save("ours.json")
    other.save("other.json")
    done = program("compare", "ours.json", "other.json", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "different stars" in done.stderr


def test_a_list_of_fits_is_ranked_by_place(fits):
    assert list(mws.compare([fits["plain"], fits["true"]])["source"]) == ["1", "0"]


def test_only_the_same_footprint_is_compared_and_a_selection_keeps_its_patches():
    stars = survey_of(halo(), clumps=mws.Clumps(0.7, 10, 0.5)).mock(3000)
    stars = {title: stars[title] for title in ("l", "b", "magnitude")}

    def fit_with(**changes):
        field = dataclasses.replace(FIELD, **changes)
        return mws.Survey([field], [halo()], stars=stars, threads=1).fit(strategy="local")

    plain = fit_with()
    ranking = mws.compare([plain, fit_with(radii=(0.1, 1000))])
    assert ranking["behind"][1] < 0.3
    halves = mws.Boxes([(40, 110, 35, 50), (40, 110, 50, 80)])
    with pytest.raises(mws.InputError, match="footprint"):
        mws.compare([plain, fit_with(footprint=halves)])


def test_the_values_of_a_thin_track_take_few_degrees_of_freedom(stream_stars):
    knots = list(range(-72, -41, 3))
    fit = local_fit(stream_stars, halo(), track(knots=knots, ln_density=3.5))
    assert len(fit.vector) > 45
    assert 3 <= fit.goodness.cells - fit.goodness.degrees_of_freedom < 10
    assert fit.goodness.p_value > 0.01


def test_a_streams_significance_is_the_evidence_lost_without_it(stream_stars):
    fit = local_fit(stream_stars, halo(), track(ln_density=3.5))
    assert np.isnan(fit.significance[0])
    assert fit.significance[1] > 50
    without = survey_of(halo(), stars=stream_stars, clumps=False).fit(strategy="local")
    assert fit.significance[1] == pytest.approx(fit.log_evidence - without.log_evidence, rel=0.1)


def test_a_stream_that_is_not_there_has_no_significance():
    fit = local_fit(survey_of(halo()).mock(), halo(), track(ln_density=0), fix="thin.width")
    assert fit.significance[1] < 1


def test_the_search_finds_a_thin_stream_as_one_track(stream_stars):
    survey = survey_of(halo(), stars=stream_stars)
    fit = survey.fit()
    _, found = survey.with_fit(fit).components
    assert found.kind == "track"
    members = survey.members(fit)[found.name] > 0.5
    truth = stream_stars["component"] == "thin"
    assert np.sum(members != truth) < 0.2 * truth.sum()
    assert fit.clumps == {}


@pytest.mark.parametrize("clumps", [None, mws.Clumps(0.4, 15, 0.7)], ids=["smooth", "lumpy"])
def test_a_halo_alone_grows_nothing(clumps):
    stars = survey_of(halo(), clumps=clumps).mock()
    assert len(survey_of(halo(), stars=stars).fit().star_counts) == 1


def test_a_gap_in_a_stream_survives_the_default_smoothness():
    knots = list(range(-72, -41, 3))
    stars = survey_of(halo(), track(ln_density=6)).mock()
    # A tenth of the stream's stars are left over 4 degrees.
    gap = (stars["component"] == "thin") & (abs(stars["b"] - 57) < 2)
    kept = ~gap | (np.arange(len(gap)) % 10 == 0)
    stars = {title: column[kept] for title, column in stars.items()}

    def fitted(**values):
        own = track(knots=knots, ln_density=6, **values)
        fit = local_fit(stars, halo(), own, fix=["thin.distance", "thin.width", "thin.depth"])
        return fit, fit["thin.ln_density3"] - fit["thin.ln_density6"]

    fit, dip = fitted()
    assert dip > 1.2
    assert fitted(smoothness=1)[1] < 0.5
    _, stream = survey_of(halo(), track(knots=knots)).with_fit(fit).components
    chosen = stream.values["smoothness"]
    assert chosen["ln_density"] < 0.25
    assert chosen.get("across", 1) >= 1
