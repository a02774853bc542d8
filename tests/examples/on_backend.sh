#!/usr/bin/env bash
# usage: on_backend.sh GPU_PROBE NEEDS BACKEND COMMAND...
# Runs the command on that backend. If NEEDS is cuda and the probe's GPU test is skipped, it exits
# with 77, for a skip.
set -euo pipefail
probe=$1
needs=$2
export RINGLET_BACKEND=$3
shift 3
if [ "$needs" = cuda ]; then
  report=$("$probe" --gtest_filter='SmallKernel.*/cuda*') || { echo "$report" && exit 1; }
  if grep -F '[  SKIPPED ]' <<< "$report"; then exit 77; fi
fi
exec "$@"
