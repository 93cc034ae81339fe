import os
import subprocess
from pathlib import Path

import matplotlib
import pytest

import milkyway_separation as mws

matplotlib.use("agg")

ROOT = Path(__file__).resolve().parents[2]
SYNTHETIC = ROOT / "data" / "synthetic"
SAMPLES = Path(__file__).parent / "samples"
STARS = SYNTHETIC / "stars-north.txt"


@pytest.fixture(scope="session")
def workunit():
    """Two streams and a cut."""
    return mws.Workunit.load(SYNTHETIC / "disk-lua.lua", STARS, modfit=True, threads=2)


@pytest.fixture(scope="session")
def model():
    return mws.Model(
        wedge=15,
        convolve=30,
        background=mws.Background(weight=0.998, q=0.6),
        streams=[mws.Stream(epsilon=-0.5, mu=190, r=12, theta=1.4, phi=0.8, sigma=1)],
        areas=[
            mws.Area(
                magnitude=mws.Range(16, 22.5, 140),
                mu=mws.Range(150, 230, 160),
                nu=mws.Range(-1.25, 1.25, 8),
            )
        ],
    ).with_search(fix="h")


@pytest.fixture(scope="session")
def mock(model):
    return mws.Workunit(model, model.mock(3000).stars, threads=2)


@pytest.fixture(scope="session")
def fit(mock):
    return mock.fit(strategy="local")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Runs the C++ program in the test's own folder, which becomes the current one."""
    if "MWS_PROGRAM" not in os.environ:
        pytest.skip("MWS_PROGRAM does not name the program")
    path = Path(os.environ["MWS_PROGRAM"]).resolve()
    monkeypatch.chdir(tmp_path)

    def run(*words, check=True):
        return subprocess.run([path, *map(str, words)], check=check, capture_output=True, text=True)

    return run
