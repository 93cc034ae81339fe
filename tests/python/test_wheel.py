"""The wheel as pip has installed it, and the source distribution."""

import re
import subprocess
import sys
import tarfile
from importlib.metadata import metadata
from pathlib import Path

import matplotlib.pyplot as plt
from conftest import ROOT, STARS, SYNTHETIC
from scikit_build_core.build import build_sdist

import milkyway_separation as mws

PACKAGE = Path(mws.__file__).parent


def test_the_wheel_carries_its_libraries_and_its_types():
    loaded = re.findall(r"/\S*/lib(?:nlopt|lua|dSFMT|fmt)\S*", Path("/proc/self/maps").read_text())
    assert {Path(library).parent.name for library in loaded} == {"milkyway_separation.libs"}
    assert (PACKAGE / "py.typed").exists() and (PACKAGE / "_core.pyi").exists()
    assert (PACKAGE.parent / f"milkyway_separation-{mws.__version__}.dist-info").exists()


def test_the_installed_command_draws_a_workunit(tmp_path):
    command = PACKAGE.parent / "bin" / "milkyway_separation_plot"
    picture = tmp_path / "wedge.png"
    words = ["wedge", "-a", SYNTHETIC / "disk-lua.lua", "-s", STARS, "-o", picture]
    subprocess.run([command, *words], check=True)
    assert plt.imread(picture).std() > 0.02


def test_the_extras_resolve_on_the_oldest_python(tmp_path):
    wheel = metadata("milkyway_separation")
    oldest = wheel["Requires-Python"].removeprefix(">=")
    needs = [need.split(";")[0] for need in wheel.get_all("Requires-Dist")]
    options = ["--dry-run", "--python-version", oldest, "--only-binary=:all:", "--target", tmp_path]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *needs], check=True)


def test_the_source_distribution_has_the_sources_and_no_build(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with tarfile.open(tmp_path / build_sdist(str(tmp_path))) as archive:
        names = {Path(*Path(name).parts[1:]) for name in archive.getnames()}
    folders = ("cmake", "common", "include", "kernels", "python/binding", "separation")
    assert {path for top in folders for path in Path(top).rglob("*") if path.is_file()} <= names
    assert not [name for name in names if name.parts[0].startswith("build")]
