#!/usr/bin/env bash
# Checks the layering that docs/architecture.md describes. The argument is a C++ compiler.
set -euo pipefail
cd "$(dirname "$0")/.."

# From the lowest level to the highest. A file belongs to the first pattern that it matches, and may
# include only files of its own level or of a lower one.
public=include/ringlet
values='address|buffer|dead_letters|notices|phase|pool|promise|reduce|supervision|text|tick|time|topic|traits|views'
levels=(
  "$public/(detail/wire/|[a-z_]+\.cuh)"
  "$public/(detail/types/|($values)\.hpp)"
  "$public/detail/node/"
  "$public/(containers/|(actor|containers|context|random|team)\.hpp)"
  "$public/detail/dispatch/"
  "$public/detail/reflection/"
  "$public/(detail/host/|gpu/|testing/|[a-z_]+\.hpp)"
  actors/
  device/{common,ingress,egress,links,scheduler}/
  src/{support,toolkit/{cuda,compiler,launcher,graph},declarations,generator}/
  src/mailbox/{common,registry,losses,reply,send,jobs,receive}/
  src/{mailbox,backend,runtime,dynamic,cluster,cli}/
)
last_level_for_handlers=3

status=0
complain() { echo "$*" && status=1; }

declare -A level
while read -r file; do
  for i in "${!levels[@]}"; do
    if [[ $file =~ ^${levels[i]} ]]; then level[$file]=$i && continue 2; fi
  done
  complain "$file belongs to no level"
done < <(find include actors device src -name '*.[ch]pp' -o -name '*.cuh')

# Prints a line for each #include of one of the project's files: the including file and that one.
inclusions() {
  grep -HE '^#include ("[a-z]+/|<ringlet/)' "${!level[@]}" | sed -E '
    s,:#include <ringlet/((actors|device)/[^>]*)>.*, \1,
    s,:#include <([^>]*)>.*, include/\1,
    s,:#include "([^"]*)".*, src/\1,'
}

while read -r file included; do
  if [[ ! -v level[$included] ]]; then
    complain "$file includes $included, which does not exist"
  elif ((level[$included] > level[$file])); then
    complain "$file includes $included, which is on a higher level"
  fi
done < <(inclusions)
inclusions | tsort > /dev/null || complain "those files include each other"

if grep -rnE '#include <(cuda\.h|fmt|spdlog|msgpack|nlohmann)' include actors device; then
  complain "only src/ may include the libraries that Ringlet hides"
fi

# An actor's header gets neither the dispatch code nor the host's API.
for_handlers=$("$1" -std=c++20 -Iinclude -MM -x c++ $public/actor.hpp | grep -oE "$public/[^ ]+")
for file in $for_handlers; do
  if ((level[$file] > last_level_for_handlers)) || [[ $file == */lease.hpp ]]; then
    complain "<ringlet/actor.hpp> pulls in $file, which no handler needs"
  fi
done
exit $status
