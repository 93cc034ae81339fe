"""A workunit and a survey take the same arguments, and return the same."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal

import milkyway_separation as mws
from milkyway_separation import plot


@pytest.fixture(params=["workunit", "survey"])
def subject(request, mock):
    if request.param == "workunit":
        return mock
    survey = mws.Survey.load(ROOT / "tests" / "survey" / "samples" / "small.lua", threads=2)
    return survey.with_stars(survey.mock(3000))


def flattening(subject):
    return next(name for name in subject.names if name.endswith("q"))


def test_rows_of_vectors_score_as_each_does_alone(subject):
    q = flattening(subject)
    rows = [subject.vector, subject.with_values({q: 0.65}).vector, subject.vector]
    rows[2][subject.names.index(q)] = 0
    alone = subject.log_likelihood({q: 0.65})
    scale = len(subject.memberships()) * np.log(10)
    assert alone == pytest.approx(scale * subject.search_likelihood({q: 0.65}), rel=1e-14)
    assert_array_equal(subject.log_likelihood(rows), [subject.log_likelihood(), alone, -np.inf])
    scores, gradients = subject.log_likelihood_and_gradient(rows)
    assert_allclose(scores, subject.log_likelihood(rows), rtol=1e-12)
    assert_array_equal(gradients[1], subject.log_likelihood_and_gradient({q: 0.65})[1])
    assert not gradients[2].any()
    assert subject.log_prior_and_gradient(rows[:2])[1].shape == (2, len(subject.names))


def test_a_result_has_the_lists_of_its_kind(subject):
    result = subject.evaluate([subject.vector] * 2)
    lists = [(result.integrals, result.likelihoods), (result.expected_stars, result.shares)]
    own, others = lists if isinstance(subject, mws.Workunit) else reversed(lists)
    assert [one.shape for one in own] == [(2, len(subject.component_names))] * 2
    assert others == (None, None)


def test_a_result_that_was_pickled_with_fewer_fields_opens(mock):
    result = mock.evaluate()
    del vars(result)["expected_stars"], vars(result)["shares"]
    assert pickle.loads(pickle.dumps(result)).shares is None


def test_a_mock_can_be_given_back_as_the_stars(subject):
    mock = subject.mock(500, seed=3)
    members = subject.with_stars(mock).members(None, {"truth": mock["component"]})
    assert_array_equal(members["l"], mock["l"])
    for name in subject.component_names:
        assert members[name].sum() == pytest.approx(np.sum(members["truth"] == name), abs=30)


def test_a_fit_keeps_to_the_bounds_that_it_is_given(subject):
    q = flattening(subject)
    limits = {"bounds": {q: (0.3, 0.4)}, "fix": "all", "free": [subject.names[0], q]}
    fit = subject.fit({q: 0.35}, strategy="local", **limits)
    assert fit[q] == pytest.approx(0.4)
    assert_array_equal(mws.Posterior(subject, fit, **limits).bounds[1], [0.3, 0.4])


def test_a_posterior_has_the_priors():
    halo = mws.Component("halo", "einasto", q=mws.Value(0.7, prior=(0.6, 0.05)))
    field = mws.Field(
        "cap",
        tracer=mws.Tracer(0.6, 0.15),
        magnitudes=(14, 19),
        footprint=mws.Boxes([(50, 90, 45, 65)]),
    )
    model = mws.Survey([field], [halo])
    survey = model.with_stars(model.mock())
    posterior = mws.Posterior(survey, fix="all", free="halo.q")
    score, gradient = survey.log_likelihood_and_gradient()
    assert posterior([0.7]) == pytest.approx(score - 2, abs=1e-6)
    cost, slope = posterior.cost([0.7])
    assert (cost, *slope) == pytest.approx((2 - score, 40 - gradient[survey.names.index("halo.q")]))


def test_the_wedge_holds_every_star(subject):
    figure = plot.wedge(subject)
    plt.close(figure)
    whole, *parts = (axes.images[0] for axes in figure.axes)
    assert len(parts) == len(subject.component_names)
    left, right, bottom, top = whole.get_extent()
    assert whole.get_array().mean() * (right - left) * (top - bottom) == pytest.approx(3000)


def test_residuals_are_noise_for_the_true_model_alone(subject):
    def spread(own):
        figure = plot.residuals(own, seed=2)
        plt.close(figure)
        cells = figure.axes[2].images[0].get_array()
        return np.sqrt(np.mean(cells[cells != 0] ** 2))

    true = subject.with_fit(subject.fit(strategy="local"))
    assert spread(true) == pytest.approx(1, abs=0.2)
    assert spread(true.with_values({flattening(subject): 0.3, subject.names[2]: 2})) > 2
