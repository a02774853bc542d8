#!/usr/bin/env bash
# usage: check.sh MODEL.pml
# Searches every state of the model, which must have no error. Then it switches on each of the
# model's planted bugs, and each must give one.
set -euo pipefail
command -v spin > /dev/null || { echo "spin is not installed" && exit 77; }
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$1" "$folder/model.pml"
cd "$folder"

search() {
  spin -DPLANTED="$1" -a model.pml
  gcc -w "$2" -DSAFETY -DNOFAIR -DMEMLIM=2048 -o pan pan.c
  ./pan -m3000000 -w"$3" > report
  if grep -E 'depth too small|MEMLIM|out of memory' report; then exit 1; fi
}

search 0 -O1 23
grep -q 'errors: 0$' report && ! grep -q 'not completed' report || { cat report && exit 1; }
grep -o '[0-9.e+]* states, stored' report
# A statement that never runs is a part of the protocol that was not checked.
if grep -E '^\s+model.pml:' report | grep -vF '"-end-"'; then echo "these never ran" && exit 1; fi

bugs=$(sed -n 's/^#define \([A-Z_]*\) (PLANTED == \([0-9]*\)).*/\2 \1/p' model.pml)
while read -r number name; do
  search "$number" -O0 20
  grep -q 'errors: 1$' report || { echo "the planted bug $name was not found" && exit 1; }
  echo "$name: $(sed -n 's/^pan:1: //p' report)"
done <<< "$bugs"
