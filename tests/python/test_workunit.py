import argparse
import dataclasses
import json
import pickle
import resource
from dataclasses import replace

import numpy as np
import pytest
from conftest import SAMPLES, STARS, SYNTHETIC
from numpy.testing import assert_allclose, assert_array_equal

import milkyway_separation as mws

CASES = json.loads((SYNTHETIC / "cases.json").read_text())


def load_case(case):
    parser = argparse.ArgumentParser()
    for option in ("-a", "-s", "-np"):
        parser.add_argument(option)
    for flag in ("-f", "-y"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("-p", nargs="*", default=[])
    args = parser.parse_args(case["args"].split())
    workunit = mws.Workunit.load(
        SYNTHETIC / args.a, SYNTHETIC / args.s, modfit=args.f, newbg=args.y, arguments=args.p
    )
    own = workunit.model.vector
    return workunit, np.array(args.p or own, dtype=float).reshape(-1, len(own))


@pytest.mark.filterwarnings("ignore::milkyway_separation.InputWarning")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_synthetic_workunits_give_the_reference_results(case):
    workunit, vectors = load_case(case)
    result = workunit.evaluate(vectors)
    assert len(vectors) == len(case["expected"])
    for row, expected in enumerate(case["expected"]):
        found = {
            "background_integral": (result.integrals[row, :1], 2e-15, 1e-10),
            "stream_integral": (result.integrals[row, 1:], 1e-13, 1e-10),
            "background_likelihood": (result.likelihoods[row, :1], 1e-9, 0),
            "stream_only_likelihood": (result.likelihoods[row, 1:], 1e-9, 0),
            "search_likelihood": (result.search_likelihood[row], 1e-11, 0),
        }
        for tag, reference in expected.items():
            values, absolute, relative = found[tag]
            assert_allclose(values, reference, rtol=relative, atol=absolute, err_msg=tag)


def test_the_full_grid_agrees(workunit):
    fast, full = workunit.evaluate(), workunit.evaluate(quadrature="full")
    assert full.search_likelihood == pytest.approx(fast.search_likelihood, abs=1e-12)
    assert_allclose(full.integrals, fast.integrals, rtol=1e-11)


def test_values_come_as_a_vector_by_name_or_in_rows(mock):
    vector = mock.model.vector
    vector[mock.model.names.index("stream1.mu")] = 185
    one = mock.search_likelihood(vector)
    assert isinstance(one, float)
    assert one == mock.search_likelihood(list(vector))
    assert one == mock.search_likelihood({"stream1.mu": 185})
    rows = np.asfortranarray([vector, mock.model.vector] * 10)
    assert_array_equal(mock.search_likelihood(rows), [one, mock.search_likelihood()] * 10)
    assert one != mock.search_likelihood()
    assert mock.evaluate(rows[:0]).integrals.shape == (0, 2)


def test_log_likelihood_is_natural_and_of_the_whole_catalogue(mock):
    expected = mock.evaluate().search_likelihood * 3000 * np.log(10)
    assert mock.log_likelihood() == pytest.approx(expected, rel=1e-13)


def test_gradient_matches_finite_differences(workunit):
    vector = workunit.model.vector
    steps = 1e-6 * np.eye(len(vector))
    rise = workunit.log_likelihood(vector + steps) - workunit.log_likelihood(vector - steps)
    value, gradient = workunit.log_likelihood_and_gradient()
    assert value == pytest.approx(workunit.log_likelihood(), rel=1e-13)
    assert_allclose(gradient, rise / 2e-6, rtol=1e-5, atol=1e-3)
    assert_array_equal(workunit.log_likelihood_and_gradient([vector] * 2)[1], [gradient] * 2)


def test_an_unusable_vector_fails_alone(mock):
    rows = [mock.model.with_values({"q": 0}).vector, mock.model.vector]
    result = mock.evaluate(rows)
    assert result.search_likelihood[0] == mws.FAILED_LIKELIHOOD
    assert "q is 0" in result.warning[0]
    assert result.warning[1] == ""
    assert np.isnan(result.integrals[0]).all()
    assert_array_equal(mock.log_likelihood(rows), [-np.inf, mock.log_likelihood()])


def test_memberships_find_the_mock_stream(model):
    stars, components = model.mock(3000, seed=5)
    shares = mws.Workunit(model, stars).memberships()
    assert_allclose(shares.sum(axis=1), 1)
    assert shares[:, 1].sum() == pytest.approx(np.sum(components == 1), rel=0.1)
    assert shares[components == 1, 1].mean() > 2 * shares[components == 0, 1].mean()


def test_stars_are_copied_and_read_only(mock):
    stars = mock.stars.copy()
    copy = mws.Workunit(mock.model, stars, cpu_path="scalar")
    stars[:] = 0
    assert_array_equal(copy.stars, mock.stars)
    assert not copy.stars.flags.writeable
    assert copy.cpu_path == "scalar"


def test_a_model_by_name_equals_its_file(workunit):
    assert workunit.model == mws.Model(
        wedge=15,
        convolve=60,
        modfit=True,
        background=mws.Background(weight=0.998, q=0.56),
        streams=[
            mws.Stream(epsilon=-1.8, mu=180.1, r=27.56, theta=-1.905, phi=-0.14, sigma=3.34),
            mws.Stream(epsilon=-1.88, mu=189.7, r=15.08, theta=1.828, phi=-2.149, sigma=2.6),
        ],
        areas=[
            mws.Area(magnitude=mws.Range(16, 22.5, 70), mu=mws.Range(*mu), nu=mws.Range(*nu))
            for mu, nu in [((135, 240, 80), (-1.25, 1.25, 16)), ((182.4, 183, 8), (0.9, 1.25, 8))]
        ],
    )


def test_saved_files_load_again(tmp_path, mock):
    model = mws.Model.load(SYNTHETIC / "disk-cuts.txt").with_search(bounds={"q": (0.3, 0.9)})
    model.save(tmp_path / "model.txt")
    mws.write_stars(tmp_path / "stars.txt", mock.stars)
    assert mws.Model.load(tmp_path / "model.txt") == model
    assert_array_equal(mws.read_stars(tmp_path / "stars.txt"), mock.stars)


def test_a_failed_write_keeps_the_earlier_file(tmp_path, mock):
    path = tmp_path / "stars.txt"
    path.write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="stars.txt'"):
            mws.write_stars(path, mock.stars)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_pickling_keeps_everything(mock):
    copy = pickle.loads(pickle.dumps(mock))
    assert copy.model == mock.model
    assert copy.log_likelihood() == mock.log_likelihood()


def test_a_pickle_of_format_1_opens():
    workunit, fit, posterior = pickle.loads((SAMPLES / "objects-1.pickle").read_bytes())
    assert workunit.stars.shape == (100, 3)
    assert workunit.log_likelihood(fit.vector) == pytest.approx(fit.log_likelihood, rel=1e-11)
    assert posterior(posterior.start) == pytest.approx(fit.log_likelihood, rel=1e-11)


def test_a_later_pickle_is_refused():
    with pytest.raises(mws.InputError, match="format 2"):
        mws.Workunit.__new__(mws.Workunit).__setstate__((2,))


@pytest.mark.parametrize(
    "message, call",
    [
        ("has 8 values, not 2", lambda unit: unit.evaluate([1, 2])),
        ("shape", lambda unit: unit.evaluate(1.0)),
        ("no parameter 'mu'", lambda unit: unit.evaluate({"mu": 1})),
        ("unknown quadrature", lambda unit: unit.evaluate(quadrature="slow")),
        ("cannot be separated", lambda unit: unit.memberships({"q": 0})),
        ("rows of l, b and r", lambda unit: mws.Workunit(unit.model, unit.stars.T)),
        ("0 stars", lambda unit: mws.Workunit(unit.model, np.empty((0, 3)))),
        ("star 1: the latitude", lambda unit: mws.Workunit(unit.model, [[0, 91, 1]])),
        ("threads is 0", lambda unit: mws.Workunit(unit.model, unit.stars, threads=0)),
        ("z80", lambda unit: mws.Workunit(unit.model, unit.stars, cpu_path="z80")),
        ("wedge cannot be '15'", lambda unit: replace(unit.model, wedge="15")),
        ("there is no area", lambda unit: replace(unit.model, areas=[])),
        ("streams cannot hold", lambda unit: replace(unit.model, streams=[(1, 2)])),
        ("stars, not 0", lambda unit: unit.model.mock(0)),
        ("must be an integer", lambda unit: unit.model.mock(1e3)),
        ("unknown strategy", lambda unit: unit.fit(strategy="luck")),
        ("seed cannot be -1", lambda unit: unit.fit(seed=-1)),
        ("nothing to fit", lambda unit: unit.fit(fix="all")),
        ("one or two parameters", lambda unit: unit.sweep({})),
    ],
)
def test_wrong_arguments_are_input_errors(mock, message, call):
    with pytest.raises(mws.InputError, match=message):
        call(mock)


def test_a_wrong_file_gets_the_programs_message(program, tmp_path):
    (tmp_path / "stars.txt").write_text("2\n200 60 10\n200 sixty 10\n")
    with pytest.raises(mws.InputError, match="stars.txt.*3") as raised:
        mws.Workunit.load(SYNTHETIC / "disk.txt", "stars.txt")
    printed = program("-a", SYNTHETIC / "disk.txt", "-s", "stars.txt", check=False).stderr
    assert str(raised.value) in printed


def test_a_message_may_quote_bytes_that_are_no_text(tmp_path):
    (tmp_path / "stars.txt").write_bytes(b"2\n200 60 10\n200 \xff6 10\n")
    with pytest.raises(mws.InputError, match="stars.txt"):
        mws.read_stars(tmp_path / "stars.txt")


def test_another_stripes_stars_get_a_warning():
    with pytest.warns(mws.InputWarning, match="outside the area") as caught:
        mws.Workunit.load(SYNTHETIC / "classic.txt", STARS)
    assert "stars-north.txt" in str(caught[0].message)
    assert caught[0].filename == __file__


def test_r0_given_to_a_disk_model_warns_once():
    area = mws.Area(
        magnitude=mws.Range(16, 22.5, 10), mu=mws.Range(150, 230, 10), nu=mws.Range(-1, 1, 2)
    )
    background = mws.Background(weight=0.99, q=0.6, r0=20)
    classic = mws.Model(wedge=15, background=background, areas=[area], generation="classic")
    with pytest.warns(mws.InputWarning, match="r0 is 20"):
        disk = dataclasses.replace(classic.with_values({"q": 0.7}), generation="disk")
    rows = disk.with_search(fix="h").parameters
    assert [(row.name, row.free, row.max) for row in rows] == [
        ("h", False, 0.99),
        ("q", True, 1.75),
    ]


def test_a_tolerance_is_kept_to(workunit):
    exact, scale = workunit.search_likelihood(), len(workunit.stars) * np.log(10)
    swept = workunit.sweep({"q": (workunit.model.vector[1], 1, 2)}, tolerance=1e-5)
    for value in (
        workunit.search_likelihood(tolerance=1e-5),
        workunit.log_likelihood(tolerance=1e-5) / scale,
        workunit.log_likelihood_and_gradient(tolerance=1e-5)[0] / scale,
        swept.search_likelihood[0],
    ):
        assert 1e-12 < abs(value - exact) < 1e-5
    with pytest.raises(mws.InputError, match="tolerance is 0"):
        workunit.search_likelihood(tolerance=0)
