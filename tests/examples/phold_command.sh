#!/usr/bin/env bash
# Runs the phold program, given as $1. The expected lines are from another engine.
set -euo pipefail
program=$1
prints() { "$program" "${@:2}" | diff - <(printf '%b' "$1"); }

small='events 364335 digest dd14f63ac5d2a7e0\n'
prints "${small}equal to the sequential run\n" --check 1000 4 100 1000 90 100000 1
RINGLET_NODES=$RINGLET_BACKEND,cpu prints "$small" 1000 4 100 1000 90 100000 1
prints 'events 11898723 digest b54f39899cdca3e6\n' 16384 16 100 1000 90 50000 1
prints 'events 0 digest 0000000000000000\n' 10 4 100 1000 90 0 1

status=0
"$program" 1000 4 0 1000 90 100000 1 2> >(grep -F LOOKAHEAD) || status=$?
test $status = 2
