#!/usr/bin/env bash
# Usage: install_wheel.sh PYTHON FOLDER [OPTION OF pip wheel ...]
# Builds the wheel in FOLDER/wheel, and installs it with the test tools in FOLDER/venv.
set -euo pipefail
python=$1
folder=$(realpath -m "$2")
shift 2
cd "$(dirname "$0")/../.."

[[ -x $folder/venv/bin/pip ]] || "$python" -m venv "$folder/venv"
pip=("$folder/venv/bin/pip" --disable-pip-version-check --quiet)
"${pip[@]}" install --no-compile --requirement tests/python/requirements.txt

rm -rf "$folder"/{plain,dist}
# Without isolation the headers' paths last, for the next build and for the linter.
"${pip[@]}" wheel --no-deps --no-build-isolation --wheel-dir "$folder/plain" \
    --config-settings=build-dir="$folder/wheel" "$@" .
"$folder/venv/bin/auditwheel" repair --wheel-dir "$folder/dist" "$folder"/plain/*.whl
"${pip[@]}" install --no-deps --force-reinstall "$folder"/dist/*.whl
