#!/usr/bin/env bash
# Runs the fat-tree program, given as $1, as a user would.
set -euo pipefail
program=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

"$program" --k 6 --flows 100 --check --picture times.svg
grep -qF '</svg>' times.svg
RINGLET_NODES=$RINGLET_BACKEND,cpu "$program" --k 4 --flows 30 --check

# Fifteen hosts send to one, so its queue drops packets, and every flow must still complete.
header=source,destination,bytes,start_ns
{ echo $header && seq 15 | sed 's/$/,0,100000,0/'; } > incast.csv
"$program" --k 4 --input incast.csv --check | grep -E '^15 flows .* [1-9][0-9]* drops$'

# One full packet and its acknowledgement cross 2 links in a rack, or 6 through the core. A link takes
# 1,000 ns, plus 1,200 to send the packet or 32 to send the acknowledgement, and a host takes 1,000.
expected="$header,completion_ns\n0,1,1460,0,8464\n0,15,1460,1000000,21392\n"
gives() {
  printf '%b' "$1" > flows.csv
  "$program" --k 4 --input flows.csv --output times.csv
  diff times.csv <(printf '%b' "$expected")
}
gives "$header\n0,1,1460,0\n0,15,1460,1000000\n"
gives '\xEF\xBB\xBFFlows;;;;\r\nNote;Start_ns;Bytes;Src;Dst\r\na;0;1460;0;1\r\n;;;;\r\nb;1E+06;1460.0;0;15\r\n'

# Expects failure with the text $1 for the file $2.
refused() {
  printf '%b' "$2" > bad.csv
  if "$program" --k 4 --input bad.csv 2> err; then echo "accepted: $2" && exit 1; fi
  grep -F -- "bad.csv:$1" err
}
refused "2: the destination '16' is not a plain whole number from 0 to 15" "$header\n0,16,1,0\n"
refused "2: the size '1.000' is not" "$header\n0,1,1.000,0\n"
refused "2: the size '1,000' is not" "$header\n0,1,\"1,000\",0\n"
refused '2: the flow goes from a host to itself' "$header\n3,3,1,0\n"
refused '1: no header names the columns' '0,1,1460,0\n'
refused '1: the table has no flows' "$header\n"
