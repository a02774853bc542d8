#!/usr/bin/env bash
# ringlet run in a pipe: it answers each line before the next, reloads, and saves on SIGTERM.
source "$(dirname "$0")/common.sh"

write_header() {
  cat > next.hpp <<HEADER
#include <ringlet/actor.hpp>
enum class Sign { $signs };
struct Change { $amount_type amount; Sign sign; };
struct Counter {
  ringlet::Recipient<Change> changes;
  $1 total = 0;
  long on(ringlet::Context<Counter>& ctx, long amount) {
    if (amount < 0) { $on_negative; }
    return total += amount * $2;
  }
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

signs=plus amount_type=long on_negative=
write_header long FACTOR
mkfifo input output
"$ringlet" run counter.hpp -D FACTOR --watch --checkpoint saved < input > output 2> err &
exec 3> input 4< output
ask Counter 5 5
write_header long oops
await err 'not reloaded, and the old code runs on'
ask Counter 1 6
echo_actor='struct Echo { long on(long n) { return n; } }; RINGLET_ACTOR(Echo, long);'
write_header long 100 "$echo_actor"
await err 'ringlet: reloaded Counter, Echo'
ask Counter 1 106
ask Echo 3 3

# A reload may start to use a field and add an enumerator, but not change what is emitted.
signs='plus, minus' on_negative='ctx.tell(changes, Change{static_cast<decltype(Change::amount)>(amount), Sign::minus})'
more_actors="$echo_actor struct Idle { void on(long) {} }; RINGLET_ACTOR(Idle, long);"
write_header long 100 "$more_actors"
await err 'ringlet: reloaded Counter, Echo, Idle'
amount_type=double
write_header long 1000 "$more_actors"
await err 'the emitted message Change has changed: the field amount was int64, and is float64'
echo '{"actor":"Counter","key":0,"message":"long","body":-1}' >&3
head -n 2 <&4 | sort > both
diff both - <<'JSON'
{"actor":"Counter","field":"changes","message":"Change","body":{"amount":-1,"sign":"minus"}}
{"line":5,"reply":6}
JSON

kill $!
ends_with 143
"$ringlet" inspect saved | grep -c '^actor ' | grep -qx 2
