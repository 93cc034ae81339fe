"""The Debian package, which holds what `cmake --install` installs but the library."""

import shutil
import unittest

from deployment import BUILD, CMAKE, DeploymentTest


@unittest.skipUnless(all(map(shutil.which, ("dpkg-shlibdeps", "file"))), "needs dpkg-dev and file")
class Debian(DeploymentTest):
    def test_its_program_runs_its_workunits(self):
        self.call(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake")
        (package,) = self.folder.glob("milkyway-separation_*.deb")
        self.assertIn("libc6", self.call("dpkg-deb", "--field", package, "Depends").stdout)
        self.call("dpkg-deb", "--extract", package, ".")
        self.assertEqual(sorted(path.name for path in self.folder.glob("usr/*")), ["bin", "share"])
        self.assertTrue((self.folder / "usr/share/doc/milkyway_separation/copyright").exists())
        data = "usr/share/milkyway_separation/synthetic"
        words = ["-a", f"{data}/disk.txt", "-s", f"{data}/stars-north.txt"]
        self.assert_disk_result(self.call("usr/bin/milkyway_separation", *words).stderr)
