#!/usr/bin/env bash
# usage: install-packages.sh GROUP...
# Installs the Debian or Ubuntu packages that the groups need and the machine lacks. The groups are
# build, python, test, mpich, bench, fuzz, plots, docs, wheels and lint. The CUDA toolkit is left to you:
# without it, the build is CPU-only.
set -euo pipefail

missing=()

need_program() { command -v "$1" > /dev/null || missing+=("$2"); }

need_pip() { python3 -m pip --version > /dev/null 2>&1 || missing+=(python3-pip); }

# Headers count wherever CMake would look: the system's prefixes, and those in CMAKE_PREFIX_PATH.
need_header() {
  local prefix prefixes
  IFS=: read -ra prefixes <<< "${CMAKE_PREFIX_PATH:-}:/usr/local:/usr"
  for prefix in "${prefixes[@]}"; do
    if [ -e "$prefix/include/$1" ]; then return; fi
  done
  missing+=("$2")
}

for group in "$@"; do
  case $group in
    build)
      need_program "${CXX:-g++}" g++
      need_program cmake cmake
      need_program ninja ninja-build
      need_program pkg-config pkgconf
      need_header fmt libfmt-dev
      need_header spdlog libspdlog-dev
      need_header concurrentqueue libconcurrentqueue-dev
      need_header msgpack.hpp libmsgpack-cxx-dev
      need_header xxhash.h libxxhash-dev
      need_header nlohmann nlohmann-json3-dev
      need_header CLI libcli11-dev
      need_header httplib.h libcpp-httplib-dev
      need_header elfutils/libdw.h libdw-dev
      ;;
    test)
      need_header gtest libgtest-dev
      need_header gmock libgmock-dev
      need_header glm libglm-dev
      need_program git git
      need_program spin spin
      need_program mpirun openmpi-bin
      need_program mpicxx libopenmpi-dev
      need_program ip iproute2
      need_program python3 python3
      ;;
    mpich)
      # Open MPI has the higher priority among the alternatives, so it stays mpirun and mpicxx.
      need_program mpiexec.mpich mpich
      need_program mpicxx.mpich libmpich-dev
      ;;
    bench)
      need_header benchmark libbenchmark-dev
      need_header caf libcaf-dev
      ;;
    fuzz)
      need_program clang++-22 clang-22
      compgen -G '/usr/lib/llvm-22/lib/clang/22/lib/*/libclang_rt.fuzzer*' > /dev/null || missing+=(libclang-rt-22-dev)
      ;;
    plots)
      python3 -c 'import matplotlib' 2> /dev/null || missing+=(python3-matplotlib)
      ;;
    docs)
      need_program doxygen doxygen
      need_program python3 python3
      ;;
    python)
      need_program python3 python3
      python3 -c 'import ensurepip' 2> /dev/null || missing+=(python3-venv)
      python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2> /dev/null ||
        missing+=(python3-dev)
      ;;
    wheels)
      need_pip
      ;;
    lint)
      need_program git git
      need_program clang-format-14 clang-format-14
      need_program clang-tidy-22 clang-tidy-22
      ;;
    *) echo "install-packages.sh: no group is named $group" >&2 && exit 2 ;;
  esac
done
if [ ${#missing[@]} -eq 0 ]; then exit 0; fi

if ! command -v apt-get > /dev/null; then
  echo "Install these, or your system's equivalents, and try again: ${missing[*]}" >&2
  exit 1
fi
echo "Installing missing packages with apt-get: ${missing[*]}"
as_root=()
if [ "$(id -u)" -ne 0 ]; then as_root=(sudo); fi
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
