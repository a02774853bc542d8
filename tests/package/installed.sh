#!/usr/bin/env bash
# Installs the build in $1, moves the installation, and builds outside projects against it. Further
# arguments go to CMake.
source "$(dirname "$0")/common.sh"
cmake --install "$1" --prefix "$folder/installed" > /dev/null
shift
mv installed moved
cp -r "$source/examples/counter" "$source/tests/package/project" .
for project in counter project; do
  cmake -S $project -B $project-build -Dringlet_ROOT="$folder/moved" "$@" > /dev/null
  cmake --build $project-build --parallel 4
done

mv counter-build/app .
rm -r counter counter-build
expect_counter ./app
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
rm -rf project moved cache
expect project-build/compiled_at_start 34
if [ "${RINGLET_BACKEND:-}" = cuda ]; then
  ls cache/*.ringlet
  expect project-build/compiled_at_start 34
fi
