#!/usr/bin/env bash
# The arguments are programs whose embedded kernels have large handlers. No lambda of Program may be
# a function of its own there, for the reason given at RINGLET_DETAIL_INLINE_LAMBDA.
set -euo pipefail
for program in "$@"; do
  # A function is part of its kernel, or has a section of its own under --Ofast-compile.
  functions=$(grep -aoP '(\$|\.text\.)\K_Z\w+' "$program")
  grep -q '^_ZN7ringlet6detail' <<< "$functions"
  if grep -m 1 '^_ZZN7ringlet6detail7Program' <<< "$functions"; then exit 1; fi
done
