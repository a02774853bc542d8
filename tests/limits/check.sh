#!/usr/bin/env bash
# usage: check.sh COMPILER
set -euo pipefail
cd "$(dirname "$0")"
compile() { "$1" -std=c++20 -fsyntax-only -I../../include -DPAST="$2" past.cpp 2>&1; }

compile "$1" 0
# Quoted lines of source have a bar before them.
errors=$(compile "$1" 1 | grep -v " | ") && { echo "it compiled past the limits" && exit 1; }
sed -n 's|.*// error: ||p' past.cpp | while read -r words; do
  grep -qF "$words" <<< "$errors" || { echo "no error says '$words'" && exit 1; }
done
