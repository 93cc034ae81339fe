"""The C++ library, used both ways by a project outside the checkout."""

import csv
import json
import os
import re
import shutil
from pathlib import Path

from program import SMALL, ProgramTest, rows_of

SOURCE = Path(__file__).resolve().parents[2]
SAMPLES = SOURCE / "tests" / "fit" / "samples"
MODEL = ["-a", SAMPLES / "model.lua", "-f"]
OPENCL = os.environ["MWS_OPENCL"] == "1"


class LibraryTest(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(Path(__file__).parent / "user", self.folder / "user")
        self.path = self.usable_paths()[-1]

    def cmake(self, *words):
        return self.execute(*words, command=[os.environ["MWS_CMAKE"]])

    def configure(self, source, build, **settings):
        self.cmake(
            "-G", "Ninja", "-S", source, "-B", build, *(f"-D{k}={v}" for k, v in settings.items())
        )

    def build(self, *targets):
        self.cmake("--build", "build", "--parallel", 1, "--target", *targets)

    def assert_same_bits_as_the_program(self, user):
        stars = SAMPLES / "stars.txt"
        output = self.execute(MODEL[1], stars, self.path, command=[self.folder / "build" / user])
        row, fit, sweep, _, mock = output.stdout.split("\n", 4)
        words = [*MODEL, "-s", stars, f"--force-{self.path}"]

        self.execute(*words, "--results", "rows")
        self.assertEqual(rows_of(row), rows_of((self.folder / "rows").read_text()))
        report = json.loads(self.execute("fit", *words, "--local", "--fix", "q", "--json").stdout)
        self.assertEqual(list(map(float, fit.split()[1:])), report["vector"])
        table = self.execute("sweep", *words, "--vary", "q,0.5,0.7,3").stdout.splitlines()
        swept = [float(row["search_likelihood"]) for row in csv.DictReader(table)]
        self.assertEqual(list(map(float, sweep.split()[1:])), swept)
        self.assertEqual(mock, self.execute("mock", *MODEL, "--count", 5, "--seed", 1).stdout)


class Installed(LibraryTest):
    def setUp(self):
        super().setUp()
        self.cmake("--install", os.environ["MWS_BUILD"], "--prefix", self.folder / "staged")
        self.prefix = (self.folder / "staged").rename(self.folder / "moved")

    def test_a_program_finds_the_package(self):
        for file in self.prefix.rglob("*.cmake"):
            self.assertNotIn(str(SOURCE), file.read_text())
        self.configure("user", "build", CMAKE_PREFIX_PATH=self.prefix)
        self.build("all")
        self.assert_same_bits_as_the_program("user")
        self.assert_same_bits_as_the_program("user_of_parts")
        if OPENCL:
            no_driver = os.environ | {"OCL_ICD_VENDORS": str(self.folder / "user")}
            done = self.execute(command=["build/device_user"], env=no_driver, status=1)
            self.assertIn("installed", done.stderr)

    def test_each_header_compiles_alone(self):
        include = self.prefix / "include" / "milkyway_separation"
        headers = {str(path.relative_to(include)) for path in include.rglob("*.hpp")}
        named = set(re.findall(r"`(\S+/\w+\.hpp)`", (SOURCE / "docs" / "library.md").read_text()))
        self.assertIn("separation/likelihood/evaluator.hpp", named)
        self.assertLessEqual({name for name in named if OPENCL or name[:3] != "cl/"}, headers)
        self.assertNotIn("separation/workunit/quadrature/planner.hpp", headers)

        alone = self.folder / "user" / "alone"
        alone.mkdir()
        for header in headers:
            (alone / f"{header.replace('/', '_')}.cpp").write_text(f'#include "{header}"\n')
        self.configure("user", "build", CMAKE_PREFIX_PATH=self.prefix)
        self.build("headers")


class Subdirectory(LibraryTest):
    maxDiff = None

    def cmake_settings(self, build):
        cache = (self.folder / build / "CMakeCache.txt").read_text()
        cache = cache.replace(str(self.folder / build), "BUILD")
        found = dict(re.findall(r"(?m)^((?:CMAKE|CPACK|BUILD)_\w+):\w+=(.*)", cache))
        # These say where the project is, and how many folders it has.
        for name in "CMAKE_HOME_DIRECTORY", "CMAKE_NUMBER_OF_MAKEFILES":
            del found[name]
        # FindThreads leaves the result of its probe.
        return {name: value for name, value in found.items() if "_LIBC_" not in name}

    def test_a_parent_with_other_settings_and_no_il(self):
        # One build serves both, since it takes a minute.
        parents = {"CMAKE_CXX_FLAGS": "-ffast-math -ffp-contract=fast"}
        sets = self.path.replace(".", "")
        ours = {"MWS_IL": "OFF", "MWS_OPENCL": OPENCL, "MWS_BOINC": os.environ["MWS_BOINC"]}
        self.configure(
            "user", "build", CHECKOUT=SOURCE, MWS_INSTRUCTION_SETS=sets, **ours, **parents
        )
        self.assert_parent_is_left_alone(parents)

        self.build("all")
        self.assert_same_bits_as_the_program("user")
        self.assert_same_bits_as_the_program("user_of_parts")

        self.assertNotIn("libelf", (self.folder / "build" / "CMakeCache.txt").read_text())
        program = ["build/mws/milkyway_separation"]
        done = self.execute("--emit-il", "cayman", *SMALL, command=program, status=1)
        self.assertIn("built without IL", done.stderr)

    def assert_parent_is_left_alone(self, settings):
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(user LANGUAGES CXX)\n"
        )
        self.configure(".", "childless", **settings)
        self.assertEqual(self.cmake_settings("build"), self.cmake_settings("childless"))
        self.assertEqual(
            {path.name for path in (self.folder / "build").iterdir()},
            {"mws", *(path.name for path in (self.folder / "childless").iterdir())},
        )

        rules = self.execute("-C", "build", "-t", "commands", "user", command=["ninja"]).stdout
        (command,) = re.findall(r"(?m)^.* -o CMakeFiles/user\.dir/.*", rules)
        flags = set(re.findall(r" (-[fOWD]\S+)", command))
        self.assertEqual(flags - {"-DFMT_SHARED"}, set(settings["CMAKE_CXX_FLAGS"].split()))

        self.cmake("--install", "build", "--prefix", self.folder / "prefix")
        self.assertNotIn("prefix", self.files())
