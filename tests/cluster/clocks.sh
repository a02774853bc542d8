#!/usr/bin/env bash
# usage: clocks.sh MEMBER MPIRUN...
# A timer on a parked rank must fire when the ranks' steady clocks are a day apart, in either
# direction. It exits with 77, for a skip, if it cannot make a time namespace.
set -euo pipefail
member=$1
shift
ahead=(unshare --time --monotonic 86400 --fork)
"${ahead[@]}" true || { echo 'skipped: cannot make a time namespace' && exit 77; }

timeout 60 "$@" -n 1 "${ahead[@]}" "$member" timer : -n 1 "$member" timer | grep '^the timer fired'
timeout 60 "$@" -n 1 "$member" timer : -n 1 "${ahead[@]}" "$member" timer | grep '^the timer fired'
