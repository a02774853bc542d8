#!/usr/bin/env bash
# No emitted message is lost to a reader that is slow, stalled or gone.
source "$(dirname "$0")/common.sh"

run=("$ringlet" run "$here/sirens.hpp" --capacity 2)
sound() { echo "{\"actor\":\"Siren\",\"key\":0,\"message\":\"Sound\",\"body\":[$1]}"; }
numbers() { sed -n 's/^{"actor":"Siren","field":"wails","message":"Wail","body":{"number":\([0-9]*\)}}$/\1/p' "$@"; }
mkfifo input pipe

# While nothing is read, the input waits, and for longer than --timeout. The lines hold 40 MB.
words() { yes "{\"actor\":\"Siren\",\"key\":0,\"message\":\"Words\",\"body\":[\"$(printf '%4000s' '')\"]}" | head -n 10000 || true; }
"${run[@]}" --timeout 2 < input > pipe &
command=$!
exec 3> input 4< pipe
{ words && touch written; } >&3 &
exec 3>&-
read -r -N 1 <&4
sleep 4
test ! -e written
matches "$(grep -c '"field":"words","message":"Words","body":{"text":" *"}}$' <&4)" 10000
wait $command
exec 4<&-

# Starts a run that emits far more than the pipe holds, and reads its first line.
stall() {
  "${run[@]}" "$@" < input > pipe 2> err &
  exec 3> input 4< pipe
  { sound 5000 && echo '{"actor":"Siren","key":0,"message":"Words","body":["last"]}'; } >&3
  # These are more than a pipe and a read hold, so both lines have been sent once they are written.
  head -c 300000 /dev/zero | tr '\0' '\n' >&3
  read -r first <&4
  echo "$first" > output
}

# After a signal, the checkpoint has what the pipe had no room for.
stall --checkpoint saved
kill $!
ends_with 143
cat <&4 >> output
exec 3>&- 4<&-
grep -qx 'ringlet: the checkpoint has emitted messages, which --restore will print' err
sound 1 | "${run[@]}" --restore saved >> output
diff <(numbers output) <(seq 5001)
matches "$(grep -c '"body":{"text":"last"}}$' output)" 1

# With no checkpoint, the command says how many are missing.
stall
kill $!
ends_with 143
cat <&4 >> output
exec 3>&- 4<&-
grep -qx "ringlet: $((5001 - $(grep -c '^{"actor"' output))) of the emitted messages were not printed" err

# So it does when the reader goes away.
stall
exec 4<&-
ends_with 1
exec 3>&-
grep -q '^ringlet: [0-9]* of the emitted messages were not printed' err
grep -qx 'ringlet: standard output could not be written: Broken pipe' err
