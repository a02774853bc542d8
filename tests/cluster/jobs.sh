#!/usr/bin/env bash
# usage: jobs.sh MEMBER WIDER_MEMBER MPIRUN...
# Each job must end by itself, with the right exit status and output.
set -euo pipefail
member=$1
wider=$2
shift 2
mpirun=("$@")

# usage: expect succeeds|fails TEXT MPIRUN_ARGUMENT...
# Each line of TEXT is a pattern that the output must match.
expect() {
  local outcome=$1 text=$2 status=0 missing='' output pattern
  shift 2
  output=$(timeout 60 "${mpirun[@]}" "$@" 2>&1) || status=$?
  while read -r pattern; do grep -qE "$pattern" <<< "$output" || missing=yes; done <<< "$text"
  if [ $status = 124 ] || { [ "$outcome" = succeeds ] && [ $status != 0 ]; } ||
     { [ "$outcome" = fails ] && [ $status = 0 ]; } || [ -n "$missing" ]; then
    echo "mpirun $*: status $status, and expected that it $outcome with '$text'" && echo "$output" && exit 1
  fi
}

# With -pmi-port, MPICH's launcher sets PMI_PORT and PMI_ID, and no rank.
[ "$("$member" started)" = 'MPI does not run' ]
[ "$(PMI_ID=0 timeout 60 "$member" started)" = 'MPI runs' ]

expect succeeds '^1 nodes, the last in this process' -n 1 "$member"
expect succeeds '^3 nodes, the last in another process' -n 3 "$member"
expect succeeds '^4 programs ran' -n 4 "$member" own
expect succeeds '^run returned' -n 2 "$member" outlives
expect fails 'caught: .*MPI_THREAD_SERIALIZED' -n 2 "$member" single
expect fails 'caught: rank 2 was built from other definitions .*the actor Witness differs' -n 2 "$member" : -n 1 "$wider"
expect fails 'caught: .*on rank 2: a handler threw: on purpose' -n 3 "$member" throws
# The launcher reports this one: Open MPI's in the first form, and MPICH's in the second.
expect fails 'rank 2 .* exited on signal 9|EXIT STRING: Killed \(signal 9\)' -n 3 "$member" killed
expect fails 'rank 2 is lost: it has been silent' -n 3 "$member" frozen
expect fails 'handler_deadline, 0.1 s: Witness.* handling Sleep on rank 2
              the program returned
              a handler on rank 2 has outlasted the program' -n 3 "$member" stuck

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir "$folder/stale"
printf '#include <ringlet/actor.hpp>\nstruct New { void on(int) {} };\nRINGLET_ACTOR(New, int);\n' > "$folder/new.hpp"
sed s/int/long/g "$folder/new.hpp" > "$folder/stale/new.hpp"
expect succeeds 'the program returned' -n 2 -wdir "$folder" "$member" reload
expect fails "caught: on rank 1: the header .*new.hpp' is missing, or differs" \
  -n 1 -wdir "$folder" "$member" reload : -n 1 -wdir "$folder/stale" "$member"
