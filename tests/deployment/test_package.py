"""The BOINC package, laid out as the client would, in a root with almost nothing else."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from deployment import BUILD, DeploymentTest
from program import PROGRAM, SYNTHETIC

PACKAGE = BUILD / "boinc_package"
RUNTIME = r"(/\S+/(?:ld-linux\S*|lib(?:c|m|gcc_s|stdc\+\+)\.so\S*)) "
CHROOT = ["unshare", "--map-root-user", "--root"]


def version_folders():
    return sorted(PACKAGE.glob("apps/*/*/*__*"))


def files_of(folder):
    return ElementTree.parse(folder / "version.xml").findall("file")


class Descriptions(DeploymentTest):
    def test_the_descriptions_match_the_files(self):
        plans = {
            name.text for name in ElementTree.parse(PACKAGE / "plan_class_spec.xml").iter("name")
        }
        self.assertTrue(version_folders())
        for folder in version_folders():
            self.assertIn(folder.name.split("__")[1], plans)
            self.assertRegex(folder.parent.name, r"^\d+\.\d\d$")
            self.assertRegex(
                ElementTree.parse(folder / "version.xml").findtext("api_version"),
                r"^\d+\.\d+\.\d+$",
            )
            listed = {file.findtext("physical_name") for file in files_of(folder)}
            self.assertEqual({path.name for path in folder.iterdir()}, listed | {"version.xml"})
        volunteer = PACKAGE / "anonymous_platform"
        present = {path.name for path in volunteer.glob("milkyway_separation_*")}
        for path in [volunteer / "app_info.xml", *volunteer.glob("app_info_*.xml")]:
            info = ElementTree.parse(path)
            self.assertEqual({name.text for name in info.findall("file_info/name")}, present)
            self.assertEqual({name.text for name in info.iter("file_name")}, present)

    def test_only_a_gpus_plan_class_has_a_gpus_name(self):
        for plan in ElementTree.parse(PACKAGE / "plan_class_spec.xml").iter("plan_class"):
            taken_for = re.findall("cuda|nvidia|ati|amd|intel_gpu|apple_gpu", plan.findtext("name"))
            self.assertEqual(taken_for, [gpu.text for gpu in plan.iter("gpu_type")])

    def test_the_glibc_floor_is_that_of_the_symbols(self):
        binaries = (PACKAGE / "anonymous_platform").glob("milkyway_separation_*")
        symbols = self.call("readelf", "--dyn-syms", "--wide", *binaries).stdout
        floor = 200 + max(map(int, re.findall(r"@GLIBC_2\.(\d+)", symbols)))
        plans = ElementTree.parse(PACKAGE / "plan_class_spec.xml")
        self.assertEqual({int(found.text) for found in plans.iter("min_libc_version")}, {floor})

    def test_every_template_has_room_for_a_forger_and_a_gpus_fallback(self):
        quorums = {}
        for path in PACKAGE.glob("templates/*_in"):
            workunit = ElementTree.parse(path).find("workunit")
            limit = {field.tag: float(field.text) for field in workunit if not len(field)}
            quorums[path.name] = limit["min_quorum"]
            self.assertEqual(limit["target_nresults"], limit["min_quorum"])
            self.assertGreater(limit["max_success_results"], limit["min_quorum"])
            self.assertGreater(limit["max_total_results"], limit["max_error_results"] + 2)
            a_month_on_the_fastest_gpu = 30 * 86400 * 1e14
            self.assertGreater(limit["rsc_fpops_bound"], a_month_on_the_fastest_gpu)
        self.assertEqual(quorums, {"milkyway_in": 2, "milkyway_batch_in": 2, "milkyway_fit_in": 1})


class MinimalRoot(DeploymentTest):
    def test_a_batch_runs_in_a_minimal_root(self):
        if subprocess.run([*CHROOT, "/", "true"], capture_output=True, check=False).returncode:
            self.skipTest("this user may not change the root")
        for library in re.findall(RUNTIME, self.call("ldd", PROGRAM).stdout):
            copy = self.folder / Path(library).relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, copy)
        project = self.folder / "projects" / "p"
        slot = self.folder / "slots" / "0"
        slot.mkdir(parents=True)
        shutil.copytree(version_folders()[0], project)
        self.link_job_files(project, slot)

        files = files_of(project)
        (main_file,) = (file for file in files if file.find("main_program") is not None)
        task = [
            *CHROOT,
            self.folder,
            "--wd",
            "/slots/0",
            f"/projects/p/{main_file.findtext('physical_name')}",
        ]
        client = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": "../../projects/p:.:../.."}
        self.assertIn(
            "shared libraries", self.call(*task, "--version", env=client, status=127).stderr
        )
        for file in files:
            if file.find("copy_file") is not None:
                shutil.copy(
                    project / file.findtext("physical_name"), slot / file.findtext("logical_name")
                )
        self.call(*task, "--self-test", env=client)
        (slot / "init_data.xml").write_text("<app_init_data>\n<ncpus>1</ncpus>\n</app_init_data>\n")
        self.call(*task, "--vectors", "vectors.txt", "--results", "results.dat", env=client)
        self.assert_disk_result((slot / "stderr.txt").read_text())

    def link_job_files(self, project, slot):
        """The files that the batch templates name, behind the client's stubs."""
        parameters = (SYNTHETIC / "disk.txt").read_text()
        streams = re.findall(r"^stream_(?:weight|parameters\[5\]): (.*)", parameters, re.MULTILINE)
        (project / "job_astronomy_parameters.txt").write_text(parameters)
        (project / "job_vectors.txt").write_text(", ".join(["0.998", "0.56", *streams]))
        shutil.copy(SYNTHETIC / "stars-north.txt", project / "job_stars.txt")
        for template in PACKAGE.glob("templates/*_batch_*"):
            for name in ElementTree.parse(template).iter("open_name"):
                stub = f"<soft_link>../../projects/p/job_{name.text}</soft_link>\n"
                (slot / name.text).write_text(stub)
