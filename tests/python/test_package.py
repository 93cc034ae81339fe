"""The examples in the documents, the stub and the docstrings."""

import ast
import inspect
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from conftest import ROOT

import milkyway_separation as mws
from milkyway_separation import _core, plot


def blocks(document):
    """Pairs of a language and its code."""
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / document).read_text(), re.M | re.S)


def python_blocks(document):
    return [code for language, code in blocks(document) if language == "python"]


@pytest.fixture
def beside_the_data(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_the_readmes_example_runs(beside_the_data, capsys):
    (example,) = python_blocks("README.md")
    assert len(example.splitlines()) <= 10
    exec(example, {})
    assert "stream.distance2" in capsys.readouterr().out
    assert plt.imread("sky.png").std() > 0.05


@pytest.mark.slow
def test_the_manuals_examples_run(beside_the_data):
    Path("stripe15.csv").write_text("ra,dec,dered_g\n185,12.5,20\n")
    names = {}
    exec("".join(python_blocks("docs/python.md")), names)
    assert names["chain"].shape[1] == len(names["posterior"].names)
    assert mws.read_stars("stars.txt").shape == (1, 3)


@pytest.mark.slow
def test_the_tutorial_runs(program, beside_the_data, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(os.environ["MWS_PROGRAM"]).parent), os.pathsep)
    # Only an installed package has the command.
    module = f"{shlex.quote(sys.executable)} -m milkyway_separation.plot_command"
    command = f'milkyway_separation_plot() {{ {module} "$@"; }}\n'
    script = "".join(code for language, code in blocks("docs/tutorial.md") if language == "sh")
    subprocess.run(["bash", "-ec", command + script], check=True)
    exec("".join(python_blocks("docs/tutorial.md")), {})
    tilted, upright = mws.Fit.load("tilted.json"), mws.Fit.load("upright.json")
    assert tilted.log_evidence - upright.log_evidence == pytest.approx(17, abs=1)
    assert len(mws.Fit.load("stripe.json").star_counts) == 4
    for table in ("halo.tex", "posterior.tex", "paper/values.tex", "stripe/values.tex"):
        assert "kpc" in Path(table).read_text()
    for picture in ("corner.png", "stream.png"):
        assert plt.imread(picture).std() > 0.05


def test_the_tutorial_shows_the_bundled_survey():
    (shown,) = (code for language, code in blocks("docs/tutorial.md") if language == "lua")
    assert shown in (ROOT / "data/halo/halo.lua").read_text()


def test_the_stub_lists_what_the_extension_has():
    def defined(body):
        return {node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}

    def public(scope):
        return {name for name in vars(scope) if not name.startswith("_") and not name.isupper()}

    stub = ast.parse((ROOT / "python/milkyway_separation/_core.pyi").read_text()).body
    assert defined(stub) == public(_core)
    for engine in (node for node in stub if isinstance(node, ast.ClassDef)):
        assert defined(engine.body) == public(getattr(_core, engine.name))


def test_everything_public_has_a_docstring():
    """It reads the source, because a dataclass or a named tuple makes up a `__doc__`."""
    things = [getattr(module, name) for module in (mws, plot) for name in module.__all__]
    for kind in filter(inspect.isclass, things.copy()):
        things += [base for base in kind.__mro__[1:] if base.__module__.startswith(mws.__name__)]
    nodes = [ast.parse(inspect.getsource(thing)).body[0] for thing in filter(callable, things)]
    for kind in [node for node in nodes if isinstance(node, ast.ClassDef)]:
        nodes += [it for it in kind.body if isinstance(it, ast.FunctionDef) and it.name[0] != "_"]
    assert [node.name for node in nodes if not ast.get_docstring(node)] == []
