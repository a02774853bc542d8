#!/usr/bin/env bash
# ringlet run on lines.txt, where a line that starts with > is the answer to the one before it. Then
# it goes on from that run's checkpoint, with input as Windows saves it.
source "$(dirname "$0")/common.sh"

grep -v '^> ' "$here/lines.txt" > input
awk '/^> / { print "{\"line\":" n "," substr($0, 3) "}"; next } { ++n }' "$here/lines.txt" > expected
status=0
"$ringlet" run "$here/shop.hpp" --capacity 20 --checkpoint saved --metrics metrics --trace trace < input > output || status=$?
test $status = 1
while read -r want <&3; do
  read -r got
  matches "$got" "$want"
done < output 3< expected
test "$(wc -l < output)" = "$(wc -l < expected)"
grep -qx "ringlet_node_info{node=\"0\",backend=\"$RINGLET_BACKEND\",.*" metrics
grep -qxF 'ringlet_actor_handled_total{node="0",actor="shop::Gate"} 3' metrics
grep -q '"name":"shop::Account: shop::Order".*"actor":"ann"' trace

"$ringlet" inspect saved > description
grep -A5 -x 'actor shop::Account, 8 bytes' description | grep -qx '  keyed group with 1 living, and room for 20'
grep -qx '  pool with 2 living, and room for 20' description

{
  printf '\xef\xbb\xbf'
  printf '{"actor":"%s","key":%s,"message":"Total"}\r\n' Counter 7 Counter '"seven"' Account '"ann"'
  printf '\r\n'
  head -c 16777217 /dev/zero | tr '\0' ' '
  printf '\r\n{\0}\0\r\n'
  seq -f '{"actor":"Starter","key":%g,"message":"int","body":0}' 21
  printf '{"actor":"Starter","key":1,"message":"int","body":1}'
} > input
"$ringlet" run "$here/shop.hpp" --restore saved < input > output || true
diff <(grep -v '"reply":1}' output) - <<'JSON'
{"line":1,"reply":7}
{"line":2,"reply":-3}
{"line":3,"reply":4}
{"line":5,"error":"the line has over 16 MiB"}
{"line":6,"error":"not JSON in UTF-8: byte 2 is zero"}
{"line":7,"reply":11}
{"line":27,"error":"there is no room for another shop::Starter; raise --capacity, which a restored group does not follow"}
{"line":28,"reply":12}
JSON

# The input never ends, and nobody reads the output.
yes '{"actor":"Counter","key":7,"message":"Total"}' | "$ringlet" run "$here/shop.hpp" --checkpoint late 2> err | head -n 1 || true
grep -q 'standard output could not be written' err
"$ringlet" inspect late | grep -c '^actor shop::Counter' > /dev/null
