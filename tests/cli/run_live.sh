#!/usr/bin/env bash
# ringlet run in a pipe: it answers each line before the next, reloads, and saves on SIGTERM.
source "$(dirname "$0")/common.sh"

write_header() {
  cat > next.hpp <<HEADER
#include <ringlet/actor.hpp>
struct Counter {
  $1 total = 0;
  long on(long amount) { return total += amount * $2; }
};
RINGLET_ACTOR(Counter, long);
${3:-}
HEADER
  mv next.hpp counter.hpp
}

# Sends the actor $1 the number $2, and expects the answer $3.
ask() {
  echo "{\"actor\":\"$1\",\"key\":0,\"message\":\"long\",\"body\":$2}" >&3
  read -r -t 100 answer <&4
  matches "$answer" "{\"line\":*,\"reply\":$3}"
}

write_header long FACTOR
mkfifo input output
"$ringlet" run counter.hpp -D FACTOR --watch --checkpoint saved < input > output 2> err &
exec 3> input 4< output
ask Counter 5 5
write_header long oops
await err 'not reloaded, and the old code runs on'
ask Counter 1 6
write_header long 100 'struct Echo { long on(long n) { return n; } }; RINGLET_ACTOR(Echo, long);'
await err 'ringlet: reloaded Counter, Echo'
ask Counter 1 106
ask Echo 3 3

kill $!
ends_with 143
"$ringlet" inspect saved | grep -c '^actor ' | grep -qx 2
