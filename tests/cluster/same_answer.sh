#!/usr/bin/env bash
# usage: same_answer.sh RANKS PATTERN PROGRAM [ARGUMENT...] -- MPIRUN...
# What the pattern matches in the program's output must be the same alone and on that many ranks.
set -euo pipefail
ranks=$1
pattern=$2
shift 2
command=()
while [ "$1" != -- ]; do command+=("$1") && shift; done
shift

alone=$("${command[@]}" | grep -oE "$pattern")
output=$("$@" -n "$ranks" "${command[@]}" 2>&1) || { echo "status $?, after: $output" && exit 1; }
echo "$output"
grep -qF "$ranks nodes of" <<< "$output"
[ "$(grep -oE "$pattern" <<< "$output")" = "$alone" ] || { echo "but alone: $alone" && exit 1; }
