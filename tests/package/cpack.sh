#!/usr/bin/env bash
# Makes a package of the build in $1, unpacks it, and builds against that: examples/counter, and
# what its ringlet command makes. Further arguments go to CMake.
source "$(dirname "$0")/common.sh"
cpack --config "$1/CPackConfig.cmake" -G TGZ -B packages > /dev/null
shift
mkdir prefix
tar -xf packages/ringlet-*.tar.gz -C prefix --strip-components 1

cmake -S "$source/examples/counter" -B counter -Dringlet_ROOT="$folder/prefix" "$@" > /dev/null
cmake --build counter --parallel 2
expect_counter counter/app

prefix/bin/ringlet new my-shop
cmake -S my-shop -B my-shop/build -DCMAKE_BUILD_TYPE=Debug "$@" > /dev/null
cmake --build my-shop/build --parallel 4
expect my-shop/build/my-shop 'counter 42 reached 5 on *'
ctest --test-dir my-shop/build --no-tests=error
