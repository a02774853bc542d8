#!/usr/bin/env bash
# usage: fuzz.sh BUILD_FOLDER SECONDS [READER...]
# Runs each fuzzer, by default all that were built, from the tests' corpus. What they add to it, and
# any input that fails, stays in the build folder.
set -euo pipefail
build=$1
seconds=$2
shift 2
corpus=$(dirname "$0")/../tests/fuzz/corpus
if [ $# -eq 0 ]; then set -- $(cd "$build/bin" && ls -d fuzz-* | sed 's/^fuzz-//'); fi

for reader in "$@"; do
  mkdir -p "$build/corpus/$reader"
  "$build/bin/fuzz-$reader" "$build/corpus/$reader" "$corpus/$reader" -max_total_time="$seconds" \
    -malloc_limit_mb=64 -timeout=10 -artifact_prefix="$build/$reader-" -verbosity=0 -print_funcs=0 -print_final_stats=1
done
