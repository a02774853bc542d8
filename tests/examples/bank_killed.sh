#!/usr/bin/env bash
# usage: bank_killed.sh BANK
# Kills the bank at random moments after a checkpoint, and expects each run that gets to its end to
# have the balances of an undisturbed one.
set -euo pipefail
bank=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
file=$work/bank.checkpoint
RANDOM=1

expected=$("$bank" | grep ^balances)
resumed=0
finished=0
for _ in $(seq 60); do
  before=$(stat -c %i.%y "$file" 2> /dev/null || true)
  "$bank" --checkpoint "$file" > "$work/out" &
  if [ "$resumed" -lt 6 ]; then
    while kill -0 $! 2> /dev/null && [ "$(stat -c %i.%y "$file" 2> /dev/null)" = "$before" ]; do sleep 0.002; done
    sleep "0.0$((RANDOM % 3))$((RANDOM % 10))"
    kill -KILL $! 2> /dev/null || true
  fi
  status=0
  wait $! 2> /dev/null || status=$?
  if grep -qE '^restored +[1-9][0-9]* transfers sent, [1-9]' "$work/out"; then resumed=$((resumed + 1)); fi
  if [ $status = 137 ]; then continue; fi
  if [ $status != 0 ] || [ "$(grep ^balances "$work/out")" != "$expected" ]; then
    echo "status $status, and not $expected:" && cat "$work/out" && exit 1
  fi
  finished=$((finished + 1))
  if [ "$resumed" -ge 6 ]; then echo "$resumed restores in mid-run; $finished runs ended with $expected" && exit 0; fi
  rm -f "$file"
done
echo "only $resumed runs went on from the middle" && exit 1
