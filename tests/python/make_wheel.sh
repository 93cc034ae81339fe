#!/usr/bin/env bash
# Usage: make_wheel.sh PYTHON FOLDER [OPTION OF pip wheel ...]
# Builds the wheel in FOLDER, gives it its libraries, and installs it in FOLDER/installed.
set -euo pipefail
python=$1
folder=$2
shift 2
cd "$(dirname "$0")/../.."

pip=("$python" -m pip --disable-pip-version-check --quiet)
rm -rf "$folder"/{plain,dist,installed}
# Without isolation the headers' paths last, so that the next build has little to do.
"${pip[@]}" wheel --no-deps --no-build-isolation --wheel-dir "$folder/plain" \
    --config-settings=build-dir="$folder/build" "$@" .
"$python" -m auditwheel repair --wheel-dir "$folder/dist" "$folder"/plain/*.whl
"${pip[@]}" install --no-deps --target "$folder/installed" "$folder"/dist/*.whl
