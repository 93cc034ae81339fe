"""No output replaces a file that the model names."""

from pathlib import Path

import numpy as np
import pytest

import milkyway_separation as mws
from milkyway_separation.plot_command import main


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture
def survey(tmp_path, monkeypatch):
    """It is loaded from cap.lua, which names cap-cap-stars.csv and cap-cap-pixels.txt."""
    monkeypatch.chdir(tmp_path)
    cap = mws.Mask(np.arange(12 * 4**2) < 24)
    field = mws.Field("cap", tracer=mws.Tracer(0.6, 0.15), magnitudes=(14, 19), footprint=cap)
    model = mws.Survey([field], [mws.Component("halo", "einasto", ln_density=-2)])
    model.with_stars(model.mock(500)).save("cap.lua")
    return mws.Survey.load("cap.lua")


@pytest.mark.parametrize("name", ["cap-cap-stars.csv", "cap-cap-pixels.txt"])
def test_a_surveys_own_files_are_refused(survey, name):
    Path("link.png").symlink_to(name)
    before = contents()
    other = survey.with_stars(survey.mock(400, seed=2))
    fit = other.fit(strategy="local", fix="all", free="halo.ln_density")
    for writer in survey, other, other.with_fit(fit), fit:
        for path in name, "link.png":
            with pytest.raises(mws.InputError, match=f"is the input .*{name}"):
                writer.save(path)
    assert main(["sky", "-a", "cap.lua", "-o", "link.png"]) == 1
    assert contents() == before


def test_other_stars_are_saved_beside_the_earlier_ones(survey):
    before = contents()
    survey.save("cap.lua")
    assert contents().keys() == before.keys()
    del before[Path("cap.lua")]
    for seed in 2, 3:
        other = mws.Survey.load("cap.lua").with_stars(survey.mock(400, seed=seed))
        other.save("cap.lua")
        assert mws.Survey.load("cap.lua").log_likelihood() == other.log_likelihood()
    assert before.items() <= contents().items()


def test_a_workunits_stars_are_refused(tmp_path, monkeypatch, mock):
    monkeypatch.chdir(tmp_path)
    mock.model.save("model.txt")
    mws.write_stars("stars.raw", mock.stars)
    before = contents()
    fit = mws.Workunit.load("model.txt", "stars.raw").fit(strategy="local", fix="stream1")
    with pytest.raises(mws.InputError, match="is the input"):
        fit.save("stars.raw")
    assert main(["wedge", "-a", "model.txt", "-s", "stars.raw", "-o", "stars.raw"]) == 1
    assert contents() == before


def test_init_replaces_no_edited_model(tmp_path, monkeypatch, mock):
    monkeypatch.chdir(tmp_path)
    mws.write_stars("stars.txt", mock.stars)
    mws.init("stars.txt", "model.lua")
    mws.init("stars.txt", "model.lua")
    with open("model.lua", "a") as file:
        file.write("-- edited\n")
    before = contents()
    for name in "model.lua", "stars.txt":
        with pytest.raises(mws.InputError, match=name):
            mws.init("stars.txt", name)
    assert contents() == before
