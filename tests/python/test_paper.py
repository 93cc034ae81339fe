"""A paper's pictures and tables, against the truth of mocks and against independent sums."""

import io
import re
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from astropy.table import Table
from conftest import ROOT
from numpy.testing import assert_allclose

import milkyway_separation as mws
from milkyway_separation import _progress, plot, tables
from milkyway_separation._frames import directions_of, fixed_frame
from milkyway_separation._sky_map import SkyMap
from milkyway_separation.plot_command import main

BUNDLED = ROOT / "data" / "halo"
SHAPE = {"q": 0.6, "p": 0.8, "turn": 30, "tilt": 20}
ODD_NAME = "[a]_b&c%d#e$f{g}h^i~j\\k<l>m|n--o ωé 星"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def survey_of(stars=None, **values):
    field = mws.Field(
        "wide",
        stars,
        tracer=mws.Tracer(0.6, 0.1),
        magnitudes=(15, 20),
        faint_limit=mws.Value(19, fixed=True),
        faint_width=0.4,
        radii=(6, 200),
        footprint=mws.Boxes([(0, 360, 20, 90), (0, 200, -90, -20)]),
    )
    usual = {"ln_density": 0, "slope": [2.5, 4], "breaks": [25]} | SHAPE
    return mws.Survey([field], [mws.Component("halo", "power_law", **usual | values)], clumps=False)


@pytest.fixture(scope="module")
def halo():
    return survey_of(survey_of().mock())


@pytest.fixture(scope="module")
def halo_fit(halo):
    return halo.fit(strategy="local")


@pytest.fixture(scope="module")
def bundled():
    return mws.Survey.load(BUNDLED / "halo.lua")


@pytest.fixture(scope="module")
def bundled_fit(bundled):
    return bundled.fit(strategy="local")


def broken_law(s, ln_density=0, inner=2.5, outer=4, knee=25):
    bend = (1 + (s / knee) ** 20) / (1 + (20 / knee) ** 20)
    return np.exp(ln_density) * (s / 20) ** -inner * bend ** ((inner - outer) / 20)


def test_the_profile_finds_the_true_density_also_under_a_wrong_model(halo):
    wrong = {"halo.ln_density": 0.5, "halo.slope1": 3.2, "halo.slope2": 3.4}
    rows = tables.profile(halo, wrong)
    assert str(rows["density"].unit) == "1 / kpc3"
    assert_allclose(rows["model"], broken_law(rows["radius"].value, 0.5, 3.2, 3.4), 1e-3)
    pulls = (rows["density"].value - broken_law(rows["radius"].value)) / rows["density_error"].value
    assert len(pulls) == 20
    assert 0.5 < np.sqrt(np.mean(pulls**2)) < 1.5


def test_the_flattening_follows_the_stars_and_not_the_model():
    stars = survey_of(q=0.55, q_outer=0.95, q_radius=20).mock()
    rows = tables.flattening(survey_of(stars, q=0.75))
    truth = 0.95 - 0.4 * np.exp(1 - np.hypot(1, rows["radius"].value / 20))
    assert len(rows) >= 6
    assert_allclose(rows["q"], truth, rtol=0.1)


def test_a_halos_results_agree_with_draws_from_the_covariance(halo, halo_fit):
    (row,) = halo.results(halo_fit, radii=(12, 40))
    for title, name in (("inner_slope", "slope1"), ("break_radius", "breaks"), ("short_axis", "q")):
        at = halo_fit.names.index(f"halo.{name}")
        assert row[title] == pytest.approx(halo_fit.vector[at])
        assert row[f"{title}_error"] == pytest.approx(halo_fit.errors[at], rel=1e-3)
    assert (row["phi"], 90 - row["theta"]) == pytest.approx(
        (halo_fit["halo.turn"], halo_fit["halo.tilt"])
    )

    random = np.random.default_rng(1)
    x, y, z = directions_of(
        random.uniform(0, 360, 30_000), np.degrees(np.arcsin(np.linspace(-1, 1, 30_000)))
    ).T
    r = 12 * (40 / 12) ** random.permutation(np.linspace(0, 1, 30_000))

    def stars(ln_density, inner, outer, knee, q, p, *_):
        s = r * np.sqrt(x**2 + (y / p) ** 2 + (z / q) ** 2)
        return (
            4
            * np.pi
            * np.log(40 / 12)
            * np.mean(r**3 * broken_law(s, ln_density, inner, outer, knee))
        )

    draws = [
        stars(*own) for own in random.multivariate_normal(halo_fit.vector, halo_fit.covariance, 200)
    ]
    assert row["stars_between"] == pytest.approx(stars(*halo_fit.vector), rel=0.01)
    assert row["stars_between_error"] == pytest.approx(np.std(draws), rel=0.15)
    with pytest.raises(mws.InputError, match="must ascend"):
        halo.results(halo_fit, radii=(40, 12))


def test_the_long_axis_is_the_same_in_a_halos_mirror_image(halo, halo_fit):
    upright = halo.fit({"halo.tilt": 0}, strategy="local", fix="halo.tilt")
    mirror = {"halo.tilt": 0, "halo.turn": 120, "halo.p": 1.25, "halo.q": 0.75, "halo.breaks": 20}
    turned = halo.fit(mirror, strategy="local", fix="halo.tilt")
    assert turned["halo.p"] > 1
    (one,), (other,) = halo.results(upright), halo.results(turned)
    for title in ("phi", "theta", "middle_axis", "short_axis", "stars_between"):
        assert other[title] == pytest.approx(one[title], rel=0.01), title


def test_a_workunit_has_a_profile_but_no_long_axis(mock, fit):
    row = mock.results(fit)[0]
    assert (row["short_axis"], row["break_radius"]) == pytest.approx((fit["q"], 12))
    assert row["phi"] is np.ma.masked
    rows = tables.profile(mock, fit)
    assert np.std((rows["density"] - rows["model"]) / rows["density_error"]) < 1.5
    assert set(tables.values(mock, fit)["component"]) == {"background", "halo", "disk", "stream1"}


def test_the_counts_hold_all_the_stars_and_the_components_add_up(bundled, bundled_fit):
    top, shares, _ = plot.counts(bundled, bundled_fit).axes
    magnitudes, rates = top.containers[0].lines[0].get_data()
    assert np.sum(rates) * (magnitudes[1] - magnitudes[0]) == pytest.approx(
        len(bundled.kept), rel=0.01
    )
    assert np.sum(top.lines[-2].get_ydata()) * (magnitudes[1] - magnitudes[0]) == pytest.approx(
        bundled.results(bundled_fit)["stars_seen"][1], rel=0.02
    )
    assert_allclose(np.sum([line.get_ydata() for line in shares.lines], axis=0), 1)


@pytest.mark.parametrize(
    "lon, lat, projection",
    [
        ((0, 360), (-60, 90), "_Mollweide"),
        ((0, 360), (50, 90), "_Cap"),
        ((-50, 60), (-3, 3), "_Strip"),
    ],
)
def test_a_map_suits_its_footprint_and_keeps_areas(lon, lat, projection):
    random = np.random.default_rng(1)
    stars = directions_of(random.uniform(*lon, 5000), random.uniform(*lat, 5000))
    chart = SkyMap.of(stars, fixed_frame("galactic"))
    assert type(chart).__name__ == projection
    # Mollweide's corners are no part of the sky.
    grid = chart.directions.reshape(-1, 500, 3)[30:-30, 100:-100]
    areas = np.linalg.norm(
        np.cross(np.diff(grid, axis=0)[:, 1:], np.diff(grid, axis=1)[1:]), axis=-1
    )
    assert np.ptp(np.percentile(areas, [5, 95])) < 0.03 * np.median(areas)
    assert (stars[:200] @ chart.directions.T).max(axis=1).min() > np.cos(np.radians(2))


def test_a_stream_lies_along_the_equator_of_its_frame(bundled, bundled_fit):
    def brightest_latitude(frame):
        panels = plot.sky(bundled, bundled_fit, distances=[36, 42], frame=frame, smoothing=1).axes
        model = panels[1].images[0].get_array().filled(0)
        return np.median(np.nonzero(model > 0.8 * model.max())[0]) / len(model) - 0.5

    assert abs(brightest_latitude("stream")) < 0.04
    assert abs(brightest_latitude("galactic")) > 0.1
    with pytest.raises(mws.InputError, match="galactic, equatorial, stream"):
        brightest_latitude("ecliptic")


def test_the_residuals_of_a_true_model_are_normal(halo):
    residuals = plot.sky(halo, smoothing=3).axes[2::3]
    spread = np.std(np.concatenate([axes.images[0].get_array().compressed() for axes in residuals]))
    assert spread == pytest.approx(1, abs=0.1)


def test_the_clumps_follow_the_residuals(bundled, bundled_fit, halo, halo_fit):
    options = {"distances": [10, 25], "smoothing": 8}
    clumps = plot.clumps(bundled, bundled_fit, **options).axes[0].images[0].get_array()
    residuals = plot.sky(bundled, bundled_fit, **options).axes[2].images[0].get_array()
    assert np.corrcoef(clumps.compressed(), residuals.compressed())[0, 1] > 0.8
    with pytest.raises(mws.InputError, match="no clumps"):
        plot.clumps(halo, halo_fit)


def test_a_track_runs_through_its_members_and_its_own_table(bundled, bundled_fit):
    own = bundled.results(bundled_fit, places=30)[1:]["ra", "dec", "distance"]
    panels = plot.track(bundled, bundled_fit, published={"stream": own}).axes
    for axes, tolerance in zip(panels, (0.5, 0.5), strict=False):
        fitted, published = (line.get_data() for line in axes.lines)
        assert_allclose(np.interp(published[0], *fitted), published[1], atol=0.02)
        along, members = np.asarray(axes.collections[-1].get_offsets()).T
        assert abs(np.median(members - np.interp(along, *fitted))) < tolerance


def test_a_published_track_may_lack_distances(bundled, bundled_fit):
    places = Table.read(BUNDLED / "track.csv")["ra", "dec"]
    on_sky, in_depth, *_ = plot.track(bundled, bundled_fit, published={"stream": places}).axes
    assert np.isfinite(on_sky.lines[1].get_ydata()).all()
    assert np.isnan(in_depth.lines[1].get_ydata()).all()


def test_the_summary_of_trials_is_drawn(program):
    small = ROOT / "tests" / "survey" / "samples" / "small.lua"
    program("fit", "-a", small, "--local", "--report", "fit.json")
    words = ["--seeds", "1-2", "--inject", "stream", "--summary", "summary.json"]
    program("trials", "-a", small, "--fit", "fit.json", *words)
    assert len(plot.trials("summary.json").axes) == 5
    assert main(["trials", "fit.json", "-o", "trials.png"]) == 1


def test_latex_rounds_to_the_errors():
    table = Table(
        {"x": [1.23456, 12345.6, 3e8, 20, -0.001], "x_error": [0.0996, 234, 2.5e7, 0, 1.0]}
    )
    table["x"].unit = "1/kpc3"
    cells = re.findall(r"^\$(.*)\$ ", tables._content(table, "t.tex").decode(), re.MULTILINE)
    assert cells == [
        r"1.23 \pm 0.10",
        r"12350 \pm 230",
        r"(3.00 \pm 0.25) \times 10^{8}",
        "20",
        r"0.0 \pm 1.0",
    ]


def test_a_name_stays_text(tmp_path, halo_fit):
    ranking = tables.comparison({"plain": halo_fit, ODD_NAME: halo_fit, "# x": halo_fit})
    tables.write(ranking, tmp_path / "ranking.ecsv")
    assert list(Table.read(tmp_path / "ranking.ecsv")["source"]) == ["plain", ODD_NAME, "# x"]
    tables.write(ranking, tmp_path / "ranking.tex")
    rows = (tmp_path / "ranking.tex").read_text("ascii").splitlines()[4:7]
    assert len({len(re.findall(r"(?<!\\)&", row)) for row in rows}) == 1
    assert not re.search(r"(?<!\\)[_%#]|^\[", "\n".join(rows), re.MULTILINE)


def test_the_latex_compiles(tmp_path, bundled, bundled_fit):
    if not shutil.which("pdflatex"):
        pytest.skip("there is no pdflatex")
    made = [
        tables.comparison({"*": bundled_fit, ODD_NAME: bundled_fit}),
        tables.values(bundled, bundled_fit),
        tables.streams(bundled, bundled_fit),
        tables.profile(bundled, bundled_fit),
        bundled.results(bundled_fit),
    ]
    for number, table in enumerate(made):
        tables.write(table, tmp_path / f"{number}.tex")
    body = "".join(f"\\input{{{number}}}\n\n" for number in range(len(made)))
    (tmp_path / "paper.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}{body}\\end{{document}}"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"],
        cwd=tmp_path,
        check=True,
        stdin=subprocess.DEVNULL,
    )


def test_one_command_makes_a_papers_files(tmp_path, monkeypatch, capsys, bundled_fit):
    monkeypatch.chdir(tmp_path)
    bundled_fit.save("fit.json")
    bundled_fit.save("other_fit.json")
    words = ["paper", "-a", str(BUNDLED / "halo.lua"), "--fit", "fit.json", "-o", "paper"]
    assert main([*words, "--compare", "other_fit.json", "--published", "arm=track.csv"]) == 1
    assert "'arm' is none of the fit's streams: stream" in capsys.readouterr().err
    assert not Path("paper").exists()
    assert main([*words, "--compare", "other_fit.json", "--format", "png", "--dpi", "40"]) == 0
    for name in ("sky", "clumps", "counts", "profile", "track-stream"):
        assert plt.imread(f"paper/{name}.png").std() > 0.02
    values = {(row["component"], row["quantity"]): row for row in Table.read("paper/values.ecsv")}
    assert values["halo", "tilt"]["value"] == pytest.approx(bundled_fit["halo.tilt"])
    assert values["halo", "tilt"]["unit"] == "deg"
    assert values["stream", "significance"]["value"] == pytest.approx(bundled_fit.significance[1])
    assert r"other\_fit" in Path("paper/comparison.tex").read_text()


def test_no_table_replaces_the_stars(tmp_path, monkeypatch, halo_fit):
    monkeypatch.chdir(tmp_path)
    Table(survey_of().mock()).write("stars.ecsv")
    before = Path("stars.ecsv").read_bytes()
    with pytest.raises(mws.InputError, match="is the input"):
        tables.write(tables.values(survey_of("stars.ecsv"), halo_fit), "stars.ecsv")
    assert Path("stars.ecsv").read_bytes() == before


def test_members_take_a_fit(program, bundled, bundled_fit, mock):
    bundled_fit.save("survey.json")
    rows = program("members", "-a", BUNDLED / "halo.lua", "--fit", "survey.json").stdout
    assert_allclose(
        Table.read(rows, format="csv")["stream"], bundled.members(bundled_fit)["stream"], atol=1e-6
    )

    bare = mock.fit(streams=0, strategy="local")
    bare.save("bare.json")
    mock.model.save("model.txt")
    mws.write_stars("stars.txt", mock.stars)
    files = ["-a", "model.txt", "-s", "stars.txt", "--fit"]
    assert program("members", *files, "bare.json").stdout.startswith("l,b,r,background\n")
    assert (
        "survey.json: the fit has other"
        in program("members", *files, "survey.json", check=False).stderr
    )


@pytest.mark.parametrize("where", ["terminal", "notebook", "file"])
def test_a_fit_shows_its_progress_to_a_watcher(monkeypatch, halo, where):
    stream = io.StringIO()
    stream.isatty = lambda: where == "terminal"
    monkeypatch.setattr(sys, "stdout" if where == "notebook" else "stderr", stream)
    if where == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    halo.fit()
    assert bool(re.search(r"\r\[.*evaluations.*\r +\r$", stream.getvalue())) == (where != "file")
