#!/bin/sh
# The init and compare script for BOINC's script_validator, which can pass only file names.
# Without the program, status 3 puts validation off instead of failing the volunteers' results.
command -v milkyway_separation >/dev/null || exit 3
exec milkyway_separation validate -- "$@"
