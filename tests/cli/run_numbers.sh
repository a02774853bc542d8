#!/usr/bin/env bash
# ringlet run gives each number back as it went in, or an error for its line. What it prints, it reads
# back equal.
source "$(dirname "$0")/common.sh"

# The message, the number that is sent, and the answer.
cat > cases <<'CASES'
long|9007199254740993.0|9007199254740993
long|1.700000000123456789e18|1700000000123456789
long|-9223372036854775808|-9223372036854775808
long|-9223372036854775809|out of range
long|9223372036854775808.0|out of range
long|1200e-2|12
long|9007199254740992.5|expected an integer
long|1e-400|expected an integer
long|0e999999999999999999999|0
long|-0|0
unsigned long|18446744073709551615.0|18446744073709551615
unsigned long|18446744073709551616|out of range
unsigned long|-1|out of range
float|1700000256.0|1700000256
float|3.4028235e+38|3.4028235e+38
float|3.4028236e+38|out of range
float|1e-45|1e-45
float|1.00000005960464477539062500001|1.0000001
float|-0|-0
double|-0.0|-0
double|0.1|0.1
double|"NaN"|"NaN"
double|"Infinity"|"Infinity"
float|"-Infinity"|"-Infinity"
float|"nan"|expected a number
double|5e-324|5e-324
double|1.7976931348623157e308|1.7976931348623157e+308
Any|[1700000256.0]|1700000256
Any|[0.10000000149011612]|0.10000000149011612
Any|[9007199254740993.0]|9007199254740993
Any|[-0]|-0
Any|[18446744073709551616]|out of range
CASES
awk -F'|' '$3 ~ /^[-0-9]/ { print $1 "|" ($1 == "Any" ? "[" $3 "]" : $3) "|" $3 }' cases > again
cat again >> cases

awk -F'|' '{ print "{\"actor\":\"Echo\",\"key\":0,\"message\":\"" $1 "\",\"body\":" $2 "}" }' cases > input
"$ringlet" run "$here/numbers.hpp" --capacity 1 < input > output || true
test "$(wc -l < output)" = "$(wc -l < cases)"
while IFS='|' read -r _ _ want <&3; do
  read -r got
  if [[ $want == [-0-9\"]* ]]; then want="*,\"reply\":$want}"; else want="*,\"error\":*$want\"}"; fi
  matches "$got" "$want"
done < output 3< cases
