#!/usr/bin/env bash
# Makes the virtual environment in which the Python package is built, tested and linted, unless it is
# there, and prints the path of its Python. ruff and mypy are pinned because their verdicts change.
set -euo pipefail
cd "$(dirname "$0")/.."

wheels=(ruff==0.17.8 mypy==2.5.0 'nanobind==3.1.*' 'numpy==2.4.*' msgpack pytest ipython pandas pyarrow simpy)
folder=$PWD/build/python-tools/venv
wanted="$(python3 --version) ${wheels[*]}"
if [ "$(cat "$folder/contents" 2> /dev/null)" != "$wanted" ]; then
  python3 -m venv --clear "$folder"
  "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary :all: \
    --no-compile "${wheels[@]}" >&2
  echo "$wanted" > "$folder/contents"
fi
echo "$folder/bin/python"
