#!/usr/bin/env bash
# usage: on_backend.sh GPU_PROBE BACKEND COMMAND...
# Runs the command on that backend. Exits with 77, for a skip, where the probe's GPU test is skipped.
set -euo pipefail
probe=$1
export RINGLET_BACKEND=$2
shift 2
if [ "$RINGLET_BACKEND" = cuda ]; then
  report=$("$probe" --gtest_filter='*/cuda*') || { echo "$report" && exit 1; }
  if grep -F '[  SKIPPED ]' <<< "$report"; then exit 77; fi
fi
exec "$@"
