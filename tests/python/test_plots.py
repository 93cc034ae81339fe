from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from conftest import STARS, SYNTHETIC
from numpy.testing import assert_allclose

import milkyway_separation as mws
from milkyway_separation import plot
from milkyway_separation.plot_command import main

PARAMETERS = str(SYNTHETIC / "disk-lua.lua")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_the_wedges_components_add_up_and_carry_units(workunit):
    figure = plot.wedge(workunit)
    whole, *parts = (axes.images[0].get_array() for axes in figure.axes)
    assert len(parts) == 3
    assert_allclose(np.sum(parts, axis=0), whole)
    left, right, bottom, top = figure.axes[0].images[0].get_extent()
    assert whole.mean() * (right - left) * (top - bottom) == pytest.approx(8000)
    assert {"μ (deg)", "distance (kpc)"} <= {text.get_text() for text in figure.axes[0].texts}


def test_a_star_lies_at_its_mu_and_distance_across_360_degrees(model):
    south = replace(model, wedge=82, areas=[replace(model.areas[0], mu=mws.Range(310, 410, 50))])
    star = [*mws.stripe_to_galactic(400, 0, 82), 30]
    axes = plot.members(south, [star] * 10_000, [[1, 0]] * 10_000).axes[0]
    cells, (left, right, bottom, top) = axes.images[0].get_array(), axes.images[0].get_extent()
    row, column = np.unravel_index(cells.argmax(), cells.shape)
    x = left + (column + 0.5) / cells.shape[1] * (right - left)
    y = bottom + (row + 0.5) / cells.shape[0] * (top - bottom)
    assert np.hypot(x, y) == pytest.approx(30, abs=1)
    label = next(text for text in axes.texts if text.get_text() == "400").get_position()
    assert np.arctan2(x, y) == pytest.approx(np.arctan2(*label), abs=0.04)


def test_a_sweep_marks_its_best_and_leaves_failures_out(mock):
    axes = plot.sweep(mock.sweep({"stream1.sigma": (0, 2, 5)})).axes[0]
    assert axes.get_xlabel() == "stream1.sigma (kpc)"
    assert axes.get_ylim()[0] > -10
    assert axes.lines[-1].get_xdata() == [1]
    axes = plot.sweep(mock.sweep({"stream1.mu": (180, 200, 3), "stream1.r": (8, 20, 4)})).axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("stream1.mu (deg)", "stream1.r (kpc)")
    assert_allclose(axes.lines[-1].get_xydata(), [[190, 12]])


def test_progress_falls_from_the_start_to_the_best(mock, fit):
    behind = plot.progress(fit).axes[0].lines[0].get_ydata()
    assert behind[0] == pytest.approx(fit.log_likelihood - mock.log_likelihood())
    assert behind[-1] == 0


def test_the_command_draws_the_programs_outputs(program, workunit):
    model = ["-a", PARAMETERS, "-f"]
    both = [*model, "-s", str(STARS)]
    program("fit", "--local", "--fix", "stream1,stream2", *both, "--report", "fit.json")
    program("members", *both, "-o", "members.csv")
    program("sweep", *both, "--vary", "q,0.6,0.5,3", "--vary", "stream1.r,20,30,4", "-o", "q.csv")
    scan = workunit.sweep({"q": (0.6, 0.5, 3), "stream1.r": (20, 30, 4)})
    assert_allclose(mws.Sweep.load("q.csv").search_likelihood, scan.search_likelihood, atol=1e-12)

    for name, words in {
        "wedge.png": ["wedge", *both],
        "members.png": ["members", *model, "members.csv"],
        "residuals.png": ["residuals", *both, "--fit", "fit.json"],
        "sweep.png": ["sweep", "q.csv"],
        "progress.png": ["progress", "fit.json", "fit.json"],
    }.items():
        assert main([*words, "-o", name, "--dpi", "40"]) == 0
        assert plt.imread(name).std() > 0.02
    assert_allclose(plt.imread("members.png"), plt.imread("wedge.png"), atol=0.02)


@pytest.mark.filterwarnings("default::milkyway_separation.InputWarning")
def test_a_fit_drawn_with_other_options_gets_a_warning(tmp_path, monkeypatch, capsys, mock, fit):
    monkeypatch.chdir(tmp_path)
    mock.model.save("model.txt")
    mws.write_stars("stars.txt", mock.stars)
    fit.save("fit.json")
    words = "wedge -a model.txt -s stars.txt --fit fit.json -o wedge.png --dpi 20"
    assert main(words.split()) == 0
    assert capsys.readouterr().err == ""
    assert main([*words.split(), "-f"]) == 0
    assert "Warning: fit.json reports" in capsys.readouterr().err


@pytest.mark.parametrize(
    "words, text, message",
    [
        (["sweep"], "q,search_likelihood\n1,-3\n2,x\n", "input:3: "),
        (["sweep"], "q,h,search_likelihood\n1,1,-3\n2,2,-3\n", "not a whole grid"),
        (["sweep"], "l,b\n1,2\n", "input:1: "),
        (["sweep"], "", "no rows"),
        (["progress"], "{}", "input"),
        (["members", "-a", PARAMETERS], "l,b,r,background\n1,2,3,1\n", "input:1: the heading"),
    ],
)
def test_a_wrong_input_leaves_the_picture_alone(tmp_path, capsys, words, text, message):
    (tmp_path / "input").write_text(text)
    (tmp_path / "old.png").write_text("earlier")
    assert main([*words, str(tmp_path / "input"), "-o", str(tmp_path / "old.png")]) == 1
    assert message in capsys.readouterr().err
    assert (tmp_path / "old.png").read_text() == "earlier"


def test_the_command_overwrites_no_table(tmp_path, capsys):
    table = tmp_path / "q.csv"
    table.write_text("q,search_likelihood\n1,-3\n2,-4\n")
    assert main(["sweep", str(table), "-o", str(table)]) == 1
    assert "a picture's name" in capsys.readouterr().err
    assert table.read_text().startswith("q,")
