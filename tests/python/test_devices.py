"""OpenCL devices, and the plan that a sampler's chains share."""

import multiprocessing
import os
import pickle

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose

import milkyway_separation as mws

SMALL = ROOT / "tests" / "survey" / "samples" / "small.lua"


@pytest.fixture(scope="module")
def survey():
    return mws.Survey.load(SMALL)


@pytest.fixture(scope="module")
def on_device(survey, tmp_path_factory):
    if "Usable" not in mws.list_devices():
        pytest.skip("there is no OpenCL device")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        return survey.on_device(force=True)


def test_a_device_gives_the_cpus_batch_in_single_precision(survey, on_device):
    vectors = survey.vector * np.linspace(0.999, 1.001, 5)[:, None]
    found = on_device.log_likelihood_and_gradient(vectors, tolerance=0.01)
    expected = survey.log_likelihood_and_gradient(vectors)
    assert not np.array_equal(found[0], expected[0])
    assert_allclose(found[0], expected[0], atol=0.03)
    assert_allclose(found[1], expected[1], rtol=1e-3, atol=0.05)


def test_a_copy_keeps_the_device_and_a_pickle_does_not(survey, on_device):
    assert survey.device is None
    assert on_device.with_values().device == on_device.device != survey.device
    assert pickle.loads(pickle.dumps(on_device)).device is None


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_is_refused_the_parents_driver(survey, on_device):
    def child():
        assert on_device.device is None
        with pytest.raises(mws.DeviceError, match="fork"):
            survey.on_device()

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_a_missing_device_is_an_error(survey):
    with pytest.raises(mws.DeviceError):
        survey.on_device(platform=99)


@pytest.mark.parametrize(
    ("values", "width"),
    [
        ({}, 90),
        ({"p": mws.Value(0.8, fixed=True)}, 180),
        ({"p": mws.Value(0.8, max=1)}, 180),
        ({"q": mws.Value(0.7, prior=(0.7, 0.1))}, 180),
        ({"tilt": 10}, 180),
        ({"tilt": mws.Value(10, fixed=True)}, 360),
    ],
)
def test_a_halos_turn_holds_each_shape_once(survey, values, width):
    halo = mws.Component("halo", "einasto", **{"ln_density": 1.5, "p": 0.8, "turn": 20} | values)
    field = mws.Field(
        "cap",
        survey.members(),
        tracer=mws.Tracer(0.6, 0.15),
        magnitudes=survey.fields[0].magnitudes,
        footprint=survey.fields[0].footprint,
    )
    posterior = mws.Posterior(mws.Survey([field], [halo]))
    bounds = posterior.bounds[posterior.names.index("halo.turn")]
    assert_allclose(bounds, [20 - width / 2, 20 + width / 2])
