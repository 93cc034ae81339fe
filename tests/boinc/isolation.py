"""Runs a test where there is no network but loopback, and where its processes end with it."""

import fcntl
import functools
import os
import socket
import struct
import subprocess
import sys

import program

NAMESPACES = "--map-root-user --net --uts --ipc --pid --fork --kill-child --mount-proc"
# A shell is process 1, since that one must reap orphans.
UNSHARE = ["unshare", *NAMESPACES.split(), "sh", "-c", '"$@"; exit', "sh"]


def bring_up_loopback():
    socket.sethostname("localhost")
    with socket.socket() as handle:
        set_flags, up = 0x8914, 1
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def in_own_network(missing):
    """`missing` gives the reason to skip the test, if there is one."""

    def decorate(test):
        @functools.wraps(test)
        def isolated(self):
            if "MWS_OWN_NETWORK" in os.environ:
                bring_up_loopback()
                test(self)
                return
            if reason := missing():
                self.skipTest(reason)
            if subprocess.run([*UNSHARE, "true"]).returncode != 0:
                self.skipTest("cannot make a network namespace")
            inside = [sys.executable, "-Bu", program.__file__, self.id()]
            environment = os.environ | {"MWS_OWN_NETWORK": "1", "TMPDIR": str(self.folder)}
            subprocess.run([*UNSHARE, *inside], env=environment, check=True)

        return isolated

    return decorate
