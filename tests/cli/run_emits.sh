#!/usr/bin/env bash
# ringlet run prints what actors send to the Recipient fields of their states.
source "$(dirname "$0")/common.sh"

line() { printf '{"actor":"Panel","key":%s,"message":"%s","body":%s}\n' "$@"; }
long=$(printf '%20000s' '' | tr ' ' x)
{
  line 0 Light '[0,1]' '"spare"' Light '[1,2]'
  line 0 Note '{"text":"\"é\"\n\\","level":"hot"}' 0 Note "{\"text\":\"$long\"}"
  line 0 Sign '{}' 0 Consult '[true]' 1 Consult '[false]'
} > input
"$ringlet" run "$here/plant.hpp" --capacity 2 < input > output 2> err

emitted() { printf '{"actor":"plant::Panel","field":"%s","message":"plant::%s","body":%s}\n' "$@"; }
{
  echo '{"line":1,"reply":60}' && echo '{"line":2,"reply":60}'
  emitted 'lamps[0][1].beats' Beat '{}' 'lamps[1][2].beats' Beat '{}'
  emitted notes Note '{"text":"\"é\"\n\\","level":"hot"}' notes Note "{\"text\":\"$long\",\"level\":null}"
  emitted signatures Signed '{"by":null,"number":4},"warning":"ringlet::Ref<plant::Panel> has no JSON form"'
  emitted oracle Alarm '{"number":1,"level":"warm"}'
  emitted outcomes Outcome '{"text":"ringlet run prints this message, and cannot answer it"}'
  emitted outcomes Outcome '{"text":"asked"}' outcomes Outcome '{"text":"acknowledged"}'
} > expected
diff <(sort output) <(sort expected)
matches "$(cat err)" ''

# A message is printed as it comes, with the input still open.
rm input
mkfifo input
"$ringlet" run "$here/../../examples/counter/counter.hpp" --capacity 8 < input > output &
exec 3> input
echo '{"actor":"Counter","key":7,"message":"Add","body":{"amount":5}}' >&3
await output '{"actor":"Counter","field":"watch.listener","message":"Alert","body":{"index":7,"total":5}}'
exec 3>&-
ends_with 0
