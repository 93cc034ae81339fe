"""The examples in the documents, and what the wheel holds."""

import ast
import inspect
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from conftest import ROOT
from scikit_build_core.build import build_sdist

import milkyway_separation as mws
from milkyway_separation import _core, plot

INSTALLED = Path(mws.__file__).parent


def blocks(document):
    """Pairs of a language and its code."""
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / document).read_text(), re.M | re.S)


def python_blocks(document):
    return [code for language, code in blocks(document) if language == "python"]


@pytest.fixture
def beside_the_data(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)


def test_the_readmes_example_runs(beside_the_data, capsys):
    (example,) = python_blocks("README.md")
    assert len(example.splitlines()) <= 10
    exec(example, {})
    assert "arm.distance2" in capsys.readouterr().out
    assert plt.imread("sky.png").std() > 0.05


def test_the_manuals_examples_run(beside_the_data):
    Path("stripe15.csv").write_text("ra,dec,dered_g\n185,12.5,20\n")
    names = {}
    exec("".join(python_blocks("docs/python.md")), names)
    assert names["chain"].shape[1] == len(names["posterior"].names)
    assert mws.read_stars("stars.txt").shape == (1, 3)


def test_the_tutorial_runs(program, beside_the_data, monkeypatch):
    for command in (os.environ["MWS_PROGRAM"], sys.executable):
        monkeypatch.setenv("PATH", str(Path(command).parent), os.pathsep)
    for language, code in blocks("docs/tutorial.md"):
        if language == "sh":
            subprocess.run(["bash", "-ec", code], check=True)
        elif language == "python":
            exec(code, {})
    assert len(mws.Fit.load("fit.json").star_counts) == 3
    assert "kpc" in Path("results.tex").read_text()
    for picture in ("sky.png", "corner.png", "track.png"):
        assert plt.imread(picture).std() > 0.05


def test_the_stub_lists_what_the_extension_has():
    def defined(body):
        return {node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}

    def public(scope):
        return {name for name in vars(scope) if not name.startswith("_") and not name.isupper()}

    stub = ast.parse((INSTALLED / "_core.pyi").read_text()).body
    assert defined(stub) == public(_core)
    for engine in (node for node in stub if isinstance(node, ast.ClassDef)):
        assert defined(engine.body) == public(getattr(_core, engine.name))
    assert (INSTALLED / "py.typed").exists()


def test_everything_public_has_a_docstring():
    things = [getattr(module, name) for module in (mws, plot) for name in module.__all__]
    for kind in filter(inspect.isclass, things.copy()):
        members = (member for name, member in vars(kind).items() if not name.startswith("_"))
        things += [it for it in members if callable(it) or isinstance(it, property)]
    assert [thing for thing in things if not thing.__doc__] == []


def test_the_wheel_carries_its_libraries():
    loaded = re.findall(r"/\S*/lib(?:nlopt|lua|dSFMT|fmt)\S*", Path("/proc/self/maps").read_text())
    assert {Path(library).parent.name for library in loaded} == {"milkyway_separation.libs"}


def test_the_source_distribution_has_the_sources_and_no_build(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with tarfile.open(tmp_path / build_sdist(str(tmp_path))) as archive:
        names = {Path(*Path(name).parts[1:]) for name in archive.getnames()}
    folders = ("cmake", "common", "kernels", "python/binding", "separation")
    assert {path for top in folders for path in Path(top).rglob("*") if path.is_file()} <= names
    assert not [name for name in names if name.parts[0].startswith("build")]
