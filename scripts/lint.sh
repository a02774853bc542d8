#!/usr/bin/env bash
# Checks the formatting of every source, and runs clang-tidy on each one that build/lint compiles.
# It checks the Python files with ruff, and the types of all but the tests with mypy.
# With --format, it reformats instead. The versions are fixed because the tools' verdicts change with them.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() { git ls-files -z --cached --others --exclude-standard "$@"; }

tools=$(dirname "$(scripts/python-env.sh)")

if [ "${1:-}" = --format ]; then
  sources '*.cpp' '*.hpp' '*.cu' '*.cuh' 'device/std/*' | xargs -0 clang-format-14 -i
  sources '*.py' '*.pyi' | xargs -0 "$tools/ruff" format --quiet
  exit
fi
sources '*.cpp' '*.hpp' '*.cu' '*.cuh' 'device/std/*' | xargs -0 clang-format-14 --dry-run --Werror
sources '*.py' '*.pyi' | xargs -0 "$tools/ruff" check --quiet
sources '*.py' '*.pyi' | xargs -0 "$tools/ruff" format --check --quiet
mypy() { "$tools/mypy" --strict --no-error-summary "$@"; }
mypy python/ringlet scripts/plot.py scripts/docs/*.py bench/python/*.py
for example in examples/*/main.py; do mypy "${example%/*}"/*.py; done

# Most of clang-tidy's time goes into the headers, so it reads many files at once. Each of the larger
# targets is one batch, and the small programs make one more, with each main in a namespace of its own.
commands=build/lint/compile_commands.json
small='(examples|tests/(cluster|generator/wrapper|mistakes|package))/'
mapfile -t all_batches < <(sed -n 's|^ *"file": "\(.*/Unity/.*\.cxx\)".*|\1|p' $commands)
programs=()
while IFS= read -rd '' file; do
  if [[ ! $file =~ ^tests/(lint|package)/|/past.cpp$|/libfuzzer.cpp$|/absent.cpp$|/no_(gpu_tools|device).cpp$|^python/ringlet/ ]] && ! grep -qF "/$file\"" "${all_batches[@]}"; then
    echo "not in this build: $file"
  elif [[ $file =~ ^$small ]]; then
    programs+=("$file")
  fi
done < <(sources '*.cpp')

for file in "${programs[@]}"; do
  sed -n 's/^#include //p' "$file" | while read -r header; do
    beside=$PWD/${file%/*}/${header//\"/}
    if [ -f "$beside" ]; then echo "#include \"$beside\""; else echo "#include $header"; fi
  done
  if grep -q '^int main' "$file"; then
    printf 'namespace %s {\n#include "%s"\n}\n' "${file//[^a-z]/_}" "$PWD/$file"
  else
    echo "#include \"$PWD/$file\""
  fi
done > build/lint/programs.cxx

tidy() {
  local flags=(-p build/lint) log
  if [[ $1 != /* ]]; then
    mapfile -t flags < <(grep -oP -- '-isystem \K[^ ]+' "$commands" | sort -u | sed 's/^/-isystem/')
    flags=(-- -std=c++20 -Iinclude -Isrc -Itests -Ibuild/lint/include -Ibuild/lint/private "${flags[@]}"
           -Itests/package/project/doubler/include '-DWORD=""' -DBONUS=100 -DFUZZ_TARGET=read_msgpack -DOMPI_SKIP_MPICXX -Wno-asm-operand-widths)
  fi
  log=$(clang-tidy-22 --quiet --config-file=.clang-tidy "$1" "${flags[@]}" 2>&1) || { echo "$log" && return 1; }
}
export -f tidy
export commands

{
  echo build/lint/programs.cxx
  printf '%s\n' "${all_batches[@]}" | grep -vE "/build/lint/$small|/nanobind-static\.dir/"
  printf '%s\n' src/backend/cuda/absent.cpp src/generator/absent.cpp src/cli/no_gpu_tools.cpp python/native/no_device.cpp tests/lint/*.cpp tests/limits/past.cpp tests/fuzz/libfuzzer.cpp
} | xargs -d '\n' -P "${JOBS:-2}" -n 1 bash -c 'tidy "$1"' tidy
echo "clang-format, clang-tidy, ruff and mypy found nothing"
