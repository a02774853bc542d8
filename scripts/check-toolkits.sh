#!/usr/bin/env bash
# usage: check-toolkits.sh RINGLET FOLDER
# Compiles actors with the oldest and the newest NVRTC, nvJitLink and CCCL that Ringlet supports, and
# Ringlet's calls of the driver with their cuda.h. They come from NVIDIA's wheels, and are kept in
# FOLDER.
set -euo pipefail
ringlet=$(realpath "$1")
folder=$(realpath -m "$2")
cd "$(dirname "$0")/.."

oldest=(nvidia-cuda-{nvrtc,cccl,runtime}-cu12=='12.8.*' nvidia-nvjitlink-cu12=='12.8.*')
newest=(nvidia-cuda-{nvrtc,cccl,runtime,crt} nvidia-nvjitlink)

# Lays the wheels $2... out as one toolkit in the folder $1.
install_toolkit() {
  local home=$1 part
  shift
  python3 -m pip install --quiet --disable-pip-version-check --root-user-action ignore --no-deps \
    --only-binary :all: --upgrade --target "$home/wheels" "$@"
  for part in "$home"/wheels/nvidia/*/{include,lib}; do
    if [ -d "$part" ]; then cp -rlf "$part" "$home"; fi
  done
}

check_toolkit() {
  local home=$folder/$1 header
  rm -rf "$home"
  install_toolkit "$home" "${@:2}"
  echo "With $(cd "$home/wheels" && echo *{nvrtc,cccl}*.dist-info | sed s/.dist-info//g):"
  cat src/toolkit/cuda/{context,driver,handles,nvrtc}.cpp src/toolkit/graph/*.cpp |
    "${CXX:-c++}" -std=c++20 -fsyntax-only -Iinclude -Isrc -isystem "$home/include" -x c++ -
  for header in tests/actors/{packers,teams}.hpp tests/library/{algorithms,maths,values}.hpp; do
    CUDA_HOME=$home RINGLET_CACHE_DIR=$home/cache "$ringlet" check "$header" | tail -n 2
  done
}

mkdir -p "$folder"
check_toolkit oldest "${oldest[@]}" > "$folder/oldest.log" 2>&1 &
first=$!
check_toolkit newest "${newest[@]}" > "$folder/newest.log" 2>&1 &
second=$!
status=0
wait "$first" || status=$?
wait "$second" || status=$?
cat "$folder"/{oldest,newest}.log
exit "$status"
