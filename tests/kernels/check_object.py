"""Checks that a kernel object uses its own instruction set, and shares no code with the others."""

import re
import subprocess
import sys

# (what its arithmetic must look like, what it must not)
ARITHMETIC = {
    "x87": (r"\bfmul", r"\b(add|sub|mul|div|sqrt)[sp]d\b"),
    "sse2": (r"\bmulpd\b", r"\b(movddup|blendvpd|vmulpd)\b"),
    "sse3": (r"\bmulpd\b", r"\b(blendvpd|vmulpd)\b"),
    "sse41": (r"\bblendvpd\b", r"\bvmulpd\b"),
    "avx": (r"\bvmulpd\b.*ymm", r"\bvfmadd"),
    "avx2": (r"\bvfmadd.*ymm", r"zmm"),
    "avx512": (r"\bvfmadd.*zmm", r"\bmulpd\b"),
    "neon": (r"\bfmla\b.*\.2d", r"\bz\d+\.d"),
}


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


isa, objects = sys.argv[1:]
paths = objects.split(";")
symbols = output_of("nm", "--defined-only", "--extern-only", "--demangle", *paths).splitlines()
shared = [line for line in symbols if f"::{isa}::" not in line and " DW.ref." not in line]
shared = [line for line in shared if line.split()[1:2] in (["T"], ["W"])]
assert symbols and not shared, f"code that the linker may give to another path: {shared}"

code = output_of("objdump", "--disassemble", "--no-show-raw-insn", *paths)
wanted, unwanted = ARITHMETIC[isa]
assert re.search(wanted, code), f"nothing like {wanted}"
assert not re.search(unwanted, code), re.search(unwanted, code)
