#!/usr/bin/env bash
# ringlet run names fields and enumerators, in fixed-size and packed messages alike. What it prints,
# it reads back equal.
source "$(dirname "$0")/common.sh"

# The actor and the message, the body that is sent, and the answer or the error.
cat > cases <<'CASES'
Counter Rating|[-1,-1,18446744073709551615,[true,false],1500,[]]|{"level":"low","narrow":"low","wealth":"rich","doors":["open","shut"],"age":1500,"nothing":{}}
Counter Rating|{"level":"top","narrow":-2,"wealth":7}|{"level":"high","narrow":-2,"wealth":7,"doors":["shut","shut"],"age":0,"nothing":{}}
Counter Rating|{"level":"High"}|body.level: shop::Level has no enumerator 'High'; it has low, fair, high, top
Counter Rating|{"level":128}|body.level: the number is out of range
Counter Rating|{"narrow":"high"}|body.narrow: the number is out of range
Counter Hiding|[1,2]|[1,2]
Counter Hiding|{"amount":1}|body: expected an array, since the fields of shop::Hiding lack names of their own
Account Review|[[[-1,"é"],[5,"abc"],[null,""]],{"100":true,"low":"shut","-7":"open"},{"type":-1,"data":[9]}]|{"marks":[{"level":"low","code":"é"},{"level":5,"code":"abc"},{"level":null,"code":""}],"doors":{"high":"open","low":"shut","-7":"open"},"seal":{"type":-1,"data":[9]}}
Account Review|{"doors":{"middling":"open"}}|body.doors.middling: shop::Level has no enumerator 'middling'; it has low, fair, high, top
Account Review|{"seal":[1,[]]}|body.seal: expected an object with type and data
CASES
awk -F'|' '$3 !~ /^body/ { print $1 "|" $3 "|" $3 }' cases > again
cat again >> cases

while IFS='|' read -r names body want; do
  echo "{\"actor\":\"${names% *}\",\"key\":\"k\",\"message\":\"${names#* }\",\"body\":$body}" >&3
  if [[ $want == body* ]]; then echo "{\"error\":\"$want\"}"; else echo "{\"reply\":$want}"; fi
done < cases 3> input > expected
"$ringlet" run "$here/shop.hpp" --capacity 1 < input > output || true
# The members of a Map come in any order.
sorted() { python3 -m json.tool --json-lines --sort-keys --compact; }
diff <(sed 's/"line":[0-9]*,//' output | sorted) <(sorted < expected)
test "$(wc -l < output)" = "$(wc -l < cases)"
