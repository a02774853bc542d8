#!/usr/bin/env bash
# The arguments are programs whose embedded kernels have large handlers. No lambda of Program may be
# a function of its own there, for the reason given at RINGLET_DETAIL_INLINE_LAMBDA.
set -euo pipefail
for program in "$@"; do
  functions=$(grep -aoE '\$_Z[A-Za-z0-9_]+' "$program")
  grep -q '^\$_ZN7ringlet6detail' <<< "$functions"
  if grep -m 1 '^\$_ZZN7ringlet6detail7Program' <<< "$functions"; then exit 1; fi
done
