#!/usr/bin/env bash
# Restored actors go on emitting, even if their fields were null when they were saved.
source "$(dirname "$0")/common.sh"

run=("$ringlet" run "$here/sirens.hpp" --capacity 2)
printf '{"actor":"%s","key":%s,"message":"Sound","body":[1]}\n' Siren 7 Bell 0 Bell '"spare"' > input
# Each of those three has counted to $1. Further arguments are other wails.
expect_wails() {
  diff <(grep -v reply output | sort) \
    <(printf '{"actor":"%s","field":"wails","message":"Wail","body":{"number":%s}}\n' Siren "$1" Bell "$1" Bell "$@" | sort)
}

"${run[@]}" --no-emit --checkpoint saved < input > output
matches "$(cat output)" '{"line":1,"reply":1}'
"${run[@]}" --restore saved --checkpoint saved < input > output
expect_wails 2
"${run[@]}" --restore saved < input > output 2> err
expect_wails 3
matches "$(cat err)" ''

# Release 0.1.0 wrote this from the same three lines. A key that is new is wired too.
echo '{"actor":"Siren","key":8,"message":"Sound","body":[1]}' >> input
"${run[@]}" --restore "$here/sirens-version-1.checkpoint" < input > output
expect_wails 2 Siren 1

sed 's/std::uint32_t number;/float number;/' "$here/sirens.hpp" | sed 's/Wail{count}/Wail{1}/' > changed.hpp
RINGLET_BACKEND=cpu refused 1 'the field number was uint32, and is float32' run changed.hpp --restore saved
