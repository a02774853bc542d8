#!/usr/bin/env bash
# Installs the Python package from the checkout, from a wheel and from a git URL, each into a new
# virtual environment, and uses it outside the checkout. It builds the library three times.
source "$(dirname "$0")/common.sh"
git clone -q "$source" repository

install_and_run() {
  local name=$1
  python3 -m venv "$name"
  "$name/bin/pip" install --quiet --disable-pip-version-check "$2"
  "$name/bin/python" "$source/bench/python/first_answer.py" > /dev/null
  "$name/bin/ringlet" check "$source/examples/counter/counter.hpp" > /dev/null
  test -f "$name"/lib/python*/site-packages/ringlet/py.typed
  echo "$name works"
}

install_and_run checkout "$source"
checkout/bin/pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir wheels "$source"
install_and_run wheel "$(echo wheels/*.whl)[cuda]"
# With the extra, NVRTC is that of NVIDIA's wheel, unless CUDA_HOME names another.
env -u CUDA_HOME LD_DEBUG=files LD_DEBUG_OUTPUT="$folder/loaded" \
  wheel/bin/ringlet check "$source/examples/counter/counter.hpp" > /dev/null
grep -q 'site-packages/nvidia/cu13/lib/libnvrtc' loaded.*
# A wheel has the shared library, where the build tree has the static one.
wheel/bin/pip install --quiet --disable-pip-version-check pytest
wheel/bin/python -m pytest -q "$source/tests/python/test_processes.py"
install_and_run git "git+file://${folder// /%20}/repository"
