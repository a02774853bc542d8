#!/usr/bin/env bash
# Installs the build in $1, moves the installation, and builds outside projects against it. They run
# on the GPU if there is one. Further arguments go to CMake.
set -euo pipefail
build=$1
shift
source=$(cd "$(dirname "$0")/../.." && pwd)
folder=$(mktemp -d -t 'ringlet package.XXXXXX')
trap 'rm -rf "$folder"' EXIT
cd "$folder"
export RINGLET_CACHE_DIR=$folder/cache
if [ -n "${RINGLET_REQUIRE_GPU:-}" ]; then export RINGLET_BACKEND=cuda; fi

cmake --install "$build" --prefix "$folder/installed" > /dev/null
mv installed moved
cp -r "$source/examples/counter" "$source/tests/package/project" .
for project in counter project; do
  cmake -S $project -B $project-build -Dringlet_ROOT="$folder/moved" "$@" > /dev/null
  cmake --build $project-build --parallel 4
done

expect() {
  local actual
  actual=$("$1")
  [[ $actual == $2 ]] || { echo "$1 printed '$actual', not '$2'" && exit 1; }
}
expect counter-build/app 'counter 42 reached 5 on c*'
expect project-build/libraries '24 0.5'
expect project-build/only_libraries 24
test ! -e cache
if [ -n "$(find moved -name ringletClusterTargets.cmake)" ]; then expect project-build/ranks led; fi

# A change in a header that an actor's header includes reaches the kernel.
sed -i 's/= 2/= 3/' project/doubler/include/factor.hpp
cmake --build project-build --target compiled_at_start
if [ -e moved/libexec/ringlet-stubgen ]; then
  grep -q 'factor = 3' project-build/compiled_at_start
fi
rm -r project
expect project-build/compiled_at_start 34
if [ "${RINGLET_BACKEND:-}" = cuda ]; then
  ls cache/*.ringlet
  expect project-build/compiled_at_start 34
fi
