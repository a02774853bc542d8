# For the tests of outside projects. Each works in a new folder, and runs on the GPU if there is one.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
folder=$(mktemp -d -t 'ringlet package.XXXXXX')
trap 'rm -rf "$folder"' EXIT
trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
cd "$folder"
export RINGLET_CACHE_DIR=$folder/cache
if [ -n "${RINGLET_REQUIRE_GPU:-}" ]; then export RINGLET_BACKEND=cuda; fi

expect() {
  local actual
  actual=$("$1")
  [[ $actual == $2 ]] || { echo "$1 printed '$actual', not '$2'" && exit 1; }
}

# examples/counter runs with nothing of the toolkit, and compiles nothing.
expect_counter() {
  rm -rf cache  # the build has filled it
  LD_DEBUG=files LD_DEBUG_OUTPUT=$folder/loaded expect "$1" "counter 42 reached 5 on ${RINGLET_BACKEND:-c*}"
  grep -q libstdc++ loaded.*
  if grep -E 'libnvrtc|libcudart' loaded.*; then exit 1; fi
  test ! -e cache
}
