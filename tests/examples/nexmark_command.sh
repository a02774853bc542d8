#!/usr/bin/env bash
# Runs the nexmark program, given as $1, with small windows, with large ones, and on two nodes.
set -euo pipefail
program=$1
all_equal() { test "$("$program" "$@" | grep -cE ' [1-9][0-9]* rows, equal to the sequential run')" = 4; }

all_equal --records 20000 --rate 100 --threads 3
all_equal --records 1000000 --rate 200000 --seed 2
RINGLET_NODES=$RINGLET_BACKEND,cpu all_equal --records 100000 --rate 5000
